"""Cells as codes into their distinct values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Ints

_SAMPLE = 10_000


def encoded(cells: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Each row's index into the distinct cells, which are in the order in which they first appear."""
    is_long_text = pa.types.is_large_string(cells.type) and len(cells) > 10 * _SAMPLE and not cells.null_count
    if is_long_text and _all_differ(cells[:_SAMPLE]) and _all_differ(cells):
        return np.arange(len(cells), dtype=np.int32), cells.combine_chunks()
    found = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    return np.asarray(found.indices), found.dictionary


def _all_differ(texts: pa.ChunkedArray) -> bool:
    """True only if they do. Ids hash slowly, but their last eight bytes sort quickly, and few are shared."""
    padded = pc.ascii_lpad(texts, 8).cast(pa.large_binary())
    endings = pc.binary_slice(padded, -8).cast(pa.binary(8)).combine_chunks()
    numbers = np.frombuffer(endings.buffers()[1], np.uint64, len(texts))
    ordered = np.sort(numbers)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    if 100 * len(shared) > len(texts):
        return False
    alike = texts.filter(pc.is_in(numbers, pa.array(shared)))
    return len(pc.unique(alike)) == len(alike)
