"""Runs a release review again under each other reading of its file, and under those together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product
from typing import Any

from whichauc.commands.config_file import settings_text
from whichauc.commands.run import Run
from whichauc.compute.evaluate import evaluate
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.review import Check
from whichauc.predictions.readings import Reading
from whichauc.review.fitness import signal

Review = Callable[[Run], Sequence[Check]]

_MOST_COMBINATIONS = 64


@dataclass(frozen=True)
class _Outcome:
    readings: Sequence[Reading]
    # What the review finds there; empty if it passes.
    objections: Sequence[str]
    is_evaluated: bool = False
    value: float | None = None


def doubts(run: Run, readings: Sequence[Reading], review: Review) -> Iterator[Check]:
    """One for each column under whose reading the review does not pass. Of stacked models, the worst."""
    alone = [outcome for reading in readings if (outcome := _evaluate(run, [reading], review))]
    worst: dict[tuple[str, str | None], _Outcome] = {}
    for outcome in sorted(alone, key=lambda each: each.value or 0):
        if outcome.objections:
            worst.setdefault((outcome.readings[0].kind, outcome.readings[0].column), outcome)
    if worst:
        yield from (_check(run, outcome) for outcome in worst.values())
        return
    combinations = list(islice(_combinations([each.readings[0] for each in alone]), _MOST_COMBINATIONS + 1))
    if len(combinations) > _MOST_COMBINATIONS:
        yield _check(run, _Outcome(combinations[-1], ["There are too many readings to try them together."]))
        return
    together = filter(None, (_evaluate(run, each, review) for each in combinations))
    if outcome := next((each for each in together if each.objections), None):
        yield _check(run, outcome)


def _combinations(readings: Sequence[Reading]) -> Iterator[list[Reading]]:
    """Of two or more kinds, with one reading of each."""
    kinds = dict.fromkeys(reading.kind for reading in readings)
    choices = [[None, *(each for each in readings if each.kind == kind)] for kind in kinds]
    for chosen in product(*choices):
        if len(combination := [each for each in chosen if each]) > 1:
            yield combination


def _evaluate(run: Run, readings: Sequence[Reading], review: Review) -> _Outcome | None:
    """None if the reading turns out not to be a reasonable one."""
    if obstacles := [each.obstacle for each in readings if each.obstacle]:
        return _Outcome(readings, obstacles)
    config = run.config
    changes = _merged(config.data, [each.adoption for each in readings])
    # A gap in the reading's own column is no reason not to try it.
    options = config.data.model_copy(update={"drop_missing": True, **changes})
    rules = config.rules.model_copy(update={"sha256": None})
    settings = {"data": options, "rules": rules, "sources": (), "by": (), "expect": run.agreed}
    other = Run(run.source, config.model_copy(update=settings), run.progress, run.labels, tries_labels=True)
    try:
        models = list(other.dataset.models.values()) or [other.data]
        is_guess = "label" in changes and changes["label"] not in run.dataset.population.rival_labels
        if is_guess and not any(signal(data) == "ranks" for data in models):
            return None
        objections = [check.detail for check in review(other) if not check.passed]
    except InputError as error:
        return _Outcome(readings, [str(error)])
    return _Outcome(readings, objections, True, evaluate(other.headline.definition, models[-1]).measured)


def _merged(options: DataOptions, changes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Filters and ignored columns add up."""
    merged = {name: value for change in changes for name, value in change.items()}
    for name in {"where", "ignore"} & merged.keys():
        merged[name] = tuple(
            dict.fromkeys(chain(getattr(options, name), *(c.get(name, ()) for c in changes)))
        )
    return merged


def _check(run: Run, outcome: _Outcome) -> Check:
    readings, options = outcome.readings, run.config.data
    premise = ", and if ".join(each.premise for each in readings)
    but = "but not" if outcome.is_evaluated else "but they could not be checked"
    finding = f"The rules are met as the file was read, {but} if {premise}."
    return Check(
        name=f"rules met if {premise}",
        passed=False,
        undecided=True,
        detail=" ".join([finding, *outcome.objections[:3]]),
        kind="other_reading",
        column=readings[0].column,
        value=outcome.value,
        items=tuple(each.kind for each in readings),
        if_so=settings_text(_merged(options, [each.adoption for each in readings])) or None,
        if_not=settings_text(_merged(options, [each.dismissal for each in readings])),
    )
