"""What a claim's numbers, and the counts beside them, allow. Every array has a line per number."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.model.claim import Displayed, Number
from whichauc.model.definition import Definition

_ANY = (-np.inf, np.inf)


@dataclass(frozen=True)
class RuleTargets:
    values: Floats
    units: Floats
    # The least and the most.
    rows: Floats
    positives: Floats
    prevalence: Floats

    @classmethod
    def of(cls, numbers: Sequence[Number]) -> "RuleTargets":
        shown = np.array([(number.displayed.value, number.displayed.unit) for number in numbers])
        rows = np.array([number.count("rows") or _ANY for number in numbers], dtype=float)
        positives = np.array([number.count("positives") or _ANY for number in numbers], dtype=float)
        return cls(
            shown[:, 0], shown[:, 1], rows, positives, np.array([_share(n.prevalence) for n in numbers])
        )

    def shows(self, name: str) -> Bools:
        shown: Bools = np.isfinite(getattr(self, name)[:, 0])
        return shown

    @cached_property
    def shows_counts(self) -> bool:
        return any(self.shows(name).any() for name in ("rows", "positives", "prevalence"))

    def wanted(self, numbers: Ints, definitions: Sequence[Definition]) -> Floats:
        """An interval outside which no definition's value fits."""
        reach = self.units[numbers] / 2 + max(definition.slack for definition in definitions) + 1e-7
        return np.column_stack([self.values[numbers] - reach, self.values[numbers] + reach])

    def counts_fit(self, numbers: Ints, rows: Floats | Ints, positives: Floats | Ints, classes: int) -> Bools:
        fits: Bools = rows > 0
        if self.shows_counts:
            fits &= within(self.rows[numbers], rows) & within(self.positives[numbers], positives)
            fits &= within(self.prevalence[numbers], ratio(positives, rows * max(classes, 1)))
        return fits

    def values_fit(self, numbers: Ints, values: Floats, definitions: Sequence[Definition]) -> Bools:
        """`values` has a column per definition."""
        shown, half = self.values[numbers, None], self.units[numbers, None] / 2
        close = np.abs(values - shown) <= half + [definition.slack for definition in definitions]
        # Loggers store a result as a float32, which shows from the seventh decimal on.
        logged = (half < 2.5e-7) & (np.abs(values.astype(np.float32) - shown) <= half + 1e-16)
        fits: Bools = close | logged | (np.isnan(values) & np.isnan(shown))
        return fits

    def luck(self, plain: Floats, rows: int) -> float:
        """Well under the chance that rows which we do not have give all these figures.

        A rule with a smaller share could not be told from such rows, even if it fitted. They may have moved
        a number by any amount, so the chance falls with its distance from the `plain` value.
        """
        distance = np.fmin(np.abs(self.values - plain), 0.1) + 0.3 / rows**0.5
        chances = [np.where(self.units > 0, 0.1 * self.units / distance, 1)]
        chances += [(np.diff(each)[:, 0] + 1) / rows for each in (self.rows, self.positives)]
        chances.append(np.diff(self.prevalence)[:, 0] * 10)
        return float(np.prod(np.minimum(chances, 1)))


def within(allowed: Floats, found: Floats | Ints) -> Bools:
    inside: Bools = (allowed[..., 0] <= found) & (found <= allowed[..., 1])
    return inside


def _share(text: str | None) -> tuple[float, float]:
    shown = Displayed.parse(text or "nan")
    reach = shown.unit / 2 + 1e-7
    return (shown.value - reach, shown.value + reach) if shown.unit else _ANY
