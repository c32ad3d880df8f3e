"""Gives equal keys one code, however each file spells them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Ints
from whichauc.reconcile.pairing import NO_KEY
from whichauc.reconcile.sides import seconds
from whichauc.tables import columns
from whichauc.tables.text import MISSING, quoted

BLANKS = [*{spell(text) for text in MISSING for spell in (str.lower, str.upper, str.title)}, "NaN", "NaT"]


def shared_codes(first: pd.Series, second: pd.Series) -> tuple[Ints, str | None]:
    """Also a note, if it took more than trimming to make the keys equal."""
    if (left := _integers(first)) is not None and (right := _integers(second)) is not None:
        both = np.concatenate([left, right])
        is_dense = int(both.max()) - int(both.min()) < 2 * len(both)
        return both - both.min() if is_dense else pd.factorize(both)[0], None
    if (ours := seconds(first, "UTC")) is not None and (theirs := seconds(second, "UTC")) is not None:
        return pd.factorize(np.concatenate([ours, theirs]))[0], None
    chunks = [chunk for column in (first, second) for chunk in spelt_keys(column).chunks]
    encoded = pc.dictionary_encode(pa.chunked_array(chunks, pa.large_string())).combine_chunks()
    codes, distinct = np.asarray(encoded.indices).astype(np.int64), encoded.dictionary
    present = [np.bincount(own, minlength=len(distinct)) > 0 for own in np.split(codes, [len(first)])]
    merged, note = np.arange(len(distinct)), None
    alone = [_loosely(distinct.filter(present[side] & ~present[1 - side])) for side in (0, 1)]
    if (example := pc.index(pc.is_in(*alone), True).as_py()) >= 0:
        loose = np.asarray(pc.dictionary_encode(_loosely(distinct)).indices).astype(np.int64)
        if all(np.bincount(loose[own]).max() == 1 for own in present):
            kind = "leading zeros" if alone[0][example].as_py().isdigit() else "letter case"
            merged, note = loose, f"Keys in {quoted(str(first.name))} were matched regardless of {kind}."
    merged[np.asarray(pc.is_in(distinct, pa.array(BLANKS, pa.large_string())))] = NO_KEY
    return merged[codes], note


def _integers(column: pd.Series) -> Ints | None:
    """Several times faster to match than text, and the same if none is missing or has leading zeros."""
    cells = columns.arrow(column)
    if columns.is_text(cells):
        zeros = cells.filter(pc.starts_with(cells, "0"))
        if pc.any(pc.not_equal(zeros, "0")).as_py():
            return None
    elif not pa.types.is_integer(cells.type):
        return None
    try:
        cells[:100].cast(pa.int64())  # so that text fails at once
        return None if cells.null_count else np.asarray(cells.cast(pa.int64()))
    except pa.ArrowInvalid:
        return None


def spelt_keys(column: pd.Series) -> pa.ChunkedArray:
    cells = columns.arrow(column)
    if pa.types.is_floating(cells.type):  # whole numbers that a gap made floats, which Arrow writes as 1e+15
        values = cells.to_numpy()
        if (np.isnan(values) | ((values == np.floor(values)) & (np.abs(values) <= 2**53))).all():
            column = pd.Series(values).astype("Int64")
    return columns.identifiers(column)


def _loosely(keys: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_lower(keys), r"^\+?0*(\d+)(\.0+)?$", r"\1")
