"""NumPy files, and the frames and arrays that the Python call accepts."""

import io
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from whichauc.errors import InputError
from whichauc.predictions.names import is_conventional
from whichauc.tables.arrow import Cells, from_numpy, from_texts
from whichauc.tables.field import Field
from whichauc.tables.files import reading
from whichauc.tables.limits import check_limit
from whichauc.tables.table import Table
from whichauc.tables.text import listing, quoted


def read(data: bytes, file: str) -> Table:
    with reading(file, ValueError, MemoryError):
        try:
            loaded = np.load(io.BytesIO(data), allow_pickle=False)
            arrays = {"array": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise InputError(
                f"{file} holds pickled objects, which are never opened. Save plain arrays."
            ) from None
    if isinstance(loaded, np.ndarray) and loaded.dtype.names:
        arrays = {name: loaded[name] for name in loaded.dtype.names}
    return from_mapping(arrays, file, strict=False)


def from_object(source: Any) -> Table:
    if isinstance(source, tuple) and len(source) in (2, 3):
        return from_mapping(dict(zip(("label", "score", "weight"), source, strict=False)), "the arrays")
    if isinstance(source, Mapping):
        return from_mapping(source, "the arrays")
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        names = [str(name) for name in source.columns]
        return Table.lazy("the DataFrame", names, lambda index: _cells(source.iloc[:, index]), len(source))
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        return Table.of("the table", pa.table(source))
    raise InputError(
        f"Cannot read predictions from a {type(source).__name__}. "
        "Pass a path, a DataFrame, a dict of arrays, or the tuple (labels, scores)."
    )


def from_mapping(given: Mapping[Any, Any], file: str, strict: bool = True) -> Table:
    """Unless strict, entries of another length than the predictions, such as a threshold, are left out."""
    arrays = {str(name): _array(values, str(name), file) for name, values in given.items()}
    lengths = {name: len(array) for name, array in arrays.items() if array.ndim in (1, 2)}
    if not lengths:
        raise InputError(f"There is no array of one or two dimensions in {file}.")
    named = {name: length for name, length in lengths.items() if is_conventional(name)}
    rows = Counter(sorted((named or lengths).values(), reverse=True)).most_common(1)[0][0]
    left_out = [name for name in arrays if lengths.get(name) != rows]
    if left_out and (strict or sum(length == rows for length in named.values()) < min(len(named), 2)):
        shapes = ", ".join(f"{quoted(name)} is {array.shape}" for name, array in arrays.items())
        raise InputError(f"The shapes in {file} do not agree: {shapes}.")
    indexes = [array.index for array in arrays.values() if hasattr(array, "iloc")]
    if any(not index.equals(indexes[0]) and index.isin(indexes[0]).all() for index in indexes):
        raise InputError("The Series have the same index in different orders. Align them, or pass arrays.")
    fields = [field for name in arrays if name not in left_out for field in _fields(name, arrays[name], file)]
    check_limit("columns", len(fields), file)
    notes = [name for name in left_out if name in lengths]
    table = Table(file, tuple(fields), rows)
    return replace(table, notes=(f"Left out {listing(notes)}, of another length.",)) if notes else table


def _array(values: Any, name: str, file: str) -> Any:
    if hasattr(values, "iloc"):
        return values
    try:
        return values if np.ma.isMaskedArray(values) else np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot read {quoted(name)} in {file} as an array: {error}") from None


def _fields(name: str, array: Any, file: str) -> list[Field]:
    if array.ndim == 1:
        return [Field(name, file, partial(_cells, array))]
    check_limit("columns", array.shape[1], file)
    titles = [str(title) for title in getattr(array, "columns", range(array.shape[1]))]
    positional, columns = titles == [str(i) for i in range(len(titles))], getattr(array, "iloc", array)
    return [
        Field(
            f"{name}[{title}]" if len(titles) > 1 else name,
            file,
            partial(_cells, columns[:, i]),
            1,
            positional,
        )
        for i, title in enumerate(titles)
    ]


def _cells(values: Any) -> Cells:
    if type(values) is np.ndarray and values.dtype.kind in "iuf" and values.dtype.itemsize <= 8:
        return from_numpy(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # a mixture of types
        return from_texts(["" if value is None else str(value) for value in values])
