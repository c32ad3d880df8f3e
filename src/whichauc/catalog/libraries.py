"""Reads libraries.toml: one entry per library call."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from whichauc.catalog import priors
from whichauc.catalog.areas import BY_NAME
from whichauc.model.definition import Definition, split_signature

_COMMENT_SIGNS = {"Python": "#", "R": "#", "SQL": "--", "Java": "//"}


@dataclass(frozen=True)
class Call:
    library: str
    title: str
    versions: str
    note: str | None
    names: tuple[str, ...]
    call: str
    definition: Definition
    shapes: tuple[str, ...]
    prior: float
    # False for a call with unusual options.
    is_default: bool
    raises_without: frozenset[str]
    template: str
    language: str
    # The code that passes row weights; None if the call takes none.
    weights: str | None

    @property
    def label(self) -> str:
        return f"{self.library} {self.call} ({self.versions})"

    def code(self, weighted: bool, by_fold: bool = False) -> str:
        remark = f"  {_COMMENT_SIGNS[self.language]} for each fold, then the mean" if by_fold else ""
        return self.template.replace("{weights}", (self.weights or "") if weighted else "") + remark


@dataclass(frozen=True)
class Documented:
    """A product whose formula was read, but never run."""

    title: str
    alias: str
    note: str
    definition: str | None = None


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(files("whichauc.catalog").joinpath("libraries.toml").read_text("utf-8"))


@cache
def documented() -> tuple[Documented, ...]:
    return tuple(Documented(**entry) for entry in _data()["documented"])


@cache
def calls() -> tuple[Call, ...]:
    """In the file's order, so a library's first call is its default."""
    return tuple(
        _call(library, entry, word, average)
        for library in _data()["library"]
        for entry in library["calls"]
        for word, average in entry.get("averages", {"": None}).items()
    )


def _call(library: dict[str, Any], entry: dict[str, Any], word: str, average: str | None) -> Call:
    name, settings = split_signature(entry["definition"])
    if average:
        settings["average"] = average
    names = [library["name"], *library.get("aliases", []), entry.get("alias")]
    return Call(
        library=library["name"],
        title=entry.get("title", library["title"]),
        versions=library["versions"],
        note=library.get("note"),
        names=tuple(name.lower() for name in names if name),
        call=entry["call"].replace("{average}", word),
        definition=Definition(**{**BY_NAME[name].definition.__dict__, **settings}),
        shapes=tuple(entry.get("data", ["binary"])),
        prior=library["prior"] * entry.get("prior", 1) * (priors.AVERAGES[average] if average else 1),
        is_default=entry.get("prior", 1) > 0.1,
        raises_without=frozenset(entry.get("raises_without", [])),
        template=entry["code"].replace("{average}", word),
        language=library["language"],
        weights=entry.get("weights"),
    )
