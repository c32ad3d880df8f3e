"""What a slip is made of."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from whichauc.catalog.trial_rows import Rows
from whichauc.compute.evaluate import Measure
from whichauc.compute.evaluation import Covariate, Detail, Evaluation
from whichauc.model.definition import Definition
from whichauc.text import read_toml

# The prior of a variant that is much less likely than its slip's usual ones.
SELDOM = 0.1
_DETAIL = ("cells", "scores", "rows")


class Mistake(NamedTuple):
    explanation: str
    fix: str
    weight: float = 0.0


MISTAKES = {kind: Mistake(**fields) for kind, fields in read_toml("catalog/mistakes.toml").items()}


class Absent(Exception):
    """The column or segment that a variant needs is not among these rows."""


@dataclass(frozen=True)
class Code:
    """A variant in plain Python, on the numpy arrays y (true or false), s and w.

    `lines` may set those anew, and `fold`, by which pandas then groups the rows. `value` takes the place
    of the definition's area. In both, {part} is that area on the rows `part`;
    {weights} passes w if it counts; {rows} is the DataFrame and {column} one of its columns.
    """

    lines: str = ""
    value: str | None = None
    # None for the column that --fold names.
    column: str | None = None
    # Numbers and labels come as arrays, groups and times as a Series.
    holds: Literal["numbers", "labels", "groups", "times"] | None = None


@dataclass(frozen=True)
class Variant:
    """One way to make a slip: it alters the rows, the definition, or how they become a number."""

    # Tells it from the slip's other variants. Programs store it, so it never changes.
    key: str
    phrase: str
    rows: Callable[[Evaluation], Evaluation] | None = None
    change: Callable[[Definition], Definition] | None = None
    measure: Measure | None = None
    truncated: bool = False
    # Relative to the slip's other variants.
    prior: float = 1.0
    # None when it takes more than a few lines, so that a script has to call whichauc.
    code: Code | None = None
    # Its slip's.
    kind: str = ""
    # For `identify`: the definitions that it can happen to; whether it cuts through ties, in an order that we
    # cannot know; and further rows that tell its parameter from its neighbours.
    bases: tuple[Definition, ...] = ()
    splits_ties: bool = False
    check: Callable[[], Rows] | None = None

    @property
    def facts(self) -> dict[str, Any]:
        """As results hold it."""
        explanation, fix, _ = MISTAKES[self.kind]
        return {"slip": self.phrase, "slip_kind": self.kind, "slip_explanation": explanation, "slip_fix": fix}

    def changed(self, base: Definition) -> Definition:
        return self.change(base) if self.change else base


@dataclass(frozen=True)
class Slip:
    kind: str
    # May raise NotTried, after yielding the variants that it can offer.
    ways: Callable[[Evaluation], Iterable[Variant]]
    # The definitions that it can happen to.
    applies: Callable[[Definition], bool] = lambda definition: True
    # The least of the file that it needs.
    needs: Detail = "cells"
    binary_only: bool = True
    # True when the number is no longer the definition's area, so its libraries do not apply.
    replaces_area: bool = False
    # True when it is a mistake even where a library makes it unasked, and so gives the same value.
    outranks_libraries: bool = False
    # True when it ranks all the rows anew, several times over.
    is_slow: bool = False

    def variants(self, data: Evaluation) -> Iterator[Variant]:
        return (replace(each, kind=self.kind) for each in self.ways(data))

    def has_enough(self, data: Evaluation) -> bool:
        return _DETAIL.index(data.detail) >= _DETAIL.index(self.needs)


def is_plain(definition: Definition) -> bool:
    """Step or the usual trapezoid, as scikit-learn computes them."""
    usual = (definition.area, definition.start) in (("step", None), ("trapezoid", "one"))
    untouched = (definition.points, definition.dtype, definition.result) == ("scores", "float64", "float64")
    return usual and untouched and definition.folds == "pooled"


def is_exact(definition: Definition) -> bool:
    """On all rows, and on the scores as they stand."""
    return definition.bins is None and (definition.dtype, definition.folds) == ("float64", "pooled")


def is_plain_step(definition: Definition) -> bool:
    return is_plain(definition) and definition.area == "step" and definition.average in ("binary", "macro")


def column(data: Evaluation, name: str) -> Covariate:
    """A selection of another model lacks that model's column."""
    for other in data.others():
        if other.name == name:
            return other
    raise Absent
