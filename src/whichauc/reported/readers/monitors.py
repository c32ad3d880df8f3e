"""Grafana's exports of labelled series, and the answers of Prometheus' API."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from whichauc.errors import InputError
from whichauc.model.claim import Claim
from whichauc.reported.export import Export, Origin
from whichauc.reported.figures import Figure, Scope, from_figures
from whichauc.reported.metrics import meaning
from whichauc.reported.sheet import Sheet
from whichauc.reported.stamps import stamps
from whichauc.text import listing, plain

_SERIES = re.compile(r"([^{}]*)\{(.*=.*|)\}")
_LABEL = re.compile(r"""([\w.]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^,"]*))""")
Labelled = tuple[dict[str, str], Figure]


def read_grafana(sheet: Sheet, export: Export) -> list[Claim] | None:
    """A column for each series, a row for each point, or the table of an instant query."""
    value, series = sheet.find("value"), sheet.find_text("series", "metric")
    is_table = value and ("__name__" in sheet.cells or {"job", "instance"} <= sheet.cells.keys())
    titles = sheet.cells[series] if value and series else list(sheet.cells)
    if not (is_table or any(map(_SERIES.fullmatch, titles))):
        return None
    time, at = sheet.times([name for name in sheet.cells if name != value], export)
    others = [name for name in sheet.cells if name != time]
    found = []
    for index, row in enumerate(sheet.rows):
        for column in [value] if value and (is_table or series) else others:
            if is_table:
                labels = {name: sheet.cells[name][index] for name in others if name != value}
            else:
                labels = _labels(sheet.cells[series][index] if value and series else column)
            figure = Figure("", sheet.cells[column][index], Scope(at=at[index]), row, column)
            found.append((labels, replace(figure, padded=sheet.padded.get((row, column), 0))))
    return _claims(found, bool(is_table) and len(set(at)) == 1, export)


def read_prometheus(document: Any, export: Export) -> list[Claim] | None:
    data = document.get("data", document) if isinstance(document, dict) else None
    if isinstance(document, list) and document and all(map(_is_series, document)):  # as promtool prints it
        data = {"resultType": "matrix" if "values" in document[0] else "vector", "result": document}
    if not isinstance(data, dict) or "resultType" not in data:
        return None
    try:
        results = (
            [{"metric": {}, "value": data["result"]}] if data["resultType"] == "scalar" else data["result"]
        )
        points = [
            ({str(key): str(label) for key, label in result["metric"].items()}, str(time), str(text))
            for result in results
            for time, text in (result["values"] if "values" in result else [result["value"]])
        ]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{export.file} is not laid out like an answer of Prometheus to a query.") from None
    place = partial("{}, point {}".format, export.file)
    at = stamps("time", [time for _, time, _ in points], place, are_scrapes=True)
    found = [
        (labels, Figure("", text, Scope(at=at[index] if at else None), index + 1, "values"))
        for index, (labels, _, text) in enumerate(points)
    ]
    return _claims(found, data["resultType"] != "matrix", export)


def _is_series(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("metric"), dict):
        return False
    return isinstance(entry.get("values", entry.get("value")), list)


def _labels(title: str) -> dict[str, str]:
    if not (found := _SERIES.fullmatch(title)):
        return {"__name__": title}
    labels = {
        key: re.sub(r"\\(.)", r"\1", quoted) or bare.strip() for key, quoted, bare in _LABEL.findall(found[2])
    }
    return {"__name__": found[1].strip(), **labels}


def _claims(found: list[Labelled], is_instant: bool, export: Export) -> list[Claim]:
    """A label selects rows if the predictions have its column. Others at most tell the sources apart."""
    seen: dict[str, set[str]] = {}
    for labels, _ in found:
        for key in labels.keys() - {"__name__"}:
            seen.setdefault(key, set()).add(labels[key])
    selecting = {key: theirs for key in sorted(seen) if (theirs := export.selecting(key))}
    if "model" in seen and all(plain(name) in export.columns for name in seen["model"]):
        selecting["model"] = "model"
    left = sorted(seen.keys() - selecting.keys())
    if selecting:
        export.note(f"Labels in {export.file} that select rows: {listing(selecting)}.")
    if left:
        export.note(f"Labels in {export.file} that name no column of the predictions: {listing(left)}.")
    if is_instant:
        export.note(
            f"{export.file} holds an instant query, whose time says when it was asked, not which rows."
        )
    telling = [key for key in left if len(seen[key]) > 1]
    figures = []
    for labels, figure in found:
        metric = labels.get("__name__", "")
        # An expression's result has no name.
        metric = metric if meaning(metric).about or meaning(metric).kind != "unknown" else ""
        name = ", ".join(f"{key}={labels[key]}" for key in telling if labels.get(key))
        where = tuple((theirs, labels[key]) for key, theirs in selecting.items() if labels.get(key))
        scope = Scope(
            Origin(name or ("" if metric else export.file)), where, None if is_instant else figure.scope.at
        )
        figures.append(replace(figure, metric=metric, scope=scope))
    metrics = {figure.metric for figure in figures}
    if "" not in metrics and not export.areas(metrics):  # these name metrics, not sources
        raise export.no_area(metrics)
    return from_figures(figures, export)
