"""Each slip, planted with scikit-learn and numpy, is found and named."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.metrics import average_precision_score as step
from sklearn.preprocessing import minmax_scale
from sklearn.utils.class_weight import compute_sample_weight
from support import simulated, trapezoid

import whichauc
from whichauc.catalog.slips import SLIPS
from whichauc.explain.families.slips import Slipped
from whichauc.model.config import DataOptions
from whichauc.predictions.load import load
from whichauc.predictions.request import Request

FRAME = simulated(seed=3, rows=990)
FRAME["older"] = (FRAME.score + np.random.default_rng(4).random(990)) / 2
FRAME["y_pred"] = (FRAME.score > 0.3).astype(int)
FRAME = pd.concat([FRAME, FRAME.head(70)], ignore_index=True)
Y, S = FRAME.label.to_numpy(), FRAME.score.to_numpy()
PRECISION, RECALL, _ = metrics.precision_recall_curve(Y, S)
BY_RECALL, BY_PRECISION = np.argsort(RECALL, kind="stable"), np.argsort(PRECISION, kind="stable")


def batches(metric, size):
    return [metric(Y[i : i + size], S[i : i + size]) for i in range(0, len(Y), size)]


def on_grid(scores, size):
    """torchmetrics' binned average precision."""
    return step(Y, np.searchsorted(np.linspace(0, 1, size), scores, "right"))


def by(column):
    return [step(part.label, part.score) for _, part in FRAME.groupby(column)]


PLANTED = [
    ("hard-predictions", lambda: step(Y, S > 0.5)),
    ("hard-predictions", lambda: trapezoid(Y, FRAME.y_pred)),
    ("swapped-arguments", lambda: step(S > 0.5, Y)),
    ("other-class", lambda: step(1 - Y, S)),
    ("other-class", lambda: trapezoid(1 - Y, 1 - S)),
    ("reversed-scores", lambda: step(Y, 1 - S)),
    ("confidence", lambda: step(Y, np.maximum(S, 1 - S))),
    ("both-classes", lambda: step(np.c_[1 - Y, Y], np.c_[1 - S, S])),
    ("both-classes", lambda: step(np.c_[1 - Y, Y], np.c_[1 - S, S], average="weighted")),
    ("balanced-classes", lambda: step(Y, S, sample_weight=compute_sample_weight("balanced", Y))),
    ("batch-mean", lambda: np.mean(batches(step, 64))),
    ("batch-mean", lambda: np.mean(batches(trapezoid, 8))),
    ("batch-mean", lambda: np.mean([area for area in batches(step, 8) if area])),
    ("batch-mean", lambda: np.mean(batches(step, 256)[:-1])),
    ("rounded-scores", lambda: step(Y, S.round(1))),
    ("rounded-scores", lambda: trapezoid(Y, S.round(3))),
    ("half-precision", lambda: step(Y, S.astype(np.float16).astype(float))),
    ("missing-sigmoid", lambda: keras(np.log(S / (1 - S)))),
    ("doubled-sigmoid", lambda: on_grid(1 / (1 + np.exp(-S)), 100)),
    ("other-grid", lambda: on_grid(S, 20)),
    ("other-grid", lambda: keras(S, 50)),
    ("swapped-axes", lambda: np.trapezoid(RECALL, PRECISION)),
    ("swapped-axes", lambda: metrics.auc(PRECISION[BY_PRECISION], RECALL[BY_PRECISION])),
    ("negative-area", lambda: np.trapezoid(PRECISION, RECALL)),
    ("mean-precision", lambda: PRECISION.mean()),
    ("resorted-points", lambda: metrics.auc(RECALL[BY_RECALL], PRECISION[BY_RECALL])),
    ("other-metric", lambda: metrics.f1_score(Y, S > 0.5)),
    ("other-metric", lambda: metrics.precision_score(Y, S > 0.5)),
    ("other-metric", lambda: metrics.recall_score(Y, FRAME.y_pred)),
    ("other-metric", lambda: metrics.accuracy_score(Y, S > 0.5)),
    ("other-scores", lambda: step(Y, FRAME.older)),
    ("unnamed-weights", lambda: step(Y, S, sample_weight=FRAME.weight)),
    ("unnamed-folds", lambda: np.mean(by("fold"))),
    ("doubled-positives", lambda: step(Y, S, sample_weight=1 + Y)),
    ("rank-mean", lambda: np.mean([step(Y[i::2], S[i::2]) for i in range(2)])),
    ("rank-mean", lambda: np.mean([step(Y[rows], S[rows]) for rows in np.array_split(range(len(Y)), 8)])),
    (
        "rank-mean",
        lambda: np.mean([step(np.resize(Y, 1064)[i::8], np.resize(S, 1064)[i::8]) for i in range(8)]),
    ),
    ("rank-sum", lambda: sum(step(Y[i::4], S[i::4]) for i in range(4))),
    ("scaled-by-group", lambda: step(Y, FRAME.groupby("region").score.transform(minmax_scale))),
    ("dropped-duplicates", lambda: step(Y[:990], S[:990])),
]


def keras(scores, size=200):
    """Keras's bins, and their area by brute force."""
    bins = np.maximum(np.ceil(np.clip(scores, 0, 1) * (size - 1)) - 1, 0)
    true, false = (np.append(0, np.bincount(bins.astype(int), side)[::-1].cumsum()) for side in (Y, 1 - Y))
    within = (np.arange(4000) + 0.5) / 4000
    found, wasted = (ends[:-1, None] + np.diff(ends)[:, None] * within for ends in (true, false))
    return (np.diff(true) * (found / np.maximum(found + wasted, 1e-12)).mean(axis=1)).sum() / true[-1]


@pytest.fixture(scope="module")
def audited():
    with pytest.warns(UserWarning, match="No positive class"):
        shown = {str(index): f"{compute():.7f}" for index, (_, compute) in enumerate(PLANTED)}
    return whichauc.audit(FRAME, shown, label="label", score="score", resamples=100).sources


@pytest.mark.parametrize("index", range(len(PLANTED)), ids=[kind for kind, _ in PLANTED])
def test_a_planted_slip_is_named(audited, index):
    source = audited[index]
    assert source.verdict == "slip"
    assert source.matches[0].slip_kind == PLANTED[index][0]
    assert source.matches[0].slip_fix


def test_a_truncated_display():
    # The lost digit is a 9, so that no float32 library's slack can reach the display either.
    frame = next(
        frame for frame in map(simulated, range(99)) if step(frame.label, frame.score) * 1e6 % 1 > 0.9
    )
    (source,) = whichauc.audit(frame, {"a": f"{step(frame.label, frame.score):.12f}"[:8]}).sources
    assert (source.verdict, source.matches[0].slip_kind) == ("slip", "truncated-display")


@pytest.mark.parametrize("kind", ["class-order", "one-class", "other-metric", "hard-predictions"])
def test_slips_with_several_classes(kind):
    generator, names = np.random.default_rng(0), np.array(["low", "mid", "high"])
    truth = generator.integers(3, size=400)
    onehot = truth[:, None] == range(3)
    scores = generator.gamma(1 + 2 * onehot)
    scores /= scores.sum(axis=1, keepdims=True)
    frame = pd.DataFrame(scores, columns=[f"score_{name}" for name in names]).assign(label=names[truth])
    number = {
        "class-order": metrics.roc_auc_score(frame.label, scores, multi_class="ovr"),
        "one-class": step(onehot[:, 2], scores[:, 2]),
        "other-metric": metrics.accuracy_score(truth, scores.argmax(axis=1)),
        "hard-predictions": step(onehot, scores.argmax(axis=1)[:, None] == range(3)),
    }[kind]
    (source,) = whichauc.audit(frame, {"a": f"{number:.6f}"}).sources
    assert (source.verdict, source.matches[0].slip_kind) == ("slip", kind)


def test_every_slip_is_planted_above():
    elsewhere = {"truncated-display", "class-order", "one-class", "mean-over-time", "one-logit"}
    elsewhere |= {"running-mean", "saturated-sigmoid", "top-of-each-group"}  # in test_causes.py
    assert {slip.kind for slip in SLIPS} == {kind for kind, _ in PLANTED} | elsewhere


def test_a_slip_that_changes_nothing_is_not_listed():
    frame = simulated(decimals=2)
    (source,) = whichauc.audit(frame, {"a": f"{step(frame.label, frame.score):.4f}"}).sources
    slips = {match.slip for match in source.matches}
    assert source.slips_searched and any("a grid of" in slip for slip in slips if slip)
    assert not {"scores rounded to 2 decimals", "duplicate rows dropped"} & slips


def test_two_slips_are_never_combined():
    (source,) = whichauc.audit(
        FRAME, {"a": f"{step(1 - Y, S.round(1)):.7f}"}, label="label", score="score"
    ).sources
    assert source.verdict == "unexplained"


def test_slips_keep_their_ids():
    frame = simulated().assign(
        day=pd.date_range("2026-01-01", periods=30).repeat(30), other=lambda rows: rows.score**2
    )
    data = load(frame, Request(DataOptions(score="score"))).evaluation
    ids = [Slipped(slip, variant).id for slip in SLIPS for variant in slip.variants(data)]
    assert len(set(ids)) == len(ids)
    assert set(ids) >= {
        "hard-predictions:>0.5",
        "other-scores:column=other",
        "rounded-scores:2",
        "batch-mean:32,by-size,skip-empty",
        "rank-mean:4,padded",
        "mean-over-time:daily,column=day",
        "other-metric:f1,>=0.5",
        "reversed-scores",
    }
