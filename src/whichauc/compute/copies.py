"""Rows that are there several times, told by their values alone. Only what chance cannot do counts."""

import math
from collections.abc import Sequence

import numpy as np

from whichauc.compute.arrays import Bools
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Tally

# This many coincidences, each no likelier than a coin's toss, are one in a million.
_DECISIVE = 20


def has_copies(models: Sequence[Evaluation]) -> bool:
    tallies = _tallies(models)
    return _multiplicity(tallies) > 1 or any(map(_has_pure_ties, tallies))


def originals(models: Sequence[Evaluation]) -> Bools:
    """The rows that are left without their copies. Few distinct scores tie by right, and some must stay."""
    first = models[0]
    if not has_copies(models):
        return np.ones(len(first.labels), dtype=bool)
    values = np.column_stack([first.labels, *(data.scores for data in models)])
    order = np.lexsort(values.T)
    is_first = np.r_[True, np.diff(values[order], axis=0).any(axis=1)]
    times = int(np.gcd.reduce(np.diff(np.r_[np.flatnonzero(is_first), len(order)])))
    kept = np.zeros(len(order), dtype=bool)
    kept[order[::times] if times > 1 else order[is_first]] = True
    return kept


def _tallies(models: Sequence[Evaluation]) -> list[Tally]:
    if models[0].shape == "binary":
        return [data.tally() for data in models]
    return [data.one_class(index).tally() for data in models for index in range(len(data.classes))]


def _multiplicity(tallies: Sequence[Tally]) -> int:
    """How many times the whole file is there: the common divisor of all its counts."""
    counts = np.concatenate([np.r_[tally.hits, tally.tied] for tally in tallies])
    counts = np.rint(counts[counts > 0]).astype(np.int64)
    times = int(np.gcd.reduce(counts))
    return times if times and len(counts) * math.log2(times) >= _DECISIVE else 1


def _has_pure_ties(tally: Tally) -> bool:
    """Between two negatives, rows that tie by chance would often differ in their labels. Copies never do."""
    hits = np.rint(tally.hits).astype(np.int64)
    if len(hits) >= _DECISIVE and np.gcd.reduce(hits) > 1:
        return True
    gaps = np.diff(np.r_[0.0, tally.above, tally.negatives]) > np.r_[0.0, tally.tied]
    pure = np.count_nonzero((hits > 1) & (tally.tied == 0) & gaps[:-1] & gaps[1:])
    return bool(pure >= _DECISIVE + 5 * np.count_nonzero(tally.tied))
