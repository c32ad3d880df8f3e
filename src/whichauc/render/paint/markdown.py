"""Blocks for a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from whichauc.render import blocks as b
from whichauc.render.charts.shapes import Scale
from whichauc.render.phrases import printable

_MARKUP = re.compile(r"[\\`*_\[\]|~$#!]|^[-+=]|(?<=^\d)[.)](?= )")
# An invisible joiner keeps hosts from turning names into mentions, references, emoji or links.
_LINKABLE = re.compile(r"@|#(?=\w)|:(?=//|\w+:)|(?<=\bwww)(?=\.)", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    plain = _LINKABLE.sub(lambda found: found[0] + "\N{WORD JOINER}", printable(text))
    return _MARKUP.sub(lambda found: "\\" + found[0], plain.translate(_ENTITIES))


def paint(page: b.Page, verbose: bool = False) -> str:
    pieces = [f"> **Warning:** {escape(alarm.text)}" for alarm in page.alarms]
    pieces.append(f"## {escape(page.headline)}")
    for section, blocks in page.shown(*(b.WHOLE if verbose else b.BRIEF)):
        if body := list(_pieces(blocks)):
            pieces += [f"### {escape(section.title)}", *body] if section.title else body
    if page.context:
        pieces.append(f"<sub>{escape(' '.join([f'{page.subject}:', *page.context]))}</sub>")
    return "\n\n".join(pieces) + "\n"


def _pieces(blocks: Iterable[b.Block]) -> Iterator[str]:
    for kind, run in groupby(blocks, type):
        pieces = [piece for block in run for piece in _block(block) if piece]
        if kind is b.Finding:
            pieces.insert(0, "| Source | Shows | Verdict | Why | What to do |\n" + _row(["---"] * 5))
        yield from ["\n".join(pieces)] if kind in (b.Finding, b.Status, b.Answer) else pieces


def _block(block: b.Block) -> Iterator[str]:
    match block:
        case b.Heading(text):
            yield f"**{escape(text)}**"
        case b.Paragraph(text):
            yield escape(text)
        case b.Bullets(items):
            yield _list(items)
        case b.Answer():
            yield f"- **{escape(block.question)}** {escape(block.said)}"
        case b.Action():
            yield f"**Next:** {_action(block)}"
        case b.Finding():
            cause = ". ".join([block.cause, " ".join(block.notes)]) if block.notes else block.cause
            plain = map(escape, (block.name, " / ".join(block.shown), block.verdict, cause))
            yield _row([*plain, _action(block.action, in_table=True)])
        case b.Status():
            yield " ".join(
                [f"- **{escape(block.label)}:** {escape(block.text)}", *map(_action, block.actions)]
            )
        case b.Grid() if block.rows:
            rule = ["---:" if number else "---" for number in block.numeric]
            body = (
                [escape(entry) if isinstance(entry, str) else entry.text for entry in row]
                for row in block.rows[: block.most]
            )
            yield "\n".join(map(_row, ([*map(escape, block.header)], rule, *body)))
            yield block.left_out or ""
        case b.Listing(items):
            yield _list(f"{item.value} {'; '.join([item.title, *item.notes])}".strip() for item in items)
        case b.Chooser():
            yield escape(" ".join(block.said))
        case b.Facts(pairs):
            yield _list(f"{name}: {text}" for name, text in pairs)
        case b.Code():
            code = "\n".join(map(printable, block.text.rstrip("\n").split("\n")))
            fence = _fence(code, 3)
            yield f"{escape(block.label)}:\n\n{fence}{block.language.lower()}\n{code}\n{fence}"
        case b.Fold(title, blocks) if pieces := list(_pieces(blocks)):
            summary = printable(title).translate(_ENTITIES)
            yield from (f"<details><summary>{summary}</summary>", *pieces, "</details>")
        case Scale() if block.rows:
            yield f"**{escape(block.title)}**"
            yield _list(f"{row.text}: {row.said}" for row in block.rows)


def _action(action: b.Action, in_table: bool = False) -> str:
    if not action.command:
        return escape(action.text)
    command = printable(action.command)
    command = re.sub(r"\\*\|", r"\\|", command) if in_table else command
    fence = _fence(command, 1)
    return f"{escape(action.text)} {fence} {command} {fence}"


def _fence(code: str, least: int) -> str:
    """Longer than any run of backticks inside."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {escape(item)}" for item in items)


def _row(entries: Sequence[str]) -> str:
    return f"| {' | '.join(entries)} |"
