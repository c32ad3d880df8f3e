"""Hands a reported file to the reader that recognises its layout. Its content decides, not its name."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from whichauc.errors import InputError
from whichauc.model.base import Progress, no_progress
from whichauc.model.claim import Claim
from whichauc.model.config import AuditConfig
from whichauc.predictions.preview import Preview
from whichauc.reported.export import PLAIN_FORM, Export, Origin
from whichauc.reported.histories import from_series
from whichauc.reported.readers import (
    evals,
    folders,
    logs,
    mlflow,
    monitors,
    nannyml,
    plain,
    steps,
    tensorboard,
)
from whichauc.reported.sheet import Sheet, read_sheet, sheet_of_frame
from whichauc.tables.files import InputFile, check_limit, reading, to_utf8
from whichauc.text import listing

_BINARY = (b"PAR1", b"PK\x03\x04", b"\x93NUMPY")


def read_reported(
    reported: Any,
    config: AuditConfig,
    predictions: Preview,
    progress: Progress = no_progress,
) -> Export:
    """`reported` is a path or a DataFrame."""
    if not isinstance(reported, str | os.PathLike):
        export = Export("the reported DataFrame", config, predictions, progress)
        export.claims = _from_sheet(sheet_of_frame(reported, export.file), export)
    else:
        path = Path(os.path.expanduser(reported))  # noqa: PTH111 (never raises)
        export = Export(Path(os.path.normpath(path.absolute())).name, config, predictions, progress)
        is_folder = bool(os.fspath(reported)) and os.path.isdir(path)  # noqa: PTH112 (never raises)
        export.claims = _from_folder(path, export) if is_folder else _from_file(InputFile(reported), export)
    if not export.claims:
        raise InputError(f"{export.file} has no number to audit. {' '.join(export.notes)}".strip())
    if export.unread:
        export.note(
            f"Did not read {listing(export.unread)} in {export.file}, which could be a number to audit. "
            "List it as source,value to have it audited, or choose with --metric or --run."
        )
    return export


def _from_folder(path: Path, export: Export) -> list[Claim]:
    if (claims := folders.read(path, export)) is not None:
        return claims
    if not any(path.rglob("*.parquet")):
        raise InputError(
            f"Found no metrics of MLflow, TensorBoard, Lightning or CatBoost in the folder {export.file}. "
            f"Name a file, such as mlflow.db. {PLAIN_FORM}"
        )
    return _from_sheet(read_sheet(InputFile(path), export), export)


def _from_file(source: InputFile, export: Export) -> list[Claim]:
    export.file = source.name
    with reading(source.name), source.unzipped() as stream:
        start = stream.read(16)
        if start == mlflow.SQLITE:
            if not source.path or source.is_pipe or not start.startswith(source.start()):
                raise InputError(
                    f"{source.name} holds a SQLite database, which has to be a plain file. Save it as one."
                )
            return mlflow.read_database(source.path, export)
        if tensorboard.is_events(start):
            stream.seek(0)
            return from_series(tensorboard.scalars([(source.name, stream)], Origin(), "", export), export)
    if not start.startswith(_BINARY):
        data = source.read("bytes of settings or reported numbers")
        with suppress(InputError):  # the table reader says what else it is
            data = to_utf8(data, source.name, export.config.data.encoding)[0]
        if (claims := _from_text(data.decode(errors="replace"), export)) is not None:
            return claims
        source = steps.without_unfinished_row(source, export)
    try:
        sheet = read_sheet(source, export)
    except InputError as error:
        is_log = Path(source.name).suffix.lower() in ("", ".log", ".out", ".txt")
        lead = f"{source.name} is no log of XGBoost, LightGBM, CatBoost or Keras, and no table either: "
        raise InputError(f"{lead if is_log else ''}{error} {PLAIN_FORM}") from None
    return _from_sheet(sheet, export)


def _from_text(text: str, export: Export) -> list[Claim] | None:
    try:
        document = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError):
        if sheet := nannyml.with_two_headers(text, export.file):
            return _from_sheet(sheet, export)
        return _first((mlflow.read_metric_file, logs.read), text, export)
    return _first((monitors.read_prometheus, evals.read), document, export)


def _from_sheet(sheet: Sheet, export: Export) -> list[Claim]:
    if not sheet.rows or not sheet.cells:
        raise export.no_area(())
    if (claims := _first((steps.read_wandb, steps.read), sheet, export)) is not None:
        return claims
    check_limit("reported numbers", len(sheet.rows), sheet.file)
    if (claims := _first((nannyml.read, monitors.read_grafana, plain.read), sheet, export)) is None:
        raise InputError(f"{sheet.file} is in no layout that whichauc knows. {PLAIN_FORM}")
    return claims


def _first(
    readers: Sequence[Callable[[Any, Export], list[Claim] | None]], content: Any, export: Export
) -> list[Claim] | None:
    return next((claims for read in readers if (claims := read(content, export)) is not None), None)
