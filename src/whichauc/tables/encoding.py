"""Cells as codes into their distinct values. Hashing text is slow, so labels and ids go round it."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Ints
from whichauc.tables.frames import converted

_MANY_ROWS, _SAMPLE = 100_000, 10_000


def encoded(cells: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Each row's index into the distinct cells, which are in the order in which they first appear."""
    if pa.types.is_large_string(cells.type) and len(cells) > _MANY_ROWS and not cells.null_count:
        with suppress(pa.ArrowInvalid):  # unless each cell is one letter, such as 0 or 1
            codes, letters = encoded(_as_numbers(cells, pa.uint8()))
            return codes, letters.view(pa.binary(1)).cast(cells.type)
        if _all_differ(cells[:_SAMPLE]) and _all_differ(cells):
            return np.arange(len(cells), dtype=np.int32), cells.combine_chunks()
    found = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    return np.asarray(found.indices), found.dictionary


def _as_numbers(texts: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """Each text must have as many bytes as the kind."""
    return pa.chunked_array([each.view(kind) for each in converted(texts, pa.binary(kind.byte_width)).chunks])


def _all_differ(texts: pa.ChunkedArray) -> bool:
    """True only if they do. The last eight bytes of ids sort quickly, and few are shared."""
    padded = pc.ascii_lpad(texts, 8).cast(pa.large_binary())
    endings = _as_numbers(pc.binary_slice(padded, -8), pa.uint64())
    ordered = np.sort(endings)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    if 100 * len(shared) > len(texts):
        return False
    alike = texts.filter(pc.is_in(endings, pa.array(shared)))
    return len(pc.unique(alike)) == len(alike)
