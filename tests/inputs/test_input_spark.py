"""Real Spark, on this machine alone."""

import sys

import numpy as np
import pytest
from input_samples import assert_counts_match, monitoring_frame, read, refusal

import whichauc
from whichauc.model.rows import RowRule
from whichauc.predictions import spark as spark_input

pyspark_sql = pytest.importorskip("pyspark.sql")
pytestmark = pytest.mark.spark

FRAME = monitoring_frame(6000)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    settings = {
        "spark.master": "local[2]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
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


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "p [1].parquet"
    FRAME.to_parquet(path, coerce_timestamps="us")
    return path


@pytest.fixture(params=["scores", "cells"])
def detail(request, monkeypatch):
    monkeypatch.setattr(spark_input, "MAX_TOTALS", 100 if request.param == "cells" else 100_000)
    return request.param


def test_spark_gives_the_values_of_the_rows(session, path, detail):
    north, day = {"region": "NORTH"}, {"time": "2024-03-02"}
    dataset = read(path, engine="spark", weight="weight", fold="fold", selections=[north, day])
    assert (dataset.population.read_as, dataset.evaluation.detail) == ("spark", detail)
    assert_counts_match(dataset.evaluation, FRAME)
    assert_counts_match(dataset.select(RowRule(where=north)), FRAME[FRAME.region == "north"])
    assert_counts_match(dataset.select(RowRule(where=day)), FRAME[FRAME.time.dt.day == 2])
    assert dataset.share_rows(RowRule(where=north), RowRule(where=day))
    if detail == "cells":
        assert dataset.evaluation.distinct[1].sum() == FRAME.score.nunique()


def test_sparks_own_area_is_recognised(session, detail):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.ml.functions import array_to_vector

    rows = session.createDataFrame(FRAME[["label", "score"]]).coalesce(1)
    pair = pyspark_sql.functions.array(1 - rows.score, rows.score)
    frame = rows.select("label", array_to_vector(pair).alias("probability"))
    area = BinaryClassificationEvaluator(rawPredictionCol="probability", metricName="areaUnderPR").evaluate(
        frame
    )
    matches = whichauc.audit(frame, {"spark": f"{area:.8f}"}).sources[0].matches
    assert any("spark" in library.lower() for match in matches for library in match.libraries)


def test_faults_are_found_in_spark(session, detail):
    frame = FRAME[["label", "score", "weight"]].assign(score=FRAME.score.where(FRAME.index < 5990, np.nan))
    rows = session.createDataFrame(frame)
    assert "'score' has 10 missing values" in refusal(rows)
    assert "engine='memory'" in refusal(rows, group="weight")
    assert_counts_match(read(rows, drop_missing=True, lower_is_positive=True).evaluation, frame.dropna(), -1)
