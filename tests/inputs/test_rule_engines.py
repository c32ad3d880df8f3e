"""The same rows give the same results by every way of reading."""

import numpy as np
import pytest
from rule_samples import (
    ODD,
    TIME_FORMS,
    as_totals,
    check_groups,
    loaded,
    orders,
    random_rules,
    saved,
    summary,
    with_times,
)

from whichauc.compute.preparation import Preparation, cell_edges
from whichauc.errors import InputError
from whichauc.model.config import DataOptions, PointRule
from whichauc.model.rows import RowRule
from whichauc.predictions.counting import dataset as counted
from whichauc.predictions.counting import groups
from whichauc.predictions.counting.cells import Extent, cells_around
from whichauc.predictions.load import load
from whichauc.predictions.request import Request
from whichauc.review.thresholds import ThresholdTable, operating_point
from whichauc.tables import delimited, parquet

ORDERS = orders(600, seed=3)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 130)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2500)


@pytest.mark.parametrize("form", TIME_FORMS)
def test_random_rules_select_the_same_rows(tmp_path, form):
    # In order of time, so that a piece knows neither the last day, nor summer time, nor which is the month.
    frame = with_times(ORDERS.sort_values("at"), form)
    rules = list(random_rules(20, seed=list(TIME_FORMS).index(form), by_position=False))
    options = {"timezone": "Asia/Tokyo"} if len(form) % 2 else {"where": ["store!=12", "at>=2024-03-01"]}
    expected = [summary(dataset, rule) for dataset in [loaded(frame, **options)] for rule in rules]
    assert sum(map(bool, expected)) > 10
    ways = [(path, engine) for path in saved(frame, tmp_path) for engine in ("memory", "stream")]
    for source, engine in [*ways, (as_totals(frame), "auto")]:
        dataset = loaded(source, rules, engine=engine, **options)
        assert (dataset.population.read_as == "streamed") == (engine == "stream")
        assert [summary(dataset, rule) for rule in rules] == expected, (source, engine)


def test_missing_labels_and_weights_on_a_stream(tmp_path):
    frame = ORDERS.sort_values("at").assign(weight=np.arange(600) % 3)
    frame["label"] = frame.label.where(frame["at"] < "2024-03-24")
    rules = [RowRule(labels={}), *random_rules(30, seed=11, by_position=False)]
    options = {"drop_missing": True, "weight": "weight"}
    held, streamed = (
        loaded(frame, **options),
        loaded(saved(frame, tmp_path)[1], rules, engine="stream", **options),
    )
    assert held.select(rules[0]).rows == 600 > held.evaluation.rows
    assert [summary(streamed, rule) for rule in rules] == [summary(held, rule) for rule in rules]
    data = streamed.evaluation
    assert (
        data.counts[data.labels & (data.weights > 0)].sum() == ((frame.label == 1) & (frame.weight > 0)).sum()
    )


def test_a_stream_gives_the_sql_and_the_overlaps_of_memory(tmp_path):
    rules = list(random_rules(12, seed=4, by_position=False))
    path = saved(ORDERS, tmp_path)[1]
    held, streamed = loaded(path), loaded(path, rules, engine="stream")
    rules = [rule for rule in rules if summary(held, rule)]
    assert [streamed.chosen_rows(rule) for rule in rules] == [held.chosen_rows(rule) for rule in rules]
    pairs = [
        (one, other) for one in rules for other in rules if one.takes_unlabelled == other.takes_unlabelled
    ]
    assert [streamed.share_rows(*pair) for pair in pairs] == [held.share_rows(*pair) for pair in pairs]


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_the_same_rows_are_one_evaluation(tmp_path, engine):
    rules = [RowRule(where=each) for each in (f"{ODD}=web", f"{ODD}=WEB", "score>=0")]
    dataset = loaded(saved(ORDERS, tmp_path)[0], rules, engine=engine)
    assert dataset.select(rules[0]) is dataset.select(rules[1])
    assert dataset.select(rules[2]) is dataset.evaluation


def test_a_rule_that_needs_every_row_gets_them_or_is_refused(tmp_path):
    rule = RowRule(one_per={"column": "store", "keep": "last"})
    path = saved(ORDERS, tmp_path)[0]
    dataset = loaded(path, [rule], engine="stream")
    assert dataset.select(rule).rows == 3 and "the last row of each store" in dataset.population.notes[0]
    with pytest.raises(InputError, match="--engine memory"):
        loaded(path, engine="stream").select(rule)
    with pytest.raises(InputError, match="holds totals"):
        loaded(as_totals(ORDERS)).select(rule)


def rare_positives(rows=1000):
    rng = np.random.default_rng(2)
    label = rng.random(rows) < 0.02
    return orders(rows).assign(
        label=label, score=label + rng.normal(size=rows), weight=rng.integers(0, 3, rows)
    )


@pytest.mark.parametrize("options", [{}, {"weight": "weight"}, {"lower_is_positive": True}])
def test_an_operating_point_is_exact_on_a_stream(tmp_path, options):
    path = saved(rare_positives(), tmp_path)[1]
    points = [{"capacity": size} for size in (0, 1, 30, 990, 5000)] + [{"capacity": 7, "volume": 100}]
    points += [
        {"threshold": 0.123},
        {"min_precision": 0.1},
        {"min_recall": 0.7},
        {"cost_fp": 1, "cost_fn": 20},
    ]
    for rule in (PointRule(**point) for point in points):
        datasets = (
            load(path, Request(DataOptions(engine=e, **options), point=rule)) for e in ("memory", "stream")
        )
        held, streamed = (
            operating_point(ThresholdTable.of(dataset.evaluation), rule) for dataset in datasets
        )
        for part in ("selected", "next_larger"):
            one, other = (
                getattr(p, part) and getattr(p, part).model_dump(exclude={"cutoff"}) for p in (held, streamed)
            )
            assert one == other, rule


def test_a_capacity_among_too_many_scores_is_read_into_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(counted, "MAX_SCORES", 3)
    dataset = load(
        saved(rare_positives(), tmp_path)[1],
        Request(DataOptions(engine="stream"), point=PointRule(capacity=900)),
    )
    assert dataset.population.read_as == "rows"


def test_grouped_counts(tmp_path, monkeypatch):
    frame = with_times(rare_positives(), "zoned").drop(columns="amount")
    path, options = saved(frame, tmp_path)[1], {"weight": "weight", "timezone": "America/New_York"}
    found = check_groups(loaded(path, engine="stream", **options), loaded(frame, **options))
    assert found == [(ODD, "at"), ("store", "at"), ("weight", "at")]
    monkeypatch.setattr(groups, "MAX_TOTALS", 700)
    assert ("store",) in check_groups(loaded(path, engine="stream", **options), loaded(frame, **options))


def test_selections_together_get_the_edges_that_each_would_alone():
    rng = np.random.default_rng(0)
    wanted = [Preparation(decimals=1), Preparation(dtype="float16"), Preparation(bins=200, sigmoids=1)]
    extents = [
        Extent(np.sort(rng.uniform(low, 0.9, size)), low, 0.9) for low, size in ((0, 40), (0.3, 3), (0.1, 0))
    ]
    together = cells_around(extents, Request(DataOptions(), preparations=lambda _: wanted))
    for own, cells in zip(extents, together, strict=True):
        assert cells.edges.tolist() == cell_edges(own.positives, own.lowest, own.highest, wanted).tolist()
