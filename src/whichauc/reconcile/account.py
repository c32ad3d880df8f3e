"""From the differences between two files, wherever they were counted, to the result's steps."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Protocol

from whichauc.compute.evaluation import Evaluation
from whichauc.model.base import Progress
from whichauc.model.definition import Definition
from whichauc.model.diff import Change, DiffStep, How, Kind, Pattern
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


class Differences(Protocol):
    @property
    def matching(self) -> Matching: ...

    @property
    def counts(self) -> dict[Kind, int]:
        """The rows of each kind that occurs, be it only in a float's last digits."""

    def is_noise(self, kind: Kind) -> bool:
        """Whether it occurs only there."""

    def after(self, applied: Collection[Kind]) -> Evaluation:
        """The first file, with these kinds of difference applied."""

    def about(self, kind: Kind, count: int) -> dict[str, Any]:
        """The step's patterns, changes and further counts."""


def account(
    found: Differences, definition: Definition, ends: tuple[float, float] | None, progress: Progress
) -> dict[str, Any]:
    """The result's fields. `ends` are the files' values, unless one is undefined."""
    counts, matching = found.counts, found.matching
    split = effects(definition, list(counts), found.after, ends, progress) if ends else None
    steps = []
    for done, (kind, count) in enumerate(counts.items()):
        progress("Looking for patterns", done / len(counts))
        effect = split.of_kind[kind] if split else None
        if not (found.is_noise(kind) and abs(effect or 0) < 1e-13):
            steps.append(_step(kind, count, effect, matching.rows, **found.about(kind, count)))
    return {
        "matched_by": "key" if matching.key[0] else "values" if matching.by_values else "position",
        "matched": matching.rows,
        "steps": tuple(sorted(steps, key=lambda step: -abs(step.effect or 0))),
        "notes": (*matching.notes, *([words.HOLES] if split and split.has_holes else [])),
    }


def is_everywhere(how: How, rows: int, could: float, matched: int) -> bool:
    """`could` counts the rows in which the change would have shown."""
    if how in ("default", "clipped"):
        return rows == matched
    # Without a law, a score can stay as it was by luck.
    return rows >= could * (0.95 if how in ("shuffled", "other_model", "slight", "monotone") else 1)


def change(found: Found, rows: int, everywhere: bool, patterns: Sequence[Pattern], kind: Kind) -> Change:
    rises = found.how == "offset" or (found.how in _RISING and min(found.amounts[:1], default=1) > 0)
    return Change(
        how=found.how,
        rows=rows,
        description=words.change(
            found.how, found.amounts, found.side, rises and everywhere and kind == "scores"
        ),
        side=found.side,
        amounts=found.amounts,
        everywhere=everywhere,
        patterns=tuple(patterns),
    )


def flips(to_negative: int, to_positive: int) -> tuple[Change, ...]:
    both = (
        Change(how="to_negative", rows=to_negative, description="positives became negatives"),
        Change(how="to_positive", rows=to_positive, description="negatives became positives"),
    )
    return tuple(each for each in both if each.rows)


def _step(kind: Kind, rows: int, effect: float | None, matched: int, **about: Any) -> DiffStep:
    told: Sequence[Change] = about.get("changes", ())
    pattern = words.rows(about.get("patterns", ())) or words.of_changes(told)
    if pattern and kind == "labels" and len(told) == 1:
        pattern = f"{told[0].description}, {pattern}"
    if not pattern and kind == "labels" and rows == matched:
        pattern = "all rows"
    return DiffStep(kind=kind, rows=rows, effect=effect, pattern=pattern, **about)
