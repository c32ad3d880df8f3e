"""A definition with at most one slip, and whether it gives what the code gave."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product

import numpy as np

from whichauc.catalog.homemade.base import AREAS, by_row, either_way
from whichauc.catalog.homemade.counts import by_label
from whichauc.catalog.slips import SLIPS
from whichauc.catalog.slips.base import Absent, Variant
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.explain.entries import entries
from whichauc.model.definition import Definition
from whichauc.trials.harness import SLACK, Display, Ran

# Up to this many rows, every order of the ties is tried.
_FEW = 10
_ENVELOPES = tuple(Definition(area=area) for area in ("envelope", "11-point", "101-point"))
_HOMEMADE = (*either_way(*AREAS), *by_row(*_ENVELOPES))


@dataclass(frozen=True)
class Explanation:
    base: Definition
    slip: Variant | None = None

    @property
    def definition(self) -> Definition:
        """With the slip in it, where that is only a setting."""
        slip = self.slip
        return slip.change(self.base) if slip and slip.change and not slip.rows else self.base

    def fits(self, ran: Ran, display: Display) -> bool:
        got = display.number(ran.outcome)
        try:
            return any(self._allows(low, high, got, display) for low, high in self._bands(ran.rows.data))
        except (NotTried, Absent):
            return False

    def _allows(self, low: float, high: float, got: float | None, display: Display) -> bool:
        if math.isnan(low):  # the slip left no positive, and then code gives its placeholder
            return got in (None, 0, 0.5, 1)
        if got is None:  # in SQL, a sum of nothing is NULL
            return low == high == 0
        rounding = display.rounding(got)
        if self.slip and self.slip.truncated:
            got += rounding
        allowed = rounding + max(SLACK, self.base.slack)
        return low - allowed <= got <= high + allowed

    def _bands(self, data: Evaluation) -> Iterator[tuple[float, float]]:
        """The ranges of values that it can give. A range fits by luck, so single values are preferred."""
        slip, definition = self.slip, self.base
        if definition.ties == "any" and slip and _is_untied(data):
            # Else a slip that makes ties would fit whatever does not make them.
            definition = _in_file_order(definition)
        if slip and slip.rows:
            data = slip.rows(data)
        if slip and slip.change:
            definition = slip.change(definition)
        measure, splits_ties = slip and slip.measure, bool(slip and slip.splits_ties)
        is_open = definition.ties == "any" or (splits_ties and not definition.ties)
        if not data.labels.any():
            yield math.nan, math.nan
        elif is_open and len(data.labels) <= _FEW and data.shape == "binary" and not _is_untied(data):
            for each in data.remember("every order", lambda: list(_every_order(data))):
                value = (measure or _value)(_in_file_order(definition), each)
                yield value, value
        elif measure:
            values = [
                measure(_in_file_order(definition), each) for each in _orders(definition, data, is_open)
            ]
            # The best and the worst order need not be the extremes of what comes after a cut.
            margin = (max(values) - min(values)) / 2 * splits_ties
            yield min(values) - margin, max(values) + margin
        else:
            yield evaluate(definition, data)[1:3]


def _value(definition: Definition, data: Evaluation) -> float:
    return evaluate(definition, data).value


@cache
def _in_file_order(definition: Definition) -> Definition:
    return definition.but(ties="file-order") if definition.ties else definition


def _is_untied(data: Evaluation) -> bool:
    return len(data.ranking().levels) == len(data.labels)


def _every_order(data: Evaluation) -> Iterator[Evaluation]:
    """Each way to place the positives within their ties."""
    ties = [np.flatnonzero(data.scores == level) for level in np.unique(data.scores)]
    for chosen in product(*(combinations(rows, data.labels[rows].sum()) for rows in ties)):
        yield Evaluation(np.isin(np.arange(len(data.labels)), sum(chosen, ())), data.scores)


def _orders(definition: Definition, data: Evaluation, is_open: bool) -> list[Evaluation]:
    """The rows in the order in which the code takes their ties, or else in the extreme orders."""
    if not (is_open or definition.ties) or _is_untied(data):
        return [data]
    if is_open:
        return [data, by_label(data, True), by_label(data, False)]
    if definition.ties == "reverse-order":
        return [data.remember("reversed", lambda: Evaluation(data.labels[::-1], data.scores[::-1]))]
    return [by_label(data, False) if definition.ties == "negatives-first" else data]


def definitions(sample: list[Evaluation], custom: Mapping[str, Definition]) -> dict[Definition, list[str]]:
    """Each with its library calls, most plausible first; those that give a range come last."""
    known = {entry.definition: [call.label for call in entry.calls] for entry in entries(sample, custom)}
    for definition in (*_HOMEMADE, *(each.but(dtype="float32") for each in _HOMEMADE)):
        known.setdefault(definition, [])

    def vagueness(definition: Definition) -> tuple[bool, bool]:
        is_range = definition.ties == "any" or definition.points in ("partitioned", "histogram")
        return is_range, definition.points == "rows" and definition.dtype != "float64"

    return {definition: known[definition] for definition in sorted(known, key=vagueness)}


def catalogue_slips(bases: list[Definition], sample: Evaluation) -> Iterator[Variant]:
    """The slips that `audit` tries."""
    for slip in SLIPS:
        suited = tuple(filter(slip.applies, bases))
        with suppress(NotTried):
            yield from (replace(each, bases=suited) for each in slip.variants(sample))
