"""Records what four libraries print for threshold and ranking metrics, in fixtures/reference/metrics.json.

pip install scikit-learn torch torchmetrics keras pyspark   # Spark needs Java
python scripts/record_metrics.py

Each recorded call is the expression that ran. In it, `y` is the labels, `s` the scores, and `pred` what
predict() would give: score > 0.5, margin > 0 or the argmax. NaN is stored as null. A call that raises stops
the script.
"""

import json
import math
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

OUT = Path(__file__).parents[1] / "fixtures" / "reference" / "metrics.json"
BINARY = ("binary", "nothing_flagged", "logits", "smooth")
COUNTED = ("precision", "recall", "f1")
CLASSES = {"precision": "Precision", "recall": "Recall", "f1": "F1Score", "accuracy": "Accuracy"}
AVERAGES = ('average="micro"', 'average="macro"', 'average="weighted"')

Array = np.ndarray[Any, Any]
Data = dict[str, Array]
Calls = Iterator[tuple[str, str, dict[str, Any]]]  # the metric, the call, and the names that it uses


def sigmoid(margins: Array) -> Array:
    return 1 / (1 + np.exp(-margins))


def draw(rng: np.random.Generator, shape: Any, prevalence: Any) -> tuple[Array, Array]:
    labels = (rng.random(shape) < prevalence).astype(int)
    return labels, rng.normal(1.6 * labels - 1.1, 1.2)


def binary(rng: np.random.Generator) -> Data:
    labels, margins = draw(rng, 200, 0.3)
    scores = sigmoid(margins).round(2)
    labels[:7], scores[:7] = [1, 0, 1, 0, 1, 0, 1], 0.5
    labels[7:15], scores[7:15] = [0, 1, 0, 1, 0, 1, 0, 0], 0.25
    return {"labels": labels, "scores": scores}


def nothing_flagged(rng: np.random.Generator) -> Data:
    labels, margins = draw(rng, 40, 0.25)
    return {"labels": labels, "scores": (0.49 * sigmoid(margins)).round(3)}


def logits(rng: np.random.Generator) -> Data:
    labels, margins = draw(rng, 120, 0.35)
    scores = (1.5 * margins).round(2)
    labels[:3], scores[:3] = [1, 0, 1], 0
    return {"labels": labels, "scores": scores}


def smooth(rng: np.random.Generator) -> Data:
    labels, margins = draw(rng, 600, 0.2)
    return {"labels": labels, "scores": sigmoid(margins).round(5)}


def multiclass(rng: np.random.Generator) -> Data:
    """Class 2 is neither true nor predicted. Class 4 is true, but never predicted."""
    labels = rng.choice(5, 150, p=[0.45, 0.28, 0, 0.17, 0.1])
    rows = []
    while len(rows) < len(labels):
        odds = np.exp(rng.normal(1.3 * np.eye(5)[labels[len(rows)]]))
        row = (odds / odds.sum()).round(3)
        row[row.argmax()] += 1 - row.sum()
        row = row.round(3)
        if len(set(row)) == 5 and row.argmax() not in (2, 4):
            rows.append(row)
    return {"labels": labels, "scores": np.array(rows)}


def multilabel(rng: np.random.Generator) -> Data:
    """Some rows have no true label, and some no predicted one."""
    labels, margins = draw(rng, (80, 4), np.array([0.6, 0.4, 0.25, 0.1]))
    scores = sigmoid(margins).round(2)
    labels[:3, 0], scores[:3, 0] = [1, 0, 1], 0.5
    labels[:3, 1], scores[:3, 1] = [0, 1, 1], 0.25
    return {"labels": labels, "scores": scores}


def users(rng: np.random.Generator) -> Data:
    """The first eight users have no positives, more than five, or fewer than five rows."""
    shapes = [(4, 0), (9, 0), (12, 0), (15, 8), (13, 7), (10, 6), (4, 1), (4, 3)]
    shapes += [(rows, rng.integers(1, 5)) for rows in rng.integers(5, 16, 17)]
    labels = np.concatenate([rng.permutation(rows) < positives for rows, positives in shapes]).astype(int)
    ranks = rng.normal(labels).argsort().argsort()
    return {
        "labels": labels,
        "scores": ((ranks + 1) / (len(ranks) + 1)).round(3),
        "users": np.repeat(np.arange(len(shapes)), [rows for rows, _ in shapes]),
    }


def predict(name: str, scores: Array) -> Array:
    if name == "multiclass":
        return scores.argmax(axis=1)
    return (scores > (0 if name == "logits" else 0.5)).astype(int)


def written(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(filter(None, arguments))})"


def sklearn_calls(name: str, data: Data) -> Calls:
    from sklearn import metrics

    if name == "users":
        return
    names = vars(metrics) | {"y": data["labels"], "s": data["scores"], "nan": math.nan}
    names["pred"] = predict(name, data["scores"])
    options = ["", *AVERAGES] if name in BINARY else list(AVERAGES)
    undefined = []
    if name == "nothing_flagged":
        undefined = ["", 'average="macro"']
    elif name == "multiclass":
        options += [f"{average}, labels=range(5)" for average in AVERAGES]
        undefined = ['average="macro"', 'average="weighted"', 'average="macro", labels=range(5)']
    elif name == "multilabel":
        options.append('average="samples"')
        undefined = ['average="samples"']
    for metric in COUNTED:
        for option in options:
            yield metric, written(f"{metric}_score", "y, pred", option), names
        for option in undefined:
            for fill in ("0", "1", "nan"):
                yield metric, written(f"{metric}_score", "y, pred", option, f"zero_division={fill}"), names
    yield "accuracy", "accuracy_score(y, pred)", names
    if name != "multilabel":
        yield "accuracy", "balanced_accuracy_score(y, pred)", names
    if name == "multiclass":
        yield "roc_auc", 'roc_auc_score(y, s, multi_class="ovr", labels=range(5))', names
    else:
        yield "roc_auc", "roc_auc_score(y, s)", names


def torchmetrics_calls(name: str, data: Data) -> Calls:
    import torch
    from torchmetrics import classification, retrieval

    names = vars(classification) | vars(retrieval)
    names |= {"y": torch.tensor(data["labels"]), "s": torch.tensor(data["scores"], dtype=torch.float32)}
    if name == "users":
        names["users"] = torch.tensor(data["users"])
        for kind in ("Precision", "Recall", "MAP"):
            for adaptive in ("", "adaptive_k=True") if kind == "Precision" else ("",):
                for empty in ("", 'empty_target_action="skip"'):
                    call = written(f"Retrieval{kind}", "top_k=5", adaptive, empty)
                    yield f"{kind.lower()}@5", f"{call}(s, y, users)", names
        return
    task, size, options = {
        "multiclass": ("Multiclass", "5", ["", *AVERAGES]),
        "multilabel": ("Multilabel", "4", ["", *AVERAGES, "threshold=0.25"]),
    }.get(name, ("Binary", "", ["", "threshold=0.25"]))
    for metric, kind in CLASSES.items():
        for option in options:
            yield metric, f"{written(task + kind, size, option)}(s, y)", names
        if name == "multiclass":
            yield metric, f'{kind}(task="multiclass", num_classes=5)(s, y)', names
    if name in BINARY:
        yield "roc_auc", "BinaryAUROC()(s, y)", names
        yield "roc_auc", "BinaryAUROC(thresholds=100)(s, y)", names


def keras_calls(name: str, data: Data) -> Calls:
    """Labels and scores have a column for each class, as a model's output has."""
    from keras import metrics

    if name == "users":
        return
    labels = np.eye(5)[data["labels"]] if name == "multiclass" else data["labels"]
    names = vars(metrics) | {
        "y": labels.reshape(len(labels), -1).astype("float32"),
        "s": data["scores"].reshape(len(labels), -1).astype("float32"),
    }
    calls = [("precision", "Precision()"), ("recall", "Recall()"), ("accuracy", "BinaryAccuracy()")]
    if name in BINARY:
        calls += [("f1", "F1Score(threshold=0.5)"), ("f1", "F1Score(threshold=0.25)"), ("f1", "F1Score()")]
    else:
        threshold = "threshold=0.5" if name == "multilabel" else ""
        calls += [("f1", written("F1Score", average, threshold)) for average in AVERAGES]
    if name == "multiclass":
        calls.append(("accuracy", "CategoricalAccuracy()"))
    else:
        calls += [("precision", "Precision(thresholds=0.25)"), ("recall", "Recall(thresholds=0.25)")]
        calls.append(("accuracy", "BinaryAccuracy(threshold=0.25)"))
    calls.append(("roc_auc", "AUC()"))
    if name == "logits":
        calls.append(("roc_auc", "AUC(from_logits=True)"))
    for metric, call in calls:
        yield metric, f"{call}(y, s)", names


def spark_calls(name: str, data: Data) -> Calls:
    from pyspark.ml import evaluation
    from pyspark.mllib.evaluation import RankingMetrics
    from pyspark.sql import SparkSession

    spark = SparkSession.active()
    labels, scores = data["labels"], data["scores"]
    if name == "users":
        lists = []  # for each user: all rows from the best score down, and the positive rows
        for user in np.unique(data["users"]):
            rows = np.flatnonzero(data["users"] == user)
            lists.append((rows[np.argsort(-scores[rows])].tolist(), rows[labels[rows] == 1].tolist()))
        names = {"RankingMetrics": RankingMetrics, "lists": spark.sparkContext.parallelize(lists, 1)}
        yield "precision@5", "RankingMetrics(lists).precisionAt(5)", names
        yield "recall@5", "RankingMetrics(lists).recallAt(5)", names
        yield "map@5", "RankingMetrics(lists).meanAveragePrecisionAt(5)", names
    elif name != "multilabel":
        columns = {"label": labels, "prediction": predict(name, scores)}
        if name in BINARY:
            columns["rawPrediction"] = scores
        table = np.column_stack(list(columns.values())).astype(float).tolist()
        names = vars(evaluation) | {"df": spark.createDataFrame(table, list(columns)).coalesce(1).cache()}
        if name in BINARY:
            yield "roc_auc", "BinaryClassificationEvaluator().evaluate(df)", names
        if name in ("binary", "nothing_flagged", "multiclass"):
            for metric, option in [
                ("f1", ""),
                ("accuracy", 'metricName="accuracy"'),
                ("precision", 'metricName="weightedPrecision"'),
                ("recall", 'metricName="weightedRecall"'),
                ("precision", 'metricName="precisionByLabel"'),
                ("recall", 'metricName="recallByLabel"'),
                ("f1", 'metricName="fMeasureByLabel"'),
            ]:
                yield metric, f"MulticlassClassificationEvaluator({option}).evaluate(df)", names


LIBRARIES = {
    "scikit-learn": sklearn_calls,
    "torchmetrics": torchmetrics_calls,
    "keras": keras_calls,
    "spark": spark_calls,
}


def start_spark(scratch: str) -> Any:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.warehouse.dir": scratch,
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def record(sets: dict[str, Data]) -> Iterator[dict[str, Any]]:
    for library, calls in LIBRARIES.items():
        for name, data in sets.items():
            for metric, call, names in calls(name, data):
                number = float(eval(call, names))
                value = None if math.isnan(number) else number
                yield {"library": library, "data": name, "metric": metric, "call": call, "value": value}


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist)


def main() -> None:
    os.environ["KERAS_BACKEND"] = "torch"
    warnings.filterwarnings("ignore", module="sklearn")  # the data leave metrics undefined on purpose
    makers = (binary, nothing_flagged, logits, smooth, multiclass, multilabel, users)
    sets = {make.__name__: make(np.random.default_rng(seed)) for seed, make in enumerate(makers)}
    with tempfile.TemporaryDirectory() as scratch, start_spark(scratch):
        records = list(record(sets))
    versions = {library: version("pyspark" if library == "spark" else library) for library in LIBRARIES}
    data_lines = ",\n".join(f'"{name}":{compact(data)}' for name, data in sets.items())
    record_lines = ",\n".join(map(compact, records))
    OUT.write_text(
        f'{{"versions":{compact(versions)},\n"data":{{\n{data_lines}\n}},\n"records":[\n{record_lines}\n]}}\n'
    )
    print(f"{len(records)} values in {OUT.name}")


if __name__ == "__main__":
    main()
