"""`diff` as a Python call."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from pydantic import PrivateAttr

from whichauc.api.results import Diff, displayable
from whichauc.commands import diff as diffing
from whichauc.errors import InputError
from whichauc.reported.typed import from_pairs
from whichauc.tables.files import reading_pipes_once


class DiffWithRows(Diff):
    _rows: Callable[[], pd.DataFrame] | None = PrivateAttr(None)

    def differing_rows(self) -> pd.DataFrame:
        """With their keys, the most influential first: what --csv writes."""
        if not self._rows:
            raise InputError(
                "Rows are listed only where they were matched in memory: with a key, not in Spark."
            )
        return self._rows()


@reading_pipes_once()
def diff(first: Any, second: Any, reported: Mapping[str, Any] | None = None, **options: Any) -> DiffWithRows:
    """Accounts for the gap between two exports: paths, DataFrames, or two Spark DataFrames.

    `reported` maps "first" and "second" to their numbers as displayed. The options are the command's, with
    underscores: key="txn_id", second_score="prob".
    """
    outcome = diffing.diff((first, second), from_pairs((reported or {}).items(), "reported"), options)
    result = displayable(DiffWithRows, outcome.result)
    result._rows = outcome.rows
    return result
