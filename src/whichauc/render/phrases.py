"""Numbers, lists and users' text, as every format writes them."""

import unicodedata
from collections.abc import Mapping, Sequence

_SMALL = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def printable(text: str) -> str:
    """Spells out whatever could move the cursor, reorder a line or break an XML file."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cs", "Cn", "Zl", "Zp")
    turning = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in hidden or unicodedata.bidirectional(letter) in turning
        else letter
        for letter in text
    )


def value(number: float | None, decimals: int = 6) -> str:
    """Never rounds to a perfect 1, or to 0, what is not."""
    if number is None:
        return "undefined"
    while decimals < 9 and round(number, decimals) in (0, 1) and abs(number - round(number)) > 1e-9:
        decimals += 1
    return f"{number + 0.0:.{decimals}f}"


def signed(number: float | None, decimals: int = 4) -> str:
    if number is None:
        return "undefined"
    return f"{'-' if number < -1e-12 else '+'}{value(abs(number), decimals)}"


def percent(share: float | None) -> str:
    if share is None:
        return "undefined"
    decimals = len(value(share, 3).partition(".")[2]) - 2
    return f"{share:.{decimals + (0 < share < 0.01)}%}"


def amount(number: float) -> str:
    """A count, which weights can make fractional."""
    if abs(number - round(number)) < 1e-9 or abs(number) >= 1000:
        return f"{round(number):,}"
    return f"{number:.1f}" if abs(number) >= 10 else f"{number:.3g}"


def chance(probability: float) -> str:
    if probability < 0.001:
        return "under 0.1%"
    return f"{probability:.1%}" if probability < 0.1 else f"{probability:.0%}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def spelt(number: int) -> str:
    return _SMALL[number] if number < len(_SMALL) else f"{number:,}"


def listed(items: Sequence[str], most: int = 4, separator: str = ", ") -> str:
    """ "a, b and c", or "a, b and 5 more"."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    last = " and " if separator == ", " else f"{separator}and "
    return separator.join(shown[:-1]) + last * (len(shown) > 1) + "".join(shown[-1:])


def rows(where: Mapping[str, str]) -> str:
    return ", ".join(f"{column}={wanted}" for column, wanted in where.items()) or "all rows"


def sentence(text: str) -> str:
    """For our own words; a user's name at the start would keep its case."""
    return text[:1].upper() + text[1:] + "." * (not text.endswith("."))
