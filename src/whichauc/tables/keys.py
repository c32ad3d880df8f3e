"""Gives equal keys one code, however each of two files spells them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from whichauc.compute.arrays import Ints
from whichauc.tables.column import Column, are_no_ids
from whichauc.text import quoted

NO_KEY = -1


class SharedKeys(NamedTuple):
    # For the first file's rows and then the second's.
    codes: Ints
    # Where it took more than trimming to make the keys equal.
    notes: tuple[str, ...]


def shared_keys(first: Sequence[pd.Series], second: Sequence[pd.Series]) -> SharedKeys:
    """A key of several columns is missing only where all of them are."""
    parts = [_shared(Column(ours), Column(theirs)) for ours, theirs in zip(first, second, strict=True)]
    codes = parts[0].codes
    if parts[1:]:
        is_blank = np.logical_and.reduce([part.codes == NO_KEY for part in parts])
        codes = np.where(is_blank, NO_KEY, joint_codes([part.codes for part in parts]))
    return SharedKeys(codes, tuple(note for part in parts for note in part.notes))


def joint_codes(columns: Sequence[NDArray[Any]]) -> Ints:
    """One code from 0 for each combination of values."""
    codes, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        is_coded = column.dtype.kind == "i" and 0 <= column.min(initial=0) <= column.max(initial=0) < len(
            column
        )
        own = column if is_coded else pd.factorize(column, use_na_sentinel=False)[0]
        width = int(own.max(initial=0)) + 1
        if size * width >= 2**63:
            codes, size = pd.factorize(codes)[0], len(codes)
        codes *= width
        codes += own
        size *= width
    return pd.factorize(codes)[0]


def _shared(first: Column, second: Column) -> SharedKeys:
    if first.whole_ids is not None and second.whole_ids is not None:
        both = np.concatenate([first.whole_ids, second.whole_ids])
        is_dense = int(both.max()) - int(both.min()) < 2 * len(both)
        return SharedKeys(both - both.min() if is_dense else np.unique(both, return_inverse=True)[1], ())
    if (ours := first.seconds("UTC")) is not None and (theirs := second.seconds("UTC")) is not None:
        return SharedKeys(pd.factorize(np.concatenate([ours, theirs]))[0], ())
    texts = pa.chunked_array([*first.ids.chunks, *second.ids.chunks], pa.large_string())
    encoded = pc.dictionary_encode(texts).combine_chunks()
    codes, distinct = np.asarray(encoded.indices).astype(np.int64), encoded.dictionary
    present = [np.bincount(own, minlength=len(distinct)) > 0 for own in np.split(codes, [len(first)])]
    merged, notes = np.arange(len(distinct)), []
    alone = [_loosely(distinct.filter(present[side] & ~present[1 - side])) for side in (0, 1)]
    if (example := pc.index(pc.is_in(*alone), True).as_py()) >= 0:
        loose = np.asarray(pc.dictionary_encode(_loosely(distinct)).indices).astype(np.int64)
        if all(np.bincount(loose[own]).max() == 1 for own in present):
            kind = "leading zeros" if alone[0][example].as_py().isdigit() else "letter case"
            merged, notes = loose, [f"Keys in {quoted(first.name)} were matched regardless of {kind}."]
    merged[are_no_ids(distinct)] = NO_KEY
    return SharedKeys(merged[codes], tuple(notes))


def _loosely(keys: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_lower(keys), r"^\+?0*(\d+)(\.0+)?$", r"\1")
