"""Results that print, show in a notebook, and load from JSON."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import PrivateAttr, ValidationError

from whichauc.errors import InputError
from whichauc.model.base import Document, first_problem
from whichauc.model.diff import DiffResult
from whichauc.model.identify import IdentifyResult
from whichauc.model.results import (
    AuditResult,
    CompareResult,
    ThresholdsResult,
    ValuesResult,
)
from whichauc.render import formats, pages
from whichauc.render.phrases import printable


class _Displayable:
    def render(self, form: str = "text", verbose: bool = False) -> str:
        """As text, json, html, markdown, junit or csv."""
        return formats.render(cast(Document, self), form, verbose=verbose)

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        """A notebook stores this beside the page, and a failed assertion shows it."""
        return f"<whichauc {cast(Any, self).command}: {printable(pages.of(cast(Document, self)).headline)}>"

    def _repr_html_(self) -> str:
        return formats.notebook(cast(Document, self))


class _Decided(_Displayable):
    def __bool__(self) -> bool:
        """So that `assert audit(...)` is a test."""
        return cast("Audit | Diff | Identify", self).exit_code == 0


class Audit(_Decided, AuditResult):
    pass


class Values(_Displayable, ValuesResult):
    pass


class Compare(_Displayable, CompareResult):
    pass


class Thresholds(_Displayable, ThresholdsResult):
    pass


class Diff(_Decided, DiffResult):
    _rows: Callable[[], Any] | None = PrivateAttr(None)

    def differing_rows(self) -> Any:
        """A DataFrame with their keys, the most influential first: what --csv writes."""
        if not self._rows:
            raise InputError(
                "Rows are listed only where they were matched in memory: with a key, not in Spark."
            )
        return self._rows()


class Identify(_Decided, IdentifyResult):
    def __repr__(self) -> str:
        """What a failed assertion shows."""
        from whichauc.render.pages.identify import reason

        return reason(self)


_KINDS: dict[str, type[Audit | Values | Compare | Thresholds | Diff | Identify]] = {
    "audit": Audit,
    "values": Values,
    "compare": Compare,
    "thresholds": Thresholds,
    "diff": Diff,
    "identify": Identify,
}
Kind = TypeVar("Kind", bound=Document)


def load_result(path: str | os.PathLike[str]) -> Audit | Values | Compare | Thresholds | Diff | Identify:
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


def displayable(kind: type[Kind], result: Document) -> Kind:
    return kind(**dict(result))
