"""A definition's value on bootstrap resamples, for one model or for several on the same draws."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whichauc.compute import counting, parts, resampling
from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.evaluate import areas_by_row, evaluate, is_leaf
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.quirks import MAX_EXPANDED, expand
from whichauc.compute.resampling import Units
from whichauc.compute.tally import Ranking
from whichauc.compute.value import fill_undefined, mean
from whichauc.errors import InputError
from whichauc.model.base import Progress
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition

_BLOCKS, _FEWEST_BLOCKS, _AT_ONCE = 1024, 96, 2000
# These rules go one curve at a time, so a close relative supplies the spread around their value.
_STAND_INS = {"yolo": "envelope", "precrec": "integral", "rocr": "trapezoid"}


@dataclass(frozen=True)
class Resampled:
    values: Floats  # (jobs, resamples); NaN where a resample has no value
    approximate: bool


def resample(
    jobs: Sequence[tuple[Definition, Evaluation]], settings: Resampling, progress: Progress
) -> Resampled:
    """All jobs share their rows and labels, and see the same draws."""
    if len(jobs) > 1 and jobs[0][1].counts is not None:
        rows = {data: _as_rows(data) for data in dict.fromkeys(data for _, data in jobs)}
        jobs = [(definition, rows[data]) for definition, data in jobs]
    generator, (first, data) = np.random.default_rng(settings.seed), jobs[0]
    # Cells can be drawn in place of rows unless rows carry more than their cell shows.
    alone = len(jobs) == 1 and data.shape == "binary" and data.groups is None
    by_cells = data.counts is not None or (alone and not first.weights and first.folds == "pooled")
    units = None if by_cells else Units.of(data.labels, data.groups, generator)
    approximate = units.bundled if units else first.weights
    values = np.empty((len(jobs), settings.resamples))
    for begin in range(0, settings.resamples, _AT_ONCE):
        size = min(_AT_ONCE, settings.resamples - begin)
        draw = _Draw(size, generator, units.draw(size, generator) if units else None)
        for index, (definition, own) in enumerate(jobs):
            progress("Resampling", (begin + size * index / len(jobs)) / settings.resamples)
            drawn = draw.values(definition, own, units.of_row if units else None, _BLOCKS)
            shift = evaluate(definition, own).value - drawn[0]
            exact = abs(shift) < 1e-9
            values[index, begin : begin + size] = drawn[1:] if exact else np.clip(drawn[1:] + shift, 0, 1)
            approximate |= draw.merged or not exact
    progress("Resampling", 1.0)
    return Resampled(values, approximate)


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

    def values(self, definition: Definition, data: Evaluation, units: Ints | None, blocks: int) -> Floats:
        if definition.average == "samples" and is_leaf(definition):
            return self._over_rows(definition, data, units)
        if is_leaf(definition):
            return self._binary(definition, data, units, blocks)
        inner, each = parts.split(definition, data)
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
        total: Floats = self.counts @ np.bincount(units, amounts, self.counts.shape[1])
        return total

    def _over_rows(self, definition: Definition, data: Evaluation, units: Ints | None) -> Floats:
        areas, mass = areas_by_row(definition, data), data.mass(definition.weights)
        counted = ~np.isnan(areas) * (1.0 if mass is None else mass)
        with np.errstate(invalid="ignore"):
            return self._total(np.nan_to_num(areas) * counted, units) / self._total(counted, units)

    def _binary(self, definition: Definition, data: Evaluation, units: Ints | None, blocks: int) -> Floats:
        prepare, weighted = counting.preparation_for(definition, data), definition.weights
        edges, merged = resampling.block_edges(data.ranking(weighted), prepare, blocks)
        self.merged |= merged
        if self.counts is None or units is None:
            weights = squares = resampling.between(data.ranking(weighted).prepared(prepare), edges)
            if weighted and data.weights is not None and data.counts is not None:
                squared = Ranking.of(data.labels, prepare(data.scores), data.weights**2 / data.counts)
                squares = resampling.between(squared, edges)
            true, false = (
                resampling.draw_cells(*side, self.size, self.generator)
                for side in zip(weights, squares, strict=True)
            )
        else:
            places, mass = np.searchsorted(edges, prepare(data.scores), "right"), data.mass(weighted)
            true, false = (
                resampling.sum_by_place(
                    self.counts,
                    units[rows],
                    places[rows],
                    None if mass is None else mass[rows],
                    len(edges) + 1,
                )
                for rows in (data.labels, ~data.labels)
            )
        rule = counting.rule(definition.but(area=_STAND_INS.get(definition.area, definition.area)))
        areas = np.empty(self.size + 1)
        for begin in range(0, len(areas), 50):  # few enough to stay in the cache
            some = slice(begin, begin + 50)
            areas[some] = rule.area(resampling.tally_of(true[some], false[some]))
        return fill_undefined(definition, areas, true.sum(axis=1), false.sum(axis=1))
