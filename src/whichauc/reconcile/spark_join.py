"""Pairs the rows of two Spark DataFrames, by the rules of `pairing`."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import Window
from pyspark.sql import functions as f

from whichauc.errors import InputError
from whichauc.model.record import Population
from whichauc.names import is_key
from whichauc.predictions.labels import positive_keys
from whichauc.predictions.spark_session import as_double, column, is_number_type, named
from whichauc.reconcile.effects import MATCHED, ONLY_FIRST, SURPLUS_FIRST
from whichauc.reconcile.keys import LEAST_OVERLAP, Names, apart
from whichauc.text import MISSING, listing, plain, quoted

FIELDS = ("label", "score", "weight", "about")


def title_of(frame: Any, name: str) -> str | None:
    return next((title for title in frame.columns if plain(title) == plain(name)), None)


def key_names(frames: Sequence[Any], given: Sequence[Names]) -> tuple[Names, Names]:
    """Those given, or else the only id that both have; none if they have none."""
    if not any(given):
        ids = [name for name in frames[0].columns if is_key(name) and title_of(frames[1], name)]
        if not ids:
            return (), ()
        if ids[1:]:
            raise InputError(
                "Spark joins the DataFrames by a key. Name its columns with key=, or pass no_key=True."
            )
        given = [(ids[0],), ()]
    found = []
    for frame, own in zip(frames, (given[0] or given[1], given[1] or given[0]), strict=True):
        names = [part for name in own for part in ([name] if title_of(frame, name) else name.split(","))]
        if absent := [name for name in names if not title_of(frame, name)]:
            raise InputError(
                f"A Spark DataFrame has no column {quoted(absent[0])} (key, first_key or second_key). "
                f"Its columns are {listing(frame.columns)}."
            )
        found.append(tuple(str(title_of(frame, name)) for name in names))
    if len(found[0]) != len(found[1]):
        raise InputError("The key needs as many columns in one file as in the other.")
    return found[0], found[1]


def rows_of(frame: Any, data: Population, key: Sequence[Any], about: Sequence[Any]) -> Any:
    """The rows that were evaluated, as a key, a label, a score, a weight and these texts about them."""
    label = named(frame, data.label).cast("string")
    spellings = [row[0] for row in frame.select(label).distinct().collect()]
    known = [text for text in spellings if text is not None and plain(text) not in MISSING]
    positive = [text for text in known if plain(text) in positive_keys(plain(data.positive or ""))]
    score = as_double(frame, named(frame, data.score))
    weight = as_double(frame, named(frame, data.weight)) if data.weight else f.lit(1.0)
    is_complete = label.isin(known) & ~f.isnan(score + weight) & (score + weight).isNotNull()
    return frame.where(is_complete).select(
        f.when(f.coalesce(*key).isNotNull(), f.array(*key)).alias("key"),
        label.isin(positive).alias("label"),
        (0.0 - score if data.lower_is_positive else score).alias("score"),
        weight.alias("weight"),
        f.array(*about).cast("array<string>").alias("about"),
    )


def key_texts(frames: Sequence[Any], names: Sequence[Names]) -> list[list[Any]]:
    """For each frame. Beside a column of numbers, leading zeros and a final .0 do not count."""
    found: list[list[Any]] = [[], []]
    for pair in zip(*names, strict=True):
        cells = [column(frame, name) for frame, name in zip(frames, pair, strict=True)]
        kinds = [dict(frame.dtypes)[name] for frame, name in zip(frames, pair, strict=True)]
        for own, cell, kind in zip(found, cells, kinds, strict=True):
            if kind in ("double", "float"):  # which Spark would write as 1.0E7
                cell = f.when(~f.isnan(cell), cell.try_cast("decimal(38,9)"))
            text = f.trim(cell.cast("string"))
            if any(map(is_number_type, kinds)):
                text = f.regexp_replace(text, r"^0*(\d+)(\.0*)?$", "$1")
            own.append(f.when(~f.lower(text).isin(sorted(MISSING)), text))
    return found


def paired(first: Any, second: Any) -> Any:
    """One row for each pair or lone row: its `part`, its `key`, and FIELDS with 0 and 1 for each side."""
    side, alike = f.col("side"), ["key", "label", "score", "weight"]
    rows = first.withColumn("side", f.lit(0)).union(second.withColumn("side", f.lit(1)))

    def of_other_side(*group: str) -> Any:
        window = Window.partitionBy(*group)
        return f.when(side == 0, f.sum(side).over(window)).otherwise(f.sum(1 - side).over(window))

    def place(*group: str) -> Any:
        return f.row_number().over(Window.partitionBy(*group, "side").orderBy("score", "label", "about"))

    rows = rows.repartition("key").withColumn("copy", place(*alike))
    rows = rows.withColumn("exact", f.col("copy") <= of_other_side(*alike))
    rows = rows.withColumn("place", place("key", "exact"))
    has_key, exact = f.col("key").isNotNull(), f.col("exact")
    is_paired = exact | (has_key & (f.col("place") <= of_other_side("key", "exact")))
    is_surplus = has_key & ((of_other_side("key") > 0) | (f.col("copy") > 1))
    part = f.when(is_paired, MATCHED).when(is_surplus, SURPLUS_FIRST + side).otherwise(ONLY_FIRST + side)
    twin = f.when(exact, f.struct(*alike[1:], "copy"))
    rows = rows.withColumn("part", part).groupBy(
        "part", "key", twin.alias("twin"), f.when(~exact, f.col("place")).alias("place")
    )
    return rows.agg(
        *(f.max(f.when(side == own, f.col(name))).alias(f"{name}{own}") for own in (0, 1) for name in FIELDS)
    )


def refuse_if_apart(pairs: Any, files: Sequence[str], key: str) -> None:
    part, keyed = f.col("part"), pairs.where(f.col("key").isNotNull())
    counts = dict(keyed.groupBy("part").agg(f.countDistinct("key")).collect())
    shared = counts.get(MATCHED, 0)
    fewest = shared + min(counts.get(ONLY_FIRST + side, 0) for side in (0, 1))
    if shared < max(LEAST_OVERLAP * fewest, 1):
        alone = (keyed.where(part == ONLY_FIRST + side).select("key").head(3) for side in (0, 1))
        examples = [[", ".join(cell or "" for cell in row[0]) for row in rows] for rows in alone]
        raise apart(files, key, shared, fewest, examples)
