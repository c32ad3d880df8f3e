"""What `identify` found by running someone's code."""

from typing import Literal

from whichauc.model.base import Document, Frozen


class Counterexample(Frozen):
    """Rows on which the code gave something else than the expected definition, twice."""

    labels: tuple[int | None, ...]
    """Null is a missing label."""
    scores: tuple[float, ...]
    weights: tuple[float, ...] | None = None
    got: float | None
    """As the code gave it; null when that was no number."""
    expected: float
    problem: str | None = None
    """What the code did in place of giving a number, such as "raises ValueError"."""


class Worth(Frozen):
    """The code and the expected definition on the user's own predictions."""

    file: str
    rows: int
    got: float | None
    """Between 0 and 1 even if the code gives a percentage."""
    expected: float | None
    difference: float | None
    problem: str | None = None
    notes: tuple[str, ...] = ()
    """Whatever was inferred while the file was read."""


class IdentifyResult(Document):
    command: Literal["identify"] = "identify"
    exit_code: Literal[0, 1, 3]
    verdict: Literal["identified", "unknown"]
    code: str
    """The function, the query's file or the command."""
    expect: str
    """The signature of the definition that it should compute."""
    expect_title: str
    definition: str | None = None
    title: str | None = None
    plain: str | None = None
    slip: str | None = None
    slip_kind: str | None = None
    slip_explanation: str | None = None
    slip_fix: str | None = None
    libraries: tuple[str, ...] = ()
    """The library calls that compute the same."""
    behaviours: tuple[str, ...] = ()
    """What the code was seen to do, for people to read."""
    counterexample: Counterexample | None = None
    percent: bool = False
    """True when the code gives its number times 100."""
    trials: int
    """How many trials with a defined value were run."""
    agreed: int
    """On how many of them the code gave the expected value."""
    finished: bool
    """False when trials were cut short, because the code hung or could not be run."""
    largest: int
    """The rows of the largest trial on which it gave a number."""
    setup: tuple[str, ...] = ()
    """How the code was run, and whatever had to be assumed for that."""
    untested: tuple[str, ...] = ()
    """Those lines of `setup` that name filters and joins, which lie outside the formula."""
    doubts: tuple[str, ...] = ()
    """What the code does to labels, scores or rows that was not tested. With any, it does not pass."""
    understood: bool = True
    """False when the code may not have got the rows as it takes them. Nothing is then said of its formula."""
    call_example: str | None = None
    """For a function that was not understood: an example of --call."""
    worth: Worth | None = None
    right_query: str | None = None
    """For a query that differs: a right one, if running both showed the same rows, labels and groups."""
    right_query_command: str | None = None
    """If that is one whole table: a command that prints the like."""
    dialect: str | None = None
    version: str
