"""A rule's SQL and pandas code select the rows that the audit does."""

import sqlite3
from contextlib import chdir, closing

import duckdb
import pandas as pd
import pytest
from rule_samples import TIME_FORMS, loaded, orders, random_rules, with_times

from whichauc.errors import NoRows
from whichauc.model.rows import RowRule
from whichauc.model.rows_facts import NEW_LABEL, changes_labels
from whichauc.model.rows_sql import as_sql
from whichauc.recipes.cells import CellCode
from whichauc.recipes.pandas_code import PandasWriter
from whichauc.recipes.table import SavedFile
from whichauc.tables.files import InputFile

ORDERS = orders()
GAPPY = ORDERS.assign(
    label=ORDERS.label.where(ORDERS.index % 17 > 0), score=ORDERS.score.where(ORDERS.index % 29 > 0)
)
CASES = {"whole": (ORDERS, {}), "filtered": (GAPPY, {"drop_missing": True, "where": "store!=12"})}


def cases(dataset, count, seed):
    """Each rule that has rows, with its label column and its sorted pairs of score and label."""
    for rule in random_rules(count, seed):
        try:
            data = dataset.select(rule)
        except NoRows:
            continue
        pairs = sorted(zip(data.scores.tolist(), data.labels.astype(int).tolist(), strict=True))
        yield rule, NEW_LABEL if changes_labels(rule) else "label", pairs


def query(dataset, rule, label):
    sql = dataset.chosen_rows(rule).sql
    whole = sql if sql.startswith(("SELECT", "WITH")) else f"SELECT * FROM predictions WHERE {sql}"
    return f"SELECT score, {label} FROM ({whole})"


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("form", ["typed", "zoned", "epoch", "excel"])
def test_sql_on_duckdb(form, case):
    frame, options = with_times(CASES[case][0], form), CASES[case][1]
    dataset = loaded(frame, **options)
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as database:
        database.register("frame", frame)
        database.execute("CREATE TABLE predictions AS SELECT * FROM frame")
        for rule, label, pairs in cases(dataset, 25, seed=len(form + case)):
            assert sorted(database.execute(query(dataset, rule, label)).fetchall()) == pairs, rule


def test_sql_on_sqlite():
    dataset = loaded(ORDERS)
    with closing(sqlite3.connect(":memory:")) as database:
        ORDERS.to_sql("predictions", database, index=False)
        for rule, label, pairs in cases(dataset, 100, seed=1):
            if not (rule.labels and rule.labels.within_days):  # SQLite has no INTERVAL
                assert sorted(database.execute(query(dataset, rule, label)).fetchall()) == pairs, rule


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("form", [form for form in TIME_FORMS if form not in ("excel", "american", "days")])
def test_pandas_on_the_saved_file(tmp_path, form, case):
    """For other forms of times a script calls `recompute`, which tests/recipes holds."""
    (frame, options), path = CASES[case], tmp_path / "p.csv"
    with_times(frame, form).to_csv(path, index=False)
    dataset = loaded(path, **options)
    for rule, label, pairs in cases(dataset, 12, seed=len(form) + 10 * len(case)):
        code, names = CellCode(SavedFile(dataset, path, InputFile(path))), {"pd": pd}
        lines = PandasWriter(dataset.from_file(rule), dataset.facts(rule), code).lines()
        with chdir(tmp_path):
            exec("\n".join([f"df = {code.table.code}", *code.setup, "rows = df", *lines]), names)
        found = names["rows"][["score", label]].astype(float)
        assert sorted(found.itertuples(index=False, name=None)) == pairs, rule


@pytest.mark.parametrize(
    ("where", "sql"),
    [
        ("a b=it's", "\"a b\" = 'it''s'"),
        ('x"y!=007', '("x""y" <> \'007\' OR "x""y" IS NULL)'),
        ("fold in 1,2", '"fold" IN (1, 2)'),
        ("score>=50%", '"score" >= 0.5'),
        ("day=14 March 2024", "\"day\" >= '2024-03-14' AND \"day\" < '2024-03-15'"),
    ],
)
def test_without_facts_the_values_tell_the_type(where, sql):
    assert as_sql(RowRule(where=where)) == sql


def test_sql_lists_every_spelling_of_a_value():
    frame = ORDERS.assign(region=["north", " North", "south", "NORTH"] * 100)
    assert loaded(frame).chosen_rows(RowRule(where="region=north")).sql == (
        "\"region\" IN ('north', ' North', 'NORTH')"
    )
