"""The arguments of `identify` and `sql`."""

from typing import Annotated, Any

import typer

from whichauc.cli.options import Command

_DIALECTS = "postgres, bigquery, snowflake, spark, databricks, trino, duckdb or sqlite"
_WHERE = "Keep rows: region=north, 'amount>=50', 'shop in a,b'."


def _option(metavar: str, about: str, panel: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=about, rich_help_panel=panel)


def sql(
    dialect: Annotated[str, _option("NAME", f"{_DIALECTS}.")],
    definition: Annotated[
        str, typer.Argument(metavar="DEFINITION", help="step, trapezoid or roc; or totals, to audit.")
    ] = "step",
    table: Annotated[str, _option("NAME", "The table, or SCHEMA.TABLE.")] = "predictions",
    label: Annotated[str, _option("COLUMN", "True labels.")] = "label",
    score: Annotated[str, _option("COLUMN", "Scores.")] = "score",
    weight: Annotated[str | None, _option("COLUMN", "Row weights.")] = None,
    positive: Annotated[str | None, _option("VALUE", "The positive label, unless it is 1 or true.")] = None,
    lower_is_positive: Annotated[
        bool, typer.Option("--lower-is-positive", help="Lower scores mean positive.")
    ] = False,
    by: Annotated[list[str] | None, _option("COLUMN", "One result for each of its values.")] = None,
    where: Annotated[list[str] | None, _option("FILTER", _WHERE)] = None,
) -> None:
    """Print a query that computes a definition correctly, also with tied scores."""
    from whichauc.api.sql import sql as written
    from whichauc.cli import files

    query = written(
        definition,
        dialect=dialect,
        table=table,
        label=label,
        score=score,
        weight=weight,
        positive=positive,
        lower_is_positive=lower_is_positive,
        by=by or (),
        where=where or (),
    )
    files.write({files.STDOUT: query})


COMMANDS: tuple[Command, ...] = (sql,)
