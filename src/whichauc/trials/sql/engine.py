"""A DuckDB that holds the trial's rows and can reach nothing else."""

from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np

from whichauc.catalog.dialects import DIALECTS
from whichauc.catalog.trial_rows import Rows
from whichauc.errors import InputError
from whichauc.trials.runner import Outcome, Runner, as_outcome, brief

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
_MOST_ROWS = 3


@dataclass(frozen=True)
class Plan:
    sql: str
    # Each table's columns, as SQL over the trial's label, score, weight, place and segment.
    tables: dict[str, dict[str, str]]
    # Which of the result's columns holds the number.
    result: int
    # True when nobody said whether its database divides integers.
    dialect_unknown: bool


class Engine(Runner):
    def __init__(self, plan: Plan) -> None:
        self._plan, self._is_first = plan, True

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        """The process that holds it keeps the time."""
        is_first, self._is_first = self._is_first, False
        try:
            found = self._fetch(rows)
            if is_first and self._plan.dialect_unknown and self._fetch(rows, integer_division=True) != found:
                raise InputError(
                    "The query divides integers, which databases do differently. Pass --dialect."
                )
        except _UNRUNNABLE as error:
            raise InputError(f"The query cannot be run here: {brief(error)}.") from None
        except duckdb.Error as error:
            return Outcome(problem=f"fails: {brief(str(error).split(' Error: ', 1)[-1])}")
        if len(found) > 1 + rows.among_others:
            return Outcome(problem="gives several rows, not one number")
        if rows.among_others:  # the other segment is ranked the wrong way round
            return as_outcome(max((row[self._plan.result] or 0 for row in found), key=abs, default=None))
        return as_outcome(found[0][self._plan.result] if found else None)

    def _fetch(self, rows: Rows, **settings: Any) -> list[tuple[Any, ...]]:
        quote = DIALECTS["duckdb"].name
        with duckdb.connect(config={**_SETTINGS, **settings}) as database:
            database.register("trial", _columns(rows))
            for table, columns in self._plan.tables.items():
                cells = ", ".join(f"{value} AS {quote(name)}" for name, value in columns.items())
                database.execute(f"CREATE TABLE {quote(table)} AS SELECT {cells or 'place'} FROM trial")
            database.unregister("trial")
            for lock in _LOCKS:
                database.execute(f"SET {lock}")
            return database.execute(self._plan.sql).fetchmany(_MOST_ROWS)


def _columns(rows: Rows) -> dict[str, Any]:
    """DuckDB reads NaN in an array as NULL."""
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    columns = {"label": rows.labels, "score": rows.scores, "weight": weights, "segment": np.zeros(len(rows))}
    if rows.among_others:
        others = {
            **columns,
            "label": 1 - rows.labels,
            "score": rows.scores * 0.99,
            "segment": np.ones(len(rows)),
        }
        columns = {name: np.append(columns[name], others[name]) for name in columns}
    columns["place"] = np.arange(float(len(columns["label"])))
    return {name: np.ascontiguousarray(values) for name, values in columns.items()}
