"""The stakeholders' part below the first screen: the pictures behind the answers."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from whichauc.model.findings import Gap
from whichauc.model.metrics import AREAS
from whichauc.model.results import AuditResult, ExampleResult
from whichauc.model.review import OperatingPoint
from whichauc.render import phrases
from whichauc.render.blocks import (
    Block,
    Bullets,
    Entry,
    Fold,
    Grid,
    Heading,
    Listing,
    Numeral,
    PageOnly,
    Paragraph,
    Section,
)
from whichauc.render.charts import curves, scales, timelines
from whichauc.render.charts.shapes import Plot, Scale
from whichauc.render.pages import cutoff, definitions, models
from whichauc.render.pages.audit import causes, series
from whichauc.render.pages.audit.audit_view import AuditView
from whichauc.render.phrases import value
from whichauc.text import counted

_OPEN_TIMELINES, _MOST_TIMELINES, _MOST_WALKS = 1, 6, 8


def sections(audit: AuditView) -> Iterator[Section]:
    result = audit.result
    yield Section("evidence", "Number by number", _timelines(audit))
    if result.comparison:
        yield from models.sections(result.comparison, result.model_curves, "evidence")
    yield Section(
        "evidence", "More detail" if result.comparison else "How far to trust the number", _trust(audit)
    )
    yield Section("evidence", None, _formulas(audit))
    yield from definitions.classes(result.classes, result.curves[1:], "evidence")
    yield Section("evidence", None, _cut_off(result))


def cut_off(result: AuditResult) -> tuple[OperatingPoint, str] | None:
    """The candidate's operating point, and its name."""
    comparison, point = result.comparison, result.operating_point
    if comparison and comparison.candidate.choice:
        return comparison.candidate.choice, comparison.candidate.name
    model = comparison.models[-1].name if comparison else result.record.population.score
    return (point, point.model or model) if point else None


def _timelines(audit: AuditView) -> Iterator[Block]:
    """Those that need attention come first."""
    timed = [each for each in audit.sources if each.training or series.is_charted(each)]
    timed.sort(key=lambda view: view.is_right)
    for number, view in enumerate(timed[:_MOST_TIMELINES], 1):
        if training := view.training:
            blocks: list[Block] = [timelines.training(f"training-{number}", view.name, training)]
        else:
            blocks = list(series.blocks(view, number))
        yield from blocks if number <= _OPEN_TIMELINES else [Fold(f"The same for {view.name}", blocks)]


def _trust(audit: AuditView) -> Iterator[Block]:
    """With several models, these facts are the champion's."""
    result = audit.result
    if result.headline.value is None or result.headline.placeholder or result.on_probe:
        return
    if audit.thresholds:  # the interval is that of a threshold which nobody chose
        return
    leads = [view.lead for view in audit.sources if view.lead]
    chart, facts = (
        PageOnly([scales.number_line(result, leads)]),
        Bullets(list(_uncertainty(result))),
    )
    if result.comparison:
        yield Fold(f"The range of {result.comparison.champion}, the champion", [chart, facts])
    else:
        yield from (chart, Fold("How the range was worked out", [facts]))


def _uncertainty(result: AuditResult) -> Iterator[str]:
    headline, spread = result.headline, result.uncertainty
    places = spread.decimals + 1
    yield (
        f"By {headline.title} it is {value(headline.value)}. Guessing would score "
        f"{value(spread.baseline, places)}."
    )
    if headline.reason:
        yield phrases.sentence(headline.reason)
    if (span := spread.interval) and span.high - span.low <= 1e-9:
        yield "Every resample gives the same value."
    elif span:
        how = f"{span.resamples:,} resamples of {span.unit}" + (", approximate" if span.approximate else "")
        yield f"The plausible range is a 95% bootstrap interval ({how})."
    else:
        yield f"There is no interval: {spread.reason}."
    if spread.without_top_positive is not None:
        warning = "The result rests on one row. " if spread.rests_on_top_positive else ""
        yield f"{warning}Without the top-scored positive it is {value(spread.without_top_positive, places)}."
    elif spread.rests_on_top_positive:
        yield "The result rests on one row: without the top-scored positive it is undefined."
    if spread.definition_gap_ratio is not None and abs(gap := spread.definition_gap or 0) > 1e-9:
        size = "less than" if spread.definition_gap_ratio < 1 else f"{spread.definition_gap_ratio:.1f} times"
        side = "above" if gap > 0 else "below"
        yield f"The trapezoid lies {value(abs(gap), places)} {side} step, which is {size} the sampling noise."
    yield from _across_folds(result, places)
    if spread.production_prevalence:
        yield (
            f"With {phrases.percent(spread.production_prevalence)} positives, as in production, it would be "
            f"{value(spread.value_at_production_prevalence, places)}."
        )


def _across_folds(result: AuditResult, places: int) -> Iterator[str]:
    folds, span = result.uncertainty.folds, result.uncertainty.interval
    if not folds:
        return
    spreads = {"folds": folds.spread, "repeats": folds.repeat_spread}
    across = "".join(
        f", standard deviation across {what} {value(size, places)}"
        for what, size in spreads.items()
        if size is not None
    )
    yield (
        f"Pooled it is {value(folds.pooled, places)}; the mean over {counted(len(folds.folds), 'fold')} is "
        f"{value(folds.mean, places)}{across}."
    )
    if empty := sum(fold.value is None for fold in folds.folds):
        yield f"That mean leaves out {counted(empty, 'fold')} whose value is undefined."
    if len(folds.repeats) > 1 and span and span.unit == "rows":
        yield (
            "Repeats score the same cases again, so the interval is too narrow: name the case's id "
            "with --group."
        )


def _walk(gap: Gap, number: int, audit: AuditView) -> Scale:
    about = ""
    if (ratio := gap.noise_ratio) is not None:
        about = f"This gap is {'smaller than' if ratio < 1 else f'{ratio:.1f} times'} the sampling noise."
    shown = {view.name: f"As recomputed; it shows {causes.shown(view)}." for view in audit.sources}
    return scales.walk(gap, number, about, shown)


def _formulas(audit: AuditView) -> Iterator[Block]:
    result, curve = audit.result, audit.result.curves[0]
    untold = {view.name for view in audit.sources if not view.lead}
    gaps = [gap for gap in result.gaps if not untold & {gap.source, gap.target}][:_MOST_WALKS]
    if gaps:
        yield Fold(
            "From one figure to the other, step by step",
            [_walk(gap, at, audit) for at, gap in enumerate(gaps, 1)],
        )
    if not curve.positives or result.headline.metric not in AREAS:
        return
    explained = {source.name for source in result.sources if source.is_explained}
    first, *others = curves.areas(curve, result.outlines, explained)
    leads = [result.headline, *(view.lead for view in audit.sources if view.lead)]
    if curve.negatives and any(lead.is_roc for lead in leads):
        others.append(curves.roc(curve))
    about = _about_the_curve(result)
    worked = next((_worked(each) for each in result.examples if each.name == "interleaved"), [])
    four_rows = Fold("How formulas can differ, on four rows", worked)
    title = "The curve behind the number"
    if audit.of_kind("formula") and not result.comparison and not any(map(series.is_charted, audit.sources)):
        more: list[Block] = [Fold("The same curve, by the other formulas", others)] if others else []
        yield PageOnly([Heading("Why the formulas disagree"), about, first, *more, four_rows])
    else:
        yield PageOnly([Fold(title, [about, first, *others]), four_rows])


def _about_the_curve(result: AuditResult) -> Paragraph:
    side = "below" if result.record.population.lower_is_positive else "above"
    text = (
        f"Each dot is a cut-off: flag every case scored at or {side} it, then count how many positives were "
        "found and how many flags were right. "
    )
    if result.classes:
        text += "This curve pools all classes, so its area is not the mean over classes."
    else:
        text += (
            "PR AUC is the area under the dots, and there is more than one way to fill the space "
            "between them."
        )
    return Paragraph(
        text + (f" The model here is {result.record.population.score}." if result.comparison else "")
    )


def _cut_off(result: AuditResult) -> Iterator[Block]:
    if chosen := cut_off(result):
        point, model = chosen
        own = (
            [curve for curve in result.model_curves if curve.name == model]
            if result.comparison
            else result.curves[:1]
        )
        chooser = cutoff.chooser(point, cutoff.curve_of(point, own), model, result.record.population)
        yield Fold(
            f"What happens at the cut-off of {model}, and at others", [chooser, cutoff.confusion(point)]
        )


def _worked(example: ExampleResult) -> list[Block]:
    """In exact fractions, for an example without ties."""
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
