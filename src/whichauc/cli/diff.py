"""The arguments of `diff`."""

import inspect
from typing import Annotated, Any, get_args

import typer

from whichauc.cli.loading import loading
from whichauc.cli.options import Command, data, outputs, share, taking

_KEYS = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN",
        help="What names a row in both files. Repeat it for several.",
        rich_help_panel="Data",
    ),
]


def _data() -> Command:
    """The usual options for both files, and each again, unlisted, as --first-NAME and --second-NAME."""
    usual = inspect.signature(data).parameters
    both = [each.replace(annotation=_KEYS) if name == "key" else each for name, each in usual.items()]
    both = [each for each in both if each.name != "engine"]
    one = [
        each.replace(
            name=f"{which}_{each.name}",
            annotation=Annotated[
                get_args(each.annotation)[0],
                typer.Option(f"--{which}-{each.name.replace('_', '-')}", hidden=True),
            ],
        )
        for which in ("first", "second")
        for each in both
    ]

    def group() -> None: ...

    vars(group)["__signature__"] = inspect.Signature([*both, *one])
    return group


@taking(_data(), outputs)
def diff(
    first: Annotated[str, typer.Argument(metavar="FIRST", help="One side's labels and scores.")],
    second: Annotated[str, typer.Argument(metavar="SECOND", help="The other side's, in any format.")],
    numbers: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[first=NUMBER second=NUMBER]", help="What each side displays, to explain too."
        ),
    ] = None,
    expect: Annotated[
        str | None, typer.Option(metavar="DEFINITION", help="The calculation for both files (step).")
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(metavar="GAP", parser=share, help="Values this close pass.")
    ] = None,
    no_key: Annotated[
        bool, typer.Option("--no-key", help="Match no rows; compare counts, dates and segments.")
    ] = False,
    **options: Any,
) -> None:
    """Account for the gap between two exports: which rows differ, and what they have in common.

    An option under Data applies to both files. For one file, write --first-label, --second-key and so on.
    --csv lists the differing rows. Exit code: 0 the values are equal, 1 they differ, 2 could not run.
    """
    with loading():
        from whichauc.cli.outputs import Outputs
        from whichauc.cli.progress import Bar
        from whichauc.commands import diff as diffing
        from whichauc.render.paint.frames import frame_lines
        from whichauc.reported.typed import parse_arguments

    out = Outputs.taken_from(options, first, second)
    options = {name: given for name, given in options.items() if given != []}
    options |= {"expect": expect, "tolerance": tolerance, "no_key": no_key}
    with Bar() as progress:
        outcome = diffing.diff((first, second), parse_arguments(numbers or []), options, progress)
    out.inputs += outcome.paths
    listed = {"csv": frame_lines(outcome.rows())} if outcome.rows and "csv" in out.paths else {}
    out.deliver(outcome.result, listed)
    raise typer.Exit(outcome.result.exit_code)
