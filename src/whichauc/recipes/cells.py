"""Code that takes columns from the DataFrame `rows` as whichauc reads them, or else NotPlain."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.errors import InputError
from whichauc.model.rows_facts import Clock, ColumnFacts
from whichauc.predictions.labels import positive_keys
from whichauc.recipes.table import ReadCall, SavedFile
from whichauc.recipes.text import NotPlain
from whichauc.tables.column import Column
from whichauc.tables.frames import converted
from whichauc.text import MISSING

_WITHOUT_OFFSET = r".astype(str).str.replace(r'(?<=:\d\d)(\.\d+)? ?(Z|UTC|[-+][\d:]+)$', r'\1', regex=True)"


class CellCode:
    """Each column is examined once, for all scripts. `setup` collects what the present one must do first."""

    def __init__(self, saved: SavedFile) -> None:
        self.saved, self.setup = saved, dict[str, None]()
        self._gaps, self._are_iso_times = cache(_gaps_among_numbers), cache(_are_iso_times)

    @property
    def table(self) -> ReadCall:
        if self.saved.table is None:
            raise NotPlain
        return self.saved.table

    def column(self, name: str) -> tuple[Column, Any]:
        """With its type in pandas, which is None for a text file's."""
        column = self.saved.column(name)
        _require(column.name in self.table.types)
        return column, self.table.types[column.name]

    def cells(self, facts: ColumnFacts) -> str:
        """To be compared with values of that kind. Nullable types compare in a way of their own."""
        if facts.kind == "number":
            return self.numbers(facts.name)
        column, dtype = self.column(facts.name)
        if facts.clock:
            _require(self._are_iso_times(column, dtype))
        elif facts.kind == "boolean":
            _require(dtype == np.bool_ and not column.cells.null_count)
        else:
            is_nullable = getattr(dtype, "na_value", None) is pd.NA or isinstance(dtype, pd.CategoricalDtype)
            _require(column.is_text and not is_nullable)
        return f"rows[{column.name!r}]"

    def numbers(self, name: str) -> str:
        return f"rows[{self.key_of_numbers([name])}].astype(float)"

    def key_of_numbers(self, names: Sequence[str], exactly: bool = True) -> str:
        """For `rows[...]`. whichauc reads a float32 as it is printed, which keeps only the order alike."""
        found = [self.column(name) for name in names]
        for column, dtype in found:
            if dtype is not None:
                is_exact = dtype != np.float16 and not (exactly and dtype == np.float32)
                _require(isinstance(dtype, np.dtype) and dtype.kind in "iuf" and is_exact)
                _require(_are_small(column.cells))
            elif gaps := self._gaps(column):
                self.setup[f"df[{column.name!r}] = df[{column.name!r}].replace({gaps!r}, None)"] = None
        own = [column.name for column, _ in found]
        return repr(own if own[1:] else own[0])

    def groups(self, name: str) -> str:
        """Different cells must be different groups, however whichauc compares them, and none missing."""
        column, dtype = self.column(name)
        with suppress(InputError):
            sizes = {len(column.distinct[1]), len(column.keys), int(column.id_codes.max()) + 1}
            if len(sizes) == 1 and not column.missing.any() and not isinstance(dtype, pd.CategoricalDtype):
                return f"rows[{column.name!r}]"
        raise NotPlain

    def labels(self, names: Sequence[str]) -> str:
        """True for the positive label."""
        wanted = positive_keys(self.saved.dataset.options.positive)
        cells = dict.fromkeys(cell for name in names for cell in self._spellings(name, wanted))
        return f"rows[{list(names) if names[1:] else names[0]!r}].isin({list(cells)!r}).to_numpy(bool)"

    def classes(self, name: str, keys: Iterable[str]) -> str:
        cells = [list(map(repr, self._spellings(name, [key]))) or ["np.nan"] for key in keys]
        _require(all(len(each) == 1 for each in cells) and not self.column(name)[0].missing.any())
        return f"rows[[{name!r}]].to_numpy() == [{', '.join(each[0] for each in cells)}]"

    def _spellings(self, name: str, keys: Collection[str]) -> list[Any]:
        distinct = self.column(name)[0].unique
        cells: list[Any] = distinct.cells.filter(distinct.levels.rows_with(keys)).to_pylist()
        _require(all(isinstance(cell, str | int | float) for cell in cells))
        return cells

    def times(self, name: str, clock: Clock | None, in_utc: bool = True) -> str:
        """Parsed once, at the top of the script. Unless `in_utc`, as they are written."""
        column, dtype = self.column(name)
        clock, cells = clock or (column.times.clock if column.times else None), f"df[{column.name!r}]"
        if clock is None:
            raise NotPlain
        if clock.unit:
            _require(clock.unit in ("s", "ms", "yyyymmdd") and not (column.numbers % 1 > 0).any())
            cells = f"df[{self.key_of_numbers([name])}].astype(float)"
            as_dates = ".astype('Int64').astype(str), format='%Y%m%d'"
            cells += as_dates if clock.unit == "yyyymmdd" else f", unit={clock.unit!r}"
        else:
            _require(self._are_iso_times(column, dtype))
            cells += (_WITHOUT_OFFSET if clock.zone and not in_utc else "") + ", format='mixed'"
        parsed = f"{column.name} as {'UTC' if in_utc else 'time'}"
        _require(parsed not in self.table.types)
        options = ", errors='coerce', utc=True" if in_utc else ", errors='coerce'"
        self.setup[f"df[{parsed!r}] = pd.to_datetime({cells}{options})"] = None
        return f"rows[{parsed!r}]"


def _gaps_among_numbers(column: Column) -> list[str]:
    """Python must read every other cell as a float."""
    with suppress(pa.ArrowInvalid, InputError):
        if column.plain_numbers is not None:
            _require(_are_small(pa.array(column.plain_numbers)))
            return []
        is_gap = pc.is_in(pc.ascii_lower(column.cells), pa.array(sorted(MISSING)))
        _require(_are_small(pc.if_else(is_gap, None, column.cells).cast(pa.float64())))
        return [gap for gap in pc.unique(column.cells.filter(is_gap)).to_pylist() if gap]
    raise NotPlain


def _are_small(numbers: pa.ChunkedArray) -> bool:
    """Finite, and so small that whole numbers are exact as floats."""
    return all(abs(end or 0) < 2**53 for end in pc.min_max(numbers).as_py().values())


def _are_iso_times(column: Column, dtype: Any) -> bool:
    """Or typed ones; to the microsecond, which is all that whichauc keeps, and in the range of pandas 2."""
    if isinstance(dtype, pd.ArrowDtype | pd.CategoricalDtype):
        return False
    cells = pc.if_else(pc.equal(column.cells, ""), None, column.cells) if column.is_text else column.cells
    for zone in (None, "UTC"):
        with suppress(pa.ArrowException):
            years = pc.min_max(pc.year(converted(cells, pa.timestamp("us", zone)))).as_py()
            return bool(years["min"] and years["min"] > 1677 and years["max"] < 2262)
    return False


def _require(holds: object) -> None:
    if not holds:
        raise NotPlain
