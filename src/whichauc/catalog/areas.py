"""The definitions that have a short name, and how to say any definition in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.model.metrics import PR_AUC, metric_title
from whichauc.text import read_toml

NOTATION = (
    "Rows are sorted by falling score. Point i has T_i true and F_i false positives, precision p_i and "
    "recall r_i; P is all positives; the envelope e_i is the best precision at point i or later."
)


@dataclass(frozen=True)
class Named:
    name: str
    definition: Definition
    title: str
    plain: str
    formula: str
    source: str
    prior: float = 0


def _read(path: str) -> tuple[Named, ...]:
    return tuple(
        Named(name, Definition(**{"area": name, **fields.pop("settings", {})}), **fields)
        for name, fields in read_toml(path).items()
    )


NAMED, OTHER_METRICS = _read("catalog/areas.toml"), _read("catalog/metrics.toml")
BY_NAME = {named.name: named for named in NAMED}
_BY_RULE = {(named.definition.area, named.definition.start): named for named in (*NAMED, *OTHER_METRICS)}

_WORDS = {
    "ties": {
        "file-order": "ties in file order",
        "negatives-first": "negatives first in ties",
        "reverse-order": "ties in reverse file order",
        "any": "ties in any order",
    },
    "points": {
        "grid": "on {bins:,} thresholds",
        "inclusive-grid": "on {bins:,} inclusive thresholds",
        "every-nth": "thinned to about {bins:,} points",
        "partitioned": "thinned to about {bins:,} points over partitions",
        "histogram": "on {bins:,} merged bins",
    },
    "dtype": {name: f"in {name}" for name in ("float32", "float16", "bfloat16")},
    "squash": {
        "sigmoid": "after a sigmoid",
        "double-sigmoid": "after two sigmoids",
        "if-outside": "after a sigmoid or softmax if outside 0 to 1",
    },
    "zero_division": {"1": "with 0/0 as 1", "skip": "without classes where it is 0/0"},
    "divisor": {
        "lesser": "divided by the lesser of k and the positives",
        "positives": "divided by all the positives",
        "k": "divided by k",
        "hits": "divided by the positives found",
        "rows": "divided by the list's length if that is under k",
    },
    "folds": {
        "mean": "mean over folds",
        "by-size": "mean over folds by size",
        "by-weight": "mean over folds by weight",
    },
    "average": {
        "macro": "plain mean over classes",
        "micro": "classes pooled",
        "support": "mean over classes by support",
        "samples": "mean over rows",
        "pairs": "one against one",
        "pairs-support": "one against one by support",
    },
}


def family(definition: Definition) -> Named:
    return _BY_RULE[definition.area, definition.start]


def title(definition: Definition, metrics: Sequence[str] = ()) -> str:
    """`metrics` are those that a source shows at one cut."""
    words = modifiers(definition)
    if "@" in definition.metric:
        return ", ".join(
            [metric_title(definition.metric), *(each for each in words if not each.startswith("top "))]
        )
    if not definition.is_at_cut:
        return ", ".join([family(definition).title, *words])
    if definition.area == "accuracy" and definition.threshold is None:  # which pools the classes by itself
        words = [each for each in words if each != _WORDS["average"]["micro"]]
    *others, last = map(metric_title, dict.fromkeys(metrics or [definition.area]))
    name = f"{', '.join(others)} and {last}" if others else last
    return ", ".join(
        [f"{name} {words[0]}", *words[1:]] if definition.threshold is not None else [name, *words]
    )


def of_metric(metric: str, data: Evaluation) -> Definition:
    """As most code computes it, but without weights or a threshold."""
    name, _, k = metric.partition("@")
    if k:
        lists = {"folds": "pooled" if data.folds is None else "mean", "empty": "count", "no_positives": 0}
        lists |= {"divisor": "lesser"} if name == "map" else {}
        return Definition(area="step", points="rows", ties="any", top_k=int(k)).but(
            area=name.replace("map", "step"), **lists
        )
    definition = _BY_RULE[{PR_AUC: "step", "roc_auc": "roc"}.get(name, name), None].definition  # type: ignore[index]
    if name == "accuracy" and data.shape != "binary":
        definition = definition.but(average="micro" if data.shape == "multiclass" else "samples")
    return (
        definition.but(empty="count") if definition.is_at_cut and data.shape == "multilabel" else definition
    )


def usual_threshold(data: Evaluation) -> float | None:
    """Where predict() cuts: margins at 0. For points, such as 0 to 1000, the middle of their scale."""
    if data.shape == "multiclass":
        return None
    if data.is_probability or has_margins(data):
        return 0.5 if data.is_probability else 0.0
    furthest = float(data.scores.flat[np.abs(data.scores).argmax()]) * (-1 if data.negated else 1)
    return math.copysign(10.0 ** math.ceil(math.log10(abs(furthest))) / 2, furthest)


def has_margins(data: Evaluation) -> bool:
    return bool(data.scores.min() < 0 < data.scores.max())


def modifiers(definition: Definition) -> list[str]:
    """What sets a definition apart from its family's plain form, such as "with row weights"."""
    on_grid = definition.points.endswith("grid")
    words = [
        phrases[getattr(definition, name)].format(bins=definition.bins)
        for name, phrases in _WORDS.items()
        if getattr(definition, name) in phrases and not (on_grid and getattr(definition, name) == "float32")
    ]
    if definition.threshold is not None:
        words.insert(
            0, f"{'beyond' if definition.strict else 'at'} a threshold of {definition.threshold:.15g}"
        )
    placeholder = "NaN" if definition.no_positives is None else f"{definition.no_positives:g}"
    if definition.is_at_cut:
        placeholder = definition.zero_division
    optional = {
        f"up to a false-positive rate of {definition.max_fpr}": definition.max_fpr,
        f"top {definition.top_k} rows": definition.top_k,
        "near-ties joined": definition.near_ties,
        f"scores rounded to {definition.decimals} decimals": definition.decimals is not None,
        "with row weights": definition.weights,
        f"{placeholder} where there are no positives": definition.no_positives is not None
        or definition.empty != "skip",
    }
    return words + [phrase for phrase, applies in optional.items() if applies]
