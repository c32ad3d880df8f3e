"""What code for a row rule must know of a file, and the plain conditions that the rule comes to there."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal

from whichauc.errors import InputError
from whichauc.model.moments import readings, zone_of
from whichauc.model.rows import Filter, RowRule
from whichauc.model.selections import Bounds, filter_bounds, label_deadline, period_bounds

# Where the code puts the labels, as 1 and 0, when the rule changes them.
NEW_LABEL = "rule_label"
# Times that are stored as numbers: since 1970, since Excel's day 0, or as the digits of the date.
TimeUnit = Literal["s", "ms", "us", "ns", "excel", "yyyymmdd"]


@dataclass(frozen=True)
class Clock:
    """How a column keeps time."""

    zone: str | None = None
    """None when its times have no offset."""
    mixed: bool = False
    """True for text whose offsets differ, so that no one zone gives the times as they are written."""
    whole_days: bool = False
    day_first: bool | None = None
    """For dates such as 02/03/2024."""
    unit: TimeUnit | None = None

    def locate(self, moment: datetime, zone: str | None) -> datetime:
        """A moment of that zone, to compare with UTC if the answer has an offset, else with the cells."""
        if self.whole_days or not (zone or self.zone):
            return moment.replace(tzinfo=None)
        if not moment.tzinfo:
            if self.mixed and not zone:
                return moment
            moment = moment.replace(tzinfo=zone_of(zone or self.zone or "UTC"))
        if not self.zone:
            return moment.astimezone(UTC).replace(tzinfo=None)
        return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))


@dataclass(frozen=True)
class ColumnFacts:
    name: str
    kind: Literal["text", "number", "boolean"] = "text"
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a filter's value, the cells that match it; by default the value itself."""
    blanks: tuple[str, ...] = ()
    """The texts that stand for a missing cell."""
    clock: Clock | None = None
    """Set when the rule reads the column as times."""


@dataclass(frozen=True)
class FileFacts:
    columns: Mapping[str, ColumnFacts] = field(default_factory=dict)
    """By the names that the rule uses. Any other column is judged by the values that it is compared with."""
    time: str | None = None
    zone: str | None = None
    """For the parts of a rule that name none."""
    last: datetime | None = None
    """The file's last moment, in the period's zone."""
    label: str = "label"
    positive: str = "1"
    score: str = "score"
    lower_is_positive: bool = False

    def column(self, name: str) -> ColumnFacts:
        return self.columns.get(name) or ColumnFacts(name)

    def times(self, name: str | None) -> ColumnFacts:
        """That column, or else the one that dates the rows."""
        name = name or self.time
        if name is None:
            raise InputError("The rule needs a column of times. Name it with --time.")
        return self.columns.get(name) or ColumnFacts(name, clock=Clock())


@dataclass(frozen=True)
class OneOf:
    """The cell is one of these, or else missing if `or_missing`; or all that, negated."""

    column: ColumnFacts
    cells: tuple[str | int | float | bool, ...]
    or_missing: bool = False
    negated: bool = False


@dataclass(frozen=True)
class Compared:
    column: ColumnFacts
    op: str
    number: int | float


@dataclass(frozen=True)
class During:
    """The cell lies in one of the stretches, whose ends are located on the column's clock."""

    column: ColumnFacts
    stretches: tuple[Bounds, ...]
    negated: bool = False


Condition = OneOf | Compared | During


def conditions(rule: RowRule, facts: FileFacts) -> list[Condition]:
    """Those of its filters and its period."""
    if rule.window:
        raise ValueError("a window has rows only once `selections` has made it a period")
    found = [_condition(wanted, facts) for wanted in rule.where]
    if period := rule.period:
        stretch = period_bounds(period, facts.last)
        found.append(_during(facts.times(period.column), [stretch], period.zone or facts.zone))
    return found


def is_positive(facts: FileFacts) -> Condition:
    return _condition(Filter(column=facts.label, values=(facts.positive,)), facts)


def is_missing(column: ColumnFacts, negated: bool = False) -> OneOf:
    return OneOf(column, column.blanks, or_missing=True, negated=negated)


def arrived_in_time(rule: RowRule, facts: FileFacts) -> During | None:
    """For late labels with one deadline for all rows."""
    labels, period = rule.labels, rule.period
    before = period_bounds(period, facts.last)[1] if period else None
    if not labels or not (deadline := label_deadline(labels, before, facts.last)):
        return None
    return _during(facts.times(labels.column), [(None, deadline)], (period and period.zone) or facts.zone)


def changes_labels(rule: RowRule) -> bool:
    return rule.takes_unlabelled or bool(rule.one_per and rule.one_per.keep == "highest")


def _condition(wanted: Filter, facts: FileFacts) -> Condition:
    column = facts.columns.get(wanted.column) or _judged_by_values(wanted)
    if not wanted.values:
        return is_missing(column, wanted.excludes)
    if column.clock and all(map(readings, wanted.values)):
        return _during(column, filter_bounds(wanted, column.clock.day_first), facts.zone, wanted.excludes)
    if wanted.is_range:
        return Compared(column, wanted.op, number_in(wanted.values[0]))
    texts = [cell for value in wanted.values for cell in column.spellings.get(value, (value,))]
    blank = "" in wanted.values
    cells = (
        text if column.kind == "text" else number_in(text) if column.kind == "number" else text == "true"
        for text in texts
        if text or column.kind == "text"
    )
    return OneOf(column, tuple(dict.fromkeys(cells)), blank, wanted.excludes)


def _during(column: ColumnFacts, stretches: list[Bounds], zone: str | None, negated: bool = False) -> During:
    locate = (column.clock or Clock()).locate
    located = tuple((start and locate(start, zone), end and locate(end, zone)) for start, end in stretches)
    return During(column, located, negated)


def _judged_by_values(wanted: Filter) -> ColumnFacts:
    if wanted.values and all(readings(value) and not value.isdigit() for value in wanted.values):
        return ColumnFacts(wanted.column, clock=Clock())
    try:
        is_number = wanted.is_range or all(str(number_in(value)) == value for value in wanted.values)
    except InputError:
        is_number = False
    return ColumnFacts(wanted.column, "number" if is_number else "text")


def number_in(text: str) -> int | float:
    """A filter's value as a number."""
    bare = text.strip().replace("\N{MINUS SIGN}", "-")
    try:
        number = float(f"{bare[:-1].strip()}e-2" if bare.endswith("%") else bare)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{text!r} is neither a number, such as 1500 or 0.25, nor a date.")
    return int(bare) if bare.removeprefix("-").isdecimal() else number
