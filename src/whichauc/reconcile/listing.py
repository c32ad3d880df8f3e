"""The differing rows with their keys, the most influential first."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whichauc.compute.arrays import Floats, Ints, ratio
from whichauc.compute.evaluation import Evaluation
from whichauc.reconcile.effects import MATCHED, ONLY_SECOND, SURPLUS_SECOND
from whichauc.reconcile.memory import InMemory, by_row
from whichauc.tables.column import Column

_PARTS = ["", "only_first", "only_second", "duplicates", "duplicates"]


def differing_rows(found: InMemory) -> pd.DataFrame:
    union, sides = found.union, found.key.sides
    assert union.rows
    codes, names = union.parts.astype(np.int64), list(_PARTS)
    for kind, cells in found.changed.items():
        codes[: len(cells)] += len(names) * by_row(cells)
        names += [f"{name}+{kind}".lstrip("+") for name in names]
    entries = np.flatnonzero(codes)
    influence = _influence(found, entries)
    order = np.argsort(-np.abs(influence), kind="stable")
    entries = entries[order]
    rows = [
        np.where(own[entries] < len(side.frame), own[entries], -1)
        for own, side in zip(union.rows, sides, strict=True)
    ]

    def taken(values: Any, index: int) -> pd.Series:
        return pd.Series(pd.array(values).take(rows[index], allow_fill=True))

    table: list[pd.Series] = []
    for ours, theirs in zip(*found.key.names, strict=True):
        texts = [
            taken(pd.arrays.ArrowExtensionArray(Column(sides[index].frame[name]).texts), index)
            for index, name in enumerate((ours, theirs))
        ]
        table.append(texts[0].fillna(texts[1]).rename(ours))
    table.append(pd.Series(pd.array(names, dtype="str").take(codes[entries]), name="difference"))
    table.append(pd.Series(influence[order] + 0.0, name="influence"))
    for field in ("row", "label", "score", "weight"):
        for index, side in enumerate(sides):
            if (values := side.listed(field)) is not None:
                table.append(taken(values, index).rename(f"{side.which}_{field}"))
    return pd.concat(table, axis=1)


def _influence(found: InMemory, entries: Ints) -> Floats:
    """About how far each entry's difference alone moves average precision, as seen from both files."""
    union, weighted = found.union, found.definition.weights
    parts = union.parts[entries]
    is_second_only = np.isin(parts, (ONLY_SECOND, SURPLUS_SECOND))
    before, after = union.first.take(entries), union.second.take(entries)
    is_matched = (parts == MATCHED).reshape(-1, *[1] * (before.scores.ndim - 1))
    carried = (
        replace(after, scores=np.where(is_matched, found.scales.to_first(after.scores), before.scores)),
        replace(before, scores=np.where(is_matched, found.scales.to_second(before.scores), after.scores)),
    )
    total = np.zeros(len(entries))
    for side, old, new in zip(found.key.sides, (before, carried[1]), (carried[0], after), strict=True):
        gained, lost = _sway(side.data, new, weighted), _sway(side.data, old, weighted)
        total += gained * (is_second_only | (parts == MATCHED)) - lost * ~is_second_only
    return total / 2


def _sway(whole: Evaluation, rows: Evaluation, weighted: bool) -> Floats:
    """The slope of the whole's average precision in each row's weight, times that weight."""
    if whole.shape != "binary":
        each = [_sway(whole.one_class(i), rows.one_class(i), weighted) for i in range(len(whole.classes))]
        return np.asarray(np.mean(each, axis=0))
    ranking, tally = whole.ranking(weighted), whole.tally(weighted)
    if not ranking.positive.total:
        return np.zeros(len(rows.labels))
    places = np.searchsorted(ranking.keys()[0], rows.scores, "right")
    flagged = tally.found + tally.above + tally.tied

    def below(heights: Floats) -> Floats:
        """Summed over the positives that each row ties with or outranks."""
        return np.append(0, np.cumsum((tally.hits * heights / flagged)[::-1]))[places]

    sway, scores = -below(tally.precision), rows.scores[rows.labels]
    found, half = ranking.positive.at_least(scores), tally.hits.min() / 2
    own = ratio(found + half, found + half + ranking.negative.at_least(scores))
    value = (tally.hits * tally.precision).sum() / tally.positives
    sway[rows.labels] += below(np.ones(1))[rows.labels] + own - value
    mass = rows.mass(weighted)
    return np.asarray(sway * (1.0 if mass is None else mass) / tally.positives)
