"""What a release review adds: uncertainty, model comparison, the operating point and checks."""

from typing import Literal

from pydantic import model_validator

from whichauc.model import upgrade
from whichauc.model.base import Frozen
from whichauc.model.findings import Calculation

Signal = Literal["ranks", "guessing", "backwards"]
# Why something could not be measured or decided.
Obstacle = Literal["no_positives", "no_negatives", "undefined", "few_positives", "few_negatives"]
PointKind = Literal[
    "f_beta", "threshold", "min_precision", "min_recall", "cost", "precision_weight", "capacity"
]
CheckKind = Literal[
    "value_defined",
    "cross_check",
    "all_read",
    "scores_rank",
    "all_scored",
    "cases_once",
    "other_reading",
    "no_leak",
    "sha256",
    "min_positives",
    "min_value",
    "candidate_better",
    "not_worse_by",
    "no_worse_in",
    "operating_point",
    "min_precision",
    "min_recall",
]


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
    signal: Signal | None = None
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
    cutoff: str | None = None
    """The threshold to show: the shortest number that flags exactly these rows, or the one that was given."""

    _upgrade = model_validator(mode="before")(upgrade.point)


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
    kind: PointKind
    target: float | None = None
    """The number that the rule of this kind was given; null for f_beta and cost."""
    cost_fp: float | None = None
    cost_fn: float | None = None
    model: str | None = None
    """Whose scores these are, when the settings name models."""

    _upgrade = model_validator(mode="before")(upgrade.operating_point)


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
    choice: OperatingPoint | None = None
    """The same point, with its rule and whether this model meets it."""
    decimals: int = 3
    """As many as its interval supports."""
    signal: Signal | None = None
    value_at_production_prevalence: float | None = None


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


class SegmentDifference(Frozen):
    """A candidate minus the champion. The intervals hold for all segments and candidates at once."""

    name: str
    value: float | None
    low: float | None = None
    high: float | None = None
    verdict: Literal["better", "worse", "cannot_tell", "undecided"]
    tie_neutral: tuple[float, float, float] | None = None
    """The difference, low and high by the exact integral, if scores are tied. Worse by either is worse."""


class Segment(Frozen):
    """The rows that share a value in one column."""

    column: str
    name: str | None
    """Null for the rows whose cell is empty."""
    rows: int
    positives: int
    """Those that count: with weight, and once for each group."""
    values: dict[str, float | None]
    """By model."""
    differences: tuple[SegmentDifference, ...]
    obstacle: Obstacle | None = None
    """Why it is undecided."""


class Reversal(Frozen):
    """A candidate that is behind on the whole but not within a column's segments, or the same for ahead."""

    column: str
    name: str
    whole: float
    """Its difference from the champion on all rows."""
    within: float
    """The mean of its differences in the segments, by their positives."""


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
    obstacle: Obstacle | None = None
    """The same as a fact."""
    segments: tuple[Segment, ...] = ()
    """Worst first, and the undecided ones last."""
    segment_positives: int | None = None
    """The positives, and the negatives, that a segment needs to be decided."""
    reversals: tuple[Reversal, ...] = ()

    @property
    def candidate(self) -> ModelRow:
        """The one that a review is about: of several, the one with the highest value."""
        return min(self.models[1:], key=lambda model: (model.rank, model.name))


class Check(Frozen):
    name: str
    passed: bool
    detail: str
    kind: CheckKind
    """A key of [rules], or a condition of every review."""
    metric: str | None = None
    """Of a rule that is a table by metric."""
    model: str | None = None
    source: str | None = None
    column: str | None = None
    """The column of the segments, or of the ids that were counted once."""
    segment: str | None = None
    value: float | None = None
    """What was found. Between models: the candidate minus the champion; on all rows, at its lowest."""
    limit: float | None = None
    """What the rule asks for; of a cross-check, scikit-learn's value."""
    missed_by: float | None = None
    obstacle: Obstacle | None = None
    """Why the rule could not be evaluated, in which case it has not passed."""
    undecided: bool = False
    """True for a check that neither passed nor failed, which gives exit code 3."""
    items: tuple[str, ...] = ()
    """The hash that was found, what was not read, or the classes or folds that cannot be measured."""
    if_so: str | None = None
    """For another reading of the file: what adopts it, under [data] in audit.toml."""
    if_not: str | None = None
    """The line of audit.toml that dismisses the doubt."""

    _upgrade = model_validator(mode="before")(upgrade.check)

    @property
    def fails(self) -> bool:
        return not self.passed and not self.undecided
