"""Training histories as the real tools left them, also while they are being written."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from input_samples import save
from reported_samples import SAMPLES, TRAINING, facts, read

from whichauc.errors import InputError
from whichauc.model.claim import History

STOPPED = SAMPLES / "early-stopping"
# The file, whose values it has, the tool that it names, its first step, and half of its last digit.
RECORDED = [
    ("catboost/console.log", "catboost", 0, 5e-8),
    ("catboost/evals.json", "catboost", 0, 0),
    ("catboost/catboost_info", "catboost", 0, 5e-11),
    ("catboost/catboost_info/test_error.tsv", "catboost", 0, 5e-11),
    ("catboost/catboost_info/catboost_training.json", "catboost", 0, 5e-11),
    ("catboost/catboost_info/test", "catboost", 0, 3e-8),
    ("keras/verbose-1.log", "keras", 1, 5e-5),
    ("keras/verbose-2.log", "keras", 1, 5e-5),
    ("keras/history.csv", "keras", 0, 0),
    ("keras/history.json", "keras", 0, 0),
    ("lightning/metrics.csv", "torchmetrics", 2, 0),
    ("lightning/lightning_logs", "torchmetrics", 2, 0),
    ("lightning/tensors", None, 0, 0),
    ("lightning/doubles/events.out.tfevents.0", None, 0, 0),
]


@pytest.mark.parametrize(("path", "tool", "first", "slack"), RECORDED)
def test_a_history_has_the_values_that_its_tool_held(path, tool, first, slack):
    (claim,) = read(SAMPLES / path).claims
    history, expected = claim.history, facts(path.partition("/")[0])["values"]
    assert history.values == pytest.approx(expected, abs=slack, rel=0)
    assert (claim.tool, history.steps[0], float(claim.numbers[0].value)) == (tool, first, history.values[-1])
    assert History.model_validate(history.model_dump()) == history
    assert history.float32 or (
        0.5 * 10.0 ** -history.decimals[0] if history.decimals else 0
    ) == pytest.approx(slack)


def test_several_trainings_and_sets_in_one_log_are_alternatives():
    claims = read(SAMPLES / "boosters" / "xgboost-twice.log").claims
    assert len({claim.run for claim in claims}) == 4
    assert claims[3].history.values == pytest.approx(facts("boosters")["values"], abs=5e-6)


@pytest.mark.parametrize(("file", "last"), [("xgboost-cv.log", "0.45540"), ("lightgbm-cv.log", "0.475549")])
def test_a_cross_validation_gives_its_means(file, last):
    export = read(SAMPLES / "boosters" / file)
    assert [claim.numbers[0].value for claim in export.claims] == [last]
    assert "means over the folds" in export.notes[0]


@pytest.mark.parametrize("store", ["mlflow.db", "mlruns"])
def test_mlflow_evaluate_gives_its_other_figures_and_deleted_runs_stay_out(store):
    export, logged = read(SAMPLES / "mlflow" / store), facts("mlflow")["metrics"]
    diverged, evaluated = export.claims
    assert (diverged.history.values, float(diverged.numbers[0].value)) == ((0.25, 0.5, None), 0.5)
    (number,) = evaluated.numbers
    assert (evaluated.tool, float(number.value)) == ("mlflow", logged["precision_recall_auc"])
    assert (number.rows, float(number.f1), float(number.roc_auc)) == (
        "400",
        logged["f1_score"],
        logged["roc_auc"],
    )
    assert "deleted run" in export.notes[0]


@pytest.mark.parametrize("store", [TRAINING / "mlruns", STOPPED / "mlflow.db", STOPPED / "tensorboard"])
def test_a_run_is_chosen_by_name_and_can_name_a_column(store):
    assert [claim.run for claim in read(store).claims] == ["lgb", "xgb"]
    assert [claim.name for claim in read(store, run="XGB").claims] == ["xgb valid-aucpr"]
    with pytest.raises(InputError, match="no run 'cat' .* 'lgb', 'xgb'"):
        read(store, run="cat")
    claims = read(store, columns=["label", "xgb_score", "lgb"]).claims
    assert [claim.numbers[0].where[0].values for claim in claims] == [("lgb",), ("xgb_score",)]


def test_series_on_training_data_are_set_aside_unless_asked_for():
    assert "Set aside 'train-aucpr'" in read(TRAINING / "xgb.log").notes[0]
    assert [c.name for c in read(TRAINING / "xgb.log", metric="aucpr").claims] == ["valid-aucpr"]
    assert [c.name for c in read(TRAINING / "xgb.log", metric="train-aucpr").claims] == ["train-aucpr"]
    with pytest.raises(InputError, match="only on training data"):
        read(SAMPLES / "catboost" / "catboost_info" / "learn_error.tsv")


LOGS = {
    "amid other output": (
        "loading [3] files\n12:00:01 INFO [0]\tval-aucpr:0.50000\nwarning: x\n"
        "12:00:02 INFO [1]\tval-aucpr:0.61000\n",
        {0: 0.5, 1: 0.61},
    ),
    "every line twice": ("[0]\tval-aucpr:0.50000\n" * 2 + "[1]\tval-aucpr:0.61000\n" * 2, {0: 0.5, 1: 0.61}),
    "a best round between the printed ones": (
        "[10]\tv's average_precision: 0.5\n[20]\tv's average_precision: 0.6\n"
        "Early stopping, best iteration is:\n[13]\tv's average_precision: 0.712345",
        {10: 0.5, 13: 0.712345, 20: 0.6},
    ),
    "catboost's best round": (
        "0:\ttest: 0.5000000\tbest: 0.5000000 (0)\n9:\ttest: 0.6000000\tbest: 0.7000000 (4)\n"
        "bestTest = 0.7000000123\nbestIteration = 4\n",
        {0: 0.5, 4: 0.7000000123, 9: 0.6},
    ),
    "keras 2": (
        "Epoch 1/2\n9/9 [======] - 1s 5ms/step - loss: 0.5 - prc: 0.4 - val_loss: 0.4 - val_prc: 0.5000\n"
        "Epoch 2/2\n9/9 [======] - 1s 5ms/step - loss: 0.5 - prc: 0.4 - val_loss: 0.4 - val_prc: 0.6100\n",
        {1: 0.5, 2: 0.61},
    ),
    "percentages": ("epoch,val_ap\n1,50.0\n2,61.0\n", {1: 0.5, 2: 0.61}),
    "mlflow's api": (
        json.dumps(
            {
                "metrics": [
                    {"key": "ap", "value": v, "timestamp": 5, "step": s} for s, v in ((1, 0.6), (0, 0.5))
                ]
            }
        ),
        {0: 0.5, 1: 0.6},
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_logs(tmp_path, name):
    content, expected = LOGS[name]
    (claim,) = read(save(tmp_path, content, "run.log")).claims
    assert list(zip(claim.history.steps, claim.history.values, strict=True)) == list(expected.items())


def test_zeros_that_lightgbm_drops_were_measured(tmp_path):
    log = save(tmp_path, "[1]\tv's average_precision: 0.0123457\n[2]\tv's average_precision: 0.25\n")
    (claim,) = read(log).claims
    assert (claim.history.decimals, claim.numbers[0].value) == ((7, 6), "0.250000")


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("0:\ttest: 0.5\tbest: 0.5 (0)\n1:\ttest: 0.4\tbest: 0.4 (1)\n", "out.log", "printed a loss"),
        ("0:\ttest: 0.5\tbest: 0.5 (0)\n1:\ttest: 0.6\tbest: 0.5 (0)\n", "out.log", "printed a loss"),
        ("[0]\tval-logloss:0.50000\n", "out.log", "Cannot find a PR AUC"),
        ("Wall time,Step,Value\n1.5,0,0.5\n", "run-a-tag-val_loss.csv", "Cannot find a PR AUC"),
        ("Epoch 1/1\n9/9 - 1s - loss: 0.5 - prc: 0.4000\n", "out.log", "only on training data"),
    ],
)
def test_another_metric_is_not_taken_for_the_area(tmp_path, content, name, expected):
    with pytest.raises(InputError, match=expected):
        read(save(tmp_path, content, name))


@pytest.mark.parametrize(
    "path",
    [
        TRAINING / "xgb.log",
        STOPPED / "lgb.log",
        next(TRAINING.rglob("valid-aucpr")),
        next((STOPPED / "tensorboard" / "xgb").iterdir()),
        SAMPLES / "keras" / "verbose-2.log",
        SAMPLES / "keras" / "history.csv",
        SAMPLES / "lightning" / "metrics.csv",
        SAMPLES / "catboost" / "console.log",
        SAMPLES / "catboost" / "catboost_info" / "test_error.tsv",
    ],
    ids=lambda path: path.name,
)
def test_a_file_being_written_gives_the_steps_that_it_has(tmp_path, path):
    data, whole, noted = path.read_bytes(), read(path).claims[0].history, 0
    for size in range(len(data) * 2 // 3, len(data) * 2 // 3 + 130, 3):
        export = read(save(tmp_path, data[:size], path.name))
        history = export.claims[0].history
        assert history.values == pytest.approx(whole.values[: len(history.values)], abs=1e-7), size
        assert len(history.values) >= len(whole.values) // 2
        noted += any("middle of a line" in note or "cut off" in note for note in export.notes)
    assert noted


def test_a_changed_byte_in_an_event_is_not_read_as_a_value(tmp_path):
    path = next((STOPPED / "tensorboard" / "xgb").iterdir())
    data = bytearray(path.read_bytes())
    data[data.rindex(b"valid-aucpr") + 13] ^= 1
    export = read(save(tmp_path, bytes(data)))
    assert export.claims[0].history.values == read(path).claims[0].history.values[:-1]


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_store_is_left_as_it_is(tmp_path, journal):
    store = shutil.copy(STOPPED / "mlflow.db", tmp_path / "a #1?.db")
    with closing(sqlite3.connect(store, isolation_level=None)) as writer:
        writer.executescript(f"PRAGMA journal_mode = {journal}; DELETE FROM metrics WHERE step > 9")
        before = contents(tmp_path)
        assert [len(claim.history.steps) for claim in read(store).claims] == [10, 10]
        assert contents(tmp_path) == before
    before = contents(tmp_path)
    assert len(read(store).claims) == 2
    assert contents(tmp_path) == before


def test_a_locked_or_foreign_database(tmp_path):
    store = shutil.copy(STOPPED / "mlflow.db", tmp_path)
    with closing(sqlite3.connect(store, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="mlflow.db is locked"):
            read(store)
        writer.executescript("DROP TABLE metrics")
    with pytest.raises(InputError, match="not one of MLflow's"):
        read(store)


def test_a_store_may_have_more_runs_than_a_table_has_sources(tmp_path):
    rows = "".join(f"r{run},{step},0.{run + 1}\n" for run in range(2100) for step in (0, 1))
    assert len(read(save(tmp_path, "run,step,val_ap\n" + rows)).claims) == 2100


def mutated(data, generator):
    start = generator.randrange(len(data))
    end = start + generator.choice([0, 1, 1, 2, 8, 60, len(data)])
    inserts = [
        b"",
        b"\n",
        b",",
        b'"',
        b"-",
        b"nan",
        b"1e999",
        b"9" * 25,
        b"null",
        b"[]",
        b"{}",
        b"\0",
        b"\xff",
        b" ",
    ]
    return data[:start] + generator.choice([*inserts, data[end : end + 30]]) + data[end:]


FUZZED = [
    path
    for path in sorted([*SAMPLES.rglob("*"), TRAINING / "xgb.log"])
    if path.is_file()
    and "mlruns" not in path.parts
    and not path.match("*predictions*")
    and path.stem not in ("facts", "README")
]


@pytest.mark.parametrize("path", FUZZED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_damaged_file_gives_figures_or_one_clear_error(tmp_path, path):
    generator = random.Random(path.name)
    for _ in range(12):
        damaged = save(tmp_path, mutated(path.read_bytes(), generator), path.name)
        try:
            claims = read(damaged).claims
        except InputError as error:
            assert path.name in str(error)
        else:
            assert claims and all(claim.name and claim.numbers for claim in claims)
            assert all(History.model_validate(c.history.model_dump()) for c in claims if c.history)
