"""Predictions in, evaluations out: the way into this package."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whichauc.compute.arrays import Ints
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.predictions.checks import Checks, refuse_units_row
from whichauc.predictions.counting.plan import NeedsRows
from whichauc.predictions.counting.stream import StreamedDataset, is_large
from whichauc.predictions.dataset import Dataset
from whichauc.predictions.join import with_labels
from whichauc.predictions.long_table import pivot
from whichauc.predictions.model_files import ModelFiles, by_name
from whichauc.predictions.predicted_classes import laid_out
from whichauc.predictions.preview import SPARK_FRAME, as_input, whole_table
from whichauc.predictions.repeats import copied_rows
from whichauc.predictions.request import Request
from whichauc.predictions.roles.candidates import NeedsAllColumns
from whichauc.predictions.roles.confidence import looks_like_confidence
from whichauc.predictions.roles.layout import split_model
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.side_by_side import on_same_cases, side_by_side
from whichauc.predictions.spark_session import (
    is_spark_frame,
    opened_in_spark,
    stored_zones,
)
from whichauc.predictions.table_dataset import TableDataset
from whichauc.predictions.validation import ValidRows
from whichauc.tables.column import Column
from whichauc.tables.database.fetching import QueryResult
from whichauc.tables.files import InputFile
from whichauc.tables.frames import file_of, find_column, get_column, with_columns
from whichauc.tables.parquet import ParquetParts, is_parquet
from whichauc.tables.vectors import expand_vectors
from whichauc.text import counted, quoted


def load(source: Any, request: Request, labels: Any = None) -> Dataset:
    """Reads a path ("-" for standard input), a frame, a dict of arrays, (labels, scores[, weights]), a
    query's result, or one of those for each model. `labels` stands in for the options' labels file.
    """
    options, progress = request.options, request.progress
    _check_keys(options, isinstance(source, ModelFiles))
    if isinstance(source, tuple) and len(source) in (2, 3):
        source = source[:2] if source[-1] is None else source
        roles = zip(("label", "score", "weight"), source, strict=False)
        options = options.model_copy(
            update={role: getattr(options, role) or _named(role, a) for role, a in roles}
        )
    request = replace(request, options=options)
    inputs = {model: as_input(each) for model, each in by_name(source).items()}
    labels = as_input(labels or options.labels_file or None)
    file = inputs[""] if isinstance(inputs.get(""), InputFile) else None
    sha256 = file.start_hashing() if file and not isinstance(labels, QueryResult) else None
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
            truth = whole_table(labels, request) if labels else None
            frames = {model: whole_table(each, request, options.sheet) for model, each in inputs.items()}
            rows = valid_rows(frames[""] if "" in frames else ModelFiles(frames), truth, request)
        rows.notes[:0] = notes
        digest = sha256() if sha256 else hash_rows(rows, request)
        dataset = TableDataset(
            rows, request, sha256=digest, read_as="aggregated" if rows.layout.is_totals else "rows"
        )
        progress("Reading the predictions", 1.0)
    read = [each for each in (*inputs.values(), labels) if isinstance(each, InputFile | QueryResult)]
    on_rules = dataset.notes_on_time(request.selections) + dataset.notes_on_filters(request.selections)
    on_rules += tuple(dict.fromkeys(dataset.notes_on_reach(request.selections)))
    about = {
        "notes": dataset.population.notes + on_rules,
        "database": next((each.database.title for each in read if isinstance(each, QueryResult)), None),
        "model_files": {
            model: each.name for model, each in inputs.items() if model and any(each is one for one in read)
        },
        "labels_file": labels and labels.name,
        "labels_sha256": labels.start_hashing()() if isinstance(labels, InputFile) else None,
    }
    dataset.population = dataset.population.model_copy(update=about)
    dataset.paths = tuple(part for each in read for part in each.parts)
    return dataset


def _check_keys(options: DataOptions, has_model_files: bool) -> None:
    if options.unlisted and not options.labels_file:
        raise InputError("--unlisted needs --labels-file.")
    if options.model_column and has_model_files:
        raise InputError("Give a file for each model or --model-column, not both.")
    if options.key and not (options.labels_file or options.model_column or has_model_files):
        raise InputError(
            "--key names each case in two files or for several models, so it needs "
            "--labels-file, --model-column or a file for each model."
        )
    needs = {
        "--model-column": options.model_column,
        "--unlisted": options.unlisted,
        "A file for each model": has_model_files,
    }
    if not options.key and (what := next(filter(needs.get, needs), None)):
        raise InputError(f"{what} needs --key: the column that names each case, or several with commas.")


def _named(role: str, array: Any) -> str:
    return f"{role}[*]" if len(getattr(array, "columns", ())) > 1 else role


def _count(
    file: InputFile | None, source: Any, request: Request, sha256: Callable[[], str | None]
) -> Dataset | None:
    """Without holding the rows, if the options or the size call for that."""
    engine = request.options.engine
    if file and engine == "spark":
        with opened_in_spark(file) as frame:
            return _in_spark(frame, file.name, request, sha256, stored_zones(file))
    if file and (engine == "stream" or (engine == "auto" and is_large(file))):
        return StreamedDataset(file, request, sha256)
    if is_spark_frame(source) and engine != "memory":
        return _in_spark(source, SPARK_FRAME, request, sha256, {})
    if engine == "spark":
        raise InputError("engine='spark' takes a Spark DataFrame or the path of a Parquet file.")
    return None


def _in_spark(*arguments: Any) -> Dataset:
    from whichauc.predictions.counting.spark import SparkDataset  # needs PySpark

    return SparkDataset(*arguments)


def parquet_rows(parts: ParquetParts, request: Request) -> ValidRows:
    """Most columns of a wide file are features, which are read only once something asks for them."""
    unread = [name for name in parts.names.values() if not request.is_needed(name)]

    def completed(frame: pd.DataFrame) -> pd.DataFrame:
        rest = parts.read(set(unread).__contains__)
        whole = with_columns(
            frame, [frame, rest if rest.index.equals(frame.index) else rest.loc[frame.index]]
        )
        order = {name: position for position, name in enumerate(parts.names.values())}
        return whole[sorted(whole.columns, key=lambda name: order.get(name, len(order)))]

    if unread:
        with suppress(NeedsAllColumns, InputError):  # a message should know all columns too
            rows = valid_rows(parts.read(request.is_needed), None, request, unread)
            rows.completed = completed
            return rows
    return valid_rows(parts.read(), None, request)


def valid_rows(
    table: pd.DataFrame | ModelFiles,
    labels: pd.DataFrame | None,
    request: Request,
    unread: list[str] | None = None,
) -> ValidRows:
    options, truth, frames = request.options, list[str](), by_name(table)
    for model, each in frames.items():
        if each.empty:
            raise InputError(f"There are no rows in {file_of(each)}.")
        refuse_units_row(each, request.is_known)
        frames[model] = expand_vectors(each, request.is_known)
    if isinstance(table, ModelFiles):
        frames = on_same_cases(frames, request)
    frame = next(iter(frames.values()))
    if labels is not None:
        if labels.empty:
            raise InputError(f"There are no rows in {file_of(labels)}.")
        frame, truth, label = with_labels(frame, expand_vectors(labels, request.is_known), request)
        options = options.model_copy(update={"label": label})
        request = replace(request, options=options)
    unfiltered = None
    chosen: Ints | slice = slice(None)
    if (where := split_model(frame, request.rules[0])[1]).where:
        unfiltered = Selector(frame, options)
        if not len(rows_there := unfiltered.rows(where)):
            raise unfiltered.nothing_selected(where)
        frame, chosen = frame.iloc[rows_there], rows_there
    if options.time:
        get_column(frame, options.time, "--time")
    if isinstance(table, ModelFiles):
        frame, layout = side_by_side(
            frame, {m: each.iloc[chosen] for m, each in frames.items()}, request, truth
        )
    elif options.model_column:
        frame, layout = pivot(frame, request, truth, unread or ())
    else:
        frame, layout, request = laid_out(frame, request, truth, unread or ())
        options = request.options
    rows = ValidRows(frame, layout, options, Checks())
    if options.copies == "drop" and len(copies := copied_rows(rows)):
        rows = ValidRows(frame.drop(index=copies), layout, options, Checks())
        rows.notes.append(f"Left out {counted(len(copies), 'row')} as copies.")
    rows.unfiltered = unfiltered
    rows.checks.conclude(frame, layout, options)
    data, is_named = rows.evaluation(), options.score or (request.models and not options.model_column)
    if not is_named and data.shape == "binary" and looks_like_confidence(data.scores, data.labels):
        raise InputError(
            f"{file_of(frame)}: {quoted(next(iter(layout.scores)))} looks like the confidence in the "
            "predicted class: it is never below 0.5, and no higher for positives. Save the predicted class "
            "beside it, or name it with --score to use it as it is."
        )
    return rows


def hash_rows(rows: ValidRows, request: Request) -> str:
    """For predictions that are no file: a hash of every column that the result can depend on."""
    layout, data = rows.layout, rows.evaluation()
    scores = data.scores
    if all(Column(rows.frame[name]).type == pa.float32() for name in next(iter(layout.scores.values()))):
        scores = scores.astype(np.float32)  # as stored
    digest = hashlib.sha256(np.ascontiguousarray(data.labels).data)
    digest.update(np.ascontiguousarray(scores, "<f8").data)
    arrays = {role: getattr(data, role) for role in ("weights", "counts", "folds", "repeats", "groups")}
    arrays |= {f"model {name}": rows.evaluation(name).scores for name in list(layout.scores)[1:]}
    for name, values in arrays.items():
        if values is not None:
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(values, "<f8").data)
    named = {name for rule in request.selections for name in rule.columns}
    timed = (rule for rule in request.selections if rule.needs_time or rule.in_order_of_time)
    if dated := next((rule for rule in timed if not rule.time), None):
        named.add(rows.selector(dated).time_of(dated, required=False) or "")
    if any(rule.takes_unlabelled for rule in request.selections) and rows.with_unlabelled is not rows:
        digest.update(hash_rows(rows.with_unlabelled, request).encode())
    selecting = {find_column(rows.frame, name) for name in named}
    for name in sorted(
        filter(None, selecting | {find_column(rows.frame, name) for name in request.reserved})
    ):
        codes, cells = Column(rows.frame[name]).distinct
        digest.update(repr((name, cells.to_pylist())).encode())
        digest.update(np.ascontiguousarray(codes, "<i8").data)
    return digest.hexdigest()
