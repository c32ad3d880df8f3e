"""The figures that a source shows beside a number: whether some rows give them, and what that proves."""

import math

import numpy as np

from whichauc.compute.confusion import Confusion
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.explain.observed import FIGURE_SLACK, Observed, figure
from whichauc.model.claim import Number
from whichauc.model.definition import Definition

COUNTS = ("rows", "positives", "prevalence")
_AT_A_CUT = ("precision", "recall", "f1")
# What rows that we do not have would count: as many as ours, a few more or fewer, any number, a round number,
# or a usual share of ours. These add up to 1.
_SAME, _CLOSE, _ANY, _ROUND, _SHARE = 0.4, 0.15, 0.25, 0.1, 0.1
_USUAL_SHARES = (*(tenths / 10 for tenths in range(1, 10)), 0.25, 0.75, 0.05, 0.01, 1 / 3, 1 / 8, 2)
# Round counts lie within a factor of about 100 of ours. By their digits: their share, and how many there are.
_ROUND_COUNTS = {"1, 2 or 5": (0.8, 6), "one digit": (0.1, 12), "two digits": (0.1, 160)}


def in_rows(name: str, data: Evaluation, weighted: bool) -> float | None:
    """The figure on these rows; precision, recall and F1 at a cut of one half."""
    if name in ("rows", "positives"):
        return data.rows if name == "rows" else data.positives
    if name == "prevalence":
        return data.prevalence(False)
    if name == "roc_auc":
        average = "binary" if data.shape == "binary" else "macro"
        try:
            return evaluate(Definition(area="roc").but(weights=weighted, average=average), data).measured
        except NotTried:
            return None
    if data.shape != "binary" or not data.is_probability or not data.positives:
        return None
    if name != "log_loss":
        return float(Confusion.at(data.ranking(weighted), np.array([0.5 - data.shift])).metric(name)[0])
    if data.detail == "cells":
        return None
    right = np.where(data.labels, data.scores + data.shift, 1 - data.scores - data.shift)
    return float(np.average(-np.log(np.maximum(right, np.finfo(float).eps)), weights=data.mass(weighted)))


def agrees(number: Number, name: str, data: Evaluation, weighted: bool) -> bool | None:
    """None when these rows cannot say."""
    value, unit = figure(number, name)
    if math.isnan(value) and name not in ("rows", "positives"):
        return None
    if name in COUNTS:
        alone = number.model_copy(update={other: None for other in COUNTS if other != name})
        return Observed.of([alone.displayed], [alone]).are_counts_of(0, data)
    if name in _AT_A_CUT:
        return _some_cut_fits(number, data, weighted)
    found = in_rows(name, data, weighted)
    return None if found is None else abs(found - value) <= unit / 2 + FIGURE_SLACK


def _some_cut_fits(number: Number, data: Evaluation, weighted: bool) -> bool | None:
    """The source's threshold is not known, so any may give its precision, recall and F1, but all at once."""
    if data.shape != "binary" or data.detail == "cells":
        return None
    ranking = data.ranking(weighted)
    found = Confusion(*ranking.running(ranking.levels), ranking.positive.total, ranking.negative.total)
    shown = {name: figure(number, name) for name in _AT_A_CUT if name in number.beside}
    misses = [
        np.abs(found.metric(name) - value) > unit / 2 + FIGURE_SLACK for name, (value, unit) in shown.items()
    ]
    return not np.logical_or.reduce(misses).all()


def shown_prevalence(number: Number, data: Evaluation | None) -> float | None:
    """As stated, or from the counts. With the rows alone, the positives are taken to be ours."""
    if "prevalence" in number.beside:
        return figure(number, "prevalence")[0]
    rows, positives = number.count("rows"), number.count("positives")
    if not (rows and rows[0] and data):
        return None
    return (positives[0] if positives else data.positives) / rows[0]


def others_agree(number: Number, data: Evaluation, weighted: bool) -> bool | None:
    found = {agrees(number, name, data, weighted) for name in number.beside if name not in COUNTS}
    return False if False in found else True if found == {True} else None


def sharpest_other(number: Number) -> float | None:
    """The last digit of the most telling figure that is no count. As they move together, one counts."""
    at_a_cut = [figure(number, name)[1] for name in _AT_A_CUT if name in number.beside]
    # The first of those only says where the threshold is.
    units = [figure(number, name)[1] for name in ("roc_auc", "log_loss") if name in number.beside]
    units += [max(at_a_cut)] if len(at_a_cut) > 1 else []
    return min((unit for unit in units if not math.isnan(unit)), default=None)


def likelihood_of_counts(number: Number, data: Evaluation, are_ours: bool) -> float:
    """That rows which we do not have would show these counts."""
    if are_ours:
        return _SAME if number.beside.keys() & set(COUNTS) else 1.0
    rows, positives = number.count("rows"), number.count("positives")
    chance = 1.0
    if first := rows or positives:
        chance = likelihood_of_count(first, data.rows if rows else data.positives)
    spread = 2.5 * math.sqrt(max(data.positives, 1))
    if rows and positives:
        # Few rows changed leave the positives nearly as they were.
        changed = min(abs(rows[0] - data.rows) / data.rows, 1.0) or 1.0
        return chance * min((positives[1] - positives[0] + 1) / (spread * math.sqrt(changed)), 1.0)
    if "prevalence" in number.beside and not (rows and positives):
        return chance * min(figure(number, "prevalence")[1] * data.rows / spread, 1.0)
    return chance


def likelihood_of_count(shown: tuple[int, int], ours: int) -> float:
    low, high = shown
    if low <= ours <= high:
        return _SAME
    distance, width = min(abs(low - ours), abs(high - ours)), high - low + 1
    close = _CLOSE / (2 * distance * math.log(2 * ours + 2)) if distance <= ours else 0.0
    # Four in five are fewer than ours, and the rest thin out.
    anywhere = _ANY * (0.8 / ours if low < ours else 0.2 * max(ours, 1) / low**2)
    # A share is rounded either way.
    shares = sum(abs(low - ours * each) < 1 for each in _USUAL_SHARES) / (2 * len(_USUAL_SHARES))
    return min(width * (close + anywhere) + _SHARE * shares + _ROUND * _roundness(low), 1.0)


def _roundness(count: int) -> float:
    digits = str(count).rstrip("0")
    if count < 100 or len(digits) > 2:
        return 0.0
    form = "1, 2 or 5" if digits in ("1", "2", "5") else "one digit" if len(digits) == 1 else "two digits"
    share, members = _ROUND_COUNTS[form]
    return share / members
