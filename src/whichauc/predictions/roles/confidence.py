"""Scores that are the confidence in the predicted class, as PyCaret saves them, not the positive class's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whichauc import names
from whichauc.compute.arrays import Bools, Floats
from whichauc.errors import InputError
from whichauc.predictions.labels import positive_keys, present
from whichauc.predictions.roles.candidates import Candidate, rise
from whichauc.tables.column import Column, Levels
from whichauc.tables.frames import place
from whichauc.text import quoted

# How Hugging Face pipelines spell the predicted class.
_NUMBERED = {"label_0", "label_1"}


def hard_predictions(
    columns: Sequence[Candidate], keys: Sequence[str], scores: Sequence[str]
) -> list[Candidate]:
    """Among the columns other than the truth, where a second `label` can only be the model's."""
    named = [c for c in columns if names.is_prediction(c.name) or names.label_rank(c.name) == 2]
    numbered = set(keys) <= {"0", "1"}
    return [
        column
        for column in named
        if column.name not in scores
        if column.holds_labels(keys) or (numbered and not column.is_numeric and set(column.keys) == _NUMBERED)
    ]


def predicted_positive(predictions: Levels, positive: str | None) -> Bools:
    keys = positive_keys(positive)
    return predictions.rows_with(keys | {f"label_{key}" for key in keys})


def looks_like_confidence(scores: Floats, labels: Bools) -> bool:
    """Whether the scores fill 0.5 to 1 without rising with the label, as a class's own scores would."""
    if len(scores) < 30 or not 0.5 <= scores.min() < 0.55 or not 0.9 < scores.max() <= 1:
        return False
    return bool(labels.any() and not labels.all()) and rise(scores, labels) < 2


def as_positive_class(
    score: str, scores: Floats, labels: Bools, hard: Sequence[pd.Series], positive: str | None
) -> tuple[Floats, list[str]]:
    """The scores, converted if they are confidences, and a note if they are or may be."""
    lowest, highest = scores.min(), scores.max()
    whole = 100.0 if lowest >= 50 and hard else 1.0
    if lowest <= 0 or highest > whole or lowest == highest:
        return scores, []
    name = quoted(score)
    for column in hard:
        predicted = predicted_positive(classes := Column(column).levels, positive)
        if _is_confidence(scores / whole, predicted, labels, names.is_confidence(score)):
            known = classes.rows_with(present(classes))
            if not known.all():
                raise InputError(f"{place(column, known.argmin())} is missing, and {name} depends on it.")
            return np.where(predicted, scores, whole - scores), [
                f"{name} is the confidence in the class in {quoted(str(column.name))}, so {whole:g} minus it "
                "was used where that class is negative."
            ]
    starts_at_half = len(scores) >= 30 and lowest < 0.55 * whole
    if lowest >= whole / 2 and (starts_at_half or names.is_confidence(score)):
        return scores, [
            f"No score in {name} is below {whole / 2:g}. It was used as it is, which is wrong if it is "
            "the confidence in the predicted class."
        ]
    return scores, []


def _is_confidence(scores: Floats, predicted: Bools, labels: Bools, named_so: bool) -> bool:
    below, above = scores[~predicted], scores[predicted]
    if not len(below):
        return False
    cut = above.min() if len(above) else 0.5
    # One threshold must explain the predictions once the scores are converted, and none as they are.
    if 1 - below.min() > cut + 1e-9 or (len(above) and below.max() <= cut):
        return False
    if named_so:
        return True
    # Among predicted negatives, true positives have higher scores, but lower confidences.
    return rise(below, labels[~predicted]) < (1 if len(above) and scores.min() >= 0.5 else -2)
