"""Selecting rows by segment, by day and by model."""

import numpy as np
import pandas as pd
import pytest
from input_samples import CLEAN, LABELS, SCORES, assert_clean, lines, read, save
from rule_samples import orders

from whichauc.errors import InputError, NoRows
from whichauc.model.config import DataOptions
from whichauc.model.rows import RowRule
from whichauc.predictions.load import load
from whichauc.predictions.request import Request
from whichauc.predictions.rules.matches import RangeTest
from whichauc.tables.column import Column


def by(first, second):
    """The first three rows have one value, the rest another."""
    return read(pd.DataFrame({"label": LABELS, "score": SCORES, "key": [first] * 3 + [second] * 5}))


@pytest.mark.parametrize(
    ("first", "second", "wanted"),
    [
        (1.0, 2.0, "1"),
        ("1", "10", "1.0"),
        (0.5, 0.25, "0.50"),
        ("1.10", "1.1", "1.10"),
        (" North ", "south", "NORTH"),
        ("NA", "EU", "na"),
        ("Zu\u0308rich", "Bern", "Zürich"),
        (True, False, "1"),
        *[
            ("2024-03-14", "2024-03-15", day)
            for day in (
                "14/03/2024",
                "3/14/24",
                "14.03.2024",
                "2024/3/14",
                "14 Mar 2024",
                "March 14th, 2024",
                "20240314",
            )
        ],
        ("02/03/2024", "14/03/2024", "2024-03-02"),
        ("02/03/2024", "03/02/2024", "02/03/2024"),
        ("2024-03-14T23:59:59+02:00", "2024-03-15T00:00:00+02:00", "2024-03-14"),
        ("3/14/2024 1:30 PM", "3/14/2024 1:30 AM", "2024-03-14 13:30"),
        ("2024-03-14", "2024-03-15", "2024-03-14 00:00:00"),
        (pd.Timestamp("2024-03-14 23:30"), pd.Timestamp("2024-03-15"), "14 March 2024"),
        (pd.Timestamp("2024-03-14 23:30-05:00"), pd.Timestamp("2024-03-15 00:30-05:00"), "2024-03-14"),
        (pd.Timestamp("2024-03-14 01:00"), pd.Timestamp("2024-03-14 02:00"), "2024-03-14T01:00"),
    ],
)
def test_spellings_match(first, second, wanted):
    assert by(first, second).select(RowRule(where={" Key": wanted})).scores.tolist() == SCORES[:3]


@pytest.mark.parametrize(
    ("first", "second", "where", "expected"),
    [
        ("2024-03-02", "2024-02-03", {"key": "02/03/2024"}, "ambiguous"),
        ("02/03/2024", "04/03/2024", {"key": "2024-03-02"}, "ambiguous"),
        ("north", "south", {"key": "east"}, "No row .* 'north', 'south'"),
        ("north", "south", {"kee": "north"}, "Did you mean 'key'"),
    ],
)
def test_unclear_selections_are_errors(first, second, where, expected):
    with pytest.raises(InputError, match=expected):
        by(first, second).select(RowRule(where=where))


def test_selections_are_cached_and_know_their_overlap():
    dataset = by("a", "b")
    assert dataset.select(RowRule(where={})) is dataset.evaluation
    assert dataset.select(RowRule(where={"key": "a"})) is dataset.select(RowRule(where={"key": "a"}))
    assert not dataset.share_rows(RowRule(where={"key": "a"}), RowRule(where={"key": "b"}))
    assert not dataset.share_rows(RowRule(where={"key": "a"}), RowRule(where={"score": "0.9"}))
    assert dataset.share_rows(
        RowRule(where={"key": "a"}), RowRule(where={"label": "1"})
    ) and dataset.share_rows(RowRule(where={}), RowRule(where={"key": "b"}))


def test_rows_outside_the_filter_need_not_be_valid(tmp_path):
    path = save(tmp_path, lines("label,score,split", "{y},{s},test") + "?,,train\n")
    assert_clean(dataset := read(path, where={"split": "test"}))
    assert dataset.population.filters == {"split": "test"}


def test_a_selection_can_name_the_score_column(tmp_path):
    path = save(tmp_path, lines("label,forest,boost", "{y},{s},{i}.5"))
    dataset = read(path, selections=[{"model": "forest"}, {"model": "Boost"}])
    assert_clean(dataset)
    assert dataset.select(RowRule(where={"model": "Boost", "label": "1"})).scores.tolist() == [
        1.5,
        3.5,
        4.5,
        7.5,
    ]
    assert dataset.share_rows(RowRule(where={"model": "forest"}), RowRule(where={"model": "Boost"}))
    with pytest.raises(InputError, match="no column 'model'"):
        read(save(tmp_path, CLEAN)).select(RowRule(where={"model": "forest"}))


def scores_of(frame, options=None, **rule):
    return read(frame, **(options or {})).select(RowRule(**rule)).scores.tolist()


@pytest.mark.parametrize(
    ("cells", "wanted"), [(("1.1", "1.2"), "1.10"), (("7", "12"), "007"), (("007", "12"), "7")]
)
def test_texts_that_only_equal_as_numbers_do_not_match(cells, wanted):
    with pytest.raises(NoRows):
        by(*cells).select(RowRule(where={"key": wanted}))


def test_leading_zeros_tell_values_apart():
    dataset = by("007", "7")
    assert [dataset.select(RowRule(where={"key": key})).rows for key in ("007", "7")] == [3, 5]
    assert dataset.evaluation.others()[0].names == ("007", "7")


@pytest.mark.parametrize(
    ("first", "second"),
    [(1710374400000, 1710460800000), ("1710460799", "1710460800"), (45365.99, 45366), (20240314, 20240315)],
)
def test_numbers_are_times_when_a_date_is_asked_for(first, second):
    assert by(first, second).select(RowRule(where="key=2024-03-14")).rows == 3


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("amount>20", [2, 4, 5, 6]),
        ("amount<=20", [0, 1]),
        ("amount!=30", [0, 1, 3, 4, 5, 6, 7]),
        ("amount is missing", [3, 7]),
        ("amount not in 10,20,30,50", [3, 5, 6, 7]),
        ("score>=0.625", [3, 4, 5, 7]),
    ],
)
def test_operators(tmp_path, where, rows):
    frame = pd.DataFrame({"label": LABELS, "score": SCORES, "amount": [10, 20, 30, None, 50, 60, 70, None]})
    for source in (frame, save(tmp_path, frame.to_csv(index=False, na_rep="NA"))):
        assert scores_of(source, where=where) == [SCORES[row] for row in rows]


def test_a_day_in_a_zone_with_summer_time():
    # 31 March 2024 lasts from 23:00 to 22:00 UTC in Berlin.
    hours = pd.date_range("2024-03-30", periods=96, freq="h")
    frame = pd.DataFrame({"label": [0, 1] * 48, "score": np.arange(96) / 100, "at": hours})
    assert scores_of(frame, {"timezone": "Europe/Berlin"}, where="at=2024-03-31") == [
        n / 100 for n in range(23, 46)
    ]
    assert len(scores_of(frame, period={"last_days": 1, "zone": "America/New_York"})) == 20
    assert len(scores_of(frame, period={"last_hours": 24})) == 24
    days = frame.assign(at=hours.normalize())
    assert len(scores_of(days, {"timezone": "America/New_York"}, where="at=2024-03-31")) == 24


def test_the_column_of_times_is_taken_only_where_it_is_clear():
    hours = pd.date_range("2024-03-01", periods=8, freq="12h")
    frame = pd.DataFrame({"label": LABELS, "score": SCORES, "at": hours, "day": hours.date})
    assert scores_of(frame, period={"last_days": 1}) == SCORES[6:]
    frame["labelled_at"], frame["paid"] = hours[::-1], [hours[0]] + [None] * 7
    dataset = load(frame, Request(DataOptions(), selections=[RowRule(period={"last_days": 1})]))
    assert dataset.time_column() == "at" and "not 'labelled_at', 'paid'" in dataset.population.notes[-1]
    frame["shipped"] = hours[::-1] - pd.Timedelta(days=1)
    with pytest.raises(InputError, match="several columns of times: 'at', 'shipped'.*--time"):
        scores_of(frame, period={"last_days": 1})
    assert scores_of(frame, {"time": "shipped"}, period={"last_days": 1}) == SCORES[:2]
    with pytest.raises(InputError, match="no column of times"):
        scores_of(frame[["label", "score"]], period={"last_days": 1})
    with pytest.raises(InputError, match="row 3: 'soon' is not a date"):
        scores_of(
            frame.assign(at=[*hours[:2].astype(str), "soon", *hours[3:].astype(str)]),
            period={"column": "at", "last_days": 1},
        )


def test_late_labels():
    arrived = ["2024-03-20", "2024-03-02", None, "2024-03-09", None, "2024-03-02", None, "2024-03-08"]
    frame = pd.DataFrame({"label": LABELS, "score": SCORES, "at": "2024-03-01", "arrived": arrived})
    for deadline in ({"known_at": "2024-03-09"}, {"days_after": 7}, {"within_days": 7}):
        late = {"column": "arrived", **deadline}
        assert np.flatnonzero(read(frame).select(RowRule(labels=late)).labels).tolist() == [1, 7]
        assert scores_of(frame, labels={**late, "unknown": "dropped"}) == [
            SCORES[row] for row in (1, 2, 5, 6, 7)
        ]


def test_many_selections_sort_the_column_once(monkeypatch):
    days = pd.date_range("2020-01-01", periods=200).repeat(5)
    dataset = read(pd.DataFrame({"label": [0, 1] * 500, "score": np.arange(1000) / 1000, "day": days}))
    passes, test = [], RangeTest.test
    monkeypatch.setattr(
        RangeTest, "test", lambda self, rows: passes.append(isinstance(rows, slice)) or test(self, rows)
    )
    for index, day in enumerate(days[::5]):
        assert dataset.select(RowRule(where={"day": day.date()})).scores[0] == index * 5 / 1000
    assert sum(passes) < 20


def test_columns_are_described_for_the_searches():
    frame = orders(3000)
    columns = {column.name: column for column in read(frame, group="store").columns()}
    assert np.array_equal(columns["amount"].numbers, frame.amount, equal_nan=True)
    assert np.array_equal(columns["arrived"].missing, frame.arrived.isna())
    assert np.array_equal(columns["at"].times, frame["at"])
    assert len(set(columns["customer"].codes)) == frame.customer.nunique()
    assert columns["store"].levels == ("007", "7", "12")


@pytest.mark.parametrize(
    ("cells", "written", "utc"),
    [
        (["2024-03-14 23:30:00 UTC"], ["2024-03-14T23:30"], ["2024-03-14T23:30"]),
        (
            ["2024-03-14 23:30:00.25+02", ""],
            ["2024-03-14T23:30:00.25", "NaT"],
            ["2024-03-14T21:30:00.25", "NaT"],
        ),
        (
            ["2024-03-14T00:30-0500", "2024-03-14T00:30Z"],
            ["2024-03-14T00:30"] * 2,
            ["2024-03-14T05:30", "2024-03-14T00:30"],
        ),
        (["2024-03-14T00:30:00.123456789"], ["2024-03-14T00:30:00.123456"], None),
        (["3/14/24 12:05 AM", "3/2/24", "NA", ""], ["2024-03-14T00:05", "2024-03-02", "NaT", "NaT"], None),
        (["Thu, 14 Mar 2024 12:05 pm"], ["2024-03-14T12:05"], None),
    ],
)
def test_texts_as_times(cells, written, utc):
    times = Column(pd.Series(cells, name="x")).times
    assert (times.unread, times.ambiguous) == (None, None)
    assert times.written.tolist() == np.array(written, "M8[us]").tolist()
    assert times.utc.tolist() == np.array(utc or written, "M8[us]").tolist()


@pytest.mark.parametrize(
    ("name", "cells"), [("amount", [1710374400]), ("time", [3, 45365]), ("x", ["1.2.10", "a"])]
)
def test_what_is_not_a_time(name, cells):
    assert Column(pd.Series(cells, name=name)).times is None


def test_a_date_that_stands_for_never():
    dataset = by("9999-12-31", "2024-03-14")
    assert dataset.select(RowRule(where="key>2025-01-01")).rows == 3
    assert dataset.evaluation.others()[0].times is None
    with pytest.raises(InputError, match="'9999-12-31' is no real time"):
        dataset.select(RowRule(period={"last_days": 7}))
