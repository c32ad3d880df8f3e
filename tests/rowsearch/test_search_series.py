"""Windows planted with pandas and scikit-learn behind the points of a series."""

import math

import pandas as pd
import pytest
from search_support import DAY, STEP, TRAPEZOID, loaded, number, orders, rule, search, step, trapezoid

ROWS = orders(8000)
AT = ROWS.created_at
DAYS = pd.date_range("2026-03-05", "2026-03-30")
HOUR = pd.Timedelta(hours=1)


def clock(zone):
    return AT.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)


NEW_YORK, TOKYO = clock("America/New_York"), clock("Asia/Tokyo")


def between(start, before, times=AT):
    return ROWS[(times >= start) & (times < before)]


def known(rows, deadline):
    return rows.assign(label=rows.label.where(rows.labelled_at < deadline, 0))


def window(**fields):
    return {"column": "created_at", **fields}


CAUSES = {
    "a zone": (lambda day: between(day, day + DAY, NEW_YORK), rule(window=window(zone="America/New_York"))),
    "stamped at the end": (lambda day: between(day - DAY, day), rule(window=window(stamp="end"))),
    "a lag": (lambda day: between(day - 3 * DAY, day - 2 * DAY), rule(window=window(lag=3))),
    "trailing": (lambda day: between(day - 6 * DAY, day + DAY), rule(window=window(length=7))),
    "cumulative": (lambda day: ROWS[day + DAY > AT], rule(window=window(since="start"))),
    "month to date": (lambda day: between(day.replace(day=1), day + DAY), rule(window=window(since="month"))),
    "week to date": (
        lambda day: between(day.to_period("W-SAT").start_time, day + DAY),
        rule(window=window(since="week", week_starts="sunday")),
    ),
    "a filter": (
        lambda day: between(day, day + DAY).query("amount > 50"),
        rule(where="amount>50", window=window()),
    ),
    "labels after two days": (
        lambda day: known(between(day, day + DAY), day + 3 * DAY),
        rule(window=window(), labels={"column": "labelled_at", "days_after": 2, "time": "created_at"}),
    ),
    "labels at one moment": (
        lambda day: known(between(day, day + DAY), "2026-04-01"),
        rule(window=window(), labels={"column": "labelled_at", "known_at": "2026-04-01"}),
    ),
    "everything at once": (
        lambda day: between(day - 7 * DAY, day, TOKYO).query("surface != 'kiosk'"),
        rule(where="surface!=kiosk", window=window(zone="Asia/Tokyo", length=7, stamp="end")),
    ),
}


@pytest.fixture(scope="module")
def data():
    return loaded(ROWS)


def points(rows_of, stamps=DAYS, decimals=3, **more):
    return [number(rows_of(stamp), decimals, at=stamp.isoformat(), **more) for stamp in stamps]


@pytest.mark.parametrize("cause", CAUSES)
def test_a_planted_window_leads(data, cause):
    rows_of, planted = CAUSES[cause]
    lead = search(data, *points(rows_of)).found[0]
    assert lead.rule == planted and all(lead.fits)
    assert lead.values == pytest.approx([step(rows_of(day)) for day in DAYS], abs=1e-12)
    assert lead.counts == tuple(len(rows_of(day)) for day in DAYS)


@pytest.mark.parametrize(
    ("stamps", "rows_of"),
    [
        (pd.date_range("2026-03-07", periods=60, freq="h"), lambda at: between(at - 24 * HOUR, at)),
        (pd.date_range("2026-03-09", periods=20, freq="6h"), lambda at: between(at, at + 6 * HOUR, NEW_YORK)),
        (pd.date_range("2026-03-05 06:00", periods=20), lambda at: between(at - DAY, at)),
        (pd.date_range("2026-02-15", periods=7, freq="W"), lambda at: between(at - 6 * DAY, at + DAY)),
        (pd.date_range("2026-02-09", periods=7, freq="7D"), lambda at: between(at, at + 7 * DAY, TOKYO)),
        (
            pd.date_range("2026-02-01", periods=2, freq="MS"),
            lambda at: ROWS[(AT.dt.month == at.month) & (ROWS.tier == "gold")],
        ),
    ],
    ids=[
        "hourly",
        "every six hours",
        "each morning",
        "weeks by their last day",
        "weeks in a zone",
        "monthly",
    ],
)
def test_other_spacings(data, stamps, rows_of):
    lead = search(data, *points(rows_of, stamps, 4)).found[0]
    assert lead.values == pytest.approx([step(rows_of(stamp)) for stamp in stamps], abs=1e-12)


def test_dates_may_be_filters_on_a_column_of_days():
    rows_of, planted = CAUSES["a zone"]
    numbers = [number(rows_of(day), 3, where={"day": str(day.date())}) for day in DAYS]
    assert search(loaded(ROWS.assign(day=AT.dt.date)), *numbers).found[0].rule == planted


def test_each_segment_may_have_a_series(data):
    rows_of, planted = CAUSES["trailing"]
    numbers = [
        point
        for name in ("web", "app")
        for point in points(
            lambda day, name=name: rows_of(day).query(f"surface == '{name}'"),
            DAYS[:8],
            where={"surface": name},
        )
    ]
    assert search(data, *numbers).found[0].rule == planted


@pytest.mark.parametrize("bad", [range(0, 16), range(10, 26), range(0, 26, 2), (2, 10, 17, 25)])
def test_bad_points_do_not_hide_the_good_ones(data, bad):
    rows_of, planted = CAUSES["a zone"]
    numbers = [point | {"value": "0.123"} if at in bad else point for at, point in enumerate(points(rows_of))]
    lead = search(data, *numbers).found[0]
    assert lead.rule == planted
    assert lead.fits == tuple(at not in bad for at in range(len(DAYS)))


def test_a_series_that_changes_its_formula_gives_both(data):
    rows_of, planted = CAUSES["a zone"]
    found = search(data, *points(rows_of, DAYS[:15]), *points(rows_of, DAYS[15:], area=trapezoid)).found
    fits = {fit.definition: fit.fits for fit in found if fit.rule == planted}
    assert all(fits[STEP][:15]) and all(fits[TRAPEZOID][15:])


def test_a_point_outside_the_file_is_not_fatal(data):
    rows_of, planted = CAUSES["a zone"]
    lead = search(data, {"value": "0.5", "at": "2025-12-24"}, *points(rows_of)).found[0]
    assert lead.rule == planted
    assert (lead.counts[0], math.isnan(lead.values[0]), lead.fits) == (
        0,
        True,
        (False,) + (True,) * len(DAYS),
    )


def test_each_point_on_its_own_day_is_no_rule(data):
    assert not any(
        all(fit.fits) for fit in search(data, *points(lambda day: between(day, day + DAY), decimals=6)).found
    )


def test_counts_name_the_window_where_the_values_fit_nothing(data):
    rows_of, planted = CAUSES["trailing"]
    result = search(data, *(point | {"value": "0.123"} for point in points(rows_of, counted=True)))
    assert (result.found, result.counted[0].rule) == ([], planted)
