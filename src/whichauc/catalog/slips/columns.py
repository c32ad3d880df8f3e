"""Slips in which other columns or other rows of the same file were used."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from whichauc.catalog.areas import RARE, UNCOMMON
from whichauc.catalog.slips.base import Absent, Slip, Variant, column, is_plain
from whichauc.compute.evaluation import Column, Evaluation
from whichauc.errors import NotTried
from whichauc.model.definition import Definition

# Each variant sorts the rows again, so larger files get fewer.
_ROW_BUDGET, _FEWEST, _MOST = 20_000_000, 10, 400
_FOLD = "the fold"


def _limited(variants: Iterator[Variant], data: Evaluation) -> Iterator[Variant]:
    if data.detail != "rows" and not data.others():
        raise NotTried("need the other columns of the rows")
    limit = min(max(_ROW_BUDGET // data.labels.size, _FEWEST), _MOST)
    ordered = iter(sorted(variants, key=lambda variant: variant.tier))
    yield from islice(ordered, limit)
    if next(ordered, None):
        raise NotTried(f"come after the first {limit} of their kind")


def _numeric(data: Evaluation) -> list[Column]:
    return [other for other in data.others() if other.numbers is not None and other.as_labels is None]


def _categories(data: Evaluation) -> list[Column]:
    """Neither ids, which have about a value per row, nor measurements, which have fractions."""
    few = (other for other in data.others() if 1 < len(other.levels) <= len(data.labels) / 2)
    return [other for other in few if other.numbers is None or not (other.numbers % 1).any()]


def _other_scores(data: Evaluation) -> Iterator[Variant]:
    def rows(name: str, data: Evaluation) -> Evaluation:
        numbers = column(data, name).numbers
        assert numbers is not None
        return replace(data, scores=-numbers if data.negated else numbers)

    for other in _numeric(data):
        assert other.numbers is not None
        tier = UNCOMMON if other.numbers.min() >= 0 and other.numbers.max() <= 1 else RARE
        yield Variant(f"the scores in column '{other.name}'", tier, partial(rows, other.name))


def _other_weights(data: Evaluation) -> Iterator[Variant]:
    def rows(name: str, data: Evaluation) -> Evaluation:
        return replace(data, weights=column(data, name).numbers)

    for other in _numeric(data):
        if other.numbers is not None and other.numbers.min() >= 0:
            tier = UNCOMMON if re.search(r"weight|^w$|wt$|wgt", other.name, re.IGNORECASE) else RARE
            change = partial(Definition.but, weights=True)
            yield Variant(f"row weights from column '{other.name}'", tier, partial(rows, other.name), change)


def _other_folds(data: Evaluation) -> Iterator[Variant]:
    def rows(name: str, data: Evaluation) -> Evaluation:
        return replace(data, folds=column(data, name).codes, fold_names=column(data, name).levels)

    for other in _categories(data):
        tier = UNCOMMON if re.search(r"fold|split|resample|^cv", other.name, re.IGNORECASE) else RARE
        phrase, folded = f"a mean over the values of column '{other.name}'", partial(rows, other.name)
        yield Variant(phrase, tier, folded, partial(Definition.but, folds="mean"))
        yield Variant(f"{phrase}, by size", RARE, folded, partial(Definition.but, folds="by-size"))
        counted = partial(Definition.but, folds="mean", empty="count", no_positives=0.0)
        yield Variant(f"{phrase}, with 0 where there are no positives", RARE, folded, counted)


def _with_folds(data: Evaluation) -> Sequence[Column]:
    named = [] if data.folds is None else [Column(_FOLD, codes=data.folds, levels=data.fold_names)]
    return [*named, *_categories(data)]


def _segments(data: Evaluation) -> Iterator[Variant]:
    def rows(name: str, code: int, keep: bool, data: Evaluation) -> Evaluation:
        codes = data.folds if name == _FOLD else column(data, name).codes
        chosen = np.flatnonzero((codes == code) == keep)
        if not len(chosen):
            raise Absent
        return data.take(chosen)

    for other in sorted(_with_folds(data), key=lambda other: len(other.levels)):
        for code, level in enumerate(other.levels):
            which = f"the rows where {other.name} is '{level}'"
            yield Variant(f"only {which}", rows=partial(rows, other.name, code, True))
            if len(other.levels) > 2:
                yield Variant(f"{which} left out", rows=partial(rows, other.name, code, False))


def _deduplicated(whole_row: bool, data: Evaluation) -> Evaluation:
    if data.shape == "binary" and len(data.ranking().levels) == len(data.labels):
        return data
    keys = [*data.labels.reshape(len(data.labels), -1).T, *data.scores.reshape(len(data.labels), -1).T]
    if whole_row:
        others = (other.codes if other.numbers is None else other.numbers for other in data.others())
        keys += [key for key in (data.weights, data.folds, data.groups, *others) if key is not None]
    order = np.lexsort(keys)
    first = np.append(True, np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0))
    return data.take(np.sort(order[first]))


def _duplicates(_: Evaluation) -> Iterator[Variant]:
    yield Variant("duplicate rows dropped", rows=partial(_deduplicated, True))
    yield Variant("duplicate rows dropped, judged by label and score", rows=partial(_deduplicated, False))


SLIPS = (
    Slip(
        "other-scores",
        "The number belongs to another column of the file, most likely another model.",
        "Point the source at the right model, or audit that column with --score.",
        lambda data: _limited(_other_scores(data), data),
        needs="scores",
    ),
    Slip(
        "unnamed-weights",
        "The source weights the rows by a column that this audit was not told to use.",
        "If the weights are intended, pass --weight; otherwise remove them from the source.",
        lambda data: _limited(_other_weights(data), data),
        applies=lambda definition: not definition.weights and definition.takes_weights,
        needs="rows",
        binary_only=False,
    ),
    Slip(
        "unnamed-folds",
        "The source scores each fold or group alone and averages, where this audit pools the rows.",
        "If the mean is intended, pass --fold; otherwise pool the rows in the source.",
        lambda data: _limited(_other_folds(data), data),
        applies=is_plain,
        needs="scores",
        binary_only=False,
    ),
    Slip(
        "segment",
        "The source covers only part of the rows.",
        "Remove the filter from the source, or give the audit the same rows with --where.",
        lambda data: _limited(_segments(data), data),
        applies=is_plain,
        needs="scores",
        binary_only=False,
    ),
    Slip(
        "dropped-duplicates",
        "Identical rows were counted once, although they are separate cases.",
        "Remove the de-duplication, or base it on an id.",
        _duplicates,
        applies=is_plain,
        needs="rows",
        binary_only=False,
    ),
)
