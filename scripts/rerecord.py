"""Runs the installed libraries again and reports drift. See fixtures/reference/README.md.

Exits with 0 when everything that ran agrees, 1 on drift or a failed call, and 2 when nothing could run.
"""

import argparse
import csv
import math
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from fresh_samples import fresh_sample
from library_runners import RUNNERS, Sample, TooOld

from whichauc.catalog.libraries import Call, calls
from whichauc.compute.evaluate import Value, evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition

REFERENCE = Path(__file__).resolve().parents[1] / "fixtures" / "reference"
RECORDED = REFERENCE / "recorded.csv"
COLUMNS = ("file", "library", "version", "call", "weighted", "kind", "tolerance", "value")

# Settings that the audit reaches through slips: (a catalogue call, the call with that setting, its fields).
_BINNED = "BinaryAveragePrecision(thresholds=100) float32"
VARIATIONS = [
    *((_BINNED, _BINNED.replace("100", str(n)), {"bins": n}) for n in (11, 101, 200, 1000)),
    *(("AUC(curve=PR)", f"AUC(curve=PR, num_thresholds={n})", {"bins": n}) for n in (11, 50, 101, 256, 501)),
    *(
        ("BinaryAveragePrecision float32", f"BinaryAveragePrecision {dtype}", {"dtype": dtype})
        for dtype in ("float16", "bfloat16")
    ),
]


class Check(NamedTuple):
    sample: Sample
    call: str
    weighted: bool
    kind: str
    tolerance: str
    expected: Value

    def miss(self, printed: float) -> float:
        """How far a value lies from the expected one, or from its band."""
        if math.isnan(printed) or self.expected.number is None:
            return 0.0 if math.isnan(printed) and self.expected.number is None else math.inf
        return max(self.expected.low - printed, printed - self.expected.high, 0.0)


def installed_version(library: str) -> str | None:
    for package in RUNNERS[library].packages:
        try:
            return metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return None


def current_calls(library: str, shape: str) -> dict[str, Call]:
    """The catalogue lists a library's newest versions first."""
    own = [call for call in calls() if call.library == library]
    return {call.call: call for call in own if call.versions == own[0].versions and shape in call.shapes}


@cache
def evaluation(sample: Sample) -> Evaluation:
    classes = () if sample.shape == "binary" else tuple(map(str, range(sample.scores.shape[1])))
    return Evaluation(sample.labels == 1, sample.scores, sample.weights, sample.shape, classes)


def recorded_checks(library: str) -> Iterator[Check]:
    with RECORDED.open(newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["library"] == library]
    newest = max((row["version"] for row in rows), key=lambda text: [int(part) for part in text.split(".")])
    samples = {name: Sample.read(REFERENCE / "data" / name) for name in {row["file"] for row in rows}}
    for row in rows:
        if row["version"] != newest:
            continue
        sample, weighted = samples[row["file"]], row["weighted"] == "true"
        expected = Value.exact(float(row["value"]))
        if row["kind"] == "band":
            definition = current_calls(library, sample.shape)[row["call"]].definition
            expected = evaluate(definition.but(weights=weighted), evaluation(sample))
        yield Check(sample, row["call"], weighted, row["kind"], row["tolerance"], expected)


def fresh_checks(library: str, samples: Iterable[Sample]) -> Iterator[Check]:
    for sample in samples:
        for name, definition in _definitions(library, sample):
            ours = evaluate(definition, evaluation(sample))
            kind = "band" if ours.band else "exact"
            yield Check(sample, name, definition.weights, kind, str(definition.slack), ours)


def _definitions(library: str, sample: Sample) -> Iterator[tuple[str, Definition]]:
    lacks = {"positives"} if not sample.labels.any() else {"negatives"} if sample.labels.all() else set()
    for name, call in current_calls(library, sample.shape).items():
        # scikit-learn's multiclass ROC AUC takes probabilities only.
        if lacks & call.raises_without or ("multi_class=" in name and not evaluation(sample).is_probability):
            continue
        varied = [(other, fields) for base, other, fields in VARIATIONS if base == name]
        for each, fields in [(name, {}), *varied]:
            for weighted in (False,) if call.weights is None else (False, True):
                yield each, call.definition.but(weights=weighted, **fields)


def run(library: str, version: str, checks: Iterable[Check]) -> tuple[list[list[str]], int]:
    """Prints a library's report. Returns its rows in the form of recorded.csv, and how many went wrong."""
    rows, problems, misses = [], [], []
    skipped: Counter[str] = Counter()
    for check in checks:
        sample, expected = check.sample, check.expected
        where = f"{sample.name}: {check.call}{', weighted' * check.weighted}"
        try:
            printed = RUNNERS[library].run(check.call, sample, sample.weights if check.weighted else None)
        except TooOld:
            skipped[check.call] += 1
            continue
        except Exception as error:  # a new version may raise anything; the other rows still count
            first_line = str(error).partition("\n")[0]
            problems.append(f"FAILED {where}: {type(error).__name__}: {first_line}")
            continue
        weighted = str(check.weighted).lower()
        rows.append(
            [sample.name, library, version, check.call, weighted, check.kind, check.tolerance, repr(printed)]
        )
        misses.append(check.miss(printed))
        if misses[-1] > float(check.tolerance):
            wanted = expected.band or expected.value
            problems.append(f"DRIFT {where}: printed {printed}, expected {wanted}, off by {misses[-1]:.1e}")
    summary = f"{len(rows)} rows run, {len(problems)} wrong, largest difference {max(misses, default=0):.1e}"
    notes = [f"NOT RUN {count} rows: this version has no {call}" for call, count in skipped.items()]
    print(f"{library} {version}: {summary}", *notes, *problems, sep="\n  ", flush=True)
    return rows, len(problems)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", action="append", choices=RUNNERS, help="run only this one; repeatable")
    parser.add_argument("--fresh", type=int, metavar="N", help="compare with the catalogue on N new files")
    parser.add_argument("--seed", type=int, default=0, help="the first new file's seed")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the printed values as CSV")
    options = parser.parse_args()
    if options.out and options.out.exists() and options.out.samefile(RECORDED):
        parser.error("--out must not overwrite recorded.csv")
    if options.out and not options.out.parent.is_dir():
        parser.error(f"there is no folder {options.out.parent}")
    if (options.fresh is not None and options.fresh < 1) or options.seed < 0:
        parser.error("--fresh must be at least 1, and --seed at least 0")
    return options


def main() -> int:
    options = parse_options()
    warnings.simplefilter("ignore")  # the files provoke warnings on purpose
    samples = [fresh_sample(options.seed + index) for index in range(options.fresh or 0)]
    rows, problems = [], 0
    for library in options.library or RUNNERS:
        version = installed_version(library)
        if version is None:
            print(f"{library}: NOT INSTALLED, not checked (pip install {RUNNERS[library].packages[0]})")
            continue
        checks = fresh_checks(library, samples) if samples else recorded_checks(library)
        printed, wrong = run(library, version, checks)
        rows, problems = rows + printed, problems + wrong
    if options.out:
        with options.out.open("w", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows([COLUMNS, *rows])
    return 1 if problems else 0 if rows else 2


if __name__ == "__main__":
    sys.exit(main())
