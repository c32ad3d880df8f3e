"""A row rule in standard SQL."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from whichauc.model.moments import DAY, TICK, iso
from whichauc.model.rows import LateLabels, Limit, OnePerEntity, RowRule
from whichauc.model.rows_facts import (
    NEW_LABEL,
    Clock,
    ColumnFacts,
    Compared,
    Condition,
    During,
    FileFacts,
    OneOf,
    arrived_in_time,
    changes_labels,
    conditions,
    is_missing,
    is_positive,
)

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def as_sql(
    rule: RowRule,
    facts: FileFacts | None = None,
    *,
    table: str = "predictions",
    position: str = "rowid",
    name: Callable[[str], str] = quote_name,
    text: Callable[[str], str] = quote_text,
) -> str:
    """A condition for WHERE if each row decides for itself, and else a whole SELECT.

    `table` and `position`, which orders the rows as the file does, are SQL. Labels that the rule changes
    come as a further column, `NEW_LABEL`.
    """
    return _Writer(rule, facts or FileFacts(), name, text).query(table, position)


@dataclass(frozen=True)
class _Writer:
    rule: RowRule
    facts: FileFacts
    name: Callable[[str], str]
    text: Callable[[str], str]

    def query(self, table: str, position: str) -> str:
        rule, tests = self.rule, [self.condition(each) for each in conditions(self.rule, self.facts)]
        label = self.condition(is_positive(self.facts))
        if rule.labels:
            tests += self.kept(rule.labels, label)
            label = " AND ".join([label, *self.in_time(rule.labels)])
        where = " AND ".join(tests) or "1 = 1"
        if not (changes_labels(rule) or rule.one_per or rule.limit):
            return where
        columns, highest = ["*"], rule.one_per and rule.one_per.keep == "highest"
        if changes_labels(rule):
            label = f"CASE WHEN {label} THEN 1 ELSE 0 END"
            label = f"MAX({label}) OVER ({self.entity(rule.one_per)})" if rule.one_per and highest else label
            columns.append(f"{label} AS {NEW_LABEL}")
        if rule.one_per or rule.limit:
            columns.append(f"{position} AS rule_position")
        steps = [f"SELECT {', '.join(columns)} FROM {table}" + (f" WHERE {where}" if tests else "")]
        if rule.one_per:
            rank = f"ROW_NUMBER() OVER ({self.entity(rule.one_per)} ORDER BY {self.order(rule.one_per)})"
            steps.append(f"SELECT *, {rank} AS rule_rank FROM step1")
        if rule.limit:
            counts = f"ROW_NUMBER() OVER (ORDER BY {self.sequence(rule.limit)}) AS rule_row"
            source = "step2 WHERE rule_rank = 1" if rule.one_per else "step1"
            steps.append(f"SELECT *, {counts}, COUNT(*) OVER () AS rule_rows FROM {source}")
        if len(steps) == 1:
            return steps[0]
        named = ",\n".join(f"step{number} AS ({step})" for number, step in enumerate(steps, 1))
        last = f"step{len(steps)}"
        final = _limited(rule.limit, last) if rule.limit else f"SELECT * FROM {last} WHERE rule_rank = 1"
        return f"WITH {named}\n{final}"

    def condition(self, condition: Condition) -> str:
        column = self.name(condition.column.name)
        if isinstance(condition, Compared):
            cast = condition.column.kind != "number"
            number = f"CAST(NULLIF({column}, '') AS DOUBLE PRECISION)" if cast else column
            return f"{number} {condition.op} {condition.number!r}"
        if isinstance(condition, During):
            return self.during(condition)
        return self.one_of(condition, column)

    def one_of(self, condition: OneOf, column: str) -> str:
        cells = [self.text(c) if isinstance(c, str) else repr(c).upper() for c in condition.cells]
        negated = condition.negated
        if not cells and not condition.or_missing:
            return f"1 = {int(negated)}"
        if not cells:
            return f"{column} IS {'NOT ' if negated else ''}NULL"
        if len(cells) == 1:
            test = f"{column} {'<>' if negated else '='} {cells[0]}"
        else:
            test = f"{column} {'NOT ' if negated else ''}IN ({', '.join(cells)})"
        return test if negated == condition.or_missing else f"({test} OR {column} IS NULL)"

    def during(self, condition: During) -> str:
        column, stretches = condition.column, []
        for start, before in condition.stretches:
            ends = ((start, ">=", ">"), (before, "<", "<="))
            stretches.append(" AND ".join(self.bound(column, end, *ops) for end, *ops in ends if end))
        test = " OR ".join(stretches)
        if condition.negated:
            return f"(NOT ({test}) OR {self.name(column.name)} IS NULL)"
        return f"({test})" if len(stretches) > 1 else test

    def bound(self, facts: ColumnFacts, moment: datetime, op: str, just_after: str) -> str:
        column, clock = self.name(facts.name), facts.clock or Clock()
        if moment.microsecond == 1:
            moment, op = moment - TICK, just_after
        if clock.unit:
            return f"{column} {op} {_as_number(moment, clock.unit)!r}"
        if clock.zone and not moment.tzinfo:
            written = f"REPLACE(SUBSTR(CAST({column} AS VARCHAR), 1, 19), 'T', ' ')"
            return f"{written} {op} {self.text(moment.isoformat(' '))}"
        # Where times are text, '2024-03-14' is below '2024-03-14 00:00:00'.
        in_full = op == just_after and not clock.whole_days
        return f"{column} {op} {self.text(moment.isoformat(' ') if in_full else iso(moment))}"

    def in_time(self, labels: LateLabels) -> list[str]:
        if labels.within_days is None:
            return [self.during(during)] if (during := arrived_in_time(self.rule, self.facts)) else []
        arrival = self.facts.times(labels.column)
        own = self.facts.times(self.rule.time)
        return [f"{self.moment(arrival)} <= {self.moment(own)} + INTERVAL '{labels.within_days}' DAY"]

    def moment(self, facts: ColumnFacts) -> str:
        column, unit = self.name(facts.name), facts.clock and facts.clock.unit
        if unit in _PER_SECOND:
            return f"TIMESTAMP '1970-01-01 00:00:00' + {column} / {_PER_SECOND[unit]}.0 * INTERVAL '1' SECOND"
        if unit == "excel":
            return f"TIMESTAMP '1899-12-30 00:00:00' + ROUND({column} * 86400) * INTERVAL '1' SECOND"
        if unit == "yyyymmdd":
            parts = (f"SUBSTR(CAST({column} AS VARCHAR), {span})" for span in ("1, 4", "5, 2", "7, 2"))
            return "CAST(" + " || '-' || ".join(parts) + " AS DATE)"
        return column

    def kept(self, labels: LateLabels, positive: str) -> list[str]:
        if labels.unknown == "negative":
            return []
        tests = [self.condition(is_missing(self.facts.column(self.facts.label), negated=True))]
        for in_time in self.in_time(labels):
            no_time = f"{self.name(self.facts.times(labels.column).name)} IS NULL"
            tests.append(f"({in_time} OR {no_time} AND NOT ({positive}))")
        return tests

    def entity(self, one: OnePerEntity) -> str:
        return f"PARTITION BY {self.name(self.facts.column(one.column).name)}"

    def by_score(self) -> str:
        score = self.name(self.facts.column(self.facts.score).name)
        return f"{score}{'' if self.facts.lower_is_positive else ' DESC'}, rule_position"

    def order(self, one: OnePerEntity) -> str:
        if one.keep not in ("first", "last"):
            return self.by_score()
        down = " DESC" if one.keep == "last" else ""
        by = f"{self.name(self.facts.times(one.by).name)}{down} NULLS LAST, " if one.by else ""
        return f"{by}rule_position{down}"

    def sequence(self, limit: Limit) -> str:
        if self.rule.in_order_of_time and self.facts.time:
            return f"{self.name(self.facts.times(None).name)} NULLS LAST, rule_position"
        return self.by_score() if limit.kind == "top" else "rule_position"


def _limited(limit: Limit, source: str) -> str:
    size, worker, select = limit.size, limit.worker, f"SELECT * FROM {source}"
    missing = f"({size} - rule_rows % {size}) % {size}"
    if limit.kind == "padded":
        return f"{select}\nUNION ALL {select} WHERE rule_row <= {missing}"
    if limit.kind == "share" and limit.dealt == "in blocks":
        # Multiplied out, since databases differ on dividing whole numbers.
        filled = f"(rule_rows + {missing})"
        return f"{select} WHERE rule_row * {size} BETWEEN {worker - 1} * {filled} + 1 AND {worker} * {filled}"
    test = {
        "last": f"rule_row > rule_rows - {size}",
        "range": f"rule_row BETWEEN {limit.skip + 1} AND {limit.skip + size}",
        "share": f"(rule_row - 1) % {size} = {worker - 1}",
        "whole batches": f"rule_row <= rule_rows - rule_rows % {size}",
    }
    return f"{select} WHERE {test.get(limit.kind, f'rule_row <= {size}')}"


def _as_number(moment: datetime, unit: str) -> int | float:
    moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    if unit == "yyyymmdd":
        number = int(f"{moment:%Y%m%d}") + (moment - datetime(moment.year, moment.month, moment.day)) / DAY
    elif unit == "excel":
        number = (moment - datetime(1899, 12, 30)) / DAY
    else:
        number = (moment - datetime(1970, 1, 1)) / timedelta(seconds=1) * _PER_SECOND[unit]
    return int(number) if number == int(number) else number
