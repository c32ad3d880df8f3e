"""Displayed numbers, typed or read, checked and joined into a claim for each source."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from whichauc.errors import InputError
from whichauc.model.base import first_problem
from whichauc.model.claim import Beside, Claim, Displayed, Number, source_key
from whichauc.reported.metrics import stated_by, stating
from whichauc.tables.files import check_limit
from whichauc.text import counted, is_number, listing, quoted, suggestion, tidy, words

COUNTS = ("rows", "positives")
_COUNT = re.compile(r"(\d{1,3}(?:([,.' _])\d{3})(?:\2\d{3})*|\d{1,18})(?:[.,]0+)?", re.ASCII)
_FIGURES = {"".join(words(name)): name for name in Beside.model_fields}

# As typed, or from a mapping in Python.
Pairs = Iterable[tuple[Any, Any]]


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
        Displayed.parse(text := tidy(unicodedata.normalize("NFKC", text)), fields.get("metric"))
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


def parse_arguments(args: Sequence[str]) -> Pairs:
    pairs = [argument.rpartition("=")[::2] for argument in args]
    for argument, (name, _) in zip(args, pairs, strict=True):
        if not name.strip():
            raise InputError(f"Write {quoted(argument)} as SOURCE=NUMBER, such as notebook=0.80.")
    return pairs


def from_pairs(pairs: Pairs, joined: Callable[[list[Claim]], list[Claim]] = list) -> list[Claim]:
    """Each pair is a source and what it shows, or SOURCE:FIGURE and that figure.

    `joined` adds the sources that files give, since a figure may be for one of those.
    """
    claims, figures = [], dict[tuple[str, str], list[str]]()
    given = [(str(key), *split_figure(str(key)), shown) for key, shown in pairs]
    with_number = {source_key(source) for _, source, figure, _ in given if not figure}
    for key, source, figure, shown in given:
        each = list(shown) if isinstance(shown, list | tuple) else [shown]
        before, _, last = key.rpartition(":")
        if not figure and source_key(before) in with_number and (meant := suggestion(last, COUNTS)):
            raise InputError(f"{quoted(last)} in {quoted(key)} is no figure.{meant}")
        is_count = figure in (*COUNTS, "prevalence")
        if figure in Beside.model_fields and (is_count or source_key(source) in with_number):
            figures.setdefault((source_key(source), figure), []).extend(map(str, each))
        else:
            claims.append(_claim(source, each, stating(key.rpartition(":")[2]) if figure else None))
    check_limit("sources", len(merged(claims)), "The call")
    check_limit("reported numbers", sum(len(claim.numbers) for claim in claims), "The call")
    sources = merged(joined(claims))
    for (own, figure), texts in figures.items():
        key = own if own in sources else source_key(split_figure(own)[0])  # as in dashboard:f1:rows
        if key not in sources:
            raise InputError(
                f"{quoted(f'{key}:{figure}')} is a figure beside a number, but {quoted(key)} has no number. "
                f"Give that too, as in dashboard=0.254 dashboard:{figure}={texts[0]}."
            )
        sources[key] = _with_figure(sources[key], figure, texts)
    return list(sources.values())


def split_figure(name: str) -> tuple[str, str | None]:
    """`dashboard:rows` is a source and a figure; `prod:v2` is only a source."""
    source, _, last = name.rpartition(":")
    figure = (_FIGURES.get("".join(words(last))) or stated_by(last)[0]) if source.strip() else None
    if figure in Beside.model_fields and stated_by(last)[1]:  # a mean over classes is a number of its own
        figure = last
    return (source if figure else name).strip(), figure


def _claim(name: str, each: list[Any], stated: Mapping[str, Any] | None) -> Claim:
    place, numbers, about = f"Source {quoted(name)}", [], dict[str, Any]()
    if ":" in name:
        place += f" (after a colon, only {', '.join(Beside.model_fields)} and other metrics name a figure)"
    for shown in each or [""]:
        fields = dict(shown) if isinstance(shown, Mapping) else {"value": shown}
        about |= {key: fields.pop(key) for key in ("expect", "rule", "tool") if key in fields}
        fields = {**(stated or ({} if "expect" in about else stating(name))), **fields}
        texts = {key: str(fields[key]) for key in (*Beside.model_fields, "at") if fields.get(key) is not None}
        if unknown := [str(key) for key in fields if key not in Number.model_fields]:
            raise InputError(f"Source {quoted(name)}: unknown key {quoted(unknown[0])}.")
        numbers.append(number(str(fields.pop("value", "")), place, **fields | texts))
    try:
        return Claim.model_validate({"name": name, "numbers": numbers, **about})
    except ValidationError as error:
        raise InputError(f"Source {quoted(name)}: {first_problem(error)}.") from None


def _with_figure(claim: Claim, figure: str, texts: list[str]) -> Claim:
    """Several numbers take their figures in order."""
    place = f"Source {quoted(claim.name)}"
    metrics = {each.metric for each in claim.numbers}
    if len(texts) == 1 and len(metrics) == len(claim.numbers):  # several metrics of the same rows
        texts = texts * len(metrics)
    given = len(texts) + sum(figure in each.beside for each in claim.numbers)
    if not given == len(texts) == len(claim.numbers):
        raise InputError(
            f"{place} has {counted(len(claim.numbers), 'number')} and {counted(given, 'figure')} "
            f"for {figure}. Give one for each number."
        )
    numbers = [
        each.model_copy(update=checked_figures({figure: text}, place))
        for each, text in zip(claim.numbers, texts, strict=True)
    ]
    return claim.model_copy(update={"numbers": tuple(numbers)})
