"""audit.toml, read as editors save it and written for people to read."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from whichauc.errors import InputError
from whichauc.model.base import first_problem
from whichauc.model.claim import Claim, Number
from whichauc.model.config import AuditConfig, DataOptions
from whichauc.model.rows import Filter
from whichauc.predictions.model_files import by_model
from whichauc.reported.claims import checked_figures
from whichauc.tables.database.address import shareable
from whichauc.tables.database.fetching import is_query_text
from whichauc.tables.files import InputFile, check_limit, read_text
from whichauc.text import quoted, suggestion

_PATH_LINE = re.compile(
    r'^(\s*(?:data\.)?(?:predictions|database|labels_file|reported)\s*=\s*)"((?:[^"\n]|(?<=\\)"(?=[^#\n]*"))*)"',
    re.MULTILINE,
)
# Whatever a number shows is text, and so are the names of columns, runs and sources.
_TEXT_KEYS = {*Number.model_fields, "name", "run", "metric", "by", "models", "no_worse_in", "ignore"} - {
    "padded"
}
_TEXT_KEYS |= {"label", "score", "positive", "weight", "fold", "repeat", "group", "key", "time", "sheet"}
_TEXT_KEYS |= {"model_column", "column", "start", "before", "known_at"}


class _Float(float):
    """Remembers its digits: 0.80 is a closer claim than 0.8."""

    text: str

    def __new__(cls, text: str) -> "_Float":
        number = super().__new__(cls, text)
        number.text = text.replace("_", "")
        return number


def read_config(path: str | os.PathLike[str]) -> AuditConfig:
    source = InputFile(path)
    file, folder = source.name, source.path.parent if source.path else Path()
    text = read_text(source)
    text = _PATH_LINE.sub(partial(_with_slashes, folder), re.sub(r"\r\n?", "\n", text))
    try:
        fields = _as_text(tomllib.loads(text, parse_float=_Float))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found, lines = re.search(r"at line (\d+)", str(error)), text.split("\n")
        line = f" The line reads {quoted(lines[int(found[1]) - 1])}." if found else ""
        raise InputError(f"{file} is not valid TOML: {error}.{line}") from None
    if not fields:
        raise InputError(f'{file} is empty. It needs at least [data] with predictions = "FILE".')
    if isinstance(data := fields.get("data"), dict) and isinstance(data.get("predictions"), list):
        models = fields["models"] if isinstance(fields.get("models"), list) else []
        data["predictions"] = by_model(data["predictions"], models)
    for table, key in _paths(fields):
        if not table[key].strip():
            raise InputError(f"{file}: {key} is empty; it must name a file.")
        if _is_path(table[key]):
            path = table[key] if os.path.lexists(folder / table[key]) else table[key].replace("\\", "/")
            table[key] = str(folder / os.path.expanduser(path))  # noqa: PTH111
    try:
        config = AuditConfig.model_validate(fields)
    except ValidationError as error:
        problem = first_problem(error)
        problem = problem if "numbers" in text else problem.replace(".numbers.1.", ".")
        raise InputError(f"{file}: {problem.rstrip('.')}.{_hint(error)}") from None
    check_limit("sources", len(config.sources), file)
    return config.model_copy(update={"sources": tuple(_checked(claim, file) for claim in config.sources)})


def _checked(claim: Claim, file: str) -> Claim:
    place = f"{file}, source {quoted(claim.name)}"
    numbers = [each.model_copy(update=checked_figures(each.beside, place)) for each in claim.numbers]
    return claim.model_copy(update={"numbers": tuple(numbers)})


def _with_slashes(folder: Path, line: re.Match[str]) -> str:
    r"""In "runs\new.csv" TOML would see a line break. Escapes that give a file's name are meant."""
    if not _is_path(line[2]):
        return line[0]
    with suppress(tomllib.TOMLDecodeError):
        meant = tomllib.loads(f'path = "{line[2]}"')["path"]
        if os.path.lexists(folder / meant) or re.search(r'\\(u[0-9a-fA-F]{4}|")', line[2]):
            return line[0]
    return line[1] + '"' + re.sub(r"\\\\?", "/", line[2]) + '"'


def _as_text(value: Any, is_text: bool = False) -> Any:
    """Unquoted numbers, dates and booleans become text where text is meant."""
    if isinstance(value, dict):
        return {key: _as_text(item, is_text or _holds_text(key, item)) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, is_text) for item in value]
    if isinstance(value, _Float):
        return value.text if is_text else float(value)
    if is_text and isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if is_text else value


def _holds_text(key: str, item: Any) -> bool:
    """A table is a section, even one of your definitions that is called `precision`."""
    return key == "where" or (key in _TEXT_KEYS and not isinstance(item, dict))


def _paths(fields: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    data = fields["data"] if isinstance(fields.get("data"), dict) else {}
    places = [(fields, "reported"), *((data, key) for key in ("predictions", "database", "labels_file"))]
    if isinstance(files := data.get("predictions"), dict):
        places += [(files, model) for model in files]
    return [(table, key) for table, key in places if isinstance(table.get(key), str)]


def _is_path(given: str) -> bool:
    return given != "-" and "://" not in given and not given.startswith("${") and not is_query_text(given)


def named_files(config: AuditConfig) -> list[str]:
    return [table[key] for table, key in _paths(config.model_dump(include={"reported", "data"}))]


def _hint(error: ValidationError) -> str:
    unknown = next(
        (problem["loc"] for problem in error.errors() if problem["type"] == "extra_forbidden"), None
    )
    if unknown is None:
        return ""
    key, model = str(unknown[-1]), AuditConfig
    for part in unknown[:-1]:
        model = _model_in(model.model_fields[part].annotation) if part in model.model_fields else model
    keys = [*model.model_fields, *(Number.model_fields if "numbers" in model.model_fields else ())]
    if key in AuditConfig.model_fields:
        return " It belongs at the top of the file, above the first [section]."
    for section, about in AuditConfig.model_fields.items():
        if key in getattr(_model_in(about.annotation), "model_fields", ()):
            return f" It belongs under [{section}]."
    return suggestion(key.lower(), keys)


def _model_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def config_text(config: AuditConfig, folder: Path) -> str:
    import tomli_w

    if config.data.predictions == "-":
        raise InputError("--save-config needs the predictions in a file, not on standard input.")
    fields = {"format": config.format, **_as_typed(config.model_dump(mode="json", exclude_defaults=True))}
    for table, key in _paths(fields):
        if _is_path(table[key]):
            table[key] = _relative(table[key], folder)
    if config.data.database:
        fields["data"]["database"] = shareable(fields["data"]["database"])
    sources = fields.pop("sources", [])
    sections = [tomli_w.dumps(fields)]
    for source in sources:
        numbers = [{"value": each["value"], **each} for each in source.pop("numbers", [])]
        rule = source.pop("rule", None)
        lines = [
            _line(key, value) for key, value in (source | (numbers[0] if len(numbers) == 1 else {})).items()
        ]
        if len(numbers) > 1:
            lines += ["numbers = [", *(f"    {_inline(number)}," for number in numbers), "]"]
        if rule is not None:
            lines += ["", "[sources.rule]", *(_line(key, value) for key, value in rule.items())]
        sections.append("\n".join(["[[sources]]", *lines, ""]))
    return "\n".join(sections)


def settings_text(options: Mapping[str, Any]) -> str:
    """Some data options, as lines under [data]."""
    fields = DataOptions(**options).model_dump(mode="json", include=set(options))
    return "\n".join(_line(key, value) for key, value in _as_typed(fields).items())


def _as_typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: _where(item) if key == "where" and isinstance(item, list) else _as_typed(item)
            for key, item in value.items()
        }
    return [_as_typed(item) for item in value] if isinstance(value, list) else value


def _where(dumped: list[dict[str, Any]]) -> Any:
    """Plain equalities as a table, and other filters as after --where."""
    filters = [Filter.model_validate(each) for each in dumped]
    table = {each.column: each.values[0] for each in filters if each.op == "="}
    if len(table) == len(filters):
        return table
    return [each.typed or fields for each, fields in zip(filters, dumped, strict=True)]


def _relative(path: str, folder: Path) -> str:
    try:
        target = Path(path).expanduser().absolute()
        return Path(os.path.relpath(target.parent.resolve() / target.name, folder.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return Path(path).absolute().as_posix()


def _line(key: str, value: Any) -> str:
    import tomli_w

    if isinstance(value, dict):
        return f"{key} = {_inline(value)}"
    if isinstance(value, list):
        items = (_line("_", item).removeprefix("_ = ") for item in value)
        return f"{key} = [{', '.join(items)}]"
    return tomli_w.dumps({key: value}).rstrip("\n")


def _inline(table: dict[str, Any]) -> str:
    return "{ " + ", ".join(_line(key, value) for key, value in table.items()) + " }"
