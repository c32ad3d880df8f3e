"""Metrics beside PR AUC. Expected values are scikit-learn's, recorded ones, or worked out on paper."""

import json
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from support import ROOT, printed, run

import whichauc
from whichauc.reported.metrics import stated_by

RECORDED = json.loads((ROOT / "fixtures/reference/metrics.json").read_text())
SCORERS = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}
SCORERS |= {"accuracy": sk.accuracy_score, "lift": lambda y, p: sk.precision_score(y, p) / np.mean(y)}


def simulated(rows=5000, seed=0):
    random = np.random.default_rng(seed)
    risk = random.normal(-2, 1.8, rows)
    return pd.DataFrame(
        {
            "shop": random.choice(["north", "south", "east"], rows),
            "label": (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
            "score": 1 / (1 + np.exp(-risk)),
        }
    )


FRAME = simulated()
Y, S = FRAME["label"], FRAME["score"]


def at(threshold, *names, frame=FRAME, decimals=3, source="dashboard"):
    flags = frame["score"] >= threshold
    return {f"{source}:{name}": f"{SCORERS[name](frame['label'], flags):.{decimals}f}" for name in names}


def judged(reported, frame=FRAME, **options):
    return whichauc.audit(frame, reported, **options).sources[0]


def said(result):
    return " ".join(str(result).split())


def classes(rows=900, seed=0):
    random = np.random.default_rng(seed)
    label = random.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05])
    guess = np.where(random.random(rows) < 0.7, label, random.integers(0, 4, rows))
    return pd.DataFrame({"label": label, "pred": guess}).map(["cat", "dog", "eel", "fox"].__getitem__)


def lists(users=300, seed=0):
    random = np.random.default_rng(seed)
    user = np.repeat(np.arange(users), random.integers(3, 30, users))
    label = random.random(len(user)) < random.beta(1, 4, users)[user]
    return pd.DataFrame({"user": user, "label": label * 1, "score": random.normal(label * 1.0)})


def test_the_dashboard_and_the_notebook():
    result = whichauc.audit(
        FRAME, at(0.3, "precision", "recall") | at(0.5, "f1", source="notebook", decimals=5)
    )
    dashboard, notebook = result.sources
    assert (result.exit_code, dashboard.verdict, dashboard.matches[0].threshold) == (0, "matched", 0.3)
    assert [each.metric for each in dashboard.numbers] == ["precision", "recall"]
    assert notebook.at_other_threshold.values == pytest.approx([sk.f1_score(Y, S >= 0.3)])
    assert "precision and recall at a threshold of 0.3" in said(result)
    assert "Both figures are right, but at different thresholds." in said(result)


@pytest.mark.parametrize("name", SCORERS)
@pytest.mark.parametrize("decimals", [2, 3, 6])
@pytest.mark.parametrize("threshold", [None, 0.27])
def test_the_right_number_passes(name, decimals, threshold):
    assert whichauc.audit(FRAME, at(threshold or 0.5, name, decimals=decimals), threshold=threshold)


def test_a_declared_threshold_is_held():
    result = whichauc.audit(FRAME, at(0.5, "precision", "recall"), threshold=0.3)
    assert (result.exit_code, result.sources[0].verdict) == (1, "contradicted")
    assert "uses another threshold" in said(result)


def test_a_tuned_threshold_is_found_from_enough_digits():
    source = judged(at(0.3719, "precision", "recall", decimals=6))
    assert source.verdict == "matched"
    assert ((source.matches[0].threshold <= S) == (S >= 0.3719)).all()


def test_one_short_number_names_no_threshold():
    assert not judged(at(0.3719, "recall", decimals=2)).is_explained


def test_greater_than_is_told_from_at_least():
    frame = FRAME.round({"score": 1})
    source = judged({"a:recall": f"{sk.recall_score(Y, frame['score'] > 0.3):.6f}"}, frame, threshold=0.3)
    assert source.verdict == "contradicted" and source.matches[0].values == pytest.approx(
        [source.numbers[0].value], abs=1e-6
    )
    assert "strict=yes" in source.matches[0].definition


def by_batch(scorer, size):
    return np.mean([scorer(Y[at : at + size], S[at : at + size]) for at in range(0, len(Y), size)])


SLIPS = {
    "swapped-arguments": ("precision", sk.precision_score(S > 0.5, Y)),
    "other-class": ("f1", sk.f1_score(Y, S > 0.5, pos_label=0)),
    "batch-mean": ("f1", by_batch(lambda y, s: sk.f1_score(y, s > 0.5, zero_division=0), 64)),
    "hard-predictions": ("roc_auc", sk.roc_auc_score(Y, S > 0.5)),
    "reversed-scores": ("gini", 2 * sk.roc_auc_score(Y, -S) - 1),
}


@pytest.mark.parametrize("kind", SLIPS)
def test_a_slip_is_named_and_its_script_gives_it(kind, tmp_path):
    metric, value = SLIPS[kind]
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    source = judged({f"a:{metric}": f"{value:.7f}"}, tmp_path / "rows.csv")
    assert source.verdict == "slip" and kind in {each.slip_kind for each in source.matches if not each.group}
    assert printed(source.matches[0].script, tmp_path) == pytest.approx([value], abs=1e-9)


def test_metrics_on_other_rows(tmp_path):
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    north = FRAME[FRAME["shop"] == "north"]
    reported = at(0.5, "precision", "recall", frame=north, decimals=4) | {"dashboard:rows": len(north)}
    match = judged(reported, tmp_path / "rows.csv").matches[0]
    assert match.rows.description == 'the rows with shop "north"'
    assert printed(match.script, tmp_path) == pytest.approx(match.values)


def test_a_daily_series():
    frame = FRAME.assign(day=pd.Timestamp("2026-03-01") + pd.to_timedelta(FRAME.index % 20, "D"))
    points = [
        {"at": str(day.date()), "value": f"{sk.f1_score(own['label'], own['score'] >= 0.3):.3f}"}
        for day, own in frame.groupby("day")
    ]
    source = judged({"daily_f1": points}, frame)
    assert (source.verdict, source.matches[0].threshold) == ("matched", 0.3)


@pytest.mark.parametrize(
    ("name", "stated"),
    {
        "val_accuracy": ("accuracy", None),
        "macro_f1": ("f1", "macro"),
        "f1-score weighted": ("f1", "support"),
        "test/AUROC": ("roc_auc", None),
        "MAP@10": ("map@10", None),
        "precision_at_5": ("precision@5", None),
        "average_precision": ("pr_auc", None),
        "val_loss": ("loss", None),
        "ndcg@10": ("ndcg", None),
        "precision_at_recall_90": ("precision at recall 90", None),
        "recall_service": (None, None),
        "lr": (None, None),
        "mixed_precision": (None, None),
        "auc": (None, None),
    }.items(),
)
def test_what_a_name_states(name, stated):
    assert stated_by(name) == stated


def test_a_metric_that_we_lack_is_set_aside():
    result = whichauc.audit(FRAME, {"ndcg": "0.4", "job:loss": "212.5", **at(0.5, "f1")})
    assert (result.set_aside, [each.name for each in result.sources]) == (("ndcg", "job"), ["dashboard"])


def test_figures_stay_beside_a_pr_auc_unless_asked_for():
    reported = {"dashboard": f"{sk.average_precision_score(Y, S):.4f}", **at(0.5, "precision", "accuracy")}
    first, second = whichauc.audit(FRAME, reported).sources
    assert [each.name for each in first.numbers[0].beside] == ["precision"]
    assert (second.name, second.numbers[0].metric) == ("dashboard:accuracy", "accuracy")
    table = pd.DataFrame(
        {"run": ["a"], "pr_auc": [reported["dashboard"]], "f1": list(at(0.5, "f1").values())}
    )
    assert [judged(table, metric=each).numbers[0].metric for each in (None, "f1")] == ["pr_auc", "f1"]


@pytest.mark.parametrize(
    ("metric", "value"),
    {
        "roc_auc": sk.roc_auc_score(Y, S),
        "f1": sk.f1_score(Y, S > 0.5),
        "gini": 2 * sk.roc_auc_score(Y, S) - 1,
    }.items(),
)
def test_an_unnamed_number_of_another_metric_gets_the_option(metric, value):
    assert f"--metric {metric}" in said(whichauc.audit(FRAME, {"a": f"{value:.6f}"}))
    assert whichauc.audit(FRAME, {"a": f"{value:.6f}"}, metric=metric)


@pytest.mark.parametrize(
    ("figures", "impossible"),
    [
        ({"precision": "0.61", "recall": "0.44", "f1": "0.58"}, True),  # F1 is 0.51
        ({"precision": "0.61", "recall": "0.44", "f1": "0.51"}, False),
        ({"precision": "0.500", "recall": "0.440", "positives": "10"}, True),  # 4.4 of 10
        ({"precision": "0.571", "recall": "0.400", "positives": "10"}, False),  # 4 of 7 flags
        ({"precision": "0.100", "recall": "0.900", "positives": "10", "rows": "50"}, True),  # 81 false alarms
    ],
)
def test_figures_that_no_rows_give_together(figures, impossible):
    result = whichauc.audit(FRAME, {f"a:{name}": text for name, text in figures.items()})
    assert ("No rows at all give" in said(result)) == impossible


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_predicted_classes_are_enough(average, tmp_path):
    frame = classes()
    frame.to_csv(tmp_path / "rows.csv", index=False)
    value = sk.f1_score(frame["label"], frame["pred"], average=average)
    result = whichauc.audit(tmp_path / "rows.csv", {f"{average}_f1": f"{value:.5f}"})
    assert result and result.headline.value == pytest.approx(value)
    assert printed(result.sources[0].right_script, tmp_path) == pytest.approx([value])


def test_predicted_classes_give_no_area():
    with pytest.raises(whichauc.InputError, match="only predicted classes"):
        whichauc.audit(classes(), {"pr_auc": "0.7"})


def test_two_predicted_classes_by_name():
    frame = classes().query("label in ('cat', 'dog') and pred in ('cat', 'dog')")
    value = sk.recall_score(frame["label"], frame["pred"], pos_label="dog")
    assert whichauc.audit(frame, {"recall": f"{value:.4f}"}, positive="dog")


def test_classes_without_rows_counted_as_zero():
    frame = classes()
    value = sk.f1_score(
        frame["label"],
        frame["pred"],
        average="macro",
        labels=[*set(frame["label"]), "x", "y"],
        zero_division=0,
    )
    assert judged({"macro_f1": f"{value:.6f}"}, frame).matches[0].slip_id == "absent-classes:2"


@pytest.mark.parametrize("divisor", ["lesser", "positives", "hits", "k"])
def test_map_at_k_on_paper(divisor):
    # Two of the first user's four positives stand first and third: 1 + 2/3. The second's one is third.
    frame = pd.DataFrame(
        {
            "user": [1] * 6 + [2] * 3,
            "label": [1, 0, 1, 0, 1, 1, 1, 0, 0],
            "score": [6, 5, 4, 3, 2, 1, 1, 3, 2],
        }
    )
    first = {"lesser": 3, "positives": 4, "hits": 2, "k": 3}[divisor]
    second = {"lesser": 1, "positives": 1, "hits": 1, "k": 3}[divisor]
    value = whichauc.recompute(frame, f"map@3(divisor={divisor})", fold="user")
    assert value == pytest.approx((5 / 3 / first + 1 / 3 / second) / 2)


def test_users_without_a_hit_left_out():
    frame = lists()
    tops = frame.sort_values("score", ascending=False).groupby("user").head(5)
    each = tops.groupby("user")["label"].sum() / 5
    assert whichauc.audit(frame, {"precision@5": f"{each.mean():.4f}"}, fold="user")
    source = judged({"precision@5": f"{each[each > 0].mean():.6f}"}, frame, fold="user")
    assert (source.verdict, source.matches[0].slip_kind) == ("slip", "lists-with-hits")


# Keras's calls that do not suit such data: an accuracy over all cells, and every score but 0 flagged.
NOT_IN_THE_CATALOGUE = {"multiclass": ["keras BinaryAccuracy()(y, s)"], "logits": ["keras F1Score()(y, s)"]}


def recorded_rows(name):
    data = RECORDED["data"][name]
    labels, scores = np.array(data["labels"]), np.array(data["scores"])
    if "users" in data:
        return pd.DataFrame({"user": data["users"], "label": labels, "score": scores}), {"fold": "user"}
    if scores.ndim == 1:
        return (labels, scores), {}
    frame = pd.DataFrame(scores).add_prefix("score_")
    return (
        frame.assign(label=labels)
        if labels.ndim == 1
        else frame.join(pd.DataFrame(labels).add_prefix("label_"))
    ), {}


@pytest.mark.parametrize("name", RECORDED["data"])
def test_what_real_libraries_print_is_reproduced(name):
    rows, options = recorded_rows(name)
    records = [each for each in RECORDED["records"] if each["data"] == name and each["value"] is not None]
    reported = {f"s{at}:{each['metric']}": f"{each['value']:.6f}" for at, each in enumerate(records)}
    sources = whichauc.audit(rows, reported, **options).sources
    missed = [
        f"{each['library']} {each['call']}"
        for each, source in zip(records, sources, strict=True)
        if not any(not match.rows for match in source.matches)
    ]
    assert missed == NOT_IN_THE_CATALOGUE.get(name, [])


@pytest.mark.parametrize("metric", ["precision", "recall", "f1", "accuracy", "lift", "gini"])
def test_the_interval_is_that_of_fresh_samples(metric):
    spread = np.std([whichauc.recompute(simulated(seed=seed), metric) for seed in range(60)])
    interval = whichauc.audit(FRAME, metric=metric).uncertainty.interval
    assert (interval.high - interval.low) / 3.92 == pytest.approx(spread, rel=0.35)


def test_the_interval_of_a_mean_over_users():
    spread = np.std([whichauc.recompute(lists(seed=seed), "map@5", fold="user") for seed in range(60)])
    interval = whichauc.audit(lists(), metric="map@5", fold="user").uncertainty.interval
    assert (interval.high - interval.low) / 3.92 == pytest.approx(spread, rel=0.3)


@pytest.mark.parametrize("name", SCORERS)
def test_queries(name):
    with sqlite3.connect(":memory:") as database:
        FRAME.to_sql("predictions", database)
        value = database.execute(whichauc.sql(name, dialect="sqlite", threshold=0.3)).fetchone()[0]
    assert value == pytest.approx(SCORERS[name](Y, S >= 0.3))


def test_weights_and_low_scores():
    frame = FRAME.assign(score=1 - S, weight=1 + FRAME.index % 3)
    value = whichauc.recompute(frame, "f1(threshold=0.7)", lower_is_positive=True, weight="weight")
    assert value == pytest.approx(sk.f1_score(Y, frame["score"] <= 0.7, sample_weight=frame["weight"]))


RESCALED = FRAME.assign(champion=S, candidate=S**2.5).drop(columns="score")


@pytest.mark.parametrize(
    ("rules", "passes"),
    [
        ({"not_worse_by": 0.02}, True),
        ({"not_worse_by": {"pr_auc": 0.02, "recall": 0.05}}, False),
        ({"not_worse_by": {"roc_auc": 0.01, "precision": 0.05}}, True),
        ({"min_value": {"recall": 0.3}}, False),
        ({"min_value": {"pr_auc": 0.4, "lift": 2}}, True),
    ],
)
def test_a_rule_can_hold_a_rescaled_candidate(rules, passes):
    result = whichauc.audit(RESCALED, models=["champion", "candidate"], rules=rules, threshold=0.5)
    assert result.exit_code == (0 if passes else 1)
    assert passes or "in recall" in said(result)


@pytest.mark.parametrize("limits", [{}, {"ndcg": 0.1}, {"recall": 5}, "high"])
def test_a_rule_that_cannot_be_checked_is_an_error(limits):
    with pytest.raises(whichauc.InputError):
        whichauc.audit(FRAME, rules={"min_value": limits})


def test_compare_and_values_take_the_metric():
    result = whichauc.compare(RESCALED, ["champion", "candidate"], metric="recall", threshold=0.4)
    expected = sk.recall_score(Y, S**2.5 >= 0.4) - sk.recall_score(Y, S >= 0.4)
    assert (result.differences[0].value, result.differences[0].verdict) == (pytest.approx(expected), "worse")
    assert whichauc.values(FRAME, metric="f1").values[0].value == pytest.approx(sk.f1_score(Y, S > 0.5))


@pytest.mark.parametrize("metric", ["recall", "f1", "roc_auc", "precision@100"])
def test_diff_takes_the_metric(metric):
    first = FRAME.assign(id=FRAME.index * 7)
    second = first.assign(score=S.where(FRAME["shop"] != "east", 0.01))[200:]
    for other in (
        second,
        simulated(seed=1).assign(score=lambda f: f["score"].where(f["shop"] != "east", 0.01)),
    ):
        result = whichauc.diff(first, other, metric=metric)
        assert result.second.value == whichauc.recompute(other, metric)
        assert sum(step.effect for step in result.steps) == pytest.approx(
            result.second.value - result.first.value
        )
        assert metric == "precision@100" or "east" in result.steps[0].pattern


@pytest.mark.parametrize("metric", ["f1", "lift", "gini", "map@5"])
def test_every_format_and_a_saved_configuration(metric, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lists().assign(score=lambda f: 1 / (1 + np.exp(-f["score"]))).to_csv(tmp_path / "rows.csv", index=False)
    value = whichauc.recompute(tmp_path / "rows.csv", metric, fold="user")
    outputs = ["--html", "r.html", "--json", "r.json", "--save-config", "audit.toml"]
    for command in (
        ["audit", "rows.csv", f"a:{metric}={value:.6f}", "--fold", "user", *outputs],
        ["render", "r.json", "--markdown", "r.md"],
        ["audit", "audit.toml"],
    ):
        done = run(*command)
        assert done.code == 0, done.out + done.err
    assert "[confirmed]" in done.out and "PR AUC" not in (tmp_path / "r.md").read_text()


def review(tmp_path, frame, text):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "audit.toml").write_text(text + '\n[data]\npredictions = "rows.csv"\n')
    return whichauc.audit(tmp_path / "audit.toml")


def test_a_table_by_metric_in_a_file(tmp_path):
    result = review(tmp_path, FRAME, "[rules]\nmin_value = { precision = 0.6, f1 = 0.9 }")
    assert [(check.metric, check.passed) for check in result.checks] == [("precision", True), ("f1", False)]


@pytest.mark.parametrize(("scale", "point"), [(1, "[operating_point]\ncapacity = 50"), (1000, "")])
def test_a_rule_at_a_threshold_that_nobody_chose_is_refused(tmp_path, scale, point):
    with pytest.raises(whichauc.InputError, match="needs one threshold"):
        review(
            tmp_path, FRAME.assign(score=scale * S), f'metric = "recall"\n[rules]\nmin_value = 0.3\n{point}'
        )


def test_points_are_cut_in_the_middle_of_their_scale():
    assert whichauc.audit(FRAME.assign(score=1000 * S), at(0.5, "accuracy"))


def test_weights_count():
    frame = FRAME.assign(weight=1 + FRAME.index % 3)
    value = sk.f1_score(Y, S > 0.5, sample_weight=frame["weight"])
    assert judged({"f1": f"{value:.6f}"}, frame, weight="weight").verdict == "matched"


def test_predictions_go_before_a_feature():
    frame = pd.DataFrame(
        {"income": S.sample(frac=1, random_state=0).to_numpy(), "label": Y, "pred": (S > 0.5) * 1}
    )
    assert whichauc.audit(frame, at(0.5, "f1"))


def test_a_number_must_be_the_mean_that_its_name_states():
    frame = classes()
    value = sk.f1_score(frame["label"], frame["pred"], average="weighted")
    result = whichauc.audit(frame, {"macro_f1": f"{value:.5f}"})
    assert result.sources[0].verdict == "contradicted" and "gives large classes more say" in result.render(
        "html"
    )


def test_a_mean_over_unnamed_lists_gets_the_option():
    value = whichauc.recompute(lists(), "map@5", fold="user")
    assert "--fold user" in said(whichauc.audit(lists(), {"map@5": f"{value:.6f}"}))


def test_a_declared_definition_outranks_a_name():
    sources = [{"name": "model_f1", "expect": "step"}]
    result = whichauc.audit(FRAME, {"model_f1": f"{sk.f1_score(Y, S > 0.5):.6f}"}, sources=sources)
    assert result.sources[0].verdict == "contradicted"


def test_only_a_metric_of_lists_may_have_lists_without_negatives():
    frame = lists().assign(label=lambda f: f["label"].where(f["user"] > 0, 1))
    assert whichauc.audit(frame, fold="user", expect="map@5")
    assert not whichauc.audit(frame, fold="user", expect="step(points=rows,top_k=5,folds=mean)")


def test_no_number_is_called_right_while_the_threshold_is_open():
    unknown = whichauc.audit(FRAME, {"dashboard:precision": "0.412", "dashboard:recall": "0.311"})
    text = unknown.render(verbose=True)
    assert unknown.exit_code == 1
    assert "Does the gap matter? Cannot tell." in text
    assert "It depends on the threshold" in text
    assert "right number" not in text

    two = whichauc.audit(FRAME, at(0.3, "precision", "recall") | at(0.5, "precision", "recall", source="b"))
    assert "number to quote" not in two.render("html")
    assert "--threshold SCORE --save-config" in two.render(verbose=True)
    one = whichauc.audit(FRAME, at(0.3, "precision", "recall"))
    assert "--threshold 0.3 --save-config" in one.render(verbose=True)


def test_a_wrong_figure_beside_a_right_area_is_no_all_clear():
    text = str(whichauc.audit(FRAME, {"a": f"{sk.average_precision_score(Y, S):.6f}", "a:f1": "0.99"}))
    assert "No gap" not in text
    assert "within the margin of error" not in text


def test_a_count_can_be_typed_for_an_exported_source(tmp_path):
    north = FRAME[FRAME["shop"] == "north"]
    shown = at(0.5, "precision", "recall", frame=north, decimals=2)
    rows = "".join(f"dashboard,{name.partition(':')[2]},{text}\n" for name, text in shown.items())
    (tmp_path / "shown.csv").write_text(f"source,metric,value\n{rows}")
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    exported = ["--reported", tmp_path / "shown.csv", f"dashboard:rows={len(north)}"]
    (source,) = run("audit", tmp_path / "rows.csv", *exported, "--json", "-").json["sources"]
    assert (source["verdict"], source["matches"][0]["rows"]["count"]) == ("other_rows", len(north))


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("f1", {"precision", "recall", "f1"}), ("roc_auc", {"roc"}), ("pr_auc", {"step", "trapezoid"})],
)
def test_the_cross_check_is_of_the_metric(metric, expected):
    checks = whichauc.values(FRAME, metric=metric).record.cross_checks
    assert {check.name for check in checks if check.agrees} == expected


@pytest.mark.parametrize("name", ["lift@10", "f1@10", "accuracy@5"])
def test_a_metric_of_the_top_rows_that_we_lack_is_not_taken_for_the_plain_one(name):
    assert whichauc.audit(FRAME, {f"a:{name}": "0.5"}).set_aside == ("a",)
    with pytest.raises(whichauc.InputError, match="name one of"):
        whichauc.values(FRAME, metric=name)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("metric", "expected"), [("accuracy", 3 / 4), ("precision", 0), ("f1", 0)])
@pytest.mark.parametrize(("first", "weight"), [(0, None), (1, "weight")], ids=["none", "one of no weight"])
def test_a_metric_at_a_cut_has_a_value_without_positives(metric, expected, first, weight):
    rows = pd.DataFrame({"label": [first, 0, 0, 0, 0], "score": [0.9, 0.2, 0.7, 0.3, 0.1], "weight": 1})
    rows = rows.assign(weight=[0, 1, 1, 1, 1]) if weight else rows[1:]
    result = whichauc.audit(rows, metric=metric, weight=weight, resamples=100)
    assert (result.headline.value, result.uncertainty.without_top_positive) == (expected, None)
    if metric == "accuracy" and not weight:
        assert "Cannot tell" in str(whichauc.diff(rows, rows.assign(score=1 - rows.score), metric=metric))
