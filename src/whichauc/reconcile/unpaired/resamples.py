"""A Bayesian bootstrap of one set, on few enough of its entries to be quick."""

from typing import NamedTuple

import numpy as np

from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.parts import rows_of_each
from whichauc.reconcile.unpaired.sets import CaseSet

RESAMPLES = 120
_MOST_OF_A_KIND = 3000
_MOST_IN_GROUPS, _FEWEST_GROUPS = 60_000, 50


class Resamples(NamedTuple):
    entries: Ints
    # For each of those: how many it stands for, and then how many in each resample.
    factors: Floats


def resamples(cases: CaseSet, generator: np.random.Generator) -> Resamples:
    """An entry that stands for many rows varies as little as their sum, so errors are the whole set's."""
    data = cases.data
    if data.groups is not None:
        return _of_groups(data.groups, generator)
    chosen = [generator.choice(rows, min(len(rows), _MOST_OF_A_KIND), replace=False) for rows in _kinds(data)]
    stands_for = [
        np.full(len(own), len(rows) / len(own)) for own, rows in zip(chosen, _kinds(data), strict=True)
    ]
    entries, times = np.concatenate(chosen), np.concatenate(stands_for)
    rows = cases.counts[entries, None]
    drawn = generator.standard_gamma(times[:, None] * rows, (len(entries), RESAMPLES)) / rows
    return Resamples(entries, np.column_stack([times, drawn]))


def _of_groups(groups: Ints, generator: np.random.Generator) -> Resamples:
    size = int(groups.max()) + 1
    count = min(max(size * _MOST_IN_GROUPS // len(groups), _FEWEST_GROUPS), size)
    places = generator.permutation(size)[groups]
    entries = np.flatnonzero(places < count)
    drawn = generator.standard_gamma(size / count, (count, RESAMPLES))[places[entries]]
    return Resamples(entries, np.column_stack([np.full(len(entries), size / count), drawn]))


def _kinds(data: Evaluation) -> list[Ints]:
    """The low-scoring negatives, those that score highest and so sway the value, and the positives."""
    if data.shape == "multiclass" and len(data.classes) <= 10:
        return rows_of_each(data.labels.argmax(axis=1))
    if data.shape != "binary":
        return [np.arange(len(data.labels))]
    negatives = data.ranking().negative.scores
    high = negatives[-min(max(_MOST_OF_A_KIND, data.positives), len(negatives))] if len(negatives) else 0
    return data.remember("kinds", lambda: rows_of_each(np.where(data.labels, 2, data.scores >= high)))
