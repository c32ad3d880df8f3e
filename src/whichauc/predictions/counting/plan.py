"""Whether rows can be counted in place of being held, and which columns that reads."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.rows import RowRule
from whichauc.model.rows_words import describe
from whichauc.predictions.checks import Checks
from whichauc.predictions.request import Request
from whichauc.predictions.roles.confidence import looks_like_confidence, predicted_positive
from whichauc.predictions.roles.layout import Layout, find_layout, split_model
from whichauc.predictions.rules.choosing import needs_every_row
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.tables import frames
from whichauc.tables.frames import file_of, get_column
from whichauc.tables.vectors import expand_vectors
from whichauc.text import quoted


class NeedsRows(Exception):
    """Counts cannot serve this request. The message completes "because ..."."""


@dataclass(frozen=True)
class Plan:
    """The roles of the columns, as judged from a file's first rows."""

    first: pd.DataFrame
    layout: Layout
    request: Request

    @classmethod
    def of(cls, first: pd.DataFrame, request: Request) -> "Plan":
        options = request.options
        if request.models or options.model_column or options.group or options.labels_file or request.reserved:
            raise NeedsRows("comparing models, segments, groups and a file of labels need every row")
        if options.copies == "drop":
            raise NeedsRows("dropping copies needs every row")
        if rule := next(filter(needs_every_row, request.selections), None):
            raise NeedsRows(f"every row is needed for {describe(rule)}")
        if first.empty:
            raise InputError(f"{file_of(first)} has no rows.")
        first = sample = expand_vectors(first, request.is_known)
        if options.time:
            get_column(first, options.time, "--time")
        if (where := split_model(first, request.rules[0])[1]).where:
            with suppress(InputError):  # later pieces may settle what this one leaves open
                chosen = Selector(first, options).rows(where)
                sample = first.iloc[chosen] if 0 < len(chosen) < len(first) else first
        layout = find_layout(sample, request, is_piece=True)
        if layout.is_totals:
            raise NeedsRows("it already holds totals")
        if layout.shape != "binary" or len(layout.scores) > 1:
            raise NeedsRows("several classes or score columns need every row")
        if layout.margins:
            raise NeedsRows("the score is the difference of two columns")
        if _may_be_confidence(ValidRows(sample, layout, options, Checks())):
            raise NeedsRows("the scores may be the confidence in the predicted class")
        # Some rows keep the names, the types and what was inferred; the rest of the piece can go.
        return cls(frames.sample(first).copy(), replace(layout, hard=[]), request)

    @property
    def options(self) -> DataOptions:
        return self.request.options

    @property
    def score(self) -> str:
        return next(iter(self.layout.scores.values()))[0]

    @property
    def file(self) -> str:
        return file_of(self.first)

    @cached_property
    def selector(self) -> Selector:
        return Selector(self.first, self.options)

    @cached_property
    def where(self) -> RowRule:
        return self.settled(self.request.rules[0])

    @cached_property
    def roles(self) -> list[str]:
        """The columns that every reading needs."""
        options = self.options
        named = filter(None, (options.weight, options.fold, options.repeat))
        roles = [*self.layout.labels, self.score, *self.layout.model_names, *map(self.name, named)]
        return list(dict.fromkeys(roles))

    def name(self, name: str) -> str:
        """As the file spells it."""
        return self.selector.values(name).name

    def settled(self, rule: RowRule) -> RowRule:
        """Without its model, and with the column that dates the rows named."""
        model, rule = split_model(self.first, rule)
        if (model and model != self.score) or needs_every_row(rule):
            what = f"the scores in {quoted(model)}" if model and model != self.score else describe(rule)
            raise InputError(
                f"{self.file} was only counted, which does not give {what}. Pass --engine memory."
            )
        if not rule.needs_time or rule.time:
            return rule
        part, key = ("period", "column") if rule.period else ("labels", "time")
        named = getattr(rule, part).model_copy(update={key: self.selector.time_of(rule)})
        return rule.model_copy(update={part: named})

    def columns(self, rules: Iterable[RowRule]) -> list[str]:
        """Those that --where and these settled rules read."""
        names = {name: None for rule in (self.where, *rules) for name in rule.columns}
        return list(dict.fromkeys(map(self.name, names)))


def _may_be_confidence(rows: ValidRows) -> bool:
    if not rows.layout.hard:
        return not rows.options.score and looks_like_confidence(rows.evaluation().scores, rows.labels)
    scores = rows.evaluation().scores
    predicted = [predicted_positive(rows.levels(name), rows.options.positive) for name in rows.layout.hard]
    return bool(rows.notes) or (
        scores.max(initial=0) <= 100 and not all((scores[~p] < 0.5).any() for p in predicted)
    )
