"""How often an audit finds a planted cause, and how often it explains a number from other rows.

scikit-learn computes every planted number. Usage: python benchmarks/matching.py [FILES [SEED]]
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd
from simulate import KINDS, varied
from sklearn.metrics import auc, f1_score, precision_recall_curve, roc_auc_score
from sklearn.metrics import average_precision_score as step
from sklearn.utils.class_weight import compute_sample_weight

import whichauc

Metric = Callable[[np.ndarray, np.ndarray], float]


def trapezoid(y: np.ndarray, s: np.ndarray) -> float:
    precision, recall, _ = precision_recall_curve(y, s)
    return auc(recall, precision)


def batch_mean(y: np.ndarray, s: np.ndarray) -> float:
    return float(np.mean([step(y[i : i + 128], s[i : i + 128]) for i in range(0, len(y), 128)]))


DEFINITIONS: dict[str, Metric] = {"step": step, "trapezoid": trapezoid, "roc": roc_auc_score}
SLIPS: list[tuple[str, Metric]] = [
    ("hard-predictions", lambda y, s: step(y, s > 0.5)),
    ("hard-predictions", lambda y, s: trapezoid(y, s > 0.5)),
    ("swapped-arguments", lambda y, s: step(s > 0.5, y)),
    ("other-class", lambda y, s: step(1 - y, 1 - s)),
    ("other-class", lambda y, s: step(1 - y, s)),
    ("reversed-scores", lambda y, s: step(y, -s)),
    ("confidence", lambda y, s: step(y, np.maximum(s, 1 - s))),
    ("both-classes", lambda y, s: step(np.c_[1 - y, y], np.c_[1 - s, s])),
    ("balanced-classes", lambda y, s: step(y, s, sample_weight=compute_sample_weight("balanced", y))),
    ("batch-mean", batch_mean),
    ("rounded-scores", lambda y, s: step(y, s.round(2))),
    ("other-metric", lambda y, s: f1_score(y, s > 0.5)),
]


def planted(frame: pd.DataFrame, generator: np.random.Generator) -> dict[tuple[str, str, int, str], object]:
    """(case, cause, decimals, serial) -> the displayed number or numbers."""
    y, s = frame["label"].to_numpy(), frame["score"].to_numpy()
    numbers: dict[tuple[str, str, int, str], object] = {}
    for name, metric in DEFINITIONS.items():
        numbers |= {("definition", name, places, ""): f"{metric(y, s):.{places}f}" for places in (2, 3, 4, 6)}
    for serial in range(4):
        others = {
            "bootstrap": generator.integers(len(y), size=len(y)),
            "90% subsample": generator.random(len(y)) < 0.9,
        }
        for how, rows in others.items():
            value = (step, trapezoid)[serial % 2](y[rows], s[rows])
            numbers |= {
                ("other rows", how, places, str(serial)): f"{value:.{places}f}" for places in (2, 3, 4)
            }
    segments = {
        name: (part["label"].to_numpy(), part["score"].to_numpy()) for name, part in frame.groupby("segment")
    }
    for serial, (kind, metric) in enumerate(SLIPS):
        # A slip that changes nothing on these rows is not there to be found.
        if abs(metric(y, s) - step(y, s)) > 1e-12:
            numbers["slip", kind, 6, str(serial)] = f"{metric(y, s):.6f}"
            shown = [
                {"value": f"{metric(*rows):.3f}", "where": {"segment": name}}
                for name, rows in segments.items()
            ]
            numbers["slip by segment", kind, 3, str(serial)] = shown
    return numbers


def measure(files: int, seed: int, fewest: int, most: int) -> dict[str, list[bool]]:
    generator, outcomes = np.random.default_rng(seed), defaultdict(list)
    for index in range(files):
        frame = varied(generator, KINDS[index % len(KINDS)], fewest, most)
        with warnings.catch_warnings(action="ignore"):
            numbers = planted(frame, generator)
        reported = {str(position): shown for position, shown in enumerate(numbers.values())}
        result = whichauc.audit(frame, reported, resamples=100, cross_check=False)
        for (case, cause, places, _), source in zip(numbers, result.sources, strict=True):
            equal = [match for match in source.matches if match.group == 0]
            if case == "definition":
                true = [match for match in source.matches if match.name == cause and not match.slip]
                outcomes["true definition among the matches"].append(bool(true))
                if cause != "roc":
                    outcomes[f"step or trapezoid matched, {places} decimals"].append(
                        source.verdict == "matched"
                    )
            elif case == "other rows":
                outcomes[f"{cause} explained by luck, {places} decimals"].append(
                    source.verdict in ("matched", "slip")
                )
            else:
                named = source.verdict == "slip" and any(match.slip_kind == cause for match in equal)
                what = "one number at 6" if case == "slip" else "three segments at 3"
                outcomes[f"common slip named, {what} decimals"].append(named)
    return outcomes


def main(files: int = 240, seed: int = 0) -> None:
    usual, large = measure(files, seed, 30, 1000), measure(files // 5, seed, 1000, 5000)
    print("| Case | 30 to 1,000 positives | 1,000 to 5,000 |\n|---|---:|---:|")
    for case in sorted(usual):
        shares = (f"{np.mean(each[case]):.1%} of {len(each[case]):,}" for each in (usual, large))
        print(f"| {case} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
