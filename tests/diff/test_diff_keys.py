"""Files as they come."""

import numpy as np
import pandas as pd
import pytest
from diff_samples import counts, orders, where

import whichauc

FIRST = orders(600)
SECOND = where(FIRST, FIRST.index < 7, score=0.5)[:-20].sample(frac=1, random_state=0)
PLANTED = {"scores": 7, "only_first": 20}


def found(result):
    return {step.kind: step.rows for step in result.steps}


@pytest.mark.parametrize("spelling", ["{}", " {} ", "{}.0", "000{}"])
def test_numbers_on_one_side_and_text_on_the_other(spelling):
    assert counts(FIRST, SECOND.assign(order_id=SECOND["order_id"].map(spelling.format))) == PLANTED


def test_long_keys_keep_their_last_digit(tmp_path):
    FIRST.assign(order_id=FIRST["order_id"] + 2**60).to_parquet(tmp_path / "a.parquet")
    SECOND.assign(order_id=SECOND["order_id"] + 2**60).to_csv(tmp_path / "b.csv", index=False)
    assert counts(tmp_path / "a.parquet", tmp_path / "b.csv") == PLANTED


def test_keys_that_differ_only_in_case_or_zeros_stay_apart_within_a_file():
    first = pd.DataFrame(
        {"order_id": ["7", "007", "a", "A", "x"], "label": [1, 0, 1, 0, 1], "score": np.arange(5) / 5}
    )
    assert counts(first.drop(0), first.drop(1)) == {"only_first": 1, "only_second": 1}
    assert counts(first, first[::-1]) == {}


def test_a_key_of_several_columns_with_a_date_spelt_in_two_ways():
    def keyed(frame):
        return frame.assign(
            order_id=frame.index // 20,
            day=pd.Timestamp("2026-05-01") + pd.to_timedelta(frame.index % 20, "D"),
        )

    first, second = keyed(FIRST), keyed(SECOND)
    second["day"] = second["day"].dt.strftime("%d %b %Y")
    assert (
        counts(first, second, key=["order_id", "day"]) == counts(first, second, key="order_id,day") == PLANTED
    )
    assert found(whichauc.diff(first, second)) == PLANTED


def test_each_side_has_its_own_names():
    second = SECOND.rename(columns={"order_id": "ref", "label": "fraud", "score": "risk"})
    second["fraud"] = second["fraud"].map({1: "bad", 0: "good"})
    own = {"second_label": "fraud", "second_score": "risk", "second_positive": "bad"}
    for key in ({}, {"key": "order_id"}, {"first_key": "order_id", "second_key": "ref"}):
        result = whichauc.diff(FIRST, second, **own, **key)
        assert (found(result), result.second.key) == (PLANTED, ("ref",))


def test_repeated_keys_pair_like_with_like():
    first = pd.concat([FIRST, FIRST[100:130]])
    retried = FIRST[200:210].assign(score=0.01)
    second = pd.concat([retried, FIRST, FIRST[100:110]])
    assert counts(first, second) == {"duplicates": 20 + 10}
    by_customer = FIRST.assign(order_id=FIRST.index // 3)
    assert counts(by_customer, by_customer[::-1]) == {}
    result = whichauc.diff(
        by_customer, by_customer.assign(score=by_customer["score"] / 2)[::-1], key="order_id"
    )
    assert found(result) == {"scores": 600}
    assert "the key repeats in both files" in result.notes[0]


def test_rows_without_a_key_match_only_their_like():
    first = where(FIRST, FIRST.index < 10, order_id=np.nan)
    assert counts(first, first[::-1]) == {}
    result = whichauc.diff(first, where(first, first.index < 3, score=0.5), key="order_id")
    assert found(result) == {"only_first": 3, "only_second": 3}
    assert "empty in 10 rows" in result.notes[0]


@pytest.mark.parametrize("key", ["order_id", None])
def test_keys_that_barely_overlap_show_both_spellings(key):
    second = FIRST.assign(order_id=[f"ORD-{n}" if row > 5 else n for row, n in enumerate(FIRST["order_id"])])
    example = FIRST["order_id"][6]
    with pytest.raises(whichauc.InputError, match=f"only 6 of 600 keys.*'{example}'.*'ORD-{example}'"):
        whichauc.diff(FIRST, second, key=key)


def test_two_candidates_that_disagree_are_not_chosen_between():
    first = FIRST.assign(session_id=FIRST.index)
    second = first.assign(session_id=[*range(100)[::-1], *range(100, 600)])
    with pytest.raises(whichauc.InputError, match="'order_id', 'session_id'"):
        whichauc.diff(first, second)


@pytest.mark.parametrize("name", ["Unnamed: 0", "id"])
def test_a_row_counter_is_not_taken_for_a_key(name):
    first, second = (
        each.drop(columns="order_id").assign(**{name: range(len(each))}) for each in (FIRST, SECOND)
    )
    assert whichauc.diff(first, second).matched_by is None
    assert "agree in neither" in whichauc.diff(first, second, key=name).notes[0]


def test_the_same_labels_in_the_same_order_match_by_position():
    result = whichauc.diff((FIRST["label"], FIRST["score"]), (FIRST["label"], FIRST["score"].round(2)))
    assert (result.matched_by, result.steps[0].pattern) == ("position", "all rows: rounded to 2 decimals")


def test_without_a_key_days_and_segments_are_compared():
    first = orders().drop(columns="order_id")
    second = first[(first["shop"] != "east") & (first["day"] < "2026-05-25")]
    result = whichauc.diff(first, second)
    assert (result.exit_code, result.second.days) == (1, ("2026-05-01", "2026-05-24"))
    assert [step.pattern for step in result.steps if step.kind == "only_first"] == ['with shop "east"']
    assert {each.description: each.rows for each in result.imbalances} == {
        'the rows with shop "east"': ((first["shop"] == "east").sum(), 0),
        "the days from 25 May 2026 to 30 May 2026 (by day)": ((first["day"] >= "2026-05-25").sum(), 0),
    }
    assert "add an id and --key" in str(result)
    assert whichauc.diff(first, first.sample(frac=0.5, random_state=0)).imbalances == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": "nope"}, "no column 'nope'"),
        ({"first_key": ["order_id", "day"], "second_key": "order_id"}, "as many columns"),
        ({"key": "order_id", "no_key": True}, "not both"),
        ({"kye": "order_id"}, "unknown key 'kye'"),
        ({"reported": {"slide": "0.4"}}, "first=NUMBER"),
    ],
)
def test_bad_options_get_one_clear_error(options, message):
    with pytest.raises(whichauc.InputError, match=message):
        whichauc.diff(FIRST, SECOND, **options)


def test_an_error_in_one_table_says_which_and_how_to_name_its_column():
    with pytest.raises(whichauc.InputError, match="In the second table: .*write --second-score"):
        whichauc.diff(FIRST, SECOND.rename(columns={"score": "risk"}), score="score")
