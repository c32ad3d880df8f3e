"""Selections from rows that are only counted, by streaming or in Spark."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import cell_edges
from whichauc.model.config import PointRule
from whichauc.model.rows import ALL_ROWS, RowRule
from whichauc.model.rows_facts import FileFacts
from whichauc.predictions.cells import Cells, NeedsRows, Plan, Totals
from whichauc.predictions.checks import Checks
from whichauc.predictions.groups import Grouping, Groups
from whichauc.predictions.interface import Dataset, describe_population
from whichauc.predictions.layout import split_model
from whichauc.predictions.selector import Selector
from whichauc.predictions.values import Values

# The most distinct scores that are fetched to make an operating point exact.
MAX_SCORES = 2_000_000


class Engine(Protocol):
    """Its rules are `Plan.settled`."""

    checks: Checks
    notes: list[str]
    incomplete: list[str]

    def evaluate(self, rules: Sequence[RowRule], cuts: Floats | None = None) -> list[Evaluation | None]:
        """None for a rule without rows, and one object for the same rows. Cells also end at `cuts`."""

    def scores_between(self, lowest: float, before: float, most: int) -> Floats:
        """The distinct ones, or more than `most` of them."""

    def count_groups(self, groups: Groups, cells: Cells) -> dict[Grouping, Totals]: ...

    def positives_by(self, names: Sequence[str], most: int) -> dict[str, dict[str, int]]: ...

    def share_rows(self, one: RowRule, other: RowRule) -> bool: ...

    def time_facts(self, rule: RowRule) -> FileFacts: ...

    def values(self, name: str) -> Values: ...


class CountedDataset(Dataset):
    def __init__(self, engine: Engine, plan: Plan, read_as: str, sha256: Callable[[], str | None]) -> None:
        self.engine, self.plan, request = engine, plan, plan.request
        self._counted: dict[RowRule, Evaluation | None] = {}
        self.prefetch([ALL_ROWS, *request.selections])
        main = self._counted[ALL_ROWS]
        assert main is not None
        if request.point and request.point.capacity is not None and main.detail == "cells":
            coarse, main = main, self._exact_at_capacity(main, request.point)
            self._counted = {rule: main if data is coarse else data for rule, data in self._counted.items()}
        more = {"sha256": sha256(), "read_as": read_as, "notes": engine.notes}
        population = describe_population(plan.first, plan.layout, request, engine.checks, main, **more)
        super().__init__(main, population, plan.layout, request.options)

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
        scores = self.engine.scores_between(edges[max(crossing - 1, 0)], before, MAX_SCORES)
        if len(scores) > MAX_SCORES:
            raise NeedsRows("the capacity ends among too many negatives")
        exact = self.engine.evaluate([ALL_ROWS], scores)[0]
        assert exact is not None
        return exact

    def prefetch(self, rules: Iterable[RowRule]) -> None:
        new = [rule for rule in dict.fromkeys(map(self.plan.settled, rules)) if rule not in self._counted]
        if new:
            self._counted.update(zip(new, self.engine.evaluate(new), strict=True))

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
        return groups.evaluations(self.engine.count_groups(groups, cells), cells)

    def sample(self) -> Selector:
        return self.plan.selector

    def positives_by(self, names: Sequence[str], most: int) -> dict[str, dict[str, int]]:
        return self.engine.positives_by(names, most)

    def share_rows(self, one: RowRule, other: RowRule) -> bool:
        return self.engine.share_rows(self.plan.settled(one), self.plan.settled(other))

    def _split_model(self, rule: RowRule) -> tuple[str | None, RowRule]:
        return split_model(self.plan.first, rule)

    def incomplete(self) -> Sequence[str]:
        return self.engine.incomplete

    def _time_facts(self, rule: RowRule) -> FileFacts:
        return self.engine.time_facts(self.plan.settled(rule))

    def _values(self, name: str) -> Values | None:
        return self.engine.values(self.plan.name(name))
