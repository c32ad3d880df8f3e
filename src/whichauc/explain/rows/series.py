"""The search for the window, filter and labels behind the points of a series.

Many rules meet a few points, and the closest meet more. A rule that comes close without fitting is then
changed one part at a time, which reaches combinations far too many to try in full.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, ratio
from whichauc.explain.rows.candidates import Block, Candidates, affordable, chosen
from whichauc.explain.rows.frames import Measurement
from whichauc.explain.rows.measurer import Measurer, RuleFits

# After this many points, this many rules are left.
_HEATS = ((4, 500), (8, 200), (16, 30), (48, 6))
# A sweep of rules with at least this share gets this many budgets.
_SWEEPS = ((1e-3, 0.2), (5e-5, 0.3))
# The last sweep asks only which rules fit either of two points.
_DEEP_FLOOR, _DEEP_BUDGETS_PER_ROW, _MOST_DEEP_BUDGET = 1e-6, 4e4, 1.2e9
_CLIMBS, _SEEDS, _CLIMB_BUDGET = 2, 2, 0.25
# The rivals of a rule that fits every point: at most this many, and at most this many times less likely.
_RIVALS, _UNLIKELIER = 60, 1000
_PARTIAL = 3


@dataclass(frozen=True, eq=False)
class _Finalist:
    rule: Candidates
    merit: float
    # For each point, under its best definition.
    fits: Bools
    is_whole: bool


class _Race:
    def __init__(
        self,
        measurer: Measurer,
        blocks: Sequence[Block],
        measurement: Measurement,
        inside: Ints,
        share: float,
    ) -> None:
        """It may spend this share of the search's budget."""
        self.measurer, self.blocks, self.inside, self.share = measurer, blocks, inside, share
        self.measurement = measurement
        self.points = _spread(inside, measurer.observed.value)
        shown = measurer.observed.value[~np.isnan(measurer.observed.value)]
        self.spread = float(np.abs(np.diff(shown)).mean()) if len(shown) > 3 else 0.02
        self.finalists: dict[tuple[Block, bytes], _Finalist] = {}
        self.climbed: list[_Finalist] = []
        self.tried = 0

    def run(self) -> list[_Finalist]:
        """The best first."""
        for index, (floor, budgets) in enumerate(_SWEEPS):
            self.measurer.progress("Trying windows", index / 4)
            if not self._is_settled():
                self._heats(
                    self._paid_for(self._above(floor), budgets * self.measurer.budget, 4),
                    self.points,
                )
                self._climb()
        if not self._is_settled():
            self.measurer.progress("Trying windows", 0.5)
            budget = min(_DEEP_BUDGETS_PER_ROW * len(self.measurer.space.data.labels), _MOST_DEEP_BUDGET)
            rare = self._paid_for(self._above(_DEEP_FLOOR), max(budget, self.measurer.budget), 2)
            probes = self.points[:4][-2:]
            fitting = [
                each.take(self.measurer.measure_on(each, probes, self.measurement).fits_some())
                for each in rare
            ]
            self._heats([each for each in fitting if len(each)], self.points)
            self._climb()
        if self._is_settled():
            self.measurer.progress("Trying windows", 0.9)
            self._add_rivals(self.ranked()[0])
        return self.ranked()

    def ranked(self) -> list[_Finalist]:
        return sorted(self.finalists.values(), key=lambda each: (not each.is_whole, -each.merit))

    def _is_settled(self) -> bool:
        return any(each.is_whole for each in self.finalists.values())

    def _above(self, floor: float) -> list[Candidates]:
        return [block.above(floor) for block in self.blocks if block.highest >= floor]

    def _climb(self) -> None:
        for _ in range(_CLIMBS):
            for seed in self.ranked()[: 1 if len(self.climbed) > 1 else _SEEDS]:
                if seed not in self.climbed and not self._is_settled():
                    self.climbed.append(seed)
                    near = self._paid_for(
                        list(_around(seed.rule, self.blocks)),
                        _CLIMB_BUDGET * self.measurer.budget,
                        4,
                    )
                    # Where a rule already fits, its neighbours cannot be told from it.
                    failing = self.points[~seed.fits[self.points]][:3]
                    self._heats(near, np.concatenate([failing, self.points[~np.isin(self.points, failing)]]))

    def _add_rivals(self, best: _Finalist) -> None:
        """Its neighbours that fit every point too, as many do where a smooth series has few digits.

        Without them a seventh more such series are named, but `chance` is too low.
        """
        floor = best.rule.shares[0] / _UNLIKELIER
        near = [each.take(each.shares >= floor) for each in _around(best.rule, self.blocks)]
        groups = self._paid_for([each for each in near if len(each)], _CLIMB_BUDGET * self.measurer.budget, 1)
        points = self.points[best.fits[self.points]]
        for some in np.split(points[:32], [1, 2, 4, 8, 16]):
            if len(some):
                fitting = (
                    self.measurer.measure_on(each, some, self.measurement).fits_all() for each in groups
                )
                groups = chosen(groups, list(fitting))
        shares = [each.shares for each in groups]
        self._add_finalists(chosen(groups, self._best(groups, shares, self.measurer.size, _RIVALS)))

    def _paid_for(self, groups: list[Candidates], budget: float, points: int) -> list[Candidates]:
        costs = [points * self._costs(group) for group in groups]
        merits = [group.shares / cost for group, cost in zip(groups, costs, strict=True)]
        paid = chosen(groups, affordable(groups, merits, costs, self.share * budget, 50))
        self.tried += sum(map(len, paid))
        return paid

    def _costs(self, rules: Candidates) -> Floats:
        return self.measurer.costs(rules, int(self.points[min(2, len(self.points) - 1)]), self.measurement)

    def _best(self, groups: list[Candidates], merits: list[Floats], points: int, most: int) -> list[Bools]:
        costs = [points * self._costs(group) for group in groups]
        return affordable(groups, merits, costs, 0.08 * self.share * self.measurer.budget, 4, most)

    def _heats(self, groups: list[Candidates], points: Ints) -> None:
        for count, most in _HEATS:
            results = [self._merits(group, points[:count]) for group in groups]
            merits = [merit for merit, _, _ in results]
            kept = self._best(groups, merits, min(count, len(points)), most)
            perfect = [fits.all(axis=1) for _, fits, _ in results]
            if count > _HEATS[0][0] and any(lines.any() for lines in perfect):
                # Those that fit a third of the points may yet be needed for a stretch of the series.
                kept = [
                    lines & (3 * fits.sum(axis=1) >= fits.shape[1])
                    for lines, (_, fits, _) in zip(kept, results, strict=True)
                ]
            groups = chosen(groups, kept)
        self._add_finalists(groups)

    def _add_finalists(self, groups: list[Candidates]) -> None:
        every = np.arange(self.measurer.size)
        must_fit = np.isin(every, self.inside) & ~np.isnan(self.measurer.observed.value)
        for group in groups:
            merits, fits, rows = self._merits(group, every)
            # A point outside the file has an empty window.
            is_whole = np.asarray(fits.any(axis=1) & (fits | ~((rows > 0) | must_fit)).all(axis=1))
            for line, members in enumerate(group.members):
                finalist = _Finalist(
                    group.take(slice(line, line + 1)), merits[line], fits[line], is_whole[line]
                )
                self.finalists.setdefault((group.block, members.tobytes()), finalist)

    def _merits(self, rules: Candidates, points: Ints) -> tuple[Floats, Bools, Floats]:
        """Like a log posterior, but one that no single point can ruin. Also where each fits, and its rows."""
        observed = self.measurer.observed
        measured = self.measurer.measure_on(rules, points, self.measurement)
        rows, values, fits = measured.rows, measured.values, measured.fits
        shown = observed.value[points]
        # A fit counts for as much as the series varies, in units of its last digit.
        worth = np.log1p(self.spread / np.maximum(observed.unit[points], 1e-6))
        by_fits = np.einsum("ijk,j->ik", fits, worth)
        order = np.argsort(points)
        gains = by_fits + _likeness(values[:, order], shown[order])
        counted = observed.shows("rows")[points]
        fewest, most = observed.rows[points[counted]].T
        off = np.abs(np.clip(rows[:, counted], fewest, most) - rows[:, counted])
        merits = gains.max(axis=1) + np.log1p(fewest / (1 + off)).sum(axis=1) + np.log(rules.shares)
        return merits, fits[np.arange(len(rules)), :, by_fits.argmax(axis=1)], rows


def _likeness(values: Floats, shown: Floats) -> Floats:
    """The evidence that a rule's values rise and fall with those shown, as they do when one part is wrong.

    Closeness would not do: the closest to any jumpy series is a smooth one.
    """
    with np.errstate(invalid="ignore"):
        own = np.diff(values, axis=1)
    given = np.diff(shown)[:, None]
    is_known = np.isfinite(own) & np.isfinite(given)
    own, given = np.where(is_known, own, 0), np.where(is_known, given, 0)
    sizes = np.sqrt((own**2).sum(axis=1) * (given**2).sum(axis=1))
    correlation = np.clip(ratio((own * given).sum(axis=1), sizes), 0, 0.999)
    evidence: Floats = -np.maximum(is_known.sum(axis=1) - 1, 0) / 2 * np.log1p(-(correlation**2))
    return evidence


def _around(seed: Candidates, blocks: Sequence[Block]) -> Iterator[Candidates]:
    """The rules that differ from this one in a single part, or have one more, or fewer."""
    own = dict(zip(seed.block.parts, seed.members[0].tolist(), strict=True))
    for block in blocks:
        new = [at for at, part in enumerate(block.parts) if part not in own]
        if len(block.parts) < len(own) and not new:
            yield block.of(np.array([[own[part] for part in block.parts]]))
        if len(new) > 1 or len(block.parts) < len(own):
            continue
        for varied in new or range(len(block.parts)):
            others = block.parts[varied].neighbours(own.get(block.parts[varied]))
            members = np.tile([own.get(part, 0) for part in block.parts], (len(others), 1))
            members[:, varied] = others
            yield block.of(members)


def search_series(
    measurer: Measurer, blocks: Sequence[Block], measurements: Sequence[Measurement]
) -> RuleFits:
    is_all_outside = not any(measurer.plain)
    inside = np.flatnonzero([bool(each) or is_all_outside for each in measurer.plain])
    outcome = RuleFits()
    for measurement in measurements:
        race = _Race(measurer, blocks, measurement, inside, 1 / len(measurements))
        finalists = race.run()
        outcome.tried = max(outcome.tried, race.tried)
        whole = [each for each in finalists if each.is_whole]
        partial = [each for each in finalists if not each.is_whole and 3 * each.fits.sum() >= len(inside)]
        for finalist in whole + _best_and_rest(partial):
            fits = measurer.fits(finalist.rule, measurement)
            outcome.found += [fit for fit in fits if 3 * sum(fit.fits) >= len(inside)]
        if measurer.observed.shows("rows").any() and not whole:
            unlabelled = [each for each in finalists if "labels" not in each.rule.block.family]
            outcome.counted += [
                fit for each in unlabelled[:3] for fit in measurer.fits(each.rule, measurement)
            ]
    return outcome


def _best_and_rest(partial: list[_Finalist]) -> list[_Finalist]:
    """The best few, and the best for the points that those leave."""
    if not partial:
        return []
    left = ~partial[0].fits
    rest = max(partial, key=lambda each: (each.fits & left).sum())
    return list(dict.fromkeys([*partial[:_PARTIAL], rest]))


def _spread(points: Ints, values: Floats) -> Ints:
    """In an order in which any third of the series soon comes up. A value of 0, 1 or NaN tells little."""
    is_telling = (values[points] > 0) & (values[points] < 1)
    telling = points[is_telling]
    places = np.concatenate([[0.999, 0.08, 0.39, 0.69], (0.22 + 0.618034 * np.arange(100)) % 1])
    first = telling[(places * len(telling)).astype(int)].tolist() if len(telling) else []
    return np.array(list(dict.fromkeys([*first, *telling.tolist(), *points.tolist()])))
