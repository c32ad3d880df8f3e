"""Splits an evaluation into the folds, classes or pairs that a definition averages over."""

from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from whichauc.compute.arrays import Floats, Ints, run_starts, stable_order
from whichauc.compute.confusion import decided
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.groups import Classes, Groups
from whichauc.errors import NotTried
from whichauc.model.definition import Definition

MAX_PAIRED_CLASSES = 40
# H2O, whose bins these are, computes no area for more classes.
_MAX_HISTOGRAM_CLASSES = 50
# A few parts, or large ones, are quicker one by one, and take less memory.
_MANY_PARTS, _SMALL_PART, _MOST_CELLS = 24, 20_000, 30_000_000


class Part(NamedTuple):
    name: str
    data: Evaluation
    # The whole's row behind each of the part's; None when they are the same rows.
    rows: Ints | None = None


def split(definition: Definition, data: Evaluation) -> tuple[Definition, list[Part]]:
    """The outermost level of averaging: the definition that each part gets, and the parts."""
    inner, data = inside(definition, data)
    if definition.folds != "pooled":
        return inner, folds(data)
    if definition.average == "micro":
        return inner, [all_cells(data)]
    if definition.average.startswith("pairs"):
        return inner, data.remember("pairs", lambda: _pairs(data))
    return inner, classes(data)


def inside(definition: Definition, data: Evaluation) -> tuple[Definition, Evaluation]:
    """The definition that each part gets, and the data to split."""
    if definition.folds != "pooled":
        return definition.but(folds="pooled"), data
    if definition.is_at_cut:
        definition, data = decided(definition, data)
        if definition.area == "accuracy" and data.shape == "multiclass":  # a row is right for its own class
            definition = definition.but(area="recall", zero_division="skip")
    if definition.points == "histogram" and len(data.classes) > _MAX_HISTOGRAM_CLASSES:
        raise NotTried(f"take at most {_MAX_HISTOGRAM_CLASSES} classes")
    if definition.squash == "if-outside":  # the library decides once for all classes
        squash = "none" if data.is_probability or data.shape == "multiclass" else "sigmoid"
        if not data.is_probability and data.shape == "multiclass":
            data = data.remember("softmax", partial(_softmax, data))
        definition = definition.but(squash=squash)
    return definition.but(average="binary"), data


def together(definition: Definition, data: Evaluation) -> Groups | None:
    """The same parts as one computation, when they are many and small."""
    if definition.folds != "pooled":
        return data.remember("grouped folds", lambda: grouped(data, fold_codes(data)))
    if definition.average not in ("macro", "support") or not _are_many(len(data.classes), data):
        return None

    def by_class() -> Groups:
        cells, codes = (
            all_cells(data),
            np.tile(np.arange(len(data.classes), dtype=np.int16), len(data.labels)),
        )
        return Classes(replace(cells.data), codes, cells.rows)

    return data.remember("grouped classes", by_class)


def grouped(data: Evaluation, codes: Ints) -> Groups | None:
    are_many = data.shape == "binary" and _are_many(int(codes.max()) + 1, data)
    return Groups(replace(data), codes) if are_many else None


def fold_codes(data: Evaluation) -> Ints:
    """With none left out."""
    folds = data.folds
    assert folds is not None
    return data.remember("fold codes", lambda: (np.cumsum(np.bincount(folds) > 0) - 1)[folds])


def _are_many(parts: int, data: Evaluation) -> bool:
    small = data.labels.size <= min(parts * _SMALL_PART, _MOST_CELLS)
    return parts >= _MANY_PARTS and small and data.detail == "rows"


def rows_of_each(codes: Ints) -> list[Ints]:
    """By ascending code."""
    order = stable_order(codes)
    return np.split(order, run_starts(codes[order])[1:])


def shares(definition: Definition, part: Evaluation) -> Floats | None:
    """What each row adds to its part's weight in the mean; None when all parts weigh the same."""
    kind = definition.average if definition.folds == "pooled" else definition.folds
    if kind not in ("by-size", "by-weight", "support", "pairs-support"):
        return None
    mass = part.mass(definition.weights and kind != "by-size")
    mass = np.ones(len(part.labels)) if mass is None else mass
    return mass * part.labels if kind == "support" else mass


def folds(data: Evaluation) -> list[Part]:
    def cut() -> list[Part]:
        assert data.folds is not None
        groups = rows_of_each(data.folds)
        return [Part(data.fold_names[data.folds[rows[0]]], data.take(rows), rows) for rows in groups]

    return data.remember("folds", cut)


def classes(data: Evaluation) -> list[Part]:
    return data.remember(
        "classes", lambda: [Part(name, data.one_class(i)) for i, name in enumerate(data.classes)]
    )


def all_cells(data: Evaluation) -> Part:
    """Every class's labels and scores as one binary evaluation."""
    return data.remember("micro", partial(_flattened, data))


def _flattened(data: Evaluation) -> Part:
    rows = np.repeat(np.arange(len(data.labels), dtype=np.int32), len(data.classes))
    per_row = {"weights": data.weights, "counts": data.counts, "folds": data.folds}
    spread: dict[str, Any] = {name: own[rows] for name, own in per_row.items() if own is not None}
    pooled = Evaluation(data.labels.ravel(), data.scores.ravel(), negated=data.negated, **spread)
    return Part("all classes", replace(pooled, fold_names=data.fold_names, detail=data.detail), rows)


def _pairs(data: Evaluation) -> list[Part]:
    present = np.flatnonzero(data.support(False))
    if len(present) > MAX_PAIRED_CLASSES:
        raise NotTried(f"compare every pair of more than {MAX_PAIRED_CLASSES} classes")
    each, pairs = classes(data), []
    for first, second in permutations(present.tolist(), 2):
        rows = np.flatnonzero(each[first].data.labels | each[second].data.labels)
        pairs.append(
            Part(f"{each[first].name} against {each[second].name}", each[first].data.take(rows), rows)
        )
    return pairs


def _softmax(data: Evaluation) -> Evaluation:
    powers = np.exp(data.scores - data.scores.max(axis=1, keepdims=True))
    return replace(data, scores=powers / powers.sum(axis=1, keepdims=True), negated=False)
