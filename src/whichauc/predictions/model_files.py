"""A file for each model: telling that from other predictions, and naming the models."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from whichauc.errors import InputError
from whichauc.model.config import AuditConfig
from whichauc.tables.database.fetching import is_query_text
from whichauc.text import listing, quoted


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
