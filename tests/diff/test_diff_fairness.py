"""`diff` is not misled by row numbers, by the order of the files, or by the direction of the scores."""

import os
import threading

import numpy as np
import pytest
from diff_samples import orders, where
from sklearn.metrics import average_precision_score
from support import ROOT

import whichauc

ROWS = orders().drop(columns="order_id")


def numbered(frame, start=0):
    return frame.assign(id=np.arange(len(frame)) + start)


@pytest.mark.parametrize("decimals", [2, 15])
@pytest.mark.parametrize("start", [0, 1])
def test_an_id_that_only_numbers_the_rows_is_no_key(start, decimals):
    first = ROWS.round({"score": decimals})
    result = whichauc.diff(
        numbered(first), numbered(first.drop(index=range(1500, 1510)), start * (decimals > 2))
    )
    assert (result.matched_by, [(step.kind, step.rows) for step in result.steps]) == (
        "values",
        [("only_first", 10)],
    )


def test_rows_may_be_missing_from_the_start():
    result = whichauc.diff(numbered(ROWS), numbered(ROWS[10:]))
    assert [(step.kind, step.rows, step.pattern) for step in result.steps] == [
        ("only_first", 10, "all in the first 10 rows")
    ]


def test_a_row_number_that_was_kept_is_a_key():
    first = numbered(ROWS)
    relabelled = where(first, first.index % 50 == 0, label=1 - first.label)
    for second, kind in ((relabelled, "labels"), (first.assign(score=np.roll(first.score, 1)), "scores")):
        result = whichauc.diff(first, second)
        assert (result.matched_by, [step.kind for step in result.steps]) == ("key", [kind])


def test_two_samples_that_number_their_rows_are_not_matched():
    first, second = (
        numbered(orders(rows, seed).drop(columns="order_id").round({"score": 2}))
        for rows, seed in ((3000, 1), (900, 2))
    )
    assert whichauc.diff(first, second).matched_by is None


def test_the_order_of_the_files_accuses_nobody():
    files = [ROOT / "fixtures/diff" / name for name in ("offline.csv", "production.csv")]
    for pair in (files, files[::-1]):
        (advice,) = (line for line in str(whichauc.diff(*pair)).splitlines() if "alters these scores" in line)
        assert "both files" in advice and ".csv" not in advice


def test_scores_that_run_backwards_get_a_warning():
    first = orders()
    backwards = first.assign(score=1 - first.score)
    assert "--second-lower-is-positive" in str(whichauc.diff(first, backwards)).splitlines()[0]
    assert "WARNING" not in str(whichauc.diff(first, backwards, second_lower_is_positive=True))
    for command in (whichauc.thresholds, whichauc.values):
        assert "worse than guessing" in str(command(backwards)) and "WARNING" not in str(command(first))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_each_call_reads_a_named_pipe_anew(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for seed in (1, 2):
        frame = orders(300, seed)
        threading.Thread(target=pipe.write_text, args=[frame.to_csv(index=False)], daemon=True).start()
        value = whichauc.audit(pipe, cross_check=False).headline.value
        assert value == pytest.approx(average_precision_score(frame.label, frame.score))
