"""audit.toml, read as editors save it and written for people to read."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from whichauc.errors import InputError
from whichauc.model.base import first_problem
from whichauc.model.config import AuditConfig
from whichauc.tables.files import Source, to_utf8
from whichauc.tables.limits import check_limit
from whichauc.tables.text import quoted, suggestion

_PATH_LINE = re.compile(
    r'^(\s*(?:data\.)?(?:predictions|labels_file|reported)\s*=\s*)"([^"\n]*)"', re.MULTILINE
)
_TEXT_KEYS = {
    "value",
    "positive",
    "name",
    "sheet",
    "label",
    "score",
    "weight",
    "fold",
    "repeat",
    "group",
    "key",
}


class _Float(float):
    """Remembers its digits: 0.80 is a closer claim than 0.8."""

    text: str

    def __new__(cls, text: str) -> "_Float":
        number = super().__new__(cls, text)
        number.text = text.replace("_", "")
        return number


def read_config(path: str | os.PathLike[str]) -> AuditConfig:
    source = Source(path)
    file, folder = source.name, source.path.parent if source.path else Path()
    text = to_utf8(source.read("bytes of settings or reported numbers"), file, None)[0].decode()
    text = _PATH_LINE.sub(_with_slashes, re.sub(r"\r\n?", "\n", text))
    try:
        fields = _as_text(tomllib.loads(text, parse_float=_Float))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found, lines = re.search(r"at line (\d+)", str(error)), text.split("\n")
        line = f" The line reads {quoted(lines[int(found[1]) - 1])}." if found else ""
        raise InputError(f"{file} is not valid TOML: {error}.{line}") from None
    if not fields:
        raise InputError(f'{file} is empty. It needs at least [data] with predictions = "FILE".')
    for table, key in _paths(fields):
        if not table[key].strip():
            raise InputError(f"{file}: {key} is empty; it must name a file.")
        if table[key] != "-" and "://" not in table[key]:
            table[key] = str(folder / os.path.expanduser(table[key].replace("\\", "/")))  # noqa: PTH111
    try:
        config = AuditConfig.model_validate(fields)
    except ValidationError as error:
        problem = re.sub(r"\.numbers\.1(?=\.)", lambda m: m[0] * ("numbers" in text), first_problem(error))
        raise InputError(f"{file}: {problem.rstrip('.')}.{_hint(error)}") from None
    check_limit("sources", len(config.sources), file)
    return config


def _with_slashes(line: re.Match[str]) -> str:
    r"""In "runs\new.csv" TOML would see a line break."""
    if re.search(r"\\u[0-9a-fA-F]{4}", line[2]):
        return line[0]
    return line[1] + '"' + re.sub(r"\\\\?", "/", line[2]) + '"'


def _as_text(value: Any, is_text: bool = False) -> Any:
    """Unquoted numbers, dates and booleans become text where text is meant."""
    if isinstance(value, dict):
        return {key: _as_text(item, is_text or key in _TEXT_KEYS | {"where"}) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, is_text) for item in value]
    if isinstance(value, _Float):
        return value.text if is_text else float(value)
    if is_text and isinstance(value, bool):
        return str(value).lower()
    return str(value) if is_text else value


def _paths(fields: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    places = [(fields, "reported"), (fields.get("data"), "predictions"), (fields.get("data"), "labels_file")]
    return [
        (table, key) for table, key in places if isinstance(table, dict) and isinstance(table.get(key), str)
    ]


def _hint(error: ValidationError) -> str:
    unknown = next(
        (problem["loc"] for problem in error.errors() if problem["type"] == "extra_forbidden"), None
    )
    if unknown is None:
        return ""
    key, model = str(unknown[-1]), AuditConfig
    for part in unknown[:-1]:
        model = _model_in(model.model_fields[part].annotation) if part in model.model_fields else model
    keys = [*model.model_fields, *(("value", "where") if "numbers" in model.model_fields else ())]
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

    fields = {"format": config.format, **config.model_dump(mode="json", exclude_defaults=True)}
    for table, key in _paths(fields):
        if table[key] != "-":
            table[key] = _relative(table[key], folder)
    sources = fields.pop("sources", [])
    sections = [tomli_w.dumps(fields)]
    for source in sources:
        numbers = source.pop("numbers")
        lines = [
            _line(key, value) for key, value in (source | (numbers[0] if len(numbers) == 1 else {})).items()
        ]
        if len(numbers) > 1:
            lines += ["numbers = [", *(f"    {_inline(number)}," for number in numbers), "]"]
        sections.append("\n".join(["[[sources]]", *lines, ""]))
    return "\n".join(sections)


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
    return tomli_w.dumps({key: value}).rstrip("\n")


def _inline(table: dict[str, Any]) -> str:
    return "{ " + ", ".join(_line(key, value) for key, value in table.items()) + " }"
