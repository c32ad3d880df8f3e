"""`audit`: what gives each reported number, and the release review."""

from whichauc.catalog.probe import is_probe
from whichauc.commands.release import release_review
from whichauc.commands.run import Run
from whichauc.commands.values import class_values, drawn, value_entries
from whichauc.compute.evaluate import evaluate
from whichauc.explain import describe
from whichauc.explain.gaps import gaps
from whichauc.model.results import AuditResult
from whichauc.review import curves


def audit(run: Run) -> AuditResult:
    config, data, definition = run.config, run.data, run.headline.definition
    judged = [run.judge.judge(claim, claim.expect or config.expect, definition) for claim in config.sources]
    sources = tuple(each.source for each in judged)
    headline = describe.value_entry(run.headline, evaluate(definition, data), data)
    review = release_review(run, sources, headline)
    interval = review["uncertainty"].interval
    return AuditResult(
        **review,
        record=run.record(),
        headline=headline,
        on_probe=is_probe(data),
        headline_declared=run.agreed is not None,
        sources=sources,
        gaps=gaps(judged, definition, data, (interval.high - interval.low) / 2 if interval else None),
        classes=class_values(run),
        values=value_entries(run)[0],
        examples=curves.examples([entry.definition for entry in run.judge.entries([data])]),
        curves=curves.curves(data, definition.weights),
        outlines=curves.outlines(data, drawn(run, judged)),
        tolerance=config.tolerance,
        unread=tuple(run.unread),
    )
