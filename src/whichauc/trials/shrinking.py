"""Cuts a difference down to the fewest and plainest rows that still show it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from whichauc.catalog.trial_rows import Rows, every_three
from whichauc.trials.explanations import Explanation
from whichauc.trials.harness import Harness, Ran

# A run costs one, and one more for each of this many rows.
_BUDGET, _ROWS_PER_RUN = 150, 10_000
# For a program that is slow to start.
_MOST_SECONDS = 30


@dataclass
class _Shrinker:
    harness: Harness
    expected: Explanation
    best: Ran
    left: int = _BUDGET
    began: float = field(default_factory=time.monotonic)

    @property
    def goes_on(self) -> bool:
        return self.left > 0 and not self.harness.gave_up and time.monotonic() - self.began < _MOST_SECONDS

    def tries(self, rows: Rows) -> bool:
        """Keeps the rows if the code fails on them in the same way: with a wrong number, or with none."""
        if not (self.goes_on and _is_defined(rows)):
            return False
        self.left -= 1 + len(rows) // _ROWS_PER_RUN
        ran = self.harness.run(rows)
        alike = (ran.outcome.value is None) == (self.best.outcome.value is None) and not ran.outcome.hung
        if kept := alike and not self.expected.fits(ran, self.harness.display):
            self.best = ran
        return kept

    def drop_rows(self) -> None:
        width = len(self.best.rows) // 2
        while width and self.goes_on:
            start, before = 0, len(self.best.rows)
            while start < len(self.best.rows) and self.goes_on:
                kept = np.delete(np.arange(len(self.best.rows)), slice(start, start + width))
                start += 0 if self.tries(self.best.rows.take(kept)) else width
            width = width // 2 or int(len(self.best.rows) < before)


def _is_defined(rows: Rows) -> bool:
    return len(rows.data.labels) > 1 and rows.has_both_classes


def _plainer_scores(rows: Rows) -> Iterator[Rows]:
    levels, ranks = np.unique(rows.scores, return_inverse=True)
    if len(levels) < 10:
        yield replace(rows, scores=(ranks + 5 - len(levels) // 2) / 10)
        for power in range(2, 13):
            yield replace(rows, scores=np.round(0.5 + ranks * 10.0**-power, power))
    yield replace(rows, scores=(ranks + 1) / 10 ** len(str(len(levels))))
    for digits in range(1, 13):
        rounded = np.array([float(f"{level:.{digits}g}") for level in levels[:200]])
        if len(np.unique(rounded)) == len(levels):
            yield replace(rows, scores=rounded[ranks])


def smallest(harness: Harness, expected: Explanation, failures: list[Ran], shrink: bool = True) -> Ran | None:
    """Run once more at the end. None if no difference comes back, or the code only hangs."""
    # A wrong number on ordinary probabilities is the most convincing.
    ordered = sorted(
        failures, key=lambda ran: (ran.outcome.value is None, not ran.rows.in_range, len(ran.rows))
    )
    for ran in ordered:
        if ran.outcome.hung or harness.gave_up:
            continue
        again = harness.run(_shrunk(harness, expected, ran) if shrink else ran.rows)
        if not (again.outcome.hung or expected.fits(again, harness.display)):
            return again
        shrink = False  # the code is random, so a shrunken case may have failed by luck
    return None


def _shrunk(harness: Harness, expected: Explanation, ran: Ran) -> Rows:
    shrinker = _Shrinker(harness, expected, ran)
    if len(ran.rows) > 2:
        shrinker.drop_rows()
        shrinker.left = _BUDGET
        if len(shrinker.best.rows) > 3:
            any(map(shrinker.tries, every_three()))
        any(map(shrinker.tries, _plainer_scores(shrinker.best.rows)))
    return shrinker.best.rows
