"""A result in every format by name, and its charts and tables as files. A painter is loaded when needed."""

from collections.abc import Iterator
from html import escape
from importlib import import_module

from whichauc.errors import InputError
from whichauc.model.base import Document
from whichauc.render import pages
from whichauc.render.blocks import WHOLE, Block, Case, Download, Grid, Page, Paragraph, Section, unfolded
from whichauc.render.charts.shapes import Chart, Plot, Scale
from whichauc.render.paint import spreadsheet

FORMATS = ("text", "json", "html", "markdown", "junit", "csv")


def render(result: Document, form: str, verbose: bool = False, width: int | None = None) -> str:
    """`verbose` adds the details to text and Markdown; `width` wraps text."""
    if form not in FORMATS:
        raise InputError(f"Unknown format '{form}'. Choose from {', '.join(FORMATS)}.")
    if form == "json":
        return result.model_dump_json() + "\n"
    return _paint(pages.of(result), form, verbose, width)


def render_error(message: str, form: str) -> str:
    """As junit, markdown or html, for a run that ended without a result."""
    return _paint(_error_page(message), form)


def notebook(result: Document) -> str:
    """In a frame, so that the page and the notebook keep their own styles."""
    return (
        '<iframe title="whichauc report" sandbox="allow-scripts allow-downloads" '
        'style="width:100%;height:44rem;border:1px solid #8b94a3;resize:vertical" '
        f'srcdoc="{escape(render(result, "html"))}"></iframe>'
    )


def _paint(page: Page, form: str, verbose: bool = False, width: int | None = None) -> str:
    if form == "csv":
        return main_csv(page)
    options = {"text": (verbose, width), "markdown": (verbose,)}.get(form, ())
    return str(import_module(f"whichauc.render.paint.{form}").paint(page, *options))


def files(result: Document) -> dict[str, bytes]:
    """By file name. The names are ours, never a user's text."""
    from whichauc.render.paint.picture import pictures  # matplotlib is slow to load

    found = {
        f"{block.name}.csv": spreadsheet.paint(block.grid).encode()
        for block in _blocks(pages.of(result))
        if isinstance(block, Download) and block.grid.rows
    }
    for name, chart in charts(result).items():
        found |= {f"{name}.{form}": content for form, content in pictures(chart).items()}
    return found


def charts(result: Document) -> dict[str, Chart]:
    blocks = _blocks(pages.of(result))
    return {
        each.name: each
        for each in blocks
        if isinstance(each, Plot) or (isinstance(each, Scale) and each.rows)
    }


def main_csv(page: Page) -> str:
    """Warnings get a column, so that they reach whoever reads only this file."""
    grid = next(each.grid for each in _blocks(page) if isinstance(each, Download) and each.name == page.csv)
    if warning := " ".join(alarm.text for alarm in page.alarms):
        rows = grid.rows or [[""] * len(grid.header)]
        grid = Grid([*grid.header, "warning"], [[*row, warning] for row in rows])
    return spreadsheet.paint(grid)


def _blocks(page: Page) -> Iterator[Block]:
    return unfolded(block for _, blocks in page.shown(*WHOLE) for block in blocks)


def _error_page(message: str) -> Page:
    lines = message.splitlines() or [""]
    return Page(
        kind="Error",
        subject="whichauc",
        tone="bad",
        headline="whichauc could not run, so nothing was checked.",
        sections=[Section("first", None, [Paragraph(line) for line in lines if line])],
        cases=[Case("run", "whichauc ran", "error", lines)],
    )
