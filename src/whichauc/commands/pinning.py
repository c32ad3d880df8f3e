"""`--save-config`: an audit's findings as the settings of the next review."""

from whichauc.catalog.lookup import resolve
from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.claim import Claim, source_key
from whichauc.model.config import AuditConfig
from whichauc.model.findings import Source
from whichauc.model.results import AuditResult


def pinned(run: Run, result: AuditResult) -> AuditConfig:
    """The run's settings, with the declared definition or else each matched one written out in full."""
    config = run.config
    if config.data.predictions == "-":
        raise InputError("--save-config needs the predictions in a file, not on standard input.")
    found = {source_key(source.name): source for source in result.sources}
    sources = [_pinned(claim, found.get(source_key(claim.name))) for claim in config.sources]
    expect = config.expect
    if expect and expect not in config.definitions:
        expect = resolve(expect, run.data, config.definitions).signature
    return config.model_copy(update={"expect": expect, "sources": tuple(sources)})


def _pinned(claim: Claim, found: Source | None) -> Claim:
    if found is None or found.verdict not in ("matched", "other_rows") or found.matches[0].placeholder:
        return claim
    match = found.matches[0]
    if match.slip:
        return claim
    return claim.model_copy(
        update={"expect": match.definition, "rule": match.rows.rule if match.rows else claim.rule}
    )
