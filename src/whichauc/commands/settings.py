"""Joins audit.toml, options and displayed numbers into one run. The command and the Python calls share it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from whichauc.catalog.areas import BY_NAME
from whichauc.catalog.libraries import canonical
from whichauc.commands.config_file import read_config
from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.base import Frozen, Progress, first_problem, no_progress
from whichauc.model.claim import Claim, Step, source_key
from whichauc.model.config import POINT_RULES, AuditConfig, DataOptions, PointRule, Resampling
from whichauc.model.metrics import NAMES
from whichauc.predictions.preview import Preview
from whichauc.reported.by_metric import by_metric
from whichauc.reported.claims import Pairs, from_pairs, merged
from whichauc.reported.export import Export
from whichauc.reported.metrics import known_metric
from whichauc.reported.reading import read_reported
from whichauc.text import listing, quoted

_SECTIONS: dict[str, type[Frozen]] = {
    "data": DataOptions,
    "uncertainty": Resampling,
    "operating_point": PointRule,
}


def is_config(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".toml"


def prepare(
    source: Any,
    numbers: Pairs,
    options: Mapping[str, Any],
    table: Any = None,
    progress: Progress = no_progress,
) -> Run:
    """Options that are given override the file's. `table` is a DataFrame in place of a reported file."""
    config = _overridden(read_config(Path(source)) if is_config(source) else AuditConfig(), options)
    if is_config(source):
        if config.data.predictions is None:
            raise InputError(
                f'{Path(source).name} names no predictions: add predictions = "FILE" under [data].'
            )
        source = config.data.predictions
    elif isinstance(source, str | os.PathLike):
        config = _overridden(config, {"predictions": os.fspath(source)})
    for name in config.definitions:
        if canonical(name) in BY_NAME:
            raise InputError(f"Your definition '{name}' has the name of a built-in one. Give it another.")
    if table is not None:
        config = config.model_copy(update={"reported": None})
    preview = Preview(source, config.data)
    export = _export(preview, config, table, progress)
    sources = from_pairs(numbers, lambda typed: _sources(config, [*export.claims, *typed], export.notes))
    metric = known_metric(config.metric or "")
    if config.metric and not (metric or export.claims or config.reported):
        raise InputError(f"--metric {quoted(config.metric)}: name one of {NAMES}.")
    keys = {source_key(claim.name) for claim in export.claims}
    sources, set_aside = by_metric(sources, metric)
    if options.get("expect") and any(claim.expect for claim in sources):
        export.note("--expect replaces the definitions that the sources declare.")
        sources = [claim.model_copy(update={"expect": None}) for claim in sources]
    if config.step is not None:
        sources = _at_step(sources, config.step, overrides=options.get("step") is not None)
    where = tuple(
        each.on_one_of(preview.names) if each.may_split_elsewhere else each for each in config.data.where
    )
    data = config.data.model_copy(update={"time": config.data.time or export.time, "where": where})
    config = config.model_copy(update={"sources": tuple(sources), "data": data})
    exported = {claim.name for claim in sources if source_key(claim.name) in keys}
    return Run(
        source,
        config,
        progress,
        notes=export.notes,
        unread=export.unread,
        exported=exported,
        set_aside=set_aside,
    )


def _export(predictions: Preview, config: AuditConfig, table: Any, progress: Progress) -> Export:
    if table is not None or config.reported:
        return read_reported(config.reported or table, config, predictions, progress)
    if config.run is not None:
        raise InputError("--run chooses among the runs of a reported file, so it needs --reported.")
    return Export("", config, predictions)


def _at_step(sources: list[Claim], step: Step, overrides: bool) -> list[Claim]:
    if not any(claim.history for claim in sources):
        raise InputError("--step chooses a step of a training history, but no source has one.")
    return [
        claim.model_copy(update={"step": step})
        if claim.history and (overrides or claim.step is None)
        else claim
        for claim in sources
    ]


def _sources(config: AuditConfig, given: Sequence[Claim], notes: list[str]) -> list[Claim]:
    sources = merged(config.sources)
    for key, claim in merged(given).items():
        stored = sources.get(key)
        if stored and stored.numbers not in ((), claim.numbers):
            notes.append(f"The numbers given for '{claim.name}' replace those stored in the audit's file.")
        sources[key] = _renewed(stored, claim) if stored else claim
    if empty := [claim.name for claim in sources.values() if not claim.numbers]:
        has = f" There are numbers for {listing(claim.name for claim in given)}." if given else ""
        raise InputError(
            f"The audit's file declares the source {listing(empty)}, but no number was found for it. "
            f"Give it a value there, in the reported file or as SOURCE=NUMBER.{has}"
        )
    return list(sources.values())


def _overridden(config: AuditConfig, options: Mapping[str, Any]) -> AuditConfig:
    fields = config.model_dump(exclude_unset=True)
    if any(options.get(name) is not None for name in POINT_RULES):  # a new rule replaces the file's
        stored = fields.get("operating_point") or {}
        fields["operating_point"] = {name: stored[name] for name in stored if name not in POINT_RULES}
    try:
        for name, given in options.items():
            if given is None:
                continue
            section = next((key for key, model in _SECTIONS.items() if name in model.model_fields), None)
            target = fields.setdefault(section, {}) if section else fields
            if name == "where":
                added = DataOptions(where=given).where
                replaced = {(each.column, each.op) for each in added}
                target[name] = [*(f for f in config.data.where if (f.column, f.op) not in replaced), *added]
            else:
                is_text = name in ("positive", "run") or isinstance(given, os.PathLike)
                target[name] = str(given) if is_text else given
        return AuditConfig.model_validate(fields)
    except ValidationError as error:
        problem = first_problem(error)
        problem = problem.partition(".")[2] if problem.split(".")[0] in _SECTIONS else problem
        raise InputError(f"Options: {problem}{'.' if not problem.endswith(('.', '?')) else ''}") from None


def _renewed(stored: Claim, given: Claim) -> Claim:
    """New numbers for a stored source, which keeps its name and what it declares."""
    kept = {key: getattr(stored, key) for key in ("expect", "rule", "step") if getattr(given, key) is None}
    return given.model_copy(update={"name": stored.name, "tool": stored.tool or given.tool, **kept})
