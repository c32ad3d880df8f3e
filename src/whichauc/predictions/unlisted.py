"""A labels file that has a row for only some of the cases, as one of chargebacks has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc import names
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.predictions.key_match import KeyMatch
from whichauc.predictions.labels import is_yes_or_no, name_positive, positive_keys, present
from whichauc.predictions.request import Request
from whichauc.tables.column import Column
from whichauc.tables.frames import file_of, find_column, from_arrow, get_column, matching_columns, noting
from whichauc.tables.keys import joint_codes
from whichauc.text import FALSE, listing, plain

# The label that is made for a mere list of keys.
LISTED = "listed"
_NEGATIVES = {"1": "0", "true": "false", "yes": "no", "0": "1", "false": "true", "no": "yes"}


def with_unlisted(
    frame: pd.DataFrame, truth: pd.DataFrame, request: Request
) -> tuple[pd.DataFrame, str | None]:
    """A row of labels for each prediction, and the label's column."""
    options, label = request.options, request.options.label
    truth = _with_key_named(truth, frame, request.keys)
    keys, is_negative = {find_column(truth, key) for key in request.keys}, options.unlisted == "negative"
    dated = {name: own for name in truth.columns if name not in keys and (own := Column(truth[name]).times)}
    times = list(dated)
    if is_negative and times:  # a case has its label from its earliest row on
        truth = truth.iloc[np.argsort(dated[max(times, key=names.dates_label)].utc, kind="stable")]
    match = KeyMatch(frame, truth, request.keys)
    if not options.model_column:
        match.refuse_repeats(0)
    if (match.rows < 0).all():
        match.refuse_unmatched(". Spell the keys alike in both")
    truth = match.without_keys
    if is_negative:
        label = label or _label_in(truth.drop(columns=times))
    if is_negative and label == LISTED and not find_column(truth, LISTED):
        # Any other column is filled for positives only, and would give the labels away.
        truth = truth[times].rename(columns=_as_label_time).assign(**{LISTED: "1"})
        noting(truth, f"Every case in {file_of(truth)} counts as positive.")
    columns = matching_columns(truth, label, "--label") if is_negative and label else []
    if columns:
        outcomes = joint_codes([match.codes[1], *(Column(truth[name]).codes for name in columns)])
        advice = ", or always with the same label. List only the positives' keys, or one row for each case"
        match.refuse_repeats(1, advice, among=~pd.Index(outcomes).duplicated())
    else:
        match.refuse_repeats(1)
    return _spread(truth, match, columns, options), label


def _spread(truth: pd.DataFrame, match: KeyMatch, filled: list[str], options: DataOptions) -> pd.DataFrame:
    is_unlisted, cells = match.rows < 0, {}
    for name, series in truth.items():
        column = Column(series)
        own = (column.texts if name in filled else column.cells).take(pa.array(match.rows, mask=is_unlisted))
        cells[name] = own.fill_null(_negative(column, options.positive)) if name in filled else own
    spread = from_arrow(pa.table(cells), file_of(truth))
    notes = list(truth.attrs["notes"])
    if is_unlisted.any():
        fate = "count as negative" if filled else "were left out"
        notes.append(
            f"Rows that {file_of(truth)} does not list {fate}: {is_unlisted.sum():,} of {len(is_unlisted):,}."
        )
    if unused := int(match.unused.sum()):
        notes.append(
            f"Rows of {file_of(truth)} that match no prediction were not used: {unused:,} of {len(truth):,}."
        )
    spread.attrs["unmatched"] = unused
    return noting(spread, *notes)


def _negative(column: Column, positive: str | None) -> str:
    """As the file would spell it."""
    values = present(column.levels)
    found = name_positive(column.series, values, positive)[0]
    others = [name for key, name in values.items() if key not in positive_keys(positive)]
    return others[0] if len(others) == 1 else _NEGATIVES.get(plain(found), "unlisted")


def _label_in(others: pd.DataFrame) -> str:
    """A list of positives has other columns too, so one is the label only if its name says so."""
    columns = others.columns.tolist()
    sure = [name for name in columns if names.label_rank(name) > 1]
    if len(sure) == 1:
        return str(sure[0])
    possible = sure or [
        name for name in columns if names.could_be_outcome(name) or _says_no(Column(others[name]))
    ]
    if not possible:
        return LISTED
    raise InputError(
        f"{file_of(others)} has {listing(possible)}, which could say whether a case is positive. Name the "
        f"label with --label, or pass --label {LISTED} if every case in that file is positive."
    )


def _says_no(column: Column) -> bool:
    return is_yes_or_no(list(present(column.sample.levels))) and not FALSE.isdisjoint(column.keys)


def _with_key_named(truth: pd.DataFrame, frame: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """A single column holds the keys, under any heading or none."""
    if truth.shape[1] > 1 or keys[1:] or find_column(truth, keys[0]):
        return truth
    heading, cells = str(truth.columns[0]), Column(truth.iloc[:, 0]).texts
    ours = Column(get_column(frame, keys[0], "--key")).ids
    is_a_key = pc.index(pc.utf8_lower(ours), heading.lower()).as_py() >= 0
    chunks = [pa.array([heading], cells.type), *cells.chunks] if is_a_key else cells.chunks
    return from_arrow(
        pa.table([pa.chunked_array(chunks)], keys), file_of(truth), first_row=truth.index[0] - is_a_key
    )


def _as_label_time(name: str) -> str:
    """So that it is not taken for the time of the prediction."""
    return name if names.dates_label(name) else f"labelled {name}"
