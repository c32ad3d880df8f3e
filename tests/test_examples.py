"""The worked examples, and the docs that come from the code."""

import json
import runpy
import tomllib

import jsonschema
import pytest
from support import ROOT, run

EXAMPLES = {
    "churn": (0, [("matched", "scikit-learn"), ("matched", "Keras"), ("matched", "auc(recall, precision)")]),
    "interleaved": (0, [("confirmed", "scikit-learn"), ("confirmed", "auc(recall, precision)")]),
    "slip": (1, [("matched", "scikit-learn"), ("slip", "scikit-learn")]),
    "tickets": (0, [("matched", "scikit-learn"), ("matched", "Keras"), ("matched", "roc_auc_score")]),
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
