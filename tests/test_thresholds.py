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
    with pytest.raises(whichauc.InputError, match="no negatives"):
        chosen(FRAME.assign(label=1), min_precision=0.9)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(
    "scores",
    [
        np.random.default_rng(0).normal(size=300),
        1 - np.geomspace(1e-16, 1e-3, 300),
        np.geomspace(1e-30, 1e20, 300),
        FRAME.score.to_numpy(),
    ],
)
def test_every_threshold_that_is_shown_flags_exactly_its_rows(scores, lower):
    result = chosen(FRAME.assign(score=scores), lower_is_positive=lower)
    (curve,) = result.curves
    shown = [(point.cutoff, point.tp + point.fp) for point in (result.selected, *result.table)]
    shown += zip(curve.cutoff, np.add(curve.tp, curve.fp), strict=True)
    for text, flagged in shown:
        assert (scores <= float(text) if lower else scores >= float(text)).sum() == flagged


def test_a_threshold_is_shown_as_briefly_as_it_can_be():
    frame = pd.DataFrame({"label": [1, 1, 0, 0], "score": [0.99999987, 0.9999421, 0.731, 0.72]})
    assert [point.cutoff for point in chosen(frame).table] == ["0.99999", "0.9", "0.73", "0.7"]
    assert chosen(frame, threshold=0.7254321).selected.cutoff == "0.7254321"


def test_a_threshold_flags_the_float32_scores_that_read_the_same(tmp_path):
    frame = pd.DataFrame({"label": [1, 1, 0, 1, 0], "score": np.float32([0.9, 0.7, 0.7, 0.7, 0.1])})
    frame.to_parquet(tmp_path / "p.parquet")
    for source, engine in (
        (frame, "auto"),
        (tmp_path / "p.parquet", "memory"),
        (tmp_path / "p.parquet", "stream"),
    ):
        point = chosen(source, threshold=0.7, engine=engine).selected
        assert (point.tp, point.fp) == (3, 1)


@pytest.mark.parametrize(
    "rule",
    [
        {"beta": 2},
        {"threshold": -1e-7},
        {"min_precision": 0.5},
        {"min_recall": 0.8},
        {"cost_fp": 1.5, "cost_fn": 7},
        {"precision_weight": 0.6},
        {"capacity": 1500, "volume": 20000},
    ],
)
def test_a_point_stored_with_its_rule_in_words_gets_the_facts(rule):
    result = chosen(**rule)
    facts = {"kind", "target", "cost_fp", "cost_fn"}
    stored = type(result).model_validate(result.model_dump(exclude=facts))
    assert stored.model_dump(include=facts) == result.model_dump(include=facts)
