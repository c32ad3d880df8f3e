"""`thresholds`: the point that a rule chooses, and the table around it."""

import numpy as np

from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.config import PointRule
from whichauc.model.results import ThresholdsResult
from whichauc.review import curves
from whichauc.review.thresholds import operating_point

_TABLE_ROWS = 1000


def thresholds(run: Run) -> ThresholdsResult:
    model = next(iter(run.dataset.models)) if run.config.models or run.config.data.model_column else None
    point = operating_point(run.table, run.config.operating_point or PointRule(), model)
    if point.kind == "min_precision" and not run.table.fp[-1]:
        raise InputError(
            "These rows have no negatives, so every threshold has precision 1. Check the labels."
        )
    size = len(run.table.tp) - 1
    rows = np.unique(np.linspace(1, size, min(size, _TABLE_ROWS)).round().astype(np.int64))
    return ThresholdsResult(
        **dict(point),
        record=run.record(),
        table=tuple(run.table.points(rows)),
        thresholds=size,
        curves=curves.curves(run.data, point.weighted),
    )
