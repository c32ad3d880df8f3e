"""Queries on real DuckDB, SQLite and PostgreSQL. Parquet and scikit-learn are the reference."""

import hashlib
import shlex
import socket
import sqlite3
import threading
import time
import traceback
import uuid
from contextlib import closing
from decimal import Decimal
from urllib.parse import quote

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import average_precision_score
from support import printed, run

import whichauc
from whichauc import InputError
from whichauc.tables.database import drivers
from whichauc.tables.database.address import Address, shareable

PASSWORD = "Zq7@hun/ter?2"
COLUMNS = "id UUID, made_at TIMESTAMPTZ, shop TEXT, amount NUMERIC(9, 2), label BOOLEAN, score NUMERIC(9, 7)"


def transactions(rows=3000):
    random = np.random.default_rng(0)
    label = random.random(rows) < 0.2
    score = 1 / (1 + np.exp(-random.normal(2 * label - 2)))
    seconds = np.sort(random.integers(20 * 86400, size=rows))
    frame = pd.DataFrame(
        {
            "id": [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(rows)],
            "made_at": pd.Timestamp("2026-03-01", tz="UTC") + pd.to_timedelta(seconds, "s"),
            "shop": random.choice(["north", "south", "it's 100%", None], rows),
            "amount": [Decimal(f"{each:.2f}") for each in random.lognormal(3, 1, rows)],
            "label": pd.array(label, "boolean"),
            "score": [Decimal(f"{each:.7f}") for each in score],
        }
    )
    frame.loc[5::211, "label"] = None
    frame.loc[7::301, "score"] = None
    return frame


ROWS = transactions()
COMPLETE = ROWS.dropna(subset=["label", "score"])


def area(frame):
    return average_precision_score(frame["label"].astype(bool), frame["score"].astype(float))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("databases")
    ROWS.to_parquet(folder / "rows.parquet")
    (folder / "rows.sql").write_text("-- every case; 100%\nSELECT * FROM predictions ORDER BY made_at, id;\n")
    with duckdb.connect(folder / "prod.duckdb") as connection:
        connection.execute(f"CREATE TABLE predictions ({COLUMNS})")
        connection.execute("INSERT INTO predictions FROM read_parquet(?)", [str(folder / "rows.parquet")])
        connection.execute("CREATE VIEW chargebacks AS SELECT id FROM predictions WHERE label")
    with closing(sqlite3.connect(folder / "prod.db")) as connection:
        typed = ROWS.astype({"amount": float, "score": float, "made_at": str})
        typed.to_sql("predictions", connection, index=False)
    return folder


@pytest.fixture(scope="module")
def server(postgres):
    """Its URL, with the password left to the environment."""
    postgres(
        f"CREATE ROLE analyst LOGIN SUPERUSER PASSWORD '{PASSWORD}'; CREATE DATABASE prod;\n\\c prod\n"
        "ALTER DATABASE prod SET timezone = 'Asia/Tokyo'; CREATE SEQUENCE tickets;"
        f"CREATE TABLE predictions ({COLUMNS});\nCOPY predictions FROM STDIN (FORMAT csv);\n"
        f"{ROWS.to_csv(index=False, header=False)}\\.\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROD_PASSWORD", PASSWORD)
        yield f"postgresql://analyst:${{PROD_PASSWORD}}@127.0.0.1:{postgres.port}/prod"
    postgres("DROP DATABASE prod WITH (FORCE); DROP ROLE analyst")


@pytest.fixture(params=["prod.duckdb", "prod.db", "server"])
def database(request, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(drivers, "_BATCH_ROWS", 70)
    return request.getfixturevalue("server") if request.param == "server" else request.param


def spelt_out(url):
    return url.replace("${PROD_PASSWORD}", quote(PASSWORD, safe=""))


def test_a_query_gives_what_the_same_rows_in_parquet_give(database):
    recent = COMPLETE[(COMPLETE["made_at"] >= "2026-03-14") & (COMPLETE["shop"] != "south")]
    numbers = [f"all={area(COMPLETE):.6f}", f"recent={area(recent):.6f}", f"recent:rows={len(recent)}"]
    options = [*numbers, "--drop-missing", "--json", "-"]
    ours = run("audit", "rows.sql", "--database", database, *options).json
    theirs = run("audit", "rows.parquet", *options).json
    assert ours["headline"]["value"] == pytest.approx(area(COMPLETE), abs=1e-12)
    assert [each["verdict"] for each in ours["sources"]] == ["matched", "other_rows"]
    assert (
        ours["sources"][1]["matches"][0]["rows"]["rule"] == theirs["sources"][1]["matches"][0]["rows"]["rule"]
    )
    assert [each["chance"] for each in ours["sources"]] == pytest.approx(
        [each["chance"] for each in theirs["sources"]]
    )
    assert ours["uncertainty"] == theirs["uncertainty"]
    script = ours["sources"][1]["matches"][0]["script"]
    assert printed(script) == pytest.approx([area(recent)], abs=1e-12)


def test_diff_finds_every_key_and_no_difference(database):
    found = run("diff", "rows.parquet", "rows.sql", "--database", database, "--drop-missing", "--json", "-")
    assert (found.code, found.json["matched"], found.json["steps"]) == (0, len(COMPLETE), [])


def test_totals_and_filters_with_a_percent_sign(database):
    query = (
        "SELECT score, SUM(CASE WHEN label THEN 1 ELSE 0 END) AS positives, "
        "SUM(CASE WHEN NOT label THEN 1 ELSE 0 END) AS negatives "
        "FROM predictions WHERE score IS NOT NULL AND shop LIKE 'it''s 1%' GROUP BY score"
    )
    expected = area(COMPLETE[COMPLETE["shop"] == "it's 100%"])
    assert whichauc.recompute(query, database=database) == pytest.approx(expected, abs=1e-12)


def test_labels_can_be_a_second_query(folder):
    value = whichauc.recompute(
        "SELECT id, score FROM predictions WHERE score IS NOT NULL",
        database=folder / "prod.duckdb",
        labels_file="SELECT * FROM chargebacks",
        key="id",
        unlisted="negative",
    )
    assert value == pytest.approx(area(ROWS.dropna(subset="score").fillna({"label": False})), abs=1e-12)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("DELETE FROM predictions", "does not begin with SELECT"),
        ("SELECT * FROM predictions; DROP TABLE predictions", "several statements"),
        ("WITH gone AS (DELETE FROM predictions RETURNING *) SELECT * FROM gone", "the word DELETE"),
        ("SELECT * INTO copied FROM predictions", "the word INTO"),
        ("SELECT * FROM predictions FOR UPDATE", "the word UPDATE"),
        ("SELECT 'open FROM predictions", "not closed"),
        ("-- nothing;", "holds no query"),
        ("SELECT * FROM predictons", "predictons"),
        ("SELECT * FROM predictions WHERE shop = 'drop; into'", "no rows"),
    ],
)
def test_a_bad_query_gets_one_error_and_changes_nothing(database, tmp_path, folder, query, expected):
    def digests():
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}

    before = digests()
    (tmp_path / "bad.sql").write_text(query)
    failed = run("audit", tmp_path / "bad.sql", "--database", database)
    assert (failed.code, failed.out, failed.err.count("\n")) == (2, "", 1)
    assert expected in failed.err
    assert digests() == before
    assert whichauc.values("rows.sql", database=database, drop_missing=True).record.population.rows == len(
        COMPLETE
    )


def test_the_server_is_told_to_write_nothing(server):
    with pytest.raises(InputError, match="read-only"):
        whichauc.values("SELECT nextval('tickets'), label, score FROM predictions", database=server)


def test_duckdb_loads_no_extension_that_could_reach_a_network(folder):
    query = "SELECT * FROM read_csv('http://127.0.0.1:9/rows.csv')"
    with pytest.raises(InputError, match="requires the extension httpfs"):
        whichauc.values(query, database=folder / "prod.duckdb")


def test_a_fault_after_some_rows_gives_no_result(server):
    query = "SELECT n % 2 AS label, 1.0 / (25000 - n) AS score FROM generate_series(1, 30000) AS n"
    with pytest.raises(InputError, match="division by zero"):
        whichauc.values(query, database=server)


def test_a_lost_connection_gives_no_result(server, postgres):
    def cut_off():
        sleeping = "FROM pg_stat_activity WHERE usename = 'analyst' AND wait_event = 'PgSleep'"
        for _ in range(300):
            if postgres(f"SELECT pg_terminate_backend(pid) {sleeping}"):
                return
            time.sleep(0.05)

    threading.Thread(target=cut_off, daemon=True).start()
    query = (
        "SELECT n % 2 AS label, n AS score, CASE WHEN n = 25000 THEN pg_sleep(60)::text END AS pause "
        "FROM generate_series(1, 30000) AS n"
    )
    failed = run("values", query, "--database", server)
    assert (failed.code, failed.out, failed.err.count("\n")) == (2, "", 1)
    assert "Cannot run the query on the postgresql database" in failed.err


def test_too_many_rows_are_refused_with_a_query_for_totals_that_works(database, monkeypatch):
    monkeypatch.setattr(drivers, "MOST_ROWS", 1000)
    query = "SELECT label, ROUND(score, 2) AS score FROM predictions -- rounded"
    failed = run("values", query, "--database", database)
    problem, totals = failed.err.split("\n", 1)
    assert (failed.code, "more than 1,000 rows" in problem) == (2, True)
    whole = whichauc.recompute(query, database=database, engine="memory", drop_missing=True)
    assert whichauc.recompute(totals, database=database) == pytest.approx(whole, abs=1e-12)


def test_postgresql_is_asked_early_how_many_rows_there_are(server, monkeypatch):
    fetched, table = [], drivers._table
    monkeypatch.setattr(drivers, "_table", lambda names, rows: fetched.extend(rows) or table(names, rows))
    monkeypatch.setattr(drivers, "MOST_ROWS", 200_000)
    with pytest.raises(InputError, match="more than 200,000 rows"):
        whichauc.values(
            "SELECT n % 2 AS label, n AS score FROM generate_series(1, 400000) AS n", database=server
        )
    assert len(fetched) <= 20_000


def test_no_output_holds_the_password(server, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forms = [word for form in ("json", "html", "markdown", "junit") for word in (f"--{form}", f"out.{form}")]
    for url, saved in ((server, server), (spelt_out(server), "${DATABASE_URL}")):
        options = ["--database", url, "--drop-missing", "-v", "--save-config", "audit.toml", *forms]
        done = run("audit", folder / "rows.sql", f"a={area(COMPLETE):.6f}", *options)
        assert done.code == 0
        assert not any(
            "hun" + end in text
            for end in ("/", "%")
            for text in (done.out, done.err, *(each.read_text() for each in tmp_path.iterdir()))
        )
        assert f'database = "{saved}"' in (tmp_path / "audit.toml").read_text()
        monkeypatch.setenv("DATABASE_URL", spelt_out(server))
        assert run("audit", "audit.toml").code == 0
        (tmp_path / "audit.toml").unlink()


@pytest.fixture
def closed_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql://analyst:s3cr3t@127.0.0.1:{port}/prod", "password authentication failed"),
        ("postgres://analyst:s3cr3t@127.0.0.1:{closed}/prod", "refused"),
        ("postgresql://analyst@127.0.0.1:{closed}/prod?password=s3cr3t", "refused"),
        ("postgresql://analyst:a@s3cr3t@127.0.0.1:{port}/prod", "%40"),
        ("postgresql://analyst:s3cr3t/prod", "not of the form"),
        ("mysql+mysqldb://analyst:s3cr3t@127.0.0.1:{closed}/prod", "driver MySQLdb"),
        ("postgress://analyst:s3cr3t@127.0.0.1:{closed}/prod", "knows no database"),
        ("host=127.0.0.1 password=s3cr3t", "no file that exists"),
        ("postgresql:/analyst:s3cr3t@127.0.0.1/prod", "not of the form"),
        ("analyst:s3cr3t@127.0.0.1", "not of the form"),
        ("postgresql://analyst:$PROD_PASSWORD@127.0.0.1:{closed}/prod", "with braces"),
        ("postgresql://analyst:${{NOT_SET}}@127.0.0.1:{closed}/prod", "NOT_SET"),
        ("sqlite:///absent.db", "no file that exists"),
    ],
)
def test_no_error_holds_the_password(server, postgres, closed_port, tmp_path, monkeypatch, url, expected):
    monkeypatch.chdir(tmp_path)
    url = url.format(port=postgres.port, closed=closed_port)
    with pytest.raises(InputError, match=expected) as caught:
        whichauc.values("SELECT 1", database=url)
    assert "s3cr3t" not in "".join(traceback.format_exception(caught.value))
    assert not list(tmp_path.iterdir())


def test_a_url_in_the_wrong_place_is_not_repeated(folder, tmp_path):
    url, rows = "postgresql://analyst:s3cr3t@127.0.0.1:9/prod", folder / "rows.parquet"
    (tmp_path / "audit.toml").write_text(f"[data]\ndatabase = {url}\n")
    for arguments in (
        ["audit", url],
        ["audit", url.partition("://")[2]],
        ["audit", rows, url],
        ["audit", rows, "--labels-file", url],
        ["audit", rows, "--reported", url],
        ["audit", tmp_path / "audit.toml"],
        ["values", folder / "rows.sql", url],
        ["compare", folder / "rows.sql", url],
    ):
        failed = run(*arguments)
        assert (failed.code, "s3cr3t" in failed.out + failed.err) == (2, False), arguments


@pytest.mark.parametrize(
    ("name", "tables"), [("prod.duckdb", "'chargebacks', 'predictions'"), ("prod.db", "'predictions'")]
)
def test_a_database_given_as_predictions_shows_its_tables_and_a_command(folder, monkeypatch, name, tables):
    monkeypatch.chdir(folder)
    for failed in (run("diff", "rows.parquet", name, "--drop-missing"), run("audit", name)):
        assert (failed.code, f"with the tables {tables}." in failed.err) == (2, True)
    assert run(*shlex.split(failed.err.partition(": whichauc ")[2]), "--drop-missing").code == 0


def test_an_output_never_replaces_the_database_or_the_query(folder, monkeypatch):
    monkeypatch.chdir(folder)
    for target in ("prod.duckdb", "rows.sql"):
        failed = run("values", "rows.sql", "--database", "prod.duckdb", "--drop-missing", "--json", target)
        assert "is an input of this run" in failed.err


def test_sqlite_may_mix_types_in_a_column(tmp_path, monkeypatch):
    monkeypatch.setattr(drivers, "_BATCH_ROWS", 2)
    with closing(sqlite3.connect(tmp_path / "mixed.db")) as connection, connection:
        connection.execute("CREATE TABLE rows (label, score)")
        rows = [(None, None), (None, None), (1, 3), (0, 2), (1, 1.5), ("0", "0.5")]
        connection.executemany("INSERT INTO rows VALUES (?, ?)", rows)
    value = whichauc.recompute("SELECT * FROM rows", database=tmp_path / "mixed.db", drop_missing=True)
    assert value == pytest.approx((1 + 2 / 3) / 2)


def test_any_arrow_stream_is_read_once(folder):
    shown = pd.DataFrame({"source": ["a"], "value": [f"{area(COMPLETE):.6f}"]})
    relation = duckdb.read_parquet(str(folder / "rows.parquet"))
    for stream in (relation, pa.table(relation).to_reader(500)):
        assert whichauc.audit(stream, shown, drop_missing=True).sources[0].verdict == "matched"

    def breaking():
        yield from pa.table(relation).to_batches(500)[:2]
        raise OSError("the line went dead")

    with pytest.raises(InputError, match="the line went dead"):
        whichauc.values(pa.RecordBatchReader.from_batches(pa.table(relation).schema, breaking()))


def test_the_right_query_runs_on_the_same_database(database):
    result = whichauc.audit("rows.sql", {"a": "0.123"}, database=database, drop_missing=True)
    address = Address.of(database)
    (found,) = drivers.batches(address, result.sources[0].right_sql.rstrip(";\n"))
    assert found[0][0].as_py() == pytest.approx(area(COMPLETE), abs=1e-12)


def test_the_right_query_leaves_out_scores_of_nan_as_the_audit_did():
    rows = "(0, 'NaN'::DOUBLE), (1, 3), (0, 2), (1, 0), (0, -1)"
    query = f"SELECT * FROM (VALUES {rows}) AS given (label, score)"
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE predictions AS {query}")
        result = whichauc.audit(connection.table("predictions").df(), {"a": "0.123"}, drop_missing=True)
        ((found,),) = connection.execute(result.sources[0].right_sql).fetchall()
    assert found == pytest.approx((1 + 2 / 3) / 2)


def test_a_join_that_repeats_cases_or_leaves_gaps_is_named(folder):
    joined = (
        "SELECT p.id, p.score, {} AS label FROM predictions p LEFT JOIN "
        "(FROM chargebacks UNION ALL FROM chargebacks) c USING (id) WHERE p.score IS NOT NULL"
    )
    once = area(ROWS.dropna(subset="score").fillna({"label": False}))
    said = str(
        whichauc.audit(
            joined.format("c.id IS NOT NULL"), {"a": f"{once:.6f}"}, database=folder / "prod.duckdb"
        )
    )
    assert "A join does that" in said
    assert f"If they are an accident, quote {once:.2f}." in said
    with pytest.raises(InputError, match="COALESCE"):
        whichauc.values(joined.format("c.id = p.id"), database=folder / "prod.duckdb")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql:///prod?user=me@corp.example&password=s3cr3t",
        "postgresql://me:s3?cr=3t@127.0.0.1/prod",
        "mssql+pyodbc:///?odbc_connect=PWD%3Ds3cr3t",
    ],
)
def test_a_secret_anywhere_in_a_url_keeps_it_out_of_saved_files(url):
    assert shareable(url) == "${DATABASE_URL}"
