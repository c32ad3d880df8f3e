"""Whole audits of what trackers, monitors and training runs leave behind."""

import shutil
import tomllib

import openpyxl
import pandas as pd
import pytest
from input_samples import save
from reported_samples import SAMPLES, TRAINING, facts
from sklearn.metrics import average_precision_score
from support import run, simulated

import whichauc
from whichauc.errors import InputError

EXPORTS, STOPPED = SAMPLES / "exports", SAMPLES / "early-stopping"
PREDICTIONS = EXPORTS / "predictions.csv"
# scikit-learn's average precision of those predictions.
STEP = "0.527105"


def audit(predictions, reported, **options):
    return whichauc.audit(predictions, reported, cross_check=False, resamples=100, **options)


@pytest.mark.parametrize(
    "file",
    [
        "wandb-loss-of-run-ap.csv",
        "grafana-loss-in-ap-south.csv",
    ],
)
def test_an_export_without_a_pr_auc_is_refused(file):
    with pytest.raises(InputError, match="Cannot find a PR AUC"):
        audit(PREDICTIONS, EXPORTS / file)


def test_of_a_classification_report_the_means_and_the_positive_class_are_read():
    result = audit(PREDICTIONS, EXPORTS / "classification-report.json")
    found = {source.name: source.numbers[0].metric for source in result.sources}
    assert found == {"accuracy": "accuracy"} | {
        f"{line}.{name}": name for line in ("macro avg", "1") for name in ("precision", "recall")
    }


def test_a_plain_precision_is_not_taken_for_average_precision():
    result = audit(PREDICTIONS, EXPORTS / "snowflake-plain-precision.csv")
    assert {each.metric for source in result.sources for each in source.numbers} == {"precision", "roc_auc"}


# How many numbers each source has, and the step that matches.
EXPECTED = {
    "leaderboard-with-times.csv": (1, None),
    "sagemaker.json": (1, None),
    "bootstrap-summary.json": (1, None),
    "mlflow-parameter-label.csv": (1, None),
    "mlflow-evaluate": (1, 0),
    "mlflow-logged-model": (1, 0),
    "mlflow-last-is-nan": (1, 0),
    "mlflow-repeated-step.csv": (1, 0),
    "mlflow-same-run-name.csv": (1, 1),
    "wandb-global-step.csv": (1, 99),
    "wandb-relative-time.csv": (1, 1),
    "lightning-repeated-step.csv": (1, 99),
    "catboost.tsv": (1, 2),
    "tensorboard.csv": (1, 1),
    "tensorboard.json": (1, 1),
    "grafana-prometheus-labels.csv": (8, None),
    "grafana-instant-table.csv": (2, None),
    "grafana-one-point.csv": (1, None),
    "grafana-stamped-at-end.csv": (3, None),
    "grafana-shown-in-berlin.csv": (4, None),
    "grafana-berlin-epoch.csv": (4, None),
    "prometheus.json": (4, None),
    "grafana-repeated-gauge.csv": (1, None),
    "grafana-hourly.csv": (4, None),
}


# Its points do not cover the day of their stamp.
SHIFTED = ("grafana-stamped-at-end.csv",)


@pytest.mark.parametrize("file", EXPECTED)
def test_an_export_is_explained_by_step(file):
    result = audit(EXPORTS / "predictions-by-minute.csv" if "hourly" in file else PREDICTIONS, EXPORTS / file)
    assert len(result.sources) == 1 + ("same-run" in file) and not result.unread
    for source in result.sources:
        assert (len(source.numbers), source.matches[0].step) == EXPECTED[file]
        assert source.verdict == "matched" or (source.verdict == "other_rows" and file in SHIFTED)
        assert source.matches[0].name == "step" and all(number.fits for number in source.numbers)


@pytest.mark.parametrize(
    ("model", "reported", "first"),
    [
        ("xgb", TRAINING / "xgb.log", 0),
        ("xgb", STOPPED / "xgb-evals.json", 0),
        ("lgb", STOPPED / "lgb.log", 1),
        ("lgb", STOPPED / "lgb-evals.json", 0),
        *(
            (model, store, 0)
            for model in ("xgb", "lgb")
            for store in (TRAINING / "mlruns", STOPPED / "mlflow.db", STOPPED / "tensorboard")
        ),
    ],
    ids=lambda given: getattr(given, "name", given),
)
def test_the_best_round_of_an_early_stopped_run_is_found(model, reported, first):
    result = audit(TRAINING / "valid.csv" if model == "xgb" else STOPPED / "lgb-predictions.csv", reported)
    (source,), known = result.sources, facts("early-stopping")[model]
    assert (source.verdict, result.exit_code) == ("matched", 0)
    assert (source.matches[0].step, source.training.last) == (
        known["best_step"] + first,
        known["last_step"] + first,
    )
    assert source.matches[0].values[0] == pytest.approx(known["best"], abs=1e-7)
    assert len(result.other_runs) == (reported.suffix not in (".log", ".json"))


@pytest.mark.parametrize(
    ("path", "tool", "step"),
    [
        ("catboost/console.log", "CatBoost", 26),
        ("catboost/catboost_info", "CatBoost", 26),
        ("keras/verbose-1.log", "Keras", 11),
        ("keras/history.csv", "Keras", 10),
        ("lightning/lightning_logs", "TorchMetrics", 17),
        ("mlflow/mlflow.db", "MLflow", 0),
        ("boosters/xgboost-twice.log", "XGBoost", 5),
    ],
)
def test_a_recorded_run_matches_its_own_library(path, tool, step):
    (source,) = audit(SAMPLES / path.partition("/")[0] / "predictions.csv", SAMPLES / path).sources
    assert (source.verdict, source.matches[0].step) == ("matched", step)
    assert tool.lower() in " ".join(source.tools).lower()


@pytest.mark.parametrize("chunks", ["size", "number", "period", "two-headers-with-reference", "untimed"])
def test_nannymls_chunks_match_step(chunks):
    rows = pd.read_csv(SAMPLES / "nannyml" / "predictions.csv")
    (source,) = audit(rows, SAMPLES / "nannyml" / f"{chunks}.csv").sources
    assert (source.verdict, source.matches[0].name) == ("matched", "step")
    assert len(source.numbers) >= 3 and all(number.fits for number in source.numbers)


def test_every_row_of_a_table_of_runs_is_a_source_unless_one_is_chosen(tmp_path):
    table = save(tmp_path, f"run,pr_auc\nours,{STEP}\ntheirs,0.412345\n")
    assert [audit(PREDICTIONS, table, run=run).exit_code for run in (None, "ours")] == [1, 0]


def test_a_run_named_like_a_column_is_judged_on_it():
    rows = pd.read_csv(TRAINING / "valid.csv", dtype=str).rename(columns={"score": "xgb"})
    rows["lgb"] = pd.read_csv(STOPPED / "lgb-predictions.csv", dtype=str).score
    sources = audit(rows, TRAINING / "mlruns", score="xgb").sources
    assert [(source.verdict, source.matches[0].step) for source in sources] == [
        ("matched", 48),
        ("matched", 44),
    ]


def test_a_review_judges_the_stated_step_or_else_the_last():
    arguments = ["audit", TRAINING / "valid.csv", "--reported", TRAINING / "xgb.log", "--expect", "xgboost"]
    assert [run(*arguments, *step).code for step in ([], ["--step", "best"], ["--step", "44"])] == [1, 0, 0]
    assert "no source has one" in run("audit", PREDICTIONS, f"a={STEP}", "--step", "best").err


@pytest.mark.parametrize(
    "content",
    [
        f'{{"notebook_ap": {STEP}, "monitoring": 0.5}}',
        f"source,metric,value\nnotebook,pr_auc,{STEP}\nmonitoring,area under the PR curve,0.41\n",
        f"name,pr_auc,expect\nmonitoring,{STEP},trapezoid\n",
    ],
    ids=["unread", "another name", "expect"],
)
def test_a_review_does_not_pass_over_a_source(tmp_path, content):
    ran = run(
        "audit",
        save(tmp_path, f'expect = "step"\n[data]\npredictions = "{PREDICTIONS}"', "a.toml"),
        "--reported",
        save(tmp_path, content),
    )
    assert ran.code == 1 and "monitoring" in ran.out


def test_a_number_that_lost_its_zeros_confirms_nothing(tmp_path):
    (source,) = audit(PREDICTIONS, save(tmp_path, '{"pr_auc": 0.5}'), expect="step").sources
    assert source.verdict == "tentative"


@pytest.mark.parametrize(
    ("value", "form", "verdict"),
    [(0.5, "0.0000", "tentative"), (0.527, "0.00%", "tentative"), (0.527105, "0.00%", "confirmed")],
)
def test_zeros_that_a_format_adds_neither_confirm_nor_rule_out(tmp_path, value, form, verdict):
    book = openpyxl.Workbook()
    book.active.append(["source", "value"])
    book.active.append(["sheet", value])
    book.active["B2"].number_format = form
    book.save(tmp_path / "r.xlsx")
    assert audit(PREDICTIONS, tmp_path / "r.xlsx", expect="step").sources[0].verdict == verdict


def test_a_given_number_replaces_the_stored_one_of_that_source(tmp_path):
    text = f'[data]\npredictions = "{PREDICTIONS}"\n[[sources]]\nname = "Monitoring"\nexpect = "step"\n'
    (source,) = audit(save(tmp_path, text + "value = 0.9", "a.toml"), {"monitoring": STEP}).sources
    assert (source.name, source.verdict) == ("Monitoring", "confirmed")
    with pytest.raises(InputError, match="declares the source 'Monitoring', but no number"):
        audit(save(tmp_path, text, "a.toml"), {"notebook": STEP})


def test_a_dataframe_of_numbers_and_a_filter_as_text():
    reported = pd.DataFrame({"source": ["north"], "value": ["0.516973"], "positives": [None]})
    (source,) = audit(pd.read_csv(PREDICTIONS), reported, where="region=north").sources
    assert (source.verdict, source.matches[0].name) == ("matched", "step")


def test_saved_settings_pin_the_step_and_copy_no_history(tmp_path):
    folder = shutil.copytree(TRAINING, tmp_path / "training")
    saved = folder / "review.toml"
    assert (
        run("audit", folder / "valid.csv", "--reported", folder / "mlruns", "--save-config", saved).code == 0
    )
    (source,) = tomllib.loads(saved.read_text())["sources"]
    assert (set(source), source["step"]) == ({"name", "expect", "step"}, "best")
    result = audit(saved, None)
    assert ([each.verdict for each in result.sources], result.exit_code) == (["confirmed"], 0)
    shutil.copy(STOPPED / "lgb-predictions.csv", folder / "valid.csv")
    assert audit(saved, None).exit_code == 1


def test_saved_settings_pin_a_found_row_rule(tmp_path):
    saved = tmp_path / "review.toml"
    north = int((pd.read_csv(PREDICTIONS).region == "north").sum())
    assert (
        run("audit", PREDICTIONS, "board=0.516973", f"board:rows={north}", "--save-config", saved).code == 1
    )
    assert "region" in str(tomllib.loads(saved.read_text())["sources"][0]["rule"])
    assert audit(saved, None).sources[0].verdict == "confirmed"


@pytest.mark.parametrize(
    ("name", "text", "unread"),
    [
        ("r.json", '{"notebook": {"pr_auc": STEP}, "monitor": {"pr_auc": null}}', True),
        ("r.json", '{"notebook": STEP, "monitor": null}', True),
        ("r.json", '[{"source": "notebook", "pr_auc": STEP}, {"source": "monitor", "pr_auc": null}]', True),
        ("r.csv", "notebook,monitor\nSTEP,\n", True),
        ("r.csv", "notebook_ap,monitor_ap\nSTEP,null\n", True),
        ("r.csv", "notebook,notes,\nSTEP,,\n", False),
        ("r.json", '{"test_ap": STEP, "train_ap": null, "seed": null}', False),
    ],
)
def test_a_source_without_a_value_does_not_vanish(tmp_path, name, text, unread):
    (tmp_path / name).write_text(text.replace("STEP", STEP))
    result = audit(PREDICTIONS, tmp_path / name, expect="step")
    assert (result.exit_code, ["monitor" in each for each in result.unread]) == (unread, [True] * unread)


@pytest.mark.parametrize(
    ("zone", "unit", "column", "options"),
    [
        ("Europe/Berlin", "D", "at", {}),
        ("Europe/Berlin", "D", "at", {"timezone": "Europe/Berlin"}),
        ("Europe/London", "D", "at", {}),
        ("America/New_York", "W", "at", {}),
        ("Asia/Kolkata", "M", "at", {}),
        ("Pacific/Auckland", "W", "at", {}),
        ("America/New_York", "D", "day", {}),
        ("Europe/Berlin", "D", "day", {}),
    ],
)
def test_epoch_stamps_at_one_hour_are_a_zones_midnights(tmp_path, zone, unit, column, options):
    start, end = ("2024-03-28", "2024-04-03") if unit == "D" else ("2024-02-26", "2024-04-22")
    at = pd.date_range(start, end, periods=1500, tz=zone)[:-1]
    rows = simulated(rows=len(at))[["label", "score"]]
    clock = at.tz_localize(None)
    lines = [
        f"{period.start_time.tz_localize(zone).timestamp():.0f},"
        f"{average_precision_score(own.label, own.score)}"
        for period, own in rows.groupby(clock.to_period(unit))
    ]
    (tmp_path / "r.csv").write_text("\n".join(["Time,pr_auc", *lines]))
    rows[column] = at.tz_convert("UTC") if column == "at" else clock.strftime("%Y-%m-%d")
    (source,) = audit(rows, tmp_path / "r.csv", **options).sources
    assert (source.verdict, source.matches[0].name) == ("matched", "step")


def test_a_second_area_under_another_name_is_not_taken_for_the_first_ones_mean(tmp_path):
    (tmp_path / "r.json").write_text(f'{{"pr_auc": {STEP}, "mean_average_precision": 0.3}}')
    result = audit(PREDICTIONS, tmp_path / "r.json", expect="step")
    assert (result.exit_code, result.unread) == (1, ("mean_average_precision",))


WEEKS = simulated(rows=900)[["label", "score"]].assign(
    at=pd.date_range("2024-09-30", "2024-10-20 23:00", periods=900)
)


def weekly(path, form, weeks=3):
    by_week = WEEKS.groupby(WEEKS["at"].dt.to_period("W").dt.start_time)
    points = [(day.strftime(form), average_precision_score(own.label, own.score)) for day, own in by_week]
    pd.DataFrame(points[:weeks], columns=["week", "pr_auc"]).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("weeks", [1, 3])
@pytest.mark.parametrize("form", ["%G-W%V", "Week of %b %d, %Y"])
@pytest.mark.parametrize("has_column", [False, True])
def test_weeks_are_read_by_their_names(tmp_path, form, weeks, has_column):
    mondays = WEEKS["at"].dt.to_period("W").dt.start_time
    rows = WEEKS.assign(week=mondays.dt.strftime(form)) if has_column else WEEKS
    (source,) = audit(rows, weekly(tmp_path / "r.csv", form, weeks)).sources
    assert (source.verdict, source.matches[0].name, len(source.numbers)) == ("matched", "step", weeks)


@pytest.mark.parametrize("form", ["%d %b", "%V", "wk %V"])
def test_dates_that_cannot_be_read_are_refused(tmp_path, form):
    with pytest.raises(InputError, match="column 'week'.*cannot be read as a date"):
        audit(WEEKS, weekly(tmp_path / "r.csv", form))


def test_an_export_for_other_dates_is_refused_with_both_ranges(tmp_path):
    with pytest.raises(InputError, match="2023-09-30 to 2023-10-14, while .* 2024-09-30 to 2024-10-20"):
        audit(WEEKS, weekly(tmp_path / "r.csv", "2023-%m-%d"))


@pytest.mark.parametrize(
    ("where", "absent"),
    [
        ("region in west,wset", "wset"),
        ("region!=nowhere", "nowhere"),
        ("weight not in 77", "77"),
        ("region!=West", None),
        ("fold in 1,2", None),
    ],
)
def test_a_filters_value_that_no_row_has_is_noted(where, absent):
    rows = simulated()[["label", "score", "region", "weight", "fold"]]
    for result in (audit(rows, None, where=where), audit(rows, {"a": [{"value": "0.5", "where": [where]}]})):
        notes = [note for note in result.record.population.notes if "no row has" in note]
        assert [f"'{absent}'" in note for note in notes] == [True] * bool(absent)


def test_an_error_about_an_option_ends_in_one_stop():
    with pytest.raises(InputError, match=r"\+02:00\.$"):
        audit(WEEKS, None, timezone="Mars/X")
