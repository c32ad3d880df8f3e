"""Spark does the counting, and only totals reach the driver."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.rows import as_pairs
from whichauc.predictions import dates
from whichauc.predictions.cells import Cells, Folds, Plan
from whichauc.predictions.checks import Checks
from whichauc.predictions.interface import Dataset, describe_population, refuse_weightless
from whichauc.predictions.memory import dataset_of
from whichauc.predictions.request import Request, Where
from whichauc.predictions.selection import Selector
from whichauc.predictions.spark_session import collect, column, plain_columns
from whichauc.predictions.validation import ValidRows
from whichauc.tables.columns import texts
from whichauc.tables.frames import from_arrow
from whichauc.tables.text import listing, plain, quoted, tidy

# The most totals that are brought to the driver as they are.
MAX_TOTALS = 200_000
SAMPLE_ROWS = 2000


def load_spark(frame: Any, file: str, request: Request, sha256: Callable[[], str | None]) -> Dataset:
    frame = plain_columns(frame, request.is_known)
    plan = Plan.of(from_arrow(collect(frame.limit(SAMPLE_ROWS)), file, first_row=None), request)
    job = _Job(frame, plan, request.selections)
    request.progress("Counting in Spark", 0.0)
    if rows := job.totals(per_score=True):
        dataset = dataset_of(rows, request, sha256=sha256(), read_as="spark")
    else:
        dataset = job.in_cells(sha256)
    request.progress("Counting in Spark", 1.0)
    announced = [plan.filters(where) for where in ({}, *request.selections)]

    def select(where: Where) -> Evaluation:
        if plan.filters(where) in announced:
            return dataset.select(plan.filters(where))
        return load_spark(frame, file, replace(request, selections=[where]), sha256).select(where)

    def overlap(one: Where, other: Where) -> bool:
        left, right = plan.filters(one), plan.filters(other)
        return left not in announced or right not in announced or dataset.overlap(left, right)

    return Dataset(dataset.evaluation, dataset.population, select, overlap)


class _Job:
    def __init__(self, frame: Any, plan: Plan, selections: Sequence[Where]) -> None:
        from pyspark.sql import functions

        self.f, self.frame, self.plan, self.options = functions, frame, plan, plan.request.options
        self.filters = [{}, *filter(None, map(plan.filters, selections))]
        self.keys = plan.keys(selections)
        self.weight = self.options.weight and plan.name(self.options.weight, "--weight")
        self.rows = frame.select(
            functions.array([self._key(name) for name in self.keys]).alias("keys"),
            self._number(plan.score).alias("score"),
            (self._number(self.weight) if self.weight else functions.lit(1.0)).alias("weight"),
        )

    def _column(self, name: str) -> Any:
        names = {tidy(title): title for title in self.frame.columns}
        if name in names:
            return column(self.frame, names[name])
        vector, _, index = name.rstrip("]").rpartition("[")
        return column(self.frame, names[vector])[int(index)]

    def _type(self, name: str) -> str:
        return str(self.frame.select(self._column(name)).dtypes[0][1])

    def _key(self, name: str) -> Any:
        wheres = (as_pairs(self.options.where), *self.filters)
        asked = [value for where in wheres for key, value in where.items() if plain(key) == plain(name)]
        by_day = asked and not any(dates.split_time(value)[1] for value in asked)
        found = self._column(name)
        found = found.cast("date") if by_day and self._type(name).startswith("timestamp") else found
        return self.f.coalesce(found.cast("string"), self.f.lit(""))

    def _number(self, name: str) -> Any:
        kind = self._type(name)
        if not kind.startswith(("double", "float", "decimal", "boolean")) and not kind.endswith("int"):
            raise InputError(f"{self.plan.file}, column {quoted(name)} holds {kind}. Cast it to double.")
        # Through text, a float shown as 0.7 is 0.7, as in memory.
        found = (self._column(name).cast("string") if kind == "float" else self._column(name)).cast("double")
        if kind == "bigint" and self.frame.where(self.f.abs(found) >= 2.0**53).head(1):
            raise InputError(f"{self.plan.file}, column {quoted(name)} has too many digits for a float.")
        return self.f.coalesce(found, self.f.lit(np.nan))

    def _is_sound(self) -> tuple[Any, Any]:
        """For scores and for weights. In Spark, NaN is above infinity."""
        score, weight = self.f.col("score"), self.f.col("weight")
        return self.f.abs(score) < np.inf, (weight >= 0) & (weight < np.inf)

    def totals(self, per_score: bool) -> ValidRows | None:
        """Totals per kind of row, validated like any table; None if there are too many."""
        f, (sound_score, sound_weight) = self.f, self._is_sound()
        # Unsound values stay apart and unsummed, for the validation to find.
        score = f.col("score") if per_score else f.when(sound_score, 0.0).otherwise(f.col("score"))
        flaw = f.when(sound_weight, 0.0).otherwise(f.col("weight"))
        grouped = self.rows.groupBy("keys", score.alias("value"), flaw.alias("flaw"))
        totals = grouped.agg(f.count("*").alias("count"), f.sum("weight").alias("sum"))
        weight = f.when(f.col("flaw") == 0, f.col("sum")).otherwise(f.col("flaw"))
        keys = [f.col("keys")[index].alias(f"key{index}") for index in range(len(self.keys))]
        arrow = collect(totals.select(*keys, "value", weight.alias("weight"), "count").limit(MAX_TOTALS + 1))
        if arrow.num_rows > MAX_TOTALS:
            return None
        # Spark returns groups in any order, and resampling should not depend on it.
        arrow = arrow.sort_by([(name, "ascending") for name in arrow.column_names])
        names = [*self.keys, self.plan.score, *filter(None, [self.weight])]
        table = from_arrow(arrow.select(range(len(names))), self.plan.file, names, None)
        counts = np.asarray(arrow["count"])
        if where := self.plan.filters(as_pairs(self.options.where)):
            chosen = Selector(table).rows(where)
            table, counts = table.iloc[chosen], counts[chosen]
        rows = ValidRows(table, self.plan.layout, self.options, Checks(), counts)
        rows.checks.conclude(table, self.plan.layout, self.options)
        return rows

    def in_cells(self, sha256: Callable[[], str | None]) -> Dataset:
        rows, folds = self.totals(per_score=False), Folds()
        if rows is None:
            raise InputError(
                f"{self.plan.file} has more than {MAX_TOTALS:,} combinations of {listing(self.keys)}. "
                "Select by a coarser column."
            )
        selector, kinds = Selector(rows.frame), folds.kinds(rows).tolist()
        rows.checks.scores.clear()  # these were placeholders
        keys = list(zip(*(texts(rows.frame[name]).to_pylist() for name in self.keys), strict=True))
        members = [
            (list(keys[row]), index, kinds[row])
            for index, where in enumerate(self.filters)
            for row in selector.rows(where).tolist()
        ]
        evaluations = self._count(members, folds)
        more = {"sha256": sha256(), "read_as": "spark"}
        population = describe_population(
            rows.frame, rows.layout, self.plan.request, rows.checks, evaluations[0], **more
        )
        return Dataset(
            evaluations[0], population, lambda w: evaluations[self.filters.index(dict(w))], selector.overlap
        )

    def _count(self, members: list[tuple[list[str], int, int]], folds: Folds) -> list[Evaluation]:
        """`members` gives each kind of row's keys, a selection that holds it, and its fold and label."""
        f, (sound_score, sound_weight) = self.f, self._is_sound()
        lookup = self.frame.sparkSession.createDataFrame(
            members, "keys array<string>, selection int, kind int"
        )
        score = 0.0 - f.col("score") if self.options.lower_is_positive else f.col("score")
        rows = self.rows.where(sound_score & sound_weight).join(f.broadcast(lookup), "keys")
        rows = rows.select("selection", "kind", "weight", score.alias("score"))
        ends = {
            row[0]: row[1:] for row in rows.groupBy("selection").agg(f.min("score"), f.max("score")).collect()
        }
        positives = self._split(rows.where(f.col("kind") % 2 == 1).select("selection", "score").distinct())
        cells = [
            Cells(found["score"], ends[i][0], ends[i][1], self.plan.request)
            for i, found in enumerate(positives)
        ]
        schema = "selection int, kind int, weight double, score double, cell long"
        placed = rows.mapInArrow(_cell_finder([selection.edges for selection in cells]), schema)
        sums = f.count("*").alias("count"), f.sum("weight").alias("sum")
        totals = self._split(placed.groupBy("selection", "kind", "cell").agg(*sums))
        distinct = self._split(
            placed.groupBy("selection", "cell").agg(f.countDistinct("score").alias("scores"))
        )
        evaluations = []
        for own, total, spread, where in zip(cells, totals, distinct, self.filters, strict=True):
            weights = total["sum"] if self.weight else None
            counted = own.evaluation(total["cell"], total["kind"], total["count"], weights, folds)
            counted = replace(counted, distinct=(own.edges[spread["cell"]], spread["scores"]))
            evaluations.append(refuse_weightless(counted, self.plan.file, where))
        return evaluations

    def _split(self, frame: Any) -> list[dict[str, Any]]:
        """A small result as arrays for each selection, sorted by its columns."""
        arrow = collect(frame)
        arrow = arrow.sort_by([(name, "ascending") for name in arrow.column_names])
        arrays = {name: np.asarray(arrow[name]) for name in arrow.column_names}
        starts = np.searchsorted(arrays["selection"], np.arange(len(self.filters) + 1))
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
