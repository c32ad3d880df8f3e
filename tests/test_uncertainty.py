"""Intervals against plain scikit-learn resampling loops, and the other measures of trust."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from sklearn.metrics import roc_auc_score
from support import DATA, binary, reference, simulated, trapezoid

import whichauc
from whichauc.compute import resampling
from whichauc.compute.evaluate import evaluate
from whichauc.explain.entries import entries
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition
from whichauc.review import bootstrap
from whichauc.review.fitness import signal

LOOPS = 400


def uncertainty(frame, **options):
    return whichauc.audit(frame, cross_check=False, **options).uncertainty


def stratified(labels, generator):
    strata = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate([generator.choice(rows, len(rows)) for rows in strata])


def assert_agrees(interval, draws):
    # The 2.5% point of 400 draws has a standard error of 0.13 deviations, and ours of 0.06.
    assert (interval.low, interval.high) == pytest.approx(
        np.percentile(draws, [2.5, 97.5]), abs=0.45 * np.std(draws)
    )


@pytest.mark.parametrize(
    ("expect", "metric", "weight", "decimals"),
    [
        ("step", step, None, None),
        ("trapezoid", trapezoid, None, 1),
        ("step", step, "weight", 2),
        ("roc", roc_auc_score, "weight", None),
    ],
)
def test_the_interval_agrees_with_a_loop(expect, metric, weight, decimals):
    frame, generator = simulated(rows=500, decimals=decimals), np.random.default_rng(1)
    y, s, w = frame.label.to_numpy(), frame.score.to_numpy(), frame.weight.to_numpy()
    picks = (stratified(y, generator) for _ in range(LOOPS))
    draws = [metric(y[rows], s[rows], sample_weight=w[rows] if weight else None) for rows in picks]
    interval = uncertainty(frame, expect=expect, weight=weight).interval
    assert not interval.approximate
    assert_agrees(interval, draws)


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_several_classes_agree_with_a_loop(average):
    frame, generator = reference("multiclass_skewed.csv"), np.random.default_rng(1)
    y, scores = frame.label.to_numpy(), frame.filter(like="score").to_numpy()
    picks = (stratified(y, generator) for _ in range(LOOPS))
    draws = [step(y[rows, None] == range(4), scores[rows], average=average) for rows in picks]
    expect = f"step(average={average.replace('weighted', 'support')})"
    assert_agrees(uncertainty(DATA / "multiclass_skewed.csv", expect=expect).interval, draws)


def test_copies_of_a_customer_do_not_narrow_an_interval_by_groups():
    frame = simulated(rows=400).assign(customer=range(400))
    copies = pd.concat([frame] * 9)
    widths = [
        interval.high - interval.low
        for interval in (
            uncertainty(frame).interval,
            uncertainty(copies, group="customer").interval,
            uncertainty(copies).interval,
        )
    ]
    assert widths == pytest.approx([widths[0], widths[0], widths[0] / 3], rel=0.15)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_the_shortcuts_for_large_data_are_labelled_and_barely_move_the_ends(monkeypatch, weight):
    frame = simulated(rows=3000, prevalence=0.3)
    exact = uncertainty(frame, weight=weight).interval
    monkeypatch.setattr(bootstrap, "_BLOCKS", 128)
    monkeypatch.setattr(resampling, "_UNITS", 1000)
    quick = uncertainty(frame, weight=weight).interval
    assert quick.approximate and not exact.approximate
    assert (quick.low, quick.high) == pytest.approx(
        (exact.low, exact.high), abs=0.08 * (exact.high - exact.low)
    )


def test_every_definition_gets_resamples_around_its_value():
    frame = simulated(rows=300, decimals=2)
    data = replace(
        binary(frame.label, frame.score, frame.weight), folds=frame.fold.to_numpy() % 2, fold_names=("a", "b")
    )
    for entry in entries([data], {}):
        (draws,) = bootstrap.resample(
            [(entry.definition, data)], Resampling(resamples=100), lambda *_: None
        ).values
        assert draws.min() < evaluate(entry.definition, data).value < draws.max(), entry.definition.signature


def test_the_seed_fixes_the_interval():
    frame = simulated()
    assert uncertainty(frame, seed=5).interval == uncertainty(frame, seed=5).interval
    assert uncertainty(frame, seed=5).interval.low != uncertainty(frame, seed=6).interval.low


def test_the_top_positive():
    frame = simulated(rows=200, prevalence=0.03)
    rest = frame.drop(frame[frame.label == 1].score.idxmax())
    found = uncertainty(frame)
    assert found.without_top_positive == pytest.approx(step(rest.label, rest.score))
    assert found.rests_on_top_positive and not uncertainty(simulated()).rests_on_top_positive


@pytest.mark.parametrize("top", [[1], [1, 1], [1, 0], [0, 1, 1]], ids=str)
@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize(("expect", "metric"), [("step", step), ("trapezoid", trapezoid)])
def test_the_top_positive_may_tie_with_other_rows(top, weight, expect, metric):
    tied = pd.DataFrame({"label": top, "score": 2.0, "weight": 1.5})
    frame = pd.concat([simulated(rows=200)[list(tied)], tied], ignore_index=True)
    rest = frame.drop(200 + top.index(1))
    expected = metric(rest.label, rest.score, **({"sample_weight": rest.weight} if weight else {}))
    assert uncertainty(frame, expect=expect, weight=weight).without_top_positive == pytest.approx(expected)


def test_one_positive_gets_no_interval():
    found = uncertainty(DATA / "binary_one_positive.csv")
    assert found.interval is None and "single positive" in found.reason and found.rests_on_top_positive


def test_folds_and_repeats():
    frame = pd.concat([simulated(seed).assign(repeat=seed) for seed in (0, 1)])
    values = frame.groupby(["repeat", "fold"]).apply(lambda rows: step(rows.label, rows.score))
    folds = uncertainty(frame, fold="fold", repeat="repeat").folds
    assert (folds.pooled, folds.mean, folds.spread) == pytest.approx(
        (step(frame.label, frame.score), values.mean(), values.std())
    )
    assert folds.repeat_spread == pytest.approx(values.groupby("repeat").mean().std())


def test_the_value_at_another_prevalence_equals_repeating_the_negatives():
    frame = simulated()
    production = pd.concat([frame, *[frame[frame.label == 0]] * 9])
    found = uncertainty(frame, prevalence=production.label.mean())
    assert found.value_at_production_prevalence == pytest.approx(step(production.label, production.score))


def test_counted_rows_give_the_interval_of_the_rows():
    frame = simulated(decimals=1)
    rows = binary(frame.label, frame.score)
    cells = frame.groupby(["label", "score"]).size().reset_index(name="rows")
    counted = replace(binary(cells.label, cells.score), detail="scores", counts=cells.rows.to_numpy())
    draws = [
        bootstrap.resample([(Definition(area="step"), data)], Resampling(), lambda *_: None).values
        for data in (rows, counted)
    ]
    assert draws[0] == pytest.approx(draws[1])


@pytest.mark.parametrize(
    ("positives", "apart", "expected"),
    [(150, 0, "guessing"), (150, -0.8, "backwards"), (2000, 0.15, "ranks"), (40, 1.5, "ranks"), (8, 0, None)],
)
def test_scores_that_do_not_rank_are_told_from_weak_ones(positives, apart, expected):
    labels, generator = np.arange(10 * positives) < positives, np.random.default_rng(0)
    found = [signal(binary(labels, generator.normal(apart * labels))) for _ in range(60)]
    assert found.count(expected) >= 56


def test_a_model_that_finds_a_few_positives_and_guesses_at_the_rest_ranks():
    labels, scores = np.arange(2000) < 100, np.random.default_rng(1).random(2000)
    scores[:5] = 2
    assert roc_auc_score(labels, scores) < 0.56 and signal(binary(labels, scores)) == "ranks"


def test_shuffled_rows_of_several_classes_do_no_better_than_guessing():
    frame = pd.concat([reference("multiclass_skewed.csv")] * 3)
    shuffled = frame.assign(label=np.random.default_rng(0).permutation(frame.label))
    assert [uncertainty(each, resamples=100).signal for each in (frame, shuffled)] == ["ranks", "guessing"]
