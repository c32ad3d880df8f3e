"""A definition's value with the rows weighted anew, as for another share of positives."""

from dataclasses import replace

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.model.definition import Definition


def reweighted(definition: Definition, data: Evaluation, factors: Floats) -> float | None:
    """With each entry counting that many times. None where that gives no value."""
    mass = data.mass(definition.weights)
    if data.weights is None and (factors == 1).all():  # which is sorted already, or sorts faster
        return _weighted_value(definition, data)
    return _weighted_value(definition, replace(data, weights=factors if mass is None else factors * mass))


def _weighted_value(definition: Definition, data: Evaluation) -> float | None:
    # A calculation that counts rows cannot be reweighted, so its nearest relative that can stands in.
    relatives = {"precrec": "integral", "rocr": "trapezoid", "trec-11-point": "11-point"}
    points = "scores" if definition.points == "rows" else definition.points
    relative = definition.but(
        area=relatives.get(definition.area, definition.area), points=points, weights=True
    )
    try:
        return evaluate(relative, data).measured
    except NotTried:
        return None


def with_prevalence(data: Evaluation, weighted: bool, target: float) -> Evaluation:
    """Reweights the negatives, which assumes that they were sampled at random."""
    share, mass = data.prevalence(weighted), data.mass(weighted)
    factors = np.where(data.labels, 1.0, share / (1 - share) * (1 - target) / target)
    return replace(data, weights=factors if mass is None else factors * mass)


def at_prevalence(definition: Definition, data: Evaluation, target: float | None) -> float | None:
    if target is None or data.shape != "binary" or not 0 < data.prevalence(definition.weights) < 1:
        return None
    return _weighted_value(definition, with_prevalence(data, definition.weights, target))
