"""A review passes only if it passes under every reasonable reading of the file."""

import tomllib
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from support import run, simulated

import whichauc
from whichauc.compute.evaluation import Evaluation
from whichauc.predictions.repeats import has_copies

FRAME = simulated(rows=1200)[["label", "score"]]
RANDOM = np.random.default_rng(5)
NOISE = RANDOM.random(len(FRAME))
TRUE_VALUE = step(FRAME.label, FRAME.score)
ABOVE = {"min_value": round(TRUE_VALUE + 0.06, 2)}
BELOW = {"min_value": 0.05}


def review(frame, rules, **options):
    return whichauc.audit(frame, rules=rules, resamples=200, cross_check=False, **options)


def doubts(result):
    return [check for check in result.checks if check.undecided]


def with_training_rows(name="split", train="train", test="test"):
    learnt = simulated(1, rows=3000)[["label", "score"]]
    learnt["score"] = (learnt.score + learnt.label) / 2
    return pd.concat([learnt.assign(**{name: train}), FRAME.assign(**{name: test})], ignore_index=True)


def downsampled(name="sample_weight"):
    kept = FRAME[(FRAME.label == 1) | (NOISE < 0.1)]
    return kept.assign(**{name: np.where(kept.label == 1, 1, 10)})


def stacked(name="arm", order=None):
    strong = FRAME.assign(score=(FRAME.score + 2 * FRAME.label) / 3, **{name: "old"})
    frame = pd.concat([strong, FRAME.assign(**{name: "new"})], ignore_index=True)
    return frame.sort_values(order) if order else frame.sample(frac=1, random_state=0)


def predicted(name="label", cut=0.3):
    return pd.DataFrame(
        {"is_fraud": FRAME.label, name: (FRAME.score > cut).astype(int), "score": FRAME.score}
    )


def weighted_value(frame):
    return step(frame.label, frame.score, sample_weight=frame.iloc[:, -1])


HARD = (FRAME.label == 0) & (FRAME.score > 0.25)
UNSCORED = FRAME.assign(score=FRAME.score.mask(HARD))
OVERSAMPLED = pd.concat([FRAME, *[FRAME[FRAME.label == 1]] * 3])
LATE = FRAME.assign(label_30d=FRAME.label.where(NOISE < 0.5, 0))

# The file, its options, the kind of reading, and the value under that reading.
FAULTS = {
    "a predicted label": (predicted(), {}, "label", TRUE_VALUE),
    "a predicted target": (predicted("target", 0.5), {}, "label", TRUE_VALUE),
    "a predicted label and rounded scores": (predicted().round(2), {}, "label", None),
    "training rows": (with_training_rows(), {}, "training", TRUE_VALUE),
    "training rows by any name": (
        with_training_rows("Teil", "TRAIN ", "hold_out_test"),
        {},
        "training",
        TRUE_VALUE,
    ),
    "training rows beside validation": (
        with_training_rows("set", "training", "val"),
        {},
        "training",
        TRUE_VALUE,
    ),
    "is_train": (with_training_rows("is_train", True, False), {}, "training", TRUE_VALUE),
    "is_test": (with_training_rows("is_test", 0, 1), {}, "training", TRUE_VALUE),
    **{
        f"{name} is {train} or {test}": (with_training_rows(name, train, test), {}, "training", TRUE_VALUE)
        for name, train, test in [
            ("data_split", "tr", "te"),
            ("split", "a", "b"),
            ("_PartInd_", 1, 0),
            ("used_for_training", "Y", "N"),
            ("in_sample", True, False),
            ("is_oof", 0, 1),
            ("sample_type", "in-sample", "out-of-sample"),
            ("sample", "DEV", "OOT"),
            ("fold", -1, 0),
        ]
    },
    "a decision with overrides": (
        predicted()
        .rename(columns={"is_fraud": "Exited"})
        .assign(label=lambda rows: rows.label ^ (rows.index < 3)),
        {},
        "label",
        TRUE_VALUE,
    ),
    "stacked under a setting": (
        stacked("learning_rate").replace({"learning_rate": {"old": "0.1", "new": "0.01"}}),
        {},
        "models",
        TRUE_VALUE,
    ),
    "stacked unevenly": (
        stacked("model", ["model"]).replace({"model": {"old": "xgb", "new": "lr"}})[500:],
        {},
        "models",
        None,
    ),
    "weights": (downsampled(), {}, "weight", weighted_value(downsampled())),
    "weights by any name": (downsampled("factor"), {}, "weight", weighted_value(downsampled())),
    "stacked models": (stacked(), {}, "models", TRUE_VALUE),
    "stacked and sorted": (stacked(order=["arm", "label", "score"]), {}, "models", TRUE_VALUE),
    "stacked under any name": (stacked("engine", ["score"]), {}, "models", TRUE_VALUE),
    "stacked, with rows missing": (stacked()[20:], {}, "models", None),
    "unscored negatives": (
        UNSCORED,
        {"drop_missing": True},
        "unscored",
        step(FRAME.label, UNSCORED.score.fillna(1)),
    ),
    "copies of the positives": (OVERSAMPLED, {}, "copies", TRUE_VALUE),
    "copies under an id": (OVERSAMPLED.round(1).reset_index(names="id"), {}, "copies", None),
}


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_pass_that_rests_on_one_reading_is_not_settled(tmp_path, fault, engine):
    frame, options, kind, value = FAULTS[fault]
    frame.to_csv(path := tmp_path / "p.csv", index=False)
    options = {**options, "engine": engine}
    result = review(path, ABOVE, **options)
    (doubt,) = doubts(result)
    assert (result.exit_code, bool(result), doubt.items) == (3, False, (kind,))
    assert doubt.if_so in str(result) and doubt.if_not in str(result) and "None yet" in str(result)
    if (kind, engine) == ("copies", "stream"):
        assert "could not be checked" in doubt.detail
    else:
        assert value is None or doubt.value == pytest.approx(value)
        unchanged = review(path, BELOW, **options)
        assert unchanged.exit_code == 0 and "Undecided" not in str(unchanged)
    adopted, dismissed = (
        review(path, ABOVE, **options, **tomllib.loads(x)) for x in (doubt.if_so, doubt.if_not)
    )
    assert (adopted.exit_code, dismissed.exit_code) == (1, 0)
    assert value is None or adopted.headline.value == pytest.approx(value)


@pytest.mark.spark
@pytest.mark.parametrize("fault", ["training rows", "stacked and sorted", "unscored negatives"])
def test_spark_tries_the_readings_too(session, fault, monkeypatch):
    monkeypatch.setattr("whichauc.predictions.counting.spark.MAX_TOTALS", 100)
    frame, options, kind, value = FAULTS[fault]
    (doubt,) = doubts(review(session.createDataFrame(frame), ABOVE, **options))
    assert (doubt.items, doubt.value) == ((kind,), pytest.approx(value))


@pytest.mark.parametrize(
    ("name", "of_positives", "of_negatives"),
    [
        ("downsample_factor", np.nan, 10),
        ("keep_prob", 1, 0.1),
        ("inv_prob", 1, 10),
        ("neg_sample_rate", 0.1, 0.1),
    ],
)
def test_sampled_negatives_do_not_pass(name, of_positives, of_negatives):
    frame = downsampled(name).assign(**{name: lambda rows: np.where(rows.label, of_positives, of_negatives)})
    (doubt,) = doubts(review(frame, ABOVE))
    assert doubt.items == ("weight",) and name in doubt.if_not


@pytest.mark.parametrize(
    "frame",
    [
        stacked("category").assign(review_id=np.arange(2400)),
        stacked("variant").assign(user_id=np.arange(2400)),
        stacked().drop(columns="arm").assign(days_to_label=lambda rows: np.where(rows.label, 30, 90)),
        stacked().drop(columns="arm").assign(prev_label=(np.tile(NOISE, 2) < 0.2).astype(int)),
    ],
    ids=["balanced categories", "an experiment's arms", "no weights", "an earlier label"],
)
def test_a_column_that_only_resembles_a_fault_raises_no_doubt(frame):
    assert review(frame, ABOVE).exit_code == 0


def test_the_lines_work_in_audit_toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = with_training_rows().assign(region=lambda rows: np.where(rows.index % 7, "north", "south"))
    frame.to_csv("p.csv", index=False)

    def audit(line):
        text = f'[rules]\nmin_value = {ABOVE["min_value"]}\n[data]\npredictions = "p.csv"\n{line}\n'
        (tmp_path / "audit.toml").write_text(text)
        return run("audit", "audit.toml", "--json", "-", "--junit", "r.xml")

    first = audit('where = { region = "north" }')
    (doubt,) = (check for check in first.json["checks"] if check["undecided"])
    assert first.code == 3 and "ignore = [" in (tmp_path / "r.xml").read_text()
    assert doubt["if_so"] == 'where = { region = "north", split = "test" }'
    assert (audit(doubt["if_so"]).code, audit(doubt["if_not"]).code) == (1, 0)


def test_a_second_label_is_tried_only_if_its_name_and_the_scores_bear_it_out():
    rules = {"min_value": round(TRUE_VALUE - 0.05, 2)}
    assert doubts(review(LATE, rules))[0].value == pytest.approx(step(LATE.label_30d, LATE.score))
    assert review(LATE, rules, label="label")
    assert review(FRAME.assign(label_verified=NOISE < 0.1), rules)


@pytest.mark.parametrize("command", ["audit", "values", "thresholds"])
def test_outside_a_review_a_predicted_label_is_refused(tmp_path, command):
    predicted().to_csv(tmp_path / "p.csv", index=False)
    ran = run(command, tmp_path / "p.csv")
    assert ran.code == 2 and "cut at a threshold" in ran.err and "is_fraud" in ran.err


def test_a_review_that_passes_with_either_label_quotes_neither():
    result = review(predicted(), BELOW)
    assert result.exit_code == 0 and "1.00" not in str(result)


def test_readings_are_tried_together():
    both = downsampled().assign(split="test")
    learnt = both.assign(split="train", score=(both.score + both.label / 2) / 1.5)
    frame = pd.concat([learnt, both])
    alone = min(
        step(both.label, both.score), step(frame.label, frame.score, sample_weight=frame.sample_weight)
    )
    rules = {"min_value": (alone + weighted_value(downsampled())) / 2}
    (doubt,) = doubts(review(frame, rules))
    assert (doubt.items, doubt.value) == (
        ("weight", "training"),
        pytest.approx(weighted_value(downsampled())),
    )
    assert review(frame, rules, **tomllib.loads(doubt.if_so)).exit_code == 1


@pytest.mark.parametrize(
    "frame", [FRAME.assign(split="train"), FRAME.assign(sampling_rate=np.where(FRAME.label, 1, 0.1))]
)
def test_a_reading_that_cannot_be_evaluated_does_not_pass(frame):
    (doubt,) = doubts(review(frame, BELOW))
    assert "could not be checked" in doubt.detail and doubt.if_so is None
    assert review(frame, BELOW, **tomllib.loads(doubt.if_not))


def customers(seed, name):
    """Two equal models, and twenty rows for each customer."""
    generator = np.random.default_rng(seed)
    labels = generator.random(150) < 0.2
    old, new = (
        np.repeat(labels + generator.normal(size=150), 20) + generator.normal(0, 0.05, 3000) for _ in "ab"
    )
    return pd.DataFrame(
        {name: np.repeat(range(150), 20), "label": np.repeat(labels, 20), "old": old, "new": new}
    )


@pytest.mark.parametrize("name", ["customer_id", "merchant_id", "kunde"])
def test_one_customers_rows_do_not_make_an_equal_model_better(name):
    options, rules = {"models": ["old", "new"]}, {"candidate_better": True}
    unsettled = 0
    for seed in range(8):
        result, grouped = (
            review(customers(seed, name), rules, **options, **x) for x in ({}, {"group": name})
        )
        assert bool(result) == bool(grouped)
        unsettled += [doubt.if_so for doubt in doubts(result)] == [f'group = "{name}"']
    assert unsettled


def test_copies_show_among_few_distinct_scores():
    few = FRAME[:130].assign(old=lambda rows: (rows.score + NOISE[:130] / 3).round(1)).round(1)
    frame, options = pd.concat([few] * 10), {"models": ["old", "score"]}
    (doubt,) = doubts(review(frame, {"min_positives": 100}, **options))
    assert f"{few.label.sum()} positives" in doubt.detail
    dropped = review(frame, {}, copies="drop", **options)
    assert dropped.record.population.rows == 130
    assert dropped.headline.value == pytest.approx(step(few.label, few.old))


@pytest.mark.parametrize(
    "frame",
    [
        pd.concat([FRAME.assign(txn=range(1200))] * 2),
        pd.concat([FRAME, FRAME[:900]]),
        pd.concat([FRAME, FRAME[FRAME.label == 1]]),
        pd.concat([FRAME.round(2)] * 3),
    ],
)
def test_copies_are_known_by_their_values(frame):
    rules = {"min_positives": FRAME.label.sum() + 1}
    assert [doubt.items for doubt in doubts(review(frame, rules))] == [("copies",)]
    assert review(frame, rules, copies="drop").checks[0].value == FRAME.label.sum()


@pytest.mark.parametrize("seed", range(3))
def test_ties_are_not_taken_for_copies(seed):
    generator = np.random.default_rng(seed)
    for rows, decimals, share, apart in product(
        (300, 5000, 50000), (1, 2, 3, 4), (0.02, 0.5, 0.95), (1, 4, 9)
    ):
        labels = generator.random(rows) < share
        scores = (generator.normal(size=rows) + apart * labels).round(decimals)
        assert not has_copies([Evaluation(labels, scores)])


@pytest.mark.parametrize("is_long", [False, True])
def test_a_candidate_does_not_gain_by_leaving_rows_unscored(is_long):
    frame = FRAME.assign(new=UNSCORED.score)
    options = {"models": ["score", "new"], "drop_missing": True}
    if is_long:
        frame = frame.assign(case=range(1200)).melt(["case", "label"], var_name="model", value_name="p")
        options |= {"model_column": "model", "key": "case"}
    result = review(frame, {"not_worse_by": 0.02}, **options)
    (unscored,) = result.record.population.unscored
    assert (result.exit_code, doubts(result)[0].items) == (3, ("unscored",))
    assert (unscored.model, unscored.rows, unscored.positives) == ("new", HARD.sum(), 0)


def test_unscored_rows_take_their_score_in_the_files_own_direction():
    risk = FRAME.assign(score=(700 - 400 * FRAME.score).mask((FRAME.label == 1) & (FRAME.score < 0.4)))
    result = review(risk, {}, unscored=900, lower_is_positive=True)
    assert result.headline.value == pytest.approx(step(risk.label, -risk.score.fillna(900)))


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("seed", range(6))
def test_a_sound_file_with_harmless_columns_passes_untouched(tmp_path, seed, engine):
    generator, frame = np.random.default_rng(seed), simulated(seed, rows=2400)[["label", "score"]]
    rows = len(frame)
    frame = frame.assign(
        id=range(rows),
        customer_id=generator.integers(2000, size=rows),
        region_id=generator.integers(4, size=rows) + frame.label,
        transport=generator.choice(["train", "bus", "car"], rows),
        device=generator.choice(["ios", "android"], rows),
        is_mobile=generator.random(rows) < 0.4,
        had_chargeback=generator.random(rows) < frame.score,
        predicted=frame.score > 0.5,
        first_class=generator.random(rows) < frame.score / 2,
        parcel_weight=generator.lognormal(size=rows),
        model=generator.choice(["iPhone", "Pixel"], rows, p=[0.7, 0.3]),
        fold=frame.groupby("label").cumcount() % 4,
        split="test",
        day=pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(rows) // 100, unit="D"),
        old=frame.score + generator.normal(0, 0.5, rows),
    )
    frame.to_parquet(tmp_path / "p.parquet")
    rules = {"min_value": step(frame.label, frame.score) - 1e-6, "min_positives": int(frame.label.sum())}
    options = {"score": "score"}
    if engine == "memory":
        options, rules = {"models": ["old", "score"]}, rules | {"candidate_better": True}
    result = review(tmp_path / "p.parquet", rules, engine=engine, **options)
    assert result and "The release may go" in str(result)


def test_a_balanced_category_is_not_stacked_models():
    labels = np.arange(600) < 200
    frame = pd.DataFrame({"label": labels, "score": labels + 2 * NOISE[:600], "shift": np.arange(600) % 5})
    assert review(frame.assign(plan=RANDOM.choice(list("abcd"), 600)), {"min_positives": 200})
    assert review(frame.rename(columns={"shift": "fold"}), {"min_positives": 200})


def test_a_perfect_candidate_may_have_seen_the_labels():
    frame, options = FRAME.assign(new=FRAME.label + NOISE / 2), {"models": ["score", "new"]}
    result = review(frame, {"candidate_better": True}, **options)
    assert result.exit_code == 3 and "leaked" in str(result)
    assert review(frame, {"candidate_better": True, **tomllib.loads(doubts(result)[0].if_not)}, **options)


def test_a_lone_label_that_is_the_score_cut_is_doubted_but_a_perfect_model_is_not():
    assert [doubt.kind for doubt in doubts(review(predicted().drop(columns="is_fraud"), ABOVE))] == [
        "no_leak"
    ]
    assert review(FRAME.assign(score=(FRAME.label + NOISE / 2) / 1.5), ABOVE)


def test_a_series_that_lies_mostly_outside_the_file_is_not_confirmed():
    frame = FRAME.assign(day=["2026-03-01", "2026-03-02"] * 600)
    points = [{"value": f"{step(day.label, day.score):.4f}", "at": at} for at, day in frame.groupby("day")]
    outside = [{"value": "0.9999", "at": f"2026-02-{day:02}"} for day in range(1, 29)]
    for options in ({}, {"tolerance": 0.01}):
        result = whichauc.audit(frame, {"a": outside + points}, expect="step", cross_check=False, **options)
        assert (result.exit_code, result.sources[0].verdict) == (3, "tentative")
        assert "only 2 of its numbers" in str(result) and "Add the predictions" in str(result)
    assert whichauc.audit(frame, {"a": points}, expect="step", cross_check=False)


@pytest.mark.parametrize("name", ['a"b.csv', "a\\b.csv", "a\tb.csv", "it's #1.csv", 'é"\\".csv'])
def test_a_saved_configuration_finds_its_file_under_any_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv(name, index=False)
    assert run("audit", name, f"a={TRUE_VALUE:.6f}", "--save-config", "audit.toml").code == 0
    assert run("audit", "audit.toml").code == 0
