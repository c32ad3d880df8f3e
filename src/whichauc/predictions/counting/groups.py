"""Counts by category and by day, among which the row search looks when the rows are not held."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from whichauc.compute.arrays import Ints
from whichauc.compute.evaluation import Covariate, Evaluation
from whichauc.errors import InputError
from whichauc.model.rows import ALL_ROWS, Period, RowRule
from whichauc.model.rows_facts import Clock
from whichauc.predictions.counting.cells import PLAIN_KINDS, Cells, Totals
from whichauc.predictions.counting.plan import Plan
from whichauc.predictions.covariates import MAX_NAMES, describe_columns
from whichauc.predictions.rules.selector import Selector
from whichauc.tables.frames import find_column, from_arrow

MAX_CATEGORIES = 12
# Over all groupings. While they are counted and searched, each costs about 100 bytes.
MAX_TOTALS = 3_000_000

# A column of categories or None, and whether the counts are also by day.
Grouping = tuple[str | None, bool]

# A group's code is its category's times this, plus its day's. Day 0 stands for none.
_DAYS = 1 << 22
_BEFORE_ANY_DAY = np.datetime64("0000-12-31")


class Groups:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.time = plan, None
        with suppress(InputError):
            self.time = plan.selector.time_of(ALL_ROWS, required=False)
        ignored = [find_column(plan.first, name) for name in plan.options.ignore]
        free = [
            name for name in plan.first.columns if name not in (*plan.layout.labels, plan.score, *ignored)
        ]
        few = [c.name for c in describe_columns(plan.selector, free) if c.levels and c.times is None]
        self.categories = few[:MAX_CATEGORIES]
        self.columns = [*self.categories, *filter(None, [self.time])]
        # A rule that needs what counting by day does.
        self.by_day = RowRule(period=Period(column=self.time, last_days=1)) if self.time else None
        self._codes: dict[str, dict[str, int]] = {name: {} for name in self.categories}

    @property
    def groupings(self) -> list[Grouping]:
        by_day = [(name, True) for name in (None, *self.categories) if self.time]
        return [*((name, False) for name in self.categories), *by_day]

    def category_codes(self, name: str, codes: Ints, cells: pa.Array) -> Ints | None:
        """The same in every piece of a file. None once the column has shown too many values."""
        known = self._codes[name]
        own = [known.setdefault(cell, len(known)) for cell in cells[: MAX_NAMES + 1].to_pylist()]
        return None if len(known) > MAX_NAMES else _DAYS * PLAIN_KINDS * np.array(own, dtype=np.int64)[codes]

    def day_codes(self, selector: Selector) -> Ints | None:
        """None if the column does not hold clear times throughout."""
        with suppress(InputError):
            if self.by_day and self.time:
                clock = selector.time_facts(self.by_day).times(self.time).clock or Clock()
                times = replace(selector.times(self.time), clock=clock)
                days = times.local(self.plan.options.timezone).astype("M8[D]")
                return PLAIN_KINDS * np.where(np.isnat(days), 0, (days - _BEFORE_ANY_DAY).astype(np.int64))
        return None

    def evaluations(self, counted: Mapping[Grouping, Totals], cells: Cells) -> list[Evaluation]:
        """Without those that a finer one holds."""
        finer = {name for name, by_day in counted if name and by_day}
        held = {(name, False) for name in finer} | ({(None, True)} if finer else set())
        return [self._evaluation(own, totals, cells) for own, totals in counted.items() if own not in held]

    def _evaluation(self, grouping: Grouping, totals: Totals, cells: Cells) -> Evaluation:
        def columns() -> list[Covariate]:
            (name, by_day), table = grouping, {}
            categories, days = np.divmod(totals.kinds // PLAIN_KINDS, _DAYS)
            if name:
                table[name] = pa.array(list(self._codes[name]), pa.large_string()).take(categories)
            if by_day and self.time:
                table[self.time] = pa.array(_BEFORE_ANY_DAY + days, mask=days == 0)
            frame = from_arrow(pa.table(table), self.plan.file)
            return describe_columns(Selector(frame, self.plan.options), table)

        return replace(cells.evaluation(totals), others=cache(columns))


def affordable(sizes: Mapping[Grouping, int]) -> set[Grouping]:
    """The smallest ones, as far as they fit together."""
    smallest = sorted(sizes, key=sizes.__getitem__)
    fitting = np.cumsum([sizes[each] for each in smallest]) <= MAX_TOTALS
    return set(smallest[: np.count_nonzero(fitting)])
