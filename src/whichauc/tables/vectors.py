"""Cells that hold one number per class, such as Spark's `[0.2,0.8]`, become one column per class."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.tables.arrow import Cells, is_text, to_numpy, whole
from whichauc.tables.field import Field
from whichauc.tables.limits import check_limit
from whichauc.tables.table import Table

_BRACKETED = r"^\s*(?:\w+\()?\[+\s*([^\[\]]*?)\s*\]+(?:,.*)?\)?\s*$"


def expand_vectors(table: Table, is_wanted: Callable[[str], bool]) -> Table:
    fields = [
        part for field in table.fields for part in (_parts(field) if is_wanted(field.name) else [field])
    ]
    return replace(table, fields=tuple(fields))


def _parts(field: Field) -> list[Field]:
    lists = _lists(field)
    if lists is None:
        return [field]
    lengths = to_numpy(pc.list_value_length(lists), 0)
    size = int(lengths[np.argmax(lengths > 0)]) if len(lengths) else 0
    if not size:
        return [field]
    check_limit("classes", size, field.file)

    def fetch(index: int) -> Cells:
        if (uneven := (lengths != size) & (lengths > 0)).any():
            raise field.fault(int(uneven.argmax()), f"does not have {size} numbers, as the first row does")
        return pc.list_element(pc.if_else(lengths > 0, lists, None), index)

    if size == 1:
        return [replace(field, fetch=partial(fetch, 0))]
    return [
        replace(field, name=f"{field.name}[{i}]", fetch=partial(fetch, i), positional=True)
        for i in range(size)
    ]


def _lists(field: Field) -> Cells | None:
    cells, kind = field.cells, field.cells.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return whole(cells)
    if pa.types.is_struct(kind) and [part.name for part in kind] == ["type", "size", "indices", "values"]:
        if (sparse := to_numpy(pc.equal(pc.struct_field(cells, "type"), 0))).any():
            raise field.fault(int(sparse.argmax()), "is a sparse vector; save it through vector_to_array")
        return whole(pc.struct_field(cells, "values"))
    if is_text(cells) and any(re.match(_BRACKETED, text or "") for text in cells.slice(0, 20).to_pylist()):
        inside = pc.replace_substring_regex(field.texts, _BRACKETED, r"\1")
        inside = pc.if_else(pc.match_substring_regex(inside, r"(?i)^\s*(|nan?|null|none)\s*$"), None, inside)
        return whole(pc.split_pattern_regex(inside, r"\s*[,;]\s*|\s+"))
    return None
