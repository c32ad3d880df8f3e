"""Writes the simulated predictions of the worked examples in fixtures/."""

from pathlib import Path

import numpy as np
import pandas as pd

FIXTURES = Path(__file__).parents[1] / "fixtures"


def sigmoid(margins: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-margins))


def churn(generator: np.random.Generator) -> pd.DataFrame:
    """A small tree's scores: each of its leaves gives all its customers the same one."""
    risk = generator.normal(-2.9, 1.7, 2400)
    leaves = np.array([0.004, 0.02, 0.05, 0.11, 0.23, 0.42, 0.71])
    seen = sigmoid(risk + generator.normal(0, 0.5, len(risk)))
    return pd.DataFrame(
        {
            "churned": (generator.random(len(risk)) < sigmoid(risk)).astype(int),
            "p_churn": leaves[np.abs(seen[:, None] - leaves).argmin(axis=1)],
            "fold": generator.integers(1, 6, len(risk)),
            "region": generator.choice(["north", "south", "west"], len(risk)),
        }
    )


def release(generator: np.random.Generator) -> pd.DataFrame:
    """Sixty positives, and a candidate that is barely different from the champion."""
    labels = generator.permutation(3000) < 60
    shared = generator.normal(2.0 * labels)
    models = {
        name: sigmoid(1.9 * (shared + generator.normal(0, 0.3, 3000)) - 5.6).round(6)
        for name in ("model_v1", "model_v2")
    }
    return pd.DataFrame({"churned": labels.astype(int), **models})


def tickets(generator: np.random.Generator) -> pd.DataFrame:
    classes = np.array(["billing", "delivery", "fraud", "other"])
    truth = generator.choice(4, 600, p=[0.45, 0.3, 0.05, 0.2])
    powers = np.exp(generator.normal(1.7 * (truth[:, None] == range(4))) + np.log([0.45, 0.3, 0.05, 0.2]))
    scores = (powers / powers.sum(axis=1, keepdims=True)).round(5)
    return pd.DataFrame(scores, columns=[f"score_{name}" for name in classes]).assign(label=classes[truth])


if __name__ == "__main__":
    for folder, make in {"churn": churn, "release-review": release, "tickets": tickets}.items():
        make(np.random.default_rng(7)).to_csv(FIXTURES / folder / "predictions.csv", index=False)
