"""Which round of a training run the predictions come from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichauc.catalog import priors
from whichauc.compute.arrays import Floats
from whichauc.errors import InputError
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.observed import Observed
from whichauc.explain.posterior import NAMED, TOLD, Pick, chance, likelihoods, log_odds
from whichauc.explain.something_else import SomethingElse
from whichauc.model.claim import Claim, History, Step
from whichauc.model.findings import Training

_MOST_DRAWN = 400
# The last digit of a float that was stored whole.
_IN_FULL = 1e-12


@dataclass(frozen=True)
class Located:
    """The likeliest round, by its index in the history."""

    index: int
    pick: Pick
    odds: float
    # A round that the likeliest definition gives, however easily that could be luck.
    possible: int | None

    @property
    def chance(self) -> float:
        return chance(self.odds, self.pick.rival_odds)

    @property
    def is_named(self) -> bool:
        return self.chance <= NAMED

    @property
    def is_told(self) -> bool:
        """Whether it is likely that some round is theirs."""
        return chance(self.odds + self.pick.rival_odds, 0.0) <= TOLD


@dataclass(frozen=True, eq=False)
class Rounds:
    claim: Claim
    history: History

    @cached_property
    def values(self) -> Floats:
        values = np.array(self.history.values, dtype=np.float64)
        return values.astype(np.float32).astype(np.float64) if self.history.float32 else values

    @cached_property
    def last(self) -> int:
        return int(np.flatnonzero(~np.isnan(self.values)).max(initial=0))

    @cached_property
    def best(self) -> int:
        return int(np.nan_to_num(self.values, nan=-np.inf).argmax())

    @cached_property
    def _decimals(self) -> tuple[int, ...] | None:
        """As printed, or as many as floats that were rounded before they were logged still have."""
        if self.history.decimals is not None:
            # A value with fewer digits than most has lost its zeros.
            return tuple(np.maximum(self.history.decimals, int(np.median(self.history.decimals))).tolist())
        slack, known = 6e-8 if self.history.float32 else 1e-15, self.values[~np.isnan(self.values)]
        rounded = (count for count in range(2, 7) if (np.abs(known.round(count) - known) < slack).all())
        count = next(rounded, None) if len(known) > 2 or not self.history.float32 else None
        return None if count is None else (count,) * len(self.values)

    def index_of(self, step: Step) -> int:
        if isinstance(step, str):
            return self.best if step == "best" else self.last
        steps = self.history.steps
        if step not in steps:
            raise InputError(
                f"The history of '{self.claim.name}' has no step {step} (--step). Its steps run from "
                f"{min(steps)} to {max(steps)}."
            )
        return len(steps) - 1 - steps[::-1].index(step)

    @property
    def skips_rounds(self) -> bool:
        """A booster can stop at any round, whichever of them it printed."""
        is_boosted = self.claim.tool in ("xgboost", "lightgbm", "catboost")
        return is_boosted and (self.history.by_position or bool((np.diff(self.history.steps) > 1).any()))

    def at(self, index: int) -> Claim:
        """The source as if it showed that round's value alone."""
        if index == self.last:
            return self.claim
        value = self.values[index]
        text = str(np.float32(value)) if self.history.float32 else repr(float(value))
        text = text if self._decimals is None else f"{value:.{self._decimals[index]}f}"
        return self.claim.model_copy(
            update={"numbers": (self.claim.numbers[0].model_copy(update={"value": text}),)}
        )

    @cached_property
    def shares(self) -> Floats:
        shares = np.full(len(self.values), (1 - priors.BEST_STEP - priors.LAST_STEP) / len(self.values))
        shares[self.best] += priors.BEST_STEP
        shares[self.last] += priors.LAST_STEP
        return shares

    def locate(self, definitions: list[Hypothesis], error: float, rows: int, runs: int) -> Located | None:
        """The likeliest round, if any fits. The run is one of `runs`."""
        unit = _IN_FULL if self._decimals is None else 10.0 ** -np.array(self._decimals, dtype=np.float64)
        observed = Observed.without_counts(self.values, np.broadcast_to(unit, self.values.shape))
        measured = [each for each in definitions if not each.is_placeholder]
        if not measured:
            return None
        by_definition, weights = likelihoods(observed, measured), np.array([each.prior for each in measured])
        fitted, by_likeliest = weights @ by_definition, by_definition[weights.argmax()] * self.shares
        fitting = np.flatnonzero(fitted > 0)
        if not len(fitting):
            return None
        otherwise = SomethingElse.near(measured, observed.take(fitting), np.full(len(fitting), error), rows)
        shares = self.shares[fitting] / runs
        odds = np.exp(log_odds(shares, np.log(fitted[fitting]), np.log(otherwise.each_likelihood())))
        top = int(odds.argmax())
        # A value that repeats in every digit of many is one model, logged twice.
        same = (self.values[fitting] == self.values[fitting[top]]) & (observed.unit[fitting[top]] < 2e-6)
        same[top] = True
        possible = int(by_likeliest.argmax()) if by_likeliest.any() else None
        return Located(
            int(fitting[top]), Pick(shares[same].sum(), odds[~same].sum()), odds[same].sum(), possible
        )

    def described(self, judged: int, matching: int | None, possible: int | None) -> Training:
        steps, size = self.history.steps, len(self.values)
        evenly = np.linspace(0, size - 1, min(size, _MOST_DRAWN)).round().astype(int).tolist()
        own = judged if matching is None else matching
        # Of the values that share a step, the one that is spoken of.
        shown = {steps[index]: index for index in (*evenly, self.best, judged, own, self.last)}
        kept, displayed = sorted(shown.values()), self.index_of(steps[own])
        return Training(
            steps=tuple(steps[index] for index in kept),
            values=tuple(self.history.values[index] for index in kept),
            best=steps[self.best],
            last=steps[self.last],
            judged=steps[judged],
            possible=None if matching is not None or possible is None else steps[possible],
            matching=None if matching is None else steps[matching],
            overwritten=matching is not None and bool(abs(self.values[displayed] - self.values[own]) > 1e-6),
            was_named=self.claim.step is not None,
            by_position=self.history.by_position,
        )
