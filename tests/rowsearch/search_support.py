"""Orders with every kind of column, and the search on them."""

import numpy as np
import pandas as pd
from sklearn.metrics import auc, average_precision_score, precision_recall_curve

from whichauc.explain.rows.search import search_rows
from whichauc.model.claim import Claim
from whichauc.model.config import DataOptions
from whichauc.model.definition import Definition
from whichauc.model.rows import RowRule
from whichauc.predictions.load import load
from whichauc.predictions.request import Request

STEP, TRAPEZOID = Definition(area="step"), Definition(area="trapezoid")
DAY = pd.Timedelta(days=1)


def orders(size=4003, seed=0, days=50):
    """In no order, across the start of summer time, from Monday 9 February to Monday 30 March 2026."""
    generator = np.random.default_rng(seed)
    label = (generator.random(size) < 0.25).astype(int)
    at = pd.Timestamp("2026-02-09") + pd.to_timedelta(generator.integers(days * 86_400, size=size), "s")
    waited = pd.to_timedelta(generator.exponential(4 * 86_400, size).astype(int), "s")
    return pd.DataFrame(
        {
            "order_id": generator.permutation(size),
            "label": label,
            "score": (1 / (1 + np.exp(1 - label - generator.normal(size=size)))).round(4),
            "created_at": at,
            "labelled_at": pd.Series(at + waited).where(generator.random(size) < np.where(label, 0.98, 0.5)),
            "surface": generator.choice(["web", "app", "partner", "phone", "kiosk"], size),
            "tier": generator.choice(np.array(["gold", "plain", "trial", None]), size),
            "amount": np.where(generator.random(size) < 0.1, np.nan, generator.integers(1, 80, size) * 2.5),
            "customer_id": generator.integers(size // 2, size=size),
        }
    )


def step(rows):
    return average_precision_score(rows.label, rows.score)


def trapezoid(rows):
    precision, recall, _ = precision_recall_curve(rows.label, rows.score)
    return auc(recall, precision)


def number(rows, decimals=10, counted=False, area=step, **more):
    return {"value": f"{area(rows):.{decimals}f}", "rows": str(len(rows)) if counted else None, **more}


def loaded(rows, **options):
    options = DataOptions(**{"label": "label", "score": "score", **options})
    return load(rows, Request(options)), options


def search(data, *numbers, definitions=(STEP, TRAPEZOID)):
    dataset, options = data
    return search_rows(dataset, Claim(name="dashboard", numbers=numbers), definitions, options)


def rule(**parts):
    return RowRule.model_validate(parts)
