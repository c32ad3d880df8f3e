"""A file with predicted classes and no scores gets a score of 0 or 1 for each class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from whichauc import names
from whichauc.compute.arrays import Floats
from whichauc.predictions.labels import is_yes_or_no
from whichauc.predictions.request import Request
from whichauc.predictions.roles.candidates import Candidate
from whichauc.predictions.roles.layout import Layout, find_layout
from whichauc.tables.frames import find_column, with_columns

MARK = " is "
_MOST_CELLS = 200_000_000


def laid_out(
    frame: pd.DataFrame, request: Request, truth: Sequence[str], unread: Sequence[str] = ()
) -> tuple[pd.DataFrame, Layout, Request]:
    """The columns' roles, once such scores are made if they are needed."""
    scored = None if truth[1:] else _with_class_scores(frame, request)
    frame, request = scored or (frame, request)
    layout = find_layout(frame, request, truth, unread)
    layout.only_classes = bool(scored)
    return frame, layout, request


def _with_class_scores(frame: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, Request] | None:
    """None unless the labels and the predictions are plainly such columns. Yes or no is a score already."""
    options, columns = request.options, frame.columns.tolist()
    asked = [find_column(frame, name) for name in request.models or filter(None, [options.score])]
    truth = (
        [find_column(frame, options.label)]
        if options.label
        else [n for n in columns if names.label_rank(n) > 1 and not names.is_prediction(n)]
    )
    predicted = asked or [name for name in columns if names.is_prediction(name) and name not in truth]
    if len(truth) != 1 or not predicted or None in (*truth, *predicted) or (predicted[1:] and not asked):
        return None
    label, *models = (Candidate(frame, str(name)) for name in (*truth, *predicted))
    if not all(_are_classes(label, each) for each in models) or (not asked and _has_scores(frame, label)):
        return None
    levels = [each.column.levels for each in (label, *models)]
    classes = {
        key: name for own in levels[::-1] for key, name in zip(own.keys, own.names, strict=True) if key
    }
    if len(classes) * len(frame) > _MOST_CELLS:
        return None
    made: dict[str, Floats] = {}
    for model, own in zip(models, levels[1:], strict=True):
        blank = np.where(own.rows_with([""]), np.float32(np.nan), np.float32(0))
        made |= {
            f"{model.name}{MARK}{name}": blank + own.rows_with([key]).astype(np.float32)
            for key, name in classes.items()
        }
    patterns = [f"{model.name}{MARK}*" for model in models]
    scored = with_columns(frame, [frame.drop(columns=predicted), pd.DataFrame(made, index=frame.index)])
    update = {"label": label.name, "score": None if request.models else patterns[0]}
    return scored, replace(
        request, options=options.model_copy(update=update), models=patterns if request.models else ()
    )


def _are_classes(label: Candidate, predicted: Candidate) -> bool:
    if label.is_fractional or predicted.is_fractional or not (label.levels and predicted.levels):
        return False
    ours, theirs = set(label.keys), set(predicted.keys)
    is_score = len(ours) <= 2 and predicted.is_numeric or is_yes_or_no(list(ours | theirs))
    return not is_score and 2 * len(ours & theirs) > len(theirs) and len(ours) < max(len(label.sample) / 2, 3)


def _has_scores(frame: pd.DataFrame, label: Candidate) -> bool:
    """Among several classes, the confidence in one is no score, and nor is a feature."""
    fractional = [each for name in frame.columns.tolist() if (each := Candidate(frame, name)).is_fractional]
    if len(label.keys) <= 2:
        return bool(fractional)
    return sum(bool(names.score_rank(each.name) or each.is_probability) for each in fractional) > 1
