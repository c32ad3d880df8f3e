"""What a page is made of. A module in `pages/` words a result as blocks, and `paint/` paints them.

All text here is plain: each painter escapes it, so users' names can go anywhere.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import Template
from typing import ClassVar, Literal, NamedTuple

from whichauc.render.charts.shapes import Plot, Scale

Tone = Literal["good", "bad", "unsure", "neutral"]
# first     the first screen of every format, and the copied summary
# main      the stakeholders' part of the page; also in the terminal and Markdown
# evidence  the stakeholders' part of the page; elsewhere behind --verbose
# details   folded under "For engineers"; elsewhere behind --verbose
Part = Literal["first", "main", "evidence", "details"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    # Small print.
    quiet: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Answer:
    """A reader's question. On the page, neighbouring answers stand side by side."""

    question: str
    text: str
    # The answer in a word or a number, set large before the text.
    short: str | None = None

    @property
    def said(self) -> str:
        return f"{self.short}. {self.text}".rstrip() if self.short else self.text


@dataclass(frozen=True)
class Action:
    """What to do next, and what an engineer would type for it."""

    text: str
    command: str | None = None

    @property
    def said(self) -> str:
        return f"{self.text} {self.command}" if self.command else self.text


@dataclass(frozen=True)
class Finding:
    """One source: what it shows, why, and what to do about it."""

    name: str
    shown: Sequence[str]
    verdict: str
    # For engineers, after the verdict on the terminal's line.
    cause: str
    # For everyone else: the verdict and the cause in plain words.
    tone: Tone
    label: str
    plain: str
    action: Action
    notes: Sequence[str] = ()
    # How likely the cause is, such as "98% sure".
    sure: str | None = None


@dataclass(frozen=True)
class Status:
    """A line behind a badge, such as a release rule."""

    tone: Tone
    label: str
    text: str
    actions: Sequence[Action] = ()


class Numeral(NamedTuple):
    """A number in a grid: people see the text, and CSV holds the exact value."""

    text: str
    exact: float | None


Entry = str | Numeral


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    # Rows to stress, from 0.
    marked: Sequence[int] = ()
    # Further rows are only counted; a Download holds them all.
    most: int = 200

    @property
    def texts(self) -> list[list[str]]:
        shown = self.rows[: self.most]
        return [[entry if isinstance(entry, str) else entry.text for entry in row] for row in shown]

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[at], Numeral) for row in self.rows) for at in range(len(self.header))]

    @property
    def left_out(self) -> str | None:
        total = len(self.rows)
        return f"These are the first {self.most} of {total:,}." if total > self.most else None


@dataclass(frozen=True)
class Download:
    """A link on the page, and NAME.csv under --export. The name is ours, never a user's text."""

    name: str
    grid: Grid
    # False keeps it off the page, which is forwarded more widely.
    linked: bool = True


@dataclass(frozen=True)
class Listing:
    """Values, each with what it is and some small print."""

    class Item(NamedTuple):
        value: str
        title: str
        notes: Sequence[str] = ()

    items: Sequence[Item]


class Confusion(NamedTuple):
    """What happens at one cut-off, as it is written."""

    threshold: str
    flagged: str
    caught: str
    wasted: str
    missed: str
    left: str
    precision: str
    recall: str


@dataclass(frozen=True)
class Chooser:
    """A cut-off that the reader of the page can move. Sentences name $model and a Confusion's fields."""

    HEADINGS: ClassVar = (
        "cut-off",
        "flagged",
        "caught",
        "false alarms",
        "missed",
        "left alone",
        "precision",
        "recall",
    )

    model: str
    # Further columns of the download.
    settings: Mapping[str, str]
    rule: str
    # In place of the rule, when nothing is flagged.
    nothing: str
    outcome: str
    # True only at the start; `moved` takes their place elsewhere.
    notes: Sequence[str]
    moved: str
    stops: Sequence[Confusion]
    start: int
    plot: Plot | None
    # Whether the rule is the page's headline.
    leads: bool

    @property
    def at(self) -> Confusion:
        return self.stops[self.start]

    @property
    def headline(self) -> str:
        return self.filled(self.nothing if self.at.precision == "undefined" else self.rule)

    @property
    def described(self) -> str:
        return "" if self.at.precision == "undefined" else self.filled(self.outcome)

    @property
    def said(self) -> list[str]:
        return [*filter(None, ("" if self.leads else self.headline, self.described)), *self.notes]

    def filled(self, sentence: str) -> str:
        return Template(sentence).substitute(self.at._asdict(), model=self.model)


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Code:
    """Shown as it is, under its label and its language."""

    label: str
    text: str
    language: str


@dataclass(frozen=True)
class Fold:
    """Closed on the page until the reader opens it."""

    title: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class PageOnly:
    """What only a reader of the HTML page needs, such as the meaning of a term or how to read a chart."""

    blocks: Sequence["Block"]


# A Plot is painted on the page and under --export only. A Scale is also a list in the terminal and Markdown.
Block = (
    Heading
    | Paragraph
    | Bullets
    | Answer
    | Action
    | Finding
    | Status
    | Grid
    | Download
    | Listing
    | Chooser
    | Facts
    | Code
    | Fold
    | PageOnly
    | Plot
    | Scale
)


@dataclass(frozen=True)
class Section:
    """Pass a generator as its blocks, and they cost nothing where they are not shown."""

    part: Part
    title: str | None
    blocks: Iterable[Block]


@dataclass(frozen=True)
class Case:
    """A test case for a CI server. The first line is its message."""

    group: str
    name: str
    outcome: Literal["passed", "failure", "skipped", "error"]
    lines: Sequence[str]


@dataclass(frozen=True)
class Alarm:
    """A reason to distrust everything else, which every format says first."""

    name: str
    text: str
    fails: bool = False


@dataclass(frozen=True)
class Page:
    """Made anew for each painting, since its generators run once."""

    kind: str
    # The file or the code that it is about.
    subject: str
    tone: Tone
    headline: str
    sections: Iterable[Section]
    alarms: Sequence[Alarm] = ()
    # What was read, and whatever was inferred while reading it.
    context: Sequence[str] = ()
    # Without any, the headline is the one case, and fails if the tone is bad.
    cases: Iterable[Case] = ()
    # The name of the Download that --csv writes.
    csv: str | None = None
    # The names of sources and models. The page sets them apart from the prose, and shortens very long ones.
    names: Sequence[str] = ()
    version: str = ""

    def shown(self, *parts: Part) -> list[tuple[Section, list[Block]]]:
        """These parts' sections that hold anything, part by part."""
        wanted = sorted(
            (section for section in self.sections if section.part in parts),
            key=lambda section: (section.part != "first", section.part == "details"),
        )
        return [(section, blocks) for section in wanted if (blocks := list(section.blocks))]


BRIEF: tuple[Part, ...] = ("first", "main")
WHOLE: tuple[Part, ...] = (*BRIEF, "evidence", "details")


def unfolded(blocks: Iterable[Block]) -> Iterator[Block]:
    """Every block, with those inside others."""
    for block in blocks:
        yield block
        if isinstance(block, Fold | PageOnly):
            yield from unfolded(block.blocks)
        elif isinstance(block, Chooser) and block.plot:
            yield block.plot
