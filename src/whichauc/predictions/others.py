"""The columns without a role, which a pipeline may have used by mistake."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.evaluation import MAX_LEVELS, Column
from whichauc.errors import InputError
from whichauc.predictions.labels import is_yes_or_no, positive_keys
from whichauc.tables.arrow import to_numpy
from whichauc.tables.field import Field


def describe_others(fields: Sequence[Field], labels: Sequence[str], positive: str | None) -> list[Column]:
    """`labels` are the values of a binary label column."""
    columns = []
    for field in fields:
        with suppress(InputError, pa.ArrowException):
            columns.append(_column(field, labels, positive))
    return columns


def _column(field: Field, labels: Sequence[str], positive: str | None) -> Column:
    numbers = None
    with suppress(InputError):
        if np.isfinite(field.sample.numbers).all() and np.isfinite(field.numbers).all():
            numbers = field.numbers
    spellings = 4 * MAX_LEVELS
    if len(field.sample.encoded[1]) <= spellings and len(field.encoded[1]) <= spellings:
        levels = field.levels
        if len(levels.keys) <= MAX_LEVELS:
            alike = set(levels.keys) <= set(labels) or (is_yes_or_no(labels) and is_yes_or_no(levels.keys))
            as_labels = levels.rows_with(positive_keys(positive)) if alike else None
            return Column(field.name, numbers, levels.codes, levels.names, as_labels)
    if numbers is not None:
        return Column(field.name, numbers)
    codes, distinct = field.encoded
    ranks = to_numpy(pc.rank(distinct, tiebreaker="dense")).astype(np.int64) - 1
    return Column(field.name, codes=ranks[codes])
