"""JSON Lines, and JSON that holds a table. Numbers stay text, with their digits as written."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from whichauc.errors import InputError
from whichauc.tables.arrow import from_texts
from whichauc.tables.files import reading
from whichauc.tables.table import Table
from whichauc.tables.text import quoted

_SPACE = re.compile(r"\s*")


def looks_like_json(data: bytes) -> bool:
    return bool(re.match(rb"""\s*(\{|\[\s*[\[\]{"'\d])""", data))


def read(data: bytes, file: str) -> Table:
    with reading(file):
        documents = dict(_documents(data.decode(), file))
        found = [value for _, value in documents.values()]
        records = _records(found[0], file) if len(found) == 1 else found
        if not all(isinstance(record, dict) for record in records):
            raise InputError(
                f'{file} must hold objects with named values, like {{"label": 1, "score": 0.8}}.'
            )
        rows = [dict(_flatten(record, "")) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = np.array([line for line, _ in documents.values()]) if len(found) > 1 else 1
    return Table.lazy(
        file, names, lambda i: from_texts([row.get(names[i], "") for row in rows]), len(rows), lines
    )


def _documents(text: str, file: str) -> Iterator[tuple[int, tuple[int, Any]]]:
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
        yield start, (line, value)


def _records(document: Any, file: str) -> list[Any]:
    """The rows, in any of the arrangements that pandas and common exports use."""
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
    columns = list(document.values())
    if columns and all(isinstance(column, dict) and all(map(str.isdigit, column)) for column in columns):
        indexes = dict.fromkeys(index for column in columns for index in column)
        return [{name: column.get(index) for name, column in document.items()} for index in indexes]
    return [document]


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
