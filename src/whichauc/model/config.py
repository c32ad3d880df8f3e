"""Everything that can change a result: the options of the commands, and the keys of audit.toml."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, field_validator, model_validator

from whichauc.model.base import Frozen
from whichauc.model.claim import Claim, Number, Step
from whichauc.model.definition import Definition
from whichauc.model.metrics import NAMES, PR_AUC, is_known
from whichauc.model.rows import Filters, Zone

POINT_RULES = (
    "threshold",
    "min_precision",
    "min_recall",
    "cost_fp",
    "cost_fn",
    "precision_weight",
    "capacity",
)


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


class DataOptions(Frozen):
    predictions: str | dict[str, str] | None = None
    """The file or query of labels and scores, or one for each model; in audit.toml, relative to that file."""
    database: str | None = Field(default=None, repr=False)
    """Where queries run: a DuckDB or SQLite file, or a SQLAlchemy URL."""
    label: str | None = None
    """The column of true labels, or a pattern such as label_*."""
    score: str | None = None
    """The column of scores, or a pattern such as score_*."""
    weight: str | None = None
    fold: str | None = None
    repeat: str | None = None
    """With fold: the column that tells repeats of a cross-validation apart."""
    group: str | None = None
    """Resample whole groups, such as customers with several rows."""
    positive: str | None = None
    lower_is_positive: bool = False
    where: Filters = ()
    time: str | None = None
    """The column that dates each prediction."""
    timezone: Zone | None = None
    """The zone in which the sources' days begin."""
    model_column: str | None = None
    """In a table with a row per case and model: the column that names the model. `key` names the case."""
    labels_file: str | None = None
    unlisted: Literal["negative", "drop"] | None = None
    """What a case is that has no row in the labels file."""
    unmatched: Literal["ignore"] | None = None
    """Tells a review that the labels file also lists cases which the model was never meant to score."""
    key: str | None = None
    """The column that identifies a case, or several with commas between them."""
    sheet: str | None = None
    encoding: str | None = None
    drop_missing: bool = False
    unscored: Literal["drop"] | FiniteFloat | None = None
    """The score of a row that has none, or "drop" if such rows are rightly left out."""
    copies: Literal["drop", "keep"] | None = None
    """Whether rows that repeat an id, or whose values show them to be copies, are dropped or are cases."""
    ignore: tuple[str, ...] = ()
    """Columns that play no part, whatever they look like."""
    engine: Literal["auto", "memory", "stream", "spark"] = "auto"

    _one_or_more = field_validator("ignore", mode="before")(_as_list)

    @property
    def fallback_score(self) -> float | None:
        return None if self.unscored == "drop" else self.unscored

    @field_validator("key", mode="before")
    @classmethod
    def _joined(cls, given: Any) -> Any:
        return ",".join(map(str, given)) if isinstance(given, list | tuple) else given


class Resampling(Frozen):
    resamples: int = Field(default=2000, ge=100, le=100_000)
    seed: int = Field(default=0, ge=0)
    prevalence: float | None = Field(default=None, gt=0, lt=1)
    """The share of positives in production, for a test set that was rebalanced."""


class PointRule(Frozen):
    """How to choose the operating point. With no rule, the best F-score."""

    threshold: float | None = None
    min_precision: float | None = Field(default=None, ge=0, le=1)
    min_recall: float | None = Field(default=None, ge=0, le=1)
    cost_fp: float | None = Field(default=None, ge=0)
    cost_fn: float | None = Field(default=None, ge=0)
    precision_weight: float | None = Field(default=None, ge=0, le=1)
    """Maximise this share of precision plus the rest of recall."""
    capacity: float | None = Field(default=None, ge=0)
    volume: float | None = Field(default=None, gt=0)
    """How many cases arrive in the period that the capacity covers."""
    beta: float = Field(default=1.0, gt=0, le=1000)

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if (self.cost_fp is None) != (self.cost_fn is None):
            raise ValueError("least cost needs both cost_fp and cost_fn")
        given = [name for name in POINT_RULES if name != "cost_fn" and getattr(self, name) is not None]
        if len(given) > 1:
            raise ValueError(f"choose one rule for the operating point, not {' and '.join(given)}")
        return self


def _limits(given: Any) -> Any:
    """One check, so that a fault gets one message and not one for each form."""
    table = given if isinstance(given, dict) else {PR_AUC: given}
    if not table:
        raise ValueError("it names no metric, so it would check nothing")
    limits = {}
    for metric, limit in table.items():
        if not is_known(metric):
            raise ValueError(f"'{metric}' is none of {NAMES}")
        try:
            limits[metric] = float(str(limit))  # audit.toml keeps the digits of an `f1` as text
        except ValueError:
            limits[metric] = math.nan
        if not 0 <= limits[metric] <= (1e6 if metric == "lift" else 1):
            raise ValueError(f"{limit!r} is not a number from 0 to 1")
    return limits if isinstance(given, dict) else limits[PR_AUC]


Limits = Annotated[float | dict[str, float], BeforeValidator(_limits)]


class Rules(Frozen):
    """Release checks beyond the sources' verdicts."""

    candidate_better: bool = False
    not_worse_by: Limits | None = None
    """Like min_value, a number for the audit's metric or a table by metric."""
    no_worse_in: tuple[str, ...] = ()
    """Columns in each of whose segments no candidate may be worse than the champion."""
    accept_undecided: tuple[str, ...] = ()
    """Segments, as COLUMN=VALUE, that are known to be too small to decide and do not hold the release."""
    min_value: Limits | None = None
    min_positives: int | None = Field(default=None, ge=0)
    min_precision: float | None = Field(default=None, ge=0, le=1)
    min_recall: float | None = Field(default=None, ge=0, le=1)
    sha256: str | None = Field(default=None, pattern="^[0-9a-fA-F]{64}$")
    accept_perfect: bool = False
    """A perfect ranking is real here, and no leak of the labels."""

    _one_or_more = field_validator("no_worse_in", "accept_undecided", mode="before")(_as_list)

    @field_validator("no_worse_in")
    @classmethod
    def _names_a_column(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        if not columns:
            raise ValueError("it names no column, so it would check nothing. Name one, or remove the rule")
        return columns

    @property
    def on_rows(self) -> bool:
        """Whether any rule depends on what the rows hold."""
        return self.model_copy(update={"sha256": None, "accept_perfect": False}) != Rules()

    @property
    def compares(self) -> bool:
        return self.candidate_better or self.not_worse_by is not None or bool(self.no_worse_in)

    @property
    def about_values(self) -> bool:
        return self.compares or self.min_value is not None


class AuditConfig(Frozen):
    format: Literal[1] = 1
    expect: str | None = None
    """The definition that every source should use: a name, a library or a signature."""
    reported: str | None = None
    """A file of displayed numbers."""
    metric: str | None = None
    """The metric of numbers that state none, and which to take from that file when it holds several."""
    run: str | None = None
    """Which run to take from that file, when it holds several."""
    step: Step | None = None
    """The training step that the predictions should come from."""
    tolerance: float | None = Field(default=None, ge=0, le=1)
    """A source this close to the agreed value does not fail the run."""
    by: tuple[str, ...] = ()
    """Columns by whose segments the models are compared."""
    models: tuple[str, ...] = ()
    """Score columns to compare; the first is the champion."""
    data: DataOptions = DataOptions()
    sources: tuple[Claim, ...] = ()
    definitions: dict[str, Definition] = {}
    """Your own definitions, by name."""
    uncertainty: Resampling = Resampling()
    operating_point: PointRule | None = None
    rules: Rules = Rules()

    @property
    def judges_model(self) -> bool:
        """Whether anything is demanded of what the rows hold."""
        point = self.operating_point or PointRule()
        return self.rules.on_rows or (point.min_precision, point.min_recall) != (None, None)

    @property
    def segment_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.rules.no_worse_in, *self.by)))

    _one_or_more = field_validator("by", mode="before")(_as_list)

    @model_validator(mode="before")
    @classmethod
    def _expand_single_values(cls, fields: Any) -> Any:
        """A source with one number may write `value` (and `where`) in place of `numbers`."""
        if not isinstance(fields, dict) or not isinstance(fields.get("sources"), list):
            return fields
        return {**fields, "sources": [_with_numbers(source) for source in fields["sources"]]}

    @model_validator(mode="after")
    def _every_rule_can_run(self) -> Self:
        rules = self.rules
        if len(set(self.models)) < len(self.models):
            raise ValueError("a model is named twice")
        if rules.compares and not (self.models or isinstance(self.data.predictions, dict)):
            raise ValueError("a rule about the candidate needs models = [champion, candidate]")
        for accepted in rules.accept_undecided:
            if not any(accepted.startswith(f"{column}=") for column in rules.no_worse_in):
                raise ValueError(
                    f"write '{accepted}' in accept_undecided as COLUMN=VALUE, for a column of no_worse_in"
                )
        if (rules.min_precision, rules.min_recall) != (None, None) and self.operating_point is None:
            raise ValueError("a rule about precision or recall needs an [operating_point]")
        return self


def _with_numbers(source: Any) -> Any:
    if not isinstance(source, dict) or "value" not in source or "numbers" in source:
        return source
    number = {key: source[key] for key in Number.model_fields if key in source}
    return {**{key: source[key] for key in source if key not in number}, "numbers": [number]}
