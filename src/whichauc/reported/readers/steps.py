"""Tables with a row for each training step.

Lightning's and Keras' loggers, CatBoost and the download buttons of TensorBoard, MLflow and W&B write them.
"""

import re
from collections.abc import Sequence
from itertools import product

from whichauc.errors import InputError
from whichauc.model.claim import Claim
from whichauc.reported.export import Export, Origin
from whichauc.reported.figures import Where, is_gap
from whichauc.reported.histories import Series, from_series
from whichauc.reported.metrics import meaning
from whichauc.reported.sheet import METRIC_KEYS, NAMES, RUN_IDS, SOURCES, STEPS, VALUE_KEYS, Sheet, key_of
from whichauc.tables.files import InputFile
from whichauc.text import MISSING, is_number, natural, plain, quoted

Key = tuple[Origin, Where, str]
# Keras' history and the boosters' cross-validation, whose rows have no other number.
_NUMBERED_BY_POSITION = re.compile(r"val_loss|test-.*-std|.*-stdv")
_WHOLE = re.compile(r"(-?\d{1,18})(?:[.,]0*)?", re.ASCII)


class _WholeLines(InputFile):
    def read(self, limit: str | None = None) -> bytes:
        return b"".join(super().read(limit).rpartition(b"\n")[:2])


def without_unfinished_row(source: InputFile, export: Export) -> InputFile:
    """A logger ends every row with a line break, so a short row without one is still being written."""
    data = source.read("bytes of settings or reported numbers") if source.path and not source.is_pipe else b""
    if data.count(b"\n") < 2 or data.endswith((b"\n", b"\r")) or b"\0" in data:
        return source
    header, *rows, last = (re.split("[,\t]", line) for line in data.decode(errors="replace").splitlines())
    longest = max(len(row[-1]) for row in rows)
    # A value that was typed may well be shorter than the others, but then those are short too.
    is_short = len(last) < len(header) or (longest >= 10 and 0 < len(last[-1]) < longest - 2)
    if not (is_short and any(key_of(name) in STEPS for name in header)):
        return source
    export.note(f"{source.name} ends in the middle of a line, which was left.")
    return _WholeLines(source.path or "")


def read(sheet: Sheet, export: Export) -> list[Claim] | None:
    found = series_in(sheet, export)
    return None if found is None else from_series(found, export, [s.metric for s in found] == [sheet.file])


def series_in(sheet: Sheet, export: Export, run: Origin | None = None) -> list[Series] | None:
    """`run` is for a table in a run's folder."""
    value, run_id, named = sheet.find(*VALUE_KEYS), sheet.find(*RUN_IDS), sheet.find_text(*NAMES)
    metric = sheet.find_text(*METRIC_KEYS) if value else None
    axes = [name for key in STEPS if (name := sheet.find(key)) and sheet.is_numeric(name)]
    is_tracked = bool(run or run_id)
    if axes and not is_tracked and export.selecting(axes[0]):  # the predictions have a column `step`
        return None
    if not axes and (named or run_id or not any(map(_NUMBERED_BY_POSITION.fullmatch, sheet.cells))):
        return None
    is_run = bool(run_id or (named and key_of(named) not in SOURCES))
    origins = [
        run or Origin(*each, is_run) for each in zip(sheet.column(named), sheet.column(run_id), strict=True)
    ]
    rest = [name for name in sheet.cells if name not in (value, metric, named, run_id, *axes)]
    unknown = [name for name in rest if meaning(name).kind == "unknown" and not is_tracked]
    selecting = sheet.selecting(unknown, export)
    groups = _in_logged_order(
        sheet, list(zip(origins, sheet.where(selecting, export), sheet.column(metric), strict=True))
    )
    is_download = sheet.find("walltime") or (metric and sheet.find("timestamp"))
    if len(groups) == len(sheet.rows) and not (run or is_download):
        return None
    steps = _steps(sheet, min(axes, key=lambda axis: "" in sheet.cells[axis], default=None), export)
    measured = [name for name in rest if name not in selecting and sheet.is_numeric(name)]
    columns = [value, *(name for name in measured if meaning(name).kind == "area")] if value else measured
    expected, found = sheet.column(sheet.find("expect")), []
    for column, ((origin, where, kind), rows) in product(columns, groups.items()):
        series = _series(
            (kind or sheet.file) if column == value else column, sheet, column, rows, steps, export
        )
        series.origin, series.where = origin, dict(where)
        series.expect = next((expected[index] for index in rows if expected[index]), None)
        series.naming = series.naming if run else "{run}"
        series.float32 = bool(sheet.find("walltime"))  # TensorBoard
        if axes == ["iter"] and not (named or value):  # CatBoost
            series.tool, series.significant = "catboost", 10
            series.on_training_data = sheet.file.startswith("learn")
        found.append(series)
    return [series for series in found if len(series.steps)] or None


def _in_logged_order(sheet: Sheet, keys: Sequence[Key]) -> dict[Key, list[int]]:
    logged, groups = sheet.column(sheet.find("timestamp")), dict[Key, list[int]]()
    for index in sorted(range(len(keys)), key=lambda index: (len(logged[index]), logged[index])):
        groups.setdefault(keys[index], []).append(index)
    return groups


def read_wandb(sheet: Sheet, export: Export) -> list[Claim] | None:
    """A chart's export: one axis, and for each line the column `RUN - METRIC`, its __MIN and its __MAX."""
    axes = [name for name in sheet.cells if " - " not in name]
    has_bands = any(name.endswith("__MIN") for name in sheet.cells)
    if len(axes) != 1 or len(sheet.cells) < 2 or not (has_bands or key_of(axes[0]) in STEPS):
        return None
    rows, found = range(len(sheet.rows)), []
    steps = _steps(sheet, axes[0], export) if key_of(axes[0]) in STEPS else None
    lines = [name for name in sheet.cells if " - " in name and not name.endswith(("__MIN", "__MAX"))]
    asked = set(export.asked_for(lines))
    for column in lines:
        run, _, metric = column.rpartition(" - ")
        filled = [index for index in rows if not is_gap(sheet.cells[column][index])]
        if steps is None:  # the axis is a time
            filled.sort(key=lambda index: natural(sheet.cells[axes[0]][index]))
        if not filled or (asked and column not in asked):
            continue
        name = column if asked else metric
        series = _series(name, sheet, column, filled, steps or dict(zip(filled, rows, strict=False)), export)
        series.origin, series.naming = (
            Origin(run, is_run=True),
            "{metric}" if name == column else "{run} - {metric}",
        )
        if meaning(metric).kind == "area" and sheet.cells.get(f"{column}__MIN") != sheet.cells.get(
            f"{column}__MAX"
        ):
            export.note(
                f"{quoted(column)} is a mean over several runs or steps, since its __MIN and __MAX differ."
            )
        found.append(series)
    return from_series(found, export)


def _steps(sheet: Sheet, axis: str | None, export: Export) -> dict[int, int]:
    """The step of each row that has one."""
    positions = {index: index for index in range(len(sheet.rows))}
    if axis is None:
        return positions
    found = dict(enumerate(map(_WHOLE.fullmatch, sheet.cells[axis])))
    if any(not whole and is_number(sheet.cells[axis][index]) for index, whole in found.items()):
        export.note(
            f"{quoted(axis)} in {sheet.file} holds fractions, so its rows count as the steps, from 0."
        )
        return positions
    return {index: int(whole[1]) for index, whole in found.items() if whole}


def _series(
    metric: str, sheet: Sheet, column: str, rows: Sequence[int], steps: dict[int, int], export: Export
) -> Series:
    cells = sheet.cells[column]
    filled = [index for index in rows if not is_gap(cells[index])]
    if meaning(metric).kind == "area" or export.asked_for([metric]) or metric == sheet.file:
        for index in filled:
            if not _is_value(cells[index]):
                raise InputError(f"{sheet.place(column, index)}: {quoted(cells[index])} is not a number.")
            if index not in steps:
                raise InputError(f"{sheet.place(column, index)}: this value has no step.")
    filled = [index for index in filled if index in steps]
    return Series(metric, steps=[steps[index] for index in filled], texts=[cells[index] for index in filled])


def _is_value(cell: str) -> bool:
    return (
        cell.replace(".", "", 1).isdecimal()
        or is_number(cell)
        or plain(cell).lstrip("-") in MISSING | {"inf"}
    )
