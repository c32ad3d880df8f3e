"""`--save-config`: an audit's findings as the settings of the next review."""

from whichauc.catalog.lookup import resolve
from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.config import AuditConfig
from whichauc.model.results import AuditResult


def pinned(run: Run, result: AuditResult) -> AuditConfig:
    """The run's settings, with the declared definition or else each matched one written out in full."""
    config = run.config
    if config.data.predictions == "-":
        raise InputError("--save-config needs the predictions in a file, not on standard input.")
    sources = []
    for claim, found in zip(config.sources, result.sources, strict=True):
        matched = found.verdict == "matched" and not found.matches[0].placeholder
        sources.append(claim.model_copy(update={"expect": found.matches[0].definition}) if matched else claim)
    expect = config.expect
    if expect and expect not in config.definitions:
        expect = resolve(expect, run.data, config.definitions).signature
    return config.model_copy(update={"expect": expect, "sources": tuple(sources)})
