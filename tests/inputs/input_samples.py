"""One small evaluation, and ways to save it and to check what was read."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.rows import RowRule
from whichauc.predictions.load import load
from whichauc.predictions.request import Request

LABELS = [0, 1, 0, 1, 1, 0, 0, 1]
SCORES = [0.1, 0.35, 0.4, 0.8, 0.625, 0.625, 0.05, 0.9]
REFERENCE = Path(__file__).parents[2] / "fixtures" / "reference" / "data"


def lines(header, row, labels=("0", "1"), end="\n"):
    """`row` is a format with y, s, its complement q, the hard prediction h and the row's index i."""
    cells = (
        {
            "y": labels[y],
            "s": s,
            "q": round(1 - s, 3),
            "h": labels[s > 0.5],
            "i": i,
            "c": str(s).replace(".", ","),
        }
        for i, (y, s) in enumerate(zip(LABELS, SCORES, strict=True))
    )
    return end.join([header] * bool(header) + [row.format(**cell) for cell in cells]) + end


CLEAN = lines("label,score", "{y},{s}")


def save(folder, content, name="p.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def read(source, *, models=(), selections=(), **options):
    return load(
        source,
        Request(DataOptions(**options), models=models, selections=[RowRule(where=s) for s in selections]),
    )


def assert_clean(dataset):
    assert dataset.evaluation.labels.tolist() == [bool(label) for label in LABELS]
    assert dataset.evaluation.scores.tolist() == SCORES


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options)
    return str(caught.value)


def step(evaluation, weighted=False):
    return average_precision_score(
        evaluation.labels, evaluation.scores, sample_weight=evaluation.mass(weighted)
    )


def monitoring_frame(rows=3000):
    rng = np.random.default_rng(5)
    label = rng.random(rows) < 0.05
    return pd.DataFrame(
        {
            "label": label.astype(int),
            "score": np.round(1 / (1 + np.exp(2 - 2 * label - rng.normal(size=rows))), 4),
            "weight": rng.integers(0, 4, rows) / 2,
            "fold": np.arange(rows)[::-1] * 3 // rows,
            "region": rng.choice(["north", "south"], rows),
            "time": pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(rows), unit="min"),
        }
    )


def assert_counts_match(evaluation, frame, sign=1):
    """Counted entries give scikit-learn's values on the rows, overall and in each fold."""
    assert (evaluation.rows, evaluation.positives) == (len(frame), frame.label.sum())
    parts = [(evaluation, frame)] + [
        (evaluation.take(np.flatnonzero(evaluation.folds == code)), frame[frame.fold == int(name)])
        for code, name in enumerate(evaluation.fold_names)
    ]
    for part, rows in (pair for pair in parts if pair[1].label.any()):
        for weights in (None, rows.weight)[: 1 + (evaluation.weights is not None)]:
            expected = average_precision_score(rows.label, sign * rows.score, sample_weight=weights)
            assert step(part, weights is not None) == pytest.approx(expected, abs=1e-12)
