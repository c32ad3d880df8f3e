"""Nothing of the user's is overwritten, and every failure has its exit code and its files."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from junitparser import JUnitXml
from support import DATA, run

from whichauc.cli import files

KNN = DATA / "binary_cancer_knn.csv"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_a_process(*arguments, **streams):
    command = [sys.executable, "-m", "whichauc", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **streams)


def test_the_file_behind_standard_input_is_kept():
    Path("in.csv").write_bytes(KNN.read_bytes())
    with Path("in.csv").open() as source:
        ran = in_a_process("audit", "-", "--csv", "in.csv", stdin=source)
    assert (ran.returncode, Path("in.csv").read_bytes()) == (2, KNN.read_bytes()) and "an input" in ran.stderr


def test_a_read_only_file_is_kept():
    Path("r.json").write_text("signed off")
    Path("r.json").chmod(0o444)
    ran = run("audit", KNN, "--json", "r.json")
    assert (ran.code, Path("r.json").read_text()) == (2, "signed off") and "read-only" in ran.err


def test_an_export_replaces_only_what_it_wrote(monkeypatch):
    def export(content):
        monkeypatch.setattr(
            "whichauc.render.formats.files", lambda _: {"sources.csv": content, "a.csv": content}
        )
        return run("thresholds", KNN, "--export", "out").code

    assert (export(b"first"), export(b"second"), Path("out/sources.csv").read_text()) == (0, 0, "second")
    Path("out/sources.csv").write_text("mine")
    assert export(b"third") == 2
    assert (Path("out/sources.csv").read_text(), Path("out/a.csv").read_text()) == ("mine", "second")


@pytest.mark.parametrize(
    ("arguments", "code"), [(["a=0.8572"], 0), (["a=0.123456", "--expect", "step", "--json", "-"], 1)]
)
def test_a_closed_pipe_changes_no_exit_code(arguments, code):
    reading, writing = os.pipe()
    os.close(reading)
    ran = in_a_process("audit", KNN, *arguments, stdout=writing)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (code, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_a_plain_error():
    with Path("/dev/full").open("w") as full:
        ran = in_a_process("definitions", stdout=full)
    assert (ran.returncode, ran.stderr) == (
        2,
        "Error: Cannot write to standard output: No space left on device.\n",
    )


def test_termination_while_writing_leaves_nothing(tmp_path):
    def terminated():
        yield "half"
        signal.raise_signal(signal.SIGTERM)

    with pytest.raises(SystemExit, match="143"):
        files.write({"whole": "text", "half": terminated()})
    assert not list(tmp_path.iterdir()) and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["audit", "missing.toml"], "missing.toml"),
        (["compare", KNN, "--label", "nope"], "nope"),
        (["audit", KNN, "--no-such-option"], "arguments"),
    ],
)
def test_an_error_replaces_the_last_runs_reports(arguments, message):
    Path("r.md").write_text("All is well")
    assert run(*arguments, "--junit", "ci/r.xml", "--markdown=r.md").code == 2
    (suite,) = JUnitXml.fromfile("ci/r.xml")
    assert (
        suite.errors == 1 and message in Path("ci/r.xml").read_text() and message in Path("r.md").read_text()
    )


def test_an_error_never_replaces_what_may_be_an_input():
    Path("audit.toml").write_text('[data]\npredictions = "p.csv"\nmisspelt = 1')
    for name in ("p.csv", "numbers.md"):
        Path(name).write_text("mine")
    ran = run("audit", "audit.toml", "--reported=numbers.md", "--junit", "p.csv", "--markdown", "numbers.md")
    assert (ran.code, Path("p.csv").read_text(), Path("numbers.md").read_text()) == (2, "mine", "mine")


def test_nothing_is_written_into_a_folder_that_is_read():
    Path("table").mkdir()
    pd.read_csv(KNN).to_parquet("table/part-0.parquet")
    assert run("audit", "table", "--json", "table/r.json").code == 2
    assert [path.name for path in Path("table").iterdir()] == ["part-0.parquet"]
