"""Precision-recall and ROC curves. Nothing here smooths: a curve is its points."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from whichauc.model.results import Curve, Outline, Outlines
from whichauc.model.review import Point
from whichauc.render import phrases
from whichauc.render.charts.shapes import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE_BLUE,
    PERCENTS,
    PURPLE,
    XY,
    Mark,
    Plot,
    decimals_apart,
)

_PENS = ((INK, ()), (BLUE, (7, 3)), (ORANGE, (2, 2)), (GREEN, (9, 3, 2, 3)), (PURPLE, (4, 5)))


def points(curve: Curve) -> XY:
    return [
        (tp / curve.positives, tp / (tp + fp))
        for tp, fp in zip(curve.tp, curve.fp, strict=True)
        if tp + fp > 0
    ]


def dots(xy: XY, label: str | None) -> Mark:
    return Mark("points", xy, INK, label, size=7 if len(xy) <= 30 else 4 if len(xy) <= 250 else 3)


def _raw(curve: Curve) -> Mark:
    return dots(points(curve), "Possible cut-offs" if curve.thinned else "Each cut-off")


def _guessing(curve: Curve) -> Mark:
    share = curve.positives / (curve.positives + curve.negatives)
    return Mark("line", [(0, share), (1, share)], GREY, f"Guessing: {phrases.percent(share)}", (2, 4), 1.5)


def _about(curve: Curve) -> str:
    xy = points(curve)
    recall, precision = next((point for point in xy if point[0] >= 0.5), xy[-1])
    return (
        f"Flagging more cases moves to the right. With {phrases.percent(recall)} of the positives found, "
        f"{phrases.percent(precision)} of the flags are right."
    )


def under(outline: XY, label: str | None = None) -> Mark:
    return Mark("area", [(outline[0][0], 0), *outline, (outline[-1][0], 0)], PALE_BLUE, label)


def two_areas(first: XY, first_label: str, second: XY, second_label: str) -> list[Mark]:
    return [
        under(first),
        Mark("area", [*first, *reversed(second)], AMBER, "Where the two disagree"),
        Mark("line", second, ORANGE, second_label, (5, 3), 1.5),
        Mark("line", first, BLUE, first_label, size=1.5),
    ]


def areas(curve: Curve, outlines: Outlines | None, explained: Collection[str] = ()) -> Iterator[Plot]:
    """The curve, then once more for each further definition that disagrees with the first."""
    if not outlines:
        yield Plot("curve", f"The curve of {curve.name}", _about(curve), [_guessing(curve), _raw(curve)])
        return
    first, *others = outlines.areas
    rivals = {other.heights: other for other in reversed(others) if other.heights != first.heights}
    places = decimals_apart(area.value for area in outlines.areas)

    def shape(area: Outline) -> tuple[XY, str]:
        names = phrases.listed([name for name in area.sources if name in explained], 3)
        label = f"{phrases.value(area.value, places)} by {area.title}" + (
            f"; matches {names}" if names else ""
        )
        return list(zip(outlines.recall, area.heights, strict=True)), label

    if not rivals:
        xy, label = shape(first)
        marks = [under(xy), _guessing(curve), Mark("line", xy, BLUE, label, size=1.5), _raw(curve)]
        yield Plot("curve", "The curve and its area", _about(curve), marks)
    for index, rival in enumerate(sorted(rivals.values(), key=lambda area: -abs(area.value - first.value))):
        gap = round(rival.value, places) - round(first.value, places)  # as the legend shows them
        net = (
            f"In all, {rival.title} counts {phrases.value(abs(gap), places)} {'more' if gap > 0 else 'less'}."
        )
        floor, *marks = two_areas(*shape(first), *shape(rival))
        yield Plot(
            f"curve-{index + 1}" if index else "curve",
            "The same curve, another area" if index else "One curve, two areas",
            " ".join(([_about(curve)] if not index else []) + ([net] if abs(gap) > 1e-9 else [])),
            [floor, _guessing(curve), *marks, _raw(curve)],
        )


def chosen(curve: Curve, point: Point, model: str) -> Plot:
    marks = [_guessing(curve), _raw(curve)]
    if point.recall is not None and point.precision is not None:
        marks.append(Mark("ring", [(point.recall, point.precision)], ORANGE, "The proposed cut-off", size=15))
    about = "Flagging more cases moves to the right: more positives are found, and fewer flags are right."
    return Plot("operating-point", f"The cut-offs of {model}", about, marks)


def _steps(xy: XY) -> XY:
    corners = [(0.0, 0.0)]
    for recall, precision in xy:
        if recall > corners[-1][0]:
            corners += [(corners[-1][0], precision), (recall, precision)]
    return corners[1:]


def models(curves: Sequence[Curve], total: int) -> Plot:
    marks = [
        Mark(
            "line",
            _steps(points(curve)),
            colour,
            curve.name + (" (champion)" if not index else ""),
            dashes,
            1.8,
        )
        for index, (curve, (colour, dashes)) in enumerate(zip(curves, _PENS, strict=False))
    ]
    about = "Higher is better. Each step is the precision at which a positive is found; nothing is smoothed."
    if total > len(marks):
        about += f" Shown: the champion and the {len(marks) - 1} highest of {total - 1} candidates."
    return Plot("model-curves", "The models' curves", about, [_guessing(curves[0]), *reversed(marks)])


def classes(curves: Sequence[Curve]) -> Iterator[Plot]:
    for index, curve in enumerate(curves, 1):
        raw = _raw(curve)
        marks = [_guessing(curve), replace(raw, size=max(raw.size - 2, 2))]
        yield Plot(
            f"class-curve-{index}",
            f"Class {curve.name}",
            _about(curve),
            marks,
            "Recall",
            "Precision",
            PERCENTS[::2],
            PERCENTS[::2],
            "small",
        )


def roc(curve: Curve) -> Plot:
    xy = [(fp / curve.negatives, tp / curve.positives) for tp, fp in zip(curve.tp, curve.fp, strict=True)]
    path = [(0.0, 0.0), *xy]
    return Plot(
        "roc",
        f"The ROC curve of {curve.name}",
        "ROC AUC is the area under this curve, not under the precision-recall curve. Guessing scores 0.5 "
        "here, however rare the positives are, so the two kinds of figure cannot be compared.",
        [
            under(path),
            Mark("line", [(0, 0), (1, 1)], GREY, "Guessing", (2, 4), 1.5),
            Mark("line", path, BLUE, "The ROC curve", size=1.5),
            dots(xy, None),
        ],
        "Share of negatives flagged",
        "Share of positives found",
    )
