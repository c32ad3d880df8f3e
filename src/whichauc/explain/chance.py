"""Whether a value fits a displayed number, and how often a number from other rows would fit by luck."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from whichauc.compute.value import Value
from whichauc.model.claim import Displayed

Span = tuple[float, float]


@dataclass(frozen=True)
class Target:
    """A displayed number, and how far it would move on slightly different rows."""

    shown: Displayed
    nudge: float

    @classmethod
    def of(cls, shown: Displayed, positives: int) -> "Target":
        """Losing a tenth of the rows moves a value by about a third of its standard error."""
        value = min(max(abs(shown.value), shown.unit / 2), 1 - shown.unit / 2)
        return cls(shown, math.sqrt(max(value * (1 - value), 1e-18) / max(positives, 1)) / 3)

    def span(self, value: Value, slack: float, truncated: bool = False) -> Span | None:
        """The numbers that are displayed like this value; None if either is not a number."""
        unit = self.shown.unit
        if value.number is None or not unit:
            return None
        # A truncated display is the rounded display of a value half a unit lower.
        offset = 0.5 * truncated
        first = math.ceil((value.low - slack) / unit - offset - 0.5)
        last = math.floor((value.high + slack) / unit - offset + 0.5)
        return (first - 0.5) * unit, (last + 0.5) * unit

    def fits(self, value: Value, slack: float, truncated: bool = False) -> bool:
        span = self.span(value, slack, truncated)
        if span is None:
            return value.number is None and math.isnan(self.shown.value)
        # Loggers store a result as a float32, which shows from the seventh decimal on.
        stored = float(np.float32(value.value))
        logged = self.shown.unit < 5e-7 and abs(stored - self.shown.value) <= self.shown.unit / 2 + 1e-16
        return span[0] <= self.shown.value <= span[1] or (logged and not truncated)

    def probability(self, span: Span) -> float:
        """That the nudged number lands in the span."""
        low, high = ((end - self.shown.value) / (self.nudge * math.sqrt(2)) for end in span)
        if high - low < 1e-6:  # erf cannot tell such close ends apart
            return (high - low) * math.exp(-low * low) / math.sqrt(math.pi)
        return (math.erf(high) - math.erf(low)) / 2

    def at_most(self, slack: float) -> float:
        """The same for the nearest value that a candidate could have."""
        reach = self.shown.unit / 2 + slack
        return self.probability((self.shown.value - reach, self.shown.value + reach))


def chance_of_one(target: Target, spans: Iterable[Span]) -> float:
    """That the nudged number lands in any span."""
    total, covered = 0.0, -math.inf
    for low, high in sorted(spans):
        if high > covered:
            total += target.probability((max(low, covered), high))
            covered = high
    return min(total, 1.0)


def chance_of_all(targets: Sequence[Target], candidates: Iterable[tuple[Span | float, ...]]) -> float:
    """An upper bound on the chance that one candidate fits all these independent numbers.

    A candidate gives each number's span, or a probability where its value was not worked out.
    """
    products = (
        math.prod(
            part if isinstance(part, float) else target.probability(part)
            for target, part in zip(targets, parts, strict=True)
        )
        for parts in set(candidates)
    )
    return min(math.fsum(products), 1.0)
