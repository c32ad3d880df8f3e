"""CSV and its relatives. Every cell stays text until its role is known, so no digit is lost to a guess."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from whichauc.errors import InputError
from whichauc.tables.files import InputFile, arrow_reader, check_limit, reading, to_utf8
from whichauc.tables.frames import from_arrow, noting, numbered_names, without_empty_rows
from whichauc.tables.header import SEARCHED_ROWS, find_header, header_notes
from whichauc.text import counted, is_number, quoted

HEAD_BYTES = 1 << 22
BLOCK_BYTES = 1 << 22
# A comma comes after the semicolon because it may be a decimal comma.
SEPARATORS = "\t;,|"
_QUOTED = re.compile(r'"[^"]*"')
_LINE = re.compile(rb'(?:"[^"]{0,2000}"(?=[\t;,|\r\n])|[^\r\n"]+|")*(?:\r\n|\r|\n|$)')


@dataclass(frozen=True)
class _Shape:
    file: str
    separator: str
    names: list[str] | None
    width: int
    offset: int
    first_row: int
    notes: tuple[str, ...]

    def frame(self, cells: pa.Table, rows_before: int = 0) -> pd.DataFrame:
        names = self.names or numbered_names(self.width)
        frame = from_arrow(cells, self.file, names, self.first_row + rows_before)
        return noting(without_empty_rows(frame), *self.notes)


def read(data: bytes, file: str, is_known: Callable[[str], bool]) -> pd.DataFrame:
    shape = _shape(data[:HEAD_BYTES], file, is_known)
    if shape.offset >= len(data):
        raise InputError(f"{file} has a header but no rows.")
    cells = _parse(data, shape.offset, shape, 0)
    pa.default_memory_pool().release_unused()  # as much again as the cells take
    return shape.frame(cells)


def chunks(
    source: InputFile, is_known: Callable[[str], bool], encoding: str | None
) -> Iterator[tuple[pd.DataFrame, float]]:
    """The table in pieces, each with the share of the file read so far. For encodings that extend ASCII."""
    size, shape, rows, done = source.parts[0].stat().st_size, None, 0, 0
    with reading(source.name), source.unzipped() as stream:
        while block := stream.read(4 * BLOCK_BYTES):
            block += (line := stream.readline(HEAD_BYTES))
            if len(line) == HEAD_BYTES:
                raise InputError(f"{source.name} has a line too long to stream. Pass --engine memory.")
            for _ in range(1000 if block.count(b'"') % 2 else 0):  # finish a cell that holds line breaks
                block += (line := stream.readline(HEAD_BYTES))
                if line.count(b'"') % 2:
                    break
            done = getattr(stream, "fileobj", stream).tell()
            block, notes = to_utf8(block, source.name, encoding)
            is_first, shape = shape is None, shape or _shape(block[:HEAD_BYTES], source.name, is_known)
            offset = shape.offset if is_first else 0
            if offset < len(block):
                arrow = _parse(block, offset, shape, rows)
                yield noting(shape.frame(arrow, rows), *notes), done / size
                rows += arrow.num_rows


def _shape(head: bytes, file: str, is_known: Callable[[str], bool]) -> _Shape:
    found = [line[0] for line, _ in zip(_LINE.finditer(head), range(SEARCHED_ROWS), strict=False)]
    lines = [line.decode(errors="replace").rstrip("\r\n") for line in found]
    last = next((line for line in reversed(lines) if line.strip()), "")
    spaced = len(last.split(" ")) > 1 and all(is_number(cell) and "," not in cell for cell in last.split(" "))
    separators = " " if spaced and not is_number(last) else SEPARATORS
    check_limit("columns", max(lines[0].count(separator) for separator in separators), file)
    cell = re.compile(rf'(?:^|[{separators}]) *("[^"]*"|[^{separators}]*)')
    rows = [cell.findall(line) for line in lines]
    header = find_header(rows, file, is_known)
    start = 0 if header is None else header + 1
    below = next((line for line in lines[start:] if line.strip(SEPARATORS + " ")), "")
    separator = _separator(below if header is None else lines[header], separators)
    names, cells = (_split(line, separator, file) for line in (lines[start - 1] if start else below, below))
    # Some programs end only the header, or only the rows, with a separator.
    if cells and not any(extra.strip() for extra in names[len(cells) :] + cells[len(names) :]):
        names = (names + [""] * len(cells))[: len(cells)]
    check_limit("columns", len(names), file)
    offset, notes = sum(map(len, found[:start])), header_notes(header, rows, file)
    return _Shape(file, separator, names if start else None, len(names), offset, start + 1, notes)


def _separator(line: str, separators: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(separators)
    try:
        return sniffer.sniff(_QUOTED.sub("x", line).replace("'", "x"), separators).delimiter
    except csv.Error:
        return "\x1f"  # one column


def _split(line: str, separator: str, file: str) -> list[str]:
    with reading(file, csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "), [])


def _parse(data: bytes, offset: int, shape: _Shape, rows_before: int) -> pa.Table:
    names, has_quotes = [str(index) for index in range(shape.width)], data.find(b'"', offset) >= 0
    block = BLOCK_BYTES * (1 + shape.width // 500)  # every block makes a piece of every column
    first_row, uneven = shape.first_row + rows_before, []

    def on_uneven_row(row: arrow_csv.InvalidRow) -> str:
        if not row.text.strip(SEPARATORS + " \x1a"):
            return "skip"
        uneven.append(row)
        return "error"

    def parse(handler: Callable[[arrow_csv.InvalidRow], str] | None) -> pa.Table:
        return arrow_csv.read_csv(
            arrow_reader(memoryview(data)[offset:]),
            arrow_csv.ReadOptions(column_names=names, block_size=block, use_threads=not handler),
            arrow_csv.ParseOptions(
                delimiter=shape.separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,  # so that row numbers stay true
                invalid_row_handler=handler,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )

    with reading(shape.file, pa.ArrowException):
        try:
            cells = parse(None)
        except pa.ArrowInvalid:  # again on this thread alone, which may call Python and can count rows
            try:
                cells = parse(on_uneven_row)
            except pa.ArrowInvalid:
                if uneven:
                    raise _uneven_row(uneven[0], first_row, shape) from None
                raise
    if has_quotes and data.count(b'"', offset) % 2:
        # A quotation mark that is never closed swallows the rows after it.
        for column in cells.columns:
            if (row := pc.index(pc.match_substring_regex(column, r"[\r\n]"), True).as_py()) >= 0:
                raise InputError(f"{shape.file}, row {first_row + row}: a quotation mark is not closed.")
    return cells


def _uneven_row(row: arrow_csv.InvalidRow, first_row: int, shape: _Shape) -> InputError:
    return InputError(
        f"{shape.file}, row {first_row + row.number - 1}: {quoted(row.text)} has "
        f"{counted(row.actual_columns, 'cell')}, but the table has {counted(shape.width, 'column')}. "
        "Remove the row, or put quotes around cells that hold the separator."
    )
