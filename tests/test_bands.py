"""Bands must contain what order-dependent engines print, on files that they were not fitted to.

The oracles replay H2O and Spark from their descriptions and share no code with the package.
`python tests/test_bands.py FILES [FIRST_SEED]` prints the containment figures for a larger sample.
"""

import bisect
import csv
import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition

REFERENCE = Path(__file__).parents[1] / "fixtures" / "reference"
H2O = Definition.parse("integral(points=histogram,bins=400)")
SPARK = Definition.parse("trapezoid(start=flat,points=partitioned,bins=1000)")
KINDS = ("smooth", "skewed", "tiny", "saturated", "uniform", "rounded", "separated")
ORDERS = ("shuffled", "shuffled", "falling", "rising", "by label")


def spread(low, high):
    """The squared error that joining two bins adds. A bin is (centre, weight, positive weight, error)."""
    gap = float(np.float32(high[0]) - np.float32(low[0]))
    return gap * gap * low[1] * high[1] / (low[1] + high[1])


def price(low, high):
    return low[3] + high[3] + spread(low, high)


def joined(low, high):
    weight = low[1] + high[1]
    return (low[0] * low[1] + high[0] * high[1]) / weight, weight, low[2] + high[2], price(low, high)


class Histogram:
    """H2O's 400 bins, for one storage chunk."""

    def __init__(self):
        self.bins = []
        self.queue = np.full(402, np.inf)  # for each adjacent pair; the least is merged next

    def add(self, label, score, weight):
        bins, row = self.bins, (score, weight, weight * label, 0.0)
        at = bisect.bisect_left(bins, (score,))
        if at < len(bins) and bins[at][0] == score:
            return self.splice(at, 1, (score, *joined(bins[at], row)[1:]))
        if len(bins) == 400 and 0 < at < 400:
            chosen = int(self.queue.argmin())
            below, above = price(bins[at - 1], row), price(row, bins[at])
            if min(below, above) < price(*bins[chosen : chosen + 2]):
                at -= below <= above
                return self.splice(at, 1, joined(bins[at], row))
        self.splice(at, 0, row)
        if len(bins) > 400:
            chosen = int(self.queue.argmin())
            self.splice(chosen, 2, joined(*bins[chosen : chosen + 2]))
        return None

    def splice(self, at, removed, new):
        bins, queue = self.bins, self.queue
        bins[at : at + removed] = [new]
        if removed != 1:
            queue[at + 1 : len(bins)] = queue[at + removed : len(bins) + removed - 1]
        queue[len(bins) - 1 :] = np.inf
        for pair in range(max(at - 1, 0), min(at + 1, len(bins) - 1)):
            low, high = bins[pair : pair + 2]
            added = spread(low, high)
            queue[pair] = low[3] + high[3] + added if added else -1


def h2o_replay(labels, scores, weights):
    histogram = Histogram()
    for row in zip(labels.tolist(), scores.tolist(), weights.tolist(), strict=True):
        histogram.add(*row)
    area = found = seen = 0.0
    for _, weight, hits, _ in reversed(histogram.bins):
        share = hits / weight
        area += share * (hits + ((found - share * seen) * math.log1p(weight / seen) if seen else 0))
        found, seen = found + hits, seen + weight
    return area / found


def spark_replay(labels, scores, weights, partitions, generator):
    _, level = np.unique(-scores, return_inverse=True)
    found, seen = np.bincount(level, weights * labels).cumsum(), np.bincount(level, weights).cumsum()
    sampled = np.sort(generator.choice(len(seen), min(60 * partitions, len(seen)), replace=False))
    step, kept = max(len(seen) // 1000, 1), []
    bounds = sampled[np.arange(1, partitions) * len(sampled) // partitions]
    for part in np.split(np.arange(len(seen)), bounds):
        kept += [*part[step - 1 :: step], part[-1]]
    precision, recall = found[kept] / seen[kept], found[kept] / found[-1]
    return float(np.trapezoid([precision[0], *precision], [0, *recall]))


def varied_file(seed, fewest=500, most=20_000):
    """Labels, scores and weights. Consecutive seeds go through the kinds and the row orders."""
    generator, kind, order = np.random.default_rng(seed), KINDS[seed % 7], ORDERS[seed % 5]
    rows = round(fewest * (most / fewest) ** generator.random())
    labels = generator.permutation(rows) < 10 * (min(rows / 2, 5000) / 10) ** generator.random()
    margins = generator.normal(size=rows) + labels * generator.uniform(0.5, 3.5)
    slope, shift = {
        "skewed": (generator.uniform(1.5, 3), -5),
        "tiny": (generator.uniform(1, 2.5), -13),
        "saturated": (generator.uniform(3, 8), generator.uniform(-4, 8)),
        "separated": (generator.uniform(0.5, 2), 7 * (margins > 1.5) - 5),
    }.get(kind, (generator.uniform(0.5, 1.5), -2))
    scores = 1 / (1 + np.exp(-slope * margins - shift))
    if kind == "uniform":
        scores = (margins.argsort().argsort() + generator.random(rows)) / rows
    if kind == "rounded":
        scores = scores.round(generator.integers(3, 6))
    weights = generator.lognormal(0, 0.8, rows) if generator.random() < 0.4 else np.ones(rows)
    key = {"falling": -scores, "rising": scores, "by label": labels}.get(order, np.zeros(rows))
    ordered = np.argsort(key, kind="stable")
    return labels[ordered], scores[ordered], weights[ordered]


def band(definition, labels, scores, weights):
    value = evaluate(definition.but(weights=True), Evaluation(labels, scores, weights))
    return value.low - definition.slack, value.high + definition.slack


def h2o_trials(seeds, most=20_000):
    """A row of (low, replayed, high) for each file."""
    for seed in seeds:
        rows = varied_file(seed, most=most)
        low, high = band(H2O, *rows)
        yield low, h2o_replay(*rows), high


def spark_trials(seeds, sizes=(2000, 20_000), partitions=(2, 4, 16, 64)):
    for seed in seeds:
        rows, generator = varied_file(seed, *sizes), np.random.default_rng([seed, 1])
        low, high = band(SPARK, *rows)
        for count in partitions:
            yield low, spark_replay(*rows, count, generator), high


def large_spark_trials(seeds):
    return spark_trials(seeds, sizes=(100_000, 200_000), partitions=(16, 200))


def summary(trials):
    low, replayed, high = np.array(list(trials)).T
    missed = int(((replayed < low) | (replayed > high)).sum())
    median, ninth_decile = np.quantile(high - low, [0.5, 0.9]).tolist()
    return {"runs": len(low), "missed": missed, "median width": median, "ninth decile": ninth_decile}


def recorded(library, kind, call):
    with (REFERENCE / "recorded.csv").open(newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if (row["library"], row["kind"]) == (library, kind)]
    chosen = [row for row in rows if call in row["call"]]
    return [pytest.param(row, id=f"{row['file']}-{row['weighted']}") for row in chosen]


def columns(row):
    table = pd.read_csv(REFERENCE / "data" / row["file"], dtype=object).map(float)
    weights = table["weight"].to_numpy() if row["weighted"] == "true" else np.ones(len(table))
    return table["label"].to_numpy() == 1, table["score"].to_numpy(), weights


@pytest.mark.parametrize("row", recorded("h2o", "band", "1 chunk"))
def test_the_h2o_replay_prints_what_h2o_printed(row):
    assert h2o_replay(*columns(row)) == pytest.approx(float(row["value"]), abs=1e-12)


def test_the_spark_replay_prints_what_spark_printed_on_one_partition():
    rows = [each.values[0] for each in recorded("spark", "exact", "(areaUnderPR), 1 partition")]
    thinned = [row for row in rows if row["file"] in ("binary_twenty_thousand.csv", "binary_logits.csv")]
    replayed = [spark_replay(*columns(row), 1, np.random.default_rng(0)) for row in thinned]
    assert len(thinned) == 4
    assert replayed == pytest.approx([float(row["value"]) for row in thinned], abs=1e-12)


def test_the_h2o_band_contains_the_replay_and_little_else():
    trials = np.array(list(h2o_trials(range(35), most=4000)))
    assert summary(trials)["missed"] == 0
    # H2O's own error runs from 0 to 0.5 over these kinds, so only the mild ones promise a narrow band.
    mild = [KINDS[seed % 7] in ("smooth", "skewed", "tiny", "rounded") for seed in range(35)]
    assert summary(trials[mild])["median width"] < 1e-3


def test_the_h2o_band_contains_the_replay_far_from_the_exact_area():
    rows = columns({"file": "binary_saturated.csv", "weighted": "false"})
    exact, replayed = band(Definition.parse("integral"), *rows)[0], h2o_replay(*rows)
    low, high = band(H2O, *rows)
    assert low < replayed < exact - 0.01 < high


def test_the_spark_band_is_narrow_and_contains_the_replay():
    result = summary([*spark_trials(range(35)), *large_spark_trials(range(4))])
    assert result["missed"] == 0
    assert result["median width"] < 1e-3


if __name__ == "__main__":
    first = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    wanted = range(first, first + int(sys.argv[1]))
    print("H2O", summary(h2o_trials(wanted)))
    print("Spark", summary(spark_trials(wanted)))
    print("Spark, large files", summary(large_spark_trials(wanted[: len(wanted) // 4])))
