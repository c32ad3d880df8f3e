"""A source with many numbers: the points of a series, and the rounds of a training run."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from support import simulated, trapezoid

import whichauc

DAYS = [str(day.date()) for day in pd.date_range("2024-03-01", periods=20)]
FRAME = simulated(rows=4000, decimals=1)[["label", "score"]].assign(day=np.repeat(DAYS, 200))


def audit(reported, frame=FRAME, **options):
    return whichauc.audit(frame, reported, resamples=100, cross_check=False, **options)


def daily(*metrics):
    """The first metric for 12 days, and the last from then on."""
    return [
        {"value": f"{metrics[-(index >= 12)](rows.label, rows.score):.3f}", "at": day}
        for index, (day, rows) in enumerate(FRAME.groupby("day"))
    ]


def test_a_few_bad_points_do_not_hide_the_good_ones():
    points = daily(step)
    for index in (0, 10, 11):
        points[index]["value"] = "0.123"
    (source,) = audit({"a": points}).sources
    assert [number.fits for number in source.numbers] == [index not in (0, 10, 11) for index in range(20)]
    assert (source.verdict, source.stretches[0].match.name) == ("unexplained", "step")
    assert (source.stretches[1].indices, source.stretches[1].match) == ((0, 10, 11), None)
    assert "step" not in [match.name for match in source.ruled_out]


@pytest.mark.parametrize(
    ("later", "name", "slip", "verdict"),
    [
        (trapezoid, "trapezoid", None, "unexplained"),
        (lambda y, s: step(y, s > 0.5), "step", "hard-predictions", "slip"),
    ],
)
def test_a_change_of_calculation_is_dated(later, name, slip, verdict):
    (source,) = audit({"a": daily(step, later)}).sources
    first, second = source.stretches
    assert (first.indices, first.match.name, first.match.slip) == (tuple(range(12)), "step", None)
    assert (second.indices, second.match.name, second.match.slip_kind) == (tuple(range(12, 20)), name, slip)
    assert source.verdict == verdict


def test_a_point_outside_the_file_is_reported_and_not_fatal():
    result = audit({"a": [*daily(step), {"value": "0.400", "at": "2024-04-02"}]}, expect="step")
    assert result.exit_code == 0
    assert [(each.outside, each.fits) for each in result.sources[0].numbers[-2:]] == [
        (False, True),
        (True, None),
    ]
    with pytest.raises(whichauc.InputError):
        audit({"a": [{"value": "0.400", "at": "2024-04-02"}]})


def test_a_series_of_another_model_gets_no_story():
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(0, 0.15, 4000)
        theirs = FRAME.assign(score=FRAME.score + noise).groupby("day")
        points = [{"value": f"{step(rows.label, rows.score):.2f}", "at": day} for day, rows in theirs]
        (source,) = audit({"a": points}).sources
        assert source.verdict == "unexplained" and not source.is_told


def test_a_headline_that_is_the_mean_of_the_days():
    mean = np.mean([step(rows.label, rows.score) for _, rows in FRAME.groupby("day")])
    (source,) = audit({"a": f"{mean:.6f}"}).sources
    assert (source.verdict, source.matches[0].slip_kind) == ("slip", "mean-over-time")


STEP = step(FRAME.label, FRAME.score)


def history(tmp_path, **runs):
    lines = [
        f"{name},{index},{value!r}" for name, values in runs.items() for index, value in enumerate(values)
    ]
    (tmp_path / "history.csv").write_text("\n".join(["run,step,val_average_precision", *lines]))
    return tmp_path / "history.csv"


def rounds(seed, own=None):
    values = (STEP + np.random.default_rng(seed).normal(0, 0.004, 60)).tolist()
    return [STEP if index == own else value for index, value in enumerate(values)]


def test_the_round_is_found_and_other_runs_are_no_failures(tmp_path):
    result = audit(history(tmp_path, first=rounds(0), second=rounds(1, own=17)))
    (source,) = result.sources
    assert (result.exit_code, source.verdict, source.matches[0].step) == (0, "matched", 17)
    assert (source.training.matching, source.training.last, result.same_model) == (17, 59, False)
    assert ["first" in run.name for run in result.other_runs] == [True]


def test_a_review_judges_the_last_or_the_stated_round_and_names_one_that_fits(tmp_path):
    file = history(tmp_path, only=rounds(1, own=17))
    (source,) = audit(file, expect="step").sources
    assert (source.verdict, source.training.judged, source.training.matching) == ("contradicted", 59, 17)
    assert audit(file, expect="step", step=17).exit_code == 0
    assert audit(file, step="best").exit_code == 1
    with pytest.raises(whichauc.InputError, match="no step 99"):
        audit(file, step=99)


@pytest.mark.parametrize("places", [3, 4])
def test_among_many_rounds_a_lucky_fit_does_not_pass(tmp_path, places):
    for seed in range(8):
        values = [round(value, places) for value in rounds(seed)[:-1]] + [round(STEP - 0.02, places)]
        assert audit(history(tmp_path, only=values)).exit_code != 0


def test_a_round_that_fits_by_luck_is_only_mentioned(tmp_path):
    values = [round(STEP + (index - 150) / 10_000, 3) for index in range(400)]
    (source,) = audit(history(tmp_path, only=values)).sources
    assert source.training.matching is None and values[source.training.possible] == round(STEP, 3)


def test_a_window_gets_no_placeholder_from_days_without_positives():
    frame = FRAME.assign(label=FRAME.label * (FRAME.day != DAYS[9]))
    windows = {
        day: frame[frame.day.isin(DAYS[index - 6 : index + 1])] for index, day in enumerate(DAYS) if index > 5
    }
    points = [{"value": f"{step(rows.label, rows.score):.4f}", "at": day} for day, rows in windows.items()]
    (source,) = audit({"a": points}, frame).sources
    assert (source.verdict, source.matches[0].name) == ("other_rows", "step")
