"""Rules as they are typed, as sentences, and as stretches of time. The dates are from a calendar."""

from datetime import date, datetime

import pytest
from pydantic import ValidationError

from whichauc.errors import InputError
from whichauc.model.base import first_problem
from whichauc.model.claim import Claim
from whichauc.model.moments import iso
from whichauc.model.rows import Filter, Period, RowRule, Window
from whichauc.model.rows_words import describe
from whichauc.model.selections import default_window, period_bounds, selections


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("income=>50K", ("income", "=", (">50K",))),
        (" amount >= 10 ", ("amount", ">=", ("10",))),
        ("a==b", ("a", "=", ("b",))),
        ("a<>b", ("a", "!=", ("b",))),
        ("time in queue>5", ("time in queue", ">", ("5",))),
        ("paid in full=yes, later", ("paid in full", "=", ("yes, later",))),
        ("income in <=50K,>50K", ("income", "in", ("<=50K", ">50K"))),
        ('city NOT IN (Bern, "Paris, Texas")', ("city", "not in", ("Bern", "Paris, Texas"))),
        ("city in ('Bern', 'Basel')", ("city", "in", ("Bern", "Basel"))),
        ("email is missing", ("email", "missing", ())),
    ],
)
def test_filters_as_typed(text, parts):
    found = Filter.parse(text)
    assert (found.column, found.op, found.values) == parts


def test_a_value_in_a_table_stays_a_value():
    assert RowRule(where={"income": ">50K"}).where == (Filter(column="income", values=(">50K",)),)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"where": "north"}, "Write the filter 'north' as COLUMN=VALUE"),
        ({"where": {"region": []}}, "at least one value"),
        ({"where": [{"column": "a", "op": "<", "values": [1, 2]}]}, "takes one value"),
        ({"period": {}}, "just one of"),
        ({"period": {"last_days": 7, "calendar": "last week"}}, "just one of"),
        ({"period": {"start": "2024-03-02", "before": date(2024, 3, 2)}}, "must come before"),
        ({"period": {"start": "02/03/2024"}}, "ambiguous. Write it as 2024-02-03 or 2024-03-02"),
        ({"period": {"start": "yesterday"}}, "not a date"),
        ({"period": {"start": "2024-03-02 10:00+99:00"}}, "not a date"),
        ({"window": {"zone": "Berlin"}}, "Did you mean Europe/Berlin"),
        ({"window": {"zone": "../x"}}, "not a time zone"),
        ({"window": {"length": 7, "since": "month"}}, "not both"),
        ({"window": {}, "period": {"last_days": 1}}, "not both"),
        ({"labels": {"days_after": 3}}, "need a column"),
        ({"limit": {"kind": "share", "size": 2, "worker": 3}}, "no worker 3 among 2"),
    ],
)
def test_malformed_rules(rule, message):
    with pytest.raises(ValidationError) as caught:
        RowRule.model_validate(rule)
    assert message in first_problem(caught.value)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({}, "all rows"),
        (
            {"period": {"last_days": 28}, "where": "surface!=partner"},
            'the last 28 days, without surface "partner"',
        ),
        (
            {"where": ["amount>=100", "fold in 1,2"]},
            "the rows with amount at least 100 and where fold is 1 or 2",
        ),
        (
            {"period": {"start": "2024-03-01", "before": "2024-03-08"}},
            "the days from 1 March 2024 to 7 March 2024",
        ),
        ({"window": {"length": 7, "stamp": "end"}}, "the 7 days before each point"),
        ({"window": {"zone": "Asia/Tokyo"}}, "each point's own day (in Asia/Tokyo time)"),
        ({"labels": {}}, "all rows, with missing labels counted as negative"),
        ({"one_per": {"column": "user", "keep": "last"}}, "the last row of each user"),
    ],
)
def test_sentences(rule, words):
    assert describe(RowRule.model_validate(rule)) == words


@pytest.mark.parametrize(
    ("period", "bounds"),
    [
        ({"last_days": 28}, ["2024-02-16", "2024-03-15"]),
        ({"last_days": 7, "skip_days": 1}, ["2024-03-07", "2024-03-14"]),
        ({"calendar": "this week"}, ["2024-03-11", "2024-03-18"]),
        ({"calendar": "last week", "week_starts": "sunday"}, ["2024-03-03", "2024-03-10"]),
        ({"calendar": "last month"}, ["2024-02-01", "2024-03-01"]),
        ({"calendar": "last quarter"}, ["2023-10-01", "2024-01-01"]),
    ],
)
def test_periods_count_back_from_the_last_day(period, bounds):
    assert list(map(iso, period_bounds(Period(**period), datetime(2024, 3, 14, 9, 30)))) == bounds


def series(*stamps):
    return Claim(name="monitor", numbers=[{"value": "0.5", "at": stamp} for stamp in stamps])


def stretches(claim, **window):
    rules = selections(claim, RowRule(window=window) if window else None)
    return [(rule.period.start, rule.period.before) for rule in rules]


@pytest.mark.parametrize(
    ("stamp", "window", "bounds"),
    [
        ("2024-03-14", {"lag": 1}, ("2024-03-13", "2024-03-14")),
        ("2024-03-14 06:03", {"length": 7}, ("2024-03-08", "2024-03-15")),
        ("2024-03-14 23:59:59", {"stamp": "end"}, ("2024-03-14", "2024-03-15")),
        ("2024-03-17", {"unit": "week", "stamp": "end"}, ("2024-03-11", "2024-03-18")),
        ("2024-02-29", {"unit": "month", "stamp": "end"}, ("2024-02-01", "2024-03-01")),
        ("2024-03-14", {"since": "month"}, ("2024-03-01", "2024-03-15")),
        ("2024-03-14", {"since": "start"}, (None, "2024-03-15")),
        ("2024-03-13T23:00Z", {"zone": "Europe/Berlin"}, ("2024-03-14", "2024-03-15")),
        (
            "2024-03-31 12:00",
            {"unit": "hour", "length": 24, "stamp": "end", "zone": "Europe/Berlin"},
            ("2024-03-30 11:00:00+01:00", "2024-03-31 12:00:00+02:00"),
        ),
    ],
)
def test_windows(stamp, window, bounds):
    assert stretches(series(stamp), **window) == [bounds]


def test_summer_time_in_the_stamps():
    twice = stretches(series("2024-10-27 02:00", "2024-10-27 02:00"), unit="hour", zone="Europe/Berlin")
    assert [start for start, _ in twice] == ["2024-10-27 02:00:00+02:00", "2024-10-27 02:00:00+01:00"]
    short_day = stretches(series("2024-03-31T00:00+01:00", "2024-04-01T00:00+02:00"))[0]
    assert short_day == ("2024-03-31 00:00:00+01:00", "2024-04-01 00:00:00+02:00")


@pytest.mark.parametrize(
    ("stamps", "window"),
    [
        (["2024-03-14T00:00"], {}),
        (["2024-03-14T13:00"], {"unit": "hour"}),
        (["2024-03-14T00:00", "2024-03-14T01:00"], {"unit": "hour"}),
        (
            ["2024-03-14T00:00", "2024-03-14T06:00", "2024-03-14T12:00"],
            {"unit": "hour", "length": 6, "lag": -5},
        ),
        (["2024-03-14T06:10", "2024-03-15T05:50"], {}),
        (["2024-03-03", "2024-03-10", "2024-03-24"], {"unit": "week", "week_starts": "sunday"}),
        (["2024-01-31", "2024-02-29"], {"unit": "month"}),
        (["2023-02-01", "2023-03-01"], {"unit": "month"}),
    ],
)
def test_the_stamps_suggest_a_window(stamps, window):
    assert default_window(series(*stamps)) == Window(**window)


def test_a_window_replaces_the_filter_on_a_date():
    claim = Claim(name="monitor", numbers=[{"value": "0.5", "where": {"day": "14 Mar 2024", "shop": "a"}}])
    assert selections(claim) == (RowRule(where=claim.numbers[0].where),)
    period = {"column": "day", "start": "2024-03-13", "before": "2024-03-14"}
    assert selections(claim, RowRule(window={"lag": 1})) == (RowRule(where="shop=a", period=period),)
    with pytest.raises(InputError, match="no dates"):
        selections(Claim(name="monitor", numbers=[{"value": "0.5"}]), RowRule(window={}))
