"""Selections from rows, or totals, that are held in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whichauc.compute.evaluation import Evaluation
from whichauc.model.rows import RowRule
from whichauc.model.rows_facts import FileFacts
from whichauc.predictions.choosing import Choice, choose
from whichauc.predictions.facts import time_facts
from whichauc.predictions.interface import Dataset, describe_population
from whichauc.predictions.layout import split_model
from whichauc.predictions.request import Request
from whichauc.predictions.selector import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.predictions.values import Values
from whichauc.tables.columns import commonest
from whichauc.tables.text import plain


class HeldDataset(Dataset):
    rows: ValidRows

    def __init__(self, rows: ValidRows, request: Request, **population: Any) -> None:
        layout, main = rows.layout, rows.evaluation()
        evaluations = {name: rows.evaluation(name) for name in layout.scores}
        described = describe_population(
            rows.frame, layout, request, rows.checks, main, notes=rows.notes, **population
        )
        super().__init__(main, described, layout, request.options)
        self.rows, self.models = rows, dict(list(evaluations.items())[: layout.compared])
        self._choices: dict[RowRule, Choice] = {}
        self._by_rows: dict[tuple[int, bytes], Evaluation] = {}

    def grouped(self) -> Sequence[Evaluation]:
        return [] if self.evaluation.detail == "rows" else [self.evaluation]

    def sample(self) -> Selector:
        return self.rows.selector()

    def positives_by(self, names: Sequence[str], most: int) -> dict[str, dict[str, int]]:
        data, frame = self.evaluation, self.rows.frame_with(names)
        rows = data.labels if data.shape == "binary" else slice(None)
        counts = None if data.counts is None else data.counts[rows]
        return {name: commonest(frame[name][rows], most, counts) for name in names}

    def share_rows(self, one: RowRule, other: RowRule) -> bool:
        if self.rows.base_of(one) is not self.rows.base_of(other):
            return True
        few, many = sorted((self._choice(rule).rows for rule in (one, other)), key=len)
        if one.limit or other.limit:  # padding breaks the order
            return bool(np.isin(few, many).any())
        return bool(len(few) and (many.take(many.searchsorted(few), mode="clip") == few).any())

    def _choice(self, rule: RowRule) -> Choice:
        if rule not in self._choices:
            base, (model, rest) = self.rows.base_of(rule), self._split_model(rule)
            self._choices[rule] = choose(rest, base.selector(rest), base.evaluation(model))
        return self._choices[rule]

    def _select(self, rule: RowRule) -> Evaluation:
        base, (model, rest), choice = self.rows.base_of(rule), self._split_model(rule), self._choice(rule)
        if not len(choice.rows):
            raise base.selector(rest).nothing_selected(rest)
        data = base.evaluation(model)
        if (key := (id(data), choice.digest)) not in self._by_rows:
            self._by_rows[key] = choice.of(data)
        return self._by_rows[key]

    def _split_model(self, rule: RowRule) -> tuple[str | None, RowRule]:
        long = self.options.model_column
        for wanted in rule.where:
            if long and plain(wanted.column) in (plain(long), "model") and wanted.op == "=":
                models = {plain(name): name for name in self.rows.layout.scores}
                if model := models.get(plain(wanted.values[0])):
                    return model, rule.without([wanted])
        return split_model(self.rows.frame, rule)

    def incomplete(self) -> Sequence[str]:
        return self.rows.incomplete

    def _time_facts(self, rule: RowRule) -> FileFacts:
        where = self._split_model(RowRule(where=self.options.where))[1]
        own = self.rows.base_of(rule).selector(rule)
        return time_facts(rule, own, where, self.rows.unfiltered or own)

    def _values(self, name: str) -> Values | None:
        return self.rows.as_in_file(name)
