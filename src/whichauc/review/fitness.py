"""Whether these rows can measure anything, and whether their scores rank at all."""

import math

import numpy as np

from whichauc.compute import parts
from whichauc.compute.arrays import Bools
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.model.review import Obstacle, Signal

# In standard errors of the ROC AUC of shuffled rows, which exceed the first one time in a hundred.
_RANKS, _BACKWARDS = 2.33, -3.1
# "No better than guessing" is said only when a ROC AUC this high is ruled out, on this many positives.
_USEFUL, _FEWEST = 0.68, 20
# Shuffled rows have a top as rich in positives as this (in nats) a few times in a thousand.
_RICH_TOP = 8.0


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


def signal(data: Evaluation) -> Signal | None:
    """A test of ROC AUC against shuffled rows. Weights have no say in whether rows align."""
    positives = data.support(False)
    positives = positives[(positives > 0) & (positives < data.rows)]
    if not len(positives):
        return None
    roc = Definition(area="roc", average="binary" if data.shape == "binary" else "macro")
    area = evaluate(roc, data).value
    # Rows of one group, or repeats of one case, are not separate evidence.
    copies = data.positives / max(independent_positives(data), 1)
    variances = (data.rows + 1) / (12 * positives * (data.rows - positives))  # Mann and Whitney's
    error = math.sqrt(copies * variances.sum()) / len(positives)
    if area - 0.5 > _RANKS * error or (data.shape == "binary" and _top_evidence(data) > _RICH_TOP * copies):
        return "ranks"
    if area - 0.5 < _BACKWARDS * error:
        return "backwards"
    enough = positives.sum() / copies >= _FEWEST
    return "guessing" if enough and max(area, 0.5) + 1.645 * error < _USEFUL else None


def why_not_ranking(data: Evaluation) -> str | None:
    """A constant ranks nothing, even on too few rows for the test."""
    if (data.scores == data.scores[0]).all():
        return "constant"
    found = signal(data)
    return None if found == "ranks" else found


def is_leak(candidate: Evaluation, champion: Evaluation) -> bool:
    """Whether it leaps to a ranking that real models do not reach."""
    return candidate.positives >= _FEWEST and _step(candidate) >= 0.995 and _step(champion) < 0.9


def is_own_prediction(data: Evaluation) -> bool:
    """Whether the labels are the scores cut at a threshold. A truly perfect model leaves a margin."""
    if data.shape != "binary" or data.positives < _FEWEST or _step(data) < 0.999:
        return False
    below, above = np.unique(data.scores[~data.labels])[-10:], np.unique(data.scores[data.labels])[:10]
    return data.detail == "cells" or bool(above[0] - below[-1] <= min(np.ptp(below), np.ptp(above)))


def _step(data: Evaluation) -> float:
    return evaluate(
        Definition(area="step", average="binary" if data.shape == "binary" else "micro"), data
    ).value


def _top_evidence(data: Evaluation) -> float:
    """The log-likelihood ratio of the best cut. A model can find a few positives and guess at the rest."""
    tally, share = data.tally(), data.prevalence(False)
    rich = tally.precision > share
    found, precision = tally.found[rich], tally.precision[rich]
    wrong = (tally.above + tally.tied)[rich]
    of_wrong = np.log(np.maximum(1 - precision, 1e-300) / (1 - share))
    return float(np.max(found * np.log(precision / share) + wrong * of_wrong, initial=0.0))
