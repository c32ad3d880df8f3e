"""The search for the window, filter and labels behind the points of a series.

Many rules meet a few points, and the closest meet more. A rule that comes close without fitting is then
changed one part at a time, which reaches combinations far too many to try in full.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.explain.rows.candidates import Block, Candidates, affordable
from whichauc.explain.rows.frames import Question
from whichauc.explain.rows.trial import Outcome, Trial

# After this many points, this many rules are left.
_HEATS = ((4, 400), (8, 80), (16, 24), (48, 10))
# Rules that have fitted every point so far go on as well, unless another such is this many times likelier.
_PERFECT, _UNLIKELIER = 100, 1000
# The rules of the first sweep, and of the second, have at least these shares, and get these of the budget.
_SWEEPS = ((1e-4, 0.25), (1e-6, 0.6))
_CLIMBS, _SEEDS = 3, 2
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
        self, trial: Trial, blocks: Sequence[Block], question: Question, inside: Ints, budget: float
    ) -> None:
        self.trial, self.blocks, self.inside, self.budget = trial, blocks, inside, budget
        self.question = replace(question, effort="if its counts fit")
        self.points = _spread(inside, trial.targets.values)
        self.finalists: dict[tuple[Block, bytes], _Finalist] = {}
        self.tried = 0

    def run(self) -> list[_Finalist]:
        """The best first."""
        climbed: list[_Finalist] = []
        for index, (floor, part) in enumerate(_SWEEPS):
            self.trial.progress("Trying windows", index / len(_SWEEPS))
            usual = [block.above(floor) for block in self.blocks if block.highest >= floor]
            self._heats(self._paid_for(usual, part), self.points)
            for climb in range(_CLIMBS):
                self.trial.progress("Trying windows", (index + (climb + 1) / (_CLIMBS + 1)) / len(_SWEEPS))
                leaders = self.ranked()[: 1 if self._is_settled() else _SEEDS]
                for seed in (each for each in leaders if each not in climbed):
                    climbed.append(seed)
                    self._heats(self._paid_for(list(self._around(seed.rule)), 0.2), self._failing_first(seed))
            if self._is_settled():
                break
        return self.ranked()

    def ranked(self) -> list[_Finalist]:
        return sorted(self.finalists.values(), key=lambda each: (not each.is_whole, -each.merit))

    def _is_settled(self) -> bool:
        return any(each.is_whole for each in self.finalists.values())

    def _paid_for(self, groups: list[Candidates], part: float) -> list[Candidates]:
        costs = [self._costs(group) * _HEATS[0][0] for group in groups]
        merits = [group.shares / cost for group, cost in zip(groups, costs, strict=True)]
        kept = affordable(groups, merits, costs, part * self.budget, 100)
        self.tried += sum(int(lines.sum()) for lines in kept)
        return [group.take(lines) for group, lines in zip(groups, kept, strict=True) if lines.any()]

    def _costs(self, rules: Candidates) -> Floats:
        return self.trial.costs(rules, int(self.points[min(2, len(self.points) - 1)]), self.question)

    def _around(self, seed: Candidates) -> Iterator[Candidates]:
        """The rules that differ from this one in a single part, or have one more, or fewer."""
        own = dict(zip(seed.block.parts, seed.members[0].tolist(), strict=True))
        for block in self.blocks:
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

    def _failing_first(self, seed: _Finalist) -> Ints:
        """Where a rule already fits, its neighbours cannot be told from it."""
        failing = self.points[~seed.fits[self.points]][:3]
        return np.concatenate([failing, self.points[~np.isin(self.points, failing)]])

    def _heats(self, groups: list[Candidates], points: Ints) -> None:
        for count, most in _HEATS:
            merits, is_perfect = [], []
            for group in groups:
                merit, fits, rows = self._merits(group, points[:count])
                merits.append(merit)
                is_perfect.append((fits | (rows == 0)).all(axis=1) & fits.any(axis=1))
            costs = [self._costs(group) * min(count, len(points)) for group in groups]
            best = affordable(groups, merits, costs, 0.1 * self.budget, 6, most)
            perfect = [group.shares * lines for group, lines in zip(groups, is_perfect, strict=True)]
            floor = max((shares.max() for shares in perfect), default=0) / _UNLIKELIER
            also = affordable(groups, perfect, costs, 0.1 * self.budget, 6, _PERFECT)
            kept = [
                one | (other & (shares > floor))
                for one, other, shares in zip(best, also, perfect, strict=True)
            ]
            groups = [group.take(lines) for group, lines in zip(groups, kept, strict=True) if lines.any()]
        for group in groups:
            merits_, fits, rows = self._merits(group, np.arange(self.trial.size))
            is_judged = (rows > 0) | np.isin(np.arange(self.trial.size), self.inside) & ~np.isnan(
                self.trial.targets.values
            )
            for line, members in enumerate(group.members):
                is_whole = bool(fits[line].any() and (fits[line] | ~is_judged[line]).all())
                finalist = _Finalist(group.take(slice(line, line + 1)), merits_[line], fits[line], is_whole)
                self.finalists.setdefault((group.block, members.tobytes()), finalist)

    def _merits(self, rules: Candidates, points: Ints) -> tuple[Floats, Bools, Ints]:
        """Like a log posterior, but one that no single point can ruin; and where each rule fits, and its rows."""
        targets = self.trial.targets
        rows, _, values, fits = self.trial.measure_on(rules, points, self.question)
        error = np.fmin(np.abs(values - targets.values[points, None]), 1)
        gain = np.log1p(0.1 / np.maximum(error, targets.units[points, None] / 2 + 1e-7)) + fits
        counted = targets.shows("rows")[points]
        least, most = targets.rows[points[counted]].T
        off = np.abs(np.clip(rows[:, counted], least, most) - rows[:, counted])
        by_count = np.log1p(least / (1 + off)).sum(axis=1)
        best = gain.sum(axis=1).argmax(axis=1)
        lines = np.arange(len(rules))
        return gain.sum(axis=1)[lines, best] + by_count + np.log(rules.shares), fits[lines, :, best], rows


def search_series(trial: Trial, blocks: Sequence[Block], questions: Sequence[Question]) -> Outcome:
    is_all_outside = not any(trial.plain)
    inside = np.flatnonzero([bool(each) or is_all_outside for each in trial.plain])
    outcome = Outcome()
    for question in questions:
        race = _Race(trial, blocks, question, inside, trial.budget / len(questions))
        finalists = race.run()
        outcome.tried = max(outcome.tried, race.tried)
        whole = [each for each in finalists if each.is_whole]
        partial = [each for each in finalists if not each.is_whole and 3 * each.fits.sum() >= len(inside)]
        for finalist in whole + _best_and_rest(partial):
            fits = trial.fits(finalist.rule, question)
            outcome.found += [fit for fit in fits if 3 * sum(fit.fits) >= len(inside)]
        if trial.targets.shows("rows").any() and not whole:
            unlabelled = [each for each in finalists if "labels" not in each.rule.block.family]
            outcome.near += [fit for each in unlabelled[:3] for fit in trial.fits(each.rule, question)]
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
