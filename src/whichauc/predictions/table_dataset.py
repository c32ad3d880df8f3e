"""The kind of dataset that holds every row."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from whichauc.compute.evaluation import Evaluation
from whichauc.model.rows import RowRule
from whichauc.model.rows_facts import FileFacts
from whichauc.predictions.dataset import Dataset, describe_population
from whichauc.predictions.request import Request
from whichauc.predictions.roles.layout import split_model
from whichauc.predictions.rules.choosing import Choice, choose, time_facts
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.tables.column import Column
from whichauc.text import plain

_CELLS_KEPT = 30_000_000


class TableDataset(Dataset):
    rows: ValidRows

    def __init__(self, rows: ValidRows, request: Request, **population: Any) -> None:
        layout, main = rows.layout, rows.evaluation()
        evaluations = {name: rows.evaluation(name) for name in layout.scores}
        described = describe_population(
            rows.frame, layout, request, rows.checks, main, notes=rows.notes, **population
        )
        super().__init__(main, described, layout, request.options)
        self.rows, self.models = rows, dict(list(evaluations.items())[: layout.compared])
        self.incomplete = rows.incomplete
        # Each selection copies its rows. Beyond a budget, one lives only as long as something uses it.
        self._selected = WeakValueDictionary(self._selected)
        self._choices = WeakValueDictionary[RowRule, Choice]()
        self._by_rows = WeakValueDictionary[tuple[int, bytes], Evaluation]()
        self._kept: list[object] = []
        self._room = _CELLS_KEPT

    def grouped(self) -> Sequence[Evaluation]:
        return [] if self.evaluation.detail == "rows" else [self.evaluation]

    def sample(self) -> Selector:
        return self.rows.selector()

    def positives_by(self, names: Sequence[str], most: int) -> dict[str, dict[str, int]]:
        data, frame = self.evaluation, self.rows.frame_with(names)
        rows = data.labels if data.shape == "binary" else slice(None)
        counts = None if data.counts is None else data.counts[rows]
        return {name: Column(frame[name][rows]).commonest(most, counts) for name in names}

    def share_rows(self, one: RowRule, other: RowRule) -> bool:
        if self.rows.base_of(one) is not self.rows.base_of(other):
            return True
        few, many = sorted((self._choice(rule).rows for rule in (one, other)), key=len)
        if one.limit or other.limit:  # padding breaks the order
            return bool(np.isin(few, many).any())
        return bool(len(few) and (many.take(many.searchsorted(few), mode="clip") == few).any())

    def _keep(self, made: object, cells: int) -> None:
        if cells <= self._room:
            self._kept.append(made)
            self._room -= cells

    def _choice(self, rule: RowRule) -> Choice:
        if (found := self._choices.get(rule)) is None:
            base, (model, rest) = self.rows.base_of(rule), self._split_model(rule)
            found = self._choices[rule] = choose(rest, base.selector(rest), base.evaluation(model))
            self._keep(found, len(found.rows))
        return found

    def _select(self, rule: RowRule) -> Evaluation:
        base, (model, rest), choice = self.rows.base_of(rule), self._split_model(rule), self._choice(rule)
        if not len(choice.rows):
            raise base.selector(rest).nothing_selected(rest)
        data = base.evaluation(model)
        if (found := self._by_rows.get(key := (id(data), choice.digest))) is None:
            found = self._by_rows[key] = choice.of(data)
            self._keep(found, found.labels.size)
        return found

    def _split_model(self, rule: RowRule) -> tuple[str | None, RowRule]:
        long = self.options.model_column or (isinstance(self.options.predictions, dict) and "model")
        for wanted in rule.where:
            if long and plain(wanted.column) in (plain(long), "model") and wanted.op == "=":
                models = {plain(name): name for name in self.rows.layout.scores}
                if model := models.get(plain(wanted.values[0])):
                    return model, rule.without([wanted])
        return split_model(self.rows.frame, rule)

    def _time_facts(self, rule: RowRule) -> FileFacts:
        where = self._split_model(RowRule(where=self.options.where))[1]
        own = self.rows.base_of(rule).selector(rule)
        return time_facts(rule, own, where, self.rows.unfiltered or own)

    def _values(self, name: str) -> Column | None:
        return self.rows.as_in_file(name)
