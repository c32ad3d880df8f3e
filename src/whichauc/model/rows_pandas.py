"""A row rule as pandas code."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from whichauc.model.moments import TICK, iso
from whichauc.model.rows import LateLabels, Limit, OnePerEntity, RowRule
from whichauc.model.rows_facts import (
    NEW_LABEL,
    Clock,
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

GAPS = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", "None"]


def read_csv_options(facts: FileFacts) -> dict[str, Any]:
    """Left to itself, pandas would read the store 007 as 7, and the region NA as missing."""
    texts = [column.name for column in facts.columns.values() if column.kind == "text" and not column.clock]
    if not texts:
        return {}
    gaps = {column.name: [""] if column.name in texts else GAPS for column in facts.columns.values()}
    return {"dtype": dict.fromkeys(texts, "str"), "keep_default_na": False, "na_values": gaps}


@dataclass(frozen=True)
class PandasWriter:
    rule: RowRule
    facts: FileFacts
    frame: str

    def lines(self) -> list[str]:
        """They leave the rule's rows in `frame`, given `import pandas as pd`. Empty for all rows.

        Labels that the rule changes come as a further column, `NEW_LABEL`. The frame's index must ascend, and
        a CSV must be read with `read_csv_options`.
        """
        rule, df = self.rule, self.frame
        lines = [f"{df} = {df}[{self.condition(each)}]" for each in conditions(rule, self.facts)]
        label = self.condition(is_positive(self.facts))
        if rule.labels:
            in_time = self.in_time(rule.labels)
            if rule.labels.unknown == "dropped":
                lines += self.dropped(rule.labels, in_time, label)
            elif in_time:
                label = f"({label}) & ({in_time})"
        if changes_labels(rule):
            lines.append(f"{df} = {df}.assign({NEW_LABEL}=({label}).astype(int))")
        return lines + (self.one_per(rule.one_per) if rule.one_per else []) + self.limit(rule.limit)

    def cells(self, column: ColumnFacts) -> str:
        return f"{self.frame}[{column.name!r}]"

    def numbers(self, column: ColumnFacts) -> str:
        return f"pd.to_numeric({self.cells(column)}, errors='coerce')"

    def condition(self, condition: Condition) -> str:
        column = condition.column
        if isinstance(condition, Compared):
            cells = self.cells(column) if column.kind == "number" else self.numbers(column)
            return f"{cells} {condition.op} {condition.number!r}"
        if isinstance(condition, During):
            tests = [self.during(column, *stretch) for stretch in condition.stretches]
        else:
            tests = [f"{self.cells(column)}.isin({list(condition.cells)!r})"]
            if condition.or_missing:
                tests = [*tests[: len(condition.cells)], f"{self.cells(column)}.isna()"]
        test = tests[0] if len(tests) == 1 else " | ".join(f"({each})" for each in tests)
        return f"~({test})" if condition.negated else test

    def during(self, column: ColumnFacts, start: datetime | None, before: datetime | None) -> str:
        times = self.times(column, in_utc=any(end and end.tzinfo for end in (start, before)))
        if start and before:
            return f"{times}.between({iso(start)!r}, {iso(before)!r}, inclusive='left')"
        end = start or before
        assert end
        if end.microsecond == 1:
            return f"{times} {'>' if start else '<='} {iso(end - TICK)!r}"
        return f"{times} {'>=' if start else '<'} {iso(end)!r}"

    def times(self, column: ColumnFacts, in_utc: bool = True) -> str:
        cells, clock = self.cells(column), column.clock or Clock()
        if clock.unit == "yyyymmdd":
            how = f"{cells}.astype('Int64').astype(str), format='%Y%m%d'"
        elif clock.unit:
            origin = "unit='D', origin='1899-12-30'" if clock.unit == "excel" else f"unit={clock.unit!r}"
            how = f"{self.numbers(column)}, {origin}"
        else:
            if clock.zone and not in_utc:
                cells += (
                    r".astype(str).str.replace(r'(?<=:\d\d)(\.\d+)? ?(Z|UTC|[-+][\d:]+)$', r'\1', regex=True)"
                )
            how = f"{cells}, format='mixed'" + (", dayfirst=True" if clock.day_first else "")
        rounded = ".dt.round('ms')" if clock.unit == "excel" else ""
        return f"pd.to_datetime({how}, errors='coerce'{', utc=True' if in_utc else ''}){rounded}"

    def in_time(self, labels: LateLabels) -> str | None:
        if labels.within_days is None:
            return self.condition(during) if (during := arrived_in_time(self.rule, self.facts)) else None
        own = self.facts.times(self.rule.time)
        delay = f"{self.times(self.facts.times(labels.column))} - {self.times(own)}"
        return f"{delay} <= pd.Timedelta(days={labels.within_days})"

    def dropped(self, labels: LateLabels, in_time: str | None, positive: str) -> list[str]:
        df, labelled = self.frame, is_missing(self.facts.column(self.facts.label), negated=True)
        lines = [f"{df} = {df}[{self.condition(labelled)}]"]
        if in_time:
            no_time = f"{self.times(self.facts.times(labels.column))}.isna()"
            lines.append(f"{df} = {df}[({in_time}) | ({no_time} & ~({positive}))]")
        return lines

    def sorted_by(self, key: str, ascending: bool, more: str = "") -> str:
        return f"{self.frame}.loc[{key}.sort_values(ascending={ascending}, kind='stable'{more}).index]"

    def by_score(self) -> str:
        return self.sorted_by(self.cells(self.facts.column(self.facts.score)), self.facts.lower_is_positive)

    def one_per(self, one: OnePerEntity) -> list[str]:
        df, entity, lines = self.frame, repr(self.facts.column(one.column).name), []
        if one.keep == "highest":
            highest = f"{df}.groupby({entity}, dropna=False)[{NEW_LABEL!r}].transform('max')"
            lines.append(f"{df} = {df}.assign({NEW_LABEL}={highest})")
        ordered, keep = (df, one.keep) if one.keep in ("first", "last") else (self.by_score(), "first")
        if one.by:
            last_resort = ", na_position='first'" if keep == "last" else ""
            ordered = self.sorted_by(self.times(self.facts.times(one.by)), True, last_resort)
        return [*lines, f"{df} = {ordered}.drop_duplicates({entity}, keep={keep!r}).sort_index()"]

    def limit(self, limit: Limit | None) -> list[str]:
        if limit is None:
            return []
        df, size, worker = self.frame, limit.size, limit.worker
        block = f"-(-len({df}) // {size})"
        is_timed = self.rule.in_order_of_time and self.facts.time
        by_time = self.sorted_by(self.times(self.facts.times(None)), True) if is_timed else df
        share = (
            f"{worker - 1}::{size}"
            if limit.dealt == "in turn"
            else f"{worker - 1} * {block} : {worker} * {block}"
        )
        rows = {
            "first": f"{df}.head({size})",
            "last": f"{df}.tail({size})",
            "top": f"{self.by_score()}.head({size}).sort_index()",
            "range": f"{by_time}.iloc[{limit.skip}:{limit.skip + size}].sort_index()",
            "share": f"{df}.iloc[{share}]",
            "whole batches": f"{df}.head(len({df}) // {size} * {size})",
            "padded": f"{df}.iloc[[row % len({df}) for row in range({block} * {size})]]",
        }
        return [f"{df} = {rows[limit.kind]}"]
