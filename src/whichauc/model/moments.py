"""One date, moment or time zone, as somebody typed it."""

import difflib
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from whichauc.errors import InputError

# A day and, if there is one, its time. In the syntax that Python and Arrow share.
DAY_AND_TIME = (
    r"(?is)^\s*(?P<day>.*?)(?:(?:t|,? +)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<offset>z|utc|[-+][01]\d(?::?[0-5]\d)?)?)?\s*$"
)
DAY = timedelta(days=1)
# The smallest step between two moments: "after m" is "from m + TICK on".
TICK = timedelta(microseconds=1)

_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+])([01]?\d)(?::?([0-5]\d))?", re.ASCII)
_ORNAMENTS = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(st|nd|rd|th)\b|(?<=\bsep)t\b")
_NAMED_MONTHS = ("%d %b", "%d %B", "%b %d", "%B %d")


@lru_cache(maxsize=1024)
def zone_of(name: str) -> tzinfo:
    """A named zone, or a fixed offset such as +02:00 or UTC-5."""
    key = name.strip().lower()
    if key in ("z", "utc"):
        return UTC
    if found := _OFFSET.fullmatch(key):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    known = {each.lower(): each for each in sorted(available_timezones())}
    if key in known:
        return ZoneInfo(known[key])
    cities = {each.rpartition("/")[2]: full for each, full in known.items()} | known
    close = difflib.get_close_matches(key, cities, n=1, cutoff=0.75)
    hint = f"Did you mean {cities[close[0]]}?" if close else "Write it as Europe/Berlin, UTC or +02:00."
    raise InputError(f"{name!r} is not a time zone. {hint}")


@lru_cache(maxsize=1 << 16)
def read_day(text: str, day_first: bool) -> datetime | None:
    """`day_first` counts only where the spelling leaves the order open, as 02/03/2024 does."""
    text = _ORNAMENTS.sub("", text.strip().lower())
    if re.fullmatch(r"(19|20)\d{6}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = re.split(r"[-/., ]+", text)
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 and parts[0].isdigit():
        forms = ["%Y %m %d", "%Y %b %d"]
    elif "." in text and len(text) < 8:  # 1.2.10 is a version
        return None
    else:
        # Nobody writes the month first with dots.
        orders = ("%d %m" if day_first or "." in text else "%m %d", *_NAMED_MONTHS)
        forms = [f"{order} {'%y' if len(parts[2]) == 2 else '%Y'}" for order in orders]
    for form in forms:
        with suppress(ValueError):
            day = datetime.strptime(" ".join(parts), form)
            return day if 1000 < day.year < 9000 else None
    return None


@lru_cache(maxsize=1 << 16)
def readings(text: str) -> dict[bool, datetime]:
    """What a date or a moment can mean, by whether the day comes first. Empty if it is neither."""
    found = re.match(DAY_AND_TIME, text)
    if not found:
        return {}
    hour, minute, second = (float(found[part] or 0) for part in ("hour", "minute", "second"))
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    if hour > 24 or minute > 59 or second > 60:
        return {}
    time = timedelta(hours=hour, minutes=minute, seconds=second)
    zone = zone_of(found["offset"]) if found["offset"] else None
    days = {order: read_day(found["day"], order) for order in (True, False)}
    return {order: (day + time).replace(tzinfo=zone) for order, day in days.items() if day}


def read_moment(text: str, day_first: bool | None = None) -> datetime:
    """A day is its midnight. `day_first` is the order to use if the text can be read in both."""
    found = readings(text)
    meanings = sorted(set(found.values()))
    if not meanings:
        raise InputError(f"{text!r} is not a date. Write it as 2024-03-14 or 2024-03-14 13:00.")
    if len(meanings) == 1:
        return meanings[0]
    if day_first is None:
        raise InputError(f"The date {text!r} is ambiguous. Write it as {' or '.join(map(iso, meanings))}.")
    return found[day_first]


def has_time(text: str) -> bool:
    return ":" in text


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


def iso(moment: datetime) -> str:
    """A midnight without an offset is written as its day."""
    is_day = not moment.tzinfo and moment == midnight(moment)
    return moment.date().isoformat() if is_day else moment.isoformat(" ")
