"""The conditions that a pattern can put on one column.

Each has a cost, which is minus the log of its prior. A column's priors add up to at most 1, and the
rounder or shorter condition gets more.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.compute.tally import cell_codes
from whichauc.model.moments import iso
from whichauc.model.rows import Filter, Operator, Period, RowRule
from whichauc.text import key_of

DAY = 86_400
WITHHELD = "(withheld)"
_MOST_LISTED = 6
# Where two wordings select the same rows, this makes the plainer one win.
_NUDGE = 0.01
_COMPARE: dict[Operator, np.ufunc] = {
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
}


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    kind: Literal["levels", "numbers", "times"]
    # Indices into `levels`, numbers, or seconds since 1970. A missing one is "" or NaN.
    values: NDArray[Any]
    levels: tuple[str, ...] = ()
    # For times: the file's last, in days since 1970.
    last_day: float = 0.0
    # For a key, and for names of people or accounts: a pattern says how many of the levels, not which.
    is_private: bool = False

    def followed_by(self, other: "Feature | None", rows: Ints) -> "Feature":
        """With these rows of the other file's column; they count as missing if it has none."""
        if not self.levels:
            return replace(
                self, values=np.append(self.values, other.values[rows] if other else rows * np.nan)
            )
        codes = {key_of(name): code for code, name in enumerate(self.levels)}
        names = other.levels if other else ("",)
        added = [name for name in names if codes.setdefault(key_of(name), len(codes)) >= len(self.levels)]
        more = np.array([codes[key_of(name)] for name in names], dtype=np.int16)[
            other.values[rows] if other else 0 * rows
        ]
        return replace(self, values=np.append(self.values, more), levels=(*self.levels, *added))

    def is_missing(self, values: NDArray[Any]) -> Bools:
        return np.asarray((np.array(self.levels) == "")[values] if self.levels else np.isnan(values))


@dataclass(frozen=True, eq=False)
class Condition:
    feature: Feature
    op: Operator
    # One threshold, or indices into the levels.
    values: tuple[float, ...]
    cost: float

    def holds(self, rows: Ints | slice = slice(None)) -> Bools:
        values = self.feature.values[rows]
        if self.op in _COMPARE:
            return np.asarray(_COMPARE[self.op](values, self.values[0]))
        if not self.values:
            return self.feature.is_missing(values) ^ (self.op == "present")
        is_listed = np.isin(np.arange(len(self.feature.levels)), self.values)
        return np.asarray(is_listed[values] ^ (self.op == "not in"))

    def as_filter(self) -> Filter:
        feature, op = self.feature, self.op
        if feature.levels:
            texts = [feature.levels[int(index)] for index in sorted(self.values)]
            if feature.is_private:
                texts = [WITHHELD] * len(texts)
            if len(texts) == 1:
                op = "=" if op == "in" else "!="
        else:
            spell = _moment if feature.kind == "times" else _number
            texts = [spell(value) for value in self.values]
        return Filter(column=feature.name, op=op, values=tuple(texts))


def _number(value: float) -> str:
    return f"{value + 0.0:.12g}"


def _moment(seconds: float) -> str:
    return iso(datetime(1970, 1, 1) + timedelta(seconds=seconds))


def as_rule(conditions: Sequence[Condition]) -> RowRule:
    """The bounds on one column of times become the rule's period."""
    bounds = [each for each in conditions if each.feature.kind == "times" and each.values]
    bounds = [each for each in bounds if each.feature is bounds[0].feature]
    filters = tuple(each.as_filter() for each in conditions if each not in bounds)
    if not bounds:
        return RowRule(where=filters)
    feature, ends = bounds[0].feature, {each.op: each.values[0] for each in bounds}
    days = feature.last_day + 1 - bounds[0].values[0] / DAY
    fields: dict[str, Any]
    if len(ends) == 1 and days.is_integer() and 1 <= days <= (31 if ">=" in ends else 7):
        fields = {"last_days" if ">=" in ends else "skip_days": int(days)}
    else:
        fields = {"start" if op == ">=" else "before": _moment(end) for op, end in ends.items()}
    return RowRule(where=filters, period=Period(column=feature.name, **fields))


class Scan:
    """One column of some rows, coded so that all its conditions are counted at once."""

    def __init__(self, feature: Feature, rows: Ints, is_hit: Bools) -> None:
        self.feature, values = feature, feature.values[rows]
        if feature.levels:
            self.codes, self.size = values, len(feature.levels)
            self.missing = feature.levels.index("") if "" in feature.levels else None
            return
        known = ~np.isnan(values)
        edges = _time_edges if feature.kind == "times" else _round_edges
        priced = edges(values[known], values[known & is_hit]) if known.any() else {}
        self.edges = np.array(sorted(priced), dtype=np.float64)
        self.costs = np.array([priced[edge] for edge in self.edges.tolist()])
        self.size = 2 * len(self.edges) + 2
        self.missing = self.size - 1
        self.codes = np.where(known, cell_codes(self.edges, values), self.missing)

    def best(self, totals: Floats, evidence: Callable[[Floats], Floats]) -> tuple[float, Condition | None]:
        """The condition with the most evidence beyond its cost.

        `totals` has a column for each code: its share of the hits, and then the shares to be expected.
        """
        options = self._lists(totals) if self.feature.levels else self._thresholds(totals[:, :-1])
        if self.missing is not None:
            absent, cost = totals[:, [self.missing]], np.array([math.log(16)])
            present = totals.sum(axis=1, keepdims=True) - absent
            options += [("missing", absent, cost, lambda _: ()), ("present", present, cost, lambda _: ())]
        most, best = -math.inf, None
        for op, selected, costs, values in options:
            if len(costs) and (nets := evidence(selected) - costs).max() > most:
                index = int(nets.argmax())
                most, best = float(nets[index]), Condition(self.feature, op, values(index), costs[index])
        return most, best

    def _thresholds(self, totals: Floats) -> list["_Option"]:
        running = np.cumsum(totals, axis=1)
        below, through, whole = running[:, :-1:2], running[:, 1::2], running[:, -1:]
        selected: dict[Operator, Floats] = {">=": whole - below, "<": below}
        if self.feature.kind == "numbers":
            selected |= {">": whole - through, "<=": through}
        costs = self.costs + math.log(len(selected) * 8 / 7)
        return [
            (op, own, costs + _NUDGE * op.endswith("="), lambda index: (float(self.edges[index]),))
            for op, own in selected.items()
        ]

    def _lists(self, totals: Floats) -> list["_Option"]:
        """The levels with the most hits for their size, or all but those with the fewest."""
        named = np.flatnonzero((np.arange(self.size) != self.missing) & (totals[1] > 0))
        ranked = named[np.argsort(ratio(totals[0], totals[1])[named], kind="stable")]
        sizes = range(1, min(_MOST_LISTED, len(named)) + 1)
        costs = np.array([math.log(math.comb(self.size, size) * 2 ** (size + 1) * 8 / 7) for size in sizes])
        richest, poorest = ranked[::-1][: len(sizes)], ranked[: len(sizes)]
        others = totals.sum(axis=1, keepdims=True) - np.cumsum(totals[:, poorest], axis=1)
        return [
            ("in", np.cumsum(totals[:, richest], axis=1), costs, lambda index: tuple(richest[: index + 1])),
            ("not in", others, costs + _NUDGE, lambda index: tuple(poorest[: index + 1])),
        ]


_Option = tuple[Operator, Floats, Floats, Callable[[int], tuple[float, ...]]]


def _marks(values: Floats, count: int) -> Floats:
    """Some of the values, evenly by rank and more closely toward both ends."""
    if not len(values):
        return values
    tail = np.geomspace(1e-4, 0.02, 8)
    shares = np.concatenate([np.linspace(0, 1, count), tail, 1 - tail])
    return np.unique(np.sort(values)[np.rint(shares * (len(values) - 1)).astype(int)])


def _round_edges(values: Floats, hits: Floats) -> dict[float, float]:
    """Round numbers all over, and finer ones around the hits. Each costs as one of all with its digits."""
    everywhere, near = _marks(values, 100), _marks(hits, 20)
    decades = max(len(np.unique(np.copysign(_decade(everywhere), everywhere))), 1)
    priced: dict[float, float] = {}
    for digits in range(6, 0, -1):
        marks = np.concatenate([near, everywhere]) if digits <= 2 else near
        units = _decade(marks) / 10 ** (digits - 1)
        edges = np.unique([np.floor(marks / units) * units, np.ceil(marks / units) * units])
        cost = math.log(9 * 10 ** (digits - 1) * decades * 2**digits)
        priced |= {float(f"{edge:.{digits}g}"): cost for edge in edges.tolist()}
    return priced


def _decade(values: Floats) -> Floats:
    powers: Floats = 10.0 ** np.floor(np.log10(np.where(values == 0, 1, np.abs(values)).clip(1e-290)))
    return powers


def _time_edges(values: Floats, hits: Floats) -> dict[float, float]:
    priced: dict[float, float] = {}
    for unit, share, marks in ((60, 8, hits), (3600, 4, hits), (DAY, 2, hits), (DAY, 2, values)):
        begins = _marks(marks, 400 if unit == DAY else 20) // unit * unit
        cost = math.log((np.ptp(values) / unit + 2) * share)
        priced |= dict.fromkeys([*begins.tolist(), *(begins + unit).tolist()], cost)
    return priced
