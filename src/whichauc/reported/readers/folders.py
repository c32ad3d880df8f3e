"""Folders of runs: mlruns, TensorBoard's log directory, lightning_logs and catboost_info."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from whichauc.model.claim import Claim
from whichauc.reported.export import Export, Origin
from whichauc.reported.histories import Series, from_series
from whichauc.reported.metrics import is_split
from whichauc.reported.readers import mlflow, steps, tensorboard
from whichauc.reported.sheet import read_sheet
from whichauc.tables.files import InputFile, reading

# MLflow's copies of a run's metrics, and what it has deleted.
_SKIPPED = {"models", "datasets", "traces", ".trash"}


def read(top: Path, export: Export) -> list[Claim] | None:
    found: list[Series] = []
    with reading(export.file):
        for done, (place, below, files) in enumerate(os.walk(top, onerror=_raise)):
            export.advance(done / (done + 200) / 2)  # how many folders there are is not known
            folder = Path(place)
            below[:] = sorted(
                n for n in below if n[0] != "." and not ("meta.yaml" in files and n in _SKIPPED)
            )
            if mlflow.is_run_folder(folder, [*below, *files]):
                found += mlflow.in_run_folder(folder, export)
                below.clear()
            elif tables := sorted(n for n in files if n.endswith("_error.tsv")):
                for name in tables:
                    found += _table(folder / name, _run(folder, top), export, name.removesuffix("error.tsv"))
                below.clear()  # its event files hold the same in single precision
            elif events := sorted(folder / name for name in files if "tfevents" in name):
                # Keras keeps each evaluation set of a run in a folder of its own.
                is_set = is_split(folder.name) and folder != top
                run, prefix = (folder.parent, f"{folder.name}/") if is_set else (folder, "")
                found += tensorboard.scalars(_opened(events), _run(run, top), prefix, export)
            elif "metrics.csv" in files:
                found += _table(folder / "metrics.csv", _run(folder, top), export)
    return from_series(found, export) if found else None


def _raise(error: OSError) -> None:
    raise error


def _run(folder: Path, top: Path) -> Origin:
    return Origin() if folder == top else Origin(folder.relative_to(top).as_posix(), is_run=True)


def _opened(paths: list[Path]) -> Iterator[tuple[str, IO[bytes]]]:
    for path in filter(Path.is_file, paths):
        with path.open("rb") as stream:
            yield path.name, stream


def _table(path: Path, run: Origin, export: Export, prefix: str = "") -> list[Series]:
    sheet = read_sheet(steps.without_unfinished_row(InputFile(path), export), export)
    found = (sheet.rows and steps.series_in(sheet, export, run)) or []
    for series in found:
        series.metric = prefix + series.metric
    return found
