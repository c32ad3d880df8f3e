"""A file for each model, as one table with a column for each model."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whichauc import names
from whichauc.compute.arrays import Bools
from whichauc.errors import InputError, KeysDiffer
from whichauc.model.config import AuditConfig
from whichauc.predictions.key_match import KeyMatch
from whichauc.predictions.long_table import checked_scores, with_models, without_scores
from whichauc.predictions.predicted_classes import laid_out
from whichauc.predictions.request import Request
from whichauc.predictions.roles.layout import Layout
from whichauc.predictions.rules.selector import Selector
from whichauc.tables.column import Column
from whichauc.tables.database.fetching import is_query_text
from whichauc.tables.frames import fault, file_of, find_column, fits, get_column, noting, with_columns
from whichauc.text import counted, listing, plain, quoted, spellings_of

_SAME_CASES = ". Models are compared on the same cases, so score the rest, or leave them out with --where"


class ModelFiles(dict[str, Any]):
    """Each model's predictions, by its name."""


def by_name(source: Any) -> dict[str, Any]:
    """A single table has no name."""
    return dict(source) if isinstance(source, ModelFiles) else {"": source}


def as_model_files(given: Any, stored: AuditConfig, models: Sequence[str], has_key: bool) -> Any:
    """Anything else stays as it is. `models` may name the files; `stored` has some that they may replace."""

    def are_tables(parts: Collection[Any]) -> bool:
        """Without a key, frames are the labels and the scores of several classes."""
        are_frames = (has_key or isinstance(given, list)) and all(map(_is_frame_or_path, parts))
        return bool(parts) and (are_frames or all(isinstance(each, str | os.PathLike) for each in parts))

    files = stored.data.predictions if isinstance(stored.data.predictions, dict) else {}
    known = list(stored.models or files)
    if isinstance(given, Mapping) and are_tables(given.values()):
        named = {str(model): each for model, each in given.items()}
    elif isinstance(given, list | tuple) and are_tables(given):
        named = _in_review(given, known) if known else by_model(given, models)
    elif files:
        named = _in_review([given], known)
    else:
        return given
    if known and (unknown := [model for model in named if model not in known]):
        raise InputError(f"The review has no model {quoted(unknown[0])}. Its models are {listing(known)}.")
    return ModelFiles({**files, **named})


def _in_review(given: Sequence[Any], models: Sequence[str]) -> dict[str, Any]:
    """Mixing up champion and candidate would pass the worse model, so nothing is guessed."""
    named = [_named(each) for each in given]
    if all(model for model, _ in named):
        return _distinct(named)
    if len(given) != len(models):
        raise InputError(f"The review's models are {listing(models)}. Give a file for each, or MODEL=FILE.")
    own = by_model(given, ())
    if any(name in models and name != model for name, model in zip(own, models, strict=True)):
        raise InputError(
            f"The review's order is {listing(models)}, but the files' names say otherwise. Write MODEL=FILE."
        )
    return by_model(given, models)


def _is_frame_or_path(given: Any) -> bool:
    return (
        isinstance(given, str | os.PathLike)
        or hasattr(type(given), "columns")
        or hasattr(type(given), "schema")
    )


def _named(given: Any) -> tuple[str, Any]:
    """MODEL=FILE, unless a file has that very name."""
    if isinstance(given, str) and not (os.path.lexists(given) or is_query_text(given)):
        model, _, path = given.partition("=")
        if path and "/" not in model:
            return model.strip(), path
    return "", given


def by_model(files: Sequence[Any], models: Sequence[str]) -> dict[str, Any]:
    """Named after the files or their folders, unless there are as many `models` with other names."""
    typed, files = zip(*map(_named, files), strict=True) if files else ((), ())
    paths = [
        Path(each).absolute()
        for each in files
        if isinstance(each, str | os.PathLike) and not is_query_text(each)
    ]
    choices = (
        [Path(path.name.removesuffix(".gz")).stem for path in paths],
        [path.parent.name for path in paths],
    )
    found = next((each for each in choices if len(set(each)) == len(files)), None)
    if len(models) == len(files) and set(found or ()) != set(models):
        found = list(models)
    found = found or [f"model {number + 1}" for number in range(len(files))]
    return _distinct([(own or name, each) for own, name, each in zip(typed, found, files, strict=True)])


def _distinct(named: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(named)) < len(named):
        raise InputError("Two of the models' files have the same name. Name each, as MODEL=FILE.")
    return dict(named)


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
    if layout.is_totals:
        raise InputError(f"{file_of(first)} holds totals, which do not say how each model scored a case.")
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
