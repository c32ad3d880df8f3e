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


def segments(generator: np.random.Generator) -> pd.DataFrame:
    """A candidate that gains on two plans and loses badly on a third. The fourth is too small to judge."""
    plan = generator.choice(["monthly", "yearly", "business", "trial"], 5000, p=[0.52, 0.32, 0.14, 0.02])
    labels, shared = generator.random(5000) < 0.1, generator.normal(size=5000)
    skill = {"model_v1": 1.4, "model_v2": np.where(plan == "business", 0.4, 1.75)}
    models = {
        name: sigmoid(1.4 * (apart * labels + shared + generator.normal(0, 0.4, 5000)) - 3.2).round(5)
        for name, apart in skill.items()
    }
    return pd.DataFrame({"churned": labels.astype(int), "plan": plan, **models})


def tickets(generator: np.random.Generator) -> pd.DataFrame:
    classes = np.array(["billing", "delivery", "fraud", "other"])
    truth = generator.choice(4, 600, p=[0.45, 0.3, 0.05, 0.2])
    powers = np.exp(generator.normal(1.7 * (truth[:, None] == range(4))) + np.log([0.45, 0.3, 0.05, 0.2]))
    scores = (powers / powers.sum(axis=1, keepdims=True)).round(5)
    return pd.DataFrame(scores, columns=[f"score_{name}" for name in classes]).assign(label=classes[truth])


if __name__ == "__main__":
    for folder, make in {"churn": churn, "release-review": release, "tickets": tickets}.items():
        make(np.random.default_rng(7)).to_csv(FIXTURES / folder / "predictions.csv", index=False)
    segments(np.random.default_rng(7)).to_csv(FIXTURES / "release-review/segments.csv", index=False)
