"""What holds for every DataFrame that a reader gives.

Its index holds the rows' numbers as a spreadsheet shows them, and its `attrs` the "file" and the "notes" on
what was inferred. A column inherits both, so it can say where a faulty cell is.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from whichauc.errors import InputError
from whichauc.tables.files import check_limit
from whichauc.text import listing, plain, quoted, suggestion, tidy

SAMPLE_ROWS = 2000
_WIDER = {
    pa.float16().id: pa.float32(),
    pa.string_view().id: pa.large_string(),
    pa.binary_view().id: pa.large_binary(),
}

Rows = TypeVar("Rows", pd.DataFrame, pd.Series)


def from_arrow(
    table: pa.Table, file: str, names: Sequence[str] | None = None, first_row: int | None = 1
) -> pd.DataFrame:
    """Without copying. `first_row` is None for rows that have no order, and so no numbers."""
    check_limit("columns", table.num_columns, file)
    columns = (pd.arrays.ArrowExtensionArray(decoded(column)) for column in table.columns)
    frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(table.num_rows), copy=False)
    return labelled(frame, file, table.column_names if names is None else names, first_row)


def decoded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """In a type that Arrow's functions take."""
    if isinstance(cells.type, pa.FixedShapeTensorType):
        return cells.cast(cells.type.storage_type)
    if getattr(cells.type, "extension_name", "") == "pandas.period":  # whose cells only count from 1970
        codes, periods = pd.factorize(cells.type.to_pandas_dtype().__from_arrow__(cells))
        return as_texts(periods).take(pa.array(codes, mask=codes < 0))
    if isinstance(cells.type, pa.BaseExtensionType):  # such as a UUID
        return as_texts(cells.to_pylist())
    cells = cells if (kind := _usual(cells.type)) == cells.type else cells.cast(kind)
    return cells.cast(kind.value_type) if pa.types.is_dictionary(kind) else cells


def converted(cells: pa.ChunkedArray, kind: pa.DataType, safe: bool = True) -> pa.ChunkedArray:
    cells[:100].cast(kind, safe=safe)  # Arrow goes through every cell before it reports a failure
    return cells.cast(kind, safe=safe)


def as_texts(values: Iterable[Any]) -> pa.ChunkedArray:
    texts = (b"" if value is None else str(value).encode(errors="replace") for value in values)
    return pa.chunked_array([pa.array(texts, pa.large_string())])


def _usual(kind: pa.DataType) -> pa.DataType:
    """Polars, for one, gives its texts as views, also within categories, lists and structs."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _usual(kind.value_type))
    if pa.types.is_large_list(kind):
        return pa.large_list(kind.value_field.with_type(_usual(kind.value_type)))
    if pa.types.is_struct(kind):
        return pa.struct(part.with_type(_usual(part.type)) for part in kind)
    return _WIDER.get(kind.id, kind)


def labelled(frame: pd.DataFrame, file: str, names: Sequence[str], first_row: int | None = 1) -> pd.DataFrame:
    check_limit("columns", len(names), file)
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(distinct_names(names), dtype=object)
    frame.index = pd.RangeIndex(len(frame)) + (first_row or 0)
    frame.attrs = {"file": file, "notes": (), "has_row_numbers": first_row is not None}
    return frame


def distinct_names(names: Sequence[str]) -> list[str]:
    """A repeated name is marked, so that it does harm only if the column is asked for."""
    counts: Counter[str] = Counter()
    found = []
    for position, name in enumerate(names, 1):
        title = tidy(name) or f"unnamed {position}"
        counts[title] += 1
        found.append(title if counts[title] == 1 else f"{title} (repeat {counts[title]})")
    return found


def as_written(name: str) -> str:
    return re.sub(r" \(repeat \d+\)$", "", name)


def numbered_names(count: int) -> list[str]:
    return [f"column {position + 1}" for position in range(count)]


def are_positions(names: Sequence[str]) -> bool:
    """Whether the names only count the columns, as those of an array or of a file without a header do."""
    in_array = all(name.endswith(f"[{position}]") for position, name in enumerate(names))
    return in_array or all(re.fullmatch(r"column \d+", name) for name in names)


def noting(frame: pd.DataFrame, *notes: str) -> pd.DataFrame:
    frame.attrs["notes"] += notes
    return frame


def with_columns(frame: pd.DataFrame, columns: Sequence[pd.Series | pd.DataFrame]) -> pd.DataFrame:
    """The same rows of the same file, with these columns."""
    joined = pd.concat(columns, axis=1)
    joined.attrs = frame.attrs
    return joined


def without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """For cells of text."""
    empty = np.ones(len(frame), dtype=bool)
    for _, column in frame.items():
        cells = pa.array(column if empty.all() else column[empty], pa.large_string())
        empty[empty] = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).to_numpy(zero_copy_only=False)
        if not empty.any():
            return frame
    if frame.shape[1] == 1:  # here a gap is a missing value, and closing it would shift the rest
        empty = np.logical_and.accumulate(empty[::-1])[::-1]
    return frame[~empty]


def sample(rows: Rows) -> Rows:
    """Rows from all over, to judge cheaply what a column holds."""
    if len(rows) <= SAMPLE_ROWS:
        return rows
    return rows[_sampled(len(rows))]


@lru_cache(maxsize=4)
def _sampled(size: int) -> NDArray[np.bool_]:
    """As a mask: to take rows by position, Arrow would first copy a column's pieces into one."""
    chosen = np.zeros(size, dtype=bool)
    # Not at even steps, which could meet only one kind of row in a table that repeats a pattern.
    chosen[np.random.default_rng(0).choice(size, SAMPLE_ROWS, replace=False)] = True
    return chosen


def file_of(rows: pd.DataFrame | pd.Series) -> str:
    return str(rows.attrs.get("file", "the DataFrame"))


def find_column(frame: pd.DataFrame, name: str) -> str | None:
    """The column's name as the frame spells it. Case and spaces count only where they tell columns apart."""
    if tidy(name) in frame.columns:
        found = [tidy(name)]
    else:
        key = plain(name)
        found = [title for title in frame.columns.tolist() if plain(title) == key]
    if found[1:] or (found and f"{found[0]} (repeat 2)" in frame.columns):
        raise InputError(f"{file_of(frame)} has several columns named {quoted(name)}. Rename all but one.")
    return found[0] if found else None


def get_column(frame: pd.DataFrame, name: str, option: str) -> pd.Series:
    if found := find_column(frame, name):
        return frame[found]
    names = frame.columns.tolist()
    raise InputError(
        f"{file_of(frame)} has no column {quoted(name)} ({option}).{suggestion(name, names)} "
        f"Its columns are {listing(names)}."
    )


def fits(pattern: str, name: str) -> bool:
    """Whether the name is the pattern's, with * for anything, or that of a part of such a vector."""
    return bool(
        re.fullmatch(".*".join(map(re.escape, plain(pattern).split("*"))) + r"(\[.+\])?", plain(name))
    )


def matching_columns(frame: pd.DataFrame, pattern: str, option: str) -> list[str]:
    if found := find_column(frame, pattern):
        return [found]
    names = [name for name in frame.columns.tolist() if fits(pattern, name)]
    return [str(get_column(frame, name, option).name) for name in names or [pattern]]


def row_number(column: pd.Series, position: int) -> int | None:
    return int(column.index[position]) if column.attrs.get("has_row_numbers") else None


def place(column: pd.Series, position: int | np.integer[Any] | None = None) -> str:
    number = None if position is None else row_number(column, int(position))
    return f"{file_of(column)}, column {quoted(str(column.name))}" + (
        f", row {number}" if number is not None else ""
    )


def fault(
    column: pd.Series, position: int | np.integer[Any], problem: str, kind: type[InputError] = InputError
) -> InputError:
    return kind(f"{place(column, position)}: {quoted(str(column.iloc[int(position)]))} {problem}.")
