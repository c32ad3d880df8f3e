"""Carries a row that only one file has to the other's scale, where it keeps its rank.

Without this, a probability among logits would leap to the top, and two large effects would cancel.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whichauc.compute.arrays import Floats, run_starts

Convert = Callable[[Floats], Floats]


def _unchanged(values: Floats) -> Floats:
    return values


@dataclass(frozen=True)
class Scales:
    to_second: Convert = _unchanged
    to_first: Convert = _unchanged

    @classmethod
    def by_factor(cls, factor: float) -> "Scales":
        return cls(lambda values: values * factor, lambda values: values / factor)

    @classmethod
    def by_rank(cls, first: Floats, second: Floats, reverse: bool) -> "Scales":
        """From the scores of the matched rows: the nth lowest of one file becomes the other's nth."""
        ours, theirs = _extended(np.sort(first)), _extended(np.sort(second))
        turn = slice(None, None, -1 if reverse else 1)
        return cls(_through(ours, theirs[turn]), _through(theirs, ours[turn]))


def _extended(ordered: Floats) -> Floats:
    """With a point far beyond each end, so that outlying rows keep their order. Probabilities stay so."""
    low, high = ordered[0], ordered[-1]
    reach, is_probability = 1e3 * max(high - low, abs(high), 1e-30), low >= 0 and high <= 1
    below = -1e-9 * (low == 0) if is_probability else low - reach
    above = 1 + 1e-9 * (high == 1) if is_probability else high + reach
    return np.concatenate([[below], ordered, [above]])


def _through(source: Floats, target: Floats) -> Convert:
    starts = run_starts(source)
    middles = (starts + np.append(starts[1:], len(source)) - 1) // 2
    knots, values = source[starts], target[middles]
    return lambda scores: np.interp(scores, knots, values)
