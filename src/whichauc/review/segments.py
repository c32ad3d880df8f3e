"""The paired comparison within each segment, with intervals that hold for all of them at once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whichauc.compute.arrays import Ints
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.parts import rows_of_each
from whichauc.model.base import Progress, no_progress
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition
from whichauc.model.review import Difference, Obstacle, Reversal, Segment, SegmentDifference
from whichauc.review import fitness
from whichauc.review.bootstrap import resample
from whichauc.review.compare import NOTHING, side, student, tie_neutral

# With fewer positives, or negatives, even a value that halves would usually go unnoticed.
FEWEST = 20
# The chance that any segment of equally good models is called worse. As many are called better.
RISK = 0.04
# With tied scores, this share of it goes to the second look, by the exact integral.
_NEUTRAL_SHARE = 0.2
# Rows beyond these are resampled in random bundles.
_UNITS = 2048


class Split(NamedTuple):
    column: str
    codes: Ints  # each row's index into `names`
    names: Sequence[str]


class _Piece(NamedTuple):
    column: str
    name: str
    rows: Ints
    champion: Evaluation
    obstacle: Obstacle | None


def segments(
    models: Mapping[str, Evaluation],
    splits: Sequence[Split],
    definition: Definition,
    settings: Resampling,
    progress: Progress,
    risk: float = RISK,
) -> tuple[Segment, ...]:
    champion = next(iter(models.values()))
    pieces = [
        _piece(split.column, split.names[split.codes[rows[0]]], rows, champion, definition)
        for split in splits
        for rows in rows_of_each(split.codes)
    ]
    tests = sum(not piece.obstacle for piece in pieces) * (len(models) - 1)
    # Only a standard error is taken from the resamples, which needs fewer than the end of an interval.
    fewer = settings.model_copy(update={"resamples": max(settings.resamples // 4, 100)})
    found = []
    for index, piece in enumerate(pieces):
        progress("Comparing segments", index / len(pieces))
        own = {
            name: piece.champion if data is champion else data.take(piece.rows)
            for name, data in models.items()
        }
        found.append(_segment(piece, own, definition, fewer, risk / max(tests, 1)))
    return tuple(sorted(found, key=_worst_first))


def _piece(column: str, name: str, rows: Ints, champion: Evaluation, definition: Definition) -> _Piece:
    data = champion.take(rows)
    obstacle = fitness.obstacle(definition, data) or fitness.shortage(data, FEWEST)
    return _Piece(column, name, rows, data, obstacle)


def _segment(
    piece: _Piece, models: Mapping[str, Evaluation], definition: Definition, settings: Resampling, risk: float
) -> Segment:
    positives = fitness.independent_positives(piece.champion)
    measured = piece.obstacle in (None, "few_positives", "few_negatives")
    values = {
        name: evaluate(definition, data).measured if measured else None for name, data in models.items()
    }
    base, *others = values.values()
    if piece.obstacle:
        differences = [
            SegmentDifference(
                name=name, value=None if own is None or base is None else own - base, verdict="undecided"
            )
            for name, own in zip(list(models)[1:], others, strict=True)
        ]
    else:
        differences = list(_differences(models, definition, settings, risk, positives))
    return Segment(
        column=piece.column,
        name=piece.name or None,
        rows=piece.champion.rows,
        positives=positives,
        values=values,
        differences=tuple(differences),
        obstacle=piece.obstacle,
    )


def _differences(
    models: Mapping[str, Evaluation],
    definition: Definition,
    settings: Resampling,
    risk: float,
    positives: int,
) -> Iterator[SegmentDifference]:
    tied = any(data.shape != "binary" or data.tally().tied.any() for data in models.values())
    both = (definition, tie_neutral(definition, next(iter(models.values())))) if tied else (definition,)
    shares = (1 - _NEUTRAL_SHARE, _NEUTRAL_SHARE) if tied else (1.0,)
    errors = np.array([student(risk * share, positives - 1) for share in shares])
    jobs = [(each, data) for data in models.values() for each in both]
    values = np.reshape([evaluate(*job).value for job in jobs], (len(models), -1))
    drawn = resample(jobs, settings, no_progress, _UNITS).values.reshape(*values.shape, -1)
    for index, name in enumerate(list(models)[1:], 1):
        gap, margin = values[index] - values[0], errors * np.nanstd(drawn[index] - drawn[0], axis=-1)
        own, neutral = np.clip([gap, gap - margin, gap + margin], -1, 1).T[[0, -1]].tolist()
        # The trapezoid rewards ties, so a candidate whose scores collapse is worse only by the integral.
        sides = {side(*own), side(*neutral)}
        verdict = "worse" if "worse" in sides else "better" if sides == {"better"} else "cannot_tell"
        yield SegmentDifference.model_validate(
            {"name": name, "value": own[0], "low": own[1], "high": own[2]}
            | {"verdict": verdict, "tie_neutral": neutral if tied else None}
        )


def _worst_first(segment: Segment) -> tuple[bool, bool, float, str, str]:
    lowest = min((found.value for found in segment.differences if found.value is not None), default=math.inf)
    worse = any(found.verdict == "worse" for found in segment.differences)
    return segment.obstacle is not None, not worse, lowest, segment.column, segment.name or ""


def reversals(whole: Sequence[Difference], each: Sequence[Segment]) -> Iterator[Reversal]:
    """One side or the other must be beyond luck, or equal models would show them all the time."""
    for column in sorted({segment.column for segment in each}):
        for index, overall in enumerate(whole):
            own = [(s.differences[index], s.positives) for s in each if s.column == column]
            gaps = [(found.value, size) for found, size in own if found.value is not None]
            verdicts = {found.verdict for found, _ in own} - {"undecided"}
            if len(gaps) < 2 or not verdicts or not overall.value:
                continue
            within = float(np.average([gap for gap, _ in gaps], weights=[size for _, size in gaps]))
            same, opposite = ("better", "worse") if overall.value > 0 else ("worse", "better")
            certain = overall.verdict == same or verdicts == {opposite}
            if certain and same not in verdicts and within * math.copysign(1, overall.value) <= NOTHING:
                yield Reversal(column=column, name=overall.name, whole=overall.value, within=within)
