"""Several models on the same rows: which is better, and whether the data can tell."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from whichauc.catalog.areas import BY_NAME
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.explain import describe
from whichauc.explain.entries import Entry
from whichauc.model.base import Progress
from whichauc.model.config import PointRule, Resampling
from whichauc.model.definition import Definition
from whichauc.model.review import Comparison, Difference, ModelRow
from whichauc.review import fitness
from whichauc.review.bootstrap import resample
from whichauc.review.differences import NOTHING, difference, intervals, luck_in_ties, tie_neutral
from whichauc.review.signal import signal
from whichauc.review.thresholds import ThresholdTable, operating_point
from whichauc.review.uncertainty import (
    at_prevalence,
    baseline,
    decimals,
    percentiles,
    sibling,
    why_no_interval,
)

# With fewer, even a clean sweep of the positives is what two equal models show more than 5% of the time.
FEWEST = 6


def compare(
    models: Mapping[str, Evaluation],
    entry: Entry,
    settings: Resampling,
    rule: PointRule | None,
    progress: Progress,
) -> Comparison:
    definition, names, champion = entry.definition, list(models), next(iter(models.values()))
    values = np.array([_value(definition, data) for data in models.values()])
    obstacle = fitness.obstacle(definition, champion) or fitness.shortage(champion, FEWEST)
    reason = why_no_interval(definition, champion)
    spans: list[tuple[float | None, float | None]] = [(None, None)] * len(names)
    differences = [
        Difference(name=name, value=_or_none(value - values[0]), low=None, high=None, verdict="cannot_tell")
        for name, value in zip(names[1:], values[1:], strict=True)
    ]
    approximate, draws = False, settings.resamples
    if not reason:
        neutral = tie_neutral(definition)
        both = list(dict.fromkeys([definition, neutral]))
        drawn = resample([(each, data) for data in models.values() for each in both], settings, progress)
        own, approximate, draws = drawn.values[:: len(both)], drawn.approximate, drawn.draws
        neutral_values = np.array([_value(neutral, data) for data in models.values()])
        units = fitness.independent_positives(champion)
        spans = [percentiles(row) for row in own]
        if obstacle:
            lacking = "positives" if obstacle == "few_positives" else "negatives"
            reason = f"with fewer than {FEWEST} {lacking}, luck alone can put any model ahead"
        mine, theirs = (
            intervals(values, own, units),
            intervals(neutral_values, drawn.values[len(both) - 1 :: len(both)], units),
        )

        def luck(name: str, champion_is_behind: bool) -> float:
            return luck_in_ties(neutral, champion if champion_is_behind else models[name], settings.seed)

        differences = [
            difference(name, mine[index], theirs[index], champion.positives, not reason, partial(luck, name))
            for index, name in enumerate(names[1:])
        ]
    winners, depends = _winners(models, definition)
    ranks = [1 + int((values > value + NOTHING).sum()) for value in values]
    return Comparison(
        calculation=describe.calculation(entry, champion),
        champion=names[0],
        models=tuple(
            _row(name, models[name], definition, rank, span, rule, settings.prevalence)
            for name, rank, span in zip(names, ranks, spans, strict=True)
        ),
        differences=tuple(differences),
        winners=winners,
        ranking_depends_on_definition=depends,
        baseline=baseline(definition, champion),
        resamples=draws,
        seed=settings.seed,
        approximate=approximate,
        reason=reason,
        obstacle=obstacle,
    )


def _value(definition: Definition, data: Evaluation) -> float:
    value = evaluate(definition, data)
    return math.nan if value.placeholder else value.value


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _winners(models: Mapping[str, Evaluation], definition: Definition) -> tuple[dict[str, str], bool]:
    """The top model under each main definition, and whether any two of them order some pair differently."""
    rivals = {BY_NAME[area].title: sibling(definition, area) for area in ("step", "trapezoid", "integral")}
    if definition.weights:
        rivals["step average precision without weights"] = sibling(definition, "step").but(weights=False)
    table = np.array([[_value(rival, data) for data in models.values()] for rival in rivals.values()])
    if np.isnan(table).any():
        return {}, False
    gaps = table[:, :, None] - table[:, None, :]
    depends = bool(((gaps > NOTHING).any(axis=0) & (gaps < -NOTHING).any(axis=0)).any())
    names = list(models)  # of equals the champion wins, or else the first by name
    order = [0, *sorted(range(1, len(names)), key=names.__getitem__)]
    return {how: names[order[row[order].argmax()]] for how, row in zip(rivals, table, strict=True)}, depends


def _row(
    name: str,
    data: Evaluation,
    definition: Definition,
    rank: int,
    span: tuple[float | None, float | None],
    rule: PointRule | None,
    prevalence: float | None,
) -> ModelRow:
    value, step = evaluate(definition, data).measured, sibling(definition, "step")
    table = ThresholdTable.of(data, rule.beta if rule else 1.0) if data.shape == "binary" else None
    choice = operating_point(table, rule, name) if table and rule else None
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
        operating_point=choice.selected if choice else None,
        choice=choice,
        decimals=decimals(*span),
        signal=signal(data),
        value_at_production_prevalence=at_prevalence(definition, data, prevalence),
    )
