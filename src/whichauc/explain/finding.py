"""A decision as the plain facts of a result."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whichauc.compute.arrays import Bools
from whichauc.compute.evaluate import evaluate
from whichauc.explain import beside, describe, hints
from whichauc.explain.families import definitions
from whichauc.explain.families.rows import OtherRows
from whichauc.explain.families.slips import Slipped
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.noise import standard_error
from whichauc.explain.verdict import Decision
from whichauc.model.definition import Definition
from whichauc.model.findings import FigureBeside, Shown, Source, SteadyGap, Stretch
from whichauc.model.metrics import PR_AUC
from whichauc.model.rows import as_pairs

_MOST_RULES = 10
_UNNAMED = "It names no metric, so it may be any. --metric holds it to one."
# A calculation has collapsed when it keeps no more than this share of step's lead over guessing.
_COLLAPSED = 0.1


def finding(decision: Decision, declared: bool, tolerance: float | None) -> Source:
    search, lead = decision.search, decision.lead
    question, posterior = search.question, search.posterior
    found = listed(decision)
    matches = describe.matches(found, question)
    numbers = tuple(_shown(decision))
    stretches = tuple(_stretches(decision))
    distance, reach = _distance(decision)
    steady = _steady_gap(decision) if len(numbers) > 1 else None
    excluded = [
        each
        for each in search.hypotheses
        if each.is_plain and each.entry.main and each not in posterior.showing_the_digits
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
                if first and each.outcome == first.outcome and each.cause(Slipped) == first.cause(Slipped)
            ]
        ),
        declared=describe.match(search.agreed, question) if declared else None,
        target=None
        if search.agreed.entry.definition.metric == PR_AUC
        else describe.match(search.agreed, question),
        ruled_out=describe.matches(excluded, question),
        decimals_needed=hints.decimals_needed(decision),
        hints=None if decision.is_settled else hints.hints(decision, stretches, steady),
        tried=search.tried,
        slips_searched=not any(family.joins_its_definition for family in search.untried),
        not_tried=tuple(search.not_tried),
        stretches=stretches,
        collapses=lead is not None and decision.is_explained and _collapses(lead, decision),
        distance=distance,
        steady_gap=steady,
        within_tolerance=tolerance is not None and reach is not None and reach <= tolerance + 1e-12,
        ask_for=() if decision.is_settled else tuple(dict.fromkeys(hints.requests(decision, declared))),
    )


def listed(decision: Decision) -> list[Hypothesis]:
    """The lead, what says the same, and then whatever else gives the digits."""
    posterior, lead = decision.search.posterior, decision.lead
    if decision.stretches:
        return list(dict.fromkeys(story.lead for story in decision.stretches))
    fitting = posterior.showing_the_digits
    story = posterior.story_of(lead) if lead else None
    members = set(story.members if story else ())
    ordered = sorted(
        fitting,
        key=lambda each: (
            each is not lead,
            each not in members,
            not posterior.fits_whole(each),
            not each.is_plain,
        ),
    )
    ordered = [each for each in ordered if each is lead or not _changes_nothing(each, fitting)]
    # Of each rule, only its likeliest hypothesis.
    firsts: dict[OtherRows, Hypothesis] = {}
    for each in ordered:
        if (rows := each.cause(OtherRows)) and len(firsts) < _MOST_RULES:
            firsts.setdefault(rows, each)
    return [each for each in ordered if not each.has("other_rows") or each in firsts.values()]


def _changes_nothing(slip: Hypothesis, fitting: list[Hypothesis]) -> bool:
    """A display that cuts digits off, where rounding them gives the same."""
    return slip.truncated and any(each.id == slip.id[:-1] for each in fitting)


def agreed_on_its_rows(decision: Decision, lead: Hypothesis) -> Hypothesis | None:
    """The agreed definition on the rows of a story that has its own."""
    if (rows := lead.cause(OtherRows)) is None:
        return None
    search = decision.search
    return replace(
        definitions.applied(
            search.agreed.entry, search.question.under(rows.rule).rows, search.question.metrics
        ),
        causes=(rows,),
    )


def _shown(decision: Decision) -> Iterator[Shown]:
    search, lead = decision.search, decision.lead
    question = search.question
    fits = search.posterior.fits(lead) if lead else None
    for index, number in enumerate(question.claim.numbers):
        shown, value = number.displayed, (lead or search.agreed).values[index]
        is_unnamed = question.dataset.has_only_classes and not number.metric
        scale = 100 if shown.taken_as_percentage and value.low > 1.000001 else 1
        yield Shown(
            text=number.value,
            metric=search.agreed.entry.definition.for_metric(number.metric).metric,
            value=shown.value * scale if shown.unit else None,
            decimals=shown.decimals - 2 * (scale > 1) if shown.unit else None,
            where=as_pairs(number.where),
            note=_UNNAMED if is_unnamed else shown.note if scale == 1 else None,
            at=number.at,
            beside=tuple(_beside(decision, index)),
            fits=None if fits is None or value is NO_ROWS else bool(fits[index]),
            agreed=search.agreed.values[index].measured,
            noise=_noise(decision, index),
            outside=value is NO_ROWS,
            unsure_zeros=decision.unsure is not None and bool(decision.unsure[index]),
        )


def _noise(decision: Decision, index: int) -> float | None:
    """A day or a segment has far more than the whole file. Only a gap needs it."""
    question, agreed = decision.search.question, decision.search.agreed
    number, data, right = question.claim.numbers[index], question.rows[index], agreed.values[index].measured
    shown = number.displayed
    if (
        data is None
        or right is None
        or not (number.where or number.at or question.measured(index) != PR_AUC)
        or not shown.unit
    ):
        return None
    if abs(shown.value - right) <= min(shown.unit, 0.01) / 2:
        return None
    return 1.96 * question.error(index, agreed.entry.definition.weights)


def _beside(decision: Decision, index: int) -> Iterator[FigureBeside]:
    question, lead = decision.search.question, decision.lead
    number, data = question.claim.numbers[index], question.rows[index]
    weighted = (lead or decision.search.agreed).entry.definition.weights
    theirs = lead.selection(question, index) if lead and number.beside else None
    for name, text in number.beside.items():
        fits = beside.agrees(number, name, theirs, weighted) if theirs else None
        if fits is False and lead and lead.has("slip"):
            *_, last = lead.computations(question, index)
            fits = beside.agrees(number, name, last.rows, weighted) if last.rows else fits
        yield FigureBeside(
            name=name,
            text=text,
            in_file=beside.in_rows(name, data, weighted) if data else None,
            agrees=beside.agrees(number, name, data, weighted) if data else None,
            fits=fits,
        )


def told_stretches(decision: Decision) -> list[tuple[Hypothesis, Bools]]:
    """When some numbers have a story that the others lack: each story, with the numbers that it gives."""
    search, lead = decision.search, decision.lead
    if decision.stretches:
        return [(story.lead, story.fits) for story in decision.stretches]
    rows = lead.cause(OtherRows) if lead and decision.is_explained else None
    if not (lead and rows and rows.rule.labels and len(lead.values) > 2):
        return []
    # Late labels change only the latest points, and the rest are as they should be.
    plain = next((each for each in search.hypotheses if each.id == lead.id[:1]), None)
    if plain is None or 3 * search.posterior.fits(plain).sum() < len(lead.values):
        return []
    return [(each, search.posterior.fits(each)) for each in (plain, lead)]


def _stretches(decision: Decision) -> Iterator[Stretch]:
    question, told = decision.search.question, told_stretches(decision)
    left = question.has_rows
    for place, (hypothesis, fits) in enumerate(told):
        indices = np.flatnonzero(fits & left if place else fits)
        yield Stretch(indices=tuple(indices.tolist()), match=describe.match(hypothesis, question))
        left = left & ~fits
    if told and left.any():
        yield Stretch(indices=tuple(np.flatnonzero(left).tolist()), match=None)


def _steady_gap(decision: Decision) -> SteadyGap | None:
    """Noise cancels out over numbers on different rows, and an error with one sign does not."""
    question, agreed = decision.search.question, decision.search.agreed
    counted, errors = question.independent
    gaps = question.observed.value - agreed.middles
    measured = np.array([not value.placeholder for value in agreed.values]) & np.isfinite(gaps)
    if (counted := counted & measured).sum() < 2:
        return None
    rounding = question.observed.unit[counted] ** 2 / 12
    noise = 1.96 * math.sqrt((errors[counted] ** 2 + rounding).sum()) / counted.sum()
    return SteadyGap(mean=float(gaps[measured].mean()), noise=noise)


def _distance(decision: Decision) -> tuple[float | None, float | None]:
    """From the agreed values; and how far it could be, since a number of one decimal pins down little."""
    question, gaps, reaches = decision.search.question, [], []
    for shown, value in zip(question.shown, decision.search.agreed.values, strict=True):
        if value is NO_ROWS or (value.number is None and not shown.unit):
            continue
        if value.placeholder or not shown.unit:
            return None, None
        gaps.append(abs(shown.value - value.value))
        reaches.append(gaps[-1] + shown.unit / 2 * shown.is_short)
    return max(gaps, default=None), max(reaches, default=None) if question.is_mostly_judged else None


def _collapses(lead: Hypothesis, decision: Decision) -> bool:
    data, definition = decision.search.question.rows[0], lead.entry.definition
    slipped = lead.cause(Slipped)
    blurs = not lead.has("other_rows") and (
        not slipped or (slipped.variant.change and not slipped.variant.rows)
    )
    if (
        data is None
        or data.shape != "binary"
        or definition.metric != PR_AUC
        or not blurs
        or lead.is_placeholder
    ):
        return False
    guessing = data.prevalence(definition.weights)
    step = evaluate(Definition(area="step", weights=definition.weights), data).value
    ranks = step - guessing > 3 * standard_error(data, definition.weights)
    return ranks and not math.isnan(step) and lead.values[0].high - guessing < _COLLAPSED * (step - guessing)
