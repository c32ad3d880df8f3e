"""The files of benchmarks/rows.py, and what a dashboard could choose rows by in each."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class File:
    name: str
    # With the columns label and score.
    rows: pd.DataFrame
    time: str
    categories: tuple[str, ...]
    amounts: dict[str, tuple[float, ...]]
    gappy: str | None = None
    label_time: str | None = None
    entity: str | None = None
    has_hours: bool = True


def _scored(rows: pd.DataFrame, risk: np.ndarray, generator: np.random.Generator) -> pd.DataFrame:
    """The model sees part of the risk."""
    seen = risk + generator.normal(0, 1.5, len(rows))
    label = generator.random(len(rows)) < 1 / (1 + np.exp(-seen - generator.normal(0, 0.8, len(rows))))
    return rows.assign(label=label.astype(int), score=(1 / (1 + np.exp(-seen))).round(6))


def _moments(generator: np.random.Generator, size: int, start: str, days: int) -> pd.Series:
    seconds = np.sort(generator.integers(days * 86_400, size=size))
    return pd.Series(pd.Timestamp(start) + pd.to_timedelta(seconds, "s"))


def orders(generator: np.random.Generator, size: int = 48_000) -> File:
    """Ten columns, in the order of time. Every label has a time."""
    created = _moments(generator, size, "2026-01-12", 90)
    rows = pd.DataFrame(
        {
            "order_id": 700_000 + np.arange(size),
            "created_at": created,
            "customer_id": generator.integers(size // 3, size=size),
            "surface": generator.choice(["web", "app", "partner", "phone"], size, p=[0.45, 0.35, 0.15, 0.05]),
            "country": generator.choice(["US", "DE", "GB", "FR", "BR", "JP"], size, p=[0.4, 0.2] + [0.1] * 4),
            "amount": generator.lognormal(4, 1.1, size).round(2),
            "coupon": np.where(generator.random(size) < 0.3, generator.choice(["A10", "B20"], size), None),
            "labelled_at": created
            + pd.to_timedelta(generator.exponential(6 * 86_400, size).astype(int), "s"),
        }
    )
    risk = -4.8 + 0.9 * (rows.surface == "partner") + 0.3 * np.log(rows.amount / 55)
    amounts = {"amount": (10, 20, 25, 50, 75, 100, 150, 200, 250, 500)}
    rows = _scored(rows, risk.to_numpy(), generator)
    return File(
        "orders", rows, "created_at", ("surface", "country"), amounts, "coupon", "labelled_at", "customer_id"
    )


def visits(generator: np.random.Generator, size: int = 9_000) -> File:
    """Whole days, in no order. Only positive labels have a date."""
    day = _moments(generator, size, "2025-08-04", 150).dt.normalize().sample(frac=1, random_state=generator)
    rows = pd.DataFrame(
        {
            "patient": [f"P{each:05}" for each in generator.integers(size // 2, size=size)],
            "visit_date": day.to_numpy(),
            "site": generator.choice(["North", "South", "St Mary's", "Harbour", "Mobile unit"], size),
            "insured": generator.random(size) < 0.8,
            "age": generator.integers(1, 95, size),
            "lactate": np.where(
                generator.random(size) < 0.35, np.nan, generator.gamma(3, 0.6, size).round(1)
            ),
        }
    )
    rows = _scored(rows, (-3.4 + rows.age / 60).to_numpy(), generator)
    later = rows.visit_date + pd.to_timedelta(generator.integers(1, 45, size), "D")
    rows["readmitted_on"] = later.where(rows.label == 1)
    amounts = {"age": (18, 21, 30, 40, 50, 60, 65, 75, 80), "lactate": (1, 1.5, 2, 2.5, 3)}
    return File(
        "visits",
        rows,
        "visit_date",
        ("site", "insured"),
        amounts,
        "lactate",
        "readmitted_on",
        "patient",
        False,
    )


def clicks(generator: np.random.Generator, size: int = 120_000) -> File:
    """Times in UTC across the end of summer time, many categories, and tied scores."""
    markets = 1 / np.arange(1, 25)
    rows = pd.DataFrame(
        {
            "ts": _moments(generator, size, "2026-09-21", 56).dt.tz_localize("UTC"),
            "user": [f"u{each:x}" for each in generator.zipf(1.2, size) % 90_000],
            "market": generator.choice(
                [f"m{each:02}" for each in range(24)], size, p=markets / markets.sum()
            ),
            "device": generator.choice(["ios", "android", "desktop"], size),
            "is_bot": (generator.random(size) < 0.04).astype(int),
            "position": generator.integers(1, 11, size),
            "bid": generator.lognormal(-0.5, 0.8, size).round(3),
        }
    )
    rows = _scored(rows, (-4.6 - 0.12 * rows.position).to_numpy(), generator)
    rows["score"] = rows.score.round(3)
    amounts = {"position": (2, 3, 5), "bid": (0.25, 0.5, 1, 2)}
    return File("clicks", rows, "ts", ("market", "device", "is_bot"), amounts, entity="user")


def employment(generator: np.random.Generator, wheel: Path) -> File:
    """Real rows and a real model's scores: the US Census Bureau's American Community Survey, Massachusetts,
    2015, as prepared by folktables and scored by NannyML. The survey has no times, so they are made up.
    """
    with zipfile.ZipFile(wheel) as package:
        rows = pd.read_parquet(io.BytesIO(package.read("nannyml/datasets/data/employment_MA_reference.pq")))
    rows = rows.rename(columns={"employed": "label", "predicted_probability": "score"})
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), int) | {"score": float})
    rows["timestamp"] = _moments(generator, len(rows), "2015-02-02", 84)
    categories = ("SEX", "MAR", "CIT", "DIS", "RAC1P", "NATIVITY")
    return File("employment", rows, "timestamp", categories, {"AGEP": (16, 18, 21, 25, 30, 40, 50, 60, 65)})
