"""Checks displayed numbers, and joins them into one claim for each source."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from whichauc.errors import InputError
from whichauc.model.base import first_problem
from whichauc.model.claim import Claim, Displayed, Number, source_key
from whichauc.text import is_number, listing, quoted, tidy

COUNTS = ("rows", "positives")
_COUNT = re.compile(r"(\d{1,3}(?:([,.' _])\d{3})(?:\2\d{3})*|\d{1,18})(?:[.,]0+)?", re.ASCII)


def figure_text(name: str, text: str) -> str | None:
    """A figure beside a number: a count without separators, any other as displayed. None if it is not one."""
    text = tidy(unicodedata.normalize("NFKC", text)).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if name not in COUNTS:
        return text if is_number(text) else None
    if re.fullmatch(r"\d{1,3}([.,]\d{1,2})? ?[kKM]", text, re.ASCII):  # as a dashboard shortens it
        return text.replace(",", ".").replace(" ", "")
    found = _COUNT.fullmatch(text)
    return re.sub(r"\D", "", found[1]) if found else None


def checked_figures(figures: Mapping[str, str], place: str) -> dict[str, str]:
    checked = {}
    for name, text in figures.items():
        if (clean := figure_text(name, text)) is None:
            wanted = "a count, such as 12480 or 12.5k" if name in COUNTS else "a number"
            raise InputError(f"{place}: {name} is {quoted(text)}, which is not {wanted}.")
        checked[name] = clean
    return checked


def number(text: str, place: str, **fields: Any) -> Number:
    try:
        Displayed.parse(text := tidy(unicodedata.normalize("NFKC", text)))
    except InputError:
        raise InputError(
            f"{place}: {quoted(text)} is not an area as displayed, such as 0.80, 79.2%, 0,792 or nan."
        ) from None
    try:
        made = Number.model_validate({"value": text, **fields})
    except ValidationError as error:
        raise InputError(f"{place}: {first_problem(error)}.") from None
    return made.model_copy(update=checked_figures(made.beside, place)) if made.beside else made


def merged(claims: Iterable[Claim]) -> dict[str, Claim]:
    """Claims whose names have the same key are one source."""
    groups: dict[str, list[Claim]] = {}
    for claim in claims:
        groups.setdefault(source_key(claim.name), []).append(claim)
    return {key: _one(group) if group[1:] else group[0] for key, group in groups.items()}


def _one(group: list[Claim]) -> Claim:
    name = group[0].name
    if any(claim.history for claim in group):
        raise InputError(f"{quoted(name)} names a training history and another number. Rename one of them.")
    fields: dict[str, Any] = {"numbers": tuple(each for claim in group for each in claim.numbers)}
    for key in ("expect", "rule", "tool", "step"):
        given = {getattr(claim, key) for claim in group} - {None}
        if len(given) > 1:
            both = "two rules" if key == "rule" else f"{key} = {listing(sorted(map(str, given)))}"
            raise InputError(f"The source {quoted(name)} declares {both}. Keep one.")
        fields[key] = next(iter(given), None)
    return group[0].model_copy(update=fields)
