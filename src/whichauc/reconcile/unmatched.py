"""Without a key: the days and segments of which two files hold different amounts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Floats, Ints, ratio, run_starts
from whichauc.model.diff import Imbalance
from whichauc.model.rows import Filter, Period, RowRule
from whichauc.model.rows_words import describe
from whichauc.reconcile.chance import MOST_CHANCE, gain
from whichauc.reconcile.conditions import DAY, Feature
from whichauc.reconcile.sides import Side, Sides
from whichauc.text import plain

_MOST_LISTED = 12


def _features(side: Side, kind: str) -> dict[str, Feature]:
    found = side.features(left_out=side.outcomes)
    return {plain(each.name): each for each in found if each.kind == kind and not each.is_private}


def _day(number: Any) -> str:
    return str(np.datetime64(int(number), "D"))


def _times(sides: Sides) -> list[Feature]:
    """The column of times that both files have, under one name or as their only one."""
    ours, theirs = (_features(side, "times") for side in sides)
    if shared := [name for name in ours if name in theirs]:
        return [ours[shared[0]], theirs[shared[0]]]
    return [*ours.values(), *theirs.values()] if len(ours) == len(theirs) == 1 else []


def days(sides: Sides) -> list[tuple[str, str] | None]:
    found = _times(sides)
    return [(_day(np.nanmin(each.values) // DAY), _day(each.last_day)) for each in found] or [None, None]


def imbalances(sides: Sides) -> tuple[Imbalance, ...]:
    """The largest first."""
    ours, theirs = (_features(side, "levels") for side in sides)
    pairs = [[ours[name], theirs[name]] for name in ours if name in theirs]
    found = [each for pair in pairs for each in _segments(sides, pair, len(pairs) + 1)]
    if times := _times(sides):
        found += _periods(sides, times, len(pairs) + 1)
    totals = [sum(side.data.rows for side in sides), sum(side.data.positives for side in sides) or 1]
    found.sort(
        key=lambda one: (
            -max(abs(a - b) / n for (a, b), n in zip((one.rows, one.positives), totals, strict=True))
        )
    )
    return tuple(found[:_MOST_LISTED])


def _segments(sides: Sides, pair: Sequence[Feature], columns: int) -> Iterator[Imbalance]:
    shown = {plain(name): name for feature in reversed(pair) for name in feature.levels}
    places = {key: place for place, key in enumerate(shown)}
    codes = [np.array([places[plain(name)] for name in each.levels])[each.values] for each in pair]
    table, names = _counted(sides, codes, len(shown)), list(shown.values())
    for level in np.flatnonzero(_stands_out(table, columns)):
        wanted = Filter(column=pair[0].name, values=(names[level],))
        wanted = wanted if names[level] else Filter(column=pair[0].name, op="missing")
        yield _imbalance(RowRule(where=(wanted,)), table[..., level])


def _periods(sides: Sides, pair: Sequence[Feature], columns: int) -> Iterator[Imbalance]:
    own = [each.values // DAY for each in pair]
    known = np.unique(np.concatenate([np.unique(each[~np.isnan(each)]) for each in own]))
    table = _counted(sides, [np.searchsorted(known, each) for each in own], len(known) + 1)[..., :-1]
    # That a file has nothing before or after some day is a fact, however few rows the other has there.
    filled = table[0] > 0
    within = (
        np.logical_or.accumulate(filled, axis=1) & np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1]
    )
    kinds = np.where(within.all(axis=0), _stands_out(table, columns), 2 + within[0])
    starts = run_starts(kinds)
    for start, end in zip(starts, [*starts[1:], len(known)], strict=True):
        if kinds[start]:
            period = Period(column=pair[0].name, start=_day(known[start]), before=_day(known[end - 1] + 1))
            yield _imbalance(RowRule(period=period), table[..., start:end].sum(axis=-1))


def _counted(sides: Sides, codes: Sequence[Ints], size: int) -> Floats:
    """Rows and positives, for each file, for each code."""
    table = np.zeros((2, 2, size))
    for index, (side, own) in enumerate(zip(sides, codes, strict=True)):
        counts = 1 if side.data.counts is None else side.data.counts
        positives = side.data.labels.reshape(len(own), -1).sum(axis=1)
        table[:, index] = [np.bincount(own, mass * counts, size) for mass in (np.ones(len(own)), positives)]
    return table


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
