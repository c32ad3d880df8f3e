"""What a release review adds: uncertainty, model comparison, the operating point and checks."""

from typing import Literal

from whichauc.model.base import Frozen
from whichauc.model.findings import Calculation


class Interval(Frozen):
    """A 95% percentile interval from a bootstrap stratified by label."""

    low: float
    high: float
    resamples: int
    seed: int
    unit: Literal["rows", "groups"]
    approximate: bool
    """True when neighbouring scores or random bundles of rows were resampled together, to save time."""


class PartValue(Frozen):
    """One class, fold or repeat."""

    name: str
    rows: int
    positives: int
    value: float | None


class Folds(Frozen):
    pooled: float | None
    mean: float | None
    spread: float | None
    """The standard deviation across folds."""
    folds: tuple[PartValue, ...]
    repeats: tuple[PartValue, ...] = ()
    """Each repeat's mean over its folds."""
    repeat_spread: float | None = None


class Uncertainty(Frozen):
    interval: Interval | None
    reason: str | None = None
    """Why there is no interval."""
    decimals: int
    """As many as the interval supports."""
    baseline: float
    """What guessing scores: the prevalence, weighted if the definition is; 0.5 for ROC AUC."""
    signal: Literal["ranks", "guessing", "backwards"] | None = None
    """Whether the scores rank better than guessing, no better, or clearly worse; null if too few to say."""
    without_top_positive: float | None = None
    rests_on_top_positive: bool = False
    definition_gap: float | None = None
    """The trapezoid minus step."""
    definition_gap_ratio: float | None = None
    """Its size over the interval's half-width."""
    folds: Folds | None = None
    production_prevalence: float | None = None
    value_at_production_prevalence: float | None = None


class Point(Frozen):
    """The confusion matrix when scores at or beyond the threshold are flagged. Weights count, if given."""

    threshold: float | None
    """Null when nothing is flagged."""
    tp: float
    fp: float
    tn: float
    fn: float
    precision: float | None
    recall: float | None
    f_beta: float | None
    accuracy: float
    specificity: float | None


class OperatingPoint(Frozen):
    rule: str
    """How the point was chosen, in words."""
    met: bool
    """False when no threshold satisfies the rule; `selected` then comes closest."""
    beta: float
    selected: Point
    next_larger: Point | None = None
    """Under a capacity that cannot be filled exactly: the smallest selection above it."""
    scale: float = 1.0
    """Counts times this are counts per stated volume."""
    capacity: float | None = None
    volume: float | None = None
    cost: float | None = None
    weighted: bool
    notes: tuple[str, ...] = ()


class ModelRow(Frozen):
    name: str
    rank: int
    value: float | None
    low: float | None
    high: float | None
    step: float | None
    trapezoid: float | None
    unweighted_step: float | None
    lift: float | None
    """The value over what guessing scores."""
    best: Point | None = None
    """At the best F-score; null with several classes."""
    operating_point: Point | None = None
    """Under the audit's rule, if it has one."""


class Difference(Frozen):
    """A candidate minus the champion. The interval allows for the number of candidates."""

    name: str
    value: float | None
    low: float | None
    high: float | None
    verdict: Literal["better", "worse", "cannot_tell"]
    tie_neutral: tuple[float, float, float] | None = None
    """The difference, low and high by the exact integral, which gains nothing from broken ties."""
    only_ties: bool = False
    """True when the definition sees a difference and the exact integral does not."""
    positives_needed: int | None = None


class Comparison(Frozen):
    calculation: Calculation
    champion: str
    models: tuple[ModelRow, ...]
    """In the order given, so the champion is first."""
    differences: tuple[Difference, ...]
    winners: dict[str, str]
    """The top model under each main definition."""
    ranking_depends_on_definition: bool
    baseline: float
    resamples: int
    seed: int
    approximate: bool
    reason: str | None = None
    """Why no difference can be told."""


class Check(Frozen):
    name: str
    passed: bool
    detail: str
