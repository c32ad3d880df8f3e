"""What a script has to compute."""

from dataclasses import dataclass
from functools import cached_property

from whichauc.catalog.slips.base import Variant
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.question import Question
from whichauc.model.definition import Definition
from whichauc.model.rows import RowRule
from whichauc.model.selections import selections


@dataclass(frozen=True)
class Recipe:
    hypothesis: Hypothesis
    question: Question

    @property
    def definition(self) -> Definition:
        return self.hypothesis.entry.definition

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
