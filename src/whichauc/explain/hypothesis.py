"""One way in which a source's numbers could have come about: a definition, and what else happened."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.evaluate import Measure, Value, evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.explain.entries import Entry
from whichauc.explain.question import Question
from whichauc.model.definition import Definition
from whichauc.model.findings import Verdict

# The value for a point whose window holds no row.
NO_ROWS = Value.exact(np.nan, frozenset({"rows"}), placeholder=True)


@dataclass(frozen=True, eq=False)
class Computation:
    """What one of a source's numbers is computed from, and how."""

    question: Question
    index: int
    definition: Definition
    rows: Evaluation | None
    # In place of the definition's area.
    measure: Measure | None = None

    def value(self) -> Value:
        return NO_ROWS if self.rows is None else evaluate(self.definition, self.rows, self.measure)


class Cause(Protocol):
    """Something that a source did beside applying its definition."""

    # What a source is called that this explains.
    verdict: ClassVar[Verdict]

    @property
    def id(self) -> Hashable: ...

    @property
    def story(self) -> Hashable:
        """Causes with the same one do not compete."""

    def apply(self, computation: Computation) -> Computation: ...

    def facts(self, hypothesis: "Hypothesis", question: Question) -> dict[str, Any]:
        """Its fields of the result's `Match`."""

    def step(self, hypothesis: "Hypothesis", question: Question) -> tuple[str, str, str | None]:
        """For a waterfall: the step that makes it, the step that undoes it, and why it matters."""


C = TypeVar("C")


@dataclass(frozen=True, eq=False)
class Hypothesis:
    entry: Entry
    # One for each of the source's numbers.
    values: tuple[Value, ...]
    # Its share of all hypotheses, before the numbers were seen.
    prior: float = 0.0
    # In the order in which they apply.
    causes: tuple[Cause, ...] = ()
    # Whether it gives the counts beside each number, if its search has found that out.
    counts_fit: tuple[bool, ...] | None = None
    # Whether the display cuts digits off.
    truncated: bool = False

    @property
    def is_plain(self) -> bool:
        """A definition alone, on the rows that the numbers name."""
        return not self.causes

    @property
    def is_placeholder(self) -> bool:
        return all(value.placeholder for value in self.values)

    @property
    def id(self) -> tuple[Hashable, ...]:
        return self.entry.definition, *(cause.id for cause in self.causes)

    def cause(self, kind: type[C]) -> C | None:
        return next((cause for cause in self.causes if isinstance(cause, kind)), None)

    def has(self, verdict: Verdict) -> bool:
        return any(cause.verdict == verdict for cause in self.causes)

    def computations(self, question: Question, index: int) -> Iterator[Computation]:
        """One number before any cause, and then after each."""
        definition = self.entry.definition.for_metric(question.metrics[index])
        computation = Computation(question, index, definition, question.rows[index])
        yield computation
        for cause in self.causes:
            computation = cause.apply(computation)
            yield computation

    def selection(self, question: Question, index: int) -> Evaluation | None:
        """The rows that the number covers, as the file has them."""
        computation = Computation(question, index, self.entry.definition, question.rows[index])
        for cause in self.causes:
            if cause.verdict == "other_rows":
                computation = cause.apply(computation)
        return computation.rows

    @cached_property
    def ends(self) -> Floats:
        """For each number, the lowest and the highest value, which differ only for a band."""
        return np.array([(value.low, value.high) for value in self.values])

    @cached_property
    def middles(self) -> Floats:
        return np.array([value.value for value in self.values])

    @cached_property
    def outcome(self) -> bytes:
        """The same for hypotheses that are equal on these rows."""
        return (np.where(np.isnan(self.ends), -9.0, self.ends).round(11) + 0.0).tobytes()
