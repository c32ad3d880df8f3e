"""The family of definitions: the source applied one of them rightly, to the rows that it names."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from whichauc.catalog import priors
from whichauc.catalog.areas import title
from whichauc.compute.evaluate import Value, evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.explain.entries import Entry
from whichauc.explain.families.base import Evaluator, Family, Proposals
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis

# Up to this many numbers, every definition is worked out for all of them, to show what is ruled out.
_FEW_NUMBERS = 12


def applied(
    entry: Entry, selections: Sequence[Evaluation | None], metrics: Sequence[str], prior: float = 0.0
) -> Hypothesis:
    pairs = zip(metrics, selections, strict=True)
    values = (NO_ROWS if data is None else _value(entry, metric, data) for metric, data in pairs)
    return Hypothesis(entry, tuple(values), prior)


def _value(entry: Entry, metric: str, data: Evaluation) -> Value:
    return evaluate(entry.definition.for_metric(metric), data)


def evaluate_all(shares: Mapping[Entry, float], evaluator: Evaluator) -> Proposals:
    jobs = [partial(_one, entry, share) for entry, share in shares.items()]
    return evaluator.run("Computing the definitions", jobs)


def _one(entry: Entry, share: float, evaluator: Evaluator) -> Iterator[Hypothesis]:
    try:
        is_listed = entry.usual or len(evaluator.selections) <= _FEW_NUMBERS
        if is_listed or evaluator.may_fit(partial(_value, entry), entry.definition.slack):
            yield applied(entry, evaluator.selections, evaluator.metrics, priors.DEFINITIONS * share)
        evaluator.tried += 1
    except NotTried as why:
        evaluator.skip(why, entry.calls[0].title if entry.calls else title(entry.definition))


FAMILY = Family(
    priors.DEFINITIONS, lambda scope: scope.evaluate("definitions", partial(evaluate_all, scope.shares))
)
