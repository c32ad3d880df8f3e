"""Where libraries that choose bins from the data cut the scores."""

from collections.abc import Iterator

import numpy as np

from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.tally import Ranking


def near_tie_cuts(ranking: Ranking, distance: float) -> Floats:
    """The edges, descending, of each chain of close scores that holds a positive."""
    ascending = ranking.levels[::-1]
    floors = np.append(ascending[0], ascending[1:][np.diff(ascending) >= distance])
    chains = np.searchsorted(floors, ranking.positive.scores, "right")
    wanted = np.zeros(len(floors) + 1, dtype=bool)
    wanted[chains - 1] = wanted[chains] = True
    return floors[wanted[:-1]][::-1]


def every_nth(distinct: int, bins: int) -> Ints:
    """The ranks among the distinct scores, from 1, that Spark keeps in one partition."""
    return np.arange(distinct // bins, distinct, distinct // bins)


def partitioned(distinct: int, bins: int) -> Iterator[Ints]:
    """The same for plausible partitions: the count restarts at boundaries that Spark draws at random."""
    step, generator = distinct // bins, np.random.default_rng(0)
    # More partitions move the area further, and larger data come in more of them.
    most = min(max(distinct // 400, 64), 256)
    for partitions in (4, 16, most // 2, most, most, most) * 6:
        # Spark takes the boundaries from about sixty sampled scores per partition.
        ends = np.sort(generator.random(60 * partitions))[60::60] * distinct
        begins = np.append(0, ends.astype(np.int64))
        sizes = np.diff(begins, append=distinct)
        kept = -(-sizes // step)
        within = np.arange(kept.sum()) - np.repeat(np.cumsum(kept) - kept, kept)
        yield (np.repeat(begins, kept) + within * step)[1:]


def histograms(ranking: Ranking, bins: int) -> Iterator[Floats]:
    """Plausible edges, descending, of a histogram that keeps merging its closest bins, as H2O's does.

    Such bins approach those of least squared error, whose density is the cube root of the scores'.
    """
    levels = ranking.levels
    if len(levels) > 6000:  # keep the sparse top whole
        sampled = np.unique(np.geomspace(2000, len(levels) - 1, 4000).astype(np.int64))
        levels = np.append(levels[:2000], levels[sampled])
    true, false = ranking.running(levels)
    mass = np.diff(true + false)[:-1]
    cost = np.cbrt((mass[:-1] + mass[1:]) * np.diff(levels) ** 2)
    if not 0 < cost.sum() < np.inf:
        return
    # How many bins each gap is worth. It holds one edge at most, so its surplus goes to the others.
    worth = cost / cost.sum() * bins
    for _ in range(20):
        worth *= min(bins, np.count_nonzero(worth)) / np.minimum(worth, 1.0).sum()
    # No drawn bin is as wide as 2, so such a gap always gets its edge.
    passed, generator = np.cumsum(np.minimum(worth, 2.0)), np.random.default_rng(0)
    # A bin is never split again, so in a long file the early rows leave some that are too wide.
    for width in np.linspace(0.8, 1.35 if len(ranking.levels) <= 20_000 else 1.8, 24):
        edges = np.cumsum(width * generator.uniform(0.65, 1.35, int(passed[-1] / width / 0.65) + 1))
        yield levels[np.unique(np.searchsorted(passed, edges[edges < passed[-1]]))]
