"""Ways in which a review could pass without having checked anything."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from support import DATA, run, simulated

import whichauc
from whichauc.commands import release
from whichauc.commands.settings import prepare
from whichauc.model.findings import Source
from whichauc.review import gate

FRAME = simulated(rows=600)[["label", "score", "weight", "fold", "region"]]
NOISE = np.random.default_rng(9).random(len(FRAME))


def review(frame=FRAME, reported=None, **options):
    return whichauc.audit(frame, reported, resamples=200, **{"cross_check": False, **options})


def failed(result):
    return [(check.kind, check.model or check.obstacle) for check in result.checks if not check.passed]


@pytest.mark.parametrize(
    ("frame", "options", "obstacle"),
    [
        (FRAME.assign(label=1), {}, "no_negatives"),
        (FRAME.assign(label=0), {}, "no_positives"),
        (FRAME.assign(weight=FRAME.label), {"weight": "weight"}, "no_negatives"),
        (FRAME.assign(weight=1 - FRAME.label), {"weight": "weight"}, "no_positives"),
    ],
)
@pytest.mark.parametrize(
    "declared",
    [
        {"expect": "step"},
        {"rules": {"min_positives": 0}},
        {"rules": {"min_value": 0}},
        {"rules": {"min_precision": 0}, "capacity": 50},
        {"rules": {"not_worse_by": 1}, "models": ["score", "other"]},
    ],
)
def test_rows_of_one_class_measure_nothing(frame, options, obstacle, declared):
    result = review(frame.assign(other=NOISE), score="score", **options, **declared)
    assert (result.exit_code, failed(result)[0]) == (1, ("value_defined", obstacle))


@pytest.mark.parametrize(("label", "obstacle"), [(1, "no_negatives"), (0, "no_positives")])
def test_a_fold_of_one_class_fails_a_mean_but_not_the_pooled_value(label, obstacle):
    frame = FRAME.assign(label=FRAME.label.where(FRAME.fold != 3, label))
    options = {"fold": "fold", "rules": {"min_value": 0.1}}
    (check,) = (each for each in review(frame, expect="step(folds=mean)", **options).checks if each.fails)
    assert (check.obstacle, check.items) == (obstacle, ("fold 3",))
    assert review(frame, **options).exit_code == 0


def test_a_class_that_is_absent_fails_a_rule_on_the_value():
    result = review(DATA / "multiclass_absent_class.csv", rules={"min_value": 0.1})
    (absent,) = (part.name for part in result.classes if not part.positives)
    assert (result.exit_code, result.checks[0].items) == (1, (f"class {absent}",))


def test_a_source_is_not_confirmed_by_rows_of_one_class():
    frame = FRAME.assign(label=FRAME.label.where(FRAME.region != "west", 1))
    result = review(frame, {"west": [{"value": "1.000", "where": {"region": "west"}}]}, expect="step")
    assert (result.exit_code, result.checks[0].source) == (1, "west")


def test_a_comparison_with_a_single_negative_decides_nothing():
    frame = pd.DataFrame({"label": np.arange(200) > 0, "a": np.arange(200, 0, -1), "b": np.arange(200)})
    result = review(frame, models=["a", "b"], rules={"candidate_better": True})
    assert (result.exit_code, result.checks[0].obstacle) == (1, "few_negatives")


@pytest.mark.parametrize("models", [["score", "bad", "good"], ["score", "good", "bad"]])
def test_every_candidate_must_meet_each_rule(models):
    frame = FRAME.assign(bad=-FRAME.score, good=FRAME.score + FRAME.label)
    result = review(frame, models=models, min_precision=0.9, rules={"min_value": 0.5})
    assert failed(result) == [("scores_rank", "bad"), ("min_value", "bad"), ("operating_point", "bad")]
    assert result.checks[models.index("bad")].missed_by == pytest.approx(0.5 - step(frame.label, frame.bad))
    assert result.comparison.candidate.name == "good"


def test_the_champion_need_not_reach_the_minimum_but_a_lone_model_must():
    least = {"min_value": step(FRAME.label, FRAME.score) + 1e-6}
    better = FRAME.assign(good=FRAME.score + FRAME.label)
    assert review(better, models=["score", "good"], rules=least | {"accept_perfect": True}).exit_code == 0
    assert review(FRAME, rules=least).exit_code == 1


def test_the_hash_covers_the_labels_file(tmp_path):
    scores, labels = tmp_path / "scores.csv", tmp_path / "labels.csv"
    FRAME[["score"]].to_csv(scores, index=False)
    FRAME[["label"]].to_csv(labels, index=False)

    def code(pinned):
        return review(scores, labels_file=labels, rules={"sha256": pinned}).exit_code

    pinned = review(scores, labels_file=labels).fingerprint
    assert (code(pinned), code(hashlib.sha256(scores.read_bytes()).hexdigest())) == (0, 1)
    FRAME[["label"]][::-1].to_csv(labels, index=False)
    assert code(pinned) == 1


@pytest.mark.parametrize("column", ["weight", "fold", "other", "region"])
def test_the_hash_of_a_frame_covers_all_that_is_used(column):
    frame = FRAME.assign(other=NOISE)
    options = {"weight": "weight", "fold": "fold", "models": ["other", "score"], "by": "region"}
    rules = {"sha256": review(frame, **options).fingerprint}
    changed = frame.assign(**{column: frame[column].to_numpy()[::-1]})
    assert [review(each, rules=rules, **options).exit_code for each in (frame, changed)] == [0, 1]


@pytest.mark.parametrize(
    ("frame", "options", "expected"),
    [
        (FRAME.assign(weight=(FRAME.label.cumsum() * FRAME.label <= 2) * 1.0), {"weight": "weight"}, 2),
        (pd.concat([FRAME.assign(id=range(600))] * 2), {}, FRAME.label.sum()),
        (
            pd.concat([FRAME.assign(repeat=index) for index in range(3)]),
            {"fold": "fold", "repeat": "repeat"},
            FRAME.label.sum(),
        ),
    ],
)
def test_a_positive_counts_once_and_only_with_weight(frame, options, expected):
    result = review(frame, rules={"min_positives": 200}, **options)
    assert (result.exit_code, result.checks[0].value) == (1, expected)


def test_copies_of_rows_do_not_make_a_candidate_better():
    frame = FRAME.assign(id=range(600), old=FRAME.score + NOISE / 5)
    options = {"models": ["old", "score"], "rules": {"candidate_better": True}}
    assert review(frame, **options).exit_code == 1
    assert failed(review(pd.concat([frame] * 30).drop(columns="id"), **options)) == [("other_reading", None)]
    assert failed(review(pd.concat([frame] * 30), **options)) == [("candidate_better", "score")]


LONG = pd.concat([FRAME.assign(case=range(600), model=name) for name in ("a", "b")])
REPEATED = pd.concat([FRAME.assign(repeat=index, other=NOISE) for index in range(2)])
ANY = {"min_value": 0}


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (LONG, {"rules": {"min_positives": 1}}, "--model-column"),
        (LONG, {"rules": ANY, "model_column": "model", "key": "case"}, "champion"),
        (FRAME.assign(m1=NOISE, m2=NOISE), {"rules": ANY, "models": ["m*"]}, "champion"),
        (
            REPEATED,
            {"rules": {"not_worse_by": 1}, "models": ["score", "other"], "fold": "fold", "repeat": "repeat"},
            "--group",
        ),
    ],
)
def test_a_rule_that_the_rows_cannot_answer_is_refused(frame, options, message):
    with pytest.raises(whichauc.InputError, match=message):
        review(frame, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"capacity": 37, "rules": {"min_precision": 0.7}},
        {"threshold": 0.35, "rules": {"min_precision": 0.5, "min_recall": 0.5}},
        {"min_recall": 0.6, "rules": {"min_precision": 0.5}},
        {"cost_fp": 1, "cost_fn": 4, "rules": {"min_recall": 0.9}},
        {"weight": "weight", "rules": {"min_positives": 100, "min_value": 0.5}},
        {"models": ["score", "other"], "rules": {"not_worse_by": 0.1, "no_worse_in": ["region"]}},
    ],
)
def test_a_rule_gives_the_same_answer_on_a_stream(tmp_path, options):
    path = tmp_path / "p.parquet"
    FRAME.assign(weight=NOISE.round(), other=NOISE).to_parquet(path)
    expected = review(path, engine="memory", **options).checks
    streamed = review(path, engine="stream", **options).checks
    assert [check.value for check in streamed] == pytest.approx([check.value for check in expected])
    assert [check.passed for check in streamed] == [check.passed for check in expected]


@pytest.mark.parametrize(("expect", "code"), [("step", 1), (None, 0)])
def test_a_declared_review_does_not_pass_over_what_was_not_read(expect, code):
    prepared = prepare(FRAME, [], {"expect": expect, "resamples": 100})
    prepared.unread = ["monitoring"]
    assert release.release_review(prepared, [])["exit_code"] == code


@pytest.mark.parametrize("command", ["audit", "values", "thresholds", "compare"])
def test_a_disagreement_with_scikit_learn_fails_in_every_format(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sklearn.metrics.average_precision_score", lambda *_, **__: 0.123)
    FRAME.to_csv("p.csv", index=False)
    models = ["--model", "score", "--model", "weight"] * (command == "compare")
    ran = run(command, "p.csv", *models, "--html", "r.html", "--junit", "r.xml", "--markdown", "r.md")
    assert ran.code == 1 and "<failure" in Path("r.xml").read_text()
    assert all(
        "scikit-learn" in text for text in (ran.out, Path("r.xml").read_text(), Path("r.md").read_text())
    )


@pytest.mark.parametrize(
    ("verdict", "code"),
    [("confirmed", 0), ("matched", 0), ("agrees", 0), ("tentative", 3)]
    + [(verdict, 1) for verdict in ("contradicted", "slip", "other_rows", "unexplained")],
)
def test_each_verdict_has_its_exit_code_unless_within_the_tolerance(verdict, code):
    sources = (Source.model_construct(verdict=verdict, within_tolerance=close) for close in (False, True))
    assert [gate.exit_code([source], []) for source in sources] == [code, 0]


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_models_columns_and_sources_changes_nothing(seed):
    generator, frame = np.random.default_rng(seed), simulated(seed, rows=500, decimals=2)
    for name in ("a", "b", "c"):  # close to the champion, so that other draws would change verdicts
        frame[name] = (frame.score + generator.normal(0, 0.1, len(frame))).round(2)
    shown = {"x": f"{step(frame.label, frame.score):.4f}", "y": "0.123456", "z": "0.6"}

    def outcome():
        rules = {"not_worse_by": 0.08, "candidate_better": True, "min_value": 0.55, "min_recall": 0.3}
        result = review(
            frame[generator.permutation(frame.columns)],
            {str(name): shown[name] for name in generator.permutation(list(shown))},
            models=["score", *generator.permutation(["a", "b", "c"]).tolist()],
            rules=rules | {"no_worse_in": generator.permutation(["region", "fold"]).tolist()},
            weight="weight" if seed % 2 else None,
            min_precision=0.7,
        )
        verdicts = {source.name: source.verdict for source in result.sources}
        comparison = result.comparison
        return (
            result.exit_code,
            verdicts,
            set(result.checks),
            set(comparison.differences),
            comparison.candidate,
        )

    assert outcome() == outcome() == outcome()


def test_the_order_of_class_columns_changes_no_interval():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.random((90, 3)), columns=["score_a", "score_b", "score_c"])
    frame["label"] = list("abc") * 30
    first, second = (review(each).uncertainty.interval for each in (frame, frame[frame.columns[::-1]]))
    assert (first.low, first.high) == pytest.approx((second.low, second.high), abs=1e-12)


@pytest.mark.parametrize("declared", [{"expect": "trapezoid"}, {"rules": ANY}])
@pytest.mark.parametrize(
    ("scores", "how"), [(0.5, "constant"), (NOISE, "guessing"), (-FRAME.score, "backwards")]
)
def test_scores_that_do_not_rank_fail_a_candidate_but_not_a_champion(scores, how, declared):
    frame = FRAME.assign(other=scores)
    for options, model in (({"models": ["score", "other"]}, "other"), ({"score": "other"}, None)):
        result = review(frame, **options, **declared)
        if not model and "expect" in declared:  # nothing is asked of the model
            assert result.exit_code == 0 and "may go" not in str(result)
            continue
        assert (result.exit_code, failed(result)) == (1, [("scores_rank", model)])
        assert result.checks[0].items == (how,)
    assert review(frame, models=["other", "score"], **declared).exit_code == 0
    assert review(frame, score="other").exit_code == 0


def test_a_rule_without_a_column_is_refused():
    with pytest.raises(whichauc.InputError, match="no_worse_in.*names no column"):
        review(FRAME.assign(other=NOISE), models=["score", "other"], rules={"no_worse_in": []})
