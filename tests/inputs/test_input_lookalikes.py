"""Columns that look like the truth or the score, and are not."""

import numpy as np
import pandas as pd
import pytest
from input_samples import read
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from support import simulated

import whichauc
from whichauc.tables import parquet

ROWS = simulated()
TRUTH, SCORE = ROWS.label, ROWS.score
PREDICTED, CONFIDENCE = (SCORE > 0.5).astype(int), np.maximum(SCORE, 1 - SCORE)


def step(columns, **options):
    return whichauc.values(pd.DataFrame(columns), cross_check=False, **options).values[0].value


@pytest.mark.parametrize("predicted", [PREDICTED, "LABEL_" + PREDICTED.astype(str)])
def test_confidence_beside_a_prediction_called_label_is_converted(predicted):
    found = step({"true_label": TRUTH, "label": predicted, "score": CONFIDENCE})
    assert found == pytest.approx(average_precision_score(TRUTH, SCORE))


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_confidence_alone_is_refused_unless_named(tmp_path, engine):
    pd.DataFrame({"label": TRUTH, "score": CONFIDENCE}).to_csv(tmp_path / "p.csv", index=False)
    with pytest.raises(whichauc.InputError, match="confidence in the predicted class"):
        whichauc.values(tmp_path / "p.csv", engine=engine)
    named = whichauc.values(tmp_path / "p.csv", engine=engine, score="score").values[0].value
    assert named == pytest.approx(average_precision_score(TRUTH, CONFIDENCE))


def test_honest_scores_above_one_half_are_kept():
    assert step({"label": TRUTH, "score": 0.5 + SCORE / 2}) == pytest.approx(
        average_precision_score(TRUTH, SCORE)
    )


def test_a_label_that_repeats_the_score_is_not_taken_for_the_truth():
    with pytest.raises(whichauc.InputError, match="'is_fraud'"):
        step({"label": PREDICTED, "is_fraud": TRUTH, "score": SCORE})


def test_two_logits_rank_as_their_softmax():
    logits = np.column_stack([ROWS.weight, ROWS.weight + np.log(SCORE / (1 - SCORE))])
    found = step({"label": TRUTH, "logit_0": logits[:, 0], "logit_1": logits[:, 1]})
    assert found == pytest.approx(average_precision_score(TRUTH, softmax(logits, axis=1)[:, 1]))


def test_a_softmax_over_saved_logits_is_named():
    generator = np.random.default_rng(0)
    onehot = generator.integers(3, size=300)[:, None] == range(3)
    logits = generator.normal(2 * onehot) + generator.normal(size=(300, 1))
    shown = f"{average_precision_score(onehot, softmax(logits, axis=1)):.6f}"
    (source,) = whichauc.audit((onehot.argmax(axis=1), logits), {"a": shown}).sources
    assert source.verdict == "matched" and "softmax" in source.matches[0].title


NOISE = np.random.default_rng(3)
FLAG, GRADE, SHARE = (
    NOISE.integers(2, size=len(ROWS)),
    NOISE.integers(3, size=len(ROWS)),
    NOISE.random(len(ROWS)),
)
CREDIT = NOISE.integers(500, 800, len(ROWS))
LOGIT = np.log(SCORE / (1 - SCORE))


@pytest.fixture(params=["frame", "parquet", "stream"])
def given(request, tmp_path):
    """The step value of these columns. Of a Parquet file, only the columns that matter are read."""

    def value(columns, **options):
        if request.param == "frame":
            return step(columns, **options)
        pd.DataFrame(columns).to_parquet(tmp_path / "p.parquet")
        engine = "stream" if request.param == "stream" else "memory"
        return (
            whichauc.values(tmp_path / "p.parquet", cross_check=False, engine=engine, **options)
            .values[0]
            .value
        )

    return value


TWO_READINGS = {
    "a feature called class": ({"class": FLAG, "survived": TRUTH, "proba": SCORE}, "--label"),
    "a class that the model uses": (
        {"class": SCORE + SHARE / 9 > 0.2, "survived": TRUTH, "p": SCORE},
        "--label",
    ),
    "a feature called gold": ({"label": TRUTH, "gold": FLAG, "score": SCORE}, "--label"),
    "a feature called target": ({"target": FLAG, "bought": TRUTH, "score": SCORE}, "--label"),
    "a hint beside a flag": ({"target_group": FLAG, "bought": TRUTH, "score": SCORE}, "--label"),
    "a feature called decision": ({"label": TRUTH, "decision": GRADE, "risk": SCORE}, "--score"),
    "a decision of yes or no": ({"label": TRUTH, "decision": FLAG, "risk": SCORE}, "--score"),
    "a feature called score": ({"churned": TRUTH, "score": CREDIT, "risk": SCORE}, "--score"),
    "with fractions": ({"label": TRUTH, "score": CREDIT + SHARE, "p_churn": SCORE}, "--score"),
    **{
        name: ({"label": TRUTH, name: 1 - SCORE}, "not the positive one")
        for name in (
            "proba_class_0",
            "y_prob_0",
            "P(class=0)",
            "prob_not_fraud",
            "negative_score",
            "probFalse",
        )
    },
}


@pytest.mark.parametrize("case", TWO_READINGS)
def test_two_readings_are_refused_in_any_order_of_columns(given, case):
    columns, expected = TWO_READINGS[case]
    for ordered in (columns, dict(reversed(columns.items()))):
        with pytest.raises(whichauc.InputError, match=expected):
            given(ordered)


ONE_READING = {
    "features": {"member": FLAG, "x0": SHARE, "x1": 1 - SHARE, "label": TRUTH, "score": SCORE},
    "a class that only the scores explain": {"Class": TRUTH, "member": FLAG, "proba": SCORE},
    "logits beside a share": {"label": TRUTH, "score": LOGIT, "share": SHARE},
    "a name for the truth": {"y_true": TRUTH, "class": FLAG, "score": SCORE},
    "numbered observations": {"obs": range(len(ROWS)), "label": TRUTH, "score": SCORE},
    "a credit score": {"label": TRUTH, "credit_score": CREDIT, "proba": SCORE},
    "an empty column": {"label": TRUTH, "score": SCORE, "old_score": np.nan},
    **{name: {"label": TRUTH, name: SCORE} for name in ("proba_class_1", "model_0_score", "score_v0")},
}


@pytest.mark.parametrize("case", ONE_READING)
def test_one_reading_needs_no_option(given, case):
    assert given(ONE_READING[case]) == pytest.approx(average_precision_score(TRUTH, SCORE))


def test_the_other_class_is_known_by_its_name():
    labels = TRUTH.map({0: "ham", 1: "spam"})
    with pytest.raises(whichauc.InputError, match="not the positive one"):
        step({"label": labels, "ham_probability": 1 - SCORE}, positive="spam")
    assert step({"label": labels.replace("ham", "not spam"), "p_spam": SCORE}, positive="spam") > 0.2


def test_a_score_that_starts_late_is_still_the_score(given, monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 100)
    found = given(
        {"label": TRUTH, "score": SCORE.where(ROWS.index >= 150), "old_score": SHARE}, drop_missing=True
    )
    assert found == pytest.approx(average_precision_score(TRUTH[150:], SCORE[150:]))


@pytest.mark.parametrize("classes", [["billing", "VPN", "login"], ["b", "10", "9"], ["ham", "Spam"]])
def test_a_matrix_has_the_classes_in_scikit_learns_order(classes):
    generator = np.random.default_rng(0)
    codes = generator.integers(len(classes), size=200)
    features, labels = generator.normal(np.eye(len(classes))[codes]), np.array(classes)[codes]
    model = LogisticRegression().fit(features, labels)
    matrix = model.predict_proba(features)
    each = [
        average_precision_score(labels == name, own)
        for name, own in zip(model.classes_, matrix.T, strict=True)
    ]
    positive = {"positive": "spam"} if len(classes) == 2 else {}
    found = whichauc.values((labels, matrix), cross_check=False, **positive).values[0].value
    assert found == pytest.approx(each[0] if positive else np.mean(each))


def test_a_matrix_in_another_order_is_refused():
    generator = np.random.default_rng(0)
    codes = generator.integers(3, size=300)
    matrix = softmax(generator.normal(3 * np.eye(3)[codes]), axis=1)
    with pytest.raises(whichauc.InputError, match="this one: 'emu', 'cat', 'dog'"):
        whichauc.values((np.array(["emu", "cat", "dog"])[codes], matrix))


def test_both_logits_stay_in_view():
    evaluation = read({"label": TRUTH, "logit_0": SHARE, "logit_1": LOGIT}).evaluation
    assert [column.name for column in evaluation.others()] == ["logit_0", "logit_1"]


@pytest.mark.parametrize("flagged", [SCORE > 0.3, SCORE < 0.7])
@pytest.mark.parametrize("score", [SCORE, SCORE.round(1), (1000 * SCORE).round()])
def test_a_cut_of_the_score_is_not_taken_for_the_label(flagged, score):
    columns = {"flagged": flagged.astype(int), "score": score, "status": np.where(TRUTH, "fraud", "legit")}
    with pytest.raises(whichauc.InputError, match=r"--label.*status"):
        step(columns)
    expected = average_precision_score(TRUTH, score)
    assert step(columns, label="status", positive="fraud") == pytest.approx(expected)


def test_a_perfect_model_needs_no_option_when_nothing_else_can_be_the_label():
    assert step({"fraud": (SCORE > 0.3).astype(int), "score": SCORE, "region": ROWS.region}) == 1
