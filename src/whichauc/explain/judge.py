"""Judges sources: the way into this package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from whichauc.catalog.libraries import resolve
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError, NotTried
from whichauc.explain.entries import Entry, entries, shares_for, simplified
from whichauc.explain.families.base import Scope
from whichauc.explain.finding import finding
from whichauc.explain.history import Located, Rounds
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.metric_entries import metric_entries
from whichauc.explain.posterior import NO_PICK, Pick
from whichauc.explain.question import Question
from whichauc.explain.search import Search
from whichauc.explain.verdict import Decision, decide
from whichauc.model.base import Progress
from whichauc.model.claim import Claim
from whichauc.model.config import DataOptions
from whichauc.model.definition import Average, Definition
from whichauc.model.findings import OtherRun, Source, Verdict
from whichauc.model.metrics import PR_AUC, group_of, metric_title
from whichauc.predictions.dataset import Dataset


@dataclass(frozen=True)
class Judged:
    source: Source
    # The story that is told, if it gives all the numbers.
    lead: Hypothesis | None
    # Each number's rows; None for a point outside the file.
    selections: Sequence[Evaluation | None]
    decision: Decision


@dataclass
class Judge:
    dataset: Dataset
    custom: Mapping[str, Definition]
    progress: Progress
    options: DataOptions = field(default_factory=DataOptions)
    tolerance: float | None = None
    # The declared cut.
    threshold: float | None = None
    # Whether nothing says which metric of the predicted classes a number is.
    is_open: bool = False

    def entries(
        self, selections: Sequence[Evaluation], agreed: Definition, is_open: bool = False
    ) -> list[Entry]:
        whole = self.dataset.evaluation
        own: tuple[Entry, ...] = ()
        if agreed.metric != PR_AUC:
            own = whole.remember(
                ("of metric", agreed, is_open),
                lambda: tuple(metric_entries(agreed, whole, self.dataset.decisions(), is_open)),
            )
        if len(selections) > 1:
            return entries(selections, self.custom, own)
        return selections[0].remember(
            ("entries", own, *self.custom), lambda: entries(selections, self.custom, own)
        )

    def resolved(self, text: str) -> Definition:
        return resolve(text, self.dataset.evaluation, self.custom, self.threshold)

    def named(self, metric: str, average: Average | None) -> str:
        """The usual definition of a metric, as far as that average can apply."""
        if metric == PR_AUC:
            return "step"
        own = self.resolved(metric)
        can_average = own.average != "binary" or (own.is_at_cut and average != "samples")
        return own.but(average=average).signature if average and can_average else metric

    def declared(self, text: str, selections: Sequence[Evaluation], is_open: bool = False) -> Entry:
        """The definition behind a name, with the libraries that compute it."""
        definition = simplified(self.resolved(text), selections)
        if self.dataset.has_only_classes and not definition.is_at_cut:
            raise InputError(
                f"{self.dataset.population.file} has only predicted classes, and "
                f"{metric_title(definition.metric)} needs a score for each class. Save those, "
                "or pass --metric accuracy, precision, recall or f1."
            )
        try:
            for data in selections:
                evaluate(definition, data)
        except NotTried as why:
            remedy = " --engine memory reads every row." if selections[0].detail == "cells" else ""
            raise InputError(
                f"Cannot compute '{text}' on these data: it is one of those that {why}.{remedy}"
            ) from None
        known = (
            entry for entry in self.entries(selections, definition, is_open) if entry.definition == definition
        )
        return next(known, Entry(definition, common=True, main=True))

    def judge_all(
        self, claims: Sequence[Claim], expect: str | None, agreed: str
    ) -> tuple[list[Judged], list[OtherRun]]:
        """`agreed` names the definition to quote. When a run of a store fits, the others are set aside."""
        runs = {claim.run for claim in claims if claim.history and claim.run}
        terms = [self._terms(claim, claim.expect or expect, agreed) for claim in claims]
        located = [
            self._locate(claim, own, len(runs) if _is_one_of_a_store(claim) else 1) for claim, own, _ in terms
        ]
        ours = {claim.run for claim, found in zip(claims, located, strict=True) if found and found.is_named}
        judged, others = [], []
        for done, (claim, found) in enumerate(zip(claims, located, strict=True)):
            self.progress("Judging the sources", done / len(claims))
            if ours & runs and _is_one_of_a_store(claim) and claim.run not in ours:
                last = claim.numbers[0].displayed
                others.append(OtherRun(name=claim.name, last=last.value if last.unit else None))
            else:
                judged.append(self._judge(*terms[done], found))
        return judged, others

    def judge(self, claim: Claim, expect: str | None, headline: Definition) -> Judged:
        claim, agreed, declared = self._terms(claim, expect, headline.signature)
        return self._judge(claim, agreed, declared, self._locate(claim, agreed, 1))

    def _terms(self, claim: Claim, expect: str | None, agreed: str) -> tuple[Claim, str, bool]:
        """With each number's metric; the definition that it should use; and whether that was declared."""
        wanted, stated = (
            self.resolved(expect or agreed),
            [each.metric for each in claim.numbers if each.metric],
        )
        if not stated and wanted.metric != PR_AUC and not self.is_open:
            numbers = tuple(each.model_copy(update={"metric": wanted.metric}) for each in claim.numbers)
            claim = claim.model_copy(update={"numbers": numbers})
        text = expect or agreed
        if stated and (group_of(stated[0]) != group_of(wanted.metric) or not expect and stated[0] != PR_AUC):
            metric = next((each for each in stated if each != "accuracy"), stated[0])
            text, expect = self.named(metric, claim.numbers[0].average), None
        has_cut = self.threshold is not None and self.resolved(text).threshold == self.threshold
        return claim, text, expect is not None or claim.rule is not None or has_cut

    def _judge(self, claim: Claim, agreed: str, declared: bool, located: Located | None) -> Judged:
        if claim.history is None:
            return self._judged(self._decide(claim, agreed, declared), declared)
        rounds = Rounds(claim, claim.history)
        if declared or claim.step is not None:
            index = rounds.index_of("last" if claim.step is None else claim.step)
            decision = self._decide(rounds.at(index), agreed, declared)
        else:
            index, decision = self._likeliest_round(rounds, agreed, located)
        matching = located.index if located and located.is_named else None
        if decision.verdict in ("matched", "slip", "other_rows") or (declared and decision.is_explained):
            matching = (
                index if matching is None or rounds.values[matching] == rounds.values[index] else matching
            )
        judged = self._judged(decision, declared)
        matches = tuple(
            each.model_copy(update={"step": claim.history.steps[index]}) for each in judged.source.matches
        )
        update: dict[str, object] = {
            "matches": matches,
            "training": rounds.described(index, matching, located.possible if located else None),
        }
        if rounds.skips_rounds and matching is None and judged.source.ask_for:
            update["ask_for"] = ("every_round", *judged.source.ask_for)
        return replace(judged, source=judged.source.model_copy(update=update))

    def _likeliest_round(self, rounds: Rounds, agreed: str, located: Located | None) -> tuple[int, Decision]:
        if located and located.is_told:
            decision = self._decide(rounds.at(located.index), agreed, False, located.pick)
            if decision.is_explained:
                return located.index, decision
            # Among many rounds one will agree by luck, which must not pass for the one that is displayed.
            if located.index != rounds.last:
                lead = decision.lead or decision.search.posterior.showing_the_digits[0]
                return located.index, replace(decision, verdict="tentative", lead=lead, chance=located.chance)
        # No definition gives any round, but a slip or a row rule could give the last or the best.
        last = self._decide(rounds.claim, agreed, False, Pick(rounds.shares[rounds.last]))
        if last.is_settled or rounds.best == rounds.last:
            return rounds.last, last
        best = self._decide(rounds.at(rounds.best), agreed, False, Pick(rounds.shares[rounds.best]))
        return (rounds.best, best) if best.is_explained else (rounds.last, last)

    def _locate(self, claim: Claim, agreed: str, runs: int) -> Located | None:
        if claim.history is None:
            return None
        search = self._search(Question.of(claim, self.dataset, self.options.timezone), agreed)
        data = search.question.inside[0]
        error = search.question.error(0)
        return Rounds(claim, claim.history).locate(search.hypotheses, error, data.rows, runs)

    def _search(self, question: Question, agreed: str, pick: Pick = NO_PICK) -> Search:
        is_open = self.is_open and not question.claim.numbers[0].metric
        entry = self.declared(agreed, question.inside, is_open)
        shares = shares_for(self.entries(question.inside, entry.definition, is_open), question)
        return Search(Scope(question, question.has_rows, shares, entry, self.options, self.progress), pick)

    def _decide(self, claim: Claim, agreed: str, declared: bool, pick: Pick = NO_PICK) -> Decision:
        """By the digits as shown; failing that, tentatively, without those that nobody measured."""
        question = Question.of(claim, self.dataset, self.options.timezone)
        decision = decide(self._search(question, agreed, pick), declared)
        measured = [each.displayed.without_padding(each.padded) for each in question.claim.numbers]
        padded = np.array(
            [one != other and bool(one.unit) for one, other in zip(measured, question.shown, strict=True)]
        )
        if decision.verdict in ("confirmed", "agrees", "matched") or not padded.any():
            return decision
        second = decide(self._search(question.showing(measured), agreed, pick), declared)
        if second.lead is None or second.stretches or (decision.is_explained and not declared):
            return decision
        verdict: Verdict = "contradicted" if second.verdict == "contradicted" else "tentative"
        if verdict == "contradicted" and decision.is_explained:
            return decision
        return replace(second, verdict=verdict, is_explained=False, unsure=padded)

    def _judged(self, decision: Decision, declared: bool) -> Judged:
        source = finding(decision, declared, self.tolerance)
        return Judged(
            source, None if decision.stretches else decision.lead, decision.search.question.rows, decision
        )


def _is_one_of_a_store(claim: Claim) -> bool:
    """A run that names its model's column, or has its own declaration, is meant to be judged."""
    return bool(claim.history and claim.run and not (claim.numbers[0].where or claim.expect or claim.rule))
