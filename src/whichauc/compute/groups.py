"""Many small rankings at once: the classes, folds, segments or days of one evaluation.

All rows are sorted once. Each then gets a place in a table with a line for every group, where odd places
are the scores that a positive has and even ones the gaps between them. Summing by place gives the tallies.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whichauc.compute import counting
from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import Preparation
from whichauc.compute.tally import Tally
from whichauc.model.definition import Definition


class Table(NamedTuple):
    places: Ints  # of the sorted rows
    # Lines are padded to a few widths: each width, with the groups that have it.
    shelves: list[tuple[int, Ints]]

    @property
    def size(self) -> int:
        return sum(width * len(members) for width, members in self.shelves)

    def tallies(self, true: Floats, false: Floats) -> Iterator[tuple[Ints, Tally]]:
        """From the weight at each place. A leading axis of resamples is folded into the groups'."""
        begin = 0
        for width, members in self.shelves:
            end = begin + width * len(members)
            yield (
                members,
                Tally.by_place(*(side[..., begin:end].reshape(-1, width) for side in (true, false))),
            )
            begin = end


@dataclass(frozen=True, eq=False)
class Groups:
    data: Evaluation  # binary
    codes: Ints  # each row's group, from 0, with none left out
    # The row of the whole behind each of these, when they are its classes' cells.
    rows: Ints | None = None

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def order(self) -> Ints:
        """By group, then by ascending score."""
        by_score = np.argsort(self.data.scores)
        narrow = self.codes.astype(np.min_scalar_type(len(self.sizes)))  # 16 bits sort by radix
        return by_score[np.argsort(narrow[by_score], kind="stable")]

    @cached_property
    def labels(self) -> Bools:
        return self.data.labels[self.order]

    @cached_property
    def scores(self) -> Floats:
        return self.data.scores[self.order]

    def mass(self, weighted: bool) -> Floats | None:
        mass = self.data.mass(weighted)
        return None if mass is None else mass[self.order]

    def total(self, amounts: Floats | Bools | None) -> Floats:
        """Each group's sum of these amounts, which are in the rows' own order."""
        return np.bincount(self.codes, amounts).astype(np.float64)

    def table(self, prepare: Preparation, near: float | None = None, ties: str | None = None) -> Table:
        """With `ties`, every row is a cell, and tied rows come in that order."""
        keys, firsts = prepare(self.scores), np.cumsum(self.sizes) - self.sizes
        starts = np.ones(len(keys), dtype=bool)
        starts[1:] = np.diff(keys) >= near if near else keys[1:] != keys[:-1]
        starts[firsts] = True
        cell = np.cumsum(starts) - 1
        if ties:
            last = {"file-order": -self.order, "reverse-order": self.order, "positives-first": self.labels}
            moved = np.argsort(2 * len(keys) * cell + last.get(ties, ~self.labels), kind="stable")
            cell[moved], starts[:] = np.arange(len(keys)), True
        hit = np.zeros(np.count_nonzero(starts), dtype=bool)
        hit[cell[self.labels & (keys >= 0) if prepare.bins else self.labels]] = True
        seen = np.cumsum(hit)
        first_cells = firsts if ties else cell[firsts]
        earlier = seen[first_cells] - hit[first_cells]
        offsets, shelves = _shelved(np.diff(earlier, append=seen[-1]))
        return Table((2 * seen - hit)[cell] + np.repeat(offsets - 2 * earlier, self.sizes), shelves)

    def areas(self, definition: Definition, ties: str | None = None) -> Floats:
        """Undefined cases are the caller's to handle."""
        weighted, near = definition.weights, definition.near_ties
        prepare, rule = counting.preparation_for(definition, self.data), counting.rule(definition)

        def counted() -> list[tuple[Ints, Tally]]:
            table, mass = self.table(prepare, near, ties), self.mass(weighted)
            positive = None if mass is None else mass[self.labels]
            negative = ~self.labels if mass is None else mass * ~self.labels
            true = np.bincount(table.places[self.labels], positive, table.size).astype(np.float64)
            false = np.bincount(table.places, negative, table.size).astype(np.float64)
            return list(table.tallies(true, false))

        areas = np.empty(len(self.sizes))
        for members, tally in self.data.remember((self, weighted, prepare, near, ties), counted):
            areas[members] = rule.area(tally)
        return areas


def _shelved(cells: Ints) -> tuple[Ints, list[tuple[int, Ints]]]:
    """Where each group's line begins. Groups of like size share a width, so that little is padding."""
    shelf, offsets = np.floor(2 * np.log2(cells + 1)), np.empty(len(cells), dtype=np.int64)
    shelves, begin = list[tuple[int, Ints]](), 0
    for number in np.unique(shelf):
        members = np.flatnonzero(shelf == number)
        width = 2 * int(cells[members].max()) + 1
        offsets[members] = begin + width * np.arange(len(members))
        shelves.append((width, members))
        begin += width * len(members)
    return offsets, shelves
