"""`compare`: several models on the same rows."""

from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.curves import Curve
from whichauc.model.results import CompareResult
from whichauc.model.review import Comparison
from whichauc.review import compare as comparing
from whichauc.review import curves, segments


def compare(run: Run) -> CompareResult:
    comparison = comparison_of(run)
    return CompareResult(**dict(comparison), record=run.record(), model_curves=model_curves(run, comparison))


def comparison_of(run: Run) -> Comparison:
    if len(run.dataset.models) < 2:
        raise InputError("A comparison needs two or more models: repeat --model, or give a pattern.")
    config, models, definition = run.config, run.dataset.models, run.headline.definition
    splits = [_split(run, column) for column in config.segment_columns]
    whole = comparing.compare(models, run.headline, config.uncertainty, config.operating_point, run.progress)
    if not splits:
        return whole
    each = segments.segments(models, splits, definition, config.uncertainty, run.progress)
    reversals = tuple(segments.reversals(whole.differences, each))
    return whole.model_copy(
        update={"segments": each, "segment_positives": segments.FEWEST, "reversals": reversals}
    )


def _split(run: Run, column: str) -> segments.Split:
    found = next((each for each in run.data.others() if each.name == column), None)
    if found is None or found.codes is None or not found.levels:
        raise InputError(f"Cannot compare by '{column}': it must be a column of up to 50 values.")
    return segments.Split(column, found.codes, found.levels)


def model_curves(run: Run, comparison: Comparison) -> tuple[Curve, ...]:
    champion, *others = comparison.models
    shown = [champion, *sorted(others, key=lambda model: (model.rank, model.name))[:4]]
    weighted = run.headline.definition.weights
    return tuple(curves.curve(model.name, run.dataset.models[model.name], weighted) for model in shown)
