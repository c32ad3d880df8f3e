"""Paired comparison of models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from support import reference, run, simulated, trapezoid

import whichauc


def compare(frame, models, **options):
    return whichauc.compare(frame, models, cross_check=False, **options)


def models_of(strengths, seed=0, rows=600):
    generator = np.random.default_rng(seed)
    labels, shared = np.arange(rows) < rows // 5, generator.normal(size=rows)
    scores = {
        f"m{i}": strength * labels + shared + generator.normal(size=rows) / 2
        for i, strength in enumerate(strengths)
    }
    return pd.DataFrame({"label": labels.astype(int), **scores})


def test_five_weighted_rows(tmp_path):
    frame = pd.DataFrame(
        {
            "label": [1, 0, 1, 0, 1],
            "A": [0.95, 0.82, 0.78, 0.43, 0.67],
            "B": [0.88, 0.61, 0.83, 0.55, 0.72],
            "w": [1, 1, 2, 1, 1],
        }
    )
    frame.to_csv(tmp_path / "five.csv", index=False)
    result = run(
        "compare", tmp_path / "five.csv", "--model", "A", "--model", "B", "--weight", "w", "--json", "-"
    ).json
    first, second = result["models"]
    assert (first["value"], second["value"]) == pytest.approx(((1 + 2 * 3 / 4 + 4 / 5) / 4, 1))
    assert (first["unweighted_step"], first["lift"]) == pytest.approx(
        ((1 + 2 / 3 + 3 / 4) / 3, 0.825 / (4 / 6))
    )
    assert first["trapezoid"] == pytest.approx(trapezoid(frame.label, frame.A, frame.w))
    assert (first["best"]["threshold"], first["best"]["f_beta"], second["rank"]) == pytest.approx(
        (0.67, 8 / 9, 1)
    )
    assert result["differences"][0]["verdict"] == "cannot_tell"


def test_verdicts():
    result = compare(models_of([1.5, 2.5, 0.5, 1.5]), ["m*"])
    assert [found.verdict for found in result.differences] == ["better", "worse", "cannot_tell"]
    assert result.differences[2].positives_needed > 120


def test_the_paired_interval_agrees_with_a_loop():
    frame, generator = models_of([1.5, 1.7]), np.random.default_rng(1)
    y, first, second = frame.to_numpy().T
    picks = (
        np.append(generator.integers(120, size=120), generator.integers(120, 600, size=480))
        for _ in range(400)
    )
    draws = [step(y[rows], second[rows]) - step(y[rows], first[rows]) for rows in picks]
    (found,) = compare(frame, ["m0", "m1"]).differences
    assert (found.low, found.high) == pytest.approx(
        np.percentile(draws, [2.5, 97.5]), abs=0.45 * np.std(draws)
    )


def test_more_candidates_widen_each_interval():
    frame = models_of([1.5] * 12)
    alone, among = (compare(frame, models).differences[0] for models in (["m0", "m1"], ["m*"]))
    assert among.high - among.low > 1.25 * (alone.high - alone.low)


def test_breaking_ties_is_not_a_gain():
    frame, found = reference("binary_cancer_knn.csv"), []
    for seed in range(40):
        frame["noisy"] = frame.score + 1e-6 * np.random.default_rng(seed).random(len(frame))
        found += compare(frame, ["score", "noisy"], resamples=500).differences
    assert np.mean([each.value for each in found]) > 0.02
    assert sum(each.verdict == "better" for each in found) <= 2
    assert sum(each.only_ties for each in found) >= 28


def test_a_winner_that_depends_on_the_definition_is_pointed_out():
    frame = simulated().assign(
        coarse=lambda rows: (rows.score > 0.4) * 0.5 + 0.1, weak=lambda rows: rows.score + rows.weight / 5
    )
    assert step(frame.label, frame.weak) > step(frame.label, frame.coarse)
    assert trapezoid(frame.label, frame.weak) < trapezoid(frame.label, frame.coarse)
    result = compare(frame, ["weak", "coarse"])
    assert result.ranking_depends_on_definition
    assert "winner depends on" in str(result)


def test_several_classes():
    frame = reference("multiclass_skewed.csv")
    scores = frame.filter(like="score").to_numpy()
    blurred = scores + np.random.default_rng(0).random(scores.shape)
    frame = frame.assign(**{f"old_{i}": blurred[:, i] for i in range(4)})
    (found,) = compare(frame, ["old_*", "score_*"]).differences
    onehot = frame.label.to_numpy()[:, None] == range(4)
    assert (found.value, found.verdict) == (
        pytest.approx(step(onehot, scores) - step(onehot, blurred)),
        "better",
    )


def test_identical_models_cannot_be_told_apart():
    (found,) = compare(simulated().assign(copy=lambda rows: rows.score), ["score", "copy"]).differences
    assert (found.value, found.low, found.high, found.verdict, found.positives_needed) == (
        0,
        0,
        0,
        "cannot_tell",
        None,
    )


def test_totals_are_paired_like_their_rows():
    rows = models_of([1.5, 1.9], rows=2000).round(1)
    totals = (
        rows.groupby(["m0", "m1"])
        .label.agg(positives="sum", negatives=lambda y: (y == 0).sum())
        .reset_index()
    )
    (by_rows,), (by_totals,) = (compare(frame, ["m0", "m1"]).differences for frame in (rows, totals))
    width = by_rows.high - by_rows.low
    assert (by_totals.low, by_totals.high) == pytest.approx((by_rows.low, by_rows.high), abs=0.1 * width)


def test_segments_that_differ_only_by_leading_zeros_stay_apart():
    frame = simulated().assign(other=lambda rows: rows.score.round(1), store=["007", "7", "12"] * 300)
    result = whichauc.compare(frame, ["score", "other"], by=["store"], resamples=100, cross_check=False)
    assert {each.name: each.rows for each in result.segments} == {"007": 300, "7": 300, "12": 300}
