"""A replacement keeps the original's rows, labels, groups and result name, on real PostgreSQL."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sample_queries import FAULTY
from sklearn.metrics import average_precision_score as step
from support import simulated

import whichauc

pytestmark = pytest.mark.usefixtures("in_this_process")
QUERIES = Path(__file__).parent / "queries"
RANDOM = np.random.default_rng(3)
ROWS = simulated(rows=1400, decimals=2).assign(
    customer_id=range(1400),
    model_name=RANDOM.choice(["model_v1", "model_v2"], 1400),
    split=RANDOM.choice(["train", "test"], 1400),
    scored_at=pd.Timestamp("2026-03-01") + pd.to_timedelta(RANDOM.integers(7 * 86400, size=1400), unit="s"),
)
TABLES = f"""CREATE SCHEMA replaced; SET search_path = replaced;
CREATE TABLE preds (y int, score float8, w float8, fold int, region text, customer_id int, model_name text,
  split text, scored_at timestamp);
COPY preds FROM STDIN CSV;
{ROWS.to_csv(header=False, index=False)}\\.
CREATE TABLE predictions AS SELECT customer_id, score, region FROM preds;
CREATE TABLE outcomes AS SELECT customer_id, y AS churned FROM preds WHERE fold > 0;
CREATE TABLE chargebacks AS SELECT customer_id FROM preds WHERE y = 1;
CREATE TABLE customers AS SELECT score, CASE WHEN y = 1 THEN scored_at END AS cancelled_at,
  CASE WHEN y = 1 THEN (ARRAY['fraud', 'theft'])[fold % 2 + 1] ELSE 'fine' END AS status FROM preds;
CREATE SCHEMA ml; CREATE TABLE ml.preds AS SELECT y AS churned, score FROM preds;"""


def saved(name):
    return (QUERIES / f"{name}.sql").read_text()


def by_row(cases, label="y", by=""):
    order = f"{f'PARTITION BY {by}' if by else ''} ORDER BY score DESC"
    return f"""WITH cases AS ({cases}), totals AS (SELECT *, ROW_NUMBER() OVER ({order}) AS k,
        SUM({label}) OVER ({order} ROWS UNBOUNDED PRECEDING) AS tp FROM cases)
        SELECT {by and f"{by}, "}SUM({label} * tp::float / k) / SUM({label}) AS "Our AP" FROM totals
        {by and f"GROUP BY {by}"}"""


# The query, its rows, and its groups.
CASES = {
    "filters": (saved("filtered"), ROWS.query("model_name == 'model_v2' and split == 'test'"), None),
    "a join": (saved("joined"), ROWS.query("fold > 0"), None),
    "a label from a date": (saved("label-from-date"), ROWS, None),
    "unquoted names": (saved("unquoted-names"), ROWS, None),
    "days": (saved("daily"), ROWS, ROWS.scored_at.dt.strftime("%Y-%m-%d 00:00:00")),
    "a filter with OR, by region": (
        by_row("SELECT * FROM preds WHERE y IS NOT NULL AND (fold = 1 OR split = 'test')", by="region"),
        ROWS.query("fold == 1 or split == 'test'"),
        "region",
    ),
    "a joined row": (
        by_row(
            "SELECT score, (c.customer_id IS NOT NULL)::int AS y FROM predictions "
            "LEFT JOIN chargebacks c USING (customer_id)"
        ),
        ROWS,
        None,
    ),
    "two positive texts": (
        by_row("SELECT * FROM customers", "(status IN ('fraud', 'theft'))::int"),
        ROWS,
        None,
    ),
    "a grid": (
        """WITH c AS (SELECT t, SUM((score >= t)::int * y)::float / NULLIF(SUM((score >= t)::int), 0) AS p,
            SUM((score >= t)::int * y)::float / SUM(y) AS r
            FROM generate_series(0, 1, 0.05) t CROSS JOIN preds
            WHERE y IS NOT NULL AND region <> 'west' GROUP BY t),
        d AS (SELECT p, r - COALESCE(LAG(r) OVER (ORDER BY t DESC), 0) AS dr FROM c)
        SELECT SUM(p * dr) AS auc FROM d""",
        ROWS.query("region != 'west'"),
        None,
    ),
    "rounded scores": (FAULTY["rounded scores"][0].replace(", 2)", ", 1)"), ROWS, None),
}


@pytest.fixture(scope="module")
def database(postgres):
    postgres(TABLES)
    return lambda query: postgres(f"SET search_path = replaced;\n\\pset tuples_only off\n{query};")


@pytest.mark.parametrize("name", CASES)
def test_a_replacement_gives_the_right_value_on_the_originals_rows(database, name):
    query, rows, groups = CASES[name]
    result = whichauc.identify(query=query, dialect="postgres", max_rows=500)
    (header, *found), (their_header, *theirs) = database(result.right_query), database(query)
    parts = {(key,): part for key, part in rows.groupby(groups)} if groups is not None else {(): rows}
    assert header == their_header and len(found) == len(theirs) and result.right_query in str(result)
    assert {tuple(row[:-1]): float(row[-1]) for row in found} == pytest.approx(
        {key: step(part.label, part.score) for key, part in parts.items()}, abs=1e-12
    )
    assert whichauc.identify(query=result.right_query, dialect="postgres", max_rows=500)
    assert (result.right_query_command is None) == (name != "rounded scores")


def test_a_replacement_keeps_templates_and_percentages():
    query = (
        saved("filtered")
        .replace("preds", "{{ ref('p') }}")
        .replace("'test'", ":split")
        .replace("AVG", "100 * AVG")
    )
    right = whichauc.identify(query=query, dialect="postgres", max_rows=500).right_query
    assert all(part in right for part in ("FROM {{ ref('p') }}", "split = :split", "100 * SUM"))


@pytest.mark.parametrize(
    "query",
    [
        by_row("SELECT * FROM preds WHERE y = 1 OR (y = 0 AND fold = 0)"),
        by_row("SELECT MAX(y) AS y, MAX(score) AS score FROM preds GROUP BY customer_id"),
        by_row("SELECT * FROM preds WHERE y IS NOT NULL {% if full %} AND fold = 0 {% endif %}"),
        by_row("SELECT * FROM preds WHERE y IS NOT NULL", by="region") + " HAVING COUNT(*) > 5",
        FAULTY["score filter"][0],
    ],
)
def test_what_cannot_be_checked_is_not_offered(query):
    result = whichauc.identify(query=query, dialect="postgres", max_rows=500)
    assert (result.exit_code, result.right_query, result.right_query_command) == (1, None, None)
