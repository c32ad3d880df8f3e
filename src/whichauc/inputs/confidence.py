"""Scores that are the confidence in the predicted class, as PyCaret saves them, not the positive class's."""

from collections.abc import Sequence

import numpy as np

from whichauc.errors import InputError
from whichauc.inputs import names
from whichauc.inputs.field import Field
from whichauc.inputs.guess import holds_labels
from whichauc.inputs.labels import positive_keys, present
from whichauc.inputs.text import quoted
from whichauc.numerics.arrays import Bools, Floats


def hard_predictions(fields: Sequence[Field], keys: Sequence[str]) -> list[Field]:
    return [field for field in fields if names.is_prediction(field.name) and holds_labels(field, keys)]


def as_positive_class(
    score: Field, scores: Floats, labels: Bools, hard: Sequence[Field], positive: str | None
) -> tuple[Floats, list[str]]:
    """The scores, converted if they are confidences, and a note if they are or may be."""
    lowest, highest = scores.min(), scores.max()
    whole = 100.0 if lowest >= 50 and hard else 1.0
    if lowest <= 0 or highest > whole or lowest == highest:
        return scores, []
    name = quoted(score.name)
    for field in hard:
        predicted = field.levels.rows_with(positive_keys(positive))
        if _is_confidence(scores / whole, predicted, labels, names.is_confidence(score.name)):
            known = field.levels.rows_with(present(field.levels))
            if not known.all():
                raise InputError(f"{field.place(int(known.argmin()))} is missing, and {name} depends on it.")
            return np.where(predicted, scores, whole - scores), [
                f"{name} is the confidence in the class in {quoted(field.name)}, so {whole:g} minus it "
                "was used where that class is negative."
            ]
    starts_at_half = len(scores) >= 30 and lowest < 0.55 * whole
    if lowest >= whole / 2 and (starts_at_half or names.is_confidence(score.name)):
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
    truth, evidence = labels[~predicted], 0.0
    if truth.any() and not truth.all() and below.std() > 0:
        evidence = float(np.corrcoef(truth, below)[0, 1] * np.sqrt(len(below)))
    return evidence < (1 if len(above) and scores.min() >= 0.5 else -2)
