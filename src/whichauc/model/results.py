"""The JSON document of each command."""

from typing import Annotated, Literal

from pydantic import Field

from whichauc.model.base import Document, Frozen
from whichauc.model.diff import DiffResult
from whichauc.model.findings import Gap, OtherRun, Source, ValueEntry
from whichauc.model.identify import IdentifyResult
from whichauc.model.record import Record
from whichauc.model.review import Check, Comparison, OperatingPoint, PartValue, Point, Uncertainty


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


class Evaluated(Document):
    """A result about one file of predictions."""

    record: Record


class AuditResult(Evaluated):
    command: Literal["audit"] = "audit"
    exit_code: Literal[0, 1, 3]
    headline: ValueEntry
    """The number to quote: by the declared definition, or else step."""
    headline_declared: bool
    on_probe: bool
    """True when the rows are the probe's, which say nothing about any model."""
    sources: tuple[Source, ...]
    gaps: tuple[Gap, ...]
    uncertainty: Uncertainty
    checks: tuple[Check, ...]
    """The release rules; each source's own check is its verdict."""
    comparison: Comparison | None
    operating_point: OperatingPoint | None
    """With several models, the last candidate's."""
    classes: tuple[PartValue, ...]
    values: tuple[ValueEntry, ...]
    examples: tuple[ExampleResult, ...]
    curves: tuple[Curve, ...]
    """The evaluation's own first; with several classes, the pooled curve and then the classes'."""
    model_curves: tuple[Curve, ...]
    outlines: Outlines | None
    tolerance: float | None = None
    fingerprint: str | None = None
    """The SHA-256 to pin with the rule sha256. It covers a labels file too."""
    same_model: bool = False
    """True only when it is established that every source scored these very predictions."""
    other_runs: tuple[OtherRun, ...] = ()
    set_aside: tuple[str, ...] = ()
    """Sources whose names state a metric that whichauc lacks."""
    unread: tuple[str, ...] = ()
    """Whatever in the reported file could be a number to audit, and was not read."""


class ValuesResult(Evaluated):
    command: Literal["values"] = "values"
    values: tuple[ValueEntry, ...]
    classes: tuple[PartValue, ...]
    not_tried: tuple[str, ...]
    curves: tuple[Curve, ...]
    outlines: Outlines | None


class CompareResult(Evaluated, Comparison):
    command: Literal["compare"] = "compare"
    model_curves: tuple[Curve, ...]
    """The champion's and the best candidates'."""


class ThresholdsResult(Evaluated, OperatingPoint):
    command: Literal["thresholds"] = "thresholds"
    table: tuple[Point, ...]
    thresholds: int
    """How many there are; the table holds an even selection when that is more than its length."""
    curves: tuple[Curve, ...]


AnyResult = AuditResult | ValuesResult | CompareResult | ThresholdsResult
Result = Annotated[AnyResult | DiffResult | IdentifyResult, Field(discriminator="command")]
