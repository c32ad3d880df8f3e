"""The one test of a fit: whether values and counts would be displayed as a source's are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.claim import Displayed, Number, as_written

FIGURE_SLACK = 1e-6
_ANY = (-np.inf, np.inf)


@dataclass(frozen=True, eq=False)
class Observed:
    """Displayed numbers, as parallel arrays. The last axis of an argument runs along them."""

    value: Floats
    # The size of the last digit; 0 for a number that is NaN.
    unit: Floats
    taken_as_percentage: Bools
    # The least and the most that the figures beside each number allow.
    rows: Floats
    positives: Floats
    prevalence: Floats

    @classmethod
    def of(cls, shown: Sequence[Displayed], numbers: Sequence[Number]) -> "Observed":
        return cls(
            np.array([each.value for each in shown]),
            np.array([each.unit for each in shown]),
            np.array([each.taken_as_percentage for each in shown]),
            np.array([number.count("rows") or _ANY for number in numbers], dtype=float),
            np.array([number.count("positives") or _ANY for number in numbers], dtype=float),
            np.array([_prevalence_range(number) for number in numbers]),
        )

    @classmethod
    def without_counts(cls, value: Floats, unit: Floats) -> "Observed":
        anything = np.broadcast_to(_ANY, (len(value), 2))
        return cls(value, unit, np.zeros(len(value), dtype=bool), anything, anything, anything)

    def take(self, numbers: Ints | list[int]) -> "Observed":
        return Observed(*(getattr(self, field.name)[numbers] for field in fields(self)))

    def shows(self, count: str) -> Bools:
        shown: Bools = np.isfinite(getattr(self, count)[:, 0])
        return shown

    @property
    def shows_counts(self) -> Bools:
        return self.shows("rows") | self.shows("positives") | self.shows("prevalence")

    def likelihood(
        self, low: Floats, high: Floats, slack: Floats | float, truncated: Bools | bool = False
    ) -> Floats:
        """That a value between these ends, give or take the slack, is displayed as each number."""
        is_rounded = ~np.asarray(truncated)
        bottom = self.value - self.unit / 2 * is_rounded
        top = bottom + self.unit
        # An area above 1 can only be a sum, which the display showed as it was.
        scale = np.where(self.taken_as_percentage & (low > 1.000001), 0.01, 1.0)

        def displayed(margin: Floats | float) -> Floats:
            first, last = low * scale - margin, high * scale + margin
            with np.errstate(invalid="ignore"):
                # Rounding can leave nothing of a fifteenth decimal's width.
                least = np.minimum(self.unit, margin) / 2
                overlap = np.maximum(np.minimum(last, top) - np.maximum(first, bottom), least)
                return np.where((first <= top) & (bottom <= last), overlap / (last - first), 0.0)

        # The slack is the worst that a library's arithmetic does, and it mostly does far better.
        share = 0.7 * displayed(slack / 10) + 0.3 * displayed(slack)
        # Loggers store a result as a float32, which shows from the seventh decimal on.
        stored = np.abs(low.astype(np.float32) - self.value) <= self.unit / 2 + 1e-16
        logged = stored & (self.unit < 5e-7) & (low == high) & is_rounded
        share = np.maximum(share, logged * np.minimum(self.unit / 3e-8, 1.0))
        return np.where(np.isnan(self.value), np.isnan(low), share)

    def reach(self, slack: float) -> Floats:
        """For each number, an interval outside which no value fits."""
        half = self.unit / 2 + slack + 1e-7
        return np.column_stack([self.value - half, self.value + half])

    def counts_fit(self, counts: Floats, classes: int) -> Bools:
        """`counts` has a line for each number, as `counts_of` gives it. A prevalence may use the weights."""
        rows, positives, by_weight = counts.T
        by_rows = ratio(positives, rows * max(classes, 1))
        prevalence_fits = within(self.prevalence, by_rows) | within(self.prevalence, by_weight)
        counts_fit = within(self.rows, rows) & within(self.positives, positives)
        return np.asarray((rows > 0) & counts_fit & prevalence_fits)

    def are_counts_of(self, number: int, data: Evaluation) -> bool:
        return bool(self.take([number]).counts_fit(np.array([counts_of(data)]), len(data.classes))[0])


def counts_of(data: Evaluation | None) -> tuple[float, float, float]:
    """The rows, the positives and, where there are weights, the prevalence by weight."""
    if data is None:
        return 0, 0, math.nan
    return data.rows, data.positives, math.nan if data.weights is None else data.prevalence(True)


def within(allowed: Floats, found: Floats | Ints) -> Bools:
    inside: Bools = (allowed[..., 0] <= found) & (found <= allowed[..., 1])
    return inside


def figure(number: Number, name: str) -> tuple[float, float]:
    """A figure beside the number that is no count, and the size of its last digit; or NaN."""
    try:
        digits, has_sign = as_written(getattr(number, name) or "")
    except InputError:
        return math.nan, math.nan
    if has_sign or (digits > 1 and name != "log_loss"):
        digits = digits.scaleb(-2)
    return float(digits), 10.0 ** min(int(digits.as_tuple().exponent), -1)


def _prevalence_range(number: Number) -> tuple[float, float]:
    if number.prevalence is None:
        return _ANY
    value, unit = figure(number, "prevalence")
    return _ANY if math.isnan(value) else (value - unit / 2 - FIGURE_SLACK, value + unit / 2 + FIGURE_SLACK)
