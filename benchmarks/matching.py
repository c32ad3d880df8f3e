"""How often an audit names a planted cause, and how often it names one when the cause is not in the file.

scikit-learn and numpy compute every planted number. Usage: python benchmarks/matching.py [FILES [SEED]]
For the metrics beside PR AUC: python benchmarks/matching.py metrics [TRIALS]
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import metrics
import numpy as np
import pandas as pd
from home_made import home_made
from simulate import KINDS, shaped, varied
from sklearn.metrics import auc, average_precision_score, f1_score, precision_recall_curve, roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight

import whichauc
from whichauc.catalog.probe import probe

DECIMALS = (2, 3, 4, 5, 6, 8)
NAMED = ("matched", "slip", "other_rows")
BANDS = (0, 0.001, 0.01, 0.05, 0.2, 0.5, 1)
Metric = Callable[[np.ndarray, np.ndarray, np.ndarray | None], float]
Outcomes = dict[tuple[str, int], list[bool]]


def step(y, s, w):
    return average_precision_score(y, s, sample_weight=w)


def trapezoid(y, s, w):
    precision, recall, _ = precision_recall_curve(y, s, sample_weight=w)
    return auc(recall, precision)


def batch_mean(y, s, w):
    batches = [slice(begin, begin + 128) for begin in range(0, len(y), 128)]
    return float(np.mean([step(y[each], s[each], None if w is None else w[each]) for each in batches]))


DEFINITIONS: dict[str, Metric] = {
    "step": step,
    "trapezoid": trapezoid,
    "roc": lambda y, s, w: roc_auc_score(y, s, sample_weight=w),
}
SLIPS: list[tuple[str, Metric]] = [
    ("hard-predictions", lambda y, s, w: step(y, s > 0.5, w)),
    ("hard-predictions", lambda y, s, w: trapezoid(y, s > 0.5, w)),
    ("swapped-arguments", lambda y, s, w: step(s > 0.5, y, w)),
    ("other-class", lambda y, s, w: step(1 - y, 1 - s, w)),
    ("other-class", lambda y, s, w: step(1 - y, s, w)),
    ("reversed-scores", lambda y, s, w: step(y, -s, w)),
    ("confidence", lambda y, s, w: step(y, np.maximum(s, 1 - s), w)),
    ("both-classes", lambda y, s, w: step(np.c_[1 - y, y], np.c_[1 - s, s], w)),
    ("balanced-classes", lambda y, s, w: step(y, s, compute_sample_weight("balanced", y))),
    ("batch-mean", batch_mean),
    ("rounded-scores", lambda y, s, w: step(y, s.round(2), w)),
    ("other-metric", lambda y, s, w: f1_score(y, s > 0.5, sample_weight=w)),
]


class Planted(NamedTuple):
    case: str
    cause: str
    decimals: int
    value: float
    formula: str = ""
    # For other rows: what step and the trapezoid give on them.
    on_its_rows: tuple[float, ...] = ()


def row_rules(frame: pd.DataFrame, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    segment, amount = rng.choice(list("abc")), rng.choice([5, 10, 20, 25, 50])
    batch = rng.choice([32, 64, 128, 256])
    yield frame[frame.segment == segment]
    yield frame[frame.segment != segment]
    yield frame[frame.amount >= amount]
    yield frame[(frame.segment != segment) & (frame.amount < 2 * amount)]
    yield frame.head(len(frame) // batch * batch)


def absent_causes(
    frame: pd.DataFrame, kind: str, rng: np.random.Generator
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows or scores that a source had, which the file does not."""
    for change in ("repeated", "dropped", "relabelled"):
        some = rng.choice(len(frame), min(int(rng.integers(3, 41)), len(frame) // 4), replace=False)
        theirs = {
            "repeated": pd.concat([frame, frame.iloc[some]]),
            "dropped": frame.drop(index=some),
            "relabelled": frame.assign(label=frame.label ^ frame.index.isin(some)),
        }
        yield "3 to 40 rows changed", theirs[change]
    for share in (0.1, 0.5):
        yield f"{share:.0%} of the rows dropped", frame[rng.random(len(frame)) >= share]
    drift = frame.margin.std() * np.exp(rng.uniform(np.log(0.02), np.log(0.3)))
    margins = frame.margin.to_numpy() + rng.normal(0, drift, len(frame))
    yield "another training round", frame.assign(score=shaped(margins, kind, rng))


def planted(frame: pd.DataFrame, kind: str, weighted: bool, rng: np.random.Generator) -> Iterator[Planted]:
    def value(metric: Metric, rows: pd.DataFrame) -> float:
        return metric(
            rows.label.to_numpy(), rows.score.to_numpy(), rows.weight.to_numpy() if weighted else None
        )

    for name, metric in DEFINITIONS.items():
        number = value(metric, frame)
        yield from (Planted("definition", name, places, number) for places in DECIMALS)
    for cause, rows in absent_causes(frame, kind, rng):
        metric = step if rng.random() < 2 / 3 else trapezoid
        # Rows that change nothing, such as negatives below every positive, are no cause.
        if abs((number := value(metric, rows)) - value(metric, frame)) > 1e-12:
            yield from (Planted("absent", cause, places, number, metric.__name__) for places in DECIMALS)
    for slip, metric in SLIPS:
        if abs((number := value(metric, frame)) - value(step, frame)) > 1e-12:
            yield from (Planted("slip", slip, places, number) for places in DECIMALS)
    for rows in row_rules(frame, rng):
        if rows.label.any() and abs(value(step, rows) - value(step, frame)) > 1e-12:
            both = value(step, rows), value(trapezoid, rows)
            number = both[rng.random() > 2 / 3]
            yield from (Planted("rows", "", places, number, on_its_rows=both) for places in DECIMALS)


def is_right(planted: Planted, source) -> bool:
    """Whether the leading story is the planted one. All formulas that show the same digits are one story."""
    lead = source.matches[0]
    if planted.case == "absent":
        return False
    if planted.case == "rows":
        return any(abs(lead.values[0] - each) < 1e-9 for each in planted.on_its_rows)
    if abs(lead.values[0] - planted.value) < 1e-9:
        return True
    if planted.case == "slip":
        return lead.slip_kind == planted.cause
    return not (lead.slip or lead.rows) and lead.is_roc == (planted.cause == "roc")


def note_absent(outcomes: Outcomes, cause: str, decimals: int, source, formula: str = "") -> None:
    tells = source.is_told and bool(source.matches and (source.matches[0].slip or source.matches[0].rows))
    # The source's own formula gives the same digits on our rows, and is named. Only its rows differ unseen.
    own = source.verdict == "matched" and any(
        match.name == formula and not (match.slip or match.rows) for match in source.matches
    )
    outcomes[f"{cause}: a wrong cause is named", decimals].append(source.verdict in NAMED and not own)
    if formula:
        outcomes[f"{cause}: its own formula is matched", decimals].append(own)
    outcomes[f"{cause}: a slip or row story leads", decimals].append(tells)


def measure(files: int, seed: int, weighted: bool, stories: list[tuple]) -> Outcomes:
    """Adds to `stories` what is said of each number."""
    rng, outcomes = np.random.default_rng([seed, weighted]), defaultdict(list)
    for index in range(files):
        kind = KINDS[index % len(KINDS)]
        frame = varied(rng, kind, 30, 10_000)
        with warnings.catch_warnings(action="ignore"):
            numbers = list(planted(frame, kind, weighted, rng))
        shown = {str(place): f"{each.value:.{each.decimals}f}" for place, each in enumerate(numbers)}
        saved = frame.drop(columns=["margin"] if weighted else ["margin", "weight"])
        options = {"label": "label", "score": "score", "weight": "weight" if weighted else None}
        result = whichauc.audit(saved, shown, resamples=100, cross_check=False, **options)
        for number, source in zip(numbers, result.sources, strict=True):
            case, cause, decimals, _, formula, _ = number
            is_told = source.is_told and bool(source.matches)
            is_wrong = is_told and not is_right(number, source)
            stories.append((case, decimals, source.chance, is_told, source.verdict in NAMED, is_wrong))
            if case == "rows":
                outcomes["a row rule is named", decimals].append(source.verdict in NAMED and not is_wrong)
            elif case == "absent":
                note_absent(outcomes, cause, decimals, source, formula)
                note_absent(outcomes, "any absent cause", decimals, source, formula)
            elif case == "slip":
                equal = [match.slip_kind for match in source.matches if match.group == 0]
                outcomes["a common slip is named", decimals].append(
                    source.verdict == "slip" and cause in equal
                )
            else:
                listed = any(
                    match.name == cause and not (match.slip or match.rows) for match in source.matches
                )
                outcomes["the true definition is listed", decimals].append(listed)
                passes = source.verdict in ("matched", "agrees")
                outcomes[f"{cause} is matched or agrees", decimals].append(passes)
                if cause == "trapezoid" and frame.label.sum() <= 1000:
                    outcomes[f"{cause} is matched or agrees, up to 1,000 positives", decimals].append(passes)
    return outcomes


def on_the_probe() -> Outcomes:
    y, s, outcomes = probe().labels.astype(int), probe().scores, defaultdict(list)
    known = [entry.value for entry in whichauc.values((y, s), everything=True).values]
    # Code that equals a known definition on these rows has that as its cause.
    unknown = [value for value in home_made(y, s) if min(abs(value - each) for each in known) > 1e-6]
    for decimals in DECIMALS:
        for case, values in (("home-made code on the probe", unknown), ("known", known)):
            shown = {str(place): f"{value:.{decimals}f}" for place, value in enumerate(values)}
            for source in whichauc.audit((y, s), shown, resamples=100, cross_check=False).sources:
                if case == "known":
                    outcomes["a definition is matched on the probe", decimals].append(
                        source.verdict == "matched"
                    )
                else:
                    note_absent(outcomes, case, decimals, source)
    return outcomes


def show(title: str, outcomes: Outcomes) -> None:
    print(f"\n| {title} | Trials | {' | '.join(map(str, DECIMALS))} |\n|---|{'---:|' * (len(DECIMALS) + 1)}")
    for case in sorted({case for case, _ in outcomes}):
        each = [outcomes.get((case, decimals), []) for decimals in DECIMALS]
        shares = (f"{np.mean(found):.1%}" if found else "" for found in each)
        print(f"| {case} | {max(map(len, each)):,} | {' | '.join(shares)} |")


def show_calibration(stories: list[tuple]) -> None:
    """Formulas, slips, rows and absent causes count for a quarter each."""
    table = pd.DataFrame(stories, columns=["case", "decimals", "chance", "is_told", "is_named", "is_wrong"])
    table["weight"] = 1 / table.groupby("case").case.transform("size")
    told, named = table[table.is_told], table[table.is_named]
    parts = {
        f"`chance` up to {band.right:.1%}": part
        for band, part in told.groupby(pd.cut(told.chance, BANDS, include_lowest=True), observed=True)
    }
    parts |= {f"named, at {decimals} decimals": part for decimals, part in named.groupby("decimals")}
    print("\n| Stories | Count | Mean `chance` | Wrong |\n|---|---:|---:|---:|")
    for title, part in (*parts.items(), ("all that are named", named)):
        chance, wrong = (np.average(part[name], weights=part.weight) for name in ("chance", "is_wrong"))
        print(f"| {title} | {len(part):,} | {chance:.2%} | {wrong:.2%} |")


def main(files: int = 240, seed: int = 1) -> None:
    show("On the probe, by decimals", on_the_probe())
    stories: list[tuple] = []
    for weighted in (False, True):
        outcomes = measure(files, seed, weighted, stories)
        show(f"{'With' if weighted else 'Without'} weights, by decimals", outcomes)
    show_calibration(stories)


if __name__ == "__main__":
    if sys.argv[1:2] == ["metrics"]:
        metrics.main(int(sys.argv[2]) if sys.argv[2:] else 50)
        metrics.speed()
    else:
        main(*map(int, sys.argv[1:]))
