"""Slips in which other columns of the same file were used, or rows were lost as duplicates."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from whichauc.catalog.slips.base import SELDOM, Code, Slip, Variant, column, is_plain
from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.model.definition import Definition
from whichauc.names import hints_at, is_like_an_id

# Each variant sorts the rows again, so larger files get fewer.
_ROW_BUDGET, _FEWEST, _MOST = 20_000_000, 10, 400


def limited(variants: Iterable[Variant], data: Evaluation) -> Iterator[Variant]:
    if data.detail != "rows" and not data.others():
        raise NotTried("need the other columns of the rows")
    limit = min(max(_ROW_BUDGET // data.labels.size, _FEWEST), _MOST)
    ordered = iter(sorted(variants, key=lambda variant: -variant.prior))
    yield from islice(ordered, limit)
    if next(ordered, None):
        raise NotTried(f"come after the first {limit} of their kind")


def _measurements(data: Evaluation) -> Iterator[tuple[str, Floats]]:
    """Complete columns of numbers that are neither ids nor yes-or-no."""
    for other in data.others():
        numbers = other.numbers
        if numbers is None or other.as_labels is not None or other.times is not None:
            continue
        if np.isfinite(numbers).all() and not _is_id(other.name, numbers):
            yield other.name, numbers


def _is_id(name: str, numbers: Floats) -> bool:
    if is_like_an_id(name):
        return True
    some = numbers[:5000]
    return len(some) > 20 and not (some % 1).any() and len(np.unique(some)) > 0.95 * len(some)


def _is_logit(name: str) -> bool:
    return "logit" in name.lower()


def _other_scores(logits: bool, data: Evaluation) -> Iterator[Variant]:
    def rows(name: str, data: Evaluation) -> Evaluation:
        numbers = column(data, name).numbers
        assert numbers is not None
        return replace(data, scores=-numbers if data.negated else numbers)

    found = dict(_measurements(data))
    paired = sum(map(_is_logit, found)) == 2
    for name, numbers in found.items():
        code = Code("s = -{column}" if data.negated else "s = {column}", column=name, holds="numbers")
        if logits and paired and _is_logit(name):
            yield Variant(
                f"column={name}",
                f"ranked by '{name}' alone, one logit of two",
                partial(rows, name),
                code=code,
            )
        elif not logits and not (paired and _is_logit(name)):
            likely = hints_at("score", name) or (numbers.min() >= 0 and numbers.max() <= 1)
            prior = 1 if likely else 0.02
            yield Variant(
                f"column={name}",
                f"the scores in column '{name}'",
                partial(rows, name),
                prior=prior,
                code=code,
            )


def _other_weights(data: Evaluation) -> Iterator[Variant]:
    def rows(name: str, data: Evaluation) -> Evaluation:
        return data.weighted_by(column(data, name).numbers)

    change = partial(Definition.but, weights=True)
    for name, numbers in _measurements(data):
        # Weights of 0 and 1 choose rows, which is a row rule's story.
        if numbers.min() >= 0 and numbers.max() > np.min(numbers, where=numbers > 0, initial=np.inf):
            prior = 1 if hints_at("weight", name) else SELDOM
            phrase, code = f"row weights from column '{name}'", Code("w = {column}", None, name, "numbers")
            yield Variant(f"column={name}", phrase, partial(rows, name), change, prior=prior, code=code)


def _deduplicated(whole_row: bool, data: Evaluation) -> Evaluation:
    distinct = data.ranking().levels if data.shape == "binary" else np.unique(data.scores[:, :4], axis=0)
    if len(distinct) == len(data.labels):
        return data
    keys = [*data.labels.reshape(len(data.labels), -1).T, *data.scores.reshape(len(data.labels), -1).T]
    if whole_row:
        others = (other.codes if other.numbers is None else other.numbers for other in data.others())
        keys += [key for key in (data.weights, data.folds, data.groups, *others) if key is not None]
    order = np.lexsort(keys)
    first = np.append(True, np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0))
    return data if first.all() else data.take(np.sort(order[first]))


def _duplicates(_: Evaluation) -> Iterator[Variant]:
    # Plain pandas would have to read every column as whichauc does.
    yield Variant("", "duplicate rows dropped", rows=partial(_deduplicated, True))
    code = Code("part = ~pd.DataFrame(np.column_stack([y, s])).duplicated().to_numpy()", "{part}")
    yield Variant(
        "label-and-score",
        "duplicate rows dropped, judged by label and score",
        partial(_deduplicated, False),
        prior=0.5,
        code=code,
    )


SLIPS = (
    Slip("other-scores", lambda data: limited(_other_scores(False, data), data), needs="scores"),
    Slip("one-logit", partial(_other_scores, True), needs="scores"),
    Slip(
        "unnamed-weights",
        lambda data: limited(_other_weights(data), data),
        applies=lambda definition: not definition.weights and definition.takes_weights,
        needs="rows",
        binary_only=False,
    ),
    Slip("dropped-duplicates", _duplicates, applies=is_plain, needs="rows", binary_only=False),
)
