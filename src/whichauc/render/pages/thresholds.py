"""The page of `whichauc thresholds`."""

from collections.abc import Iterator

from whichauc.model.results import ThresholdsResult
from whichauc.model.review import Point
from whichauc.render.blocks import (
    Block,
    Case,
    Chooser,
    Download,
    Entry,
    Grid,
    Numeral,
    Page,
    PageOnly,
    Paragraph,
    Section,
)
from whichauc.render.pages import cutoff, data
from whichauc.render.phrases import value_numeral

_EXACT = ("threshold", "tp", "fp", "tn", "fn", "precision", "recall", "f_beta", "accuracy", "specificity")
# How many cut-offs the page lists, and how many its download holds.
_SOME, _MANY = 10, 500


def page(result: ThresholdsResult) -> Page:
    record, model = result.record, result.model or result.record.population.score
    curve = cutoff.curve_of(result, result.curves[:1])
    chooser = cutoff.chooser(result, curve, model, record.population, leads=result.met)
    headline = chooser.headline if result.met else f"No threshold of {model} meets the rule."
    return data.page(
        record,
        "Choice of cut-off",
        data.direction(record),
        tone="neutral" if result.met else "bad",
        headline=headline,
        sections=[
            Section("first", None, _first(result, chooser)),
            Section("main", "Other cut-offs", _others(result)),
            *data.sections(record),
        ],
        cases=[
            Case("rules", "operating point", "passed" if result.met else "failure", [headline, *chooser.said])
        ],
        csv="thresholds",
        names=[model],
    )


def _first(result: ThresholdsResult, chooser: Chooser) -> Iterator[Block]:
    if not result.record.population.positives:
        yield Paragraph("These rows have no positives to catch.")
        return
    yield chooser
    meaning = (
        "The model gives each case a score, and a cut-off decides which cases are flagged for action. The "
        f"positives are the cases you want to find: {data.positives_are(result.record)}."
    )
    yield PageOnly([Paragraph(meaning, quiet=True)])


def _others(result: ThresholdsResult) -> Iterator[Block]:
    some, many = _around_the_choice(result, _SOME), _around_the_choice(result, _MANY)
    stops = [cutoff.confusion_at(point, result.scale) for point in some]
    rows = [[Numeral(text, None) for text in each] for each in stops]
    yield Grid(Chooser.HEADINGS, rows, marked=[some.index(result.selected)])
    if len(some) < result.thresholds:
        yield Paragraph(
            f"These are some of {result.thresholds:,} thresholds; --csv writes them all.", quiet=True
        )
    settings = cutoff.settings(result, result.record.population)
    scaled: list[list[Entry]] = [[*_in_one_scale(point, result.scale), *settings.values()] for point in many]
    yield Download("cut-offs", Grid((*Chooser.HEADINGS, *settings), scaled))
    exact = [[value_numeral(getattr(point, name)) for name in _EXACT] for point in result.table]
    yield Download("thresholds", Grid(_EXACT, exact), linked=False)
    yield cutoff.confusion(result)


def _in_one_scale(point: Point, scale: float) -> list[Numeral]:
    counts = (point.tp + point.fp, point.tp, point.fp, point.fn, point.tn)
    shares = (None if share is None else round(share, 4) for share in (point.precision, point.recall))
    threshold = float(point.cutoff) if point.cutoff else None
    return [
        Numeral("", each) for each in (threshold, *(round(count * scale, 2) for count in counts), *shares)
    ]


def _around_the_choice(result: ThresholdsResult, size: int) -> list[Point]:
    """Evenly spread in recall, since most thresholds of a rare class add only negatives."""
    firsts: dict[float, Point] = {}
    for point in result.table:
        place = int((point.recall or 0) * size) if len(result.table) > size else point.tp + point.fp
        firsts.setdefault(place, point)
    by_size = {
        point.tp + point.fp: point for point in (*firsts.values(), *result.table[-1:], result.selected)
    }
    return [by_size[flagged] for flagged in sorted(by_size)]
