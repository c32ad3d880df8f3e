"""What happens at a cut-off, and the tool with which the reader chooses another."""

import math
from collections.abc import Iterator, Sequence

from whichauc.model.record import Population
from whichauc.model.results import Curve
from whichauc.model.review import OperatingPoint, Point
from whichauc.render import phrases
from whichauc.render.blocks import Chooser, Confusion, Download, Entry, Grid
from whichauc.render.charts import curves
from whichauc.render.phrases import amount, amount_numeral, percent

_FIRST_STOPS, _MOST_STOPS = 60, 1200


def _confusion(
    threshold: str, tp: float, fp: float, positives: float, negatives: float, scale: float
) -> Confusion:
    """Scaled counts are estimates, so large ones are whole cases, which still add up."""
    flagged, caught, wanted, total = (
        each * scale for each in (tp + fp, tp, positives, positives + negatives)
    )
    if scale != 1 and wanted >= 10:
        flagged, caught, wanted, total = round(flagged), round(caught), round(wanted), round(total)
    return Confusion(
        threshold,
        flagged=amount(flagged),
        caught=amount(caught),
        wasted=amount(flagged - caught),
        missed=amount(max(wanted - caught, 0)),
        left=amount(max(total - wanted - flagged + caught, 0)),
        precision=percent(tp / (tp + fp) if tp + fp else None),
        recall=percent(tp / positives if positives else None),
    )


def confusion_at(point: Point, scale: float) -> Confusion:
    return _confusion(
        phrases.cutoff(point), point.tp, point.fp, point.tp + point.fn, point.fp + point.tn, scale
    )


def outcome(point: OperatingPoint) -> str:
    at = confusion_at(point.selected, point.scale)
    cases = f" of {amount(point.volume)}" if point.volume else ""
    weighted = " (weighted counts)" if point.weighted else ""
    return (
        f"picks {at.flagged}{cases} cases to act on, and catches {at.caught} positives, {at.recall} of "
        f"all there are{weighted}"
    )


def notes(point: OperatingPoint) -> Iterator[str]:
    if point.met:
        yield f"That is the cut-off for {point.rule}."
    else:
        demand = point.rule
        if point.kind in ("min_precision", "min_recall"):
            demand = f"a {point.kind.removeprefix('min_')} of at least {point.target:g}"
        yield f"No threshold gives {demand}; this one comes closest."
    if point.next_larger:
        below, above = (confusion_at(each, point.scale) for each in (point.selected, point.next_larger))
        yield (
            "No cut fills the capacity exactly, since rows with the same score go together. The achievable "
            f"sizes are {below.flagged} and {above.flagged}; the larger would catch {above.caught}."
        )
    if point.cost is not None:
        yield f"The cost there is {amount(point.cost)}."
    yield from point.notes


def curve_of(point: OperatingPoint, candidates: Sequence[Curve]) -> Curve | None:
    """The curve on which the point lies: it has to be counted with the same weights."""
    cut = point.selected
    for curve in candidates:
        same = math.isclose(curve.positives, cut.tp + cut.fn) and math.isclose(
            curve.negatives, cut.fp + cut.tn
        )
        if same and curve.positives:
            return curve
    return None


def chooser(
    point: OperatingPoint, curve: Curve | None, model: str, data: Population, leads: bool = False
) -> Chooser:
    cut = point.selected
    stops: dict[tuple[float, float], Confusion] = {}
    if curve:
        texts = curve.cutoff or tuple(map(repr, curve.threshold))
        every = list(zip(texts, curve.tp, curve.fp, strict=True))
        for text, tp, fp in [
            *every[:_FIRST_STOPS],
            *every[:: math.ceil(len(every) / _MOST_STOPS)],
            every[-1],
        ]:
            if tp + fp > 0:
                stops[_key(tp, fp)] = _confusion(text, tp, fp, curve.positives, curve.negatives, point.scale)
    stops[_key(cut.tp, cut.fp)] = confusion_at(cut, point.scale)
    order = sorted(stops)
    among = f"Of {_cases(point)} cases"
    among += ", counted by their weights" if point.weighted else ""
    scope = settings(point, data)
    start = f"The one for {point.rule} is" if point.met else "None meets the rule; the closest is"
    return Chooser(
        model=model,
        settings=scope,
        rule=f"Flag the cases where “$model” is $threshold {scope['direction']}.",
        nothing="Flag nothing, whatever “$model” is.",
        outcome=(
            f"{among}, that flags $flagged. Of the flagged, "
            "$precision are really positives (precision). They are $recall of all positives (recall)."
        ),
        notes=list(notes(point)),
        moved=f"You chose this cut-off. {start} {phrases.cutoff(cut)}.",
        stops=[stops[key] for key in order],
        start=order.index(_key(cut.tp, cut.fp)),
        plot=curves.chosen(curve, cut, model) if curve else None,
        leads=leads,
    )


def settings(point: OperatingPoint, data: Population) -> dict[str, str]:
    """What a cut-off and its counts mean nothing without."""
    return {
        "direction": "or lower" if data.lower_is_positive else "or higher",
        "rows": phrases.rows(data.filters),
        "cases": _cases(point).replace(",", ""),
    }


def _cases(point: OperatingPoint) -> str:
    cut = point.selected
    return amount(point.volume or cut.tp + cut.fp + cut.tn + cut.fn)


def _key(tp: float, fp: float) -> tuple[float, float]:
    """Sums of weights differ in their last digits with the order of adding."""
    return float(f"{tp:.9g}"), float(f"{fp:.9g}")


def confusion(point: OperatingPoint) -> Download:
    chosen = point.selected
    rows: list[list[Entry]] = [
        ["flagged", amount_numeral(chosen.tp), amount_numeral(chosen.fp)],
        ["not flagged", amount_numeral(chosen.fn), amount_numeral(chosen.tn)],
    ]
    return Download("confusion", Grid(("in these rows", "positive", "negative"), rows), linked=False)
