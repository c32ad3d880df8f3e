"""Predictions in, evaluations out: the way into this package."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from whichauc.compute.preparation import Preparation
from whichauc.errors import InputError
from whichauc.model.base import Progress, no_progress
from whichauc.model.config import DataOptions, PointRule
from whichauc.model.rows import RowRule
from whichauc.predictions.counting.plan import NeedsRows
from whichauc.predictions.counting.spark import load_spark
from whichauc.predictions.counting.stream import is_large, load_stream
from whichauc.predictions.dataset import Dataset, TableDataset
from whichauc.predictions.preview import SPARK_FRAME, whole_table
from whichauc.predictions.request import Request
from whichauc.predictions.spark_session import (
    is_spark_frame,
    opened_in_spark,
    stored_zones,
)
from whichauc.predictions.table import hash_rows, parquet_rows, valid_rows
from whichauc.tables.files import InputFile
from whichauc.tables.parquet import ParquetParts, is_parquet
from whichauc.tables.reading import read_table


def load(
    source: Any,
    options: DataOptions,
    *,
    models: Sequence[str] = (),
    selections: Sequence[RowRule] = (),
    preparations: Callable[[bool], Iterable[Preparation]] = lambda is_probability: (),
    progress: Progress = no_progress,
    reserved: Sequence[str] = (),
    point: PointRule | None = None,
    tries_labels: bool = False,
) -> Dataset:
    """Reads a path ("-" for standard input), a frame, a dict of arrays, or (labels, scores[, weights]).

    `selections` announces what `select` will be asked for. `preparations` and `point` say what must stay
    exact if the rows are counted into cells. `reserved` columns, such as segments and keys, are never taken
    for labels, scores or repeated ids, and count towards the hash of a frame.
    """
    if options.key and not (options.labels_file or options.model_column):
        raise InputError(
            "--key names each case in two files or for several models, so it needs "
            "--labels-file or --model-column."
        )
    if options.model_column and not options.key:
        raise InputError(
            "--model-column needs --key: the column that names each case, or several with commas."
        )
    if isinstance(source, tuple) and len(source) in (2, 3):
        source = source[:2] if source[-1] is None else source
        roles = zip(("label", "score", "weight"), source, strict=False)
        options = options.model_copy(
            update={role: getattr(options, role) or _named(role, a) for role, a in roles}
        )
    request = Request(options, models, selections, preparations, progress, reserved, point, tries_labels)
    file = InputFile(source) if isinstance(source, str | os.PathLike) else None
    labels = InputFile(options.labels_file) if options.labels_file else None
    sha256 = file.start_hashing() if file else None
    notes = []
    try:
        dataset = _count(file, source, request, sha256 or (lambda: None))
    except NeedsRows as reason:
        if not file:
            raise InputError(
                f"Spark cannot do this counting, because {reason}. Pass engine='memory' to collect the rows."
            ) from None
        dataset, notes = None, [f"{file.name} was read into memory, because {reason}."]
    if dataset is None:
        progress("Reading the predictions", 0.0)
        if file and not labels and is_parquet(file):
            rows = parquet_rows(ParquetParts(file), request)
        else:
            truth = read_table(labels, request.is_known, options.encoding) if labels else None
            rows = valid_rows(whole_table(file or source, request), truth, request)
        rows.notes[:0] = notes
        digest = sha256() if sha256 else hash_rows(rows, request)
        dataset = TableDataset(
            rows, request, sha256=digest, read_as="aggregated" if rows.layout.is_totals else "rows"
        )
        progress("Reading the predictions", 1.0)
    on_rules = dataset.notes_on_time(selections) + dataset.notes_on_filters(selections)
    about: dict[str, Any] = {"notes": dataset.population.notes + on_rules}
    if labels:
        about |= {"labels_file": labels.name, "labels_sha256": labels.start_hashing()()}
    dataset.population = dataset.population.model_copy(update=about)
    dataset.paths = tuple(part for read in (file, labels) if read for part in read.parts)
    return dataset


def _named(role: str, array: Any) -> str:
    return f"{role}[*]" if len(getattr(array, "columns", ())) > 1 else role


def _count(
    file: InputFile | None, source: Any, request: Request, sha256: Callable[[], str | None]
) -> Dataset | None:
    """Without holding the rows, if the options or the size call for that."""
    engine = request.options.engine
    if file and engine == "spark":
        with opened_in_spark(file) as frame:
            return load_spark(frame, file.name, request, sha256, stored_zones(file))
    if file and (engine == "stream" or (engine == "auto" and is_large(file))):
        return load_stream(file, request, sha256)
    if is_spark_frame(source) and engine != "memory":
        return load_spark(source, SPARK_FRAME, request, sha256, {})
    if engine == "spark":
        raise InputError("engine='spark' takes a Spark DataFrame or the path of a Parquet file.")
    return None
