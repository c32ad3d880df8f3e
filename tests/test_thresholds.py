"""Threshold tables against scikit-learn's counts, and each rule against brute force."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, fbeta_score, precision_score, recall_score
from support import DATA, run, simulated

import whichauc

FRAME = simulated(rows=300, decimals=1)
CUTS = np.unique(FRAME.score)[::-1]


def chosen(frame=FRAME, **rule):
    return whichauc.thresholds(frame, cross_check=False, **rule)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_table_has_scikit_learns_counts(tmp_path, weighted):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    out = run(
        "thresholds", tmp_path / "a.csv", "--beta", 2, "--csv", "-", *["--weight", "weight"] * weighted
    ).out
    table, weights = pd.read_csv(io.StringIO(out)), {"sample_weight": FRAME.weight if weighted else None}
    assert list(table.threshold) == list(CUTS)
    for row in table.itertuples():
        arguments = (FRAME.label, FRAME.score >= row.threshold)
        assert [row.tn, row.fp, row.fn, row.tp] == pytest.approx(
            confusion_matrix(*arguments, **weights).ravel()
        )
        assert row.f_beta == pytest.approx(fbeta_score(*arguments, beta=2, **weights))
        assert row.specificity == pytest.approx(recall_score(*arguments, pos_label=0, **weights))


@pytest.mark.parametrize(
    ("rule", "goal"),
    [
        ({}, lambda y, flagged: fbeta_score(y, flagged, beta=1)),
        ({"beta": 3}, lambda y, flagged: fbeta_score(y, flagged, beta=3)),
        (
            {"min_precision": 0.5},
            lambda y, flagged: recall_score(y, flagged) * (precision_score(y, flagged) >= 0.5),
        ),
        (
            {"min_recall": 0.8},
            lambda y, flagged: precision_score(y, flagged) * (recall_score(y, flagged) >= 0.8),
        ),
        (
            {"cost_fp": 1, "cost_fn": 7},
            lambda y, flagged: -(flagged & (y == 0)).sum() - 7 * (~flagged & (y == 1)).sum(),
        ),
        (
            {"precision_weight": 0.6},
            lambda y, flagged: 0.6 * precision_score(y, flagged) + 0.4 * recall_score(y, flagged),
        ),
        ({"capacity": 50}, lambda y, flagged: flagged.sum() * (flagged.sum() <= 50)),
        ({"capacity": 500, "volume": 1500}, lambda y, flagged: flagged.sum() * (flagged.sum() <= 100)),
    ],
)
def test_each_rule_picks_the_best_threshold(rule, goal):
    assert chosen(**rule).selected.threshold == max(
        CUTS, key=lambda cut: goal(FRAME.label, FRAME.score >= cut)
    )


def test_a_fixed_threshold_includes_its_own_score_in_either_direction():
    expected = ((FRAME.score >= 0.3) & (FRAME.label == 1)).sum()
    assert chosen(threshold=0.3).selected.tp == expected
    flipped = chosen(FRAME.assign(score=-FRAME.score), threshold=-0.3, lower_is_positive=True)
    assert (flipped.selected.tp, flipped.selected.threshold) == (expected, -0.3)


def test_a_tie_never_goes_over_capacity():
    result = chosen(DATA / "binary_cancer_knn.csv", capacity=100)
    assert [point.tp + point.fp for point in (result.selected, result.next_larger)] == [99, 145]
    assert "99 and 145" in str(result)
    nobody = chosen(DATA / "binary_cancer_knn.csv", capacity=50).selected
    assert (nobody.threshold, nobody.tp, nobody.fp, nobody.precision) == (None, 0, 0, None)


def test_a_rule_that_cannot_be_met_fails():
    ran = run("thresholds", DATA / "binary_cancer_knn.csv", "--min-precision", 0.999, "--json", "-")
    assert (ran.code, ran.json["met"]) == (1, False)
