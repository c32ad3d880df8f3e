"""The days and segments of which two sets hold different amounts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Floats, ratio, run_starts
from whichauc.model.diff import Imbalance
from whichauc.model.rows import Period, RowRule
from whichauc.model.rows_words import describe
from whichauc.reconcile.chance import MOST_CHANCE, gain
from whichauc.reconcile.unpaired.sets import Segmentation, Sets, day_name

_MOST_LISTED = 12


def imbalances(sets: Sets, columns: Sequence[Segmentation]) -> tuple[Imbalance, ...]:
    """The largest first."""
    found = list(_periods(sets, len(columns) + 1))
    for column in columns:
        table = column.table(sets)
        for segment in np.flatnonzero(_stands_out(table, len(columns) + 1)).tolist():
            found.append(_imbalance(column.rule(segment), table[..., segment]))
    totals = [sum(each.data.rows for each in sets), sum(each.data.positives for each in sets) or 1]
    found.sort(
        key=lambda one: (
            -max(abs(a - b) / n for (a, b), n in zip((one.rows, one.positives), totals, strict=True))
        )
    )
    return tuple(found[:_MOST_LISTED])


def _periods(sets: Sets, columns: int) -> Iterator[Imbalance]:
    days = [each.days for each in sets if each.days is not None]
    if len(days) < 2:
        return
    first, last = min(map(np.nanmin, days)), max(map(np.nanmax, days))
    size = int(last - first) + 1
    codes = [np.nan_to_num(each - first, nan=size).astype(np.int64) for each in days]
    table = np.array(
        [
            [np.bincount(codes[side], getattr(sets[side], amounts), size + 1)[:-1] for side in (0, 1)]
            for amounts in ("counts", "positives")
        ]
    )
    used = np.flatnonzero(table[0].any(axis=0))
    known, table = first + used, table[..., used]
    # That a file has nothing before or after some day is a fact, however few rows the other has there.
    filled = table[0] > 0
    within = (
        np.logical_or.accumulate(filled, axis=1) & np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1]
    )
    kinds = np.where(within.all(axis=0), _stands_out(table, columns), 2 + within[0])
    starts = run_starts(kinds)
    for start, end in zip(starts, [*starts[1:], len(known)], strict=True):
        if kinds[start]:
            period = Period(
                column=sets[0].time, start=day_name(known[start]), before=day_name(known[end - 1] + 1)
            )
            yield _imbalance(RowRule(period=period), table[..., start:end].sum(axis=-1))


def _stands_out(table: Floats, columns: int) -> Bools:
    """Where the second file's share of the rows, or of the positives, is far from what it is elsewhere."""
    found = np.zeros(table.shape[-1], dtype=bool)
    for first, second in table:
        both, shares = first + second, ratio(second, first + second)
        shared = np.flatnonzero((first > 0) & (second > 0))
        order = shared[np.argsort(shares[shared])]
        weight = np.cumsum(np.minimum(first, second)[order])
        usual = float(shares[order[np.searchsorted(weight, weight[-1] / 2)]]) if len(order) else 0.5
        evidence = both * (gain(shares, usual) + gain(1 - shares, 1 - usual))
        is_large = np.abs(shares - usual) > 0.1 * usual * (1 - usual)
        found |= is_large & (evidence > np.log(4 * columns * len(both) / MOST_CHANCE))
    return found


def _imbalance(rule: RowRule, counts: NDArray[Any]) -> Imbalance:
    rows, positives = counts.round().astype(int).tolist()
    return Imbalance(rule=rule, description=describe(rule), rows=tuple(rows), positives=tuple(positives))
