"""`compare`: several models on the same rows."""

from dataclasses import replace

import numpy as np

from whichauc.commands.run import Run
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.explain.entries import Entry
from whichauc.model.results import CompareResult, Curve
from whichauc.model.review import Comparison
from whichauc.predictions.repeats import id_codes
from whichauc.review import compare as comparing
from whichauc.review import curves, segments
from whichauc.text import listing

MOST_SEGMENTS = 1000


def compare(run: Run) -> CompareResult:
    comparison = comparison_of(run)
    return CompareResult(**dict(comparison), record=run.record(), model_curves=model_curves(run, comparison))


def comparison_of(run: Run) -> Comparison:
    if len(run.dataset.models) < 2:
        raise InputError(
            "A comparison needs two or more models: repeat --model, or give a pattern or --model-column."
        )
    config, models, definition = run.config, _by_case(run), run.headline.definition
    (champion, theirs), *candidates = models.items()
    if same := [name for name, data in candidates if np.array_equal(data.scores, theirs.scores)]:
        run.notes = [*run.notes, f"The scores of {listing(same)} are the very same as those of '{champion}'."]
    splits = [_split(run, column) for column in config.segment_columns]
    whole = comparing.compare(models, run.headline, config.uncertainty, config.operating_point, run.progress)
    if not splits:
        return whole
    each = segments.segments(models, splits, definition, config.uncertainty, run.progress)
    reversals = tuple(segments.reversals(whole.differences, each))
    return whole.model_copy(
        update={"segments": each, "segment_positives": segments.FEWEST, "reversals": reversals}
    )


def compared_by(run: Run, entry: Entry) -> Comparison:
    """On all rows, by another definition than the audit's."""
    return comparing.compare(_by_case(run), entry, run.config.uncertainty, None, run.progress)


def _by_case(run: Run) -> dict[str, Evaluation]:
    """Copies of a case are resampled together, or they would make any difference look sure."""
    models, repeated = run.dataset.models, run.dataset.population.repeated_ids
    if not repeated or run.data.groups is not None:
        return models
    run.notes = [*run.notes, f"In the comparison, rows with the same '{repeated.column}' count as one case."]
    cases = id_codes(run.dataset.column(repeated.column, "--model"))
    return {name: replace(data, groups=cases) for name, data in models.items()}


def _split(run: Run, name: str) -> segments.Split:
    option = "no_worse_in" if name in run.config.rules.no_worse_in else "--by"
    found = run.dataset.column(name, option).levels
    if len(found.names) > MOST_SEGMENTS:
        raise InputError(
            f"{option}: '{name}' has {len(found.names):,} different values, and the limit is "
            f"{MOST_SEGMENTS:,} segments. Add a coarser column, such as a month or a band of amounts."
        )
    return segments.Split(name, found.codes, found.names)


def model_curves(run: Run, comparison: Comparison) -> tuple[Curve, ...]:
    champion, *others = comparison.models
    shown = [champion, *sorted(others, key=lambda model: (model.rank, model.name))[:4]]
    weighted = run.headline.definition.weights
    return tuple(curves.curve(model.name, run.dataset.models[model.name], weighted) for model in shown)
