"""The worked examples, and the docs that come from the code."""

import json
import re
import runpy
import shlex
import shutil
import tomllib

import jsonschema
import pandas as pd
import pytest
from support import ROOT, run

EXAMPLES = {
    "churn": (0, [("matched", "scikit-learn"), ("matched", "Keras"), ("matched", "auc(recall, precision)")]),
    "interleaved": (0, [("confirmed", "scikit-learn"), ("confirmed", "auc(recall, precision)")]),
    "slip": (1, [("matched", "scikit-learn"), ("slip", "scikit-learn")]),
    "tickets": (0, [("matched", "scikit-learn"), ("matched", "Keras"), ("matched", "roc_auc_score")]),
    "orders": (
        1,
        [
            ("matched", "scikit-learn"),
            ("other_rows", "auc(recall, precision)"),
            ("other_rows", "scikit-learn"),
        ],
    ),
    "training": (0, [("matched", "XGBoost")]),
    "release-review": (1, [("confirmed", "scikit-learn"), ("contradicted", "auc(recall, precision)")]),
}
SCHEMA = json.loads((ROOT / "docs/schemas/audit.schema.json").read_text())


@pytest.mark.parametrize(
    "config", sorted(ROOT.glob("fixtures/*/audit.toml")), ids=lambda path: path.parent.name
)
def test_an_example_finds_the_library_that_printed_each_number(config):
    jsonschema.validate(tomllib.loads(config.read_text()), SCHEMA)
    ran, (code, expected) = run("audit", config, "--json", "-"), EXAMPLES[config.parent.name]
    assert ran.code == code
    for source, (verdict, tool) in zip(ran.json["sources"], expected, strict=True):
        assert source["verdict"] == verdict
        assert any(tool in match["tools"] for match in source["matches"])
    assert all(check["passed"] for check in ran.json["checks"])


def test_the_schema_refuses_a_misspelt_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"rules": {"min_positivs": 5}}, SCHEMA)


def fields(schema):
    """Pydantic's releases word a schema differently, but agree on these."""
    models = {"": json.loads(schema), **json.loads(schema)["$defs"]}
    return {
        name: (list(model.get("properties", [])), model.get("required")) for name, model in models.items()
    }


def test_the_generated_docs_are_current():
    for name, content in runpy.run_path(str(ROOT / "scripts/generate_docs.py"))["pages"]().items():
        read = fields if name.endswith(".json") else str
        assert read((ROOT / "docs" / name).read_text(encoding="utf-8")) == read(content), "run make docs"


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SESSIONS = [
    pytest.param(block, id=f"{page.relative_to(ROOT)} {index}")
    for page in PAGES
    for index, block in enumerate(re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.DOTALL), 1)
]


@pytest.mark.parametrize("block", SESSIONS)
def test_an_example_in_the_docs_prints_what_it_shows(block, tmp_path, monkeypatch):
    """A line of dots stands for lines left out, and dots within a line for words."""
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures", ignore=shutil.ignore_patterns("reference"))
    monkeypatch.chdir(tmp_path)
    for session in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, shown = session.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        ran = run(*arguments)
        assert program == "whichauc" and (ran.code != 2 or "Error:" in shown), ran.err
        rest = " ".join((ran.out + ran.err).split())
        for piece in (" ".join(each.split()) for line in shown.splitlines() for each in line.split("...")):
            assert piece in rest
            rest = rest[rest.index(piece) + len(piece) :]


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_every_link_in_the_docs_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_tutorials_review_runs_as_its_ci_step_says(tmp_path, monkeypatch):
    page, orders = (ROOT / "docs/tutorial.md").read_text("utf-8"), ROOT / "fixtures/orders"
    (settings,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert settings == (orders / "review.toml").read_text()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "review.toml").write_text(settings)
    pd.read_csv(orders / "predictions.csv").to_parquet("v1.parquet")
    pd.read_csv(orders / "candidate.csv").to_parquet("v2.parquet")
    step = re.search(r"- run: >\s+whichauc (.*?)\n- if", page, re.DOTALL)[1]
    for shown, code in (("0.191", 0), ("0.189", 1)):
        assert run(*step.replace("$DASHBOARD_PR_AUC", shown).split()).code == code
