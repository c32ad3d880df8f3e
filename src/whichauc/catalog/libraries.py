"""The library calls of libraries.toml, and from what a user wrote to one definition."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any

from whichauc.catalog import priors
from whichauc.catalog.areas import BY_NAME, of_metric, usual_threshold
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.definition import Definition, split_signature
from whichauc.model.metrics import is_known
from whichauc.text import read_toml

_COMMENT_SIGNS = {"Python": "#", "R": "#", "SQL": "--", "Java": "//"}
_SYNONYMS = {"ap": "step", "average-precision": "step", "trapezoidal": "trapezoid", "roc-auc": "roc"}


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
    return read_toml("catalog/libraries.toml")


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


def canonical(name: str) -> str:
    plain = "-".join(name.lower().replace("_", " ").split())
    return _SYNONYMS.get(plain, plain)


def resolve(
    text: str, data: Evaluation, custom: Mapping[str, Definition], threshold: float | None = None
) -> Definition:
    """A name fixes only what it names: weights follow the data, and several classes get a plain mean."""
    name, settings = split_signature(text)
    base, weighted = _base(name, data, custom)
    fields = {**base.__dict__, "weights": False}
    if base.average == "binary" and data.shape != "binary":
        fields["average"] = "macro"
    definition = Definition.from_fields({**fields, **settings}, text)
    if definition.is_at_cut and definition.threshold is None and data.shape != "multiclass":
        definition = definition.but(threshold=usual_threshold(data) if threshold is None else threshold)
    if "weights" not in settings:
        definition = definition.but(weights=weighted)
    _require_suitable(definition, data, text)
    return definition


def _base(name: str, data: Evaluation, custom: Mapping[str, Definition]) -> tuple[Definition, bool]:
    has_weights, key = data.weights is not None, canonical(name)
    if name in custom:
        own = custom[name]
        return own, own.weights if "weights" in own.model_fields_set else has_weights
    if key in BY_NAME:
        return BY_NAME[key].definition, has_weights
    if is_known(metric := key.replace("-", "_")):
        return of_metric(metric, data), has_weights
    named = [call for call in calls() if key in call.names]
    for call in named:
        if data.shape in call.shapes:
            return call.definition, has_weights and call.weights is not None
    if named:
        raise InputError(f"The catalogue has no {named[0].title} call for {data.shape} data.")
    raise unknown(name, list(custom))


def unknown(name: str, custom: list[str]) -> InputError:
    key = canonical(name)
    for product in documented():
        if key in (product.alias, canonical(product.title)):
            advice = f" Declare '{product.definition}' instead." if product.definition else ""
            return InputError(f"{product.title} is documented, not run. {product.note}{advice}")
    known = [*custom, *BY_NAME, *(alias for call in calls() for alias in call.names)]
    close = get_close_matches(key, known, 1)
    guess = f" Did you mean '{close[0]}'?" if close else ""
    return InputError(f"Unknown definition '{name}'.{guess} 'whichauc definitions' lists them.")


def _require_suitable(definition: Definition, data: Evaluation, text: str) -> None:
    problems = {
        "uses row weights: name their column with --weight": definition.weights and data.weights is None,
        "averages over folds: name their column with --fold": definition.folds != "pooled"
        and data.folds is None,
        "averages over classes, but the data are binary": definition.average != "binary"
        and data.shape == "binary"
        and not (definition.is_at_cut and definition.average != "samples"),
        f"is for binary data, but these are {data.shape}": definition.average == "binary"
        and data.shape != "binary",
        "compares pairs of classes, which needs multiclass data": definition.average.startswith("pairs")
        and data.shape != "multiclass",
    }
    for problem, applies in problems.items():
        if applies:
            raise InputError(f"Definition '{text}' {problem}.")
