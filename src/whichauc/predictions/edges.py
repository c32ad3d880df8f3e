"""Where the cells of each selection begin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichauc.compute.arrays import Floats, run_starts
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN, Preparation, cell_edges
from whichauc.predictions.cells import Cells
from whichauc.predictions.request import Request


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
