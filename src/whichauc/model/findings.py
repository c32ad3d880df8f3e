"""What an audit found out about each source."""

from typing import Literal

from whichauc.model.base import Frozen
from whichauc.model.rows import RowRule

Verdict = Literal[
    "confirmed", "matched", "agrees", "contradicted", "slip", "other_rows", "unexplained", "tentative"
]
# Evidence to ask the other side for. "probe_segments" is a number for each part of the probe.
Evidence = Literal[
    "row_count",
    "digits",
    "series",
    "export",
    "code",
    "probe",
    "probe_segments",
    "history",
    "other_days",
    "every_round",
    "threshold",
]


class Calculation(Frozen):
    definition: str
    """The full signature, which parses back."""
    name: str
    """The shortest text for --expect that gives this definition on these data."""
    title: str
    plain: str
    """What it does, in one sentence without jargon."""
    is_roc: bool
    metric: str = "pr_auc"
    threshold: float | None = None
    """For a metric at a cut, in the unit of the file's scores."""
    libraries: tuple[str, ...] = ()
    """Every library call that computes it."""
    tools: tuple[str, ...] = ()
    """The same as short names, each once."""
    code: str | None = None
    """A line that reproduces it: y, s and w are labels, scores and weights."""
    language: str | None = None
    """That of `code`: Python, R, SQL or Java."""


class ValueEntry(Calculation):
    value: float | None
    band: tuple[float, float] | None = None
    """The range of a result that depends on row order or partitions."""
    placeholder: bool = False
    """True when the value is undefined, and this is only what the libraries print."""
    reason: str | None = None
    """Why the value is undefined or a placeholder, or how an empty class or fold was treated."""
    main: bool = True


class ChosenRows(Frozen):
    """A row rule, and what it selects in this file."""

    rule: RowRule
    description: str
    count: int
    """For a series, the rows of its last point."""
    sql: str
    agreed: tuple[float | None, ...] = ()
    """On a story that is told: what the agreed definition gives on these rows, for each number."""
    right_script: str | None = None
    """Python that prints `agreed`."""
    right_sql: str | None = None
    """A query that gives `agreed`, where SQL can express it."""


class Match(Calculation):
    slip: str | None = None
    """The mistake, which the definition then was applied to."""
    slip_id: str | None = None
    """Its name for programs, which stays the same in later releases."""
    slip_kind: str | None = None
    slip_explanation: str | None = None
    slip_fix: str | None = None
    values: tuple[float | None, ...]
    """One for each number of the source."""
    bands: tuple[tuple[float, float] | None, ...]
    placeholder: bool = False
    reason: str | None = None
    common: bool = False
    """Step, the trapezoid or a library's default."""
    group: int = 0
    """Matches with the same group are equal on these rows."""
    rows: ChosenRows | None = None
    """Null for all the rows that the source's numbers name."""
    step: int | None = None
    """The training step, as the history's file counts it."""
    script: str | None = None
    """On the leading match: Python that, run in the predictions' folder, prints `values`."""


class FigureBeside(Frozen):
    """A figure shown beside a number, such as the count of rows."""

    name: str
    text: str
    in_file: float | None
    """The same figure on the rows that the number names, under no rule."""
    agrees: bool | None
    """With `in_file`; null when it cannot be worked out."""
    fits: bool | None = None
    """Whether the leading story gives it."""


class Shown(Frozen):
    text: str
    metric: str = "pr_auc"
    value: float | None
    decimals: int | None
    """Of the number as a fraction: 79.2% has three."""
    where: dict[str, str] = {}
    note: str | None = None
    at: str | None = None
    """The stamp of a point in a series."""
    beside: tuple[FigureBeside, ...] = ()
    fits: bool | None = None
    """Whether the leading story gives this number; null when there is none."""
    agreed: float | None = None
    """What it should be: the declared definition, or else the headline's, on the rows that it names."""
    noise: float | None = None
    """Half the width of a 95% interval, if it names rows or another metric and is not `agreed`."""
    outside: bool = False
    """True for a point whose window holds none of the file's rows, which is not judged."""
    unsure_zeros: bool = False
    """True when the fit rests on zeros that a display may have dropped or added."""


class Stretch(Frozen):
    """Some of a source's numbers, and what gives them."""

    indices: tuple[int, ...]
    """Into the source's numbers, from 0."""
    match: Match | None
    """Null when nothing does. Its values are for all the source's numbers."""


class Training(Frozen):
    """A source's history, and where these predictions lie in it. Steps are as its file counts them."""

    steps: tuple[int, ...]
    values: tuple[float | None, ...]
    """Thinned when there are many, keeping the steps that are named below."""
    best: int
    last: int
    judged: int
    """The step whose value is the source's number."""
    matching: int | None
    """The step that these predictions belong to, if that is beyond reasonable chance."""
    possible: int | None = None
    """Otherwise, a step that the likeliest definition gives, which could well be luck."""
    overwritten: bool = False
    """True when another value was logged at the matching step later, which is the one displayed."""
    was_named: bool = False
    """True when `judged` is the step that the user named."""
    by_position: bool = False
    """True when the steps are only positions in a list of values, and not the training's rounds."""

    @property
    def shown(self) -> int:
        """The step that people see: the last, unless one was named."""
        return self.judged if self.was_named else self.last

    def value_at(self, step: int) -> float | None:
        return self.values[self.steps.index(step)]


class OtherRun(Frozen):
    """A run of the same store that these predictions do not come from."""

    name: str
    last: float | None


class OddOneOut(Frozen):
    index: int
    """Into the source's numbers, from 0."""
    match: Match
    """What fits all the others."""


class AtPrevalence(Frozen):
    """The file's value, with its negatives reweighted to the share of positives that a source shows."""

    share: float
    in_file: float
    """The file's own share."""
    value: float
    noise: float
    """Half the width of a 95% interval of the number's distance from that value, from both samples."""
    covers_gap: bool


class AtThreshold(Frozen):
    """A source's metrics at the threshold that another source uses."""

    source: str
    threshold: float
    values: tuple[float | None, ...]


class Hints(Frozen):
    """Leads for a number that nothing explains. None of them is a match."""

    nearest: tuple[Match, ...] = ()
    odd_one_out: OddOneOut | None = None
    as_percentage: Match | None = None
    """What would fit if the numbers were percentages that lack their sign."""
    same_count: Match | None = None
    """A row rule that gives the count beside the number beyond reasonable chance, but not the number."""
    within_noise: bool | None = None
    """Whether every number lies within sampling noise of the headline definition on its rows."""
    prevalence: float | None = None
    """The share in `at_its_prevalence`, if it covers the gap."""
    at_its_prevalence: AtPrevalence | None = None
    """For the first number, if the figures beside it show another share of positives."""
    impossible: tuple[str, ...] = ()
    """Metrics and counts that no rows at all give together at one threshold."""


class SteadyGap(Frozen):
    """The mean of a source's numbers minus that of their `agreed` values."""

    mean: float
    noise: float
    """Half the width of a 95% interval of that mean."""


class Source(Frozen):
    name: str
    numbers: tuple[Shown, ...]
    verdict: Verdict
    chance: float | None
    """The probability that the leading story is not the cause; null when nothing fits."""
    is_explained: bool
    """Whether the first match is beyond reasonable chance, or was declared."""
    matches: tuple[Match, ...]
    """Most plausible first: every definition and slip that fits, and at most ten row rules."""
    is_told: bool = True
    """False when the first match is too unlikely to be offered even as a possibility."""
    tools: tuple[str, ...] = ()
    """The libraries that give the first match's very values."""
    declared: Match | None = None
    """The declared definition with its values, whether or not it fits."""
    target: Match | None = None
    """For a metric other than PR AUC: the calculation that it should use."""
    at_other_threshold: AtThreshold | None = None
    ruled_out: tuple[Match, ...] = ()
    """The main definitions that do not fit."""
    decimals_needed: int | None = None
    """How many decimals would set the first match apart from chance and from its common rivals."""
    hints: Hints | None = None
    tried: int
    slips_searched: bool
    not_tried: tuple[str, ...] = ()
    """What could not be tried and why. These are not ruled out."""
    stretches: tuple[Stretch, ...] = ()
    """When no one story gives all the numbers: the stories that give some, largest first."""
    training: Training | None = None
    collapses: bool = False
    """True when the first match scores no better than guessing, although the scores do rank."""
    distance: float | None = None
    """The furthest that any of its numbers lies from its `agreed` value."""
    steady_gap: SteadyGap | None = None
    """For several numbers on different rows."""
    within_tolerance: bool = False
    """True when a tolerance is given and `distance` is within it, so that it does not fail the run."""
    script: str | None = None
    """With stretches of several stories: Python that prints each number by its own story."""
    right_script: str | None = None
    """Python that prints the numbers' `agreed` values, as `script` prints the leading match's."""
    right_sql: str | None = None
    """A query for the agreed definition, where SQL can express it."""
    ask_for: tuple[Evidence, ...] = ()
    """When it is not settled: the evidence that would settle it, cheapest first."""

    @property
    def fails(self) -> bool:
        wrong = self.verdict in ("contradicted", "slip", "other_rows", "unexplained")
        return wrong and not self.within_tolerance


class GapStep(Frozen):
    change: str
    delta: float
    value: float
    """After this step."""
    cause: str | None = None
    """What in the data makes this step matter."""


class Gap(Frozen):
    """A walk from one source's value to another's. The deltas add up to end minus start."""

    source: str
    target: str
    start: float
    end: float
    steps: tuple[GapStep, ...]
    tentative: bool
    noise_ratio: float | None = None
    """The gap over the half-width of the headline's sampling interval."""
