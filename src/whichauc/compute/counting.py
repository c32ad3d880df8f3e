"""From a definition's fields to the tallies of binary data. No library has a code path of its own."""

import math
from typing import NamedTuple

import numpy as np

from whichauc.compute import binning, ties
from whichauc.compute.areas import Rule
from whichauc.compute.arrays import Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN, Preparation
from whichauc.compute.tally import Tally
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
    return Rule(definition.area, definition.start, definition.max_fpr, definition.top_k)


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
    worst = ties.spread(grouped, negatives_first=True)
    if definition.ties == "negatives-first" or not grouped.tied.any():
        return Tallies(worst)
    best = ties.spread(grouped, negatives_first=False)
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
        ("order", reverse, prepare), lambda: ties.in_order(data.labels, prepare(data.scores), reverse)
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
        return Tallies(Tally.through(*weighed.running(binning.near_tie_cuts(every, definition.near_ties))))
    bins, distinct = definition.bins or 0, int(data.distinct[1].sum()) if data.distinct else len(every.levels)
    if distinct < binned_from(definition):
        return Tallies(data.tally(definition.weights, prepare))
    if not thinned:
        draws = [Tally.through(*weighed.running(cuts)) for cuts in binning.histograms(weighed, bins)]
        return Tallies(data.tally(definition.weights, prepare), tuple(draws), simulated=True)

    def at(ranks: Ints) -> Tally:
        if data.distinct is None:
            return Tally.through(*weighed.running(every.levels[ranks[ranks > 0] - 1]))
        # Only negatives share a cell, so they are spread evenly over its distinct scores.
        edges, counts = data.distinct
        passed = np.append(0, np.cumsum(counts[::-1]))
        totals = data.remember(("cells", definition.weights), lambda: weighed.running(edges[::-1]))
        return Tally.through(*(np.interp([0, *ranks, distinct], passed, side[:-1]) for side in totals))

    others = binning.partitioned(distinct, bins) if definition.points == "partitioned" else ()
    return Tallies(at(binning.every_nth(distinct, bins)), tuple(map(at, others)), simulated=True)
