"""Many small rankings at once: the classes, folds, segments or days of one evaluation.

All rows are sorted once, and then cut into runs: the scores that a positive has, and the gaps between them.
Each run has a place in a table with a line for every group. Summing by place gives the tallies.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whichauc.compute import counting
from whichauc.compute.arrays import Bools, Floats, Ints, places_in_runs, run_starts, stable_order
from whichauc.compute.confusion import Confusion, flagged
from whichauc.compute.evaluation import USUAL, Evaluation
from whichauc.compute.preparation import PLAIN, Preparation
from whichauc.compute.tally import Tally, bisected
from whichauc.compute.threads import cached_property
from whichauc.model.definition import Definition

# Where fewer than one row in this many is positive, bisection beats a pass over all rows.
_RARE = 50


class RunTable(NamedTuple):
    # Where each run begins among the sorted rows, and where the last one ends.
    edges: Ints
    run_places: Ints
    # For each positive, a sorted row of its run.
    positives: Ints
    # Lines are padded to a few widths: each width, with the groups that have it.
    shelves: list[tuple[int, Ints]]

    @property
    def places(self) -> Ints:
        """Of the sorted rows."""
        return np.repeat(self.run_places.astype(np.int32), np.diff(self.edges))

    def counts(self) -> tuple[Floats, Floats]:
        """The positives and the negatives at each place."""
        true, false = np.zeros((2, self.size))
        true[self.run_places] = hits = np.diff(np.searchsorted(self.positives, self.edges))
        false[self.run_places] = np.diff(self.edges) - hits
        return true, false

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
    data: Evaluation  # binary, and with a memo that nothing else uses
    codes: Ints  # each row's group, from 0, with none left out
    # The row of the whole behind each of these, when they are its classes' cells.
    rows: Ints | None = None

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def firsts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def order(self) -> Ints:
        """By group, then by ascending score."""
        by_score = np.argsort(self.data.scores)
        return by_score[stable_order(self.codes[by_score])]

    @cached_property
    def labels(self) -> Bools:
        return self.data.labels[self.order]

    @cached_property
    def scores(self) -> Floats:
        return self.data.scores[self.order]

    @cached_property
    def positives(self) -> Ints:
        """Where each stands among the sorted rows, or else a row that ties with it. Ascending."""
        return np.flatnonzero(self.labels)

    def spans(self, keys: Floats, group: Ints, prepare: Preparation) -> tuple[Ints, Ints]:
        """Where the rows of each group that have its key begin and end."""
        return bisected(self.scores, keys, prepare, self.firsts[group], (self.firsts + self.sizes)[group])

    def mass(self, weighted: bool) -> Floats | None:
        mass = self.data.mass(weighted)
        return None if mass is None else mass[self.order]

    def total(self, amounts: Floats | Bools | None) -> Floats:
        """Each group's sum of these amounts, which are in the rows' own order."""
        return np.bincount(self.codes, amounts).astype(np.float64)

    def sides(self, weighted: bool) -> tuple[Floats, Floats]:
        """Each group's weight of positives, and of negatives."""

        def summed() -> tuple[Floats, Floats]:
            labels, mass = self.data.labels, self.data.mass(weighted)
            if mass is not None:
                return self.total(labels * mass), self.total(~labels * mass)
            true = np.bincount(self.codes[labels], minlength=len(self.sizes)).astype(np.float64)
            return true, self.sizes - true

        return self.data.remember(("sides", weighted), summed)

    def confusion(self, definition: Definition) -> Confusion:
        flags, mass = flagged(definition, self.data), self.data.mass(definition.weights)
        tp, fp = (
            self.total(flags & side if mass is None else (flags & side) * mass)
            for side in (self.data.labels, ~self.data.labels)
        )
        return Confusion(tp, fp, *self.sides(definition.weights))

    def table(self, prepare: Preparation, near: float | None = None, ties: str | None = None) -> RunTable:
        """With `ties`, every row is a cell, and tied rows come in that order."""
        positives, firsts, (begin, end) = self.positives, self.firsts, self._cells(prepare, near)
        if ties:
            positives = self._in_order(begin, end, ties)
            begin, end = positives, positives + 1
        earlier = np.searchsorted(begin, firsts)
        cells, first_runs = np.diff(earlier, append=len(begin)), 2 * earlier + np.arange(len(firsts))
        runs = 2 * np.arange(len(begin)) + np.repeat(np.arange(len(firsts)), cells) + 1
        edges = np.full(2 * len(begin) + len(firsts) + 1, len(self.scores))
        edges[first_runs], edges[runs], edges[runs + 1] = firsts, begin, end
        offsets, shelves = _shelved(cells)
        places = np.arange(len(edges) - 1) + np.repeat(offsets - first_runs, 2 * cells + 1)
        return RunTable(edges, places, positives, shelves)

    def _cells(self, prepare: Preparation, near: float | None) -> tuple[Ints, Ints]:
        """Where each run of tied rows that holds a positive begins and ends."""
        size, positives, own = len(self.scores), self.positives, prepare(self.scores[self.positives])
        if prepare.bins:
            positives, own = positives[own >= 0], own[own >= 0]
        if near or _RARE * len(positives) > size:
            keys, starts = prepare(self.scores), np.ones(size + 1, dtype=bool)
            starts[1:-1] = np.diff(keys) >= near if near else keys[1:] != keys[:-1]
            starts[self.firsts] = True
            edges: Ints = np.flatnonzero(starts)
            after = np.searchsorted(edges, positives, "right")
            begin, end = edges[after - 1], edges[after]
        else:
            begin, end = self.spans(own, np.searchsorted(self.firsts, positives, "right") - 1, prepare)
        distinct = run_starts(begin)
        return begin[distinct], end[distinct]

    def _in_order(self, begin: Ints, end: Ints, ties: str) -> Ints:
        """Where the positives stand once the rows of these cells are in that order."""
        lengths = end - begin
        slots: Ints = np.repeat(begin, lengths) + places_in_runs(lengths)
        rows, labels = self.order[slots], self.labels[slots]
        last = {"file-order": -rows, "reverse-order": rows, "positives-first": labels}.get(ties, ~labels)
        moved: Ints = np.lexsort((last, np.repeat(begin, lengths)))
        return slots[labels[moved]]

    def areas(self, definition: Definition, ties: str | None = None) -> Floats:
        """Undefined cases are the caller's to handle."""
        weighted, near = definition.weights, definition.near_ties
        prepare, rule = counting.preparation_for(definition, self.data), counting.rule(definition)

        def counted() -> list[tuple[Ints, Tally]]:
            table, mass = self.table(prepare, near, ties), self.mass(weighted)
            if mass is None:
                return list(table.tallies(*table.counts()))
            places = table.places
            sides = (np.bincount(places, mass * side, table.size) for side in (self.labels, ~self.labels))
            return list(table.tallies(*(side.astype(np.float64) for side in sides)))

        key = weighted, prepare, near, ties
        tallies = self.data.remember_latest(("tallies", key if prepare in USUAL else None), key, counted)
        areas = np.empty(len(self.sizes))
        for members, tally in tallies:
            areas[members] = rule.area(tally)
        return areas


class Classes(Groups):
    """The cells of a table with a column for each class. Columns sort faster one by one."""

    @property
    def _columns(self) -> Floats:
        return self.data.scores.reshape(-1, len(self.sizes)).T.copy()

    @cached_property
    def sizes(self) -> Ints:
        count = int(self.codes[-1]) + 1
        return np.full(count, len(self.codes) // count)

    @cached_property
    def order(self) -> Ints:
        rows = np.argsort(self._columns)
        rows *= len(self.sizes)
        rows += np.arange(len(self.sizes))[:, None]
        return rows.ravel()

    @cached_property
    def scores(self) -> Floats:
        (columns := self._columns).sort()
        return columns.ravel()

    @cached_property
    def positives(self) -> Ints:
        """Looking up a few of them saves the far slower `order`."""
        cells = np.flatnonzero(self.data.labels)
        if _RARE * len(cells) > len(self.codes):
            return np.flatnonzero(self.labels)
        return np.sort(self.spans(self.data.scores[cells], self.codes[cells], PLAIN)[0])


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
