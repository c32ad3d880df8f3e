"""What `identify` found by running someone's code."""

from typing import Literal

from whichauc.model.base import Document, Frozen


class Counterexample(Frozen):
    labels: tuple[int | None, ...]
    scores: tuple[float, ...]
    got: float | None
    expected: float


class IdentifyResult(Document):
    command: Literal["identify"] = "identify"
    exit_code: Literal[0, 1]
    verdict: Literal["identified", "unknown"]
    definition: str | None
    slip: str | None
    libraries: tuple[str, ...]
    behaviours: tuple[str, ...]
    counterexample: Counterexample | None
