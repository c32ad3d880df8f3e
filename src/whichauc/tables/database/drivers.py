"""Each kind of database, opened read-only, as a stream of Arrow tables."""

import logging
import sqlite3
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from decimal import Decimal
from importlib.util import find_spec
from typing import Any
from uuid import UUID

import pyarrow as pa

from whichauc.errors import InputError
from whichauc.tables.database.address import BAD_URL, Address
from whichauc.tables.frames import as_texts

# Told early how many rows there are at least, where the database can say.
Foresee = Callable[[int], None]
Batches = Generator[pa.Table, None, None]

MOST_ROWS = 10_000_000
_BATCH_ROWS = 10_000
_SECONDS_TO_CONNECT = 10
_QUIET = logging.NullHandler()
# From the usual drivers for PostgreSQL to their names for that setting.
_POSTGRESQL = {"psycopg": "connect_timeout", "psycopg2": "connect_timeout", "pg8000": None}
_READ_ONLY = dict.fromkeys(
    ("postgresql", "redshift", "mysql", "mariadb", "oracle"), "SET TRANSACTION READ ONLY"
)
# Without its extensions, DuckDB reaches no network.
_DUCKDB: dict[str, Any] = dict.fromkeys(
    ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements"), False
)


def batches(address: Address, sql: str, foresee: Foresee | None = None) -> Batches:
    if not address.path:
        return _from_server(address, sql, foresee)
    return _from_duckdb(address, sql) if address.kind == "duckdb" else _from_sqlite(address, sql)


def _from_duckdb(address: Address, sql: str) -> Batches:
    import duckdb

    with duckdb.connect(str(address.path and address.path.absolute()), True, _DUCKDB) as connection:
        connection.execute("SET enable_progress_bar = false")
        rows: Any = connection.sql(sql)
        yield from map(pa.table, rows.to_arrow_reader(10 * _BATCH_ROWS))


def _from_sqlite(address: Address, sql: str) -> Batches:
    assert address.path
    with closing(sqlite3.connect(f"{address.path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
        cursor = connection.execute(sql)
        names = [each[0] for each in cursor.description or ()]
        while rows := cursor.fetchmany(_BATCH_ROWS):
            yield _table(names, rows)


def _from_server(address: Address, sql: str, foresee: Foresee | None) -> Batches:
    # The transaction is never committed.
    with _engine(address).connect() as connection:
        connection.execution_options(no_parameters=True)  # so that % is no placeholder
        if address.kind in _READ_ONLY:
            connection.exec_driver_sql(_READ_ONLY[address.kind])
        result = connection.exec_driver_sql(sql, execution_options={"stream_results": True})
        for number, rows in enumerate(result.partitions(_BATCH_ROWS)):
            yield _table(list(result.keys()), rows)
            if foresee and address.kind == "postgresql" and number == 1:
                foresee(_rows_if_many(connection, sql))


def _rows_if_many(connection: Any, sql: str) -> int:
    """Counted only if the planner expects about as many as the limit, since counting runs the query again."""
    planned = connection.exec_driver_sql(f"EXPLAIN (FORMAT JSON) {sql}").scalar()[0]["Plan"]["Plan Rows"]
    if planned < MOST_ROWS / 2:
        return 0
    counting = f"SELECT COUNT(*) FROM (SELECT 1 FROM ({sql}) AS q LIMIT {MOST_ROWS + 1}) AS first_rows"
    return int(connection.exec_driver_sql(counting).scalar())


def _engine(address: Address) -> Any:
    import sqlalchemy

    # Without a handler, Python would print each fault in cleaning up after the one that we report.
    logging.getLogger("sqlalchemy").addHandler(_QUIET)
    try:
        url, settings = sqlalchemy.make_url(address.url), {}
    except (sqlalchemy.exc.ArgumentError, ValueError):  # whose words may quote a part of the password
        raise InputError(BAD_URL) from None
    if address.kind == "postgresql":
        driver = url.drivername.partition("+")[2] or next(filter(find_spec, _POSTGRESQL), "psycopg")
        url = url.set(drivername=f"postgresql+{driver}")
        if (timeout := _POSTGRESQL.get(driver)) and timeout not in url.query:
            settings[timeout] = _SECONDS_TO_CONNECT
    try:
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=settings)
    except sqlalchemy.exc.NoSuchModuleError:
        raise InputError(
            f"SQLAlchemy knows no database '{url.drivername}'. Check the URL's beginning, or install that "
            "database's package for SQLAlchemy."
        ) from None
    except ImportError as error:
        package = {"psycopg": "'psycopg[binary]'", "psycopg2": "psycopg2-binary"}.get(error.name or "")
        raise InputError(
            f"The driver {error.name or url.drivername} for {address.title} is missing. "
            + (f"Install it: pip install {package}" if package else "Install it, or name another in the URL.")
        ) from None


def _table(names: Sequence[str], rows: Sequence[Any]) -> pa.Table:
    return pa.Table.from_arrays([_column(cells) for cells in zip(*rows, strict=True)], list(names))


def _column(cells: Sequence[Any]) -> Any:
    """Decimals stay text, as in a CSV file, which keeps every digit of a score or an id."""
    if not isinstance(next((cell for cell in cells if cell is not None), None), Decimal | UUID):
        try:
            return pa.array(cells)
        except (pa.ArrowException, TypeError, OverflowError):  # SQLite mixes types in a column
            pass
    return as_texts(cells)
