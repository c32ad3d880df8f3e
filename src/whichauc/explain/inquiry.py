"""Gathers hypotheses for one question, cheapest first, until the evidence settles it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from whichauc.catalog import priors
from whichauc.compute.arrays import Bools
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.value import Value
from whichauc.explain.candidates import Entry, entries, with_tool
from whichauc.explain.evidence import NAMED, TOLD, Evidence, Story
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.question import Question
from whichauc.explain.rows.search import RowFit, search_rows
from whichauc.explain.search import Search
from whichauc.model.base import Progress
from whichauc.model.config import DataOptions
from whichauc.model.definition import Definition
from whichauc.model.rows import ALL_ROWS

# On up to this many rows the slips cost so little that they are listed beside a number that agrees.
_SMALL = 20_000
# Of the row rules' share, when a rule was declared: that the source does without it.
_NO_RULE = 0.3
_MOST_STRETCHES = 4


@dataclass
class Inquiry:
    question: Question
    entries: list[Entry]
    # The declared definition, or else the one to quote.
    agreed_entry: Entry
    options: DataOptions
    progress: Progress
    share: float = 1.0
    other_odds: float = 0.0
    hypotheses: list[Hypothesis] = field(default_factory=list)
    # Row rules that give the counts beside the numbers but not the numbers, likeliest first.
    counts_only: list[Hypothesis] = field(default_factory=list)
    slips_searched: bool = False
    tried: int = 0
    not_tried: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.shares = self._shares(self.entries)
        self.hypotheses = self._search(self._inside, slips=False)
        own = (each for each in self.hypotheses if each.entry is self.agreed_entry)
        search = Search(self.question.rows, self.progress)
        self.agreed = next(own, None) or search.recompute(self.agreed_entry, priors.DEFINITIONS / 10)
        self._add([] if self.agreed in self.hypotheses else [self.agreed])

    def _shares(self, found: list[Entry]) -> Mapping[Entry, float]:
        claim = self.question.claim
        shares = with_tool(found, [claim.tool or "", *re.findall(r"[a-z][a-z0-9]*", claim.name.lower())])
        if not self.question.on_probe:
            return shares
        # Nobody turns to the probe for a usual calculation, which their own rows would have shown.
        total = sum(share**0.5 for share in shares.values())
        return {entry: share**0.5 / total for entry, share in shares.items()}

    @property
    def _inside(self) -> Bools:
        return np.array([data is not None for data in self.question.rows])

    def _add(self, found: list[Hypothesis]) -> None:
        self.hypotheses = [*self.hypotheses, *found]
        counted = sum(each.prior for each in self.counts_only)
        self.evidence = Evidence(self.question, self.hypotheses, None, self.share, self.other_odds, counted)

    @property
    def leading(self) -> Story | None:
        return next(iter(self.evidence.stories), None)

    @property
    def is_settled(self) -> bool:
        return self.leading is not None and self.leading.is_whole and self.leading.chance <= NAMED

    def widen(self, agrees: bool) -> None:
        """Tries the slips and then the row rules, as far as they could change the answer."""
        story, whole = self.leading, self.question.dataset.evaluation
        plain_enough = story and (story.lead.entry.usual or self.question.on_probe)
        if story and self.is_settled and plain_enough and not story.lead.is_placeholder:
            return
        if agrees and whole.labels.size > _SMALL:
            return
        self.slips_searched = True
        self._add(self._search(self._inside, slips=True))
        if not (agrees or self.is_settled or self.question.on_probe):
            self._add(self._row_rules())

    def _search(self, among: Bools, slips: bool) -> list[Hypothesis]:
        question = self.question

        def run() -> tuple[list[Hypothesis], Search]:
            targets = question.targets if len(question.rows) > 1 else None
            search = Search(question.rows, self.progress, targets, np.flatnonzero(among).tolist())
            whole = question.dataset.evaluation
            return list(
                search.slips(self.shares, whole) if slips else search.definitions(self.shares)
            ), search

        # Sources of one number on the same rows differ in nothing that a search looks at.
        alone: Evaluation | None = question.rows[0] if len(question.rows) == 1 else None
        found, search = alone.remember((slips, *self.shares.items()), run) if alone else run()
        self.tried += search.tried
        self.not_tried |= dict.fromkeys(search.not_tried())
        return found

    def _bases_for_rules(self) -> dict[Definition, tuple[Entry, float]]:
        """The definitions that row rules are tried with, and their shares.

        They are the whole file's: a placeholder that one point's own rows need says nothing of a rule's.
        """
        agreed, found = self.agreed_entry, entries([self.question.dataset.evaluation], {})
        bases = {
            entry.definition: (entry, share)
            for entry, share in self._shares(found).items()
            if entry.usual or share > 0.3
            if (entry.definition.average, entry.definition.folds)
            == (agreed.definition.average, agreed.definition.folds)
        }
        return bases if agreed.usual else {agreed.definition: (agreed, 0.5)} | bases

    def _row_rules(self) -> list[Hypothesis]:
        question = self.question
        claim = question.claim.model_copy(update={"rule": None})
        bases = self._bases_for_rules()
        total = sum(share for _, share in bases.values()) / priors.ROW_RULES
        search = search_rows(question.dataset, claim, list(bases), self.options, self.progress)

        def hypothesis(fit: RowFit) -> Hypothesis:
            entry, share = bases[fit.definition]
            pairs = zip(fit.values, fit.counts, strict=True)
            values = tuple(Value.exact(v, placeholder=v != v) if count else NO_ROWS for v, count in pairs)
            return Hypothesis(entry, values, fit.share * share / total, rule=fit.rule, rule_fits=fit.fits)

        found = list(map(hypothesis, search.found))
        whole = {each.rule for each in found if each.rule_fits and all(each.rule_fits)}
        self.counts_only = [hypothesis(fit) for fit in search.near if fit.rule not in whole]
        if question.claim.rule:
            unruled = Search(Question.of(claim, question.dataset, question.zone).rows, self.progress)
            for entry, share in bases.values():
                found.append(replace(unruled.recompute(entry, _NO_RULE * share / total), rule=ALL_ROWS))
        self.tried += search.tried
        self.not_tried |= dict.fromkeys(search.not_tried)
        return found

    def stretches(self) -> list[Story]:
        """When the leading story gives only some of the numbers: it, and those that give the rest."""
        story = self.leading
        if story is None or story.is_whole or story.chance > TOLD:
            return []
        found = [story]
        while len(found) < _MOST_STRETCHES:
            left = self._inside & ~np.logical_or.reduce([each.fits for each in found])
            if not left.any():
                break
            more = [*self._search(left, slips=False), *self._search(left, slips=True)]
            known = {
                (each.entry, each.variant and each.variant.phrase)
                for each in self.hypotheses
                if not each.rule
            }
            self._add(
                [each for each in more if (each.entry, each.variant and each.variant.phrase) not in known]
            )
            # That the source changed at all is by now established; to what, is a question of its own.
            rest = Evidence(self.question, self.hypotheses, left).stories
            if not rest or rest[0].chance > NAMED:
                break
            found.append(rest[0])
        return sorted(found, key=lambda each: -int(each.fits.sum()))
