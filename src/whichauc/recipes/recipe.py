"""What a script has to compute."""

from dataclasses import dataclass
from functools import cached_property

from whichauc.catalog.slips.base import Variant
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.question import Question
from whichauc.model.definition import Definition
from whichauc.model.rows import RowRule
from whichauc.model.selections import selections


@dataclass(frozen=True)
class Recipe:
    hypothesis: Hypothesis
    question: Question

    @cached_property
    def definition(self) -> Definition:
        hypothesis, definition = self.hypothesis, self.hypothesis.entry.definition
        # The search for row rules leaves a point without positives undefined, whatever the library prints.
        undefined = (value.number is None and value is not NO_ROWS for value in hypothesis.values)
        is_withheld = hypothesis.rule is not None and not definition.is_mean and any(undefined)
        return definition.but(no_positives=None) if is_withheld else definition

    @property
    def variant(self) -> Variant | None:
        return self.hypothesis.variant

    @property
    def computed(self) -> Definition:
        """The definition as the slip leaves it."""
        change = self.variant.change if self.variant else None
        return change(self.definition) if change else self.definition

    @property
    def rule(self) -> RowRule | None:
        return self.hypothesis.rule or self.question.claim.rule

    @cached_property
    def rules(self) -> tuple[RowRule, ...]:
        """One for each number, without a window."""
        question = self.question
        if self.hypothesis.rule is None:
            return tuple(question.rules)
        return selections(question.claim, self.rule, question.zone)
