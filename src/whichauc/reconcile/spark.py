"""The differences between two Spark DataFrames. Spark joins and counts; no key or row reaches the driver.

What does reach it: the positives' distinct scores, totals between those, totals for each combination of a
few coarse columns, and a few thousand distinct pairs of scores, from which the way they changed is read.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whichauc.compute import counting
from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN, cell_edges
from whichauc.errors import InputError
from whichauc.model.definition import Definition
from whichauc.model.diff import SIDES, Change, Kind, Pattern
from whichauc.model.record import Population
from whichauc.predictions.names import is_conventional
from whichauc.predictions.spark_session import collect, column
from whichauc.reconcile import spark_join, words
from whichauc.reconcile.account import Matching, change, flips, is_everywhere
from whichauc.reconcile.chance import CODES, LONE
from whichauc.reconcile.changes import SAMPLE, changes, score_scales, weight_scales
from whichauc.reconcile.effects import MATCHED, ONLY_FIRST, ONLY_SECOND, SURPLUS_FIRST, SURPLUS_SECOND, Union
from whichauc.reconcile.keys import Names
from whichauc.reconcile.laws import FLOAT_NOISE, same
from whichauc.reconcile.patterns import View, find_patterns
from whichauc.reconcile.scales import Convert, Scales
from whichauc.reconcile.sides import MOST_LEVELS, features_of, is_like_an_id
from whichauc.tables.text import quoted

# Columns are counted together, so that a pattern can use several, up to this many combinations.
_MOST_COMBINATIONS = 20_000
_FLAGS = ("part", "positive", "labels", "scores", "weights")


@contextmanager
def joined_in_spark(
    frames: Sequence[Any],
    data: Sequence[Population],
    files: Sequence[str],
    key: Sequence[Names],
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
    names = spark_join.key_names(frames, key)
    abouts = [_coarse_columns(*each) for each in zip(frames, data, names, strict=True)]
    texts = spark_join.key_texts(frames, names)
    rows = [
        spark_join.rows_of(frame, own, cells, [each.text for each in about])
        for frame, own, cells, about in zip(frames, data, texts, abouts, strict=True)
    ]
    pairs = spark_join.paired(*rows).cache()
    try:
        spark_join.refuse_if_apart(pairs, files, " + ".join(map(quoted, names[0])))
        yield InSpark(pairs, data, files, names, abouts, definition)
    finally:
        pairs.unpersist()


@dataclass(frozen=True)
class _Coarse:
    name: str
    text: Any
    levels: int


def _coarse_columns(frame: Any, data: Population, key: Names) -> list[_Coarse]:
    """Those that a pattern can use: times as days, and numbers as the stretch between two round ones."""
    from pyspark.sql import functions as f

    cells = {}
    for name, kind in frame.dtypes:
        if key == (name,) or "<" in kind or kind in ("vector", "binary"):
            continue
        cell = column(frame, name)
        cells[name, False] = (cell.cast("date") if kind.startswith("timestamp") else cell).cast("string")
        if (kind.endswith("int") or kind.startswith(("double", "float", "decimal"))) and not is_like_an_id(
            name
        ):
            cells[name, True] = _between_round_numbers(cell.cast("double")).cast("string")
    levels = dict(zip(cells, frame.agg(*map(f.approx_count_distinct, cells.values())).head(), strict=True))
    # A number stays as it is only if it has few values.
    chosen = [
        (name, (name, True) in cells and count > 40) for (name, is_cut), count in levels.items() if not is_cut
    ]
    return [_Coarse(own[0], cells[own], levels[own] + 1) for own in chosen if 0 < levels[own] <= MOST_LEVELS]


def _between_round_numbers(value: Any) -> Any:
    """Halfway between its neighbours with two significant digits, unless it has no more itself."""
    from pyspark.sql import functions as f

    unit = f.pow(10.0, f.floor(f.log10(f.abs(value))) - 1)
    steps = value / unit
    middle = f.when(f.abs(steps - f.rint(steps)) < 1e-9, value).otherwise((f.floor(steps) + 0.5) * unit)
    return f.when(value == 0, value).when(f.abs(value) < np.inf, middle)


@dataclass(frozen=True, eq=False)
class InSpark:
    pairs: Any
    data: Sequence[Population]
    files: Sequence[str]
    key: tuple[Names, Names]
    abouts: Sequence[Sequence[_Coarse]]
    definition: Definition

    @cached_property
    def _flagged(self) -> Any:
        from pyspark.sql import functions as f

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
        flags = [*_FLAGS, "scores_at_all", "weights_at_all", "keyless"]
        return _counted(self._flagged, flags)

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
        from pyspark.sql import functions as f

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
        from pyspark.sql import functions as f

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

    def about(self, kind: Kind, count: int) -> dict[str, Any]:
        if kind in _PARTS:
            sizes = {part: self._count(f"part == {part}") for part in reversed(_PARTS[kind])}
            part = max(sizes, key=sizes.__getitem__)
            side = int(part in (ONLY_SECOND, SURPLUS_SECOND))
            patterns = self._patterns(
                [side], f"part == {part}", f"part in {[MATCHED, ONLY_FIRST + side, part]}", count
            )
            positives = self._count(f"positive and part in {_PARTS[kind]}")
            return {"patterns": patterns, "positives": positives, "rows_in_first": sizes.get(SURPLUS_FIRST)}
        patterns = self._patterns([0, 1], kind, f"part == {MATCHED}", count)
        if kind == "labels":
            return {
                "patterns": patterns,
                "changes": flips(*(self._count(f"labels and {each}") for each in ("positive", "~positive"))),
            }
        told = self._change(kind, count, patterns)
        return {"changes": (told,)} if told else {"patterns": patterns}

    def _change(self, kind: Kind, count: int, patterns: Sequence[Pattern]) -> Change | None:
        """Only if one way fits all the sample, since the rows of several could not be counted from it."""
        samples = [self._sample(kind.removesuffix("s"), where) for where in (kind, f"not {kind}")]
        first, second = (np.concatenate(parts) for parts in zip(*samples, strict=True))
        found = changes(first, second, ~same(first, second))
        if len(found) != 1:
            return None
        changed, kept = (len(sample[0]) for sample in samples)
        could = count + (self.matching.rows - count) * found[0].could[changed:].sum().item() / max(kept, 1)
        everywhere = is_everywhere(found[0].how, count, could, self.matching.rows)
        return change(found[0], count, everywhere, () if everywhere else patterns, kind)

    @cached_property
    def _tables(self) -> list[list[pd.DataFrame]]:
        """For each file, the totals of each group of its coarse columns."""
        from pyspark.sql import functions as f

        most = min(_MOST_COMBINATIONS, max(self.data[0].rows // 10, 100))
        tables: list[list[pd.DataFrame]] = [[], []]
        for side, about in enumerate(self.abouts):
            rows = self._flagged.where(f.col(f"about{side}").isNotNull())
            for group in _groups([each.levels for each in about], most):
                texts = {f"about {place}": f.col(f"about{side}")[place] for place in group}
                tables[side].append(_counted(rows.withColumns(texts), [*_FLAGS, *texts]))
        return tables

    def _others(self, totals: pd.DataFrame) -> Ints:
        codes = np.where(totals["part"] == MATCHED, 0, LONE)
        for kind, code in CODES.items():
            if 2 * self._count(kind) < self.matching.rows:
                codes[totals[kind].to_numpy()] = code
        return codes

    def _patterns(self, sides: Sequence[int], hits: str, among: str, count: int) -> tuple[Pattern, ...]:
        views = []
        for side in sides:
            for table in self._tables[side]:
                names = {
                    title: self.abouts[side][int(title[6:])].name
                    for title in table.columns
                    if title.startswith("about ")
                }
                # The second's labels and scores follow from a change, and so cannot be its pattern.
                outcomes = self.data[side].label, self.data[side].score, self.data[side].weight
                usable = {
                    t: n
                    for t, n in names.items()
                    if side == sides[0] or not (n in outcomes or is_conventional(n))
                }
                features = [
                    each
                    for title, name in usable.items()
                    for each in features_of(table[title].rename(name), self.data[side].rows)
                ]
                rows = table.query(among)
                strata = rows["positive"].to_numpy(np.intp) if hits == "labels" else None
                is_hit = np.asarray(rows.eval(hits), dtype=bool)
                views.append(
                    View(
                        SIDES[side],
                        features,
                        rows.index.to_numpy(),
                        is_hit,
                        self._others(rows),
                        strata,
                        rows["count"].to_numpy(),
                    )
                )
        return find_patterns(views, count)


_PARTS: dict[Kind, list[int]] = {
    "only_first": [ONLY_FIRST],
    "only_second": [ONLY_SECOND],
    "duplicates": [SURPLUS_FIRST, SURPLUS_SECOND],
}


def _counted(rows: Any, names: Sequence[str]) -> pd.DataFrame:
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


def _with_scores(rows: Any, convert: Any) -> Any:
    # Nested, so that Spark ships it by value and executors need not have whichauc.
    def converted(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            scores = convert(batch["score"].to_numpy(), batch["foreign"].to_numpy(zero_copy_only=False))
            yield batch.set_column(batch.schema.names.index("score"), "score", pa.array(scores))

    return rows.mapInArrow(converted, rows.schema)
