"""The cut-offs that the slider moves through."""

import json
from dataclasses import dataclass

from whichauc.model.curves import Curve
from whichauc.model.definition import Definition
from whichauc.model.results import AnyResult, CompareResult
from whichauc.model.review import Point
from whichauc.render import charts, cutoff


@dataclass(frozen=True)
class Slider:
    # The name of the chart that it belongs to.
    chart: str
    stops: str
    last: int
    start: int
    positives: float
    negatives: float
    weighted: bool


def of(result: AnyResult) -> Slider | None:
    if (point := charts.point_of(result)) and (curve := charts.curve_of_point(result)):
        return _along("operating-point", curve, point.selected, point.weighted)
    if isinstance(result, CompareResult) or not result.curves[0].positives:
        return None
    return _along("curve", result.curves[0], None, Definition.parse(result.record.definition).weights)


def _along(chart: str, curve: Curve, chosen: Point | None, weighted: bool) -> Slider:
    """Scores are rounded, since in full they could identify a row. The chosen one has to be exact."""
    stops = {
        _counts(tp, fp): f"≈{threshold:.4g}"
        for threshold, tp, fp in zip(curve.threshold, curve.tp, curve.fp, strict=True)
        if tp + fp > 0
    }
    if chosen:
        start = _counts(chosen.tp, chosen.fp)
        stops[start] = cutoff.threshold(chosen)
    else:
        start = next(counts for counts in stops if counts[0] >= curve.positives / 2)
    ordered = sorted(stops)
    rows = json.dumps(
        [[stops[counts], *counts] for counts in ordered], separators=(",", ":"), ensure_ascii=False
    )
    return Slider(
        chart,
        rows,
        len(ordered) - 1,
        ordered.index(start),
        *_counts(curve.positives, curve.negatives),
        weighted,
    )


def _counts(tp: float, fp: float) -> tuple[float, float]:
    first, second = (int(count) if count == int(count) else float(f"{count:.9g}") for count in (tp, fp))
    return first, second
