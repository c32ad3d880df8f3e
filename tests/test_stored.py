"""What users stored with a release opens, whole, in every later one."""

import json

import pytest
from support import ROOT, run

STORED = ROOT / "tests" / "stored"


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_stored_result_loses_nothing_and_renders(path):
    stored = json.loads(path.read_text(encoding="utf-8"))
    assert holds(run("render", path, "--json", "-").json, stored)
    subject = stored.get("code", "predictions.csv")
    assert subject in run("render", path, "--html", "-").out


@pytest.mark.parametrize("path", sorted(STORED.glob("*/audit.toml")), ids=lambda path: path.parent.name)
def test_a_stored_audit_gives_its_verdicts_again(path):
    then, now = json.loads(path.with_suffix(".json").read_text()), run("audit", path, "--json", "-").json
    assert [source["verdict"] for source in now["sources"]] == [
        source["verdict"] for source in then["sources"]
    ]
    assert (now["exit_code"], now["headline"]["value"]) == (
        then["exit_code"],
        pytest.approx(then["headline"]["value"]),
    )
