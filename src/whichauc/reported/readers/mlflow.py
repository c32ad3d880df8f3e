"""MLflow's stores, read directly: its own client writes to a store that it opens."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whichauc.errors import InputError
from whichauc.model.claim import Claim
from whichauc.reported.export import PLAIN_FORM, Export, Origin
from whichauc.reported.histories import Series, from_series
from whichauc.reported.metrics import meaning
from whichauc.text import counted, quoted

SQLITE = b"SQLite format 3\0"
# Time, value and step; then a run's id, a dataset's name and digest, or both.
_LINE = re.compile(
    r"(\d{1,18}) (-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf))(?: (-?\d{1,18})(?: (.*))?)?", re.ASCII
)
_POINT = np.dtype([("run", "i8"), ("step", "i8"), ("time", "i8"), ("value", "f8"), ("is_nan", "?")])


class _Subject(NamedTuple):
    """What a value was measured on."""

    dataset: str = ""
    model: str = ""
    name: str = ""


# By step and time.
Subjects = dict[tuple[int, int], _Subject]


def read_metric_file(text: str, export: Export) -> list[Claim] | None:
    if not re.match(r"\d{10,}\b", text) or not _LINE.fullmatch(text.partition("\n")[0].strip()):
        return None
    found = _metric(text, export.file, Origin(), export)
    return from_series(found, export, named_by_file=len(found) == 1)


def _metric(text: str, name: str, run: Origin, export: Export) -> list[Series]:
    """A series for each dataset that the metric was logged on."""
    place = f"{export.file}, {quoted(f'{run.name} {name}')}" if run.is_run else export.file
    *lines, unfinished = [line.strip() for line in text.split("\n")]
    fields, before = unfinished.split(), lines[-1].split() if lines else []
    is_short = len(fields) < len(before) or len("".join(fields[2:])) < len("".join(before[2:]))
    if unfinished and (is_short or not _LINE.fullmatch(unfinished)):
        export.note(f"{place} ends in the middle of a line, which was left.")
    else:
        lines.append(unfinished)
    datasets: dict[str, list[tuple[int, int, float]]] = {}
    for row, line in enumerate(lines, 1):
        if found := _LINE.fullmatch(line):
            dataset = re.sub(r"^[0-9a-f]{32}\b ?", "", found[4] or "").rpartition(" ")[0]
            datasets.setdefault(dataset, []).append((int(found[3] or 0), int(found[1]), float(found[2])))
        elif line:
            raise InputError(f"{place}, line {row}: {quoted(line)} is not MLflow's time, value and step.")
    series = []
    for dataset, points in datasets.items():
        steps, _, values = zip(*sorted(points, key=lambda point: point[:2]), strict=True)
        series.append(Series(f"{name} {dataset}".strip() if len(datasets) > 1 else name, run, steps, values))
    return series


def is_run_folder(folder: Path, entries: Collection[str]) -> bool:
    return "meta.yaml" in entries and (
        "metrics" in entries or "params" in entries or "tags" in entries and len(folder.name) == 32
    )


def in_run_folder(folder: Path, export: Export) -> list[Series]:
    meta = dict(re.findall(r"(?m)^(\w+): *['\"]?(.*?)['\"]?\r?$", _text(folder / "meta.yaml")))
    if meta.get("lifecycle_stage") == "deleted":
        export.note(f"Left the deleted runs of {export.file}.")
        return []
    tag = folder / "tags" / "mlflow.runName"
    name = _text(tag).strip() if tag.is_file() else meta.get("run_name") or meta.get("name", "")
    run, found = Origin(name, meta.get("run_id") or folder.name, is_run=True), list[Series]()
    for path in sorted((folder / "metrics").rglob("[!.]*")):
        if path.is_file():
            metric = path.relative_to(folder / "metrics").as_posix()
            found += (
                _metric(_text(path), metric, run, export)
                if _is_wanted(metric, export)
                else [Series(metric, run)]
            )
    return found


def _text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


def _is_wanted(metric: str, export: Export) -> bool:
    is_named = export.config.metric and (export.asked_for([metric]) or export.containing([metric]))
    return bool(is_named) or meaning(metric).kind == "area" or meaning(metric).is_figure


def read_database(path: Path, export: Export) -> list[Claim]:
    try:
        with _opened(path) as store:
            found = _in_database(store, export)
    except (sqlite3.Error, OSError, TypeError, ValueError, OverflowError) as error:
        if "locked" in str(error):
            raise InputError(
                f"{export.file} is locked by a program that is writing to it. Try again, or give a copy."
            ) from None
        raise InputError(
            f"Cannot read {export.file} as an MLflow store: {str(error)[:200].rstrip('.')}."
        ) from None
    return from_series(found, export)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """With a write-ahead log, even a reader makes or changes files beside the database."""
    path = path.resolve()
    with path.open("rb") as stream:
        logs_ahead = stream.read(20)[18:] == b"\2\2"
    log, mode = path.with_name(f"{path.name}-wal"), "immutable=1" if logs_ahead else "mode=ro"
    with tempfile.TemporaryDirectory() as scratch:
        if logs_ahead and log.exists():
            shutil.copyfile(log, Path(scratch, log.name))
            path, mode = shutil.copyfile(path, Path(scratch, path.name)), "mode=ro"
        with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=2)) as store:
            store.execute("BEGIN")  # one state of the store for all the queries
            yield store


def _in_database(store: sqlite3.Connection, export: Export) -> list[Series]:
    tables = {name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not {"runs", "metrics", "tags"} <= tables:
        raise InputError(f"{export.file} is a SQLite database, but not one of MLflow's. {PLAIN_FORM}")
    listed = store.execute(
        "SELECT runs.rowid, coalesce(tags.value, runs.name, ''), runs.run_uuid, lifecycle_stage FROM runs "
        "LEFT JOIN tags ON tags.run_uuid = runs.run_uuid AND tags.key = 'mlflow.runName'"
    ).fetchall()
    runs = {
        row: Origin(str(name), str(id), is_run=True) for row, name, id, stage in listed if stage != "deleted"
    }
    if len(runs) < len(listed):
        export.note(f"Left {counted(len(listed) - len(runs), 'deleted run')} of {export.file}.")
    chosen = export.runs(runs.values())
    runs = {row: run for row, run in runs.items() if run in chosen}
    # With few runs, SQLite can go by its index of them.
    among = f" AND runs.rowid IN ({', '.join(map(str, runs))})" if export.config.run else ""
    joined = f"FROM metrics JOIN runs USING (run_uuid) WHERE key = ?{among}"
    found, subjects = list[Series](), _subjects(store, tables)
    metrics = store.execute("SELECT DISTINCT key FROM metrics ORDER BY key").fetchall()
    for done, (metric,) in enumerate(metrics):
        export.advance(done / len(metrics) / 2)
        if not _is_wanted(str(metric), export):
            having = store.execute(
                f"SELECT runs.rowid {joined} AND lifecycle_stage != 'deleted' LIMIT 1", (metric,)
            )
            found += [Series(str(metric), runs[row]) for (row,) in having if row in runs]
            continue
        points = np.fromiter(
            store.execute(f"SELECT runs.rowid, step, timestamp, value, is_nan {joined}", (metric,)), _POINT
        )
        points = points[np.lexsort((points["time"], points["run"]))]
        for part in np.split(points, np.flatnonzero(np.diff(points["run"])) + 1):
            if len(part) and (run := runs.get(int(part["run"][0]))):
                found += _by_subject(str(metric), run, part, subjects.get((run.id, metric), {}))
    return found


def _subjects(store: sqlite3.Connection, tables: set[str]) -> dict[tuple[str, str], Subjects]:
    """By run and metric. MLflow 3 keeps these beside the run's own list, which mixes them."""
    found: dict[tuple[str, str], Subjects] = {}
    if {"logged_model_metrics", "logged_models"} <= tables:
        for run, metric, step, time, dataset, model, name in store.execute(
            "SELECT run_id, metric_name, metric_step, metric_timestamp_ms, coalesce(dataset_name, ''), "
            "model_id, name FROM logged_model_metrics JOIN logged_models USING (model_id)"
        ):
            found.setdefault((run, metric), {})[step, time] = _Subject(str(dataset), str(model), str(name))
    return found


def _by_subject(metric: str, run: Origin, points: NDArray[Any], subjects: Subjects) -> Iterator[Series]:
    """A series for each dataset, and for each model unless those are checkpoints at steps of their own."""
    values = np.where(points["is_nan"], np.nan, points["value"])
    if not subjects:
        yield Series(metric, run, points["step"], values)
        return
    about = [subjects.get(moment, _Subject()) for moment in points[["step", "time"]].tolist()]
    datasets = dict.fromkeys(each.dataset for each in about)
    for dataset in datasets:
        own = np.array([each.dataset == dataset for each in about])
        models = {each.model: each.name for each in about if each.dataset == dataset}
        name = f"{metric} {dataset}".strip() if len(datasets) > 1 else metric
        if len(models) == 1 or len(np.unique(points["step"][own])) == own.sum():
            yield Series(name, run, points["step"][own], values[own])
            continue
        for model, title in models.items():
            rows = own & np.array([each.model == model for each in about])
            is_distinct = list(models.values()).count(title) == 1
            yield Series(
                name,
                run,
                points["step"][rows],
                values[rows],
                model=title if is_distinct else f"{title} {model[:10]}",
            )
