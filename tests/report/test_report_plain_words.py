"""What a reader without statistics takes from the first screen has to be true."""

import numpy as np
import pandas as pd
import pytest
from report_cases import FIXTURES, QUICK, ROWS, SHOWN, audit, frame, step, trapezoid
from sklearn.metrics import average_precision_score
from test_report_first_screen import answer, row

import whichauc
from whichauc.render import pages


def test_figures_that_differ_by_agreement_are_not_called_equal():
    found = whichauc.audit(FIXTURES / "interleaved/audit.toml", **QUICK)
    assert answer(found, "matter").short == "No, it is agreed"
    assert "auc(recall, precision) has its own agreed formula" in answer(found, "Why").text


def test_a_gap_is_given_in_the_unit_of_its_source():
    found = audit({"monitoring": f"{float(SHOWN['trapezoid']):.1%}"})
    assert "shows 61.1% instead of 51.8%" in answer(found, "matter").text
    assert answer(found, "matter").text.endswith(
        "9.3 points, is larger than the margin of error (±7.5 points)."
    )


def test_one_day_is_held_against_its_own_margin_of_error():
    rows = frame(20_000)
    day = rows[rows.day == "2024-03-10"]
    labels, scores = day.label.to_numpy(), day.score.to_numpy()
    draws = np.random.default_rng(0).integers(len(day), size=(200, len(day)))
    margin = 1.96 * np.std([average_precision_score(labels[each], scores[each]) for each in draws])
    for share, matters in ((0.6, "No"), (1.5, "Yes")):
        shown = {"value": f"{float(step(day)) + share * margin:.6f}", "where": {"day": "2024-03-10"}}
        found = audit({"mail": [shown]}, rows)
        span = found.uncertainty.interval
        assert (span.high - span.low) / 2 < 0.6 * margin
        assert found.sources[0].numbers[0].noise == pytest.approx(margin, rel=0.2)
        assert answer(found, "matter").short == matters


@pytest.mark.parametrize(
    "rows",
    [
        ROWS.assign(score=1 - ROWS.score),
        pd.concat([ROWS, ROWS[:300]]).rename(columns={"customer": "customer_id"}),
    ],
    ids=["backward scores", "repeated ids"],
)
def test_a_source_that_undoes_a_fault_of_the_file_is_not_told_to_fix_itself(rows):
    found = row(audit({"slide": SHOWN["step"]}, rows))
    assert found.label == "Check the file" and "fix it" not in found.action.text


def test_a_number_printed_in_full_is_shortened_unless_its_tail_is_the_difference():
    assert row(audit({"log": trapezoid(ROWS, 16)})).shown == ["0.61107306…"]
    off = f"{float(step(ROWS, 16)) + 3e-10:.16f}"
    assert row(audit({"log": off}, expect="step")).shown == [off]


def test_a_count_that_fits_other_rows_asks_for_the_export():
    found = row(audit({"slide": {"value": "0.412345", "rows": str((ROWS.region == "north").sum())}}))
    assert 'That count fits the rows with region "north"' in found.notes[-1]
    assert found.action.command == "whichauc diff OURS.csv THEIRS.csv"


def test_a_code_check_says_in_plain_words_whether_to_rely_on_the_code():
    found = whichauc.identify(str(FIXTURES / "identify/monitoring.sql"), max_rows=1000)
    assert pages.of(found).headline == "This code does not always give the right number."
    assert f"right in {found.agreed} of {found.trials} trials" in answer(found, "rely").text
    assert "equal scores" in answer(found, "Why").text


def test_the_number_of_a_compared_model_is_no_mistake():
    found = audit({"slide": step(ROWS.assign(score=ROWS.candidate))}, models=["score", "candidate"])
    assert row(found).label == "Other model" and "mistake" not in pages.of(found).headline
    assert row(found).action.command == 'where = { model = "candidate" }'


def test_a_run_that_fails_on_a_small_gap_says_why():
    found = audit({"slide": f"{float(SHOWN['step']) + 0.0011:.4f}"})
    assert found.exit_code == 1 and "still fails on slide" in str(found) and "--tolerance" in str(found)
