"""Files that real trackers wrote in less usual circumstances. The values are those that they logged."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from reported_samples import SAMPLES, read
from support import simulated

import whichauc

QUIRKS = SAMPLES / "quirks"


def audit(predictions, reported, **options):
    return whichauc.audit(
        QUIRKS / f"{predictions}.csv", QUIRKS / reported, cross_check=False, resamples=100, **options
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("mlflow") / "mlflow.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((QUIRKS / "mlflow.sql").read_text())
    return path


@pytest.mark.parametrize(
    ("run", "name", "aside"),
    [("datasets", "datasets pr_auc test", []), ("models", "models pr_auc lgb", [0.5513377123])],
)
def test_values_at_one_step_are_split_by_dataset_or_model(store, run, name, aside):
    result = audit("lightgbm", store, run=run)
    (source,) = result.sources
    assert result and (source.name, source.numbers[0].value) == (name, pytest.approx(0.70405741))
    assert [each.last for each in result.other_runs] == aside and "0.94261" not in str(result)


def test_values_without_steps_are_counted_and_the_last_is_displayed(store):
    result = audit("lightgbm", store, run="nostep")
    training = result.sources[0].training
    assert (training.matching, training.last, training.by_position) == (13, 23, True)
    assert "display the last round, 0.69995" in str(result) and "is right" not in str(result)
    assert audit("lightgbm", store, run="nostep", step=13, expect="step")


@pytest.mark.parametrize("later", [[], [(3, 0.61)]])
def test_a_value_that_another_replaced_at_its_step_is_not_called_right(later):
    points = pd.DataFrame(
        [(1, 0.5123), (2, 0.704057410213928), (2, 0.55134), *later], columns=["step", "pr_auc"]
    )
    result = whichauc.audit(QUIRKS / "lightgbm.csv", points, cross_check=False, resamples=100)
    assert result.sources[0].training.overwritten and "is right" not in str(result)
    assert "an earlier value at round 2 gives 0.70406" in str(result)


def test_an_infinity_does_not_cost_the_series(store):
    assert audit("lightgbm", store, run="inf").sources[0].training.matching == 13


def test_steps_that_a_restart_purged_are_left():
    training = audit("lightgbm", "purged").sources[0].training
    assert (training.last, training.matching, training.values[-1]) == (14, 14, pytest.approx(0.704057))


@pytest.mark.parametrize(
    ("predictions", "log", "name"),
    [
        ("xgboost", "dtrain.log", "dvalid-aucpr"),
        ("lightgbm", "set-names.log", "hold out's average_precision"),
    ],
)
def test_a_training_set_is_set_aside_under_its_own_name(predictions, log, name):
    result = audit(predictions, log)
    assert result and [source.name for source in result.sources] == [name]


@pytest.mark.parametrize("file", ["cv.csv", "cv.json"])
def test_lightgbms_cross_validation_is_one_history(file):
    (claim,) = read(QUIRKS / file).claims
    assert (len(claim.history.steps), claim.history.values[0]) == (12, 0.5087170876280952)


def test_a_position_in_catboosts_list_is_not_called_a_round():
    said = str(audit("catboost", "metric-period.json"))
    assert "Report entry 6" in said and "round 6" not in said


def test_a_log_that_skips_rounds_is_asked_for_all_of_them():
    result = audit("xgboost", "every-tenth.log")
    assert result.sources[0].ask_for[0] == "every_round" and "a log of every round" in str(result)
    assert audit("xgboost", "dtrain.log").sources[0].training.matching == 11


@pytest.mark.parametrize("file", ["gauge-nan.json", "promtool.json"])
def test_a_new_gauge_and_promtools_answer_are_one_number(file):
    (claim,) = read(QUIRKS / file, [*simulated().columns, "created_at"]).claims
    assert [(number.value, number.at) for number in claim.numbers] == [("0.6018897310885026", None)]
