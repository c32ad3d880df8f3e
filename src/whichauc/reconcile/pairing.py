"""Pairs the rows of two files by their keys, which may repeat or be missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Ints, places_in_runs, run_lengths
from whichauc.compute.evaluation import Evaluation
from whichauc.tables.keys import joint_codes


@dataclass(frozen=True, eq=False)
class Pairing:
    """Each field holds the first file's rows and then the second's. Every row is in exactly one."""

    # Lined up, in the first file's order.
    matched: tuple[Ints, Ints]
    only: tuple[Ints, Ints]
    # Rows beyond the number that the other file has of their key.
    surplus: tuple[Ints, Ints]
    # Pairs that were one choice among several, since their key repeats in both files and they differ.
    unsure: int = 0


def pair(keys: Ints, first: Evaluation, second: Evaluation) -> Pairing:
    """`keys` holds a code from 0, or NO_KEY, for the first file's rows and then the second's."""
    size = len(first.labels)
    slots = keys + 1
    counts = [np.bincount(own, minlength=slots.max() + 1) for own in (slots[:size], slots[size:])]
    is_tangled = (counts[0] > 1) | (counts[1] > 1)
    is_shared = (counts[0] > 0) & (counts[1] > 0)
    is_tangled[0], is_shared[0] = True, False

    row_of = np.full(len(is_tangled), -1)
    row_of[slots[size:]] = np.arange(size, len(keys))
    row_of[is_tangled] = -1
    partner = row_of[slots[:size]]
    is_surplus, unsure = np.zeros(len(keys), dtype=bool), 0
    if len(rows := np.flatnonzero(is_tangled[slots])):
        own = slots[rows]
        tangle = _Tangle(rows, size, own, first, second)
        tangle.match([tangle.labels, tangle.scores, tangle.weights])
        is_open = tangle.is_free & ((counts[0] > 1) & (counts[1] > 1))[own]
        tangle.match_loosely(is_shared[own])
        unsure = int((is_open & ~tangle.is_free).sum()) // 2
        partner[rows[tangle.partner >= 0]] = rows[tangle.partner[tangle.partner >= 0]]
        is_surplus[rows] = tangle.is_free & (is_shared[own] | tangle.copies(~is_shared[own] & (own > 0)))

    ours = np.flatnonzero(partner >= 0)
    is_only = ~is_surplus
    is_only[ours] = is_only[partner[ours]] = False

    def by_file(mask: Bools) -> tuple[Ints, Ints]:
        return np.flatnonzero(mask[:size]), np.flatnonzero(mask[size:])

    return Pairing((ours, partner[ours] - size), by_file(is_only), by_file(is_surplus), unsure)


class _Tangle:
    """The rows whose key does not settle their partner. The most alike are paired first."""

    def __init__(self, rows: Ints, size: int, keys: Ints, first: Evaluation, second: Evaluation) -> None:
        self.keys, self.in_second = keys, rows >= size
        ours, theirs = first.take(rows[~self.in_second]), second.take(rows[self.in_second] - size)
        self.labels = _per_row(np.concatenate([ours.labels, theirs.labels]))
        self.scores = _per_row(np.concatenate([ours.scores, theirs.scores]))
        weights = [np.ones(len(d.labels)) if d.weights is None else d.weights for d in (ours, theirs)]
        self.weights = np.concatenate(weights)
        self.is_free = np.ones(len(rows), dtype=bool)
        self.partner = np.full(len(rows), -1)

    def match_loosely(self, allowed: Bools) -> None:
        for alike in ([self.labels, self.scores], [self.scores], [self.labels], []):
            self.match(alike, allowed)

    def match(self, alike: Sequence[NDArray[Any]], allowed: Bools | bool = True) -> None:
        """Pairs free rows of one key that agree in these, in the order of their scores."""
        free = np.flatnonzero(self.is_free & allowed)
        has_free = np.zeros((2, self.keys.max() + 1), dtype=bool)
        has_free[self.in_second[free].view(np.int8), self.keys[free]] = True
        free = free[(has_free[0] & has_free[1])[self.keys[free]]]
        if not len(free):
            return
        groups = joint_codes([column[free] for column in (self.keys, *alike)])
        halves = 2 * groups + self.in_second[free]
        is_tied = any(column is self.scores for column in alike)
        order = np.argsort(halves, kind="stable") if is_tied else np.lexsort((self.scores[free], halves))
        free, groups, halves = free[order], groups[order], halves[order]
        places = places_in_runs(run_lengths(halves))
        sizes = np.bincount(halves, minlength=2 * groups[-1] + 2).reshape(-1, 2)
        ours = np.flatnonzero(~self.in_second[free] & (places < sizes[groups, 1]))
        theirs = ours + sizes[groups[ours], 0]
        self.partner[free[ours]] = free[theirs]
        self.is_free[free[ours]] = self.is_free[free[theirs]] = False

    def copies(self, among: Bools) -> Bools:
        """The rows that repeat an earlier one in key, label and score."""
        codes = joint_codes([column[among] for column in (self.keys, self.labels, self.scores)])
        found = np.zeros(len(among), dtype=bool)
        found[among] = pd.Series(codes).duplicated().to_numpy()
        return found


def _per_row(values: NDArray[Any]) -> NDArray[Any]:
    return values if values.ndim == 1 else joint_codes(list(values.T))
