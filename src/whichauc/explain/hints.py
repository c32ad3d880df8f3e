"""For a number that is not settled: leads that the evidence favours, and what to fetch next."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from whichauc.catalog import priors
from whichauc.compute import counting
from whichauc.explain import beside, describe
from whichauc.explain.evidence import NAMED, TOLD, Evidence
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.inquiry import Inquiry
from whichauc.explain.noise import standard_error
from whichauc.explain.verdict import Decision
from whichauc.model.claim import Displayed
from whichauc.model.findings import Hints, Match, OddOneOut, Request, Stretch

_MOST_DECIMALS, _ENOUGH_DECIMALS = 9, 6
_MOST_NUMBERS = 50


def hints(decision: Decision, stretches: Sequence[Stretch]) -> Hints:
    inquiry, odd = decision.inquiry, None
    if len(stretches) == 2 and len(stretches[1].indices) == 1 and stretches[0].match:
        odd = OddOneOut(index=stretches[1].indices[0], match=stretches[0].match)
    unsigned = as_percentages(inquiry)
    return Hints(
        nearest=describe.matches(_nearest(inquiry), inquiry.question) if not stretches else (),
        odd_one_out=odd,
        as_percentage=describe.match(unsigned, inquiry.question) if unsigned else None,
        same_count=_same_count(inquiry),
        within_noise=_within_noise(inquiry),
        prevalence=_resampled_prevalence(inquiry),
    )


def as_percentages(inquiry: Inquiry) -> Hypothesis | None:
    """Step or the trapezoid, if it gives the numbers once they are taken for percentages below 1."""
    question, usual = (
        inquiry.question,
        [each for each in inquiry.hypotheses if each.is_plain and each.entry.usual],
    )
    if not any(0 < each.values[0].value < 0.0101 for each in usual):
        return None
    smaller = question.showing([Displayed(each.value / 100, each.unit / 100) for each in question.shown])
    stories = Evidence(smaller, usual).stories
    if not stories or not stories[0].is_whole or stories[0].lead.is_placeholder:
        return None
    # Its rival is any number at all, since nothing here comes near the number as it is written.
    odds = priors.UNSIGNED_PERCENTAGE * stories[0].lead.prior / priors.SOMETHING_ELSE / priors.ANYWHERE
    return stories[0].lead if odds > question.targets.unit.min() * (1 - TOLD) / TOLD else None


def _same_count(inquiry: Inquiry) -> Match | None:
    question, rules = inquiry.question, inquiry.counts_only
    if not rules or question.rows[0] is None:
        return None
    by_luck = priors.SOMETHING_ELSE * beside.chance_of_counts(question.claim.numbers[0], question.rows[0])
    own = sum(each.prior for each in rules if each.rule == rules[0].rule)
    total = sum(each.prior for each in rules) + by_luck / priors.SAME_RULE_OTHERWISE
    return describe.match(rules[0], question) if 1 - own / total <= TOLD else None


def _nearest(inquiry: Inquiry) -> list[Hypothesis]:
    """The closest common calculations, which say where the number lies and claim nothing."""
    shown, nearest = inquiry.question.targets.value, dict[bytes, Hypothesis]()
    distances = {
        each: float(np.nansum(np.abs(each.ends[:, 0] - shown)))
        for each in inquiry.hypotheses
        if each.is_plain and each.entry.common and each not in inquiry.evidence.showing_the_digits
        if not each.is_placeholder and not any(value.band for value in each.values)
    }
    for each in sorted(distances, key=lambda each: round(distances[each], 9)):
        nearest.setdefault(each.outcome, each)
    return list(nearest.values())[:3] if np.isfinite(shown).all() else []


def _within_noise(inquiry: Inquiry) -> bool | None:
    """Within two standard errors; with several numbers, as many as keep the same certainty for all."""
    question, weighted = inquiry.question, inquiry.agreed.entry.definition.weights
    errors = math.sqrt(4 + 2 * math.log(len(question.shown)))
    for shown, data, value in zip(question.shown, question.rows, inquiry.agreed.values, strict=True):
        if data is None:
            continue
        if value.placeholder or not shown.unit or question.on_probe:
            return None
        if abs(value.value - shown.value) > errors * standard_error(data, weighted) + shown.unit / 2:
            return False
    return True


def _resampled_prevalence(inquiry: Inquiry) -> float | None:
    """The source's own share of positives, if reweighting the negatives to it brings the value near."""
    question, definition = inquiry.question, inquiry.agreed.entry.definition
    data, share = question.rows[0], beside.shown_prevalence(question.claim.numbers[0], question.rows[0])
    if (
        data is None
        or share is None
        or data.shape != "binary"
        or definition.area == "roc"
        or definition.weights
    ):
        return None
    ours, tally = data.prevalence(False), data.tally()
    if not (0 < share < 1 and 0 < ours < 1):
        return None
    moved = float(
        counting.rule(definition).area(tally.with_negatives_times(ours / (1 - ours) * (1 - share) / share))
    )
    shown, noise = question.shown[0], 2 * standard_error(data, False) + question.shown[0].unit / 2
    return (
        share
        if abs(moved - shown.value) <= noise < abs(inquiry.agreed.values[0].value - shown.value)
        else None
    )


def requests(decision: Decision) -> Iterator[Request]:
    """Cheapest first."""
    question = decision.inquiry.question
    numbers = question.claim.numbers
    has_few_digits = any(each.unit and each.decimals < _ENOUGH_DECIMALS for each in question.shown)
    digits: list[Request] = ["digits"] if has_few_digits else []
    if decision.lead and not question.is_mostly_judged:
        yield "other_days"
    if question.on_probe:
        yield from digits if decision.inquiry.evidence.showing_the_digits else []
        if len(numbers) == 1:
            yield "probe_segments"
        yield "code"
        return
    counted = [(each, data) for each, data in zip(numbers, question.rows, strict=True) if each.rows and data]
    if decision.lead and decision.lead.is_plain and not decision.stretches and not counted:
        yield from digits
        digits = []
    if not counted:
        yield "row_count"
    elif decision.lead and not decision.inquiry.evidence.fits(decision.lead).any():
        digits = []  # the digits fit already, and it is the count that does not
    yield from digits
    is_dated = any(column.times is not None for column in question.dataset.evaluation.others())
    if is_dated and len(numbers) == 1 and question.claim.history is None:
        yield "series"
    same_rows = bool(counted) and all(beside.counts_agree(*pair) for pair in counted)
    history: list[Request] = ["history"] if question.claim.history is None and not question.is_series else []
    yield from [*history, "export"] if same_rows else ["export", *history]
    yield from ("code", "probe")


def decimals_needed(decision: Decision) -> int | None:
    """The fewest decimals at which the lead's own values would settle it, if more are needed."""
    inquiry, lead = decision.inquiry, decision.lead
    question = inquiry.question
    if lead is None or decision.stretches or lead.is_placeholder or len(question.shown) > _MOST_NUMBERS:
        return None
    rivals = [
        each
        for each in inquiry.evidence.showing_the_digits
        if each.is_plain and each.entry.common and _can_be_told_apart(each, lead)
    ]
    if decision.is_explained and not rivals and (decision.chance or 0) <= NAMED:
        return None
    relevant = [each for each in inquiry.hypotheses if each.is_plain]
    relevant += [each for each in inquiry.evidence.showing_the_digits[:200] if not each.is_plain]
    for decimals in range(min(each.decimals for each in question.shown if each.unit) + 1, _MOST_DECIMALS + 1):
        sharper = [
            shown
            if value is NO_ROWS or value.number is None
            else Displayed(round(value.value, decimals), 10.0**-decimals)
            for shown, value in zip(question.shown, lead.values, strict=True)
        ]
        evidence = replace(inquiry.evidence, question=question.showing(sharper), hypotheses=relevant)
        story = evidence.story_of(lead)
        if story and story.chance <= NAMED and not set(rivals) & set(evidence.showing_the_digits):
            return decimals
    return None


def _can_be_told_apart(rival: Hypothesis, lead: Hypothesis) -> bool:
    slack = rival.entry.definition.slack + lead.entry.definition.slack + 10.0**-_MOST_DECIMALS
    pairs = zip(rival.values, lead.values, strict=True)
    return any(mine.value < theirs.low - slack or theirs.high + slack < mine.value for theirs, mine in pairs)
