"""What a home-made calculation is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from whichauc.catalog.slips.base import Measure
from whichauc.catalog.trial_rows import Rows
from whichauc.compute.evaluation import Evaluation
from whichauc.model.definition import Definition

STEP = Definition(area="step")
TRAPEZOIDS = tuple(Definition(area="trapezoid", start=start) for start in ("one", "none", "flat"))
AREAS = (STEP, *TRAPEZOIDS, Definition(area="roc", no_negatives="undefined"))


def by_row(*definitions: Definition) -> tuple[Definition, ...]:
    orders = ("file-order", "reverse-order", "negatives-first", "any")
    return tuple(each.but(points="rows", ties=order) for order in orders for each in definitions)


def either_way(*definitions: Definition) -> tuple[Definition, ...]:
    return (*definitions, *by_row(*definitions))


class Fault(NamedTuple):
    kind: str
    explanation: str
    fix: str


@dataclass(frozen=True)
class Departure:
    """One way to depart from a definition: it alters the rows, the definition, or the arithmetic."""

    fault: Fault
    phrase: str
    # The definitions that it can happen to.
    bases: tuple[Definition, ...]
    rows: Callable[[Evaluation], Evaluation] | None = None
    change: Callable[[Definition], Definition] | None = None
    # Gets rows with a positive among them, already in the order in which their ties are broken.
    measure: Measure | None = None
    # True when it cuts through ties, in an order that we cannot know.
    splits_ties: bool = False
    truncated: bool = False
    # Further rows that tell this parameter from its neighbours.
    check: Callable[[], Rows] | None = None
