"""Each kind of difference between two files that are held in memory: its rows, its pattern, its effect."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.model.diff import Kind, Pattern
from whichauc.model.rows import Limit, RowRule
from whichauc.model.rows_words import describe
from whichauc.reconcile import words
from whichauc.reconcile.account import CountedChange, Matching
from whichauc.reconcile.chance import CODES, FOREIGN, LONE, MOST_CHANCE, REPEATED
from whichauc.reconcile.changes import Neighbours, changes, score_scales, weight_scales
from whichauc.reconcile.effects import Scales, Union
from whichauc.reconcile.keys import Key
from whichauc.reconcile.laws import same
from whichauc.reconcile.patterns import View, find_patterns
from whichauc.reconcile.sides import MOST_COLUMNS
from whichauc.tables.keys import NO_KEY


def by_row(cells: NDArray[Any]) -> Bools:
    return cells if cells.ndim == 1 else np.asarray(cells.any(axis=1))


@dataclass(frozen=True, eq=False)
class InMemory:
    key: Key
    definition: Definition

    @cached_property
    def matching(self) -> Matching:
        key, notes = self.key, list(self.key.notes)
        for index, side in enumerate(key.sides):
            if key.names[0] and (keyless := int((key.of_side(index) == NO_KEY).sum())):
                notes.append(words.keyless(keyless, side.name))
            if len(side.others) > MOST_COLUMNS:
                notes.append(f"Patterns were looked for in the first {MOST_COLUMNS} columns of {side.name}.")
        if key.pairing.unsure:
            notes.append(words.unsure(key.pairing.unsure))
        if key.agreement < 0.1:
            notes.append(words.unrelated(key.spelt()))
        return Matching(key.names, len(key.pairing.matched[0]), notes, bool(key.codes.max() == NO_KEY))

    def _of_matched(self, field: str) -> tuple[NDArray[Any], NDArray[Any]]:
        (first, second), rows = self.key.sides, self.key.pairing.matched
        return getattr(first.data, field)[rows[0]], getattr(second.data, field)[rows[1]]

    @cached_property
    def fields(self) -> dict[Kind, tuple[NDArray[Any], NDArray[Any]]]:
        """What the definition reads of the matched rows, in each file."""
        used: dict[Kind, bool] = {"labels": True, "scores": True, "weights": self.definition.weights}
        used["folds"] = self.definition.folds != "pooled"
        return {kind: self._of_matched(kind) for kind, is_used in used.items() if is_used}

    @cached_property
    def changed(self) -> dict[Kind, Bools]:
        """For each field, the matched cells that differ by more than a float's last digits."""
        return {
            kind: ~same(first, second) if first.dtype.kind == "f" else first != second
            for kind, (first, second) in self.fields.items()
        }

    @cached_property
    def scales(self) -> Scales:
        return score_scales(*(scores.ravel() for scores in self.fields["scores"]))

    @cached_property
    def union(self) -> Union:
        weights = weight_scales(*self.fields["weights"]) if "weights" in self.fields else Scales()
        return Union.of(
            self.key.sides[0].data, self.key.sides[1].data, self.key.pairing, self.scales, weights
        )

    @cached_property
    def counts(self) -> dict[Kind, int]:
        """For the kinds that occur, be it only in a float's last digits."""
        pairing = self.key.pairing
        counts: dict[Kind, int] = {
            "only_first": len(pairing.only[0]),
            "only_second": len(pairing.only[1]),
            "duplicates": sum(map(len, pairing.surplus)),
        }
        for kind, (first, second) in self.fields.items():
            counts[kind] = int(by_row(self.changed[kind]).sum() or by_row(first != second).sum())
        if self._is_ordered:
            order = pairing.matched[1]
            counts["order"] = int((np.sort(order) != order).sum())
        return {kind: count for kind, count in counts.items() if count}

    @property
    def _is_ordered(self) -> bool:
        return self.definition.ties not in (None, "negatives-first")

    def after(self, applied: Collection[Kind]) -> Evaluation:
        return self.union.after(applied, self._is_ordered)

    def is_noise(self, kind: Kind) -> bool:
        return kind in self.changed and not self.changed[kind].any()

    @property
    def repeats_in_first(self) -> int:
        return len(self.key.pairing.surplus[0])

    def positives(self, kind: Kind) -> int | None:
        (first, second), pairing = (side.data.labels for side in self.key.sides), self.key.pairing
        if first.ndim > 1:
            return None
        if kind == "labels":
            return int((self.changed[kind] & self.fields[kind][0]).sum())
        rows = pairing.surplus if kind == "duplicates" else pairing.only
        counts = int(first[rows[0]].sum()), int(second[rows[1]].sum())
        return sum(counts) if kind == "duplicates" else counts[kind == "only_second"]

    def patterns(self, kind: Kind) -> tuple[Pattern, ...]:
        pairing, count = self.key.pairing, self.counts[kind]
        if kind in self.changed:
            # Positives score higher, which would pass for a pattern wherever they flip more readily.
            before = self.fields["labels"][0]
            strata = before.astype(np.intp) if kind == "labels" and before.ndim == 1 else None
            return self._among_matched(by_row(self.changed[kind]), strata=strata)
        if kind == "duplicates":
            index = int(2 * self.repeats_in_first <= count)
            rows = pairing.surplus[index]
            independence = len(np.unique(self.key.of_side(index)[rows])) / len(rows)
            return find_patterns([self._view(index, rows, independence)], count)
        index = int(kind == "only_second")
        found = find_patterns([self._view(index, pairing.only[index])], count)
        # New rows stand at the end of most files, so only a lost end is a finding.
        return found if found or index else _at_an_end(pairing.only[0], len(self.key.sides[0].frame))

    @cached_property
    def _others(self) -> list[Ints]:
        """For each file's rows, the code of a difference that they have, unless most rows have it."""
        pairing, codes = self.key.pairing, np.zeros(len(self.key.pairing.matched[0]), dtype=np.int8)
        is_repeated = np.zeros(self.key.codes.max() + 2, dtype=bool)
        for index in (0, 1):
            is_repeated[self.key.of_side(index)[pairing.surplus[index]]] = True
        marked = {code: by_row(self.changed[kind]) for kind, code in CODES.items() if kind in self.changed}
        for code, rows in {REPEATED: is_repeated[self.key.of_side(0)[pairing.matched[0]]], **marked}.items():
            if 2 * rows.sum() < len(rows):
                codes[rows] = code
        found: list[Ints] = [np.full(len(side.frame), LONE, dtype=np.int8) for side in self.key.sides]
        for own, rows in zip(found, pairing.matched, strict=True):
            own[rows] = codes
        return found

    def _view(self, index: int, hits: Ints, independence: float = 1.0) -> View:
        """Of one file's rows without repeats, and those that only the other has."""
        side, other, pairing = self.key.sides[index], self.key.sides[1 - index], self.key.pairing
        features, foreign = side.features(self.key.names[index]), pairing.only[1 - index]
        if len(foreign):
            features = [each.followed_by(other.twin(each, side), foreign) for each in features]
        others = np.append(self._others[index], np.full(len(foreign), FOREIGN, dtype=np.int8))
        is_hit, could = np.zeros(len(others), dtype=bool), np.ones(len(others), dtype=bool)
        could[pairing.surplus[index]] = False
        is_hit[hits] = could[hits] = True
        return View(
            side.which,
            features,
            np.flatnonzero(could),
            is_hit[could],
            others[could],
            independence=independence,
        )

    def _among_matched(
        self, hits: Bools, could: Bools | None = None, strata: Ints | None = None
    ) -> tuple[Pattern, ...]:
        """By the first file's columns, or by those of the second that say something else."""
        (first, second), matched = self.key.sides, self.key.pairing.matched
        rows = slice(None) if could is None else could
        features = first.features(self.key.names[0]), second.features(self.key.names[1], self._no_news)
        views = [
            View(side.which, own, places[rows], hits[rows], self._others[0][matched[0]][rows], strata)
            for side, own, places in zip((first, second), features, matched, strict=True)
            if own
        ]
        return find_patterns(views, int(hits.sum()))

    @cached_property
    def _no_news(self) -> frozenset[str]:
        first, second = self.key.sides
        return second.echoes(first, *self.key.pairing.matched)

    def changes(self, kind: Kind) -> Iterator[CountedChange]:
        (first, second), changed = self.fields[kind], self.changed[kind]
        orders: list[Neighbours] = []
        signs = [-1 if side.data.negated and kind == "scores" else 1 for side in self.key.sides]
        first, second = signs[0] * first, signs[1] * second  # as the files have them
        if kind == "scores" and first.ndim == 1:
            ours, theirs = self.key.pairing.matched
            order = np.argsort(theirs, kind="stable")
            orders = [
                Neighbours(signs[0] * self.key.sides[0].data.scores, ours),
                Neighbours(first[order], np.argsort(order)),
            ]
        changed = changed if changed.any() else np.not_equal(*self.fields[kind])
        for each in changes(first.ravel(), second.ravel(), changed.ravel(), orders):
            rows, could = (by_row(cells.reshape(first.shape)) for cells in (each.rows, each.could))
            patterns = partial(self._among_matched, rows, could)
            yield CountedChange(each, int(rows.sum()), int(could.sum()), patterns)


def _at_an_end(rows: Ints, size: int) -> tuple[Pattern, ...]:
    # Either end, out of at least this many ways to choose the rows.
    chance = 2 / size / max((size - 1) / 2 * (1 < len(rows) < size - 1), 1)
    if rows[-1] - rows[0] >= len(rows) or 0 < rows[0] < size - len(rows) or chance > MOST_CHANCE:
        return ()
    rule = RowRule(limit=Limit(kind="last" if rows[0] else "first", size=len(rows)))
    counts = {"rows": len(rows), "among": len(rows), "coverage": 1.0}
    return (
        Pattern.model_validate(
            {"rule": rule, "side": "first", "description": describe(rule), "chance": chance, **counts}
        ),
    )
