"""Between Arrow and NumPy. Arrow's own conversions import pandas, which takes longer than a small audit."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Cells: TypeAlias = Any  # an Arrow array, whole or in chunks; pyarrow ships no types


def whole(cells: Cells) -> Cells:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def to_numpy(cells: Cells, null: Any = None) -> NDArray[Any]:
    if pa.types.is_boolean(cells.type):
        return to_numpy(cells.cast(pa.uint8()), 0).view(np.bool_)
    cells = whole(cells.fill_null(null) if cells.null_count else cells)
    kind = "f" if pa.types.is_floating(cells.type) else "i" if pa.types.is_signed_integer(cells.type) else "u"
    dtype = np.dtype(f"{kind}{cells.type.bit_width // 8}")
    if not len(cells):
        return np.empty(0, dtype)
    return np.frombuffer(cells.buffers()[1], dtype, len(cells), cells.offset * dtype.itemsize)


def from_numpy(values: NDArray[Any]) -> Cells:
    """For integers and floats."""
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def from_texts(texts: list[str]) -> Cells:
    return pa.array(texts, pa.large_string())


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))
