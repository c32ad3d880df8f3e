"""Which charts a result has."""

import math
from collections.abc import Iterator

from whichauc.model.curves import Curve
from whichauc.model.results import AnyResult, AuditResult, CompareResult, ThresholdsResult, ValuesResult
from whichauc.model.review import Comparison, OperatingPoint
from whichauc.render.charts import curves, scales
from whichauc.render.charts.example import Worked
from whichauc.render.charts.shapes import Chart, Plot


def of(result: AnyResult) -> dict[str, Chart]:
    """By name, which is also the name of the exported file."""
    return {chart.name: chart for chart in _all(result) if isinstance(chart, Plot) or chart.rows}


def comparison_of(result: AnyResult) -> Comparison | None:
    if isinstance(result, AuditResult):
        return result.comparison
    return result if isinstance(result, CompareResult) else None


def point_of(result: AnyResult) -> OperatingPoint | None:
    if isinstance(result, AuditResult):
        return result.operating_point
    return result if isinstance(result, ThresholdsResult) else None


def example_of(result: AnyResult) -> Worked | None:
    examples = result.examples if isinstance(result, AuditResult) else ()
    return next((Worked.of(example) for example in examples if example.name == "interleaved"), None)


def curve_of_point(result: AnyResult) -> Curve | None:
    """The curve on which the operating point lies: the same model's, counted with the same weights."""
    point = point_of(result)
    if point is None or isinstance(result, CompareResult):
        return None
    candidates = result.curves[:1]
    if isinstance(result, AuditResult) and result.comparison:
        subject = result.comparison.models[-1].name
        candidates = tuple(curve for curve in result.model_curves if curve.name == subject)
    cut = point.selected
    for curve in candidates:
        same = math.isclose(curve.positives, cut.tp + cut.fn) and math.isclose(
            curve.negatives, cut.fp + cut.tn
        )
        if same and curve.positives:
            return curve
    return None


def _all(result: AnyResult) -> Iterator[Chart]:
    if isinstance(result, AuditResult):
        yield from _audit(result)
    if isinstance(result, ValuesResult):
        yield scales.definitions(result.values)
        if result.curves[0].positives:
            yield from curves.areas(result.curves[0], result.outlines)
    if isinstance(result, AuditResult | ValuesResult):
        yield scales.classes(result.classes)
        yield from curves.classes([curve for curve in result.curves[1:] if curve.positives])
    if isinstance(result, AuditResult | CompareResult) and (comparison := comparison_of(result)):
        yield scales.differences(comparison)
        if result.model_curves[0].positives:
            yield curves.models(result.model_curves, len(comparison.models))
    if (point := point_of(result)) and (curve := curve_of_point(result)):
        yield curves.chosen(curve, point.selected)
    if example := example_of(result):
        yield example.plot


def _audit(result: AuditResult) -> Iterator[Chart]:
    curve, explained = result.curves[0], [source for source in result.sources if source.is_explained]
    if result.headline.value is not None and not result.headline.placeholder:
        yield scales.number_line(result)
    yield from (scales.walk(gap, number) for number, gap in enumerate(result.gaps, 1))
    if not curve.positives:
        return
    yield from curves.areas(curve, result.outlines, {source.name for source in explained})
    leads = [result.headline, *(source.matches[0] for source in result.sources if source.matches)]
    if curve.negatives and any(lead.is_roc for lead in leads):
        yield curves.roc(curve)
