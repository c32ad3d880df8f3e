"""Opens what can be read only once, or should be: queries and Arrow streams."""

from contextlib import suppress
from typing import Any

from whichauc.catalog.dialects import dialect_named
from whichauc.catalog.queries import QuerySource, over_query, totals_query
from whichauc.errors import InputError, TooManyRows
from whichauc.model.base import Progress
from whichauc.model.config import DataOptions
from whichauc.predictions.model_files import ModelFiles
from whichauc.predictions.request import Request
from whichauc.predictions.roles.layout import find_layout
from whichauc.predictions.spark_session import is_spark_frame
from whichauc.tables.arrays import collected
from whichauc.tables.database.fetching import Overflow, fetch, is_query

_OTHER_WAYS = "export the rows to Parquet, which is streamed, or pass --engine memory to fetch them all"


def opened(source: Any, options: DataOptions, progress: Progress) -> Any:
    """A review reads its predictions several times, and has to find the same rows each time."""
    if isinstance(source, ModelFiles):
        return ModelFiles({model: opened(each, options, progress) for model, each in source.items()})
    if not is_query(source):
        return source if is_spark_frame(source) else collected(source)
    progress("Running the query", 0.0)
    try:
        return fetch(source, options.database, is_limited=options.engine != "memory")
    except Overflow as overflow:
        if totals := _totals(overflow, options):
            advice = f"Audit the totals that the query below gives. If those are too many too, {_OTHER_WAYS}."
        else:
            advice = f"Select fewer rows or columns, {_OTHER_WAYS}."
        raise TooManyRows(f"{overflow} {advice}", totals) from None


def _totals(overflow: Overflow, options: DataOptions) -> str:
    """Empty if the rows are more than one model's scores with two labels."""
    with suppress(InputError):
        layout = find_layout(overflow.first, Request(options), is_piece=True)
        if layout.shape == "binary" and not (layout.is_totals or options.model_column or options.labels_file):
            source = QuerySource(
                label=layout.labels[0],
                score=next(iter(layout.scores)),
                weight=options.weight,
                positive=options.positive,
                where=options.where,
            )
            return totals_query(over_query(source, overflow.sql), dialect_named(overflow.kind))
    return ""
