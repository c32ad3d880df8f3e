"""A whole audit of an MLflow SQLite store, as a ratio to reading its metrics with pandas.

Usage: python benchmarks/stores.py [RUNS [STEPS]]     (1,000 runs of 1,000 steps by default)
"""

import resource
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

ROOT = Path(__file__).parents[1]
PREDICTIONS = ROOT / "fixtures" / "training" / "valid.csv"
# Written by MLflow, so it has MLflow's own tables and indexes.
TEMPLATE = ROOT / "tests" / "inputs" / "reported" / "mlflow" / "mlflow.db"
BASELINE = (
    "import sys, sqlite3, pandas; pandas.read_sql('SELECT * FROM metrics', sqlite3.connect(sys.argv[1]))"
)


def write_store(path: Path, runs: int, steps: int) -> str:
    """One step of one run is that of the predictions. Returns that run's name."""
    generator, rows = np.random.default_rng(0), pd.read_csv(PREDICTIONS)
    growth = 1 - np.exp(-5 * np.arange(1, steps + 1) / steps)
    values = generator.uniform(0.25, 0.4, (runs, 1)) * growth + generator.normal(0, 0.003, (runs, steps))
    values[runs // 2, steps * 3 // 4] = average_precision_score(rows.label, rows.score)
    shutil.copyfile(TEMPLATE, path)
    with closing(sqlite3.connect(path)) as store, store:
        store.executescript(
            "DELETE FROM metrics; DELETE FROM runs; DELETE FROM tags; PRAGMA page_size = 4096; VACUUM"
        )
        for run, history in enumerate(np.abs(values).tolist()):
            uuid, start = generator.bytes(16).hex(), 1_700_000_000_000 + run * steps
            store.execute(
                "INSERT INTO runs (run_uuid, name, lifecycle_stage) VALUES (?, ?, 'active')",
                (uuid, f"run-{run}"),
            )
            store.executemany(
                "INSERT INTO metrics (key, value, timestamp, run_uuid, step) VALUES ('val_ap', ?, ?, ?, ?)",
                [(value, start + step, uuid, step) for step, value in enumerate(history)],
            )
    return f"run-{runs // 2}"


def cpu_seconds(*arguments: object) -> tuple[float, str]:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr or done.stdout[:2000])
    return used() - before, done.stdout


def main(runs: int = 1000, steps: int = 1000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "mlflow.db")
        fitting = write_store(store, runs, steps)
        audits, reads = [], []
        for _ in range(3):
            reads.append(cpu_seconds("-c", BASELINE, store)[0])
            seconds, printed = cpu_seconds("-m", "whichauc", "audit", PREDICTIONS, "--reported", store)
            audits.append(seconds)
    if f"{fitting} val_ap" not in printed:
        raise SystemExit(f"The audit did not find {fitting}:\n{printed[:2000]}")
    audit, read = statistics.median(audits), statistics.median(reads)
    print(f"{runs:,} runs of {steps:,} steps, CPU seconds of whole processes, median of 3")
    print(f"whichauc audit {audit:.2f}, pandas.read_sql {read:.2f}: {audit / read:.1f} times")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
