"""Charts along time: a series against its recomputed values, and a training history."""

import math
from collections.abc import Callable, Sequence

from whichauc.model.findings import Training
from whichauc.render import phrases
from whichauc.render.charts.shapes import BLUE, GREEN, GREY, INK, ORANGE, XY, Mark, Plot, Ticks, round_ticks
from whichauc.text import counted

Values = Sequence[float | None]
# More would not show, and would make the page large.
_MOST_POINTS = 400


def _vertical(values: Values, in_percent: bool = False) -> tuple[Ticks, Callable[[float], float]]:
    """The ticks, and the height of a value."""
    known = [each for each in values if each is not None] or [0.0, 1.0]
    ticks = round_ticks(min(known), max(known))
    low, high = ticks[0][0], ticks[-1][0]

    def height(value: float) -> float:
        return (value - low) / (high - low)

    return [(height(value), f"{value * 100:.6g}%" if in_percent else text) for value, text in ticks], height


def _points(across: Sequence[float], values: Values, height: Callable[[float], float]) -> XY:
    xy = [(x, height(y)) for x, y in zip(across, values, strict=True) if y is not None]
    return [*xy[: -1 : math.ceil(len(xy) / _MOST_POINTS)], xy[-1]] if xy else []


def _spread(places: Sequence[float]) -> list[float]:
    low, length = min(places), max(places) - min(places)
    return [(place - low) / length if length else 0.5 for place in places]


def series(
    name: str,
    source: str,
    places: Sequence[float],
    labels: Sequence[str],
    *,
    shown: Values,
    recomputed: Values,
    right: Values,
    right_is: str,
    odd: Sequence[bool],
    in_percent: bool,
) -> Plot:
    across, (ticks, height) = _spread(places), _vertical([*shown, *recomputed, *right], in_percent)
    strays = [value if is_odd else None for value, is_odd in zip(shown, odd, strict=True)]
    same = list(recomputed) == list(right)
    marks = [
        Mark("line", _points(across, right, height), GREEN, right_is, (6, 3), 1.8),
        Mark("line", _points(across, recomputed, height), BLUE, "Recomputed by the best fit", size=1.8),
        Mark(
            "points",
            _points(across, shown, height),
            INK,
            f"Shown by {source}",
            size=7 if len(shown) <= 60 else 3,
        ),
        Mark("ring", _points(across, strays, height), ORANGE, "Off the line", size=15),
    ]
    if same:
        marks[:2] = [Mark("line", marks[0].xy, BLUE, "Recomputed: the right number", size=1.8)]
    about = "A dot on the solid line is explained."
    if not any(value is not None for value in recomputed):
        about = "Nothing that was tried gives these numbers."
    ends = dict.fromkeys((0, len(labels) // 2, len(labels) - 1))
    return Plot(
        name,
        f"{source}: shown against recomputed",
        about + (f" Ringed: {counted(sum(odd), 'number')} off it." if any(odd) else ""),
        [mark for mark in marks if mark.xy],
        x_label="",
        y_label="Value",
        x_ticks=[
            (across[index], labels[index][:16])
            for index in ends
            if index in (0, len(labels) - 1) or 0.35 < across[index] < 0.65
        ],
        y_ticks=ticks,
        shape="wide",
    )


def training(name: str, source: str, history: Training) -> Plot:
    across, (ticks, height) = _spread(history.steps), _vertical(history.values)
    at = {step: (x, value) for step, x, value in zip(history.steps, across, history.values, strict=True)}
    marks = [Mark("line", _points(across, history.values, height), GREY, "Each round", size=1.8)]
    for step, words, kind, colour, size in (
        (history.last, "The last round", "points", INK, 9),
        (history.best, "The best round", "points", BLUE, 9),
        (history.matching, "These predictions", "ring", ORANGE, 19),
    ):
        if step is not None and (value := at[step][1]) is not None:
            label = f"{words}: {step:,}, with {phrases.value(value, 5)}"
            marks.append(
                Mark(
                    "ring" if kind == "ring" else "points",
                    [(at[step][0], height(value))],
                    colour,
                    label,
                    size=size,
                )
            )
    about = "Each round of training is another model."
    if history.matching is None:
        about += " No round is shown to be the one that made these predictions."
    ends = dict.fromkeys((min(history.steps), max(history.steps)))
    return Plot(
        name,
        f"{source}: round by round",
        about,
        [mark for mark in marks if mark.xy],
        x_label="Entry in the log" if history.by_position else "Training round",
        y_label="Value",
        x_ticks=[(at[step][0], f"{step:,}") for step in ends],
        y_ticks=ticks,
        shape="wide",
    )
