"""A decision as the plain facts of a result."""

import math
from collections.abc import Iterator

import numpy as np

from whichauc.compute.evaluate import evaluate
from whichauc.explain import beside, describe, hints
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.noise import standard_error
from whichauc.explain.verdict import Decision
from whichauc.model.definition import Definition
from whichauc.model.findings import FigureBeside, Match, Shown, Source, Stretch
from whichauc.model.rows import as_pairs

_MOST_RULES = 10
# A calculation has collapsed when it keeps no more than this share of step's lead over guessing.
_COLLAPSED = 0.1


def finding(decision: Decision, declared: bool, tolerance: float | None) -> Source:
    inquiry, lead = decision.inquiry, decision.lead
    question, evidence = inquiry.question, inquiry.evidence
    found = listed(decision)
    matches = describe.matches(found, question)
    numbers = tuple(_shown(decision))
    stretches = tuple(_stretches(decision, matches))
    distance, reach = _distance(decision)
    excluded = [
        each
        for each in inquiry.hypotheses
        if each.is_plain and each.entry.main and each not in evidence.showing_the_digits
        if not any(each.outcome == member.outcome for story in decision.stretches for member in story.members)
    ]
    first = found[0] if found else None
    return Source(
        name=question.claim.name,
        numbers=numbers,
        verdict=decision.verdict,
        chance=decision.chance if found and decision.chance is not None else 1.0 if found else None,
        is_explained=decision.is_explained,
        is_told=lead is not None,
        matches=matches,
        tools=describe.tools(
            [
                each
                for each in found
                if first and each.outcome == first.outcome and each.variant is first.variant
            ]
        ),
        declared=describe.match(inquiry.agreed, question) if declared else None,
        ruled_out=describe.matches(excluded, question),
        decimals_needed=hints.decimals_needed(decision),
        hints=None if decision.is_settled else hints.hints(decision, stretches),
        tried=inquiry.tried,
        slips_searched=inquiry.slips_searched,
        not_tried=tuple(inquiry.not_tried),
        stretches=stretches,
        collapses=lead is not None and decision.is_explained and _collapses(lead, decision),
        distance=distance,
        within_tolerance=tolerance is not None and reach is not None and reach <= tolerance + 1e-12,
        ask_for=() if decision.is_settled else tuple(hints.requests(decision)),
    )


def listed(decision: Decision) -> list[Hypothesis]:
    """The lead, what says the same, and then whatever else gives the digits."""
    evidence, lead = decision.inquiry.evidence, decision.lead
    if decision.stretches:
        return list(dict.fromkeys(story.lead for story in decision.stretches))
    fitting = evidence.showing_the_digits
    story = evidence.story_of(lead) if lead else None
    members = set(story.members if story else ())
    ordered = sorted(
        fitting,
        key=lambda each: (
            each is not lead,
            each not in members,
            not evidence.fits_whole(each),
            not each.is_plain,
        ),
    )
    ordered = [each for each in ordered if each is lead or not _changes_nothing(each, fitting)]
    rules = list(dict.fromkeys(each.rule for each in ordered if each.rule))[:_MOST_RULES]
    firsts = {rule: next(each for each in ordered if each.rule == rule) for rule in rules}
    return [each for each in ordered if each.rule is None or firsts.get(each.rule) is each]


def _changes_nothing(slip: Hypothesis, fitting: list[Hypothesis]) -> bool:
    """A display that cuts digits off, where rounding them gives the same."""
    truncated = slip.variant is not None and slip.variant.truncated
    return truncated and any(each.is_plain and each.entry is slip.entry for each in fitting)


def _shown(decision: Decision) -> Iterator[Shown]:
    inquiry, lead = decision.inquiry, decision.lead
    question = inquiry.question
    fits = inquiry.evidence.fits(lead) if lead else None
    for index, number in enumerate(question.claim.numbers):
        shown, value = number.displayed, (lead or inquiry.agreed).values[index]
        scale = 100 if shown.taken_as_percentage and value.low > 1.000001 else 1
        yield Shown(
            text=number.value,
            value=shown.value * scale if shown.unit else None,
            decimals=shown.decimals - 2 * (scale > 1) if shown.unit else None,
            where=as_pairs(number.where),
            note=shown.note if scale == 1 else None,
            at=number.at,
            beside=tuple(_beside(decision, index)),
            fits=None if fits is None or value is NO_ROWS else bool(fits[index]),
            agreed=inquiry.agreed.values[index].measured,
            noise=_noise(decision, index),
            outside=value is NO_ROWS,
            unsure_zeros=decision.unsure is not None and bool(decision.unsure[index]),
        )


def _noise(decision: Decision, index: int) -> float | None:
    """A day or a segment has far more than the whole file. Only a gap needs it."""
    question, agreed = decision.inquiry.question, decision.inquiry.agreed
    number, data, right = question.claim.numbers[index], question.rows[index], agreed.values[index].measured
    shown = number.displayed
    if data is None or right is None or not (number.where or number.at) or not shown.unit:
        return None
    if abs(shown.value - right) <= min(shown.unit, 0.01) / 2:
        return None
    return 1.96 * standard_error(data, agreed.entry.definition.weights)


def _beside(decision: Decision, index: int) -> Iterator[FigureBeside]:
    question, lead = decision.inquiry.question, decision.lead
    number, data = question.claim.numbers[index], question.rows[index]
    weighted = (lead or decision.inquiry.agreed).entry.definition.weights
    theirs = question.rows_under(lead, index) if lead and number.beside else None
    for name, text in number.beside.items():
        fits = beside.agrees(number, name, theirs, weighted) if theirs else None
        if fits is False and theirs and lead and lead.variant and lead.variant.rows:
            fits = beside.agrees(number, name, lead.variant.rows(theirs), weighted)
        yield FigureBeside(
            name=name,
            text=text,
            in_file=beside.in_rows(name, data, weighted) if data else None,
            agrees=beside.agrees(number, name, data, weighted) if data else None,
            fits=fits,
        )


def _stretches(decision: Decision, matches: tuple[Match, ...]) -> Iterator[Stretch]:
    inquiry, lead = decision.inquiry, decision.lead
    left = np.array([data is not None for data in inquiry.question.rows])
    parts = [(story.fits, describe.match(story.lead, inquiry.question)) for story in decision.stretches]
    if lead and lead.rule and lead.rule.labels and decision.is_explained and not parts and len(left) > 2:
        # Late labels change only the latest points, and the rest are as they should be.
        plain = next(
            (
                each
                for each in inquiry.hypotheses
                if each.is_plain and each.entry.definition == lead.entry.definition
            ),
            None,
        )
        if plain and 3 * inquiry.evidence.fits(plain).sum() >= len(left):
            parts = [(inquiry.evidence.fits(plain), describe.match(plain, inquiry.question))]
            parts.append((inquiry.evidence.fits(lead), matches[0]))
    for fits, match in parts:
        yield Stretch(
            indices=tuple(np.flatnonzero(fits & (left | (match is parts[0][1]))).tolist()), match=match
        )
        left = left & ~fits
    if parts and left.any():
        yield Stretch(indices=tuple(np.flatnonzero(left).tolist()), match=None)


def _distance(decision: Decision) -> tuple[float | None, float | None]:
    """From the agreed values; and how far it could be, since a number of one decimal pins down little."""
    question, gaps, reaches = decision.inquiry.question, [], []
    for shown, value in zip(question.shown, decision.inquiry.agreed.values, strict=True):
        if value is NO_ROWS or (value.number is None and not shown.unit):
            continue
        if value.placeholder or not shown.unit:
            return None, None
        gaps.append(abs(shown.value - value.value))
        reaches.append(gaps[-1] + shown.unit / 2 * shown.is_short)
    return max(gaps, default=None), max(reaches, default=None) if question.is_mostly_judged else None


def _collapses(lead: Hypothesis, decision: Decision) -> bool:
    data, definition = decision.inquiry.question.rows[0], lead.entry.definition
    blurs = lead.is_plain or (
        lead.variant is not None and lead.variant.change is not None and not lead.variant.rows
    )
    if data is None or data.shape != "binary" or definition.area == "roc" or not blurs or lead.is_placeholder:
        return False
    guessing = data.prevalence(definition.weights)
    step = evaluate(Definition(area="step", weights=definition.weights), data).value
    ranks = step - guessing > 3 * standard_error(data, definition.weights)
    return ranks and not math.isnan(step) and lead.values[0].high - guessing < _COLLAPSED * (step - guessing)
