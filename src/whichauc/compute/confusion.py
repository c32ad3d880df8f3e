"""The four counts at one cut, and the metrics that follow from them."""

import math
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any, NamedTuple

import numpy as np

from whichauc.compute.arrays import Bools, Floats, ratio
from whichauc.compute.evaluation import Evaluation, with_scores
from whichauc.compute.tally import Ranking
from whichauc.errors import NotTried
from whichauc.model.definition import Definition

_DOWNWARDS = [Context(digits, ROUND_FLOOR) for digits in range(1, 17)]
_OF_NOTHING = {"0": 0.0, "1": 1.0, "skip": math.nan}


class Confusion(NamedTuple):
    """Numbers, or arrays with an entry for each threshold, group or resample."""

    tp: Any
    fp: Any
    positives: Any
    negatives: Any

    @classmethod
    def at(cls, ranking: Ranking, cuts: Any) -> "Confusion":
        positive, negative = ranking.positive, ranking.negative
        return cls(positive.at_least(cuts), negative.at_least(cuts), positive.total, negative.total)

    @classmethod
    def at_every_score(cls, ranking: Ranking) -> "Confusion":
        tp, fp = ranking.running(ranking.levels)
        return cls(tp[1:-1], fp[1:-1], ranking.positive.total, ranking.negative.total)

    def metric(self, name: str, zero_division: str = "0") -> Floats:
        tp, fp, positives, negatives = self
        rows = positives + negatives
        if name == "accuracy":
            return ratio(tp + negatives - fp, rows, math.nan)
        if name == "lift":
            return ratio(tp * rows, (tp + fp) * positives, math.nan)
        divisor = (
            tp + fp if name == "precision" else positives if name == "recall" else (tp + fp + positives) / 2
        )
        return ratio(tp, divisor, _OF_NOTHING[zero_division])

    def in_a_mean(self, definition: Definition) -> Floats:
        """NaN for a part with neither positives nor flags, if the definition leaves those out."""
        values = self.metric(definition.area, definition.zero_division)
        is_skipped = definition.empty == "skip" and definition.area != "accuracy"
        return np.where(is_skipped & (self.positives + self.fp == 0), np.nan, values)


def cut_of(definition: Definition, data: Evaluation) -> float:
    """The lowest of our scores that is flagged."""
    threshold = 0.5 if definition.threshold is None else definition.threshold
    if data.detail == "cells" and threshold not in (0, 0.5):
        raise NotTried("need every score")
    cut = data.signed(threshold)
    return math.nextafter(cut, math.inf) if definition.strict else cut


def flagged(definition: Definition, data: Evaluation) -> Bools:
    if data.shape == "multiclass" and definition.threshold is None:
        if data.detail != "rows":
            raise NotTried("need each row, in its original order")
        return np.asarray(data.scores.argmax(axis=1)[:, None] == np.arange(len(data.classes)))
    return data.scores >= cut_of(definition, data)


def decided(definition: Definition, data: Evaluation) -> tuple[Definition, Evaluation]:
    """With scores of 0 and 1, and for a mean over the classes of binary data with a column for each."""
    both = data.shape == "binary" and definition.average != "binary"

    def hard() -> Evaluation:
        flags = flagged(definition, data)
        if not both:
            return with_scores(data, flags * 1.0)
        labels, scores = np.column_stack([~data.labels, data.labels]), np.column_stack([~flags, flags]) * 1.0
        return with_scores(data, scores, labels=labels, shape="multiclass", classes=("negative", "positive"))

    key = "decided", definition.threshold, definition.strict, both
    return definition.but(threshold=0.5, strict=False), data.remember(key, hard)


def shortest_cut(score: float, below: float) -> float:
    """The threshold with the fewest digits that flags this score, and not the one below."""
    exact = Decimal(repr(score))
    for context in _DOWNWARDS:
        cut = float(context.plus(exact))
        if cut > below or cut == score:
            return cut
    return score
