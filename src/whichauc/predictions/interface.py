"""What loading gives, whichever way the rows were read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.record import Population
from whichauc.model.rows import RowRule, as_pairs
from whichauc.predictions.checks import Checks
from whichauc.predictions.classes import as_pattern
from whichauc.predictions.layout import Layout
from whichauc.predictions.repeats import describe_repeats
from whichauc.predictions.request import Request, Where
from whichauc.predictions.validation import ValidRows
from whichauc.tables.frames import file_of, find_column, get_column


@dataclass(frozen=True, eq=False)
class Dataset:
    evaluation: Evaluation
    population: Population
    # Called once for each selection.
    evaluate_selection: Callable[[Where], Evaluation]
    # Whether two selections share a row; True when that cannot be known.
    overlap: Callable[[Where, Where], bool]
    # Every file that was read.
    paths: tuple[Path, ...] = ()
    models: dict[str, Evaluation] = field(default_factory=dict)
    # None when the rows were streamed, or counted by Spark.
    rows: ValidRows | None = None
    _selected: dict[frozenset[tuple[str, str]], Evaluation] = field(default_factory=dict, repr=False)

    @property
    def frame(self) -> pd.DataFrame | None:
        """Every column of the file, with a row for each entry of `evaluation`."""
        return self.rows.whole_frame if self.rows else None

    def column(self, name: str, option: str) -> pd.Series:
        """One column of `frame`, without reading the rest of a wide file if it was `reserved`."""
        if self.rows is None:
            raise InputError(f"{option} needs every row of {self.population.file}. Pass --engine memory.")
        return get_column(self.rows.frame_with([name]), name, option)

    def select(self, rule: RowRule | Where) -> Evaluation:
        where = as_pairs(rule.where) if isinstance(rule, RowRule) else rule
        if not where:
            return self.evaluation
        key = frozenset(where.items())
        if key not in self._selected:
            self._selected[key] = self.evaluate_selection(where)
        return self._selected[key]

    def share_rows(self, one: RowRule, other: RowRule) -> bool:
        return self.overlap(as_pairs(one.where), as_pairs(other.where))


def refuse_weightless(evaluation: Evaluation, file: str, where: Where) -> Evaluation:
    if evaluation.weights is not None and not evaluation.weights.any():
        raise InputError(f"{file}: every weight is zero in the selection {dict(where)}.")
    return evaluation


def describe_population(
    frame: pd.DataFrame, layout: Layout, request: Request, checks: Checks, evaluation: Evaluation, **more: Any
) -> Population:
    """Unless `evaluation` has every row, `frame` need only have the columns."""
    options = request.options
    positive, notes = checks.conclude(frame, layout, options)
    repeats, pooling = describe_repeats(frame, layout, request, checks, evaluation)
    notes = [*frame.attrs["notes"], *layout.notes, *pooling, *notes, *more.pop("notes", ())]
    roles = {role: getattr(options, role) for role in ("weight", "fold", "group")}
    return Population(
        file=file_of(frame),
        filters=dict(as_pairs(options.where)),
        dropped=checks.dropped,
        rows=evaluation.rows,
        positives=evaluation.positives,
        prevalence=evaluation.prevalence(False),
        shape=layout.shape,
        classes=evaluation.classes,
        label=", ".join(layout.labels) if layout.is_totals else as_pattern(layout.labels),
        score=next(iter(layout.scores)),
        positive=positive,
        lower_is_positive=options.lower_is_positive,
        notes=tuple(dict.fromkeys(notes)),
        **({role: find_column(frame, name) for role, name in roles.items() if name} | repeats | more),
    )
