"""Cells that hold one number per class, such as Spark's `[0.2,0.8]`, become one column per class."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.tables.column import Column
from whichauc.tables.files import check_limit
from whichauc.tables.frames import distinct_names, fault, file_of, with_columns

_BRACKETED = r"^\s*(?:\w+\()?\[+\s*([^\[\]]*?)\s*\]+(?:,.*)?\)?\s*$"


def expand_vectors(frame: pd.DataFrame, is_wanted: Callable[[str], bool]) -> pd.DataFrame:
    expanded = {name: parts for name in frame.columns if is_wanted(name) and (parts := _parts(frame[name]))}
    if not expanded:
        return frame
    columns = [part for name in frame.columns for part in expanded.get(name) or [frame[name]]]
    frame = with_columns(frame, columns)
    return frame.set_axis(pd.Index(distinct_names(frame.columns.tolist()), dtype=object), axis=1)


def _parts(column: pd.Series) -> list[pd.Series]:
    lists = _lists(column)
    lengths = np.zeros(0) if lists is None else np.asarray(pc.list_value_length(lists).fill_null(0))
    if lists is None or not lengths.any():
        return []
    size = int(lengths[np.argmax(lengths > 0)])
    check_limit("classes", size, file_of(column))
    if (uneven := (lengths != size) & (lengths > 0)).any():
        raise fault(column, uneven.argmax(), f"does not have {size} numbers, as the first row does")
    cells, filled = pc.list_flatten(lists), lengths > 0
    # For each entry of a row, its position among all cells.
    positions = np.arange(len(cells)).reshape(-1, size)
    names = [f"{column.name}[{index}]" for index in range(size)] if size > 1 else [str(column.name)]
    if pa.types.is_struct(cells.type):
        if {part.name for part in cells.type} != {"label", "prob"}:
            return []
        # BigQuery ML names the class in each entry, and orders the entries by probability.
        codes, classes = pd.factorize(np.asarray(pc.struct_field(cells, "label")), sort=True)
        positions = np.take_along_axis(positions, codes.reshape(-1, size).argsort(axis=1), axis=1)
        if (odd := (codes[positions] != np.arange(size)).any(axis=1)).any():
            raise fault(column, np.flatnonzero(filled)[odd.argmax()], "does not list every class once")
        cells, names = pc.struct_field(cells, "prob"), [f"{column.name}_{name}" for name in classes]
    rows = np.cumsum(filled) - 1
    parts = (cells.take(pa.array(own[rows], mask=~filled)) for own in positions.T)
    return [
        pd.Series(pd.arrays.ArrowExtensionArray(part), column.index, name=name)
        for name, part in zip(names, parts, strict=True)
    ]


def _lists(column: pd.Series) -> pa.ChunkedArray | None:
    if column.dtype.kind in "iufb":
        return None
    whole = Column(column)
    cells = whole.cells
    kind = cells.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return cells
    if pa.types.is_struct(kind) and [part.name for part in kind] == ["type", "size", "indices", "values"]:
        if (sparse := pc.index(pc.struct_field(cells, "type"), 0).as_py()) >= 0:
            raise fault(column, sparse, "is a sparse vector; save it through vector_to_array")
        return pc.struct_field(cells, "values")
    if whole.is_text and any(re.match(_BRACKETED, text or "") for text in cells.slice(0, 20).to_pylist()):
        inside = pc.replace_substring_regex(whole.texts, _BRACKETED, r"\1")
        inside = pc.if_else(pc.match_substring_regex(inside, r"(?i)^\s*(|nan?|null|none)\s*$"), None, inside)
        return pc.split_pattern_regex(inside, r"\s*[,;]\s*|\s+")
    return None
