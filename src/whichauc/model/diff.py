"""What `diff` found between two exports."""

from typing import Literal

from whichauc.model.base import Document, Frozen
from whichauc.model.record import Record

Kind = Literal["only_first", "only_second", "duplicates", "labels", "scores", "weights"]


class Export(Frozen):
    record: Record
    value: float | None


class DiffStep(Frozen):
    kind: Kind
    rows: int
    effect: float
    pattern: str | None = None


class DiffResult(Document):
    command: Literal["diff"] = "diff"
    exit_code: Literal[0, 1]
    first: Export
    second: Export
    steps: tuple[DiffStep, ...]
