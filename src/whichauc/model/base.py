"""What every spec and result shares."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

# Called with what is being done, and the share of it that is finished.
Progress = Callable[[str, float], None]


def no_progress(stage: str, done: float) -> None:
    pass


class Frozen(BaseModel):
    """Immutable, and strict about keys: a misspelt one is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Document(Frozen):
    """A command's whole result."""

    format: Literal[1] = 1


def first_problem(error: ValidationError) -> str:
    """One line that names the key at fault. Unknown keys come first, since a typo causes the rest."""
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    key = ".".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{key}'"
    if problem["type"] == "missing":
        return f"the key '{key}' is missing"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
