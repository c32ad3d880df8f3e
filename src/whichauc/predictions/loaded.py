"""What loading gives, whichever way the rows were read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import Preparation
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.record import Population
from whichauc.model.rows import RowRule, as_pairs
from whichauc.predictions.layout import Layout, describe
from whichauc.predictions.names import is_conventional
from whichauc.predictions.rows import Seen
from whichauc.tables.table import Table
from whichauc.tables.text import plain

Where = Mapping[str, str]


@dataclass(frozen=True)
class Request:
    options: DataOptions
    models: Sequence[str] = ()
    selections: Sequence[Where] = ()
    preparations: Callable[[bool], Iterable[Preparation]] = lambda is_probability: ()
    cuts: Sequence[float] = ()
    progress: Callable[[str, float], None] = lambda task, done: None

    def is_known(self, name: str) -> bool:
        """Whether a column of this name could hold the labels or the scores."""
        asked = [self.options.label, self.options.score, *self.models]
        return is_conventional(name) or any(plain(name) == plain(other) for other in asked if other)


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
    _selected: dict[frozenset[tuple[str, str]], Evaluation] = field(default_factory=dict, repr=False)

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
    table: Table, layout: Layout, options: DataOptions, seen: Seen, evaluation: Evaluation, **more: Any
) -> Population:
    positive, notes = seen.conclude(table, layout, options)
    roles = {role: getattr(options, role) for role in ("weight", "fold", "group")}
    return Population(
        file=table.file,
        filters=dict(as_pairs(options.where)),
        dropped=seen.dropped,
        rows=evaluation.rows,
        positives=evaluation.positives,
        prevalence=evaluation.prevalence(False),
        shape=layout.shape,
        classes=evaluation.classes,
        label=", ".join(layout.labels) if layout.is_totals else describe(layout.labels),
        score=next(iter(layout.scores)),
        positive=positive,
        lower_is_positive=options.lower_is_positive,
        notes=tuple(dict.fromkeys([*table.notes, *layout.notes, *notes, *more.pop("notes", ())])),
        **{role: table.get(name, role).name for role, name in roles.items() if name},
        **more,
    )
