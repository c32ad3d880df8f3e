"""What a home-made calculation is made of."""

from collections.abc import Callable
from typing import Any

from whichauc.catalog.slips.base import Variant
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


def homemade(
    kind: str,
    phrase: str,
    bases: tuple[Definition, ...],
    rows: Callable[[Evaluation], Evaluation] | None = None,
    **how: Any,
) -> Variant:
    """Its `measure` gets rows with a positive among them, in the order in which their ties are broken."""
    return Variant("", phrase, rows, kind=kind, bases=bases, **how)
