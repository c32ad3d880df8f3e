"""Numbers, lists and users' text, as every format writes them."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence, Sized
from datetime import datetime

from whichauc.model.findings import Training
from whichauc.model.review import Point
from whichauc.render.blocks import Numeral

_OPERATOR = re.compile(r" (!=|<=?|>=?|in|missing|present)$")
# Not the locale's, since the sentences around them are English.
_MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October"]
_MONTHS += ["November", "December"]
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


def spelt(number: int) -> str:
    return _SMALL[number] if number < len(_SMALL) else f"{number:,}"


def listed(items: Sequence[str], most: int = 4, separator: str = ", ") -> str:
    """ "a, b and c", or "a, b and 5 more"."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    last = " and " if separator == ", " or len(items) > most else separator
    return separator.join(shown[:-1]) + last + shown[-1] if len(shown) > 1 else "".join(shown)


def is_equality(where: Mapping[str, str]) -> bool:
    return not any(map(_OPERATOR.search, where))


def rows(where: Mapping[str, str]) -> str:
    """As results list filters: an operator other than = follows the column's name."""
    filters = (
        f"{column} {wanted}".strip() if _OPERATOR.search(column) else f"{column}={wanted}"
        for column, wanted in where.items()
    )
    return ", ".join(filters) or "all rows"


def segment(column: str, name: str | None) -> str:
    return f"{column}={name or '(empty)'}"


def agreeing(group: Sized, one: str, many: str) -> str:
    return one if len(group) == 1 else many


def size(number: float, digits: int = 2) -> str:
    """A gap, to so many significant digits and never as a power of ten."""
    return f"{number:.{max(digits - 1 - math.floor(math.log10(abs(number) or 1)), 0)}f}"


def like(number: float | None, shown: str, decimals: int | None) -> str:
    """In the unit of a displayed number, so that the two can be compared."""
    places = max(decimals or 0, 2)
    if number is None or "%" not in shown:
        return value(number, places)
    return f"{number:.{places - 2}%}"


def sure(chance_of_error: float) -> str:
    """Rounded down, so that it claims no more than the evidence does."""
    share = math.floor(100 * (1 - chance_of_error) + 1e-9)
    return "over 99% sure" if chance_of_error < 0.01 else f"{share}% sure"


def moment(stamp: datetime, short: bool = False) -> str:
    day = f"{stamp.day} {_MONTHS[stamp.month - 1][: 3 if short else None]}"
    return f"{day} {stamp:%H:%M}" if stamp.hour or stamp.minute else day


def cutoff(point: Point) -> str:
    """Never rounded further, since a rounded threshold can flag other rows."""
    return point.cutoff or "none"


def value_numeral(number: float | None, decimals: int = 4) -> Numeral:
    return Numeral(value(number, decimals), number)


def amount_numeral(number: float) -> Numeral:
    return Numeral(amount(number), number)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """For our own words; a user's name at the start would keep its case."""
    return capital(text) + ("." if not text.endswith(".") else "")


def step_name(training: Training, step: int) -> str:
    return f"{'entry' if training.by_position else 'round'} {step:,}"
