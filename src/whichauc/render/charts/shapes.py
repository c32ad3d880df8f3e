"""What a chart is made of. The page paints these as responsive SVG, the exports with matplotlib."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

XY = Sequence[tuple[float, float]]

# Each tick's place from 0 to 1, and its text.
Ticks = Sequence[tuple[float, str]]

# Colours by name: the page has a light and a dark value for each.
INK, GREY, GRID = "ink", "soft", "grid"
BLUE, ORANGE, GREEN, PURPLE = "blue", "orange", "green", "purple"
PALE_BLUE, AMBER = "pale-blue", "amber"
PERCENTS = tuple((share / 100, f"{share}%") for share in range(0, 101, 25))


@dataclass(frozen=True)
class Mark:
    kind: Literal["area", "line", "points", "ring"]
    xy: XY
    colour: str
    # Marks with a label appear in the legend.
    label: str | None = None
    # Lines differ in their dashes, so that colour is never the only sign.
    dashes: tuple[float, ...] = ()
    # A line's width or a point's diameter, in pixels.
    size: float = 2.0


@dataclass(frozen=True)
class Plot:
    """Marks on the unit square, painted in order."""

    name: str
    title: str
    about: str
    marks: Sequence[Mark]
    x_label: str = "Recall: share of positives found"
    y_label: str = "Precision: share of flags that are right"
    x_ticks: Ticks = PERCENTS
    y_ticks: Ticks = PERCENTS
    # Small plots stand side by side, without their legends.
    shape: Literal["square", "wide", "small"] = "square"

    @property
    def legend(self) -> list[Mark]:
        return [mark for mark in reversed(self.marks) if mark.label]


@dataclass(frozen=True)
class Row:
    label: str
    value: float
    text: str
    note: str | None = None
    span: tuple[float, float] | None = None
    # An arrow runs from here to the value.
    start: float | None = None
    marker: Literal["dot", "hollow", "diamond"] = "dot"
    # Rows with the same heading are listed under it.
    heading: str | None = None

    @property
    def said(self) -> str:
        return f"{self.label}. {self.note}" if self.note else self.label


@dataclass(frozen=True)
class Scale:
    """Labelled rows along one shared axis."""

    name: str
    title: str
    about: str
    rows: Sequence[Row]
    band: tuple[float, float] | None = None
    line: float | None = None

    @property
    def ticks(self) -> list[tuple[float, str]]:
        drawn = [*(self.band or ()), self.line]
        for row in self.rows:
            drawn += [row.value, row.start, *(row.span or ())]
        known = [number for number in drawn if number is not None]
        return round_ticks(min(known), max(known))


def round_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Round numbers that enclose both; few enough for a phone."""
    if high - low < 1e-4:  # a closer view would need labels too long to fit
        low, high = max(low - 0.01, min(low, 0)), min(high + 0.01, max(high, 1))
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    for step in (power * factor for factor in (1, 2, 5, 10, 20)):
        first, last = math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6)
        decimals = max(0, -math.floor(math.log10(step) + 1e-6))
        if last - first <= (5 if decimals < 4 else 3):
            break
    return [(index * step, f"{index * step:.{decimals}f}") for index in range(first, last + 1)]


Chart = Plot | Scale


def decimals_apart(numbers: Iterable[float], least: int = 4) -> int:
    """Enough decimals that numbers which differ do not look equal."""
    distinct = {round(number, 9) for number in numbers}
    return next(
        (
            count
            for count in range(least, 9)
            if len({round(each, count) for each in distinct}) == len(distinct)
        ),
        9,
    )
