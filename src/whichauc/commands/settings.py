"""Joins audit.toml, options and displayed numbers into one run. The command and the Python calls share it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from whichauc.catalog.areas import BY_NAME
from whichauc.catalog.lookup import canonical
from whichauc.commands.config_file import read_config
from whichauc.commands.run import Run
from whichauc.errors import InputError
from whichauc.model.base import Frozen, first_problem
from whichauc.model.claim import Claim
from whichauc.model.config import POINT_RULES, AuditConfig, DataOptions, PointRule, Resampling
from whichauc.predictions.dataset import column_names
from whichauc.reported.figures import merged
from whichauc.reported.reading import read_reported

_SECTIONS: dict[str, type[Frozen]] = {
    "data": DataOptions,
    "uncertainty": Resampling,
    "operating_point": PointRule,
}


def is_config(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".toml"


def prepare(source: Any, claims: Sequence[Claim], options: Mapping[str, Any]) -> Run:
    """Options that are given override the file's."""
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
    exported, notes = list[Claim](), list[str]()
    if config.reported:
        exported, notes = read_reported(
            config.reported, metric=config.metric, columns=lambda: column_names(source, config.data)
        )
    sources = merged(config.sources)
    for key, claim in merged([*exported, *claims]).items():
        if key in sources and sources[key].numbers != claim.numbers:
            notes.append(f"The numbers given for '{claim.name}' replace those stored in the audit's file.")
        sources[key] = _renewed(sources[key], claim) if key in sources else claim
    if options.get("expect") and any(claim.expect for claim in sources.values()):
        notes.append("--expect replaces the definitions that the sources declare.")
        sources = {name: claim.model_copy(update={"expect": None}) for name, claim in sources.items()}
    return Run(source, config.model_copy(update={"sources": tuple(sources.values())}), notes=notes)


def _overridden(config: AuditConfig, options: Mapping[str, Any]) -> AuditConfig:
    fields = config.model_dump(exclude_unset=True)
    if any(options.get(name) is not None for name in POINT_RULES):  # a new rule replaces the file's
        stored = fields.get("operating_point") or {}
        fields["operating_point"] = {name: stored[name] for name in stored if name not in POINT_RULES}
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
            target[name] = str(given) if name == "positive" or isinstance(given, os.PathLike) else given
    try:
        return AuditConfig.model_validate(fields)
    except ValidationError as error:
        problem = first_problem(error)
        raise InputError(
            f"Options: {problem.partition('.')[2] if problem.split('.')[0] in _SECTIONS else problem}."
        ) from None


def _renewed(stored: Claim, given: Claim) -> Claim:
    """New numbers for a stored source, which keeps its name and what it declares."""
    kept = {key: getattr(stored, key) for key in ("expect", "rule", "step") if getattr(given, key) is None}
    return given.model_copy(update={"name": stored.name, "tool": stored.tool or given.tool, **kept})
