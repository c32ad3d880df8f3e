"""A DuckDB that holds the trial's rows and can reach nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import duckdb
import numpy as np

from whichauc.catalog.dialects import DIALECTS
from whichauc.catalog.trial_rows import Rows
from whichauc.errors import InputError
from whichauc.trials.runner import Outcome, Runner, as_outcome, brief
from whichauc.trials.sql.translation import refusal

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,  # so that the same rows give the same order
    "memory_limit": "2GB",
    "temp_directory": "",
}
_LOCKS = ("enable_external_access=false", "disabled_filesystems='LocalFileSystem'", "lock_configuration=true")
_UNRUNNABLE = (
    duckdb.ParserException,
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.PermissionException,
)
_MOST_ROWS = 50


@dataclass(frozen=True)
class Plan:
    sql: str
    # Each table's columns, as SQL over those of `_columns`.
    tables: dict[str, dict[str, str]]
    # Which of the result's columns holds the number.
    result: int
    # True when nobody said whether its database divides integers.
    dialect_unknown: bool
    has_segments: bool = False
    # For each table, the condition on the rows that it gets.
    kept: dict[str, str] = field(default_factory=dict)
    # For each filter that was lifted: the query in which it is false for the rows of negative place.
    filters: dict[str, "Plan"] = field(default_factory=dict)


class Engine(Runner):
    def __init__(self, plan: Plan) -> None:
        self._plan, self._is_first = plan, True

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        """The process that holds it keeps the time."""
        is_first, self._is_first = self._is_first, False
        try:
            found = _values(self._plan, _columns(rows))
            if is_first:
                self._examine(rows, found)
            if rows.among_others and found:  # is its value still among the segments'?
                every = _values(self._plan, _among_others(rows, self._plan))
                found = sorted(every, key=lambda value: abs((value or 0) - (found[0] or 0)))[:1]
        except _UNRUNNABLE as error:
            raise refusal(f"DuckDB, which stands in for its database, says: {_reason(error)}") from None
        except duckdb.Error as error:
            return Outcome(problem=f"fails: {_reason(error)}")
        if not all(_are_equal([value], found[:1]) for value in found[1:]):
            return Outcome(problem="gives several rows, not one number")
        return as_outcome(found[0] if found else None)

    def _examine(self, rows: Rows, found: list[Any]) -> None:
        plan = self._plan
        if plan.dialect_unknown and _values(plan, _columns(rows), integer_division=True) != found:
            raise InputError("The query divides integers, which databases do differently. Pass --dialect.")
        self.doubts = list(self._uneven_filters(rows, found))
        names, results = _fetch(plan, _among_others(rows, plan))
        keys = [place for place in range(len(names)) if place != plan.result % len(names)]
        self.groups = sorted(
            repr([(names[at], row[at]) for at in keys if row[at] is not None]) for row in results
        )

    def _uneven_filters(self, rows: Rows, found: list[Any]) -> Iterator[str]:
        """A filter is outside the formula if rows that fail it change nothing."""
        for text, plan in self._plan.filters.items():
            kept = [
                name
                for label, name in enumerate(("negatives", "positives"))
                if not _are_equal(_values(plan, _with_outsiders(rows, label)), found)
            ]
            if kept == ["positives"]:
                yield (
                    f"The filter {text} does not remove positives as it does negatives. That changes the "
                    "share of positives, and with it the value."
                )
            elif kept == ["negatives"]:
                yield f"The filter {text} removes positives and keeps negatives, which changes their share."
            elif kept:
                yield f"Rows that fail the filter {text} still bear on the result."


def _reason(error: Exception) -> str:
    return brief(str(error).split(" Error: ", 1)[-1])


def _are_equal(left: list[Any], right: list[Any]) -> bool:
    ours, theirs = (sorted(as_outcome(each).value or 0 for each in side) for side in (left, right))
    return len(left) == len(right) and np.allclose(ours, theirs, rtol=1e-9)


def _values(plan: Plan, columns: dict[str, Any], **settings: Any) -> list[Any]:
    return [row[plan.result] for row in _fetch(plan, columns, **settings)[1]]


def _fetch(plan: Plan, columns: dict[str, Any], **settings: Any) -> tuple[list[str], list[tuple[Any, ...]]]:
    quote = DIALECTS["duckdb"].name
    with duckdb.connect(config={**_SETTINGS, **settings}) as database:
        database.register("trial", {name: np.ascontiguousarray(cells) for name, cells in columns.items()})
        for table, filled in plan.tables.items():
            cells = ", ".join(f"{value} AS {quote(name)}" for name, value in filled.items()) or "place"
            rows = f"SELECT * FROM trial WHERE {plan.kept.get(table, 'true')}"
            database.execute(f"CREATE TABLE {quote(table)} AS SELECT {cells} FROM ({rows})")
        database.unregister("trial")
        for lock in _LOCKS:
            database.execute(f"SET {lock}")
        results = database.execute(plan.sql).fetchmany(_MOST_ROWS)
        return [column[0].lower() for column in database.description], results


def _columns(rows: Rows) -> dict[str, Any]:
    """DuckDB reads NaN in an array as NULL."""
    size = len(rows)
    weights = np.ones(size) if rows.weights is None else rows.weights
    columns = {"label": rows.labels, "score": rows.scores, "other_score": rows.scores, "weight": weights}
    return columns | {
        "segment": np.zeros(size),
        "place": np.arange(float(size)),
        "first": np.arange(size) == 0,
    }


def _among_others(rows: Rows, plan: Plan) -> dict[str, Any]:
    """With a second model and a second segment, each of which ranks the wrong way round."""
    columns = _columns(rows) | {"other_score": 1 - rows.scores}
    if not plan.has_segments:
        return columns
    others = {"label": 1 - rows.labels, "score": rows.scores * 0.99, "segment": np.ones(len(rows))}
    return _stacked(columns, columns | others | {"place": columns["place"] + len(rows)})


def _with_outsiders(rows: Rows, label: int) -> dict[str, Any]:
    """With further rows of one class, whose place is negative."""
    scores = rows.scores[::3] * 0.997
    outsiders = _columns(Rows.of(np.full(len(scores), label), scores))
    marks = {"place": -1 - outsiders["place"], "first": np.zeros(len(scores), dtype=bool)}
    return _stacked(_columns(rows), outsiders | marks)


def _stacked(upper: dict[str, Any], lower: dict[str, Any]) -> dict[str, Any]:
    return {name: np.append(upper[name], lower[name]) for name in upper}
