"""Labels from a second file, joined to the predictions by key or by position."""

import pandas as pd
import pyarrow.compute as pc

from whichauc.errors import InputError
from whichauc.predictions.key_match import KeyMatch
from whichauc.predictions.request import Request
from whichauc.predictions.unlisted import with_unlisted
from whichauc.tables.column import Column
from whichauc.tables.frames import (
    are_positions,
    file_of,
    find_column,
    noting,
    with_columns,
)
from whichauc.text import counted, plain, quoted, words


def with_labels(
    frame: pd.DataFrame, truth: pd.DataFrame, request: Request
) -> tuple[pd.DataFrame, list[str], str | None]:
    """Both files as one frame, the columns that came from the second, and what --label is called there."""
    label = request.options.label
    if request.options.unlisted:
        truth, label = with_unlisted(frame, truth, request)
    elif request.keys:
        truth = _by_key(frame, truth, request)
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
    joined.attrs["unmatched_labels"] = truth.attrs.get("unmatched", 0)
    return joined, added.columns.tolist(), label


def _by_key(frame: pd.DataFrame, truth: pd.DataFrame, request: Request) -> pd.DataFrame:
    """The labels in the order of the predictions, which in a long table repeat their keys."""
    match = KeyMatch(frame, truth, request.keys)
    if not request.options.model_column:
        match.refuse_repeats(0)
    advice = "If it lists only the positives, pass --unlisted negative"
    match.refuse_repeats(1, f". {advice}" if (match.rows < 0).any() else "")
    if lacking := int((match.rows < 0).sum()):
        advice = (
            f"So {file_of(truth)} does not list {counted(lacking, 'case')}. {advice}; "
            "to leave those cases out, --unlisted drop"
        )
    else:
        advice = "If it is meant to hold other cases too, pass --unlisted drop"
    match.refuse_unmatched(f". {advice}")
    return match.without_keys.iloc[match.rows]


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
