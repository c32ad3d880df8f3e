"""What an audit found out about each source."""

from typing import Literal

from whichauc.model.base import Frozen

Verdict = Literal["confirmed", "matched", "contradicted", "slip", "unexplained", "tentative"]


class Calculation(Frozen):
    definition: str
    """The full signature, which parses back."""
    name: str
    """The shortest text for --expect that gives this definition on these data."""
    title: str
    plain: str
    """What it does, in one sentence without jargon."""
    is_roc: bool
    libraries: tuple[str, ...] = ()
    """Every library call that computes it."""
    tools: tuple[str, ...] = ()
    """The same as short names, each once."""
    code: str | None = None
    """A line that reproduces it: y, s and w are labels, scores and weights."""


class ValueEntry(Calculation):
    value: float | None
    band: tuple[float, float] | None = None
    """The range of a result that depends on row order or partitions."""
    placeholder: bool = False
    """True when the value is undefined, and this is only what the libraries print."""
    reason: str | None = None
    """Why the value is undefined or a placeholder, or how an empty class or fold was treated."""
    main: bool = True


class Match(Calculation):
    slip: str | None = None
    """The mistake, which the definition then was applied to."""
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


class Shown(Frozen):
    text: str
    value: float | None
    decimals: int | None
    """Of the number as a fraction: 79.2% has three."""
    where: dict[str, str] = {}
    note: str | None = None


class OddOneOut(Frozen):
    index: int
    """Into the source's numbers, from 0."""
    match: Match
    """What fits all the others."""


class Hints(Frozen):
    """Leads for a number that nothing explains. None of them is a match."""

    nearest: tuple[Match, ...] = ()
    odd_one_out: OddOneOut | None = None
    as_percentage: Match | None = None
    """What would fit if the numbers were percentages that lack their sign."""
    within_noise: bool | None = None
    """Whether every number lies within sampling noise of the headline definition on its rows."""
    prevalence: float | None = None
    """The share of positives at which the headline definition would give the first number."""


class Source(Frozen):
    name: str
    numbers: tuple[Shown, ...]
    verdict: Verdict
    chance: float | None
    """How often a number from other rows would fit as well; null when nothing fits."""
    is_explained: bool
    """Whether the first match is beyond reasonable chance, or was declared."""
    matches: tuple[Match, ...]
    """Most plausible first."""
    tools: tuple[str, ...] = ()
    """The libraries that give the first match's very values."""
    declared: Match | None = None
    """The declared definition with its values, whether or not it fits."""
    ruled_out: tuple[Match, ...] = ()
    """The main definitions that do not fit."""
    decimals_needed: int | None = None
    """How many decimals would set the first match apart from chance and from its common rivals."""
    hints: Hints | None = None
    tried: int
    slips_searched: bool
    not_tried: tuple[str, ...] = ()
    """What could not be tried and why. These are not ruled out."""

    @property
    def fails(self) -> bool:
        return self.verdict in ("contradicted", "slip", "unexplained")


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
