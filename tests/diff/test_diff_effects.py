"""Counts are exact, and effects are the mean over every order."""

import numpy as np
import pandas as pd
import pytest
from diff_samples import average_precision, counts, four_differences, mean_over_orders, orders, steps, where
from scipy.special import logit
from sklearn.metrics import average_precision_score, roc_auc_score
from support import trapezoid

import whichauc

FIRST = orders(1200)


def test_effects_worked_out_on_paper():
    # + - + gives 5/6. Without row 2 it is 1, with row 1 negative 1/3, and with both 1/2.
    first = pd.DataFrame({"order_id": [1, 2, 3], "label": [1, 0, 1], "score": [0.9, 0.8, 0.7]})
    second = pd.DataFrame({"order_id": [3, 1], "label": [1, 0], "score": [0.7, 0.9]})
    found = steps(first, second)
    assert found["only_first"].effect == pytest.approx(1 / 6)
    assert found["labels"].effect == pytest.approx(-1 / 2)


@pytest.mark.parametrize(
    ("expect", "measure"),
    [
        ("step", average_precision),
        ("trapezoid", lambda f: trapezoid(f["label"], f["score"], f["weight"])),
        ("roc", lambda f: roc_auc_score(f["label"], f["score"], sample_weight=f["weight"])),
    ],
)
def test_six_kinds_at_once_get_their_mean_over_all_orders(expect, measure):
    every = FIRST.assign(weight=1.0 + FIRST.index % 3)
    first = every[100:]
    moves = {
        "labels": lambda f: where(f, f.index.isin(range(100, 160)), label=1 - f["label"]),
        "scores": lambda f: where(f, f.index.isin(range(140, 400)), score=f["score"] / 2),
        "weights": lambda f: where(f, f.index.isin(range(350, 500)), weight=7.0),
        "only_first": lambda f: f.drop(range(500, 590)),
        "only_second": lambda f: pd.concat([f, every[:100]]),
        "duplicates": lambda f: pd.concat([f, every[600:670], every[600:610]]),
    }
    second = first
    for move in moves.values():
        second = move(second)
    found = steps(first, second.sample(frac=1, random_state=1), weight="weight", expect=expect)
    assert [found[kind].rows for kind in moves] == [60, 260, 150, 90, 100, 80]
    assert {kind: step.effect for kind, step in found.items()} == pytest.approx(
        mean_over_orders(first, moves, measure), abs=1e-12
    )


def test_swapping_the_files_turns_every_effect_round():
    second = four_differences(FIRST)
    there, back = steps(FIRST, second), steps(second, FIRST)
    back["only_first"] = back.pop("only_second")
    assert {kind: -step.effect for kind, step in back.items()} == pytest.approx(
        {kind: step.effect for kind, step in there.items()}
    )
    assert back["duplicates"].rows_in_first == 80


@pytest.mark.parametrize("transform", [logit, lambda s: 1000 * s, lambda s: s**3 + s / 9 - 5])
def test_another_scale_moves_nothing(transform):
    first, second = FIRST[100:], FIRST[:-150]
    plain, scaled = steps(first, second), steps(first, second.assign(score=transform(second["score"])))
    assert scaled.pop("scores").effect == pytest.approx(0, abs=1e-12)
    for kind, step in plain.items():
        assert scaled[kind].effect == pytest.approx(step.effect, abs=1e-3)


def test_another_model_on_another_scale_gives_no_effects_that_cancel():
    noisy = logit(FIRST["score"]) + np.random.default_rng(1).normal(0, 0.2, len(FIRST))
    found = steps(FIRST[100:], FIRST.assign(score=100 * noisy)[:-150])
    assert max(abs(step.effect) for step in found.values()) < 0.03


def test_weights_on_another_scale_move_nothing():
    every = FIRST.assign(weight=1.0 + FIRST.index % 3)
    found = steps(every[100:], every.assign(weight=every["weight"] / 1000)[:-100], weight="weight")
    assert found["weights"].effect == pytest.approx(0, abs=1e-12)
    assert found["weights"].pattern == "all rows: multiplied by 0.001"


def test_weights_on_one_side_only():
    second = FIRST.assign(weight=1.0 + FIRST["label"])
    (step,) = steps(FIRST, second, second_weight="weight").values()
    assert (step.kind, step.rows) == ("weights", FIRST["label"].sum())
    assert step.effect == pytest.approx(average_precision(second) - average_precision(FIRST))


def test_several_classes_in_another_order():
    random = np.random.default_rng(2)
    scores = pd.DataFrame(random.dirichlet([1, 1, 1], 400), columns=["score_a", "score_b", "score_c"])
    first = scores.assign(order_id=range(400), label=[random.choice(list("abc"), p=p) for p in scores.values])
    moves = {"labels": lambda f: where(f, f["order_id"] < 30, label="a"), "only_first": lambda f: f[:-40]}
    second = moves["only_first"](moves["labels"](first))
    found = steps(first, second[second.columns[::-1]])

    def macro(frame):
        return average_precision_score(pd.get_dummies(frame["label"]), frame[scores.columns])

    assert {kind: step.effect for kind, step in found.items()} == pytest.approx(
        mean_over_orders(first, moves, macro)
    )
    with pytest.raises(whichauc.InputError, match="multiclass labels .* binary labels"):
        whichauc.diff(first, FIRST)


def test_a_mean_over_folds_counts_rows_that_changed_fold():
    first = FIRST.assign(fold=FIRST.index % 3)
    moves = {"folds": lambda f: where(f, f.index < 90, fold=7), "only_first": lambda f: f[:-40]}
    found = steps(first, moves["only_first"](moves["folds"](first)), fold="fold", expect="step(folds=mean)")
    expected = mean_over_orders(
        first, moves, lambda f: np.mean([average_precision(g) for _, g in f.groupby("fold")])
    )
    assert {kind: step.effect for kind, step in found.items()} == pytest.approx(expected)


def test_the_order_of_rows_counts_only_where_it_breaks_ties():
    first = FIRST.round({"score": 1})
    second = first.sort_values("label")
    assert counts(first, second) == {}
    assert list(counts(first, second, expect="step(points=rows,ties=file-order)")) == ["order"]


def test_the_last_digit_of_a_float_is_no_change():
    result = whichauc.diff(FIRST, FIRST.assign(score=np.nextafter(FIRST["score"], 1)))
    assert (result.exit_code, result.steps) == (0, ())


def test_an_undefined_value_leaves_the_counts_and_no_effects():
    result = whichauc.diff(FIRST, FIRST.assign(label=0), key="order_id")
    assert (result.exit_code, result.second.value) == (1, None)
    assert [(step.rows, step.effect) for step in result.steps] == [(FIRST["label"].sum(), None)]
    assert "undefined" in str(result)


def test_a_mixture_without_positives_still_adds_up():
    positives = FIRST.index[FIRST["label"] == 1]
    result = whichauc.diff(FIRST.drop(positives[:50]), FIRST.drop(positives[50:]), key="order_id")
    assert sum(step.effect for step in result.steps) == pytest.approx(
        result.second.value - result.first.value
    )
    assert "rough" in result.notes[0]
