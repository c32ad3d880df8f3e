"""Tallies for libraries that give every row its own point, so that the order of ties matters."""

import numpy as np

from whichauc.compute.arrays import Bools, Floats
from whichauc.compute.quirks import expand
from whichauc.compute.tally import Tally


def _one_cell_each(above: Floats, negatives: float) -> Tally:
    return Tally.of(np.ones(len(above)), np.zeros(len(above)), above, negatives)


def spread(tally: Tally, negatives_first: bool) -> Tally:
    """The worst or the best order of every tie."""
    if len(tally.hits) == tally.positives and not tally.tied.any():
        return tally
    above = tally.above + tally.tied if negatives_first else tally.above
    if len(above) < tally.positives:
        above = above[expand(tally.hits)[0]]
    return _one_cell_each(above, tally.negatives)


def in_order(labels: Bools, scores: Floats, reverse: bool) -> Tally:
    if reverse:
        labels, scores = labels[::-1], scores[::-1]
    places = np.flatnonzero(labels[np.argsort(-scores, kind="stable")])
    return _one_cell_each(places - np.arange(float(len(places))), len(labels) - len(places))
