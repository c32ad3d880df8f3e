"""`identify` as a Python call."""

from typing import Any

from whichauc.api.results import Identify, displayable
from whichauc.commands import identify as identifying
from whichauc.tables.files import reading_pipes_once


@reading_pipes_once()
def identify(code: identifying.Code | None = None, predictions: Any = None, **options: Any) -> Identify:
    """Runs code on designed trials and says what it computes. True only if that is the expected definition.

    `code` is a function, "file.py:name", "module:name" or the path of a .sql file. In its place, give
    `query` (SQL as text) or `command`. The options are the command's, with underscores.
    """
    result, _ = identifying.identify(identifying.requested(code, predictions, options))
    return displayable(Identify, result)
