"""A page's charts and tables, as files."""

from collections.abc import Iterator

from whichauc.model.base import Document
from whichauc.render import pages
from whichauc.render.blocks import WHOLE, Block, Download, Grid, Page, unfolded
from whichauc.render.charts.shapes import Chart, Plot, Scale
from whichauc.render.paint import spreadsheet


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
