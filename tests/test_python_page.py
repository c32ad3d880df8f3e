"""The Python blocks of docs/python.md assert what they show."""

import inspect
import re

import pytest
from support import ROOT

import whichauc

PAGE = (ROOT / "docs/python.md").read_text("utf-8")


def test_the_examples_hold_when_run_in_order(monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks, names = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), {}
    assert blocks
    for index, block in enumerate(blocks, 1):
        exec(compile(block, f"block {index} of python.md", "exec"), names)


@pytest.mark.parametrize("name", [name for name in whichauc.__all__ if name != "InputError"])
def test_every_call_is_listed_with_its_own_parameters(name):
    listed = re.search(rf"^\| `{name}\((.*?)\)`", PAGE, re.MULTILINE)
    assert listed
    shown = {each.partition("=")[0] for each in listed[1].split(", ")} - {"**options"}
    assert shown <= set(inspect.signature(getattr(whichauc, name)).parameters)
