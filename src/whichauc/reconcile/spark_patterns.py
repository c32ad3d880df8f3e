"""Patterns in Spark, from totals for each combination of a few coarse columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import functions as f

from whichauc.model.diff import SIDES, Kind, Pattern
from whichauc.model.record import Population
from whichauc.names import is_like_an_id
from whichauc.predictions.spark_session import collect, column, is_number_type
from whichauc.reconcile.chance import CODES, FOREIGN, LONE
from whichauc.reconcile.conditions import DAY, Feature
from whichauc.reconcile.effects import MATCHED, ONLY_FIRST, ONLY_SECOND, SURPLUS_SECOND
from whichauc.reconcile.keys import Names
from whichauc.reconcile.patterns import View, find_patterns
from whichauc.reconcile.sides import MOST_COLUMNS, MOST_LEVELS, features_of, follows_an_outcome
from whichauc.tables.column import Column
from whichauc.text import plain

FLAGS = ("part", "positive", "labels", "scores", "weights")
# Columns are counted together, so that a pattern can use several, up to this many combinations.
_MOST_COMBINATIONS = 20_000
# Numbers with more values than this are cut at round ones.
_FEW = 40


@dataclass(frozen=True, eq=False)
class Coarse:
    name: str
    # The same in both files for columns that say the same.
    meaning: tuple[str, bool]
    is_outcome: bool
    text: Any
    levels: int


def coarse_columns(frame: Any, data: Population, key: Names) -> list[Coarse]:
    """Those that a pattern can use: times as days, and numbers as the stretch between two round ones."""
    cells = {}
    for name, kind in frame.dtypes[:MOST_COLUMNS]:
        is_key = name in key and (len(key) == 1 or not kind.startswith(("timestamp", "date")))
        if not is_key and "<" not in kind and kind not in ("vector", "binary"):
            cell = column(frame, name)
            cells[name, False] = (cell.cast("date") if kind.startswith("timestamp") else cell).cast("string")
            if is_number_type(kind) and not is_like_an_id(name):
                cells[name, True] = _between_round_numbers(cell.cast("double")).cast("string")
    levels = dict(zip(cells, frame.agg(*map(f.approx_count_distinct, cells.values())).head(), strict=True))
    roles, found = {data.label: " label", data.score: " score", data.weight: " weight"}, []
    for name in dict.fromkeys(name for name, _ in cells):
        is_cut = (name, True) in cells and levels[name, False] > _FEW
        if 0 < levels[name, is_cut] <= min(MOST_LEVELS, data.rows // 5):
            meaning, is_outcome = (
                (roles.get(name, plain(name)), is_cut),
                name in roles or follows_an_outcome(name),
            )
            found.append(Coarse(name, meaning, is_outcome, cells[name, is_cut], levels[name, is_cut] + 1))
    return found


def _between_round_numbers(value: Any) -> Any:
    """Halfway between its neighbours with two significant digits, unless it has no more itself."""
    unit = f.pow(10.0, f.floor(f.log10(f.abs(value))) - 1)
    steps = value / unit
    middle = f.when(f.abs(steps - f.rint(steps)) < 1e-9, value).otherwise((f.floor(steps) + 0.5) * unit)
    return f.when(value == 0, value).when(f.abs(value) < np.inf, middle)


@dataclass(frozen=True, eq=False)
class Tables:
    # The pairs, with FLAGS.
    rows: Any
    data: Sequence[Population]
    abouts: Sequence[Sequence[Coarse]]
    # The kinds of change that set some rows apart, since most do not have them.
    few: Sequence[Kind]

    def of_lone_rows(self, side: int, part: int, count: int) -> tuple[Pattern, ...]:
        among = f"part in {[MATCHED, ONLY_FIRST, ONLY_SECOND, part]}"
        return find_patterns(list(self._views(side, f"part == {part}", among, True)), count)

    def of_matched_rows(self, kind: Kind, count: int) -> tuple[Pattern, ...]:
        """The second's labels and scores follow from a change, and so cannot be its pattern."""
        views = [view for side in (0, 1) for view in self._views(side, kind, f"part == {MATCHED}", side == 0)]
        return find_patterns(views, count)

    @cached_property
    def _totals(self) -> list[list[tuple[pd.DataFrame, dict[Coarse, list[Feature]]]]]:
        most = min(_MOST_COMBINATIONS, max(self.data[0].rows // 10, 100))
        return [
            [self._of_group(side, group) for group in _groups([each.levels for each in about], most)]
            for side, about in enumerate(self.abouts)
        ]

    def _of_group(self, side: int, group: Sequence[int]) -> tuple[pd.DataFrame, dict[Coarse, list[Feature]]]:
        twins = {
            each.meaning: f.col(f"about{1 - side}")[place] for place, each in enumerate(self.abouts[1 - side])
        }
        own, about = f.col(f"about{side}"), self.abouts[side]
        texts = {
            f"text{place}": f.when(own.isNotNull(), own[place]).otherwise(twins.get(about[place].meaning))
            for place in group
        }
        totals = counted(self.rows.withColumns(texts), [*FLAGS, *texts])
        is_own = ~totals["part"].isin([ONLY_SECOND - side, SURPLUS_SECOND - side]).to_numpy()
        features = {
            about[place]: [
                replace(each, last_day=float(np.nanmax(each.values[is_own]) // DAY))
                if each.kind == "times"
                else each
                for each in features_of(Column(totals[title].rename(about[place].name)), self.data[side].rows)
            ]
            for place, title in zip(group, texts, strict=True)
        }
        return totals, features

    def _views(self, side: int, hits: str, among: str, with_outcomes: bool) -> Iterator[View]:
        for totals, features in self._totals[side]:
            rows = totals.query(among)
            others = np.select(
                [rows["part"] == MATCHED, rows["part"] == ONLY_SECOND - side], [0, FOREIGN], LONE
            )
            for kind in self.few:
                others[rows[kind].to_numpy()] = CODES[kind]
            yield View(
                SIDES[side],
                [
                    each
                    for source, own in features.items()
                    if with_outcomes or not source.is_outcome
                    for each in own
                ],
                rows.index.to_numpy(),
                np.asarray(rows.eval(hits), dtype=bool),
                others,
                rows["positive"].to_numpy(np.intp) if hits == "labels" else None,
                rows["count"].to_numpy(),
            )


def counted(rows: Any, names: Sequence[str]) -> pd.DataFrame:
    """Sorted, since Spark returns groups in any order."""
    table = collect(rows.groupBy(*names).count())
    totals: pd.DataFrame = table.sort_by([(name, "ascending") for name in names]).to_pandas()
    return totals


def _groups(levels: Sequence[int], most: int) -> list[list[int]]:
    """All the columns with few levels together, as far as they fit; each other one with those that fit."""
    order, groups = sorted(range(len(levels)), key=levels.__getitem__), list[list[int]]()
    for place in reversed(order):
        if any(place in group for group in groups):
            continue
        group, size = [place], levels[place]
        for other in order:
            if other != place and size * levels[other] <= most:
                group, size = [*group, other], size * levels[other]
        groups.append(group)
    return groups
