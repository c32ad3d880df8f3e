"""Starting Spark for a Parquet path, and getting at a Spark DataFrame's columns."""

import os
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from whichauc.errors import InputError
from whichauc.model.moments import zone_of
from whichauc.tables import parquet
from whichauc.tables.files import InputFile, reading
from whichauc.text import tidy


def is_spark_frame(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.sql") and hasattr(source, "sparkSession")


@contextmanager
def opened_in_spark(source: InputFile) -> Iterator[Any]:
    if source.is_pipe or not source.path or not parquet.is_parquet(source):
        raise InputError(f"--engine spark reads Parquet from disk, which {source.name} is not.")
    parquet.ParquetParts(source)  # damaged or mismatched parts get the same message as without Spark
    # Spark reads a path as a pattern.
    path = "".join(("\\" if char in "*?[]{}" else "") + char for char in source.path.resolve().as_posix())
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # PySpark's, about pandas
        session = _session()
        from py4j.protocol import Py4JError  # type: ignore[import-untyped]
        from pyspark.errors import PySparkException

        with reading(f"{source.name} in Spark", PySparkException, Py4JError):
            yield session.read.parquet(f"file:///{path.lstrip('/')}")


def _session() -> Any:
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise InputError(
            "--engine spark needs PySpark. Install whichauc with its extra: whichauc[spark]."
        ) from None
    if active := SparkSession.getActiveSession():
        return active
    if any(name in os.environ for name in ("SPARK_REMOTE", "SPARK_CONF_DIR", "PYSPARK_GATEWAY_PORT")):
        return SparkSession.builder.getOrCreate()
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        raise InputError("--engine spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.master": "local[*]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.sources.partitionColumnTypeInference.enabled": "false",  # store=007 is not store=7
        "spark.log.level": "ERROR",
    }
    try:
        return SparkSession.builder.appName("whichauc").config(map=settings).getOrCreate()
    except RuntimeError as error:
        raise InputError(f"Spark did not start; it needs Java 17 or later. {error}") from None


def column(frame: Any, name: str) -> Any:
    """A vector comes as an array."""
    found = frame[f"`{name.replace('`', '``')}`"]
    if type(frame.schema[name].dataType).__name__ != "VectorUDT":
        return found
    from pyspark.ml.functions import vector_to_array

    return vector_to_array(found)


def plain_columns(frame: Any, is_wanted: Callable[[str], bool]) -> Any:
    """The frame without the vectors of features that a pipeline leaves in it."""
    kept = [f.name for f in frame.schema if is_wanted(f.name) or type(f.dataType).__name__ != "VectorUDT"]
    if len(set(kept)) < len(kept):
        raise InputError("The Spark DataFrame has several columns of one name. Rename all but one.")
    return frame.select([column(frame, name).alias(name) for name in kept])


def stored_zones(source: InputFile) -> dict[str, str | None]:
    """Those of a Parquet file's timestamps. Spark forgets them, and shows all in its session's zone."""
    with parquet.ParquetParts(source).parts[0].open() as file:
        return {tidy(f.name): f.type.tz for f in file.schema_arrow if pa.types.is_timestamp(f.type)}


def collect(frame: Any) -> pa.Table:
    """With timestamps in the session's zone, as Spark shows them."""
    name = frame.sparkSession.conf.get("spark.sql.session.timeZone")
    zoned = [name for name, kind in frame.dtypes if kind == "timestamp"]
    if zoned:
        from pyspark.sql import functions

        frame = frame.withColumns({own: functions.unix_micros(column(frame, own)) for own in zoned})
    if hasattr(type(frame), "toArrow"):  # since Spark 4
        table = frame.toArrow()
    else:
        table = pa.Table.from_pandas(frame.toPandas(), preserve_index=False)
    return in_zones(
        table, dict.fromkeys(zoned, str(zone_of(name)).removeprefix("UTC") or "UTC") if zoned else {}
    )


def in_zones(table: pa.Table, zones: Mapping[str, str | None]) -> pa.Table:
    """The same moments. No zone gives them as in UTC."""
    for index, name in enumerate(table.column_names):
        if name in zones:
            cells = table[index]
            if pa.types.is_timestamp(cells.type):  # in nanoseconds, if they came through pandas
                cells = cells.cast(pa.timestamp("us", cells.type.tz))
            cells = cells.cast(pa.int64()).cast(pa.timestamp("us", zones[name]))
            table = table.set_column(index, name, cells)
    return table


def as_double(frame: Any, cells: Any) -> Any:
    """Through text, a float shown as 0.7 is 0.7, as in memory."""
    return (cells.cast("string") if frame.select(cells).dtypes[0][1] == "float" else cells).cast("double")


def is_number_type(kind: str) -> bool:
    return kind.endswith("int") or kind.startswith(("double", "float", "decimal"))


def named(frame: Any, name: str) -> Any:
    """A column, or an element of a vector, by the name that a result gives it."""
    titles = {tidy(title): title for title in frame.columns}
    if name in titles:
        return column(frame, titles[name])
    vector, _, index = name.rstrip("]").rpartition("[")
    return column(frame, titles[vector])[int(index)]
