"""Cells of scores, where they begin, and the totals in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whichauc.compute.arrays import Floats, Ints, run_starts
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN, Preparation, cell_edges
from whichauc.predictions.request import Request
from whichauc.predictions.rules.choosing import Choice
from whichauc.predictions.validation import ValidRows
from whichauc.text import key_of, natural

# A row's kind is its label, plus 2 if its weight is zero, plus this many times the code of its fold or group.
PLAIN_KINDS = 4


def plain_kinds(data: Evaluation) -> Ints:
    """Rows of weight zero are counted apart, since a review must not take them for evidence."""
    labels = data.labels.view(np.int8)
    return labels if data.weights is None else labels + 2 * (data.weights == 0).view(np.int8)


def chosen_kinds(kinds: Ints, choice: Choice) -> Ints:
    own = kinds[choice.rows]
    return own if choice.labels is None else own & ~1 | choice.labels


class Folds:
    """Gives each fold one code across the pieces of a file."""

    def __init__(self) -> None:
        self.codes: dict[str, int] = {}
        self.names: list[str] = []
        self.repeats: list[str] = []

    def kinds(self, rows: ValidRows) -> Ints:
        piece = rows.evaluation()
        if piece.folds is None:
            return plain_kinds(piece)
        for code, name in enumerate(piece.fold_names):
            if self.codes.setdefault(key_of(name), len(self.names)) == len(self.names):
                self.names.append(name)
                if rows.options.repeat:
                    levels = rows.levels(rows.options.repeat)
                    self.repeats.append(key_of(levels.names[levels.codes[np.argmax(piece.folds == code)]]))
        codes = np.array([self.codes[key_of(name)] for name in piece.fold_names], dtype=np.int32)
        kinds: Ints = PLAIN_KINDS * codes[piece.folds] + plain_kinds(piece)
        return kinds


@dataclass(frozen=True, eq=False)
class Totals:
    """For each kind of row and each cell that holds some."""

    kinds: Ints
    cells: Ints
    counts: Ints
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of one selection. Scores are oriented: higher means positive."""

    edges: Floats
    negated: bool
    exact_for: frozenset[Preparation] = frozenset({PLAIN})

    def cut_at(self, scores: Floats) -> "Cells":
        inside = scores[(scores > self.edges[0]) & (scores < self.edges[-1])]
        return replace(self, edges=np.union1d(self.edges, inside)) if len(inside) else self

    def evaluation(self, totals: Totals, folds: Folds | None = None) -> Evaluation:
        counted = Evaluation(
            labels=(totals.kinds & 1).astype(bool),
            scores=self.edges[totals.cells],
            weights=totals.weights,
            negated=self.negated,
            detail="cells",
            counts=totals.counts,
            exact_for=self.exact_for,
        )
        if not folds or not folds.names:
            return counted
        codes = totals.kinds // PLAIN_KINDS
        order = sorted(range(len(folds.names)), key=lambda code: natural(folds.names[code]))
        repeats = np.unique(folds.repeats, return_inverse=True)[1][codes] if folds.repeats else None
        names = tuple(folds.names[code] for code in order)
        return replace(counted, folds=np.argsort(order)[codes], fold_names=names, repeats=repeats)


@dataclass(frozen=True, eq=False)
class Extent:
    """A selection's distinct positive scores, ascending, and the range of all its scores."""

    positives: Floats
    lowest: float
    highest: float


def cells_around(extents: Sequence[Extent], request: Request) -> list[Cells]:
    negated, fixed = request.options.lower_is_positive, request.point.threshold if request.point else None
    cuts = np.array([] if fixed is None else [-fixed if negated else fixed])
    ends = (np.array([own.lowest, own.highest]) for own in extents)
    kinds = [Evaluation(np.zeros(2, dtype=bool), each, negated=negated).is_probability for each in ends]
    cells = {}
    for is_probability in set(kinds):
        exact_for = frozenset({PLAIN, *request.preparations(is_probability)})
        chosen = [index for index, kind in enumerate(kinds) if kind == is_probability]
        for index, edges in zip(chosen, _edges([extents[index] for index in chosen], exact_for), strict=True):
            cells[index] = Cells(edges, negated, exact_for).cut_at(cuts)
    return [cells[index] for index in range(len(extents))]


def _edges(extents: Sequence[Extent], wanted: frozenset[Preparation]) -> list[Floats]:
    """Finding edges is slow even for few positives, so it is done once, and each selection takes its own."""
    every = np.unique(np.concatenate([own.positives for own in extents]))
    lowest, highest = min(own.lowest for own in extents), max(own.highest for own in extents)
    edges = cell_edges(every, lowest, highest, wanted)
    parts = [own.positives if len(own.positives) < len(every) else every[:0] for own in extents]
    places, size = np.searchsorted(edges, np.concatenate(parts)), len(edges) + 1
    starts = size * np.repeat(np.arange(len(parts)), list(map(len, parts)))
    # Each selection's number times `size`, plus the place of an edge that it needs.
    needed = starts[:0]
    for prepare in wanted - {PLAIN} if len(places) else ():
        keys = prepare(edges)
        ties = (starts + np.searchsorted(keys, keys[places], side) for side in ("left", "right"))
        merged = np.sort(np.concatenate([needed, *ties]), kind="stable")  # which merges sorted runs
        needed = merged[run_starts(merged)]
    shares = np.split(needed, np.searchsorted(needed, size * np.arange(1, len(parts))))
    found = []
    for own, share in zip(extents, shares, strict=True):
        taken = edges if len(own.positives) == len(every) else edges.take(share % size, mode="clip")
        inside = taken[(taken > own.lowest) & (taken < own.highest)]
        found.append(np.union1d(cell_edges(own.positives, own.lowest, own.highest, ()), inside))
    return found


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
