"""From what a user wrote (a short name, a library, a signature) to one definition."""

from collections.abc import Mapping
from difflib import get_close_matches

from whichauc.catalog.areas import BY_NAME
from whichauc.catalog.libraries import calls, documented
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.definition import Definition, split_signature

_SYNONYMS = {"ap": "step", "average-precision": "step", "trapezoidal": "trapezoid", "roc-auc": "roc"}


def canonical(name: str) -> str:
    plain = "-".join(name.lower().replace("_", " ").split())
    return _SYNONYMS.get(plain, plain)


def resolve(text: str, data: Evaluation, custom: Mapping[str, Definition]) -> Definition:
    """A name fixes only what it names: weights follow the data, and several classes get a plain mean."""
    name, settings = split_signature(text)
    base, weighted = _base(name, data, custom)
    fields = {**base.__dict__, "weights": False}
    if base.average == "binary" and data.shape != "binary":
        fields["average"] = "macro"
    definition = Definition.from_fields({**fields, **settings}, text)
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
        and data.shape == "binary",
        f"is for binary data, but these are {data.shape}": definition.average == "binary"
        and data.shape != "binary",
        "compares pairs of classes, which needs multiclass data": definition.average.startswith("pairs")
        and data.shape != "multiclass",
    }
    for problem, applies in problems.items():
        if applies:
            raise InputError(f"Definition '{text}' {problem}.")
