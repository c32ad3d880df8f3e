"""A column's cells as numbers, texts, categories or keys, whichever type the file gave them."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.errors import InputError
from whichauc.tables.frames import as_texts, decoded, fault, place
from whichauc.tables.numbers import BadCell, parse_numbers
from whichauc.tables.text import WRAPPED, is_number, natural, plain, tidy

_ZERO_PADDED = re.compile(r"\s*0\d+\s*")


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct values in natural order: as first written, and in plain spelling."""

    codes: Ints
    names: tuple[str, ...]
    keys: tuple[str, ...]

    def rows_with(self, keys: Collection[str]) -> Bools:
        return np.array([key in keys for key in self.keys], dtype=bool)[self.codes]


def arrow(column: pd.Series) -> pa.ChunkedArray:
    if isinstance(column.array, pd.arrays.ArrowExtensionArray):
        return decoded(column.array.__arrow_array__())
    if not isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        with suppress(pa.ArrowException, TypeError, OverflowError, UnicodeError):  # a mixture of types
            cells = pa.array(column, from_pandas=True)
            return decoded(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))
    return as_texts(column)


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def numbers(column: pd.Series) -> Floats:
    """NaN where a cell is missing. Any other text is an error."""
    cells = arrow(column)
    try:
        return parse_numbers(cells)
    except BadCell as bad:
        raise fault(column, bad.row, bad.problem) from None
    except pa.ArrowException:
        raise InputError(f"{place(column)} holds {cells.type}, not numbers.") from None


def texts(column: pd.Series) -> pa.ChunkedArray:
    """Empty where a cell is missing."""
    return _as_text(arrow(column), column)


def distinct(column: pd.Series) -> tuple[Ints, pa.Array]:
    """Each row's index into the distinct cells, and those as text."""
    cells = arrow(column)
    cells = _as_text(cells, column) if pa.types.is_nested(cells.type) else cells
    encoded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    return np.asarray(encoded.indices), _as_text(encoded.dictionary, column)


def commonest(column: pd.Series, most: int, counts: Ints | None = None) -> dict[str, int]:
    """Its `most` commonest cells as text, and how often each occurs. A row may stand for `counts` rows."""
    codes, cells = distinct(column)
    totals = np.bincount(codes, counts, len(cells)).astype(np.int64)
    top = np.argsort(-totals, kind="stable")[:most]
    return dict(zip(cells.take(top).to_pylist(), totals[top].tolist(), strict=True))


def levels(column: pd.Series) -> Levels:
    return levels_of(*distinct(column))


def levels_of(codes: Ints, cells: pa.Array) -> Levels:
    written = cells.to_pylist()
    keys = [plain(text) for text in written]
    # Where leading zeros are all that tells values apart, as with the stores 007 and 7, they count.
    exact = [
        text.strip() if _ZERO_PADDED.fullmatch(text) else key for text, key in zip(written, keys, strict=True)
    ]
    keys = exact if len(set(exact)) > len(set(keys)) else keys
    names = dict(zip(reversed(keys), reversed(written), strict=True))
    order = {key: index for index, key in enumerate(sorted(names, key=natural))}
    shown = tuple(key if is_number(key) else tidy(names[key]) for key in order)
    return Levels(np.array([order[key] for key in keys], dtype=np.int32)[codes], shown, tuple(order))


def identifiers(column: pd.Series) -> pa.ChunkedArray:
    """The cells as keys. Letter case and leading zeros count here, since ids can differ by no more."""
    cells = pc.utf8_trim_whitespace(texts(column))
    if any(pc.any(pc.ends_with(cells, ending)).as_py() for ending in (")", ".0")):
        return pc.replace_substring_regex(cells, rf"{WRAPPED}|^(-?\d+)\.0$", r"\1\2")
    return cells


def _as_text(cells: pa.ChunkedArray, column: pd.Series) -> pa.ChunkedArray:
    try:
        cells = cells.cast(pa.large_string())
    except pa.ArrowException:
        raise InputError(f"{place(column)} holds {cells.type}, not single values.") from None
    return cells.fill_null("") if cells.null_count else cells
