"""A row rule: which rows, with which labels, a number was computed on.

Its parts apply in the order of `RowRule`'s fields.
"""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from whichauc.errors import InputError
from whichauc.model.base import Frozen
from whichauc.model.moments import read_moment, zone_of
from whichauc.text import plain

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in", "missing", "present"]
Unit = Literal["hour", "day", "week", "month"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

Calendar = Literal[
    "this week", "last week", "this month", "last month", "this quarter", "last quarter", "this year"
]
# No file spans more, and dates further out overflow.
MAX_DAYS = 36_600

_COMPARISON = re.compile(r"(.+?)\s*(!=|<>|<=|>=|==|=|<|>)(.*)", re.DOTALL)
_LIST = re.compile(r"([^=<>]+?)\s+(not in|in)\s+(.+)", re.DOTALL | re.IGNORECASE)
_PRESENCE = re.compile(r"([^=<>]+?)\s+is\s+(missing|present)\s*", re.IGNORECASE)


def _known_zone(name: str) -> str:
    return str(getattr(zone_of(name), "key", name))


def _as_moment(given: Any) -> Any:
    """TOML has dates of its own."""
    text = given.isoformat() if isinstance(given, date) else given
    if isinstance(text, str):
        read_moment(text)
    return text


def _as_texts(given: Any) -> Any:
    plain = str | int | float | date
    given = [given] if isinstance(given, plain) else given
    if isinstance(given, list | tuple):
        return [str(each) if isinstance(each, plain) else each for each in given]
    return given


Zone = Annotated[str, AfterValidator(_known_zone)]
Moment = Annotated[str, BeforeValidator(_as_moment)]


class Filter(Frozen):
    """A missing cell passes `!=` and `not in`, and fails the other comparisons."""

    column: str = Field(min_length=1)
    op: Operator = "="
    values: Annotated[tuple[str, ...], BeforeValidator(_as_texts)] = ()
    """One for a comparison, any number for a list, and none for missing and present."""

    @model_validator(mode="after")
    def _right_number_of_values(self) -> Self:
        if self.op in ("missing", "present"):
            wanted, fits = "no value", not self.values
        elif self.op in ("in", "not in"):
            wanted, fits = "at least one value", bool(self.values)
        else:
            wanted, fits = "one value", len(self.values) == 1
        if not fits:
            raise ValueError(f"the filter '{self.op}' on {self.column!r} takes {wanted}")
        return self

    @property
    def excludes(self) -> bool:
        return self.op in ("!=", "not in", "present")

    @property
    def is_range(self) -> bool:
        return self.op in ("<", "<=", ">", ">=")

    @property
    def may_split_elsewhere(self) -> bool:
        """As `sign in type in a,b` may, which only the file's columns can tell."""
        return self.op in ("in", "not in") and _LIST.fullmatch(self.values[0]) is not None

    @property
    def typed(self) -> str | None:
        """As after --where. None if that would read back as another, as with a comma in a listed value."""
        column, op, values = self.column, self.op, ",".join(self.values)
        if not self.values:
            text = f"{column} is {op}"
        else:
            text = f"{column} {op} {values}" if op.endswith("in") else f"{column}{op}{values}"
        with suppress(ValueError):
            return text if Filter.parse(text) == self else None
        return None

    def on_one_of(self, columns: Sequence[str]) -> "Filter":
        found, known = self, set(map(plain, columns))
        while plain(found.column) not in known and found.may_split_elsewhere:
            rest = Filter.parse(",".join(found.values))
            found = rest.model_copy(update={"column": f"{found.column} {found.op} {rest.column}"})
        return found if plain(found.column) in known else self

    @classmethod
    def parse(cls, text: str) -> "Filter":
        """As typed after --where."""
        compared, listed = _COMPARISON.fullmatch(text), _LIST.fullmatch(text)
        if found := _PRESENCE.fullmatch(text):
            op, values = found[2].lower(), []
        # "income in <=50K,>50K" is a list, and "time in queue>5" a comparison.
        elif (found := listed) and (not compared or found[3][0] in "<>=(['\""):
            inner = re.sub(r"^\((.*)\)$|^\[(.*)\]$", r"\1\2", " ".join(found[3].split()))
            cells = csv.reader([inner], skipinitialspace=True, quotechar="'" if inner[:1] == "'" else '"')
            op, values = found[2].lower(), next(cells) or [""]
        elif found := compared:
            op, values = {"==": "=", "<>": "!="}.get(found[2], found[2]), [found[3]]
        if not found or not found[1].strip():
            raise InputError(
                f"Write the filter {text!r} as COLUMN=VALUE, COLUMN>=VALUE, 'COLUMN in A,B' "
                "or 'COLUMN is missing'."
            )
        fields = {"column": found[1].strip(), "op": op, "values": [each.strip() for each in values]}
        return cls.model_validate(fields)


def _as_filters(given: Any) -> Any:
    """Takes a table of column = value or list, one filter as typed, or a list of them."""
    if isinstance(given, Mapping):
        return [
            {"column": column, "op": "in", "values": [str(each) for each in wanted]}
            if isinstance(wanted, list | tuple)
            else {"column": column, "values": [str(wanted)]}
            for column, wanted in given.items()
        ]
    given = [given] if isinstance(given, str) else given
    if isinstance(given, list | tuple):
        return [Filter.parse(each) if isinstance(each, str) else each for each in given]
    return given


Filters = Annotated[tuple[Filter, ...], BeforeValidator(_as_filters)]


def as_pairs(filters: tuple[Filter, ...]) -> dict[str, str]:
    """As results list them: an operator other than = follows the column's name."""
    pairs: dict[str, str] = {}
    for each in dict.fromkeys(filters):
        key = each.column if each.op == "=" else f"{each.column} {each.op}"
        pairs[key] = ",".join([pairs[key], *each.values] if key in pairs else each.values)
    return pairs


class Period(Frozen):
    """A stretch of time: between two moments, or relative to the file's last day."""

    column: str | None = None
    """The column of times; by default the one that --time names, or the only one."""
    zone: Zone | None = None
    """The zone in which days begin; by default --timezone, or else times are taken as written.

    Once a zone is named, times without an offset count as UTC. A column of whole days is never converted.
    """
    start: Moment | None = None
    """The first day or moment, in ISO form."""
    before: Moment | None = None
    """The first day or moment that is left out."""
    last_days: int | None = Field(default=None, ge=1, le=MAX_DAYS)
    """This many days, up to and including the file's last."""
    skip_days: int = Field(default=0, ge=0, le=MAX_DAYS)
    """The file's last days that are left out. `last_days` are counted back from there."""
    last_hours: int | None = Field(default=None, ge=1, le=24 * MAX_DAYS)
    """Whatever is later than this many hours before the file's last moment."""
    calendar: Calendar | None = None
    """The one that holds the file's last day, or the one before it."""
    week_starts: Weekday = "monday"

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = (self.start or self.before, self.last_days or self.skip_days, self.last_hours, self.calendar)
        if sum(map(bool, forms)) != 1:
            raise ValueError(
                "a period needs just one of: start and before, last_days and skip_days, last_hours, calendar"
            )
        if self.start and self.before:
            start, before = read_moment(self.start), read_moment(self.before)
            if not (start.tzinfo and before.tzinfo):
                start, before = start.replace(tzinfo=None), before.replace(tzinfo=None)
            if start >= before:
                raise ValueError("a period's start must come before its `before`, which is left out")
        return self

    @property
    def is_relative(self) -> bool:
        return not (self.start or self.before)


class Window(Frozen):
    """How the stamp of a point in a series becomes its period."""

    column: str | None = None
    zone: Zone | None = None
    """The zone in which the stamps are read, and in which days begin."""
    unit: Unit = "day"
    length: int = Field(default=1, ge=1, le=10_000)
    """In units. Above 1, the window trails: it also holds the units before the point's own."""
    stamp: Literal["start", "end"] = "start"
    """Whether the stamp marks the start or the end of the point's own unit."""
    lag: int = Field(default=0, ge=-1000, le=1000)
    """The window lies this many units earlier."""
    since: Literal["start", "week", "month"] | None = None
    """In place of a length: cumulative, week to date or month to date."""
    week_starts: Weekday = "monday"

    @model_validator(mode="after")
    def _one_start(self) -> Self:
        if self.since and self.length > 1:
            raise ValueError("a window has a length or `since`, not both")
        return self


class LateLabels(Frozen):
    """Labels as they stood before all had arrived.

    A missing label had not arrived, nor had a positive one without a time. A negative one needs no time.
    """

    column: str | None = None
    """When each row's label arrived. Without it, only missing labels are concerned."""
    known_at: Moment | None = None
    """Labels from this moment on, in ISO form, had not arrived."""
    days_after: int | None = Field(default=None, ge=0, le=MAX_DAYS)
    """The same, counted from the end of the period or window, or else of the file's last day."""
    within_days: int | None = Field(default=None, ge=0, le=MAX_DAYS)
    """Only labels that came at most this many days after their row's own time had arrived."""
    time: str | None = None
    """The column of the rows' own times, for a rule whose period names none."""
    unknown: Literal["negative", "dropped"] = "negative"
    """What becomes of a row whose label had not arrived."""

    @model_validator(mode="after")
    def _one_deadline(self) -> Self:
        deadlines = sum(each is not None for each in (self.known_at, self.days_after, self.within_days))
        if deadlines != (self.column is not None):
            raise ValueError("late labels need a column and just one of known_at, days_after and within_days")
        return self


class OnePerEntity(Frozen):
    column: str = Field(min_length=1)
    keep: Literal["first", "last", "top-scored", "highest"]
    """The earliest, the latest or the top-scored row; or the highest score with the highest label."""
    by: str | None = None
    """The column of times that orders an entity's rows; by default, and in ties, the file's order."""

    @model_validator(mode="after")
    def _order_is_used(self) -> Self:
        if self.by and self.keep not in ("first", "last"):
            raise ValueError("`by` orders the rows for keep = 'first' or 'last' only")
        return self


class Limit(Frozen):
    """Rows chosen by their position: in the file, but by score for "top" and by time for "range"."""

    kind: Literal["first", "last", "top", "range", "share", "whole batches", "padded"]
    size: int = Field(ge=1, le=10**12)
    """Rows for first, last, top and range; workers for share and padded; rows in a batch."""
    skip: int = Field(default=0, ge=0, le=10**12)
    """The rows before a range."""
    order: Literal["time", "file"] = "time"
    """That of a range. A file without times has only its own."""
    worker: int = Field(default=1, ge=1)
    """Whose share, from 1."""
    dealt: Literal["in turn", "in blocks"] = "in turn"
    """Blocks hold rows / workers, rounded up."""

    @model_validator(mode="after")
    def _keys_fit_the_kind(self) -> Self:
        if (self.skip, self.order) != (0, "time") and self.kind != "range":
            raise ValueError("`skip` and `order` go with kind = 'range' only")
        if (self.worker, self.dealt) != (1, "in turn") and self.kind != "share":
            raise ValueError("`worker` and `dealt` go with kind = 'share' only")
        if self.worker > self.size:
            raise ValueError(f"there is no worker {self.worker} among {self.size}")
        if self.kind == "padded" and self.size > 100_000:
            raise ValueError("rows are padded for at most 100,000 workers")
        return self


class RowRule(Frozen):
    where: Filters = ()
    period: Period | None = None
    window: Window | None = None
    labels: LateLabels | None = None
    one_per: OnePerEntity | None = None
    limit: Limit | None = None

    @model_validator(mode="after")
    def _one_stretch_of_time(self) -> Self:
        if self.period and self.window:
            raise ValueError("a rule has a period or a window, not both")
        return self

    @property
    def time(self) -> str | None:
        """The column that dates the rows, if the rule names one."""
        stretch = self.period or self.window
        return (stretch.column if stretch else None) or (self.labels.time if self.labels else None)

    @property
    def needs_time(self) -> bool:
        """Whether it cannot do without a column that dates the rows."""
        return bool(
            self.period or self.window or (self.labels and self.labels.column and not self.labels.known_at)
        )

    @property
    def in_order_of_time(self) -> bool:
        """Whether it takes rows in order of time, if the file has times."""
        return bool(self.limit and self.limit.kind == "range" and self.limit.order == "time")

    @property
    def columns(self) -> list[str]:
        """Those that it names."""
        entity = (self.one_per.column, self.one_per.by) if self.one_per else ()
        named = (
            *(each.column for each in self.where),
            self.time,
            self.labels and self.labels.column,
            *entity,
        )
        return [name for name in named if name]

    @property
    def takes_unlabelled(self) -> bool:
        """Whether rows without a label count, as negatives."""
        return bool(self.labels and self.labels.unknown == "negative")

    def without(self, filters: Collection[Filter]) -> "RowRule":
        return self.model_copy(update={"where": tuple(each for each in self.where if each not in filters)})

    def narrowed(self, filters: tuple[Filter, ...]) -> "RowRule":
        return self.model_copy(update={"where": (*filters, *self.where)}) if filters else self


ALL_ROWS = RowRule()
