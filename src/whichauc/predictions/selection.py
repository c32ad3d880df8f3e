"""The rows that `column = value` selects."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Ints
from whichauc.errors import InputError
from whichauc.predictions import dates
from whichauc.predictions.labels import positive_keys
from whichauc.tables.columns import Levels, arrow, distinct, levels
from whichauc.tables.frames import file_of, get_column, place, sample
from whichauc.tables.text import FALSE, TRUE, is_number, listing, natural, plain, quoted

_levels = levels


@dataclass(frozen=True)
class _Match:
    levels: Levels
    keys: frozenset[str]


class _Column:
    def __init__(self, field: pd.Series, orders: set[str]) -> None:
        self.field, self.orders = field, orders
        self.matches: dict[str, _Match] = {}

    @cached_property
    def days(self) -> Levels:
        """The column without its times of day, as written: no time zone is converted."""
        cells = arrow(self.field)
        if pa.types.is_timestamp(cells.type):
            days = (pc.local_timestamp(cells) if cells.type.tz else cells).cast(pa.date32())
        else:
            codes, written = distinct(self.field)
            days = pc.replace_substring_regex(written, dates.TIME, "").take(codes)
        found = levels(pd.Series(pd.arrays.ArrowExtensionArray(days)))
        self.orders |= dates.orders_shown(found.keys)
        return found

    @cached_property
    def levels(self) -> Levels:
        return levels(self.field)

    def match(self, value: str) -> _Match:
        if value not in self.matches:
            day, moment = dates.split_time(value)
            self.matches[value] = self._on(day, moment) if dates.readings(day) else self._equal(plain(value))
        return self.matches[value]

    def _equal(self, key: str) -> _Match:
        levels = self.levels
        if key in levels.keys:
            keys = {key}
        elif is_number(key):  # 0.50 for 0.5
            keys = {
                other for other in levels.keys if natural(other)[0] == natural(key)[0] and not key.isdigit()
            }
        else:
            keys = set()
        if not keys and key in TRUE | FALSE and set(levels.keys) <= TRUE | FALSE | {""}:
            keys = set(positive_keys(key))
        return _Match(levels, frozenset(keys))

    def _on(self, day: str, moment: time | None) -> _Match:
        levels, wanted = self.days, dates.possible_days(day, set())
        if len(wanted) > 1:
            # Spelt exactly as the file spells it, the order of day and month does not matter.
            if day not in levels.keys:
                raise self._ambiguous(day, wanted, "Write it as")
            keys = {day}
        else:
            keys = {key for key in levels.keys if wanted & dates.possible_days(key, self.orders)}
            for key in keys:
                if len(meanings := dates.possible_days(key, self.orders)) > 1:
                    raise self._ambiguous(key, meanings, "Select it as it is written, or save it as")
        if moment is None:
            return _Match(levels, frozenset(keys))
        that_day = _levels(self.field[levels.rows_with(keys)]).keys
        times = {key: dates.split_time(key)[1] or time() for key in that_day}
        exact = (key for key, other in times.items() if dates.same_moment(min(wanted), moment, other))
        return _Match(self.levels, frozenset(exact))

    def _ambiguous(self, text: str, days: set[date], fix: str) -> InputError:
        options = " or ".join(str(day) for day in sorted(days))
        return InputError(f"{place(self.field)}: the date {quoted(text)} is ambiguous. {fix} {options}.")


class Selector:
    """`orders` keeps what earlier pieces of a file showed about each column's day and month."""

    def __init__(self, table: pd.DataFrame, orders: dict[str, set[str]] | None = None) -> None:
        self.table, self.orders = table, {} if orders is None else orders
        self.columns: dict[str, _Column] = {}

    def _match(self, name: str, value: str) -> _Match:
        if name not in self.columns:
            field = get_column(
                self.table, name, "named by --where or --reported, where every extra column selects rows"
            )
            same = (column for column in self.columns.values() if column.field.name == field.name)
            self.columns[name] = next(same, _Column(field, self.orders.setdefault(str(field.name), set())))
        return self.columns[name].match(value)

    def mask(self, where: Mapping[str, str]) -> Bools:
        mask = np.ones(len(self.table), dtype=bool)
        for name, value in where.items():
            match = self._match(name, value)
            codes = [code for code, key in enumerate(match.levels.keys) if key in match.keys]
            mask &= match.levels.codes == codes[0] if len(codes) == 1 else match.levels.rows_with(match.keys)
        return mask

    def rows(self, where: Mapping[str, str]) -> Ints:
        rows = np.flatnonzero(self.mask(where))
        if not len(rows):
            raise self.nothing_selected(where)
        return rows

    def nothing_selected(self, where: Mapping[str, str]) -> InputError:
        wanted = " and ".join(f"{quoted(name)} = {quoted(value)}" for name, value in where.items())
        absent = [name for name, value in where.items() if not self.mask({name: value}).any()]
        hint = ""
        if absent:
            values = levels(sample(self.columns[absent[0]].field)).names
            hint = f" Values of {quoted(absent[0])} include {listing(values[:8])}."
        return InputError(f"No row of {file_of(self.table)} has {wanted}.{hint}")

    def overlap(self, one: Mapping[str, str], other: Mapping[str, str]) -> bool:
        for name in one.keys() & other.keys():
            left, right = self._match(name, one[name]), self._match(name, other[name])
            if left.levels is right.levels and left.keys.isdisjoint(right.keys):
                return False
        return not (one and other) or bool((self.mask(one) & self.mask(other)).any())
