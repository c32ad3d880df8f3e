"""How the scores or the weights of matched rows changed: by one law, by several, or by none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whichauc.compute.arrays import Bools, Floats, Ints, run_starts
from whichauc.model.diff import How, Which
from whichauc.reconcile.effects import Scales
from whichauc.reconcile.laws import FLOAT_NOISE, Blur, Law, best_law, same

SAMPLE = 2000
_MOST_LAWS = 4
# Files share a scale if this share of their distinct pairs of values agree.
_SAME_SCALE = 0.1


@dataclass(frozen=True, eq=False)
class Found:
    how: How
    rows: Bools
    # The rows in which this change would have shown.
    could: Bools
    amounts: tuple[float, ...] = ()
    side: Which = "second"


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The first file's scores in some order, and each matched row's place among them."""

    scores: Floats
    places: Ints


def distinct_pairs(first: Floats, second: Floats, rows: Ints | None = None) -> tuple[Floats, Floats]:
    """A sample in random order. Rows that tie in both files count once, being no further evidence."""
    rows = np.arange(len(first)) if rows is None else rows
    rows = np.random.default_rng(0).choice(rows, min(len(rows), 4 * SAMPLE), replace=False)
    pairs = pd.unique(first[rows] + 1j * second[rows])[:SAMPLE]
    return pairs.real.copy(), pairs.imag.copy()


def rank_correlation(first: Floats, second: Floats) -> float:
    step = len(first) // 20_000 + 1
    ranks = [pd.Series(values[::step]).rank().to_numpy() for values in (first, second)]
    return float(np.asarray(np.corrcoef(ranks))[0, 1]) if all(np.ptp(each) for each in ranks) else 0.0


def share_a_scale(first: Floats, second: Floats) -> bool:
    if not len(first):
        return True
    ours, theirs = distinct_pairs(first, second)
    # A handful of values, such as weights of 1 and 2, look far more rounded than they are.
    reach = Blur.of(ours)(ours) + Blur.of(theirs)(theirs) if len(ours) > 20 else 0.0
    return bool(np.mean(same(ours, theirs) | (np.abs(ours - theirs) < reach)) >= _SAME_SCALE)


def score_scales(first: Floats, second: Floats) -> Scales:
    if share_a_scale(first, second):
        return Scales()
    return Scales.by_rank(first, second, reverse=rank_correlation(first, second) < -0.5)


def weight_scales(first: Floats, second: Floats) -> Scales:
    both = (first > 0) & (second > 0)
    if not both.any() or same(first, second).mean() >= 0.5:
        return Scales()
    return Scales.by_factor(float(second[both].sum() / first[both].sum()))


def changes(first: Floats, second: Floats, changed: Bools, orders: Sequence[Neighbours] = ()) -> list[Found]:
    """Each changed row belongs to exactly one of them."""
    found: list[Found] = []
    rest = changed
    while rest.any() and len(found) < _MOST_LAWS:
        part = _moved(first, second, rest, orders) or _by_law(first, second, rest)
        if not part:
            break
        found.append(part)
        rest = rest & ~part.rows
    everyone = np.ones(len(first), dtype=bool)
    if rest.any() and (furthest := float(np.abs(first - second)[rest].max())) <= 1e-3 * np.ptp(first):
        return [*found, Found("slight", rest, everyone, (furthest,))]
    is_told = len(found) == 1 and not rest.any()
    if not is_told and changed.mean() > 0.5 and (kept := _order_kept(first, second, changed, everyone)):
        return [kept]
    if rest.any():
        found.append(_order_kept(first, second, rest, rest) or _lawless(first, second, rest))
    return found


def _by_law(first: Floats, second: Floats, rest: Bools) -> Found | None:
    law = best_law(*distinct_pairs(first, second, np.flatnonzero(rest))) or _one_step(first, second, rest)
    if not law:
        return None
    holds = law.holds(first, second)
    rows, (original, altered) = holds & rest, (first, second)[:: 1 if law.side == "second" else -1]
    could = rows | ~(law.shows(altered) if law.shows else holds)
    is_clipped = law.how == "default" and any(
        not (beyond ^ rows).any() and (could & ~beyond).any()
        for beyond in (original > law.amounts[0], original < law.amounts[0])
    )
    return Found("clipped" if is_clipped else law.how, rows, could, law.amounts, law.side)


def _one_step(first: Floats, second: Floats, rest: Bools) -> Law | None:
    """Values too few for a formula may still have all become the same one."""
    values = second[rest]
    if len(values) < 2 or np.ptp(values):
        return None
    return Law("default", (float(values[0]),), lambda _, found: np.where(found == values[0], 0.0, np.inf))


def _moved(first: Floats, second: Floats, rest: Bools, orders: Sequence[Neighbours]) -> Found | None:
    """Scores that are right, but stand beside another row's key."""
    rows, everyone = np.flatnonzero(rest), np.ones(len(first), dtype=bool)
    some = rows[:: len(rows) // 200 + 1]
    if not orders or len(rows) < 2 or len(np.unique(second[some])) < min(len(rows), 3):
        return None
    for order in orders:
        for shift in _shifts(order, second, some):
            places = (order.places - shift) % len(order.scores)
            fits = same(order.scores[places], second)
            if len(rows) >= 10 and fits[rows].mean() >= 0.9:
                # What is left stands at the file's end, or beside a row that only one file has.
                return Found("shifted", rest, rest | ~fits, (shift,))
    known, theirs = np.sort(orders[0].scores), np.sort(second[rows])
    # Scores drawn afresh, even from the very same values, would outnumber the first file's here and there.
    by_chance = _unaccounted(np.sort(np.random.default_rng(0).choice(theirs, len(theirs))), known)
    is_reused = by_chance >= 20 and _unaccounted(theirs, known) <= 0.2 * by_chance
    return (
        Found("shuffled", rest, everyone) if is_reused or same(np.sort(first[rows]), theirs).all() else None
    )


def _shifts(order: Neighbours, second: Floats, some: Ints) -> Iterator[int]:
    """The shifts that fit most of these rows: by a few places, or to where one of their scores stands."""
    size, middle = len(order.scores), some[len(some) // 2]
    far = order.places[middle] - np.flatnonzero(same(order.scores, second[middle]))[:20]
    for shift in (1, -1, 2, -2, 3, -3, *((far + size // 2) % size - size // 2).tolist()):
        if same(order.scores[(order.places[some] - shift) % size], second[some]).mean() >= 0.8:
            yield shift


def _unaccounted(values: Floats, known: Floats) -> int:
    """How many values are left once each known one has accounted for one. Both are ascending."""
    starts = run_starts(values)
    distinct, counts = values[starts], np.diff(starts, append=len(values))
    noise = FLOAT_NOISE * np.abs(distinct)
    available = np.searchsorted(known, distinct + noise, "right") - np.searchsorted(known, distinct - noise)
    return int(np.maximum(counts - available, 0).sum())


def _order_kept(first: Floats, second: Floats, rows: Bools, among: Bools) -> Found | None:
    """If no two of the rows `among` have changed places. Its amount is the distinct values that it lost."""
    ours, theirs = first[among], second[among]
    sample = distinct_pairs(ours, theirs)
    for how, sign in (("monotone", 1), ("reversed", -1)):
        if len(sample[0]) >= 7 and _rises(sample[0], sign * sample[1]) and _rises(ours, sign * theirs):
            lost = len(np.unique(ours)) - len(np.unique(theirs))
            return Found("monotone" if how == "monotone" else "reversed", rows, np.ones_like(rows), (lost,))
    return None


def _rises(first: Floats, second: Floats) -> bool:
    order = np.argsort(first)
    ours, theirs = first[order], second[order]
    starts = run_starts(ours)
    return bool((np.maximum.reduceat(theirs, starts)[:-1] <= np.minimum.reduceat(theirs, starts)[1:]).all())


def _lawless(first: Floats, second: Floats, rows: Bools) -> Found:
    ours, theirs, everyone = first[rows], second[rows], np.ones_like(rows)
    if len(ours) < 30:
        return Found("irregular", rows, everyone)
    return Found("other_model", rows, everyone, (round(rank_correlation(ours, theirs), 4),))
