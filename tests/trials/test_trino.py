"""Against what a real Trino answered. scripts/record_trino.py records it."""

import json
from contextlib import closing

import pytest
from sklearn.metrics import average_precision_score as step
from trino_cases import DECIMAL, FRAME, PRINTED, QUERIES, RECORDED, ROWS, TRANSLATED, printed_queries

import whichauc
from whichauc.catalog.dialects import DIALECTS
from whichauc.trials.runner import Names
from whichauc.trials.sql.query import Query

pytestmark = pytest.mark.usefixtures("in_this_process")
ANSWERS = json.loads(RECORDED.read_text())["answers"]


def test_the_recorded_queries_are_todays():
    assert {name: each["query"] for name, each in ANSWERS.items()} == QUERIES | printed_queries()


@pytest.mark.parametrize("name", DECIMAL)
def test_decimals_are_refused_since_trino_gives_another_number(name):
    assert abs(ANSWERS[name]["value"] - step(FRAME.label, FRAME.score)) > 1e-3
    with pytest.raises(whichauc.InputError, match="Trino rounds.*Write 1e0"):
        whichauc.identify(query=DECIMAL[name], dialect="trino")


@pytest.mark.parametrize("name", TRANSLATED)
def test_a_translation_gives_what_trino_gives(name):
    with closing(Query(TRANSLATED[name], DIALECTS["trino"], Names())) as runner:
        assert runner.run(ROWS, 60).value == pytest.approx(ANSWERS[name]["value"], abs=1e-12)


@pytest.mark.parametrize("name", [*PRINTED, "a replacement"])
def test_a_printed_query_gives_scikit_learns_value(name):
    rows = FRAME.query(PRINTED[name][1]) if name in PRINTED else FRAME
    assert ANSWERS[name]["value"] == pytest.approx(step(rows.label, rows.score), abs=1e-12)
