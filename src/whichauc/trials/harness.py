"""Runs the trials, and reads the code's answers with its own scale and rounding."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from whichauc.catalog.homemade.base import STEP
from whichauc.catalog.trial_rows import Rows, Trial, trials
from whichauc.compute.evaluate import evaluate
from whichauc.model.base import Progress
from whichauc.trials.runner import Outcome, Runner

# Covers float32 arithmetic, and the small constant that people add to a denominator.
SLACK = 3e-6
# Code that needs more seconds than this for a required trial is spared the extra ones.
_QUICK = 2.0
_MOST_HANGS = 2


class Ran(NamedTuple):
    rows: Rows
    outcome: Outcome
    trial: Trial | None = None


@dataclass(frozen=True)
class Display:
    """How the code shows a number."""

    scale: float = 1.0
    decimals: int = 15
    digits: int = 15

    @classmethod
    def of(cls, runs: list[Ran]) -> "Display":
        shown = [(ran.outcome.value, ran.rows) for ran in runs if ran.outcome.value]
        # On these few rows, even a sum that is never divided stays far below a percentage.
        ratios = [abs(value) / evaluate(STEP, rows.data).value for value, rows in shown if len(rows) < 15]
        scale = 100.0 if ratios and 30 < float(np.median(ratios)) < 200 else 1.0
        written = [_as_written(value / scale).as_tuple() for value, _ in shown]
        decimals = max((-int(each.exponent) for each in written), default=0)
        if decimals < 2:  # too coarse to tell anything apart, so it gets no allowance
            return cls(scale)
        return cls(scale, decimals, max(len(each.digits) for each in written))

    def number(self, outcome: Outcome) -> float | None:
        return None if outcome.value is None else outcome.value / self.scale

    def rounding(self, number: float) -> float:
        """Half of the last digit, whether the code keeps decimals or significant digits."""
        magnitude = math.floor(math.log10(abs(number))) + 1 if number else -self.decimals
        return 10.0 ** max(-self.decimals, min(magnitude, 0) - self.digits) / 2


def _as_written(number: float) -> Decimal:
    single = np.float32(min(abs(number), 1e30))
    return Decimal(str(single) if float(single) == abs(number) else f"{number:.12g}").normalize()


@dataclass
class Harness:
    runner: Runner
    timeout: float
    progress: Progress
    lower_is_positive: bool = False
    # The trials on which the code must give the definition's value.
    counted: list[Ran] = field(default_factory=list)
    # Those that it may decline: scores beyond 0 to 1, and the extra large ones.
    excused: list[Ran] = field(default_factory=list)
    finished: bool = True
    noisy: bool = False
    hangs: int = 0
    display: Display = Display()

    @property
    def gave_up(self) -> bool:
        return self.hangs >= _MOST_HANGS

    def as_given(self, rows: Rows) -> Rows:
        """The rows as the code gets them."""
        return replace(rows, scores=np.round(1 - rows.scores, 16)) if self.lower_is_positive else rows

    def run(self, rows: Rows, seconds: float | None = None) -> Ran:
        """A run with its own, shorter limit may be given up without consequence."""
        outcome = self.runner.run(self.as_given(rows), min(seconds or self.timeout, self.timeout))
        self.hangs += outcome.hung and seconds is None
        self.noisy |= outcome.noisy
        return Ran(rows, outcome)

    def run_trials(self, max_rows: int | None) -> None:
        wanted, seconds = [each for each in trials() if each.size <= (max_rows or each.size)], 0.0
        for place, trial in enumerate(wanted):
            if trial.extra and seconds > _QUICK:
                break
            self.progress("Running the trials", place / len(wanted))
            rows, began = trial.make(), time.monotonic()
            ran = self.run(rows, round(4 + 12 * seconds) if trial.extra else None)._replace(trial=trial)
            seconds = seconds if trial.extra else time.monotonic() - began
            (self.excused if trial.extra and ran.outcome.hung else self.counted).append(ran)
            if ran.outcome.hung or (ran.outcome.problem and place == 0):
                self.finished = trial.extra
                break
        outside = [ran for ran in self.counted if not ran.rows.in_range]
        if all(ran.outcome.problem and not ran.outcome.hung for ran in outside):
            self.excused += outside
            self.counted = [ran for ran in self.counted if ran.rows.in_range]
        self.display = Display.of(self.counted)

    def differ(self, outcomes: Iterable[Outcome]) -> bool:
        """Whether the numbers among these are further apart than the code's arithmetic explains."""
        numbers = [number for number in map(self.display.number, outcomes) if number is not None]
        return bool(numbers) and max(numbers) - min(numbers) > SLACK

    def same(self, first: Ran, second: Ran) -> bool:
        outcomes = (first.outcome, second.outcome)
        return all(each.value is not None for each in outcomes) and not self.differ(outcomes)
