"""Fixtures that several folders of tests share."""

import gc
import os
import sys

import postgres_server
import pytest


def pytest_collection_modifyitems(items):
    """Spark's tests come first, so that one worker has them all, and only one JVM warms up."""
    items.sort(key=lambda item: "session" not in item.fixturenames)


def pytest_collection_finish():
    # The collector would otherwise go through the libraries and every collected test, again and again.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def session(tmp_path_factory):
    """Real Spark, on this machine alone."""
    pyspark_sql = pytest.importorskip("pyspark.sql")
    settings = {
        "spark.master": "local[2]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        # The tests' jobs are too short for the JVM's second compiler to pay.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        # Nor does compiling whole stages.
        "spark.sql.codegen.wholeStage": "false",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with pyspark_sql.SparkSession.builder.config(map=settings).getOrCreate() as started:
            yield started


@pytest.fixture(scope="session")
def postgres():
    if not (programs := postgres_server.installed()):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs PostgreSQL")
    with postgres_server.started(programs) as run:
        yield run
