"""NannyML's results: a row for each chunk, which is a period or a stretch of the rows in time order."""

import csv
import re
from datetime import timedelta

from whichauc.errors import InputError
from whichauc.model.claim import Claim
from whichauc.model.moments import iso, read_moment
from whichauc.model.rows import Limit, Period, RowRule
from whichauc.reported.export import Export
from whichauc.reported.figures import Figure, Scope, from_figures
from whichauc.reported.sheet import Sheet
from whichauc.tables.files import reading
from whichauc.text import counted, quoted


def with_two_headers(text: str, file: str) -> Sheet | None:
    """`to_df().to_csv()` writes the metric's name over the name of each of its columns."""
    if not re.match(r",?chunk,chunk,", text):
        return None
    with reading(file, csv.Error, ValueError):
        above, below, *rows = filter(None, csv.reader(text.splitlines()))
        columns = zip(map("_".join, zip(above, below, strict=True)), *rows, strict=True)
        return Sheet(file, {name: cells for name, *cells in columns}, list(range(3, len(rows) + 3)))


def read(sheet: Sheet, export: Export) -> list[Claim] | None:
    if not {"chunk_start_index", "chunk_end_index"} <= sheet.cells.keys():
        return None
    periods = sheet.column(sheet.find("chunkperiod"))
    chunks = [
        index for index, period in enumerate(periods) if period != "reference" or "analysis" not in periods
    ]
    if len(chunks) < len(periods):
        export.note(f"Set aside {counted(len(periods) - len(chunks), 'chunk')} of the reference period.")
    figures = []
    for column in sorted(name for name in sheet.cells if name.endswith("_value")):
        metric = column.removesuffix("_value")
        if f"{metric}_realized" in sheet.cells:
            export.note(f"Left {quoted(column)}, which is an estimate made without labels.")
            column = f"{metric}_realized"
        for index in chunks:
            scope, row = Scope(covers=_chunk(sheet, index)), sheet.rows[index]
            padded = sheet.padded.get((row, column), 0)
            figures.append(
                Figure(metric, sheet.cells[column][index], scope, row, column, padded, tool="nannyml")
            )
    return from_figures(figures, export, names_are_metrics=True)


def _chunk(sheet: Sheet, index: int) -> RowRule:
    key, start, end, first, last = (
        sheet.column(sheet.find(f"chunk{name}"))[index]
        for name in ("key", "startdate", "enddate", "startindex", "endindex")
    )
    try:
        if not key.startswith("[") and (key or "23:59:59" in end):
            # A period ends with its last microsecond.
            before = read_moment(end[:26]).replace(microsecond=0) + timedelta(seconds=1)
            return RowRule(period=Period(start=iso(read_moment(start)), before=iso(before)))
        skip, size = int(first), int(last) - int(first) + 1
        return RowRule(limit=Limit(kind="range", skip=skip, size=size, order="time" if start else "file"))
    except (ValueError, InputError):
        raise InputError(
            f"{sheet.file}, row {sheet.rows[index]}: cannot read where this chunk starts and ends."
        ) from None
