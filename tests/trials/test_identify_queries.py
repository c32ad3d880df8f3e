"""`identify` on SQL, with PostgreSQL itself as the judge of the translation."""

import shlex
from contextlib import closing
from functools import partial

import pytest
from sample_queries import FAULTY, RIGHT, by_range
from support import ROOT, run, trapezoid
from trial_checks import is_named, is_true_counterexample

import whichauc
from whichauc.catalog import trial_rows
from whichauc.catalog.dialects import DIALECTS
from whichauc.commands import identify as identifying
from whichauc.trials.runner import Names
from whichauc.trials.sql import query as queries
from whichauc.trials.sql.sandbox import Sandbox, TrialQuery

quickly = partial(whichauc.identify, dialect="postgres", max_rows=500)
MONITORING = ROOT / "fixtures/identify/monitoring.sql"
# The benchmark runs the others too.
SOME = ("RANK", "RANGE sum over a row count", "NTILE", "integer division", "top-k by row", "NULL labels")


def on_postgres(postgres, query, labels, scores):
    cells = (
        ["NULL" if each is None or each != each else repr(each) for each in row]
        for row in zip(labels, scores, strict=True)
    )
    rows = ", ".join(f"({place}, {label}, {score}, 1, 'north')" for place, (label, score) in enumerate(cells))
    table = "CREATE TEMP TABLE preds (id bigint, y integer, score float8, w float8, region text)"
    return float(postgres(f"{table}; INSERT INTO preds VALUES {rows}; {query};")[0][-1])


def translated(query, rows, dialect="postgres"):
    with closing(queries.Query(query, DIALECTS[dialect], Names())) as runner:
        return runner.run(rows, 60)


@pytest.mark.parametrize(
    "query", [*RIGHT.values(), *(each[0] for each in FAULTY.values())], ids=[*RIGHT, *FAULTY]
)
def test_a_translation_gives_what_postgres_gives(postgres, in_this_process, query):
    rows = trial_rows.opening()
    truth = on_postgres(postgres, query, rows.labels.tolist(), rows.scores.tolist())
    assert translated(query, rows).value == pytest.approx(truth, abs=1e-12)


@pytest.mark.parametrize("name", SOME)
def test_a_faulty_query_is_named_and_postgres_confirms_the_counterexample(postgres, in_this_process, name):
    query, *truth = FAULTY[name]
    result = quickly(query=query)
    case = result.counterexample
    assert not result and is_named(result, *truth) and is_true_counterexample(case, query)
    assert on_postgres(postgres, query, case.labels, case.scores) == pytest.approx(case.got)


def test_the_command_hands_over_a_query_that_passes(tmp_path):
    found = run("identify", MONITORING, "--dialect", "postgres", "--max-rows", 500, "--json", "-")
    assert found.code == 1 and found.json["definition"].startswith("step(points=rows,ties=any")
    command = found.json["right_query_command"]
    assert command == "whichauc sql step --dialect postgres --table preds --label y --score score"
    (tmp_path / "right.sql").write_text(run(*shlex.split(command)[1:]).out, encoding="utf-16")
    assert quickly(tmp_path / "right.sql")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_our_own_queries_are_read_back(in_this_process, dialect):
    names = {"table": "lake.Scored Rows", "label": "churned", "score": "model output", "weight": "exposure"}
    query = whichauc.sql("trapezoid", dialect=dialect, by="shop", where="day>=2024-03-01", **names)
    rows = trial_rows.weighted()

    kept = rows.take(rows.weights > 0)
    assert translated(query, rows, dialect).value == pytest.approx(
        trapezoid(kept.labels, kept.scores, kept.weights)
    )


DASHBOARD = """WITH base AS (
  SELECT DATE(event_ts) AS day, l.is_fraud, p.fraud_risk
  FROM `project-1.ml.scored` p LEFT JOIN ml.outcomes l USING (case_id)
  WHERE p.version = 'v3' AND l.is_fraud IS NOT NULL),
levels AS (SELECT day, fraud_risk, COUNTIF(is_fraud) AS hits, COUNT(*) AS n FROM base GROUP BY 1, 2),
running AS (SELECT *, SUM(hits) OVER w AS tp, SUM(n) OVER w AS flagged FROM levels
  WINDOW w AS (PARTITION BY day ORDER BY fraud_risk DESC))
SELECT day, SUM(n) AS n_rows, SAFE_DIVIDE(SUM(hits * tp / flagged), SUM(hits)) AS metric
FROM running GROUP BY day ORDER BY day; -- daily"""


def test_a_dashboards_query_needs_no_names_and_says_what_was_not_tested(in_this_process):
    result = quickly(query=DASHBOARD, dialect="bigquery")
    assert result and all(
        part in " ".join(result.setup) for part in ("'is_fraud'", "p.version = 'v3'", "the join")
    )


def test_a_window_that_crosses_segments_fails(in_this_process):
    result = quickly(query=RIGHT["segments"].replace("PARTITION BY region", ""))
    assert not result and "PARTITION BY may be missing" in repr(result)


@pytest.mark.parametrize(
    ("dialect", "expression", "value"),
    [
        ("sqlite", "SUM(y) / 4", 3),
        ("trino", "SUM(y) / 4", 3),
        ("bigquery", "SUM(y) / 4", 3.75),
        ("sqlite", "CAST(SUM(y) AS NUMERIC) / 4", 3),
        ("snowflake", "SUM(y)::REAL + 1e-9", 15 + 1e-9),
        ("spark", "CAST(SUM(y) / 4 AS INT)", 3),
        ("postgres", "CAST(SUM(y) / 4.0 AS INT)", 4),
        ("postgres", "(SUM(y) / 7.0)::numeric", 15 / 7),
        ("postgres", "WIDTH_BUCKET(SUM(y), 0, 40, 10)", 4),
        ("sqlite", "SUM(y) / 0.0", None),
    ],
)
def test_a_dialects_arithmetic_is_kept(in_this_process, dialect, expression, value):
    query = f"SELECT {expression} FROM preds WHERE score > 0"
    outcome = translated(query, trial_rows.Rows.of([1] * 15 + [0], [0.5] * 16), dialect)
    assert outcome.problem is None and outcome.value == pytest.approx(value, abs=1e-13)


@pytest.mark.parametrize(("dialect", "place"), [("postgres", "first"), ("spark", "last")])
def test_a_dialects_null_order_is_kept(in_this_process, dialect, place):
    query = by_range("SELECT * FROM preds WHERE y IS NOT NULL", precision="CAST(hits AS FLOAT) / flagged")
    assert (
        f"It ranks rows with a missing (NULL) score {place}."
        in quickly(query=query, dialect=dialect).behaviours
    )


@pytest.mark.parametrize(
    ("dialect", "query", "message"),
    [
        ("duckdb", "SELECT AVG(y * score) FROM preds; DROP TABLE preds", "single SELECT"),
        ("duckdb", "COPY preds TO 'out.csv'", "single SELECT"),
        (
            "postgres",
            "WITH d AS (DELETE FROM preds RETURNING *) SELECT AVG(y * score) FROM d",
            "single SELECT",
        ),
        ("duckdb", "SELECT AVG(y * score) FROM read_csv('rows.csv')", "Only a table"),
        ("postgres", "SELECT our_auc(y, score) FROM preds", "our_auc has no known counterpart"),
        ("trino", by_range(precision="1.0 * hits / flagged"), "Trino rounds"),
        ("trino", "SELECT SUM(y) * approx_percentile(score, 0.5) FROM preds", "is approximate"),
        ("postgres", "SELECT AVG(y * {{ column }}) FROM preds", "neither names a table"),
        ("postgres", "SELECT AVG(a * b) FROM preds", "Pass --score"),
        ("postgres", "SELECT AVG(y * score) AS a, AVG(y) AS b FROM preds", "Pass --column"),
        ("postgres", "SELECT " + "(" * 5000 + "1" + ")" * 5000, "cannot be read|nested too deeply"),
        (None, FAULTY["integer division"][0], "Pass --dialect"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_what_cannot_be_run_faithfully_is_refused(in_this_process, dialect, query, message):
    with pytest.raises(whichauc.InputError, match=message):
        quickly(query=query, dialect=dialect)


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT COUNT(*) FROM read_text('{}/mine.txt')",
        "COPY t TO '{}/new.csv'",
        "SET enable_external_access=true",
    ],
)
def test_the_database_is_locked_even_for_what_the_parser_would_refuse(tmp_path, statement):
    (tmp_path / "mine.txt").write_text("mine")
    engine = Sandbox(TrialQuery(statement.format(tmp_path), {"t": {"y": "label"}}, 0, dialect_unknown=False))
    try:
        problem = engine.run(trial_rows.opening(), None).problem
    except whichauc.InputError as error:
        problem = str(error)
    assert "disabled" in problem or "locked" in problem
    assert not (tmp_path / "new.csv").exists()


def test_an_endless_query_is_stopped():
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT MAX(i) FROM n"
    result = quickly(
        query=f"SELECT AVG(y) * MAX(score) / ({endless}) FROM preds", dialect="duckdb", timeout=1
    )
    assert result.verdict == "unknown" and "does not finish within 1 s" in result.behaviours[0]


def test_without_the_extra_there_is_one_error(monkeypatch):
    monkeypatch.setattr(identifying, "find_spec", lambda name: None)
    ran = run("identify", MONITORING)
    assert ran.code == 2 and "whichauc[sql]" in ran.err
