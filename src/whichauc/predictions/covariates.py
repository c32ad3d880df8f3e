"""The columns beside the labels and scores, described for the searches."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.evaluation import MAX_LEVELS, Covariate
from whichauc.compute.threads import in_threads
from whichauc.errors import InputError
from whichauc.predictions.labels import is_yes_or_no, positive_keys
from whichauc.predictions.rules.selector import Selector
from whichauc.tables.column import Column, Levels

MAX_NAMES = 300
_MANY_ROWS = 100_000


def describe_columns(
    selector: Selector, names: Iterable[str], labels: Sequence[str] = (), positive: str | None = None
) -> list[Covariate]:
    """`labels` are the values of a binary label column. What is not a column of single values is skipped."""

    def described(name: str) -> Covariate | None:
        with suppress(InputError, pa.ArrowException):
            return _describe(selector.values(name), labels, positive)
        return None

    found = in_threads(described, names, len(selector.frame) > _MANY_ROWS)
    return [each for each in found if each]


def _describe(values: Column, labels: Sequence[str], positive: str | None) -> Covariate:
    numbers = values.finite_numbers
    column = Covariate(values.name, numbers)
    if (times := values.times) and times.unread is None and times.placeholder is None and not times.ambiguous:
        column = replace(column, times=times.utc, written=times.written, clock=times.clock)
    has_fractions = numbers is not None and bool((numbers > np.floor(numbers)).any())
    most = MAX_LEVELS if has_fractions else MAX_NAMES
    # Text can spell one value in several ways.
    spellings = most if has_fractions else 4 * most
    is_varied = len(values.sample.distinct[1]) > spellings
    if not is_varied and len(values.distinct[1]) <= spellings and len(values.keys) <= most:
        column = _with_levels(column, values.levels, labels, positive)
    elif column.times is None and not has_fractions:
        column = _with_entities(column, values)
    if column.times is not None:
        missing = np.isnat(column.times)
    elif numbers is not None:
        missing = np.isnan(numbers)
    else:
        missing = values.missing if column.names else np.asarray(pc.equal(values.texts, ""))
    return replace(column, missing=missing) if missing.any() else column


def _with_levels(column: Covariate, levels: Levels, labels: Sequence[str], positive: str | None) -> Covariate:
    alike = set(levels.keys) <= set(labels) or (is_yes_or_no(labels) and is_yes_or_no(levels.keys))
    as_labels = levels.rows_with(positive_keys(positive)) if alike else None
    return replace(column, codes=levels.codes, names=levels.names, as_labels=as_labels)


def _with_entities(column: Covariate, values: Column) -> Covariate:
    if column.numbers is None:
        return replace(column, codes=values.distinct[0])
    if len(np.unique(column.numbers)) == len(column.numbers):  # ids, which sort far faster than they hash
        return column
    if values.whole_ids is not None:  # which a rule on entities needs anyway
        return replace(column, codes=values.id_codes)
    return replace(column, codes=pd.factorize(column.numbers, use_na_sentinel=False)[0])
