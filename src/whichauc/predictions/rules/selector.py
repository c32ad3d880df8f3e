"""The rows of a table that a rule's filters and period select."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whichauc.compute.arrays import Ints
from whichauc.errors import InputError, NoRows
from whichauc.model.config import DataOptions
from whichauc.model.moments import iso, readings
from whichauc.model.rows import ALL_ROWS, Filter, RowRule
from whichauc.model.rows_facts import Clock, ColumnFacts, Compared, During, FileFacts, conditions
from whichauc.model.rows_words import describe
from whichauc.names import dates_something_else
from whichauc.predictions.rules.matches import Lookup, RangeTest, rows_matching
from whichauc.tables.column import Column
from whichauc.tables.frames import fault, file_of, find_column, get_column, place
from whichauc.tables.times import Times
from whichauc.text import key_of, listing, natural, quoted

_NAMED_BY = "named by a rule, by --where, or by --reported, where every extra column selects rows"
_EARLIEST, _LATEST = np.iinfo(np.int64).min + 1, np.iinfo(np.int64).max


class Selector:
    """For a piece of a file, `whole` knows what the piece cannot tell about the file's times."""

    def __init__(self, frame: pd.DataFrame, options: DataOptions, whole: "Selector | None" = None) -> None:
        self.frame, self.options, self.whole = frame, options, whole
        self.named_time = options.time and find_column(frame, options.time)
        self._values: dict[str, Column] = {}
        self._lookups: dict[tuple[str, str], Lookup] = {}
        self._lasts: dict[tuple[str, str | None], datetime | None] = {}

    def values(self, name: str, named_by: str = _NAMED_BY) -> Column:
        if name not in self._values:
            column = get_column(self.frame, name, named_by)
            known = self.whole and find_column(self.whole.frame, name) and self.whole.values(name).times
            day_first = known.clock.day_first if known else None
            fresh = Column(column, bool(known) or column.name == self.named_time, day_first)
            self._values[name] = self._values.setdefault(fresh.name, fresh)
        return self._values[name]

    @cached_property
    def time_columns(self) -> list[str]:
        """Those that could date the rows. A column that only repeats another's days is not a second one."""
        names = [name for name in self.frame.columns if f"{name} (repeat 2)" not in self.frame.columns]
        found = {name: times for name in names if (times := self.values(name).times)}
        for name, times in list(found.items()):
            others = (other.written for key, other in found.items() if key != name)
            rounded = (other.astype("M8[D]") if times.clock.whole_days else other for other in others)
            if any(np.array_equal(other, times.written, equal_nan=True) for other in rounded):
                del found[name]
        return list(found)

    def time_of(self, rule: RowRule, required: bool = True) -> str | None:
        """The column that dates the rows."""
        arrival = rule.labels and rule.labels.column
        if named := rule.time or self.named_time:
            return self.values(named).name
        names = [name for name in self.time_columns if not arrival or name != self.values(arrival).name]
        # A prediction always has a time, and its column is not named for something else.
        for is_likely in (self._is_filled, lambda name: not dates_something_else(name)):
            names = list(filter(is_likely, names)) or names
        if names[1:]:
            raise InputError(
                f"{file_of(self.frame)} has several columns of times: {listing(names)}. "
                "Name the one that dates each prediction with --time."
            )
        if required and not names:
            raise InputError(
                f"{file_of(self.frame)} has no column of times, which is needed for {describe(rule)}. "
                "If its times are numbers, name their column with --time."
            )
        return names[0] if names else None

    def _is_filled(self, name: str) -> bool:
        times = self.values(name).times
        return bool(times and times.placeholder is None and np.isnat(times.utc).mean() < 0.1)

    def times(self, name: str, as_written: bool = False) -> Times:
        """For a column that must hold times. Days that are matched `as_written` need not all be clear."""
        values = self.values(name)
        times, column = self.any_times(values), values.series
        if times is None and values.missing.all():
            never = np.full(len(column), np.datetime64("NaT", "us"))
            return Times(Clock(), never, never)
        if times is None:
            raise fault(column, int(values.missing.argmin()), "is not a date or a time")
        if times.unread is not None and not as_written:
            raise fault(column, times.unread, "is not a date or a time")
        return times

    def any_times(self, values: Column) -> Times | None:
        """The user treats the column as times, so numbers may be too."""
        if values.times is None and not values.is_time:
            values.times, values.is_time = Column(values.series, True, values.day_first).times, True
        return values.times

    def clock(self, name: str, wanted: Filter | None = None) -> Clock:
        values, as_written = self.values(name), bool(wanted and not wanted.is_range)
        times = self.times(name, as_written)
        if not times.ambiguous:
            return times.clock
        # Spelt as the file spells it, the order of day and month does not matter.
        if wanted and as_written and all(len(set(readings(v).values())) > 1 for v in wanted.values):
            return replace(times.clock, day_first=True)
        options = " or ".join(map(iso, sorted(readings(times.ambiguous).values())))
        raise InputError(
            f"{values.place}: the date {quoted(times.ambiguous)} is ambiguous. "
            f"Select it as it is written, or save it as {options}."
        )

    def last(self, name: str, zone: str | None) -> datetime:
        key = (self.values(name).name, zone)
        if key not in self._lasts:
            if (row := self.times(name).placeholder) is not None:
                raise fault(self.values(name).series, row, "is no real time, so the file has no last day")
            self._lasts[key] = self.times(name).last(zone)
        if (last := self._lasts[key]) is None:
            raise InputError(f"{place(self.values(name).series)} holds no time.")
        return last

    def is_on_dates(self, wanted: Filter) -> bool:
        if not wanted.values or not all(map(readings, wanted.values)):
            return False
        if self.whole:
            return self.whole.is_on_dates(wanted)
        values = self.values(wanted.column)
        if all(value.strip().isdigit() for value in wanted.values):  # which can also be ids
            return bool(values.times and values.times.clock.unit in (None, "yyyymmdd"))
        return wanted.is_range or bool(self.any_times(values))

    def time_facts(self, rule: RowRule) -> FileFacts:
        """The facts about the columns that the rule reads as times."""
        if self.whole:
            return self.whole.time_facts(rule)
        period, labels, zone = rule.period, rule.labels, self.options.timezone
        time = self.time_of(rule, rule.needs_time) if rule.needs_time or rule.in_order_of_time else None
        names = (time, time and rule.time, labels and labels.column, rule.one_per and rule.one_per.by)
        clocks = {each.column: self.clock(each.column, each) for each in rule.where if self.is_on_dates(each)}
        clocks |= {name: self.clock(name) for name in names if name}
        counts_back = (period and period.is_relative) or (labels and labels.days_after is not None)
        last = self.last(time, (period and period.zone) or zone) if time and counts_back else None
        columns = {name: ColumnFacts(self.values(name).name, clock=clock) for name, clock in clocks.items()}
        return FileFacts(columns, time, zone, last)

    def stretches(self, rule: RowRule) -> list[Compared | During]:
        """Its period, and its filters on ranges and dates."""
        where = tuple(each for each in rule.where if each.is_range or self.is_on_dates(each))
        found = conditions(rule.model_copy(update={"where": where}), self.time_facts(rule))
        return [each for each in found if isinstance(each, Compared | During)]

    def rows(self, rule: RowRule) -> Ints:
        """Their positions, ascending. There may be none."""
        by_key = [each for each in rule.where if not (each.is_range or self.is_on_dates(each))]
        matches = [self._one_of(each) for each in by_key]
        for each in self.stretches(rule):
            matches.append(self.during(each) if isinstance(each, During) else self._compared(each))
        return rows_matching(matches, len(self.frame))

    def _lookup(self, values: Column, reading: str, read: Callable[[], NDArray[Any]]) -> Lookup:
        if (values.name, reading) not in self._lookups:
            self._lookups[values.name, reading] = Lookup(read())
        return self._lookups[values.name, reading]

    def _one_of(self, wanted: Filter) -> RangeTest:
        values = self.values(wanted.column)
        if not wanted.values:
            lookup, points = self._lookup(values, "missing", lambda: values.missing), list[Any]([True])
        elif values.is_fraction:
            lookup = self._lookup(values, "filled", lambda: np.where(values.missing, np.inf, values.numbers))
            named = (values.number(value) if key_of(value) else np.inf for value in wanted.values)
            points = [number for number in named if not np.isnan(number)]
        else:
            lookup = self._lookup(values, "codes", lambda: values.codes)
            points = [code for value in wanted.values for code in values.matching(value)]
        return RangeTest(lookup, [(point, point) for point in points], wanted.excludes)

    def _compared(self, condition: Compared) -> RangeTest:
        values, op, end = self.values(condition.column.name), condition.op, float(condition.number)
        far = -np.inf if "<" in op else np.inf
        near = end if "=" in op else np.nextafter(end, far)
        return RangeTest(
            self._lookup(values, "numbers", lambda: values.numbers), [(min(near, far), max(near, far))]
        )

    def during(self, condition: During) -> RangeTest:
        values, times = self.values(condition.column.name), self.times(condition.column.name, as_written=True)
        offsets = {bool(end.tzinfo) for stretch in condition.stretches for end in stretch if end}
        if len(offsets) > 1:
            raise InputError(
                f"{values.place} has several offsets, so give all of the rule's moments one, or none."
            )
        reading = "utc" if True in offsets else "written"
        intervals = [
            (microseconds(start) if start else _EARLIEST, microseconds(before) - 1 if before else _LATEST)
            for start, before in condition.stretches
        ]
        lookup = self._lookup(values, reading, lambda: getattr(times, reading).view(np.int64))
        return RangeTest(lookup, intervals, condition.negated)

    def nothing_selected(self, rule: RowRule) -> NoRows:
        hint = ""
        for wanted in reversed(rule.where):
            if wanted.op not in ("=", "in") or not find_column(self.frame, wanted.column):
                continue
            with suppress(InputError):  # a piece of a file may leave its dates open
                if not len(self.rows(RowRule(where=(wanted,)))):
                    column = self.values(wanted.column).series
                    some = sorted(Column(column).sample.distinct[1].to_pylist(), key=natural)[:8]
                    hint = f" Values of {quoted(str(column.name))} include {listing(some)}."
        if rule.without(rule.where) != ALL_ROWS:
            return NoRows(f"No row of {file_of(self.frame)} is left when taking {describe(rule)}.{hint}")
        typed = (f"{quoted(each.column)} {each.op} {listing(each.values)}".strip() for each in rule.where)
        return NoRows(f"No row of {file_of(self.frame)} has {' and '.join(typed)}.{hint}")


def microseconds(moment: datetime) -> int:
    plain = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return int(np.datetime64(plain, "us").astype(np.int64))
