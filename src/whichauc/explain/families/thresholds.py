"""The family of tuned thresholds: any cut at all, beside the likely ones that the definitions hold."""

import math

import numpy as np

from whichauc.catalog import priors
from whichauc.compute.arrays import run_starts
from whichauc.compute.confusion import Confusion, shortest_cut
from whichauc.explain.entries import Entry
from whichauc.explain.families import definitions
from whichauc.explain.families.base import Family, Proposals, Scope

_MOST_RUNS = 5


def propose(scope: Scope) -> Proposals:
    """One hypothesis for each run of cuts that give the numbers on the first rows, with all their prior."""
    question, agreed = scope.question, scope.agreed.definition
    data = question.inside[0]
    if data.detail == "cells" or agreed.average != "binary" or agreed.folds != "pooled":
        return Proposals(is_untried=True)
    ranking = data.ranking(agreed.weights)
    levels = ranking.levels
    counts, fits = Confusion.at_every_score(ranking), np.ones(len(levels), dtype=bool)
    for shown, metric, rows in zip(question.shown, question.metrics, question.rows, strict=True):
        if rows is data:
            fits &= np.abs(counts.metric(metric) - shown.value) <= shown.unit / 2 + agreed.slack
    places, below = np.flatnonzero(fits), np.append(levels[1:], levels[-1])
    if not len(places) or len(levels) < 3:
        return Proposals(tried=len(levels))
    # Half of all thresholds are spread evenly over the scores, and half over the orders of size of the flags.
    by_score = (levels[places] - below[places]) / (levels[0] - levels[-1])
    shares = (by_score + 1 / ((places + 1) * math.log(2 * len(levels)))) / 2
    starts = run_starts(places - np.arange(len(places)))
    totals, lasts = np.add.reduceat(shares, starts), np.append(starts[1:], len(places)) - 1
    found = []
    for run in np.argsort(-totals)[:_MOST_RUNS].tolist():
        cut = shortest_cut(float(levels[places[starts[run]]]), float(below[places[lasts[run]]]))
        entry = Entry(agreed.but(threshold=data.signed(cut), strict=False))
        found.append(definitions.applied(entry, question.rows, question.metrics, FAMILY.share * totals[run]))
    return Proposals(found, len(levels))


FAMILY = Family(priors.TUNED_THRESHOLD, propose)
