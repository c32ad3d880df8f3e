"""The lines of a plain script that read the file and its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from whichauc.errors import InputError
from whichauc.model.rows import RowRule
from whichauc.model.rows_facts import ColumnFacts, FileFacts, changes_labels
from whichauc.model.rows_pandas import PandasWriter, read_csv_options
from whichauc.predictions.dataset import Dataset
from whichauc.predictions.labels import positive_keys
from whichauc.predictions.validation import ValidRows
from whichauc.recipes.columns import Kind, PandasColumn
from whichauc.recipes.table import ReadCall, read_call
from whichauc.recipes.text import NotPlain, bracketed
from whichauc.tables.files import InputFile


@dataclass
class SavedFile:
    """The predictions as pandas would find them. Each column is examined once, for all scripts."""

    dataset: Dataset
    source: Any
    file: InputFile | None
    _columns: dict[str, PandasColumn] = field(default_factory=dict)

    @property
    def rows(self) -> ValidRows:
        rows = self.dataset.rows
        if rows is None or not self.has_own_columns:
            raise NotPlain
        return rows

    @property
    def has_own_columns(self) -> bool:
        """Whether the labels and scores are known to be columns of the file, as they stand."""
        layout, rows, options = self.dataset.layout, self.dataset.rows, self.dataset.options
        if options.labels_file or options.model_column or options.fallback_score is not None:
            return False
        return not (layout.is_totals or layout.margins or (rows and rows.notes))

    @cached_property
    def table(self) -> ReadCall | None:
        try:
            self.rows.as_in_file(self.rows.layout.labels[0])  # which sets `unfiltered` if rows were dropped
            frame = self.rows.unfiltered.frame if self.rows.unfiltered else self.rows.frame
            return None if self.dataset.options.encoding else read_call(self.source, self.file, frame)
        except (NotPlain, InputError):
            return None

    def cells(self, name: str) -> PandasColumn:
        if name not in self._columns:
            try:
                values = self.rows.as_in_file(name)
            except InputError:  # its name is there twice
                values = None
            if values is None:
                raise NotPlain
            self._columns[name] = PandasColumn(
                values, self.table.types.get(values.name) if self.table else None
            )
        return self._columns[name]

    def column(self, name: str) -> PandasColumn:
        """One that pandas finds under the same name."""
        _require(self.table and self.cells(name).values.name in self.table.types)
        return self.cells(name)


@dataclass
class TableCode:
    """Gives code for columns, and remembers how the file must be read for it. The rows are in `rows`."""

    saved: SavedFile
    _kinds: dict[str, Kind] = field(default_factory=dict)
    # From the code that parses a column of times to the column that then holds them.
    _times: dict[str, str] = field(default_factory=dict)

    def lines(self) -> list[str]:
        """To be called last."""
        table = self.saved.table
        assert table is not None
        options, after = self._options() if table.is_text else ([], [])
        read = bracketed(f"df = {table.opening}", [*table.arguments, *options], table.closing)
        return [read, *after, *(f"df[{name!r}] = {code}" for code, name in self._times.items())]

    def rule(self, rule: RowRule, facts: FileFacts) -> list[str]:
        """Lines that narrow `rows`. The rule starts from the whole file."""
        for wanted in rule.where:
            column = facts.column(wanted.column)
            if not column.clock:
                self._read_as(column.name, "number" if wanted.is_range else column.kind, exactly=True)
                _require(column.kind == "number" or not wanted.is_range)
        if rule.labels or changes_labels(rule):
            self._read_as(facts.label, facts.column(facts.label).kind)
        if rule.one_per:
            self.groups(facts.column(rule.one_per.column).name)
        return _Writer(rule, facts, "rows", self).lines()

    def numbers(self, names: Sequence[str], exactly: bool) -> str:
        """The columns' names, for `rows[...]`. Unless `exactly`, only the numbers' order matters."""
        own = [self._read_as(name, "number", exactly) for name in names]
        return repr(own if own[1:] else own[0])

    def groups(self, name: str) -> str:
        column = self.saved.column(name)
        _require(column.is_grouping)
        return f"rows[{self._read_as(name, self._kinds.get(column.values.name, column.kind))!r}]"

    def labels(self, names: Sequence[str]) -> str:
        """True for the positive label."""
        wanted, found = positive_keys(self.saved.dataset.options.positive), set()
        for name in names:
            found |= {repr(cell) for key, cell in self._spellings(name).items() if key in wanted}
        _require(len(found) == 1)
        cells, positive = f"rows[{list(names) if names[1:] else names[0]!r}].to_numpy()", found.pop()
        return {"True": cells, "False": f"~{cells}"}.get(positive, f"{cells} == {positive}")

    def classes(self, name: str, classes: dict[str, str]) -> str:
        cells = self._spellings(name)
        if self._kinds[name] != "text":  # for a class without rows
            cells = {key: int(key) for key in classes if key.isdecimal()} | cells
            _require(cells.keys() >= classes.keys())
        return f"rows[[{name!r}]].to_numpy() == {[cells.get(key, shown) for key, shown in classes.items()]!r}"

    def written_times(self, name: str) -> str:
        """Without their offsets."""
        if (times := self.saved.column(name).values.times) is None:
            raise NotPlain
        return self.times(ColumnFacts(name, clock=times.clock), in_utc=False)

    def times(self, column: ColumnFacts, in_utc: bool) -> str:
        own = self.saved.column(column.name)
        if unit := column.clock and column.clock.unit:
            _require(unit in ("s", "ms", "yyyymmdd") and own.is_whole)
            self._read_as(column.name, "number", exactly=True)
        else:
            _require(own.is_time)
        code = PandasWriter(RowRule(), FileFacts(), "df").times(column, in_utc)
        if code not in self._times:
            name = f"{column.name} as {'UTC' if in_utc else 'time'}"
            _require(self.saved.table is not None and name not in self.saved.table.types)
            self._times[code] = name
        return f"rows[{self._times[code]!r}]"

    def _spellings(self, name: str) -> dict[str, Any]:
        column = self.saved.column(name)
        _require(self._kinds.setdefault(name, column.kind) == column.kind)
        return column.spellings

    def _read_as(self, name: str, kind: Kind, exactly: bool = False) -> str:
        """Returns the name as the file spells it."""
        column = self.saved.column(name)
        if kind == "number":
            _require(column.numbers is not None and not (exactly and column.dtype == np.float32))
        elif column.dtype is not None:
            _require(column.stored == kind)
        _require(self._kinds.setdefault(column.values.name, kind) == kind)
        return column.values.name

    def _options(self) -> tuple[list[str], list[str]]:
        """For read_csv, and the lines that complete them."""
        columns = {name: self.saved.column(name) for name in self._kinds}
        texts = [name for name, kind in self._kinds.items() if kind == "text"]
        options: dict[str, Any] = {"dtype": {name: "str" for name in texts if columns[name].needs_dtype}}
        if any(columns[name].looks_missing for name in texts):
            facts = {name: ColumnFacts(name, kind) for name, kind in self._kinds.items()}
            options = read_csv_options(FileFacts(facts))
        # float_precision would do, but pandas 3.1 deprecates it.
        long = [
            name for name, kind in self._kinds.items() if kind == "number" and columns[name].has_many_digits
        ]
        options["dtype"] |= dict.fromkeys(long, "str")
        exact = f"df = df.astype({dict.fromkeys(long, 'float')!r})  # read as text, to keep every digit"
        return [f"{key}={value!r}" for key, value in options.items() if value != {}], (
            [exact] if long else []
        )


@dataclass(frozen=True)
class _Writer(PandasWriter):
    """Leaves the parsing of times to the top of the script."""

    reading: TableCode

    def times(self, column: ColumnFacts, in_utc: bool = True) -> str:
        return self.reading.times(column, in_utc)


def _require(holds: object) -> None:
    if not holds:
        raise NotPlain
