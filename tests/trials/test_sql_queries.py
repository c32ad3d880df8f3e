"""The queries that `sql` prints, on real databases, against scikit-learn."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sklearn.metrics import average_precision_score, roc_auc_score
from support import run, simulated, trapezoid

import whichauc

TRUTH = {"step": average_precision_score, "trapezoid": trapezoid, "roc": roc_auc_score}
ODD = """a "b" `c` 'd' \\; -- é"""
FRAME = simulated(rows=300, decimals=1).assign(outcome=lambda frame: frame.label.map({0: "stays", 1: ODD}))
FRAME.loc[FRAME.score == FRAME.score.max(), "weight"] = 0.0
GAPS = pd.DataFrame({"label": [None, 1], "score": [0.95, None], "weight": 1.0, "fold": 1, "region": "north"})
TABLE = pd.concat([FRAME, GAPS]).astype({"label": "Int64"}).assign(flag=lambda f: f.label.astype("boolean"))
# Names that the query uses itself, a keyword, and every kind of quote.
TABLE = TABLE.assign(positives=TABLE.region, order=TABLE.score, **{ODD: TABLE.label})
TABLE = TABLE.reset_index(drop=True)
TABLE = TABLE.assign(
    vip=TABLE.index % 3 == 0, bit=(TABLE.index % 3 == 0) * 1, store=(TABLE.fold + 10).astype(str)
)


def on_duckdb(query):
    with duckdb.connect() as database:
        database.register("totals", TABLE)
        return database.execute(query).fetchall()


def on_sqlite(query):
    with closing(sqlite3.connect(":memory:")) as database:
        TABLE.to_sql("totals", database, index=False)
        return database.execute(query).fetchall()


def _postgres(request):
    kinds = {"i": "integer", "f": "double precision", "b": "boolean"}
    columns = [
        f'"{name.replace(chr(34), chr(34) * 2)}" {kinds.get(TABLE[name].dtype.kind, "text")}'
        for name in TABLE
    ]
    postgres, rows = request.getfixturevalue("postgres"), TABLE.to_csv(header=False, index=False)
    postgres(f"CREATE TABLE totals ({', '.join(columns)}); COPY totals FROM STDIN CSV;\n{rows}\\.\n")
    return lambda query: [[cell or None for cell in row] or [None] for row in postgres(query)]


def _spark(request):
    sessions = pytest.importorskip("pyspark.sql").SparkSession
    folder, patch = request.getfixturevalue("tmp_path_factory").mktemp("spark"), pytest.MonkeyPatch()
    patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    request.addfinalizer(patch.undo)
    settings = {
        "spark.master": "local[1]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    session = sessions.builder.config(map=settings).getOrCreate()
    request.addfinalizer(session.stop)
    TABLE.to_parquet(folder / "rows.parquet")
    session.read.parquet(str(folder / "rows.parquet")).createOrReplaceTempView("totals")
    return lambda query: session.sql(query).collect()


REAL = ["duckdb", "sqlite", "postgres", pytest.param("spark", marks=pytest.mark.spark)]


@pytest.fixture(scope="module", params=[*REAL, "bigquery", "snowflake", "databricks", "trino"])
def answer(request):
    """From the options of `sql` to the rows that its query gives. Four dialects are only translated."""
    dialect = request.param
    if dialect in ("postgres", "spark"):
        execute = (_postgres if dialect == "postgres" else _spark)(request)
    elif dialect in ("duckdb", "sqlite"):
        execute = on_duckdb if dialect == "duckdb" else on_sqlite
    else:

        def execute(query):
            return on_duckdb(sqlglot.transpile(query, dialect, "duckdb")[0])

    return lambda *name, **options: execute(whichauc.sql(*name, dialect=dialect, table="totals", **options))


@pytest.mark.parametrize("name", TRUTH)
def test_a_query_gives_scikit_learns_value(answer, name):
    [[value]] = answer(name)
    assert float(value) == pytest.approx(TRUTH[name](FRAME.label, FRAME.score), abs=1e-12)


@pytest.mark.parametrize("name", TRUTH)
def test_weights_segments_and_filters(answer, name):
    found = answer(name, weight="weight", by="positives", where=["fold>=1", "region in north,west"])
    parts = FRAME.query("fold >= 1 and region != 'south' and weight > 0").groupby("region")
    truth = {key: TRUTH[name](part.label, part.score, sample_weight=part.weight) for key, part in parts}
    assert {key: float(value) for key, value in found} == pytest.approx(truth, abs=1e-12)


def test_names_stay_names_and_labels_may_be_text_or_booleans(answer):
    truth = average_precision_score(FRAME.label, FRAME.score)
    for options in (
        {"label": ODD, "score": "order"},
        {"label": "outcome", "positive": ODD},
        {"label": "flag"},
    ):
        assert float(answer(**options)[0][0]) == pytest.approx(truth, abs=1e-12)


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"where": "vip=true"}, "vip"),
        ({"where": "vip!=true"}, "not vip"),
        ({"where": "vip=0"}, "not vip"),
        ({"where": "bit=True"}, "vip"),
        ({"where": "store=12"}, "fold == 2"),
        ({"where": "store not in 12,13"}, "fold not in (2, 3)"),
        ({"where": "fold in 1,2"}, "fold in (1, 2)"),
        ({"label": "flag", "positive": 1}, "fold >= 0"),
        ({"label": "flag", "positive": True}, "fold >= 0"),
        ({"positive": "true"}, "fold >= 0"),
    ],
    ids=str,
)
def test_a_typed_value_fits_whichever_type_the_column_has(answer, options, rows):
    part = TABLE[: len(FRAME)].query(rows)
    truth = average_precision_score(part.label.astype(int), part.score)
    assert float(answer(**options)[0][0]) == pytest.approx(truth, abs=1e-12)


def test_lower_scores_can_mean_positive_and_no_positives_give_null(answer):
    truth = average_precision_score(FRAME.label, -FRAME.score)
    assert float(answer(lower_is_positive=True)[0][0]) == pytest.approx(truth, abs=1e-12)
    assert answer(where="label=0")[0][0] is None


def test_totals_round_trip_into_an_audit(answer, tmp_path):
    totals = pd.DataFrame(list(map(list, answer("totals", by="region"))))
    totals.to_csv(tmp_path / "totals.csv", header=["region", "score", "positives", "negatives"], index=False)
    north = FRAME[FRAME.region == "north"]
    shown = f"notebook={trapezoid(north.label, north.score):.8f}"
    result = run("audit", tmp_path / "totals.csv", shown, "--where", "region=north", "--json", "-").json
    assert result["headline"]["value"] == pytest.approx(average_precision_score(north.label, north.score))
    assert result["sources"][0]["matches"][0]["definition"].startswith("trapezoid(start=one")


@pytest.mark.parametrize(("name", "truth"), [("trapezoid-flat", 13 / 24), ("trapezoid-open", 7 / 24)])
def test_the_other_starts_of_the_trapezoid(name, truth):
    # The points are (1/2, 1/2) and (1, 2/3).
    with duckdb.connect() as database:
        database.execute("CREATE TABLE predictions AS FROM (VALUES (1, 9), (0, 9), (1, 4)) t(label, score)")
        assert database.execute(whichauc.sql(name, dialect="duckdb")).fetchone()[0] == pytest.approx(truth)


def test_the_totals_name_their_columns_for_audit():
    with duckdb.connect() as database:
        database.register("predictions", FRAME.rename(columns={"score": "p"}))
        totals = database.execute(whichauc.sql("totals", dialect="duckdb", score="p")).df()
    assert np.isclose(
        whichauc.audit(totals, {"a": "0.5"}).headline.value, TRUTH["step"](FRAME.label, FRAME.score)
    )


def test_sqlite_does_not_take_a_misspelt_column_for_text():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        on_sqlite(whichauc.sql(dialect="sqlite", table="totals", score="scroe"))


def test_a_table_has_parts_and_snowflake_gets_capitals():
    assert 'FROM "DB"."my.Table"' in whichauc.sql(dialect="snowflake", table='db."my.Table"')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["keras", "--dialect", "duckdb"], "whichauc sql totals"),
        (["--dialect", "oracle"], "Unknown dialect 'oracle'"),
        (["totals", "--dialect", "duckdb", "--weight", "w"], "no --weight"),
        (["totals", "--dialect", "duckdb", "--by", "score"], "their own column 'score'"),
        (["--dialect", "spark", "--label", "${env:HOME}"], "cannot be written safely"),
        (["--dialect", "trino", "--table", "a..b"], "SCHEMA.TABLE"),
        (["--dialect", "trino", "--where", "amount>much"], "neither a number"),
    ],
)
def test_what_cannot_be_written_is_refused(arguments, message):
    ran = run("sql", *arguments)
    assert (ran.code, ran.out) == (2, "") and message in ran.err


def test_writing_a_query_needs_no_extra():
    script = "import sys, whichauc; whichauc.sql(dialect='trino')\n"
    script += "assert not {'sqlglot', 'duckdb'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("dialect", ["postgres", "duckdb"])
def test_a_score_of_nan_is_left_out(dialect, request):
    rows = "(0, 'NaN'), (1, '3'), (0, '2'), (1, '0'), (0, '-Infinity')"
    table = f"CREATE TEMP TABLE predictions (label INT, score FLOAT8); INSERT INTO predictions VALUES {rows};"
    script = table + whichauc.sql("step", dialect=dialect)
    if dialect == "postgres":
        found = request.getfixturevalue("postgres")(script)
    else:
        found = duckdb.connect().execute(script).fetchall()
    assert float(found[0][0]) == pytest.approx((1 + 2 / 3) / 2)
