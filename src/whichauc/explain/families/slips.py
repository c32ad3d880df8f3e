"""The family of slips: the source made one of the catalogue's mistakes."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, ClassVar

from whichauc.catalog import priors
from whichauc.catalog.areas import BY_NAME, family, modifiers
from whichauc.catalog.slips import slips_of, weight_of
from whichauc.catalog.slips.base import MISTAKES, Absent, Slip, Variant
from whichauc.compute.counting import NEEDS_ORDER, NEEDS_SCORES
from whichauc.compute.evaluate import Value, evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.explain.entries import Entry
from whichauc.explain.families.base import Evaluator, Family, Proposals, Scope
from whichauc.explain.families.definitions import applied
from whichauc.explain.hypothesis import Computation, Hypothesis
from whichauc.explain.question import Question
from whichauc.explain.rows.choices import normalised
from whichauc.model.definition import Definition
from whichauc.model.findings import Verdict
from whichauc.model.metrics import PR_AUC

# Slips are tried on step, the trapezoid, and these.
_BASE_NAMES = ("integral", "trapezoid-flat", "trapezoid-open", "davis-goadrich", "roc")
_BASE_LIBRARIES = ("keras", "torchmetrics", "torcheval")
_ALL = frozenset(MISTAKES)


@dataclass(frozen=True)
class Slipped:
    verdict: ClassVar[Verdict] = "slip"
    slip: Slip
    variant: Variant

    @property
    def id(self) -> str:
        return ":".join(filter(None, (self.slip.kind, self.variant.key)))

    @property
    def story(self) -> str:
        return self.slip.kind

    def apply(self, computation: Computation) -> Computation:
        variant = self.variant
        rows = variant.rows(computation.rows) if variant.rows and computation.rows else computation.rows
        return replace(
            computation,
            rows=rows,
            definition=variant.changed(computation.definition),
            measure=variant.measure,
        )

    def facts(self, hypothesis: Hypothesis, question: Question) -> dict[str, Any]:
        slip, definition = self.slip, hypothesis.entry.definition
        facts = {**self.variant.facts, "slip_id": self.id}
        if self.variant.change and definition.metric == PR_AUC:  # say only what the slip left as it was
            kept = [
                word for word in modifiers(definition) if word in modifiers(self.variant.changed(definition))
            ]
            facts["title"] = ", ".join([family(definition).title, *kept])
        if slip.replaces_area:
            facts |= {"title": "", "libraries": (), "tools": (), "code": None, "language": None}
        return facts

    def step(self, hypothesis: Hypothesis, question: Question) -> tuple[str, str, str | None]:
        return self.variant.phrase, f"undo {self.variant.phrase}", MISTAKES[self.slip.kind].explanation


def possible(whole: Evaluation, metric: str = PR_AUC) -> list[Slip]:
    return [slip for slip in slips_of(metric) if whole.shape == "binary" or not slip.binary_only]


def _shares(metric: str) -> dict[str, float]:
    weights = {slip.kind: weight_of(slip, metric) for slip in slips_of(metric)}
    return normalised(weights, priors.SLIPS)


def in_parts(metric: str) -> list[Family]:
    """The quick slips, and then each slow one, the likeliest first, so that a search can stop early."""
    shares, slow = _shares(metric), [slip.kind for slip in slips_of(metric) if slip.is_slow]
    parts = [shares.keys() - slow, *({kind} for kind in sorted(slow, key=lambda kind: -shares[kind]))]
    return [
        FAMILY._replace(share=math.fsum(shares[kind] for kind in part), propose=partial(propose, kinds=part))
        for part in map(frozenset, parts)
    ]


def propose(scope: Scope, kinds: frozenset[str] = _ALL) -> Proposals:
    whole, metric = scope.question.dataset.evaluation, scope.agreed.definition.metric
    return scope.evaluate(kinds, partial(evaluate_all, scope.shares, whole, metric, kinds=kinds))


def evaluate_all(
    shares: Mapping[Entry, float],
    whole: Evaluation,
    metric: str,
    evaluator: Evaluator,
    kinds: frozenset[str] = _ALL,
) -> Proposals:
    bases = {entry: share for entry, share in shares.items() if _is_base(entry, metric, whole)}
    if whole.detail == "rows":
        evaluator.progress("Reading the other columns", 0)
        whole.others()  # once, before any thread asks
    slips, by_kind = [slip for slip in possible(whole, metric) if slip.kind in kinds], _shares(metric)
    jobs = [partial(_of_slip, slip, by_kind[slip.kind], bases, whole) for slip in slips]
    return evaluator.run("Trying pipeline slips", jobs)


def _of_slip(
    slip: Slip, share: float, bases: Mapping[Entry, float], whole: Evaluation, evaluator: Evaluator
) -> list[Hypothesis]:
    """Variants that are equal on these rows are one hypothesis, with all their priors."""
    variants: list[Variant] = []
    try:
        if not slip.has_enough(whole):
            raise NotTried(NEEDS_ORDER if slip.needs == "rows" else NEEDS_SCORES)
        variants.extend(slip.variants(whole))  # keeps those that came before a refusal
    except NotTried as why:
        evaluator.skip(why, f"the {slip.kind} slip")
    bases = {entry: share for entry, share in bases.items() if slip.applies(entry.definition)}
    # A slip with only unlikely variants on these data is itself unlikely.
    total = max(sum(variant.prior for variant in variants), 1.0) * sum(bases.values())
    # Altered rows are made only if needed, and live only as long as the variants that share them.
    sharing: dict[object, list[Variant]] = {}
    for variant in variants:
        sharing.setdefault(variant.rows, []).append(variant)
    unslipped = cache(lambda entry: applied(entry, evaluator.selections, evaluator.metrics).outcome)
    found: dict[str, list[Hypothesis]] = {}
    for group in sharing.values():
        altered = cache(group[0].rows or (lambda data: data))
        for variant in group:
            own = {entry: share * variant.prior * part / total for entry, part in bases.items()}
            found[variant.key] = list(_of_variant(Slipped(slip, variant), altered, own, unslipped, evaluator))
    distinct: dict[tuple[Entry, bytes], Hypothesis] = {}
    for each in (each for variant in variants for each in found[variant.key]):
        if (first := distinct.setdefault((each.entry, each.outcome), each)) is not each:
            distinct[each.entry, each.outcome] = replace(first, prior=first.prior + each.prior)
    return list(distinct.values())


def _of_variant(
    cause: Slipped,
    altered: Callable[[Evaluation], Evaluation],
    bases: Mapping[Entry, float],
    unslipped: Callable[[Entry], bytes],
    evaluator: Evaluator,
) -> Iterator[Hypothesis]:
    truncated = cause.variant.truncated
    for entry, prior in bases.items():
        compute = partial(_value, cause, entry.definition, altered)
        try:
            evaluator.tried += 1
            if evaluator.may_fit(compute, entry.definition.slack, truncated):
                found = Hypothesis(entry, evaluator.values(compute), prior, (cause,), truncated=truncated)
                if truncated or found.outcome != unslipped(entry):
                    yield found
        except NotTried as why:
            evaluator.skip(why, f"the {cause.slip.kind} slip with some libraries or sizes")
        except Absent:
            evaluator.tried -= 1
            break


def _value(
    cause: Slipped,
    base: Definition,
    altered: Callable[[Evaluation], Evaluation],
    metric: str,
    data: Evaluation,
) -> Value:
    variant, base = cause.variant, base.for_metric(metric)
    return data.remember(
        (cause.id, base), lambda: evaluate(variant.changed(base), altered(data), variant.measure)
    )


def _is_base(entry: Entry, metric: str, whole: Evaluation) -> bool:
    definition = entry.definition
    if entry.usual:
        return True
    if metric != PR_AUC:
        return entry.main and not (definition.is_at_cut and whole.shape == "binary")
    if definition.folds != "pooled" or definition.average not in ("binary", "macro", "micro"):
        return False
    plain = definition.but(weights=False, average="binary", no_positives=None, empty="skip")
    if any(plain == BY_NAME[name].definition for name in _BASE_NAMES) or definition.points == "every-nth":
        return True
    usual_options = definition.area in ("step", "integral") and definition.bins in (None, 100, 200)
    is_known = any(call.library in _BASE_LIBRARIES for call in entry.calls)
    return usual_options and definition.dtype == "float32" and is_known


FAMILY = Family(priors.SLIPS, propose, joins_its_definition=True)
