"""What every way of running someone's code has in common."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

from whichauc import names
from whichauc.catalog.trial_rows import Rows
from whichauc.text import words

Role = Literal["label", "score", "weight"]

_WEIGHTS = {"weight", "weights", "w", "wt", "wts", "wgt", "sw"}
_HINTS: dict[Role, set[str]] = {
    "label": {"is", "ys", "yt", "lbl", "relevance", "relevant", "rel", "references", "correct", "outcomes"},
    "score": {"s", "yp", "input", "output", "outputs", "risk", "risks", "margin", "margins", "confidences"},
}


class Outcome(NamedTuple):
    # None without a problem is the code's own "undefined": NaN, None or NULL.
    value: float | None = None
    # As the end of a sentence about the code: "raises ValueError: ...".
    problem: str | None = None
    hung: bool = False
    noisy: bool = False


@dataclass(frozen=True)
class Names:
    """What the user said the columns or arguments are called."""

    label: str | None = None
    score: str | None = None
    weight: str | None = None
    positive: str | None = None
    # Which of a query's result columns holds the number.
    result: str | None = None
    # False when they name the columns of a file, which the code may call something else.
    binding: bool = True

    @property
    def given(self) -> dict[Role, str]:
        roles: dict[Role, str | None] = {"label": self.label, "score": self.score, "weight": self.weight}
        return {role: name for role, name in roles.items() if name}


class Runner:
    """Runs the code on one set of rows at a time."""

    # How the code is run, and whatever had to be assumed for that.
    setup: Sequence[str] = ()
    # Those lines of `setup` that say which of the code's rows were not tested.
    untested: Sequence[str] = ()
    # What it does to labels, scores or rows that the trials could not test.
    doubts: Sequence[str] = ()
    takes_weights = False
    # False where the order of tied rows is the database's to choose.
    keeps_order = True
    # For a function: how --call could say what it takes.
    call_example: str | None = None
    # The files that it read or imported, as far as they are known.
    paths: Collection[str] = ()
    is_query = has_segments = may_lack_labels = False
    # For a query: the other cells of each row of its result, when there are two segments.
    groups: Sequence[str] = ()

    def run(self, rows: Rows, seconds: float | None) -> Outcome:
        """Gives up after that many seconds."""
        raise NotImplementedError

    def close(self) -> None:
        """Ends whatever process it started."""


def name_ranks(name: str) -> dict[Role, int]:
    """How strongly the name of a column or an argument suggests each role."""
    parts = set(words(name))
    if parts & _WEIGHTS:
        return {"label": 0, "score": 0, "weight": 2}
    label, score = names.label_rank(name), names.score_rank(name)
    if not label and not score:
        label, score = bool(parts & _HINTS["label"]), bool(parts & _HINTS["score"])
    return {"label": int(label), "score": int(score), "weight": 0}


def as_outcome(returned: Any) -> Outcome:
    """A number in any of its usual wrappings, such as a tensor with one element."""
    if math.prod(getattr(returned, "shape", (0,))) == 1 and hasattr(returned, "item"):
        returned = returned.item()
    elif getattr(returned, "shape", None) == () and hasattr(returned, "__float__"):
        returned = float(returned)
    if returned is None:
        return Outcome()
    if isinstance(returned, bool) or not isinstance(returned, Real | Decimal):
        return Outcome(problem=f"returns a value of type {type(returned).__name__}, not a number")
    if math.isinf(number := float(returned)):
        return Outcome(problem="gives infinity")
    return Outcome(None if math.isnan(number) else number)


def brief(text: object) -> str:
    line = next((line.strip() for line in str(text).splitlines() if line.strip()), "")
    return line[:200].rstrip(".!") + ("..." if len(line) > 200 else "")


def raised(error: BaseException) -> Outcome:
    return Outcome(problem=f"raises {type(error).__name__}: {brief(error)}".removesuffix(": "))


def timed_out(seconds: float | None) -> Outcome:
    return Outcome(problem=f"does not finish within {seconds:g} s", hung=True)
