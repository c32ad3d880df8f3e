"""Walks from one source's value to another's, a field at a time, and says what drives each step."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from whichauc.catalog.areas import family, modifiers
from whichauc.compute import counting
from whichauc.compute.areas import Rule
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.explain.judge import Judged
from whichauc.model.definition import Definition
from whichauc.model.findings import Gap, GapStep

_FIELDS = {
    "weights": ("weights",),
    "scores": ("decimals", "dtype", "squash", "result"),
    "points": ("points", "bins", "ties", "near_ties"),
    "area": ("area", "start", "max_fpr", "top_k"),
    "averaging": ("folds", "average"),
    "empty": ("empty", "no_positives", "no_negatives"),
}


def gaps(
    judged: Sequence[Judged], headline: Definition, whole: Evaluation, half_width: float | None
) -> tuple[Gap, ...]:
    """From the source closest to the headline definition to each other explanation."""
    explained = [each for each in judged if each.lead and (each.source.is_explained or not each.lead.slip)]
    explained.sort(key=lambda each: (not each.source.is_explained, _differs(each, headline)))
    found: list[Gap] = []
    for other in explained[1:]:
        gap = _gap(explained[0], other, whole, half_width)
        if gap and not any((gap.start, gap.end) == (known.start, known.end) for known in found):
            found.append(gap)
    return tuple(found)


def _differs(judged: Judged, headline: Definition) -> tuple[bool, bool]:
    assert judged.lead
    return judged.lead.slip is not None, judged.lead.entry.definition != headline


def _gap(first: Judged, second: Judged, whole: Evaluation, half_width: float | None) -> Gap | None:
    assert first.lead and second.lead
    shared = [data for data in first.selections if data in second.selections]
    if not shared:
        return None
    data = whole if whole in shared else shared[0]
    start, end = (each.lead.values[each.selections.index(data)] for each in (first, second) if each.lead)
    if start.placeholder or end.placeholder or start.same_as(end):
        return None
    origin, goal = first.lead.entry.definition, second.lead.entry.definition
    stops: list[tuple[str, float, str | None]] = []
    if first.lead.slip and first.lead.variant:
        stops.append(
            (f"undo {first.lead.variant.phrase}", evaluate(origin, data).value, first.lead.slip.explanation)
        )
    stops += _walk(origin, goal, data)
    if second.lead.slip and second.lead.variant:
        stops.append((second.lead.variant.phrase, end.value, second.lead.slip.explanation))
    steps, reached = [], start.value
    for change, value, cause in stops:
        if abs(value - reached) > 1e-13:  # false for NaN, whose step joins the next
            steps.append(GapStep(change=change, delta=value - reached, value=value, cause=cause))
            reached = value
    return Gap(
        source=first.source.name,
        target=second.source.name,
        start=start.value,
        end=end.value,
        steps=tuple(steps),
        tentative=not (first.source.is_explained and second.source.is_explained),
        noise_ratio=abs(end.value - start.value) / half_width if half_width and data is whole else None,
    )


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
        moved = f", and move the share of positives from {plain} to {weighted}" * (plain != weighted)
        return f"Weights change which rows count most{moved}."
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
    if kind == "area" and "roc" in (before.area, after.area):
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
