"""Totals that grow piece by piece."""

import numpy as np

from whichauc.compute.arrays import Floats, Ints, run_starts
from whichauc.predictions.cells import Totals


class Counter:
    """Under the key kind * cells + cell. Most cells hold no row, and have no key."""

    def __init__(self, edges: Floats, weighted: bool) -> None:
        self.edges = edges
        self.keys, self.counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self.weights = np.empty(0) if weighted else None

    def add_scores(self, scores: Floats, kinds: Ints, weights: Floats | None) -> None:
        """For few kinds. Sorted scores find their cells several times as fast."""
        keys, sums = [], []
        for kind in np.flatnonzero(np.bincount(kinds)).tolist():
            mask = kinds == kind
            if weights is None:
                ordered = np.sort(scores[mask])
            else:
                order = np.argsort(scores[mask])
                ordered = scores[mask][order]
                sums.append(weights[mask][order])
            keys.append(np.searchsorted(self.edges, ordered, "right") + (kind * len(self.edges) - 1))
        self._merge(np.concatenate(keys), np.concatenate(sums) if sums else None)

    def add_cells(self, cells: Ints, kinds: Ints, weights: Floats | None) -> None:
        keys = kinds * len(self.edges) + cells
        if weights is None:
            self._merge(np.sort(keys), None)
        else:
            order = np.argsort(keys)
            self._merge(keys[order], weights[order])

    def _merge(self, ascending: Ints, weights: Floats | None) -> None:
        starts = run_starts(ascending)
        found = ascending[starts]
        places = np.searchsorted(self.keys, found)
        new = self.keys.take(places, mode="clip") != found if len(self.keys) else np.ones(len(found), bool)
        self.keys = np.insert(self.keys, places[new], found[new])
        self.counts = np.insert(self.counts, places[new], 0)
        if self.weights is not None:
            self.weights = np.insert(self.weights, places[new], 0)
        places += np.cumsum(new) - new
        self.counts[places] += np.diff(starts, append=len(ascending))
        if self.weights is not None and weights is not None:
            self.weights[places] += np.add.reduceat(weights, starts)

    def totals(self) -> Totals:
        kinds, cells = np.divmod(self.keys, len(self.edges))
        return Totals(kinds, cells, self.counts, self.weights)
