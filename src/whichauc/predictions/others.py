"""The columns without a role, which a pipeline may have used by mistake."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.evaluation import MAX_LEVELS, Column
from whichauc.errors import InputError
from whichauc.predictions.labels import is_yes_or_no, positive_keys
from whichauc.tables import columns
from whichauc.tables.frames import sample


def describe_others(
    frame: pd.DataFrame, names: Sequence[str], labels: Sequence[str], positive: str | None
) -> list[Column]:
    """`labels` are the values of a binary label column."""
    found = []
    for name in names:
        with suppress(InputError, pa.ArrowException):
            found.append(_column(name, frame[name], labels, positive))
    return found


def _column(name: str, column: pd.Series, labels: Sequence[str], positive: str | None) -> Column:
    numbers, few = None, sample(column)
    with suppress(InputError):
        if np.isfinite(columns.numbers(few)).all() and np.isfinite(every := columns.numbers(column)).all():
            numbers = every
    spellings = 4 * MAX_LEVELS
    if numbers is not None and len(columns.distinct(few)[1]) > spellings:
        return Column(name, numbers)
    codes, cells = columns.distinct(column)
    if len(cells) <= spellings and len((levels := columns.levels_of(codes, cells)).keys) <= MAX_LEVELS:
        alike = set(levels.keys) <= set(labels) or (is_yes_or_no(labels) and is_yes_or_no(levels.keys))
        as_labels = levels.rows_with(positive_keys(positive)) if alike else None
        return Column(name, numbers, levels.codes, levels.names, as_labels)
    if numbers is not None:
        return Column(name, numbers)
    return Column(name, codes=np.asarray(pc.rank(cells, tiebreaker="dense")).astype(np.int64)[codes] - 1)
