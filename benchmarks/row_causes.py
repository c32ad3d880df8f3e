"""Ways to choose rows, written in plain pandas as a dashboard's author would. Nothing here uses whichauc.

Each draws its own settings, and gives None where the file has no column for it.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from row_files import File

Rows, Generator = pd.DataFrame, np.random.Generator
DAY = pd.Timedelta(days=1)
ZONES = (
    "America/New_York",
    "America/Los_Angeles",
    "Europe/Berlin",
    "Asia/Tokyo",
    "Asia/Kolkata",
    "Australia/Sydney",
)


def pick(generator: Generator, options):
    return list(options)[generator.integers(len(options))]


def times(file: File, zone: str | None = None) -> pd.Series:
    """As a clock in that zone shows them."""
    utc = pd.to_datetime(file.rows[file.time], utc=True)
    return (utc.dt.tz_convert(zone) if zone else utc).dt.tz_localize(None)


def _values(file: File, generator: Generator, count: int) -> tuple[pd.Series, list]:
    """Values that at least one row in thirty has."""
    usual = {
        name: file.rows[name].value_counts(normalize=True).loc[lambda s: s > 1 / 30]
        for name in file.categories
    }
    name = pick(generator, [name for name in usual if len(usual[name]) > count])
    return file.rows[name], list(generator.choice(usual[name].index, count, replace=False))


def a_value(file: File, generator: Generator) -> pd.Series:
    column, values = _values(file, generator, 1)
    return column == values[0]


def all_but_a_value(file: File, generator: Generator) -> pd.Series:
    return ~a_value(file, generator)


def two_values(file: File, generator: Generator) -> pd.Series:
    column, values = _values(file, generator, 2)
    return column.isin(values)


def an_amount(file: File, generator: Generator) -> pd.Series:
    name = pick(generator, file.amounts)
    return getattr(file.rows[name], pick(generator, ("ge", "gt", "lt", "le")))(
        pick(generator, file.amounts[name])
    )


def a_score(file: File, generator: Generator) -> pd.Series:
    return file.rows.score >= pick(generator, (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5))


def missing(file: File, generator: Generator) -> pd.Series | None:
    return file.rows[file.gappy].isna() == (generator.random() < 0.3) if file.gappy else None


def any_filter(file: File, generator: Generator) -> pd.Series:
    return pick(generator, (a_value, all_but_a_value, all_but_a_value, an_amount))(file, generator)


def two_filters(file: File, generator: Generator) -> pd.Series:
    return pick(generator, (a_value, all_but_a_value))(file, generator) & any_filter(file, generator)


def last_days(file: File, generator: Generator) -> pd.Series:
    day = times(file).dt.normalize()
    return day > day.max() - pick(generator, (3, 7, 10, 14, 21, 28, 30, 45)) * DAY


def last_days_in_a_zone(file: File, generator: Generator) -> pd.Series | None:
    day = times(file, pick(generator, ZONES)).dt.normalize()
    return day > day.max() - pick(generator, (7, 14, 28, 30)) * DAY if file.has_hours else None


def a_week_or_month(file: File, generator: Generator) -> pd.Series:
    period = times(file).dt.to_period(pick(generator, ("W-SUN", "W-SAT", "M", "M")))
    return period == pick(generator, period.unique())


def a_range_of_days(file: File, generator: Generator) -> pd.Series:
    day = times(file).dt.normalize()
    return day.between(*sorted(generator.choice(day.unique(), 2, replace=False)))


def a_period_and_a_filter(file: File, generator: Generator) -> pd.Series:
    period = pick(generator, (last_days, last_days, a_week_or_month))
    return period(file, generator) & any_filter(file, generator)


def known(rows: Rows, file: File, deadline) -> Rows:
    return rows.assign(label=rows.label.where(rows[file.label_time] < deadline, 0))


def labels_known_at(file: File, generator: Generator) -> Rows | None:
    end = times(file).max().normalize() + DAY
    return (
        known(file.rows, file, end + pick(generator, (0, 0, 1, 3, 7, 14)) * DAY) if file.label_time else None
    )


def labels_within(file: File, generator: Generator) -> Rows | None:
    deadline = times(file) + pick(generator, (3, 7, 14, 30)) * DAY + pd.Timedelta(microseconds=1)
    return known(file.rows, file, deadline) if file.label_time else None


def one_per_entity(file: File, generator: Generator) -> Rows | None:
    keep = pick(generator, ("first", "last", "highest"))
    if file.entity and keep == "highest":
        return file.rows.groupby(file.entity)[["label", "score"]].max()
    return (
        file.rows.sort_values(file.time, kind="stable").drop_duplicates(file.entity, keep=keep)
        if file.entity
        else None
    )


def a_limit(file: File, generator: Generator) -> Rows:
    size = pick(
        generator, [n for n in (1000, 2000, 5000, 10_000, 20_000, 25_000, 50_000) if n < len(file.rows)]
    )
    return pick(generator, (file.rows.head(size), file.rows.tail(size), file.rows.nlargest(size, "score")))


def a_loader(file: File, generator: Generator) -> Rows:
    rows, ranks, batch = file.rows, pick(generator, (2, 4, 8)), pick(generator, (32, 64, 128, 256, 512))
    ways = (rows.iloc[::ranks], rows.head(-(-len(rows) // ranks)), rows.head(len(rows) // batch * batch))
    return pick(generator, ways)


SINGLE: tuple[Callable, ...] = (
    *(a_value, all_but_a_value, two_values, an_amount, a_score, missing, two_filters),
    *(last_days, last_days_in_a_zone, a_week_or_month, a_range_of_days, a_period_and_a_filter),
    *(labels_known_at, labels_within, one_per_entity, a_limit, a_loader),
)
WINDOWS = ("own day", "zone", "stamped at the end", "lag", "trailing days", "trailing hours", "cumulative")
WINDOWS += ("month to date", "week to date", "labels after some days", "labels at the end")


def daily(file: File, kind: str, filtered: bool, generator: Generator) -> dict[pd.Timestamp, Rows] | None:
    """The rows of each of the file's last 28 days."""
    needs_hours = kind in ("zone", "trailing hours")
    if (needs_hours and not file.has_hours) or ("labels" in kind and not file.label_time):
        return None
    clock = times(file, pick(generator, ZONES) if kind == "zone" else None)
    kept = any_filter(file, generator) if filtered else True
    lag, days, waited = (
        pick(generator, (2, 3, 7)),
        pick(generator, (2, 3, 7, 14, 28)),
        pick(generator, (0, 1, 3, 7)),
    )
    hours, week = pick(generator, (12, 48, 72)), pick(generator, ("W-SUN", "W-SAT"))
    includes_today, last = int(generator.random() < 0.6), times(file).max().normalize()
    points = {}
    for day in pd.date_range(end=last, periods=28):
        start, end = {
            "stamped at the end": (day - DAY, day),
            "lag": (day - lag * DAY, day - (lag - 1) * DAY),
            "trailing days": (day + (includes_today - days) * DAY, day + includes_today * DAY),
            "trailing hours": (day - pd.Timedelta(hours=hours), day),
            "cumulative": (clock.min(), day + DAY),
            "month to date": (day.replace(day=1), day + DAY),
            "week to date": (day.to_period(week).start_time, day + DAY),
        }.get(kind, (day, day + DAY))
        rows = file.rows.loc[
            kept & (clock >= start) & (clock < end), ["label", "score", file.label_time or file.time]
        ]
        deadline = {"labels after some days": end + waited * DAY, "labels at the end": last + DAY}.get(kind)
        points[day] = rows if deadline is None else known(rows, file, deadline)
    return points


def not_in_the_file(file: File, generator: Generator) -> dict[str, Rows]:
    """The same rows, changed in ways that no column shows."""
    rows, size = file.rows, len(file.rows)
    changed = generator.choice(size, generator.integers(3, 41), replace=False)
    flipped = rows.label.to_numpy() ^ np.isin(np.arange(size), changed)
    return {
        "3 to 40 labels changed": rows.assign(label=flipped),
        "3 to 40 rows dropped": rows.drop(rows.index[changed]),
        "10% dropped": rows[generator.random(size) > 0.1],
        "50% dropped": rows[generator.random(size) > 0.5],
        "another training round": rows.assign(score=(rows.score + 1e-4) * generator.lognormal(0, 0.25, size)),
    }
