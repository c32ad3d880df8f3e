"""Each segment's value in both sets, and its change like for like."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from statistics import NormalDist

import numpy as np

from whichauc.compute.threads import in_threads
from whichauc.model.diff import SegmentChange
from whichauc.model.rows import RowRule
from whichauc.model.rows_words import describe
from whichauc.reconcile.unpaired.comparison import FEWEST, RISK, Comparison
from whichauc.reconcile.unpaired.sets import Segmentation

_MOST_SEGMENTS = 60
# A segment decides by itself only with this many positives, and a change of surely this share of its value.
_ENOUGH, _LEAST_CHANGE = 50, 0.05


def segment_changes(comparison: Comparison, columns: Sequence[Segmentation]) -> tuple[SegmentChange, ...]:
    found = chain(*in_threads(partial(_of_column, comparison), columns))
    # By the top of the interval, so that a small segment's luck does not lead.
    return tuple(sorted(found, key=lambda each: (each.high is None, each.high or 0)))


def _of_column(comparison: Comparison, column: Segmentation) -> list[SegmentChange]:
    found = []
    rows, positives = column.table(comparison.sets).round().astype(int)
    for segment in np.argsort(-rows.sum(axis=0), kind="stable")[:_MOST_SEGMENTS].tolist():
        fewest, rule = positives[:, segment].min(), column.rule(segment)
        values, change = comparison.within(column.name, segment, fewest >= FEWEST)
        reach = comparison.reach(change, fewest)
        if rows[:, segment].any():
            found.append(
                SegmentChange(
                    column=column.name,
                    rule=rule,
                    description=_label(rule),
                    rows=tuple(rows[:, segment].tolist()),
                    positives=tuple(positives[:, segment].tolist()),
                    values=tuple(values),
                    change=None if reach is None else change.value,
                    **change.ends(reach),
                )
            )
    return found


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
