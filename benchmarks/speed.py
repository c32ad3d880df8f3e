"""Time and memory as ratios to what users run today, measured side by side.

Usage: python benchmarks/speed.py [processes] [kernels] [growth] [memory]     (all four by default)
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from simulate import large
from sklearn.metrics import average_precision_score

import whichauc
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition
from whichauc.review.bootstrap import resample

BASELINE = """
import sys, pandas
from sklearn.metrics import average_precision_score
rows = pandas.read_csv(sys.argv[1])
print(average_precision_score(rows.label, rows.score, sample_weight=rows.get("weight")))
"""
COMMAND, STEP = [sys.executable, "-m", "whichauc"], Definition(area="step")
Row = tuple[str, str, str]


def seconds(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each job's median. The jobs take turns, so that a busy moment hits them alike."""
    taken: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for times, job in zip(taken, jobs, strict=True):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in taken]


def process(*arguments: object, code: int = 0) -> str:
    ran = subprocess.run(list(map(str, arguments)), capture_output=True, text=True)
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran.stdout


def processes(folder: Path) -> Iterator[Row]:
    cases = [(rows, "") for rows in (10_000, 1_000_000, 10_000_000)]
    for rows, kind in cases + [(1_000_000, kind) for kind in ("50% positives", "heavy ties", "weights")]:
        labels, scores = large(rows, 0.5 if kind == "50% positives" else 0.01)
        columns = {
            "label": labels.astype(np.int8),
            "score": scores.round(2) if kind == "heavy ties" else scores,
        }
        options = ["--weight", "weight"] * (kind == "weights")
        if options:
            columns["weight"] = np.random.default_rng(1).uniform(0.2, 3, rows).round(3)
        pyarrow.csv.write_csv(pa.table(columns), path := folder / "rows.csv")
        baseline, audit = (
            partial(process, sys.executable, "-c", BASELINE, path),
            [*COMMAND, "audit", path, *options],
        )
        jobs = {
            "`audit`, number matched": partial(process, *audit, f"a={float(baseline()):.6f}"),
            "`audit`, full slip search": partial(process, *audit, "a=0.98765432", code=1),
        } | ({"`--help`": partial(process, *COMMAND, "--help")} if rows == 10_000 else {})
        theirs, *ours = seconds(baseline, *jobs.values(), rounds=3 if rows > 1_000_000 else 5)
        for name, taken in zip(jobs, ours, strict=True):
            yield (
                f"{name}, {rows:,} rows" + f", {kind}" * bool(kind),
                f"{taken / theirs:.2f} of the baseline",
                f"{taken:.2f} s, {theirs:.2f} s",
            )


def kernels(_: Path) -> Iterator[Row]:
    import rapidstats

    for prevalence in (0.01, 0.5):
        labels, scores = large(10_000_000, prevalence)
        ours, *others = seconds(
            partial(lambda y, s: evaluate(STEP, Evaluation(y, s)), labels, scores),
            partial(average_precision_score, labels, scores),
            partial(rapidstats.metrics.average_precision, labels, scores),
        )
        for name, theirs in zip(("scikit-learn", "rapidstats"), others, strict=True):
            yield (
                f"one average precision, 10,000,000 rows, {prevalence:.0%} positives, against {name}",
                f"{theirs / ours:.1f} times faster",
                f"{ours:.2f} s, {theirs:.2f} s",
            )
    labels, scores = large(1_000_000)
    generator = np.random.default_rng(1)
    models, strata = (
        [scores, scores * generator.lognormal(0, 0.5, len(scores))],
        (np.flatnonzero(labels), np.flatnonzero(~labels)),
    )

    def loop(some: list[np.ndarray]) -> None:
        for _ in range(10):
            rows = np.concatenate([generator.choice(stratum, len(stratum)) for stratum in strata])
            for model in some:
                average_precision_score(labels[rows], model[rows])

    def bootstrap(some: list[np.ndarray]) -> None:
        resample([(STEP, Evaluation(labels, model)) for model in some], Resampling(), lambda *_: None)

    for name, some in (("bootstrap", models[:1]), ("paired bootstrap", models)):
        ours, ten = seconds(partial(bootstrap, some), partial(loop, some))
        yield (
            f"{name}, 2,000 resamples, 1,000,000 rows",
            f"{200 * ten / ours:.0f} times faster",
            f"{ours:.2f} s, {200 * ten:.0f} s",
        )


def growth(_: Path) -> Iterator[Row]:
    def audit(
        rows: int = 200_000, sources: int = 1, folds: int = 0, classes: int = 0
    ) -> Callable[[], object]:
        labels, scores = large(rows)
        generator = np.random.default_rng(1)
        columns = {"label": labels, "score": scores, "fold": generator.integers(folds or 1, size=rows)}
        if classes:
            truth = generator.integers(classes, size=rows)
            columns = {"label": truth} | {
                f"score_{k}": generator.beta(1 + (truth == k), 3) for k in range(classes)
            }
        reported = {str(index): f"{0.3 + index / 1000:.7f}" for index in range(sources)}
        return partial(whichauc.audit, columns, reported, fold="fold" if folds else None, cross_check=False)

    for name, size, others in (
        ("rows", 500_000, {}),
        ("sources", 10, {}),
        ("folds", 5, {}),
        ("classes", 3, {"rows": 20_000}),
    ):
        small, big = seconds(audit(**others, **{name: size}), audit(**others, **{name: 10 * size}), rounds=1)
        yield (
            f"slip search, from {size:,} to {10 * size:,} {name}",
            f"{big / small:.1f} times the time",
            f"{big:.2f} s, {small:.2f} s",
        )


def memory(folder: Path) -> Iterator[Row]:
    path = folder / "rows.parquet"
    with pyarrow.parquet.ParquetWriter(
        path, pa.schema({"label": pa.bool_(), "score": pa.float64()})
    ) as writer:
        for seed in range(100):
            writer.write_table(pa.table(large(1_000_000, seed=seed), names=["label", "score"]))
    # A small parent in between, since a child's peak counts the process that it was forked from.
    peak = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); "
        "print(resource.getrusage(-1).ru_maxrss)"
    )
    start = time.perf_counter()
    *report, kilobytes = process(
        sys.executable, "-c", peak, *COMMAND, "audit", path, "a=0.98765432"
    ).splitlines()
    assert "100,000,000 rows" in report[0]
    yield (
        "`audit`, full slip search, 100,000,000 rows of Parquet",
        f"{int(kilobytes) / 1024:.0f} MB at most",
        f"{time.perf_counter() - start:.0f} s",
    )


def main(wanted: list[str]) -> None:
    print(f"{os.cpu_count()} cores\n\n| Measure | Result | Times (ours first) |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in (processes, kernels, growth, memory):
            for row in part(Path(folder)) if not wanted or part.__name__ in wanted else ():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
