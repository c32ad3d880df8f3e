"""From a table and its layout to validated arrays. Every way of reading passes through here."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.predictions.confidence import as_positive_class
from whichauc.predictions.guess import sample_keys
from whichauc.predictions.labels import TRUE, is_yes_or_no, name_positive, positive_keys, present
from whichauc.predictions.layout import Layout
from whichauc.predictions.others import describe_others
from whichauc.tables.arrow import is_text, to_numpy
from whichauc.tables.field import Field
from whichauc.tables.limits import check_limit
from whichauc.tables.table import Table
from whichauc.tables.text import BLANK, counted, listing


@dataclass
class Seen:
    """What can be judged only once every piece of a file has been read."""

    labels: dict[str, str] = field(default_factory=dict)
    rows: int = 0
    dropped: int = 0
    # For each column with missing values: how many, and the first rows.
    gaps: dict[str, tuple[int, list[int]]] = field(default_factory=dict)
    has_weight: bool = False
    # Up to three distinct scores.
    scores: set[float] = field(default_factory=set)

    def conclude(self, table: Table, layout: Layout, options: DataOptions) -> tuple[str | None, list[str]]:
        """Raises the first fault. Returns the positive label, and notes."""
        if self.dropped and not (options.drop_missing and self.rows):
            place, (count, rows) = next(iter(self.gaps.items()))
            first = f" (row{'s' * (count > 1)} {', '.join(map(str, rows))}{', ...' * (count > 5)})" * bool(
                rows
            )
            fix = f"Pass --drop-missing to leave out {counted(self.dropped, 'incomplete row')}."
            fix = fix if self.rows else "No row is complete."
            raise InputError(f"{place} has {counted(count, 'missing value')}{first}. {fix}")
        if not self.rows:
            raise InputError(f"{table.file} has no rows.")
        if options.weight and not self.has_weight:
            raise InputError(f"{table.get(options.weight, '--weight').place()}: every weight is zero.")
        notes = [f"Left out {counted(self.dropped, 'row')} with missing values."] if self.dropped else []
        if len(self.scores) == 1:
            notes.append("Every row has the same score, so the scores rank nothing.")
        elif self.scores == {0, 1}:
            notes.append("The scores are only 0 and 1: hard predictions, which give a curve a single point.")
        if layout.shape != "binary" or layout.is_totals:
            return layout.labels[0] if layout.is_totals else None, notes
        positive, more = name_positive(table.get(layout.labels[0], "--label"), self.labels, options.positive)
        return positive, more + notes


class Rows:
    """The complete rows of a table. With `counts`, each stands for that many."""

    def __init__(
        self, table: Table, layout: Layout, options: DataOptions, seen: Seen, counts: Ints | None = None
    ) -> None:
        self.table, self.layout, self.options, self.seen, self.counts = table, layout, options, seen, counts
        self.notes: list[str] = []
        self._evaluations: dict[str, Evaluation] = {}
        if options.repeat and not options.fold:
            raise InputError("--repeat tells repeats of a cross-validation apart, so it needs --fold.")
        # For each entry, its row in the table as it was given; None while they are the same.
        self.kept: Ints | None = None
        self._drop_incomplete()
        self.labels = self._split_totals() if layout.is_totals else self._labels()
        seen.rows += self.table.rows if self.counts is None else int(self.counts.sum())
        self.weights = self._weights()

    def _field(self, name: str) -> Field:
        return self.table.get(name, "needed in every part")

    def _keep(self, rows: Ints) -> None:
        self.table = self.table.take(rows)
        self.kept = rows if self.kept is None else self.kept[rows]
        self.counts = None if self.counts is None else self.counts[rows]

    def _drop_incomplete(self) -> None:
        layout, options, gaps = self.layout, self.options, {}
        for column in map(self._field, layout.labels):
            values = None if layout.is_totals else present(column.levels)
            if values is None:
                gaps[column] = np.isnan(column.numbers)
            elif len(values) < len(column.levels.keys):
                gaps[column] = ~column.levels.rows_with(values)
        for name in chain(*layout.scores.values(), layout.margins.values()):
            gaps[self._field(name)] = np.isnan(self._scores(self._field(name)))
        if options.weight:
            gaps[self._field(options.weight)] = np.isnan(self._field(options.weight).numbers)
        for column in map(self._field, filter(None, (options.fold, options.repeat, options.group))):
            codes, distinct = column.encoded
            texts = pc.utf8_lower(pc.utf8_trim_whitespace(distinct)).to_pylist()
            gaps[column] = np.array([text in BLANK for text in texts], dtype=bool)[codes]
        gaps = {column: gap for column, gap in gaps.items() if gap.any()}
        for column, gap in gaps.items():
            count, rows = self.seen.gaps.get(column.place(), (0, []))
            numbers = filter(None, map(column.row_number, np.flatnonzero(gap)[:5].tolist()))
            self.seen.gaps[column.place()] = (count + self._count(gap), [*rows, *numbers][:5])
        if gaps:
            incomplete = np.logical_or.reduce(list(gaps.values()))
            self.seen.dropped += self._count(incomplete)
            self._keep(np.flatnonzero(~incomplete))

    def _count(self, mask: Bools) -> int:
        if self.layout.is_totals:
            return int(sum(np.nansum(self._field(name).numbers[mask]) for name in self.layout.labels) or 1)
        return int(mask.sum() if self.counts is None else self.counts[mask].sum())

    def _labels(self) -> Bools:
        columns = [self._field(name) for name in self.layout.labels]
        if self.layout.shape == "multilabel":
            for column in columns if self.table.rows else ():
                name_positive(column, present(column.levels), self.options.positive)
            return np.column_stack(
                [c.levels.rows_with(positive_keys(self.options.positive)) for c in columns]
            )
        levels = columns[0].levels
        if self.layout.shape == "multiclass":
            return np.column_stack([levels.rows_with({key}) for key in self.layout.classes])
        self.seen.labels = present(levels) | self.seen.labels
        check_limit("classes", len(self.seen.labels), columns[0].place())
        return levels.rows_with(positive_keys(self.options.positive))

    def _split_totals(self) -> Bools:
        """One entry for a row's positives, and one for its negatives."""
        for option in ("weight", "group", "positive"):
            if getattr(self.options, option):
                raise InputError(f"{self.table.file} holds totals per score, so --{option} does not apply.")
        columns = [self._field(name) for name in self.layout.labels]
        for column in columns:
            bad = (
                (column.numbers < 0) | (column.numbers > 2**53) | (column.numbers != np.floor(column.numbers))
            )
            if bad.any():
                raise column.fault(int(bad.argmax()), "is not a count of rows: a whole number, 0 or more")
        totals = np.column_stack([column.numbers for column in columns]).astype(np.int64)
        rows, sides = np.nonzero(totals)
        self._keep(rows)
        self.counts = totals[rows, sides]
        return np.equal(sides, 0)

    def _weights(self) -> Floats | None:
        if not self.options.weight:
            return None
        column = self._field(self.options.weight)
        if (bad := (column.numbers < 0) | (column.numbers > 1e100)).any():
            raise column.fault(int(bad.argmax()), "is not a weight: weights are 0 or more, up to 1e100")
        self.seen.has_weight |= bool(column.numbers.any())
        return column.numbers

    def _scores(self, column: Field) -> Floats:
        try:
            return column.numbers
        except InputError:
            if not (is_text(column.cells) and is_yes_or_no(sample_keys(column))):
                raise
            if not is_yes_or_no(list(values := present(column.levels))):
                raise
            return np.where(column.levels.rows_with(values), column.levels.rows_with(TRUE), np.nan)

    @cached_property
    def _folds(self) -> tuple[Ints | None, tuple[str, ...], Ints | None]:
        if not self.options.fold:
            return None, (), None
        column = self._field(self.options.fold)
        check_limit("folds", len(column.encoded[1]), column.place())
        folds = column.levels
        if not self.options.repeat:
            return folds.codes, folds.names, None
        repeats, size = self._field(self.options.repeat).levels, len(folds.keys)
        pairs, codes = np.unique(repeats.codes.astype(np.int64) * size + folds.codes, return_inverse=True)
        return (
            codes,
            tuple(f"{repeats.names[p // size]}/{folds.names[p % size]}" for p in pairs),
            repeats.codes,
        )

    @cached_property
    def _groups(self) -> Ints | None:
        if not self.options.group:
            return None
        return to_numpy(pc.dictionary_encode(self._field(self.options.group).identifiers).indices)

    def evaluation(self, model: str | None = None) -> Evaluation:
        """With the scores of one of the layout's models, or of any other column."""
        model = model or next(iter(self.layout.scores))
        if model not in self._evaluations:
            self._evaluations[model] = self._evaluate(self.layout.scores.get(model, [model]))
        return self._evaluations[model]

    def _evaluate(self, names: list[str]) -> Evaluation:
        layout, options, columns = self.layout, self.options, [self._field(name) for name in names]
        if (len(columns) > 1) != (layout.shape != "binary"):
            raise InputError(f"{listing(names)} is one column, but the labels have several classes.")
        subtracted = [self._field(layout.margins[name]) for name in names if name in layout.margins]
        for column in columns + subtracted:
            if not (finite := np.isfinite(self._scores(column))).all():
                raise column.fault(int(finite.argmin()), "is not a finite number, so it cannot be ranked")
        scores = (
            np.column_stack([self._scores(c) for c in columns]) if columns[1:] else self._scores(columns[0])
        )
        if subtracted:
            scores = scores - self._scores(subtracted[0])
        if layout.shape == "binary" and self.counts is None and len(scores) and not options.lower_is_positive:
            hard = [self._field(name) for name in layout.hard]
            scores, notes = as_positive_class(columns[0], scores, self.labels, hard, options.positive)
            self.notes += notes
        if not self._evaluations and len(self.seen.scores) < 3:
            few = np.unique(scores[:1000])
            self.seen.scores |= set((few if len(few) > 2 else np.unique(scores))[:3].tolist())
        roles = [*layout.labels, options.weight, options.fold, options.repeat, options.group]
        used = {*columns[len(subtracted) :], *map(self._field, filter(None, roles))}
        rest = [column for column in self.table.fields if column not in used]
        folds, fold_names, repeats = self._folds
        labels = list(self.seen.labels)
        return Evaluation(
            labels=self.labels,
            scores=0.0 - scores if options.lower_is_positive else scores,
            weights=self.weights,
            shape=layout.shape,
            classes=tuple(layout.classes.values()),
            negated=options.lower_is_positive,
            folds=folds,
            fold_names=fold_names,
            repeats=repeats,
            groups=self._groups,
            detail="rows" if self.counts is None else "scores",
            counts=self.counts,
            others=cache(lambda: describe_others(rest, labels, options.positive)),
        )
