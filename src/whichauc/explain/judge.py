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
from whichauc.explain.noise import standard_error
from whichauc.explain.posterior import NO_PICK, Pick
from whichauc.explain.question import Question
from whichauc.explain.search import Search
from whichauc.explain.verdict import Decision, decide
from whichauc.model.base import Progress
from whichauc.model.claim import Claim
from whichauc.model.config import DataOptions
from whichauc.model.definition import Definition
from whichauc.model.findings import OtherRun, Source, Verdict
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

    def entries(self, selections: Sequence[Evaluation]) -> list[Entry]:
        if len(selections) > 1:
            return entries(selections, self.custom)
        return selections[0].remember(("entries", *self.custom), lambda: entries(selections, self.custom))

    def declared(self, text: str, selections: Sequence[Evaluation]) -> Entry:
        """The definition behind a name, with the libraries that compute it."""
        definition = simplified(resolve(text, selections[0], self.custom), selections)
        try:
            for data in selections:
                evaluate(definition, data)
        except NotTried as why:
            remedy = " --engine memory reads every row." if selections[0].detail == "cells" else ""
            raise InputError(
                f"Cannot compute '{text}' on these data: it is one of those that {why}.{remedy}"
            ) from None
        known = (entry for entry in self.entries(selections) if entry.definition == definition)
        return next(known, Entry(definition, common=True, main=True))

    def judge_all(
        self, claims: Sequence[Claim], expect: str | None, agreed: str
    ) -> tuple[list[Judged], list[OtherRun]]:
        """`agreed` names the definition to quote. When a run of a store fits, the others are set aside."""
        runs = {claim.run for claim in claims if claim.history and claim.run}
        located = [
            self._locate(claim, agreed, len(runs) if _is_one_of_a_store(claim) else 1) for claim in claims
        ]
        ours = {claim.run for claim, found in zip(claims, located, strict=True) if found and found.is_named}
        judged, others = [], []
        for done, (claim, found) in enumerate(zip(claims, located, strict=True)):
            self.progress("Judging the sources", done / len(claims))
            if ours & runs and _is_one_of_a_store(claim) and claim.run not in ours:
                last = claim.numbers[0].displayed
                others.append(OtherRun(name=claim.name, last=last.value if last.unit else None))
            else:
                judged.append(self._judge(claim, claim.expect or expect, agreed, found))
        return judged, others

    def judge(self, claim: Claim, expect: str | None, headline: Definition) -> Judged:
        return self._judge(claim, expect, headline.signature, self._locate(claim, headline.signature, 1))

    def _judge(self, claim: Claim, expect: str | None, agreed: str, located: Located | None) -> Judged:
        declared = expect is not None or claim.rule is not None
        if claim.history is None:
            return self._judged(self._decide(claim, expect or agreed, declared), declared)
        rounds = Rounds(claim, claim.history)
        if declared or claim.step is not None:
            index = rounds.index_of("last" if claim.step is None else claim.step)
            decision = self._decide(rounds.at(index), expect or agreed, declared)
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
        search = self._search(Question.of(claim, self.dataset, self.options.timezone), claim.expect or agreed)
        data = search.question.inside[0]
        error = standard_error(data, data.weights is not None)
        return Rounds(claim, claim.history).locate(search.hypotheses, error, data.rows, runs)

    def _search(self, question: Question, agreed: str, pick: Pick = NO_PICK) -> Search:
        shares = shares_for(self.entries(question.inside), question)
        entry = self.declared(agreed, question.inside)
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
