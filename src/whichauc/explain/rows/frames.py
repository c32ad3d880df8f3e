"""The rows that a number covers, ready to have many rules measured on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.subsets import Bits, Ordered, Subsets, is_bounded
from whichauc.errors import NotTried
from whichauc.explain.observed import Observed, counts_of
from whichauc.explain.rows.candidates import Candidates
from whichauc.explain.rows.choices import Choices, Values
from whichauc.model.definition import Definition

_WORDS_AT_ONCE = 120_000
_WORDS_KEPT = 12_000_000


class Measured(NamedTuple):
    """A line per rule and number. `values` and `fits` have a column per definition."""

    # As `counts_of` gives them.
    counts: Floats
    # One that cannot fit may be an estimate, or infinite.
    values: Floats
    fits: Bools

    @classmethod
    def blank(cls, lines: int, definitions: int) -> "Measured":
        shape = (lines, definitions)
        return cls(np.tile(counts_of(None), (lines, 1)), np.full(shape, np.inf), np.zeros(shape, bool))

    @property
    def rows(self) -> Floats:
        return self.counts[..., 0]

    def by_rule(self, rules: int) -> "Measured":
        """With the numbers on a second axis."""
        return Measured._make(each.reshape(rules, -1, *each.shape[1:]) for each in self)

    def fits_all(self) -> Bools:
        """After `by_rule`: whether one definition fits all of a rule's numbers."""
        return np.asarray(np.asarray(self.fits.all(axis=1)).any(axis=1))

    def fits_some(self) -> Bools:
        return np.asarray(self.fits.reshape(len(self.fits), -1).any(axis=1))

    def fill(self, lines: Ints | slice, other: "Measured") -> None:
        for own, given in zip(self, other, strict=True):
            own[lines] = given


@dataclass(frozen=True)
class Measurement:
    """What to measure. The definitions are all quick and treat weights alike, or else all slow."""

    observed: Observed
    definitions: tuple[Definition, ...]
    # Whether to work out even the values that cannot fit.
    is_exact: bool = False

    def reach(self, numbers: Ints) -> Floats:
        return self.observed.reach(max(each.slack for each in self.definitions))[numbers]

    def counts_fit(self, numbers: Ints, counts: Floats, whole: Evaluation) -> Bools:
        if not self.observed.shows_counts.any():
            return counts[:, 0] > 0
        return self.observed.take(numbers).counts_fit(counts, len(whole.classes))

    def judge(self, numbers: Ints, counts: Floats, values: Floats, whole: Evaluation) -> Measured:
        values[counts[:, 0] == 0] = np.nan
        slack = np.array([[each.slack] for each in self.definitions])
        fits = self.observed.take(numbers).likelihood(values.T, values.T, slack).T > 0
        return Measured(counts, values, fits & self.counts_fit(numbers, counts, whole)[:, None])


class Frame:
    def __init__(self, data: Evaluation, rows: Ints | None = None) -> None:
        """`rows` are those of `data` among all that the choices were made on."""
        self.data, self.rows, self.subsets = data, rows, Subsets(data)
        self._order = self.subsets.order if rows is None else rows[self.subsets.order]
        # By the identity of the values, which are kept here so that it is not given to others.
        self._ordered: dict[int, tuple[Values, Ordered]] = {}
        self._below: dict[tuple[int, float], Bits] = {}
        self._narrowed: dict[tuple[int, float, float], Frame] = {}
        # Bounds on the values of the rules that other sources were measured against.
        self._known: dict[object, dict[bytes, Floats]] = {}

    def narrowed(self, values: Values, low: float, high: float) -> "Frame":
        """A frame that holds at least the rows with values in this range."""
        if (key := (id(values), low, high)) not in self._narrowed:
            own = values if self.rows is None else values[self.rows]
            rows = np.flatnonzero((own >= low) & (own < high))
            is_worth_it = 2 * len(rows) < len(own)
            inner = rows if self.rows is None else self.rows[rows]
            self._narrowed[key] = Frame(self.data.take(rows), inner) if is_worth_it else self
        return self._narrowed[key]

    def mask(self, size: int) -> Bools:
        """Its rows among all."""
        chosen = np.zeros(size, dtype=bool)
        chosen[slice(None) if self.rows is None else self.rows] = True
        return chosen

    def cost(self, measurement: Measurement, shares: Floats) -> Floats:
        """Roughly the nanoseconds that a rule takes, on each of these shares of the rows."""
        definitions, rows = measurement.definitions, shares * self.subsets.size
        if not self.subsets.can_do(definitions[0]):
            return len(definitions) * (2e5 + 60 * rows) * max(len(self.data.classes), 1)
        cells, weighing = shares * self.subsets.cells, 6.0
        if all(map(is_bounded, definitions)):
            cells, weighing = np.minimum(cells, 150 + cells / 10), 0.7
        per_row = 0.2 if self.data.mass(definitions[0].weights) is None else weighing
        return 6000 + per_row * rows + 40 * cells

    def measure(self, rules: Candidates, numbers: Ints, measurement: Measurement) -> Measured:
        """Line i is rule i on the claim's number numbers[i]."""
        parts, edges, width = rules.block.parts, rules.edges(numbers), len(measurement.definitions)
        by_weight = self.data.weights is not None and bool(measurement.observed.shows("prevalence").any())
        known = self._known.setdefault(
            (*((id(p.values), p.affects) for p in parts), measurement.definitions, by_weight), {}
        )
        keys = [line.tobytes() for line in np.hstack(edges)]
        # The three counts, then a lower and an upper bound for each definition.
        unknown = np.repeat([-1, np.nan, -np.inf, np.inf], [2, 1, width, width])
        facts = np.array([known.get(key, unknown) for key in keys])
        todo = np.flatnonzero((facts[:, 0] < 0) | self._needs_value(facts, numbers, measurement))
        is_weighted = self.data.mass(measurement.definitions[0].weights) is not None
        step = max(_WORDS_AT_ONCE // (len(self.subsets.everything) * (16 if is_weighted else 1)), 1)
        for start in range(0, len(todo), step):
            some = todo[start : start + step]
            kept, hits = self._bits([(part, own[some]) for part, own in zip(parts, edges, strict=True)])
            facts[some, 0] = self.subsets.count(kept)
            facts[some, 1] = self.subsets.count_positives(kept, hits)
            if by_weight:
                facts[some, 2] = self.subsets.prevalence_by_weight(kept, hits)
            if (needed := self._needs_value(facts[some], numbers[some], measurement)).any():
                kept, hits = (kept, hits) if needed.all() else (kept[needed], hits[needed])
                facts[some[needed], 3:] = self._values(kept, hits, numbers[some[needed]], measurement)
        known.update((keys[line], facts[line]) for line in todo.tolist())
        low, high = facts[:, 3 : 3 + width], facts[:, 3 + width :]
        with np.errstate(invalid="ignore"):  # the upper bound is about twice as loose as the lower
            values = np.where(np.isinf(low), np.inf, low + (high - low) / 3)
        return measurement.judge(numbers, facts[:, :3], values, self.data)

    def _needs_value(self, facts: Floats, numbers: Ints, measurement: Measurement) -> Bools:
        low, high = facts[:, 3:].reshape(len(facts), 2, -1).swapaxes(0, 1)
        is_open = low < high
        if not measurement.is_exact:
            wanted = measurement.reach(numbers)
            is_open &= (high >= wanted[:, :1]) & (low <= wanted[:, 1:]) | np.isinf(low)
        counts_fit = measurement.counts_fit(numbers, facts[:, :3], self.data)
        needed: Bools = is_open.any(axis=1) & (facts[:, 0] > 0) & (counts_fit | measurement.is_exact)
        return needed

    def _values(self, kept: Bits, hits: Bits, numbers: Ints, measurement: Measurement) -> Floats:
        definitions = measurement.definitions
        if self.subsets.can_do(definitions[0]):
            wanted = measurement.reach(numbers)
            return np.hstack(
                self.subsets.areas(kept, hits, definitions, None if measurement.is_exact else wanted)
            )
        values = [
            slow_values(self.subsets.evaluation(*bits), definitions) for bits in zip(kept, hits, strict=True)
        ]
        return np.hstack([values, values])

    def _bits(self, chosen: list[tuple[Choices, Floats]]) -> tuple[Bits, Bits]:
        lines = len(chosen[0][1])
        sides: dict[str, list[Bits]] = {"rows": [], "labels": []}
        for part, edges in chosen:
            sides[part.affects].append(self._within(part.values, edges))
        kept = sides["rows"].pop() if sides["rows"] else np.tile(self.subsets.everything, (lines, 1))
        for bits in sides["rows"]:
            kept &= bits
        words = len(self.subsets.labels)
        hits = kept[:, :words] & self.subsets.labels
        for bits in sides["labels"]:
            hits &= bits[:, :words]
        return kept, hits

    def _within(self, values: Values, edges: Floats) -> Bits:
        distinct, places = np.unique(edges, return_inverse=True)
        below = np.stack([self._rows_below(values, edge) for edge in distinct.tolist()])
        places = places.reshape(edges.shape)
        bits = below[places[:, 0]]
        for column in places.T[1:]:
            bits ^= below[column]
        return bits

    def _rows_below(self, values: Values, edge: float) -> Bits:
        if id(values) not in self._ordered:
            self._ordered[id(values)] = (values, Ordered(values.take(self._order)))
        if (bits := self._below.get(key := (id(values), edge))) is None:
            if len(self._below) * len(self.subsets.everything) > _WORDS_KEPT:
                self._below.clear()
            ordered = self._ordered[id(values)][1]
            bits = self._below[key] = ordered.below(edge if values.dtype.kind == "f" else int(edge))
        return bits


def slow_values(data: Evaluation, definitions: Sequence[Definition]) -> list[float]:
    """Infinite for a definition that these rows cannot give."""
    values = []
    for definition in definitions:
        try:
            values.append(evaluate(definition, data).value)
        except NotTried:
            values.append(np.inf)
    return values
