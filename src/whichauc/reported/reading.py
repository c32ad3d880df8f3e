"""The displayed numbers: from the command line, from a table of sources, or from a tool's export."""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from whichauc.errors import InputError
from whichauc.model.claim import Claim, Displayed, Number
from whichauc.predictions import dates
from whichauc.predictions.layout import MODEL_KEYS
from whichauc.reported.metrics import choose_metrics, is_area
from whichauc.reported.typed import parse_arguments
from whichauc.tables.field import Field
from whichauc.tables.files import Source
from whichauc.tables.limits import check_limit
from whichauc.tables.reading import read_table
from whichauc.tables.table import Table
from whichauc.tables.text import MISSING, counted, is_number, listing, plain, quoted, tidy, words

__all__ = ["parse_arguments", "read_reported"]

_RUN_NAMES = ("source", "runname", "name", "run", "modelid", "model", "series", "tool", "dashboard", "runid")
_STEPS = ("step", "epoch", "iteration", "globalstep")
_TIMES = {"time", "date", "day", "timestamp", "datetime", "ts", "dt", "ds"}
# What a tracker says about a run, even if the predictions have a column of the same name.
_RUN_DETAILS = {
    "runid",
    "name",
    "user",
    "status",
    "state",
    "starttime",
    "duration",
    "sourcetype",
    "sourcename",
}


@dataclass(frozen=True)
class _Entry:
    source: str
    number: Number
    expect: str | None = None


def read_reported(
    path: str | os.PathLike[str],
    *,
    metric: str | None,
    columns: Callable[[], Sequence[str]],
    encoding: str | None = None,
) -> tuple[list[Claim], list[str]]:
    """The claims, and notes on how the file was read. `columns` gives the predictions' column names."""

    def is_known(name: str) -> bool:
        return _key(name) in ("source", "value", "metric", "time", "step", "runid") or is_area(name)

    table = read_table(Source(path), is_known, encoding, as_displayed=True)
    table.refuse_repeats(table.fields)
    if not table.rows or not table.fields:
        raise InputError(f"{table.file} has no reported numbers.")
    check_limit("reported numbers", table.rows, table.file)
    export = _Export(table, metric, columns)
    entries = export.entries()
    if not entries:
        raise InputError(f"{table.file} has no reported numbers.")
    return _claims(entries, table.file), [*table.notes, *export.notes]


def _key(name: str) -> str:
    return "".join(words(name.rpartition(".")[2]))


def _number(text: str, where: dict[str, str], place: str) -> Number:
    try:
        Displayed.parse(text := tidy(unicodedata.normalize("NFKC", text)))
    except InputError:
        raise InputError(
            f"{place}: {quoted(text)} is not an area as displayed, such as 0.80, 79.2%, 0,792 or nan."
        ) from None
    return Number.model_validate({"value": text, "where": where})


def _claims(entries: Sequence[_Entry], origin: str) -> list[Claim]:
    grouped: dict[str, list[_Entry]] = {}
    for entry in entries:
        grouped.setdefault(tidy(entry.source).casefold(), []).append(entry)
    check_limit("sources", len(grouped), origin)
    check_limit("reported numbers", len(entries), origin)
    claims = []
    for group in grouped.values():
        expected = sorted({entry.expect for entry in group if entry.expect})
        if len(expected) > 1:
            raise InputError(f"{origin} expects {listing(expected)} of {quoted(group[0].source)}. Keep one.")
        numbers = tuple(entry.number for entry in group)
        claims.append(Claim(name=group[0].source, numbers=numbers, expect=next(iter(expected), None)))
    return claims


class _Export:
    def __init__(self, table: Table, metric: str | None, columns: Callable[[], Sequence[str]]) -> None:
        self.table, self.metric, self.columns = table, metric, columns
        self.cells = {field: [tidy(text) for text in field.texts.to_pylist()] for field in table.fields}
        self.fields = [field for field in table.fields if not _is_index(field, self.cells[field])]
        self.notes: list[str] = []

    def _named(self, *keys: str) -> Field | None:
        return next((field for key in keys for field in self.fields if _key(field.name) == key), None)

    def entries(self) -> list[_Entry]:
        fields = self.table.fields
        if fields[0].positional and len(fields) == 3 and all(map(str.isdigit, self.cells[fields[0]])):
            # MLflow's file store: time, value and step
            return self._series(
                {self.table.file: self._last(range(self.table.rows), fields[2])}, fields[1], {}
            )
        if fields[0].positional and len(fields) == 2:
            return self._long(fields[0], fields[1], None)
        source, value, kind = (
            self.table.find("source"),
            self.table.find("value"),
            self._named("metric", "key"),
        )
        if source and value and not (kind and self._named(*_STEPS)):
            return self._long(source, value, kind if kind and _key(kind.name) == "metric" else None)
        return self._wide(value, kind)

    def _rows_by_metric(self, kind: Field) -> dict[str, list[int]]:
        cells = self.cells[kind]
        chosen = choose_metrics(list(dict.fromkeys(cells)), self.metric, self.table.file)
        self.notes.append(f"Read {listing(chosen)} from {self.table.file}.")
        return {name: [row for row, cell in enumerate(cells) if cell == name] for name in chosen}

    def _long(self, source: Field, value: Field, kind: Field | None) -> list[_Entry]:
        expect, rows = self._named("expect"), list(range(self.table.rows))
        if kind and (self.metric or not self._one_area_each(source, kind)):
            rows = sorted(row for found in self._rows_by_metric(kind).values() for row in found)
        rest = [field for field in self.fields if field not in (source, value, expect, kind)]
        selecting = {field.name.removeprefix("where."): _selectors(self.cells[field]) for field in rest}
        entries = []
        for row in rows:
            if not self.cells[source][row]:
                raise InputError(f"{source.place(row)}: the source has no name.")
            where = {name: cells[row] for name, cells in selecting.items() if cells[row]}
            number = _number(self.cells[value][row], where, value.place(row))
            entries.append(
                _Entry(self.cells[source][row], number, self.cells[expect][row] if expect else None)
            )
        return entries

    def _one_area_each(self, source: Field, kind: Field) -> bool:
        """Whether the metrics' names only say what each source calls its area."""
        pairs = set(zip(self.cells[source], self.cells[kind], strict=True))
        return len(pairs) == len(dict(pairs)) and all(is_area(name) for _, name in pairs)

    def _wide(self, value: Field | None, kind: Field | None) -> list[_Entry]:
        """A row per run, step or day; a column per metric, unless `kind` names the metric of each row."""
        selecting = self._selecting()
        rest = [field for field in self.fields if field not in selecting.values()]
        run = next(
            (f for key in _RUN_NAMES for f in rest if _key(f.name) == key and not self._is_numeric(f)), None
        )
        step = self._named(*_STEPS)
        if value and kind:
            series = [(name, value, rows) for name, rows in self._rows_by_metric(kind).items()]
        else:
            numeric = [f for f in rest if f not in (run, step) and (self._is_numeric(f) or is_area(f.name))]
            numeric = [field for field in numeric if not set(words(field.name)) <= _TIMES]
            if not numeric:
                raise InputError(
                    f"{self.table.file} needs the columns 'source' and 'value', or one per metric."
                )
            chosen = choose_metrics([field.name for field in numeric], self.metric, self.table.file)
            self.notes.append(f"Read {listing(chosen)} from {self.table.file}.")
            series = [(f.name, f, list(range(self.table.rows))) for f in numeric if f.name in chosen]
        where = {name: _selectors(self.cells[field], epochs=True) for name, field in selecting.items()}
        entries = []
        for name, field, rows in series:
            filled = [row for row in rows if self.cells[field][row] not in ("", "-")]
            if len(filled) < len(rows) and not step:
                self.notes.append(
                    f"Skipped {counted(len(rows) - len(filled), 'row')} without {quoted(name)}."
                )
            sources: dict[str, list[int]] = {}
            for row in filled:
                title = self.cells[run][row] if run else ""
                sources.setdefault(
                    f"{title} {name}".strip() if series[1:] or not title else title, []
                ).append(row)
            if not selecting:
                sources = self._one_row_each(sources, step)
            entries += self._series(sources, field, where)
        return entries

    def _series(
        self, sources: dict[str, list[int]], field: Field, where: dict[str, list[str]]
    ) -> list[_Entry]:
        return [
            _Entry(
                name,
                _number(
                    self.cells[field][row], {k: v[row] for k, v in where.items() if v[row]}, field.place(row)
                ),
            )
            for name, rows in sources.items()
            for row in rows
        ]

    def _one_row_each(self, sources: dict[str, list[int]], step: Field | None) -> dict[str, list[int]]:
        """Numbers that cover the same rows come from different steps or different runs."""
        found: dict[str, list[int]] = {}
        for name, rows in sources.items():
            if step and len({self.cells[step][row] for row in rows}) == len(rows):
                rows = self._last(rows, step)
            elif rows[1:] and (time := self._time()):
                raise InputError(
                    f"{time.place()} dates each number, but no one column of the predictions holds dates. "
                    "Give it the name of the column that it selects."
                )
            found |= {f"{name} ({n})" if rows[1:] else name: [row] for n, row in enumerate(rows, 1)}
        return found

    def _last(self, rows: Sequence[int], step: Field) -> list[int]:
        last = max(rows, key=lambda row: (step.numbers[row], row))
        if len(rows) > 1:
            self.notes.append(
                f"Of {len(rows):,} steps in {self.table.file}, read the last: {self.cells[step][last]}."
            )
        return [last]

    def _time(self) -> Field | None:
        if self._named("runid", *_STEPS):
            return None  # when the run was logged
        return next((field for field in self.fields if _TIMES >= set(words(field.name)) > set()), None)

    def _selecting(self) -> dict[str, Field]:
        """The export's columns that select rows, by the predictions' name for them."""
        theirs, found = {plain(name): name for name in self.columns()}, {}
        for field in self.fields:
            name = plain(re.sub(r"^(data\.)?(params|tags|where)\.", "", field.name))
            about_run = self._named("runid") and _key(name) in _RUN_DETAILS
            if about_run or is_area(name) or name in ("value", plain(self.metric or "")):
                continue
            cells = [plain(cell) for cell in self.cells[field] if cell]
            if name in MODEL_KEYS and cells and all(cell in theirs for cell in cells):
                found[name] = field
            elif name in theirs and not (self._is_numeric(field) and any("." in cell for cell in cells)):
                found[theirs[name]] = field
        time = self._time()
        dated = [name for name in theirs.values() if _TIMES & set(words(name))]
        if time and time not in found.values() and len(dated) == 1 and self.table.rows > 1:
            found[dated[0]] = time
        for name, field in found.items():
            self.notes.append(f"{quoted(field.name)} in {self.table.file} selects rows by {quoted(name)}.")
        return found

    def _is_numeric(self, field: Field) -> bool:
        cells = [cell for cell in self.cells[field] if plain(cell) not in MISSING | {"-"}]
        return 2 * sum(map(is_number, cells)) >= len(cells) > 0


def _is_index(field: Field, cells: list[str]) -> bool:
    return words(field.name)[:1] == ("unnamed",) and all(not cell or cell.isdigit() for cell in cells)


def _selectors(cells: list[str], epochs: bool = False) -> list[str]:
    """A series of dates says what one cannot: which part is the month, and whether midnight means the day."""
    if epochs and all(re.fullmatch(r"1\d{12}", cell) for cell in cells):  # Grafana's unformatted time
        cells = [datetime.fromtimestamp(int(cell) / 1000, UTC).isoformat() for cell in cells]
    parts = {cell: dates.split_time(cell) for cell in cells if cell}
    if not all(dates.readings(day) for day, _ in parts.values()):
        return cells
    orders = dates.orders_shown(day for day, _ in parts.values())
    daily = all(dates.is_midnight(moment) for _, moment in parts.values())
    written = {"": ""}
    for cell, (day, moment) in parts.items():
        days = dates.possible_days(day, orders)
        text = str(min(days)) if len(days) == 1 and not day.isdigit() else day
        written[cell] = text if daily or moment is None else f"{text} {moment}"
    return [written[cell] for cell in cells]
