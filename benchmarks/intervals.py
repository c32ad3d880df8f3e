"""How often the 95% interval holds the true value, and how often equal models are called different.

Also: how often `no_worse_in` fails equal models, and how often it catches a segment that fell.

Usage: python benchmarks/intervals.py [TRIALS]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import integrate, optimize, stats

import whichauc
from whichauc.compute.evaluation import Evaluation
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition
from whichauc.review.segments import RISK, Split, segments
from whichauc.review.uncertainty import uncertainty

SEPARATION, PREVALENCE, SEGMENTS = 1.5, 0.1, 20


def true_value(separation: float = SEPARATION) -> float:
    """The area for normal scores, by numerical integration."""

    def precision_times_density(cut: float) -> float:
        true, false = PREVALENCE * stats.norm.sf(cut - separation), (1 - PREVALENCE) * stats.norm.sf(cut)
        return true / (true + false) * stats.norm.pdf(cut - separation)

    return integrate.quad(precision_times_density, -8, 10)[0]


def trial(positives: int, candidates: int, seed: int, truth: float) -> tuple[bool, bool]:
    generator = np.random.default_rng([seed, positives])
    labels = np.arange(round(positives / PREVALENCE)) < positives
    noise = generator.normal(size=(candidates + 2, len(labels)))
    models = SEPARATION * labels + 0.8 * noise[0] + 0.6 * noise[1:]  # equally good, and correlated
    interval = uncertainty(
        Definition(area="step"), Evaluation(labels, models[0]), Resampling(seed=seed), lambda *_: None
    ).interval
    frame = pd.DataFrame({"label": labels} | {f"m{index}": model for index, model in enumerate(models)})
    differences = whichauc.compare(frame, ["m*"], seed=seed, cross_check=False).differences
    return interval.low <= truth <= interval.high, any(
        found.verdict != "cannot_tell" for found in differences
    )


def tie_noise(trials: int) -> float:
    """How often a model with six distinct scores is called better for a millionth of added noise."""
    frame = pd.read_csv(Path(__file__).parents[1] / "fixtures/reference/data/binary_cancer_knn.csv")
    noises = (1e-6 * np.random.default_rng(seed).random(len(frame)) for seed in range(trials))
    results = (
        whichauc.compare(frame.assign(noisy=frame["score"] + noise), ["score", "noisy"], cross_check=False)
        for noise in noises
    )
    return float(np.mean([result.differences[0].verdict == "better" for result in results]))


def worse_segments(
    seed: int, sizes: list[int], before: float, after: float, correlation: float, decimals: int
) -> list[str | None]:
    """The segments called worse, when the separation in segment 0 alone goes from `before` to `after`."""
    generator = np.random.default_rng([seed, 17])
    codes = np.repeat(np.arange(len(sizes)), [round(size / PREVALENCE) for size in sizes])
    labels = np.concatenate([np.arange(round(size / PREVALENCE)) < size for size in sizes])
    shared, *own = generator.normal(size=(3, len(codes)))
    separations = {"champion": before, "candidate": np.where(codes == 0, after, before)}
    models = {
        name: Evaluation(
            labels,
            np.round(apart * labels + correlation**0.5 * shared + (1 - correlation) ** 0.5 * noise, decimals),
        )
        for (name, apart), noise in zip(separations.items(), own, strict=True)
    }
    split = Split("segment", codes, [str(code) for code in range(len(sizes))])
    # A segment's verdict depends on the others only through their number, so it can be tried alone.
    risk = RISK * len(sizes) / SEGMENTS
    found = segments(models, [split], Definition(area="step"), Resampling(seed=seed), lambda *_: None, risk)
    return [segment.name for segment in found if segment.differences[0].verdict == "worse"]


def segment_figures(trials: int) -> None:
    high, low = (optimize.brentq(lambda apart, v=value: true_value(apart) - v, 0, 4) for value in (0.4, 0.2))
    print(
        "\n| Positives in the other 19 segments | Correlation of the models' errors | Scores | Trials | "
        "Equal models fail | 0.4 to 0.2 on 100 positives is caught |\n|---|---:|---|---:|---:|---:|"
    )
    mixed = np.geomspace(20, 500, 19).round().astype(int).tolist()
    cases = [("100", [100] * 19, correlation, 15) for correlation in (0.9, 0.64, 0.3, 0.0)]
    cases += [("20", [20] * 19, 0.64, 15), ("20 to 500", mixed, 0.64, 15), ("100", [100] * 19, 0.64, 0)]
    for name, others, correlation, decimals in cases:
        sizes, fails, caught = [100, *others], 0, 0
        for seed in range(trials):
            fails += bool(worse_segments(seed, sizes, high, high, correlation, decimals))
            caught += bool(worse_segments(seed, [100], high, low, correlation, decimals))
        scores = "continuous" if decimals else "about 8 levels"
        print(
            f"| {name} | {correlation} | {scores} | {trials:,} | {fails / trials:.1%} | "
            f"{caught / trials:.1%} |",
            flush=True,
        )


def segment_cost(rows: int = 1_000_000) -> float:
    """CPU time with 20 segments over that of a plain comparison, both without start-up or reading."""
    generator = np.random.default_rng(0)
    labels = generator.random(rows) < PREVALENCE
    scores = {name: generator.normal(SEPARATION * labels) for name in ("a", "b")}
    frame = pd.DataFrame({"label": labels, "segment": generator.integers(20, size=rows), **scores})

    def seconds(by: list[str]) -> float:
        start = time.process_time()
        whichauc.compare(frame, ["a", "b"], by=by, cross_check=False)
        return time.process_time() - start

    return min(seconds(["segment"]) for _ in range(3)) / min(seconds([]) for _ in range(3))


def main(trials: int = 1000) -> None:
    truth = true_value()
    print(
        "| Positives | Candidates | Trials | Interval holds the true value | Equal models called "
        "different |\n" + "|---:" * 5 + "|"
    )
    for positives, candidates, share in ((20, 1, 1), (60, 1, 1), (1000, 1, 0.3), (60, 8, 0.5)):
        outcomes = [trial(positives, candidates, seed, truth) for seed in range(round(trials * share))]
        covered, different = np.mean(outcomes, axis=0)
        print(
            f"| {positives:,} | {candidates} | {len(outcomes):,} | {covered:.1%} | {different:.1%} |",
            flush=True,
        )
    print(
        f"\nNoise that only breaks ties is called better in {tie_noise(trials // 5):.1%} of "
        f"{trials // 5} trials."
    )
    segment_figures(trials // 2)
    print(f"\nA million rows with 20 segments take {segment_cost():.1f} times a plain comparison.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
