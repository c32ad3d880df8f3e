"""Whether values would be displayed as a source's numbers are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichauc.compute.arrays import Bools, Floats
from whichauc.explain.hypothesis import Hypothesis
from whichauc.model.claim import Displayed


@dataclass(frozen=True, eq=False)
class Targets:
    """Displayed numbers, as parallel arrays. One that is NaN has no unit."""

    value: Floats
    unit: Floats
    taken_as_percentage: Bools

    @classmethod
    def of(cls, shown: Sequence[Displayed]) -> "Targets":
        value, unit, unsigned = np.array(
            [(each.value, each.unit, each.taken_as_percentage) for each in shown]
        ).T
        return cls(value, unit, unsigned > 0)

    def likelihood(self, low: Floats, high: Floats, slack: Floats | float, truncated: Bools | bool) -> Floats:
        """That a value between these ends, give or take the slack, is displayed as each number.

        The last axis runs along the numbers.
        """
        # An area above 1 can only be a sum, which the display showed as it was.
        scale = np.where(self.taken_as_percentage & (low > 1.000001), 0.01, 1.0)
        bottom = self.value - self.unit / 2 * ~np.asarray(truncated)

        def within(margin: Floats | float) -> Floats:
            first, last = low * scale - margin, high * scale + margin
            shared = np.minimum(last, bottom + self.unit) - np.maximum(first, bottom)
            inside = (first <= bottom + self.unit) & (bottom <= last)
            # Rounding can leave nothing of a fifteenth decimal's width.
            return np.where(
                inside, np.maximum(shared, np.minimum(self.unit, margin) / 2) / (last - first), 0.0
            )

        # The slack is the worst that a library's arithmetic does, and it mostly does far better.
        share = 0.7 * within(slack / 10) + 0.3 * within(slack)
        # Loggers store a result as a float32, which shows from the seventh decimal on.
        stored = np.abs(low.astype(np.float32) - self.value) <= self.unit / 2 + 1e-16
        logged = stored & (self.unit < 5e-7) & (low == high) & ~np.asarray(truncated)
        share = np.maximum(share, logged * np.minimum(self.unit / 3e-8, 1.0))
        return np.where(np.isnan(self.value), np.isnan(low), share)

    def likelihoods(self, hypotheses: Sequence[Hypothesis]) -> Floats:
        """A row for each hypothesis, and a column for each number."""
        ends = np.array([each.ends for each in hypotheses])
        slack = np.array([[each.entry.definition.slack] for each in hypotheses])
        truncated = np.array([[bool(each.variant and each.variant.truncated)] for each in hypotheses])
        return self.likelihood(ends[..., 0], ends[..., 1], slack, truncated)

    def take(self, indices: Sequence[int]) -> "Targets":
        chosen = list(indices)
        return Targets(self.value[chosen], self.unit[chosen], self.taken_as_percentage[chosen])
