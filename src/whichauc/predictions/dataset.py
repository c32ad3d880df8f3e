"""The predictions, which give an evaluation for any rule for rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whichauc.compute.arrays import Bools, Ints
from whichauc.compute.evaluation import Covariate, Evaluation
from whichauc.errors import InputError, NoRows
from whichauc.model.config import DataOptions
from whichauc.model.findings import ChosenRows
from whichauc.model.moments import readings
from whichauc.model.record import Population
from whichauc.model.rows import ALL_ROWS, Filter, RowRule, as_pairs
from whichauc.model.rows_facts import FileFacts
from whichauc.model.rows_sql import as_sql
from whichauc.model.rows_words import describe
from whichauc.predictions.checks import Checks
from whichauc.predictions.repeats import describe_repeats
from whichauc.predictions.request import Request
from whichauc.predictions.roles.classes import as_pattern
from whichauc.predictions.roles.layout import Layout
from whichauc.predictions.rules.choosing import with_columns
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.tables.column import Column
from whichauc.tables.frames import file_of, find_column, get_column
from whichauc.text import listing, quoted


class Dataset(ABC):
    # The columns for whose missing values rows were left out.
    incomplete: list[str]

    def __init__(
        self, evaluation: Evaluation, population: Population, layout: Layout, options: DataOptions
    ) -> None:
        self.evaluation, self.population, self.layout, self.options = evaluation, population, layout, options
        self.models: dict[str, Evaluation] = {}
        # Every file that was read.
        self.paths: tuple[Path, ...] = ()
        # None when the rows were streamed, or counted by Spark.
        self.rows: ValidRows | None = None
        self._selected: MutableMapping[RowRule, Evaluation] = {ALL_ROWS: evaluation}

    @property
    def has_only_classes(self) -> bool:
        """Several predicted classes, of which no area can be taken."""
        return self.layout.only_classes and self.layout.shape != "binary"

    def decisions(self) -> dict[str, Bools]:
        """Each column of yes-or-no predictions beside the scores."""
        columns = self.rows.described(self.layout.hard) if self.rows else ()
        return {each.name: each.as_labels for each in columns if each.as_labels is not None}

    def select(self, rule: RowRule) -> Evaluation:
        """Rules that select the same rows give the very same object. `NoRows` if there are none."""
        if (found := self._selected.get(rule)) is None:
            found = self._select(rule)
            if found.weights is not None and not found.weights.any():
                raise NoRows(f"{self.population.file}: every weight is zero in {describe(rule)}.")
            self._selected[rule] = found
        return found

    def chosen_rows(self, rule: RowRule, selection: RowRule | None = None) -> ChosenRows:
        """The count and the SQL are those of `selection`: for a series, its last point's concrete rule."""
        selection = selection or rule
        sql = as_sql(self.from_file(selection), self.facts(selection))
        return ChosenRows(rule=rule, description=describe(rule), count=self.select(selection).rows, sql=sql)

    def from_file(self, rule: RowRule) -> RowRule:
        """The rule for code that starts from the whole file: with --where, and without incomplete rows."""
        label = self.population.label
        names = [name for name in self.incomplete if not (rule.labels and name == label)]
        complete = tuple(Filter(column=name, op="present") for name in names)
        return self._split_model(rule.narrowed((*self.options.where, *complete)))[1]

    def facts(self, rule: RowRule) -> FileFacts:
        """What code for `from_file(rule)` needs to know."""
        population, (model, own) = self.population, self._split_model(rule)
        facts = replace(
            self._time_facts(own),
            label=population.label,
            positive=population.positive or "1",
            score=model or population.score,
            lower_is_positive=population.lower_is_positive,
        )
        return with_columns(facts, self.from_file(rule), self._values)

    @property
    def frame(self) -> pd.DataFrame | None:
        """Every column of the file, with a row for each entry of `evaluation`."""
        return self.rows.whole_frame if self.rows else None

    def column(self, name: str, option: str) -> Column:
        """One column of `frame`, without reading the rest of a wide file if it was `reserved`."""
        return Column(get_column(self._held(option).frame_with([name]), name, option))

    def columns(self) -> list[Covariate]:
        """The evaluation's `others`, and the folds, groups and weights: all that a rule can select by."""
        options = self.options
        roles = filter(None, (options.fold, options.repeat, options.group, options.weight))
        return [*self.evaluation.others(), *self.rows.described(dict.fromkeys(roles))] if self.rows else []

    def rows_of(self, rule: RowRule) -> Ints:
        """The positions in `evaluation` that its filters and period select."""
        rule = self._split_model(rule)[1]
        return self._held("This selection").selector(rule).rows(rule)

    def time_column(self) -> str | None:
        """The one that dates the rows. It is an error if several could."""
        return self.sample().time_of(ALL_ROWS, required=False)

    def notes_on_time(self, rules: Iterable[RowRule]) -> tuple[str, ...]:
        """If the rules leave it to the file which of several columns dates the rows."""
        undated = (rule for rule in rules if (rule.needs_time or rule.in_order_of_time) and not rule.time)
        if self.options.time or not (rule := next(undated, None)):
            return ()
        time = self.sample().time_of(rule, required=False)
        others = [name for name in self.sample().time_columns if name != time and name not in rule.columns]
        if not (time and others):
            return ()
        return (f"{quoted(time)} was taken to date the rows, not {listing(others)}. --time names another.",)

    def notes_on_reach(self, rules: Iterable[RowRule]) -> Iterator[str]:
        """A source that looks further back than the file has rows which the file lacks."""
        for rule in dict.fromkeys(rules):
            if rule.period and (days := rule.period.last_days) and (ends := self.days_covered(rule)):
                covered = (date.fromisoformat(ends[1]) - date.fromisoformat(ends[0])).days + 1
                if covered < days:
                    yield f"A rule asks for the last {days:,} days, but the file covers only {covered:,}."

    def notes_on_filters(self, rules: Iterable[RowRule]) -> tuple[str, ...]:
        """A mistyped value in a list or after != changes the rows, and still leaves some."""
        filters = dict.fromkeys((*self.options.where, *(each for rule in rules for each in rule.where)))
        notes = []
        for wanted in filters if self.rows else ():  # a sample cannot show that a value is absent
            values = self._values(wanted.column) if wanted.op in ("!=", "in", "not in") else None
            if values and (absent := [v for v in wanted.values if not (readings(v) or values.holds(v))]):
                notes.append(f"A filter on {quoted(values.name)} names {listing(absent)}, which no row has.")
        return tuple(notes)

    def days_covered(self, rule: RowRule) -> tuple[str, str] | None:
        """The first and the last, in the rule's column of times. None if the rows are not held."""
        if not (self.rows and (name := self.sample().time_of(rule, required=False))):
            return None
        times = self.sample().values(name).times
        if not times or not len(known := times.written[~np.isnat(times.written)].astype("M8[D]")):
            return None
        return str(known.min()), str(known.max())

    def _held(self, purpose: str) -> ValidRows:
        if self.rows is None:
            raise InputError(f"{purpose} needs every row of {self.population.file}. Pass --engine memory.")
        return self.rows

    def prefetch(self, rules: Iterable[RowRule]) -> None:  # noqa: B027
        """Where each selection would read the file again, this counts many in one reading."""

    @abstractmethod
    def grouped(self) -> Sequence[Evaluation]:
        """In place of rows that are not held: counts whose `others` are categories and days."""

    @abstractmethod
    def positives_by(self, names: Sequence[str], most: int) -> dict[str, dict[str, int]]:
        """For each column, the positives of its `most` commonest cells. With several classes, the rows."""

    @abstractmethod
    def share_rows(self, one: RowRule, other: RowRule) -> bool:
        """True also when that cannot be known."""

    @abstractmethod
    def sample(self) -> Selector:
        """Over every column, and enough rows to tell what each holds."""

    @abstractmethod
    def _select(self, rule: RowRule) -> Evaluation: ...

    @abstractmethod
    def _split_model(self, rule: RowRule) -> tuple[str | None, RowRule]: ...

    @abstractmethod
    def _time_facts(self, rule: RowRule) -> FileFacts:
        """Of the rule, and of --where."""

    @abstractmethod
    def _values(self, name: str) -> Column | None:
        """A column, or enough of it to show how its values are spelt."""


def describe_population(
    frame: pd.DataFrame, layout: Layout, request: Request, checks: Checks, evaluation: Evaluation, **more: Any
) -> Population:
    """Unless `evaluation` has every row, `frame` need only have the columns."""
    options = request.options
    positive, notes = checks.conclude(frame, layout, options)
    repeats, pooling = describe_repeats(frame, layout, request, checks, evaluation)
    notes = [*frame.attrs["notes"], *layout.notes, *pooling, *notes, *more.pop("notes", ())]
    roles = {role: getattr(options, role) for role in ("weight", "fold", "group")}
    return Population(
        file=file_of(frame),
        filters=dict(as_pairs(options.where)),
        dropped=checks.dropped,
        unmatched_labels=frame.attrs.get("unmatched_labels", 0),
        unscored=tuple(checks.unscored),
        rows=evaluation.rows,
        positives=evaluation.positives,
        prevalence=evaluation.prevalence(False),
        shape=layout.shape,
        classes=evaluation.classes,
        label=", ".join(layout.labels) if layout.is_totals else as_pattern(layout.labels),
        score=next(iter(layout.scores)),
        positive=positive,
        lower_is_positive=options.lower_is_positive,
        only_classes=layout.only_classes,
        rival_labels=tuple(layout.rival_labels),
        notes=tuple(dict.fromkeys(notes)),
        **({role: find_column(frame, name) for role, name in roles.items() if name} | repeats | more),
    )
