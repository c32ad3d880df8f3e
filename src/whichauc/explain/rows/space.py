"""What the search knows of a file. It is worked out once, and every source shares it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from whichauc.compute.evaluation import Covariate, Evaluation
from whichauc.errors import InputError, NoRows
from whichauc.explain.rows.choices import Choices, applied
from whichauc.explain.rows.filters import filter_choices
from whichauc.explain.rows.frames import Frame
from whichauc.explain.rows.labels import label_choices
from whichauc.explain.rows.limits import entity_choices, limit_choices, padding_choices
from whichauc.explain.rows.periods import period_choices
from whichauc.explain.rows.roles import find_roles
from whichauc.model.config import DataOptions
from whichauc.model.rows import ALL_ROWS, LateLabels, RowRule
from whichauc.predictions.dataset import Dataset

_UNLABELLED = RowRule(labels=LateLabels())


class SearchSpace:
    def __init__(self, dataset: Dataset, data: Evaluation, options: DataOptions, share: float = 1.0) -> None:
        """`data` are the dataset's own rows or, for a stream, one of its groupings, with this share."""
        self.dataset, self.data, self.zone, self.share = dataset, data, options.timezone, share
        self.is_grouped = data is not dataset.evaluation
        score = None
        if data.shape == "binary" and data.detail != "cells":
            score = Covariate(dataset.population.score, -data.scores if data.negated else data.scores)
        try:
            default_time = dataset.time_column()
        except InputError:  # each is searched
            default_time = None
        columns = data.others() if self.is_grouped else dataset.columns()
        self.roles = find_roles(columns, score, default_time, bool(options.time), dataset.population.group)
        self._frames = {ALL_ROWS: Frame(data)}
        self._limits: dict[RowRule, dict[str, list[Choices]]] = {}

    @classmethod
    def all_of(cls, dataset: Dataset, options: DataOptions) -> list["SearchSpace"]:
        def spaces() -> list[SearchSpace]:
            parts = dataset.grouped() or (
                [dataset.evaluation] if dataset.evaluation.detail != "cells" else []
            )
            return [cls(dataset, data, options, 1 / len(parts)) for data in parts]

        return dataset.evaluation.remember(("row search", options.time, options.timezone), spaces)

    def frame(self, rule: RowRule) -> Frame:
        if rule not in self._frames:
            try:
                self._frames[rule] = Frame(self.dataset.select(rule), self.dataset.rows_of(rule))
            except NoRows:
                self._frames[rule] = Frame(self.data.take(np.arange(0)), np.arange(0))
        return self._frames[rule]

    @cached_property
    def choices(self) -> dict[str, list[Choices]]:
        """Those that any claim can use, by kind."""
        if self.is_grouped:
            return {"filter": filter_choices(self.roles)}
        late = label_choices(self.roles, self.data.labels, self.zone)
        choices = {"filter": filter_choices(self.roles), "labels": late}
        if self.data.detail == "rows":
            choices["entity"] = entity_choices(self.roles)
        if self.dataset.population.dropped and self.dataset.select(_UNLABELLED) is not self.data:
            # These rules bring back rows that the choices know nothing of.
            choices["labels"] = [
                replace(each, affects="whole") if each.affects == "labels" else each for each in late
            ]
            choices["unlabelled"] = applied({_UNLABELLED: 1.0})
        return choices

    @cached_property
    def periods(self) -> list[Choices]:
        return period_choices(self.roles, self.zone)

    def limits(self, rule: RowRule) -> dict[str, list[Choices]]:
        """Among the rows of that rule."""
        if rule not in self._limits and self.data.detail == "rows":
            frame, size = self.frame(rule), len(self.data.labels)
            rows = np.arange(size) if frame.rows is None else frame.rows
            self._limits[rule] = {
                "limit": limit_choices(frame.subsets, rows, size),
                "padding": padding_choices(len(rows)),
            }
        return self._limits.get(rule, {})
