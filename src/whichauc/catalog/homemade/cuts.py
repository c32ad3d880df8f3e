"""Calculations that drop rows, or flatten the ends of the scores."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from whichauc.catalog.homemade.base import AREAS, STEP, either_way, homemade
from whichauc.catalog.slips.base import Variant
from whichauc.catalog.trial_rows import around
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition

_BASES = either_way(*AREAS)
_MARGINS = (0, 0.01, 0.001, 0.05, 0.1, 0.02, 0.005, 0.025, 0.03, 0.15, 0.2, 0.25)


def _sliced(part: slice, data: Evaluation) -> Evaluation:
    return data.take(np.arange(len(data.labels))[part])


def _top(size: int, divisor: str, definition: Definition, data: Evaluation) -> float:
    kept = data.remember(("top", size), lambda: data.take(np.argsort(-data.scores, kind="stable")[:size]))
    if not kept.positives:
        return np.nan if divisor == "kept" else 0.0
    under = {"kept": kept.positives, "all": data.positives, "lesser": min(size, data.positives), "k": size}
    return evaluate(definition, kept).value * kept.positives / under[divisor]


def limited_to(size: int) -> Iterator[Variant]:
    yield homemade("row-cap", f"only the first {size:,} rows", _BASES, partial(_sliced, slice(size)))
    yield homemade("row-cap", f"only the last {size:,} rows", _BASES, partial(_sliced, slice(-size, None)))
    divisors = {
        "kept": "the positives among them",
        "all": "all positives",
        "lesser": f"the lesser of {size:,} and all positives",
        "k": f"{size:,}",
    }
    for divisor, words in divisors.items():
        phrase = f"only the top {size:,} rows by score, divided by {words}"
        bases = either_way(*AREAS[:4]) if divisor in ("kept", "all") else either_way(STEP)
        yield homemade("top-k", phrase, bases, measure=partial(_top, size, divisor), splits_ties=True)


def _clipped(low: float, high: float, data: Evaluation) -> Evaluation:
    return replace(data, scores=np.clip(data.scores, low, high))


def _above(exceeds: np.ufunc, bound: float, data: Evaluation) -> Evaluation:
    return data.take(exceeds(data.scores, bound))


def bounded() -> Iterator[Variant]:
    margins = (*_MARGINS, *(10.0**-power for power in (*range(4, 13), 15)))
    bounds = [(margin, 1 - margin) for margin in margins] + [
        (-size, size) for size in (1, 5, 10, 20, 30, 50, 100)
    ]
    for low, high in bounds:
        for phrase, ends in (
            (f"to between {low:.15g} and {high:.15g}", (low, high)),
            (f"to at most {high:.15g}", (-np.inf, high)),
            (f"to at least {low:.15g}", (low, np.inf)),
        ):
            rows, check = partial(_clipped, *ends), partial(around, low, high)
            yield homemade("clipped-scores", f"scores clipped {phrase}", _BASES, rows, check=check)
    for bound in (*_MARGINS, 0.3, 0.4, 0.5):
        for words, exceeds in (("above", np.greater), ("of at least", np.greater_equal)):
            phrase, rows = f"only the rows with a score {words} {bound:g}", partial(_above, exceeds, bound)
            yield homemade("score-filter", phrase, _BASES, rows, check=partial(around, bound))


def transformed() -> Iterator[Variant]:
    """Beyond the decimals that `audit` tries, and a sigmoid that saturates."""
    for decimals in range(5, 11):
        rounded = partial(Definition.but, decimals=decimals)
        yield homemade("rounded-scores", f"scores rounded to {decimals} decimals", _BASES, change=rounded)
    for dtype in ("float64", "float32"):
        squashed = partial(Definition.but, squash="sigmoid", dtype=dtype)
        yield homemade(
            "saturated-sigmoid", f"a sigmoid in {dtype} before the ranking", _BASES, change=squashed
        )
