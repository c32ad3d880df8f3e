"""The usual faults in how a side was put together, each with that side's value without it."""

from collections.abc import Sequence

import numpy as np
from pydantic import ValidationError

from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.reweighting import reweighted
from whichauc.errors import InputError, NotTried
from whichauc.model.definition import Definition
from whichauc.model.diff import SIDES, Correction, DiffStep, Which
from whichauc.model.moments import read_moment
from whichauc.model.rows import ALL_ROWS, Period, RowRule
from whichauc.predictions.dataset import Dataset
from whichauc.tables.frames import find_column

# Nobody samples negatives only to keep nearly all of them.
_MOST_KEPT = 0.65


def sampled_negatives(
    definition: Definition, data: Evaluation, side: Which, kept: float, is_certain: bool
) -> Correction | None:
    value = reweighted(definition, data, np.where(data.labels, 1.0, 1 / kept)) if kept > 0 else None
    if value is None or (kept > _MOST_KEPT and not is_certain):
        return None
    return Correction(cause="sampled_negatives", side=side, amount=kept, value=value, is_certain=is_certain)


def corrected(
    step: DiffStep, steps: Sequence[DiffStep], datasets: Sequence[Dataset], definition: Definition
) -> DiffStep:
    """For rows that were matched by a key."""
    correction = None
    if datasets[0].evaluation.shape == "binary" and step.kind in ("only_first", "only_second"):
        correction = _of_missing_rows(step, steps, datasets, definition)
    elif step.kind == "labels":
        correction = _of_changed_labels(step, datasets, definition)
    return step.model_copy(update={"correction": correction})


def _of_missing_rows(
    step: DiffStep, steps: Sequence[DiffStep], datasets: Sequence[Dataset], definition: Definition
) -> Correction | None:
    """If they have nothing in common but being negatives."""
    side = int(step.kind == "only_first")
    whole = datasets[1 - side].population
    columns = {name for pattern in step.patterns for name in pattern.rule.columns}
    if step.positives or columns != {whole.label}:
        return None
    copies = sum(
        (each.rows_in_first or 0) if side else each.rows - (each.rows_in_first or 0)
        for each in steps
        if each.kind == "duplicates"
    )
    negatives = whole.rows - whole.positives - copies * (1 - whole.prevalence)
    return sampled_negatives(
        definition, datasets[side].evaluation, SIDES[side], 1 - step.rows / negatives, True
    )


def _of_changed_labels(
    step: DiffStep, datasets: Sequence[Dataset], definition: Definition
) -> Correction | None:
    """If one side lacks positives that the other has, and only in its last days."""
    main = max(step.changes, key=lambda each: each.rows, default=None)
    rule = step.patterns[0].rule if step.patterns else ALL_ROWS
    period = rule.period
    if (
        not main
        or main.rows < 0.9 * step.rows
        or not period
        or period.before
        or period.skip_days
        or rule.where
    ):
        return None
    side = int(main.how == "to_negative")
    try:
        column = period.column if step.patterns[0].side == SIDES[side] else None
        column = (
            column
            or find_column(datasets[side].sample().frame, period.column or "")
            or datasets[side].time_column()
        )
        last = datasets[side].facts(RowRule(period=Period(column=column, last_days=1))).last
        assert last is not None
        days = period.last_days or (last.date() - read_moment(period.start or "").date()).days + 1
        value = evaluate(
            definition, datasets[side].select(RowRule(period=Period(column=column, skip_days=days)))
        ).measured
    except (InputError, ValidationError, NotTried):
        return None
    return (
        None
        if value is None
        else Correction(cause="late_labels", side=SIDES[side], amount=days, value=value, is_certain=True)
    )
