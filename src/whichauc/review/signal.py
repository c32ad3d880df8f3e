"""Whether the scores rank at all. Scores that do not are far more often a misread file than a model."""

import math

import numpy as np

from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.model.review import Signal
from whichauc.review.fitness import independent_positives

# In standard errors of the ROC AUC of shuffled rows, which exceed the first one time in a hundred.
_RANKS, _BACKWARDS = 2.33, -3.1
# "No better than guessing" is said only when a ROC AUC this high is ruled out, on this many positives.
_USEFUL, _FEWEST = 0.68, 20
# Shuffled rows have a top as rich in positives as this (in nats) a few times in a thousand.
_RICH_TOP = 8.0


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
