"""Cases that are there several times, told by the values alone. Only what chance cannot do counts."""

import math

import numpy as np

from whichauc.compute.arrays import Bools, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Tally

# This many coincidences, each no likelier than a coin's toss, are one in a million.
_DECISIVE = 20


def distinct_positives(data: Evaluation) -> int | None:
    """How many positives are left without their copies. None if no copies show."""
    classes = [data] if data.shape == "binary" else map(data.one_class, range(len(data.classes)))
    tallies = [each.tally() for each in classes]
    found = [_without_copies(tally) for tally in tallies]
    if not any(found):
        return None
    return sum(count or round(tally.positives) for count, tally in zip(found, tallies, strict=True))


def _without_copies(tally: Tally) -> int | None:
    hits = np.rint(tally.hits).astype(np.int64)
    if len(hits) < _DECISIVE:
        return None
    if (times := int(np.gcd.reduce(hits))) > 1:
        return int(hits.sum()) // times
    # Between two negatives, rows that tie by chance would often differ in their labels. Copies never do.
    gaps = np.diff(np.r_[0.0, tally.above, tally.negatives]) > np.r_[0.0, tally.tied]
    pure = np.count_nonzero((hits > 1) & (tally.tied == 0) & gaps[:-1] & gaps[1:])
    return len(hits) if pure >= _DECISIVE + 5 * np.count_nonzero(tally.tied) else None


def stacking_column(data: Evaluation) -> str | None:
    """A column each of whose values has the same labels in the same order, as stacked models do."""
    if data.detail != "rows" or math.gcd(data.rows, data.positives) == 1:
        return None  # without reading the other columns
    labels = data.labels.reshape(data.rows, -1)
    for column in data.others():
        if column.codes is not None and column.names and _same_sequence(labels, column.codes):
            return column.name
    return None


def _same_sequence(labels: Bools, codes: Ints) -> bool:
    sizes = np.bincount(codes - codes.min())
    sizes = sizes[sizes > 0]
    if len(sizes) < 2 or (sizes != sizes[0]).any():
        return False
    parts = labels[np.argsort(codes, kind="stable")].reshape(len(sizes), -1, labels.shape[1])
    if (parts != parts[0]).any():
        return False
    # Stratified folds of a sorted file agree too, but their labels come in a few runs, or in a rhythm.
    runs = np.diff(np.flatnonzero((parts[0, 1:] != parts[0, :-1]).any(axis=1)))
    return len(runs) >= _DECISIVE and len(np.unique(runs)) > 4
