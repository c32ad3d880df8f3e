"""From a frame and its layout to validated arrays. Every way of reading passes through here."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, reduce
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.evaluation import Covariate, Evaluation
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.record import Unscored
from whichauc.model.rows import Filter, RowRule
from whichauc.predictions.checks import Checks
from whichauc.predictions.covariates import describe_columns
from whichauc.predictions.labels import is_yes_or_no, name_positive, positive_keys, present
from whichauc.predictions.roles.confidence import as_positive_class
from whichauc.predictions.roles.layout import Layout
from whichauc.predictions.rules.selector import Selector
from whichauc.tables.column import Column, Levels
from whichauc.tables.files import check_limit
from whichauc.tables.frames import fault, file_of, find_column, place, row_number
from whichauc.text import BLANK, TRUE, listing


class ValidRows:
    """The complete rows of a frame. With `counts`, each stands for that many, whose weights total `sums`.

    With `unlabelled`, a row that lacks only its label stays, as a negative.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        layout: Layout,
        options: DataOptions,
        checks: Checks,
        counts: Ints | None = None,
        sums: Floats | None = None,
        unlabelled: bool = False,
    ) -> None:
        self.frame, self.layout, self.options, self.checks = frame, layout, options, checks
        self.counts, self.unlabelled, self._given = counts, unlabelled, (frame, counts, sums)
        # The file's rows before --where, if that took some away.
        self.unfiltered: Selector | None = None
        # The columns for whose missing values rows were left out.
        self.incomplete: list[str] = []
        self._selectors: dict[int, Selector] = {}
        self.notes: list[str] = []
        # Adds the columns that were left in the file.
        self.completed: Callable[[pd.DataFrame], pd.DataFrame] = lambda frame: frame
        # For each entry, its position in the frame as it was given; None while they are the same.
        self.kept: Ints | None = None
        self._evaluations: dict[str, Evaluation] = {}
        self._parsed: dict[str, Floats] = {}
        if options.repeat and not options.fold:
            raise InputError("--repeat tells repeats of a cross-validation apart, so it needs --fold.")
        self._drop_incomplete()
        self.labels = self._split_totals() if layout.is_totals else self._labels()
        checks.rows += len(self.frame) if self.counts is None else int(self.counts.sum())
        self.weights = self._weights()
        if sums is not None:
            self.weights = sums if self.kept is None else sums[self.kept]
        self._count_models()

    @cached_property
    def whole_frame(self) -> pd.DataFrame:
        return self.completed(self.frame)

    def frame_with(self, names: Iterable[str]) -> pd.DataFrame:
        return self.frame if all(find_column(self.frame, name) for name in names) else self.whole_frame

    def selector(self, rule: RowRule | None = None) -> Selector:
        """Over enough columns for the rule; over all without one."""
        options = self.options
        seeks_time = rule and (rule.needs_time or rule.in_order_of_time) and not (rule.time or options.time)
        return self._selector_of(
            self.whole_frame if not rule or seeks_time else self.frame_with(rule.columns)
        )

    def _selector_of(self, frame: pd.DataFrame) -> Selector:
        if id(frame) not in self._selectors:
            self._selectors[id(frame)] = Selector(frame, self.options)
        return self._selectors[id(frame)]

    def as_in_file(self, name: str) -> Column | None:
        """A column with the rows that were left out too."""
        if self.unfiltered is None and self.incomplete:
            self.unfiltered = self._selector_of(self._given[0])
        if self.unfiltered and find_column(self.unfiltered.frame, name):
            return self.unfiltered.values(name)
        selector = self.selector(RowRule(where=(Filter(column=name, op="present"),)))
        return selector.values(name) if find_column(selector.frame, name) else None

    def base_of(self, rule: RowRule) -> "ValidRows":
        """The rows that the rule starts from."""
        return self.with_unlabelled if rule.takes_unlabelled else self

    @cached_property
    def with_unlabelled(self) -> "ValidRows":
        layout, (frame, counts, sums) = self.layout, self._given
        if layout.is_totals or layout.shape != "binary" or layout.labels[0] not in self.incomplete:
            return self
        rows = ValidRows(frame, layout, self.options, Checks(), counts, sums, unlabelled=True)
        rows.completed = self.completed
        return rows

    def _column(self, name: str) -> Column:
        return self._selector_of(self.frame).values(name, "needed in every part")

    def _numbers(self, name: str) -> Floats:
        if name not in self._parsed:
            self._parsed[name] = self._column(name).numbers
        return self._parsed[name]

    def levels(self, name: str) -> Levels:
        column = self._column(name)
        if name == self.options.fold:
            check_limit("folds", len(column.distinct[1]), column.place)
        return column.levels

    def _keep(self, rows: Ints) -> None:
        self.frame = self.frame.iloc[rows]
        self.kept = rows if self.kept is None else self.kept[rows]
        self.counts = None if self.counts is None else self.counts[rows]
        self._parsed = {name: values[rows] for name, values in self._parsed.items()}

    def _drop_incomplete(self) -> None:
        layout, options, gaps = self.layout, self.options, {}
        for name in () if self.unlabelled else layout.labels:
            if layout.is_totals:
                gaps[name] = np.isnan(self._numbers(name))
            elif absent := {*self.levels(name).keys} - {*present(self.levels(name), layout.named_gaps)}:
                gaps[name] = self.levels(name).rows_with(absent)
        if options.fallback_score is None:
            for name in chain(*layout.scores.values(), layout.margins.values()):
                gaps[name] = np.isnan(self._scores(name))
        if options.weight:
            gaps[options.weight] = np.isnan(self._numbers(options.weight))
        for name in filter(None, (options.fold, options.repeat)):
            gaps[name] = self.levels(name).rows_with(BLANK)
        if options.group:
            groups = pc.utf8_lower(self._column(options.group).ids)  # of which NA may be one
            gaps[options.group] = np.asarray(pc.is_in(groups, pa.array(sorted(BLANK))))
        gaps = {name: gap for name, gap in gaps.items() if gap.any()}
        self.incomplete = list(gaps)
        for name, gap in gaps.items():
            column = self._column(name).series
            count, rows = self.checks.gaps.get(place(column), (0, []))
            numbers = filter(None, (row_number(column, row) for row in np.flatnonzero(gap)[:5].tolist()))
            self.checks.gaps[place(column)] = (count + self._count(gap), [*rows, *numbers][:5])
        if gaps:
            incomplete = np.logical_or.reduce(list(gaps.values()))
            self.checks.dropped += self._count(incomplete)
            self._count_unscored(gaps)
            self._keep(np.flatnonzero(~incomplete))

    def _count_unscored(self, gaps: dict[str, Bools]) -> None:
        def lacking(names: Iterable[str]) -> Bools:
            return reduce(
                np.logical_or, (gaps[n] for n in names if n in gaps), np.zeros(len(self.frame), bool)
            )

        models = dict(list(self.layout.scores.items())[: self.layout.compared])
        unscored = {model: lacking(names) for model, names in models.items()}
        lost_anyway = lacking(gaps.keys() - set(chain(*self.layout.scores.values())))
        lost_anyway |= np.logical_and.reduce(list(unscored.values()))
        for model, rows in unscored.items():
            if (lost := rows & ~lost_anyway).any():
                found = Unscored(model=model, rows=self._count(lost), positives=self._positives(lost))
                self.checks.unscored.append(found)

    def _positives(self, mask: Bools) -> int:
        layout, wanted = self.layout, positive_keys(self.options.positive)
        if layout.is_totals:
            return int(self._numbers(layout.labels[0])[mask].sum())
        if layout.shape == "multiclass":
            return self._count(mask)
        return sum(self._count(mask & self.levels(name).rows_with(wanted)) for name in layout.labels)

    def _count(self, mask: Bools) -> int:
        if self.layout.is_totals:
            return int(sum(np.nansum(self._numbers(name)[mask]) for name in self.layout.labels) or 1)
        return int(mask.sum() if self.counts is None else self.counts[mask].sum())

    def _labels(self) -> Bools:
        names, positive = self.layout.labels, self.options.positive
        if self.layout.shape == "multilabel":
            for name in names if len(self.frame) else ():
                name_positive(self._column(name).series, present(self.levels(name)), positive)
            return np.column_stack([self.levels(name).rows_with(positive_keys(positive)) for name in names])
        levels = self.levels(names[0])
        if self.layout.shape == "multiclass":
            is_class: Bools = np.array(levels.keys)[:, None] == np.array(list(self.layout.classes))
            return is_class[levels.codes]
        self.checks.labels = present(levels, self.layout.named_gaps) | self.checks.labels
        check_limit("classes", len(self.checks.labels), self._column(names[0]).place)
        return levels.rows_with(positive_keys(positive))

    def _split_totals(self) -> Bools:
        """One entry for a row's positives, and one for its negatives."""
        for option in ("weight", "group", "positive"):
            if getattr(self.options, option):
                raise InputError(
                    f"{file_of(self.frame)} holds totals per score, so --{option} does not apply."
                )
        for name in self.layout.labels:
            values = self._numbers(name)
            if (bad := (values < 0) | (values > 2**53) | (values != np.floor(values))).any():
                raise fault(
                    self._column(name).series,
                    bad.argmax(),
                    "is not a count of rows: a whole number, 0 or more",
                )
        totals = np.column_stack(list(map(self._numbers, self.layout.labels))).astype(np.int64)
        rows, sides = np.nonzero(totals)
        self._keep(rows)
        self.counts = totals[rows, sides]
        return np.equal(sides, 0)

    def _weights(self) -> Floats | None:
        if not (name := self.options.weight):
            return None
        weights = self._numbers(name)
        if (bad := (weights < 0) | (weights > 1e100)).any():
            raise fault(
                self._column(name).series, bad.argmax(), "is not a weight: weights are 0 or more, up to 1e100"
            )
        self.checks.has_weight |= bool(weights.any())
        return weights

    def _count_models(self) -> None:
        for name in self.layout.model_names:
            models, totals = self.levels(name), self.checks.model_totals.setdefault(name, {})
            positive = self.labels if self.labels.ndim == 1 else self.labels[:, 0]
            rows = np.bincount(models.codes, self.counts)
            positives = np.bincount(models.codes, positive if self.counts is None else positive * self.counts)
            for key, own, own_positives in zip(models.keys, rows, positives, strict=True):
                before = totals.get(key, (0, 0))
                totals[key] = before[0] + int(own), before[1] + int(own_positives)

    def _scores(self, name: str) -> Floats:
        try:
            return self._numbers(name)
        except InputError:
            column = self._column(name)
            if not (column.is_text and _says_yes_or_no(column.sample)):
                raise
            if not _says_yes_or_no(column):
                raise
        levels = self.levels(name)
        self._parsed[name] = np.where(levels.rows_with(present(levels)), levels.rows_with(TRUE), np.nan)
        return self._parsed[name]

    @cached_property
    def _folds(self) -> tuple[Ints | None, tuple[str, ...], Ints | None]:
        if not self.options.fold:
            return None, (), None
        folds = self.levels(self.options.fold)
        if not self.options.repeat:
            return folds.codes, folds.names, None
        repeats, size = self.levels(self.options.repeat), len(folds.keys)
        pairs, codes = np.unique(repeats.codes.astype(np.int64) * size + folds.codes, return_inverse=True)
        names = tuple(f"{repeats.names[pair // size]}/{folds.names[pair % size]}" for pair in pairs)
        return codes, names, repeats.codes

    @cached_property
    def _groups(self) -> Ints | None:
        if not self.options.group:
            return None
        groups = self._column(self.options.group).ids
        return np.asarray(pc.dictionary_encode(groups).combine_chunks().indices)

    def evaluation(self, model: str | None = None) -> Evaluation:
        """With the scores of one of the layout's models, or of any other column."""
        model = model or next(iter(self.layout.scores))
        if model not in self._evaluations:
            self._evaluations[model] = self._evaluate(self.layout.scores.get(model, [model]))
        return self._evaluations[model]

    def _evaluate(self, names: list[str]) -> Evaluation:
        layout, options = self.layout, self.options
        if (len(names) > 1) != (layout.shape != "binary"):
            raise InputError(f"{listing(names)} is one column, but the labels have several classes.")
        subtracted = [layout.margins[name] for name in names if name in layout.margins]
        fallback = options.fallback_score
        for name in names + subtracted:
            cells = self._scores(name)
            if (bad := ~np.isfinite(cells) if fallback is None else np.isinf(cells)).any():
                raise fault(
                    self._column(name).series, bad.argmax(), "is not a finite number, so it cannot be ranked"
                )
        scores = np.column_stack(list(map(self._scores, names))) if names[1:] else self._scores(names[0])
        if subtracted:
            scores = scores - self._scores(subtracted[0])
        if fallback is None:
            scores = self._of_positive_class(names[0], scores, slice(None))
        else:
            known, given, scores = ~np.isnan(scores), scores, np.full(scores.shape, fallback)
            scores[known] = self._of_positive_class(names[0], given[known], known)
        if not self._evaluations and len(self.checks.scores) < 3:
            few = np.unique(scores[:1000])
            self.checks.scores |= set((few if len(few) > 2 else np.unique(scores))[:3].tolist())
        folds, fold_names, repeats = self._folds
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
            # Either of two logits may have been used alone.
            others=cache(lambda: self._others([] if subtracted else names)),
        )

    def _of_positive_class(self, name: str, scores: Floats, rows: Bools | slice) -> Floats:
        is_plain = (
            self.layout.shape == "binary" and self.counts is None and not self.options.lower_is_positive
        )
        if not is_plain or not len(scores):
            return scores
        hard = [self._column(each).series[rows] for each in self.layout.hard]
        scores, notes = as_positive_class(name, scores, self.labels[rows], hard, self.options.positive)
        self.notes += notes
        return scores

    def _others(self, scores: list[str]) -> list[Covariate]:
        options, frame = self.options, self.whole_frame
        roles = filter(None, (options.weight, options.fold, options.repeat, options.group, *options.ignore))
        used = {*scores, *self.layout.labels, *(find_column(frame, name) for name in roles)}
        rest = [name for name in frame.columns if name not in used]
        return self.described(rest)

    def described(self, names: Iterable[str]) -> list[Covariate]:
        return describe_columns(self.selector(), names, list(self.checks.labels), self.options.positive)


def _says_yes_or_no(column: Column) -> bool:
    return is_yes_or_no(list(present(column.levels)))
