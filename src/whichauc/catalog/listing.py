"""The catalogue as plain data, for `whichauc definitions` and the generated docs."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from whichauc.catalog.areas import BY_NAME, NAMED, family, title
from whichauc.catalog.libraries import Call, Documented, calls, canonical, documented, unknown
from whichauc.catalog.slips import SLIPS
from whichauc.catalog.slips.base import MISTAKES, Slip
from whichauc.model.definition import Definition, split_signature

Listing = dict[str, list[dict[str, Any]]]

VARIABLES = (
    "In the code, y, s and w are arrays (for H2O, frames) of labels from 0, scores and weights. Y and S have "
    "a column for each of the k classes. df has the columns label, score and weight, or a score for each "
    "class. Any other name, such as model, is the library's own input."
)


def everything() -> Listing:
    return _listing([named.definition for named in NAMED], calls(), documented(), SLIPS)


def about(text: str) -> Listing:
    """Whatever has this name: a definition or signature, a library, a documented product or a slip."""
    name, settings = split_signature(text)
    key = canonical(name)
    if key in BY_NAME:
        definition = Definition.from_fields({**BY_NAME[key].definition.__dict__, **settings}, text)
        related = [
            call
            for call in calls()
            if family(call.definition) == family(definition) and "binary" in call.shapes
        ]
        products = [
            each
            for each in documented()
            if each.definition and family(Definition.parse(each.definition)) == family(definition)
        ]
        return _listing([definition], related, products, [])
    related = [call for call in calls() if key in call.names]
    products = [each for each in documented() if key in (each.alias, canonical(each.title))]
    slips = [slip for slip in SLIPS if slip.kind == key]
    if not (related or products or slips):
        raise unknown(name, [])
    return _listing(
        dict.fromkeys(family(call.definition).definition for call in related), related, products, slips
    )


def _listing(
    definitions: Iterable[Definition],
    each_call: Iterable[Call],
    products: Iterable[Documented],
    slips: Iterable[Slip],
) -> Listing:
    return {
        "definitions": [
            {**asdict(family(each)), "title": title(each), "definition": each.signature}
            for each in definitions
        ],
        "calls": [
            {
                "library": call.library,
                "title": call.title,
                "call": call.call,
                "versions": call.versions,
                "names": call.names,
                "data": call.shapes,
                "computes": title(call.definition.but(no_positives=None, empty="skip")),
                "definition": call.definition.signature,
                "takes_weights": call.weights is not None,
                "without_positives": _without_positives(call),
                "code": call.code(weighted=False),
                "language": call.language,
                "note": call.note,
            }
            for call in each_call
        ],
        "documented": [asdict(product) for product in products],
        "slips": [
            {"kind": kind, "explanation": MISTAKES[kind].explanation, "fix": MISTAKES[kind].fix}
            for kind in (slip.kind for slip in slips)
        ],
    }


def _without_positives(call: Call) -> str:
    """What the call makes of data, or of a class, without positives."""
    definition = call.definition
    if "positives" in call.raises_without:
        return "error"
    if definition.is_mean and (
        definition.empty == "skip" or (definition.empty, definition.average) == ("count", "support")
    ):
        return "skipped"
    return "NaN" if definition.no_positives is None else f"{definition.no_positives:g}"
