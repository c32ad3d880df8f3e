"""Seeded evaluations of the kinds that people audit."""

import numpy as np
import pandas as pd

KINDS = ("continuous", "forest", "two decimals", "few levels", "tiny probabilities", "saturated")


def sigmoid(margins: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-margins))


def shaped(margins: np.ndarray, kind: str, generator: np.random.Generator) -> np.ndarray:
    return {
        "continuous": lambda: sigmoid(margins),
        "forest": lambda: generator.binomial(100, sigmoid(margins)) / 100,
        "two decimals": lambda: sigmoid(margins).round(2),
        "few levels": lambda: (sigmoid(margins) * 7).round() / 7,
        "tiny probabilities": lambda: sigmoid(margins - 4),
        "saturated": lambda: sigmoid(3 * margins + 2),
    }[kind]()


def varied(generator: np.random.Generator, kind: str, fewest: int, most: int) -> pd.DataFrame:
    """Between these numbers of positives, which are 2% to 40% of the rows; weak to strong models.

    `margin` is what the scores were made from, and `weight` varies a little or a lot.
    """
    positives, prevalence = np.exp(generator.uniform(np.log([fewest, 0.02]), np.log([most, 0.4])))
    rows = int(positives / prevalence)
    labels = generator.permutation(rows) < positives
    strength = generator.uniform(0.8, 2.5)
    margins = strength * (generator.normal(strength * labels) - strength / 2) + np.log(
        prevalence / (1 - prevalence)
    )
    return pd.DataFrame(
        {
            "txn_id": 10_000 + np.arange(rows),
            "label": labels.astype(int),
            "score": shaped(margins, kind, generator),
            "segment": generator.choice(list("abc"), rows),
            "amount": generator.lognormal(3, 1, rows).round(2),
            "weight": generator.lognormal(0, generator.uniform(0.2, 1.5), rows),
            "margin": margins,
        }
    )


def large(rows: int, prevalence: float = 0.01, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Continuous scores from a fair model."""
    generator = np.random.default_rng(seed)
    labels = generator.random(rows) < prevalence
    return labels, sigmoid(generator.normal(2.0 * labels) * 1.5 - 4)
