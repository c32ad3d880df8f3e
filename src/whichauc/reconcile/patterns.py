"""What differing rows have in common: a few conditions, grown greedily and then tested against chance.

If K rows were drawn at random, a rule that selects a share q of all rows would hold a share c of them
with a probability of at most exp(-K * KL(c, q)) (Hoeffding, 1963, who also covers draws without
replacement). Dividing that by the rule's prior allows for every rule that could have been tried.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.model.diff import Pattern, Which
from whichauc.model.rows_words import describe
from whichauc.reconcile.conditions import Condition, Feature, Scan, as_rule

MOST_CHANCE = 0.005
# The shares of the differing rows that one pattern, and all of them together, must cover.
_LEAST_EACH, _LEAST_TOGETHER = 0.15, 0.6
# Among a million rows a faint lean is beyond chance too, but it explains nothing.
_LEAST_ODDS = 4
_MOST_PATTERNS, _MOST_CONDITIONS = 3, 4
# A further condition must be this much evidence beyond its cost, so that noise adds none.
_MARGIN = math.log(100)
_SAMPLE_HITS, _SAMPLE_OTHERS = 10_000, 30_000


@dataclass(frozen=True, eq=False)
class View:
    """Some columns of one file, and the rows of it that could have differed."""

    side: Which
    features: Sequence[Feature]
    rows: Ints
    # The rest are lined up with `rows`.
    is_hit: Bools
    # Rows of different strata may differ at different rates without that being a pattern.
    strata: Ints | None = None
    # How many rows each stands for.
    counts: Ints | None = None
    # How many independent cases there are to a hit: less than 1 where hits are copies of each other.
    independence: float = 1.0


def find_patterns(views: Sequence[View], differing: int) -> tuple[Pattern, ...]:
    """From the view that explains most; the earlier one unless a later is clearly better."""
    best: list[Pattern] = []
    most = 0.0
    for view in views:
        found, evidence = _cover(view, differing, len(views))
        if sum(each.coverage for each in found) >= _LEAST_TOGETHER and evidence > 1.05 * most:
            best, most = found, evidence
        if best and all(each.rows == each.among for each in best) and _covered(best) == differing:
            break
    return tuple(best)


def _covered(patterns: Sequence[Pattern]) -> int:
    return sum(each.rows for each in patterns)


def _cover(view: View, differing: int, views: int) -> tuple[list[Pattern], float]:
    """One pattern after another, each among the rows that the earlier ones leave."""
    counts = np.ones(len(view.rows)) if view.counts is None else view.counts.astype(np.float64)
    is_left = np.ones(len(view.rows), dtype=bool)
    found: list[Pattern] = []
    evidence = 0.0
    while view.features and len(found) < _MOST_PATTERNS and differing - _covered(found) > 0:
        left = counts * is_left
        hits = left * view.is_hit
        total = float(hits.sum())
        if total < max(_LEAST_EACH * differing, 2) or total == left.sum():
            break
        strata = np.zeros(1, dtype=int) if view.strata is None else view.strata
        rates = (
            total / left.sum()
            if view.strata is None
            else ratio(*(np.bincount(strata, m) for m in (hits, left)))[strata]
        )
        expected = left * rates
        conditions = _Search(view, hits, expected).run()
        chosen = np.logical_and.reduce([each.holds()[view.rows] for each in conditions] + [is_left])
        held, share = float(hits[chosen].sum()), float(expected[chosen].sum()) / total
        own = float(gain(held / total, share)) * total * view.independence
        own -= _cost(conditions, view) + math.log(views)
        is_strong = held * (1 - share) >= _LEAST_ODDS * share * (total - held)
        if own < -math.log(MOST_CHANCE) or held < _LEAST_EACH * differing or not is_strong:
            break
        rule = as_rule(conditions)
        found.append(
            Pattern(
                rule=rule,
                side=view.side,
                description=describe(rule),
                rows=round(held),
                coverage=held / differing,
                among=round(counts[chosen & (expected > 0)].sum()),
                chance=math.exp(-own),
            )
        )
        evidence += own
        is_left &= ~chosen
    return found, evidence


def gain(held: Floats | float, expected: Floats | float) -> Floats:
    """The evidence in each hit: the divergence of the two shares, if more are held than expected."""
    c, q = np.clip(held, 1e-12, 1 - 1e-12), np.clip(expected, 1e-12, 1 - 1e-12)
    return np.where(c > q, c * np.log(c / q) + (1 - c) * np.log((1 - c) / (1 - q)), 0.0)


def _cost(conditions: Sequence[Condition], view: View) -> float:
    """Each condition pays for itself, for the choice of its column, and for making the rule longer."""
    return sum(each.cost + math.log(2 * len(view.features)) for each in conditions)


class _Search:
    """On a sample, since the conditions are then counted on all rows."""

    def __init__(self, view: View, hits: Floats, expected: Floats) -> None:
        generator, places, scales = np.random.default_rng(0), [], []
        for group, size in ((hits > 0, _SAMPLE_HITS), ((hits == 0) & (expected > 0), _SAMPLE_OTHERS)):
            every = np.flatnonzero(group)
            is_whole = len(every) <= size or view.counts is not None
            places.append(every if is_whole else generator.choice(every, size, replace=False))
            scales.append(np.full(len(places[-1]), len(every) / max(len(places[-1]), 1)))
        sample, scale = np.concatenate(places), np.concatenate(scales)
        self.view, self.rows = view, view.rows[sample]
        self.cases = float(hits[sample].sum()) * view.independence
        self.hits, self.expected = (mass[sample] * scale / hits.sum() for mass in (hits, expected))
        self.scans = [Scan(feature, self.rows, self.hits > 0) for feature in view.features]

    def run(self) -> list[Condition]:
        best: list[Condition] = []
        grown: list[Condition] = []
        # One step beyond the best, since a range's first bound may show little without its second.
        while len(grown) < min(len(best) + 2, _MOST_CONDITIONS) and (more := self._next(grown)):
            grown = [*grown, more]
            for _ in range(len(grown) if len(grown) > 1 else 0):  # each again, now that the others are known
                grown = [*grown[1:], self._next(grown[1:]) or grown[0]]
            shorter = [[each for each in grown if each is not left] for left in grown if len(grown) > 1]
            best = max(filter(None, [best, *shorter, grown]), key=self._worth)
        return best

    def _chosen(self, conditions: Sequence[Condition]) -> Bools:
        masks = [each.holds(self.rows) for each in conditions]
        return np.asarray(np.logical_and.reduce([np.ones(len(self.rows), dtype=bool), *masks]))

    def _worth(self, conditions: Sequence[Condition]) -> float:
        chosen = self._chosen(conditions)
        evidence = self.cases * float(gain(self.hits[chosen].sum(), self.expected[chosen].sum()))
        return evidence - _cost(conditions, self.view) - _MARGIN * len(conditions)

    def _next(self, conditions: Sequence[Condition]) -> Condition | None:
        chosen = self._chosen(conditions)
        hits, expected = self.hits * chosen, self.expected * chosen
        options = [scan.best(hits, expected, lambda c, q: self.cases * gain(c, q)) for scan in self.scans]
        return max(options, key=lambda option: option[0])[1]
