"""How far the headline value can be trusted."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.confusion import Confusion, flagged
from whichauc.compute.evaluate import Value, by_group, by_part, evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN
from whichauc.compute.reweighting import at_prevalence
from whichauc.compute.tally import Ranking, Side
from whichauc.errors import NotTried
from whichauc.model.base import Progress
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition
from whichauc.model.metrics import PR_AUC
from whichauc.model.review import Folds, Interval, PartValue, Uncertainty
from whichauc.review.bootstrap import resample
from whichauc.review.fitness import independent_positives, signal

# The result rests on its top positive if removing that row moves it by this share.
_FRAGILE = 0.1


def uncertainty(
    definition: Definition, data: Evaluation, settings: Resampling, progress: Progress
) -> Uncertainty:
    value, span = evaluate(definition, data), None
    reason = why_no_interval(definition, data)
    if not reason:
        drawn = resample([(definition, data)], settings, progress)
        low, high = percentiles(drawn.values[0])
        span = Interval(
            low=low,
            high=high,
            resamples=drawn.draws,
            seed=settings.seed,
            unit="rows" if data.groups is None else "groups",
            approximate=drawn.approximate,
        )
    half = (span.high - span.low) / 2 if span else 0.0
    without_top = None if value.placeholder else _without_top_positive(definition, data)
    gap = None
    if definition.metric == PR_AUC:
        step, trapezoid = (
            evaluate(sibling(definition, area, data), data).number for area in ("step", "trapezoid")
        )
        gap = None if step is None or trapezoid is None else trapezoid - step
    return Uncertainty(
        interval=span,
        reason=reason,
        decimals=decimals(span.low, span.high) if span else 2,
        baseline=baseline(definition, data),
        signal=signal(data),
        without_top_positive=without_top,
        rests_on_top_positive=not value.placeholder
        and (
            data.positives == 1
            or (without_top is not None and abs(without_top - value.value) > _FRAGILE * value.value)
        ),
        definition_gap=gap,
        definition_gap_ratio=abs(gap) / half if gap is not None and half else None,
        folds=None if data.folds is None else _folds(definition, data),
        production_prevalence=settings.prevalence,
        value_at_production_prevalence=at_prevalence(definition, data, settings.prevalence),
    )


def decimals(low: float | None, high: float | None) -> int:
    """As many as this interval supports."""
    half = ((high or 0) - (low or 0)) / 2
    return min(max(2, -math.floor(math.log10(half))), 6) if half else 2


def why_no_interval(definition: Definition, data: Evaluation) -> str | None:
    if evaluate(definition, data).placeholder:
        return "the value is undefined"
    if data.groups is not None and independent_positives(data) < 2:
        return "all positives are in one group, so resampling cannot vary them"
    return "a single positive cannot be resampled" if independent_positives(data) < 2 else None


def percentiles(values: Floats) -> tuple[float, float]:
    low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
    return low, high


def sibling(definition: Definition, area: str, data: Evaluation) -> Definition:
    """The plain form of another area rule, with the same weighting and averaging."""
    average = "binary" if data.shape == "binary" else definition.average
    return Definition(area="step").but(
        area=area, weights=definition.weights, folds=definition.folds, average=average
    )


def baseline(definition: Definition, data: Evaluation) -> float:
    """What a model that knows nothing scores."""
    if definition.is_roc:
        return 0.5 if definition.area == "roc" else 0.0
    support = data.support(definition.weights)
    shares = support / (data.total(definition.weights) or 1.0)
    if definition.is_at_cut:  # with as many flags, placed at random
        flags = np.average(flagged(definition, data), axis=0, weights=data.mass(definition.weights))
        if definition.area == "accuracy" and data.shape == "multiclass":
            return float(shares @ flags)
        guessed = Confusion(shares * flags, (1 - shares) * flags, shares, 1 - shares)
        return float(np.nan_to_num(guessed.metric(definition.area), nan=1.0).mean())
    if definition.area == "recall" and definition.top_k:
        lists = 1 if definition.folds == "pooled" else len(data.fold_names)
        return min(definition.top_k * lists / data.rows, 1.0)
    if not support.any() or definition.average in ("binary", "micro", "samples"):
        return float(shares.mean())
    counted = support if definition.average == "support" else (support > 0) | (definition.empty != "skip")
    return float(np.average(shares, weights=counted))


def class_values(definition: Definition, data: Evaluation) -> tuple[PartValue, ...]:
    if data.shape == "binary":
        return ()
    values = by_part(definition.but(folds="pooled", average="macro"), data)
    return tuple(
        PartValue(name=name, rows=data.rows, positives=round(positives), value=value.measured)
        for name, positives, value in zip(data.classes, data.support(False).tolist(), values, strict=True)
    )


def _by_code(
    names: Sequence[str], codes: Ints, values: Sequence[Value], data: Evaluation
) -> tuple[PartValue, ...]:
    """`values` has one for each code that occurs."""
    counts = np.ones(len(codes)) if data.counts is None else data.counts
    rows = np.bincount(codes, counts)
    positives = np.bincount(codes, counts * data.labels.reshape(len(codes), -1).sum(axis=1))
    return tuple(
        PartValue(
            name=names[code], rows=round(rows[code]), positives=round(positives[code]), value=value.measured
        )
        for code, value in zip(np.flatnonzero(rows).tolist(), values, strict=True)
    )


def _without_top_positive(definition: Definition, data: Evaluation) -> float | None:
    mass = data.mass(definition.weights)
    counted = (
        data.labels if mass is None else data.labels & (mass > 0).reshape(-1, *[1] * (data.labels.ndim - 1))
    )
    if not len(places := np.flatnonzero(counted)):
        return None
    row = int(np.unravel_index(places[data.scores.ravel()[places].argmax()], data.labels.shape)[0])
    if data.counts is not None and data.counts[row] > 1:
        counts, weights = data.counts.copy(), None if data.weights is None else data.weights.copy()
        counts[row] -= 1
        if weights is not None:
            weights[row] *= counts[row] / data.counts[row]
        rest = replace(data, counts=counts, weights=weights)
    elif len(data.labels) > 1:
        rest = data.without(row)
    else:
        return None
    if data.shape == "binary" and mass is None:  # all is counted already
        ranking = data.ranking()
        rest.memo["ranking", False] = Ranking(Side(ranking.positive.scores[:-1], None), ranking.negative)
        rest.memo["tally", False, PLAIN] = data.tally().without_top_hit()
    elif data.shape == "binary":  # the negatives are sorted already
        weighted = definition.weights and data.weights is not None
        positive = Side.of(rest.scores, rest.mass(weighted), rest.labels)
        rest.memo["ranking", weighted] = Ranking(positive, data.ranking(weighted).negative)
    return _number(definition, rest)


def _number(definition: Definition, data: Evaluation) -> float | None:
    try:
        return evaluate(definition, data).measured
    except NotTried:
        return None


def _folds(definition: Definition, data: Evaluation) -> Folds:
    pooled, averaged = definition.but(folds="pooled"), definition.but(folds="mean")
    assert data.folds is not None
    each = _by_code(data.fold_names, data.folds, by_part(averaged, data), data)
    repeats: tuple[PartValue, ...] = ()
    if data.repeats is not None:
        codes = np.unique(data.repeats, return_inverse=True)[1]
        values = by_group(averaged, data, codes)
        repeats = _by_code([str(index + 1) for index in range(len(values))], codes, values, data)
    return Folds(
        pooled=_number(pooled, data),
        mean=_number(averaged, data),
        spread=_spread(each),
        folds=each,
        repeats=repeats,
        repeat_spread=_spread(repeats),
    )


def _spread(each: tuple[PartValue, ...]) -> float | None:
    values = [part.value for part in each if part.value is not None]
    return float(np.std(values, ddof=1)) if len(values) > 1 else None
