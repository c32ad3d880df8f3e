"""What a script has to compute."""

from dataclasses import dataclass
from functools import cached_property

from whichauc.catalog.slips.base import Variant
from whichauc.explain.families.rows import OtherRows
from whichauc.explain.families.slips import Slipped
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.question import Question
from whichauc.model.definition import Definition
from whichauc.model.rows import RowRule


@dataclass(frozen=True)
class Recipe:
    hypothesis: Hypothesis
    question: Question

    @cached_property
    def definition(self) -> Definition:
        hypothesis, definition = self.hypothesis, self.hypothesis.entry.definition
        if len(set(self.question.metrics)) == 1:
            definition = definition.for_metric(self.question.metrics[0])
        # The search for row rules leaves a point without positives undefined, whatever the library prints.
        undefined = (value.number is None and value is not NO_ROWS for value in hypothesis.values)
        is_withheld = hypothesis.has("other_rows") and not definition.is_mean and any(undefined)
        return definition.but(no_positives=None) if is_withheld else definition

    @property
    def slipped(self) -> Slipped | None:
        return self.hypothesis.cause(Slipped)

    @property
    def variant(self) -> Variant | None:
        return self.slipped.variant if self.slipped else None

    @property
    def computed(self) -> Definition:
        """The definition as the slip leaves it."""
        return self.variant.changed(self.definition) if self.variant else self.definition

    @property
    def rule(self) -> RowRule | None:
        rows = self.hypothesis.cause(OtherRows)
        return rows.rule if rows else self.question.claim.rule

    @cached_property
    def rules(self) -> tuple[RowRule, ...]:
        """One for each number, without a window."""
        rows = self.hypothesis.cause(OtherRows)
        return self.question.rules_under(rows.rule) if rows else tuple(self.question.rules)
