"""Blocks as one HTML file that needs neither a network nor JavaScript."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from whichauc.render import blocks as b
from whichauc.render.paint import spreadsheet
from whichauc.render.paint.html import drawing
from whichauc.render.phrases import printable

_LONGEST_NAME, _KEPT, _LARGEST_DOWNLOAD = 60, 18, 40_000
Abbreviations = tuple[tuple[str, str], ...]


def paint(page: b.Page) -> str:
    script, short = _asset("report.js"), _abbreviations(page.names)
    sections = page.shown(*b.WHOLE)
    first = [(section, blocks) for section, blocks in sections if section.part == "first"]
    summary = [*(alarm.text for alarm in page.alarms), page.headline]
    summary += _said(block for _, blocks in first for block in blocks)
    summary += [f"{page.kind}: {page.subject}", *page.context]
    return (
        _environment(tuple(page.names))
        .get_template("page.html")
        .render(
            page=page,
            first=first,
            middle=[each for each in sections if each[0].part in ("main", "evidence")],
            details=[each for each in sections if each[0].part == "details"],
            summary="\n".join(summary),
            shortened=[(name, text) for name, text in short if text != name],
            style=Markup(_asset("report.css") + _asset("charts.css") + _asset("print.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def _said(blocks: Iterable[b.Block]) -> Iterator[str]:
    """The first screen as text to paste into a message."""
    for block in blocks:
        match block:
            case b.Paragraph(text):
                yield text
            case b.Bullets(items):
                yield from items
            case b.Answer():
                yield f"{block.question} {block.said}"
            case b.Action():
                yield f"Next: {block.said}"
            case b.Code():
                yield from (f"{block.label}:", block.text.rstrip("\n"))
            case b.Finding():
                yield " ".join(
                    [
                        f"{block.name} ({' / '.join(block.shown)}):",
                        block.plain,
                        *block.notes,
                        block.action.said,
                    ]
                )
            case b.Chooser():
                yield from block.said
            case b.Status():
                yield " ".join([f"{block.label}: {block.text}", *(action.said for action in block.actions)])


def _asset(name: str) -> str:
    return (files(__name__) / "assets" / name).read_text(encoding="utf-8")


def _abbreviations(names: Sequence[str]) -> Abbreviations:
    """Each very long name with its short form, longest first. Names that would then look alike stay whole."""
    short = {name: f"{name[:_KEPT]}…{name[-_KEPT:]}" for name in names if len(name) > _LONGEST_NAME}
    uses = Counter(short.values())
    # Whole names are listed too, so that a shorter name within one does not alter it.
    pairs = ((name, text if uses[text] == 1 else name) for name, text in short.items())
    return tuple(sorted(pairs, key=lambda pair: (-len(pair[0]), pair[0])))


def _in_full(text: str) -> Markup:
    """With its line breaks and its long names, for whatever is copied."""
    return Markup.escape("\n".join(map(printable, text.rstrip("\n").split("\n"))))


def _runs(blocks: Iterable[b.Block]) -> list[tuple[str, list[b.Block]]]:
    """Neighbours of one kind, which share a table, a list or a row."""
    return [(kind.__name__, list(run)) for kind, run in groupby(blocks, type)]


def _address(csv: str) -> str | None:
    """As a link's address. The byte-order mark makes Excel read it as UTF-8."""
    content = csv.encode("utf-8-sig")
    fits = len(content) <= _LARGEST_DOWNLOAD
    return f"data:text/csv;base64,{base64.b64encode(content).decode()}" if fits else None


def _stops(chooser: b.Chooser) -> str:
    return ";".join(" ".join(stop) for stop in chooser.stops)


def _csv_start(chooser: b.Chooser) -> str:
    """The download up to where the script adds the chosen stop."""
    grid = b.Grid(
        ("model", *chooser.settings, *chooser.HEADINGS), [[chooser.model, *chooser.settings.values()]]
    )
    return spreadsheet.paint(grid).rstrip("\n")


@lru_cache(maxsize=4)
def _environment(names: tuple[str, ...]) -> Environment:
    short = dict(_abbreviations(names))
    long_name = re.compile("|".join(map(re.escape, short)))
    written = sorted((printable(short.get(name, name)) for name in names if len(name) > 2), key=len)
    any_name = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, written[::-1])) or '(?!)'})(?!\w)")

    def plain(text: str) -> str:
        return printable(long_name.sub(lambda found: short[found[0]], text) if short else text)

    def finalize(shown: object) -> object:
        """Runs on everything that a template writes, before it is escaped."""
        return plain(shown) if isinstance(shown, str) and not isinstance(shown, Markup) else shown

    def with_names(text: str) -> Markup:
        """A name in lower case can open a sentence, and should not read as one of its words."""
        pieces = enumerate(any_name.split(plain(text)))
        return Markup().join(Markup("<i>{}</i>").format(piece) if at % 2 else piece for at, piece in pieces)

    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(in_full=_in_full, with_names=with_names, runs=_runs, address=_address)
    environment.filters.update(csv=spreadsheet.paint, stops=_stops, csv_start=_csv_start)
    environment.globals["drawing"] = drawing
    return environment
