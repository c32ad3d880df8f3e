"""The installed scikit-learn recomputes step and the trapezoid, as a check on our arithmetic."""

import warnings

from whichauc.compute import parts
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.model.record import CrossCheck


def cross_checks(data: Evaluation) -> tuple[CrossCheck, ...]:
    return data.remember("cross checks", lambda: _recomputed(data))


def _recomputed(data: Evaluation) -> tuple[CrossCheck, ...]:
    from sklearn.metrics import auc, average_precision_score, precision_recall_curve  # slow to load

    weighted, suffix = data.weights is not None, ""
    if data.shape != "binary":
        data, suffix = parts.all_cells(data).data, ", classes pooled"
    if not data.support(weighted).any():
        return ()
    arguments, weights = (data.labels, data.scores), data.mass(weighted)
    with warnings.catch_warnings(action="ignore"):
        precision, recall, _ = precision_recall_curve(*arguments, sample_weight=weights)
        theirs = {
            "step": average_precision_score(*arguments, sample_weight=weights),
            "trapezoid": auc(recall, precision),
        }
    ours = {
        area: evaluate(Definition(area="step").but(area=area, weights=weighted), data).value
        for area in theirs
    }
    return tuple(
        CrossCheck(
            name=area + suffix,
            ours=ours[area],
            theirs=float(value),
            agrees=bool(abs(ours[area] - value) < 1e-9),
        )
        for area, value in theirs.items()
    )
