"""Each segment's value in both sets, and its change like for like."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import chain
from statistics import NormalDist

import numpy as np

from whichauc.compute.evaluate import by_group
from whichauc.compute.threads import in_threads
from whichauc.errors import NotTried
from whichauc.model.definition import Definition
from whichauc.model.diff import SegmentChange
from whichauc.model.rows import RowRule
from whichauc.model.rows_words import describe
from whichauc.reconcile.unpaired.comparison import FEWEST, RISK, Comparison, Estimate
from whichauc.reconcile.unpaired.sets import CaseSet, Segmentation

_MOST_SEGMENTS = 60
# A segment decides by itself only with this many positives, and a change of surely this share of its value.
_ENOUGH, _LEAST_CHANGE = 50, 0.05


def segment_changes(
    comparison: Comparison, columns: Sequence[Segmentation], definition: Definition
) -> tuple[SegmentChange, ...]:
    found = chain(*in_threads(partial(_of_column, comparison, definition), columns))
    # By the top of the interval, so that a small segment's luck does not lead.
    return tuple(sorted(found, key=lambda each: (each.high is None, each.high or 0)))


def _of_column(comparison: Comparison, definition: Definition, column: Segmentation) -> list[SegmentChange]:
    found = []
    rows, positives = column.table(comparison.sets).round().astype(int)
    values = [_values(definition, each, column) for each in comparison.sets]
    for segment in np.argsort(-rows.sum(axis=0), kind="stable")[:_MOST_SEGMENTS].tolist():
        fewest, rule = positives[:, segment].min(), column.rule(segment)
        change = comparison.within(column.name, segment) if fewest >= FEWEST else Estimate(math.nan, math.nan)
        reach = comparison.reach(change, fewest)
        if rows[:, segment].any():
            found.append(
                SegmentChange(
                    column=column.name,
                    rule=rule,
                    description=_label(rule),
                    rows=tuple(rows[:, segment].tolist()),
                    positives=tuple(positives[:, segment].tolist()),
                    values=(values[0].get(segment), values[1].get(segment)),
                    change=None if reach is None else change.value,
                    **change.ends(reach),
                )
            )
    return found


def _values(definition: Definition, cases: CaseSet, column: Segmentation) -> dict[int, float | None]:
    codes = cases.codes[column.name]
    is_there = np.bincount(codes) > 0
    try:
        values = by_group(definition, cases.data, (np.cumsum(is_there) - 1)[codes])
    except NotTried:
        return {}
    return {
        segment: value.measured
        for segment, value in zip(np.flatnonzero(is_there).tolist(), values, strict=True)
    }


def _label(rule: RowRule) -> str:
    column = rule.where[0].column
    return describe(rule, as_place=True).partition(" ")[2].replace(f" and with {column} ", " and ")


def changed_by_itself(segments: Sequence[SegmentChange]) -> SegmentChange | None:
    """The surest change beyond luck among so many, which the whole can hide. Falls go first."""
    tried = [each for each in segments if min(each.positives) >= _ENOUGH and each.high is not None]
    if not tried:
        return None
    widening = NormalDist().inv_cdf(RISK / len(tried)) / NormalDist().inv_cdf(RISK)
    found = {}
    for each in tried:
        change = each.change or 0.0
        reach = widening * ((each.high or 0.0) - change)
        if reach and abs(change) - reach > _LEAST_CHANGE * ((each.values[1] or 0.0) - change):
            found[change < 0, abs(change) / reach] = each
    return found[max(found)] if found else None
