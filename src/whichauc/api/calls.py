"""The commands as Python calls. docs/python.md has examples."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from whichauc.api.results import Audit, Compare, Diff, Identify, Thresholds, Values, displayable
from whichauc.commands import audit as auditing
from whichauc.commands import compare as comparing
from whichauc.commands import thresholds as cutting
from whichauc.commands import values as valuing
from whichauc.commands.run import Run
from whichauc.commands.settings import prepare
from whichauc.reported.claims import Pairs
from whichauc.tables.files import reading_pipes_once


@reading_pipes_once()
def audit(predictions: Any, reported: Any = None, **options: Any) -> Audit:
    """Says which calculation gives each reported number.

    `predictions` is a path (also to an audit.toml), a DataFrame, or (labels, scores[, weights]).
    `reported` is a file, a folder or a DataFrame, or maps each source to its number as displayed; give
    text, since the float 0.80 has lost a digit. The options are the command's, with underscores.
    """
    if isinstance(reported, Mapping) or type(reported).__name__ == "Series":
        run = _run(predictions, reported.items(), options)
    elif isinstance(reported, str | os.PathLike):
        run = _run(predictions, [], {"reported": reported, **options})
    else:
        run = _run(predictions, [], options, reported)
    return displayable(Audit, auditing.audit(run))


@reading_pipes_once()
def values(predictions: Any, everything: bool = False, **options: Any) -> Values:
    """The main definitions' values, or with `everything` all of them."""
    return displayable(Values, valuing.values(_run(predictions, [], options), everything))


@reading_pipes_once()
def compare(predictions: Any, models: Sequence[str] | None = None, **options: Any) -> Compare:
    """Compares score columns on the same rows; the first is the champion."""
    return displayable(Compare, comparing.compare(_run(predictions, [], {"models": models, **options})))


@reading_pipes_once()
def thresholds(predictions: Any, **options: Any) -> Thresholds:
    """Chooses an operating point by one rule, such as capacity=100; by default the best F1."""
    return displayable(Thresholds, cutting.thresholds(_run(predictions, [], options)))


def _run(predictions: Any, numbers: Pairs, options: dict[str, Any], table: Any = None) -> Run:
    witnessed = options.pop("cross_check", True)
    run = prepare(predictions, numbers, options, table)
    run.witnessed = witnessed
    return run


@reading_pipes_once()
def diff(first: Any, second: Any, reported: Mapping[str, Any] | None = None, **options: Any) -> Diff:
    """Accounts for the gap between two exports: paths, DataFrames, or two Spark DataFrames.

    `reported` maps "first" and "second" to their numbers as displayed. The options are the command's, with
    underscores: key="txn_id", second_score="prob".
    """
    from whichauc.commands import diff as diffing

    outcome = diffing.diff((first, second), (reported or {}).items(), options)
    result = displayable(Diff, outcome.result)
    result._rows = outcome.rows
    return result


@reading_pipes_once()
def identify(code: Any = None, predictions: Any = None, **options: Any) -> Identify:
    """Runs code on designed trials and says what it computes. True only if that is the expected definition.

    `code` is a function, "file.py:name", "module:name" or the path of a .sql file. In its place, give
    `query` (SQL as text) or `command`. The options are the command's, with underscores.
    """
    from whichauc.commands import identify as identifying

    result, _ = identifying.identify(identifying.requested(code, predictions, options))
    return displayable(Identify, result)
