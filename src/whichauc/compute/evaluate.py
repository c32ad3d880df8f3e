"""One definition's value on one evaluation."""

import math

import numpy as np

from whichauc.compute import counting, parts
from whichauc.compute.arrays import Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.value import Value, fill_undefined, mean, mean_of_values, without_positives
from whichauc.errors import NotTried
from whichauc.model.definition import Definition

NO_POSITIVES, NO_NEGATIVES = frozenset({"positives"}), frozenset({"negatives"})
# A simulated band reaches beyond its draws, on each side, by this share of their range.
BAND_MARGIN = 0.6


def evaluate(definition: Definition, data: Evaluation) -> Value:
    """Raises NotTried when the data are a summary that lacks what the definition needs."""
    return data.remember(definition, lambda: _evaluate(definition, data))


def is_leaf(definition: Definition) -> bool:
    return definition.folds == "pooled" and definition.average in ("binary", "samples")


def _evaluate(definition: Definition, data: Evaluation) -> Value:
    if is_leaf(definition):
        return _binary(definition, data) if definition.average == "binary" else _over_rows(definition, data)
    inner, each = parts.split(definition, data)
    shares = (parts.shares(definition, part.data) for part in each)
    sizes = [1.0 if share is None else float(share.sum()) for share in shares]
    return mean_of_values(definition, [evaluate(inner, part.data) for part in each], sizes)


def _binary(definition: Definition, data: Evaluation) -> Value:
    ranking = data.ranking(definition.weights)
    if not ranking.positive.total:
        return Value.exact(without_positives(definition), NO_POSITIVES, placeholder=True)
    lacks = frozenset() if ranking.negative.total else NO_NEGATIVES
    if lacks and (definition.no_negatives == "undefined" or definition.area == "roc"):
        return Value.exact(math.nan, lacks, placeholder=True)
    rule, tallies = counting.rule(definition), counting.tallies(definition, data)
    value, *others = (float(rule.area(tally)) for tally in (tallies.main, *tallies.others))
    low, high = min([value, *others]), max([value, *others])
    if high - low < 1e-12:
        return Value(value, value, value, lacks, unordered=bool(others) and definition.ties in (None, "any"))
    if tallies.simulated:
        margin = BAND_MARGIN * (high - low)
        low, high = max(low - margin, 0.0), min(high + margin, 1.0)
    return Value(value, low, high, lacks)


def areas_by_row(definition: Definition, data: Evaluation) -> Floats:
    """Each row's value across its classes."""
    rule = counting.rule(definition)
    if not rule.is_local or definition.points not in ("scores", "grid") or definition.near_ties:
        raise NotTried("are not defined row by row")
    prepare = counting.preparation_for(definition, data)

    def by_row() -> Floats:
        keys = prepare(data.scores)
        order = np.argsort(keys, axis=1)
        rises = np.diff(np.take_along_axis(keys, order, axis=1), axis=1, prepend=-np.inf) > 0
        return rule.area_by_row(np.take_along_axis(data.labels, order, axis=1), np.cumsum(rises, axis=1))

    positives = data.labels.sum(axis=1)
    areas = data.remember(("by row", rule, prepare), by_row)
    return fill_undefined(definition, areas, positives, len(data.classes) - positives)


def _over_rows(definition: Definition, data: Evaluation) -> Value:
    mass, positives = data.mass(definition.weights), data.labels.sum(axis=1)
    value = float(mean(definition, areas_by_row(definition, data), np.ones(1) if mass is None else mass))
    counts = {"positives": positives, "negatives": len(data.classes) - positives}
    lacks = frozenset(name for name, count in counts.items() if not count.all())
    return Value.exact(value, lacks, placeholder=math.isnan(value) or not positives.any())
