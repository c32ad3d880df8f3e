"""Every chart and table of a result, as files."""

from collections.abc import Iterator

from whichauc.model.results import AnyResult, AuditResult, ThresholdsResult, ValuesResult
from whichauc.render import charts, pages, spreadsheet, tables
from whichauc.render.blocks import WHOLE, Block, Download, Grid, Page, unfolded
from whichauc.render.charts.shapes import Plot, Scale
from whichauc.render.paint.spreadsheet import paint
from whichauc.render.tables import Figure, Table


def files(result: AnyResult) -> dict[str, bytes]:
    """By file name. The names are ours, never a user's text."""
    from whichauc.render.charts.picture import pictures  # matplotlib is slow to load

    if not hasattr(result, "record"):
        return _files(pages.of(result))
    found = {f"{name}.csv": spreadsheet.render(table).encode() for name, table in all_tables(result).items()}
    for name, chart in charts.of(result).items():
        found |= {f"{name}.{form}": content for form, content in pictures(chart).items()}
    return found


def all_tables(result: AnyResult) -> dict[str, Table]:
    return {name: table for name, table in _tables(result) if table.rows}


def _tables(result: AnyResult) -> Iterator[tuple[str, Table]]:
    if isinstance(result, AuditResult):
        yield "sources", tables.numbers(result.sources)
        yield "checks", tables.checks(result.checks)
        yield "definitions", _with_examples(result)
        if folds := result.uncertainty.folds:
            yield "folds", tables.parts("fold", folds.folds)
            yield "repeats", tables.parts("repeat", folds.repeats)
    if isinstance(result, ValuesResult):
        yield "definitions", tables.values(result.values)
    if isinstance(result, AuditResult | ValuesResult):
        yield "classes", tables.parts("class", result.classes)
    if comparison := charts.comparison_of(result):
        yield "models", tables.models(comparison)
        yield "differences", tables.differences(comparison)
    if point := charts.point_of(result):
        yield "confusion", tables.confusion(point)
    if isinstance(result, ThresholdsResult):
        yield "thresholds", tables.thresholds(result.table)


def _with_examples(result: AuditResult) -> Table:
    table = tables.values(result.values)
    rows = [
        [*row, *(Figure("", example.values.get(entry.definition)) for example in result.examples)]
        for row, entry in zip(table.rows, result.values, strict=True)
    ]
    return Table(table.name, (*table.header, *(f"{each.name} example" for each in result.examples)), rows)


def _files(page: Page) -> dict[str, bytes]:
    from whichauc.render.charts.picture import pictures  # matplotlib is slow to load

    found = {}
    for block in _blocks(page):
        if isinstance(block, Download) and block.grid.rows:
            found[f"{block.name}.csv"] = paint(block.grid).encode()
        elif isinstance(block, Plot) or (isinstance(block, Scale) and block.rows):
            found |= {f"{block.name}.{form}": content for form, content in pictures(block).items()}
    return found


def main_csv(page: Page) -> str:
    """Warnings get a column, so that they reach whoever reads only this file."""
    grid = next(each.grid for each in _blocks(page) if isinstance(each, Download) and each.name == page.csv)
    if warning := " ".join(alarm.text for alarm in page.alarms):
        rows = grid.rows or [[""] * len(grid.header)]
        grid = Grid([*grid.header, "warning"], [[*row, warning] for row in rows])
    return paint(grid)


def _blocks(page: Page) -> Iterator[Block]:
    return unfolded(block for _, blocks in page.shown(*WHOLE) for block in blocks)
