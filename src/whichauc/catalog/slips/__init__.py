"""Pipeline mistakes that change a metric. No two are tried at once."""

from dataclasses import replace
from functools import cache

from whichauc.catalog.slips import batches, classes, columns, decisions, formulas, groups, scores
from whichauc.catalog.slips.base import MISTAKES, Slip, is_exact, is_plain
from whichauc.model.metrics import AT_A_CUT, PR_AUC

SLIPS = (*classes.SLIPS, *scores.SLIPS, *columns.SLIPS, *groups.SLIPS, *batches.SLIPS, *formulas.SLIPS)

_OF_ANY = {"truncated-display", "other-scores", "reversed-scores", "dropped-duplicates", "class-order"}
_OF_ROWS = {"unnamed-weights", "balanced-classes", "batch-mean", "rank-mean", "unnamed-folds"}
_OF_ROC = {
    "hard-predictions",
    "swapped-arguments",
    "other-class",
    "confidence",
    "one-logit",
    "rounded-scores",
}
_OF_ROC |= {
    "half-precision",
    "missing-sigmoid",
    "doubled-sigmoid",
    "saturated-sigmoid",
    "other-grid",
    "one-class",
}


@cache
def slips_of(metric: str) -> tuple[Slip, ...]:
    if metric == PR_AUC:
        return SLIPS
    own: tuple[Slip, ...]
    if metric in AT_A_CUT:
        own, kinds = decisions.AT_A_CUT, _OF_ANY | _OF_ROWS
    elif "@" in metric:
        own, kinds = decisions.AT_K, _OF_ANY | {"unnamed-folds"}
    else:
        own, kinds = (), _OF_ANY | _OF_ROWS | _OF_ROC
    shared = (each for each in SLIPS if each.kind in kinds)
    return *own, *(replace(each, applies=is_exact) if each.applies is is_plain else each for each in shared)


def weight_of(slip: Slip, metric: str) -> float:
    """roc_auc_score(y, model.predict(X)) is by far that metric's most common mistake."""
    is_usual = slip.kind == "hard-predictions" and metric != PR_AUC
    return MISTAKES[slip.kind].weight * (5 if is_usual else 1)
