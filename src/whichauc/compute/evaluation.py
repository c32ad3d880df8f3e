"""Validated labels and scores: all that the calculations ever see of a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.preparation import PLAIN, Preparation
from whichauc.compute.tally import Ranking, Side, Tally
from whichauc.model.rows_facts import Clock

T = TypeVar("T")
Shape = Literal["binary", "multiclass", "multilabel"]
# What survives of the file: every row in order; totals per score; or totals per cell (see `cell_edges`).
Detail = Literal["rows", "scores", "cells"]


@dataclass(frozen=True, eq=False)
class Covariate:
    """A column of the file that the user gave no role."""

    name: str
    # Set when every cell is a number, or missing and so NaN.
    numbers: Floats | None = None
    # Set for categories and entities: equal for equal cells, and an index into `names` if there are any.
    codes: Ints | None = None
    # The distinct values; empty when there are too many to list.
    names: tuple[str, ...] = ()
    # Set when the cells are the label's own values, as in a column of hard predictions.
    as_labels: Bools | None = None
    # Set for dates and times, with NaT where one is missing: in UTC if `clock` has a zone, else as written.
    times: NDArray[np.datetime64] | None = None
    # With `times`: the same without their offsets, and how to put a moment on either scale.
    written: NDArray[np.datetime64] | None = None
    clock: Clock | None = None
    # Set when some cells are missing.
    missing: Bools | None = None

    @property
    def levels(self) -> tuple[str, ...]:
        """`names`, if they are few."""
        return self.names if len(self.names) <= MAX_LEVELS else ()

    def take(self, rows: Ints | Bools) -> "Covariate":
        per_row = ("numbers", "codes", "as_labels", "times", "written", "missing")
        return replace(self, **{name: _take(getattr(self, name), rows) for name in per_row})


MAX_LEVELS = 50
# More columns than this are slow to go through one by one.
_FEW_CLASSES = 16
# Threads pay from this many cells on, until they take too much memory. More folds are mostly Python's work.
_FEWEST_CELLS, _MOST_CELLS, _MOST_FOLDS = 200_000, 12_000_000, 500
USUAL = (PLAIN, Preparation(dtype="float32"))


@dataclass(frozen=True, eq=False)
class Evaluation:
    # Both (rows,) for binary data, else (rows, classes). Scores are finite float64; higher means positive.
    labels: Bools
    scores: Floats
    # Each entry's whole weight: with `counts`, the sum over the rows that it stands for.
    weights: Floats | None = None
    shape: Shape = "binary"
    # In the order of the file's score columns.
    classes: tuple[str, ...] = ()
    # True when `scores` are the file's scores with their sign changed.
    negated: bool = False
    # Codes from 0. `folds` indexes `fold_names`, and is distinct for each pair of repeat and fold.
    folds: Ints | None = None
    fold_names: tuple[str, ...] = ()
    repeats: Ints | None = None
    groups: Ints | None = None
    # Unless `detail` is "rows": how many rows each entry stands for, at least 1.
    detail: Detail = "rows"
    counts: Ints | None = None
    # For "cells": the preparations that the edges respect; and, if known, each cell's lower edge
    # (ascending) with the number of distinct scores in it.
    exact_for: frozenset[Preparation] = frozenset()
    distinct: tuple[Floats, Ints] | None = None
    # Read only when slips are searched.
    others: Callable[[], Sequence[Covariate]] = tuple
    # Sorted scores and values already worked out.
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def take(self, rows: Ints | Bools) -> "Evaluation":
        per_row = ("labels", "scores", "weights", "folds", "repeats", "groups", "counts")
        taken = {name: _take(getattr(self, name), rows) for name in per_row}
        whole = self.others  # not `self`, whose memo may hold this part: a cycle would keep both alive
        others = cache(lambda: [column.take(rows) for column in whole()])
        return replace(self, **taken, distinct=None, others=others)

    def without(self, row: int) -> "Evaluation":
        kept = np.ones(len(self.labels), dtype=bool)
        kept[row] = False
        return self.take(kept)

    def weighted_by(self, weights: Floats | None) -> "Evaluation":
        weighted = replace(self, weights=weights)
        if self.shape == "binary" and self.detail == "rows":  # weights change no order
            weighted.memo.update({"order": self.order(), ("ranking", False): self.ranking()})
        return weighted

    def one_class(self, index: int) -> "Evaluation":
        """That class against the rest."""

        def cut() -> Evaluation:
            labels, scores = self.labels[:, index].copy(), self.scores[:, index].copy()
            return replace(self, labels=labels, scores=scores, shape="binary", classes=())

        return self.remember(("class", index), cut)

    def signed(self, cut: float) -> float:
        """A threshold on the file's scores as one on ours, or the other way round."""
        return float(-cut if self.negated else cut) + 0.0

    def mass(self, weighted: bool) -> Floats | None:
        """What each entry counts for; None when that is 1."""
        if weighted and self.weights is not None:
            return self.weights
        return None if self.counts is None else self.counts.astype(np.float64)

    def total(self, weighted: bool) -> float:
        mass = self.mass(weighted)
        return float(len(self.labels) if mass is None else mass.sum())

    def support(self, weighted: bool) -> Floats:
        """The positives' weight in each class."""
        mass, labels = self.mass(weighted), self.labels.reshape(len(self.labels), -1)
        if mass is None and len(self.classes) > _FEW_CLASSES:
            return np.bincount(
                np.flatnonzero(labels) % len(self.classes), minlength=len(self.classes)
            ).astype(np.float64)
        if mass is None:
            return np.array([np.count_nonzero(column) for column in labels.T], dtype=np.float64)
        return np.array([mass[column].sum() for column in labels.T])

    def prevalence(self, weighted: bool) -> float:
        return float(self.support(weighted).mean()) / (self.total(weighted) or 1.0)

    @cached_property
    def rows(self) -> int:
        return round(self.total(False))

    @cached_property
    def positives(self) -> int:
        return round(float(self.support(False).sum()))

    @property
    def is_large(self) -> bool:
        """Whether numpy's work outweighs Python's."""
        return self.detail == "rows" and self.labels.size >= _FEWEST_CELLS

    @property
    def suits_threads(self) -> bool:
        return self.is_large and self.labels.size <= _MOST_CELLS and len(self.fold_names) <= _MOST_FOLDS

    @cached_property
    def shift(self) -> float:
        """1 for negated probabilities, which a pipeline would have passed on as 1 - p."""
        return float(self.negated and self.scores.min() >= -1 and self.scores.max() <= 0)

    @cached_property
    def is_probability(self) -> bool:
        return bool(self.shift or (self.scores.min() >= 0 and self.scores.max() <= 1))

    def ranking(self, weighted: bool = False) -> Ranking:
        """For binary data, like `tally`."""
        weighted = weighted and self.weights is not None
        return self.remember(("ranking", weighted), lambda: self.ranking_by(self.mass(weighted)))

    def ranking_by(self, mass: Floats | None) -> Ranking:
        if mass is None or self.detail != "rows":
            return Ranking.of(self.labels, self.scores, mass)
        sides = (rows[::-1] for rows in np.split(self.order(), [self.positives]))
        return Ranking(*(Side.weighed(self.scores[rows], mass[rows]) for rows in sides))

    def order(self) -> Ints:
        """Of binary rows: the positives and then the negatives, each from the best score down."""

        def sorted_rows() -> Ints:
            sides = (np.flatnonzero(self.labels), np.flatnonzero(~self.labels))
            return np.concatenate([rows[np.argsort(-self.scores[rows])] for rows in sides])

        return self.remember("order", sorted_rows)

    def cell_codes(self, prepare: Preparation = PLAIN) -> Ints:
        """Each row's place among the tally's ascending scores: odd on one, even in the gap below one."""

        def coded() -> Ints:
            ranking, codes = self.ranking(), np.empty(len(self.labels), np.int32)
            keys = ranking.keys(prepare)[0]
            falling = []
            for side in (ranking.positive, ranking.negative):
                edges = np.column_stack(side.span(keys, prepare)).ravel()
                sizes = np.diff(edges, prepend=0, append=len(side.scores))
                falling.append(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[::-1])
            codes[self.order()] = np.concatenate(falling)
            return codes

        return self.remember(("codes", prepare), coded)

    def tally(self, weighted: bool = False, prepare: Preparation = PLAIN) -> Tally:
        weighted = weighted and self.weights is not None
        if prepare not in USUAL:  # seldom used twice, and large when positives are common
            return self.ranking(weighted).tally(prepare)
        return self.remember(("tally", weighted, prepare), lambda: self.ranking(weighted).tally(prepare))

    def remember(self, key: Any, compute: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = compute()
        return cast(T, self.memo[key])

    def remember_latest(self, kind: Any, key: Any, compute: Callable[[], T]) -> T:
        """Only one of each kind, for what is too large to keep for every definition."""
        known, found = self.memo.get(kind, (None, None))
        if known != key:
            self.memo[kind] = key, (found := compute())
        return cast(T, found)


def _take(values: Any, rows: Ints | Bools) -> Any:
    return None if values is None else values[rows]


def with_scores(data: Evaluation, scores: object, **changes: object) -> Evaluation:
    """New scores are exact as they stand, even where the old ones were cells."""
    detail = "scores" if data.detail == "cells" else data.detail
    fields = {"scores": scores, "negated": False, "detail": detail, "distinct": None, **changes}
    return replace(data, **fields)  # type: ignore[arg-type]
