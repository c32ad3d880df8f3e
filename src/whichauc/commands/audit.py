"""`audit`: what gives each reported number, and the release review."""

from whichauc.catalog.probe import is_probe
from whichauc.commands.release import release_review
from whichauc.commands.run import Run
from whichauc.commands.values import drawn, value_entries
from whichauc.compute.evaluate import evaluate
from whichauc.explain import describe
from whichauc.explain.judge import Judged
from whichauc.explain.posterior import NAMED
from whichauc.explain.waterfall import gaps
from whichauc.model.results import AuditResult
from whichauc.recipes.sources import Recipes
from whichauc.review import curves
from whichauc.review.uncertainty import class_values


def audit(run: Run) -> AuditResult:
    run.tries_labels = run.config.judges_model
    config, data, definition = run.config, run.data, run.headline.definition
    judged, other_runs = run.judge.judge_all(config.sources, config.expect, run.agreed or "step")
    recipes = Recipes(run.dataset, run.source, config)
    sources = tuple(recipes.added_to(each) for each in judged)
    headline = describe.value_entry(run.headline, evaluate(definition, data), data)
    review = release_review(run, judged)
    interval = review["uncertainty"].interval
    return AuditResult(
        **review,
        record=run.record(),
        headline=headline,
        on_probe=is_probe(data),
        headline_declared=run.agreed is not None,
        sources=sources,
        gaps=gaps(judged, definition, data, (interval.high - interval.low) / 2 if interval else None),
        classes=class_values(definition, data),
        values=value_entries(run)[0],
        examples=curves.examples([entry.definition for entry in run.judge.entries([data])]),
        curves=curves.curves(data, definition.weights),
        outlines=curves.outlines(data, drawn(run, judged)),
        tolerance=config.tolerance,
        same_model=bool(judged) and all(map(_scored_these_predictions, judged)),
        other_runs=tuple(other_runs),
        unread=tuple(run.unread),
    )


def _scored_these_predictions(judged: Judged) -> bool:
    source, lead = judged.source, judged.lead
    if lead is None or lead.is_placeholder or not source.is_explained or (source.chance or 0) > NAMED:
        return False
    another_round = source.training is not None and source.training.matching != source.training.last
    selects = any(number.where for number in source.numbers)  # which can name another model's column
    return not (another_round or selects or source.matches[0].slip_kind == "other-scores")
