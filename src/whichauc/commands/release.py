"""The release review of an audit: the models, the operating point, the rules and the exit code."""

from collections.abc import Sequence
from typing import Any

from whichauc.commands.compare import comparison_of, model_curves
from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.findings import Source, ValueEntry
from whichauc.review import gate
from whichauc.review.thresholds import Table, operating_point
from whichauc.review.uncertainty import uncertainty


def release_review(run: Run, sources: Sequence[Source], headline: ValueEntry) -> dict[str, Any]:
    """The fields of an audit's result that the review decides."""
    config, data = run.config, run.data
    if config.uncertainty.prevalence and data.shape != "binary":
        raise InputError("--prevalence needs binary data. Choose one class with --score and --positive.")
    comparison = comparison_of(run) if config.models else None
    point = None
    if config.operating_point:
        subject = list(run.dataset.models.values())[-1] if comparison else data
        point = operating_point(
            Table.of(subject, config.operating_point.beta), subject, config.operating_point
        )
    checks = tuple(gate.checks(config.rules, run.dataset.population, comparison, point))
    if (checks or any(source.declared for source in sources)) and (
        headline.placeholder or headline.value is None
    ):
        checks = (gate.undefined(headline), *checks)
    return {
        "exit_code": gate.exit_code(sources, checks),
        "uncertainty": uncertainty(run.headline.definition, data, config.uncertainty, run.progress),
        "checks": checks,
        "comparison": comparison,
        "operating_point": point,
        "model_curves": model_curves(run, comparison) if comparison else (),
    }
