"""One of the two files: its labels and scores, and its columns as what patterns can be made of."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whichauc import names
from whichauc.compute.arrays import Ints
from whichauc.compute.evaluation import MAX_LEVELS, Evaluation
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.diff import Which
from whichauc.names import are_personal
from whichauc.predictions.dataset import Dataset
from whichauc.reconcile.conditions import DAY, Feature
from whichauc.tables.column import Column
from whichauc.tables.frames import find_column
from whichauc.text import listing, plain, words

MOST_LEVELS = 1000
# Patterns are looked for in this many columns, beside the labels and scores.
MOST_COLUMNS = 200
_ORIGIN_WORDS = {"source", "origin", "version", "type", "method", "mode", "status"}


def follows_an_outcome(name: str) -> bool:
    """Such as `predicted` and `label_time`, but not `score_source`."""
    return names.is_conventional(name) and words(name)[-1] not in _ORIGIN_WORDS


@dataclass(frozen=True, eq=False)
class Side:
    which: Which
    name: str
    data: Evaluation
    frame: pd.DataFrame
    # The columns of labels and of scores, and that of the weights.
    outcomes: tuple[str, ...]
    weight: str | None
    options: DataOptions
    _features: dict[str, list[Feature]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, which: Which, name: str, dataset: Dataset, data: Evaluation) -> "Side":
        assert dataset.rows and dataset.frame is not None
        layout = dataset.rows.layout
        outcomes = (*layout.labels, *next(iter(layout.scores.values())), *layout.margins.values())
        return cls(
            which, name, data, dataset.frame, outcomes, dataset.population.weight, dataset.rows.options
        )

    @cached_property
    def others(self) -> list[str]:
        taken = {*self.outcomes, self.weight}
        return [name for name in self.frame.columns.tolist() if name not in taken]

    @cached_property
    def _searched(self) -> dict[str, str]:
        """By their plain spelling."""
        chosen = {*self.others[:MOST_COLUMNS], *self.outcomes[:MOST_COLUMNS], self.weight}
        return {plain(name): name for name in self.frame.columns.tolist() if name in chosen}

    def features(self, key: Collection[str] = (), left_out: Collection[str] = ()) -> list[Feature]:
        skipped = {*left_out, *(key if len(key) == 1 else ())}
        found = (each for name in self._searched.values() if name not in skipped for each in self._of(name))
        return list(without_keys(found, key))

    def twin(self, feature: Feature, of: "Side") -> Feature | None:
        """This file's column with the name or the role that the feature's has in the other."""
        roles = dict(zip(of.outcomes, self.outcomes, strict=False))
        name = self._searched.get(plain(roles.get(feature.name, feature.name)))
        return next((each for each in self._of(name) if each.kind == feature.kind), None) if name else None

    def _of(self, name: str) -> list[Feature]:
        if name not in self._features:
            is_time = plain(name) == plain(self.options.time or "")
            self._features[name] = features_of(
                Column(self.frame[name], is_time), len(self.frame), self.options.timezone
            )
        return self._features[name]

    def echoes(self, other: "Side", theirs: Ints, ours: Ints) -> frozenset[str]:
        """The columns that say what the other file does of these matched rows, or follow from a change."""
        some = slice(None, None, len(ours) // 2000 + 1)
        found = {name for name in self.others if follows_an_outcome(name)}
        for name in self.others[:MOST_COLUMNS]:
            with suppress(InputError):
                if twin := find_column(other.frame, name):
                    pair = self.frame[name].iloc[ours[some]], other.frame[twin].iloc[theirs[some]]
                    if Column(pair[0]).texts.equals(Column(pair[1]).texts):
                        found.add(name)
        return frozenset({*found, *self.outcomes, *filter(None, [self.weight])})

    def listed(self, what: str) -> NDArray[Any] | None:
        """Each row's "row" number, "label", "score" or "weight"; None where it has no single one."""
        data = self.data
        if what == "row":
            return self.frame.index.to_numpy()
        if what == "weight":
            return data.weights
        if data.shape != "binary":
            is_class = what == "label" and data.shape == "multiclass"
            return np.array(data.classes, dtype=object)[data.labels.argmax(axis=1)] if is_class else None
        if what == "label":
            return data.labels.astype(np.int8)
        return 0.0 - data.scores if data.negated else data.scores


Sides = tuple[Side, Side]


def without_keys(features: Iterable[Feature], key: Collection[str]) -> Iterator[Feature]:
    """A pattern shows no part of a key but its dates."""
    for each in features:
        if each.name not in key or each.kind == "times":
            yield each
        elif each.kind == "levels":
            yield replace(each, is_private=True)


def features_of(column: Column, rows: int, zone: str | None = None) -> list[Feature]:
    """`rows` is how many the cells stand for. Whatever could single out a case gives none."""
    name, found = column.name, list[Feature]()
    try:
        if (times := column.seconds(zone)) is not None:
            return [Feature(name, "times", times, last_day=float(np.nanmax(times) // DAY))]
        some = column.sample.distinct[1].to_pylist()
        # Long numbers that recur are those of accounts, which a narrow range would single out.
        recur = 5 * len(some) <= len(column.sample) and any(not each.endswith("0") for each in some)
        is_personal = are_personal(name, some) if recur else names.names_individuals(name, len(some))
        numbers = None if names.is_like_an_id(name) or is_personal else column.finite_numbers
        most = MAX_LEVELS if numbers is not None else MOST_LEVELS
        most = max(min(most, rows // 100), min(MAX_LEVELS, rows // 5))
        if len(some) <= most and len(column.distinct[1]) <= most and len((levels := column.levels).names) > 1:
            codes, is_private = levels.codes.astype(np.int16), are_personal(name, levels.names)
            found.append(Feature(name, "levels", codes, levels.names, is_private=is_private))
    except InputError:  # lists and the like
        return []
    if numbers is not None and not (found and (len(found[0].levels) <= 2 or found[0].is_private)):
        found.append(Feature(name, "numbers", numbers))
    return found


def comparable(
    first: Evaluation, second: Evaluation, files: tuple[str, str]
) -> tuple[Evaluation, Evaluation]:
    """With the same classes in the same order, the same codes for folds, and weights on both or neither."""
    ours, theirs = ([plain(name) for name in data.classes] for data in (first, second))
    if first.shape != second.shape or sorted(ours) != sorted(theirs):
        held = [
            f"{d.shape} labels" + (f" ({listing(d.classes)})" if d.classes else "") for d in (first, second)
        ]
        raise InputError(
            f"{files[0]} has {held[0]} and {files[1]} has {held[1]}. Their rows can be compared only "
            "with a score for the same classes in both: choose those with --first-score and --second-score."
        )
    if ours != theirs:
        order = [theirs.index(name) for name in ours]
        second = replace(
            second, labels=second.labels[:, order], scores=second.scores[:, order], classes=first.classes
        )
    if (first.folds is None) != (second.folds is None):
        raise InputError("Name the column of folds for both files, or for neither.")
    if second.folds is not None and first.fold_names != second.fold_names:
        known = {name: code for code, name in enumerate(dict.fromkeys(first.fold_names + second.fold_names))}
        folds = np.array([known[name] for name in second.fold_names])[second.folds]
        first, second = (
            replace(first, fold_names=(*known,)),
            replace(second, folds=folds, fold_names=(*known,)),
        )
    if (first.weights is None) != (second.weights is None):
        return _weighted(first), _weighted(second)
    return first, second


def _weighted(data: Evaluation) -> Evaluation:
    mass = data.mass(True)
    return replace(data, weights=np.ones(len(data.labels)) if mass is None else mass)
