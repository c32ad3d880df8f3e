"""`--save-config`: an audit's findings as the settings of the next review."""

from whichauc.catalog.lookup import resolve
from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.claim import Claim, Step, source_key
from whichauc.model.config import AuditConfig
from whichauc.model.definition import Definition
from whichauc.model.findings import Source
from whichauc.model.results import AuditResult


def pinned(run: Run, result: AuditResult) -> AuditConfig:
    """The run's settings, with the declared definition or else each matched one written out in full."""
    config = run.config
    if config.data.predictions == "-":
        raise InputError("--save-config needs the predictions in a file, not on standard input.")
    found = {source_key(source.name): source for source in result.sources}
    # The next review reads the reported file again, unless that was a pipe or a DataFrame.
    reported = None if config.reported == "-" else config.reported
    sources = []
    for claim in config.sources:
        source = found.get(source_key(claim.name))
        if source is None:  # another run of the store
            continue
        kept = _pinned(claim, source, result.headline.definition).model_copy(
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
        config = config.model_copy(update=dict.fromkeys(("reported", "metric", "run", "step")))
    expect = config.expect
    if expect and expect not in config.definitions:
        expect = resolve(expect, run.data, config.definitions).signature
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
