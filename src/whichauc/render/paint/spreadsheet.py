"""Grids as CSV, with exact numbers, and text that no spreadsheet will run."""

import csv
import io
from collections.abc import Iterable, Sequence

from whichauc.render.blocks import Grid
from whichauc.render.phrases import printable


def paint(grid: Grid) -> str:
    rows = ([as_text(cell) if isinstance(cell, str) else cell.exact for cell in row] for row in grid.rows)
    return lines([[*map(as_text, grid.header)], *rows])


def lines(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [None if cell != cell else cell for cell in row] for row in rows
    )
    return out.getvalue()


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a formula from running. Some locales also split cells at a semicolon."""
    parts = printable(cell).split(";")
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(("=", "+", "-", "@")) else part for part in parts
    )
