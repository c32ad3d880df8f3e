"""A row rule as pandas code that narrows the DataFrame `rows`."""

from dataclasses import dataclass
from datetime import datetime

from whichauc.model.moments import TICK, iso
from whichauc.model.rows import LateLabels, Limit, OnePerEntity, RowRule
from whichauc.model.rows_facts import (
    NEW_LABEL,
    ColumnFacts,
    Compared,
    Condition,
    During,
    FileFacts,
    arrived_in_time,
    changes_labels,
    conditions,
    is_missing,
    is_positive,
)
from whichauc.recipes.cells import CellCode


@dataclass(frozen=True)
class PandasWriter:
    rule: RowRule
    facts: FileFacts
    code: CellCode

    def lines(self) -> list[str]:
        """Empty for all rows. Labels that the rule changes come as a further column, `NEW_LABEL`."""
        rule = self.rule
        lines = [f"rows = rows[{self.condition(each)}]" for each in conditions(rule, self.facts)]
        label = self.condition(is_positive(self.facts)) if rule.labels or changes_labels(rule) else ""
        if rule.labels:
            in_time = self.in_time(rule.labels)
            if rule.labels.unknown == "dropped":
                lines += self.dropped(rule.labels, in_time, label)
            elif in_time:
                label = f"({label}) & ({in_time})"
        if changes_labels(rule):
            lines.append(f"rows = rows.assign({NEW_LABEL}=({label}).astype(int))")
        return lines + (self.one_per(rule.one_per) if rule.one_per else []) + self.limit(rule.limit)

    def condition(self, condition: Condition) -> str:
        column = condition.column
        if isinstance(condition, Compared):
            return f"{self.code.numbers(column.name)} {condition.op} {condition.number!r}"
        if isinstance(condition, During):
            tests = [self.during(column, *stretch) for stretch in condition.stretches]
        else:
            tests = [f"{self.code.cells(column)}.isin({list(condition.cells)!r})"]
            if condition.or_missing:
                tests = [*tests[: len(condition.cells)], f"{self.code.cells(column)}.isna()"]
        test = tests[0] if len(tests) == 1 else " | ".join(f"({each})" for each in tests)
        return f"~({test})" if condition.negated else test

    def during(self, column: ColumnFacts, start: datetime | None, before: datetime | None) -> str:
        times = self.code.times(
            column.name, column.clock, in_utc=any(end and end.tzinfo for end in (start, before))
        )
        if start and before:
            return f"{times}.between({iso(start)!r}, {iso(before)!r}, inclusive='left')"
        end = start or before
        assert end
        if end.microsecond == 1:
            return f"{times} {'>' if start else '<='} {iso(end - TICK)!r}"
        return f"{times} {'>=' if start else '<'} {iso(end)!r}"

    def times(self, name: str | None) -> str:
        column = self.facts.times(name)
        return self.code.times(column.name, column.clock)

    def in_time(self, labels: LateLabels) -> str | None:
        if labels.within_days is None:
            return self.condition(during) if (during := arrived_in_time(self.rule, self.facts)) else None
        delay = f"{self.times(labels.column)} - {self.times(self.rule.time)}"
        return f"{delay} <= pd.Timedelta(days={labels.within_days})"

    def dropped(self, labels: LateLabels, in_time: str | None, positive: str) -> list[str]:
        labelled = is_missing(self.facts.column(self.facts.label), negated=True)
        lines = [f"rows = rows[{self.condition(labelled)}]"]
        if in_time:
            no_time = f"{self.times(labels.column)}.isna()"
            lines.append(f"rows = rows[({in_time}) | ({no_time} & ~({positive}))]")
        return lines

    def sorted_by(self, key: str, ascending: bool, more: str = "") -> str:
        return f"rows.loc[{key}.sort_values(ascending={ascending}, kind='stable'{more}).index]"

    def by_score(self) -> str:
        return self.sorted_by(self.code.numbers(self.facts.score), self.facts.lower_is_positive)

    def one_per(self, one: OnePerEntity) -> list[str]:
        entity, lines = repr(self.facts.column(one.column).name), []
        self.code.groups(one.column)
        if one.keep == "highest":
            highest = f"rows.groupby({entity}, dropna=False)[{NEW_LABEL!r}].transform('max')"
            lines.append(f"rows = rows.assign({NEW_LABEL}={highest})")
        ordered, keep = ("rows", one.keep) if one.keep in ("first", "last") else (self.by_score(), "first")
        if one.by:
            last_resort = ", na_position='first'" if keep == "last" else ""
            ordered = self.sorted_by(self.times(one.by), True, last_resort)
        return [*lines, f"rows = {ordered}.drop_duplicates({entity}, keep={keep!r}).sort_index()"]

    def limit(self, limit: Limit | None) -> list[str]:
        if limit is None:
            return []
        size, worker = limit.size, limit.worker
        block = f"-(-len(rows) // {size})"
        is_timed = self.rule.in_order_of_time and self.facts.time
        by_time = self.sorted_by(self.times(None), True) if is_timed else "rows"
        share = (
            f"{worker - 1}::{size}"
            if limit.dealt == "in turn"
            else f"{worker - 1} * {block} : {worker} * {block}"
        )
        rows = {
            "first": f"rows.head({size})",
            "last": f"rows.tail({size})",
            "top": f"{self.by_score()}.head({size}).sort_index()",
            "range": f"{by_time}.iloc[{limit.skip}:{limit.skip + size}].sort_index()",
            "share": f"rows.iloc[{share}]",
            "whole batches": f"rows.head(len(rows) // {size} * {size})",
            "padded": f"rows.iloc[[row % len(rows) for row in range({block} * {size})]]",
        }
        return [f"rows = {rows[limit.kind]}"]
