"""NumPy files, and the frames and arrays that the Python call accepts."""

import io
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whichauc.errors import InputError
from whichauc.tables.files import check_limit, reading
from whichauc.tables.frames import from_arrow, labelled, noting
from whichauc.text import listing, quoted

IsKnown = Callable[[str], bool]


def read(data: bytes, file: str, is_known: IsKnown) -> pd.DataFrame:
    arrays, pickled = {}, []
    with reading(file, ValueError, MemoryError):
        is_one = data.startswith(b"\x93NUMPY")
        archive = None if is_one else np.load(io.BytesIO(data), allow_pickle=False)
        for name in archive or ["array"]:
            try:
                arrays[name] = archive[name] if archive else np.load(io.BytesIO(data), allow_pickle=False)
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                pickled.append(name)
    if pickled and (not arrays or any(map(is_known, pickled))):
        raise InputError(
            f"{file} holds pickled objects in {listing(pickled)}, which are never opened. Save plain arrays."
        )
    if is_one and arrays["array"].dtype.names:
        arrays = {name: arrays["array"][name] for name in arrays["array"].dtype.names}
    notes = [f"Left out {listing(pickled)}: pickled objects are never opened."] if pickled else []
    return noting(from_mapping(arrays, file, is_known, strict=False), *notes)


def from_object(source: Any, is_known: IsKnown) -> pd.DataFrame:
    if isinstance(source, tuple) and len(source) in (2, 3):
        source = dict(zip(("label", "score", "weight"), source, strict=False))
    if isinstance(source, Mapping):
        return from_mapping(source, "the arrays", is_known)
    if isinstance(source, pd.DataFrame):
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        return labelled(source, "the DataFrame", [str(name) for name in source.columns])
    if isinstance(source := collected(source), pa.Table):
        return from_arrow(source, "the table")
    raise InputError(
        f"Cannot read predictions from a {type(source).__name__}. "
        "Pass a path, a DataFrame, a dict of arrays, or the tuple (labels, scores)."
    )


def collected(source: Any) -> Any:
    """An Arrow table for whatever offers a stream of rows, and anything else as it is."""
    is_lazy = hasattr(type(source), "collect_schema") and hasattr(source, "collect")  # as in Polars
    if isinstance(source, pd.DataFrame | pd.Series) or not (is_lazy or hasattr(source, "__arrow_c_stream__")):
        return source
    # Each producer has errors of its own.
    with reading(f"the {type(source).__name__}", Exception):
        return pa.table(source.collect() if is_lazy and not hasattr(source, "__arrow_c_stream__") else source)


def from_mapping(given: Mapping[Any, Any], file: str, is_known: IsKnown, strict: bool = True) -> pd.DataFrame:
    """Unless strict, entries of another length than the predictions, such as a threshold, are left out."""
    arrays = {str(name): _array(values, str(name), file) for name, values in given.items()}
    lengths = {name: len(array) for name, array in arrays.items() if array.ndim in (1, 2)}
    if not lengths:
        raise InputError(f"There is no array of one or two dimensions in {file}.")
    named = {name: length for name, length in lengths.items() if is_known(name)}
    rows = Counter(sorted((named or lengths).values(), reverse=True)).most_common(1)[0][0]
    left_out = [name for name in arrays if lengths.get(name) != rows]
    if left_out and (strict or sum(length == rows for length in named.values()) < min(len(named), 2)):
        shapes = ", ".join(f"{quoted(name)} is {array.shape}" for name, array in arrays.items())
        raise InputError(f"The shapes in {file} do not agree: {shapes}.")
    indexes = [array.index for array in arrays.values() if hasattr(array, "iloc")]
    if any(not index.equals(indexes[0]) and index.isin(indexes[0]).all() for index in indexes):
        raise InputError("The Series have the same index in different orders. Align them, or pass arrays.")
    blocks = [_block(name, array, file) for name, array in arrays.items() if name not in left_out]
    frame = pd.concat(blocks, axis=1)
    other = [name for name in left_out if name in lengths]
    notes = [f"Left out {listing(other)}, of another length."] if other else []
    return noting(labelled(frame, file, frame.columns.tolist()), *notes)


def _array(values: Any, name: str, file: str) -> Any:
    if hasattr(values, "iloc"):
        return values
    try:
        array = values if np.ma.isMaskedArray(values) else np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot read {quoted(name)} in {file} as an array: {error}") from None
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _block(name: str, array: Any, file: str) -> pd.DataFrame:
    """A matrix gives a column for each of its own."""
    check_limit("columns", array.shape[1] if array.ndim == 2 else 1, file)
    with reading(f"{quoted(name)} in {file}", ValueError, TypeError):
        block = pd.DataFrame(array, copy=False).reset_index(drop=True)
    names = [f"{name}[{title}]" for title in block.columns]
    return block.set_axis([name] if len(names) == 1 else names, axis=1)
