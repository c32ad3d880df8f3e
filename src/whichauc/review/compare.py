"""Several models on the same rows: which is better, and whether the difference is more than luck."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from statistics import NormalDist
from typing import Literal

import numpy as np

from whichauc.catalog.areas import BY_NAME
from whichauc.compute.arrays import Floats, ratio
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.reweighting import at_prevalence
from whichauc.explain import describe
from whichauc.explain.entries import Entry
from whichauc.model.base import Progress
from whichauc.model.config import PointRule, Resampling
from whichauc.model.definition import Definition
from whichauc.model.metrics import PR_AUC
from whichauc.model.review import Comparison, Difference, ModelRow
from whichauc.review import fitness
from whichauc.review.bootstrap import resample
from whichauc.review.fitness import signal
from whichauc.review.thresholds import ThresholdTable, operating_point
from whichauc.review.uncertainty import baseline, decimals, percentiles, sibling, why_no_interval

# With fewer, even a clean sweep of the positives is what two equal models show more than 5% of the time.
FEWEST = 6
NOTHING = 1e-9
_Z, _Z_POWER = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(0.8)
_SHUFFLES, _MOST_SHUFFLED = 400, 20_000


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
        neutral = tie_neutral(definition, champion)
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
    if definition.metric != PR_AUC:
        return {}, False
    data = next(iter(models.values()))
    rivals = {
        BY_NAME[area].title: sibling(definition, area, data) for area in ("step", "trapezoid", "integral")
    }
    if definition.weights:
        rivals["step average precision without weights"] = sibling(definition, "step", data).but(
            weights=False
        )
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
    value, step = evaluate(definition, data).measured, sibling(definition, "step", data)
    table = ThresholdTable.of(data, rule.beta if rule else 1.0) if data.shape == "binary" else None
    choice = operating_point(table, rule, name) if table and rule else None
    return ModelRow(
        name=name,
        rank=rank,
        value=value,
        low=span[0],
        high=span[1],
        step=evaluate(step, data).number,
        trapezoid=evaluate(sibling(definition, "trapezoid", data), data).number,
        unweighted_step=evaluate(step.but(weights=False), data).number,
        lift=value / guessing if value is not None and (guessing := baseline(definition, data)) else None,
        best=table.point(table.best("f_beta")) if table else None,
        operating_point=choice.selected if choice else None,
        choice=choice,
        decimals=decimals(*span),
        signal=signal(data),
        value_at_production_prevalence=at_prevalence(definition, data, prevalence),
    )


def tie_neutral(definition: Definition, data: Evaluation) -> Definition:
    """The relative that gives a tie what breaking it at random would give, as ROC AUC already does."""
    if definition.metric != PR_AUC:
        return definition.but(points="scores") if definition.top_k else definition
    return sibling(definition, "integral", data).but(
        empty=definition.empty, no_positives=definition.no_positives
    )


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

    small = data.labels.size <= _MOST_SHUFFLED and data.counts is None and not neutral.is_at_cut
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
    most = np.nanmax(drawn, initial=1) - np.nanmin(drawn, initial=0)
    low, high = (np.clip(middle + (end - middle) * for_all * for_few, -most, most) for end in (low, high))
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
