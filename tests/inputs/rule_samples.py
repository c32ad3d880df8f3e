"""Orders with every kind of column, and random rules for them."""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from whichauc.errors import NoRows
from whichauc.model.config import DataOptions
from whichauc.model.rows import RowRule
from whichauc.predictions.load import load
from whichauc.predictions.request import Request

ODD = 'the "surface"; --'
SURFACES = ["web", "Web", "app", "o'brien; DROP TABLE x", "NA", None]


def orders(rows=400, seed=0):
    """They span the start of summer time in New York and in Berlin."""
    rng = np.random.default_rng(seed)
    label = (rng.random(rows) < 0.3).astype(int)
    at = pd.Timestamp("2024-02-25") + pd.to_timedelta(rng.integers(0, 40 * 24, rows), unit="h")
    arrived = pd.Series(at + pd.to_timedelta(rng.integers(0, 20 * 4, rows) * 6, unit="h"))
    return pd.DataFrame(
        {
            "label": label,
            "score": (1 / (1 + np.exp(1 - label - rng.normal(size=rows)))).round(2),
            "at": at,
            "arrived": arrived.where(rng.random(rows) < np.where(label, 0.9, 0.3)),
            ODD: pd.Series(rng.choice(np.array(SURFACES, dtype=object), rows), dtype=object),
            "store": rng.choice(["007", "7", "12"], rows),
            "amount": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 40, rows) * 2.5),
            "customer": rng.integers(0, rows // 3, rows),
        }
    )


FILTERS = [
    f"{ODD}=WEB",
    f"{ODD}!=app",
    f"{ODD} in na,o'brien; DROP TABLE x",
    f"{ODD} not in web,app",
    f"{ODD} is missing",
    f"{ODD} is present",
    "store=007",
    "store!=7",
    "amount>50",
    "amount<=50",
    "amount!=10",
    "amount in 2.5,5,10,50,75",
    "amount is missing",
    "score>=0.2",
    "score<0.7",
    "at>2024-03-03",
    "at<=2024-03-28 13:00",
    "at!=2024-03-10",
    "at in 2024-03-09,10 March 2024,2024-03-31",
    "arrived is present",
]
PERIODS = [
    {"last_days": 28},
    {"last_days": 20, "skip_days": 3},
    {"skip_days": 7},
    {"last_hours": 500},
    {"calendar": "last month"},
    {"calendar": "last week", "week_starts": "sunday"},
    {"calendar": "last quarter"},
    {"start": "2024-03-10", "before": "2024-04-01"},
    {"start": "2024-03-05 06:00"},
]
ZONES = [None, None, "America/New_York", "Europe/Berlin", "+05:30"]
DEADLINES = [{"known_at": "2024-03-25"}, {"days_after": 0}, {"days_after": 3}, {"within_days": 7}]
ONE_PER = [
    {"keep": "first"},
    {"keep": "last"},
    {"keep": "first", "by": "at"},
    {"keep": "last", "by": "at"},
    {"keep": "last", "by": "arrived"},
    {"keep": "top-scored"},
    {"keep": "highest"},
]
LIMITS = [
    {"kind": "first", "size": 30},
    {"kind": "last", "size": 30},
    {"kind": "top", "size": 25},
    {"kind": "range", "size": 30, "skip": 5},
    {"kind": "range", "size": 30, "skip": 5, "order": "file"},
    {"kind": "share", "size": 3, "worker": 2},
    {"kind": "share", "size": 4, "worker": 4, "dealt": "in blocks"},
    {"kind": "whole batches", "size": 8},
    {"kind": "padded", "size": 4},
]


def random_rules(count, seed=0, by_position=True):
    rng = np.random.default_rng(seed)

    def one_of(choices):
        return choices[rng.integers(len(choices))]

    for _ in range(count):
        rule = {"where": [one_of(FILTERS) for _ in range(one_of([0, 1, 1, 2]))]}
        if rng.random() < 0.5:
            rule["period"] = {"zone": one_of(ZONES), **one_of(PERIODS)}
        if rng.random() < 0.35:
            unknown = one_of(["negative", "dropped"])
            rule["labels"] = {"column": "arrived", "unknown": unknown, **one_of(DEADLINES)}
        if by_position and rng.random() < 0.3:
            rule["one_per"] = {"column": "customer", **one_of(ONE_PER)}
        if by_position and rng.random() < 0.3:
            rule["limit"] = one_of(LIMITS)
        yield RowRule.model_validate(rule)


def _as_text(times):
    return times.map(lambda time: None if pd.isna(time) else time.isoformat())


def _in_berlin(times):
    return times.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")


TIME_FORMS = {
    "typed": lambda times: times,
    "iso": _as_text,
    "zoned": _in_berlin,
    "offsets": lambda times: _as_text(_in_berlin(times)),
    "epoch": lambda times: (times - pd.Timestamp(0)).dt.total_seconds(),
    "excel": lambda times: (times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    "american": lambda times: times.dt.strftime("%m/%d/%Y %I:%M %p"),
    "days": lambda times: times.dt.strftime("%d/%m/%Y"),
}


def with_times(frame, form):
    return frame.assign(at=TIME_FORMS[form](frame["at"]), arrived=TIME_FORMS[form](frame.arrived))


def loaded(source, rules=(), **options):
    return load(source, Request(DataOptions(**{"time": "at", **options}), selections=list(rules)))


def summary(dataset, rule):
    try:
        return measured(dataset.select(rule))
    except NoRows:
        return None


def measured(data):
    """What every way of reading must agree on; the area is scikit-learn's."""
    if not data.total(True):
        return None
    mass = data.mass(True)
    has_area = data.support(True).any()
    area = average_precision_score(data.labels, data.scores, sample_weight=mass) if has_area else 0
    return data.rows, data.positives, round(area, 11)


def check_groups(dataset, held):
    """Any day or category, taken from the grouped counts, has the value of its rows."""
    checked = []
    for data in dataset.grouped():
        for column in data.others():
            for code in (0, len(column.names) // 2, len(column.names) - 1):
                rule = RowRule(where={column.name: column.names[code]})
                assert measured(data.take(column.codes == code)) == summary(held, rule)
        checked.append(tuple(column.name for column in data.others()))
    return checked


def saved(frame, folder):
    frame.to_csv(folder / "p.csv", index=False)
    frame.to_parquet(folder / "p.parquet")
    return folder / "p.csv", folder / "p.parquet"


def as_totals(frame):
    keys = [name for name in frame.columns if name not in ("label", "customer")]
    sides = frame.assign(positives=frame.label, negatives=1 - frame.label)
    return sides.groupby(keys, dropna=False)[["positives", "negatives"]].sum().reset_index()
