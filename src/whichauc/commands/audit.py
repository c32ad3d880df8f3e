"""`audit`: what gives each reported number; and its findings as the settings of the next review."""

from collections.abc import Sequence

from whichauc.catalog.probe import is_probe
from whichauc.commands.release import release_review
from whichauc.commands.run import Run
from whichauc.commands.values import drawn, value_entries
from whichauc.compute.evaluate import evaluate
from whichauc.explain import describe
from whichauc.explain.entries import Entry
from whichauc.explain.families.definitions import applied
from whichauc.explain.judge import Judged
from whichauc.explain.posterior import NAMED
from whichauc.explain.waterfall import gaps
from whichauc.model.claim import Claim, Step, source_key
from whichauc.model.config import AuditConfig
from whichauc.model.definition import Definition
from whichauc.model.findings import AtThreshold, Source
from whichauc.model.metrics import AREAS
from whichauc.model.results import AuditResult
from whichauc.recipes.sources import Recipes
from whichauc.reported.metrics import known_metric
from whichauc.review import curves
from whichauc.review.uncertainty import class_values


def audit(run: Run) -> AuditResult:
    run.tries_labels = run.config.judges_model
    config, data, definition = run.config, run.data, run.headline.definition
    judged, other_runs = run.judge.judge_all(config.sources, config.expect, run.wanted)
    recipes = Recipes(run.dataset, run.source, config, run.labels)
    sources = tuple(
        recipes.added_to(each).model_copy(update={"at_other_threshold": _elsewhere(each, judged)})
        for each in judged
    )
    headline = describe.value_entry(run.headline, evaluate(definition, data), data)
    review = release_review(run, judged)
    tried = [entry.definition for entry in run.judge.entries([data], definition)]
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
        examples=curves.examples(tried) if definition.metric in AREAS else (),
        curves=curves.curves(data, definition.weights),
        outlines=curves.outlines(data, drawn(run, judged)),
        tolerance=config.tolerance,
        same_model=bool(judged) and all(map(_scored_these_predictions, judged)),
        other_runs=tuple(other_runs),
        set_aside=tuple(run.set_aside),
        unread=tuple(run.unread),
    )


def _elsewhere(judged: Judged, others: Sequence[Judged]) -> AtThreshold | None:
    """At the threshold of the first source that is known to have one, if its own is another."""
    known = [each for each in others if each.decision.is_settled and _threshold(each) is not None]
    threshold = _threshold(known[0]) if any(each is judged for each in known) else None
    if threshold is None or threshold == _threshold(judged):
        return None
    search = judged.decision.search
    entry = Entry(search.agreed.entry.definition.but(threshold=threshold, strict=False))
    there = applied(entry, search.question.rows, search.question.metrics)
    return AtThreshold(
        source=known[0].source.name, threshold=threshold, values=tuple(each.measured for each in there.values)
    )


def _threshold(judged: Judged) -> float | None:
    return judged.decision.search.agreed.entry.definition.threshold


def _scored_these_predictions(judged: Judged) -> bool:
    source, lead = judged.source, judged.lead
    if lead is None or lead.is_placeholder or not source.is_explained or (source.chance or 0) > NAMED:
        return False
    another_round = source.training is not None and source.training.matching != source.training.last
    selects = any(number.where for number in source.numbers)  # which can name another model's column
    return not (another_round or selects or source.matches[0].slip_kind == "other-scores")


def pinned(run: Run, result: AuditResult) -> AuditConfig:
    """The run's settings, with the declared definition or else each matched one written out in full."""
    config = run.config
    found = {source_key(source.name): source for source in result.sources}
    # The next review reads the reported file again, unless that was a pipe or a DataFrame.
    reported = None if config.reported == "-" else config.reported
    sources = []
    for claim in config.sources:
        source = found.get(source_key(claim.name))
        if source is None:  # another run of the store
            continue
        kept = _pinned(claim, source, (source.target or result.headline).definition).model_copy(
            update={"history": None, "run": None}
        )
        if reported and claim.name in run.exported:
            if kept.expect or kept.rule or kept.step is not None:
                sources.append(kept.model_copy(update={"numbers": (), "tool": None}))
        elif claim.history:
            judged = claim.numbers[0].model_copy(update={"value": source.numbers[0].text})
            sources.append(kept.model_copy(update={"numbers": (judged,), "step": None}))
        else:
            sources.append(kept)
    if not reported:
        unused = dict.fromkeys(("reported", "run", "step")) | {"metric": known_metric(config.metric or "")}
        config = config.model_copy(update=unused)
    expect = config.expect
    if expect and expect not in config.definitions:
        expect = run.judge.resolved(expect).signature
    return config.model_copy(update={"expect": expect, "sources": tuple(sources)})


def _pinned(claim: Claim, found: Source, agreed: str) -> Claim:
    """A source's own rows are pinned with the agreed definition, which the report tells it to use."""
    if found.verdict not in ("matched", "other_rows"):
        return claim
    match, training = found.matches[0], found.training
    if match.placeholder:
        return claim
    step = claim.step
    if training and training.matching is not None and step is None:
        # The best step of the next training will be another number.
        named: dict[int, Step] = {training.last: "last", training.best: "best"}
        step = named.get(training.matching, training.matching)
    rule = match.rows.rule if match.rows else claim.rule
    expect = agreed if match.rows else Definition.parse(match.definition).without_placeholder().signature
    return claim.model_copy(update={"expect": expect, "rule": rule, "step": step})
