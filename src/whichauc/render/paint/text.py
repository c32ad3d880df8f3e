"""Blocks for the terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from whichauc.render import blocks as b
from whichauc.render.charts.shapes import Scale
from whichauc.render.phrases import printable

# Several of these in a row need no empty line between them.
_LISTED = (b.Answer, b.Finding, b.Status, b.Paragraph, b.Bullets)


class Unbroken(str):
    """A line that means less when wrapped, such as a table's row."""


def paint(page: b.Page, verbose: bool = False, width: int | None = None) -> str:
    lines = [*(f"WARNING: {alarm.text}" for alarm in page.alarms), *page.context, "", page.headline]
    for section, blocks in page.shown(*(b.WHOLE if verbose else b.BRIEF)):
        if body := list(_lines(blocks)):
            title = [f"== {section.title} =="] if section.title and section.part != "first" else []
            lines += ["", *title, *body]
    return as_page(lines, width)


def as_page(lines: Iterable[str], width: int | None) -> str:
    page = []
    for line in lines:
        safe = printable(line)
        if width and len(safe) > width and not isinstance(line, Unbroken):
            indent = " " * (len(safe) - len(safe.lstrip()) + 2)
            safe = textwrap.fill(
                safe, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
            )
        page.append(safe.rstrip())
    return "\n".join(page).strip("\n") + "\n"


def table(grid: b.Grid) -> Iterator[str]:
    rows = [[printable(entry) for entry in row] for row in (grid.header, *grid.texts)]
    widths, right = [max(map(len, column)) for column in zip(*rows, strict=True)], grid.numeric
    for row in rows:
        entries = (
            entry.rjust(width) if number else entry.ljust(width)
            for entry, width, number in zip(row, widths, right, strict=True)
        )
        yield Unbroken("  ".join(entries))
    if grid.left_out:
        yield grid.left_out


def _lines(blocks: Iterable[b.Block]) -> Iterator[str]:
    before: b.Block | None = None
    for block in blocks:
        if lines := list(_block(block)):
            listed = isinstance(block, _LISTED) and isinstance(before, type(block))
            if before and not listed and not isinstance(before, b.Heading):
                yield ""
            yield from lines
            before = block


def _block(block: b.Block) -> Iterator[str]:
    match block:
        case b.Heading(text):
            yield f"{text}:"
        case b.Paragraph(text):
            yield text
        case b.Bullets(items):
            yield from (f"- {item}" for item in items)
        case b.Answer():
            yield f"{block.question} {block.said}"
        case b.Action():
            yield from _action(block, "Next: ")
        case b.Finding():
            yield f"{block.name}  {' / '.join(block.shown)}  [{block.verdict}]  {block.cause}"
            yield from (f"  {note}" for note in block.notes)
            yield from _action(block.action, "  -> ")
        case b.Status():
            yield f"[{block.label}]  {block.text}"
            yield from (line for action in block.actions for line in _action(action, "  -> "))
        case b.Grid() if block.rows:
            yield from table(block)
        case b.Listing(items) if items:
            width = max(len(item.value) for item in items) + 2
            for item in items:
                yield f"{item.value:<{width}}{item.title}"
                yield from (" " * width + note for note in item.notes)
        case b.Chooser():
            yield from block.said
        case b.Facts(pairs):
            yield from (f"{name}: {text}" for name, text in pairs)
        case b.Code():
            yield f"{block.label} ({block.language}):"
            # Not indented, so that it runs as copied.
            yield from map(Unbroken, block.text.rstrip("\n").split("\n"))
        case b.Fold(title, blocks) if lines := list(_lines(blocks)):
            yield from (f"{title}:", *lines)
        case Scale() if block.rows:
            yield f"{block.title}:"
            width = max(len(row.text) for row in block.rows)
            yield from (f"  {row.text:>{width}}  {row.said}" for row in block.rows)


def _action(action: b.Action, lead: str) -> Iterator[str]:
    yield lead + action.text
    if action.command:
        yield Unbroken(" " * len(lead) + action.command)
