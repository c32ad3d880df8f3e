"""One calculation's value, as the scripts in a report ask for it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, overload

from whichauc.catalog.libraries import resolve
from whichauc.catalog.slips.base import Absent
from whichauc.commands.settings import prepare
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError, NotTried
from whichauc.explain.entries import Entry
from whichauc.explain.families.slips import Slipped, possible
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.question import Question
from whichauc.model.definition import Definition
from whichauc.reported.metrics import known_metric
from whichauc.tables.files import reading_pipes_once
from whichauc.text import quoted, suggestion

Each = Sequence[Mapping[str, Any]]


@overload
def recompute(predictions: Any, definition: str = ..., *, each: Each, **options: Any) -> list[float]: ...
@overload
def recompute(predictions: Any, definition: str = ..., **options: Any) -> float: ...


@reading_pipes_once()
def recompute(
    predictions: Any,
    definition: str = "step",
    *,
    slip: str | None = None,
    rule: Mapping[str, Any] | None = None,
    each: Each | None = None,
    **options: Any,
) -> float | list[float]:
    """The value of one definition, or NaN where it is undefined.

    `slip` is a match's `slip_id` or its `slip`, and `rule` a row rule as audit.toml writes it. With
    `each`, a list of values: one for each mapping of `where`, `at`, `covers` or `metric`, as a source's
    numbers have them. The other options are those of `audit` for reading the predictions.
    """
    numbers = [{**number, "value": "0"} for number in ([{}] if each is None else each)]
    if not numbers:
        return []
    sources = [{"name": "recompute", "numbers": numbers, "rule": rule}]
    with suppress(InputError):  # a large file is counted only for the definitions that are announced
        options.setdefault(
            "definitions", {definition: Definition.parse(definition)} if "(" in definition else {}
        )
    run = prepare(
        predictions, [], {**options, "sources": sources, "metric": known_metric(definition.partition("(")[0])}
    )
    question = Question.of(run.config.sources[0], run.dataset, run.config.data.timezone)
    base = resolve(definition, run.data, run.config.definitions)
    hypothesis = Hypothesis(Entry(base), (), causes=(_slip(slip, base, run.data),) if slip else ())
    try:
        values = [
            list(hypothesis.computations(question, index))[-1].value().value for index in range(len(numbers))
        ]
    except NotTried as why:
        raise InputError(f"Cannot compute this on these data: it is one of those that {why}.") from None
    except Absent:
        raise InputError(f"The slip {quoted(slip or '')} cannot happen on the selected rows.") from None
    return values[0] if each is None else values


def _slip(name: str, base: Definition, data: Evaluation) -> Slipped:
    known: list[str] = []
    for slip in possible(data, base.metric):
        if slip.applies(base) and slip.has_enough(data):
            with suppress(NotTried):
                for variant in slip.variants(data):
                    cause = Slipped(slip, variant)
                    if name in (cause.id, variant.phrase):
                        return cause
                    known += (cause.id, variant.phrase)
    raise InputError(
        f"No slip {quoted(name)} can happen to this definition on these data.{suggestion(name, known)}"
    )
