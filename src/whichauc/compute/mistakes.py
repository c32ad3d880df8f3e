"""Calculations that get shown as PR AUC by mistake."""

import numpy as np

from whichauc.compute.areas import Rule
from whichauc.compute.arrays import Bools, Floats, ratio
from whichauc.compute.tally import Ranking, Tally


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


def at_one_cut(labels: Bools, flagged: Bools, mass: Floats | None) -> dict[str, float]:
    tn, fp, fn, tp = np.bincount(2 * labels.view(np.uint8) + flagged, mass, 4).tolist()
    return {
        "F1": float(ratio(2 * tp, 2 * tp + fp + fn)),
        "precision": float(ratio(tp, tp + fp)),
        "recall": float(ratio(tp, tp + fn)),
        "accuracy": float(ratio(tp + tn, tp + fp + fn + tn)),
    }


def best_f1(tally: Tally) -> float:
    return float((2 * tally.found / (tally.found + tally.above + tally.tied + tally.positives)).max())
