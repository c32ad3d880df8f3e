"""Imports run one way."""

import re

import pytest
from support import ROOT

CORE = ["model", "compute"]
ALLOWED = {
    "model": [],
    "compute": ["model"],
    "catalog": CORE,
    "tables": CORE,
    "predictions": [*CORE, "tables"],
    "reported": [*CORE, "tables", "predictions"],
    "explain": [*CORE, "catalog", "predictions"],
    "review": [*CORE, "catalog", "explain"],
    "reconcile": [*CORE, "catalog", "tables", "predictions", "explain", "review"],
    "trials": [*CORE, "catalog", "tables", "predictions", "explain"],
    "recipes": [*CORE, "catalog", "tables", "predictions", "explain"],
    "render": ["model"],
}


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_those_above_it(layer):
    source = "".join(path.read_text() for path in (ROOT / "src/whichauc" / layer).rglob("*.py"))
    assert set(re.findall(r"(?:from|import) whichauc\.(\w+)", source)) <= {
        layer,
        "errors",
        "text",
        "names",
        *ALLOWED[layer],
    }
