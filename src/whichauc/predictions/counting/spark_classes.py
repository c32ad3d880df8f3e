"""Spark sorts the rows into classes whose members no rule tells apart.

One member of each comes to the driver, where the rules judge it as they would any row.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
from pyspark.sql import functions as f

from whichauc.errors import InputError
from whichauc.model.moments import zone_of
from whichauc.model.rows import RowRule
from whichauc.model.rows_facts import Clock, Compared, During, arrived_in_time
from whichauc.predictions.counting.plan import Plan
from whichauc.predictions.rules.selector import Selector, microseconds
from whichauc.predictions.spark_session import as_double, is_number_type, named
from whichauc.tables.times import DAY_IN_MICROSECONDS as DAY
from whichauc.text import quoted

_EPOCH_UNITS = {"s": 10**6, "ms": 10**3, "us": 1}
_SMALLEST, _LARGEST = 5e-324, float(np.finfo(float).max)


@dataclass(frozen=True)
class SparkColumns:
    """Those of a Spark DataFrame, by the names that the plan uses."""

    frame: Any
    plan: Plan

    def get(self, name: str) -> Any:
        return named(self.frame, name)

    def type(self, name: str) -> str:
        return str(self.frame.select(self.get(name)).dtypes[0][1])

    def is_numeric(self, name: str) -> bool:
        return is_number_type(self.type(name)) or self.type(name) == "boolean"

    def number(self, name: str) -> Any:
        """NaN where it is missing."""
        return f.coalesce(as_double(self.frame, self.get(name)), f.lit(np.nan))

    def refuse_unless_exact(self, name: str) -> None:
        place = f"{self.plan.file}, column {quoted(name)}"
        if not self.is_numeric(name):
            raise InputError(f"{place} holds {self.type(name)}. Cast it to double.")
        if self.type(name) == "bigint" and self.frame.where(f.abs(self.get(name)) >= 2**53).head(1):
            raise InputError(f"{place} has too many digits for a float.")

    def microseconds(self, name: str) -> Any | None:
        """Since 1970; None unless Spark can tell that of the column."""
        kind = self.type(name)
        if kind == "timestamp":
            return f.unix_micros(self.get(name))
        if kind in ("timestamp_ntz", "date"):
            clock = self.get(name).cast("timestamp_ntz")
            minutes = (f.unix_date(clock.cast("date")).cast("long") * 24 + f.hour(clock)) * 60 + f.minute(
                clock
            )
            return minutes * 60_000_000 + (f.date_part(f.lit("SECONDS"), clock) * 1_000_000).cast("long")
        times = self.plan.selector.values(name).times if self.is_numeric(name) else None
        unit = _EPOCH_UNITS.get(times.clock.unit or "") if times else None
        return f.round(self.number(name) * unit).cast("long") if unit else None


@dataclass
class RowClasses:
    """Rows are in one class if they agree in all of these."""

    columns: SparkColumns
    # In the cell itself.
    exact: set[str] = field(default_factory=set)
    # In how many of these numbers the cell reaches.
    cuts: dict[str, set[float]] = field(default_factory=dict)
    # In the day, and in how many of these times of day the cell reaches, in microseconds.
    phases: dict[str, set[int]] = field(default_factory=dict)
    # In whether the label's time is at most so many days after the row's own: the two columns, and the days.
    delays: set[tuple[str, str, int]] = field(default_factory=set)

    @classmethod
    def for_rules(cls, columns: SparkColumns, rules: Iterable[RowRule]) -> "RowClasses":
        plan, rules = columns.plan, [columns.plan.where, *rules]
        weight = plan.options.weight and plan.name(plan.options.weight)
        # Values that cannot be used stay apart, for the validation to find.
        cuts = {
            plan.score: {-_LARGEST, np.inf},
            **({weight: {0.0, _SMALLEST, 1.000001e100}} if weight else {}),
        }
        classes = cls(columns, {name for name in plan.roles if name not in cuts}, cuts)
        for name in plan.columns(rules):
            if columns.microseconds(name) is not None:
                classes.phases[name] = {0, 1}
            elif columns.is_numeric(name) and not plan.selector.values(name).times:
                classes.cuts.setdefault(name, set())
            else:
                classes.exact.add(name)
        for rule in rules:
            with suppress(InputError):  # the first rows may not tell, but the classes will
                classes.refine(plan.selector, rule)
        return classes

    @property
    def names(self) -> list[str]:
        return sorted({*self.exact, *self.cuts, *self.phases})

    @property
    def size(self) -> int:
        """It grows with every refinement."""
        marks = sum(map(len, self.cuts.values())) + sum(map(len, self.phases.values()))
        return len(self.exact) + len(self.delays) + marks

    def refine(self, selector: Selector, rule: RowRule) -> None:
        """Until the rule, as that selector reads it, gives the members of a class one fate."""
        name = self.columns.plan.name
        for wanted in rule.where:
            if wanted.values and not wanted.is_range and not selector.is_on_dates(wanted):
                self.exact.add(name(wanted.column))
        deadline = arrived_in_time(rule, selector.time_facts(rule))
        for each in [*selector.stretches(rule), *filter(None, [deadline])]:
            own = name(each.column.name)
            if isinstance(each, Compared) and own in self.cuts:
                number = float(each.number)
                self.cuts[own].add(number if each.op in ("<", ">=") else float(np.nextafter(number, np.inf)))
            elif isinstance(each, During) and own in self.phases:
                ends = (end for stretch in each.stretches for end in stretch if end)
                self.phases[own] |= {_phase(end, each.column.clock or Clock()) for end in ends}
            else:
                self.exact.add(own)
        if rule.labels and rule.labels.column and rule.time and rule.labels.within_days is not None:
            pair = name(rule.labels.column), name(rule.time)
            is_alone = all(pair == delay[:2] for delay in self.delays)
            if is_alone and self.phases.keys() >= set(pair) and self.exact.isdisjoint(pair):
                self.delays.add((*pair, rule.labels.within_days))
            else:
                self.exact.update(pair)

    def key(self) -> Any:
        """Each row's class, as an array of texts."""
        columns = self.columns
        parts = [columns.get(name) for name in sorted(self.exact)]
        for name, cuts in sorted(self.cuts.items()):
            number = columns.number(name)
            parts.append(f.when(~f.isnan(number), self._reached(number, cuts)))
        for name, phases in sorted(self.phases.items()):
            moment: Any = columns.microseconds(name)
            parts += [moment - f.pmod(moment, f.lit(DAY)), self._reached(f.pmod(moment, f.lit(DAY)), phases)]
        for arrival, own, days in sorted(self.delays):
            late, early = (columns.microseconds(name) for name in (arrival, own))
            parts.append(late - early <= days * DAY)  # type: ignore[operator]
        return f.array([f.coalesce(part.cast("string"), f.lit("")) for part in parts])

    def _reached(self, value: Any, marks: Iterable[float]) -> Any:
        marks = sorted(marks) or [np.inf]
        return f.size(f.filter(f.array([f.lit(mark) for mark in marks]), lambda mark: mark <= value))

    def members(self) -> Mapping[str, Any]:
        """For each column, a member's cell: the latest, so that the file's last moment is among them."""
        columns = self.columns
        cells = {
            name: columns.number(name) if name in self.cuts else columns.get(name) for name in self.names
        }
        members = {name: f.max(cell) for name, cell in cells.items()}
        for arrival, own, _ in self.delays:
            members[arrival] = f.coalesce(f.max_by(cells[arrival], cells[own]), f.max(cells[arrival]))
        return members


def _phase(moment: datetime, clock: Clock) -> int:
    zone = clock.zone
    return microseconds(moment.replace(tzinfo=zone_of(zone)) if zone and not moment.tzinfo else moment) % DAY
