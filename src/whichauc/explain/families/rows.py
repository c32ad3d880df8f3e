"""The family of row rules: the source covers other rows than those that it names, or has other labels."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from whichauc.catalog import priors
from whichauc.compute.evaluate import Value
from whichauc.explain.entries import Entry, entries, shares_for
from whichauc.explain.families import definitions, slips
from whichauc.explain.families.base import Family, Proposals, Scope
from whichauc.explain.hypothesis import NO_ROWS, Computation, Hypothesis
from whichauc.explain.question import Question
from whichauc.explain.rows.search import RowFit, search_rows
from whichauc.model.findings import ChosenRows, Verdict
from whichauc.model.metrics import PR_AUC
from whichauc.model.rows import ALL_ROWS, RowRule

# Of the row rules' share, when a rule was declared: that the source does without it.
_NO_RULE = 0.3


@dataclass(frozen=True)
class OtherRows:
    verdict: ClassVar[Verdict] = "other_rows"
    rule: RowRule

    @property
    def id(self) -> RowRule:
        return self.rule

    story = id

    def apply(self, computation: Computation) -> Computation:
        return replace(computation, rows=computation.question.rows_under(self.rule, computation.index))

    def facts(self, hypothesis: Hypothesis, question: Question) -> dict[str, Any]:
        return {"rows": self.chosen(hypothesis, question), "reason": None}

    def step(self, hypothesis: Hypothesis, question: Question) -> tuple[str, str, str | None]:
        chosen, named = self.chosen(hypothesis, question), question.rows[0]
        why = None
        if named and len(question.rows) == 1:
            why = f"That is {chosen.count:,} rows in place of {named.rows:,}."
        return f"take {chosen.description}", f"take all rows, not {chosen.description}", why

    def chosen(self, hypothesis: Hypothesis, question: Question) -> ChosenRows:
        """Counted at the last number that it has rows for."""
        last = max(index for index, value in enumerate(hypothesis.values) if value is not NO_ROWS)
        return question.chosen_rows(self.rule, last)


def propose(scope: Scope) -> Proposals:
    question, bases = scope.question, _bases(scope)
    # Of several metrics, the first finds the rules, and the others then have to fit too.
    first_metric, is_mixed = question.metrics[0], len(set(question.metrics)) > 1
    by_definition = {entry.definition.for_metric(first_metric): entry for entry in bases}
    numbers = tuple(
        each for each in question.claim.numbers if each.metric == question.claim.numbers[0].metric
    )
    claim = question.claim.model_copy(update={"rule": None, "numbers": numbers})
    search = search_rows(question.dataset, claim, list(by_definition), scope.options, scope.progress)
    found = Proposals([], search.tried, tuple(search.not_tried), search.is_untried)

    def hypothesis(fit: RowFit) -> Hypothesis:
        entry, pairs = by_definition[fit.definition], zip(fit.values, fit.counts, strict=True)
        values = tuple(
            Value.exact(each, placeholder=math.isnan(each)) if rows else NO_ROWS for each, rows in pairs
        )
        prior = priors.ROW_RULES * fit.share * bases[entry]
        if is_mixed:
            whole = definitions.applied(entry, question.under(fit.rule).rows, question.metrics, prior)
            return replace(whole, causes=(OtherRows(fit.rule),))
        return Hypothesis(entry, values, prior, (OtherRows(fit.rule),), fit.counts_fit)

    found.hypotheses += map(hypothesis, search.found)
    complete = {fit.rule for fit in search.found if all(fit.fits) and not is_mixed}
    for fit in (fit for fit in search.counted if fit.rule not in complete):
        found.hypotheses.append(hypothesis(fit))
        for proposed in _combined(fit, scope):
            found.hypotheses += proposed.hypotheses
            found.tried += proposed.tried
    if question.claim.rule:
        selections = question.under(ALL_ROWS).rows
        for entry, share in bases.items():
            unruled = definitions.applied(
                entry, selections, question.metrics, priors.ROW_RULES * _NO_RULE * share
            )
            found.hypotheses.append(replace(unruled, causes=(OtherRows(ALL_ROWS),)))
    first: dict[Hashable, Hypothesis] = {}
    found.hypotheses = [each for each in found.hypotheses if first.setdefault(each.id, each) is each]
    return found


def _combined(fit: RowFit, scope: Scope) -> Iterator[Proposals]:
    """A rule that gives the counts but not the values is tried with every definition and slip."""

    def on_its_rows(each: Hypothesis) -> Hypothesis:
        prior = priors.ROW_RULES * fit.share * each.prior / priors.DEFINITIONS
        causes = (OtherRows(fit.rule), *each.causes)
        return replace(
            each,
            prior=prior,
            causes=causes,
            counts_fit=fit.counts_fit if len(fit.counts_fit) == len(each.values) else None,
        )

    question = scope.question.under(fit.rule)
    for family in (definitions.FAMILY, slips.FAMILY):
        proposed = family.propose(replace(scope, question=question, among=question.has_rows))
        yield replace(proposed, hypotheses=list(map(on_its_rows, proposed.hypotheses)))


def _bases(scope: Scope) -> dict[Entry, float]:
    """The definitions that every rule is tried with, and their shares.

    They are the whole file's: a placeholder that one point's own rows need says nothing of a rule's.
    """
    agreed, question = scope.agreed, scope.question
    averaging = agreed.definition.average, agreed.definition.folds
    is_area = agreed.definition.metric == PR_AUC
    shares = shares_for(entries([question.dataset.evaluation], {}), question) if is_area else scope.shares
    bases = {
        entry: share
        for entry, share in shares.items()
        if (entry.usual or share > 0.3) and (entry.definition.average, entry.definition.folds) == averaging
    }
    if not agreed.usual and all(entry.definition != agreed.definition for entry in bases):
        bases = {agreed: 0.5} | bases
    return {entry: share / sum(bases.values()) for entry, share in bases.items()}


FAMILY = Family(priors.ROW_RULES, propose)
