"""Whether any rows at all could give a source's metrics and counts together, at one threshold."""

import math

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.confusion import Confusion
from whichauc.explain.question import Question
from whichauc.model.claim import Displayed, Number

# With more, whole counts constrain next to nothing.
_MOST_MATRICES = 2_000_000


def impossible(question: Question) -> tuple[str, ...]:
    """The names of those that cannot, among the numbers on the first rows. Means are not bound."""
    data, first = question.dataset.evaluation, question.claim.numbers[0]
    shown = {
        number.metric: each
        for number, each in zip(question.claim.numbers, question.shown, strict=True)
        if number.metric and each.unit and (number.where, number.at) == (first.where, first.at)
    }
    if data.shape != "binary" or first.average or not {"precision", "recall"} <= shown.keys():
        return ()
    precision, recall = _ends(shown["precision"]), _ends(shown["recall"])
    if "f1" in shown:
        lowest, highest = 2 * precision * recall / np.maximum(precision + recall, 1e-300)
        if _ends(shown["f1"])[1] < lowest or highest < _ends(shown["f1"])[0]:
            return "precision", "recall", "f1"
    counts = [name for name in ("positives", "rows") if first.count(name)]
    return (*shown, *counts) if counts and data.weights is None and _no_matrix(first, shown) else ()


def _ends(shown: Displayed) -> Floats:
    half = shown.unit / 2 + 1e-9
    return np.array([max(shown.value - half, 0.0), max(shown.value + half, 0.0)])


def _no_matrix(number: Number, shown: dict[str, Displayed]) -> bool:
    rows, precision, recall = number.count("rows"), _ends(shown["precision"]), _ends(shown["recall"])
    fewest, most = number.count("positives") or (1, rows[1] if rows else 0)
    if not precision[0]:
        return False
    tried = 0
    for positives in range(fewest, most + 1):
        for tp in range(
            math.ceil(recall[0] * positives), min(math.floor(recall[1] * positives), positives) + 1
        ):
            fp = np.arange(max(math.ceil(tp / precision[1]), tp), math.floor(tp / precision[0]) + 1) - tp
            tried += len(fp) + 50
            if tried > _MOST_MATRICES:
                return False
            counts = Confusion(tp, fp, positives, rows[1] - positives if rows else math.inf)
            fits = fp <= counts.negatives
            # The others need the very number of rows.
            for name in shown if rows and rows[0] == rows[1] else shown.keys() & {"f1"}:
                fits &= np.abs(counts.metric(name) - shown[name].value) <= shown[name].unit / 2 + 1e-9
            if fits.any():
                return False
    return True
