"""The commands' arguments. Whatever is slow to import waits until a command runs."""

import atexit
import gc
import os
import re
import sys
from typing import Any

import typer

from whichauc.cli import options as o
from whichauc.cli.options import FLAG, Text, argument, option, taking
from whichauc.errors import InputError, KeysDiffer, TooManyRows
from whichauc.text import without_secrets

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

_PREDICTIONS = argument(
    "PREDICTIONS", "Labels and scores (CSV, Parquet, Excel, JSON Lines, NumPy), a query, or an audit.toml."
)
_SAVE_CONFIG = option("PATH", "Write an audit.toml that pins what was found.")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"whichauc {version('whichauc')}")
        raise typer.Exit


@app.callback()
def _whichauc(
    _: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Find out which calculation is behind each PR AUC that your tools display.

    Start with: whichauc audit predictions.csv notebook=0.8572 monitoring=89.0%
    """


@app.command()
@taking(
    o.agreement,
    o.metric,
    o.sources,
    o.data,
    o.stored,
    o.comparison,
    o.resampling,
    o.operating_point,
    o.outputs,
)
def audit(
    predictions: str = _PREDICTIONS,
    numbers: list[str] | None = argument("SOURCE=NUMBER", "Each number exactly as displayed.", None),
    save_config: Text = _SAVE_CONFIG,
    **options: Any,
) -> None:
    """Say which calculation gives each displayed number, and how sure that is.

    Exit code: 0 all is well, 1 a check fails, 2 could not run, 3 something is not settled.
    """
    _run("audit", predictions, numbers or [], save_config, options)


@app.command()
@taking(o.matching, o.metric, o.cut, o.data_of_two_files(), o.outputs)
def diff(
    first: str = argument("FIRST", "One side's labels and scores."),
    second: str = argument("SECOND", "The other side's, in any format."),
    numbers: list[str] | None = argument("[first=NUMBER second=NUMBER]", "What each side displays.", None),
    **options: Any,
) -> None:
    """Account for the gap between two exports: which rows differ, and what they have in common.

    If they share no case: how much is prevalence, mix and ranking, and whether the model changed.

    An option under Data applies to both files. For one file, write --first-label, --second-key and so on.

    --csv lists the differing rows. Exit code: 0 the values are equal, 1 they differ, 2 could not run.
    """
    _run("diff", first, second, numbers or [], options)


@app.command()
@taking(o.trials, o.outputs)
def identify(
    code: Text = argument("CODE", "FILE.py:FUNCTION, MODULE:FUNCTION or QUERY.sql.", None),
    save_config: Text = _SAVE_CONFIG,
    **options: Any,
) -> None:
    """Run a function, a query or a program on designed trials, and say what it computes.

    This runs the code that you name.

    Exit code: 0 it is the expected definition, 1 it is not, 2 could not run, 3 not settled.
    """
    _run("identify", code, save_config, options)


@app.command()
@taking(o.query, o.cut)
def sql(
    definition: str = argument(
        "DEFINITION", "step, trapezoid, roc, gini, f1...; or totals, to audit.", "step"
    ),
    **options: Any,
) -> None:
    """Print a query that computes a definition correctly, also with tied scores."""
    from whichauc.cli import files
    from whichauc.commands.sql import sql as written

    given = {name: value for name, value in options.items() if value is not None}
    files.write({files.STDOUT: written(definition, **given)})


@app.command()
@taking(o.metric, o.cut, o.data, o.stored, o.outputs)
def values(
    predictions: str = _PREDICTIONS,
    everything: bool = option(FLAG, "Every definition and library call.", "--all", default=False),
    **options: Any,
) -> None:
    """Show what each definition gives on these rows."""
    _run("values", predictions, everything, options)


@app.command()
@taking(o.agreement, o.metric, o.data, o.stored, o.comparison, o.resampling, o.operating_point, o.outputs)
def compare(
    predictions: list[str] = argument(
        "PREDICTIONS",
        "One file with every model's scores, an audit.toml, or with --key a file for each model.",
    ),
    **options: Any,
) -> None:
    """Rank models on the same rows, and say whether a candidate is really better."""
    _run("compare", predictions, options)


@app.command()
@taking(o.operating_point, o.data, o.stored, o.outputs)
def thresholds(
    predictions: str = _PREDICTIONS,
    model: Text = option("NAME", "Which model of an audit.toml (the champion)."),
    **options: Any,
) -> None:
    """Choose a threshold by one rule (by default the best F1), and count who is flagged.

    Exit code 1 means that no threshold meets the rule.
    """
    _run("thresholds", predictions, {**options, "models": [model] if model else None})


@app.command()
def definitions(
    name: Text = argument("NAME", "A definition, library, slip or signature.", None),
    json: Text = option("PATH", "The same as JSON; - is standard output."),
) -> None:
    """List the catalogue, or explain one definition, library or slip."""
    from whichauc.cli import reference

    reference.definitions(name, json)


@app.command()
def probe(
    out: str = option("FILE", "Where to write it; - is standard output.", default=...),
    parts: bool = option(FLAG, "Three parts, for when one number is not enough.", "--parts", default=False),
) -> None:
    """Write a small file whose PR AUC, as your dashboard shows it, names the calculation."""
    from whichauc.cli import reference

    reference.probe(out, parts)


@app.command()
@taking(o.outputs)
def render(result: str = argument("RESULT", "A file that --json wrote."), **options: Any) -> None:
    """Show a saved result again, in any format, without the data."""
    _run("render", result, options)


def _run(command: str, *arguments: Any) -> None:
    # What imports create is never garbage. They take a fifth less time if the collector never visits it.
    is_first = "whichauc.cli.runs" not in sys.modules
    gc.disable()
    from whichauc.cli import runs

    if is_first:
        gc.freeze()
        atexit.register(gc.freeze)  # nor need it search the run's objects on the way out
    gc.enable()
    raise typer.Exit(getattr(runs, command)(*arguments))


def main() -> None:
    # numpy's idle threads would spin for a tenth of a second after each call, on the cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    try:
        _refuse_stray_url(sys.argv[1:])
        app()
    except SystemExit as stop:
        if stop.code == 2:  # Typer has printed what is wrong with the arguments
            _report("The command's arguments are wrong; its log says how.")
        raise
    except KeysDiffer as error:
        _fail(
            str(error), "The rows cannot be matched by their keys. The run's log says why, and quotes some."
        )
    except TooManyRows as error:
        _fail(error.problem, code=error.totals)
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("The data do not fit in memory. docs/large-data.md lists the ways around that.")
    except Exception as error:
        # Left alone, Python would exit with 1, which a release gate reads as a failed check.
        if os.environ.get("WHICHAUC_DEBUG"):
            raise
        _fail(f"whichauc has a fault: {error!r}. Set WHICHAUC_DEBUG=1 to see where.")


def _refuse_stray_url(words: list[str]) -> None:
    """Typer would repeat it in its complaint, password and all."""
    for before, word in zip(["", *words], words, strict=False):
        is_named = re.fullmatch(r"--(\w+-)?database", before) or re.match(r"--(\w+-)?database=", word)
        if re.match(r"(-[\w-]+=)?[\w+]+://", word) and without_secrets(word) != word and not is_named:
            raise InputError(
                "A database's URL belongs after --database, and the predictions are then a query."
            )


def _fail(message: str, for_reports: str | None = None, code: str = "") -> None:
    from whichauc.cli import files

    for line in (f"Error: {message}", *code.expandtabs().splitlines()):
        files.remark(line)
    _report(for_reports or message)
    sys.exit(2)


def _report(message: str) -> None:
    from whichauc.cli import failure

    failure.report(message, sys.argv[1:])
