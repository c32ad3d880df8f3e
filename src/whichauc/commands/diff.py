"""`diff`: every point of the gap between two exports."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from threadpoolctl import threadpool_limits

from whichauc.commands.run import Run
from whichauc.commands.settings import prepare
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.threads import in_threads
from whichauc.errors import InputError, KeysDiffer
from whichauc.explain import describe
from whichauc.explain.waterfall import to_value
from whichauc.model.base import Progress, no_progress
from whichauc.model.claim import Claim, source_key
from whichauc.model.config import DataOptions, Resampling
from whichauc.model.diff import SIDES, DiffResult, Export, Which
from whichauc.predictions.dataset import Dataset
from whichauc.predictions.spark_session import is_spark_frame
from whichauc.reconcile import keys
from whichauc.reconcile.account import Differences, account
from whichauc.reconcile.corrections import corrected
from whichauc.reconcile.listing import differing_rows
from whichauc.reconcile.memory import InMemory
from whichauc.reconcile.sides import Side, Sides, comparable
from whichauc.reconcile.unpaired.split import split
from whichauc.reported.claims import Pairs, from_pairs
from whichauc.review.bootstrap import resample
from whichauc.review.uncertainty import percentiles, why_no_interval
from whichauc.tables.database.fetching import is_query, is_query_text
from whichauc.text import quoted

# Arithmetic alone can set the values of the same rows this far apart.
_EQUAL = 1e-12
_EACH = set(DataOptions.model_fields) - {"predictions", "model_column", "engine"}
_BOTH = {"expect", "tolerance", "engine", "no_key", "by", "first_name", "second_name", "metric", "threshold"}


class Compared(NamedTuple):
    result: DiffResult
    # The differing rows with their keys, which the result does not hold.
    rows: Callable[[], pd.DataFrame] | None
    paths: tuple[Path, ...]


def diff(
    sources: tuple[Any, Any],
    numbers: Pairs,
    options: Mapping[str, Any],
    progress: Progress = no_progress,
) -> Compared:
    """An option of the data applies to both files, or as first_NAME and second_NAME to one."""
    options = {name: given for name, given in options.items() if given is not None}
    claims, in_spark = from_pairs(numbers), _is_for_spark(sources, options)
    named = [_as_names(options.get(f"{which}_key", options.get("key"))) for which in SIDES]
    if options.get("no_key") and any(named):
        raise InputError("Pass --key or --no-key, not both.")
    is_named, matches = any(named), not options.get("no_key")
    if in_spark and matches:
        from whichauc.reconcile import spark_join  # which needs PySpark

        named = list(spark_join.key_names(sources, named))
    runs = in_threads(lambda at: _run(SIDES[at], sources[at], named[at], options, in_spark, progress), (0, 1))
    names = _names(sources, runs, options)
    if len({run.headline.definition.threshold for run in runs}) > 1:
        raise InputError("One file holds probabilities and the other margins. Name the cut with --threshold.")
    shown = _claims_by_side(claims, names)
    leading = max(runs, key=lambda run: run.headline.definition.weights)
    definition = leading.headline.definition
    values = [evaluate(run.headline.definition, run.data).measured for run in runs]
    ends = None if values[0] is None or values[1] is None else (values[0], values[1])

    found: Differences | None = None
    days: Sequence[tuple[str, str] | None] = (None, None)
    datasets = [run.dataset for run in runs]
    data, by = comparable(runs[0].data, runs[1].data, names), _as_names(options.get("by"))
    progress("Matching the keys", 0.0)
    if in_spark and named[0]:
        from whichauc.reconcile.spark import joined_in_spark

        populations = [each.population for each in datasets]
        try:
            with joined_in_spark(sources, populations, names, named, definition) as found:
                fields = account(found, definition, ends, progress)
        except KeysDiffer:
            if is_named or keys.have_same_positives(*data):
                raise
    elif not in_spark and matches and (key := _key(_sides(datasets, data, names), *named)):
        found = InMemory(key, definition)
        fields = account(found, definition, ends, progress)
    if found and by:
        raise InputError("--by compares two sets that share no case, but these rows match. Add --no-key.")
    if found:
        steps = tuple(corrected(step, fields["steps"], datasets, definition) for step in fields["steps"])
        fields |= {"steps": steps, "noise": _noise(runs[0], progress)}
    else:
        progress("Comparing like with like", 0.0)
        with threadpool_limits(1, "blas"):  # whose threads would only hold up ours, on many small products
            fields, days = split(datasets, data, definition, ends, by)
        fields = {"matched_by": None, "matched": 0, "steps": (), **fields}
    tolerance = leading.config.tolerance
    exports = [
        Export(
            name=names[index],
            record=run.record(),
            value=values[index],
            key=found.matching.key[index] if found else (),
            days=days[index],
            **_displayed(run, shown[index], leads_in=index == 0),
        )
        for index, run in enumerate(runs)
    ]
    result = DiffResult(
        exit_code=0 if ends and abs(ends[1] - ends[0]) <= (tolerance or 0) + _EQUAL else 1,
        first=exports[0],
        second=exports[1],
        calculation=describe.calculation(leading.headline, leading.data),
        tolerance=tolerance,
        **fields,
    )
    rows = (lambda: differing_rows(found)) if isinstance(found, InMemory) else None
    return Compared(result, rows, tuple(path for run in runs for path in run.dataset.paths))


def _is_for_spark(sources: tuple[Any, Any], options: Mapping[str, Any]) -> bool:
    for name in options:
        if name not in _BOTH and name.removeprefix("first_").removeprefix("second_") not in _EACH:
            raise InputError(f"Options: unknown key '{name}'.")
    engine, frames = options.get("engine", "auto"), sum(map(is_spark_frame, sources))
    if engine not in ("auto", "memory") and (engine, frames) != ("spark", 2):
        raise InputError(
            "diff reads files into memory. To join in Spark, pass two Spark DataFrames in Python."
        )
    if frames == 1 and engine != "memory":
        raise InputError(
            "Only one side is a Spark DataFrame. Pass two, or engine='memory' to collect its rows."
        )
    if "unlisted" in options and not any(name.endswith("labels_file") for name in options):
        raise InputError("--unlisted needs --labels-file.")
    if all(isinstance(source, str) and source == "-" for source in sources):
        raise InputError("Only one of the files can come from standard input.")
    return frames == 2 and engine != "memory"


def _as_names(given: str | Sequence[str] | None) -> keys.Names:
    return (given,) if isinstance(given, str) else tuple(map(str, given or ()))


def _run(
    which: Which, source: Any, key: keys.Names, options: Mapping[str, Any], in_spark: bool, progress: Progress
) -> Run:
    own = {
        name: options.get(f"{which}_{name}", options.get(name))
        for name in (*_EACH, "expect", "tolerance", "metric", "threshold")
    }
    own["key"] = ",".join(key) if key and own["labels_file"] else None
    # An option for both sides applies where it can.
    if not (own["labels_file"] or options.get(f"{which}_unlisted")):
        own["unlisted"] = None
    if not (is_query(source) or is_query(own["labels_file"]) or options.get(f"{which}_database")):
        own["database"] = None
    if in_spark:  # without the key, since a few rows are collected to tell what the columns hold
        run = prepare(source.drop(*key), [], own | {"engine": "spark"})
    else:
        run = prepare(source, [], own | {"engine": options.get("engine") if is_query(source) else "memory"})
        run.reserved = [*key, *(part for name in key for part in name.split(","))]
    run.progress = progress
    try:
        _ = run.dataset
    except InputError as error:
        whose = "" if isinstance(source, str | os.PathLike) else f"In the {which} table: "
        option = re.search(r"--(label|score|positive|weight|fold|where|sheet|encoding)\b", str(error))
        hint = f" For this file alone, write --{which}-{option[1]}." if option else ""
        error.args = (f"{whose}{error}{hint}",)
        raise
    return run


def _names(sources: tuple[Any, Any], runs: Sequence[Run], options: Mapping[str, Any]) -> tuple[str, str]:
    pairs = zip(SIDES, _file_names(sources, runs), strict=True)
    first, second = (str(options.get(f"{which}_name", "")).strip() or name for which, name in pairs)
    if first == second:
        raise InputError(f"Both sides are called {quoted(first)}. Give them different names.")
    return first, second


def _file_names(sources: tuple[Any, Any], runs: Sequence[Run]) -> tuple[str, str]:
    """The files' names; with their folders', or else "first" and "second", where those are needed."""
    files = [run.dataset.population.file for run in runs]
    if all(isinstance(source, str | os.PathLike) for source in sources):
        places = [run.dataset.population.database for run in runs]
        if files[0] == files[1] and places[0] != places[1]:
            return f"{files[0]} on {places[0]}", f"{files[1]} on {places[1]}"
        if any(map(is_query_text, sources)):
            return (files[0], files[1]) if files[0] != files[1] else ("the first query", "the second query")
        placed = [
            f"{Path(source).absolute().parent.name}/{file}"
            for source, file in zip(sources, files, strict=True)
        ]
        for first, second in (files, placed):
            if first != second:
                return first, second
    return "the first table", "the second table"


def _claims_by_side(claims: Sequence[Claim], names: tuple[str, str]) -> list[Claim | None]:
    """A number is named after its side, or after its file."""
    found: list[Claim | None] = [None, None]
    for claim in claims:
        own = source_key(claim.name)
        aliases = [{source_key(name), source_key(Path(name).stem)} - set(SIDES) for name in names]
        sides = [index for index, which in enumerate(SIDES) if own == which or own in aliases[index]]
        if len(sides) != 1:
            raise InputError(f"Write the number for {quoted(claim.name)} as first=NUMBER or second=NUMBER.")
        if found[sides[0]] or len(claim.numbers) > 1:
            raise InputError(f"Give one number for the {SIDES[sides[0]]} file.")
        found[sides[0]] = claim
    return found


def _sides(datasets: Sequence[Dataset], data: Sequence[Evaluation], names: tuple[str, str]) -> Sides:
    first, second = map(Side.of, SIDES, names, datasets, data)
    return first, second


def _key(sides: Sides, first: keys.Names, second: keys.Names) -> keys.Key | None:
    if totals := [side.name for side in sides if side.data.counts is not None]:
        if first or second:
            raise InputError(
                f"{totals[0]} holds totals, not rows, so no key can match them. Leave out --key."
            )
        return None
    if first or second:
        return keys.named_key(sides, first, second)
    return keys.found_key(sides) or keys.by_position(sides)


def _displayed(run: Run, claim: Claim | None, leads_in: bool) -> dict[str, Any]:
    if not claim:
        return {}
    judged = run.judge.judge(claim, None, run.headline.definition)
    return {"source": judged.source, "walk": to_value(judged, run.headline.definition, run.data, leads_in)}


def _noise(run: Run, progress: Progress) -> float | None:
    definition = run.headline.definition
    if why_no_interval(definition, run.data):
        return None
    low, high = percentiles(resample([(definition, run.data)], Resampling(resamples=500), progress).values[0])
    return (high - low) / 2
