"""The interleaved example, worked in exact fractions from its own rows."""

from fractions import Fraction
from itertools import pairwise

from whichauc.model.curves import ExampleResult
from whichauc.render import phrases
from whichauc.render.blocks import Block, Entry, Grid, Listing, Numeral, Paragraph
from whichauc.render.charts import curves
from whichauc.render.charts.shapes import Plot


def blocks(example: ExampleResult) -> list[Block]:
    """For an example without ties."""
    rows: list[list[Entry]] = []
    points, found = [(Fraction(0), Fraction(1))], 0
    ranked = sorted(zip(example.scores, example.labels, strict=True), reverse=True)
    for flagged, (score, label) in enumerate(ranked, 1):
        found += label
        points.append((Fraction(found, sum(example.labels)), Fraction(found, flagged)))
        shares = (Numeral(str(share), None) for share in points[-1])
        rows.append([f"{score:.2f}", "positive" if label else "negative", *shares])
    strips = [(left, right, low, high) for (left, low), (right, high) in pairwise(points) if right > left]
    step = sum((right - left) * end for left, right, _, end in strips)
    trapezoid = sum((right - left) * (start + end) / 2 for left, right, start, end in strips)
    level = [(float(x), float(end)) for left, right, _, end in strips for x in (left, right)]
    sloped = [
        (float(x), float(y)) for left, right, start, end in strips for x, y in ((left, start), (right, end))
    ]
    marks = curves.two_areas(
        level, f"{step} by step average precision", sloped, f"{trapezoid} by the trapezoid"
    )
    marks.append(curves.dots([(float(x), float(y)) for x, y in points[1:]], "Each cut-off"))
    sums = (
        (step, "step average precision", [f"{right - left} × {end}" for left, right, _, end in strips]),
        (
            trapezoid,
            "the trapezoid",
            [f"{right - left} × ({start} + {end})/2" for left, right, start, end in strips],
        ),
    )
    return [
        Paragraph(
            "A built-in example, not your data: two positives with a negative ranked between them. Both "
            "calculations are done correctly, and they disagree."
        ),
        Grid(("score", "truth", "recall", "precision"), rows),
        Plot(
            "example",
            "Four rows, two areas",
            f"The shaded triangle is the whole difference: {abs(step - trapezoid)}.",
            marks,
        ),
        Listing(
            [
                Listing.Item(phrases.value(float(total), 4), name, [f"{' + '.join(terms)} = {total}"])
                for total, name, terms in sums
            ]
        ),
        Paragraph(
            "Swap the two middle scores and both give 1, so agreement on easy data proves nothing. On other "
            "data the trapezoid can be the higher one.",
            quiet=True,
        ),
    ]
