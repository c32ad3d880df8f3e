"""Columns that look like the truth or the score, and are not."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import average_precision_score
from support import simulated

import whichauc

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
