"""A file too large for memory, in two passes: collect the positives' scores, then count rows into cells."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.rows import ALL_ROWS, RowRule
from whichauc.model.rows_facts import FileFacts
from whichauc.predictions.checks import Checks
from whichauc.predictions.counting.cells import (
    Cells,
    Counter,
    Extent,
    Folds,
    Totals,
    chosen_kinds,
    plain_kinds,
)
from whichauc.predictions.counting.dataset import CountedDataset, Survey
from whichauc.predictions.counting.groups import Grouping, Groups, affordable
from whichauc.predictions.counting.pieces import Pieces
from whichauc.predictions.counting.plan import NeedsRows
from whichauc.predictions.request import Request
from whichauc.predictions.rules.choosing import Choice, choose
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.tables import parquet
from whichauc.tables.column import Column
from whichauc.tables.files import GZIP, InputFile
from whichauc.tables.reading import is_plain_csv

LARGE_PARQUET_ROWS = 20_000_000
LARGE_CSV_BYTES = 800 << 20
LARGE_GZIP_BYTES = 250 << 20


def is_large(source: InputFile) -> bool:
    if source.is_pipe:
        return False
    if parquet.is_parquet(source):
        return parquet.ParquetParts(source).rows > LARGE_PARQUET_ROWS
    return source.parts[0].stat().st_size > (
        LARGE_GZIP_BYTES if source.start().startswith(GZIP) else LARGE_CSV_BYTES
    )


@dataclass
class _Seen:
    """What the first pass learns of one selection."""

    lowest: float = np.inf
    highest: float = -np.inf
    positives: list[Floats] = field(default_factory=list)
    # Of the rows and labels that it chose.
    digest: Any = field(default_factory=hashlib.sha256)

    @property
    def extent(self) -> Extent:
        return Extent(np.unique(np.concatenate(self.positives)), self.lowest, self.highest)


@dataclass(frozen=True)
class _Chosen:
    """One selection within one piece. No choice stands for all its rows as they are."""

    rows: ValidRows
    choice: Choice | None

    @property
    def positions(self) -> Ints | slice:
        return self.choice.rows if self.choice else slice(None)

    @property
    def labels(self) -> Bools:
        changed = self.choice.labels if self.choice else None
        return self.rows.labels[self.positions] if changed is None else changed


class StreamedDataset(CountedDataset):
    def __init__(self, source: InputFile, request: Request, sha256: Callable[[], str | None]) -> None:
        if source.is_pipe or not (parquet.is_parquet(source) or is_plain_csv(source)):
            raise NeedsRows("only Parquet and CSV files on disk can be read twice")
        self.pieces = pieces = Pieces(source, request)
        # For each surveyed rule, those of its reading, and the ones among them with which it shares a row.
        self._batches: dict[RowRule, dict[RowRule, int]] = {}
        self._sharing: dict[RowRule, set[int]] = {}
        super().__init__(pieces.plan, "streamed", sha256, pieces.notes)

    def _read(
        self, rules: Sequence[RowRule], task: str, checks: Checks, spelt: Sequence[str] = ()
    ) -> Iterator[Iterator[tuple[int, _Chosen]]]:
        """For each piece, the rules that have rows in it, by index and one at a time."""
        for rows in self.pieces.read(self.plan.columns(rules), task, checks, spelt):
            self.incomplete += [name for name in rows.incomplete if name not in self.incomplete]
            yield self._choose(rules, rows)

    def _choose(self, rules: Sequence[RowRule], rows: ValidRows) -> Iterator[tuple[int, _Chosen]]:
        selectors: dict[bool, Selector] = {}
        for index, rule in enumerate(rules):
            base, unlabelled = rows.base_of(rule), rule.takes_unlabelled
            if not len(base.frame):
                continue
            if unlabelled not in selectors:
                selectors[unlabelled] = self.pieces.selector(base, unlabelled)
            choice = None if rule == ALL_ROWS else choose(rule, selectors[unlabelled], base.evaluation())
            if not choice or choice.is_all_of(base.evaluation()):
                yield index, _Chosen(base, None)
            elif len(choice.rows):
                yield index, _Chosen(base, choice)

    def survey(self, rules: Sequence[RowRule]) -> list[Survey | None]:
        self.pieces.learn_times(rules)
        return [
            Survey(each.digest.digest(), each.extent) if each.positives else None
            for each in self._first_pass(rules)
        ]

    def _first_pass(self, rules: Sequence[RowRule]) -> list[_Seen]:
        plan, checks, surveys = self.plan, Checks(), [_Seen() for _ in rules]
        filters = (each for rule in (plan.where, *rules) for each in rule.where)
        spelt = list({plan.name(each.column) for each in filters if not each.is_range})
        sharing = [set[int]() for _ in rules]
        for number, found in enumerate(self._read(rules, "Collecting the positives", checks, spelt)):
            overlaps = _Overlaps(sharing)
            for index, chosen in found:
                survey, scores = surveys[index], chosen.rows.evaluation().scores[chosen.positions]
                survey.lowest = min(survey.lowest, float(scores.min()))
                survey.highest = max(survey.highest, float(scores.max()))
                survey.positives.append(np.unique(scores[chosen.labels]))
                which = number, len(chosen.rows.frame), chosen.choice and chosen.choice.digest
                survey.digest.update(repr(which).encode())
                if rules[index] != ALL_ROWS:
                    overlaps.add(index, chosen)
        is_first = not self._batches
        self._batches |= dict.fromkeys(rules, {rule: index for index, rule in enumerate(rules)})
        self._sharing |= dict(zip(rules, sharing, strict=True))
        if is_first:
            self.checks = checks
            if plan.where.where and not checks.rows + checks.dropped:
                raise plan.selector.nothing_selected(plan.where)
            checks.conclude(plan.first, plan.layout, plan.options)
            if plan.options.engine == "auto" and 10 * sum(map(len, surveys[0].positives)) > checks.rows:
                raise NeedsRows("with so many distinct positive scores, cells are no smaller than rows")
        return surveys

    def count(self, rules: Sequence[RowRule], cells: Sequence[Cells]) -> list[Evaluation]:
        folds, again = Folds(), Checks()
        counters = [Counter(own.edges, bool(self.plan.options.weight)) for own in cells]
        for found in self._read(rules, "Counting rows", again):
            kinds_of = cache(folds.kinds)
            for index, chosen in found:
                data, kinds = chosen.rows.evaluation(), kinds_of(chosen.rows)
                counters[index].add_scores(
                    data.scores[chosen.positions],
                    chosen_kinds(kinds, chosen.choice) if chosen.choice else kinds,
                    None if data.weights is None else data.weights[chosen.positions],
                )
        if replace(again, scores=self.checks.scores) != self.checks:
            raise InputError(f"{self.plan.file} changed while it was being read.")
        return [own.evaluation(counter.totals(), folds) for own, counter in zip(cells, counters, strict=True)]

    def scores_between(self, lowest: float, before: float, most: int) -> Floats:
        found = np.empty(0)
        for rows in self.pieces.read((), "Finding the threshold"):
            scores = rows.evaluation().scores
            if len(found := np.union1d(found, scores[(scores >= lowest) & (scores < before)])) > most:
                break
        return found

    def count_groups(self, groups: Groups, cells: Cells) -> dict[Grouping, Totals]:
        counters = {own: Counter(cells.edges, bool(self.plan.options.weight)) for own in groups.groupings}
        if groups.by_day:
            self.pieces.learn_times([groups.by_day])
        for rows in self.pieces.read(groups.columns, "Counting by category and day"):
            if not len(rows.frame):
                continue
            data, selector = rows.evaluation(), self.pieces.selector(rows)
            order = np.argsort(data.scores)
            own_cells, kinds = np.empty(len(order), np.int64), plain_kinds(data).astype(np.int64)
            own_cells[order] = np.searchsorted(cells.edges, data.scores[order], "right") - 1
            days = groups.day_codes(selector) if any(by_day for _, by_day in counters) else None
            for name, by_day in groups.groupings:
                if (name, by_day) not in counters:
                    continue
                codes = groups.category_codes(name, *selector.values(name).distinct) if name else 0
                own_days = days if by_day else 0
                if codes is None or own_days is None:
                    del counters[name, by_day]
                    continue
                counters[name, by_day].add_cells(own_cells, kinds + codes + own_days, data.weights)
                kept = affordable({own: len(each.keys) for own, each in counters.items()})
                counters = {own: each for own, each in counters.items() if own in kept}
        return {own: counter.totals() for own, counter in counters.items()}

    def positives_by(self, names: Sequence[str], most: int) -> dict[str, dict[str, int]]:
        pieces = self.pieces.read(names, "Looking at the other columns")
        positives = pd.concat(rows.frame[list(names)][rows.labels] for rows in pieces)
        return {name: Column(positives[name]).commonest(most) for name in names}

    def share_rows(self, one: RowRule, other: RowRule) -> bool:
        one, other = self.plan.settled(one), self.plan.settled(other)
        index = self._batches.get(one, {}).get(other)
        is_comparable = ALL_ROWS not in (one, other) and one.takes_unlabelled == other.takes_unlabelled
        return index is None or not is_comparable or one == other or index in self._sharing[one]

    def _time_facts(self, rule: RowRule) -> FileFacts:
        return self.pieces.time_facts(self.plan.settled(rule))

    def _values(self, name: str) -> Column:
        return self.pieces.values(self.plan.name(name))


class _Overlaps:
    """Each row of a piece carries a code for the set of selections that have held it so far."""

    def __init__(self, sharing: list[set[int]]) -> None:
        self.sharing, self.sets = sharing, [list[int]()]
        self.codes: dict[ValidRows, Ints] = {}

    def add(self, index: int, chosen: _Chosen) -> None:
        if chosen.rows not in self.codes:
            self.codes[chosen.rows] = np.zeros(len(chosen.rows.frame), np.int32)
        codes = self.codes[chosen.rows]
        inverse, before = pd.factorize(codes[chosen.positions])
        codes[chosen.positions] = len(self.sets) + inverse
        for other in {other for code in before for other in self.sets[code]}:
            self.sharing[index].add(other)
            self.sharing[other].add(index)
        self.sets += [[*self.sets[code], index] for code in before]
