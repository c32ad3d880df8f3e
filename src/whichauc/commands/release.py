"""The release review of an audit: the models, the operating point, the rules and the exit code."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from whichauc.catalog.areas import has_margins
from whichauc.commands import rereading
from whichauc.commands.compare import compared_by, comparison_of, model_curves
from whichauc.commands.run import Run
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.explain import describe
from whichauc.explain.entries import Entry
from whichauc.explain.judge import Judged
from whichauc.model.config import Rules
from whichauc.model.metrics import AT_A_CUT
from whichauc.model.record import Population
from whichauc.model.review import Check, Comparison, Obstacle, OperatingPoint
from whichauc.names import are_personal
from whichauc.predictions.readings import other_readings
from whichauc.review import fitness, gate
from whichauc.review.cross_check import cross_checks
from whichauc.review.fitness import is_leak, is_own_prediction, why_not_ranking
from whichauc.review.thresholds import operating_point
from whichauc.review.uncertainty import uncertainty


def release_review(run: Run, judged: Sequence[Judged]) -> dict[str, Any]:
    """The fields of an audit's result that the review decides."""
    config, data, sources = run.config, run.data, [each.source for each in judged]
    if config.uncertainty.prevalence and data.shape != "binary":
        raise InputError("--prevalence needs binary data. Choose one class with --score and --positive.")
    comparison, points, checks = _review(run, judged)
    if config.judges_model and not any(check.fails for check in checks):
        checks += _doubts(run)
    if run.witnessed:
        checks[:0] = [
            gate.disagreement(found)
            for found in cross_checks(data, run.headline.definition)
            if not found.agrees
        ]
    return {
        "exit_code": gate.exit_code(sources, checks),
        "uncertainty": uncertainty(
            run.headline.definition, _anonymous(run), config.uncertainty, run.progress
        ),
        "fingerprint": fingerprint(run.dataset.population),
        "checks": tuple(checks),
        "comparison": comparison,
        "operating_point": points[-1] if points else None,
        "model_curves": model_curves(run, comparison) if comparison else (),
    }


def _review(
    run: Run, judged: Sequence[Judged]
) -> tuple[Comparison | None, list[OperatingPoint], list[Check]]:
    config = run.config
    if why := _cannot_run(run):
        raise InputError(f"The rules cannot be checked: {why}")
    comparison = comparison_of(run) if config.models or config.by or config.data.model_column else None
    points = [model.choice for model in comparison.models[1:] if model.choice] if comparison else []
    if config.operating_point and not points:
        points = [operating_point(run.table, config.operating_point)]
    checks = list(_rule_checks(run, comparison, points))
    if checks or config.expect or config.rules != Rules() or any(each.source.declared for each in judged):
        checks[:0] = _conditions(run, judged)
    return comparison, points, checks


def _doubts(run: Run) -> Iterator[Check]:
    """What keeps a review from passing although its rules are met."""
    readings = other_readings(run.dataset, run.config)
    yield from rereading.doubts(run, readings, lambda other: _review(other, [])[2])
    if run.config.rules.accept_perfect or run.dataset.population.rival_labels:
        return
    champion, *candidates = run.dataset.models.items() or [(None, run.data)]
    leaks = [gate.leaked(name) for name, data in candidates if is_leak(data, champion[1])]
    cuts = (name for name, data in (champion, *candidates) if is_own_prediction(data))
    if leaks or run.config.data.label:
        yield from leaks
    else:
        yield from (gate.own_prediction(run.dataset.population.label, name) for name in cuts)


def _cannot_run(run: Run) -> str | None:
    """Why a rule's answer would rest on an accident of the file."""
    config, data, population = run.config, run.data, run.dataset.population
    rules, on_values = config.rules, config.rules.on_rows
    if rules.sha256 and not population.sha256:
        return "these predictions have no SHA-256. Save them to a file, or remove the rule."
    if on_values and config.data.model_column and not config.models:
        return "only the rows' order says which model is the champion. List the models, the champion first."
    if on_values and config.models and sum(fnmatchcase(m, config.models[0]) for m in run.dataset.models) > 1:
        return f"'{config.models[0]}' fits several columns. Name the champion first, by itself."
    if rules.compares and data.repeats is not None and data.groups is None:
        return "repeats score each case again, which narrows every interval. Name its id with --group."
    return None


def _anonymous(run: Run) -> Evaluation:
    """Folds that are people or accounts are listed by number."""
    data, column = run.data, run.dataset.population.fold
    if not (column and are_personal(column, data.fold_names)):
        return data
    numbers = tuple(f"#{place + 1}" for place in range(len(data.fold_names)))
    return data.remember("anonymous", lambda: replace(data, fold_names=numbers))


def _judged_models(run: Run) -> list[tuple[str | None, Evaluation]]:
    """The candidates, or the only model. A champion may well be a constant."""
    return [*list(run.dataset.models.items())[1:]] or [(None, run.data)]


def _conditions(run: Run, judged: Sequence[Judged]) -> Iterator[Check]:
    """What every declared review needs, whatever its rules. Only failures are listed."""
    definition, rules = run.headline.definition, run.config.rules
    if run.unread:
        yield gate.not_read(run.unread)
    for data in run.dataset.models.values() or [run.data]:
        if obstacle := fitness.obstacle(definition, data):
            yield gate.unmeasurable(obstacle)
            return
    # A declared definition alone is about the sources' formulas, which any scores can show.
    for name, data in _judged_models(run) if rules.on_rows or run.config.models else ():
        if how := why_not_ranking(data):
            yield gate.does_not_rank(how, name)
    # A part without negatives adds a perfect score to the mean; one without positives goes unreviewed.
    # Among users' lists both are usual.
    obstacles: tuple[Obstacle, ...] = (
        ("no_negatives", "no_positives") if rules.about_values else ("no_negatives",)
    )
    for lack in () if "@" in definition.metric else obstacles:
        if places := fitness.parts_without(lack.removeprefix("no_"), definition, _anonymous(run)):
            yield gate.unmeasurable(lack, places)
            break
    for each in judged:
        if each.source.declared:
            found = (fitness.obstacle(definition, rows) for rows in each.selections if rows)
            if (first := next(found, None)) and all(found):
                yield gate.unmeasurable(first, source=each.source.name)


def _rule_checks(run: Run, comparison: Comparison | None, points: list[OperatingPoint]) -> Iterator[Check]:
    rules, repeated = run.config.rules, run.dataset.population.repeated_ids
    if rules.sha256:
        yield gate.unchanged(rules.sha256, fingerprint(run.dataset.population) or "")
    if rules.min_positives is not None:
        positives = fitness.independent_positives(replace(run.data, groups=None))
        if repeated:  # it counts an id once in each repeat
            repeats = 1 if run.data.repeats is None else len(np.unique(run.data.repeats))
            positives = min(positives, repeated.positives // repeats)
        yield gate.enough_positives(rules.min_positives, positives, repeated.column if repeated else None)
    minimums = rules.min_value if isinstance(rules.min_value, dict) else {"": rules.min_value}
    if rules.compares:
        _of_rule(run, "")  # which refuses a threshold that nobody chose
    for metric, least in minimums.items() if rules.min_value is not None else ():
        entry = _of_rule(run, metric)
        for name, data in _judged_models(run):
            value, measured = evaluate(entry.definition, data), not fitness.obstacle(entry.definition, data)
            named = describe.calculation(entry, data) if metric else None
            yield gate.high_enough(least or 0.0, value.low if measured else None, name, named)
    if comparison:
        yield from gate.comparison_checks(rules, comparison)
    for metric, margin in rules.not_worse_by.items() if isinstance(rules.not_worse_by, dict) else ():
        entry = _of_rule(run, metric)
        own = comparison if comparison and entry is run.headline else compared_by(run, entry)
        yield from (gate.not_worse(margin, own, each, metric) for each in own.differences)
    for point in points:
        yield from gate.point_checks(rules, point)


def _of_rule(run: Run, metric: str) -> Entry:
    """The definition by which a rule holds that metric: the audit's, as far as that says anything of it."""
    headline, point = run.headline.definition, run.config.operating_point
    if metric in ("", headline.metric):
        entry = run.headline
    else:
        shares_cut = headline.is_at_cut and metric in AT_A_CUT
        entry = run.judge.declared(
            headline.for_metric(metric).signature if shares_cut else metric, [run.data]
        )
    is_fixed = (point and point.threshold is not None) or (entry is run.headline and run.agreed)
    has_usual = not point and (run.data.is_probability or has_margins(run.data))
    if entry.definition.threshold is not None and not (is_fixed or has_usual):
        raise InputError(
            f"A rule about {entry.definition.metric} needs one threshold for all models: "
            "write threshold = ... under [operating_point]."
        )
    return entry


def fingerprint(population: Population) -> str | None:
    """The SHA-256 of all that the result depends on. For a single file, it is that file's own."""
    if not population.sha256 or not population.labels_sha256:
        return population.sha256
    return hashlib.sha256(f"{population.sha256}\n{population.labels_sha256}\n".encode()).hexdigest()
