"""Dates in their usual spellings."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time
from functools import lru_cache

from whichauc.tables.text import plain

# In the syntax that Python and Arrow share.
TIME = r"(?i)(?:t|,? +)(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(?::?\d\d)?)?\s*$"

_MONTHS = "january february march april may june july august september october november december"


def split_time(text: str) -> tuple[str, time | None]:
    found = re.search(TIME, text := plain(text))
    if not found:
        return text, None
    hour, minute, second, fraction, half, zone = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    zone = "Z" if zone in ("z", "utc") else zone
    try:
        return text[: found.start()], time.fromisoformat(
            f"{hours:02}:{minute}:{second or '00'}{fraction}{zone}"
        )
    except ValueError:
        return text, None


def is_midnight(moment: time | None) -> bool:
    return moment is None or moment.replace(tzinfo=None) == time()


def same_moment(day: date, one: time, other: time) -> bool:
    if one.tzinfo and other.tzinfo:
        return datetime.combine(day, one) == datetime.combine(day, other)
    return one.replace(tzinfo=None) == other.replace(tzinfo=None)


@lru_cache(maxsize=1 << 16)
def readings(text: str) -> dict[str, date]:
    """The days that a text can mean, by the order of day and month. Empty if it is not a date."""
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(st|nd|rd|th)\b", "", plain(text))
    found = re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)", text)
    parts = list(found.groups()) if found else re.split(r"[-/., ]+", text)
    if len(parts) != 3:
        return {}
    months = [_month(part) for part in parts]
    if len(parts[0]) == 4 and parts[0].isdigit():
        orders = {"any": (parts[0], months[1] or parts[1], parts[2])}
    elif months[0] or months[1]:
        orders = {"any": (parts[2], months[0] or months[1], parts[1] if months[0] else parts[0])}
    elif "." in text:  # nobody writes the month first with dots; 1.2.10 is a version
        orders = {"any": (parts[2], parts[1], parts[0])} if len(text) >= 8 else {}
    else:
        orders = {"day": (parts[2], parts[1], parts[0]), "month": (parts[2], parts[0], parts[1])}
    days = {order: _day(*fields) for order, fields in orders.items()}
    return {order: day for order, day in days.items() if day}


def _month(text: str) -> str:
    found = [n for n, name in enumerate(_MONTHS.split(), 1) if len(text) >= 3 and name.startswith(text)]
    return str(found[0]) if found else ""


def _day(year: str, month: str, day: str) -> date | None:
    try:
        return (
            date(int(year) + 2000 * (len(year) == 2), int(month), int(day)) if len(year) in (2, 4) else None
        )
    except (ValueError, OverflowError):
        return None


def orders_shown(texts: Iterable[str]) -> set[str]:
    """Which comes first, day or month, according to the dates that can be read in only one way."""
    return {order for text in texts if len(readings(text)) == 1 for order in readings(text)} - {"any"}


def possible_days(text: str, orders: set[str]) -> set[date]:
    found = readings(text)
    known = {day for order, day in found.items() if orders == {order}}
    return known or set(found.values())
