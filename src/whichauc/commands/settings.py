"""Joins audit.toml, options and displayed numbers into one run. The command and the Python calls share it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from whichauc.catalog.areas import BY_NAME
from whichauc.catalog.libraries import canonical
from whichauc.commands.config_file import read_config
from whichauc.commands.inputs import opened
from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.base import Frozen, Progress, first_problem, no_progress
from whichauc.model.claim import Claim, Step, source_key
from whichauc.model.config import POINT_RULES, AuditConfig, DataOptions, PointRule, Resampling
from whichauc.model.metrics import NAMES
from whichauc.predictions.model_files import ModelFiles, as_model_files, by_name
from whichauc.predictions.preview import Preview
from whichauc.reported.by_metric import by_metric
from whichauc.reported.claims import Pairs, from_pairs, merged
from whichauc.reported.export import Export
from whichauc.reported.metrics import known_metric
from whichauc.reported.reading import read_reported
from whichauc.tables.database.fetching import is_query
from whichauc.text import listing, plain, quoted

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
    config, source = _settings(source, options)
    for name in config.definitions:
        if canonical(name) in BY_NAME:
            raise InputError(f"Your definition '{name}' has the name of a built-in one. Give it another.")
    if table is not None:
        config = config.model_copy(update={"reported": None})
    source, labels = (opened(each, config.data, progress) for each in (source, config.data.labels_file))
    preview = Preview(source, config.data, labels)
    export = _export(preview, config, table, progress)
    sources = from_pairs(numbers, lambda typed: _sources(config, [*export.claims, *typed], export.notes))
    if options.get("config") and (old := [each.name for each in sources if each in config.sources]):
        export.note(
            f"The predictions are new, but the numbers of {listing(old)} are those stored in the audit's "
            "file. Give new ones as SOURCE=NUMBER."
        )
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
        labels=labels,
        notes=export.notes,
        unread=export.unread,
        exported=exported,
        set_aside=set_aside,
    )


def _settings(given: Any, options: Mapping[str, Any]) -> tuple[AuditConfig, Any]:
    """And the predictions. The option `config` is an audit.toml whose own predictions are replaced."""
    options = dict(options)
    given = given[0] if isinstance(given, list) and len(given) == 1 else given
    path, models = options.pop("config", None), options.get("models")
    if isinstance(models, str | os.PathLike) or hasattr(models, "columns"):
        raise InputError(
            "`models` is a list of names. For a table per model, write compare([a, b], key=...)."
        )
    models = [] if models is None else list(models)
    if is_config(given):
        if path:
            raise InputError("Give one audit.toml, not two.")
        path, given = given, None
    stored = read_config(Path(path)) if path else AuditConfig()
    own = stored.data.predictions
    if given is None and path:
        if own is None:
            raise InputError(
                f'{Path(path).name} names no predictions: add predictions = "FILE" under [data].'
            )
        source = ModelFiles(own) if isinstance(own, dict) else own
    else:
        source = as_model_files(given, stored, models, bool(options.get("key") or stored.data.key))
    each = by_name(source)
    paths = {
        model: os.fspath(one) if isinstance(one, str | os.PathLike) else "" for model, one in each.items()
    }
    update: dict[str, Any] = {"predictions": paths.get("", paths)}
    if isinstance(source, ModelFiles):
        update["models"] = models or stored.models or list(source)
    config = _overridden(stored, options | update)
    if options.get("database") and not any(map(is_query, (*each.values(), config.data.labels_file))):
        raise InputError(
            "--database is where a query runs, so give one as the predictions: a .sql file or SELECT ..."
        )
    return config, source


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
                replaced = {(plain(each.column), each.op) for each in added}
                target[name] = [
                    *(f for f in config.data.where if (plain(f.column), f.op) not in replaced),
                    *added,
                ]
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
