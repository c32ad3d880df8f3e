"""Runs a query once, and keeps all its rows or none."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from whichauc.errors import InputError
from whichauc.model.rows_sql import quote_name
from whichauc.tables.database import drivers
from whichauc.tables.database.address import Address
from whichauc.tables.files import InputFile, read_text
from whichauc.tables.frames import from_arrow
from whichauc.text import listing

MOST_BYTES = 400 << 20
_SQL = re.compile(r"(\s|\(|--.*\n|/\*(?s:.*?)\*/)*+(select|with|from)\b[\s(*]", re.IGNORECASE)
_TABLES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%'",
    "duckdb": "SELECT IF(table_schema = 'main', '', table_schema || '.') || table_name "
    "FROM information_schema.tables",
}


class Overflow(InputError):
    """With the first rows, from which a smaller query can be worked out."""

    def __init__(self, message: str, sql: str, kind: str, first: pd.DataFrame) -> None:
        super().__init__(message)
        self.sql, self.kind, self.first = sql, kind, first


@dataclass(frozen=True, eq=False)
class QueryResult:
    name: str
    # The query's file by its name, or else its text.
    given: str
    sql: str
    database: Address
    # The files that were read.
    parts: tuple[Path, ...]
    table: pa.Table

    @property
    def frame(self) -> pd.DataFrame:
        return from_arrow(self.table, self.name)


def is_query_text(source: Any) -> bool:
    return isinstance(source, str) and bool(_SQL.match(source)) and not os.path.lexists(source)


def is_query(source: Any) -> bool:
    is_file = isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".sql")
    return is_file or is_query_text(source)


def fetch(source: Any, database: str | None, is_limited: bool) -> QueryResult:
    file = None if is_query_text(source) else InputFile(source)
    name, text = (file.name, read_text(file)) if file else ("the query", source)
    if not database:
        raise InputError(f"Name the database for {name}: --database FILE_OR_URL.")
    address = Address.of(database)
    with _asking(address, name):
        from whichauc.tables.database.statement import single_select

        sql = single_select(text, name, address.kind)
        table = _all_rows(address, sql, name, is_limited)
    parts = (*(file.parts if file else ()), *filter(None, [address.path]))
    return QueryResult(name, name if file else text, sql, address, parts, table)


def _all_rows(address: Address, sql: str, name: str, is_limited: bool) -> pa.Table:
    found: list[pa.Table] = []
    rows = size = 0

    def check(rows: int, size: int = 0) -> None:
        if rows > drivers.MOST_ROWS or size > MOST_BYTES:
            limit = f"{MOST_BYTES >> 20} MB" if size > MOST_BYTES else f"{drivers.MOST_ROWS:,} rows"
            message = f"The result of {name} has more than {limit}, which is the limit."
            raise Overflow(message, sql, address.kind, from_arrow(found[0], name))

    with closing(drivers.batches(address, sql, check if is_limited else None)) as batches:
        for batch in batches:
            found.append(batch)
            rows, size = rows + batch.num_rows, size + batch.nbytes
            if is_limited:
                check(rows, size)
    if not rows:
        raise InputError(f"There are no rows in the result of {name}.")
    columns = [_joined([batch.column(place) for batch in found]) for place in range(found[0].num_columns)]
    return pa.Table.from_arrays(columns, found[0].column_names)


def _joined(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Types were told from each batch's cells. Moments are in UTC, whichever zone the connection had."""
    if any(pa.types.is_timestamp(each.type) and each.type.tz for each in parts):
        parts = [each.cast(pa.timestamp("us", "UTC"), safe=False) for each in parts]
    try:
        tables = [pa.table([each], [""]) for each in parts]
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except pa.ArrowException:
        return pa.chunked_array([chunk for each in parts for chunk in each.cast(pa.large_string()).chunks])


@contextmanager
def _asking(address: Address, name: str) -> Iterator[None]:
    """Each driver has errors of its own, and none of them may show a password."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except ModuleNotFoundError as error:
        raise InputError(f"Reading a database needs {error.name}. Install the extra whichauc[sql].") from None
    except Exception as error:
        cause = getattr(error, "orig", None) or error
        fields = next(iter(cause.args), None)  # pg8000 gives the server's message as a dict
        words = address.scrubbed(str(fields.get("M", cause) if isinstance(fields, dict) else cause))
        reason = " ".join(re.split(r"\n\s*LINE \d+:", words)[0].split())[:400] or type(error).__name__
        raise InputError(f"Cannot run {name} on {address.title}: {reason.rstrip('.')}.") from None


def misplaced_database(file: InputFile, kind: str) -> InputError:
    """For a database that was given where rows belong."""
    about = f"{file.name} is a {'DuckDB' if kind == 'duckdb' else 'SQLite'} database"
    if file.is_pipe:
        return InputError(f"{about}. Save it as a file, and pass that as --database.")
    address = Address(kind, file.path)
    with _asking(address, "a query for the tables"):
        tables = sorted(
            name for each in drivers.batches(address, _TABLES[kind]) for name in each[0].to_pylist()
        )
    if not tables:
        return InputError(f"{about} without tables.")
    likeliest = next((name for name in tables if re.search("predict|scor", name, re.IGNORECASE)), tables[0])
    table = likeliest if re.fullmatch(r"[A-Za-z_][\w.]*", likeliest) else quote_name(likeliest)
    command = shlex.join(["whichauc", "audit", f"SELECT * FROM {table}", "--database", str(file.path)])
    return InputError(
        f"{about}, with the tables {listing(tables, 30)}. Say which rows you mean, with a query or a .sql "
        f"file that joins labels and scores: {command}"
    )
