"""Whether these rows can measure anything, and how many positives they really have."""

import numpy as np

from whichauc.compute import parts
from whichauc.compute.arrays import Bools
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.model.review import Obstacle


def obstacle(definition: Definition, data: Evaluation) -> Obstacle | None:
    """Rows of one class give 0 or 1 to every model alike. A row of weight zero is no row."""
    positive = counted_positives(data)
    if not positive.any():
        return "no_positives"
    if np.array_equal(positive, _with_weight(data, np.ones_like(positive))):
        return "no_negatives"
    return "undefined" if evaluate(definition, data).placeholder else None


def parts_without(side: str, definition: Definition, data: Evaluation) -> list[str]:
    """The folds, or else classes, of this mean that lack "positives" or "negatives"."""
    by_rows = definition.folds == "pooled" and definition.average == "samples"
    if not definition.is_mean or by_rows or side not in evaluate(definition, data).lacks:
        return []
    inner, each = parts.split(definition, data)
    noun = "class" if definition.folds == "pooled" else "fold"
    return sorted(f"{noun} {part.name}" for part in each if side in evaluate(inner, part.data).lacks)


def counted_positives(data: Evaluation) -> Bools:
    return _with_weight(data, data.labels)


def _with_weight(data: Evaluation, cells: Bools) -> Bools:
    return cells if data.weights is None else (cells.T & (data.weights > 0)).T


def independent_positives(data: Evaluation) -> int:
    """The positives that carry weight, or the groups that hold any. Repeats score the same cases again."""
    each = counted_positives(data).reshape(len(data.labels), -1).sum(axis=1)
    if data.groups is not None:
        return len(np.unique(data.groups[each > 0]))
    each = each if data.counts is None else each * data.counts
    if data.repeats is None:
        return int(each.sum())
    return int(np.bincount(data.repeats, each).max())
