"""Real Spark, on this machine alone."""

import numpy as np
import pytest
from input_samples import assert_counts_match, monitoring_frame, read, refusal
from rule_samples import check_groups, loaded, orders, random_rules, summary, with_times

import whichauc
from whichauc.model.config import DataOptions, PointRule
from whichauc.model.rows import RowRule
from whichauc.predictions.counting import spark as spark_input
from whichauc.predictions.load import load
from whichauc.predictions.request import Request
from whichauc.review.thresholds import ThresholdTable, operating_point

pyspark_sql = pytest.importorskip("pyspark.sql")
pytestmark = pytest.mark.spark

FRAME = monitoring_frame(6000)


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


@pytest.mark.parametrize(("form", "most"), [("zoned", 100_000), ("typed", 1900), ("epoch", 1900)])
def test_random_rules_select_the_rows_of_memory(session, tmp_path, monkeypatch, form, most):
    monkeypatch.setattr(spark_input, "MAX_TOTALS", most)
    frame = with_times(orders(2000), form).assign(weight=np.arange(2000) % 3)
    frame["label"] = frame.label.where(frame.index % 40 > 0)
    frame["score"] += np.arange(2000) / 1e6
    frame.to_parquet(tmp_path / "p.parquet", coerce_timestamps="us")
    options = {"weight": "weight", "drop_missing": True, "where": "at>=2024-02-26 07:00"}
    rules = list(random_rules(30 if form == "zoned" else 3, seed=len(form), by_position=False))
    held, counted = loaded(frame, **options), loaded(tmp_path / "p.parquet", rules, engine="spark", **options)
    assert counted.evaluation.detail == ("scores" if form == "zoned" else "cells")
    assert [summary(counted, rule) for rule in rules] == [summary(held, rule) for rule in rules]
    assert counted.chosen_rows(rules[0]) == held.chosen_rows(rules[0])


def test_grouped_counts_and_a_capacity(session, tmp_path, monkeypatch):
    monkeypatch.setattr(spark_input, "MAX_TOTALS", 1000)
    frame = FRAME[["label", "score", "region"]].assign(at=with_times(orders(6000), "zoned")["at"])
    frame.to_parquet(tmp_path / "p.parquet", coerce_timestamps="us")
    options, point = DataOptions(engine="spark", timezone="America/New_York"), PointRule(capacity=2000)
    counted, held = (
        load(tmp_path / "p.parquet", Request(options, point=point)),
        loaded(frame, timezone=options.timezone),
    )
    assert counted.evaluation.detail == "cells"
    assert check_groups(counted, held) == [("region", "at")]
    one, other = (
        operating_point(ThresholdTable.of(each.evaluation), point).selected for each in (counted, held)
    )
    assert (one.threshold, one.tp, one.fp) == (other.threshold, other.tp, other.fp)


def test_a_frames_days_are_those_of_its_session(session):
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        frame = session.createDataFrame(FRAME.assign(time=FRAME.time.dt.tz_localize("UTC")))
        first_day = RowRule(where="time=2024-03-01")
        counts = [read(frame, engine=engine).select(first_day).rows for engine in ("auto", "memory")]
    finally:
        session.conf.set("spark.sql.session.timeZone", "UTC")
    assert counts == [15 * 60, 15 * 60]
