"""The files of benchmarks/speed.py. Each is written to the current folder the first time it is asked for."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from diff import plant, transactions
from simulate import large
from sklearn.metrics import average_precision_score


def saved(make: Callable[..., pd.DataFrame]) -> Callable[..., Path]:
    @wraps(make)
    def path_of(*arguments: object) -> Path:
        path = Path("-".join(map(str, (make.__name__, *arguments))) + ".csv")
        if not path.exists():
            table = pa.Table.from_pandas(make(*arguments), preserve_index=False)
            pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
        return path

    return path_of


def _scored(rows: int, prevalence: float = 0.01) -> pd.DataFrame:
    labels, scores = large(rows, prevalence)
    return pd.DataFrame({"label": labels.astype(np.int8), "score": scores})


@saved
def binary(rows: int, kind: str = "") -> pd.DataFrame:
    frame, generator = _scored(rows, 0.5 if kind == "half positives" else 0.01), np.random.default_rng(1)
    if kind == "heavy ties":
        frame["score"] = frame["score"].round(2)
    if kind == "weights":
        frame["weight"] = generator.uniform(0.2, 3, rows).round(3)
    if kind == "text ids":
        frame.insert(0, "id", [f"{each:016x}" for each in generator.integers(1 << 62, size=rows)])
    return frame


@saved
def ten_columns(rows: int) -> pd.DataFrame:
    """An id, a time, two categories, and amounts, one of them with gaps."""
    generator = np.random.default_rng(2)
    return (
        transactions(generator, rows)
        .drop(columns="weight")
        .assign(items=generator.poisson(2, rows), customer=generator.integers(rows // 20, size=rows))
    )


@saved
def classes(count: int, rows: int) -> pd.DataFrame:
    generator = np.random.default_rng(3)
    truth = generator.permutation(rows) % count
    odds = np.exp(generator.normal(3.0 * (truth[:, None] == np.arange(count))))
    scores = pd.DataFrame((odds / odds.sum(axis=1, keepdims=True)).round(8)).add_prefix("score_")
    return pd.concat([pd.Series(truth, name="label"), scores], axis=1)


@saved
def folds(count: int) -> pd.DataFrame:
    """Fifty rows each."""
    return _scored(50 * count, 0.2).assign(fold=np.arange(50 * count) % count)


@saved
def wide(columns: int) -> pd.DataFrame:
    features = pd.DataFrame(np.random.default_rng(4).normal(size=(1000, columns - 2)).round(3))
    return pd.concat([_scored(1000, 0.1), features.add_prefix("x")], axis=1)


@saved
def two_models(rows: int) -> pd.DataFrame:
    frame, generator = _scored(rows, 0.02), np.random.default_rng(5)
    return frame.assign(
        candidate=frame["score"] ** generator.lognormal(0, 0.1, rows),
        customer=generator.integers(rows // 5, size=rows),
        country=np.char.add("c", generator.integers(20, size=rows).astype(str)),
    )


@saved
def export(rows: int, side: int) -> pd.DataFrame:
    """One of two exports that differ in four ways."""
    generator = np.random.default_rng(6)
    rules = {"only_first": "score", "labels": "last days", "scores": "value", "duplicates": "random"}
    return plant(transactions(generator, rows), rules, generator)[side].drop(columns="weight")


@saved
def sources(count: int, rows: int) -> pd.DataFrame:
    """For `binary(rows)`. Every other one shows its average precision, and the rest a number of their own."""
    right = average_precision_score(*large(rows))
    values = [f"{0.3 + index / 5000 if index % 2 else right:.6f}" for index in range(count)]
    return pd.DataFrame({"source": [f"team {index}" for index in range(count)], "value": values})


@saved
def by_fold(count: int) -> pd.DataFrame:
    """One source with the average precision of each of `folds(count)`."""
    ranked = pd.read_csv(folds(count)).sort_values("score", ascending=False)
    each = ranked.groupby("fold")["label"]
    shares = ranked["label"] * each.cumsum() / (each.cumcount() + 1) / each.transform("sum")
    values = shares.groupby(ranked["fold"]).sum()
    return pd.DataFrame({"source": "job", "fold": values.index, "value": values.map("{:.6f}".format)})


@saved
def series(rows: int, window: int) -> pd.DataFrame:
    """For `ten_columns(rows)`: thirty days, each with the area of the `window` days that end with it."""
    frame = pd.read_csv(ten_columns(rows), parse_dates=["time"])
    day, points = frame["time"].dt.normalize(), {}
    for last in day.unique()[-30:]:
        own = frame[day.between(last - pd.Timedelta(days=window - 1), last)]
        points[f"{last:%Y-%m-%d}"] = f"{average_precision_score(own['label'], own['score']):.4f}"
    return pd.DataFrame({"source": "monitor", "date": list(points), "value": list(points.values())})


def parquet(millions: int) -> Path:
    path = Path(f"rows-{millions}.parquet")
    if not path.exists():
        schema = pa.schema({"label": pa.bool_(), "score": pa.float64()})
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for seed in range(millions):
                writer.write_table(pa.table(large(1_000_000, seed=seed), schema=schema))
    return path
