"""For a number that is not settled: leads that the evidence favours, and what to fetch next."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from whichauc.catalog import priors
from whichauc.compute import counting
from whichauc.explain import beside, describe
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.noise import standard_error
from whichauc.explain.posterior import NAMED, TOLD, Posterior, chance, log_odds
from whichauc.explain.search import Search
from whichauc.explain.verdict import Decision
from whichauc.model.claim import Displayed
from whichauc.model.findings import Evidence, Hints, Match, OddOneOut, SteadyGap, Stretch

_MOST_DECIMALS, _ENOUGH_DECIMALS = 9, 6
_MOST_NUMBERS = 50


def hints(decision: Decision, stretches: Sequence[Stretch], steady: SteadyGap | None) -> Hints:
    search, odd = decision.search, None
    if len(stretches) == 2 and len(stretches[1].indices) == 1 and stretches[0].match:
        odd = OddOneOut(index=stretches[1].indices[0], match=stretches[0].match)
    unsigned = as_percentages(search)
    return Hints(
        nearest=describe.matches(_nearest(search), search.question) if not stretches else (),
        odd_one_out=odd,
        as_percentage=describe.match(unsigned, search.question) if unsigned else None,
        same_count=_same_count(search),
        within_noise=_within_noise(search, steady),
        prevalence=_resampled_prevalence(search),
    )


def as_percentages(search: Search) -> Hypothesis | None:
    """Step or the trapezoid, if it gives the numbers once they are taken for percentages below 1."""
    question, usual = (
        search.question,
        [each for each in search.hypotheses if each.is_plain and each.entry.usual],
    )
    if not any(0 < each.values[0].value < 0.0101 for each in usual):
        return None
    smaller = question.showing([Displayed(each.value / 100, each.unit / 100) for each in question.shown])
    stories = Posterior(smaller, usual).stories
    if not stories or not stories[0].is_whole or stories[0].lead.is_placeholder:
        return None
    # Its rival is any number at all, since nothing here comes near the number as it is written.
    anywhere = math.log(priors.ANYWHERE * question.observed.unit.min())
    odds = math.exp(log_odds(priors.UNSIGNED_PERCENTAGE * stories[0].lead.prior, 0.0, anywhere))
    return stories[0].lead if chance(odds, 0.0) <= TOLD else None


def _same_count(search: Search) -> Match | None:
    question, rules = search.question, search.posterior.giving_only_counts
    if not rules or question.rows[0] is None:
        return None
    by_luck = beside.likelihood_of_counts(question.claim.numbers[0], question.rows[0], question.counts_fit[0])
    shares = priors.SAME_RULE_OTHERWISE * np.array([each.prior for each in rules])
    first, *rivals = np.exp(log_odds(shares, 0.0, math.log(by_luck)))
    return describe.match(rules[0], question) if chance(first, sum(rivals)) <= TOLD else None


def _nearest(search: Search) -> list[Hypothesis]:
    """The closest common calculations, which say where the number lies and claim nothing."""
    shown, nearest = search.question.observed.value, dict[bytes, Hypothesis]()
    distances = {
        each: float(np.nansum(np.abs(each.ends[:, 0] - shown)))
        for each in search.hypotheses
        if each.is_plain and each.entry.common and each not in search.posterior.showing_the_digits
        if not each.is_placeholder and not any(value.band for value in each.values)
    }
    for each in sorted(distances, key=lambda each: round(distances[each], 9)):
        nearest.setdefault(each.outcome, each)
    return list(nearest.values())[:3] if np.isfinite(shown).all() else []


def _within_noise(search: Search, steady: SteadyGap | None) -> bool | None:
    """Within two standard errors; with several numbers, as many as keep the same certainty for all."""
    question, weighted = search.question, search.agreed.entry.definition.weights
    errors = math.sqrt(4 + 2 * math.log(len(question.shown)))
    for shown, data, value in zip(question.shown, question.rows, search.agreed.values, strict=True):
        if data is None:
            continue
        if value.placeholder or not shown.unit or question.on_probe:
            return None
        if abs(value.value - shown.value) > errors * standard_error(data, weighted) + shown.unit / 2:
            return False
    return steady is None or abs(steady.mean) <= steady.noise


def _resampled_prevalence(search: Search) -> float | None:
    """The source's own share of positives, if reweighting the negatives to it brings the value near."""
    question, definition = search.question, search.agreed.entry.definition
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
        if abs(moved - shown.value) <= noise < abs(search.agreed.values[0].value - shown.value)
        else None
    )


def requests(decision: Decision) -> Iterator[Evidence]:
    """Cheapest first."""
    question = decision.search.question
    numbers = question.claim.numbers
    has_few_digits = any(each.unit and each.decimals < _ENOUGH_DECIMALS for each in question.shown)
    digits: list[Evidence] = ["digits"] if has_few_digits else []
    if decision.lead and not question.is_mostly_judged:
        yield "other_days"
    if question.on_probe:
        yield from digits if decision.search.posterior.showing_the_digits else []
        if len(numbers) == 1:
            yield "probe_segments"
        yield "code"
        return
    has_count = question.observed.shows("rows") & question.has_rows
    counted = has_count.any()
    if decision.lead and decision.lead.is_plain and not decision.stretches and not counted:
        yield from digits
        digits = []
    if not counted:
        yield "row_count"
    elif decision.lead and not decision.search.posterior.fits(decision.lead).any():
        digits = []  # the digits fit already, and it is the count that does not
    if counted and not decision.lead and not question.counts_fit[has_count].all():
        yield "export"  # the rows are known to differ, and no rule gives them
    yield from digits
    is_dated = any(column.times is not None for column in question.dataset.evaluation.others())
    if is_dated and len(numbers) == 1 and question.claim.history is None:
        yield "series"
    same_rows = counted and question.counts_fit[has_count].all()
    history: list[Evidence] = ["history"] if question.claim.history is None and not question.is_series else []
    yield from [*history, "export"] if same_rows else ["export", *history]
    yield from ("code", "probe")


def decimals_needed(decision: Decision) -> int | None:
    """The fewest decimals at which the lead's own values would settle it, if more are needed."""
    search, lead = decision.search, decision.lead
    question = search.question
    if lead is None or decision.stretches or lead.is_placeholder or len(question.shown) > _MOST_NUMBERS:
        return None
    rivals = [
        each
        for each in search.posterior.showing_the_digits
        if each.is_plain and each.entry.common and _can_be_told_apart(each, lead)
    ]
    if decision.is_explained and not rivals and (decision.chance or 0) <= NAMED:
        return None
    relevant = [each for each in search.hypotheses if each.is_plain]
    relevant += [each for each in search.posterior.showing_the_digits[:200] if not each.is_plain]
    for decimals in range(min(each.decimals for each in question.shown if each.unit) + 1, _MOST_DECIMALS + 1):
        sharper = [
            shown
            if value is NO_ROWS or value.number is None
            else Displayed(round(value.value, decimals), 10.0**-decimals)
            for shown, value in zip(question.shown, lead.values, strict=True)
        ]
        posterior = replace(search.posterior, question=question.showing(sharper), hypotheses=relevant)
        story = posterior.story_of(lead)
        if story and story.chance <= NAMED and not set(rivals) & set(posterior.showing_the_digits):
            return decimals
    return None


def _can_be_told_apart(rival: Hypothesis, lead: Hypothesis) -> bool:
    slack = rival.entry.definition.slack + lead.entry.definition.slack + 10.0**-_MOST_DECIMALS
    pairs = zip(rival.values, lead.values, strict=True)
    return any(mine.value < theirs.low - slack or theirs.high + slack < mine.value for theirs, mine in pairs)
