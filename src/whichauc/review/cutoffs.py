"""Thresholds as people type them."""

from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation

_DOWNWARDS = [Context(digits, ROUND_FLOOR) for digits in range(1, 17)]


def cutoffs(data: Evaluation, weighted: bool, levels: Floats) -> list[str]:
    """For each of these scores, the shortest threshold that flags it and no lower one."""
    every = data.ranking(weighted).levels[::-1]
    places = np.searchsorted(every, levels)
    # A summary does not know how close the next score is.
    below = levels if data.detail == "cells" else np.where(places > 0, every[places - 1], -np.inf)
    cuts = map(_shortest, levels.tolist(), below.tolist())
    return [as_text(-cut if data.negated else cut) for cut in cuts]


def as_text(cut: float) -> str:
    return repr(cut + 0.0).removesuffix(".0")


def _shortest(score: float, below: float) -> float:
    exact = Decimal(repr(score))
    for context in _DOWNWARDS:
        cut = float(context.plus(exact))
        if cut > below or cut == score:
            return cut
    return score
