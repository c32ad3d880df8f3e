"""Whether a difference between two models is more than luck."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist
from typing import Literal

import numpy as np

from whichauc.compute.arrays import Floats, ratio
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition
from whichauc.model.review import Difference
from whichauc.review.uncertainty import sibling

NOTHING = 1e-9
_Z, _Z_POWER = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(0.8)
_SHUFFLES, _MOST_SHUFFLED = 400, 20_000


def tie_neutral(definition: Definition) -> Definition:
    """The relative that gives a tie what breaking it at random would give, as ROC AUC already does."""
    if definition.area == "roc":
        return definition
    return sibling(definition, "integral").but(empty=definition.empty, no_positives=definition.no_positives)


def luck_in_ties(neutral: Definition, data: Evaluation, seed: int) -> float:
    """The gain that breaking this model's ties at random exceeds one time in a hundred.

    A bootstrap underrates it when a few negatives in a tie decide the area, as in small files.
    """

    def shuffle() -> float:
        distinct, ranks = np.unique(data.scores, return_inverse=True)
        if len(distinct) == ranks.size:
            return 0.0
        generator = np.random.default_rng(seed)
        broken = (replace(data, scores=ranks + generator.random(ranks.shape) / 2) for _ in range(_SHUFFLES))
        values = [evaluate(neutral, each).value for each in broken]
        return float(np.quantile(values, 0.99)) - evaluate(neutral, data).value

    small = data.labels.size <= _MOST_SHUFFLED and data.counts is None
    return data.remember(("luck", neutral, seed), shuffle) if small else 0.0


def student(risk: float, freedom: int) -> float:
    """How many standard errors are exceeded with this chance, on one side: Student's t, to third order."""
    z = -NormalDist().inv_cdf(risk)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def intervals(values: Floats, drawn: Floats, positives: int) -> list[tuple[float, float, float]]:
    """Each candidate's difference from the champion, with percentile intervals that hold all at once."""
    point, gaps = values[1:] - values[0], drawn[1:] - drawn[0]
    gaps = gaps[:, ~np.isnan(gaps).any(axis=0)]
    sizes = np.abs(ratio(gaps - gaps.mean(axis=1, keepdims=True), gaps.std(axis=1, keepdims=True)))
    # Widen each interval by how much further the worst of all candidates strays than this one alone.
    for_all = np.maximum(
        ratio(np.quantile(sizes.max(axis=0), 0.95), np.quantile(sizes, 0.95, axis=1), 1.0), 1.0
    )
    # Resampling few positives understates their spread.
    for_few = math.sqrt(positives / (positives - 1)) * student(0.025, positives - 1) / _Z
    low, middle, high = np.quantile(gaps, [0.025, 0.5, 0.975], axis=1)
    low, high = (np.clip(middle + (end - middle) * for_all * for_few, -1, 1) for end in (low, high))
    return list(zip(point.tolist(), low.tolist(), high.tolist(), strict=True))


def side(value: float, low: float, high: float) -> Literal["better", "worse", "cannot_tell"]:
    return (
        "better" if min(low, value) > NOTHING else "worse" if max(high, value) < -NOTHING else "cannot_tell"
    )


def difference(
    name: str,
    own: tuple[float, float, float],
    neutral: tuple[float, float, float],
    positives: int,
    decidable: bool,
    luck: Callable[[bool], float],
) -> Difference:
    """`luck` gives `luck_in_ties` of the model that is behind: the champion, if passed True."""
    agreed = side(*own) == side(*neutral)
    if agreed and side(*own) != "cannot_tell":
        agreed = abs(neutral[0]) > luck(neutral[0] > 0)
    verdict = side(*own) if agreed and decidable else "cannot_tell"
    # Most of the difference vanishes once ties count as if broken at random.
    only_ties = (
        abs(own[0]) > NOTHING and side(*own) != "cannot_tell" and neutral[0] / own[0] < 0.5 and not agreed
    )
    needed = None
    if verdict == "cannot_tell" and decidable and not only_ties and own[0] * neutral[0] > NOTHING**2:
        errors = max((high - low) / (2 * _Z) / abs(value) for value, low, high in (own, neutral))
        estimate = max(positives * ((_Z + _Z_POWER) * errors) ** 2, 1.2 * positives)
        needed = math.ceil(float(f"{estimate:.2g}"))
    return Difference(
        name=name,
        value=own[0],
        low=own[1],
        high=own[2],
        verdict=verdict,
        tie_neutral=neutral,
        only_ties=only_ties,
        positives_needed=needed,
    )
