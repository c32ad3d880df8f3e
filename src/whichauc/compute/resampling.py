"""Bootstrap draws as counts, and the tallies that they give.

A resample only changes how often each row counts, so nothing is sorted again. Row 0 of every draw is
the data themselves, which lets the caller measure and remove what merging cells did to the value.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, ratio, run_starts
from whichauc.compute.preparation import Preparation
from whichauc.compute.tally import Ranking, Tally

_UNITS, _BUNDLES, _TOP_CELLS = 12_000, 2048, 48


def block_edges(ranking: Ranking, prepare: Preparation, most: int) -> tuple[Floats, bool]:
    """Ascending edges around each tally cell, or around `most` blocks of them; and whether any merged."""
    keys, starts = ranking.keys(prepare)
    keys = keys.astype(np.float64)
    firsts: Ints = np.arange(len(keys))
    if len(keys) > most:
        # Equal shares of the positives, but the top cells, which sway the area most, stay apart.
        block = np.floor(ranking.positive.from_index(starts) / ranking.positive.total * (most - _TOP_CELLS))
        block[-_TOP_CELLS:] = -np.arange(1, _TOP_CELLS + 1)
        firsts = run_starts(block)
    lasts = np.append(firsts[1:], len(keys))[: len(firsts)] - 1
    return np.column_stack([keys[firsts], np.nextafter(keys[lasts], np.inf)]).ravel(), len(keys) > most


def tally_of(true: Floats, false: Floats) -> Tally:
    """From each class's weight between the edges, ascending: odd places are cells, even ones gaps."""
    higher = np.cumsum(false[:, ::-1], axis=1)
    return Tally.of(true[:, -2::-2], false[:, -2::-2], higher[:, :-1:2], higher[:, -1:], missed=true[:, :1])


def between(ranking: Ranking, edges: Floats) -> tuple[Floats, Floats]:
    true, false = (np.diff(side)[::-1] for side in ranking.running(edges[::-1]))
    return true, false


def draw_cells(weight: Floats, squares: Floats, resamples: int, generator: np.random.Generator) -> Floats:
    """Resamples one class by its cells, which is exact when rows weigh the same.

    Otherwise a cell stands for as many equal rows as give its variance (Kish's effective size).
    """
    drawn = np.zeros((resamples + 1, len(weight)))
    drawn[0] = weight
    filled = np.flatnonzero(weight > 0)
    if len(filled):
        sizes = ratio(weight[filled] ** 2, squares[filled], 1.0)
        total = max(round(sizes.sum()), 1)

        def half(own: np.random.Generator, count: int) -> Ints:
            return own.multinomial(total, sizes / sizes.sum(), count)

        with ThreadPoolExecutor(2) as pool:
            halves = pool.map(half, generator.spawn(2), (resamples // 2, resamples - resamples // 2))
        drawn[1:, filled] = np.concatenate(list(halves)) * (weight[filled] / sizes)
    return drawn


@dataclass(frozen=True)
class Units:
    """What is drawn with replacement: rows, whole groups, or random bundles of either."""

    of_row: Ints
    sizes: tuple[int, ...]  # units in each stratum
    bundled: bool

    @classmethod
    def of(cls, labels: Bools, groups: Ints | None, generator: np.random.Generator) -> "Units":
        strata = _rarest_class(labels)
        if groups is not None:
            groups = np.unique(groups, return_inverse=True)[1]
            of_group = np.full(groups.max() + 1, strata.max())
            np.minimum.at(of_group, groups, strata)
            strata = of_group
        order = np.argsort(strata, kind="stable")
        members = np.split(order, run_starts(strata[order])[1:])
        most = max(_UNITS // len(members), 12)
        units, sizes = np.empty(len(strata), dtype=np.int64), list[int]()
        for chosen in members:
            size = len(chosen) if len(chosen) <= most else min(most, _BUNDLES)
            units[chosen] = sum(sizes) + generator.permutation(len(chosen)) % size
            sizes.append(size)
        return cls(units if groups is None else units[groups], tuple(sizes), sum(sizes) < len(strata))

    def draw(self, resamples: int, generator: np.random.Generator) -> Floats:
        counts, first = np.ones((resamples + 1, sum(self.sizes))), 0
        for size in self.sizes:
            for begin in range(1, resamples + 1, 100):
                rows = counts[begin : begin + 100, first : first + size]
                picks = generator.integers(size, size=rows.shape) + size * np.arange(len(rows))[:, None]
                rows[:] = np.bincount(picks.ravel(), minlength=rows.size).reshape(rows.shape)
            first += size
        return counts


def _rarest_class(labels: Bools) -> Ints:
    """Each row's stratum: the rank of its rarest positive class, or last for a row with none."""
    columns = labels.reshape(len(labels), -1)
    strata = np.full(len(labels), columns.shape[1], dtype=np.int16)
    for rank, index in reversed(list(enumerate(np.argsort(columns.sum(axis=0), kind="stable")))):
        strata[columns[:, index]] = rank
    return strata


def sum_by_place(counts: Floats, units: Ints, places: Ints, mass: Floats | None, width: int) -> Floats:
    """For each resample, the weight of the drawn rows at each place."""
    drawn = np.zeros((len(counts), width))
    if len(units):
        used, low, high = np.bincount(places, minlength=width) > 0, units.min(), units.max() + 1
        columns, column = int(used.sum()), (np.cumsum(used) - 1)[places]
        matrix = np.bincount((units - low) * columns + column, mass, (high - low) * columns)
        drawn[:, used] = counts[:, low:high] @ matrix.reshape(high - low, columns).astype(np.float64)
    return drawn
