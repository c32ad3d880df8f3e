"""Judges `identify`'s answers from outside: by scikit-learn, and by running the code again."""

import numpy as np
from sklearn.metrics import average_precision_score


def is_named(result, definition, kind, phrase):
    found = (result.definition or "").startswith(definition)
    return found and result.slip_kind == kind and phrase in (result.slip or "")


def is_true_counterexample(case, code):
    """A query is run again only by the tests on PostgreSQL."""
    labels, scores = np.array(case.labels, dtype=float), np.array(case.scores)
    known = ~np.isnan(labels)
    if abs(case.expected - average_precision_score(labels[known], scores[known])) > 1e-9:
        return False
    if callable(code) and not np.isclose(
        code(labels.astype(int), scores), np.float64(case.got), equal_nan=True
    ):
        return False
    return case.got is None or abs(case.got - case.expected) > 1e-6
