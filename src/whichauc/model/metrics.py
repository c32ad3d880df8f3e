"""What a number can measure, by the names that options and results use."""

import re

PR_AUC = "pr_auc"
# Those with a curve to draw, and code that `identify` knows.
AREAS = (PR_AUC, "roc_auc")
# These follow from the same four counts, so a source's are judged together.
AT_A_CUT = ("precision", "recall", "f1", "accuracy", "lift")
_TITLES = {PR_AUC: "PR AUC", "roc_auc": "ROC AUC", "gini": "Gini", "f1": "F1", "map": "MAP"}
NAMES = "pr_auc, roc_auc, gini, precision, recall, f1, accuracy, lift, precision@K, recall@K or map@K"


def is_known(metric: str) -> bool:
    is_at_k = re.fullmatch(r"(precision|recall|map)@[1-9]\d{0,8}", metric, re.ASCII)
    return bool(is_at_k) or metric in (PR_AUC, "roc_auc", "gini", *AT_A_CUT)


def group_of(metric: str) -> str:
    """Metrics of one group share their calculation."""
    return "cut" if metric in AT_A_CUT else metric


def metric_title(metric: str) -> str:
    name, _, k = metric.partition("@")
    return _TITLES.get(name, name) + (f"@{k}" if k else "")
