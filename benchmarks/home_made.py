"""PR AUC as people write it by hand, in ways that the catalogue of definitions and slips does not hold."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve


def home_made(y: np.ndarray, s: np.ndarray) -> Iterator[float]:
    generator = np.random.default_rng(0)
    orders = [np.argsort(-s), np.argsort(s)[::-1], np.lexsort((-y, -s))]
    orders += [np.lexsort((generator.random(len(y)), -s)) for _ in range(12)]  # as a database breaks ties
    for order in orders:
        hits, ranks = y[order], np.arange(1, len(y) + 1)
        found = np.cumsum(hits)
        yield (hits * found / ranks).sum() / y.sum()
        yield (hits * found / (ranks + 1)).sum() / y.sum()
        yield (hits * (found - 1) / np.maximum(ranks - 1, 1)).sum() / y.sum()
        yield np.trapezoid(found / ranks, found / y.sum())
    precision, recall, _ = precision_recall_curve(y, s)
    yield -(np.diff(recall) * precision[1:]).sum()
    for points in (11, 20, 21, 50, 100, 101, 200, 1000):
        grid = np.linspace(0, 1, points)
        heights = np.interp(grid, recall[::-1], precision[::-1])
        yield from (heights.mean(), np.trapezoid(heights, grid))
    for bins in (4, 5, 10, 20, 25, 50):
        yield average_precision_score(y, np.digitize(s, np.quantile(s, np.linspace(0, 1, bins + 1))))
        flagged = s >= np.linspace(0, 1, bins + 1)[:, None]
        caught = (flagged * y).sum(axis=1)
        yield -np.trapezoid(caught / np.maximum(flagged.sum(axis=1), 1), caught / y.sum())
    for edge in (0.01, 0.05, 0.1, 0.2):
        yield average_precision_score(y, np.clip(s, edge, 1 - edge))
    for top in (10, 20, 25, 50):
        yield average_precision_score(y[orders[0][:top]], s[orders[0][:top]])
