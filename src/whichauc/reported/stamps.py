"""An export's column of times, as ISO days or moments."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

from whichauc.errors import InputError
from whichauc.model.moments import DAY, midnight, read_moment, readings
from whichauc.tables.text import quoted, words

_TIMES = {"time", "date", "day", "timestamp", "datetime", "ts", "dt", "ds", "hour", "week", "month", "at"}
_EXCEL_DAY_0 = datetime(1899, 12, 30)
_EPOCH = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?|1[.,]\d+[eE]\+(09|12)", re.ASCII)
_HOUR = timedelta(hours=1)


def is_time_name(name: str) -> bool:
    return not _TIMES.isdisjoint(words(name))


def names_a_period(name: str) -> bool:
    """Unlike `fit_time`."""
    return words(name) == ("time",) or not (_TIMES - {"time", "at"} | {"quarter", "period"}).isdisjoint(
        words(name)
    )


def week_start(cell: str) -> str | None:
    """The first day of 2024-W40, or of "Week of Oct 07, 2024"."""
    if found := re.fullmatch(r"(20\d\d)[- ]?W(\d\d?)", cell, re.ASCII | re.IGNORECASE):
        with suppress(ValueError):
            return date.fromisocalendar(int(found[1]), int(found[2]), 1).isoformat()
    found = re.fullmatch(r"(?:week (?:of|starting|beginning|commencing)|w/c) (.+)", cell, re.IGNORECASE)
    return found[1] if found else None


def stamps(
    name: str, cells: Sequence[str], place: Callable[[int], str], are_scrapes: bool = False
) -> list[str | None] | None:
    """None if the column does not hold times. An empty cell dates nothing. A scrape's hour is arbitrary."""
    meanings = {cell: _readings(cell, is_time_name(name)) for cell in dict.fromkeys(cells[:50]) if cell}
    if 2 * sum(map(bool, meanings.values())) <= len(meanings):
        return None
    meanings = {cell: _readings(cell, is_time_name(name)) for cell in dict.fromkeys(cells) if cell}
    # 14/03/2024 says how to read 02/03/2024.
    orders = {order for found in meanings.values() if len(found) == 1 for order in found}
    moments = {}
    for cell, found in meanings.items():
        try:
            if re.fullmatch(r"1[.,]\d{1,6}E\+\d\d", cell):
                raise InputError(
                    f"a spreadsheet has rounded the time to {quoted(cell)}. Use the export as it was."
                )
            is_plain = len(set(found.values())) == 1
            moments[cell] = (
                next(iter(found.values()))
                if is_plain
                else read_moment(cell, min(orders) if len(orders) == 1 else None)
            )
        except InputError as error:
            raise InputError(f"{place(cells.index(cell))}: {error}") from None
    if not are_scrapes and all(map(_EPOCH.fullmatch, moments)):
        moments = _as_midnights(moments) or moments
    are_days = all(not moment.tzinfo and moment == midnight(moment) for moment in moments.values())
    written = {cell: (moment.date() if are_days else moment).isoformat() for cell, moment in moments.items()}
    return [written.get(cell) for cell in cells]


def _as_midnights(moments: dict[str, datetime]) -> dict[str, datetime] | None:
    """A count of seconds names no zone, but days that all begin at 23:00 UTC are an hour ahead of it."""
    offsets = {cell: midnight(moment) - moment for cell, moment in moments.items()}
    # No zone lies beyond 13 hours east or 10 west, but for a few islands.
    offsets = {cell: offset + DAY * (offset <= -11 * _HOUR) for cell, offset in offsets.items()}
    winter = min(offsets.values())
    if winter % (_HOUR / 2) or not set(offsets.values()) <= {winter, winter + _HOUR}:
        return None
    local = {cell: moment.astimezone(timezone(offsets[cell])) for cell, moment in moments.items()}
    days = {moment.date() for moment in local.values()}
    return local if len(days) == len(set(local.values())) > 1 else None


def _readings(cell: str, may_be_a_count: bool) -> dict[bool, datetime]:
    moment = None
    if may_be_a_count and _EPOCH.fullmatch(cell):
        count = float(cell.replace(",", "."))  # of seconds, or of their thousandths, millionths or billionths
        moment = datetime.fromtimestamp(next(s for s in (count / 1000**n for n in range(4)) if s < 1e10), UTC)
    elif may_be_a_count and re.fullmatch(r"4\d{4}(\.\d+)?", cell, re.ASCII):
        moment = _EXCEL_DAY_0 + timedelta(seconds=round(float(cell) * 86400))
    elif re.fullmatch(r"20\d\d-(0[1-9]|1[0-2])", cell, re.ASCII) and may_be_a_count:
        moment = datetime.fromisoformat(f"{cell}-01")
    if moment:
        return {True: moment, False: moment}
    return readings(cell) if len(cell) < 60 else {}
