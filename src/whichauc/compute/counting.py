"""From a definition's fields to the tallies of binary data. No library has a code path of its own."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whichauc.compute.areas import Rule, piece_counts
from whichauc.compute.arrays import Bools, Floats, Ints, count_below, places_in_runs
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN, Preparation
from whichauc.compute.tally import Ranking, Tally
from whichauc.errors import NotTried
from whichauc.model.definition import Definition

NEEDS_ORDER = "need each row, in its original order"
NEEDS_SCORES = "need every score"


class Tallies(NamedTuple):
    main: Tally
    # What other row orders or partitions could give.
    others: tuple[Tally, ...] = ()
    # True when `others` are draws, which a real run can exceed, and not the extremes.
    simulated: bool = False


def rule(definition: Definition) -> Rule:
    return Rule(definition.area, definition.start, definition.max_fpr, definition.top_k, definition.divisor)


def preparation(definition: Definition, is_probability: bool, shift: float = 0.0) -> Preparation:
    sigmoids = {"none": 0, "sigmoid": 1, "double-sigmoid": 2, "if-outside": int(not is_probability)}
    bins = definition.bins if definition.points.endswith("grid") else None
    steps = (definition.decimals, definition.dtype, sigmoids[definition.squash], bins)
    if Preparation(0.0, *steps) == PLAIN:
        return PLAIN
    return Preparation(shift, *steps, inclusive=definition.points == "inclusive-grid")


def preparation_for(definition: Definition, data: Evaluation) -> Preparation:
    is_probability = definition.squash != "if-outside" or data.is_probability
    prepare = preparation(definition, is_probability, data.shift)
    if data.detail == "cells" and prepare not in data.exact_for:
        raise NotTried(NEEDS_SCORES)
    return prepare


def distinct_scores(data: Evaluation) -> int | None:
    if data.detail == "cells":
        return None if data.distinct is None else int(data.distinct[1].sum())
    return len(data.ranking().levels) if data.shape == "binary" else None


def tallies(definition: Definition, data: Evaluation) -> Tallies:
    prepare = preparation_for(definition, data)
    if definition.points in ("every-nth", "partitioned", "histogram") or definition.near_ties:
        return _binned(definition, data, prepare)
    grouped = data.tally(definition.weights, prepare)
    return _per_row(definition, data, grouped, prepare) if definition.ties else Tallies(grouped)


def _per_row(definition: Definition, data: Evaluation, grouped: Tally, prepare: Preparation) -> Tallies:
    def extreme(negatives_first: bool) -> Tally:
        key = "spread", definition.weights, prepare, negatives_first
        return data.remember(key, lambda: spread(grouped, negatives_first))

    worst = extreme(negatives_first=True)
    if definition.ties == "negatives-first" or not grouped.tied.any():
        return Tallies(worst)
    best = extreme(negatives_first=False)
    width = float(rule(definition).area(best) - rule(definition).area(worst))
    # Sorting every row is slow, and buys nothing where all orders agree to five digits.
    if width == 0 or (width < 1e-5 and len(data.labels) > 200_000):
        return Tallies(worst, (best,))
    if data.detail != "rows":
        if definition.ties == "any":
            return Tallies(worst, (best,))
        raise NotTried(NEEDS_ORDER)
    reverse = definition.ties == "reverse-order"
    ordered = data.remember(
        ("order", reverse, prepare), lambda: in_order(data.labels, prepare(data.scores), reverse)
    )
    return Tallies(ordered, (worst, best) if definition.ties == "any" else ())


def binned_from(definition: Definition) -> float:
    """The number of distinct scores from which a library chooses its own bins."""
    bins = definition.bins or 0
    return {"every-nth": 2 * bins, "partitioned": 2 * bins, "histogram": bins + 1}.get(
        definition.points, math.inf
    )


def _binned(definition: Definition, data: Evaluation, prepare: Preparation) -> Tallies:
    """Points that depend on all the distinct scores."""
    thinned = definition.points in ("every-nth", "partitioned")
    if data.detail == "cells" and not (thinned and data.distinct and prepare == PLAIN):
        raise NotTried(NEEDS_SCORES)
    every, weighed = data.ranking(), data.ranking(definition.weights)
    if prepare != PLAIN:
        every, weighed = every.prepared(prepare), weighed.prepared(prepare)
    if definition.near_ties:
        return Tallies(Tally.through(*weighed.running(near_tie_cuts(every, definition.near_ties))))
    bins, distinct = definition.bins or 0, int(data.distinct[1].sum()) if data.distinct else len(every.levels)
    if distinct < binned_from(definition):
        return Tallies(data.tally(definition.weights, prepare))
    if not thinned:
        draws = [Tally.through(*weighed.running(cuts)) for cuts in histograms(weighed, bins)]
        return Tallies(data.tally(definition.weights, prepare), tuple(draws), simulated=True)

    def at(ranks: Ints) -> Tally:
        if data.distinct is None:
            return Tally.through(*weighed.running(every.levels[ranks[ranks > 0] - 1]))
        # Only negatives share a cell, so they are spread evenly over its distinct scores.
        edges, counts = data.distinct
        passed = np.append(0, np.cumsum(counts[::-1]))
        totals = data.remember(("cells", definition.weights), lambda: weighed.running(edges[::-1]))
        return Tally.through(*(np.interp([0, *ranks, distinct], passed, side[:-1]) for side in totals))

    others = partitioned(distinct, bins) if definition.points == "partitioned" else ()
    return Tallies(at(every_nth(distinct, bins)), tuple(map(at, others)), simulated=True)


def near_tie_cuts(ranking: Ranking, distance: float) -> Floats:
    """The edges, descending, of each chain of close scores that holds a positive."""
    ascending = ranking.levels[::-1]
    floors = ascending.compress(np.append(True, np.diff(ascending) >= distance))
    chains = count_below(floors, np.nextafter(ranking.positive.scores, np.inf))
    wanted = np.zeros(len(floors) + 1, dtype=bool)
    wanted[chains - 1] = wanted[chains] = True
    return floors.compress(wanted[:-1])[::-1]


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
        yield (np.repeat(begins, kept) + places_in_runs(kept) * step)[1:]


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


def _one_cell_each(above: Floats, negatives: float) -> Tally:
    hits, tied = (np.broadcast_to(each, len(above)) for each in (1.0, 0.0))
    return Tally(hits, tied, np.arange(float(len(above))), above, np.float64(len(above)), negatives)


def spread(tally: Tally, negatives_first: bool) -> Tally:
    """The worst or the best order of every tie."""
    if len(tally.hits) == tally.positives and not tally.tied.any():
        return tally
    above = tally.above + tally.tied if negatives_first else tally.above
    if len(above) < tally.positives:
        above = np.repeat(above, piece_counts(tally.hits))
    return _one_cell_each(above, tally.negatives)


def in_order(labels: Bools, scores: Floats, reverse: bool) -> Tally:
    if reverse:
        labels, scores = labels[::-1], scores[::-1]
    places = np.flatnonzero(labels[np.argsort(-scores, kind="stable")])
    return _one_cell_each(places - np.arange(float(len(places))), len(labels) - len(places))
