"""Several models on the same rows: which is better, and whether the data can tell."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Literal

import numpy as np

from whichauc.catalog.areas import BY_NAME
from whichauc.engine import describe
from whichauc.engine.bootstrap import resample
from whichauc.engine.candidates import Entry
from whichauc.engine.evaluate import evaluate
from whichauc.engine.search import Progress
from whichauc.engine.thresholds import Table, operating_point
from whichauc.engine.uncertainty import baseline, percentiles, sibling, why_no_interval
from whichauc.model.config import PointRule, Resampling
from whichauc.model.definition import Definition
from whichauc.model.review import Comparison, Difference, ModelRow
from whichauc.numerics.arrays import Floats, ratio
from whichauc.numerics.evaluation import Evaluation

# With fewer, even a clean sweep of the positives is what two equal models show more than 5% of the time.
FEWEST_POSITIVES = 6
_NOTHING = 1e-9
_Z = NormalDist().inv_cdf(0.975)
_Z_POWER = NormalDist().inv_cdf(0.8)


def compare(
    models: Mapping[str, Evaluation],
    entry: Entry,
    settings: Resampling,
    rule: PointRule | None,
    progress: Progress,
) -> Comparison:
    definition, names, champion = entry.definition, list(models), next(iter(models.values()))
    values = np.array([_value(definition, data) for data in models.values()])
    reason = why_no_interval(definition, champion)
    spans: list[tuple[float | None, float | None]] = [(None, None)] * len(names)
    differences = [
        Difference(name=name, value=_or_none(value - values[0]), low=None, high=None, verdict="cannot_tell")
        for name, value in zip(names[1:], values[1:], strict=True)
    ]
    approximate = False
    if not reason:
        # ROC AUC already gives a tie what breaking it at random would give.
        neutral = definition if definition.area == "roc" else _tie_neutral(definition)
        both = list(dict.fromkeys([definition, neutral]))
        drawn = resample([(each, data) for each in both for data in models.values()], settings, progress)
        own, approximate = drawn.values[: len(names)], drawn.approximate
        neutral_values = np.array([_value(neutral, data) for data in models.values()])
        units = _independent_positives(champion)
        spans = [percentiles(row) for row in own]
        if units < FEWEST_POSITIVES:
            reason = f"with fewer than {FEWEST_POSITIVES} positives, luck alone can put any model ahead"
        mine, theirs = (
            _intervals(values, own, units),
            _intervals(neutral_values, drawn.values[-len(names) :], units),
        )
        differences = [
            _difference(name, mine[index], theirs[index], champion.positives, decidable=not reason)
            for index, name in enumerate(names[1:])
        ]
    winners, depends = _winners(models, definition)
    ranks = [1 + int((values > value + _NOTHING).sum()) for value in values]
    return Comparison(
        calculation=describe.calculation(entry, champion),
        champion=names[0],
        models=tuple(
            _row(name, models[name], definition, rank, span, rule)
            for name, rank, span in zip(names, ranks, spans, strict=True)
        ),
        differences=tuple(differences),
        winners=winners,
        ranking_depends_on_definition=depends,
        baseline=baseline(definition, champion),
        resamples=settings.resamples,
        seed=settings.seed,
        approximate=approximate,
        reason=reason,
    )


def _value(definition: Definition, data: Evaluation) -> float:
    value = evaluate(definition, data)
    return math.nan if value.placeholder else value.value


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _tie_neutral(definition: Definition) -> Definition:
    return sibling(definition, "integral").but(empty=definition.empty, no_positives=definition.no_positives)


def _independent_positives(data: Evaluation) -> int:
    if data.groups is None:
        return data.positives
    return len(np.unique(data.groups[data.labels.reshape(len(data.labels), -1).any(axis=1)]))


def _intervals(values: Floats, drawn: Floats, positives: int) -> list[tuple[float, float, float]]:
    """Each candidate's difference from the champion, with percentile intervals that hold all at once."""
    point, gaps = values[1:] - values[0], drawn[1:] - drawn[0]
    gaps = gaps[:, ~np.isnan(gaps).any(axis=0)]
    sizes = np.abs(ratio(gaps - gaps.mean(axis=1, keepdims=True), gaps.std(axis=1, keepdims=True)))
    # Widen each interval by how much further the worst of all candidates strays than this one alone.
    for_all = np.maximum(
        ratio(np.quantile(sizes.max(axis=0), 0.95), np.quantile(sizes, 0.95, axis=1), 1.0), 1.0
    )
    # Resampling few positives understates their spread; this is Student's correction, to first order.
    for_few = math.sqrt(positives / (positives - 1)) * (1 + (_Z**2 + 1) / (4 * (positives - 1)))
    low, middle, high = np.quantile(gaps, [0.025, 0.5, 0.975], axis=1)
    low, high = (np.clip(middle + (end - middle) * for_all * for_few, -1, 1) for end in (low, high))
    return list(zip(point.tolist(), low.tolist(), high.tolist(), strict=True))


def _side(value: float, low: float, high: float) -> Literal["better", "worse", "cannot_tell"]:
    return (
        "better" if min(low, value) > _NOTHING else "worse" if max(high, value) < -_NOTHING else "cannot_tell"
    )


def _difference(
    name: str,
    own: tuple[float, float, float],
    neutral: tuple[float, float, float],
    positives: int,
    decidable: bool,
) -> Difference:
    agreed = _side(*own) == _side(*neutral)
    verdict = _side(*own) if agreed and decidable else "cannot_tell"
    # Most of the difference vanishes once ties count as if broken at random.
    only_ties = (
        abs(own[0]) > _NOTHING and _side(*own) != "cannot_tell" and neutral[0] / own[0] < 0.5 and not agreed
    )
    needed = None
    if verdict == "cannot_tell" and decidable and not only_ties and own[0] * neutral[0] > _NOTHING**2:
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


def _winners(models: Mapping[str, Evaluation], definition: Definition) -> tuple[dict[str, str], bool]:
    """The top model under each main definition, and whether any two of them order some pair differently."""
    rivals = {BY_NAME[area].title: sibling(definition, area) for area in ("step", "trapezoid", "integral")}
    if definition.weights:
        rivals["step average precision without weights"] = sibling(definition, "step").but(weights=False)
    table = np.array([[_value(rival, data) for data in models.values()] for rival in rivals.values()])
    if np.isnan(table).any():
        return {}, False
    gaps = table[:, :, None] - table[:, None, :]
    depends = bool(((gaps > _NOTHING).any(axis=0) & (gaps < -_NOTHING).any(axis=0)).any())
    return {name: list(models)[int(row.argmax())] for name, row in zip(rivals, table, strict=True)}, depends


def _row(
    name: str,
    data: Evaluation,
    definition: Definition,
    rank: int,
    span: tuple[float | None, float | None],
    rule: PointRule | None,
) -> ModelRow:
    value, step = _or_none(_value(definition, data)), sibling(definition, "step")
    table = Table.of(data, rule.beta if rule else 1.0) if data.shape == "binary" else None
    return ModelRow(
        name=name,
        rank=rank,
        value=value,
        low=span[0],
        high=span[1],
        step=evaluate(step, data).number,
        trapezoid=evaluate(sibling(definition, "trapezoid"), data).number,
        unweighted_step=evaluate(step.but(weights=False), data).number,
        lift=None if value is None else value / baseline(definition, data),
        best=table.point(table.best("f_beta")) if table else None,
        operating_point=operating_point(table, data, rule).selected if table and rule else None,
    )
