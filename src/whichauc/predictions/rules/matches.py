"""The rows whose values lie in some intervals, found without a pass over all rows for each question."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Ints

# Sorting costs about as much as this many passes.
_PASSES_BEFORE_SORTING = 16


class Lookup:
    """A column's codes, numbers or times. It is sorted once it has been asked often enough."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values, self.passes = values, 0

    @cached_property
    def sorted(self) -> tuple[Ints, NDArray[Any]]:
        order = np.argsort(self.values)
        return order, self.values[order]


@dataclass(frozen=True)
class RangeTest:
    """The values in any of the intervals, which include both ends; or all the others."""

    lookup: Lookup
    intervals: Sequence[tuple[Any, Any]]
    negated: bool = False

    def test(self, rows: Ints | slice) -> Bools:
        values = self.lookup.values[rows]
        points = [low for low, high in self.intervals if low == high]
        found = values == points[0] if len(points) == 1 else np.isin(values, points)
        for low, high in self.intervals:
            if low != high:
                found |= (values >= low) & (values <= high)
        return np.logical_xor(found, self.negated)

    def candidates(self) -> list[Ints] | None:
        """Its rows, in pieces that can overlap; None while a pass is cheaper."""
        self.lookup.passes += 1
        if self.negated or self.lookup.passes <= _PASSES_BEFORE_SORTING:
            return None
        order, values = self.lookup.sorted
        # Asked in another type, NumPy would convert the whole column.
        ends = np.array(self.intervals, dtype=values.dtype).reshape(-1, 2)
        spans = zip(values.searchsorted(ends[:, 0]), values.searchsorted(ends[:, 1], "right"), strict=True)
        return [order[start:end] for start, end in spans]


def rows_matching(matches: Sequence[RangeTest], rows: int) -> Ints:
    """Those that pass all, ascending."""
    known = [pieces for match in matches if (pieces := match.candidates()) is not None]
    fewest = min(known, key=lambda pieces: sum(map(len, pieces)), default=None)
    if fewest is not None and 16 * sum(map(len, fewest)) < rows:
        chosen = np.sort(np.concatenate([np.empty(0, np.int64), *fewest]))
        chosen = chosen[np.diff(chosen, prepend=-1) > 0]
    elif matches:
        chosen, matches = np.flatnonzero(matches[0].test(slice(None))), matches[1:]
    else:
        return np.arange(rows)
    for match in matches:
        chosen = chosen[match.test(chosen)]
    return chosen
