"""Mistakes in what is counted for each positive, and in what the sum is divided by."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from whichauc.catalog.homemade.base import AREAS, STEP, TRAPEZOIDS, by_row, either_way, homemade
from whichauc.catalog.slips.base import Variant
from whichauc.compute import counting
from whichauc.compute.arrays import Floats, ratio
from whichauc.compute.evaluate import Measure, evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Tally
from whichauc.model.definition import Definition


class _Places(NamedTuple):
    """For each positive, best first: its place among the positives and among all rows, counted five ways."""

    first: tuple[Floats, Floats]  # RANK
    own: tuple[Floats, Floats]  # ROW_NUMBER, or a ROWS frame
    last: tuple[Floats, Floats]  # a RANGE frame
    dense: tuple[Floats, Floats]  # DENSE_RANK
    middle: tuple[Floats, Floats]  # the mean rank, as pandas gives it


def _places(data: Evaluation) -> _Places:
    order = np.argsort(-data.scores, kind="stable")
    keys, hit = -data.scores[order], data.labels[order]
    ways = []
    for among, own in ((keys[hit], np.arange(hit.sum())), (keys, np.flatnonzero(hit))):
        first, last = np.searchsorted(among, keys[hit]) + 1.0, np.searchsorted(among, keys[hit], "right")
        dense = np.searchsorted(np.unique(among), keys[hit]) + 1.0
        ways.append((first, own + 1.0, last, dense, (first + last) / 2))
    return _Places(*zip(*ways, strict=True))


def _quotient(hits: str, rows: str, _: Definition, data: Evaluation) -> float:
    places = data.remember("places", lambda: _places(data))
    return float(np.mean(getattr(places, hits)[0] / getattr(places, rows)[1]))


def _ranks() -> Iterator[Variant]:
    sums = {
        "last": "a RANGE sum of the positives",
        "own": "a row-by-row sum of the positives",
        "first": "the RANK among the positives",
        "dense": "the DENSE_RANK among the positives",
        "middle": "the mean rank among the positives",
    }
    for rows, words in {"first": "RANK", "dense": "DENSE_RANK", "middle": "the mean rank"}.items():
        for hits in ("last", rows, "own"):
            yield homemade(
                "rank", f"{sums[hits]} divided by {words}", (STEP,), measure=partial(_quotient, hits, rows)
            )
    phrase = f"{sums['own']} divided by a RANGE count of the rows"
    yield homemade("mixed-frames", phrase, (STEP,), measure=partial(_quotient, "own", "last"))
    phrase = f"{sums['last']} divided by the row number"
    yield homemade("mixed-frames", phrase, by_row(STEP), measure=partial(_quotient, "last", "own"))


def _of_tally(compute: Callable[[Tally], Floats | float]) -> Measure:
    return lambda definition, data: float(compute(counting.tallies(definition, data).main))


def _credited(height: Callable[[Tally], Floats]) -> Measure:
    """Step, with another height for each stretch of recall."""
    return _of_tally(lambda tally: tally.hits @ height(tally) / tally.positives)


def _flagged(tally: Tally) -> Floats:
    return tally.found + tally.above + tally.tied


def _shifted(hits: int, rows: int, tally: Tally) -> Floats:
    return ratio(tally.found + hits, _flagged(tally) + rows)


def _at_least_one(tally: Tally) -> Floats:
    return tally.found / np.maximum(_flagged(tally) - 1, 1)


def _after(definition: Definition, data: Evaluation) -> float:
    true, false = points(definition, data)
    precision = true / (true + false)
    return float(np.diff(true, prepend=0) @ np.append(precision[1:], precision[-1]) / true[-1])


def points(definition: Definition, data: Evaluation) -> tuple[Floats, Floats]:
    """True and false positives at every point of the curve, strictest first."""
    if definition.points == "rows":
        true: Floats = np.cumsum(data.labels[np.argsort(-data.scores, kind="stable")], dtype=np.float64)
        return true, np.arange(1, len(true) + 1) - true
    true, false = data.ranking().running(data.ranking().levels)
    return true[1:-1], false[1:-1]


def _off_by_one() -> Iterator[Variant]:
    measures: dict[str, Measure] = {
        "each positive credited with the precision before it, from 1": _credited(lambda t: t.entering(1.0)),
        "each positive credited with the precision before it, from 0": _credited(lambda t: t.entering(0.0)),
        "each positive credited with the precision one point later": _after,
        "one row too many under each precision": _credited(partial(_shifted, 0, 1)),
        "one row too few under each precision": _credited(partial(_shifted, 0, -1)),
        "one row too few under each precision, but at least 1": _credited(_at_least_one),
        "one positive too few in each precision": _credited(partial(_shifted, -1, 0)),
        "one positive too many in each precision": _credited(partial(_shifted, 1, 0)),
        "one positive and one row too many in each precision": _credited(partial(_shifted, 1, 1)),
    }
    for phrase, measure in measures.items():
        yield homemade("off-by-one", phrase, either_way(STEP), measure=measure)
    skipped = _credited(lambda tally: tally.precision * (tally.ahead > 0))
    yield homemade("first-point", "the first point's area left out", either_way(STEP), measure=skipped)
    from_zero = _credited(lambda tally: (tally.precision + tally.entering(0.0)) / 2)
    yield homemade("first-point", "a start at precision 0", either_way(TRAPEZOIDS[0]), measure=from_zero)


def _floored(scale: int, tally: Tally) -> Floats:
    return scale * tally.found // _flagged(tally) / scale


def _integers() -> Iterator[Variant]:
    whole = partial(_floored, 1)
    measures: dict[str, Measure] = {
        "in each precision": _credited(whole),
        "in each precision and in their mean": _of_tally(lambda t: t.hits @ whole(t) // t.positives),
        "in each recall": _of_tally(lambda tally: tally.precision[-1]),
        "of each positive's share": _of_tally(
            lambda tally: (tally.hits * tally.found // _flagged(tally)).sum() / tally.positives
        ),
        **{f"in each precision times {n:,}": _credited(partial(_floored, n)) for n in (100, 1000, 10_000)},
    }
    for place, measure in measures.items():
        yield homemade("integer-division", f"integer division {place}", either_way(STEP), measure=measure)


def _times(factor: Callable[[Evaluation], float], definition: Definition, data: Evaluation) -> float:
    return factor(data) * evaluate(definition, data).value


def _mean_of_points(definition: Definition, data: Evaluation) -> float:
    true, false = points(definition, data)
    return float(np.mean(true / (true + false)))


def _divisors() -> Iterator[Variant]:
    measures: dict[str, Measure] = {
        "divided by all rows, not by the positives": partial(_times, lambda data: data.prevalence(False)),
        "never divided by the positives": partial(_times, lambda data: data.positives),
        "divided by one positive too many": partial(_times, lambda d: d.positives / (d.positives + 1)),
    }
    for phrase, measure in measures.items():
        yield homemade("wrong-divisor", f"the sum of precisions {phrase}", either_way(STEP), measure=measure)
    yield homemade(
        "wrong-divisor", "a plain mean of the precision at every row", by_row(STEP), measure=_mean_of_points
    )
    once = _of_tally(lambda tally: tally.precision.mean())
    yield homemade("wrong-divisor", "tied positives counted once in the mean", (STEP,), measure=once)
    backwards = partial(_times, lambda _: -1)
    yield homemade(
        "negative-area", "the curve integrated backwards", either_way(*AREAS[:4]), measure=backwards
    )


def by_label(data: Evaluation, positives_first: bool) -> Evaluation:
    def reorder() -> Evaluation:
        return data.take(np.argsort(data.labels != positives_first, kind="stable"))

    return data.remember(("by label", positives_first), reorder)


def variants() -> Iterator[Variant]:
    in_order = tuple(each.but(points="rows") for each in AREAS)
    yield homemade(
        "ties-by-label", "positives first in every tie", in_order, partial(by_label, positives_first=True)
    )
    for family in (_ranks, _off_by_one, _integers, _divisors):
        yield from family()
