"""`compare`: several models on the same rows."""

from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.curves import Curve
from whichauc.model.results import CompareResult
from whichauc.model.review import Comparison
from whichauc.review import compare as comparing
from whichauc.review import curves


def compare(run: Run) -> CompareResult:
    comparison = comparison_of(run)
    return CompareResult(**dict(comparison), record=run.record(), model_curves=model_curves(run, comparison))


def comparison_of(run: Run) -> Comparison:
    if len(run.dataset.models) < 2:
        raise InputError("A comparison needs two or more models: repeat --model, or give a pattern.")
    config = run.config
    return comparing.compare(
        run.dataset.models, run.headline, config.uncertainty, config.operating_point, run.progress
    )


def model_curves(run: Run, comparison: Comparison) -> tuple[Curve, ...]:
    champion, *others = comparison.models
    shown = [champion, *sorted(others, key=lambda model: model.rank)[:4]]
    weighted = run.headline.definition.weights
    return tuple(curves.curve(model.name, run.dataset.models[model.name], weighted) for model in shown)
