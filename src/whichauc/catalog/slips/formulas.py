"""Slips in which the number is not the area of one curve at all."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from whichauc.catalog.areas import RARE, UNCOMMON
from whichauc.catalog.slips.base import Slip, Variant, is_plain, is_plain_step
from whichauc.catalog.slips.classes import Predict, predictions
from whichauc.compute import mistakes
from whichauc.compute.areas import Rule
from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Tally, cell_codes, tally_by_group
from whichauc.model.definition import Definition

BATCH_SIZES = (8, 16, 32, 50, 64, 100, 128, 200, 256, 500, 512, 1000, 1024, 2048, 4096, 10_000)
_COMMON_BATCH_SIZES = (32, 64, 128, 256)
Measure = Callable[[Definition, Evaluation], float]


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


def _batch_areas(data: Evaluation, size: int, weighted: bool) -> dict[str, Floats]:
    """Each batch's area by step and by the trapezoid; NaN for a batch without positives."""
    codes = data.remember("codes", lambda: cell_codes(data.ranking().keys()[0], data.scores))
    batches = np.arange(len(codes)) // size
    tally, batch = tally_by_group(data.labels, codes, data.mass(weighted), batches)
    rules = (Rule("step"), Rule("trapezoid", "one"))
    return {rule.name: rule.area_by_group(tally, batch, int(batches[-1]) + 1) for rule in rules}


def _batch_mean(size: int, skip_empty: bool, last: str, definition: Definition, data: Evaluation) -> float:
    weighted = definition.weights
    areas = data.remember(("batches", size, weighted), lambda: _batch_areas(data, size, weighted))[
        definition.area
    ]
    shares = np.ones(len(areas))
    if len(data.labels) % size:
        shares[-1] = {"whole": 1.0, "by size": len(data.labels) % size / size, "dropped": 0.0}[last]
    if skip_empty:
        shares[np.isnan(areas)] = 0
    filled = np.nan_to_num(areas, nan=0.0 if definition.area == "step" else 0.5)  # as scikit-learn does
    return float(filled @ shares / shares.sum()) if shares.any() else np.nan


def _batches(data: Evaluation) -> Iterator[Variant]:
    endings = {"whole": "", "by size": ", weighted by their size", "dropped": ", without the last, short one"}
    for size in BATCH_SIZES:
        if size >= len(data.labels):
            return
        for last, ending in endings.items():
            for skip_empty in (False, True):
                phrase = (
                    f"a mean over batches of {size:,} rows{ending}"
                    + ", skipping those without positives" * skip_empty
                )
                tier = UNCOMMON if size in _COMMON_BATCH_SIZES and last == "whole" else RARE
                yield Variant(phrase, tier, measure=partial(_batch_mean, size, skip_empty, last))


def _swapped_axes(_: Evaluation) -> Iterator[Variant]:
    yield Variant("axes swapped", measure=_of_tally(mistakes.axes_swapped))
    yield Variant(
        "axes swapped, after sorting by precision", measure=_of_curve(mistakes.axes_swapped_and_sorted)
    )


def _mean_precision(_: Evaluation) -> Iterator[Variant]:
    means: dict[str, Callable[[Floats, Floats], float]] = {
        "": lambda precision, _: float(precision.mean()),
        ", without the added 1": lambda precision, _: float(precision[1:].mean()),
        ", up to full recall": lambda precision, recall: float(precision[: recall.argmax() + 1].mean()),
    }
    for ending, compute in means.items():
        yield Variant(f"a plain mean of the curve's precisions{ending}", measure=_of_curve(compute))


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


def _other_metric(data: Evaluation) -> Iterator[Variant]:
    for origin, predict in predictions(data):
        for name in ("F1", "precision", "recall", "accuracy"):
            yield Variant(
                f"another metric: {name} ({origin})",
                UNCOMMON,
                measure=partial(_metric, name, origin, predict),
            )
    if data.shape == "binary":
        yield Variant("another metric: F1 at the best threshold", measure=_of_tally(mistakes.best_f1))


SLIPS = (
    Slip(
        "batch-mean",
        "Each batch of rows was scored alone and the results averaged, so rows of different batches "
        "never compete.",
        "Collect all labels and scores first, then compute the metric once.",
        _batches,
        applies=is_plain,
        needs="rows",
    ),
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
                "the curve integrated backwards",
                UNCOMMON,
                measure=_of_tally(lambda tally: -mistakes.trapezoid(tally)),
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
                "points re-sorted by recall before the trapezoids",
                measure=_of_tally(mistakes.resorted_by_recall),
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
