"""Curves that are read at evenly spaced recalls."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from whichauc.catalog.homemade.base import TRAPEZOIDS, Departure, Fault, either_way
from whichauc.catalog.homemade.counts import points
from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition

INTERPOLATED = Fault(
    "interpolated",
    "Precision is read off at evenly spaced recalls, between the curve's real points.",
    "Weight each real point's precision by the recall that it adds.",
)

# From the grid, and the curve's recalls and precisions, to a height at each point of the grid.
Read = Callable[[Floats, Floats, Floats], Floats]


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


def departures(sizes: Iterable[int]) -> Iterator[Departure]:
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
                yield Departure(
                    INTERPOLATED, phrase, bases, measure=partial(_sampled, size, read, from_one, joined)
                )
