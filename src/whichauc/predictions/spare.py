"""The columns beside the labels and scores, described for the searches."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.evaluation import MAX_LEVELS, Column
from whichauc.errors import InputError
from whichauc.predictions.labels import is_yes_or_no, positive_keys
from whichauc.predictions.selector import Selector
from whichauc.predictions.values import Values, key_of
from whichauc.tables.columns import distinct, texts
from whichauc.tables.frames import SAMPLE_ROWS, sample
from whichauc.tables.text import is_number, natural, tidy

MAX_NAMES = 300


def describe_columns(
    selector: Selector, names: Iterable[str], labels: Sequence[str] = (), positive: str | None = None
) -> list[Column]:
    """`labels` are the values of a binary label column. What is not a column of single values is skipped."""
    described = []
    for name in names:
        with suppress(InputError, pa.ArrowException):
            described.append(_describe(selector.values(name), labels, positive))
    return described


def _describe(values: Values, labels: Sequence[str], positive: str | None) -> Column:
    numbers = values.numbers if values.is_numeric and not np.isinf(values.numbers).any() else None
    column = Column(values.name, numbers)
    if (times := values.times) and times.unread is None and times.placeholder is None and not times.ambiguous:
        column = replace(column, times=times.utc, written=times.written, clock=times.clock)
    has_fractions = numbers is not None and bool((numbers > np.floor(numbers)).any())
    most = MAX_LEVELS if has_fractions else MAX_NAMES
    # Text can spell one value in several ways.
    spellings = most if has_fractions else 4 * most
    is_varied = (numbers is not None and len(np.unique(numbers[: 2 * most])) > most + 1) or (
        len(values.column) > SAMPLE_ROWS and len(distinct(sample(values.column))[1]) > spellings
    )
    if not is_varied and len(values.distinct[1]) <= spellings and len(values.keys) <= most:
        column = _with_levels(column, values, labels, positive)
    elif column.times is None and not has_fractions:
        column = _with_entities(column, values)
    if column.times is not None:
        missing = np.isnat(column.times)
    elif numbers is not None:
        missing = np.isnan(numbers)
    else:
        missing = values.missing if column.names else np.asarray(pc.equal(texts(values.column), ""))
    return replace(column, missing=missing) if missing.any() else column


def _with_levels(column: Column, values: Values, labels: Sequence[str], positive: str | None) -> Column:
    keys = sorted(values.keys, key=natural)
    written = {key_of(text): text for text in reversed(values.distinct[1].to_pylist())}
    names = tuple(key if is_number(key) or not key else tidy(written[key]) for key in keys)
    codes = np.argsort([values.keys[key] for key in keys]).astype(np.int32)[values.codes]
    alike = set(keys) <= set(labels) or (is_yes_or_no(labels) and is_yes_or_no(keys))
    as_labels = np.array([key in positive_keys(positive) for key in keys])[codes] if alike else None
    return replace(column, codes=codes, names=names, as_labels=as_labels)


def _with_entities(column: Column, values: Values) -> Column:
    if column.numbers is None:
        return replace(column, codes=values.ranks)  # some slips sort the rows by an id
    if len(np.unique(column.numbers)) == len(column.numbers):  # ids, which sort far faster than they hash
        return column
    return replace(column, codes=pd.factorize(column.numbers, use_na_sentinel=False)[0])
