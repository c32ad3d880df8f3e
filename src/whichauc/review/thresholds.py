"""The table of thresholds, and the point that a rule chooses from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.compute.confusion import shortest_cut
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.config import PointRule
from whichauc.model.review import OperatingPoint, Point, PointKind

_SLACK = 1e-12


@dataclass(frozen=True)
class ThresholdTable:
    """Row 0 flags nothing; each later row flags one more distinct score."""

    data: Evaluation
    levels: Floats  # descending, in the sign that ranks positives first; NaN in row 0
    tp: Floats
    fp: Floats
    beta: float

    @classmethod
    def of(cls, data: Evaluation, beta: float = 1.0) -> "ThresholdTable":
        if data.shape != "binary":
            raise InputError(
                "An operating point needs binary data. Choose one class with --score and --positive."
            )
        ranking = data.ranking(data.weights is not None)
        tp, fp = (side[:-1] for side in ranking.running(ranking.levels))
        return cls(data, np.append(np.nan, ranking.levels), tp, fp, beta)

    def columns(self, rows: Ints | slice = slice(None)) -> dict[str, Floats]:
        """NaN marks a ratio that is undefined."""
        tp, fp, square = self.tp[rows], self.fp[rows], self.beta**2
        tn, fn = self.fp[-1] - fp, self.tp[-1] - tp
        return {
            "threshold": self.levels[rows] * (-1 if self.data.negated else 1) + 0.0,
            "tp": tp,
            "fp": fp,
            "tn": tn,
            "fn": fn,
            "precision": ratio(tp, tp + fp, np.nan),
            "recall": ratio(tp, self.tp[-1], np.nan),
            "f_beta": ratio((1 + square) * tp, (1 + square) * tp + square * fn + fp, np.nan),
            "accuracy": ratio(tp + tn, self.tp[-1] + self.fp[-1]),
            "specificity": ratio(tn, self.fp[-1], np.nan),
        }

    def points(self, rows: Ints) -> Iterator[Point]:
        columns = self.columns(rows)
        texts = cutoffs(self.data, self.data.weights is not None, np.nan_to_num(self.levels[rows]))
        for row, text in zip(np.column_stack(list(columns.values())).tolist(), texts, strict=True):
            cells = {name: cell if cell == cell else None for name, cell in zip(columns, row, strict=True)}
            yield Point.model_validate({**cells, "cutoff": None if cells["threshold"] is None else text})

    def point(self, row: int) -> Point:
        return next(self.points(np.array([row])))

    def best(self, goal: str, allowed: Bools | None = None) -> int:
        """The allowed row with the highest value in a column; of equals, the one that flags fewest."""
        rows = np.flatnonzero(np.diff(self.tp) > 0) + 1  # a row that adds only negatives never wins
        rows = rows if allowed is None else rows[allowed[rows]]
        return int(rows[_first_best(self.columns(rows)[goal])]) if len(rows) else 0


def _first_best(values: Floats) -> int:
    values = np.nan_to_num(values, nan=-np.inf)
    return int(np.argmax(values >= values.max() - _SLACK * abs(values.max())))


def operating_point(table: ThresholdTable, rule: PointRule, model: str | None = None) -> OperatingPoint:
    data, flagged = table.data, table.tp + table.fp
    scale = rule.volume / flagged[-1] if rule.volume else 1.0
    row, words, met = _choose(table, rule, flagged * scale)
    selected = table.point(row)
    if rule.threshold is not None:
        selected = selected.model_copy(
            update={"threshold": rule.threshold, "cutoff": as_text(rule.threshold)}
        )
    short = (
        rule.capacity is not None
        and row + 1 < len(flagged)
        and flagged[row] * scale < rule.capacity * (1 - _SLACK)
    )
    notes = (
        ("Lower scores are positive: rows at or below the threshold are flagged.",) if data.negated else ()
    )
    kind, target = _kind(rule)
    return OperatingPoint(
        rule=words,
        met=met,
        beta=rule.beta,
        selected=selected,
        next_larger=table.point(row + 1) if short else None,
        scale=scale,
        capacity=rule.capacity,
        volume=rule.volume,
        cost=None
        if rule.cost_fp is None
        else (rule.cost_fp * selected.fp + (rule.cost_fn or 0) * selected.fn) * scale,
        weighted=data.weights is not None,
        notes=notes,
        kind=kind,
        target=target,
        cost_fp=rule.cost_fp,
        cost_fn=rule.cost_fn,
        model=model,
    )


def _kind(rule: PointRule) -> tuple[PointKind, float | None]:
    for kind in get_args(PointKind):
        if (target := getattr(rule, kind, None)) is not None:
            return kind, target
    return "f_beta" if rule.cost_fp is None else "cost", None


def _choose(table: ThresholdTable, rule: PointRule, flagged: Floats) -> tuple[int, str, bool]:
    """The row, the rule in words, and whether the row satisfies it."""
    positives = table.tp[-1]
    if rule.threshold is not None:
        cut = -rule.threshold if table.data.negated else rule.threshold
        return int((table.levels[1:] >= cut).sum()), f"the fixed threshold {as_text(rule.threshold)}", True
    if rule.capacity is not None:
        words = f"a capacity of {rule.capacity:,.10g}" + (
            f" out of {rule.volume:,.10g} cases" if rule.volume else ""
        )
        return int((flagged <= rule.capacity * (1 + _SLACK)).sum()) - 1, words, True
    if rule.cost_fp is not None and rule.cost_fn is not None:
        words = f"least cost, at {rule.cost_fp:g} per false alarm and {rule.cost_fn:g} per miss"
        return _first_best(-(rule.cost_fp * table.fp + rule.cost_fn * (positives - table.tp))), words, True
    if rule.min_recall is not None:
        row = table.best("precision", table.tp >= rule.min_recall * positives * (1 - _SLACK))
        return row, f"the best precision with recall of at least {rule.min_recall:g}", row > 0
    precision = ratio(table.tp, table.tp + table.fp)
    if rule.min_precision is not None:
        row = table.best("recall", precision >= rule.min_precision - _SLACK)
        return (
            row or table.best("precision"),
            f"the best recall with precision of at least {rule.min_precision:g}",
            row > 0,
        )
    if rule.precision_weight is not None:
        share = rule.precision_weight
        words = f"the best mix of {share:.0%} precision and {1 - share:.0%} recall"
        return (
            _first_best(share * precision + (1 - share) * ratio(table.tp, positives)),
            words,
            bool(positives),
        )
    return table.best("f_beta"), f"the best F{rule.beta:g}", bool(positives)


def cutoffs(data: Evaluation, weighted: bool, levels: Floats) -> list[str]:
    """For each of these scores, the shortest threshold that flags it and no lower one."""
    every = data.ranking(weighted).levels[::-1]
    places = np.searchsorted(every, levels)
    # A summary does not know how close the next score is.
    below = levels if data.detail == "cells" else np.where(places > 0, every[places - 1], -np.inf)
    cuts = map(shortest_cut, levels.tolist(), below.tolist())
    return [as_text(data.signed(cut)) for cut in cuts]


def as_text(cut: float) -> str:
    return repr(cut + 0.0).removesuffix(".0")
