"""Selections from rows that are only counted, by streaming or in Spark."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import cell_edges
from whichauc.model.config import PointRule
from whichauc.model.rows import ALL_ROWS, RowRule
from whichauc.predictions.checks import Checks
from whichauc.predictions.counting.cells import Cells, Extent, Totals, cells_around
from whichauc.predictions.counting.groups import Grouping, Groups
from whichauc.predictions.counting.plan import NeedsRows, Plan
from whichauc.predictions.dataset import Dataset, describe_population
from whichauc.predictions.roles.layout import split_model
from whichauc.predictions.rules.selector import Selector

# The most distinct scores that are fetched to make an operating point exact.
MAX_SCORES = 2_000_000


class Survey(NamedTuple):
    # The same for rules that select the same rows and labels.
    digest: Hashable
    # The counts themselves, where the scores are so few that the first pass could keep each apart.
    found: Extent | Evaluation


class CountedDataset(Dataset):
    """The two passes. A stream and Spark each supply their loops, whose rules are `Plan.settled`."""

    # Of the whole file, once it has been surveyed.
    checks: Checks

    def __init__(self, plan: Plan, read_as: str, sha256: Callable[[], str | None], notes: list[str]) -> None:
        self.plan, self.incomplete, request = plan, [], plan.request
        self._counted: dict[RowRule, Evaluation | None] = {}
        self.prefetch([ALL_ROWS, *request.selections])
        main = self._counted[ALL_ROWS]
        assert main is not None
        if request.point and request.point.capacity is not None and main.detail == "cells":
            coarse, main = main, self._exact_at_capacity(main, request.point)
            self._counted = {rule: main if data is coarse else data for rule, data in self._counted.items()}
        more = {"sha256": sha256(), "read_as": read_as, "notes": notes}
        population = describe_population(plan.first, plan.layout, request, self.checks, main, **more)
        super().__init__(main, population, plan.layout, request.options)

    @abstractmethod
    def survey(self, rules: Sequence[RowRule]) -> list[Survey | None]:
        """The first pass. None for a rule without rows."""

    @abstractmethod
    def count(self, rules: Sequence[RowRule], cells: Sequence[Cells]) -> list[Evaluation]:
        """The second pass, for rules that were surveyed together."""

    @abstractmethod
    def scores_between(self, lowest: float, before: float, most: int) -> Floats:
        """The distinct ones, or more than `most` of them."""

    @abstractmethod
    def count_groups(self, groups: Groups, cells: Cells) -> dict[Grouping, Totals]: ...

    def _exact_at_capacity(self, data: Evaluation, point: PointRule) -> Evaluation:
        """Other points end at a positive's score, where a cell ends. A capacity can end among negatives."""
        mass = data.mass(True)
        assert mass is not None and point.capacity is not None
        edges, cell = np.unique(data.scores[mass > 0], return_inverse=True)
        flagged = np.cumsum(np.bincount(cell, mass[mass > 0])[::-1])[::-1]
        capacity = point.capacity * (flagged[0] / point.volume if point.volume else 1)
        # The cell in which the capacity runs out, and one on either side for the sake of rounding.
        crossing = int(np.count_nonzero(flagged > capacity)) - 1
        before = edges[crossing + 2] if crossing + 2 < len(edges) else np.inf
        scores = self.scores_between(edges[max(crossing - 1, 0)], before, MAX_SCORES)
        if len(scores) > MAX_SCORES:
            raise NeedsRows("the capacity ends among too many negatives")
        return self.count([ALL_ROWS], [self._main_cells.cut_at(scores)])[0]

    def prefetch(self, rules: Iterable[RowRule]) -> None:
        new = [rule for rule in dict.fromkeys(map(self.plan.settled, rules)) if rule not in self._counted]
        if not new:
            return
        surveys = dict(zip(new, self.survey(new), strict=True))
        # Of rules that select the same rows, the first is counted.
        firsts = {survey.digest: (rule, survey.found) for rule, survey in reversed(surveys.items()) if survey}
        counted = {rule: found for rule, found in firsts.values() if isinstance(found, Evaluation)}
        if extents := {rule: found for rule, found in firsts.values() if isinstance(found, Extent)}:
            cells = cells_around(list(extents.values()), self.plan.request)
            counted.update(zip(extents, self.count(list(extents), cells), strict=True))
            if ALL_ROWS in extents:
                self._main_cells = cells[list(extents).index(ALL_ROWS)]
        for rule, survey in surveys.items():
            self._counted[rule] = counted[firsts[survey.digest][0]] if survey else None

    def _select(self, rule: RowRule) -> Evaluation:
        self.prefetch([rule])
        if (found := self._counted[self.plan.settled(rule)]) is None:
            raise self.plan.selector.nothing_selected(self._split_model(rule)[1])
        return found

    def grouped(self) -> Sequence[Evaluation]:
        return self._grouped

    @cached_property
    def _grouped(self) -> list[Evaluation]:
        groups, data = Groups(self.plan), self.evaluation
        if not groups.groupings:
            return []
        ends = float(data.scores.min()), float(data.scores.max())
        cells = Cells(cell_edges(data.scores[data.labels], *ends, ()), data.negated)
        return groups.evaluations(self.count_groups(groups, cells), cells)

    def sample(self) -> Selector:
        return self.plan.selector

    def _split_model(self, rule: RowRule) -> tuple[str | None, RowRule]:
        return split_model(self.plan.first, rule)
