"""Cases that are there several times: under one id, by their values alone, or once for each model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from whichauc import names
from whichauc.compute.arrays import Bools, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Tally
from whichauc.errors import InputError
from whichauc.model.record import RepeatedIds
from whichauc.predictions.checks import Checks
from whichauc.predictions.request import Request
from whichauc.predictions.roles.layout import Layout
from whichauc.predictions.validation import ValidRows
from whichauc.tables.column import Column
from whichauc.tables.frames import file_of
from whichauc.text import listing, plain, quoted

# With more rows than this to an id, the ids are those of shops or customers, whatever their name.
_MOST_COPIES = 20
# This many coincidences, each no likelier than a coin's toss, are one in a million.
_DECISIVE = 20


def describe_repeats(
    frame: pd.DataFrame, layout: Layout, request: Request, checks: Checks, data: Evaluation
) -> tuple[dict[str, Any], list[str]]:
    """The population's fields on repeats, and notes."""
    columns, fields, notes = [] if layout.is_totals else layout.ids, dict[str, Any](), []
    repeated = None
    if data.detail == "rows":
        found = filter(None, (_repeated_ids(frame[name], data) for name in columns))
        repeated = fields["repeated_ids"] = min(found, key=lambda ids: ids.positives, default=None)
    elif columns:
        fields["unchecked_ids"] = columns[0]
    for name, totals in checks.model_totals.items():
        if len(totals) < 2:
            continue
        sizes = np.array(list(totals.values()))
        surplus = sizes[:, 0].sum() - sizes[:, 0].max()
        same_cases = (sizes == sizes[0]).all() or (repeated and 2 * repeated.rows > surplus)
        if same_cases and plain(name) not in request.selecting:
            raise InputError(
                f"{file_of(frame)} has its cases once for each {quoted(name)}: {listing(totals)}. "
                "Pass --where "
                f"{quoted(f'{name}={next(iter(totals))}')} to take one, or --model-column "
                f"{quoted(name)} with "
                "--key to compare them."
            )
        if same_cases or (sizes.min(axis=0) >= 0.9 * sizes.max(axis=0)).all():
            fields.setdefault("pooled_models", name)
        notes.append(f"Rows of every {quoted(name)} were pooled; --where {quoted(name + '=NAME')} takes one.")
    return fields, notes


def copied_rows(rows: ValidRows) -> pd.Index:
    """Those that repeat an id, or else whose values show them to be copies."""
    data = rows.evaluation()
    if data.detail != "rows":
        raise InputError(f"{file_of(rows.frame)} holds totals, from which copies cannot be dropped.")
    for name in rows.layout.ids:
        if _repeated_ids(rows.frame[name], data):
            cases = pd.DataFrame({"id": id_codes(Column(rows.frame[name])), "repeat": data.repeats})
            return rows.frame.index[cases.duplicated().to_numpy()]
    return rows.frame.index[~originals([rows.evaluation(name) for name in rows.layout.scores])]


def _repeated_ids(column: pd.Series, data: Evaluation) -> RepeatedIds | None:
    try:
        codes = id_codes(Column(column))
    except InputError:
        return None
    if codes is None:
        return None
    if data.repeats is not None:  # each repeat of a cross-validation has every case again
        codes = pd.factorize(codes * (int(data.repeats.max()) + 1) + data.repeats)[0]
    ids, rows = int(codes.max()) + 1, len(codes)
    if ids == rows:
        return None
    labels = data.labels.reshape(rows, -1)
    if not names.is_case_id(str(column.name)):
        # A customer's rows differ from each other, and copies do not.
        scores, last = data.scores.reshape(rows, -1)[:, 0], np.empty(ids, dtype=np.int64)
        last[codes] = np.arange(rows)
        copies = np.count_nonzero((scores == scores[last][codes]) & (labels[:, 0] == labels[last, 0][codes]))
        if rows > _MOST_COPIES * ids or copies - ids < 0.9 * (rows - ids):
            return None
    row, of_class = np.nonzero(labels if data.weights is None else labels & (data.weights > 0)[:, None])
    positives = len(pd.unique(codes[row] * labels.shape[1] + of_class))
    return RepeatedIds(column=str(column.name), rows=rows - ids, positives=positives)


def id_codes(column: Column) -> Ints | None:
    """From 0, with one of its own for each row without an id. None if that gives each row its own."""
    if column.whole_ids is not None and np.diff(np.sort(column.whole_ids)).all():  # which sorts far faster
        return None
    codes = column.id_codes
    if (blank := codes < 0).any():
        codes = pd.factorize(np.where(blank, -1 - np.arange(len(codes)), codes))[0]
    return None if codes.max() == len(codes) - 1 else codes


def has_copies(models: Sequence[Evaluation]) -> bool:
    tallies = _tallies(models)
    return _multiplicity(tallies) > 1 or any(map(_has_pure_ties, tallies))


def originals(models: Sequence[Evaluation]) -> Bools:
    """The rows that are left without their copies. Few distinct scores tie by right, and some must stay."""
    first = models[0]
    if not has_copies(models):
        return np.ones(len(first.labels), dtype=bool)
    values = np.column_stack([first.labels, *(data.scores for data in models)])
    order = np.lexsort(values.T)
    is_first = np.r_[True, np.diff(values[order], axis=0).any(axis=1)]
    times = int(np.gcd.reduce(np.diff(np.r_[np.flatnonzero(is_first), len(order)])))
    kept = np.zeros(len(order), dtype=bool)
    kept[order[::times] if times > 1 else order[is_first]] = True
    return kept


def _tallies(models: Sequence[Evaluation]) -> list[Tally]:
    if models[0].shape == "binary":
        return [data.tally() for data in models]
    return [data.one_class(index).tally() for data in models for index in range(len(data.classes))]


def _multiplicity(tallies: Sequence[Tally]) -> int:
    """How many times the whole file is there: the common divisor of all its counts."""
    counts = np.concatenate([np.r_[tally.hits, tally.tied] for tally in tallies])
    counts = np.rint(counts[counts > 0]).astype(np.int64)
    times = int(np.gcd.reduce(counts))
    return times if times and len(counts) * math.log2(times) >= _DECISIVE else 1


def _has_pure_ties(tally: Tally) -> bool:
    """Between two negatives, rows that tie by chance would often differ in their labels. Copies never do."""
    hits = np.rint(tally.hits).astype(np.int64)
    if len(hits) >= _DECISIVE and np.gcd.reduce(hits) > 1:
        return True
    gaps = np.diff(np.r_[0.0, tally.above, tally.negatives]) > np.r_[0.0, tally.tied]
    pure = np.count_nonzero((hits > 1) & (tally.tied == 0) & gaps[:-1] & gaps[1:])
    return bool(pure >= _DECISIVE + 5 * np.count_nonzero(tally.tied))
