"""Labels that list only some cases, and a file for each model. Expected values are scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as area
from support import printed, run, simulated

import whichauc
from whichauc import InputError

RANDOM = np.random.default_rng(1)
ROWS = simulated(rows=3000)[["label", "score", "region"]].assign(
    id=[f"T-{number}" for number in range(3000)],
    made_at=pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(3000) * 15, "min"),
)
ROWS["arrived"] = ROWS["made_at"] + pd.to_timedelta(RANDOM.integers(1, 20 * 24, 3000), "h")
ROWS["better"] = ROWS["score"] + 0.2 * ROWS["label"] * RANDOM.random(3000)
POSITIVES = ROWS[ROWS["label"] == 1]
VALUE = area(ROWS["label"], ROWS["score"])


@pytest.fixture(autouse=True)
def _scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS[["id", "made_at", "score"]].to_csv("scores.csv", index=False)


def joined(labels, *more, header=True):
    labels.to_csv("labels.csv", index=False, header=header)
    return run("audit", "scores.csv", "--labels-file", "labels.csv", "--key", "id", "--json", "-", *more)


LISTS = {
    "keys": POSITIVES[["id"]],
    "repeated and shuffled": pd.concat([POSITIVES, POSITIVES[:50]])[["id", "arrived"]].sample(
        frac=1, random_state=0
    ),
    "another heading": POSITIVES[["id"]].rename(columns={"id": "transaction"}),
    "other columns": POSITIVES[["id", "region"]].assign(amount=12.5),
    "other cases too": pd.DataFrame({"id": [*POSITIVES["id"], "T-none"]}),
    "all true": POSITIVES[["id"]].assign(is_fraud=True),
    "some negatives too": ROWS[(ROWS["label"] == 1) | (ROWS.index < 500)][["id", "label"]],
}


@pytest.mark.parametrize("name", LISTS)
def test_unlisted_cases_can_be_negative(name):
    result = joined(LISTS[name], "--unlisted", "negative").json
    assert result["headline"]["value"] == pytest.approx(VALUE, abs=1e-12)
    assert any("count as negative" in note for note in result["record"]["population"]["notes"])


def test_a_list_without_a_heading_keeps_its_first_key():
    result = joined(POSITIVES[["id"]], "--unlisted", "negative", header=False).json
    assert result["record"]["population"]["positives"] == len(POSITIVES)


def test_a_column_that_could_be_the_label_is_asked_about():
    disputes = ROWS[(ROWS["label"] == 1) | (ROWS.index < 300)]
    disputes = disputes[["id"]].assign(status=np.where(disputes["label"], "upheld", "rejected"))
    assert "--label listed" in joined(disputes, "--unlisted", "negative").err
    named = joined(disputes, "--unlisted", "negative", "--label", "status", "--positive", "upheld")
    assert named.json["headline"]["value"] == pytest.approx(VALUE, abs=1e-12)
    listed = joined(disputes, "--unlisted", "negative", "--label", "listed")
    assert listed.json["record"]["population"]["positives"] == len(disputes)


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (POSITIVES[["id", "label"]], [], f"does not list {len(ROWS) - len(POSITIVES):,} cases"),
        (LISTS["repeated and shuffled"], [], "--unlisted negative"),
        (POSITIVES[["id"]].assign(id=POSITIVES["id"].str[2:]), ["--unlisted", "negative"], "Spell the keys"),
        (pd.DataFrame({"id": ["T-1", "T-1"], "label": [0, 1]}), ["--unlisted", "negative"], "repeated key"),
        (POSITIVES[["id"]], ["--unlisted", "zero"], "'negative' or 'drop'"),
    ],
)
def test_labels_that_cannot_be_joined(labels, options, expected):
    failed = joined(labels, *options)
    assert (failed.code, expected in failed.err) == (2, True), failed.err


def test_unlisted_cases_can_be_dropped_and_a_source_that_counts_them_is_found():
    known = ROWS.sample(frac=0.7, random_state=0)
    as_negatives = area(ROWS["label"] * ROWS.index.isin(known.index), ROWS["score"])
    result = joined(known[["id", "label"]], "--unlisted", "drop", f"a={as_negatives:.6f}").json
    assert result["headline"]["value"] == pytest.approx(area(known["label"], known["score"]), abs=1e-12)
    assert result["sources"][0]["verdict"] == "other_rows"
    ROWS[["id", "score"]].assign(score=ROWS["score"].where(ROWS.index > 0)).to_csv("scores.csv", index=False)
    assert "--drop-missing" in joined(known[["id", "label"]], "--unlisted", "drop").err


def test_the_earliest_time_of_a_listed_key_serves_the_search_for_late_labels():
    first = POSITIVES[["id"]].assign(date=POSITIVES["arrived"])
    in_time = ROWS["label"] * (ROWS["arrived"] - ROWS["made_at"] <= pd.Timedelta(days=7))
    labels = pd.concat([first.assign(date=first["date"] + pd.Timedelta(days=30)), first])
    (source,) = joined(labels, "--unlisted", "negative", f"a={area(in_time, ROWS['score']):.6f}").json[
        "sources"
    ]
    assert source["matches"][0]["rows"]["rule"]["labels"]["within_days"] == 7
    assert printed(source["matches"][0]["script"]) == pytest.approx([area(in_time, ROWS["score"])], abs=1e-12)


V1 = ROWS[["id", "region", "label", "score"]]
V2 = (
    ROWS[["id", "label"]]
    .assign(label=ROWS["label"] == 1, proba=ROWS["better"])
    .sample(frac=1, random_state=0)
)
BOTH = pytest.approx([VALUE, area(ROWS["label"], ROWS["better"])], abs=1e-12)


def save_models(second=V2):
    V1.to_csv("v1.csv", index=False)
    second.to_parquet("v2.parquet", index=False)


@pytest.mark.parametrize("second", [V2, V2.drop(columns="label")])
def test_a_file_for_each_model_gives_what_one_wide_file_gives(second):
    save_models(second)
    ours = run("compare", "v1.csv", "v2.parquet", "--key", "id", "--by", "region", "--json", "-").json
    wide = whichauc.compare(
        V1.rename(columns={"score": "v1"}).assign(v2=ROWS["better"]), ["v1", "v2"], by="region"
    )
    assert [each["value"] for each in ours["models"]] == BOTH
    assert [ours[part] for part in ("differences", "segments")] == [
        wide.model_dump(mode="json")[part] for part in ("differences", "segments")
    ]


def test_the_models_can_be_frames_and_share_a_labels_file():
    POSITIVES[["id"]].to_csv("labels.csv", index=False)
    frames = {"old": V1.drop(columns="label"), "new": V2.drop(columns="label")}
    found = whichauc.compare(frames, key="id", labels_file="labels.csv", unlisted="negative")
    assert ([each.name for each in found.models], [each.value for each in found.models]) == (
        ["old", "new"],
        BOTH,
    )


def test_several_classes_in_another_order():
    labels = RANDOM.choice(["a", "b", "c"], 300)
    scores = pd.DataFrame(RANDOM.dirichlet([1, 1, 1], 300), columns=["score_a", "score_b", "score_c"])
    first = scores.assign(id=range(300), label=labels)
    found = whichauc.compare([first, first.iloc[::-1, ::-1]], key="id")
    expected = area(pd.get_dummies(labels), scores)
    assert [each.value for each in found.models] == pytest.approx([expected] * 2, abs=1e-12)


@pytest.mark.parametrize(
    ("second", "options", "expected"),
    [
        (V2, [], "needs --key"),
        (V2[5:], ["--key", "id"], "5 of 3,000 in v1.csv"),
        (pd.concat([V2, V2[:2]]), ["--key", "id"], "repeated key"),
        (V2.assign(label=V2["label"] ^ (V2.index == 4)), ["--key", "id"], "disagree on 1 case"),
        (
            V2.assign(proba=V2["proba"].where(V2.index != 4)),
            ["--key", "id"],
            "v2.parquet, column 'proba' has 1 missing",
        ),
        (V2, ["--key", "id", "--model", "score"], "no file for the model"),
    ],
)
def test_models_are_compared_only_on_the_same_cases(second, options, expected):
    save_models(second)
    failed = run("compare", "v1.csv", "v2.parquet", *options)
    assert (failed.code, expected in failed.err) == (2, True), failed.err


REVIEW = """[data]
predictions = {}
key = "id"

[rules]
candidate_better = true

[[sources]]
name = "notebook"
value = "{:.6f}"
where = {{ model = "v1" }}
"""


@pytest.mark.parametrize("files", ['["v1.csv", "v2.parquet"]', '{ v1 = "v1.csv", v2 = "v2.parquet" }'])
def test_a_stored_review_takes_other_files(files, tmp_path):
    save_models()
    (tmp_path / "audit.toml").write_text(REVIEW.format(files, VALUE))
    done = run("audit", "audit.toml", "--json", "-", "--save-config", "saved/audit.toml")
    assert (done.code, run("audit", "saved/audit.toml").code) == (0, 0)
    assert printed(done.json["sources"][0]["matches"][0]["script"]) == pytest.approx([VALUE], abs=1e-12)

    worse = V2.assign(proba=ROWS["score"] + RANDOM.normal(0, 0.2, 3000))
    worse.to_csv("week2.csv", index=False)
    assert run("audit", "audit.toml", "--predictions", "v2=week2.csv").code == 1
    assert run("audit", "audit.toml", "--predictions", "v1.csv", "--predictions", "week2.csv").code == 1
    swapped = run("audit", "audit.toml", "--predictions", "v2.parquet", "--predictions", "v1.csv")
    assert "names say otherwise" in swapped.err
    assert "a file for each" in run("audit", "audit.toml", "--predictions", "week2.csv").err
    assert "no model 'V2'" in run("audit", "saved/audit.toml", "--predictions", "V2=week2.csv").err
    assert not whichauc.audit({"v2": worse}, config="audit.toml")


def test_a_stored_review_of_one_file_takes_another(tmp_path):
    V1.to_csv("rows.csv", index=False)
    (tmp_path / "review").mkdir()
    (tmp_path / "review/audit.toml").write_text(
        '[data]\npredictions = "gone.csv"\n[rules]\nmin_positives = 100'
    )
    assert run("audit", "review/audit.toml", "--predictions", "rows.csv").code == 0
    assert whichauc.audit(V1[:200], config="review/audit.toml").exit_code == 1
    assert "audit.toml" in run("audit", "rows.csv", "--predictions", "rows.csv").err
    with pytest.raises(InputError, match="one audit.toml"):
        whichauc.audit("review/audit.toml", config="review/audit.toml")


def test_a_result_is_one_line_beside_its_page_in_a_notebook():
    results = [
        whichauc.audit(V1, {"a": "0.3"}),
        whichauc.values(V1),
        whichauc.thresholds(V1),
        whichauc.compare([V1, V2], key="id"),
        whichauc.diff(V1, V2),
    ]
    for result in results:
        assert len(repr(result)) < 300
        assert repr(result).partition(": ")[2].removesuffix(">") in " ".join(str(result).split())


def test_a_review_is_undecided_while_listed_cases_have_no_prediction():
    POSITIVES[["id"]].to_csv("labels.csv", index=False)
    scored = ROWS.loc[(ROWS["label"] == 0) | (ROWS["score"] > 0.5), ["id", "score"]]
    options = {"labels_file": "labels.csv", "key": "id", "unlisted": "negative", "rules": {"min_value": 0.3}}
    doubted = whichauc.audit(scored, **options)
    assert (doubted.exit_code, doubted.checks[-1].if_not) == (3, 'unmatched = "ignore"')
    assert whichauc.audit(scored, unmatched="ignore", **options)
    assert whichauc.audit(ROWS[["id", "score"]], **options)


def test_a_flag_beside_a_list_is_not_taken_for_the_label():
    refunds = POSITIVES[["id"]].assign(refunded=POSITIVES.index % 3 == 0)
    assert "--label listed" in joined(refunds, "--unlisted", "negative").err


def test_weights_in_the_second_file_are_doubted_and_can_be_named():
    weights = 1 + 19 * (1 - ROWS["label"])
    frames, rules = [V1, V2.assign(sample_weight=weights)], {"min_value": 0.6}
    assert whichauc.audit(frames, key="id", rules=rules).exit_code == 3
    weighted = whichauc.compare(frames, key="id", weight="sample_weight").models[1].value
    assert weighted == pytest.approx(area(ROWS["label"], ROWS["better"], sample_weight=weights), abs=1e-12)


def test_a_filter_and_a_score_column_may_be_in_only_one_file():
    north = ROWS[ROWS["region"] == "north"]
    expected = [area(north["label"], north[name]) for name in ("score", "better")]
    for second in (V2, V2.loc[north.index]):
        frames = [V1, second.assign(score_raw=0.5)]
        found = whichauc.compare(frames, key="id", where="region=north", score="proba")
        assert [each.value for each in found.models] == pytest.approx(expected, abs=1e-12)
    with pytest.raises(InputError, match=r"compare\(\[a, b\]"):
        whichauc.compare(V1, V2, key="id")


def test_a_file_named_after_another_model_is_not_taken_by_its_place(tmp_path):
    save_models()
    (tmp_path / "audit.toml").write_text(REVIEW.format('["v1.csv", "v2.parquet"]', VALUE))
    V1.to_csv("prod.csv", index=False)
    assert (
        "say otherwise"
        in run("audit", "audit.toml", "--predictions", "v2.parquet", "--predictions", "prod.csv").err
    )
    assert "those stored" in run("audit", "audit.toml", "--predictions", "v1=prod.csv").out


def test_large_ids_of_groups_have_to_agree_exactly():
    customers = 10**8 + ROWS.index // 3
    with pytest.raises(InputError, match="disagree on 3,000 cases"):
        whichauc.compare([V1.assign(c=customers), V1.assign(c=customers + 1)], key="id", group="c")


def test_a_key_that_looks_missing_matches_only_itself():
    ROWS[["id", "score"]].replace({"T-3": "NULL"}).to_csv("scores.csv", index=False)
    assert "'NULL' has no match" in joined(ROWS[["id", "label"]].replace({"T-3": "n/a"})).err
    assert joined(ROWS[["id", "label"]].replace({"T-3": "NULL"})).code == 0


def test_a_review_says_what_is_wrong_with_its_wiring():
    recent = ROWS[ROWS["made_at"] >= "2026-03-19"]
    rule = {"period": {"last_days": 14}}
    frames = {"old": V1.assign(made_at=ROWS["made_at"]), "new": V2}
    shown = {"value": f"{area(recent['label'], recent['better']):.6f}", "rule": rule}
    assert "does not say which model it is about" in str(whichauc.audit(frames, {"a": shown}, key="id"))
    short = whichauc.audit(ROWS[["made_at", "label", "score"]][-300:], {"a": shown})
    assert "last 14 days, but the file covers only 4" in str(short)
    assert "very same as those of 'model 1'" in str(whichauc.compare([V1, V1], key="id"))
