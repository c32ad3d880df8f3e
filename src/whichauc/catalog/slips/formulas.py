"""Slips in which the number is not the area of one curve at all."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from whichauc.catalog.slips.base import Code, Measure, Slip, Variant, is_plain, is_plain_step
from whichauc.catalog.slips.classes import Predict, predictions
from whichauc.compute import mistakes
from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Tally
from whichauc.model.definition import Definition

_CURVE = "precision, recall, _ = precision_recall_curve(y, s{weights})"
_METRICS = {
    "F1": "f1_score",
    "precision": "precision_score",
    "recall": "recall_score",
    "accuracy": "accuracy_score",
}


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
        return compute(*data.remember(("curve", definition.weights), lambda: mistakes.full_curve(ranking)))

    return measure


def _swapped_axes(_: Evaluation) -> Iterator[Variant]:
    code = Code(_CURVE, "np.trapezoid(recall, precision)")
    yield Variant("", "axes swapped", measure=_of_tally(mistakes.axes_swapped), code=code)
    code = Code(f"{_CURVE}\norder = precision.argsort(kind='stable')", "auc(precision[order], recall[order])")
    yield Variant(
        "sorted",
        "axes swapped, after sorting by precision",
        measure=_of_curve(mistakes.axes_swapped_and_sorted),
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
    def each_class() -> list[dict[str, float]]:
        labels, flagged = (part.reshape(len(part), -1).T for part in (data.labels, predict(data)))
        return [
            mistakes.at_one_cut(*pair, data.mass(definition.weights))
            for pair in zip(labels, flagged, strict=True)
        ]

    found = [metrics[name] for metrics in data.remember(("metrics", origin, definition.weights), each_class)]
    if name == "accuracy" and data.shape == "multiclass":  # each wrong row is wrong for two classes
        return 1 - (len(found) - sum(found)) / 2
    return sum(found) / len(found)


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
        yield Variant(
            "f1,best",
            "another metric: F1 at the best threshold",
            measure=_of_tally(mistakes.best_f1),
            prior=0.5,
            code=Code(_CURVE, "np.max(2 * precision * recall / (precision + recall).clip(1e-300))"),
        )


SLIPS = (
    Slip(
        "swapped-axes",
        "Recall was integrated over precision, which is a different area.",
        "Call auc(recall, precision), in that order, or average_precision_score.",
        _swapped_axes,
        applies=_is_trapezoid,
        needs="scores",
        replaces_area=True,
    ),
    Slip(
        "negative-area",
        "The points ran from full recall down to none, which makes the area negative.",
        "Call auc(recall, precision), which handles either direction.",
        lambda _: [
            Variant(
                "",
                "the curve integrated backwards",
                measure=_of_tally(lambda tally: -mistakes.trapezoid(tally)),
                code=Code(_CURVE, "np.trapezoid(precision, recall)"),
            )
        ],
        applies=_is_trapezoid,
        replaces_area=True,
    ),
    Slip(
        "mean-precision",
        "Precision was averaged over thresholds, although most thresholds add no recall.",
        "Weight each precision by the recall that it adds, as average_precision_score does.",
        _mean_precision,
        applies=is_plain_step,
        needs="scores",
        replaces_area=True,
    ),
    Slip(
        "resorted-points",
        "Sorting the points by recall reverses those that share a recall, so the lines join the wrong ends.",
        "Keep the points in the order of their thresholds.",
        lambda _: [
            Variant(
                "",
                "points re-sorted by recall before the trapezoids",
                measure=_of_tally(mistakes.resorted_by_recall),
                code=Code(
                    f"{_CURVE}\norder = recall.argsort(kind='stable')", "auc(recall[order], precision[order])"
                ),
            )
        ],
        applies=_is_trapezoid,
        replaces_area=True,
    ),
    Slip(
        "other-metric",
        "The number describes the model at one threshold. It is not an area under any curve.",
        "Correct the heading, or compute the area from the scores.",
        _other_metric,
        applies=is_plain_step,
        binary_only=False,
        replaces_area=True,
    ),
)
