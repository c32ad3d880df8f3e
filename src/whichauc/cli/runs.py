"""Runs each command that reads predictions or a result, and gives its exit code."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from whichauc.cli import files
from whichauc.cli.outputs import Bar, Outputs
from whichauc.commands import audit as auditing
from whichauc.commands import compare as comparing
from whichauc.commands import thresholds as cutting
from whichauc.commands import values as valuing
from whichauc.commands.config_file import config_text, named_files
from whichauc.commands.run import Run
from whichauc.commands.settings import is_config, prepare
from whichauc.errors import InputError
from whichauc.model.config import AuditConfig
from whichauc.model.results import AnyResult
from whichauc.reported.claims import parse_arguments
from whichauc.review.thresholds import ThresholdTable
from whichauc.tables.database.address import STAND_IN, shareable

Kind = TypeVar("Kind", bound=AnyResult)


def _run(
    source: str | list[str], numbers: list[str], options: dict[str, Any], work: Callable[[Run], Kind]
) -> tuple[Run, Kind, Outputs]:
    given = [source] if isinstance(source, str) else source
    outputs = Outputs.taken_from(options, *given)
    if others := options.pop("other_predictions"):
        if given[1:] or not is_config(given[0]):
            raise InputError("--predictions replaces those of an audit.toml, so give one of those first.")
        options["config"], given = given[0], others
    with Bar() as bar:
        run = prepare(given, parse_arguments(numbers), options, progress=bar)
        run.witnessed = "html" in outputs.paths
        result = work(run)
    outputs.inputs += [*run.dataset.paths, *named_files(run.config)]
    return run, result, outputs


def audit(source: str, numbers: list[str], save_config: str | None, options: dict[str, Any]) -> int:
    run, result, outputs = _run(source, numbers, options, auditing.audit)
    outputs.deliver(result, _saved(auditing.pinned(run, result), save_config, outputs) if save_config else {})
    settled = ("matched", "other_rows")
    loose = [each.name for each in result.sources if not each.declared and each.verdict not in settled]
    if save_config and loose:
        files.remark(f"No definition was pinned for {', '.join(loose)}.")
    return result.exit_code


def _saved(config: AuditConfig, path: str, outputs: Outputs) -> dict[str, str]:
    outputs.paths["config"], text = path, config_text(config, Path(path).parent)
    files.check(outputs.paths.values(), outputs.inputs)
    files.refuse_to_replace(path, text)
    if config.data.database and shareable(config.data.database) != config.data.database:
        files.remark(f"{path} says {STAND_IN} in place of the URL, which holds a secret. Set that variable.")
    return {"config": text}


def diff(first: str, second: str, numbers: list[str], options: dict[str, Any]) -> int:
    from whichauc.commands import diff as diffing
    from whichauc.render.paint.frames import frame_lines

    outputs = Outputs.taken_from(options, first, second)
    with Bar() as bar:
        result, rows, paths = diffing.diff((first, second), parse_arguments(numbers), options, bar)
    outputs.inputs += paths
    outputs.deliver(result, {"csv": frame_lines(rows())} if rows and "csv" in outputs.paths else {})
    return result.exit_code


def identify(code: str | None, save_config: str | None, options: dict[str, Any]) -> int:
    from whichauc.commands import identify as identifying

    predictions = options.pop("predictions")
    outputs = Outputs.taken_from(options, predictions)
    assignment = identifying.requested(code, predictions, options)
    # What a program reads is unknown, and so is what a module imports before it hangs.
    files.refuse_other_kinds(outputs.paths)
    with Bar() as bar:
        result, read = identifying.identify(assignment, bar)
    outputs.inputs += read
    config = identifying.pinned(assignment, result) if save_config else None
    outputs.deliver(result, _saved(config, save_config, outputs) if config and save_config else {})
    if save_config and not config:
        files.remark(f"{save_config} was not written: only a definition without a slip or a doubt is pinned.")
    return result.exit_code


def values(source: str, everything: bool, options: dict[str, Any]) -> int:
    _, result, outputs = _run(source, [], options, lambda run: valuing.values(run, everything))
    outputs.deliver(result)
    return int(_is_disputed(result))


def compare(source: list[str], options: dict[str, Any]) -> int:
    _, result, outputs = _run(source, [], options, comparing.compare)
    outputs.deliver(result)
    return int(_is_disputed(result))


def thresholds(source: str, options: dict[str, Any]) -> int:
    run, result, outputs = _run(source, [], options, cutting.thresholds)
    outputs.deliver(result, {"csv": _every_threshold(run.table)})
    return int(_is_disputed(result) or not result.met)


def _is_disputed(result: AnyResult) -> bool:
    return not all(check.agrees for check in result.record.cross_checks)


def _every_threshold(table: ThresholdTable) -> Iterator[str | bytes]:
    import pyarrow as pa
    from pyarrow import csv

    yield ",".join(table.columns(slice(0))) + "\n"
    for begin in range(1, len(table.tp), 100_000):
        columns = table.columns(slice(begin, begin + 100_000))
        block = pa.table({name: pa.array(cells, from_pandas=True) for name, cells in columns.items()})
        sink = pa.BufferOutputStream()
        csv.write_csv(block, sink, csv.WriteOptions(include_header=False))
        yield sink.getvalue().to_pybytes()


def render(source: str, options: dict[str, Any]) -> int:
    from whichauc.api.results import load_result

    Outputs.taken_from(options, source).deliver(load_result(source))
    return 0
