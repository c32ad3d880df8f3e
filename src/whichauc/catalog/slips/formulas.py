"""Slips in which the number is not the area of one curve at all."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from whichauc.catalog.slips.base import Code, Slip, Variant, is_plain, is_plain_step
from whichauc.catalog.slips.classes import Predict, predictions
from whichauc.compute.areas import Rule
from whichauc.compute.arrays import Floats, ratio
from whichauc.compute.evaluate import Measure, evaluate
from whichauc.compute.evaluation import Evaluation, with_scores
from whichauc.compute.tally import Ranking, Tally
from whichauc.model.definition import Definition

_CURVE = "precision, recall, _ = precision_recall_curve(y, s{weights})"
_METRICS = {
    "F1": "f1_score",
    "precision": "precision_score",
    "recall": "recall_score",
    "accuracy": "accuracy_score",
}


def full_curve(ranking: Ranking) -> tuple[Floats, Floats]:
    """Precision and recall at every threshold, strictest first, after scikit-learn's point (0, 1)."""
    true, false = (side[:-1] for side in ranking.running(ranking.levels))
    return ratio(true, true + false, 1.0), ratio(true, ranking.positive.total)


def trapezoid(tally: Tally) -> float:
    return float(Rule("trapezoid", "one").area(tally))


def axes_swapped(tally: Tally) -> float:
    """trapezoid(recall, precision). By parts, that is the trapezoid less the last point's precision."""
    return float(trapezoid(tally) - tally.positives / (tally.positives + tally.negatives))


def axes_swapped_and_sorted(precision: Floats, recall: Floats) -> float:
    order = np.argsort(precision[::-1], kind="stable")
    return float(np.trapezoid(recall[::-1][order], precision[::-1][order]))


def resorted_by_recall(tally: Tally) -> float:
    """A stable sort reverses each vertical drop, so lines run from one peak to the next trough."""
    peaks = np.append(1.0, tally.precision[:-1])
    troughs = tally.found / (tally.found + np.append(tally.above[1:], tally.negatives))
    return float((tally.hits * (peaks + troughs)).sum() / 2 / tally.positives)


def best_f1(tally: Tally) -> float:
    return float((2 * tally.found / (tally.found + tally.above + tally.tied + tally.positives)).max())


def _is_trapezoid(definition: Definition) -> bool:
    return is_plain(definition) and definition.area == "trapezoid"


def _of_tally(compute: Callable[[Tally], float]) -> Measure:
    def measure(definition: Definition, data: Evaluation) -> float:
        tally = data.tally(definition.weights)
        return compute(tally) if tally.positives else np.nan

    return measure


def _of_curve(compute: Callable[[Floats, Floats], float]) -> Measure:
    def measure(definition: Definition, data: Evaluation) -> float:
        ranking = data.ranking(definition.weights)
        if not ranking.positive.total:
            return np.nan
        return compute(*data.remember(("curve", definition.weights), lambda: full_curve(ranking)))

    return measure


def _negative_area(_: Evaluation) -> Iterator[Variant]:
    measure, code = (
        _of_tally(lambda tally: -trapezoid(tally)),
        Code(_CURVE, "np.trapezoid(precision, recall)"),
    )
    yield Variant("", "the curve integrated backwards", measure=measure, code=code)


def _resorted(_: Evaluation) -> Iterator[Variant]:
    phrase = "points re-sorted by recall before the trapezoids"
    code = Code(f"{_CURVE}\norder = recall.argsort(kind='stable')", "auc(recall[order], precision[order])")
    yield Variant("", phrase, measure=_of_tally(resorted_by_recall), code=code)


def _swapped_axes(_: Evaluation) -> Iterator[Variant]:
    code = Code(_CURVE, "np.trapezoid(recall, precision)")
    yield Variant("", "axes swapped", measure=_of_tally(axes_swapped), code=code)
    code = Code(f"{_CURVE}\norder = precision.argsort(kind='stable')", "auc(precision[order], recall[order])")
    yield Variant(
        "sorted",
        "axes swapped, after sorting by precision",
        measure=_of_curve(axes_swapped_and_sorted),
        code=code,
    )


def _mean_precision(_: Evaluation) -> Iterator[Variant]:
    # scikit-learn's curve runs the other way.
    means: dict[str, tuple[str, Callable[[Floats, Floats], float], str]] = {
        "": ("", lambda precision, _: float(precision.mean()), "precision"),
        "open": (", without the added 1", lambda precision, _: float(precision[1:].mean()), "precision[:-1]"),
        "to-full-recall": (
            ", up to full recall",
            lambda precision, recall: float(precision[: recall.argmax() + 1].mean()),
            "precision[(recall == 1).sum() - 1 :]",
        ),
    }
    for key, (ending, compute, averaged) in means.items():
        phrase, code = f"a plain mean of the curve's precisions{ending}", Code(_CURVE, f"{averaged}.mean()")
        yield Variant(key, phrase, measure=_of_curve(compute), code=code)


def _metric(name: str, origin: str, predict: Predict, definition: Definition, data: Evaluation) -> float:
    def all_metrics() -> dict[str, float]:
        hard, found = with_scores(data, predict(data) * 1.0), {}
        for each in _METRICS:
            average = "binary" if data.shape == "binary" else "micro" if each == "accuracy" else "macro"
            at_half = Definition(area="f1", threshold=0.5, empty="count", weights=definition.weights)
            found[each] = evaluate(at_half.but(area=each.lower(), average=average), hard).value
        return found

    return data.remember(("predicted", origin, definition.weights), all_metrics)[name]


def _gini(definition: Definition, data: Evaluation) -> float:
    return evaluate(definition.but(area="gini", no_positives=None), data).value


def _metric_in_code(name: str, shape: str) -> str:
    if name == "accuracy" and shape == "multilabel":  # scikit-learn's wants every label of a row right
        return "1 - hamming_loss(y, predicted{weights})"
    options = (
        "" if name == "accuracy" else (", average='macro'" if shape != "binary" else "") + ", zero_division=0"
    )
    return f"{_METRICS[name]}(y, predicted{options}{{weights}})"


def _other_metric(data: Evaluation) -> Iterator[Variant]:
    for key, origin, predict, code in predictions(data):
        for name in _METRICS:
            yield Variant(
                f"{name.lower()},{key}",
                f"another metric: {name} ({origin})",
                measure=partial(_metric, name, origin, predict),
                code=replace(code, value=_metric_in_code(name, data.shape)),
            )
    if data.shape == "binary":
        code = Code(value="2 * roc_auc_score(y, s{weights}) - 1")
        yield Variant("gini", "another metric: Gini", measure=_gini, prior=0.5, code=code)
        yield Variant(
            "f1,best",
            "another metric: F1 at the best threshold",
            measure=_of_tally(best_f1),
            prior=0.5,
            code=Code(_CURVE, "np.max(2 * precision * recall / (precision + recall).clip(1e-300))"),
        )


SLIPS = (
    Slip("swapped-axes", _swapped_axes, _is_trapezoid, needs="scores", replaces_area=True),
    Slip("negative-area", _negative_area, _is_trapezoid, replaces_area=True),
    Slip("mean-precision", _mean_precision, is_plain_step, needs="scores", replaces_area=True),
    Slip("resorted-points", _resorted, _is_trapezoid, replaces_area=True),
    Slip("other-metric", _other_metric, is_plain_step, binary_only=False, replaces_area=True),
)
