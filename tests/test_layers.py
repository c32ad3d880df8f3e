"""Imports run one way."""

import re

import pytest
from support import ROOT

ALLOWED = {
    "numerics": [],
    "model": [],
    "catalog": ["numerics", "model"],
    "inputs": ["numerics", "model"],
    "engine": ["numerics", "model", "catalog", "inputs"],
    "render": ["model"],
}


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_those_above_it(layer):
    source = "".join(path.read_text() for path in (ROOT / "src/whichauc" / layer).rglob("*.py"))
    assert set(re.findall(r"(?:from|import) whichauc\.(\w+)", source)) <= {layer, "errors", *ALLOWED[layer]}
    assert layer == "inputs" or not re.search(r"(?:from|import) (?:pandas|pyarrow)", source)
