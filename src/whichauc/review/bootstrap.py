"""A definition's value on bootstrap resamples, for one model or for several on the same draws."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from whichauc.compute import counting, parts, resampling
from whichauc.compute.areas import MAX_EXPANDED, expand
from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.confusion import Confusion, cut_of, flagged
from whichauc.compute.evaluate import areas_by_row, by_part, evaluate, fill_undefined, is_leaf, mean
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.groups import Groups
from whichauc.compute.preparation import Preparation
from whichauc.compute.resampling import Units
from whichauc.compute.tally import Ranking, Tally
from whichauc.errors import InputError
from whichauc.model.base import Progress
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition

_BLOCKS, _FEWEST_BLOCKS, _AT_ONCE = 1024, 96, 2000
# The mean of this many parts is close to normal, and this many draws then tell its spread.
_MANY_PARTS, _FOR_A_SPREAD = 50, 250
# The most numbers that one table of resamples holds.
_ROOM = 20_000_000
# These rules go one curve at a time, so a close relative supplies the spread around their value.
_STAND_INS = {"yolo": "envelope", "precrec": "integral", "rocr": "trapezoid"}


@dataclass(frozen=True)
class Resampled:
    values: Floats  # (jobs, resamples); NaN where a resample has no value
    approximate: bool
    draws: int


def resample(
    jobs: Sequence[tuple[Definition, Evaluation]],
    settings: Resampling,
    progress: Progress,
    most_units: int | None = None,
) -> Resampled:
    """All jobs share their rows and labels, and see the same draws, in whatever order they come."""
    if len(jobs) > 1 and jobs[0][1].counts is not None:
        rows = {data: _as_rows(data) for data in dict.fromkeys(data for _, data in jobs)}
        jobs = [(definition, rows[data]) for definition, data in jobs]
    generator, (first, data) = np.random.default_rng(settings.seed), jobs[0]
    if "@" in first.metric and first.folds != "pooled" and data.counts is None:  # each list is one case
        data = replace(data, groups=data.folds)
    # Cells can be drawn in place of rows unless rows carry more than their cell shows.
    alone = len(jobs) == 1 and data.shape == "binary" and data.groups is None
    by_cells = data.counts is not None or (alone and not first.weights and first.folds == "pooled")
    units = None if by_cells else Units.of(data, generator, most_units)
    approximate = units.bundled if units else first.weights
    normal = _parts_with_a_value(first, data) >= _MANY_PARTS
    draws = min(settings.resamples, _FOR_A_SPREAD) if normal else settings.resamples
    exact = np.array([evaluate(definition, own).value for definition, own in jobs])
    values: Floats = np.empty((len(jobs), draws))
    for begin in range(0, draws, _AT_ONCE):
        size = min(_AT_ONCE, draws - begin)
        draw = _Draw(size, generator, units.draw(size, generator) if units else None)
        for index, (definition, own) in enumerate(jobs):
            progress("Resampling", (begin + size * index / len(jobs)) / draws)
            drawn = draw.values(definition, own, units.of_row if units else None, _BLOCKS)
            shift = exact[index] - drawn[0]
            same = abs(shift) < 1e-9
            values[index, begin : begin + size] = (
                drawn[1:] if same else np.clip(drawn[1:] + shift, *definition.bounds)
            )
            approximate |= draw.merged or not same
    progress("Resampling", 1.0)
    if normal:
        values = _normal_around(exact, values, settings.resamples, generator).clip(*first.bounds)
    return Resampled(values, approximate or normal, draws)


def under_factors(definition: Definition, data: Evaluation, factors: Floats) -> Floats:
    """A value for each column of `factors`, which says how many times each entry counts."""
    draw = _Draw(factors.shape[1] - 1, np.random.default_rng(0), factors)
    return draw.values(definition, data, np.arange(len(factors)), _FEWEST_BLOCKS)


def _parts_with_a_value(definition: Definition, data: Evaluation) -> int:
    return 1 if is_leaf(definition) else sum(not part.placeholder for part in by_part(definition, data))


def _normal_around(centres: Floats, drawn: Floats, size: int, generator: np.random.Generator) -> Floats:
    """Normal draws with the same covariance. Small parts resample high, and a mean keeps that bias."""
    apart = np.nan_to_num(drawn - np.nanmean(drawn, axis=1, keepdims=True)) / math.sqrt(drawn.shape[1] - 1)
    mixes = generator.standard_normal((drawn.shape[1], size))
    return np.array([centre + own @ mixes for centre, own in zip(centres, apart, strict=True)])


def _as_rows(totals: Evaluation) -> Evaluation:
    """Pairing needs the same rows drawn for every model, which each model's own cells cannot give."""
    assert totals.counts is not None
    if totals.rows > MAX_EXPANDED:
        raise InputError(
            f"Comparing models on totals takes at most {MAX_EXPANDED:,} rows. Sample them first."
        )
    return replace(totals.take(expand(totals.counts.astype(np.float64))[0]), counts=None)


@dataclass
class _Draw:
    size: int
    generator: np.random.Generator
    counts: Floats | None  # how often each unit was drawn; None when cells are drawn
    merged: bool = False
    # The last sums, which the next job can use if it has the same scores.
    recent: dict[Any, tuple[Floats, Floats]] = field(default_factory=dict)

    def values(self, definition: Definition, data: Evaluation, units: Ints | None, blocks: int) -> Floats:
        if definition.average == "samples" and is_leaf(definition):
            return self._over_rows(definition, data, units)
        if is_leaf(definition):
            return self._binary(definition, data, units, blocks)
        if "@" in definition.metric and definition.folds != "pooled" and units is not None:
            each_list = np.array(
                [
                    part.measured if definition.empty == "skip" else part.value
                    for part in by_part(definition, data)
                ],
                dtype=float,
            )
            codes = parts.fold_codes(data)
            return self._mean(each_list[codes], 1 / np.bincount(codes)[codes], units)
        inner, whole = parts.inside(definition, data)
        if units is not None and (groups := parts.together(definition, whole)):
            return self._in_groups(definition, inner, groups, units)
        each = parts.split(definition, data)[1]
        blocks = min(max(2 * blocks // len(each), _FEWEST_BLOCKS), _BLOCKS)
        values, sizes = [], []
        for part in each:
            own = units if units is None or part.rows is None else units[part.rows]
            values.append(self.values(inner, part.data, own, blocks))
            shares = parts.shares(definition, part.data)
            sizes.append(np.ones(self.size + 1) if shares is None else self._total(shares, own))
        return mean(definition, np.column_stack(values), np.column_stack(sizes))

    def _total(self, amounts: Floats, units: Ints | None) -> Floats:
        if self.counts is None or units is None:
            return np.full(self.size + 1, amounts.sum())
        total: Floats = np.bincount(units, amounts, len(self.counts)) @ self.counts
        return total

    def _over_rows(self, definition: Definition, data: Evaluation, units: Ints | None) -> Floats:
        return self._mean(areas_by_row(definition, data), data.mass(definition.weights), units)

    def _mean(self, areas: Floats, mass: Floats | None, units: Ints | None) -> Floats:
        counted = ~np.isnan(areas) * (1.0 if mass is None else mass)
        with np.errstate(invalid="ignore"):
            return self._total(np.nan_to_num(areas) * counted, units) / self._total(counted, units)

    def _in_groups(self, definition: Definition, inner: Definition, groups: Groups, units: Ints) -> Floats:
        assert self.counts is not None
        units, count = units if groups.rows is None else units[groups.rows], len(groups.sizes)
        shares, means = parts.shares(definition, groups.data), []
        size, areas_under = (_cuts_of_groups if inner.is_at_cut else _areas_of_groups)(inner, groups, units)
        for counts in np.array_split(self.counts, -(-size * self.size // _ROOM), axis=1):
            areas = areas_under(counts)
            sizes: Floats = np.ones(1)
            if shares is not None:
                sizes = resampling.sum_by_place(counts, units, groups.codes, shares, count).T
            means.append(mean(definition, areas, sizes))
        return np.concatenate(means)

    def _binary(self, definition: Definition, data: Evaluation, units: Ints | None, blocks: int) -> Floats:
        cut = cut_of(definition, data) if definition.is_at_cut else None
        key = (data, counting.preparation_for(definition, data), definition.weights, cut)
        if key not in self.recent:
            self.recent = {key: self._by_place(*key, units, blocks)}
        true, false = self.recent[key]
        if cut is not None:
            return _at_cut(definition, true, false)[:, 0]
        tallies = (Tally.by_place(true[some], false[some]) for some in _slices(*true.shape))
        return np.concatenate([_areas(definition, tally) for tally in tallies])

    def _by_place(
        self,
        data: Evaluation,
        prepare: Preparation,
        weighted: bool,
        cut: float | None,
        units: Ints | None,
        blocks: int,
    ) -> tuple[Floats, Floats]:
        edges, merged = (
            resampling.block_edges(data.ranking(weighted), prepare, blocks)
            if cut is None
            else (np.array([cut]), False)
        )
        self.merged |= merged
        if self.counts is not None and units is not None:
            places = np.searchsorted(edges, prepare(data.scores), "right")
            return _sides(self.counts, units, places, data.labels, data.mass(weighted), len(edges) + 1)
        weights = squares = resampling.between(data.ranking(weighted).prepared(prepare), edges)
        if weighted and data.weights is not None and data.counts is not None:
            squared = Ranking.of(data.labels, prepare(data.scores), data.weights**2 / data.counts)
            squares = resampling.between(squared, edges)
        true, false = (
            resampling.draw_cells(*side, self.size, self.generator)
            for side in zip(weights, squares, strict=True)
        )
        return true, false


_UnderCounts = tuple[int, Callable[[Floats], Floats]]


def _areas_of_groups(definition: Definition, groups: Groups, units: Ints) -> _UnderCounts:
    """The width of a resample, and how to get each group's value from the units' counts."""
    table, mass = (
        groups.table(counting.preparation_for(definition, groups.data)),
        groups.mass(definition.weights),
    )

    def under(counts: Floats) -> Floats:
        true, false = _sides(counts, units[groups.order], table.places, groups.labels, mass, table.size)
        areas = np.empty((counts.shape[1], len(groups.sizes)))
        for some in _slices(len(areas), table.size):
            for members, tally in table.tallies(true[some], false[some]):
                areas[some, members] = _areas(definition, tally).reshape(-1, len(members))
        return areas

    return table.size, under


def _cuts_of_groups(definition: Definition, groups: Groups, units: Ints) -> _UnderCounts:
    data, size = groups.data, 2 * len(groups.sizes)
    places, mass = (
        2 * groups.codes.astype(np.int64) + flagged(definition, data),
        data.mass(definition.weights),
    )
    return size, lambda counts: _at_cut(definition, *_sides(counts, units, places, data.labels, mass, size))


def _at_cut(definition: Definition, true: Floats, false: Floats) -> Floats:
    """Places come in pairs: the rows that are not flagged, and those that are."""
    tp, fp = true[:, 1::2], false[:, 1::2]
    return Confusion(tp, fp, tp + true[:, ::2], fp + false[:, ::2]).in_a_mean(definition)


def _sides(
    counts: Floats, units: Ints, places: Ints, labels: Bools, mass: Floats | None, width: int
) -> tuple[Floats, Floats]:
    """The positives' and the negatives' weight at each place, with a line for each resample."""
    true, false = (
        resampling.sum_by_place(
            counts, units[rows], places[rows], None if mass is None else mass[rows], width
        ).T
        for rows in (labels, ~labels)
    )
    return true, false


def _slices(lines: int, width: int) -> list[slice]:
    """Few enough lines to stay in the cache."""
    step = max(100_000 // width, 8)
    return [slice(begin, begin + step) for begin in range(0, lines, step)]


def _areas(definition: Definition, tally: Tally) -> Floats:
    rule = replace(counting.rule(definition), name=_STAND_INS.get(definition.area, definition.area))
    areas = replace(rule, start=rule.start or "one").area(tally)
    return fill_undefined(definition, areas, tally.positives[:, 0], tally.negatives[:, 0])
