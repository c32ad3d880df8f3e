"""An export's column of times, as ISO days or moments."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd

from whichauc.errors import InputError
from whichauc.model.moments import DAY, midnight, read_moment, readings
from whichauc.names import is_time
from whichauc.tables.column import Column
from whichauc.text import is_number, quoted

_HOUR = timedelta(hours=1)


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
    if not any(cells):
        return None
    counts, are_epochs = _counted(name, list(dict.fromkeys(filter(None, cells))))
    first = dict.fromkeys(filter(None, cells[:50]))
    if not counts and 2 * sum(bool(_readings(cell, name)) for cell in first) <= len(first):
        return None
    meanings = counts or {cell: _readings(cell, name) for cell in dict.fromkeys(cells) if cell}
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
    if not are_scrapes and are_epochs:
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


def _counted(name: str, cells: list[str]) -> tuple[dict[str, dict[bool, datetime]], bool]:
    """What the cells mean if they are numbers that count time, and whether they count from 1970."""
    times = (
        Column(pd.Series(cells, name=name)).times
        if is_time(name) and all(map(is_number, cells[:50]))
        else None
    )
    if times is None or times.clock.unit in (None, "yyyymmdd") or np.isnat(times.utc).any():
        return {}, False
    moments = pd.DatetimeIndex(times.utc)
    moments = moments.tz_localize(UTC) if times.clock.zone else moments.round("s")
    pairs = zip(cells, moments.to_pydatetime(), strict=True)
    return {cell: dict.fromkeys((True, False), moment) for cell, moment in pairs}, bool(times.clock.zone)


def _readings(cell: str, name: str) -> dict[bool, datetime]:
    if re.fullmatch(r"20\d\d-(0[1-9]|1[0-2])", cell, re.ASCII) and is_time(name):
        cell += "-01"
    return readings(cell) if len(cell) < 60 else {}
