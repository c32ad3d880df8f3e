"""The definitions that have a short name, and how to say any definition in words."""

from dataclasses import dataclass

from whichauc.model.definition import Definition
from whichauc.text import read_toml

NOTATION = (
    "Rows are sorted by falling score. Point i has T_i true and F_i false positives, precision p_i and "
    "recall r_i; P is all positives; the envelope e_i is the best precision at point i or later."
)


@dataclass(frozen=True)
class Named:
    name: str
    definition: Definition
    title: str
    plain: str
    formula: str
    source: str
    prior: float = 0


NAMED = tuple(
    Named(name, Definition(**{"area": name, **fields.pop("settings", {})}), **fields)
    for name, fields in read_toml("catalog/areas.toml").items()
)
BY_NAME = {named.name: named for named in NAMED}
_BY_RULE = {(named.definition.area, named.definition.start): named for named in NAMED}

_WORDS = {
    "ties": {
        "file-order": "ties in file order",
        "negatives-first": "negatives first in ties",
        "reverse-order": "ties in reverse file order",
        "any": "ties in any order",
    },
    "points": {
        "grid": "on {bins:,} thresholds",
        "inclusive-grid": "on {bins:,} inclusive thresholds",
        "every-nth": "thinned to about {bins:,} points",
        "partitioned": "thinned to about {bins:,} points over partitions",
        "histogram": "on {bins:,} merged bins",
    },
    "dtype": {name: f"in {name}" for name in ("float32", "float16", "bfloat16")},
    "squash": {
        "sigmoid": "after a sigmoid",
        "double-sigmoid": "after two sigmoids",
        "if-outside": "after a sigmoid or softmax if outside 0 to 1",
    },
    "folds": {
        "mean": "mean over folds",
        "by-size": "mean over folds by size",
        "by-weight": "mean over folds by weight",
    },
    "average": {
        "macro": "plain mean over classes",
        "micro": "classes pooled",
        "support": "mean over classes by support",
        "samples": "mean over rows",
        "pairs": "one against one",
        "pairs-support": "one against one by support",
    },
}


def family(definition: Definition) -> Named:
    return _BY_RULE[definition.area, definition.start]


def title(definition: Definition) -> str:
    return ", ".join([family(definition).title, *modifiers(definition)])


def modifiers(definition: Definition) -> list[str]:
    """What sets a definition apart from its family's plain form, such as "with row weights"."""
    on_grid = definition.points.endswith("grid")
    words = [
        phrases[getattr(definition, name)].format(bins=definition.bins)
        for name, phrases in _WORDS.items()
        if getattr(definition, name) in phrases and not (on_grid and getattr(definition, name) == "float32")
    ]
    placeholder = "NaN" if definition.no_positives is None else f"{definition.no_positives:g}"
    optional = {
        f"up to a false-positive rate of {definition.max_fpr}": definition.max_fpr,
        f"top {definition.top_k} rows": definition.top_k,
        "near-ties joined": definition.near_ties,
        f"scores rounded to {definition.decimals} decimals": definition.decimals is not None,
        "with row weights": definition.weights,
        f"{placeholder} where there are no positives": definition.no_positives is not None
        or definition.empty != "skip",
    }
    return words + [phrase for phrase, applies in optional.items() if applies]
