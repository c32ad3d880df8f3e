"""Writes fixtures/diff, whose files differ in four ways, and fixtures/two-samples, which share no case."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "fixtures" / "diff"
ROWS = 6000


def offline(generator: np.random.Generator) -> pd.DataFrame:
    risk = generator.normal(-3.4, 1.9, ROWS)
    seen = risk + generator.normal(0, 0.5, ROWS)
    days = np.datetime64("2026-03-01") + np.sort(generator.integers(0, 30, ROWS))
    return pd.DataFrame(
        {
            "txn_id": 100_000 + generator.permutation(3 * ROWS)[:ROWS],
            "day": days,
            "segment": generator.choice(["web", "ios", "android"], ROWS, p=[0.45, 0.3, 0.25]),
            "label": (generator.random(ROWS) < 1 / (1 + np.exp(-risk))).astype(int),
            "score": (1 / (1 + np.exp(-seen))).round(6),
        }
    )


def production(rows: pd.DataFrame, generator: np.random.Generator) -> pd.DataFrame:
    # Transactions that scored high were blocked, and some of them never reached the log.
    rows = rows[~((rows["score"] > 0.5) & (generator.random(len(rows)) < 0.25))].copy()
    # The Android app applies a factor of its own.
    rows.loc[rows["segment"] == "android", "score"] *= 0.3
    # Most chargebacks of the last six days have not arrived.
    rows.loc[(rows["day"] >= "2026-03-25") & (generator.random(len(rows)) < 0.6), "label"] = 0
    # Retries log some transactions twice.
    rows = pd.concat([rows, rows.sample(120, random_state=generator)]).sort_index()
    return rows.round({"score": 6}).rename(columns={"label": "y_true", "score": "probability"})


def customers(generator: np.random.Generator, rows: int, ages: list[float]) -> pd.DataFrame:
    """One model throughout, which knows less about older customers."""
    age = generator.choice(4, rows, p=ages)
    plan = generator.choice(["basic", "plus"], rows, p=[0.65, 0.35])
    risk = generator.normal(-2.9 + 0.3 * (plan == "plus"), np.array([1.9, 1.7, 1.4, 0.9])[age])
    return pd.DataFrame(
        {
            "age_band": np.array(["18-29", "30-44", "45-64", "65+"])[age],
            "plan": plan,
            "churned": (generator.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
            "score": (1 / (1 + np.exp(-risk - generator.normal(0, 0.6, rows)))).round(4),
        }
    )


def two_samples(generator: np.random.Generator) -> None:
    """The test set kept a third of the negatives, and production has more old customers."""
    folder = FOLDER.with_name("two-samples")
    tested = customers(generator, 24_000, [0.3, 0.35, 0.25, 0.1])
    tested = tested[(tested["churned"] == 1) | (generator.random(len(tested)) < 1 / 3)]
    tested.to_csv(folder / "offline.csv", index=False)
    customers(generator, 24_000, [0.15, 0.2, 0.25, 0.4]).to_csv(folder / "production.csv", index=False)


if __name__ == "__main__":
    random = np.random.default_rng(7)
    first = offline(random)
    first.to_csv(FOLDER / "offline.csv", index=False)
    production(first, random).to_csv(FOLDER / "production.csv", index=False)
    two_samples(random)
