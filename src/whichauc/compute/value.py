"""A definition's value on some rows, and how parts' values are averaged."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from whichauc.compute.arrays import Floats, ratio
from whichauc.model.definition import Definition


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
    if definition.no_negatives == "undefined" or definition.area == "roc":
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
