"""Writes fixtures/orders: simulated orders, and what pandas and scikit-learn give three sources for them."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import auc, average_precision_score, precision_recall_curve

FOLDER = Path(__file__).parents[1] / "fixtures" / "orders"
SETTINGS = """\
# Two sources use other rows than the notebook. The dashboard also uses another formula.
format = 1

[data]
predictions = "predictions.csv"
label = "fraud"
score = "score"

[[sources]]
name = "notebook"
value = "{notebook:.4f}"

[[sources]]
name = "dashboard"
value = "{dashboard:.3f}"
rows = "{rows:,}"

[[sources]]
name = "monitor"
numbers = [
{points}
]
"""


def orders(generator: np.random.Generator, size: int = 6000) -> pd.DataFrame:
    """Six weeks, with times in UTC. Fraud is most common, and easiest to see, in partners' orders."""
    minutes = np.sort(generator.integers(42 * 24 * 60, size=size))
    surface = generator.choice(["web", "app", "partner"], size, p=[0.5, 0.35, 0.15])
    margin = generator.normal(-3.3, 1.2, size) + (surface == "partner") * generator.normal(0.9, 1.0, size)
    return pd.DataFrame(
        {
            "order_id": 10_001 + np.arange(size),
            "created_at": pd.Timestamp("2026-02-16") + pd.to_timedelta(minutes, "min"),
            "surface": surface,
            "country": generator.choice(["US", "CA", "MX"], size, p=[0.7, 0.2, 0.1]),
            "amount": generator.lognormal(3.8, 0.9, size).round(2),
            "fraud": (generator.random(size) < 1 / (1 + np.exp(-margin))).astype(int),
            "score": (1 / (1 + np.exp(-margin - generator.normal(0, 0.4, size)))).round(4),
        }
    )


def settings(rows: pd.DataFrame) -> str:
    day = rows.created_at.dt.normalize()
    recent = rows[(day > day.max() - pd.Timedelta(days=28)) & (rows.surface != "partner")]
    precision, recall, _ = precision_recall_curve(recent.fraud, recent.score)
    local = rows.created_at.dt.tz_localize("UTC").dt.tz_convert("America/New_York").dt.date
    daily = {
        date: average_precision_score(each.fraud, each.score)
        for date, each in list(rows.groupby(local))[-15:-1]
    }
    return SETTINGS.format(
        notebook=average_precision_score(rows.fraud, rows.score),
        dashboard=auc(recall, precision),
        rows=len(recent),
        points="\n".join(f'    {{ at = "{date}", value = "{value:.3f}" }},' for date, value in daily.items()),
    )


def candidate(rows: pd.DataFrame, generator: np.random.Generator) -> pd.DataFrame:
    """A second model, which sees a little more of the truth."""
    margin = np.log(rows.score / (1 - rows.score)) + generator.normal(0.4 * rows.fraud, 0.4)
    return rows[["order_id"]].assign(score=(1 / (1 + np.exp(-margin))).round(4))


if __name__ == "__main__":
    made = orders(np.random.default_rng(7))
    made.to_csv(FOLDER / "predictions.csv", index=False, date_format="%Y-%m-%d %H:%M")
    (FOLDER / "audit.toml").write_text(settings(made))
    candidate(made, np.random.default_rng(8)).to_csv(FOLDER / "candidate.csv", index=False)
