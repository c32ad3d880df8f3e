"""Trains tiny models with the real tools, and keeps what each leaves behind in tests/inputs/reported/.

Usage: python scripts/record_trackers.py TOOL...    (catboost, keras, lightning, mlflow, boosters, nannyml)

Each tool has to be installed; NannyML needs an environment of its own. Every folder gets the predictions
and a facts.json with the tool's version and the values as its own Python objects held them.
"""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

SAMPLES = Path(__file__).parents[1] / "tests" / "inputs" / "reported"
os.environ |= {
    "KERAS_BACKEND": "torch",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "DO_NOT_TRACK": "true",
    "NML_DISABLE_USAGE_LOGGING": "1",
}

generator = np.random.default_rng(7)
X = generator.normal(size=(700, 8)).astype("float32")
Y = (X[:, 0] + X[:, 1] * X[:, 2] + generator.normal(size=700) > 1.2).astype(int)
TRAIN, VALID = (X[:300], Y[:300]), (X[300:], Y[300:])


@contextlib.contextmanager
def printed_to(path: Path):
    with path.open("w", newline="") as log, contextlib.redirect_stdout(log):
        yield log


def save(out: Path, scores, **facts) -> None:
    pd.DataFrame({"label": VALID[1], "score": np.ravel(scores)}).to_csv(out / "predictions.csv", index=False)
    (out / "facts.json").write_text(json.dumps(facts) + "\n")


def copy_events(folder: str, target: Path) -> None:
    """Their names hold the host's."""
    target.mkdir(parents=True)
    shutil.copy(next(Path(folder).rglob("*tfevents*")), target / "events.out.tfevents.0")


def catboost(out: Path) -> None:
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(40, 0.4, eval_metric="PRAUC:hints=skip_train~false", od_wait=5, thread_count=1)
    with printed_to(out / "console.log") as log:
        model.fit(*TRAIN, eval_set=VALID, log_cout=log)
    for name in ("test_error.tsv", "learn_error.tsv", "catboost_training.json"):
        (out / "catboost_info").mkdir(exist_ok=True)
        shutil.copy(Path("catboost_info", name), out / "catboost_info")
    for split in ("learn", "test"):
        copy_events(f"catboost_info/{split}", out / "catboost_info" / split)
    (out / "evals.json").write_text(json.dumps(model.get_evals_result()))
    values = model.get_evals_result()["validation"]["PRAUC"]
    scores = model.predict_proba(VALID[0])[:, 1]
    save(out, scores, version=version("catboost"), values=values, step=model.best_iteration_)


def keras(out: Path) -> None:
    import keras

    for verbose in (1, 2):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.layers.Dense(32, "relu"), keras.layers.Dense(1, "sigmoid")])
        metrics = [keras.metrics.AUC(curve="PR", name="prc"), keras.metrics.AUC(name="auc")]
        model.compile(keras.optimizers.Adam(0.05), "binary_crossentropy", metrics=metrics)
        stop = keras.callbacks.EarlyStopping("val_prc", patience=3, mode="max", restore_best_weights=True)
        callbacks = [stop, keras.callbacks.CSVLogger(out / "history.csv")]
        with printed_to(out / f"verbose-{verbose}.log"):
            fit = model.fit(*TRAIN, 100, 20, verbose, callbacks, validation_data=VALID)
    with printed_to(out / "evaluate.log"):
        model.evaluate(*VALID, verbose=2)
    (out / "history.json").write_text(json.dumps(fit.history))
    scores = model.predict(VALID[0], verbose=0)
    save(out, scores, version=version("keras"), values=fit.history["val_prc"], step=stop.best_epoch)


def lightning(out: Path) -> None:
    import lightning
    import torch
    from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
    from torch.utils.data import DataLoader, TensorDataset
    from torch.utils.tensorboard import SummaryWriter
    from torchmetrics.classification import BinaryAveragePrecision

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = torch.nn.Sequential(torch.nn.Linear(8, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
            self.area, self.values = BinaryAveragePrecision(), []

        def forward(self, rows):
            return self.net(rows).sigmoid().flatten()

        def training_step(self, batch, _):
            loss = torch.nn.functional.binary_cross_entropy(self(batch[0]), batch[1].float())
            self.log("train_loss", loss)
            return loss

        def validation_step(self, batch, _):
            self.area.update(self(batch[0]), batch[1])

        def on_validation_epoch_end(self):
            self.values.append(self.area.compute().item())
            self.log("val_BinaryAveragePrecision", self.values[-1])
            self.area.reset()

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), 0.02)

    torch.manual_seed(0)
    model, loggers = Model(), [CSVLogger("csv"), TensorBoardLogger("events")]
    train, valid = (DataLoader(TensorDataset(*map(torch.tensor, rows)), 100) for rows in (TRAIN, VALID))
    trainer = lightning.Trainer(max_epochs=6, logger=loggers, log_every_n_steps=2, num_sanity_val_steps=0)
    trainer.fit(model, train, valid)
    trainer.validate(model, valid)
    shutil.copy(next(Path("csv").rglob("metrics.csv")), out)
    for index, path in enumerate(sorted(Path("events").rglob("*tfevents*"))):
        (out / "lightning_logs" / "version_0").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, out / "lightning_logs" / "version_0" / f"events.out.tfevents.{index}")
    for name, double in (("tensors", False), ("doubles", True)):
        with SummaryWriter(name) as writer:
            for step, value in enumerate(model.values):
                writer.add_scalar("val/ap", value, step, new_style=True, double_precision=double)
        copy_events(name, out / name)
    save(out, model(torch.tensor(VALID[0])).detach(), version=version("lightning"), values=model.values)


def mlflow(out: Path) -> None:
    import mlflow
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression().fit(*TRAIN)
    rows = pd.DataFrame(VALID[0]).assign(label=VALID[1])
    for uri in ("sqlite:///mlflow.db", "mlruns"):
        mlflow.set_tracking_uri(uri)
        mlflow.set_experiment("churn")
        with mlflow.start_run(run_name="evaluated"):
            logged = mlflow.sklearn.log_model(model, name="model", pip_requirements=[])
            result = mlflow.models.evaluate(
                logged.model_uri, rows, targets="label", model_type="classifier", evaluators=["classifier"]
            )
        with mlflow.start_run(run_name="diverged"):
            for step, value in enumerate((0.25, 0.5, float("nan"))):
                mlflow.log_metric("val/pr_auc", value, step)
        with mlflow.start_run(run_name="deleted") as run:
            mlflow.log_metric("val/pr_auc", 0.125)
        mlflow.delete_run(run.info.run_id)
    runs = mlflow.search_runs(filter_string="run_name = 'evaluated'")
    runs.filter(regex="^(run_id|status|start_time|metrics|tags.mlflow.runName)").to_csv(
        out / "search_runs.csv"
    )
    _copy_stores(out)
    metrics = {name: float(value) for name, value in result.metrics.items()}
    save(out, model.predict_proba(VALID[0])[:, 1], version=version("mlflow"), metrics=metrics)


def _copy_stores(out: Path) -> None:
    """Without artifacts, and without the user's name and paths."""
    for path in Path("mlruns").rglob("*"):
        is_kept = "metrics" in path.parts or path.name in ("meta.yaml", "mlflow.runName")
        if is_kept and path.is_file() and not {"datasets", "inputs", "outputs"} & set(path.parts):
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            (out / path).write_text(
                re.sub(r"(?m)^(artifact_\w+|user_id):.*\n(  .*\n)*", "", path.read_text())
            )
    with contextlib.closing(sqlite3.connect("mlflow.db", isolation_level=None)) as store:
        for (table,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table not in ("experiments", "runs", "metrics", "latest_metrics", "tags"):
                store.execute(f'DROP TABLE "{table}"')
        store.executescript(
            "UPDATE runs SET artifact_uri = '', user_id = ''; UPDATE experiments SET artifact_location = '';"
            "DELETE FROM tags WHERE key != 'mlflow.runName'; PRAGMA page_size = 1024; VACUUM"
        )
    shutil.copy("mlflow.db", out)


def boosters(out: Path) -> None:
    """Two trainings in one log, cross-validation, and the sklearn wrappers' names."""
    import lightgbm
    import xgboost

    with printed_to(out / "xgboost-twice.log"):
        for depth in (1, 3):
            model = xgboost.XGBClassifier(n_estimators=6, max_depth=depth, eval_metric="aucpr", n_jobs=1)
            model.fit(*TRAIN, eval_set=[TRAIN, VALID])
    with printed_to(out / "xgboost-cv.log"):
        options = {"objective": "binary:logistic", "eval_metric": "aucpr", "nthread": 1}
        xgboost.cv(options, xgboost.DMatrix(*TRAIN), 3, verbose_eval=True)
    with printed_to(out / "lightgbm-cv.log"):
        options = {"objective": "binary", "metric": ["average_precision", "auc"], "num_threads": 1}
        lightgbm.cv(options, lightgbm.Dataset(*TRAIN), 3, callbacks=[lightgbm.log_evaluation()])
    values = model.evals_result()["validation_1"]["aucpr"]
    versions = {"xgboost": xgboost.__version__, "lightgbm": lightgbm.__version__}
    save(out, model.predict_proba(VALID[0])[:, 1], version=versions, values=values)


def nannyml(out: Path) -> None:
    import nannyml

    scores = (1 / (1 + np.exp(1 - 1.5 * X[:, 0].astype(float)))).round(4)
    times = pd.date_range("2024-03-06 05:00", periods=700, freq="47min")
    rows = pd.DataFrame({"timestamp": times, "label": Y, "score": scores}).sample(frac=1, random_state=0)
    rows.to_csv(out / "predictions.csv", index=False)
    chunkings = {
        "size": {"chunk_size": 200},
        "number": {"chunk_number": 3},
        "period": {"chunk_period": "W"},
        "untimed": {"chunk_size": 300, "timestamp_column_name": None},
    }
    for name, chunking in chunkings.items():
        calculator = nannyml.PerformanceCalculator(
            ["average_precision", "roc_auc"],
            "label",
            "classification_binary",
            y_pred_proba="score",
            **{"timestamp_column_name": "timestamp", **chunking},
        )
        result = calculator.fit(rows.iloc[:650].reset_index(drop=True)).calculate(rows.reset_index(drop=True))
        analysis = result.filter(period="analysis")
        analysis.to_df(multilevel=False).to_csv(out / f"{name}.csv", index=False)
        if name == "size":
            result.to_df().to_csv(out / "two-headers-with-reference.csv")
    (out / "facts.json").write_text(json.dumps({"version": version("nannyml")}) + "\n")


if __name__ == "__main__":
    tools = {tool.__name__: tool for tool in (catboost, keras, lightning, mlflow, boosters, nannyml)}
    for name in sys.argv[1:]:
        folder = (SAMPLES / name).resolve()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            tools[name](folder)
