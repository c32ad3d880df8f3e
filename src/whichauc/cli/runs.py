"""Runs a command on predictions, and delivers its result in the formats that were asked for."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from whichauc.cli import files
from whichauc.cli.outputs import Outputs
from whichauc.cli.progress import Bar
from whichauc.commands import audit as auditing
from whichauc.commands import compare as comparing
from whichauc.commands import thresholds as cutting
from whichauc.commands import values as valuing
from whichauc.commands.config_file import config_text
from whichauc.commands.pinning import pinned
from whichauc.commands.run import Run
from whichauc.commands.settings import prepare
from whichauc.model.results import AnyResult
from whichauc.render import spreadsheet
from whichauc.render.phrases import printable
from whichauc.reported.reading import parse_arguments
from whichauc.review.thresholds import Table

Kind = TypeVar("Kind", bound=AnyResult)


def _run(
    source: str, numbers: list[str], options: dict[str, Any], work: Callable[[Run], Kind]
) -> tuple[Run, Kind, Outputs]:
    outputs = Outputs.taken_from(options, source)
    run = prepare(source, parse_arguments(numbers), options)
    run.witnessed = "html" in outputs.paths
    with Bar() as run.progress:
        result = work(run)
    outputs.inputs += [*run.dataset.paths, run.config.reported]
    return run, result, outputs


def audit(source: str, numbers: list[str], save_config: str | None, options: dict[str, Any]) -> int:
    run, result, outputs = _run(source, numbers, options, auditing.audit)
    ready = {}
    if save_config:
        outputs.paths["config"] = save_config
        ready["config"] = config_text(pinned(run, result), Path(save_config).parent)
        files.check(outputs.paths.values(), outputs.inputs)
        files.refuse_to_replace(save_config, ready["config"])
    outputs.deliver(result, ready)
    if save_config and (
        loose := [each.name for each in result.sources if not each.declared and each.verdict != "matched"]
    ):
        print(printable(f"No definition was pinned for {', '.join(loose)}."), file=sys.stderr)
    return result.exit_code


def values(source: str, everything: bool, options: dict[str, Any]) -> None:
    _, result, outputs = _run(source, [], options, lambda run: valuing.values(run, everything))
    outputs.deliver(result)


def compare(source: str, options: dict[str, Any]) -> None:
    _, result, outputs = _run(source, [], options, comparing.compare)
    outputs.deliver(result)


def thresholds(source: str, options: dict[str, Any]) -> int:
    run, result, outputs = _run(source, [], options, cutting.thresholds)
    outputs.deliver(result, {"csv": _every_threshold(run.table)})
    return 0 if result.met else 1


def _every_threshold(table: Table) -> Iterator[str]:
    yield spreadsheet.lines([list(table.columns(slice(0)))])
    for begin in range(1, len(table.tp), 100_000):
        columns = table.columns(slice(begin, begin + 100_000)).values()
        yield spreadsheet.lines(zip(*(column.tolist() for column in columns), strict=True))


def render(source: str, options: dict[str, Any]) -> None:
    from whichauc.api.results import load_result

    Outputs.taken_from(options, source).deliver(load_result(source))
