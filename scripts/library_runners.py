"""How to make each real library print its PR AUC. Calls are named as in recorded.csv."""

import atexit
import os
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

Array = np.ndarray[Any, Any]


@dataclass(frozen=True, eq=False)
class Sample:
    """One file. With several classes, labels and scores have a column for each."""

    name: str
    labels: Array
    scores: Array
    weights: Array

    @property
    def shape(self) -> str:
        return self.name.partition("_")[0]

    @classmethod
    def read(cls, path: Path) -> "Sample":
        table = pd.read_csv(path, dtype=object).map(float)  # pandas' own parser can be one bit off
        labels, scores = table.filter(like="label").to_numpy(int), table.filter(like="score").to_numpy(float)
        if path.name.startswith("binary"):
            labels, scores = labels[:, 0], scores[:, 0]
        elif path.name.startswith("multiclass"):
            labels = np.eye(scores.shape[1], dtype=int)[labels[:, 0]]
        return cls(path.name, labels.copy(), scores.copy(), table["weight"].to_numpy(float, copy=True))


class TooOld(Exception):
    """The installed version lacks a call that the recorded version has."""


def _arguments(call: str) -> dict[str, Any]:
    """The `key=value` pairs in a call's name."""
    found = re.findall(r"(\w+)=([\w.]+)", call)
    return {key: _literal(value) for key, value in found}


def _literal(text: str) -> Any:
    if text[0].isdigit():
        return float(text) if "." in text else int(text)
    return True if text == "True" else text


def _scikit_learn(call: str, sample: Sample, weights: Array | None) -> float:
    from sklearn import metrics

    def trapezoids(labels: Array, scores: Array, weights: Array | None) -> float:
        precision, recall, _ = metrics.precision_recall_curve(labels, scores, sample_weight=weights)
        return float(metrics.auc(recall, precision))

    labels, scores, arguments = sample.labels, sample.scores, _arguments(call)
    if call == "auc(recall, precision)":
        return trapezoids(labels, scores, weights)
    if call == "auc(recall, precision) mean over classes":
        return float(np.mean([trapezoids(y, s, weights) for y, s in zip(labels.T, scores.T, strict=True)]))
    if call == "auc(recall, precision) micro":
        repeated = None if weights is None else weights.repeat(labels.shape[1])
        return trapezoids(labels.ravel(), scores.ravel(), repeated)
    if "multi_class" in arguments:
        labels, arguments["labels"] = labels.argmax(axis=1), np.arange(labels.shape[1])
    return float(getattr(metrics, call.partition("(")[0])(labels, scores, sample_weight=weights, **arguments))


def _xgboost(call: str, sample: Sample, weights: Array | None) -> float:
    """A model without trees, whose objective passes the base margin on unchanged."""
    import xgboost

    if sample.shape == "multilabel" and [int(part) for part in xgboost.__version__.split(".")[:2]] < [3, 3]:
        raise TooOld
    settings: dict[str, Any] = {
        "eval_metric": call.split()[0],
        "objective": "binary:logitraw",
        "base_score": 0.5,
    }
    labels = sample.labels
    if sample.shape == "multiclass":
        labels, settings["num_class"] = labels.argmax(axis=1), labels.shape[1]
    rows = xgboost.DMatrix(np.zeros((len(labels), 1)), labels, weight=weights, base_margin=sample.scores)
    return float(xgboost.Booster({**settings, "verbosity": 0}, [rows]).eval(rows).rpartition(":")[2])


def _lightgbm(call: str, sample: Sample, weights: Array | None) -> float:
    """A model without trees, which starts from the scores."""
    import lightgbm

    features, settings = (
        np.zeros((len(sample.labels), 1)),
        {"objective": "binary", "metric": call, "verbosity": -1},
    )
    rows = lightgbm.Dataset(
        features, sample.labels, weight=weights, init_score=sample.scores, params=settings
    )
    return float(lightgbm.Booster(settings, rows).eval_train()[0][2])


def _catboost(call: str, sample: Sample, weights: Array | None) -> float:
    from catboost.utils import eval_metric

    metric = call.removeprefix("eval_metric(").removesuffix(")")
    groups = [0] * len(sample.labels) if metric == "MAP" else None
    return float(eval_metric(sample.labels, sample.scores, metric, weight=weights, group_id=groups)[0])


def _keras(call: str, sample: Sample, weights: Array | None) -> float:
    os.environ.setdefault("KERAS_BACKEND", "torch")
    import keras

    if weights is not None and sample.shape != "binary":
        weights = weights[:, None]
    return float(keras.metrics.AUC(**_arguments(call))(sample.labels, sample.scores, sample_weight=weights))


def _torchmetrics(call: str, sample: Sample, weights: Array | None) -> float:
    import torch
    from torchmetrics import classification

    labels = sample.labels.argmax(axis=1) if sample.shape == "multiclass" else sample.labels
    scores = torch.tensor(sample.scores).to(getattr(torch, call.split()[-1]))
    metric = getattr(classification, re.split(r"\W", call)[0])(*sample.scores.shape[1:], **_arguments(call))
    return float(metric(scores, torch.tensor(labels)))


@cache
def _scratch() -> Path:
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return Path(folder.name)


@cache
def _spark_session() -> Any:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.warehouse.dir": str(_scratch() / "warehouse"),
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


@cache
def _spark_frame(sample: Sample) -> Any:
    path = Path(tempfile.mkdtemp(dir=_scratch())) / "rows.parquet"
    columns = {"score": sample.scores, "label": sample.labels.astype(float), "weight": sample.weights}
    pd.DataFrame(columns).to_parquet(path)
    return _spark_session().read.parquet(str(path)).coalesce(1)


def _spark(call: str, sample: Sample, weights: Array | None) -> float:
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.mllib.evaluation import BinaryClassificationMetrics

    frame, arguments = _spark_frame(sample), _arguments(call)
    if "mllib" in call:
        columns = frame.drop("weight") if weights is None else frame
        return float(BinaryClassificationMetrics(columns.rdd.map(tuple).coalesce(1)).areaUnderPR)
    if "0/1 predictions" in call:
        frame = frame.withColumn("score", (frame.score > 0.5).cast("double"))
    if partitions := re.search(r"(\d+) partitions", call):
        frame = frame.repartition(int(partitions[1]))
    if weights is not None:
        arguments["weightCol"] = "weight"
    evaluator = BinaryClassificationEvaluator(rawPredictionCol="score", metricName="areaUnderPR", **arguments)
    return float(evaluator.evaluate(frame))


class Runner(NamedTuple):
    # The packages that can provide the library.
    packages: tuple[str, ...]
    run: Callable[[str, Sample, Array | None], float]


RUNNERS = {
    "scikit-learn": Runner(("scikit-learn",), _scikit_learn),
    "xgboost": Runner(("xgboost", "xgboost-cpu"), _xgboost),
    "lightgbm": Runner(("lightgbm",), _lightgbm),
    "catboost": Runner(("catboost",), _catboost),
    "keras": Runner(("keras",), _keras),
    "torchmetrics": Runner(("torchmetrics",), _torchmetrics),
    "spark": Runner(("pyspark",), _spark),
}
