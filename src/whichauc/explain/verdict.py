"""From the evidence on one source to its verdict."""

from dataclasses import dataclass, field, replace

import numpy as np

from whichauc.compute.arrays import Bools
from whichauc.explain import beside
from whichauc.explain.evidence import NAMED, TOLD, Story
from whichauc.explain.hypothesis import Hypothesis
from whichauc.explain.inquiry import Inquiry
from whichauc.explain.targets import Targets
from whichauc.model.findings import Verdict

_EXACT = 1e-9


@dataclass(frozen=True, eq=False)
class Decision:
    inquiry: Inquiry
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


def decide(inquiry: Inquiry, declared: bool) -> Decision:
    """A declared definition is judged alone, so a search never turns a failed check into a pass."""
    agreed = inquiry.agreed
    gives_all = inquiry.evidence.fits_whole(agreed)
    unsure = _rests_on_dropped_zeros(inquiry, agreed)
    if declared and gives_all:
        chance = _chance_of(inquiry, agreed)
        is_doubtful = unsure.any() or (chance > NAMED and _a_figure_disagrees(inquiry))
        if is_doubtful or not inquiry.question.is_mostly_judged:
            return Decision(inquiry, "tentative", agreed, chance, unsure=unsure)
        return Decision(inquiry, "confirmed", agreed, chance, True)
    agrees = gives_all and not unsure.any() and _may_agree(inquiry)
    inquiry.widen(agrees)
    found = _undeclared(inquiry, agrees)
    only_counts_differ = agreed in inquiry.evidence.showing_the_digits and not found.is_explained
    return replace(found, verdict="contradicted") if declared and not only_counts_differ else found


def _undeclared(inquiry: Inquiry, agrees: bool) -> Decision:
    story = inquiry.leading
    if story and story.is_whole and story.chance <= NAMED:
        unsure = _rests_on_dropped_zeros(inquiry, story.lead)
        if not unsure.any():
            return Decision(inquiry, _verdict_for([story]), story.lead, story.chance, True)
    if agrees:
        return Decision(inquiry, "agrees", inquiry.agreed, _chance_of(inquiry, inquiry.agreed))
    if stretches := inquiry.stretches():
        return _in_stretches(inquiry, stretches)
    fitting = [each for each in inquiry.evidence.showing_the_digits if each.is_plain]
    lead = next((each for each in fitting if each.entry.usual), None)
    # Nobody is suspected of a mistake while a library, used rightly, could have given the number.
    innocent = any(each.entry.calls for each in fitting)
    if story and story.is_whole and story.chance <= TOLD and not (story.lead.slip and innocent):
        lead = story.lead
    if lead is None:
        return Decision(inquiry, "unexplained", chance=story.chance if story and story.is_whole else None)
    unsure = _rests_on_dropped_zeros(inquiry, lead)
    return Decision(inquiry, "tentative", lead, _chance_of(inquiry, lead), unsure=unsure)


def _in_stretches(inquiry: Inquiry, stretches: list[Story]) -> Decision:
    given, chance = (
        np.logical_or.reduce([each.fits for each in stretches]),
        max(each.chance for each in stretches),
    )
    complete = all(fits or data is None for fits, data in zip(given, inquiry.question.rows, strict=True))
    # No one calculation gives a series that changes from one to another, so that is never `matched`.
    explained = complete and chance <= NAMED and not all(each.lead.is_plain for each in stretches)
    verdict = _verdict_for(stretches) if explained else "unexplained"
    return Decision(inquiry, verdict, stretches[0].lead, chance, explained, stretches)


def _verdict_for(stories: list[Story]) -> Verdict:
    if any(story.lead.slip for story in stories):
        return "slip"
    return "other_rows" if any(story.lead.rule for story in stories) else "matched"


def _chance_of(inquiry: Inquiry, hypothesis: Hypothesis) -> float:
    story = inquiry.evidence.story_of(hypothesis)
    return story.chance if story and inquiry.evidence.fits_whole(hypothesis) else 1.0


def _may_agree(inquiry: Inquiry) -> bool:
    question = inquiry.question
    if (
        question.on_probe
        or inquiry.agreed.is_placeholder
        or all(each.unit > 0.011 for each in question.shown)
    ):
        return False
    return not _a_figure_disagrees(inquiry)


def _a_figure_disagrees(inquiry: Inquiry) -> bool:
    question, weighted = inquiry.question, inquiry.agreed.entry.definition.weights
    pairs = zip(question.claim.numbers, question.rows, strict=True)
    return any(beside.others_agree(each, data, weighted) is False for each, data in pairs if data)


def _rests_on_dropped_zeros(inquiry: Inquiry, hypothesis: Hypothesis) -> Bools:
    """Under two decimals a number counts only if it is exact, or as exact as the source's other numbers."""
    question = inquiry.question
    short = np.array([each.is_short for each in question.shown])
    if not short.any():
        return short
    longer = [each.unit for each in question.shown if each.unit and not each.is_short]
    unit = np.full(len(short), max(longer, default=_EXACT))
    strict = Targets(question.targets.value, unit, question.targets.taken_as_percentage)
    unsure: Bools = short & inquiry.evidence.fits(hypothesis) & (strict.likelihoods([hypothesis])[0] == 0)
    return unsure
