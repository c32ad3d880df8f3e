"""A table for each model, joined by key into one with a column for each model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from whichauc import names
from whichauc.compute.arrays import Bools
from whichauc.errors import InputError, KeysDiffer
from whichauc.predictions.key_match import KeyMatch
from whichauc.predictions.long_table import checked_scores, with_models, without_scores
from whichauc.predictions.predicted_classes import laid_out
from whichauc.predictions.request import Request
from whichauc.predictions.roles.layout import Layout
from whichauc.predictions.rules.selector import Selector
from whichauc.tables.column import Column
from whichauc.tables.frames import fault, file_of, find_column, fits, get_column, noting, with_columns
from whichauc.text import counted, listing, plain, quoted, spellings_of

_SAME_CASES = ". Models are compared on the same cases, so score the rest, or leave them out with --where"


def on_same_cases(frames: Mapping[str, pd.DataFrame], request: Request) -> dict[str, pd.DataFrame]:
    """The models that are asked for, each with its rows in the order of the first's."""
    if unknown := [name for name in request.models if name not in frames]:
        raise InputError(
            f"There is no file for the model {quoted(unknown[0])}; there are {listing(frames)}. To name the "
            "column of scores, pass --score."
        )
    frames = {name: frames[name] for name in request.models or frames}
    (champion, first), *others = frames.items()

    def can_select(frame: pd.DataFrame) -> bool:
        return bool(request.options.where) and all(
            find_column(frame, name) for name in request.rules[0].columns
        )

    is_selected = can_select(first)
    aligned = {champion: _selected(first, request) if is_selected else first}
    for model, frame in others:
        frame = _selected(frame, request) if is_selected and can_select(frame) else frame
        match = KeyMatch(aligned[champion], frame, request.keys)
        match.refuse_repeats(0)
        match.refuse_repeats(1)
        # Its other rows may be those that the filter took from the first.
        if (match.rows < 0).any() or can_select(frame) or not is_selected:
            match.refuse_unmatched(_SAME_CASES)
        aligned[model] = noting(frame.iloc[match.rows], *match.without_keys.attrs["notes"])
        aligned[champion] = _with_lacking(aligned[champion], aligned[model], request.has_role)
    return aligned


def _with_lacking(first: pd.DataFrame, other: pd.DataFrame, is_wanted: Callable[[str], bool]) -> pd.DataFrame:
    lacking = [name for name in other.columns if is_wanted(name) and not find_column(first, name)]
    return with_columns(first, [first, other[lacking].set_axis(first.index)]) if lacking else first


def _selected(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    selector = Selector(frame, request.options)
    if not len(rows := selector.rows(request.rules[0])):
        raise selector.nothing_selected(request.rules[0])
    return frame.iloc[rows]


def side_by_side(
    first: pd.DataFrame, frames: Mapping[str, pd.DataFrame], request: Request, truth: Sequence[str]
) -> tuple[pd.DataFrame, Layout]:
    """`first` is the first of `frames` with its labels. The cases keep its other columns."""
    request, (champion, *others) = replace(request, models=()), frames
    options = request.options
    # --score names the column in the files that have it.
    wanted = options.score or ""
    has_score = {model: any(fits(wanted, name) for name in each.columns) for model, each in frames.items()}

    def of_file(model: str) -> Request:
        is_named = has_score[model] or not any(has_score.values())
        return request if is_named else replace(request, options=options.model_copy(update={"score": None}))

    scored, layout, _ = laid_out(first, of_file(champion), truth)
    found, notes = checked_scores(scored, layout, options)
    cases, scores = without_scores(scored, layout), {champion: found}
    taken = [f"{champion} is {quoted(next(iter(layout.scores)))} in {file_of(first)}"]
    for model in others:
        own = _with_shared_columns(frames[model], cases, layout.labels, request)
        own, its, _ = laid_out(own, replace(of_file(model), selections=(), reserved=()), layout.labels)
        if set(its.classes) != set(layout.classes):
            raise InputError(f"{file_of(own)} and {file_of(first)} do not have scores for the same classes.")
        found, more = checked_scores(own, its, options)
        scores[model] = found[:, [list(its.classes).index(key) for key in layout.classes] or [0]]
        cases = _with_lacking(cases, without_scores(own, its), bool)
        notes += [*own.attrs["notes"], *more]
        taken.append(f"{model} is {quoted(next(iter(its.scores)))} in {file_of(own)}")
    return with_models(cases, layout, scores, "model", [f"Models: {'; '.join(taken)}.", *notes])


def _with_shared_columns(
    frame: pd.DataFrame, cases: pd.DataFrame, labels: Sequence[str], request: Request
) -> pd.DataFrame:
    """The labels, weights and so on are the first file's. A file that has them too has to agree."""
    shared = [get_column(cases, name, "") for name in dict.fromkeys([*labels, *request.roles.values()])]
    own_names = {str(each.name): find_column(frame, str(each.name)) for each in shared}
    if len(labels) == 1 and not own_names[labels[0]]:  # as y_true is, beside label
        own_names[labels[0]] = next((name for name in frame.columns if names.label_rank(name) > 2), None)
    for ours in shared:
        name, is_weight = (
            own_names[str(ours.name)],
            plain(str(ours.name)) == plain(request.options.weight or ""),
        )
        if name and (differs := _differs(Column(ours), Column(frame[name]), is_weight)).any():
            problem = (
                f"differs from {file_of(cases)} for the same case. The files disagree on "
                f"{counted(differs.sum(), 'case')}, and must agree on all; whichauc diff shows which"
            )
            raise fault(frame[name], differs.argmax(), problem, KeysDiffer)
    own = frame.drop(columns=list(filter(None, own_names.values())))
    return with_columns(frame, [own, *(each.set_axis(frame.index) for each in shared)])


def _differs(ours: Column, theirs: Column, is_weight: bool) -> Bools:
    if is_weight:  # which one file may hold as float32
        return ~np.isclose(ours.numbers, theirs.numbers, rtol=1e-6, atol=0, equal_nan=True)
    # One file's True is the other's 1.
    first, second = (
        np.array([min(spellings_of(key)) for key in each.levels.keys])[each.levels.codes]
        for each in (ours, theirs)
    )
    return np.asarray(first != second)
