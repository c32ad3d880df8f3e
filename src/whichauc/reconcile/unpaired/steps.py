"""What each step between two sets is about: its pattern in words, and the fault that it suggests."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from whichauc.compute.arrays import Floats, ratio
from whichauc.compute.reweighting import reweighted
from whichauc.model.definition import Definition
from whichauc.model.diff import SIDES, Correction
from whichauc.model.rows_words import describe
from whichauc.reconcile.corrections import sampled_negatives
from whichauc.reconcile.unpaired.comparison import Comparison, Estimate, Exclusion
from whichauc.reconcile.unpaired.sets import (
    CaseSet,
    Segmentation,
    Sets,
)
from whichauc.text import quoted


def about_exclusion(exclusion: Exclusion, sets: Sets, definition: Definition) -> dict[str, Any]:
    kind, side, rule, entries = exclusion
    cases, correction = sets[side], None
    if rule.period and (value := reweighted(definition, cases.data, ~entries * 1.0)) is not None:
        days = rule.period.last_days or 0
        correction = Correction(
            cause="late_labels", side=SIDES[side], amount=days, value=value, is_certain=False
        )
    counts = {"rows": int(cases.counts @ entries), "positives": int(cases.positives @ entries)}
    return {"rule": rule, "pattern": describe(rule, as_place=True), "correction": correction, **counts}


def about_prevalence(comparison: Comparison, definition: Definition, effect: Estimate) -> dict[str, Any]:
    (first, second), (ours, theirs), weights = comparison.sets, comparison.factors, comparison.weights
    after = _shares(second, theirs, definition.weights)
    plain, mixed = (
        _shares(first, own, definition.weights)
        for own in (ours, ours * ratio(weights.of_both, weights.of_labels))
    )
    at = int(np.abs(after - plain).argmax())
    # Where the mix makes much of the difference in shares, the step is only what it leaves.
    is_plain = not comparison.whole.is_even or abs(mixed[at] - plain[at]) <= 0.3 * abs(after[at] - plain[at])
    words = _shares_in_words(first.data.classes[at : at + 1], (plain if is_plain else mixed)[at], after[at])
    if not is_plain:
        return {"pattern": f"{words} at the same mix"}
    if first.data.shape != "binary" or abs(effect.value) <= (comparison.reach(effect) or math.inf):
        return {"pattern": words if plain[at] != after[at] else None}
    return {"pattern": words, "correction": _sampling(comparison, definition)}


def _shares_in_words(name: Sequence[str], before: float, after: float) -> str:
    subject = f"class {quoted(name[0])} is" if name else "positives are"
    digits = next((n for n in range(1, 6) if f"{before:.{n}%}" != f"{after:.{n}%}"), 1)
    digits += min(before, after) < 0.01
    direction = "rarer" if after < before else "more common"
    return f"{subject} {direction}: {after:.{digits}%} against {before:.{digits}%}"


def _sampling(comparison: Comparison, definition: Definition) -> Correction | None:
    """Unless the positives are the very same, only the reference is suspected, and only of even sampling."""
    data = [each.data for each in comparison.sets]
    factors, labels = comparison.weights.of_labels[:, 0], data[0].labels
    odds = float(factors[labels.argmax()] / factors[labels.argmin()])
    ours, theirs = (each.ranking().positive.scores for each in data)
    are_same, side = data[0].detail == "rows" and np.array_equal(ours, theirs), int(odds > 1)
    if not comparison.whole.is_even or (side and not are_same):
        return None
    return sampled_negatives(definition, data[side], SIDES[side], min(odds, 1 / odds), are_same)


def _shares(cases: CaseSet, factors: Floats, weighted: bool) -> Floats:
    mass = cases.data.mass(weighted)
    mass = factors[:, 0] * (1.0 if mass is None else mass)
    return np.atleast_1d(mass @ cases.data.labels / mass.sum())


def about_mix(comparison: Comparison, columns: Sequence[Segmentation]) -> str | None:
    """The segment that grew most, of the column that differs most, beyond what the labels' shares bring."""
    if not comparison.shifts:
        return None
    column = max(columns, key=lambda each: comparison.shifts.get(each.name, 0))
    (first, second), weighted = comparison.sets, comparison.whole.definition.weights

    def shares(cases: CaseSet, factors: Floats) -> Floats:
        mass = cases.data.mass(weighted)
        totals = np.bincount(
            cases.codes[column.name], factors[:, 0] * (1 if mass is None else mass), len(column.filters)
        )
        return np.asarray(totals / totals.sum())

    before, after = shares(first, comparison.factors[0]), shares(second, comparison.factors[1])
    grown = int((after - shares(first, comparison.factors[0] * comparison.weights.of_labels)).argmax())
    place = describe(column.rule(grown), as_place=True)
    return f"more rows {place} ({after[grown]:.0%} against {before[grown]:.0%})"
