"""`identify` claims only what it tested, and takes real code as it stands."""

import shlex
import sys
from functools import partial
from pathlib import Path

import pytest
import unusual_functions as unusual
from sample_functions import by_row
from sklearn.metrics import average_precision_score as step
from support import run

import whichauc

pytestmark = pytest.mark.usefixtures("in_this_process")
QUERIES = Path(__file__).parent / "queries"
quickly = partial(whichauc.identify, max_rows=500)
NULL_SCORES = "ranks rows with a missing (NULL) score first"
STEP = """, g AS (SELECT score, SUM(label) AS pos, COUNT(*) AS n FROM base
  WHERE score IS NOT NULL AND label IS NOT NULL GROUP BY score),
c AS (SELECT pos, SUM(pos) OVER w AS tp, SUM(n) OVER w AS k FROM g WINDOW w AS (ORDER BY score DESC))
SELECT SUM(pos * tp::float / k) / NULLIF(SUM(pos), 0) AS pr_auc FROM c"""


def saved(name, dialect="postgres", **options):
    return quickly(QUERIES / f"{name}.sql", dialect=dialect, **options)


def on(cases):
    return quickly(query=f"WITH base AS ({cases}){STEP}", dialect="postgres")


@pytest.mark.parametrize(
    ("name", "doubts"),
    [
        ("sampled-negatives", ["txn_id % 10 = 0 does not remove positives", NULL_SCORES]),
        ("per-customer", ["groups the rows by 'customer_id'", NULL_SCORES]),
        *((name, [NULL_SCORES]) for name in ("null-scores", "several-models", "label-from-join")),
        *((name, [NULL_SCORES]) for name in ("dbt", "grafana", "time-bucket")),
    ],
)
def test_a_right_formula_with_a_doubt_is_not_settled(name, doubts):
    result = saved(name)
    assert (result.exit_code, result.right_query) == (3, None) and result.definition.startswith(
        "step(points=scores"
    )
    assert all(part in doubt for part, doubt in zip(doubts, result.doubts, strict=True))
    assert "The formula is right, but" in str(result) and "This code is right" not in str(result)


@pytest.mark.parametrize(
    "name", ["null-scores", "several-models", "label-from-join", "dbt", "grafana", "time-bucket"]
)
def test_the_advice_on_null_scores_gives_a_pass(name):
    text = (QUERIES / f"{name}.sql").read_text().replace(" DESC", " DESC NULLS LAST")
    assert quickly(query=text, dialect="postgres")


@pytest.mark.parametrize(
    ("cases", "doubt"),
    [
        ("SELECT * FROM p WHERE label = 1 OR txn_id % 10 = 0", "does not remove positives"),
        ("SELECT * FROM p WHERE label = 0 OR amount > 50", "removes positives and keeps negatives"),
        ("SELECT * FROM p WHERE label = 1 OR random() < 0.1", "only a part of the rows"),
        (
            "SELECT score, label FROM p JOIN l ON l.id = p.id WHERE label = 1 OR p.id % 10 = 0",
            "does not remove",
        ),
        ("SELECT score, CASE WHEN days <= 30 THEN label ELSE 0 END AS label FROM p", "'days' bear on"),
        ("SELECT score * boost AS score, label FROM p", "'boost' bear on"),
        ("SELECT DISTINCT ON (user_id) score, label FROM p ORDER BY user_id, created_at", "by 'user_id'"),
        (
            "SELECT * FROM (SELECT *, RANK() OVER (PARTITION BY mail ORDER BY ts) r FROM p) x WHERE r = 1",
            "by 'mail'",
        ),
        ("SELECT shop, AVG(score) AS score, MAX(label) AS label FROM p GROUP BY shop", "by 'shop'"),
        (
            "SELECT score, (c.id IS NOT NULL)::int AS label FROM p "
            "LEFT JOIN c ON c.txn = p.txn AND c.amount > 5",
            "amount > 5",
        ),
        (
            "SELECT score, CASE WHEN c.fraud = 1 THEN 1 ELSE 0 END AS label FROM p LEFT JOIN c USING (txn)",
            "without a row of labels as a negative",
        ),
    ],
)
def test_whatever_touches_labels_scores_or_rows_is_doubted(cases, doubt):
    result = on(cases)
    assert result.exit_code == 3 and doubt in " ".join(result.doubts)
    assert not result.counterexample and "does not give the right number" not in str(result)


def test_a_filter_after_the_ranking_is_doubted():
    query = """SELECT AVG(p) FROM (SELECT *, AVG(label) OVER (ORDER BY score DESC NULLS LAST) AS p FROM t
        WHERE label IS NOT NULL) x WHERE label = 1 AND region = 'a'"""
    assert quickly(query=query, dialect="postgres").doubts == (
        "Rows that fail the filter region = 'a' still bear on the result.",
    )


@pytest.mark.parametrize(
    ("cases", "untested"),
    [
        ("SELECT * FROM {schema}.preds_{env} WHERE model = :model AND day >= '{start}'", "model = :model"),
        (
            "SELECT * FROM p WHERE a = %(a)s AND b IN {{ ids }} AND c = $1 AND d = ? [[AND e = {{e}}]]",
            "b IN {{ ids }}",
        ),
        (
            "SELECT * FROM p WHERE ts BETWEEN $__timeFrom() AND $__timeTo() AND r IN (${region:csv})",
            "${region:csv}",
        ),
        (
            "SELECT * FROM {{ source('a', 'b') }} WHERE ds = '{{ var('day') }}' {# why #}"
            "{% if is_incremental() %} AND ts > (SELECT MAX(ts) FROM {{ this }}) {% endif %}",
            "{{ var('day') }}",
        ),
        ("SELECT * FROM (SELECT *, DATE(ts) AS d FROM p) x WHERE d > '2026-01-01' OR d IS NULL", "d > '2026"),
        ("SELECT score, label FROM p JOIN shops s ON s.id = p.shop WHERE NOT s.is_test", "NOT s.is_test"),
        (
            "SELECT p.score, l.label FROM p, l WHERE p.id = l.id AND p.day = l.day AND p.day > :day",
            "the join",
        ),
        ("SELECT * FROM p WHERE NOT EXISTS (SELECT 1 FROM blocked b WHERE b.id = p.user_id)", "blocked"),
        ("SELECT score, EXISTS (SELECT 1 FROM c WHERE c.txn = p.txn)::int AS label FROM p", "the join"),
        ("SELECT score, (txn_id IN (SELECT txn_id FROM c))::int AS label FROM p", "the join"),
        ("SELECT score, COALESCE(c.is_fraud, 0) AS label FROM p LEFT JOIN c USING (txn)", "the join"),
        (
            "SELECT score, COALESCE(hit, 0) AS label FROM p "
            "LEFT JOIN (SELECT DISTINCT id, 1 AS hit FROM c) c USING (id)",
            "",
        ),
    ],
)
def test_filters_and_joins_lie_outside_the_formula(cases, untested):
    result = on(cases)
    assert result and untested in " ".join(result.untested)
    assert ("The formula is right" if result.untested else "This code is right") in str(result)
    assert all(line in result.render("junit").replace("&gt;", ">") for line in result.untested)


@pytest.mark.parametrize(
    "cases",
    [
        "SELECT score, CASE WHEN paid_at IS NULL THEN 1 ELSE 0 END AS label FROM p",
        "SELECT score, (days_past_due > 90)::int AS label FROM p",
        "SELECT score, (outcome = 2)::int AS label FROM p",
        "SELECT score, (status IN ('fraud', 'chargeback'))::int AS label FROM p",
        "SELECT score, (status = 'fraud')::int AS label FROM p WHERE status <> 'pending'",
        "SELECT score, label FROM march UNION ALL SELECT score, label FROM april",
    ],
)
def test_labels_come_in_many_forms(cases):
    assert "This code is right" in str(on(cases))


def test_the_other_results_need_not_be_understood():
    query = """SELECT day, COUNT(*) AS n, SUM(amount) AS volume, ours(MAX(amount)),
          AVG(p) FILTER (WHERE y = 1) AS ap
        FROM (SELECT $__timeGroup(ts, '1d') AS day, amount, y,
                AVG(y) OVER (PARTITION BY $__timeGroup(ts, '1d') ORDER BY score DESC) AS p
              FROM t WHERE y IS NOT NULL AND score IS NOT NULL) x GROUP BY 1 HAVING COUNT(*) > 100"""
    result = quickly(query=query, dialect="postgres")
    assert result and "HAVING COUNT(*) > 100" in result.untested[0]


def test_a_query_may_create_its_table():
    script = "DROP TABLE IF EXISTS base; CREATE TEMP TABLE base AS SELECT * FROM p;"
    script += f"INSERT INTO out WITH {STEP[1:]}"
    assert saved("create-table", "bigquery") and quickly(query=script, dialect="postgres")


def test_a_window_that_crosses_models_fails():
    text = (QUERIES / "several-models.sql").read_text().replace("PARTITION BY g ", "")
    assert "PARTITION BY may be missing" in repr(quickly(query=text, dialect="postgres"))


def test_low_scores_may_mean_positive():
    doubted = saved("lower-is-positive")
    assert (doubted.exit_code, doubted.right_query) == (1, None)
    assert "--lower-is-positive" in str(doubted) and "mistake" not in str(doubted)
    assert saved("lower-is-positive", lower_is_positive=True)
    case = quickly(lambda y, s: by_row(y, s * s), lower_is_positive=True).counterexample
    assert case.expected == pytest.approx(step(case.labels, [-score for score in case.scores]))


def test_other_databases_are_tested_or_refused_for_the_true_reason():
    assert saved("bigquery-grid", "bigquery").slip == "101 fixed thresholds from 0 to 1"
    assert saved("trino-try", "trino").slip_kind == "integer-division"
    with pytest.raises(
        whichauc.InputError, match="ML.ROC_CURVE, which BigQuery works out from a stored model"
    ):
        saved("bigquery-ml", "bigquery")
    with pytest.raises(whichauc.InputError, match="It can be read with --dialect bigquery"):
        saved("bigquery-grid")


@pytest.mark.parametrize("function", [unusual.ranked_list, unusual.from_curve, unusual.swapped_or_zero])
def test_code_without_a_plausible_value_is_not_condemned(function):
    result = quickly(function)
    assert (result.exit_code, result.understood, result.counterexample) == (3, False, None)
    assert "the call was not understood" in str(result) and "--call" in str(result)
    assert not any(words in str(result) for words in ("right number", "change it", "ignores the row weights"))


@pytest.mark.parametrize(
    ("name", "expect"), [("pairs", "step"), ("with_curve", "trapezoid"), ("named_columns", "step")]
)
def test_the_example_of_a_call_works(name, expect):
    arguments = ["identify", f"{unusual.__file__}:{name}", "--max-rows", 500, "--expect", expect]
    first = run(*arguments)
    example = shlex.split((first.out or first.err).rpartition("--call ")[2].splitlines()[0])
    assert first.code and run(*arguments, "--call", *example).code == 0


def test_a_call_can_prepare_any_argument():
    curve = "f(*(each[::-1] for each in precision_recall_curve(labels, scores, sample_weight=weights)[:2]))"
    assert "weights=yes" in quickly(unusual.from_curve, call=curve).definition
    ranked = quickly(
        unusual.ranked_list, call="f(np.argsort(-scores, kind='stable'), np.flatnonzero(labels))"
    )
    assert ranked.definition.startswith("step(points=rows,ties=file-order")


@pytest.mark.parametrize("call", ["f(labels", "f(labels, labels)", "import os"])
def test_a_call_that_cannot_work_is_one_error(call):
    with pytest.raises(whichauc.InputError, match="as in --call"):
        quickly(step, call=call)


@pytest.mark.parametrize(
    ("code", "form", "target"),
    [
        (["scoring:pr_auc"], "--csv", "scoring.py"),
        (["scoring.py:pr_auc"], "--json", "helper.py"),
        (["scoring:pr_auc"], "--csv", "table.csv"),
        (["--command", f"'{sys.executable}' -m scoring"], "--html", "scoring.py"),
    ],
)
def test_no_output_replaces_what_the_code_read_or_imported(tmp_path, monkeypatch, code, form, target):
    monkeypatch.chdir(tmp_path)
    Path("helper.py").write_text("FACTOR = 1\n")
    Path("table.csv").write_text("a\n1\n")
    Path("scoring.py").write_text("import helper\nopen('table.csv').read()\ndef pr_auc(y, s): return 0.7\n")
    before = Path(target).read_text()
    assert run("identify", *code, "--max-rows", 500, form, target).code == 2
    assert Path(target).read_text() == before


def test_the_report_of_an_error_does_not_replace_an_input_of_audit_toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text("label,score\n1,0.9\n0,0.1\n")
    Path("numbers.md").write_text("source,value\na,1.0\n")
    Path("audit.toml").write_text('reported = "numbers.md"\n[data]\npredictions = "p.csv"\n')
    assert run("audit", "audit.toml", "--markdown", "numbers.md").code == 2
    assert Path("numbers.md").read_text() == "source,value\na,1.0\n"


def by_segments(keys, tp, flagged=None, cases="SELECT * FROM t"):
    return quickly(
        query=f"""WITH b AS ({cases}), r AS (SELECT *,
          SUM(label) OVER (PARTITION BY {tp} ORDER BY score DESC) AS tp,
          COUNT(*) OVER (PARTITION BY {flagged or tp} ORDER BY score DESC) AS k
          FROM b WHERE label IS NOT NULL AND score IS NOT NULL)
        SELECT {keys}, AVG(tp::float / k) AS pr_auc FROM r WHERE label = 1 GROUP BY {keys}""",
        dialect="postgres",
    )


@pytest.mark.parametrize(
    "parts",
    [
        ("model, region", "model"),
        ("model, region", "model, region", "model"),
        ("region", "region, model"),
        ("date_trunc('month', ts)", "ts::date"),
        ("ts::date", "date_trunc('week', ts)"),
    ],
)
def test_partitions_that_differ_from_the_groups_fail(parts):
    result = by_segments(*parts)
    assert result.exit_code == 1 and "second segment" in result.behaviours[0]


@pytest.mark.parametrize(
    ("keys", "cases"),
    [
        (
            "week_start",
            "SELECT week_start, score, label FROM weeks JOIN t "
            "ON t.ts >= week_start AND t.ts < week_start + interval '7 days'",
        ),
        (
            "d",
            "SELECT d, score, label FROM (SELECT DISTINCT ts::date AS d FROM t) days "
            "JOIN t ON t.ts::date BETWEEN d - 6 AND d",
        ),
    ],
    ids=["a calendar", "a rolling window"],
)
def test_periods_that_are_joined_by_a_range_are_not_condemned(keys, cases):
    result = by_segments(keys, keys, cases=cases)
    assert result.exit_code == 3 and "puts rows into its segments" in result.doubts[0]


def test_partitions_that_are_the_groups_pass():
    assert by_segments(*["model, date_trunc('week', ts)"] * 2).exit_code == 0


def test_no_replacement_keeps_the_fault():
    result = on("SELECT score, label FROM t WHERE label IS NOT NULL ORDER BY ts DESC LIMIT 200")
    assert result.exit_code == 1 and "LIMIT 200" not in (result.right_query or "")
