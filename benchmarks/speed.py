"""Time and memory as ratios to what users run today, measured side by side.

Usage: python benchmarks/speed.py [audits] [jobs] [limits] [streaming] [kernels] [--folder KEPT]

All parts run by default. They write 3 GB of inputs, which --folder keeps for the next run.
"""

import argparse
import compileall
import contextlib
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import speed_inputs as inputs
from simulate import large
from sklearn.metrics import average_precision_score

import whichauc
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition
from whichauc.review.bootstrap import resample
from whichauc.tables.files import LIMITS

# The scripts that give only a job's plain numbers.
READ = """
import sys, pandas as pd
from sklearn.metrics import average_precision_score as ap, precision_recall_curve
rows = pd.read_csv(sys.argv[1])
"""
PLAIN = "print(ap(rows.label, rows.score, sample_weight=rows.get('weight')))"
CLASSES = "print(ap(rows.label, rows.drop(columns='label')))"
FOLDS = "print(pd.Series([ap(own.label, own.score) for _, own in rows.groupby('fold')]).mean())"
DAYS = "print([ap(own.label, own.score) for _, own in rows.groupby(pd.to_datetime(rows.time).dt.date)])"
SEGMENTS = """
for own in (rows, *(own for _, own in rows.groupby("country"))):
    print(ap(own.label, own.score), ap(own.label, own.candidate))
"""
THRESHOLDS = """
precision, recall, cuts = precision_recall_curve(rows.label, rows.score)
pd.DataFrame({"threshold": cuts, "precision": precision[:-1], "recall": recall[:-1]}).to_csv("theirs.csv")
"""
DIFF = """
other = pd.read_csv(sys.argv[2])
rows.merge(other, on="txn_id", how="outer")
print(ap(rows.label, rows.score), ap(other.label, other.score))
"""
FROM_PYTHON = """
import sys, pandas as pd, whichauc
print(whichauc.audit(pd.read_csv(sys.argv[1]), {"a": sys.argv[2]}, cross_check=sys.argv[3] == "True"))
"""
# A small parent in between, since a child's peak memory counts the process that it was forked from.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run([sys.executable, *sys.argv[1:]]).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{code} {time.perf_counter() - start} {used.ru_utime + used.ru_stime} {used.ru_maxrss / 1024}")
"""
STEP, MILLION = Definition(area="step"), 1_000_000
# In the middle of the areas that are tried, so that few can be ruled out cheaply, and given by none.
UNEXPLAINED = "a=0.28765432"
_ROUNDS, _PATIENCE = 5, 10
Row = tuple[str, ...]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


class Job(NamedTuple):
    arguments: tuple[object, ...]
    exit_code: int = 0
    # What its output must hold, which shows that it did the work that is claimed.
    says: str = ""

    def run(self) -> tuple[Cost, str]:
        command = [sys.executable, "-c", METER, *map(str, self.arguments)]
        ran = subprocess.run(command, capture_output=True, text=True, check=True)
        output, _, figures = ran.stdout.rstrip().rpartition("\n")
        code, *cost = map(float, figures.split())
        said = output + ran.stderr
        assert code == self.exit_code and self.says in said, (self.arguments, code, said[:2000])
        return Cost(*cost), output


def ours(*arguments: object, exit_code: int = 0, says: str = "") -> Job:
    return Job(("-m", "whichauc", *arguments), exit_code, says)


def search(*arguments: object) -> Job:
    return ours("audit", *arguments, UNEXPLAINED, exit_code=1, says="[unexplained]")


def script(code: str, *paths: Path) -> Job:
    return Job(("-c", READ + code, *paths))


def costs(*jobs: Job) -> list[Cost]:
    """Each job's medians. They take turns, so that a busy moment hits them alike; slow ones get one turn."""
    rounds, start = [], time.perf_counter()
    while len(rounds) < _ROUNDS and time.perf_counter() - start < _PATIENCE:
        rounds.append([job.run()[0] for job in jobs])
    return [Cost(*each) for each in np.median(rounds, axis=0).tolist()]


def against(baseline: Job, *jobs: tuple[str, Job, float | None]) -> Iterator[Row]:
    """Each job has a name and a target."""
    theirs, *own = costs(baseline, *(job for _, job, _ in jobs))
    for (name, _, target), cost in zip(jobs, own, strict=True):
        ratio = cost.wall / theirs.wall
        aim = f"{target}{' MISSED' * (ratio > target)}" if target else ""
        times = f"{cost.wall:.1f} s", f"{theirs.wall:.1f} s"
        yield name, f"{ratio:.2f}", aim, f"{cost.cpu / theirs.cpu:.2f}", *times, f"{cost.megabytes:,.0f}"


RATIOS = "Job", "Ratio", "Target", "Ratio of CPU time", "Ours", "The script", "Our MB"


def audits() -> Iterator[Row]:
    yield RATIOS
    kinds = ("", "half positives", "text ids", "heavy ties", "weights")
    cases = [(10_000, ""), *((MILLION, kind) for kind in kinds), *((10 * MILLION, k) for k in kinds[:2])]
    for rows, kind in cases:
        path = inputs.binary(rows, kind) if kind else inputs.binary(rows)
        baseline, size = script(PLAIN, path), f"{rows:,} rows" + f", {kind}" * bool(kind)
        value, options = f"{float(baseline.run()[1]):.6f}", ["--weight", "weight"] * (kind == "weights")
        target = 1 if kind else 0.7
        jobs = [
            (f"matched audit, {size}", ours("audit", path, f"a={value}", *options, says="a is right"), target)
        ]
        if kind in ("", "weights") or (rows, kind) == (MILLION, "half positives"):
            jobs.append((f"full search, {size}", search(path, *options), 4 if rows > MILLION else None))
        if not kind and rows <= MILLION:
            short = ("audit", path, f"a={float(value):.4f}")
            jobs.append((f"a right number at four decimals, {size}", ours(*short, says="a is right"), target))
            jobs.append((f"and with `--html`, {size}", ours(*short, "--html", "report.html"), None))
            for checks in (False, True):
                name = f"matched audit from Python, `cross_check={checks}`, {size}"
                jobs.append((name, Job(("-c", FROM_PYTHON, path, value, checks)), 1))
        yield from against(baseline, *jobs)


def jobs() -> Iterator[Row]:
    yield RATIOS
    path = inputs.ten_columns(MILLION)
    yield from against(script(PLAIN, path), ("full search, a million rows, ten columns", search(path), 2))
    series = ours("audit", path, "--reported", inputs.series(MILLION, 7), exit_code=1, says="other rows")
    yield from against(script(DAYS, path), ("the window of 30 daily points, the same file", series, None))
    for count, rows in ((100, 10_000), (1000, 2000)):
        path, size = inputs.classes(count, rows), f"{count:,} classes, {rows:,} rows"
        plain, full = (
            (f"plain audit, {size}", ours("audit", path), 2),
            (f"full search, {size}", search(path), None),
        )
        yield from against(script(CLASSES, path), plain, full)
    for count in (2000, 20_000):
        job = ours("audit", path := inputs.folds(count), "--fold", "fold")
        yield from against(script(FOLDS, path), (f"plain audit, {count:,} folds of 50 rows", job, 0.5))
    job = ours("thresholds", path := inputs.binary(MILLION), "--csv", "ours.csv")
    yield from against(script(THRESHOLDS, path), ("`thresholds --csv`, a million rows", job, 1))
    paths = inputs.export(MILLION, 0), inputs.export(MILLION, 1)
    job = ours("diff", *paths, "--key", "txn_id", exit_code=1)
    yield from against(script(DIFF, *paths), ("`diff`, two files of a million rows", job, 1.5))
    compare = ("compare", path := inputs.two_models(100_000), "--model", "score", "--model", "candidate")
    job = ours(*compare, "--by", "country", "--group", "customer")
    yield from against(script(SEGMENTS, path), ("`compare --by --group`, 100,000 rows", job, None))


def limits() -> Iterator[Row]:
    """Growth leaves out the start-up, which would flatter it."""
    yield (
        "At the limit",
        "Time (60 s)",
        "MB (4,096)",
        "Times a tenth of it (about 10)",
        "One more is refused in",
    )
    sized: dict[str, tuple[str, Callable[[int], tuple[object, ...]], Callable[..., Job]]] = {
        "columns": ("full search, 1,000 rows", lambda n: (inputs.wide(n),), search),
        "classes": ("full search, 5,000 rows", lambda n: (inputs.classes(n, 5000),), search),
        "folds": ("full search, 50 rows each", lambda n: (inputs.folds(n), "--fold", "fold"), search),
        "sources": (
            "half of them searched in full, 10,000 rows",
            lambda n: (inputs.binary(10_000), "--reported", inputs.sources(n, 10_000)),
            partial(ours, "audit", exit_code=1),
        ),
        "reported numbers": (
            "in one source, each for 50 rows",
            lambda n: (inputs.folds(n), "--reported", inputs.by_fold(n)),
            partial(ours, "audit"),
        ),
    }
    start_up = ours("audit", inputs.binary(1000)).run()[0].wall
    for what, (remark, arguments, job) in sized.items():
        limit = LIMITS[what]
        refusal = ours("audit", *arguments(limit + 1), exit_code=2, says="which is the limit")
        small, full, refused = costs(job(*arguments(limit // 10)), job(*arguments(limit)), refusal)
        growth = (full.wall - start_up) / (small.wall - start_up)
        figures = f"{full.wall:.0f} s", f"{full.megabytes:,.0f}", f"{growth:.1f}", f"{refused.wall:.1f} s"
        yield f"{limit:,} {what}, {remark}", *figures


def streaming() -> Iterator[Row]:
    yield "Full search of a Parquet file", "Time", "MB (1,024)"
    for millions in (10, 100):
        (cost,) = costs(search(inputs.parquet(millions), "--engine", "stream"))
        yield f"{millions} million rows", f"{cost.wall:.0f} s", f"{cost.megabytes:,.0f}"


def seconds(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each job's median. The jobs take turns, so that a busy moment hits them alike."""
    taken: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for times, job in zip(taken, jobs, strict=True):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in taken]


def kernels() -> Iterator[Row]:
    import rapidstats

    yield "In one process", "Result", "Times (ours first)"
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


PARTS = {part.__name__: part for part in (audits, jobs, limits, streaming, kernels)}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", type=PARTS.__getitem__)
    parser.add_argument("--folder")
    given = parser.parse_args()
    compileall.compile_dir(Path(whichauc.__file__).parent, quiet=1)  # as pip does when it installs
    libraries = (f"{name} {version(name)}" for name in ("numpy", "pandas", "pyarrow", "scikit-learn"))
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {', '.join(libraries)}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(given.folder or scratch):
        for part in given.parts or PARTS.values():
            rows = part()
            header = next(rows)
            print(f"\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
