"""Whether the labels of a set's last days have not all arrived."""

import math

import numpy as np

from whichauc.compute.arrays import Bools, ratio
from whichauc.reconcile.unpaired.sets import CaseSet

# In standard errors, which allows for trying every number of days.
_SURE = 4.0
# The last days must lack at least this share of their positives.
_LEAST_LACK = 0.15


def late_days(cases: CaseSet) -> int | None:
    """Then positives get rarer towards the end, but high scores do not."""
    if cases.days is None or cases.data.shape != "binary":
        return None
    known = ~np.isnan(cases.days)
    back = (np.nanmax(cases.days) - cases.days[known]).astype(np.int64)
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
    return days if _scores_stay(cases, known & (cases.days > np.nanmax(cases.days) - days), late) else None


def _scores_stay(cases: CaseSet, is_late: Bools, share: float) -> bool:
    """Whether as many late rows score high as before, and not as few as their positives would give."""
    scores, labels = cases.data.scores, cases.data.labels
    is_high = scores >= np.quantile(scores[labels], 0.4)

    def high(rows: Bools) -> float:
        return float(cases.counts @ (rows & is_high) / (cases.counts @ rows))

    with_fewer = share * high(~is_late & labels) + (1 - share) * high(~is_late & ~labels)
    return abs(high(is_late) - high(~is_late)) < abs(high(is_late) - with_fewer)
