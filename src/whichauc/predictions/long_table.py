"""A table with a row for each case and model, as one with a column for each model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from whichauc.compute.arrays import Floats, Ints
from whichauc.errors import InputError, KeysDiffer
from whichauc.model.config import DataOptions
from whichauc.predictions.checks import Checks
from whichauc.predictions.key_match import case_keys
from whichauc.predictions.request import Request
from whichauc.predictions.roles.layout import Layout, find_layout
from whichauc.predictions.validation import ValidRows
from whichauc.tables.column import Column
from whichauc.tables.frames import fault, file_of, find_column, fits, get_column, place, with_columns
from whichauc.text import BLANK, counted, listing, quoted, suggestion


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
    # Validated while it is long, so that a fault is reported in its own row.
    scores, notes = checked_scores(frame, layout, options)
    is_complete = ~np.isnan(scores[rows, 0]).any(axis=1)
    shared = (*layout.labels, options.weight, options.fold, options.group, *request.reserved)
    for name in (name for name in shared if name and find_column(frame, name)):
        _refuse_disagreement(get_column(frame, name, ""), rows[is_complete], keys, name == options.weight)
    wide = without_scores(frame.drop(columns=column.name), layout).iloc[rows.min(axis=1)]
    by_model = {model: scores[own] for model, own in zip(names, rows.T, strict=True)}
    return with_models(wide, layout, by_model, str(column.name), notes)


def checked_scores(frame: pd.DataFrame, layout: Layout, options: DataOptions) -> tuple[Floats, list[str]]:
    """A line for each row, with NaN for an incomplete one; and notes."""
    if layout.is_totals:
        raise InputError(f"{file_of(frame)} holds totals, which do not say how each model scored a case.")
    valid = ValidRows(frame, layout, options.model_copy(update={"lower_is_positive": False}), Checks())
    valid.checks.conclude(frame, layout, options)
    width = len(next(iter(layout.scores.values())))
    scores = np.full((len(frame), width), np.nan)
    scores[slice(None) if valid.kept is None else valid.kept] = valid.evaluation().scores.reshape(-1, width)
    return scores, valid.notes


def without_scores(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    return frame.drop(columns=[*next(iter(layout.scores.values())), *layout.hard, *layout.margins.values()])


def with_models(
    cases: pd.DataFrame, layout: Layout, scores: Mapping[str, Floats], prefix: str, notes: Sequence[str]
) -> tuple[pd.DataFrame, Layout]:
    """`layout` is that of one model. A model that is named like a column gets the prefix."""
    columns, added, titles = next(iter(layout.scores.values())), dict[str, Floats](), {}
    for model, own in scores.items():
        title = f"{prefix} {model}" if find_column(cases, model) else model
        titles[model] = [f"{title}: {name}" for name in columns] if columns[1:] else [title]
        added |= dict(zip(titles[model], own.T, strict=True))
    layout = replace(
        layout,
        scores=titles,
        compared=len(titles),
        hard=[],
        margins={},
        model_names=[],
        notes=[*layout.notes, *notes],
    )
    return with_columns(cases, [cases, pd.DataFrame(added, cases.index)]), layout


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
