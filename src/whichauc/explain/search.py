"""Gathers the hypotheses for one source, family by family, as far as they could change its verdict."""

from dataclasses import dataclass, field, replace

import numpy as np

from whichauc.catalog import priors
from whichauc.explain.families import definitions, rows, slips, thresholds
from whichauc.explain.families.base import Family, Proposals, Scope
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.posterior import NAMED, TOLD, Pick, Posterior, Story, chance
from whichauc.explain.question import Question

# After the definitions, the cheapest first.
FAMILIES = (rows.FAMILY, slips.FAMILY)
# A search is skipped when it would change a verdict less often than this.
_NEGLIGIBLE = 1e-3
_NAMING_ODDS = (1 - NAMED) / NAMED
_MOST_STRETCHES = 4


@dataclass
class Search:
    scope: Scope
    pick: Pick
    hypotheses: list[Hypothesis] = field(default_factory=list)
    tried: int = 0
    not_tried: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # The probe's rows are known.
        self.untried = [each for each in FAMILIES if each is not rows.FAMILY or not self.question.on_probe]
        entry = self.scope.agreed
        if entry.definition.is_at_cut and entry.definition.average == "binary":
            self.untried.insert(0, thresholds.FAMILY)
        self._add(definitions.FAMILY.propose(self.scope))
        own = next((each for each in self.hypotheses if each.entry is entry), None)
        self.agreed = own or definitions.applied(
            entry, self.question.rows, self.question.metrics, priors.DEFINITIONS / 10
        )
        if own is None:
            self._add(Proposals([self.agreed]))

    @property
    def question(self) -> Question:
        return self.scope.question

    @property
    def leading(self) -> Story | None:
        return next(iter(self.posterior.stories), None)

    def widen(self, agrees: bool) -> None:
        """`agrees` says that the number to quote has every digit that the source shows."""
        if agrees and self.question.dataset.evaluation.is_large and slips.FAMILY in self.untried:
            self.untried[-1:] = slips.in_parts(self.scope.agreed.definition.metric)
        families = list(self.untried)
        if self.leading is None and families == list(FAMILIES):
            families.reverse()  # both are needed, and the rules can use the memory that slips give back
        for family in families:
            if self._stays_named() or (agrees and self._stays_unnamed()):
                return
            self._try(family)

    def _try(self, family: Family) -> None:
        proposed = family.propose(self.scope)
        if not proposed.is_untried:
            self.untried.remove(family)
        self._add(proposed)

    def _add(self, proposed: Proposals) -> None:
        self.hypotheses = [*self.hypotheses, *proposed.hypotheses]
        self.tried += proposed.tried
        self.not_tried |= dict.fromkeys(proposed.not_tried)
        self.posterior = Posterior(self.question, self.hypotheses, self.pick, tuple(self.untried))

    def _stays_named(self) -> bool:
        """By Markov's inequality, lucky fits have many times their expected odds only that seldom."""
        story = self.leading
        if story is None or not story.is_whole or story.lead.is_placeholder:
            return False
        # A rule or a rare definition can be a slip by another name, which is no luck.
        entry = story.lead.entry
        if not (
            story.lead.is_plain and (entry.usual or entry.definition.is_at_cut or self.question.on_probe)
        ):
            return False
        room = story.odds / _NAMING_ODDS - 1 - story.rival_odds
        return story.untried_odds <= _NEGLIGIBLE * room

    def _stays_unnamed(self) -> bool:
        """Whether no story could be named, even if every untried hypothesis fitted."""
        story = self.leading
        if story is None or self.agreed not in story.members:
            return False
        most = self.posterior.odds_per_prior(self.agreed) * sum(family.share for family in self.untried)
        return (
            chance(story.odds, story.rival_odds - story.untried_odds) > NAMED
            and chance(most, story.odds) > NAMED
        )

    def stretches(self) -> list[Story]:
        """When the leading story gives only some of the numbers: it, and those that give the rest."""
        story = self.leading
        if story is None or story.is_whole or story.chance > TOLD:
            return []
        found = [story]
        while len(found) < _MOST_STRETCHES:
            left = self.question.has_rows & ~np.logical_or.reduce([each.fits for each in found])
            if not left.any():
                break
            for family in (definitions.FAMILY, slips.FAMILY):
                known, more = (
                    {each.id for each in self.hypotheses},
                    family.propose(replace(self.scope, among=left)),
                )
                self._add(
                    replace(more, hypotheses=[each for each in more.hypotheses if each.id not in known])
                )
            # That the source changed at all is by now established; to what, is a question of its own.
            rest = Posterior(self.question, self.hypotheses, among=left).stories
            if not rest or rest[0].chance > NAMED:
                break
            found.append(rest[0])
        return sorted(found, key=lambda each: -int(each.fits.sum()))
