"""What pandas makes of each column, if that is certain to be what whichauc made of it.

Every cell of the file is looked at, also in rows that --where leaves out, since one can change the type.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.errors import InputError
from whichauc.model.rows_pandas import GAPS
from whichauc.recipes.text import NotPlain
from whichauc.tables.column import Column
from whichauc.text import MISSING, plain

Kind = Literal["text", "number", "boolean"]

_WHOLE = r"^(-?(0|[1-9]\d{0,14})(\.0)?)?$"
_BOOLEANS = ({"True", "False"}, {"TRUE", "FALSE"}, {"true", "false"})
# What pandas takes for a gap, by default and in any column.
_PANDAS_GAPS = r"(?i)^(-?nan|n/?a|null|none|<na>|#n/?a.*|-?1\.#(ind|qnan))$"
_WORDS = r"^(\pL.*)?$"
_VALUES = r"(?i)^(true|false|inf|infinity)\s*$"


@dataclass
class PandasColumn:
    values: Column
    # None in a text file.
    dtype: Any

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        return self.values.cells

    @cached_property
    def distinct(self) -> pa.Array:
        """As text, and empty for a gap."""
        return pc.unique(self.cells).cast(pa.large_string()).fill_null("")

    @cached_property
    def stored(self) -> Kind | None:
        """In a file that has types. pandas's nullable types compare in a way of their own."""
        kind, dtype = self.cells.type, self.dtype
        if self.values.is_text:
            is_nullable = getattr(dtype, "na_value", None) is pd.NA
            return None if is_nullable or isinstance(dtype, pd.CategoricalDtype) else "text"
        if not isinstance(dtype, np.dtype):
            return None
        if pa.types.is_boolean(kind):
            return None if self.cells.null_count else "boolean"
        return "number" if dtype.kind in "iuf" else None

    @cached_property
    def numbers(self) -> pa.ChunkedArray | None:
        """None unless pandas gets the same, or their order in float32, which whichauc reads as text."""
        if self.dtype is not None:
            is_usual = self.stored == "number" and self.dtype != np.float16
            return self.cells if is_usual and _are_small(self.cells) else None
        for gaps in ([], GAPS):
            with suppress(pa.ArrowInvalid):
                cells = (
                    pc.if_else(pc.is_in(self.cells, pa.array(gaps)), None, self.cells) if gaps else self.cells
                )
                numbers = cells.cast(pa.float64())
                if _are_small(numbers) and not pc.any(pc.is_nan(numbers)).as_py():
                    return numbers
        return None

    @cached_property
    def has_many_digits(self) -> bool:
        """As numbers in a text file: too many for pandas before 3.1, which would change the last."""
        longest = pc.max(pc.binary_length(self.cells)).as_py()
        if not len("1e-9") <= longest <= 15:
            return bool(longest > 15)
        sizes = np.abs(np.asarray(self.numbers))
        return bool(((sizes > 0) & (sizes < 1e-7)).any())

    @cached_property
    def is_whole(self) -> bool:
        return self.numbers is not None and not (np.asarray(self.numbers) % 1 > 0).any()

    @cached_property
    def is_time(self) -> bool:
        """Typed, or in ISO form; to the microsecond, which is all that whichauc keeps."""
        cells = self.cells
        if isinstance(self.dtype, pd.ArrowDtype | pd.CategoricalDtype):
            return False
        if self.values.is_text:
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
        for zone in (None, "UTC"):
            with suppress(pa.ArrowException):
                years = pc.min_max(pc.year(cells.cast(pa.timestamp("us", zone)))).as_py()
                return bool(years["min"] and years["min"] > 1677 and years["max"] < 2262)  # pandas 2's range
        return False

    @cached_property
    def kind(self) -> Kind:
        """As a column of labels or groups."""
        if self.dtype is not None:
            if self.stored is None or (self.stored == "number" and self.numbers is None):
                raise NotPlain
            return self.stored
        if _all(self.distinct, _WHOLE):
            return "number"
        few = set(self.distinct[:3].to_pylist())
        return "boolean" if any(few <= pair for pair in _BOOLEANS) else "text"

    @cached_property
    def needs_dtype(self) -> bool:
        """As text in a text file: whether pandas could take some cells for numbers or for true and false."""
        return not _all(self.distinct, _WORDS) or _any(self.distinct, _VALUES)

    @cached_property
    def looks_missing(self) -> bool:
        """As text in a text file: whether pandas would take a cell such as NA for a gap."""
        return _any(self.distinct, _PANDAS_GAPS)

    @cached_property
    def spellings(self) -> dict[str, Any]:
        """From each value's plain spelling to the cell as pandas holds it. None may be spelt in two ways."""
        texts = [text for text in self.distinct.to_pylist() if text]
        found = {plain(text): _as_held(text, self.kind) for text in texts}
        if len(found) < len(texts) or found.keys() & MISSING:
            raise NotPlain
        return found

    @cached_property
    def is_grouping(self) -> bool:
        """Whether different cells are different groups, however whichauc compares them; none is missing."""
        with suppress(InputError):
            cells = len(self.values.distinct[1])
            return (
                cells == len(self.values.keys) == self.values.id_codes.max() + 1
                and not self.values.missing.any()
            )
        return False


def _as_held(text: str, kind: Kind) -> str | float | bool:
    if kind != "number":
        return text if kind == "text" else text.lower() == "true"
    return int(number) if (number := float(text)).is_integer() else number


def _are_small(numbers: pa.ChunkedArray) -> bool:
    """Finite, and so small that whole numbers are exact as floats."""
    return all(abs(end or 0) < 2**53 for end in pc.min_max(numbers).as_py().values())


def _all(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def _any(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())
