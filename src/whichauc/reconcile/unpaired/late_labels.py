"""Whether the labels of a set's last days have not all arrived."""

import math

import numpy as np

from whichauc.compute.arrays import ratio
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.reconcile.unpaired.sets import CaseSet, Sets

# In standard errors, which allows for trying every number of days.
_SURE = 4.0
# The last days must lack at least this share of their positives.
_LEAST_LACK = 0.15
# Older days count as one.
_MOST_DAYS = 1000


def late_days(cases: CaseSet) -> int | None:
    """Then positives get rarer towards the end, but high scores do not."""
    if cases.days is None or cases.data.shape != "binary":
        return None
    known = ~np.isnan(cases.days)
    back = np.minimum(np.nanmax(cases.days) - cases.days[known], _MOST_DAYS).astype(np.int64)
    rows, positives = (np.bincount(back, own[known]) for own in (cases.counts, cases.positives))
    lengths = np.arange(1, min(2 * len(rows) // 3, 365) + 1)[:, None]
    share = positives.sum() / rows.sum()
    if not len(lengths) or not 0 < share < 1:
        return None
    # The lack is the same on all those days, or grows towards the last.
    ramps = np.clip(1 - np.arange(len(rows)) / lengths, 0, None)
    shapes = np.vstack([ramps > 0, ramps])
    shapes -= (shapes @ rows / rows.sum())[:, None]
    lacks = ratio(shapes @ (share * rows - positives), np.sqrt(share * (1 - share) * (shapes**2 @ rows)))
    days = int(lacks.argmax()) % len(lengths) + 1
    before, late = (positives[part].sum() / rows[part].sum() for part in (slice(days, None), slice(days)))
    # Days differ by more than luck, as weekends do.
    deviations = ratio((positives - before * rows)[days:] ** 2, before * (1 - before) * rows[days:])
    spread = math.sqrt(max(deviations.sum() / max(np.count_nonzero(rows[days:]) - 1, 1), 1.0))
    if lacks.max() < _SURE * spread or late > (1 - _LEAST_LACK) * before:
        return None
    is_late = known & (cases.days > np.nanmax(cases.days) - days)
    data = cases.data
    return days if _scores_stay(data.take(~is_late), data.take(is_late)) else None


def lacks_positives(sets: Sets, fall: float) -> bool:
    """Whether the second set looks like the first with some positives, of any score, taken for negatives."""
    first, second = (each.data for each in sets)
    if first.shape != "binary" or second.prevalence(False) > (1 - _LEAST_LACK) * first.prevalence(False):
        return False
    # That scales every precision, and so the area, by the share of them that is kept.
    ours, theirs = (evaluate(Definition(area="step"), each).value for each in (first, second))
    if abs(theirs - ours * second.prevalence(False) / first.prevalence(False)) > abs(fall) / 3:
        return False
    (recall, _), (later, _) = (_high_shares(each, first) for each in (first, second))
    return later > recall - 0.02 - 1 / math.sqrt(second.positives) and _scores_stay(first, second)


def _scores_stay(before: Evaluation, after: Evaluation) -> bool:
    """Whether as many rows score high as before, and not as few as their share of positives would give."""
    ours, theirs = _high_shares(before, before), _high_shares(after, before)

    def mixed(shares: tuple[float, float], data: Evaluation) -> float:
        return shares[1] + data.prevalence(False) * (shares[0] - shares[1])

    found = mixed(theirs, after)
    return abs(found - mixed(ours, before)) < abs(found - mixed(ours, after))


def _high_shares(data: Evaluation, reference: Evaluation) -> tuple[float, float]:
    """Of the positives and of the negatives: those that score as most of the reference's positives do."""
    cut, ranking = np.quantile(reference.scores[reference.labels], [0.4]), data.ranking()
    true, false = (
        float(ratio(side.at_least(cut)[0], side.total)) for side in (ranking.positive, ranking.negative)
    )
    return true, false
