"""One definition's value on one evaluation, and how the values of parts are averaged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from whichauc.compute import counting, parts
from whichauc.compute.arrays import Floats, Ints, ratio
from whichauc.compute.confusion import Confusion, cut_of, flagged
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.groups import Groups
from whichauc.compute.preparation import PLAIN
from whichauc.errors import NotTried
from whichauc.model.definition import Definition

NO_POSITIVES, NO_NEGATIVES = frozenset({"positives"}), frozenset({"negatives"})
# A simulated band reaches beyond its draws, on each side, by this share of their range.
BAND_MARGIN = 0.6
_MANY_GROUPS = 20_000

# A calculation in place of a definition's area.
Measure = Callable[[Definition, Evaluation], float]


class Value(NamedTuple):
    value: float
    # The band of an order-dependent result; both equal `value` otherwise.
    low: float
    high: float
    # "positives" or "negatives", if these rows or a class, fold or row of them have none.
    lacks: frozenset[str] = frozenset()
    # True when nothing was measured: the value is undefined, or a library's stand-in.
    placeholder: bool = False
    # True when order matters in principle, even if every order happens to give this value.
    unordered: bool = False

    @classmethod
    def exact(cls, value: float, lacks: frozenset[str] = frozenset(), placeholder: bool = False) -> "Value":
        return cls(value, value, value, lacks, placeholder)

    @property
    def number(self) -> float | None:
        return None if math.isnan(self.value) else self.value

    @property
    def measured(self) -> float | None:
        return None if self.placeholder else self.value

    @property
    def band(self) -> tuple[float, float] | None:
        return (self.low, self.high) if self.low < self.high else None

    def same_as(self, other: "Value") -> bool:
        if self.number is None or other.number is None:
            return self.number == other.number
        return abs(self.low - other.low) < 1e-12 and abs(self.high - other.high) < 1e-12


def without_positives(definition: Definition) -> float:
    return math.nan if definition.no_positives is None else definition.no_positives


def fill_undefined(definition: Definition, areas: Floats, positives: Floats, negatives: Floats) -> Floats:
    """Areas of parts of a mean, with the definition's own treatment of a missing class."""
    if definition.no_negatives == "undefined" or definition.is_roc:
        areas = np.where(negatives == 0, np.nan, areas)
    return np.where(
        positives == 0, np.nan if definition.empty == "skip" else without_positives(definition), areas
    )


def mean(definition: Definition, values: Floats, sizes: Floats) -> Floats:
    """Along the last axis; NaN marks a part without a value."""
    undefined = np.isnan(values)
    sizes = np.broadcast_to(sizes, values.shape)
    counted = np.where(undefined, 0.0, sizes)
    result = ratio((np.nan_to_num(values) * counted).sum(axis=-1), counted.sum(axis=-1), np.nan)
    spoils = undefined & ((definition.empty == "spoil") | ((definition.empty == "count") & (sizes > 0)))
    return np.where(spoils.any(axis=-1), np.nan, result)


def means_of_values(definition: Definition, lines: Sequence[Sequence[Value]], sizes: Floats) -> list[Value]:
    """The mean of each line. All have the same length, which is at least 1."""
    *ends, lacks, placeholders, unordered = zip(*chain.from_iterable(lines), strict=True)
    shape = len(lines), len(lines[0])
    empty = np.reshape(placeholders, shape)
    counted = np.where(empty & (definition.empty == "skip"), np.nan, np.reshape(ends, (3, *shape)))
    means, is_empty = mean(definition, counted, sizes).T.tolist(), np.asarray(empty.all(axis=1))
    values = []
    for index, (middle, low, high) in enumerate(means):
        own = slice(index * shape[1], (index + 1) * shape[1])
        lacking = frozenset[str]().union(*set(lacks[own]))
        values.append(
            Value.exact(lines[index][0].value, lacking, placeholder=True)
            if is_empty[index]
            else Value(middle, low, high, lacking, math.isnan(middle), any(unordered[own]))
        )
    return values


def evaluate(definition: Definition, data: Evaluation, measure: Measure | None = None) -> Value:
    """Raises NotTried when the data are a summary that lacks what the definition needs."""
    if measure is None:
        return data.remember(definition, lambda: _evaluate(definition, data))
    number = measure(definition, data)
    return Value.exact(number, placeholder=math.isnan(number))


def is_leaf(definition: Definition) -> bool:
    return definition.folds == "pooled" and definition.average in ("binary", "samples")


def _evaluate(definition: Definition, data: Evaluation) -> Value:
    if is_leaf(definition):
        return _binary(definition, data) if definition.average == "binary" else _over_rows(definition, data)
    values = by_part(definition, data)
    if not values:
        return Value.exact(math.nan, placeholder=True)
    return means_of_values(definition, [values], _sizes(definition, data, len(values)))[0]


def _sizes(definition: Definition, data: Evaluation, count: int) -> Floats:
    """What each part counts for in the mean."""
    whole = parts.inside(definition, data)[1] if definition.is_at_cut else data
    if definition.folds != "pooled":
        shares = parts.shares(definition, data)
        return np.ones(count) if shares is None else np.bincount(parts.fold_codes(data), shares) * 1.0
    if groups := parts.together(definition, whole):
        return groups.sides(definition.weights)[0] if definition.average == "support" else np.ones(count)
    if definition.average == "support":
        return whole.support(definition.weights)
    each = (parts.shares(definition, part.data) for part in parts.split(definition, data)[1])
    return np.array([1.0 if share is None else share.sum() for share in each])


def by_part(definition: Definition, data: Evaluation) -> list[Value]:
    """The values that the outermost mean is taken of, in the order of `parts.split`."""
    inner, whole = parts.inside(definition, data)
    groups = parts.together(definition, whole)
    if not groups:
        return _folds_of_classes(definition, data) or [
            evaluate(inner, part.data) for part in parts.split(definition, data)[1]
        ]

    def alone(index: int) -> Evaluation:
        return (parts.classes if definition.folds == "pooled" else parts.folds)(whole)[index].data

    kind = "in groups", inner if len(groups.sizes) < _MANY_GROUPS else None
    return groups.data.remember_latest(kind, inner, lambda: _in_groups(inner, groups, alone))


def _folds_of_classes(definition: Definition, data: Evaluation) -> list[Value] | None:
    """Many folds of a few classes are quicker class by class; None if these are not such."""
    are_few = definition.folds != "pooled" and 0 < len(data.classes) < min(len(data.fold_names), 50)
    # Whether scores lie outside 0 to 1 is something that a library decides for each fold.
    if not are_few or definition.is_at_cut or definition.squash == "if-outside":
        return None
    inner, each = parts.inside(definition.but(folds="pooled"), data)[0], parts.classes(data)
    binary, first = inner.but(folds="mean"), parts.together(definition, each[0].data)
    if first and definition.average == "micro":
        return by_part(binary, parts.all_cells(data).data)
    if not first or definition.average not in ("macro", "support"):
        return None
    shares = (parts.shares(definition.but(folds="pooled"), part.data) for part in each)
    sizes = [np.ones(len(first.sizes)) if share is None else first.total(share) for share in shares]
    values = zip(*(by_part(binary, part.data) for part in each), strict=True)
    return means_of_values(definition, list(values), np.column_stack(sizes))


def by_group(definition: Definition, data: Evaluation, codes: Ints) -> list[Value]:
    """The value of each segment or day. `codes` gives each row's, from 0, with none left out."""
    groups, rows = parts.grouped(data, codes), parts.rows_of_each(codes)
    if groups and is_leaf(definition):
        return _in_groups(definition, groups, lambda index: data.take(rows[index]))
    return [evaluate(definition, data.take(own)) for own in rows]


def values_by_group(definition: Definition, data: Evaluation, codes: Ints) -> Floats:
    """As `by_group`, but bare numbers, with NaN where nothing is measured."""
    if definition.is_at_cut and definition.average == "binary" and definition.folds == "pooled":
        return Groups(replace(data), codes).confusion(definition).in_a_mean(definition)
    return np.array([each.measured for each in by_group(definition, data, codes)], dtype=np.float64)


def _in_groups(definition: Definition, groups: Groups, alone: Callable[[int], Evaluation]) -> list[Value]:
    """What `_binary` gives for each group. `alone` gives the rows of one that needs its own treatment."""
    data = groups.data
    if definition.is_at_cut:
        return _at_cut(definition, groups.confusion(definition))
    orders = ("file-order", "negatives-first", "positives-first") if definition.ties == "any" else None
    areas = np.array([groups.areas(definition, order) for order in orders or [definition.ties]])
    ends = zip(areas[0].tolist(), areas.min(axis=0).tolist(), areas.max(axis=0).tolist(), strict=True)
    values = [Value(*each) if each[2] - each[1] >= 1e-12 else Value.exact(each[0]) for each in ends]
    true, false = groups.sides(definition.weights)
    for index in np.flatnonzero((true == 0) | (false == 0)).tolist():
        values[index] = _one_class(definition, true[index]) or values[index]._replace(lacks=NO_NEGATIVES)
    special = groups.sizes >= counting.binned_from(definition)
    shifts = data.negated and counting.preparation_for(definition, data) != PLAIN
    if not data.is_probability and (shifts or definition.squash == "if-outside"):
        # A library that sees one group at a time may find that its scores are probabilities.
        low = -1.0 if data.negated else 0.0
        special |= groups.total((data.scores < low) | (data.scores > 1)) == 0
    for index in np.flatnonzero(special).tolist():
        values[index] = evaluate(definition, alone(index))
    return values


def _one_class(definition: Definition, positives: float) -> Value | None:
    """For rows of one class; None when the area is computed all the same."""
    if not positives:
        return Value.exact(without_positives(definition), NO_POSITIVES, placeholder=True)
    if definition.no_negatives == "undefined" or definition.is_roc:
        return Value.exact(math.nan, NO_NEGATIVES, placeholder=True)
    return None


def _at_cut(definition: Definition, counts: Confusion) -> list[Value]:
    """As in scikit-learn, a class that is only predicted counts, and one that is neither is empty."""
    values = counts.metric(definition.area, definition.zero_division)
    is_empty = np.isnan(values) | ((counts.positives + counts.fp == 0) & (definition.area != "accuracy"))
    return [
        Value.exact(value, NO_POSITIVES if empty else frozenset(), empty)
        for value, empty in zip(values.tolist(), is_empty.tolist(), strict=True)
    ]


def _binary(definition: Definition, data: Evaluation) -> Value:
    ranking = data.ranking(definition.weights)
    if definition.is_at_cut:
        return _at_cut(definition, Confusion.at(ranking, np.array([cut_of(definition, data)])))[0]
    lacks = frozenset() if ranking.negative.total else NO_NEGATIVES
    if (lacks or not ranking.positive.total) and (stand_in := _one_class(definition, ranking.positive.total)):
        return stand_in
    rule, tallies = counting.rule(definition), counting.tallies(definition, data)
    value, *others = (float(rule.area(tally)) for tally in (tallies.main, *tallies.others))
    low, high = min([value, *others]), max([value, *others])
    if high - low < 1e-12:
        return Value(value, value, value, lacks, unordered=bool(others) and definition.ties in (None, "any"))
    if tallies.simulated:
        margin = BAND_MARGIN * (high - low)
        low, high = max(low - margin, 0.0), min(high + margin, 1.0)
    return Value(value, low, high, lacks)


def areas_by_row(definition: Definition, data: Evaluation) -> Floats:
    """Each row's value across its classes."""
    if definition.is_at_cut:
        flags, positives = flagged(definition, data), data.labels.sum(axis=1)
        if definition.area == "accuracy":  # of whole rows, as in scikit-learn
            return np.asarray((flags == data.labels).all(axis=1) * 1.0)
        true, false = ((flags & side).sum(axis=1) for side in (data.labels, ~data.labels))
        return Confusion(true, false, positives, len(data.classes) - positives).in_a_mean(definition)
    rule = counting.rule(definition)
    if not rule.is_local or definition.points not in ("scores", "grid") or definition.near_ties:
        raise NotTried("are not defined row by row")
    prepare = counting.preparation_for(definition, data)

    def by_row() -> Floats:
        keys = prepare(data.scores)
        order = np.argsort(keys, axis=1)
        rises = np.diff(np.take_along_axis(keys, order, axis=1), axis=1, prepend=-np.inf) > 0
        return rule.area_by_row(np.take_along_axis(data.labels, order, axis=1), np.cumsum(rises, axis=1))

    positives = data.labels.sum(axis=1)
    areas = data.remember(("by row", rule, prepare), by_row)
    return fill_undefined(definition, areas, positives, len(data.classes) - positives)


def _over_rows(definition: Definition, data: Evaluation) -> Value:
    mass, positives = data.mass(definition.weights), data.labels.sum(axis=1)
    value = float(mean(definition, areas_by_row(definition, data), np.ones(1) if mass is None else mass))
    counts = {"positives": positives, "negatives": len(data.classes) - positives}
    lacks = frozenset(name for name, count in counts.items() if not count.all())
    return Value.exact(value, lacks, placeholder=math.isnan(value) or not positives.any())
