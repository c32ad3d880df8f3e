"""audit.toml as a release gate, and what CI reads."""

import hashlib

import jsonschema
import numpy as np
import pytest
from junitparser import Failure, JUnitXml, Skipped
from pydantic import TypeAdapter
from sklearn.metrics import average_precision_score as step
from support import run, simulated, trapezoid

from whichauc.model.results import Result
from whichauc.model.review import Check

FRAME = simulated(decimals=1)
FRAME["old"] = FRAME.score + np.random.default_rng(9).random(len(FRAME))
STEP, TRAPEZOID = step(FRAME.label, FRAME.score), trapezoid(FRAME.label, FRAME.score)
DATA = '[data]\npredictions = "p.csv"\nscore = "score"\n'


@pytest.fixture(autouse=True)
def in_a_folder_with_predictions(tmp_path, monkeypatch):
    FRAME.to_csv(tmp_path / "p.csv", index=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gate(tmp_path):
    def run_gate(text, *arguments):
        (tmp_path / "audit.toml").write_text(text)
        return run("audit", "audit.toml", *arguments)

    return run_gate


@pytest.mark.parametrize(
    ("top", "rest", "code"),
    [
        ("", "[rules]\nmin_positives = 100", 0),
        ("", "[rules]\nmin_positives = 1000", 1),
        ("", f"[rules]\nsha256 = '{'0' * 64}'", 1),
        ("models = ['old', 'score']", "[rules]\ncandidate_better = true", 0),
        ("models = ['score', 'old']", "[rules]\ncandidate_better = true", 1),
        ("models = ['score', 'old']", "[rules]\nnot_worse_by = 0.01", 1),
        ("models = ['score', 'old']", "[rules]\nnot_worse_by = 0.5", 0),
        ("", "[operating_point]\ncapacity = 100\n[rules]\nmin_precision = 0.5", 0),
        ("", "[operating_point]\ncapacity = 100\n[rules]\nmin_recall = 0.9", 1),
        ("models = ['old', 'score']", "[operating_point]\ncapacity = 100\n[rules]\nmin_precision = 0.65", 0),
        ("models = ['score', 'old']", "[operating_point]\ncapacity = 100\n[rules]\nmin_precision = 0.65", 1),
        ("", "[rules]\nmin_positivs = 1000", 2),
        ("", "[rule]\nmin_positives = 1000", 2),
        ("", "[rules]\ncandidate_better = true", 2),
        ("", "[rules]\nmin_recall = 0.5", 2),
        ("format = 2", "", 2),
    ],
)
def test_rules(gate, top, rest, code):
    assert gate(f"{top}\n{DATA}{rest}").code == code


def test_the_hash_is_that_of_the_file(gate, tmp_path):
    digest = hashlib.sha256((tmp_path / "p.csv").read_bytes()).hexdigest()
    assert gate(f"{DATA}[rules]\nsha256 = '{digest}'").code == 0


def test_a_definition_of_ones_own(gate):
    own = "[definitions.ours]\narea = 'trapezoid'\ndecimals = 0\n"
    number = trapezoid(FRAME.label, FRAME.score.round())
    result = gate(
        f"{DATA}{own}[[sources]]\nname = 'a'\nvalue = '{number:.5f}'\nexpect = 'ours'", "--json", "-"
    ).json
    assert (result["sources"][0]["verdict"], result["headline"]["name"]) == ("confirmed", "ours")


def test_save_config_pins_matches_and_nothing_doubtful(tmp_path):
    hard = step(FRAME.label, FRAME.score > 0.5)
    numbers = [f"a={STEP:.5f}", f"b={TRAPEZOID:.5f}", f"c={STEP:.1f}", f"d={hard:.6f}"]
    assert run("audit", "p.csv", "--score", "score", *numbers, "--save-config", "review/audit.toml").code == 1
    again = run("audit", tmp_path / "review/audit.toml", "--json", "-").json
    assert [source["verdict"] for source in again["sources"]] == [
        "confirmed",
        "confirmed",
        "tentative",
        "slip",
    ]
    drifted = run("audit", "review/audit.toml", f"a={TRAPEZOID:.5f}", "--json", "-").json
    assert drifted["sources"][0]["verdict"] == "contradicted"


def test_save_config_pins_the_declared_definition_and_keeps_an_edited_file(tmp_path):
    arguments = [
        "audit",
        "p.csv",
        "--score",
        "score",
        f"a={TRAPEZOID:.5f}",
        "--expect",
        "step",
        "--save-config",
        "audit.toml",
    ]
    run(*arguments)
    assert run("audit", "audit.toml", "--json", "-").json["sources"][0]["verdict"] == "contradicted"
    (tmp_path / "audit.toml").write_text("# edited")
    assert run(*arguments).code == 2
    assert (tmp_path / "audit.toml").read_text() == "# edited"


def test_junit_has_a_case_per_check(gate):
    numbers = [f"good={STEP:.5f}", f"vague={STEP:.1f}", "<bad\x01>=0.123456"]
    gate(f"{DATA}[rules]\nmin_positives = 1000", *numbers, "--junit", "out.xml")
    (suite,) = JUnitXml.fromfile("out.xml")
    outcomes = {case.name: [type(each) for each in case.result] for case in suite}
    assert outcomes == {
        "good": [],
        "vague": [Skipped],
        "<bad\\x01>": [Failure],
        "enough positives": [Failure],
    }
    assert (suite.tests, suite.failures, suite.skipped) == (4, 2, 1)


def test_the_same_inputs_give_the_same_bytes(gate):
    text = f"models = ['old', 'score']\n{DATA}weight = 'weight'\n[operating_point]\ncapacity = 50"
    assert gate(text, "a=0.57", "--json", "-") == gate(text, "a=0.57", "--json", "-")


@pytest.mark.parametrize(
    "command",
    [
        ["audit", "a=0.57", "b=nan"],
        ["values", "--all"],
        ["thresholds"],
        ["compare", "--model", "old", "--model", "score"],
    ],
)
def test_results_follow_the_schema_and_open_again(command):
    first = run(command[0], "p.csv", *command[1:], "--score", "score", "--json", "out.json")
    saved = run("render", "out.json", "--json", "-").json
    jsonschema.validate(saved, TypeAdapter(Result).json_schema(mode="serialization"))
    assert saved["format"] == 1
    assert run("render", "out.json").out == first.out


def test_a_gate_does_not_pass_without_positives():
    FRAME.assign(label=0).to_csv("p.csv", index=False)
    ran = run("audit", "p.csv", "--score", "score", "a=0.0", "--expect", "sklearn", "--json", "-")
    assert (ran.code, ran.json["sources"][0]["verdict"]) == (1, "confirmed")


@pytest.mark.parametrize(
    ("name", "kind", "model"),
    [
        ("value defined", "value_defined", None),
        ("data unchanged", "sha256", None),
        ("enough positives", "min_positives", None),
        ("operating point", "operating_point", None),
        ("minimum recall", "min_recall", None),
        ("minimum precision of new one", "min_precision", "new one"),
        ("b better than a", "candidate_better", "b"),
        ("b not worse than a", "not_worse_by", "b"),
    ],
)
def test_a_check_stored_by_its_name_gets_its_kind(name, kind, model):
    check = Check.model_validate({"name": name, "passed": False, "detail": ""})
    assert (check.kind, check.model, check.fails) == (kind, model, True)
