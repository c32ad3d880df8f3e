"""From the evidence on one source to its verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from whichauc.compute.arrays import Bools
from whichauc.explain import beside
from whichauc.explain.families import definitions
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.posterior import NAMED, TOLD, Story, likelihoods
from whichauc.explain.search import Search
from whichauc.model.findings import Verdict

_EXACT = 1e-9


@dataclass(frozen=True, eq=False)
class Decision:
    search: Search
    verdict: Verdict
    # What is offered as the cause; None when nothing is likely enough.
    lead: Hypothesis | None = None
    chance: float | None = None
    is_explained: bool = False
    stretches: list[Story] = field(default_factory=list)
    # The numbers that the lead gives only thanks to zeros that may have been dropped or added.
    unsure: Bools | None = None

    @property
    def is_settled(self) -> bool:
        return self.is_explained or self.verdict == "agrees"


def decide(search: Search, declared: bool) -> Decision:
    """A declared definition is judged alone, so a search never turns a failed check into a pass."""
    if not declared:
        _accept(
            search,
            (each for each in search.posterior.showing_the_digits if each.entry.usual and each.is_plain),
        )
    agreed = search.agreed
    gives_all = search.posterior.fits_whole(agreed)
    unsure = _rests_on_dropped_zeros(search, agreed)
    if declared and gives_all:
        chance = _chance_of(search, agreed)
        is_doubtful = unsure.any() or (chance > NAMED and _a_figure_disagrees(search))
        if is_doubtful or not search.question.is_mostly_judged:
            return Decision(search, "tentative", agreed, chance, unsure=unsure)
        return Decision(search, "confirmed", agreed, chance, True)
    agrees = gives_all and not unsure.any() and _may_agree(search)
    search.widen(agrees)
    found = _undeclared(search, agrees)
    if found.lead and found.is_explained and not declared:
        _accept(search, [found.lead])
    if _belies_its_name(found):
        return replace(found, verdict="contradicted")
    only_counts_differ = agreed in search.posterior.showing_the_digits and not found.is_explained
    return replace(found, verdict="contradicted") if declared and not only_counts_differ else found


def _belies_its_name(found: Decision) -> bool:
    """As a weighted mean does that is called macro_f1."""
    search, lead = found.search, found.lead
    if not (lead and found.verdict == "matched" and search.question.claim.numbers[0].average):
        return False
    is_other = lead.entry.definition.average != search.agreed.entry.definition.average
    return is_other and not search.posterior.fits_whole(search.agreed)


def _accept(search: Search, hypotheses: Iterable[Hypothesis]) -> None:
    """Where nobody declared a cut, or which of its metrics is meant, a source's own is as right as any."""
    agreed, is_open = search.agreed.entry.definition, not search.question.claim.numbers[0].metric
    for each in hypotheses if agreed.is_at_cut else ():
        own = each.entry.definition
        if is_open or own.but(threshold=agreed.threshold, strict=agreed.strict) == agreed:
            search.agreed = (
                each
                if each.is_plain
                else definitions.applied(each.entry, search.question.rows, search.question.metrics)
            )
            return


def _undeclared(search: Search, agrees: bool) -> Decision:
    story = search.leading
    if story and story.is_whole and story.chance <= NAMED:
        unsure = _rests_on_dropped_zeros(search, story.lead)
        if not unsure.any():
            return Decision(search, _verdict_for([story]), story.lead, story.chance, True)
    if agrees:
        return Decision(search, "agrees", search.agreed, _chance_of(search, search.agreed))
    if stretches := search.stretches():
        return _in_stretches(search, stretches)
    fitting = [each for each in search.posterior.showing_the_digits if each.is_plain]
    lead = next((each for each in fitting if each.entry.usual), None)
    # Nobody is suspected of a mistake while a library, used rightly, could have given the number.
    innocent = any(each.entry.calls for each in fitting)
    if story and story.is_whole and story.chance <= TOLD and not (story.lead.has("slip") and innocent):
        lead = story.lead
    if lead is None:
        return Decision(search, "unexplained", chance=story.chance if story and story.is_whole else None)
    unsure = _rests_on_dropped_zeros(search, lead)
    return Decision(search, "tentative", lead, _chance_of(search, lead), unsure=unsure)


def _in_stretches(search: Search, stretches: list[Story]) -> Decision:
    given, chance = (
        np.logical_or.reduce([each.fits for each in stretches]),
        max(each.chance for each in stretches),
    )
    complete = bool((given | ~search.question.has_rows).all())
    # No one calculation gives a series that changes from one to another, so that is never `matched`.
    explained = complete and chance <= NAMED and not all(each.lead.is_plain for each in stretches)
    verdict = _verdict_for(stretches) if explained else "unexplained"
    return Decision(search, verdict, stretches[0].lead, chance, explained, stretches)


def _verdict_for(stories: list[Story]) -> Verdict:
    found = [cause.verdict for story in stories for cause in story.lead.causes]
    return "slip" if "slip" in found else found[0] if found else "matched"


def _chance_of(search: Search, hypothesis: Hypothesis) -> float:
    story = search.posterior.story_of(hypothesis)
    return story.chance if story and search.posterior.fits_whole(hypothesis) else 1.0


def _may_agree(search: Search) -> bool:
    question = search.question
    if question.on_probe or search.agreed.is_placeholder or all(each.unit > 0.011 for each in question.shown):
        return False
    return not _a_figure_disagrees(search)


def _a_figure_disagrees(search: Search) -> bool:
    question, weighted = search.question, search.agreed.entry.definition.weights
    pairs = zip(question.claim.numbers, question.rows, strict=True)
    return any(beside.others_agree(each, data, weighted) is False for each, data in pairs if data)


def _rests_on_dropped_zeros(search: Search, hypothesis: Hypothesis) -> Bools:
    """Under two decimals a number counts only if it is exact, or as exact as the source's other numbers."""
    question = search.question
    short = np.array([each.is_short for each in question.shown])
    if not short.any():
        return short
    longer = [each.unit for each in question.shown if each.unit and not each.is_short]
    unit = np.full(len(short), max(longer, default=_EXACT))
    strict = replace(question.observed, unit=unit)
    unsure: Bools = short & search.posterior.fits(hypothesis) & (likelihoods(strict, [hypothesis])[0] == 0)
    return unsure
