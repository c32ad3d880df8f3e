"""What differing rows have in common: a few conditions, grown greedily and then tested against chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichauc.compute.arrays import Bools, Ints
from whichauc.model.diff import Pattern, Which
from whichauc.model.rows_words import describe
from whichauc.reconcile.chance import MOST_CHANCE, Draws
from whichauc.reconcile.conditions import Condition, Feature, Scan, as_rule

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
    # For rows that differ in another way, its code in `chance`; else 0.
    others: Ints
    # 0 or 1. Rows of different strata may differ at different rates without it being a pattern.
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
    left = np.ones(len(view.rows)) if view.counts is None else view.counts.astype(np.float64)
    found: list[Pattern] = []
    evidence = 0.0
    while view.features and len(found) < _MOST_PATTERNS:
        total = float(left[view.is_hit].sum())
        if total < max(_LEAST_EACH * differing, 2) or total == left.sum():
            break
        draws = Draws.of(view.is_hit, view.others, view.strata, left, view.independence)
        conditions = _Search(view, (left > 0) & (draws.shares.sum(axis=0) > 0)[draws.cells]).run()
        chosen = np.logical_and.reduce([each.holds()[view.rows] for each in conditions] + [left > 0])
        counted = np.bincount(draws.cells[chosen], left[chosen], draws.shares.shape[1])
        held, shares = float(left[chosen & view.is_hit].sum()), draws.shares @ counted
        own = float(draws.evidence(shares[:, None])[0]) - _cost(conditions, view) - math.log(views)
        share = float(shares[1:].max())
        is_strong = held * (1 - share) >= _LEAST_ODDS * share * (total - held) - 1e-9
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
                among=round(counted[draws.shares[1] > 0].sum()),
                chance=math.exp(-own),
            )
        )
        evidence += own
        left = left * ~chosen
    return found, evidence


def _cost(conditions: Sequence[Condition], view: View) -> float:
    """Each condition pays for itself, for the choice of its column, and for making the rule longer."""
    return sum(each.cost + math.log(2 * len(view.features)) for each in conditions)


class _Search:
    """On a sample, since the conditions are then counted on all rows."""

    def __init__(self, view: View, could: Bools) -> None:
        generator, places = np.random.default_rng(0), []
        for group, size in ((view.is_hit, _SAMPLE_HITS), (~view.is_hit, _SAMPLE_OTHERS)):
            every = np.flatnonzero(group & could)
            is_whole = len(every) <= size or view.counts is not None
            places.append(every if is_whole else np.sort(generator.choice(every, size, replace=False)))
        sample = np.concatenate(places)
        self.view, self.rows, is_hit = view, view.rows[sample], view.is_hit[sample]
        self.mass = np.ones(len(sample)) if view.counts is None else view.counts[sample].astype(np.float64)
        strata = None if view.strata is None else view.strata[sample]
        self.draws = Draws.of(is_hit, view.others[sample], strata, self.mass, view.independence)
        self.cells, self.shares = self.draws.cells, self.draws.shares
        self.scans = [Scan(feature, self.rows, is_hit) for feature in view.features]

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
        totals = np.bincount(self.cells, self.mass * self._chosen(conditions), self.shares.shape[1])
        return (
            float(self.draws.evidence(self.shares @ totals[:, None])[0])
            - _cost(conditions, self.view)
            - _MARGIN * len(conditions)
        )

    def _next(self, conditions: Sequence[Condition]) -> Condition | None:
        chosen = np.flatnonzero(self._chosen(conditions))
        cells, mass, width = self.cells[chosen], self.mass[chosen], self.shares.shape[1]
        options = []
        for scan in self.scans:
            totals = np.bincount(cells * scan.size + scan.codes[chosen], mass, width * scan.size)
            options.append(scan.best(self.shares @ totals.reshape(width, -1), self.draws.evidence))
        return max(options, key=lambda option: option[0])[1]
