"""A row rule: which rows, with which labels, a number was computed on.

Its parts apply in the order of `RowRule`'s fields.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from whichauc.errors import InputError
from whichauc.model.base import Frozen

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in", "missing", "present"]
Unit = Literal["hour", "day", "week", "month"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_COMPARISON = re.compile(r"(.+?)\s*(!=|<=|>=|=|<|>)(.*)", re.DOTALL)
_LIST = re.compile(r"([^=<>]+?)\s+(not in|in)\s+([^=].*)", re.DOTALL | re.IGNORECASE)
_PRESENCE = re.compile(r"([^=<>]+?)\s+is\s+(missing|present)\s*", re.IGNORECASE)


class Filter(Frozen):
    column: str = Field(min_length=1)
    op: Operator = "="
    values: tuple[str, ...] = ()
    """One for a comparison, any number for a list, and none for missing and present."""

    @classmethod
    def parse(cls, text: str) -> "Filter":
        """As typed after --where."""
        if found := _PRESENCE.fullmatch(text):
            return cls.model_validate({"column": found[1].strip(), "op": found[2].lower()})
        if found := _COMPARISON.fullmatch(text):
            values = [found[3]]
        elif found := _LIST.fullmatch(text):
            values = found[3].split(",")
        else:
            raise InputError(f"Write the filter '{text}' as COLUMN=VALUE, COLUMN>=VALUE or 'COLUMN in A,B'.")
        fields = {"column": found[1].strip(), "op": found[2].lower(), "values": [v.strip() for v in values]}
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
    return {
        each.column if each.op == "=" else f"{each.column} {each.op}": ",".join(each.values)
        for each in filters
    }


class Period(Frozen):
    """A stretch of time: between two moments, or relative to the file's last day."""

    column: str | None = None
    """The column of times; by default the one that --time names, or the only one."""
    zone: str | None = None
    """The zone in which days begin; by default times are taken as written."""
    start: str | None = None
    """The first day or moment, in ISO form."""
    before: str | None = None
    """The first day or moment that is left out."""
    last_days: int | None = Field(default=None, ge=1)
    """This many days, up to and including the file's last."""
    skip_days: int = Field(default=0, ge=0)
    """With last_days or alone: the file's last days that are left out."""
    calendar: Literal["this week", "last week", "this month", "last month"] | None = None
    """The one that holds the file's last day, or the one before it."""
    week_starts: Weekday = "monday"


class Window(Frozen):
    """How the stamp of a point in a series becomes its period."""

    column: str | None = None
    zone: str | None = None
    """The zone in which the stamps are read, and in which days begin."""
    unit: Unit = "day"
    length: int = Field(default=1, ge=1)
    """In units. Above 1, the window trails: it also holds the units before the point's own."""
    stamp: Literal["start", "end"] = "start"
    """Whether the stamp marks the start or the end of the point's own unit."""
    lag: int = 0
    """The window lies this many units earlier."""
    since: Literal["start", "week", "month"] | None = None
    """In place of a length: cumulative, week to date or month to date."""
    week_starts: Weekday = "monday"


class LateLabels(Frozen):
    """Labels as they stood before all had arrived."""

    column: str | None = None
    """When each row's label arrived. Without it, only missing labels are concerned."""
    known_at: str | None = None
    """Labels from this moment on, in ISO form, had not arrived."""
    days_after: int | None = Field(default=None, ge=0)
    """The same, counted from the end of the period, or else of the file's last day."""
    within_days: int | None = Field(default=None, ge=0)
    """The same, counted from each row's own time."""
    unknown: Literal["negative", "dropped"] = "negative"
    """What becomes of a row whose label had not arrived."""


class OnePerEntity(Frozen):
    column: str
    keep: Literal["first", "last", "highest"]
    """The earliest or the latest row, or the entity's highest score with its highest label."""
    by: str | None = None
    """The column of times that orders an entity's rows; by default the file's order."""


class Limit(Frozen):
    """Rows chosen by their position."""

    kind: Literal["first", "last", "top", "share", "whole batches", "padded"]
    size: int = Field(ge=1)
    """Rows for first, last and top-scored; workers for share and padded; rows in a batch."""
    worker: int = Field(default=1, ge=1)
    """Whose share, from 1."""
    dealt: Literal["in turn", "in blocks"] = "in turn"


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

    def narrowed(self, filters: tuple[Filter, ...]) -> "RowRule":
        return self.model_copy(update={"where": (*filters, *self.where)}) if filters else self


ALL_ROWS = RowRule()
