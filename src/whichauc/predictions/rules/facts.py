"""How a file spells what a rule names, for the rule's SQL and pandas code."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import pyarrow as pa

from whichauc.model.moments import readings
from whichauc.model.rows import Filter, RowRule
from whichauc.model.rows_facts import Clock, ColumnFacts, FileFacts, changes_labels
from whichauc.predictions.rules.selector import Selector
from whichauc.tables.column import Column
from whichauc.text import is_number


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
