"""What `diff` found between two exports."""

from typing import Literal

from whichauc.model.base import Document, Frozen
from whichauc.model.findings import Calculation, GapStep, Source
from whichauc.model.record import Record
from whichauc.model.rows import RowRule

# Folds and the rows' order are kinds only under a definition that depends on them.
Kind = Literal["only_first", "only_second", "duplicates", "labels", "scores", "weights", "folds", "order"]

# Of two sets that share no case.
Shift = Literal["prevalence", "mix", "ranking"]
Which = Literal["first", "second"]
SIDES: tuple[Which, Which] = ("first", "second")
How = Literal[
    "rounded",
    "truncated",
    "digits",
    "precision",
    "default",
    "clipped",
    "multiplied",
    "offset",
    "linear",
    "complement",
    "logit",
    "sigmoid",
    "log",
    "exp",
    "power",
    "odds",
    "monotone",
    "reversed",
    "shifted",
    "shuffled",
    "slight",
    "other_model",
    "irregular",
]


class Pattern(Frozen):
    """What some of the differing rows have in common, beyond reasonable chance."""

    rule: RowRule
    side: Which
    """The file whose columns the rule reads."""
    description: str
    rows: int
    """The differing rows that it selects, and that no earlier pattern does."""
    coverage: float
    """Those as a share of all the differing rows."""
    among: int
    """The rows that it selects and that could have differed."""
    chance: float
    """At most this often would randomly chosen rows show as strong a pattern, under any rule tried."""


class Change(Frozen):
    """One way in which scores, weights or labels changed."""

    how: How | Literal["to_negative", "to_positive"]
    rows: int
    description: str
    side: Which = "second"
    """The file that holds the altered values, as far as the change has a direction."""
    amounts: tuple[float, ...] = ()
    """Its decimals, bits, value, factor, offset, power, shift in rows or rank correlation."""
    everywhere: bool = False
    """True when it holds for all the matched rows."""
    patterns: tuple[Pattern, ...] = ()


class Correction(Frozen):
    """A usual fault in how one side was put together, and that side's value without it."""

    cause: Literal["sampled_negatives", "late_labels"]
    side: Which
    amount: float
    """The share of the negatives that was kept, or the last days whose labels are incomplete."""
    value: float
    is_certain: bool
    """False when the rows only look as if that had happened."""


class DiffStep(Frozen):
    kind: Kind | Shift
    rows: int
    effect: float | None
    """Its share of second minus first, averaged over all orders; null when either value is undefined."""
    pattern: str | None = None
    """What the rows have in common, as a sentence; null when nothing does beyond chance."""
    positives: int | None = None
    """For rows that are missing or repeated: how many of them are positive."""
    rows_in_first: int | None = None
    """For duplicates: how many of the surplus rows are the first file's."""
    patterns: tuple[Pattern, ...] = ()
    """For scores and weights, each change has its own."""
    changes: tuple[Change, ...] = ()
    low: float | None = None
    high: float | None = None
    """For sets that share no case: a 98% interval of the effect, from both samples."""
    rule: RowRule | None = None
    """The segment or the days in which the ranking changed, or that only one of two such sets has."""
    correction: Correction | None = None

    @property
    def is_beyond_luck(self) -> bool:
        return (self.low or 0) * (self.high or 0) > 0


class SegmentChange(Frozen):
    """The rows that share a value, or a range of values, in two sets that share no case."""

    column: str
    rule: RowRule
    description: str
    rows: tuple[int, int]
    positives: tuple[int, int]
    values: tuple[float | None, float | None]
    change: float | None
    """The second's value minus the first's at the second's prevalence and mix; null on too few positives."""
    low: float | None = None
    high: float | None = None


class Export(Frozen):
    name: str
    """The file's name, made distinct from the other's."""
    record: Record
    value: float | None
    key: tuple[str, ...] = ()
    days: tuple[str, str] | None = None
    """Without a key: its first and last day."""
    source: Source | None = None
    """What gives the number that this side displays, if one was given."""
    walk: tuple[GapStep, ...] = ()
    """From the first's displayed number to its value, or from the second's value to its displayed number."""


class Imbalance(Frozen):
    """Days or a segment of which the files hold different amounts."""

    rule: RowRule
    description: str
    rows: tuple[int, int]
    positives: tuple[int, int]


class DiffResult(Document):
    command: Literal["diff"] = "diff"
    exit_code: Literal[0, 1]
    first: Export
    second: Export
    calculation: Calculation
    """Behind both values and every effect."""
    matched_by: Literal["key", "position", "values"] | None
    """Null when the rows could not be matched, so that the files were taken for two samples."""
    matched: int
    """The rows that both files hold."""
    steps: tuple[DiffStep, ...]
    """The largest effect first."""
    imbalances: tuple[Imbalance, ...] = ()
    """Like the next six, only when the rows could not be matched."""
    model_change: Literal["worse", "better", "cannot_tell"] | None = None
    doubt: Literal["missing_labels"] | None = None
    """Why a fall is not put down to the model."""
    like_for_like: float | None = None
    """The first file's value at the second's prevalence and mix."""
    positives_needed: int | None = None
    """On each side, to tell whether the model changed."""
    columns: tuple[str, ...] = ()
    """Those by which the mix was compared."""
    segments: tuple[SegmentChange, ...] = ()
    """Worst first."""
    noise: float | None = None
    """Half the width of a 95% sampling interval: the first value's, or for two samples their gap's."""
    tolerance: float | None = None
    notes: tuple[str, ...] = ()
