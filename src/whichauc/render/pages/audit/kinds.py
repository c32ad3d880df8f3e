"""The table of the kinds of finding, from kinds.toml."""

import json
import re
import shlex
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template

from whichauc.render.blocks import Tone


@dataclass(frozen=True)
class Kind:
    name: str
    tone: Tone
    label: str
    headline: Sequence[str]
    reason: str = ""
    why: Sequence[str] = ()
    breach: bool = False
    minor: bool = False
    incomparable: bool = False
    explanation: str = ""
    action: str = ""
    command: str = ""
    matters: str = ""


_TABLE = tomllib.loads((files(__package__) / "kinds.toml").read_text(encoding="utf-8"))
KINDS = {name: Kind(name, **fields) for name, fields in _TABLE.items()}


def filled(template: str, **values: object) -> str:
    """As plain text, which each painter escapes in its own way."""
    return re.sub(" {2,}", " ", _compiled(template).render(values)).strip(" ")


@cache
def _compiled(template: str) -> Template:
    environment = Environment(undefined=StrictUndefined)
    environment.filters.update(
        in_shell=shlex.quote, in_toml=lambda text: json.dumps(text, ensure_ascii=False)
    )
    return environment.from_string(template.replace("\n", " "))
