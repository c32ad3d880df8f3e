"""Two Spark DataFrames."""

import pandas as pd
import pytest
from diff_samples import four_differences, orders, steps, where
from scipy.special import logit

import whichauc
from whichauc.reconcile import spark, spark_patterns

pytestmark = pytest.mark.spark

EVERY = orders(3000).assign(weight=lambda f: 1.0 + f.index % 2)
FIRST = where(EVERY, EVERY.index % 500 == 0, order_id=None)[50:]


def test_spark_finds_what_memory_does_and_collects_no_key(session, monkeypatch):
    second = four_differences(pd.concat([EVERY[1:50], FIRST]))
    second = where(second, second["shop"] == "west", weight=3 * second["weight"])
    collected, collect = [], spark.collect
    for module in (spark, spark_patterns):
        monkeypatch.setattr(
            module, "collect", lambda frame: collected.append(collect(frame)) or collected[-1]
        )
    as_text = second.assign(order_id=second["order_id"].map("{:09.0f}".format, na_action="ignore"))
    found = steps(*map(session.createDataFrame, (FIRST, as_text)), weight="weight")
    expected = steps(FIRST, second, weight="weight")
    assert list(found) == list(expected)
    for kind, step in expected.items():
        assert (found[kind].rows, found[kind].effect) == (step.rows, pytest.approx(step.effect, abs=1e-12))
        assert found[kind].pattern == step.pattern
    assert collected and not any({"key", "about0", "about1"} & set(table.column_names) for table in collected)


def test_another_scale_moves_almost_nothing_in_spark(session):
    second = EVERY.assign(score=logit(EVERY["score"]))[:-300]
    found = steps(*map(session.createDataFrame, (EVERY[300:], second)), key=None)
    assert found["scores"].effect == pytest.approx(0, abs=1e-4)
    assert "logits" in found["scores"].pattern


def test_keys_that_do_not_overlap_in_spark(session):
    second = EVERY.assign(order_id="T" + EVERY["order_id"].astype(str))
    with pytest.raises(whichauc.InputError, match="share only 0 of 3,000 keys.*'5.*'T5"):
        whichauc.diff(*map(session.createDataFrame, (EVERY, second)))


def test_a_float32_copy_changes_no_score(session):
    first = EVERY[:600].round({"score": 4})
    second = first.astype({"score": "float32"})
    assert steps(*map(session.createDataFrame, (first, second))) == steps(first, second) == {}
