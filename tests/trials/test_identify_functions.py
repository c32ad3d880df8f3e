"""`identify` on Python functions and on programs."""

import json
import sys
import time
import tomllib
from functools import partial

import numpy as np
import pytest
import sample_functions
from junitparser import JUnitXml
from sample_functions import FAULTY, NAMELESS, RIGHT, by_row, step
from sklearn.metrics import average_precision_score
from support import ROOT, run, simulated, trapezoid
from trial_checks import is_named, is_true_counterexample

import whichauc

quickly = partial(whichauc.identify, max_rows=500)
GRID = f"{ROOT}/fixtures/identify/scoring.py:pr_auc"
# The benchmark runs every sample. The tests take a few of those that need a whole search.
SOME_NAMELESS = ("nearly step", "between the tie orders", "an uneven clip")


@pytest.mark.parametrize("name", RIGHT)
def test_right_code_passes_in_any_style(name):
    result = quickly(RIGHT[name])
    assert result and is_named(result, "step(points=scores,dtype=float64", None, "")
    assert result.counterexample is None and any("scikit-learn" in call for call in result.libraries)


@pytest.mark.parametrize("name", [name for name in FAULTY if "," not in name])
def test_faulty_code_gets_its_name_and_a_true_counterexample(name):
    function, *truth = FAULTY[name]
    result = whichauc.identify(
        function, max_rows=200_000 if "cap" in name else 3000 if "top" in name else 500
    )
    assert not result and is_named(result, *truth), result.slip or result.definition
    assert is_true_counterexample(result.counterexample, function)


@pytest.mark.parametrize("name", SOME_NAMELESS)
def test_the_nearest_name_is_not_given(name):
    result = quickly(NAMELESS[name])
    assert (result.exit_code, result.verdict, result.definition, result.slip) == (1, "unknown", None, None)
    assert is_true_counterexample(result.counterexample, NAMELESS[name])


def test_scikit_learn_is_step_and_its_placeholder_is_no_counterexample():
    result = quickly(average_precision_score)
    assert result and "weights=yes" in result.definition
    assert "Without positives, where the area is undefined, it gives 0." in result.behaviours


def test_another_definition_can_be_expected():
    assert quickly(trapezoid, expect="trapezoid")
    case = quickly(step, expect="trapezoid").counterexample
    assert (case.labels, case.scores, case.got, case.expected) == ((1, 0), (0.5, 0.5), 0.5, 0.75)


def test_a_failed_assertion_shows_the_reason():
    with pytest.raises(
        AssertionError, match="labels 1, 0 with scores 0.5, 0.5 gives 1.0; it should give 0.5"
    ):
        assert quickly(by_row)


@pytest.mark.parametrize(
    ("function", "seen", "unseen"),
    [
        (by_row, "depends on row order", "scale"),
        (lambda y, s: step(y, s.round(2)), "changes with the scores' scale", "row order"),
        (lambda y, s: step(y[:200], s[:200]), "ignores rows past the first 200.", "scale"),
        (lambda y, s: step(y, s) * y.sum(), "exceeds 1", "percentage"),
        (NAMELESS["random"], "another value each time", "row order"),
        (lambda y, s: step(np.nan_to_num(y), s), "missing (NULL) label as negatives", "row order"),
    ],
)
def test_behaviours_are_those_of_the_code(function, seen, unseen):
    said = " ".join(quickly(function).behaviours)
    assert seen in said and unseen not in said


def test_dropping_duplicates_is_not_taken_for_a_row_cap():
    result = quickly(lambda y, s: step(*np.unique([y, s], axis=1)))
    assert result.slip_kind == "dropped-duplicates" and "ignores" not in " ".join(result.behaviours)


def test_weights_that_are_taken_must_count():
    def ignoring(y, s, sample_weight=None):
        return step(y, s)

    result = quickly(ignoring)
    case = result.counterexample
    assert not result and "It ignores the row weights that it is given." in result.behaviours
    assert case.expected == pytest.approx(
        average_precision_score(case.labels, case.scores, sample_weight=case.weights)
    )
    assert quickly(ignoring, expect="step(weights=no)")


def test_code_that_raises_on_ties_is_unknown():
    def untied_only(y, s):
        assert len(set(s)) == len(s), "ties"
        return step(y, s)

    result = quickly(untied_only)
    assert (result.verdict, result.counterexample.scores) == ("unknown", (0.5, 0.5))
    assert result.counterexample.problem.startswith("raises AssertionError: ties")


def test_a_callable_that_hangs_is_interrupted():
    result = quickly(lambda y, s: time.sleep(60) if len(y) > 100 else step(y, s), timeout=0.5)
    assert (result.exit_code, result.verdict, result.finished, result.counterexample) == (
        1,
        "unknown",
        False,
        None,
    )
    assert "did not finish" in str(result)


def identify_file(tmp_path, body, *options):
    source = f"import os, sys\nsys.path.append({str(ROOT / 'tests/trials')!r})\n"
    source += f"from {sample_functions.__name__} import step\ndef metric(y, s):\n    {body}\n"
    (tmp_path / "code.py").write_text(source)
    return run("identify", f"{tmp_path}/code.py:metric", "--max-rows", 500, "--json", "-", *options)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise KeyError('model')", "raises KeyError: 'model'"),
        ("return 'good'", "returns a value of type str, not a number"),
        ("while True: pass", "does not finish within 3 s"),
        ("os._exit(0)", "ends its process"),
    ],
)
def test_misbehaving_code_gets_a_result(tmp_path, body, said):
    ran = identify_file(tmp_path, body, "--timeout", 3)
    assert (ran.code, ran.json["verdict"], ran.json["counterexample"]) == (1, "unknown", None)
    assert said in ran.json["behaviours"][0]


def test_noise_stays_out_of_the_result(tmp_path, capfd):
    ran = identify_file(tmp_path, "print(0.1); os.write(1, b'0.2'); sys.stdin.read(); return step(y, s)")
    assert ran.code == 0 and "prints other text" in ran.json["behaviours"][-1]
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name one thing to run"),
        (["nowhere.py:f"], "There is no file nowhere.py"),
        (["audit.toml"], "FILE.py:FUNCTION"),
        (["no_such_module:f"], "raises ModuleNotFoundError"),
        ([GRID + "c"], "Did you mean 'pr_auc'"),
        (["statistics:correlation", "--dialect", "duckdb"], "only to a SQL query"),
        (["difflib:ndiff", "--where", "a=b"], "only to --predictions"),
        (["operator:setitem"], "also needs c"),
        (["--command", "no-such-program {}"], "no program that can be run"),
    ],
)
def test_what_cannot_be_run_is_one_error(arguments, message):
    ran = run("identify", *arguments)
    assert ran.code == 2 and message in ran.err


PROGRAM = """
import csv, sys
rows = [(float(row["score"]), row["label"] == "1") for row in csv.DictReader(open(sys.argv[1]))]
above = [[label for other, label in rows if other >= score] for score, label in rows if label]
print("read", len(rows), "rows")
print("[1] %.7g" % (sum(sum(each) / len(each) for each in above) / len(above)))
print("done in 0.25 s")
"""


@pytest.mark.parametrize(
    ("comparison", "code"), [("other >= score", 0), ("round(other, 2) >= round(score, 2)", 1)]
)
def test_a_program_reads_a_file_and_prints_a_number(tmp_path, comparison, code):
    (tmp_path / "my ap.py").write_text(PROGRAM.replace("other >= score", comparison))
    result = quickly(command=f"'{sys.executable}' -SI '{tmp_path}/my ap.py' {{}}")
    assert (result.exit_code, result.slip) == (code, "scores rounded to 2 decimals" if code else None)


@pytest.mark.parametrize(
    ("script", "said"),
    [("print(input())", "prints no number, only: label,score"), ("1/0", "code 1: ZeroDivisionError")],
)
def test_a_program_that_gives_no_number(script, said):
    result = quickly(command=f"'{sys.executable}' -SI -c '{script}'")
    assert result.verdict == "unknown" and said in result.behaviours[0]


def test_the_difference_is_measured_on_the_users_rows():
    frame = simulated(decimals=1)
    worth = quickly(by_row, frame).worth
    labels, scores = frame.label.to_numpy(), frame.score.to_numpy()
    assert worth.difference == pytest.approx(by_row(labels, scores) - average_precision_score(labels, scores))


def test_a_difference_on_the_users_rows_alone_stops_a_pass():
    frame = simulated(rows=777, decimals=1)
    assert not quickly(lambda y, s: by_row(y, s) if len(y) == 777 else step(y, s), frame)


def test_a_pinned_definition_confirms_the_codes_number(tmp_path):
    frame, rows, config = simulated(decimals=1), tmp_path / "rows.csv", tmp_path / "audit.toml"
    frame.to_csv(rows, index=False)
    body = "from sample_functions import by_row; return by_row(y, s)"
    shown = identify_file(tmp_path, body, "--predictions", rows, "--save-config", config).json["worth"]["got"]
    assert tomllib.loads(config.read_text())["expect"].startswith("step(points=rows,ties=file-order")
    assert (
        run("audit", config, f"job={shown:.8f}", "--json", "-").json["sources"][0]["verdict"] == "confirmed"
    )


def test_every_format_works_and_the_json_opens_again(tmp_path):
    paths = {form: tmp_path / f"out.{form}" for form in ("json", "html", "markdown", "junit", "csv")}
    outputs = [word for form, path in paths.items() for word in (f"--{form}", path)]
    ran = run("identify", GRID, "--max-rows", 500, "--save-config", tmp_path / "audit.toml", *outputs)
    assert ran.code == 1 and "was not written" in ran.err and not (tmp_path / "audit.toml").exists()
    assert all("51 fixed thresholds" in paths[form].read_text("utf-8") for form in paths if form != "csv")
    assert next(iter(JUnitXml.fromfile(str(paths["junit"])))).failures == 1
    case = json.loads(paths["json"].read_text())["counterexample"]
    assert np.loadtxt(paths["csv"], delimiter=",", skiprows=1).T.tolist() == [case["labels"], case["scores"]]
    assert run("render", paths["json"]).out == ran.out


def test_an_output_does_not_replace_the_code(tmp_path):
    ran = identify_file(tmp_path, "return step(y, s)", "--html", tmp_path / "code.py")
    assert ran.code == 2 and "def metric" in (tmp_path / "code.py").read_text()
