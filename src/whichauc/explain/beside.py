"""The figures that a source shows beside a number: whether some rows give them, and what that proves."""

import math

import numpy as np

from whichauc.compute.arrays import Floats, ratio
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError, NotTried
from whichauc.model.claim import Number, as_written
from whichauc.model.definition import Definition

COUNTS = ("rows", "positives", "prevalence")
_AT_A_CUT = ("precision", "recall", "f1")
_SLACK = 1e-6
# What rows that we do not have would count: the same, a round number or share, a few more or fewer, or any.
# The last is generous, since thousands of searched rules make some count fit by luck.
_SAME, _ROUND, _CLOSE, _ANY = 0.4, 0.02, 0.2, 1.0


def _shown(number: Number, name: str) -> tuple[float, float]:
    """A figure that is not a count, and the size of its last digit."""
    try:
        digits, has_sign = as_written(number.beside[name])
    except InputError:
        return math.nan, math.nan
    if has_sign or (digits > 1 and name != "log_loss"):
        digits = digits.scaleb(-2)
    return float(digits), 10.0 ** min(int(digits.as_tuple().exponent), -1)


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
        return float(_at_cuts(data, weighted, np.array([0.5 - data.shift]))[name][0])
    if data.detail == "cells":
        return None
    right = np.where(data.labels, data.scores + data.shift, 1 - data.scores - data.shift)
    return float(np.average(-np.log(np.maximum(right, np.finfo(float).eps)), weights=data.mass(weighted)))


def _at_cuts(data: Evaluation, weighted: bool, cuts: Floats) -> dict[str, Floats]:
    true, false = (side[1:-1] for side in data.ranking(weighted).running(cuts))
    positives = data.ranking(weighted).positive.total
    return {
        "precision": ratio(true, true + false),
        "recall": ratio(true, positives),
        "f1": ratio(2 * true, true + false + positives),
    }


def agrees(number: Number, name: str, data: Evaluation, weighted: bool) -> bool | None:
    """None when these rows cannot say."""
    if name in ("rows", "positives"):
        low, high = number.count(name) or (0, 0)
        return low <= (data.rows if name == "rows" else data.positives) <= high
    value, unit = _shown(number, name)
    if math.isnan(value):
        return None
    if name in _AT_A_CUT:
        return _some_cut_fits(number, data, weighted)
    found = [in_rows(name, data, weighted), *[data.prevalence(weighted)] * (name == "prevalence")]
    known = [each for each in found if each is not None]
    return any(abs(each - value) <= unit / 2 + _SLACK for each in known) if known else None


def _some_cut_fits(number: Number, data: Evaluation, weighted: bool) -> bool | None:
    """The source's threshold is not known, so any may give its precision, recall and F1, but all at once."""
    if data.shape != "binary" or data.detail == "cells":
        return None
    found = _at_cuts(data, weighted, np.append(np.inf, data.ranking(weighted).levels))
    shown = {name: _shown(number, name) for name in _AT_A_CUT if name in number.beside}
    misses = [np.abs(found[name] - value) > unit / 2 + _SLACK for name, (value, unit) in shown.items()]
    return not np.logical_or.reduce(misses).all()


def shown_prevalence(number: Number, data: Evaluation | None) -> float | None:
    """As stated, or from the counts. With the rows alone, the positives are taken to be ours."""
    if "prevalence" in number.beside:
        return _shown(number, "prevalence")[0]
    rows, positives = number.count("rows"), number.count("positives")
    if not (rows and rows[0] and data):
        return None
    return (positives[0] if positives else data.positives) / rows[0]


def counts_agree(number: Number, data: Evaluation) -> bool:
    weighted = data.weights is not None
    return all(agrees(number, name, data, weighted) is not False for name in COUNTS if name in number.beside)


def others_agree(number: Number, data: Evaluation, weighted: bool) -> bool | None:
    found = {agrees(number, name, data, weighted) for name in number.beside if name not in COUNTS}
    return False if False in found else True if found == {True} else None


def sharpest_other(number: Number) -> float | None:
    """The last digit of the most telling figure that is no count. As they move together, one counts."""
    at_a_cut = [_shown(number, name)[1] for name in _AT_A_CUT if name in number.beside]
    # The first of those only says where the threshold is.
    units = [_shown(number, name)[1] for name in ("roc_auc", "log_loss") if name in number.beside]
    units += [max(at_a_cut)] if len(at_a_cut) > 1 else []
    return min((unit for unit in units if not math.isnan(unit)), default=None)


def chance_of_counts(number: Number, data: Evaluation) -> float:
    """That rows which we do not have would show these counts."""
    if counts_agree(number, data):
        return _SAME if number.beside.keys() & set(COUNTS) else 1.0
    rows, positives = number.count("rows"), number.count("positives")
    chance = 1.0
    if first := rows or positives:
        chance = _chance_of_count(first, data.rows if rows else data.positives)
    spread = 2.5 * math.sqrt(max(data.positives, 1))
    if rows and positives:
        # Few rows changed leave the positives nearly as they were.
        changed = min(abs(rows[0] - data.rows) / data.rows, 1.0) or 1.0
        return chance * min((positives[1] - positives[0] + 1) / (spread * math.sqrt(changed)), 1.0)
    if "prevalence" in number.beside and not (rows and positives):
        return chance * min(_shown(number, "prevalence")[1] * data.rows / spread, 1.0)
    return chance


def _chance_of_count(shown: tuple[int, int], ours: int) -> float:
    low, high = shown
    if low <= ours <= high:
        return _SAME
    distance, width = min(abs(low - ours), abs(high - ours)), high - low + 1
    scattered = width * (_CLOSE / distance / math.log(ours + 2) + _ANY / max(low, ours))
    shares = (*(tenths / 10 for tenths in range(1, 10)), 0.25, 0.75, 0.05, 0.01, 1 / 3, 1 / 8, 2)
    is_round = len(str(low).rstrip("0")) <= 2 < len(str(low)) or any(
        abs(low - ours * each) <= 1 for each in shares
    )
    return min(scattered + _ROUND * is_round, 1.0)
