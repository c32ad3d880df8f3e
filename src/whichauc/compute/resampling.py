"""Bootstrap draws as counts, and the tallies that they give.

A resample only changes how often each row counts, so nothing is sorted again. Row 0 of every draw is
the data themselves, which lets the caller measure and remove what merging cells did to the value.
"""

from dataclasses import dataclass

import numpy as np

from whichauc.compute.arrays import Floats, Ints, ratio, run_starts
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.parts import rows_of_each
from whichauc.compute.preparation import Preparation
from whichauc.compute.tally import Ranking
from whichauc.compute.threads import in_threads

_UNITS, _BUNDLES, _TOP_CELLS, _BLOCKS = 12_000, 2048, 48, 256


def block_edges(ranking: Ranking, prepare: Preparation, most: int) -> tuple[Floats, bool]:
    """Ascending edges around each tally cell, or around blocks if they exceed `most`; and whether they do."""
    keys, starts = ranking.keys(prepare)
    keys = keys.astype(np.float64, copy=False)
    firsts: Ints = np.arange(min(len(keys), most))
    if len(keys) > most:
        # Equal shares of the positives, but the top cells, which sway the area most, stay apart.
        shares = ranking.positive.from_index(starts) / ranking.positive.total
        block = np.floor(shares * (min(most, _BLOCKS) - _TOP_CELLS))
        block[-_TOP_CELLS:] = -np.arange(1, _TOP_CELLS + 1)
        firsts = run_starts(block)
    lasts = np.append(firsts[1:], len(keys))[: len(firsts)] - 1
    return np.column_stack([keys[firsts], np.nextafter(keys[lasts], np.inf)]).ravel(), len(keys) > most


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

        shares = sizes / sizes.sum()
        jobs = zip(generator.spawn(2), (resamples // 2, resamples - resamples // 2), strict=True)
        halves = in_threads(lambda job: job[0].multinomial(total, shares, job[1]), jobs)
        drawn[1:, filled] = np.concatenate(halves) * (weight[filled] / sizes)
    return drawn


@dataclass(frozen=True)
class Units:
    """What is drawn with replacement: rows, whole groups, or random bundles of either."""

    of_row: Ints
    sizes: tuple[int, ...]  # units in each stratum
    bundled: bool

    @classmethod
    def of(cls, data: Evaluation, generator: np.random.Generator, limit: int | None = None) -> "Units":
        strata, groups = _rarest_class(data), data.groups
        if groups is not None:
            groups = np.unique(groups, return_inverse=True)[1]
            of_group = np.full(groups.max() + 1, strata.max())
            np.minimum.at(of_group, groups, strata)
            strata = of_group
        members = rows_of_each(strata)
        most = max((limit or _UNITS) // len(members), 12)
        units, sizes = np.empty(len(strata), dtype=np.int32), list[int]()
        for chosen in members:
            size = len(chosen) if len(chosen) <= most else min(most, _BUNDLES)
            units[chosen] = sum(sizes) + generator.permutation(len(chosen)) % size
            sizes.append(size)
        return cls(units if groups is None else units[groups], tuple(sizes), sum(sizes) < len(strata))

    def draw(self, resamples: int, generator: np.random.Generator) -> Floats:
        """How often each unit (in the first axis) is drawn in each resample."""
        counts, first = np.ones((sum(self.sizes), resamples + 1)), 0
        for size in self.sizes:
            at_once = max(100_000 // size, 16)  # few enough to stay in the cache
            for begin in range(1, resamples + 1, at_once):
                block = counts[first : first + size, begin : begin + at_once]
                width = block.shape[1]
                picks = generator.integers(size, size=block.shape, dtype=np.int32) * width + np.arange(width)
                block[:] = np.bincount(picks.ravel(), minlength=block.size).reshape(block.shape)
            first += size
        return counts


def _rarest_class(data: Evaluation) -> Ints:
    """Each row's stratum: the rank of its rarest positive class, or last for a row with none."""
    columns = data.labels.reshape(len(data.labels), -1)
    strata = np.full(len(columns), columns.shape[1], dtype=np.int16)
    # Equally rare classes go by name, so that the order of the columns changes no draw.
    for rank, index in reversed(list(enumerate(np.lexsort((data.classes or [""], columns.sum(axis=0)))))):
        strata[columns[:, index]] = rank
    return strata


def sum_by_place(counts: Floats, units: Ints, places: Ints, mass: Floats | None, width: int) -> Floats:
    """The weight of the drawn rows at each place (in the first axis), in each resample."""
    drawn = np.zeros((width, counts.shape[1]))
    if not len(units):
        return drawn
    used, low, high = np.bincount(places, minlength=width) > 0, units.min(), units.max() + 1
    line, shape = (np.cumsum(used, dtype=np.int32) - 1)[places], (int(used.sum()), int(high - low))
    if shape[0] * shape[1] < max(12 * len(units), 100_000):
        dense = np.bincount(line * np.int64(shape[1]) + (units - low), mass, shape[0] * shape[1])
        drawn[used] = dense.reshape(shape).astype(np.float64) @ counts[low:high]
    else:
        from scipy.sparse import coo_array  # slow to load

        amounts = np.ones(len(units)) if mass is None else mass
        drawn[used] = coo_array((amounts, (line, units - low)), shape).tocsr() @ counts[low:high]
    return drawn
