"""JSON Lines, and JSON that holds a table."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.errors import InputError
from whichauc.tables.files import arrow_reader, check_limit, reading
from whichauc.tables.frames import from_arrow
from whichauc.text import quoted

_SPACE = re.compile(r"\s*")


def looks_like_json(data: bytes) -> bool:
    return bool(re.match(rb"""\s*(\{|\[\s*[\[\]{"'\d])""", data))


def read(data: bytes, file: str, is_known: Callable[[str], bool], as_displayed: bool) -> pd.DataFrame:
    """With `as_displayed`, numbers stay text, with their digits as written."""
    if not as_displayed and (lines := _regular_lines(data)):
        return from_arrow(lines, file)
    with reading(file):
        documents = list(_documents(data.decode(), file))
        found = [value for _, value in documents]
        records = _records(found[0], file, None if as_displayed else is_known) if len(found) == 1 else found
        if not all(isinstance(record, dict) for record in records):
            raise InputError(
                f'{file} must hold objects with named values, like {{"label": 1, "score": 0.8}}.'
            )
        rows = [dict(_flatten(record, "")) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_limit("columns", len(names), file)
    columns = {name: pa.array([row.get(name, "") for row in rows], pa.large_string()) for name in names}
    frame = from_arrow(pa.table(columns), file)
    return frame.set_axis([line for line, _ in documents]) if len(found) > 1 and names else frame


def _regular_lines(data: bytes) -> pa.Table | None:
    """JSON Lines through Arrow, which is many times faster; None if that fails or could change a cell."""
    import pyarrow.json as arrow_json

    try:
        first = json.loads(data[: data.index(b"\n")])
        # Arrow would read texts as times, and drop their offsets.
        kept = pa.schema((name, pa.large_string()) for name, value in first.items() if isinstance(value, str))
        options = arrow_json.ParseOptions(explicit_schema=kept)
        table = arrow_json.read_json(arrow_reader(data), parse_options=options)
    except (ValueError, AttributeError, RecursionError, pa.ArrowException):
        return None
    table = table.select(list(dict.fromkeys([*first, *table.column_names])))
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    floats = (column for column in table.columns if pa.types.is_floating(column.type))
    is_exact = all((pc.max(pc.abs(column)).as_py() or 0) < 2**53 for column in floats)
    is_one_per_line = 1 < table.num_rows == data.count(b"\n") + (not data.endswith(b"\n"))
    return (
        table
        if is_exact and is_one_per_line and not any(map(pa.types.is_timestamp, table.schema.types))
        else None
    )


def _documents(text: str, file: str) -> Iterator[tuple[int, Any]]:
    """Each with its line."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise InputError(f"{file} gives the key {quoted(max(keys, key=keys.count))} twice in one object.")
        return found

    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=without_repeats
    )
    previous, end, line = 0, 0, 1
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, previous = line + text.count("\n", previous, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"{file}, line {error.lineno}: this is not valid JSON ({error.msg}).") from None
        yield line, value


def _records(document: Any, file: str, is_known: Callable[[str], bool] | None) -> list[Any]:
    """The rows, in any of the arrangements that pandas and common exports use.

    Without `is_known`, objects within objects are paths to single values, not rows or columns.
    """
    if isinstance(document, list):
        return document
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if {"columns", "data"} <= set(lists):
        if any(not isinstance(row, list) or len(row) != len(lists["columns"]) for row in lists["data"]):
            raise InputError(f"{file}: not every row of 'data' has one value for each of 'columns'.")
        return [dict(zip(map(str, lists["columns"]), row, strict=True)) for row in lists["data"]]
    tables = [value for value in lists.values() if isinstance(value[0], dict) and not _is_pairs(value)]
    if len(tables) == 1:
        return tables[0]
    if len(lists) > 1 and len(lists) >= len(document) - 1 and not tables:
        if len({len(value) for value in lists.values()}) > 1:
            raise InputError(f"The lists in {file} differ in length, so they are not the columns of a table.")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    inner = list(document.values())
    if not inner or not all(isinstance(each, dict) for each in inner):
        return [document]
    if all(all(map(str.isdigit, each)) for each in inner) or (is_known and any(map(is_known, document))):
        indexes = dict.fromkeys(index for column in inner for index in column)
        return [{name: column.get(index) for name, column in document.items()} for index in indexes]
    return inner if is_known else [document]


def _is_pairs(value: Any) -> bool:
    """MLflow lists metrics as objects with a key and a value."""
    return isinstance(value, list) and all(isinstance(v, dict) and {"key", "value"} <= set(v) for v in value)


def _flatten(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, str):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        elif _is_pairs(value) and len({str(pair["key"]) for pair in value}) == len(value):
            yield from _flatten({str(pair["key"]): pair["value"] for pair in value}, f"{prefix}{key}.")
        else:
            yield prefix + key, "" if value is None else json.dumps(value).replace('"', "")
