"""For a number that is not settled: leads that the evidence favours, and what to fetch next."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from whichauc.catalog import priors
from whichauc.compute.reweighting import at_prevalence, with_prevalence
from whichauc.explain import beside, describe
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.impossible import impossible
from whichauc.explain.noise import standard_error
from whichauc.explain.observed import figure
from whichauc.explain.posterior import NAMED, TOLD, Posterior, chance, log_odds
from whichauc.explain.search import Search
from whichauc.explain.verdict import Decision
from whichauc.model.claim import Displayed
from whichauc.model.findings import AtPrevalence, Evidence, Hints, Match, OddOneOut, SteadyGap, Stretch
from whichauc.model.metrics import AREAS, PR_AUC

_MOST_DECIMALS, _ENOUGH_DECIMALS = 9, 6
_MOST_NUMBERS = 50
# Shares of positives that differ by less than this part of themselves are the same.
_OTHER_SHARE = 0.05


def hints(decision: Decision, stretches: Sequence[Stretch], steady: SteadyGap | None) -> Hints:
    search, odd = decision.search, None
    if len(stretches) == 2 and len(stretches[1].indices) == 1 and stretches[0].match:
        odd = OddOneOut(index=stretches[1].indices[0], match=stretches[0].match)
    unsigned, moved = as_percentages(search), _at_its_prevalence(search)
    return Hints(
        nearest=describe.matches(_nearest(search), search.question) if not stretches else (),
        odd_one_out=odd,
        as_percentage=describe.match(unsigned, search.question) if unsigned else None,
        same_count=_same_count(search),
        within_noise=_within_noise(search, steady),
        prevalence=moved.share if moved and moved.covers_gap else None,
        at_its_prevalence=moved,
        impossible=impossible(search.question),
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
        if each.is_plain and each not in search.posterior.showing_the_digits
        if each.entry.common
        or (each.entry.definition.is_at_cut and each.entry.definition.average == "binary")
        if not each.is_placeholder and not any(value.band for value in each.values)
    }
    for each in sorted(distances, key=lambda each: round(distances[each], 9)):
        nearest.setdefault(each.outcome, each)
    return list(nearest.values())[:3] if np.isfinite(shown).all() else []


def _within_noise(search: Search, steady: SteadyGap | None) -> bool | None:
    """Within two standard errors; with several numbers, as many as keep the same certainty for all."""
    question, weighted = search.question, search.agreed.entry.definition.weights
    errors = math.sqrt(4 + 2 * math.log(len(question.shown)))
    for index, (shown, value) in enumerate(zip(question.shown, search.agreed.values, strict=True)):
        if question.rows[index] is None:
            continue
        if value.placeholder or not shown.unit or question.on_probe:
            return None
        if abs(value.value - shown.value) > errors * question.error(index, weighted) + shown.unit / 2:
            return False
    return steady is None or abs(steady.mean) <= steady.noise


def _at_its_prevalence(search: Search) -> AtPrevalence | None:
    """If the figures beside the first number show another share of positives than the file has."""
    question, definition = search.question, search.agreed.entry.definition
    number, data, shown = question.claim.numbers[0], question.rows[0], question.shown[0]
    share, here = beside.shown_prevalence(number, data), search.agreed.values[0].measured
    if data is None or share is None or here is None or not 0 < share < 1 or definition.metric != PR_AUC:
        return None
    ours = data.prevalence(definition.weights)
    rounding = figure(number, "prevalence")[1] / 2 if "prevalence" in number.beside else 0.0
    is_other = abs(share - ours) > rounding + _OTHER_SHARE * min(ours, 1 - ours)
    moved = at_prevalence(definition, data, share) if is_other else None
    if moved is None:
        return None
    # Its own rows are a sample too, and of this file's size unless it says otherwise.
    positives = (number.count("positives") or [data.positives])[0]
    error = standard_error(with_prevalence(data, definition.weights, share), True)
    is_stated = bool({"prevalence", "positives"} & number.beside.keys())
    noise = 2 * error * math.sqrt(1 + is_stated * data.positives / max(positives, 1)) + shown.unit / 2
    covers = abs(moved - shown.value) <= noise
    # A count of rows alone shows no share, unless that very share gives the number.
    if abs(moved - here) <= error or not (is_stated or (covers and abs(here - shown.value) > noise)):
        return None
    return AtPrevalence(share=share, in_file=ours, value=moved, noise=noise, covers_gap=covers)


def requests(decision: Decision, declared: bool) -> Iterator[Evidence]:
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
    if counted and not decision.lead and not question.counts_fit[has_count].all():
        yield "export"  # the rows are known to differ, and no rule gives them
    if decision.search.agreed.entry.definition.threshold is not None and not declared:
        yield "threshold"
    if decision.lead and decision.lead.is_plain and not decision.stretches and not counted:
        yield from digits
        digits = []
    if not counted:
        yield "row_count"
    elif decision.lead and not decision.search.posterior.fits(decision.lead).any():
        digits = []  # the digits fit already, and it is the count that does not
    yield from digits
    is_dated = any(column.times is not None for column in question.dataset.evaluation.others())
    if is_dated and len(numbers) == 1 and question.claim.history is None:
        yield "series"
    same_rows = counted and question.counts_fit[has_count].all()
    history: list[Evidence] = ["history"] if question.claim.history is None and not question.is_series else []
    yield from [*history, "export"] if same_rows else ["export", *history]
    yield from ("code", "probe") if question.metrics[0] in AREAS else ()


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
