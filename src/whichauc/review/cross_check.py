"""The installed scikit-learn recomputes the plainest values of a metric, as a check on our arithmetic."""

import warnings
from collections.abc import Iterator

from whichauc.compute import parts
from whichauc.compute.confusion import decided
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.model.record import CrossCheck


def cross_checks(data: Evaluation, quoted: Definition) -> tuple[CrossCheck, ...]:
    return data.remember(("cross checks", quoted), lambda: tuple(_recomputed(data, quoted)))


def _recomputed(data: Evaluation, quoted: Definition) -> Iterator[CrossCheck]:
    weighted, suffix = data.weights is not None, ""
    if quoted.is_at_cut:
        data = decided(quoted.but(average="binary"), data)[1]
    if data.shape != "binary":
        data, suffix = parts.all_cells(data).data, ", classes pooled"
    if not data.support(weighted).any():
        return
    with warnings.catch_warnings(action="ignore"):
        theirs = _by_scikit_learn(data, quoted)
    for area, value in theirs.items():
        ours = evaluate(Definition(area="step").but(area=area, weights=weighted), data).value
        yield CrossCheck(name=area + suffix, ours=ours, theirs=value, agrees=bool(abs(ours - value) < 1e-9))


def _by_scikit_learn(data: Evaluation, quoted: Definition) -> dict[str, float]:
    from sklearn import metrics  # slow to load

    labels, scores, weights = data.labels, data.scores, data.mass(True)
    if quoted.is_at_cut:
        found = metrics.precision_recall_fscore_support(
            labels, scores > 0, average="binary", sample_weight=weights, zero_division=0
        )
        return dict(zip(("precision", "recall", "f1"), found, strict=False))
    if quoted.is_roc and data.prevalence(True) < 1:
        return {"roc": metrics.roc_auc_score(labels, scores, sample_weight=weights)}
    precision, recall, _ = metrics.precision_recall_curve(labels, scores, sample_weight=weights)
    return {
        "step": metrics.average_precision_score(labels, scores, sample_weight=weights),
        "trapezoid": metrics.auc(recall, precision),
    }
