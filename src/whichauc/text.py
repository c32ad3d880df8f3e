"""Comparing what people typed, and wording counts and lists of it."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from importlib.resources import files
from typing import Any

BLANK = frozenset({"", "nan", "-nan", "null", "<na>", "nat", "#n/a", "\\n"})
# "NA" is a region too and "none" a class, so these count as missing only where that cannot be meant.
MISSING = BLANK | {"na", "n/a", "none"}
TRUE = frozenset({"1", "true", "yes"})
FALSE = frozenset({"0", "-1", "false", "no"})
WRAPPED = r"^(?:tensor|array|(?:np|numpy)\.\w+)\(\[*\s*([^\s,\[\]()]+?)\s*\]*(?:,\s*\w+=.*)?\)$"

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,3})?\s*%?", re.ASCII | re.IGNORECASE)
_WHOLE = re.compile(r"[-+]?\d{1,30}(\.0*|,0{1,2}|([.,]\d+)?e[-+]\d\d?|\.\d+e\d\d?|e0+)?", re.ASCII)
_SECRET = re.compile(
    r"(://[^:/\s]*:).*(?=@)|(\w:)(?!/)\S*(?=@[\w.-]*[a-z.][\w.-]*[:/])|((?:password|pwd|token|secret)\s*=\s*).+",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split()).strip('"\0')


@lru_cache(maxsize=1 << 16)
def plain(text: str) -> str:
    """One spelling for texts that differ in case or spaces, and for 1, 1.0 and tensor(1)."""
    text = tidy(unicodedata.normalize("NFKC", text)).casefold().replace("\N{MINUS SIGN}", "-")
    text = re.sub(WRAPPED, r"\1", text)
    if _WHOLE.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    return text


def key_of(text: str) -> str:
    """Cells with one key are one value. 1.0 is 1, but 007 is not 7, and 1.10 is not 1.1."""
    if re.fullmatch(r"0\d+", text.strip()):
        return text.strip()
    return "" if (key := plain(text)) in BLANK else key


def spellings_of(value: str) -> frozenset[str]:
    """1, true and yes are one value, as are 0, false and no."""
    key = plain(value)
    if key in TRUE:
        return TRUE
    return FALSE - {"-1"} if key in FALSE - {"-1"} else frozenset({key})


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(plain(text)))


def natural(text: str) -> tuple[float, str]:
    """A sort key: numbers by value, then the rest."""
    return float(plain(text).replace(",", ".").rstrip("% ")) if is_number(text) else float("inf"), text


@lru_cache(maxsize=1 << 16)
def words(name: str) -> tuple[str, ...]:
    """`yPred_proba1` as y, pred, proba, 1."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(name)).casefold()))


def quoted(text: str) -> str:
    """Short, and without passwords or control characters, which a terminal would obey."""
    text = without_secrets(text[:2000])
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:80])
    return f"'{shown}{'...' if len(text) > 80 else ''}'"


def without_secrets(text: str) -> str:
    """For what may be a database's address, typed in the wrong place."""
    return _SECRET.sub(r"\1\2\3***", text)


def listing(texts: Iterable[str], most: int = 12) -> str:
    items = list(texts)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(quoted, items[:most])) + more


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(text: str, choices: Sequence[str]) -> str:
    close = difflib.get_close_matches(text, choices, n=1)
    return f" Did you mean {quoted(close[0])}?" if close else ""


def read_toml(path: str) -> dict[str, Any]:
    """One of the package's own tables."""
    return tomllib.loads(files("whichauc").joinpath(path).read_text("utf-8"))
