"""The effects that make up the gap between two sets, each with its standard error."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.compute.evaluate import evaluate
from whichauc.compute.threads import in_threads
from whichauc.errors import NotTried
from whichauc.model.definition import Definition
from whichauc.model.diff import Kind
from whichauc.model.rows import Period, RowRule
from whichauc.reconcile.unpaired.objections import has_other_link
from whichauc.reconcile.unpaired.raking import Pair, Raking, Weights
from whichauc.reconcile.unpaired.resamples import resamples
from whichauc.reconcile.unpaired.sets import CaseSet, Segmentation, Sets, day_name
from whichauc.review.compare import student

# The chance that an interval misses on one side. A model is called changed twice as often by luck.
RISK = 0.01
# With fewer positives or negatives on a side, resamples say too little of the error.
FEWEST = 10
_MOST_DAYS_TRIED = 40


class Estimate(NamedTuple):
    value: float
    error: float

    def ends(self, reach: float | None) -> dict[str, Any]:
        return {} if reach is None else {"low": self.value - reach, "high": self.value + reach}


class Exclusion(NamedTuple):
    """Rows of one side that are like none of the other's, and are set aside before the rest are compared."""

    kind: Kind
    side: int
    rule: RowRule
    entries: Bools


class Place(NamedTuple):
    """Rows in which the ranking may have changed."""

    rule: RowRule
    holds: Callable[[int, CaseSet], Bools]


class Comparison:
    def __init__(
        self,
        sets: Sets,
        definition: Definition,
        columns: Sequence[Segmentation],
        excluded: Sequence[Exclusion],
    ) -> None:
        self.sets, self.excluded = sets, excluded
        self.kept = [np.ones(len(each.counts), dtype=bool) for each in sets]
        for each in excluded:
            self.kept[each.side] &= ~each.entries
        self.positives = min(int(each.positives @ kept) for each, kept in zip(sets, self.kept, strict=True))
        self.negatives = min(each.data.rows - each.data.positives for each in sets)
        shifts = zip(columns, in_threads(self._shift, columns), strict=True)
        self.shifts = {each.name: shift for each, shift in shifts if shift > 0}
        self.drawn = in_threads(lambda side: resamples(sets[side], np.random.default_rng(side)), (0, 1))
        data = [each.data for each in sets]
        is_even = not any(has_other_link([each.codes[name] for each in sets], data) for name in self.shifts)
        self.whole = Raking(sets, definition, list(self.shifts), is_even)
        self.sample = replace(
            self.whole, sets=(sets[0].take(self.drawn[0].entries), sets[1].take(self.drawn[1].entries))
        )
        self.factors = self.kept[0][:, None] * 1.0, self.kept[1][:, None] * 1.0
        first, second = (
            each.factors * kept[each.entries, None] for each, kept in zip(self.drawn, self.kept, strict=True)
        )
        self.resampled = first, second
        self.weights, self.resampled_weights = (
            self.whole.weights(self.factors),
            self.sample.weights(self.resampled),
        )

    def _shift(self, column: Segmentation) -> float:
        """By how many standard errors beyond luck its mix differs within the labels, in a G-test."""
        size = len(column.filters)
        if self.sets[0].data.shape != "binary":
            return 0.0
        table = np.array(
            [
                _effective(each, each.data.labels * size + each.codes[column.name], kept, 2 * size).reshape(
                    2, size
                )
                for each, kept in zip(self.sets, self.kept, strict=True)
            ]
        )
        expected = table.sum(axis=0) * ratio(
            table.sum(axis=2, keepdims=True), table.sum(axis=(0, 2))[:, None]
        )
        statistic = 2 * (table * np.log(ratio(table, expected, 1.0).clip(1e-300))).sum()
        freedom = max(int(np.count_nonzero(table.sum(axis=0))) - 2, 1)
        return math.sqrt(2 * max(float(statistic), 0)) - math.sqrt(2 * freedom - 1) - 2

    def effects(self, ends: tuple[float, float]) -> tuple[list[Estimate], float, float]:
        """Of each exclusion, prevalence, mix and ranking; the value like for like; and the gap's error."""
        ones: list[Floats] = [np.ones((len(each.counts), 1)) for each in self.sets]
        exact, like_for_like = self._effects(self.whole, ones, [slice(None)] * 2, self.weights, ends)
        factors, entries = [each.factors for each in self.drawn], [each.entries for each in self.drawn]
        drawn = self._effects(self.sample, factors, entries, self.resampled_weights, None)[0]
        found = [Estimate(float(value[0]), _error(own)) for value, own in zip(exact, drawn, strict=True)]
        return found, float(like_for_like[0]), _error(np.sum(drawn, axis=0))

    def _effects(
        self,
        raking: Raking,
        factors: list[Floats],
        entries: Sequence[Ints | slice],
        weights: Weights,
        ends: tuple[float, float] | None,
    ) -> tuple[list[Floats], Floats]:
        values = [np.array([ends[side]]) if ends else raking.value(side, factors[side]) for side in (0, 1)]
        effects = []
        for _, side, _, left_out in self.excluded:
            factors[side] = factors[side] * ~left_out[entries[side], None]
            before, values[side] = values[side], raking.value(side, factors[side])
            effects.append(before - values[side] if side else values[side] - before)
        prevalence_alone = like_for_like = raking.value(0, factors[0] * weights.of_labels)
        mix_alone = values[0]
        if raking.columns:
            like_for_like = raking.value(0, factors[0] * weights.of_both)
            mix_alone = raking.value(0, factors[0] * ratio(weights.of_both, weights.of_labels))
        # The mean over both orders, as for the kinds of difference between matched rows.
        mix = (mix_alone - values[0] + like_for_like - prevalence_alone) / 2
        return [*effects, like_for_like - values[0] - mix, mix, values[1] - like_for_like], like_for_like

    def reach(self, estimate: Estimate, positives: float | None = None, risk: float = RISK) -> float | None:
        """Half the width of its interval."""
        positives = self.positives if positives is None else positives
        is_few = positives < FEWEST or (self.negatives < FEWEST and self.sets[0].data.shape == "binary")
        return (
            None
            if is_few or math.isnan(sum(estimate))
            else student(risk, int(positives) - 1) * estimate.error
        )

    def within(self, name: str, segment: int, is_enough: bool) -> tuple[list[float | None], Estimate]:
        """A segment's value on each side, and its change like for like."""

        def cut(raking: Raking) -> tuple[Raking, list[Ints]]:
            rows = [each.rows_of(name, segment) for each in raking.sets]
            first, second = (
                CaseSet(each.data.take(own), {}) for each, own in zip(raking.sets, rows, strict=True)
            )
            return replace(raking, sets=(first, second)), rows

        def change(part: Raking, rows: list[Ints], factors: Pair, weights: Weights) -> Floats:
            if not (is_enough and all(map(len, rows))):
                return np.full(factors[0].shape[1], np.nan)
            like = factors[0][rows[0]] * weights.of_both[rows[0]]
            return part.value(1, factors[1][rows[1]]) - part.value(0, like)

        part, rows = cut(self.whole)
        exact = change(part, rows, self.factors, self.weights)
        drawn = change(*cut(self.sample), self.resampled, self.resampled_weights)
        return [_measured(part.definition, each) for each in part.sets], Estimate(
            float(exact[0]), _error(drawn)
        )

    def locate(self, ranking: Estimate, columns: Sequence[Segmentation]) -> RowRule | None:
        """The rows without which most of the change is gone, beyond luck among all that are tried.

        Leaving rows out also finds a segment that ranks well by itself, but is scored too low among the rest.
        """
        places = [*self._segments(columns), *self._latest_days()]
        sets, drawn = self.sample.sets, [own[:, :1] for own in self.resampled]
        masks = [
            np.column_stack(
                [np.zeros(len(each.counts), bool), *(place.holds(side, each) for place in places)]
            )
            for side, each in enumerate(sets)
        ]
        shares = (drawn[1][:, 0] * sets[1].positives) @ masks[1] / (drawn[1][:, 0] @ sets[1].positives)
        usable = np.flatnonzero((shares > 0) & (shares < 0.9))
        if not len(usable):
            return None
        without = self.sample.ranking((drawn[0] * ~masks[0], drawn[1] * ~masks[1]))
        # Leaving out more of the positives moves the value more by luck.
        gains = (
            (without[0] - without[usable])
            * np.sign(ranking.value)
            / np.sqrt(shares[usable] / (1 - shares[usable]))
        )
        best = int(usable[np.nan_to_num(gains, nan=-np.inf).argmax()])
        outside = [~places[best - 1].holds(side, each)[:, None] for side, each in enumerate(self.sets)]
        rest = float(self.whole.ranking((self.factors[0] * outside[0], self.factors[1] * outside[1]))[0])
        first, second = (own * ~mask[:, [best]] for own, mask in zip(self.resampled, masks, strict=True))
        gone = Estimate(
            ranking.value - rest,
            _error(self.sample.ranking(self.resampled) - self.sample.ranking((first, second))),
        )
        reach = self.reach(gone, risk=RISK / len(usable))
        return (
            places[best - 1].rule
            if reach and abs(gone.value) > reach and rest / ranking.value < 0.5
            else None
        )

    def _segments(self, columns: Sequence[Segmentation]) -> Iterator[Place]:
        for column in columns:
            for segment in np.flatnonzero(column.table(self.sets)[1, 1] >= FEWEST).tolist():
                yield Place(column.rule(segment), partial(_in_segment, column.name, segment))

    def _latest_days(self) -> Iterator[Place]:
        second = self.sets[1]
        if second.days is not None:
            days = np.unique(second.days[self.kept[1] & ~np.isnan(second.days)])[1:]
            for day in days[:: len(days) // _MOST_DAYS_TRIED + 1].tolist():
                yield Place(
                    RowRule(period=Period(column=second.time, start=day_name(day))), partial(_since, day)
                )


def _in_segment(name: str, segment: int, side: int, cases: CaseSet) -> Bools:
    return np.asarray(cases.codes[name] == segment)


def _since(day: float, side: int, cases: CaseSet) -> Bools:
    return cases.days >= day if side and cases.days is not None else np.zeros(len(cases.counts), dtype=bool)


def _measured(definition: Definition, cases: CaseSet) -> float | None:
    try:
        return evaluate(definition, cases.data).measured if len(cases.data.labels) else None
    except NotTried:
        return None


def _effective(cases: CaseSet, codes: Ints, kept: Bools, size: int) -> Floats:
    """The weight of each code, scaled to as many equal rows as are as sure (Kish's effective size)."""
    weights = cases.data.weights
    if weights is None:
        return np.bincount(codes, cases.counts * kept, size) * 1.0
    totals, squares = (
        np.bincount(codes, own * kept, size).reshape(2, -1) for own in (weights, weights**2 / cases.counts)
    )
    return np.asarray(totals * ratio(totals.sum(axis=1), squares.sum(axis=1))[:, None]).ravel()


def _error(drawn: Floats) -> float:
    """The first is the sample itself."""
    known = drawn[1:][~np.isnan(drawn[1:])]
    return float(known.std(ddof=1)) if len(known) > 1 else math.nan
