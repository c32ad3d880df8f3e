"""One sheet of an .xlsx workbook."""

import io
import re
import warnings
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from itertools import islice
from typing import Any

from whichauc.errors import InputError
from whichauc.tables.arrow import from_texts
from whichauc.tables.files import reading
from whichauc.tables.header import SEARCHED_ROWS, find_header, header_notes
from whichauc.tables.table import Table
from whichauc.tables.text import listing, plain, quoted


def read(
    data: bytes, file: str, is_known: Callable[[str], bool], name: str | None, as_displayed: bool
) -> Table:
    import openpyxl

    # openpyxl has no one exception for a damaged workbook, and warns about styles that it drops.
    with reading(file, Exception), warnings.catch_warnings(action="ignore"):
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some writers state too few rows
        sheet = _choose(sheets, file, is_known, name, "Keep one" if as_displayed else "Pass --sheet")
        rows = [[_text(cell, as_displayed) for cell in row] for row in sheet.iter_rows()]
    header = find_header(rows[:SEARCHED_ROWS], file, is_known)
    start, width = 0 if header is None else header + 1, max(map(len, rows))
    names = width if header is None else rows[header] + [""] * (width - len(rows[header]))

    def fetch(index: int) -> Any:
        return from_texts([row[index] if index < len(row) else "" for row in rows[start:]])

    table = Table.lazy(file, names, fetch, len(rows) - start, start + 1).without_empty_rows()
    chosen = [f"Read the sheet {quoted(sheet.title)} of {file}."] if len(sheets) > 1 else []
    return table.noting(*chosen, *header_notes(header, rows, file))


def _choose(sheets: list[Any], file: str, is_known: Callable[[str], bool], name: str | None, fix: str) -> Any:
    if name is not None:
        for sheet in sheets:
            if plain(sheet.title) == plain(name):
                return sheet
        titles = listing(sheet.title for sheet in sheets)
        raise InputError(f"{file} has no sheet {quoted(name)} (--sheet). Its sheets are {titles}.")
    tops = {sheet: list(islice(sheet.values, SEARCHED_ROWS)) for sheet in sheets}
    texts = {
        sheet: [str(cell) for row in top for cell in row if cell is not None] for sheet, top in tops.items()
    }
    filled = [sheet for sheet in sheets if texts[sheet]]
    likely = [
        sheet for sheet in filled if len(tops[sheet]) > 1 and any(map(is_known, texts[sheet]))
    ] or filled
    if len(likely) > 1:
        raise InputError(f"{file} has several sheets: {listing(sheet.title for sheet in likely)}. {fix}.")
    return (likely or sheets)[0]


def _text(cell: Any, as_displayed: bool) -> str:
    value = cell.value
    if as_displayed and type(value) in (int, float):
        if style := re.fullmatch(r"[#,]*0(?:\.(0+))? ?(%?)", cell.number_format.split(";")[0]):
            number = Decimal(f"{value:.15g}").scaleb(2 if style[2] else 0)
            return f"{number.quantize(Decimal(1).scaleb(-len(style[1] or '')), ROUND_HALF_UP):f}{style[2]}"
        return f"{value:.15g}"  # all that Excel ever shows
    return "" if value is None else str(value)
