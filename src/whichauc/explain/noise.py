"""How far a value moves from one sample of rows to another."""

import math

import numpy as np

from whichauc.compute.arrays import ratio
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.tally import Ranking
from whichauc.model.definition import Definition


def standard_error(data: Evaluation, weighted: bool) -> float:
    """Of step average precision; 0 where it is undefined."""
    estimate = _from_influence if data.shape == "binary" else _binomial
    return data.remember(("standard error", weighted), lambda: estimate(data, weighted))


def _from_influence(data: Evaluation, weighted: bool) -> float:
    """The infinitesimal jackknife: each row's weight times how fast the value moves with it, squared."""
    tally = squares = data.tally(weighted)
    if not len(tally.hits):
        return 0.0
    if weighted and data.weights is not None:
        own = data.weights**2 if data.counts is None else data.weights**2 / data.counts
        # No weight that counts may vanish, or the cells would differ.
        squares = Ranking.of(data.labels, data.scores, np.maximum(own, 1e-300 * (data.weights > 0))).tally()
    per_flag = ratio(tally.hits, tally.found + tally.above + tally.tied)
    # A row changes the precision of its own cell and of every later one.
    gain = np.cumsum((per_flag * (1 - tally.precision))[::-1])[::-1]
    loss = np.cumsum((per_flag * tally.precision)[::-1])[::-1]
    value = tally.hits @ tally.precision / tally.positives
    negatives = np.diff(squares.above + squares.tied, prepend=0.0)
    variance = squares.hits @ (tally.precision - value + gain) ** 2 + negatives @ loss**2
    return math.sqrt(max(variance, 0.0)) / float(tally.positives)


def _binomial(data: Evaluation, weighted: bool) -> float:
    value = evaluate(Definition(area="step", average="macro", weights=weighted), data)
    if value.placeholder:
        return 0.0
    mass = data.mass(weighted)
    kish = 1.0 if mass is None else mass.mean() ** 2 / (mass**2).mean()
    return math.sqrt(max(value.value * (1 - value.value), 0.0) / (data.positives * kish))
