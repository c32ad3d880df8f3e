"""`sql`: a query that computes a definition, or exports totals."""

from dataclasses import replace

from whichauc.catalog.areas import title
from whichauc.catalog.dialects import dialect_named
from whichauc.catalog.lookup import canonical, resolve
from whichauc.catalog.queries import QuerySource, query_for, totals_query
from whichauc.catalog.trial_rows import weighted
from whichauc.errors import InputError


def sql(name: str, dialect: str, source: QuerySource) -> str:
    spoken = dialect_named(dialect)
    if len({column.lower() for column in source.by}) < len(source.by):
        raise InputError("--by names a column twice.")
    if canonical(name) == "totals":
        return totals_query(source, spoken)
    sample = weighted().data
    definition = resolve(name, sample if source.weight else replace(sample, weights=None), {})
    if (query := query_for(definition, source, spoken)) is None:
        raise InputError(
            f"There is no query for {title(definition)}; only for step, trapezoid and roc. "
            "For any other, export the totals ('whichauc sql totals') and audit those."
        )
    if source.weight and not definition.weights:
        raise InputError(f"Definition '{name}' takes no row weights. Leave out --weight.")
    return query
