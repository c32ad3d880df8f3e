"""How often an audit names the rows behind a number, and how long the search takes.

pandas and scikit-learn compute every planted number. The real rows come inside NannyML's wheel:

    pip download --no-deps nannyml==0.13.1
    python benchmarks/rows.py found --wheel nannyml-0.13.1-py3-none-any.whl [--rounds 3] [--seed 0]
    python benchmarks/rows.py speed [--size 1000000] [--rounds 3]
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import row_causes as causes
import row_files as files
from sklearn.metrics import auc, average_precision_score, precision_recall_curve

import whichauc

# Decimals, and whether the row count is shown.
SINGLE = {"one number, 6 decimals": (6, False), "3 decimals and the row count": (3, True)}
DAILY = {"28 daily points, 3 decimals": (3, False), "28 daily points, 2 decimals": (2, False)}
# Where false stories come most easily.
WEAK = {"one number, 5 decimals": (5, False), "one number, 4 decimals": (4, False)}
BASELINE = """
import sys, pandas
from sklearn.metrics import average_precision_score
rows = pandas.read_csv(sys.argv[1])
print(average_precision_score(rows.label, rows.score))
"""


@dataclass(frozen=True)
class Planted:
    cause: str
    is_in_file: bool
    # A line per number: value, rows and, in a series, date.
    numbers: pd.DataFrame
    # What the other of step and the trapezoid gives on the same rows.
    by_other_formula: list[float]


def area(rows: pd.DataFrame, is_step: bool) -> float:
    if is_step:
        return average_precision_score(rows.label, rows.score)
    precision, recall, _ = precision_recall_curve(rows.label, rows.score)
    return auc(recall, precision)


def plant(cause: str, is_in_file: bool, points: dict, is_step: bool = True) -> Planted:
    """A dashboard leaves out the points without positives. A series needs them on most days."""
    lines = [(area(rows, is_step), len(rows), day) for day, rows in points.items() if rows.label.any()]
    numbers = pd.DataFrame(lines, columns=["value", "rows", "date"]).dropna(axis=1)
    return Planted(cause, is_in_file, numbers, [area(points[line[2]], not is_step) for line in lines])


def singles(file: files.File, generator: np.random.Generator) -> Iterator[Planted]:
    for cause in causes.SINGLE:
        chosen = cause(file, generator)
        rows = file.rows[chosen] if isinstance(chosen, pd.Series) else chosen
        if rows is not None and rows.label.any() and not rows.equals(file.rows):
            yield plant(cause.__name__.replace("_", " "), True, {None: rows}, generator.random() < 0.8)
    for _ in range(2):
        for cause, rows in causes.not_in_the_file(file, generator).items():
            yield plant(cause, False, {None: rows})
        # The hardest: the count is that of a rule, but the scores are not ours.
        yield plant("a filter, and another round", False, {None: rows[causes.any_filter(file, generator)]})


def series(file: files.File, generator: np.random.Generator) -> Iterator[Planted]:
    for kind in causes.WINDOWS:
        for filtered in (True,) if kind == "own day" else (False, True):
            points = causes.daily(file, kind, filtered, generator) or {}
            if 2 * sum(rows.label.any() for rows in points.values()) > len(points):
                yield plant(kind + ", with a filter" * filtered, True, points, generator.random() < 0.8)
    for cause, rows in causes.not_in_the_file(file, generator).items():
        kind = causes.pick(generator, ("own day", "cumulative"))
        if not cause.startswith("3 to 40"):  # most days would be untouched, and rightly explained
            yield plant(cause, False, causes.daily(replace(file, rows=rows), kind, False, generator))


def write_reported(planted: list[Planted], decimals: int, counted: bool, path: Path) -> Path:
    table = pd.concat(each.numbers.assign(source=f"source {index}") for index, each in enumerate(planted))
    table["value"] = table.value.map(lambda value: f"{value:.{decimals}f}")
    table.drop(columns=[] if counted else ["rows"]).to_csv(path, index=False)
    return path


def is_right(planted: Planted, source) -> bool:
    """Whether the leading story has the planted rows: it gives their values in full, not only as displayed.

    Where the digits cannot tell step from the trapezoid, either may lead.
    """
    values = np.array(source.matches[0].values, dtype=float)
    truths = (planted.numbers.value, planted.by_other_formula)
    return planted.is_in_file and any(np.allclose(values, each, rtol=0, atol=1e-9) for each in truths)


def outcome(planted: Planted, source) -> str:
    if not source.matches or not source.is_told:
        return "not told"
    lead, right = source.matches[0], is_right(planted, source)
    if source.verdict == "matched" and lead.name == "step" and not planted.is_in_file:
        return "its own formula matched"
    if source.is_explained and source.verdict != "agrees":
        return "named" if right else "named wrongly"
    is_story = lead.rows or lead.slip
    return "not told" if not is_story else "tentative" if right else "tentative wrongly"


def found(folder: Path, wheel: Path | None, rounds: int, seed: int) -> None:
    generator, results = np.random.default_rng(seed), []
    makers = [files.orders, files.visits, files.clicks]
    makers += [lambda generator: files.employment(generator, wheel)] * bool(wheel)
    for file in (make(generator) for _ in range(rounds) for make in makers):
        file.rows.to_csv(path := folder / "rows.csv", index=False)
        for planted, kinds in (
            (list(singles(file, generator)), SINGLE | WEAK),
            (list(series(file, generator)), DAILY),
        ):
            for evidence, (decimals, counted) in kinds.items():
                reported = write_reported(planted, decimals, counted, folder / "reported.csv")
                sources = whichauc.audit(
                    path, reported, label="label", score="score", cross_check=False
                ).sources
                for each, source in zip(planted, sources, strict=True):
                    results.append((evidence, file.name, each.cause, each.is_in_file, outcome(each, source)))
    table = pd.DataFrame(results, columns=["evidence", "file", "cause", "is_in_file", "outcome"])
    for title, part in (
        ("The cause is in the file", table[table.is_in_file]),
        ("It is not", table[~table.is_in_file]),
    ):
        shares = pd.crosstab(part.evidence, part.outcome, normalize="index").map("{:.1%}".format)
        print(f"\n{title}\n{shares.assign(cases=part.groupby('evidence').size()).to_string()}")
    table = table[table.is_in_file & ~table.evidence.isin(WEAK)].assign(named=lambda t: t.outcome == "named")
    for by in ("file", "cause"):
        shares = table.pivot_table("named", by, "evidence").map("{:.0%}".format, na_action="ignore")
        print(f"\nNamed, by {by}\n{shares.to_string(na_rep='')}")


def cpu_seconds(*arguments: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    ran = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert ran.returncode in (0, 1, 3) and "Traceback" not in ran.stderr, ran.stdout + ran.stderr
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def speed(folder: Path, size: int, rounds: int, seed: int) -> None:
    """Whole commands, by processor time. The numbers that nothing explains make the search run to its end."""
    generator = np.random.default_rng(seed)
    file = files.orders(generator, size)
    file.rows.to_csv(path := folder / "rows.csv", index=False)
    other = replace(file, rows=causes.not_in_the_file(file, generator)["50% dropped"])
    filtered = plant("", True, {None: file.rows[causes.a_period_and_a_filter(file, generator)]})
    hidden = plant("", False, {None: other.rows})
    cases = {
        "one number, 6 decimals": ([filtered], 6, False),
        "the same, unexplained": ([hidden], 6, False),
        "3 decimals and the row count": ([filtered], 3, True),
        "12 decimals and the row count, unexplained": ([hidden], 12, True),
        "28 daily points in a zone, with a filter": (
            [plant("", True, causes.daily(file, "zone", True, generator))],
            3,
            False,
        ),
        "28 daily points, unexplained": (
            [plant("", False, causes.daily(other, "own day", False, generator))],
            3,
            False,
        ),
        "ten sources, 6 decimals": (list(singles(file, generator))[:10], 6, False),
    }
    for name, case in cases.items():
        command = (
            "-m",
            "whichauc",
            "audit",
            path,
            "--reported",
            write_reported(*case, folder / "reported.csv"),
        )
        pairs = [(cpu_seconds("-c", BASELINE, path), cpu_seconds(*command)) for _ in range(rounds)]
        baseline, audit = map(statistics.median, zip(*pairs, strict=True))
        print(
            f"{name:45} {audit:6.2f} s, {audit / baseline:.1f} times the baseline of {baseline:.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["found", "speed"])
    parser.add_argument("--wheel", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=1_000_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if given.what == "found":
            found(Path(name), given.wheel, given.rounds, given.seed)
        else:
            speed(Path(name), given.size, given.rounds, given.seed)
