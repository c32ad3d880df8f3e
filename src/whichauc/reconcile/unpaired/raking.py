"""Reweights the first set until it has the second's prevalence and mix, by iterative proportional fitting.

Factors have a line for each entry, which counts that many times, and a column for each variation that is
worked out at once: a resample, or the rows without some segment.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from whichauc.compute.arrays import Floats, Ints, ratio
from whichauc.compute.reweighting import reweighted
from whichauc.model.definition import Definition
from whichauc.reconcile.unpaired.sets import Sets
from whichauc.review.bootstrap import under_factors
from whichauc.tables.keys import joint_codes

_MOST_ROUNDS, _CLOSE = 60, 1e-3
# Fewer rows than this cannot stand for their kind, and are pooled with others.
_FEWEST = 8

Pair = tuple[Floats, Floats]


class Weights(NamedTuple):
    """Factors for the first set's entries."""

    of_labels: Floats
    of_both: Floats


@dataclass(frozen=True, eq=False)
class Raking:
    sets: Sets
    definition: Definition
    # The columns in whose segments the sets differ.
    columns: Sequence[str]
    # False if the share of positives changed in some segments only, so that no one factor describes it.
    is_even: bool = True

    def value(self, side: int, factors: Floats) -> Floats:
        data = self.sets[side].data
        if factors.shape[1] > 1:
            return under_factors(self.definition, data, factors)
        return np.array([reweighted(self.definition, data, factors[:, 0])], dtype=np.float64)

    def weights(self, factors: Pair) -> Weights:
        """The labels' factor is that of a fit in which each column has one factor for both labels.

        Like cases are those with the same mix among the positives, and among the negatives.
        """
        of_cell, labels, columns, columns_by_label = self._cells
        size, masses = len(labels[0]), (each.data.mass(self.definition.weights) for each in self.sets)
        first, second = (
            _summing(cells, size, mass) @ own
            for cells, mass, own in zip(of_cell, masses, factors, strict=True)
        )
        second = second * ratio(first.sum(axis=0), second.sum(axis=0))
        fitted = _raked(first, second, [*(columns if self.is_even else ()), *labels])
        of_labels = np.prod(fitted[-len(labels) :], axis=0)
        of_both = (
            np.prod(_raked(first, second, [*columns_by_label, *labels]), axis=0) if columns else of_labels
        )
        return Weights(of_labels[of_cell[0]], of_both[of_cell[0]])

    def ranking(self, factors: Pair) -> Floats:
        return self.value(1, factors[1]) - self.value(0, factors[0] * self.weights(factors).of_both)

    @cached_property
    def _cells(self) -> tuple[list[Ints], list[Ints], list[Ints], list[Ints]]:
        """Each entry's cell of like entries, and then the margins that are fitted, as codes of the cells."""
        first, second = self.sets
        flags = np.concatenate([first.data.labels, second.data.labels])
        labels = (
            [flags.argmax(axis=1)]
            if first.data.shape == "multiclass"
            else list(flags.reshape(len(flags), -1).T * 1)
        )
        columns = [np.concatenate([first.codes[name], second.codes[name]]) for name in self.columns]
        cells = joint_codes([*labels, *columns])
        member = np.empty(int(cells.max()) + 1, dtype=np.int64)
        member[cells] = np.arange(len(cells))
        of_cell = np.split(cells, [len(first.counts)])
        rows = np.bincount(of_cell[0], first.counts, len(member)) * 1.0
        labels, columns = [own[member] for own in labels], [own[member] for own in columns]
        by_label = [_pooled(own, labels[0], rows) for own in columns]
        return of_cell, labels, [_pooled(own, np.zeros_like(own), rows) for own in columns], by_label


def _summing(codes: Ints, size: int, amounts: Floats | None = None) -> Any:
    """A matrix that adds up the lines with each code."""
    from scipy.sparse import csc_array  # slow to load

    amounts = np.ones(len(codes)) if amounts is None else amounts
    return csc_array((amounts, codes, np.arange(len(codes) + 1)), (size, len(codes)))


def _pooled(segments: Ints, labels: Ints, rows: Floats) -> Ints:
    """A code for each pair of segment and label. A label's rare segments are one, or join its largest."""
    width = int(segments.max()) + 2
    codes: Ints = labels * width + segments
    codes = np.where(np.bincount(codes, rows)[codes] < _FEWEST, labels * width + width - 1, codes)
    sizes = np.bincount(codes, rows, 2 * width)
    largest = sizes.reshape(2, width).argmax(axis=1) + [0, width]
    return np.where(sizes[codes] < _FEWEST, largest[labels], codes)


def _raked(first: Floats, second: Floats, margins: Sequence[Ints]) -> list[Floats]:
    """For each margin a factor for each cell, whose product gives the first the second's margins."""
    sums = [_summing(codes, int(codes.max()) + 1) for codes in margins]
    targets = [each @ second for each in sums]
    factors, fitted = [np.ones_like(each) for each in targets], first.copy()
    for _ in range(_MOST_ROUNDS):
        moved = 0.0
        for codes, summing, target, factor in zip(margins, sums, targets, factors, strict=True):
            step = ratio(target, summing @ fitted, 1.0)
            factor *= step
            fitted *= step[codes]
            moved = max(moved, float(np.abs(step - 1).max()))
        if moved < _CLOSE:
            break
    return [factor[codes] for factor, codes in zip(factors, margins, strict=True)]
