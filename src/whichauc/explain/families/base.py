"""What a family of hypotheses is given, and how it works out many values at once."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from whichauc.compute.arrays import Bools
from whichauc.compute.evaluate import Value
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.threads import in_threads
from whichauc.errors import NotTried
from whichauc.explain.entries import Entry
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.observed import Observed
from whichauc.explain.question import Question
from whichauc.model.base import Progress
from whichauc.model.config import DataOptions

# From a number's metric and its rows.
Compute = Callable[[str, Evaluation], Value]


@dataclass
class Proposals:
    hypotheses: list[Hypothesis] = field(default_factory=list)
    tried: int = 0
    # What could not be tried, and why.
    not_tried: tuple[str, ...] = ()
    # True when none of the family could be tried.
    is_untried: bool = False


@dataclass(frozen=True, eq=False)
class Scope:
    question: Question
    # The numbers to explain.
    among: Bools
    # Each definition's share of them all, for this source.
    shares: Mapping[Entry, float]
    # The declared definition, or else the one to quote.
    agreed: Entry
    options: DataOptions
    progress: Progress

    def evaluate(self, family: Hashable, run: Callable[["Evaluator"], Proposals]) -> Proposals:
        rows, metrics = self.question.rows, self.question.metrics
        if len(rows) == 1 and rows[0] is not None:
            # Sources of one number on the same rows differ in nothing that an evaluator looks at.
            return rows[0].remember(
                (family, *metrics, *self.shares.items()), lambda: run(Evaluator(rows, metrics, self.progress))
            )
        return run(
            Evaluator(
                rows, metrics, self.progress, self.question.observed, np.flatnonzero(self.among).tolist()
            )
        )


class Family(NamedTuple):
    # Of the prior, which its hypotheses split.
    share: float
    propose: Callable[[Scope], Proposals]
    # True if a hypothesis of it is no rival of its own definition, where both fit.
    joins_its_definition: bool = False


@dataclass
class Evaluator:
    # For each number, its rows; None for a point outside the file.
    selections: Sequence[Evaluation | None]
    metrics: Sequence[str]
    progress: Progress
    # With several numbers: a hypothesis that misses those at issue early on is not worked out further.
    observed: Observed | None = None
    at_issue: Sequence[int] = ()
    tried: int = 0
    # Why something could not be tried -> what.
    skipped: dict[str, dict[str, None]] = field(default_factory=dict)

    def run(self, stage: str, jobs: Sequence[Callable[["Evaluator"], Iterable[Hypothesis]]]) -> Proposals:
        def run(job: Callable[[Evaluator], Iterable[Hypothesis]]) -> tuple[list[Hypothesis], Evaluator]:
            own = replace(self, tried=0, skipped={})  # so that threads change no result
            return list(job(own)), own

        data = self.selections[0] if len(self.selections) == 1 else None
        found, skipped = Proposals(), dict[str, dict[str, None]]()
        is_worth_it = data is not None and data.suits_threads
        for hypotheses, own in in_threads(run, jobs, is_worth_it, partial(self.progress, stage)):
            found.hypotheses += hypotheses
            found.tried += own.tried
            for why, what in own.skipped.items():
                skipped.setdefault(why, {}).update(what)
        found.not_tried = tuple(f"Those that {why}: {'; '.join(what)}." for why, what in skipped.items())
        return found

    def skip(self, why: NotTried, what: str) -> None:
        self.skipped.setdefault(str(why), {})[what] = None

    def values(self, compute: Compute) -> tuple[Value, ...]:
        pairs = zip(self.metrics, self.selections, strict=True)
        return tuple(NO_ROWS if data is None else compute(metric, data) for metric, data in pairs)

    def may_fit(self, compute: Compute, slack: float, truncated: bool = False) -> bool:
        """Whether it gives two of three numbers from the start, the middle and the end, or all of fewer."""
        if self.observed is None:
            return True
        last, misses = len(self.at_issue) - 1, 0
        for index in dict.fromkeys(self.at_issue[place] for place in (last // 2, last, 0)):
            data = self.selections[index]
            assert data is not None
            value = compute(self.metrics[index], data)
            low, high = np.array([[value.low], [value.high]])
            misses += not self.observed.take([index]).likelihood(low, high, slack, truncated)[0]
            if misses > (last > 1):
                return False
        return True
