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
    positive, negative = (_counted(data, side).any(axis=0) for side in (data.labels, ~data.labels))
    if not positive.any():
        return "no_positives"
    if not (positive & negative).any():
        return "no_negatives"
    return "undefined" if evaluate(definition, data).placeholder else None


def shortage(data: Evaluation, fewest: int) -> Obstacle | None:
    if independent_positives(data) < fewest:
        return "few_positives"
    return "few_negatives" if _independent(data, ~data.labels) < fewest else None


def parts_without(side: str, definition: Definition, data: Evaluation) -> list[str]:
    """The folds, or else classes, of this mean that lack "positives" or "negatives"."""
    by_rows = definition.folds == "pooled" and definition.average == "samples"
    if not definition.is_mean or by_rows or side not in evaluate(definition, data).lacks:
        return []
    inner, each = parts.split(definition, data)
    noun = "class" if definition.folds == "pooled" else "fold"
    return sorted(f"{noun} {part.name}" for part in each if side in evaluate(inner, part.data).lacks)


def independent_positives(data: Evaluation) -> int:
    """The positives that carry weight, or the groups that hold any. Repeats score the same cases again."""
    return data.remember("independent positives", lambda: _independent(data, data.labels))


def _independent(data: Evaluation, cells: Bools) -> int:
    cells = _counted(data, cells)
    if data.groups is not None:
        return int(np.count_nonzero(np.bincount(data.groups[cells.any(axis=1)])))
    if data.counts is None and data.repeats is None:
        return int(np.count_nonzero(cells))
    each = cells.sum(axis=1) * (1 if data.counts is None else data.counts)
    return int(each.sum() if data.repeats is None else np.bincount(data.repeats, each).max())


def _counted(data: Evaluation, cells: Bools) -> Bools:
    """Those of rows with weight, in a column for each class."""
    cells = cells.reshape(len(cells), -1)
    return cells if data.weights is None else cells & (data.weights > 0)[:, None]
