"""The differences between two Spark DataFrames. Spark joins and counts; no key reaches the driver.

What does reach it: the positives' distinct scores, totals between those, totals for each combination of a
few coarse columns, and a few thousand distinct pairs of scores, from which the way they changed is read.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import functions as f

from whichauc.compute import counting
from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN, cell_edges
from whichauc.errors import InputError
from whichauc.model.definition import Definition
from whichauc.model.diff import Kind, Pattern
from whichauc.model.record import Population
from whichauc.predictions.spark_session import collect
from whichauc.reconcile import spark_join, words
from whichauc.reconcile.account import CountedChange, Matching
from whichauc.reconcile.chance import CODES
from whichauc.reconcile.changes import SAMPLE, changes, score_scales, weight_scales
from whichauc.reconcile.effects import (
    MATCHED,
    ONLY_FIRST,
    ONLY_SECOND,
    SURPLUS_FIRST,
    SURPLUS_SECOND,
    Convert,
    Scales,
    Union,
)
from whichauc.reconcile.keys import Names
from whichauc.reconcile.laws import FLOAT_NOISE, same
from whichauc.reconcile.spark_patterns import FLAGS, Coarse, Tables, coarse_columns, counted
from whichauc.text import quoted

_PARTS: dict[Kind, list[int]] = {
    "only_first": [ONLY_FIRST],
    "only_second": [ONLY_SECOND],
    "duplicates": [SURPLUS_FIRST, SURPLUS_SECOND],
}


@contextmanager
def joined_in_spark(
    frames: Sequence[Any],
    data: Sequence[Population],
    files: Sequence[str],
    names: Sequence[Names],
    definition: Definition,
) -> Iterator["InSpark"]:
    if any(each.filters for each in data):
        raise InputError("diff takes no `where` in Spark. Filter the DataFrames first.")
    if (
        definition.folds != "pooled"
        or definition.near_ties
        or definition.points not in ("scores", "grid", "inclusive-grid")
    ):
        raise InputError("In Spark, diff cannot split the gap under this definition. Pass engine='memory'.")
    abouts = [coarse_columns(*each) for each in zip(frames, data, names, strict=True)]
    texts = spark_join.key_texts(frames, names)
    rows = [
        spark_join.rows_of(frame, own, cells, [each.text for each in about])
        for frame, own, cells, about in zip(frames, data, texts, abouts, strict=True)
    ]
    pairs = spark_join.paired(*rows).cache()
    try:
        spark_join.refuse_if_apart(pairs, files, " + ".join(map(quoted, names[0])))
        yield InSpark(pairs, data, files, (names[0], names[1]), abouts, definition)
    finally:
        pairs.unpersist()


@dataclass(frozen=True, eq=False)
class InSpark:
    pairs: Any
    data: Sequence[Population]
    files: Sequence[str]
    key: tuple[Names, Names]
    abouts: Sequence[Sequence[Coarse]]
    definition: Definition

    @cached_property
    def _flagged(self) -> Any:
        def differs(name: str, noise: float) -> Any:
            first, second = f.col(f"{name}0"), f.col(f"{name}1")
            return f.coalesce(f.abs(first - second) > noise * f.abs(first), f.lit(False))

        weighted = f.lit(self.definition.weights)
        return self.pairs.withColumns(
            {
                "positive": f.coalesce("label0", "label1"),
                "labels": f.coalesce(f.col("label0") != f.col("label1"), f.lit(False)),
                "scores": differs("score", FLOAT_NOISE),
                "weights": differs("weight", FLOAT_NOISE) & weighted,
                "scores_at_all": differs("score", 0),
                "weights_at_all": differs("weight", 0) & weighted,
                "keyless": f.col("key").isNull(),
            }
        )

    @cached_property
    def _totals(self) -> pd.DataFrame:
        flags = [*FLAGS, "scores_at_all", "weights_at_all", "keyless"]
        return counted(self._flagged, flags)

    def _count(self, query: str) -> int:
        return int(self._totals.query(query)["count"].sum())

    @cached_property
    def matching(self) -> Matching:
        keyless = [self._count(f"keyless and part in {[MATCHED, ONLY_FIRST + side]}") for side in (0, 1)]
        notes = [words.keyless(count, file) for count, file in zip(keyless, self.files, strict=True) if count]
        return Matching(self.key, self._count(f"part == {MATCHED}"), notes)

    @cached_property
    def counts(self) -> dict[Kind, int]:
        counts: dict[Kind, int] = {kind: self._count(f"part in {parts}") for kind, parts in _PARTS.items()}
        counts["labels"] = self._count("labels")
        counts["scores"] = self._count("scores") or self._count("scores_at_all")
        counts["weights"] = self._count("weights") or self._count("weights_at_all")
        return {kind: count for kind, count in counts.items() if count}

    def is_noise(self, kind: Kind) -> bool:
        return kind in ("scores", "weights") and not self._count(kind)

    def _sample(self, name: str, where: str = "true") -> tuple[Floats, Floats]:
        names = f"{name}0", f"{name}1"
        distinct = self._flagged.where(f"part = {MATCHED} and {where}").select(*names).distinct()
        table = collect(distinct.orderBy(f.xxhash64(*names)).limit(SAMPLE))
        return table[names[0]].to_numpy(), table[names[1]].to_numpy()

    def after(self, applied: Collection[Kind]) -> Evaluation:
        return self._unions["scores" in applied].after(applied)

    @cached_property
    def _unions(self) -> list[Union]:
        """Totals between the positives' scores, on each file's scale."""
        scales = score_scales(*self._sample("score"))
        weights = weight_scales(*self._sample("weight")) if self.definition.weights else Scales()
        return [
            self._union(side, own, weights) for side, own in enumerate((scales.to_first, scales.to_second))
        ]

    def _union(self, side: int, carry: Convert, weights: Scales) -> Union:
        labels = [f.coalesce(f"label{own}", f"label{1 - own}").alias(f"label{own}") for own in (0, 1)]
        score = f.coalesce(f"score{side}", f"score{1 - side}").alias("score")
        is_foreign = f.col(f"score{side}").isNull().alias("foreign")
        rows = self.pairs.select("part", *labels, "weight0", "weight1", score, is_foreign)
        if carry is not Scales().to_first:
            rows = _with_scores(rows, lambda scores, foreign: np.where(foreign, carry(scores), scores))
        lowest, highest = rows.agg(f.min("score"), f.max("score")).head()
        positives = collect(rows.where("label0 or label1").select("score").distinct())["score"].to_numpy()
        ends = Evaluation(
            np.zeros(2, dtype=bool), np.array([lowest, highest]), negated=self.data[side].lower_is_positive
        )
        exact_for = frozenset({PLAIN, counting.preparation_for(self.definition, ends)})
        edges = cell_edges(positives, lowest, highest, exact_for)
        rows = _with_scores(rows, lambda scores, _: edges[np.searchsorted(edges, scores, "right") - 1])
        sums = [f.sum(f"weight{own}").alias(f"weight{own}") for own in (0, 1)]
        totals = collect(
            rows.groupBy("part", "label0", "label1", "score").agg(f.count("*").alias("count"), *sums)
        )
        cells = {name: totals[name].to_numpy() for name in totals.column_names}
        masses = [
            np.where(
                np.isnan(cells[f"weight{own}"]), convert(cells[f"weight{1 - own}"]), cells[f"weight{own}"]
            )
            for own, convert in enumerate((weights.to_first, weights.to_second))
        ]
        first, second = (
            Evaluation(
                cells[f"label{own}"],
                cells["score"],
                masses[own],
                negated=ends.negated,
                detail="cells",
                counts=cells["count"],
                exact_for=exact_for,
            )
            for own in (0, 1)
        )
        return Union(first, second, cells["part"])

    @cached_property
    def _tables(self) -> Tables:
        few = [kind for kind in CODES if 2 * self._count(kind) < self.matching.rows]
        return Tables(self._flagged, self.data, self.abouts, few)

    @property
    def repeats_in_first(self) -> int:
        return self._count(f"part == {SURPLUS_FIRST}")

    def positives(self, kind: Kind) -> int:
        return self._count("positive and " + (f"part in {_PARTS[kind]}" if kind in _PARTS else kind))

    def patterns(self, kind: Kind) -> tuple[Pattern, ...]:
        if kind not in _PARTS:
            return self._tables.of_matched_rows(kind, self.counts[kind])
        part = max(reversed(_PARTS[kind]), key=lambda part: self._count(f"part == {part}"))
        return self._tables.of_lone_rows(int(part in (ONLY_SECOND, SURPLUS_SECOND)), part, self.counts[kind])

    def changes(self, kind: Kind) -> list[CountedChange]:
        """Only if one way fits all the sample, since the rows of several could not be counted from it."""
        samples = [self._sample(kind.removesuffix("s"), where) for where in (kind, f"not {kind}")]
        first, second = (np.concatenate(parts) for parts in zip(*samples, strict=True))
        signs = [-1 if each.lower_is_positive and kind == "scores" else 1 for each in self.data]
        found = changes(signs[0] * first, signs[1] * second, ~same(first, second))
        if len(found) != 1:
            return []
        count = self.counts[kind]
        changed, kept = (len(sample[0]) for sample in samples)
        could = count + (self.matching.rows - count) * found[0].could[changed:].sum().item() / max(kept, 1)
        return [CountedChange(found[0], count, could, partial(self.patterns, kind))]


def _with_scores(rows: Any, convert: Any) -> Any:
    # Nested, so that Spark ships it by value and executors need not have whichauc.
    def converted(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            scores = convert(batch["score"].to_numpy(), batch["foreign"].to_numpy(zero_copy_only=False))
            yield batch.set_column(batch.schema.names.index("score"), "score", pa.array(scores))

    return rows.mapInArrow(converted, rows.schema)
