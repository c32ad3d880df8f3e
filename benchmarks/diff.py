"""How well `diff` finds planted differences, and how fast.

python benchmarks/diff.py [accuracy|unpaired|speed] [N], where N is the trials for each line, or the rows.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import two_samples

import whichauc

KINDS = ("only_first", "only_second", "duplicates", "labels", "scores", "weights")
RULES = ("value", "two values", "above", "below", "score", "last days", "days", "missing", "two filters")
SIZES = (2000, 10_000, 50_000)
CHANGES = {
    "multiplied": lambda scores, random: scores * 0.3,
    "default": lambda scores, random: np.full(len(scores), 0.5),
    "offset": lambda scores, random: scores + 0.1,
    "rounded": lambda scores, random: scores.round(2),
    "precision": lambda scores, random: scores.astype(np.float16).astype(float),
    "logit": lambda scores, random: np.log(scores / (1 - scores)),
    "monotone": lambda scores, random: scores / 2 + np.sqrt(scores) / 3,
    "shifted": lambda scores, random: np.roll(scores, 1),
    "shuffled": lambda scores, random: random.permutation(scores),
    "other_model": lambda scores, random: scores ** random.lognormal(0, 0.3, len(scores)),
}
SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import average_precision_score
first, second = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
if "--key" in sys.argv:
    first.merge(second, on="txn_id", how="outer")
print([average_precision_score(each["label"], each["score"]) for each in (first, second)])
"""


def transactions(random, rows):
    """The score depends on the amount and the segment, so that columns can stand in for each other."""
    segment = random.choice(5, rows, p=random.dirichlet(np.full(5, 6)))
    amount = random.lognormal(4, 1.1, rows).round(2)
    risk = random.normal(random.uniform(-5.5, -3) + 0.3 * segment + 0.4 * (np.log(amount) - 4), 1.7)
    seconds = np.sort(random.integers(0, random.choice([30, 60, 120]) * 86_400, rows))
    return pd.DataFrame(
        {
            "txn_id": random.permutation(3 * rows)[:rows] + 10**6,
            "time": np.datetime64("2026-01-01T00:00:00") + seconds,
            "segment": np.array(["web", "ios", "android", "shop", "phone"])[segment],
            "country": np.array([f"c{n}" for n in range(20)])[random.integers(0, 20, rows)],
            "amount": amount,
            "age": np.where(random.random(rows) < 0.1, np.nan, random.integers(18, 80, rows)),
            "weight": random.integers(1, 4, rows).astype(float),
            "label": (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
            "score": 1 / (1 + np.exp(-risk - random.normal(0, 0.6, rows))),
        }
    )


def planted_rule(frame, rule, random):
    """Its rows, and its columns."""
    day = (frame["time"] - frame["time"].min().normalize()).dt.days
    start, segment = random.integers(3, 20), frame["segment"] == random.choice(frame["segment"])
    mask, columns = {
        "random": (day >= 0, set()),
        "value": (segment, {"segment"}),
        "two values": (frame["country"].isin(["c3", "c11"]), {"country"}),
        "above": (frame["amount"] > random.choice([100, 150, 200]), {"amount"}),
        "below": (frame["age"] < random.choice([25, 30, 40]), {"age"}),
        "score": (frame["score"] > random.choice([0.2, 0.3, 0.5]), {"score"}),
        "last days": (day > day.max() - random.integers(3, 11), {"time"}),
        "days": (day.between(start, start + random.integers(2, 7)), {"time"}),
        "missing": (frame["age"].isna(), {"age"}),
        "two filters": (segment & (frame["amount"] > 50), {"segment", "amount"}),
    }[rule]
    return mask.to_numpy(), columns


@dataclass
class Planted:
    rows: np.ndarray
    rule: str
    selected: np.ndarray
    columns: set


def plant(frame, rules, random):
    """Each kind takes a fifth, half or all of its rule's rows that no other kind has taken."""
    is_free, planted = np.ones(len(frame), dtype=bool), {}
    for kind, rule in rules.items():
        selected, columns = planted_rule(frame, rule, random)
        share = random.choice([0.2, 0.5, 1]) * (0.2 if rule == "random" else 1)
        rows = selected & is_free & (random.random(len(frame)) < share)
        rows &= (frame["label"] == 1).to_numpy() | (kind != "labels")
        is_free &= ~rows
        planted[kind] = Planted(rows, rule, selected, columns)
    chosen = defaultdict(lambda: np.zeros(len(frame), dtype=bool), {k: p.rows for k, p in planted.items()})
    second = frame.copy()
    second.loc[chosen["labels"], "label"] = 0
    second.loc[chosen["scores"], "score"] *= 0.3
    second.loc[chosen["weights"], "weight"] *= 5
    second = pd.concat([second[~chosen["only_first"]], second[chosen["duplicates"]]])
    return frame[~chosen["only_second"]], second.sample(frac=1, random_state=random), planted


def selected_by(rule, frame):
    """Worked out with pandas alone."""
    masks, period = [np.ones(len(frame), dtype=bool)], rule.period
    for each in rule.where:
        cells = frame[each.column]
        values = [
            pd.Series([value]).astype(cells.dtype if cells.dtype.kind != "i" else float)[0]
            for value in each.values
        ]
        if each.is_range:
            masks.append({"<": cells.lt, "<=": cells.le, ">": cells.gt, ">=": cells.ge}[each.op](values[0]))
        else:
            masks.append((cells.isin(values) if values else cells.isna()) ^ each.excludes)
    if period:
        times = frame[period.column]
        back = (times.max().normalize() - times.dt.normalize()).dt.days
        masks += [back >= period.skip_days, back < (period.last_days or np.inf)]
        masks += [times >= (period.start or times.min()), times < (period.before or "2100-01-01")]
    return np.logical_and.reduce(masks)


def is_named(step, planted, frame):
    """One pattern, on just the planted columns, that selects the planted rule's rows to within a fifth."""
    patterns = [*step.patterns, *(each for change in step.changes for each in change.patterns)]
    if len(patterns) != 1 or patterns[0].coverage < 0.95:
        return False
    rule, found = patterns[0].rule, selected_by(patterns[0].rule, frame)
    columns = {each.column for each in rule.where} | ({rule.period.column} if rule.period else set())
    return (
        columns == planted.columns
        and (found & planted.selected).sum() >= 0.8 * (found | planted.selected).sum()
    )


def accuracy(trials):
    random = np.random.default_rng(2026)
    for at_once in (1, 4):
        tried, passed, worst = Counter(), Counter(), 0.0
        for trial in range(trials):
            frame = transactions(random, SIZES[trial % len(SIZES)])
            kinds = random.choice(KINDS, at_once, replace=False).tolist()
            rules = {kind: "random" if random.random() < 0.4 else str(random.choice(RULES)) for kind in kinds}
            first, second, planted = plant(frame, rules, random)
            result = whichauc.diff(
                first, second, key="txn_id", weight="weight" if "weights" in kinds else None
            )
            steps = {step.kind: step for step in result.steps}
            sizes = {kind: int(each.rows.sum()) for kind, each in planted.items() if each.rows.any()}
            outcomes = [("counts exact", sizes == {kind: step.rows for kind, step in steps.items()})]
            if None not in (result.first.value, result.second.value):
                total = sum(step.effect for step in result.steps)
                worst = max(worst, abs(total - (result.second.value - result.first.value)))
            for kind, size in sizes.items():
                step, own = steps[kind], planted[kind]
                if own.rule == "random":
                    outcomes.append(("pattern claimed for random rows", step.pattern is not None))
                    continue
                named = is_named(step, own, frame)
                band = "under 20" if size < 20 else "20 to 99" if size < 100 else "100 or more"
                outcomes += [(f"named: {each}", named) for each in ("all", f"{band} rows", own.rule)]
                outcomes.append(("no pattern told, though one was planted", step.pattern is None))
            for name, outcome in outcomes:
                tried[name] += 1
                passed[name] += outcome
        print(f"\n{at_once} at once; the effects miss the gap by at most {worst:.1e}")
        for name in sorted(tried):
            print(f"  {name:42} {passed[name] / tried[name]:7.1%} of {tried[name]}")
    print("\nHow the scores changed, with rows missing and repeated as well")
    for how, change in CHANGES.items():
        found = Counter()
        for trial in range(max(trials // 20, 3)):
            frame = transactions(random, SIZES[trial % len(SIZES)])
            first, second, _ = plant(frame, {"only_first": "random", "duplicates": "random"}, random)
            scores = frame["score"].to_numpy().copy()
            some = (frame["segment"] == "web").to_numpy() | (how not in ("multiplied", "default", "offset"))
            scores[some] = change(scores[some], random)
            result = whichauc.diff(first, second.assign(score=scores[second.index]), key="txn_id")
            step = next(step for step in result.steps if step.kind == "scores")
            found[" + ".join(each.how for each in step.changes)] += 1
        print(f"  {how:12} {dict(found)}")


def timed(command):
    before, start = os.times(), time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode in (0, 1) and not done.stderr, done.stderr
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), time.perf_counter() - start


def speed(rows):
    random = np.random.default_rng(1)
    frame = transactions(random, rows)
    rules = {"only_first": "score", "labels": "last days", "scores": "value", "duplicates": "random"}
    four = plant(frame, rules, random)[:2]
    cases = {
        "four kinds, nine columns": four,
        "four kinds, three columns": [each[["txn_id", "label", "score"]] for each in four],
        "four kinds, keys of text": [each.assign(txn_id="T-" + each["txn_id"].astype(str)) for each in four],
        "five kinds, another model": [
            (both := plant(frame, dict.fromkeys(KINDS[:4], "random"), random))[0],
            both[1].assign(score=CHANGES["other_model"](both[1]["score"], random)),
        ],
        "two samples, nine columns": [frame, later := transactions(random, rows)],
        "two samples, two columns": [each[["label", "score"]] for each in (frame, later)],
    }
    later["txn_id"] += 10**8
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, name)) for name in ("first.csv", "second.csv")]
        for name, frames in cases.items():
            for path, each in zip(paths, frames, strict=True):
                each.to_csv(path, index=False)
            given = paths if name.startswith("two samples") else [*paths, "--key", "txn_id"]
            commands = (["-m", "whichauc", "diff", *given], ["-c", SCRIPT, *given])
            runs = [[timed([sys.executable, *command]) for command in commands] for _ in range(3)]
            (cpu, wall), (their_cpu, their_wall) = np.min(runs, axis=0)
            print(f"{name:28} CPU {cpu / their_cpu:.2f} ({cpu:.1f} s), wall {wall / their_wall:.2f}")


if __name__ == "__main__":
    parts = {
        "accuracy": (accuracy, 600),
        "unpaired": (two_samples.accuracy, 50),
        "speed": (speed, 1_000_000),
    }
    for name in sys.argv[1:2] or parts:
        run, size = parts[name]
        run(int(sys.argv[2]) if sys.argv[2:] else size)
