"""Runs `identify` on the real scikit-learn, XGBoost, LightGBM and TorchMetrics, whichever are installed.

It fails if a library gets another name than the catalogue's, or a counterexample that does not hold.
"""

import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
from library_runners import RUNNERS, Sample
from sklearn.metrics import average_precision_score

import whichauc

# Library, call, whether it takes weights, and the settings that its signature must have.
CALLS = (
    ("scikit-learn", "average_precision_score", True, ("step(points=scores,dtype=float64,weights=yes",)),
    ("scikit-learn", "auc(recall, precision)", True, ("trapezoid(start=one,points=scores", "weights=yes")),
    ("scikit-learn", "roc_auc_score", True, ("roc(points=scores", "weights=yes")),
    ("xgboost", "aucpr", True, ("integral(points=scores,dtype=float32,weights=yes",)),
    ("xgboost", "map", False, ("step(points=rows", "top_k=32")),
    ("lightgbm", "average_precision", True, ("step(points=scores,dtype=float64,weights=yes",)),
    (
        "torchmetrics",
        "BinaryAveragePrecision float32",
        False,
        ("step(points=scores,dtype=float32,squash=if-",),
    ),
    (
        "torchmetrics",
        "BinaryAveragePrecision float64",
        False,
        ("step(points=scores,dtype=float64,squash=if-",),
    ),
    ("torchmetrics", "BinaryAveragePrecision(thresholds=100) float32", False, ("inclusive-grid,bins=100,",)),
    ("torchmetrics", "BinaryAveragePrecision(thresholds=37) float32", False, ("inclusive-grid,bins=37,",)),
)


def value(library, call, labels, scores, weights=None):
    return RUNNERS[library].run(call, Sample("binary", labels, scores, weights), weights)


def without_weights(function):
    return lambda labels, scores: function(labels, scores)


def holds(case, function):
    labels, scores = np.array(case.labels), np.array(case.scores)
    repeats = np.isclose(function(labels, scores), case.got, rtol=0, atol=1e-9)
    is_step = np.isclose(average_precision_score(labels, scores), case.expected, rtol=0, atol=1e-9)
    return repeats and is_step and abs(case.got - case.expected) > 1e-6


def main():
    failed = False
    for library, call, takes_weights, settings in CALLS:
        if not find_spec(library.replace("scikit-learn", "sklearn")):
            print(f"{library} {call}: not installed")
            continue
        function = partial(value, library, call)
        result = whichauc.identify(function if takes_weights else without_weights(function))
        case = result.counterexample
        named = all(setting in (result.definition or "") for setting in settings)
        right = named and (not result.exit_code or (case and holds(case, function)))
        failed |= not right
        print(f"{library} {call}: {'right' if right else 'WRONG'}\n  {result.definition}\n  {result.slip}")
        if case:
            print(f"  labels {case.labels}, scores {case.scores}: {case.got:.6f}, not {case.expected:.6f}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
