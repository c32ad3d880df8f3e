"""One sheet of an .xlsx workbook."""

import io
import re
import warnings
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import islice, zip_longest
from typing import Any

import pandas as pd
import pyarrow as pa

from whichauc.errors import InputError
from whichauc.tables.files import reading
from whichauc.tables.frames import as_written, from_arrow, noting, numbered_names, without_empty_rows
from whichauc.tables.header import SEARCHED_ROWS, find_header, header_notes
from whichauc.text import listing, plain, quoted

# Quoted and escaped text, spacing, colours and conditions.
_DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_DIGITS = re.compile(r"(?=\.?[#0?])[#0?,]*(?:\.(0*)([#?]*))?(E[-+]0+)?", re.IGNORECASE)


def read(
    data: bytes, file: str, is_known: Callable[[str], bool], name: str | None, as_displayed: bool
) -> pd.DataFrame:
    """With `as_displayed`, `attrs["padded"]` counts the zeros that each cell's format added."""
    import openpyxl

    # openpyxl has no one exception for a damaged workbook, and warns about styles that it drops.
    with reading(file, Exception), warnings.catch_warnings(action="ignore"):
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some writers state too few rows
        sheet = _choose(sheets, file, is_known, name, "Keep one" if as_displayed else "Pass --sheet")
        if as_displayed:
            shown = [[displayed(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]
            rows = [[text for text, _ in row] for row in shown]
        else:
            rows = [["" if value is None else str(value) for value in row] for row in sheet.values]
    header = find_header(rows[:SEARCHED_ROWS], file, is_known)
    start = 0 if header is None else header + 1
    columns = list(zip_longest(*rows, fillvalue=""))
    names = numbered_names(len(columns)) if header is None else [column[header] for column in columns]
    cells = pa.table([pa.array(column[start:], pa.large_string()) for column in columns], names)
    frame = without_empty_rows(from_arrow(cells, file, first_row=start + 1))
    if as_displayed:
        frame.attrs["padded"] = {
            (number, as_written(title)): zeros
            for number, row in enumerate(shown[start:], start + 1)
            for title, (_, zeros) in zip(frame.columns, row, strict=False)
            if zeros
        }
    chosen = [f"Read the sheet {quoted(sheet.title)} of {file}."] if len(sheets) > 1 else []
    return noting(frame, *chosen, *header_notes(header, rows, file))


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


def displayed(value: Any, number_format: str | None) -> tuple[str, int]:
    """A cell's digits as Excel shows them, and how many are zeros beyond the stored value's own digits."""
    if type(value) not in (int, float):
        return "" if value is None else str(value), 0
    own = f"{value:.15g}"  # all that Excel ever shows
    style = _DECORATION.sub("", number_format or "").split(";")[0]
    digits = _DIGITS.search(style)
    if not digits or "/" in style:
        return own, 0
    percent = "%" if "%" in style else ""
    number = Decimal(own).scaleb(2 * len(percent)).normalize()
    power = number.adjusted() if digits[3] else 0
    number = number.scaleb(-power)
    stored = max(0, -int(number.as_tuple().exponent))
    always, optional = len(digits[1] or ""), len(digits[2] or "")
    decimals = min(max(stored, always), always + optional)
    with localcontext(prec=400, rounding=ROUND_HALF_UP):
        text = f"{number:.{decimals}f}"
    return text + (f"E{power:+03}" if digits[3] else "") + percent, max(0, decimals - stored)
