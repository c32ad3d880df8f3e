"""The commands as Python calls. docs/python.md has examples."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from whichauc.engine.commands import Run
from whichauc.engine.settings import prepare
from whichauc.errors import InputError
from whichauc.model.base import first_problem
from whichauc.model.claim import Claim
from whichauc.model.results import (
    AnyResult,
    AuditResult,
    CompareResult,
    Document,
    ThresholdsResult,
    ValuesResult,
)
from whichauc.render import formats


class _Displayable:
    def render(self, form: str = "text") -> str:
        """As text, json, html, markdown, junit or csv."""
        return formats.render(cast(AnyResult, self), form)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        from whichauc.render.html import notebook  # loads matplotlib

        return notebook(cast(AnyResult, self))


class Audit(_Displayable, AuditResult):
    pass


class Values(_Displayable, ValuesResult):
    pass


class Compare(_Displayable, CompareResult):
    pass


class Thresholds(_Displayable, ThresholdsResult):
    pass


_KINDS: dict[str, type[Audit | Values | Compare | Thresholds]] = {
    "audit": Audit,
    "values": Values,
    "compare": Compare,
    "thresholds": Thresholds,
}
Kind = TypeVar("Kind", bound=Document)


def audit(
    predictions: Any, reported: Mapping[str, Any] | str | os.PathLike[str] | None = None, **options: Any
) -> Audit:
    """Says which calculation gives each reported number.

    `predictions` is a path (also to an audit.toml), a DataFrame, or (labels, scores[, weights]).
    `reported` is a file, or maps each source to its number as displayed; give text, since the float
    0.80 has lost a digit. The options are the command's, with underscores.
    """
    claims = (
        [_claim(name, shown) for name, shown in reported.items()] if isinstance(reported, Mapping) else []
    )
    path = None if isinstance(reported, Mapping) else reported
    return _as(Audit, _run(predictions, claims, {"reported": path, **options}).audit())


def values(predictions: Any, everything: bool = False, **options: Any) -> Values:
    """The main definitions' values, or with `everything` all of them."""
    return _as(Values, _run(predictions, [], options).values(everything))


def compare(predictions: Any, models: Sequence[str] | None = None, **options: Any) -> Compare:
    """Compares score columns on the same rows; the first is the champion."""
    return _as(Compare, _run(predictions, [], {"models": models, **options}).compare())


def thresholds(predictions: Any, **options: Any) -> Thresholds:
    """Chooses an operating point by one rule, such as capacity=100; by default the best F1."""
    return _as(Thresholds, _run(predictions, [], options).thresholds())


def load_result(path: str | os.PathLike[str]) -> Audit | Values | Compare | Thresholds:
    """Reads a saved JSON result, which renders again without the data."""
    name = Path(path).name
    try:
        fields = json.loads(Path(path).read_bytes())
        if not isinstance(fields, dict) or str(fields.get("command")) not in _KINDS:
            raise InputError(f"{name} is not a result that --json wrote.")
        if fields.get("format") != 1:
            raise InputError(
                f"{name} has format {fields.get('format')}; this version of whichauc reads format 1."
            )
        return _KINDS[fields["command"]].model_validate(fields)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    except ValidationError as error:
        raise InputError(f"{name} is not a whole result: {first_problem(error)}.") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}.") from None


def _run(predictions: Any, claims: Sequence[Claim], options: dict[str, Any]) -> Run:
    witnessed = options.pop("cross_check", True)
    run = prepare(predictions, claims, options)
    run.witnessed = witnessed
    return run


def _claim(name: str, shown: Any) -> Claim:
    """A number, or a list of {"value": ..., "where": {column: value}}."""
    each = shown if isinstance(shown, list | tuple) else [shown]
    numbers = [number if isinstance(number, Mapping) else {"value": number} for number in each]
    as_text = [
        {
            **number,
            "value": str(number.get("value", "")),
            "where": {key: str(wanted) for key, wanted in number.get("where", {}).items()},
        }
        for number in numbers
    ]
    try:
        return Claim.model_validate({"name": name, "numbers": as_text})
    except ValidationError as error:
        raise InputError(f"Source '{name}': {first_problem(error)}.") from None


def _as(kind: type[Kind], result: Document) -> Kind:
    return kind(**dict(result))
