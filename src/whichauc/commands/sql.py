"""`sql`: a query that computes a definition, or exports totals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from whichauc.catalog.areas import title
from whichauc.catalog.dialects import dialect_named
from whichauc.catalog.libraries import canonical, resolve
from whichauc.catalog.queries import QuerySource, query_for, totals_query
from whichauc.catalog.trial_rows import weighted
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
    threshold: float | None = None,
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
    return _query(definition, dialect, source, threshold)


def _query(name: str, dialect: str, source: QuerySource, threshold: float | None) -> str:
    spoken = dialect_named(dialect)
    if len({column.lower() for column in source.by}) < len(source.by):
        raise InputError("--by names a column twice.")
    if canonical(name) == "totals":
        return totals_query(source, spoken)
    sample = weighted().data
    definition = resolve(
        name,
        sample if source.weight else replace(sample, weights=None),
        {},
        0.5 if threshold is None else threshold,
    )
    if (query := query_for(definition, source, spoken)) is None:
        raise InputError(
            f"There is no query for {title(definition)}; only for step, trapezoid, roc, gini and "
            "the metrics at a threshold. "
            "For any other, export the totals ('whichauc sql totals') and audit those."
        )
    if source.weight and not definition.weights:
        raise InputError(f"Definition '{name}' takes no row weights. Leave out --weight.")
    return query
