"""Selecting rows by segment, by day and by model."""

import pandas as pd
import pytest
from input_samples import CLEAN, LABELS, SCORES, assert_clean, lines, read, save

from whichauc.errors import InputError
from whichauc.model.rows import RowRule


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
