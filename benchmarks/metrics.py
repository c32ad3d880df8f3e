"""The metrics beside PR AUC, with scikit-learn's and pandas' values. `matching.py metrics` runs this."""

import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from sklearn import metrics as sk

import whichauc

# The priors were set with lower seeds in view, so these are held out.
SEEDS = range(1000, 10_000)
POSITIVES = (30, 100, 1000, 10_000)
AT_A_CUT = {
    "precision": partial(sk.precision_score, zero_division=0),
    "recall": partial(sk.recall_score, zero_division=0),
    "f1": partial(sk.f1_score, zero_division=0),
    "accuracy": sk.accuracy_score,
    "lift": lambda y, flags: sk.precision_score(y, flags, zero_division=0) / max(np.mean(y), 1e-9),
}
OF_SCORES = {"roc_auc": sk.roc_auc_score, "gini": lambda y, s: 2 * sk.roc_auc_score(y, s) - 1}
AT_K = ("precision@5", "recall@5", "map@5")
ROUND = (0.1, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.6, 0.7, 0.8)


def sample(random, positives):
    rows = int(positives / random.uniform(0.08, 0.3))
    label, strength = random.permutation(rows) < positives, random.uniform(1.2, 2.5)
    margin = strength * random.normal(strength * (label - 0.5)) + np.log(positives / rows) / 2
    frame = pd.DataFrame({"label": label * 1, "score": 1 / (1 + np.exp(-margin))})
    shop = random.choice(["north", "south", "east"], rows)
    return frame.assign(shop=shop, user=random.integers(0, max(positives // 2, 1), rows))


def of_lists(frame, metric, divisor=None):
    """Each user's value."""
    top = frame.sort_values("score", ascending=False).groupby("user").head(5)
    by_user, positives = top.groupby("user")["label"], frame.groupby("user")["label"].sum()
    if metric != "map@5":
        return (by_user.sum() / (5 if metric == "precision@5" else positives)).fillna(0)
    summed = (top["label"] * by_user.cumsum() / (by_user.cumcount() + 1)).groupby(top["user"]).sum()
    return (
        summed / {None: positives.clip(upper=5), "hits": by_user.sum(), "positives": positives}[divisor]
    ).fillna(0)


def value(frame, metric, threshold=0.5):
    if metric in AT_K:
        return of_lists(frame, metric).mean()
    y, s = frame["label"], frame["score"]
    return OF_SCORES[metric](y, s) if metric in OF_SCORES else AT_A_CUT[metric](y, s >= threshold)


def slips(frame, metric):
    """For each common cause, its value and what the leading match has to say."""
    y, s, flags = frame["label"], frame["score"], frame["score"] >= 0.5
    if metric in AT_K:
        each = partial(of_lists, frame, metric)
        found = {
            "lists-with-hits": lambda: each()[each() > 0].mean(),
            "empty=skip": lambda: each()[frame.groupby("user")["label"].any()].mean(),
        }
        others = ("hits", "positives") if metric == "map@5" else ()
        return found | {f"divisor={name}": lambda name=name: each(name).mean() for name in others}
    size = 64 if len(y) < 5000 else 1024

    def by_batch():
        return np.mean([value(frame[at : at + size], metric) for at in range(0, len(y), size)])

    if metric in OF_SCORES:
        scorer = OF_SCORES[metric]
        return {
            "hard-predictions": lambda: scorer(y, flags),
            "reversed-scores": lambda: scorer(y, -s),
            "batch-mean": by_batch,
        }
    scorer, found = AT_A_CUT[metric], {"batch-mean": by_batch}
    if metric != "accuracy":
        found["other-class"] = lambda: scorer(1 - y, ~flags)
    if metric in ("precision", "recall"):
        found["swapped-arguments"] = lambda: scorer(flags, y)
    if metric in ("precision", "recall", "f1"):
        found["average=macro"] = lambda: scorer(y, flags, average="macro")
        found["average=support"] = lambda: scorer(y, flags, average="weighted")
    return found


def audited(frame, numbers, decimals, **options):
    reported = {f"a:{metric}": f"{number:.{decimals}f}" for metric, number in numbers.items()}
    is_of_lists = any(metric in AT_K for metric in numbers)
    frame, fold = (frame, "user") if is_of_lists else (frame.drop(columns="user"), None)
    return whichauc.audit(frame, reported, fold=fold, resamples=100, cross_check=False, **options)


def right(metric, random, frame):
    threshold = random.choice([None, round(random.uniform(0.1, 0.8), 2)]) if metric in AT_A_CUT else None
    number, decimals = value(frame, metric, threshold or 0.5), random.choice([2, 3, 4, 6])
    return [bool(audited(frame, {metric: number}, decimals, threshold=threshold))]


def round_threshold(_, random, frame):
    threshold = float(random.choice(ROUND))
    numbers = {metric: value(frame, metric, threshold) for metric in ("precision", "recall")}
    source = audited(frame, numbers, 3).sources[0]
    found = source.matches[0].threshold if source.verdict == "matched" else None
    return [found is not None and ((frame["score"] >= found) == (frame["score"] >= threshold)).all()]


def slip(metric, random, frame):
    """Only those that change the number."""
    known = slips(frame, metric)
    for name in random.permutation(list(known)):
        if abs((number := known[name]()) - value(frame, metric)) > 1e-6:
            source = audited(frame, {metric: number}, 6).sources[0]
            equal = [each for each in source.matches if each.group == 0] if source.is_explained else []
            said = (
                f"{each.slip_kind} {each.definition} {'' if 'empty=' in each.definition else 'empty=skip'}"
                for each in equal
            )
            return [any(name in each for each in said)]
    return [np.nan]


def absent(metric, random, frame):
    """Another model, rows that we lack, or a sample; at any usual threshold."""
    threshold, kind = random.choice([0.5, 0.5, *ROUND[:5]]), random.integers(3)
    if kind == 0:
        odds = frame["score"] / (1 - frame["score"]) * random.lognormal(0, 0.5, len(frame))
        other = frame.assign(score=odds / (1 + odds))
    else:
        other = (
            sample(random, int(frame["label"].sum() * random.uniform(0.7, 1.5)))
            if kind == 1
            else frame.sample(frac=0.8, random_state=random)
        )
    metrics = ("precision", "recall") if metric == "precision and recall" else (metric,)
    numbers, decimals = {each: value(other, each, threshold) for each in metrics}, random.choice([3, 4, 6])
    source = audited(frame, numbers, decimals).sources[0]
    return [source.is_explained, source.is_explained or (source.is_told and source.verdict != "agrees")]


def trial(experiment, metric, positives, seed):
    random = np.random.default_rng([seed, positives, *metric.encode()])
    with warnings.catch_warnings(action="ignore"):
        return experiment(metric, random, sample(random, positives))


def main(trials):
    every = (*AT_A_CUT, *OF_SCORES, *AT_K)
    experiments = {
        "The right number passes": (right, every),
        "A round threshold is named, at 3 decimals": (round_threshold, ["precision and recall"]),
        "A common slip is named, at 6 decimals": (slip, every),
        "An absent cause: another is named / leads": (absent, ("precision and recall", *every)),
    }
    with ProcessPoolExecutor() as pool:
        for title, (experiment, metrics) in experiments.items():
            print(f"\n{title:46}" + "".join(f"{each:>12,}" for each in POSITIVES))
            for metric in metrics:
                found = [
                    list(pool.map(partial(trial, experiment, metric, size), SEEDS[:trials]))
                    for size in POSITIVES
                ]
                cells = [" / ".join(f"{share:.0%}" for share in np.nanmean(own, axis=0)) for own in found]
                print(f"  {metric:44}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


SCRIPT = """
import sys
import pandas as pd
from sklearn import metrics
frame = pd.read_csv(sys.argv[1])
is_area = sys.argv[2] == "roc_auc"
scorer = getattr(metrics, sys.argv[2] + "_score")
print(scorer(frame["label"], frame["score"] if is_area else frame["score"] >= 0.5))
"""


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return time.perf_counter() - start


def speed(rows=1_000_000):
    """Wall time of a passing audit, over that of the script."""
    frame = pd.concat(sample(np.random.default_rng(seed), 100_000) for seed in range(3))[:rows]
    frame = frame.drop(columns="user")
    jobs = {
        metric: (metric, {metric: 0.5}) for metric in ("precision", "recall", "f1", "accuracy", "roc_auc")
    }
    jobs["precision and recall at 0.3"] = "precision", {"precision": 0.3, "recall": 0.3}
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := f"{folder}/rows.csv", index=False)
        print(f"\n{len(frame):,} rows, at 4 and at 6 decimals")
        for name, (scorer, thresholds) in jobs.items():
            theirs, ratios = min(seconds("-c", SCRIPT, path, scorer) for _ in range(2)), []
            for decimals in (4, 6):
                numbers = [
                    f"a:{metric}={value(frame, metric, at):.{decimals}f}" for metric, at in thresholds.items()
                ]
                ratios.append(
                    min(seconds("-m", "whichauc", "audit", path, *numbers) for _ in range(2)) / theirs
                )
            print(f"  {name:44}" + "".join(f"{ratio:12.2f}" for ratio in ratios), flush=True)
