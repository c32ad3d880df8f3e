"""Curves that are read at fewer points than the scores offer."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

import numpy as np

from whichauc.catalog.homemade.base import AREAS, STEP, TRAPEZOIDS, by_row, either_way, homemade
from whichauc.catalog.homemade.counts import points
from whichauc.catalog.slips.base import Variant
from whichauc.compute import counting
from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Tally
from whichauc.model.definition import Definition

ROUND = [unit * 10**power for power in range(1, 5) for unit in (1, 2, 3, 4, 5)] + [250, 750, 1500, 2500]
# Round numbers first, since they win where the code's rounding hides the difference.
SIZES = tuple(
    dict.fromkeys([*ROUND, *(size + 1 for size in ROUND), *range(3, 257), 512, 999, 1024, 2048, 4096])
)
# From the grid, and the curve's recalls and precisions, to a height at each point of the grid.
Read = Callable[[Floats, Floats, Floats], Floats]


def _area(
    definition: Definition, data: Evaluation, true: Floats, false: Floats, empty: float | None
) -> float:
    """Through these running totals. `empty` is the precision at a threshold that flags nothing."""
    if definition.area == "roc":
        true, false = np.append(true, data.positives), np.append(false, data.rows - data.positives)
    if not true[-1]:
        return 0.0
    tally, reached = Tally.through(np.append(0, true), np.append(0, false)), true[-1] / data.positives
    if empty is None or true[0] + false[0]:
        return float(counting.rule(definition).area(tally) * reached)
    return float(tally.hits @ (tally.precision + tally.entering(empty)) / 2 / data.positives)


Thresholds = Callable[[Evaluation], Floats]


def _at_thresholds(
    cuts: Thresholds, strict: bool, empty: float | None, base: Definition, data: Evaluation
) -> float:
    def totals() -> tuple[Floats, Floats]:
        falling = cuts(data)[::-1]
        true, false = data.ranking().running(np.nextafter(falling, np.inf) if strict else falling)
        return true[1:-1], false[1:-1]

    return _area(base, data, *data.remember((cuts, strict), totals), empty)


def _thresholded(kind: str, phrase: str, cuts: Thresholds, can_be_empty: bool) -> Iterator[Variant]:
    for strict in (False, True):
        words = phrase + (", each exceeded" if strict else "")
        yield homemade(kind, words, AREAS, measure=partial(_at_thresholds, cuts, strict, None))
        for empty in (1, 0) if can_be_empty or strict else ():
            measure = partial(_at_thresholds, cuts, strict, empty)
            yield homemade(
                kind, f"{words}, with precision {empty} above every score", TRAPEZOIDS, measure=measure
            )


def _fixed(thresholds: Floats, _: Evaluation) -> Floats:
    return thresholds


def _bucketed(round_off: np.ufunc, size: int, ends: tuple[float, float], data: Evaluation) -> Evaluation:
    return Evaluation(data.labels, np.clip(round_off(data.scores * size), *ends))


def on_a_grid(steps: int) -> Iterator[Variant]:
    """Thresholds or buckets that are 1 / steps apart."""
    # Scores beyond 0 to 1 get bins like any other, or one on each side, or join the outermost.
    ends = [(-np.inf, np.inf), (-np.inf, steps - 1), *product((-1, 0), (steps, steps - 1))]
    for words, round_off in (("down", np.floor), ("off", np.rint), ("up", np.ceil), ("down", np.trunc)):
        for each in ends:
            phrase, rows = (
                f"scores rounded {words} into {steps:,} bins",
                partial(_bucketed, round_off, steps, each),
            )
            yield homemade("threshold-grid", phrase, (*AREAS, *by_row(STEP)), rows)
    spaced = np.linspace(0, 1, steps + 1)
    for cuts in (spaced, spaced[:-1], spaced[1:], spaced[1:-1]):
        phrase = f"{len(cuts):,} fixed thresholds from {cuts[0]:.6g} to {cuts[-1]:.6g}"
        yield from _thresholded("threshold-grid", phrase, partial(_fixed, cuts), can_be_empty=True)


def _quantiles(size: int, part: slice, data: Evaluation) -> Floats:
    ascending = data.remember("ascending", lambda: np.sort(data.scores))
    places = np.linspace(0, 1, size)[part] * (len(ascending) - 1)
    return np.interp(places, np.arange(len(ascending)), ascending)


def _over_range(size: int, data: Evaluation) -> Floats:
    return np.linspace(data.scores.min(), data.scores.max(), size)


def _buckets(size: int, from_top: bool, definition: Definition, data: Evaluation) -> float:
    def totals() -> tuple[Floats, Floats]:
        true, false = data.remember("by row", lambda: points(STEP.but(points="rows"), data))
        sizes = np.full(min(size, len(true)), len(true) // size)
        sizes[: len(true) % size] += 1
        ends = np.cumsum(sizes if from_top else sizes[::-1]) - 1
        return true[ends], false[ends]

    return _area(definition, data, *data.remember(("ntile", size, from_top), totals), None)


def by_rank(sizes: Iterable[int]) -> Iterator[Variant]:
    """Thresholds that follow the scores, so that rescaling them changes nothing."""
    for size in sizes:
        for from_top in (True, False):
            phrase = f"NTILE: {size:,} buckets of equal size" + (
                ", counted from the lowest score" if not from_top else ""
            )
            yield homemade(
                "ntile", phrase, AREAS, measure=partial(_buckets, size, from_top), splits_ties=True
            )
        phrase = f"thresholds at {size:,} quantiles of the scores"
        yield from _thresholded("quantile-thresholds", phrase, partial(_quantiles, size, slice(None)), False)
        for words, part in (("highest", slice(-1)), ("lowest", slice(1, None))) if size % 5 == 0 else ():
            cuts = partial(_quantiles, size + 1, part)
            yield from _thresholded(
                "quantile-thresholds", f"{phrase}, without the {words} score", cuts, False
            )


def over_the_range(sizes: Iterable[int]) -> Iterator[Variant]:
    for size in sizes:
        phrase = f"{size:,} even thresholds from the lowest score to the highest"
        yield from _thresholded("threshold-grid", phrase, partial(_over_range, size), can_be_empty=False)


def exceeded() -> Iterator[Variant]:
    def levels(data: Evaluation) -> Floats:
        return data.ranking().levels[::-1]

    return _thresholded("strict-threshold", "every distinct score as a threshold", levels, can_be_empty=False)


def _envelope(precision: Floats) -> Floats:
    return np.maximum.accumulate(precision[::-1])[::-1]


def _best(grid: Floats, recall: Floats, precision: Floats) -> Floats:
    return _envelope(precision)[np.searchsorted(recall, grid)]


def _best_interpolated(grid: Floats, recall: Floats, precision: Floats) -> Floats:
    return np.interp(grid, recall, _envelope(precision))


def _unsorted(grid: Floats, recall: Floats, precision: Floats) -> Floats:
    """np.interp needs rising recalls, and does not check. scikit-learn's fall."""
    return np.interp(grid, recall[::-1], precision[::-1])


def _sampled(
    size: int, read: Read, from_one: bool, joined: bool, base: Definition, data: Evaluation
) -> float:
    def curve() -> tuple[Floats, Floats]:
        true, false = points(base, data)
        recall, precision = true / true[-1], true / (true + false)
        return (np.append(0, recall), np.append(1, precision)) if from_one else (recall, precision)

    grid = data.remember(("grid", size), lambda: np.linspace(0, 1, size))
    heights = read(grid, *data.remember(("recalls", base.points, from_one), curve))
    return float(heights.sum() - joined * (heights[0] + heights[-1]) / 2) / (size - joined)


def at_even_recalls(sizes: Iterable[int]) -> Iterator[Variant]:
    one, flat, envelope = map(either_way, (TRAPEZOIDS[0], TRAPEZOIDS[2], Definition(area="envelope")))
    readings: tuple[tuple[str, Read, bool, tuple[Definition, ...]], ...] = (
        ("precision interpolated", np.interp, True, one),
        ("precision interpolated", np.interp, False, flat),
        ("precision interpolated over falling recalls, which np.interp cannot do,", _unsorted, True, one[:1]),
        ("the best reachable precision read", _best, False, envelope),
        ("the best reachable precision, 1 at recall 0, read", _best, True, envelope),
        ("the best reachable precision interpolated", _best_interpolated, False, envelope),
    )
    for size in sizes:
        for words, read, from_one, bases in readings:
            for joined, ending in ((False, "averaged"), (True, "joined by trapezoids")):
                phrase = f"{words} on a grid of {size:,} recalls and {ending}"
                yield homemade(
                    "interpolated", phrase, bases, measure=partial(_sampled, size, read, from_one, joined)
                )
