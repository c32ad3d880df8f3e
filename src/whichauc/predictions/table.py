"""A table that fits in memory."""

import hashlib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from whichauc.errors import InputError
from whichauc.predictions.checks import Checks, refuse_units_row
from whichauc.predictions.join import with_labels
from whichauc.predictions.long_table import pivot
from whichauc.predictions.repeats import copied_rows
from whichauc.predictions.request import Request
from whichauc.predictions.roles.candidates import NeedsAllColumns
from whichauc.predictions.roles.confidence import looks_like_confidence
from whichauc.predictions.roles.layout import find_layout, split_model
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.tables.column import Column
from whichauc.tables.frames import file_of, find_column, get_column, with_columns
from whichauc.tables.parquet import ParquetParts
from whichauc.tables.vectors import expand_vectors
from whichauc.text import counted, quoted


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
    frame: pd.DataFrame, labels: pd.DataFrame | None, request: Request, unread: list[str] | None = None
) -> ValidRows:
    options, truth = request.options, list[str]()
    for part in (frame, labels):
        if part is not None and part.empty:
            raise InputError(f"There are no rows in {file_of(part)}.")
    refuse_units_row(frame, request.is_known)
    frame = expand_vectors(frame, request.is_known)
    if labels is not None:
        labels = expand_vectors(labels, request.is_known)
        frame, truth, label = with_labels(
            frame, labels, request.keys, options.label, bool(options.model_column)
        )
        options = options.model_copy(update={"label": label})
        request = replace(request, options=options)
    unfiltered = None
    if (where := split_model(frame, request.rules[0])[1]).where:
        unfiltered = Selector(frame, options)
        if not len(chosen := unfiltered.rows(where)):
            raise unfiltered.nothing_selected(where)
        frame = frame.iloc[chosen]
    if options.time:
        get_column(frame, options.time, "--time")
    if options.model_column:
        frame, layout = pivot(frame, request, truth, unread or ())
    else:
        layout = find_layout(frame, request, truth, unread or ())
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
