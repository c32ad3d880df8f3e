"""The numbers behind the charts, thinned to what a pixel shows, so that a saved result draws again."""

from whichauc.model.base import Frozen


class Curve(Frozen):
    """Raw operating points, strictest first, as parallel columns."""

    name: str
    threshold: tuple[float, ...]
    tp: tuple[float, ...]
    fp: tuple[float, ...]
    positives: float
    negatives: float
    thinned: bool
    cutoff: tuple[str, ...] = ()
    """Each threshold as the shortest number that flags exactly its rows; not for single classes."""


class Outline(Frozen):
    definition: str
    title: str
    value: float
    heights: tuple[float, ...]
    sources: tuple[str, ...] = ()


class Outlines(Frozen):
    """The shapes whose areas the definitions measure, over shared recalls."""

    recall: tuple[float, ...]
    areas: tuple[Outline, ...]


class ExampleResult(Frozen):
    """A built-in evaluation under the audit's definitions."""

    name: str
    about: str
    labels: tuple[int, ...]
    scores: tuple[float, ...]
    values: dict[str, float | None]
    """By the signature that the definition has on the user's data."""
