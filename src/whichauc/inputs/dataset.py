"""Predictions in, evaluations out: the way into this package."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from whichauc.errors import InputError
from whichauc.inputs.files import Source
from whichauc.inputs.formats import arrays, read_table
from whichauc.inputs.loaded import Dataset, Request, Where
from whichauc.inputs.memory import load_table
from whichauc.model.config import DataOptions
from whichauc.numerics.preparation import Preparation

__all__ = ["Dataset", "column_names", "load"]


def load(
    source: Any,
    options: DataOptions,
    *,
    models: Sequence[str] = (),
    selections: Sequence[Where] = (),
    preparations: Callable[[bool], Iterable[Preparation]] = lambda is_probability: (),
    cuts: Sequence[float] = (),
    progress: Callable[[str, float], None] = lambda task, done: None,
) -> Dataset:
    """Reads a path ("-" for standard input), a frame, a dict of arrays, or (labels, scores[, weights]).

    `selections` announces what `select` will be asked for. `preparations` and `cuts` say what must stay
    exact if the rows are counted into cells.
    """
    if options.key and not options.labels_file:
        raise InputError("--key joins the predictions to a file of labels, so it needs --labels-file.")
    if isinstance(source, tuple) and len(source) in (2, 3):
        roles = zip(("label", "score", "weight"), source, strict=False)
        options = options.model_copy(
            update={role: getattr(options, role) or _named(role, a) for role, a in roles}
        )
    request = Request(options, models, selections, preparations, cuts, progress)
    file = Source(source) if isinstance(source, str | os.PathLike) else None
    sha256 = file.start_hashing() if file else None
    labels = Source(options.labels_file) if options.labels_file else None
    table = (
        read_table(file, request.is_known, options.encoding, options.sheet)
        if file
        else arrays.from_object(source)
    )
    truth = read_table(labels, request.is_known, options.encoding) if labels else None
    dataset = load_table(table, truth, request, sha256)
    if labels:
        about = {"labels_file": labels.name, "labels_sha256": labels.start_hashing()()}
        dataset = replace(dataset, population=dataset.population.model_copy(update=about))
    return replace(dataset, paths=tuple(part for read in (file, labels) if read for part in read.parts))


def _named(role: str, array: Any) -> str:
    return f"{role}[*]" if len(getattr(array, "columns", ())) > 1 else role


def column_names(source: Any, options: DataOptions) -> list[str]:
    """The columns of the predictions and of their labels file."""
    is_known = Request(options).is_known
    if isinstance(source, str | os.PathLike):
        names = read_table(Source(source), is_known, options.encoding, options.sheet).names
    else:
        names = arrays.from_object(source).names
    if options.labels_file:
        names += read_table(Source(options.labels_file), is_known, options.encoding).names
    return list(dict.fromkeys(names))
