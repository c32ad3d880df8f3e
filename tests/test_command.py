"""The command as a user meets it: errors, outputs and hostile names."""

import csv
import io
import subprocess
import sys

import pytest
from support import DATA, run

import whichauc
from whichauc.catalog.listing import everything
from whichauc.cli import files

KNN = DATA / "binary_cancer_knn.csv"
HOSTILE = "=cmd|\x1b[31m<script>[x](http://a.b)\n@team"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["audit", "missing.csv"], "missing.csv"),
        (["audit", KNN, "notebook"], "notebook"),
        (["audit", KNN, "a=high"], "high"),
        (["audit", KNN, "--expect", "trapezod"], "Did you mean 'trapezoid'"),
        (["audit", KNN, "--expect", "vertex"], "documented, not run"),
        (["audit", KNN, "--expect", "step(weights=yes)"], "--weight"),
        (["audit", KNN, "--expect", "step(folds=mean)"], "--fold"),
        (["audit", KNN, "--expect", "step(start=flat)"], "start needs area=trapezoid"),
        (["audit", KNN, "--expect", "step(colour=red)"], "unknown key 'colour'"),
        (["audit", KNN, "--where", "fold"], "COLUMN=VALUE"),
        (["audit", KNN, "--json", "-", "--junit", "-"], "standard output"),
        (["audit", KNN, "--prevalence", "5"], "prevalence"),
        (["compare", KNN, "--model", "score"], "two or more"),
        (["thresholds", KNN, "--capacity", "5", "--min-recall", "0.5"], "one rule"),
        (["thresholds", DATA / "multiclass_skewed.csv"], "binary"),
        (["render", KNN], "not JSON"),
        (["definitions", "nothing"], "Unknown definition"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(arguments, message):
    ran = run(*arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err and "has a fault" not in ran.err


def test_an_output_never_replaces_an_input(tmp_path):
    predictions, reported = tmp_path / "p.csv", tmp_path / "r.csv"
    predictions.write_bytes(KNN.read_bytes())
    reported.write_text("source,value\na,0.8572\n")
    (tmp_path / "link.csv").symlink_to(predictions)
    for target in (predictions, reported, tmp_path / "link.csv"):
        assert run("audit", predictions, "--reported", reported, "--json", target).code == 2
    assert predictions.read_bytes() == KNN.read_bytes()
    assert reported.read_text() == "source,value\na,0.8572\n"


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        yield "half"
        raise KeyboardInterrupt

    (tmp_path / "old").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        files.write({str(tmp_path / "old"): "new", str(tmp_path / "other"): interrupted()})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old", "old")]


def test_a_number_splits_at_the_last_equals_sign_and_a_bare_percentage_is_announced():
    ran = run("audit", KNN, "lr=0.1=85.72")
    assert ran.code == 0 and "lr=0.1  85.72" in ran.out and "read as 85.72%" in ran.out


def test_names_stay_text():
    result = whichauc.audit(KNN, {HOSTILE: "0.8572"}, cross_check=False)
    assert result.sources[0].name == HOSTILE
    assert "\x1b" not in result.render("text") and "\n@team" not in result.render("text")
    assert not any(
        markup in result.render("markdown") for markup in ("<script", "[x](", "http://", "@team", "cmd|")
    )
    assert list(csv.reader(io.StringIO(result.render("csv"))))[1][0].startswith("'=")


def test_the_record_holds_what_reproduces_the_result():
    record = run("audit", KNN, "--where", "fold=1", "--weight", "weight", "--json", "-").json["record"]
    population = record["population"]
    assert (population["file"], population["filters"], population["positive"]) == (
        KNN.name,
        {"fold": "1"},
        "1",
    )
    assert "weights=yes" in record["definition"] and "scikit-learn" in record["versions"]
    assert str(DATA) not in str(record)


def test_scikit_learn_checks_the_arithmetic():
    checks = whichauc.audit(KNN, weight="weight").record.cross_checks
    assert [(check.name, check.agrees) for check in checks] == [("step", True), ("trapezoid", True)]


def test_the_short_name_of_every_value_gives_that_value():
    for name in ("binary_six_levels.csv", "multiclass_absent_class.csv"):
        options = {"weight": "weight", "cross_check": False}
        for entry in whichauc.values(DATA / name, everything=True, **options).values[::9]:
            again = whichauc.audit(DATA / name, expect=entry.name, resamples=100, **options).headline
            assert (again.definition, again.value) == (entry.definition, entry.value)


def test_definitions_explains_every_name():
    catalogue = everything()
    names = {name for call in catalogue["calls"] for name in call["names"]}
    names |= {each["name"] for each in catalogue["definitions"]} | {
        each["kind"] for each in catalogue["slips"]
    }
    assert all(name in run("definitions").out for name in list(names)[:5])
    for name in names:
        ran = run("definitions", name)
        assert ran.code == 0 and ("Formula:" in ran.out or "Fix:" in ran.out)
    assert "documented, not run" in run("definitions", "Vertex AI").out


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--help"], ["numpy", "pydantic", "pyarrow"]),
        (["audit", KNN, "a=0.8572"], ["sklearn", "matplotlib", "scipy"]),
    ],
)
def test_slow_imports_wait_until_needed(arguments, unused):
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "whichauc", *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and "typer" in imported
    assert not imported & set(unused)


def test_the_probe_comes_in_parts_on_request(tmp_path):
    ran = run("probe", "--parts", "--out", tmp_path / "probe.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "probe.csv").read_text())))
    assert {row["part"] for row in rows} == {"1", "2", "3"} and "dashboard=THIRD" in ran.err
