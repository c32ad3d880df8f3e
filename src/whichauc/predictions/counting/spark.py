"""Spark does the counting, and only totals reach the driver."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Window
from pyspark.sql import functions as f

from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.rows import ALL_ROWS, RowRule
from whichauc.model.rows_facts import FileFacts
from whichauc.predictions.checks import Checks
from whichauc.predictions.counting.cells import (
    PLAIN_KINDS,
    Cells,
    Extent,
    Folds,
    Totals,
    chosen_kinds,
    plain_kinds,
)
from whichauc.predictions.counting.dataset import CountedDataset, Survey
from whichauc.predictions.counting.groups import Grouping, Groups, affordable
from whichauc.predictions.counting.plan import NeedsRows, Plan
from whichauc.predictions.counting.spark_classes import RowClasses, SparkColumns
from whichauc.predictions.request import Request
from whichauc.predictions.rules.choosing import Choice, choose, time_facts
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.spark_session import collect, in_zones, plain_columns
from whichauc.predictions.validation import ValidRows
from whichauc.tables.column import Column
from whichauc.tables.frames import SAMPLE_ROWS, from_arrow
from whichauc.tables.times import DAY_IN_MICROSECONDS
from whichauc.text import listing, tidy

# The most totals that are brought to the driver as they are.
MAX_TOTALS = 200_000

Zones = Mapping[str, str | None]


@dataclass(frozen=True)
class _Members:
    """One row for each class, validated like any table."""

    rows: ValidRows
    unfiltered: Selector
    # The classes' keys, by the index of the rows' frame; and what gives a row's key in Spark.
    keys: pa.ChunkedArray
    key: Any

    def choose(self, rule: RowRule) -> tuple[ValidRows, Choice]:
        base = self.rows.base_of(rule)
        return base, choose(rule, base.selector(), base.evaluation())


class SparkDataset(CountedDataset):
    def __init__(
        self, frame: Any, file: str, request: Request, sha256: Callable[[], str | None], zones: Zones
    ) -> None:
        """`zones` are those of the columns whose days are not the session's."""
        frame = plain_columns(frame, request.is_known)
        first = collect(frame.limit(SAMPLE_ROWS))
        first = in_zones(first.rename_columns(list(map(tidy, first.column_names))), zones)
        plan = Plan.of(from_arrow(first, file, first_row=None), request)
        self.spark, self.zones = SparkColumns(frame, plan), zones
        self.weight = plan.options.weight and plan.name(plan.options.weight)
        for name in filter(None, (plan.score, self.weight)):
            self.spark.refuse_unless_exact(name)
        self._per_score = True
        self._members_of: dict[RowRule, _Members] = {}
        super().__init__(plan, "spark", sha256, [])

    def survey(self, rules: Sequence[RowRule]) -> list[Survey | None]:
        self.plan.request.progress("Counting in Spark", 0.0)
        members = None
        if self._per_score:
            classes = RowClasses.for_rules(self.spark, rules)
            classes.exact.add(self.plan.score)
            with suppress(NeedsRows):
                members = self._members(classes, rules)
        self._per_score = members is not None
        members = members or self._members(RowClasses.for_rules(self.spark, rules), rules)
        if not self._members_of:
            members.rows.evaluation()
            self.checks, self.incomplete = members.rows.checks, members.rows.incomplete
            self.checks.scores = self.checks.scores if self._per_score else set()
        self._members_of |= dict.fromkeys(rules, members)
        chosen = {rule: members.choose(rule) for rule in rules}
        chosen = {rule: (base, choice) for rule, (base, choice) in chosen.items() if len(choice.rows)}
        found: list[Extent | Evaluation] = []
        if self._per_score or not chosen:
            found += [replace(choice.of(base.evaluation()), others=tuple) for base, choice in chosen.values()]
        else:
            found += self._extents(list(chosen))
        self.plan.request.progress("Counting in Spark", 1.0)
        pairs = zip(chosen.items(), found, strict=True)
        surveys = {rule: Survey((id(base), choice.digest), own) for (rule, (base, choice)), own in pairs}
        return list(map(surveys.get, rules))

    def _members(self, classes: RowClasses, rules: Sequence[RowRule]) -> _Members:
        """Where "the last 24 hours" begin shows only in the members, and then the classes are split there."""
        plan = self.plan
        while True:
            size, key = classes.size, classes.key()
            table, frame = self._totals(classes, key)
            unfiltered = Selector(frame, plan.options)
            classes.refine(unfiltered, plan.where)
            if classes.size > size:
                continue
            if not len(kept := unfiltered.rows(plan.where)):
                raise unfiltered.nothing_selected(plan.where)
            counts, sums = np.asarray(table["count"])[kept], np.asarray(table["sum"])[kept]
            rows = ValidRows(
                frame.iloc[kept], plan.layout, plan.options, Checks(), counts, sums if self.weight else None
            )
            rows.checks.conclude(rows.frame, plan.layout, plan.options)
            for rule in rules:
                classes.refine(rows.base_of(rule).selector(), rule)
            if classes.size == size:
                return _Members(rows, unfiltered, table["key"], key)

    def _totals(self, classes: RowClasses, key: Any) -> tuple[pa.Table, pd.DataFrame]:
        names = classes.names
        cells = [member.alias(f"cell{index}") for index, member in enumerate(classes.members().values())]
        totals = self.spark.frame.groupBy(key.alias("key")).agg(*cells, *self._sums(self._weights()))
        table = collect(totals.limit(MAX_TOTALS + 1))
        if table.num_rows > MAX_TOTALS:
            raise NeedsRows(f"it has more than {MAX_TOTALS:,} combinations of {listing(names)}")
        # Spark returns groups in any order, and resampling should not depend on it.
        table = table.take(pc.sort_indices(pc.binary_join(table["key"].cast(pa.list_(pa.string())), "\0")))
        members = table.select(range(1, len(names) + 1)).rename_columns(names)
        return table, from_arrow(in_zones(members, self.zones), self.plan.file, first_row=None)

    def _weights(self) -> Any:
        return self.spark.number(self.weight) if self.weight else f.lit(1.0)

    def _sums(self, weight: Any) -> tuple[Any, Any]:
        return f.count("*").alias("count"), f.sum(weight).alias("sum")

    def _rows(self, members: _Members, parts: Sequence[tuple[pd.Index, Ints]], *more: Any) -> Any:
        """Each row once for every selection that holds it. A part has a selection's classes and kinds."""
        score = self.spark.number(self.plan.score)
        entries = [
            (key, selection, kind)
            for selection, (index, kinds) in enumerate(parts)
            for key, kind in zip(
                members.keys.take(np.asarray(index)).to_pylist(), kinds.tolist(), strict=True
            )
        ]
        lookup = self.spark.frame.sparkSession.createDataFrame(
            entries, "key array<string>, selection int, kind long"
        )
        if (fallback := self.plan.options.fallback_score) is not None:
            score = f.nanvl(score, f.lit(fallback))
        score = (0.0 - score if self.plan.options.lower_is_positive else score).alias("score")
        rows = self.spark.frame.select(
            members.key.alias("key"), score, self._weights().alias("weight"), *more
        )
        return rows.join(f.broadcast(lookup), "key").drop("key")

    def _placed(self, rows: Any, cells: Sequence[Cells]) -> Any:
        schema = ", ".join([*(f"{name} {kind}" for name, kind in rows.dtypes), "cell long"])
        return rows.mapInArrow(_cell_finder([own.edges for own in cells]), schema)

    def _rows_of_rules(
        self, rules: Sequence[RowRule], folds: Folds
    ) -> tuple[list[tuple[ValidRows, Choice]], Any]:
        members = self._members_of[rules[0]]
        chosen = list(map(members.choose, rules))
        kinds = {base: folds.kinds(base) for base in dict.fromkeys(base for base, _ in chosen)}
        parts = [(base.frame.index[own.rows], chosen_kinds(kinds[base], own)) for base, own in chosen]
        return chosen, self._rows(members, parts)

    def _changed(self) -> InputError:
        return InputError(f"{self.plan.file} changed while it was being read. If it is random, cache it.")

    def _extents(self, rules: Sequence[RowRule]) -> list[Extent]:
        count, (_, rows) = len(rules), self._rows_of_rules(rules, Folds())
        ends = _split(
            rows.groupBy("selection").agg(f.min("score").alias("low"), f.max("score").alias("high")), count
        )
        positives = _split(rows.where(f.col("kind") % 2 == 1).select("selection", "score").distinct(), count)
        if not all(len(end["low"]) for end in ends):
            raise self._changed()
        return [
            Extent(own["score"], end["low"][0], end["high"][0])
            for own, end in zip(positives, ends, strict=True)
        ]

    def count(self, rules: Sequence[RowRule], cells: Sequence[Cells]) -> list[Evaluation]:
        folds, count = Folds(), len(rules)
        chosen, rows = self._rows_of_rules(rules, folds)
        placed = self._placed(rows, cells)
        sums = (*self._sums("weight"), f.max("score").alias("top"))
        totals = _split(placed.groupBy("selection", "kind", "cell").agg(*sums), count)
        for (base, choice), own, total in zip(chosen, cells, totals, strict=True):
            # Every positive has an edge of its own, unless the rows are others each time that they are read.
            is_on_edge = (total["top"] == own.edges[total["cell"]])[total["kind"] % 2 == 1]
            if not is_on_edge.all() or total["count"].sum() != choice.of(base.evaluation()).rows:
                raise self._changed()
        distinct = _split(
            placed.groupBy("selection", "cell").agg(f.countDistinct("score").alias("scores")), count
        )
        return [
            replace(
                own.evaluation(self._as_totals(total, total["kind"]), folds),
                distinct=(own.edges[spread["cell"]], spread["scores"]),
            )
            for own, total, spread in zip(cells, totals, distinct, strict=True)
        ]

    def _as_totals(self, found: Mapping[str, Any], kinds: Ints) -> Totals:
        return Totals(kinds, found["cell"], found["count"], found["sum"] if self.weight else None)

    def scores_between(self, lowest: float, before: float, most: int) -> Floats:
        members = self._members_of[ALL_ROWS]
        rows = self._rows(members, [(members.rows.frame.index, plain_kinds(members.rows.evaluation()))])
        inside = rows.where((rows.score >= float(lowest)) & (rows.score < float(before))).select("score")
        return np.asarray(collect(inside.distinct().limit(most + 1))["score"])

    def _members_by_day(self, groups: Groups) -> _Members:
        """A day begins at other times in summer, and the members show all its beginnings."""
        assert groups.by_day and groups.time
        classes = RowClasses.for_rules(self.spark, [groups.by_day])
        members, size = self._members(classes, [groups.by_day]), classes.size
        times = members.rows.selector().times(groups.time)
        if groups.time in classes.phases:
            offsets = (times.utc - times.local(self.plan.options.timezone))[~np.isnat(times.utc)]
            classes.phases[groups.time] |= set((offsets.astype(np.int64) % DAY_IN_MICROSECONDS).tolist())
        return self._members(classes, [groups.by_day]) if classes.size > size else members

    def count_groups(self, groups: Groups, cells: Cells) -> dict[Grouping, Totals]:
        members, days = None, None
        with suppress(InputError, NeedsRows):
            members = self._members_by_day(groups) if groups.by_day else None
            days = groups.day_codes(members.rows.selector()) if members else None
        members = members or self._members(RowClasses.for_rules(self.spark, []), [])
        kinds, index = plain_kinds(members.rows.evaluation()).astype(np.int64), members.rows.frame.index
        wanted = [own for own in groups.groupings if days is not None or not own[1]]
        if not wanted:
            return {}
        texts = f.array([self.spark.get(name).cast("string") if name else f.lit("") for name, _ in wanted])
        rows = self._rows(members, [(index, kinds if days is None else kinds + days)], texts.alias("texts"))
        each = self._placed(rows, [cells]).select("kind", "cell", "weight", f.posexplode("texts"))
        by_day = f.col("pos").isin([number for number, own in enumerate(wanted) if own[1]])
        kind = f.when(by_day, f.col("kind")).otherwise(f.col("kind") % PLAIN_KINDS).alias("kind")
        keys = f.col("pos").alias("selection"), f.coalesce("col", f.lit("")).alias("text"), kind, "cell"
        totals = each.groupBy(*keys).agg(*self._sums("weight"))
        sizes = {wanted[row[0]]: row[1] for row in totals.groupBy("selection").count().collect()}
        kept = sorted(map(wanted.index, affordable(sizes)))
        counted, found = {}, _split(totals.where(f.col("selection").isin(kept)), len(wanted))
        for number in kept:
            (name, _), own = wanted[number], found[number]
            codes, cells_seen = pd.factorize(own["text"])
            category = groups.category_codes(name, codes, pa.array(cells_seen)) if name else 0
            if category is not None:
                counted[wanted[number]] = self._as_totals(own, own["kind"] + category)
        return counted

    def positives_by(self, names: Sequence[str], most: int) -> dict[str, dict[str, int]]:
        members = self._members_of[ALL_ROWS]
        texts = f.array([f.coalesce(self.spark.get(name).cast("string"), f.lit("")) for name in names])
        positives = members.rows.frame.index[members.rows.labels]
        rows = self._rows(members, [(positives, np.ones(len(positives), np.int64))], texts.alias("texts"))
        totals = (
            rows.select(f.posexplode("texts").alias("selection", "text")).groupBy("selection", "text").count()
        )
        rank = f.row_number().over(Window.partitionBy("selection").orderBy(f.desc("count"), "text"))
        found = _split(totals.withColumn("rank", rank).where(f.col("rank") <= most), len(names))
        return {
            name: dict(zip(own["text"].tolist(), own["count"].tolist(), strict=True))
            for name, own in zip(names, found, strict=True)
        }

    def share_rows(self, one: RowRule, other: RowRule) -> bool:
        one, other = self.plan.settled(one), self.plan.settled(other)
        members = self._members_of.get(one)
        if members is None or members is not self._members_of.get(other):
            return True
        left, right = (base.frame.index[choice.rows] for base, choice in map(members.choose, (one, other)))
        return bool(left.isin(right).any())

    def _time_facts(self, rule: RowRule) -> FileFacts:
        rule = self.plan.settled(rule)
        members = self._members_of.get(rule) or self._members(
            RowClasses.for_rules(self.spark, [rule]), [rule]
        )
        return time_facts(rule, members.rows.base_of(rule).selector(), self.plan.where, members.unfiltered)

    def _values(self, name: str) -> Column:
        name = self.plan.name(name)
        tables = (members.unfiltered for members in reversed(self._members_of.values()))
        return next((own for own in tables if name in own.frame.columns), self.plan.selector).values(name)


def _split(frame: Any, selections: int) -> list[dict[str, Any]]:
    """A small result as arrays for each selection, sorted by its columns."""
    table = collect(frame)
    table = table.sort_by([(name, "ascending") for name in table.column_names])
    arrays = {name: np.asarray(table[name]) for name in table.column_names}
    starts = np.searchsorted(arrays["selection"], np.arange(selections + 1))
    spans = zip(starts, starts[1:], strict=False)
    return [{name: array[start:end] for name, array in arrays.items()} for start, end in spans]


def _cell_finder(edges: list[Floats]) -> Callable[[Iterator[Any]], Iterator[Any]]:
    # Nested, so that Spark ships it by value and executors need not have whichauc.
    def find_cells(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            selections, scores = batch["selection"].to_numpy(), batch["score"].to_numpy()
            cells = np.empty(len(scores), dtype=np.int64)
            for index in np.unique(selections):
                mask = selections == index
                cells[mask] = np.searchsorted(edges[index], scores[mask], "right") - 1
            yield pa.RecordBatch.from_arrays([*batch.columns, pa.array(cells)], [*batch.schema.names, "cell"])

    return find_cells
