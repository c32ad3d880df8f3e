"""The commands' arguments. Whatever is slow to import waits until a command runs."""

import os
import sys
from typing import Annotated, Any

import typer

from whichauc.cli import diff, identify
from whichauc.cli.loading import loading
from whichauc.cli.options import comparison, data, operating_point, outputs, resampling, share, taking
from whichauc.errors import InputError, KeysDiffer

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Predictions = Annotated[
    str,
    typer.Argument(
        metavar="PREDICTIONS",
        help="Labels and scores (CSV, Parquet, Excel, JSON Lines, NumPy), or an audit.toml.",
    ),
]
Expect = Annotated[
    str | None,
    typer.Option("--expect", metavar="DEFINITION", help="The agreed definition: step, keras, a signature..."),
]


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"whichauc {version('whichauc')}")
        raise typer.Exit


@app.callback()
def _whichauc(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find out which calculation is behind each PR AUC that your tools display.

    Start with: whichauc audit predictions.csv notebook=0.8572 monitoring=89.0%
    """


@app.command()
@taking(data, comparison, resampling, operating_point, outputs)
def audit(
    predictions: Predictions,
    numbers: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE=NUMBER", help="Each number exactly as displayed."),
    ] = None,
    reported: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="Reported numbers: a table, an export, a training log or a tracker's store."
        ),
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="Which metric of that export.")] = None,
    run: Annotated[str | None, typer.Option(metavar="NAME", help="Which run of that export.")] = None,
    step: Annotated[
        str | None, typer.Option(metavar="best|last|N", help="The training step of the predictions.")
    ] = None,
    expect: Expect = None,
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="GAP", parser=share, help="A source this close to the agreed value passes."),
    ] = None,
    prevalence: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            parser=share,
            help="The share of positives in production.",
            rich_help_panel="Uncertainty",
        ),
    ] = None,
    save_config: Annotated[
        str | None, typer.Option(metavar="PATH", help="Write an audit.toml that pins what was found.")
    ] = None,
    **options: Any,
) -> None:
    """Say which calculation gives each displayed number, and how sure that is.

    Exit code: 0 all is well, 1 a check fails, 2 could not run, 3 something is not settled.
    """
    with loading():
        from whichauc.cli import runs

    options |= {
        "reported": reported,
        "metric": metric,
        "run": run,
        "step": step,
        "tolerance": tolerance,
        "expect": expect,
        "prevalence": prevalence,
    }
    raise typer.Exit(runs.audit(predictions, numbers or [], save_config, options))


for command in (diff.diff, identify.identify, identify.sql):
    app.command()(command)


@app.command()
@taking(data, outputs)
def values(
    predictions: Predictions,
    everything: Annotated[bool, typer.Option("--all", help="Every definition and library call.")] = False,
    **options: Any,
) -> None:
    """Show what each definition gives on these rows."""
    with loading():
        from whichauc.cli import runs

    raise typer.Exit(runs.values(predictions, everything, options))


@app.command()
@taking(data, comparison, resampling, operating_point, outputs)
def compare(predictions: Predictions, expect: Expect = None, **options: Any) -> None:
    """Rank models on the same rows, and say whether a candidate is really better."""
    with loading():
        from whichauc.cli import runs

    raise typer.Exit(runs.compare(predictions, {**options, "expect": expect}))


@app.command()
@taking(operating_point, data, outputs)
def thresholds(
    predictions: Predictions,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which model of an audit.toml (the champion).")
    ] = None,
    **options: Any,
) -> None:
    """Choose a threshold by one rule (by default the best F1), and count who is flagged.

    Exit code 1 means that no threshold meets the rule.
    """
    with loading():
        from whichauc.cli import runs

    raise typer.Exit(runs.thresholds(predictions, {**options, "models": [model] if model else None}))


@app.command()
def definitions(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="A definition, library, slip or signature.")
    ] = None,
    json: Annotated[
        str | None, typer.Option(metavar="PATH", help="The same as JSON; - is standard output.")
    ] = None,
) -> None:
    """List the catalogue, or explain one definition, library or slip."""
    from whichauc.cli import reference

    reference.definitions(name, json)


@app.command()
def probe(
    out: Annotated[str, typer.Option(metavar="FILE", help="Where to write it; - is standard output.")],
    parts: Annotated[
        bool, typer.Option("--parts", help="Three parts, for when one number is not enough.")
    ] = False,
) -> None:
    """Write a small file whose PR AUC, as your dashboard shows it, names the calculation."""
    from whichauc.cli import reference

    reference.probe(out, parts)


@app.command()
@taking(outputs)
def render(
    result: Annotated[str, typer.Argument(metavar="RESULT", help="A file that --json wrote.")], **options: Any
) -> None:
    """Show a saved result again, in any format, without the data."""
    with loading():
        from whichauc.cli import runs

    runs.render(result, options)


def main() -> None:
    try:
        app()
    except SystemExit as stop:
        if stop.code == 2:  # Typer has printed what is wrong with the arguments
            _report("The command's arguments are wrong; its log says how.")
        raise
    except KeysDiffer as error:
        _fail(
            str(error), "The rows cannot be matched by their keys. The run's log says why, and quotes some."
        )
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("The data do not fit in memory. docs/large-data.md lists the ways around that.")
    except Exception as error:
        # Left alone, Python would exit with 1, which a release gate reads as a failed check.
        if os.environ.get("WHICHAUC_DEBUG"):
            raise
        _fail(f"whichauc has a fault: {error!r}. Set WHICHAUC_DEBUG=1 to see where.")


def _fail(message: str, for_reports: str | None = None) -> None:
    from whichauc.cli import files

    files.remark(f"Error: {message}")
    _report(for_reports or message)
    sys.exit(2)


def _report(message: str) -> None:
    from whichauc.cli import failure

    failure.report(message, sys.argv[1:])
