"""Walks from one source's value to another's, a field at a time, and says what drives each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from whichauc.catalog.areas import family, modifiers
from whichauc.compute import counting
from whichauc.compute.areas import Rule
from whichauc.compute.evaluate import Value, evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.explain.judge import Judged
from whichauc.model.definition import Definition
from whichauc.model.findings import Gap, GapStep

UNEXPLAINED = "not explained"

_FIELDS = {
    "weights": ("weights",),
    "scores": ("decimals", "dtype", "squash", "result"),
    "points": ("points", "bins", "ties", "near_ties"),
    "area": ("area", "start", "max_fpr", "top_k", "divisor"),
    "threshold": ("threshold", "strict", "zero_division"),
    "averaging": ("folds", "average"),
    "empty": ("empty", "no_positives", "no_negatives"),
}


class _Detour(NamedTuple):
    """A cause: the step that makes it, the step that undoes it, why it matters, and the value before it."""

    making: str
    undoing: str
    why: str | None
    before: float


@dataclass(frozen=True)
class _End:
    """A value, and what gives it on some rows."""

    definition: Definition
    value: Value
    detours: tuple[_Detour, ...] = ()


def gaps(
    judged: Sequence[Judged], headline: Definition, whole: Evaluation, half_width: float | None
) -> tuple[Gap, ...]:
    """From the source closest to the headline definition to each other explanation."""
    told = [
        each
        for each in judged
        if _is_told(each) and {one.metric for one in each.source.numbers} == {headline.metric}
    ]
    told.sort(key=lambda each: (not _is_sure(each), _differs(each, headline)))
    found: dict[tuple[float, float], Gap] = {}
    for other in told[1:]:
        shared = [data for data in told[0].selections if data and data in other.selections]
        if not shared:
            continue
        data = whole if whole in shared else shared[0]
        start, end = (_end(each, headline, data) for each in (told[0], other))
        if start.value.placeholder or end.value.placeholder or start.value.same_as(end.value):
            continue
        ends = start.value.value, end.value.value
        if ends not in found:
            found[ends] = Gap(
                source=told[0].source.name,
                target=other.source.name,
                start=ends[0],
                end=ends[1],
                steps=_steps(start, end, data),
                tentative=not (_is_sure(told[0]) and _is_sure(other)),
                noise_ratio=abs(ends[1] - ends[0]) / half_width if half_width and data is whole else None,
            )
    return tuple(found.values())


def to_value(judged: Judged, headline: Definition, data: Evaluation, leads_in: bool) -> tuple[GapStep, ...]:
    """From a source's one number to the headline's value on the same rows; or else back."""
    own, shown = _End(headline, evaluate(headline, data)), judged.source.numbers[0].value
    if own.value.placeholder or shown is None:
        return ()
    if _is_told(judged) and data in judged.selections:
        other = _end(judged, headline, data)
    else:
        other = _End(
            headline, Value.exact(shown), (_Detour(UNEXPLAINED, UNEXPLAINED, None, own.value.value),)
        )
    return _steps(other, own, data) if leads_in else _steps(own, other, data)


def _is_sure(judged: Judged) -> bool:
    return judged.source.verdict == "agrees" or judged.source.is_explained


def _is_told(judged: Judged) -> bool:
    return _is_sure(judged) or (judged.lead is not None and judged.source.is_told)


def _differs(judged: Judged, headline: Definition) -> tuple[bool, bool]:
    lead = None if judged.source.verdict == "agrees" else judged.lead
    return (not lead.is_plain, lead.entry.definition != headline) if lead else (False, False)


def _end(judged: Judged, headline: Definition, data: Evaluation) -> _End:
    lead, question = judged.lead, judged.decision.search.question
    if not lead or judged.source.verdict == "agrees":
        return _End(headline, evaluate(headline, data))
    index = judged.selections.index(data)
    detours = [
        _Detour(*cause.step(lead, question), computation.value().value)
        for cause, computation in zip(lead.causes, lead.computations(question, index), strict=False)
    ]
    return _End(lead.entry.definition, lead.values[index], tuple(detours))


def _steps(start: _End, end: _End, data: Evaluation) -> tuple[GapStep, ...]:
    stops = [(each.undoing, each.before, each.why) for each in reversed(start.detours)]
    stops += _walk(start.definition, end.definition, data)
    values = [*(each.before for each in end.detours[1:]), end.value.value]
    stops += [(each.making, value, each.why) for each, value in zip(end.detours, values, strict=False)]
    steps, reached = [], start.value.value
    for change, value, cause in stops:
        if abs(value - reached) > 1e-13:  # false for NaN, whose step joins the next
            steps.append(GapStep(change=change, delta=value - reached, value=value, cause=cause))
            reached = value
    return tuple(steps)


def _walk(current: Definition, goal: Definition, data: Evaluation) -> Iterator[tuple[str, float, str | None]]:
    moves: list[tuple[str, dict[str, Any]]] = [
        (kind, {name: getattr(goal, name) for name in names}) for kind, names in _FIELDS.items()
    ]
    if current.area != goal.area and "trapezoid" in (current.area, goal.area):
        moves.insert(3, ("area", {"area": "trapezoid", "start": "flat"}))  # the start is a step of its own
    # Weights come again last, for a walk that starts where they are not allowed.
    for kind, changes in (*moves, moves[0]):
        following = current.but(**changes)
        if following == current:
            continue
        what = "start" if kind == "area" and following.area == current.area == "trapezoid" else kind
        try:
            value = evaluate(following, data).value
            yield _change(what, current, following), value, _cause(what, current, following, data)
        except NotTried:
            pass
        current = following


def _change(kind: str, before: Definition, after: Definition) -> str:
    if kind == "weights":
        return "use the row weights" if after.weights else "ignore the row weights"
    if kind == "start":
        starts = {"one": "start at precision 1", "flat": "start level with the first point"}
        return starts.get(after.start or "", "leave out the start")
    if kind == "area":
        return (
            "join the points with straight lines"
            if after.area == "trapezoid"
            else f"switch to {family(after).title}"
        )
    old, new = modifiers(before), modifiers(after)
    added, removed = [word for word in new if word not in old], [word for word in old if word not in new]
    return ", ".join(added) if added else f"no longer {', '.join(removed) or 'squashed by a sigmoid'}"


def _cause(kind: str, before: Definition, after: Definition, data: Evaluation) -> str | None:
    if kind == "weights":
        plain, weighted = (f"{data.prevalence(each):.1%}" for each in (False, True))
        moved = f", and move the share of positives from {plain} to {weighted}" if plain != weighted else ""
        return f"Weights change which rows count most{moved}."
    if kind == "threshold" or after.is_at_cut or after.top_k:
        return None
    if kind == "empty":
        return "Some classes or folds have no positives, and libraries fill that hole differently."
    if kind == "averaging":
        if before.folds != after.folds:
            return "Pooling ranks rows of different folds against each other; a mean over folds does not."
        fewest, most = data.support(False).min(), data.support(False).max()
        return (
            f"The classes have between {fewest:,.0f} and {most:,.0f} positives, so it matters how "
            "much each counts."
        )
    if kind == "area" and before.is_roc != after.is_roc:
        return "ROC AUC is not a precision-recall area: it ignores how rare the positives are."
    if data.shape != "binary":
        return None
    if kind == "start":
        return _top_cause(after, data)
    if kind == "area":
        return _area_cause(before, after, data)
    return _resolution_cause(before, after, data)


def _top_cause(definition: Definition, data: Evaluation) -> str:
    tally = data.tally(False, counting.preparation_for(definition, data))
    hits, rows = tally.hits[0], tally.hits[0] + tally.tied[0]
    if rows == 1:
        return (
            f"The top row alone is 1 of only {data.positives:,} positives, and the start decides how "
            "it counts."
        )
    return (
        f"{rows:,.0f} rows tie at the top, {hits:,.0f} of them positives ({hits / data.positives:.0%} "
        "of all), and the start decides how they count."
    )


def _area_cause(before: Definition, after: Definition, data: Evaluation) -> str:
    areas = {before.area, after.area}
    if areas & {"envelope", "11-point", "101-point", "trec-11-point", "yolo"}:
        return "Precision dips and recovers along this curve, and an envelope fills in the dips."
    tally = counting.tallies(after, data).main
    slopes = np.abs(tally.hits * (Rule("trapezoid", "flat").heights(tally) - tally.precision))
    tied = (tally.tied > 0) | (tally.hits > 1 if not after.weights else False)
    if slopes[tied].sum() > slopes[~tied].sum():
        share = tally.hits[tied].sum() / tally.positives
        return (
            f"Tied scores: {share:.0%} of the positives share their score with other rows, and the "
            "two rules cross a tie differently."
        )
    return (
        f"With {data.positives:,} positives, each one moves the curve by a visible step, and the two "
        "rules bridge the steps differently."
    )


def _resolution_cause(before: Definition, after: Definition, data: Evaluation) -> str | None:
    grid = next((each for each in (after, before) if each.points.endswith("grid")), None)
    if grid and grid.bins and grid.squash == "none":
        if not data.is_probability:
            return "The scores go outside 0 to 1, where the grid has no thresholds."
        first = 1 / (grid.bins - 1)
        ends = np.array([first, 1 - first]) - data.shift
        reached, over = data.ranking().positive.at_least(ends) / data.positives
        below = 1 - reached
        if max(below, over) >= 0.1:
            where = f"below the first threshold ({first:.2g})" if below > over else "above the last threshold"
            return f"{max(below, over):.0%} of the positives score {where}, where the grid cannot rank them."
    if "rows" in (before.points, after.points):
        return "Positives tie with negatives, and a point per row lets their order decide."
    counts = sorted(len(counting.tallies(each, data).main.hits) for each in (before, after))
    return (
        f"One ranks the positives at {counts[1]:,} different scores, the other at {counts[0]:,}."
        if counts[0] < counts[1]
        else "Rounding ties positives with negatives that score almost the same."
    )
