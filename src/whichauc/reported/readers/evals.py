"""Histories saved as JSON: the boosters' `evals_result`, CatBoost's own file and TensorBoard's download."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from whichauc.errors import InputError
from whichauc.model.claim import Claim
from whichauc.reported.export import Export, Origin
from whichauc.reported.histories import Series, from_series
from whichauc.text import is_number


def read(document: Any, export: Export) -> list[Claim] | None:
    """Numbers in the document are text, with their digits as written."""
    if isinstance(document, list):
        if not document or not all(_are_numbers(point) and len(point) == 3 for point in document):
            return None
        with _laid_out("TensorBoard's time, step and value", export):
            steps, texts = [_step(step) for _, step, _ in document], [value for *_, value in document]
        return from_series(
            [Series(export.file, steps=steps, texts=texts, float32=True)], export, named_by_file=True
        )
    if not isinstance(document, dict) or not document:
        return None
    if {"meta", "iterations"} <= document.keys():
        return from_series(_catboost(document, export), export)
    if isinstance(points := document.get("metrics"), list) and all(
        isinstance(p, dict) and "step" in p for p in points
    ):
        return from_series(_mlflow(points, export), export)
    sets = document.values()
    if not all(isinstance(each, dict) and each and all(map(_are_numbers, each.values())) for each in sets):
        return None
    found = [
        Series(f"{data}-{metric}", Origin(), range(len(texts)), texts=[text or "nan" for text in texts])
        for data, metrics in document.items()
        for metric, texts in metrics.items()
    ]
    if "learn" in document:  # CatBoost lists only every metric_period-th round
        found = [replace(series, by_position=True, tool="catboost") for series in found]
    return from_series(found, export)


def _are_numbers(values: Any) -> bool:
    if not isinstance(values, list) or not values:
        return False
    return all(each in (None, "NaN") or (isinstance(each, str) and is_number(each)) for each in values)


def _step(text: str) -> int:
    if len(text) > 18:
        raise ValueError(text)
    return int(text)


def _catboost(document: dict[str, Any], export: Export) -> list[Series]:
    meta, rounds = document["meta"], document["iterations"]
    with _laid_out("catboost_training.json", export):
        return [
            Series(
                f"{data} {metric['name']}",
                steps=[_step(each["iteration"]) for each in having],
                texts=[str(each[data][place]) for each in having],
                significant=10,
                tool="catboost",
            )
            for kind in ("learn", "test")
            for data in meta[f"{kind}_sets"]
            if (having := [each for each in rounds if data in each])
            for place, metric in enumerate(meta[f"{kind}_metrics"])
        ]


def _mlflow(points: list[dict[str, Any]], export: Export) -> list[Series]:
    """The answer of its API to `metrics/get-history`."""
    metrics: dict[str, list[dict[str, Any]]] = {}
    with _laid_out("MLflow's history of a metric", export):
        for point in sorted(points, key=lambda point: int(point.get("timestamp", 0))):
            metrics.setdefault(str(point["key"]), []).append(point)
        return [
            Series(name, steps=[_step(p["step"]) for p in each], values=[float(p["value"]) for p in each])
            for name, each in metrics.items()
        ]


@contextmanager
def _laid_out(like: str, export: Export) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{export.file} begins like {like}, but is not laid out like it.") from None
