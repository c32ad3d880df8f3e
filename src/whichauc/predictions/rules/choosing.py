"""A whole row rule, applied to a table; and how that table spells what the rule names."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.moments import readings
from whichauc.model.rows import Filter, LateLabels, Limit, OnePerEntity, RowRule
from whichauc.model.rows_facts import Clock, ColumnFacts, FileFacts, arrived_in_time, changes_labels
from whichauc.model.rows_words import describe
from whichauc.predictions.rules.selector import Selector
from whichauc.tables.column import Column
from whichauc.tables.frames import file_of
from whichauc.text import is_number


@dataclass(frozen=True, eq=False)
class Choice:
    # Positions in the table. Padding repeats some.
    rows: Ints
    # For those rows; None when the rule changes none of them.
    labels: Bools | None = None

    @property
    def digest(self) -> bytes:
        digest = hashlib.sha256(np.ascontiguousarray(self.rows).data)
        digest.update(b"" if self.labels is None else self.labels.tobytes())
        return digest.digest()

    def is_all_of(self, data: Evaluation) -> bool:
        same_size = self.labels is None and len(self.rows) == len(data.labels)
        return same_size and bool((np.diff(self.rows) > 0).all())

    def of(self, data: Evaluation) -> Evaluation:
        if self.is_all_of(data):
            return data
        taken = data.take(self.rows)
        return taken if self.labels is None else replace(taken, labels=self.labels)


def needs_every_row(rule: RowRule) -> bool:
    """Whether a row's fate depends on other rows."""
    return bool(rule.one_per or rule.limit)


def choose(rule: RowRule, selector: Selector, data: Evaluation) -> Choice:
    """`data` has an entry for each row of the selector's table. No row may be left."""
    _refuse_what_cannot_apply(rule, selector, data)
    rows = selector.rows(rule)
    if not (rule.labels or needs_every_row(rule)) or not len(rows):
        return Choice(rows)
    facts, labels = selector.time_facts(rule), data.labels[rows]
    if rule.labels and rule.labels.column:
        in_time = _in_time(rule, rule.labels, selector, facts, rows)
        if rule.labels.unknown == "negative":
            labels = labels & in_time
        else:
            known = in_time | (np.isnat(selector.times(rule.labels.column).utc[rows]) & ~labels)
            rows, labels = rows[known], labels[known]
    if rule.one_per and len(rows):
        entities = selector.values(rule.one_per.column).id_codes[rows] + 1
        kept = _one_per(rule.one_per, entities, _priorities(rule.one_per, selector, data, rows))
        if rule.one_per.keep == "highest":
            labels = np.bincount(entities, labels)[entities] > 0
        rows, labels = rows[kept], labels[kept]
    if rule.limit and len(rows):
        kept = _limited(rule.limit, selector, data, rows, facts.time if rule.in_order_of_time else None)
        rows, labels = rows[kept], labels[kept]
    return Choice(rows, None if np.array_equal(labels, data.labels[rows]) else labels)


def _refuse_what_cannot_apply(rule: RowRule, selector: Selector, data: Evaluation) -> None:
    by_score = (rule.limit and rule.limit.kind == "top") or (
        rule.one_per and rule.one_per.keep == "top-scored"
    )
    if data.shape != "binary" and (by_score or changes_labels(rule) or (rule.labels and rule.labels.column)):
        problem = "has several classes, and one label and one score per row are"
    elif data.detail != "rows" and needs_every_row(rule):
        problem = "holds totals, and every row is"
    else:
        return
    raise InputError(f"{file_of(selector.frame)} {problem} needed for {describe(rule)}.")


def _in_time(rule: RowRule, labels: LateLabels, selector: Selector, facts: FileFacts, rows: Ints) -> Bools:
    if during := arrived_in_time(rule, facts):
        return selector.during(during).test(rows)
    assert labels.within_days is not None
    arrival, own = (selector.times(facts.times(name).name).utc[rows] for name in (labels.column, None))
    return np.less_equal(arrival - own, np.timedelta64(labels.within_days, "D"))


def _priorities(one: OnePerEntity, selector: Selector, data: Evaluation, rows: Ints) -> NDArray[Any] | None:
    """The highest wins."""
    if one.by:
        times = selector.times(one.by).utc[rows].view(np.int64)
        return times if one.keep == "last" else -times  # NaT is the lowest number, and its own negative
    return None if one.keep in ("first", "last") else data.scores[rows]


def _one_per(one: OnePerEntity, entities: Ints, priorities: NDArray[Any] | None) -> Ints:
    """The places that stay, ascending."""
    count, tied = int(entities.max()) + 1, np.arange(len(entities))
    if priorities is not None:
        best = np.full(count, priorities.min())
        np.maximum.at(best, entities, priorities)
        tied = np.flatnonzero(priorities == best[entities])
    pick, nobody = (np.maximum, -1) if one.keep == "last" else (np.minimum, len(entities))
    winners = np.full(count, nobody)
    pick.at(winners, entities[tied], tied)
    return np.compress(winners[entities[tied]] == tied, tied)


def _limited(limit: Limit, selector: Selector, data: Evaluation, rows: Ints, time: str | None) -> Ints:
    """The places in `rows` that stay."""
    size, places = limit.size, np.arange(len(rows))
    block = -(-len(rows) // size)
    match limit.kind:
        case "first":
            return places[:size]
        case "last":
            return places[-size:]
        case "top":
            scores = data.scores[rows]
            high = np.flatnonzero(scores >= np.partition(scores, lowest := -min(size, len(rows)))[lowest])
            tied = np.flatnonzero(scores[high] == scores[high].min())
            return np.delete(high, tied[len(tied) - max(len(high) - size, 0) :])  # the earliest of them stay
        case "range":
            order = np.argsort(selector.times(time).utc[rows], kind="stable") if time else places
            return np.sort(order[limit.skip : limit.skip + size])
        case "share" if limit.dealt == "in turn":
            return places[limit.worker - 1 :: size]
        case "share":
            return places[(limit.worker - 1) * block : limit.worker * block]
        case "whole batches":
            return places[: len(rows) // size * size]
        case "padded":
            return np.append(places, np.arange(len(rows), block * size) % len(rows))


def time_facts(rule: RowRule, selector: Selector, where: RowRule, unfiltered: Selector) -> FileFacts:
    """`where` applies to the rows of `unfiltered`, and leaves those of `selector`."""
    facts = selector.time_facts(rule)
    return replace(facts, columns={**unfiltered.time_facts(where).columns, **facts.columns})


def with_columns(facts: FileFacts, rule: RowRule, values_of: Callable[[str], Column | None]) -> FileFacts:
    """`facts` already has the columns that are read as times."""
    filters, columns = list(rule.where), dict(facts.columns)
    if rule.labels or changes_labels(rule):
        filters += [Filter(column=facts.label, values=(facts.positive, ""), op="in")]
    if rule.one_per:
        filters.append(Filter(column=rule.one_per.column, op="present"))
    for name in dict.fromkeys(each.column for each in filters):
        if values := values_of(name):
            own = [each for each in filters if each.column == name]
            columns[name] = _facts(values, own, columns[name].clock if name in columns else None)
    return replace(facts, columns=columns)


def _facts(values: Column, filters: Sequence[Filter], clock: Clock | None) -> ColumnFacts:
    named = {value for each in filters if not each.is_range for value in each.values}
    named = {value for value in named if not (clock and readings(value))}
    asks_for_gaps = "" in named or any(not each.values for each in filters)
    kind: Literal["text", "number", "boolean"] = "boolean"
    if not pa.types.is_boolean(values.type):
        kind = "number" if (values.are_keys_numbers if named else values.is_numeric) else "text"
    # A database holds times as such, with no text for a gap.
    has_blanks = asks_for_gaps and kind == "text" and values.is_text and not values.times
    spellings = {value: values.spellings(value) for value in named}
    if kind == "number":
        spellings = {value: tuple(filter(_is_number_or_gap, cells)) for value, cells in spellings.items()}
    clock = clock or (values.times.clock if asks_for_gaps and not named and values.times else None)
    return ColumnFacts(values.name, kind, spellings, values.spellings("") if has_blanks else (), clock)


def _is_number_or_gap(cell: str) -> bool:
    return not cell or is_number(cell)
