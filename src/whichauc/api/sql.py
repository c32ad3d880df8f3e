"""`sql` as a Python call."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from whichauc.catalog.queries import QuerySource
from whichauc.commands import sql as writing
from whichauc.errors import InputError
from whichauc.model.base import first_problem
from whichauc.model.rows import RowRule


def sql(
    definition: str = "step",
    *,
    dialect: str,
    table: str = "predictions",
    label: str = "label",
    score: str = "score",
    weight: str | None = None,
    positive: object = None,
    lower_is_positive: bool = False,
    by: str | Sequence[str] = (),
    where: str | Sequence[str] | Mapping[str, Any] = (),
) -> str:
    """A tie-safe query for step, trapezoid or roc; or with "totals", one whose result `audit` reads."""
    try:
        filters = RowRule.model_validate({"where": where}).where
    except ValidationError as error:
        raise InputError(f"Options: {first_problem(error)}.") from None
    segments = (by,) if isinstance(by, str) else tuple(by)
    wanted = None if positive is None else str(positive)
    source = QuerySource(table, label, score, weight, wanted, lower_is_positive, segments, filters)
    return writing.sql(definition, dialect, source)
