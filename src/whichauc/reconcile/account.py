"""From the differences between two files, wherever they were counted, to the result's steps."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from whichauc.compute.evaluation import Evaluation
from whichauc.model.base import Progress
from whichauc.model.definition import Definition
from whichauc.model.diff import Change, DiffStep, Kind, Pattern
from whichauc.reconcile import words
from whichauc.reconcile.changes import Found
from whichauc.reconcile.effects import effects

# The laws that keep the scores' order when they hold for all rows, with a positive first amount if any.
_RISING = ("multiplied", "logit", "sigmoid", "log", "exp", "power", "odds", "linear")


class Matching(NamedTuple):
    # Each file's columns; none when rows were matched by position or by their values.
    key: tuple[tuple[str, ...], tuple[str, ...]]
    rows: int
    notes: Sequence[str]
    by_values: bool = False


class CountedChange(NamedTuple):
    found: Found
    rows: int
    # The rows in which it would have shown.
    could: float
    patterns: Callable[[], tuple[Pattern, ...]]


class Differences(Protocol):
    """What memory and Spark each match and count."""

    @property
    def matching(self) -> Matching: ...

    @property
    def counts(self) -> dict[Kind, int]:
        """The rows of each kind that occurs, be it only in a float's last digits."""

    def is_noise(self, kind: Kind) -> bool:
        """Whether it occurs only there."""

    def after(self, applied: Collection[Kind]) -> Evaluation:
        """The first file, with these kinds of difference applied."""

    @property
    def repeats_in_first(self) -> int: ...

    def positives(self, kind: Kind) -> int | None:
        """Among its rows; for labels, as the first file has them. None with several classes."""

    def patterns(self, kind: Kind) -> tuple[Pattern, ...]: ...

    def changes(self, kind: Kind) -> Iterable[CountedChange]:
        """Of the scores or the weights."""


def account(
    found: Differences, definition: Definition, ends: tuple[float, float] | None, progress: Progress
) -> dict[str, Any]:
    """The result's fields. `ends` are the files' values, unless one is undefined."""
    counts, matching = found.counts, found.matching
    split = effects(definition, list(counts), found.after, ends, progress) if ends else None
    steps = []
    for done, kind in enumerate(counts):
        progress("Looking for patterns", done / len(counts))
        effect = split.of_kind[kind] if split else None
        if not (found.is_noise(kind) and abs(effect or 0) < 1e-13):
            steps.append(_step(found, kind, effect))
    return {
        "matched_by": "key" if matching.key[0] else "values" if matching.by_values else "position",
        "matched": matching.rows,
        "steps": tuple(sorted(steps, key=lambda step: -abs(step.effect or 0))),
        "notes": (*matching.notes, *([words.HOLES] if split and split.has_holes else [])),
    }


def _step(found: Differences, kind: Kind, effect: float | None) -> DiffStep:
    rows, matched = found.counts[kind], found.matching.rows
    changes: list[Change] = []
    if kind in ("scores", "weights"):
        changes = [_change(each, kind, matched) for each in found.changes(kind)]
    patterns = () if changes or kind == "order" else found.patterns(kind)
    pattern = words.rows(patterns) or words.of_changes(changes)
    if kind == "labels":
        changes = _flips(rows, found.positives(kind))
        if pattern and len(changes) == 1:
            pattern = f"{changes[0].description}, {pattern}"
        pattern = pattern or ("all rows" if rows == matched else None)
    return DiffStep(
        kind=kind,
        rows=rows,
        effect=effect,
        pattern=pattern,
        positives=found.positives(kind) if kind in ("only_first", "only_second", "duplicates") else None,
        rows_in_first=found.repeats_in_first if kind == "duplicates" else None,
        patterns=patterns,
        changes=tuple(changes),
    )


def _change(change: CountedChange, kind: Kind, matched: int) -> Change:
    how, amounts, side = change.found.how, change.found.amounts, change.found.side
    # Without a law, a score can stay as it was by luck.
    share = 0.95 if how in ("shuffled", "other_model", "slight", "monotone") else 1
    everywhere = change.rows >= (matched if how in ("default", "clipped") else share * change.could)
    rises = how == "offset" or (how in _RISING and min(amounts[:1], default=1) > 0)
    return Change(
        how=how,
        rows=change.rows,
        description=words.change(how, amounts, side, rises and everywhere and kind == "scores"),
        side=side,
        amounts=amounts,
        everywhere=everywhere,
        patterns=() if everywhere else change.patterns(),
    )


def _flips(rows: int, lost: int | None) -> list[Change]:
    if lost is None:
        return []
    both = (
        Change(how="to_negative", rows=lost, description="positives became negatives"),
        Change(how="to_positive", rows=rows - lost, description="negatives became positives"),
    )
    return [each for each in both if each.rows]
