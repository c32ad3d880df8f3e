"""Rows that a key brings together: labels from a second file, and a table with a row per case and model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Floats, Ints
from whichauc.errors import InputError, KeysDiffer
from whichauc.predictions.checks import Checks
from whichauc.predictions.request import Request
from whichauc.predictions.roles.layout import Layout, find_layout
from whichauc.predictions.validation import ValidRows
from whichauc.tables.column import Column
from whichauc.tables.frames import (
    are_positions,
    fault,
    file_of,
    find_column,
    fits,
    get_column,
    noting,
    place,
    with_columns,
)
from whichauc.tables.keys import shared_keys
from whichauc.text import BLANK, counted, listing, plain, quoted, suggestion, words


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


def pivot(
    frame: pd.DataFrame, request: Request, truth: Sequence[str], unread: Sequence[str]
) -> tuple[pd.DataFrame, Layout]:
    """Each case keeps the other columns of its first row, so the order of the models changes nothing."""
    options = request.options
    column = get_column(frame, options.model_column or "", "--model-column")
    names, models = _models(column, request.models)
    if (models < 0).any():
        frame, models = frame[models >= 0], models[models >= 0]
    keys = case_keys(frame, request.keys)
    rows = _rows_by_case(keys, models, names)
    layout = find_layout(frame, replace(request, models=()), truth, unread)
    if layout.is_totals:
        raise InputError(f"{file_of(frame)} holds totals, which do not say how each model scored a case.")
    # Validated while it is long, so that a fault is reported in its own row.
    valid = ValidRows(frame, layout, options.model_copy(update={"lower_is_positive": False}), Checks())
    valid.checks.conclude(frame, layout, options)
    columns = next(iter(layout.scores.values()))
    scores = np.full((len(frame), len(columns)), np.nan)
    scores[slice(None) if valid.kept is None else valid.kept] = valid.evaluation().scores.reshape(
        -1, len(columns)
    )
    is_complete = ~np.isnan(scores[rows, 0]).any(axis=1)
    shared = (*layout.labels, options.weight, options.fold, options.group, *request.reserved)
    for name in (name for name in shared if name and find_column(frame, name)):
        _refuse_disagreement(get_column(frame, name, ""), rows[is_complete], keys, name == options.weight)
    per_model = [column.name, *columns, *layout.hard, *layout.margins.values()]
    wide = frame.drop(columns=per_model).iloc[rows.min(axis=1)]
    added, titles = dict[str, Floats](), {}
    for model, own in zip(names, rows.T, strict=True):
        title = f"{column.name} {model}" if find_column(wide, model) else model
        titles[model] = [f"{title}: {name}" for name in columns] if columns[1:] else [title]
        added |= dict(zip(titles[model], scores[own].T, strict=True))
    notes = [*layout.notes, *valid.notes]
    layout = replace(
        layout, scores=titles, compared=len(names), hard=[], margins={}, model_names=[], notes=notes
    )
    return with_columns(frame, [wide, pd.DataFrame(added, wide.index)]), layout


def _models(column: pd.Series, asked: Sequence[str]) -> tuple[list[str], Ints]:
    """Those asked for, or all in the order of the file; and each row's index into them, or -1."""
    found = Column(column).levels
    if (blank := found.rows_with(BLANK)).any():
        raise InputError(f"{place(column, blank.argmax())} names no model, in {counted(blank.sum(), 'row')}.")
    in_file = pd.unique(found.codes).tolist()
    chosen = [] if asked else in_file
    for name in asked:
        fitting = [code for code in in_file if fits(name, found.names[code])]
        if not fitting:
            raise InputError(
                f"{place(column)} has no model {quoted(name)} (--model).{suggestion(name, found.names)} "
                f"Its models are {listing(found.names)}."
            )
        chosen = list(dict.fromkeys(chosen + fitting))
    positions = np.full(len(found.names), -1)
    positions[chosen] = np.arange(len(chosen))
    return [found.names[code] for code in chosen], positions[found.codes]


def _rows_by_case(keys: pd.Series, models: Ints, names: Sequence[str]) -> Ints:
    """For each case and model, the position of its row."""
    cases, distinct_cases = pd.factorize(keys)
    if (repeated := pd.Index(cases.astype(np.int64) * len(names) + models).duplicated()).any():
        raise fault(
            keys,
            repeated.argmax(),
            f"is a repeated key for the model {quoted(names[models[repeated.argmax()]])}, as in "
            f"{counted(repeated.sum(), 'row')} in all. Name more columns in --key, with commas between them",
            KeysDiffer,
        )
    if (partial := np.bincount(cases) < len(names)).any():
        lacking = len(distinct_cases) - np.bincount(models, minlength=len(names))
        each = [
            f"{quoted(name)} lacks {count:,}" for name, count in zip(names, lacking, strict=True) if count
        ]
        raise KeysDiffer(
            f"{file_of(keys)}: only some models scored {partial.sum():,} of "
            f"{counted(len(partial), 'case')}, such "
            f"as {quoted(distinct_cases[int(partial.argmax())])}: {', '.join(each[:5])}. Models "
            "are compared on the "
            "same cases, so score the rest or leave them out."
        )
    rows = np.empty((len(distinct_cases), len(names)), dtype=np.int64)
    rows[cases, models] = np.arange(len(keys))
    return rows


def _refuse_disagreement(column: pd.Series, rows: Ints, keys: pd.Series, is_number: bool) -> None:
    values = (Column(column).numbers if is_number else Column(column).levels.codes)[rows]
    if (differs := values != values[:, :1]).any():
        row = rows.ravel()[differs.argmax()]
        raise fault(
            column,
            row,
            f"differs from another model's row for the case {quoted(keys.iloc[row])}. The models disagree on "
            f"{counted(differs.any(axis=1).sum(), 'case')}, and must agree on all",
            KeysDiffer,
        )
