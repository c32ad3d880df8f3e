"""Labels from a second file."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.errors import InputError, KeysDiffer
from whichauc.tables.column import Column
from whichauc.tables.frames import (
    are_positions,
    fault,
    file_of,
    find_column,
    get_column,
    noting,
    place,
    with_columns,
)
from whichauc.tables.keys import shared_keys
from whichauc.text import counted, plain, quoted, words


def case_keys(frame: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """One text for each row, from all the columns of --key."""
    columns = [get_column(frame, key, "--key") for key in keys]
    parts = [Column(column).ids for column in columns]
    for column, part in zip(columns, parts, strict=True):
        if (empty := np.asarray(pc.binary_length(part)) == 0).any():
            raise InputError(
                f"{place(column, empty.argmax())}: the key is empty, in {counted(empty.sum(), 'row')}."
            )
    joined = (
        pc.binary_join_element_wise(*parts, pa.scalar(" | ", pa.large_string())) if parts[1:] else parts[0]
    )
    found = pd.Series(pd.arrays.ArrowExtensionArray(joined), frame.index, name=", ".join(keys))
    found.attrs = frame.attrs
    return found


def with_labels(
    frame: pd.DataFrame, truth: pd.DataFrame, keys: Sequence[str], label: str | None, is_long: bool
) -> tuple[pd.DataFrame, list[str], str | None]:
    """Both files as one frame, the columns that came from the second, and what `label` is called there."""
    if keys:
        truth = _by_key(frame, truth, keys, is_long)
    else:
        _check_positions(frame, truth)
        noting(truth, f"The labels in {file_of(truth)} were matched to the predictions by position.")
    copies, renamed = [], {}
    for name, theirs in truth.items():
        if ours := find_column(frame, str(name)):
            if truth.shape[1] > 1 and Column(frame[ours]).ids.equals(Column(theirs).ids):
                copies.append(ours)
            else:  # a submission and its solution both say `target`
                renamed[name] = f"true {name}"
                label = renamed[name] if label and plain(label) == plain(str(name)) else label
    added = truth.rename(columns=renamed).set_axis(frame.index)
    joined = noting(with_columns(frame, [frame.drop(columns=copies), added]), *truth.attrs["notes"])
    return joined, added.columns.tolist(), label


def _by_key(frame: pd.DataFrame, truth: pd.DataFrame, keys: Sequence[str], is_long: bool) -> pd.DataFrame:
    """The labels in the order of the predictions, which in a long table repeat their keys."""
    ours, theirs = case_keys(frame, keys), case_keys(truth, keys)
    shared = shared_keys(*([get_column(each, key, "--key") for key in keys] for each in (frame, truth)))
    wanted, listed = map(pd.Index, np.split(shared.codes, [len(frame)]))
    for each, codes in [(theirs, listed)] if is_long else [(ours, wanted), (theirs, listed)]:
        if (repeated := codes.duplicated()).any():
            problem = (
                f"is a repeated key, as in {counted(repeated.sum(), 'row')} in all; each must appear once"
            )
            raise fault(each, repeated.argmax(), problem, KeysDiffer)
    noting(truth, *shared.notes)
    rows = listed.get_indexer(wanted)
    unused = np.bincount(rows[rows >= 0], minlength=len(truth)) == 0
    if (rows < 0).any() or unused.any():
        column, row = (ours, rows.argmin()) if (rows < 0).any() else (theirs, unused.argmax())
        raise fault(
            column,
            row,
            f"has no match. Unmatched keys: {(rows < 0).sum():,} of {len(frame):,} in {file_of(frame)}, "
            f"and {unused.sum():,} of {len(truth):,} in {file_of(truth)}",
            KeysDiffer,
        )
    return truth.drop(columns=[get_column(truth, key, "--key").name for key in keys]).iloc[rows]


def _check_positions(frame: pd.DataFrame, truth: pd.DataFrame) -> None:
    files = file_of(frame), file_of(truth)
    if len(frame) != len(truth):
        raise InputError(
            f"{files[0]} has {counted(len(frame), 'row')} and {files[1]} has {len(truth):,}, so they "
            "cannot be matched by position. Pass --key with a column that both have."
        )
    for name, theirs in () if are_positions(truth.columns.tolist()) else truth.items():
        if (ours := find_column(frame, str(name))) and _disagree(frame[ours], theirs):
            raise InputError(
                f"{files[0]} and {files[1]} differ in {quoted(ours)}, so their rows may not be in "
                f"the same order. Pass --key {quoted(ours)}, or remove that column from one of them."
            )


def _disagree(ours: pd.Series, theirs: pd.Series) -> bool:
    left, right = Column(ours).ids, Column(theirs).ids
    if left.equals(right):
        return False
    if "id" in words(str(ours.name)):
        return True
    return len(pc.unique(left)) > 2 and bool(pc.all(pc.is_in(left, right)).as_py())
