"""The arguments of `identify` and `sql`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from whichauc.cli.options import outputs, taking

_DIALECTS = "postgres, bigquery, snowflake, spark, databricks, trino, duckdb or sqlite"
_NAMES, _OWN = "Names, if they cannot be worked out", "Your own predictions"
_WHERE = "Keep rows: region=north, 'amount>=50', 'shop in a,b'."


def _option(metavar: str, about: str, panel: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=about, rich_help_panel=panel)


def _finding_things(
    label: Annotated[str | None, _option("NAME", "The labels' column or argument.", _NAMES)] = None,
    score: Annotated[str | None, _option("NAME", "The scores' column or argument.", _NAMES)] = None,
    weight: Annotated[str | None, _option("NAME", "The row weights' column or argument.", _NAMES)] = None,
    positive: Annotated[str | None, _option("VALUE", "The label that counts as positive.", _NAMES)] = None,
    lower_is_positive: Annotated[
        bool | None,
        typer.Option("--lower-is-positive", help="Lower scores mean positive.", rich_help_panel=_NAMES),
    ] = None,
    column: Annotated[str | None, _option("NAME", "Which of a query's results is the area.", _NAMES)] = None,
    where: Annotated[list[str] | None, _option("FILTER", _WHERE, _OWN)] = None,
    drop_missing: Annotated[
        bool | None,
        typer.Option("--drop-missing", help="Drop rows with missing values.", rich_help_panel=_OWN),
    ] = None,
) -> None: ...


@taking(_finding_things, outputs)
def identify(
    code: Annotated[
        str | None, typer.Argument(metavar="CODE", help="FILE.py:FUNCTION, MODULE:FUNCTION or QUERY.sql.")
    ] = None,
    command: Annotated[
        str | None, _option("LINE", "Or a program that reads the CSV file {} and prints a number.")
    ] = None,
    call: Annotated[
        str | None,
        _option("EXPRESSION", "How to call the function f, with labels, scores, weights, np and pd."),
    ] = None,
    dialect: Annotated[str | None, _option("NAME", f"The query's database: {_DIALECTS}.")] = None,
    expect: Annotated[str | None, _option("DEFINITION", "What it should compute (step).")] = None,
    timeout: Annotated[float | None, _option("SECONDS", "The time limit of each run (15).")] = None,
    max_rows: Annotated[int | None, _option("N", "For slow code: leave out larger trials.")] = None,
    predictions: Annotated[
        str | None, _option("FILE", "Also say what the difference is worth on these.", _OWN)
    ] = None,
    save_config: Annotated[
        str | None, _option("PATH", "Write an audit.toml that pins what was found.")
    ] = None,
    **options: Any,
) -> None:
    """Run a function, a query or a program on designed trials, and say what it computes.

    This runs the code that you name.

    Exit code: 0 it is the expected definition, 1 it is not, 2 could not run, 3 not settled.
    """
    from whichauc.cli import files
    from whichauc.cli.outputs import Outputs
    from whichauc.cli.progress import Bar
    from whichauc.commands import identify as identifying
    from whichauc.commands.config_file import config_text

    out = Outputs.taken_from(options, predictions)
    options |= {
        "command": command,
        "call": call,
        "dialect": dialect,
        "expect": expect,
        "timeout": timeout,
        "max_rows": max_rows,
    }
    request = identifying.requested(code, predictions, options)
    # What a program reads is unknown, and so is what a module imports before it hangs.
    files.refuse_other_kinds(out.paths)
    with Bar() as progress:
        result, read = identifying.identify(request, progress)
    out.inputs += read
    ready = {}
    if save_config and (config := identifying.pinned(request, result)):
        out.paths["config"], ready["config"] = save_config, config_text(config, Path(save_config).parent)
        files.refuse_to_replace(save_config, ready["config"])
    out.deliver(result, ready)
    if save_config and not ready:
        files.remark(
            f"{save_config} was not written: only a definition without a slip or a doubt can be pinned."
        )
    raise typer.Exit(result.exit_code)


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
