"""The rival of every story: a known calculation on rows or scores that we do not have, or unknown code."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whichauc.catalog import priors
from whichauc.compute.arrays import Bools, Floats
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.observed import Observed
from whichauc.explain.question import Question

# Another figure moves with the number, so once the number fits, only this much of its noise is left.
_OWN_NOISE_OF_A_FIGURE = 0.3
_WIDE = 0.1


@dataclass(frozen=True, eq=False)
class SomethingElse:
    """A mixture. Each component moves all the numbers on one scale, from one calculation's values."""

    shares: Floats
    # For each component and number: the logarithm of the chance that it is displayed as it is.
    logs: Floats
    # For each component and number: how far it moves the value.
    spreads: Floats

    @classmethod
    def of(cls, question: Question, centres: Sequence[Hypothesis], is_far: bool = False) -> "SomethingElse":
        """The likeliest definition is the first centre. `is_far` leaves out rows that are nearly ours."""
        if question.on_probe:
            return cls._mixed(
                [(centres[0], *priors.ON_PROBE)], question.observed, np.ones(len(question.rows))
            )
        errors, rows = question.independent[1], question.dataset.evaluation.rows
        observed = replace(question.observed, unit=question.grains)
        return cls.near(centres, observed, errors, rows, question.is_series, is_far)

    @classmethod
    def near(
        cls,
        centres: Sequence[Hypothesis],
        observed: Observed,
        errors: Floats,
        rows: int,
        is_series: bool = False,
        is_far: bool = False,
    ) -> "SomethingElse":
        """`errors` are the numbers' standard errors, and `rows` the file's."""
        total, step = sum(each.prior for each in centres), centres[0]
        (few, nearly), (many, changed) = priors.NEARLY_THE_SAME_ROWS, priors.ROWS_CHANGED
        scales = ((math.sqrt(min(many / rows, 1.0)), changed), *priors.STANDARD_ERRORS)
        if is_far:
            scales, nearly = ((4.0, changed), *priors.STANDARD_ERRORS), 1e-12
        moves = [(each, scale, share * each.prior / total) for each in centres for scale, share in scales]
        return cls._mixed([(step, math.sqrt(few / rows), nearly), *moves], observed, errors, is_series)

    @classmethod
    def _mixed(
        cls,
        moves: Sequence[tuple[Hypothesis, float, float]],
        observed: Observed,
        errors: Floats,
        is_series: bool = False,
    ) -> "SomethingElse":
        """Each move is from a hypothesis's values, by a multiple of the errors, and has a share."""
        offsets = observed.value - np.array([centre.middles for centre, _, _ in moves])
        scales, shares = np.array([move[1:] for move in moves]).T
        spreads = scales[:, None] * errors
        anywhere = np.minimum(observed.unit + priors.LANDMARK * np.isin(observed.value, (0, 0.5, 1)), 1.0)
        near = np.where(np.isnan(offsets), anywhere, _lands_within(offsets, observed.unit, spreads))
        rest = [anywhere]
        # Or along a curve as smooth as the one shown. Without this, half of the smooth series whose cause is
        # not in the file get a false story.
        if is_series:
            steps = np.nan_to_num(np.abs(np.diff(observed.value, prepend=np.nan)), nan=0.5)
            rest.append(observed.unit / (observed.unit + 2 * steps + 1e-300))
        return cls(
            np.append(shares, np.full(len(rest), (1 - shares.sum()) / len(rest))),
            np.log(np.maximum(np.vstack([near, *rest]), 1e-300)),
            np.vstack([spreads, np.full((len(rest), len(errors)), _WIDE)]),
        )

    def log_likelihood(self, numbers: Bools, figure: tuple[int, float] | None = None) -> float:
        """That these numbers show as they do, and with them a figure: its number's index and its unit."""
        logs = np.log(self.shares) + self.logs[:, numbers].sum(axis=1)
        if figure:
            spreads = _OWN_NOISE_OF_A_FIGURE * self.spreads[:, figure[0]]
            logs += np.log(_lands_within(np.zeros(1), np.array(figure[1]), spreads))
        return float(np.logaddexp.reduce(logs))

    def each_likelihood(self) -> Floats:
        """Of each number alone."""
        likelihoods: Floats = self.shares @ np.exp(self.logs)
        return likelihoods


def _lands_within(offset: Floats, width: Floats, spread: Floats) -> Floats:
    """That a logistic error with this standard deviation falls in an interval of this width and middle."""
    scale = np.maximum(spread * math.sqrt(3) / math.pi, 1e-13)
    far, half = np.abs(offset) / scale, width / (2 * scale)
    top = np.maximum(far, half)  # sinh(half) / (cosh(far) + cosh(half)), without overflow
    cosh = sum(np.exp(sign * each - top) for sign in (1, -1) for each in (far, half))
    chance: Floats = np.exp(half - top) * -np.expm1(-2 * half) / cosh
    return chance
