"""Finding the precision-recall area among the metrics of a tracker's or a dashboard's export."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from whichauc.errors import InputError
from whichauc.tables.text import listing, plain, quoted, words

_AREA = re.compile(
    r"\b(m? ?ap|au ?prc?|auc ?prc?|prc? ?auc|prc|area ?under ?pr|(average|avg|ave) ?prec(ision)?"
    r"|precision ?recall( curve)? ?(auc|area))\b"
)
_OTHER = re.compile(
    r"\b(acc|accuracy|f 1|loss|logloss|roc|auroc|precision|recall|rmse|mse|mae|error|mcc|brier|gini|lr|rate"
    r"|threshold|count|rows|duration|seed|step|epoch|iteration)\b"
)
_SPLIT = re.compile(r"\b(train|training|learn|test|val|valid|validation|eval|dev|holdout)\b")
_SPREAD = re.compile(r"\b(min|max|std|sd|step)$|^(data )?(params?|tags?)\b")


def _spaced(name: str) -> str:
    return " ".join(words(name))


def is_area(name: str) -> bool:
    return bool(_AREA.search(_spaced(name))) and not _SPREAD.search(_spaced(name))


def choose_metrics(names: Sequence[str], metric: str | None, file: str) -> list[str]:
    """The names to read. Several are returned only when they are one metric from several sources."""
    if metric is not None:
        exact = [name for name in names if plain(name) == plain(metric)]
        fitting = exact or [name for name in names if fnmatchcase(plain(name), plain(metric))]
        if fitting:
            return fitting
        inside = [name for name in names if f" {_spaced(metric)} " in f" {_spaced(name)} "]
        found = [name for name in inside if not _SPREAD.search(_spaced(name))]
        if not found:
            raise InputError(f"{file} has no metric {quoted(metric)} (--metric). It has {listing(names)}.")
    else:
        found = [name for name in names if is_area(name)]
        found = found or [name for name in names if "auc" in words(name) and not _OTHER.search(_spaced(name))]
        if not found and names and not any(_OTHER.search(_spaced(name)) for name in names):
            return list(names)  # named after their sources
        if not found:
            raise InputError(f"Cannot find a PR AUC in {file} among {listing(names)}. Pass --metric.")
    if len({_kind(name) for name in found}) > 1:
        raise InputError(f"{file} has several metrics that could be meant: {listing(found)}. Pass --metric.")
    return found


def _kind(name: str) -> tuple[str, ...]:
    """What is measured, without who measured it: W&B writes `<run> - <metric>`, and JSON nests."""
    if " - " in name:
        return (name.rpartition(" - ")[2],)
    parts = [_spaced(part) for part in name.split(".")]
    return tuple(part for part in parts if _AREA.search(part) or _SPLIT.search(part)) or (name,)
