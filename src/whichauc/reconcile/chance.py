"""How seldom randomly drawn rows would crowd into a rule as the differing rows do.

If K rows are drawn, a rule that selects a share q of all rows holds a share c of them with a probability of
at most exp(-K * KL(c, q)): the Chernoff bound, which also holds without replacement. The rows left undrawn
are evidence in the same way, at the price of a factor sqrt(8 * K) for their number being fixed. Dividing the
bound by the rule's prior then allows for every rule that could have been tried.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.model.diff import Kind

MOST_CHANCE = 0.01
# The other differences that a row can have. FOREIGN rows are those that only the other file has.
LONE, REPEATED, FOREIGN = 1, 2, 6
CODES: dict[Kind, int] = {"weights": 3, "scores": 4, "labels": 5}
_HIT = FOREIGN + 1


def gain(held: Floats | float, expected: Floats | float) -> Floats:
    """The evidence in each row: the divergence of the two shares, if more are held than expected."""
    c, q = np.clip(held, 1e-12, 1 - 1e-12), np.clip(expected, 1e-12, 1 - 1e-12)
    return np.where(c > q, c * np.log(c / q) + (1 - c) * np.log((1 - c) / (1 - q)), 0.0)


@dataclass(frozen=True, eq=False)
class Draws:
    """The ways in which the hits could have been drawn at random. A pattern has to beat them all.

    Rows that differ in another way may or may not have been in the draw. If all of one segment's rows are
    missing, say, then randomly added rows only seem to favour that segment.
    """

    # For each row: its stratum, and whether it is a hit or which other difference it has.
    cells: Ints
    # What a row of each cell counts for: first as a share of the hits, then as their expected share in
    # each draw, of which the first is from all of the file's own rows.
    shares: Floats
    cases: float
    # The rows that each draw leaves, where they count as evidence.
    undrawn: Floats

    @classmethod
    def of(
        cls, is_hit: Bools, others: Ints, strata: Ints | None, mass: Floats, independence: float
    ) -> "Draws":
        cells = np.where(is_hit, _HIT, others).astype(np.intp) + (
            0 if strata is None else (_HIT + 1) * strata
        )
        totals = np.bincount(cells, mass, 2 * (_HIT + 1)).reshape(2, -1)
        hits, count = totals[:, _HIT:], float(totals[:, _HIT].sum())
        shares, sizes = [np.tile(np.arange(_HIT + 1) == _HIT, 2) / count], []
        choices = [(code != FOREIGN, code == FOREIGN)[: 1 + totals[:, code].any()] for code in range(1, _HIT)]
        for taken in product(*choices):
            is_in = np.array([True, *taken, True])
            drawn_from = (totals * is_in).sum(axis=1, keepdims=True)
            shares.append((is_in * ratio(hits / count, drawn_from)).ravel())
            sizes.append(drawn_from[hits > 0].sum())
        is_simple = independence == 1 and np.count_nonzero(hits) == 1
        return cls(cells, np.array(shares), count * independence, (np.array(sizes) - count) * is_simple)

    def evidence(self, shares: Floats) -> Floats:
        """Minus the log of the bound, for rules that select these shares: a column for each rule."""
        held, expected, undrawn = shares[0], shares[1:].max(axis=0), self.undrawn[shares[1:].argmax(axis=0)]
        of_undrawn = expected + ratio(self.cases * (expected - held), undrawn)
        more = undrawn * gain(1 - of_undrawn, 1 - expected) - math.log(8 * self.cases) / 2
        return np.asarray(self.cases * gain(held, expected) + np.maximum(more, 0))
