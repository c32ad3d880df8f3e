"""How often the 95% interval holds the true value, and how often equal models are called different.

Usage: python benchmarks/intervals.py [TRIALS]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import integrate, stats

import whichauc
from whichauc.compute.evaluation import Evaluation
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition
from whichauc.review.uncertainty import uncertainty

SEPARATION, PREVALENCE = 1.5, 0.1


def true_value() -> float:
    """The area for normal scores, by numerical integration."""

    def precision_times_density(cut: float) -> float:
        true, false = PREVALENCE * stats.norm.sf(cut - SEPARATION), (1 - PREVALENCE) * stats.norm.sf(cut)
        return true / (true + false) * stats.norm.pdf(cut - SEPARATION)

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


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
