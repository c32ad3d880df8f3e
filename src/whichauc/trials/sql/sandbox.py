"""A DuckDB that holds the trial's rows and can reach nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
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
# How far a second segment lies, in seconds: in another year; and within the day, week, month or quarter.
_FAR, _NEAR = 366 * 86_400, (7200, 86_400, 7 * 86_400, 29 * 86_400)


@dataclass(frozen=True)
class TrialQuery:
    sql: str
    # Each table's columns, as SQL over those of `_columns`.
    tables: dict[str, dict[str, str]]
    # Which of the result's columns holds the number.
    result: int
    # True when nobody said whether its database divides integers.
    dialect_unknown: bool
    # For each dimension of the segments, whether it holds times.
    dimensions: list[bool] = field(default_factory=list)
    # For each table, the condition on the rows that it gets.
    kept: dict[str, str] = field(default_factory=dict)
    # For each filter that was lifted: the query in which it is false for the rows of negative place.
    filters: dict[str, "TrialQuery"] = field(default_factory=dict)


class Sandbox(Runner):
    def __init__(self, plan: TrialQuery) -> None:
        self._plan, self._is_first = plan, True

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        """The process that holds it keeps the time."""
        is_first, self._is_first = self._is_first, False
        try:
            found = _values(self._plan, _columns(rows))
            if is_first:
                self._examine(rows, found)
            if rows.among_others and found and not self._keeps_segments_apart(rows, found[0]):
                found = []
        except _UNRUNNABLE as error:
            raise refusal(f"DuckDB, which stands in for its database, says: {_reason(error)}") from None
        except duckdb.Error as error:
            return Outcome(problem=f"fails: {_reason(error)}")
        if not all(_are_equal([value], found[:1]) for value in found[1:]):
            return Outcome(problem="gives several rows, not one number")
        return as_outcome(found[0] if found else None)

    def _keeps_segments_apart(self, rows: Rows, alone: Any) -> bool:
        """Beside a second segment it gives the first one's value, unless it takes the two for one."""
        plan = self._plan
        together = _values(plan, _among_others(rows, plan, {}))
        shifts = [dict.fromkeys(range(len(plan.dimensions)), _FAR)]
        for place, is_time in enumerate(plan.dimensions):
            shifts += [{place: seconds} for seconds in (_FAR, *(_NEAR if is_time else ()))]
        for shift in shifts:
            found = _values(plan, _among_others(rows, plan, shift))
            as_one = bool(shift) and _are_equal(found, together)
            if not (as_one or any(_are_equal([alone], [each]) for each in found)):
                return False
        return True

    def _examine(self, rows: Rows, found: list[Any]) -> None:
        plan = self._plan
        if plan.dialect_unknown and _values(plan, _columns(rows), integer_division=True) != found:
            raise InputError("The query divides integers, which databases do differently. Pass --dialect.")
        self.doubts = list(self._uneven_filters(rows, found))
        names, results = _fetch(
            plan, _among_others(rows, plan, dict.fromkeys(range(len(plan.dimensions)), _FAR))
        )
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


def _values(plan: TrialQuery, columns: dict[str, Any], integer_division: bool = False) -> list[Any]:
    return [row[plan.result] for row in _fetch(plan, columns, integer_division)[1]]


@cache
def _database(integer_division: bool) -> duckdb.DuckDBPyConnection:
    """Starting one takes many times as long as a trial."""
    database = duckdb.connect(config={**_SETTINGS, "integer_division": integer_division})
    for lock in _LOCKS:
        database.execute(f"SET {lock}")
    return database


def _fetch(
    plan: TrialQuery, columns: dict[str, Any], integer_division: bool = False
) -> tuple[list[str], list[tuple[Any, ...]]]:
    quote = DIALECTS["duckdb"].name
    columns = {
        f"segment_{place}": np.zeros(len(columns["label"])) for place in range(len(plan.dimensions))
    } | columns
    with _database(integer_division).cursor() as cursor:
        cursor.register("trial", {name: np.ascontiguousarray(cells) for name, cells in columns.items()})
        cursor.begin()  # never committed, so no trial sees another's tables
        for table, filled in plan.tables.items():
            cells = ", ".join(f"{value} AS {quote(name)}" for name, value in filled.items()) or "place"
            rows = f"SELECT * FROM trial WHERE {plan.kept.get(table, 'true')}"
            once = "DISTINCT" if "first" in plan.kept.get(table, "") else ""  # a calendar has each day once
            cursor.execute(f"CREATE TABLE {quote(table)} AS SELECT {once} {cells} FROM ({rows})")
        cursor.unregister("trial")
        results = cursor.execute(plan.sql).fetchmany(_MOST_ROWS)
        return [column[0].lower() for column in cursor.description], results


def _columns(rows: Rows) -> dict[str, Any]:
    """DuckDB reads NaN in an array as NULL."""
    size = len(rows)
    weights = np.ones(size) if rows.weights is None else rows.weights
    columns = {"label": rows.labels, "score": rows.scores, "other_score": rows.scores, "weight": weights}
    return columns | {
        "place": np.arange(float(size)),
        "first": np.arange(size) == 0,
    }


def _among_others(rows: Rows, plan: TrialQuery, shift: dict[int, int]) -> dict[str, Any]:
    """With a second model, and a second segment that lies this far off. Each ranks the wrong way round."""
    columns = _columns(rows) | {"other_score": 1 - rows.scores}
    if not plan.dimensions:
        return columns
    others = {"label": 1 - rows.labels, "score": rows.scores * 0.99, "place": columns["place"] + len(rows)}
    segments = {f"segment_{place}": np.repeat([0, seconds], len(rows)) for place, seconds in shift.items()}
    return _stacked(columns, columns | others) | segments


def _with_outsiders(rows: Rows, label: int) -> dict[str, Any]:
    """With further rows of one class, whose place is negative."""
    scores = rows.scores[::3] * 0.997
    outsiders = _columns(Rows.of(np.full(len(scores), label), scores))
    marks = {"place": -1 - outsiders["place"], "first": np.zeros(len(scores), dtype=bool)}
    return _stacked(_columns(rows), outsiders | marks)


def _stacked(upper: dict[str, Any], lower: dict[str, Any]) -> dict[str, Any]:
    return {name: np.append(upper[name], lower[name]) for name in upper}
