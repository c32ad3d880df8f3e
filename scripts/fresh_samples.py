"""Seeded files of the kinds in fixtures/reference/data, on which nothing was ever tuned."""

import numpy as np
from library_runners import Array, Sample

KINDS = (
    "binary_smooth",
    "binary_ties",
    "binary_logits",
    "binary_saturated",
    "binary_two_decimals",
    "binary_tiny_probabilities",
    "binary_twenty_thousand",
    "binary_no_positives",
    "binary_no_negatives",
    "multiclass_smooth",
    "multiclass_absent_class",
    "multiclass_logits",
    "multilabel_two_decimals",
    "multilabel_absent_class",
    "multilabel_logits",
)


def fresh_sample(seed: int) -> Sample:
    """Consecutive seeds go through the kinds in turn."""
    generator, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    rows = 20_000 if kind.endswith("twenty_thousand") else int(30 * 200 ** generator.random())
    labels = _labels(kind, rows, generator)
    margins = generator.normal(-1.5, 1.2, labels.shape) + labels * generator.uniform(0.5, 3.5)
    # Unlike the recorded files' quarters, these weights are not exact in float32.
    weights = np.round(generator.lognormal(0, 0.8, rows), 3) + 0.001
    return Sample(f"{kind}_{seed}", labels, _scores(kind, margins), weights)


def _labels(kind: str, rows: int, generator: np.random.Generator) -> Array:
    classes = int(generator.integers(3, 8))
    present = classes - kind.endswith("absent_class")
    if kind.startswith("multiclass"):
        drawn = generator.choice(present, rows, p=generator.dirichlet(np.full(present, 2.0)))
        drawn[:present] = np.arange(present)
        return np.eye(classes, dtype=int)[drawn]
    if kind.startswith("multilabel"):
        tags = generator.random((rows, classes)) < generator.uniform(0.05, 0.5, classes)
        tags[0], tags[:, present:] = True, False
        return tags.astype(int)
    if kind.endswith(("no_positives", "no_negatives")):
        return np.full(rows, int(kind.endswith("no_negatives")))
    positives = max(2, round(rows * 0.5 * 0.01 ** generator.random()))
    return (generator.permutation(rows) < positives).astype(int)


def _scores(kind: str, margins: Array) -> Array:
    if kind.endswith("logits"):
        return 3 * margins
    if kind.startswith("multiclass"):
        return np.exp(margins) / np.exp(margins).sum(axis=1, keepdims=True)
    if kind.endswith("saturated"):
        margins = 6 * margins + 12
    if kind.endswith("tiny_probabilities"):
        margins = 2 * margins - 10
    scores = 1 / (1 + np.exp(-margins))
    levels = 7 if kind.endswith("ties") else 100 if kind.endswith("two_decimals") else None
    return np.round(scores * levels) / levels if levels else scores
