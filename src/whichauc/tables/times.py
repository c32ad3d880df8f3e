"""A column's cells as times."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from whichauc.compute.arrays import Floats, Ints
from whichauc.model.moments import DAY_AND_TIME, has_time, readings, zone_of
from whichauc.model.rows_facts import Clock, TimeUnit
from whichauc.text import MISSING, plain

Moments: TypeAlias = NDArray[np.datetime64]

# From 1990 to 2100, so that durations and counts are seldom taken for times.
_RANGES: dict[TimeUnit, tuple[float, float]] = {
    "excel": (32_874, 73_051),
    "yyyymmdd": (19_900_101, 21_000_101),
    "s": (6.3e8, 4.1e9),
    "ms": (6.3e11, 4.1e12),
    "us": (6.3e14, 4.1e15),
    "ns": (6.3e17, 4.1e18),
}
_MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
DAY_IN_MICROSECONDS = 86_400_000_000
_OFFSET = re.compile(r"(Z| UTC|[-+][01]\d(:?[0-5]\d)?)$")


@dataclass(frozen=True, eq=False)
class Times:
    """In microseconds, with NaT where there is no time."""

    clock: Clock
    written: Moments
    # The same as `written` for times without an offset.
    utc: Moments
    # The position of a cell that is neither a time nor missing.
    unread: int | None = None
    # A date that the column leaves open, such as 02/03/2024. It was read with the day first.
    ambiguous: str | None = None

    def witnesses(self) -> Ints:
        """The positions of a few cells from which its clock, its last moment and its faults can be told."""
        known = np.flatnonzero(~np.isnat(self.written))
        written, utc = self.written[known].view(np.int64), self.utc[known].view(np.int64)
        # Every day stays, since a later piece may show that days and months were taken for each other.
        kinds = (written // DAY_IN_MICROSECONDS, written - utc)
        latest = pd.Series(utc, index=known).groupby(list(kinds), sort=False).idxmax().tolist()
        return np.array(latest + ([self.unread] if self.unread is not None else []), dtype=np.int64)

    @cached_property
    def placeholder(self) -> int | None:
        """The position of a time such as 9999-12-31, which stands for "never"."""
        is_far = (self.written < np.datetime64("1001")) | (self.written >= np.datetime64("9000"))
        return int(is_far.argmax()) if is_far.any() else None

    def local(self, zone: str | None) -> Moments:
        """On the clock of that zone, or else as written."""
        if self.clock.whole_days or not zone:
            return self.written
        return (
            pd.DatetimeIndex(self.utc, tz=UTC).tz_convert(zone_of(zone)).tz_localize(None).to_numpy("M8[us]")
        )

    def last(self, zone: str | None) -> datetime | None:
        """On the clock of that zone, or else as written."""
        clock = self.clock
        zone = None if clock.whole_days else zone or (None if clock.mixed else clock.zone)
        latest = (self.utc if zone else self.written).view(np.int64).max(initial=np.iinfo(np.int64).min)
        moment: datetime | None = latest.view("M8[us]").item()
        return moment.replace(tzinfo=UTC).astimezone(zone_of(zone)) if moment and zone else moment


def are_mostly_dates(texts: pa.ChunkedArray) -> bool:
    some = pc.unique(texts)
    cells = some[:: 1 + len(some) // 50].to_pylist()
    dates = [text for text in cells if not text.strip().isdigit() and readings(text)]
    return bool(dates) and 2 * len(dates) >= sum(plain(text) not in MISSING for text in cells)


def typed(cells: pa.ChunkedArray) -> Times:
    zone, utc = getattr(cells.type, "tz", None), _moments(cells)
    return _times(Clock(zone), _moments(pc.local_timestamp(cells)) if zone else utc, utc)


def spelt(texts: pa.ChunkedArray, day_first: bool | None) -> Times:
    return _iso(texts) or _spelled(texts, day_first)


def _times(
    clock: Clock, written: Moments, utc: Moments, unread: int | None = None, ambiguous: str | None = None
) -> Times:
    parts = (written[:100], written)
    whole_days = all(((part == part.astype("M8[D]")) | np.isnat(part)).all() for part in parts)
    return Times(replace(clock, whole_days=whole_days), written, utc, unread, ambiguous)


def _moments(cells: pa.ChunkedArray) -> Moments:
    zone = getattr(cells.type, "tz", None)
    return np.asarray(cells.cast(pa.timestamp("us", zone), safe=False), dtype="M8[us]")


def _iso(cells: pa.ChunkedArray) -> Times | None:
    """Arrow's own parser is several times as fast as the general way, but knows only the usual forms."""
    empty = pc.equal(cells, "")
    cells = pc.if_else(empty, None, cells) if pc.any(empty).as_py() else cells
    first = next(iter(cells.drop_null()[:1].to_pylist()), "")
    with suppress(pa.ArrowInvalid):
        if not (ending := _OFFSET.search(first) if has_time(first) else None):
            return typed(cells.cast(pa.timestamp("us")))
        raw, cut = cells.cast(pa.large_binary()), -len(ending[0])
        written = _moments(pc.binary_slice(raw, 0, cut).cast(pa.large_string()))
        codes, names = _encoded(pc.binary_slice(raw, cut).cast(pa.large_string()).fill_null(ending[0]))
        if all(map(_OFFSET.fullmatch, names.to_pylist())):
            clock, shifts = _offsets(names.to_pylist())
            return _times(clock, written, written - shifts[codes])
    return None


def _encoded(cells: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    encoded = pc.dictionary_encode(cells).combine_chunks()
    return np.asarray(encoded.indices), encoded.dictionary


def _offsets(names: list[str]) -> tuple[Clock, NDArray[np.timedelta64]]:
    """An empty name stands for no offset."""
    shifts = np.array([zone_of(name or "UTC").utcoffset(None) for name in names], dtype="m8[us]")
    if not any(names):
        return Clock(), shifts
    if len(set(shifts.tolist())) > 1:
        return Clock("UTC", mixed=True), shifts
    return Clock(str(zone_of(max(names))).removeprefix("UTC") or "UTC"), shifts


def _spelled(cells: pa.ChunkedArray, day_first: bool | None) -> Times:
    """Cut at the first colon, both halves have few distinct texts, and only those are parsed."""
    cells = pc.if_else(pc.match_substring(cells, ":"), cells, _joined(cells, "T0:00"))
    halves = pc.split_pattern(cells, ":", max_splits=1)
    (head, heads), (tail, tails) = (_encoded(pc.list_element(halves, half)) for half in (0, 1))
    early, late = (
        pc.extract_regex(each, DAY_AND_TIME) for each in (_joined(heads, ":00"), _joined("0 0:", tails))
    )
    day, spelled = _encoded(pa.chunked_array([early.field("day")]))
    days, day_first, ambiguous = _days(spelled.to_pylist(), day_first)
    hour, minute, second = _number(early, "hour")[head], _number(late, "minute"), _number(late, "second")
    half = pc.utf8_lower(late.field("half"))
    has_half, is_late = np.asarray(pc.not_equal(half, "")), np.asarray(pc.equal(half, "pm"))
    hour = np.where(has_half[tail], hour % 12 + 12 * is_late[tail], hour)
    within = np.floor((hour * 3600 + (minute * 60 + second)[tail]) * 1e6 + 1e-4).astype("m8[us]")
    written = days[day][head] + within
    is_sound = np.asarray(pc.equal(late.field("day"), "0")) & (minute < 60) & (second <= 60)
    written[(hour > 24) | ~is_sound[tail]] = np.datetime64("NaT")
    zone, zones = _encoded(pa.chunked_array([late.field("offset")]))
    names, known = zones.to_pylist(), ~np.isnat(written)
    clock = _offsets([names[code] for code in pd.unique(zone[tail[known]])])[0]
    unread = ~known & ~np.array([plain(text) in MISSING for text in spelled.to_pylist()])[day][head]
    return _times(
        replace(clock, day_first=day_first),
        written,
        written - _offsets(names)[1][zone][tail],
        int(unread.argmax()) if unread.any() else None,
        ambiguous,
    )


def _joined(*parts: pa.ChunkedArray | str) -> pa.ChunkedArray:
    own = (pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*own)


def _number(parts: pa.StructArray, name: str) -> Floats:
    return np.asarray(pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64()))


def _days(spelled: list[str], day_first: bool | None) -> tuple[Moments, bool | None, str | None]:
    """Each text's day, whether days come first, and a text that is open if no other settles that."""
    meanings = [readings(text) for text in spelled]
    shown = {order for each in meanings if len(each) == 1 for order in each}
    if day_first is None and len(shown) == 1:
        day_first = shown.pop()
    elif day_first is None and not shown and any(re.match(r"\d\d?\.", text) for text in spelled):
        day_first = True
    days = [each.get(day_first is not False) or min(each.values(), default=None) for each in meanings]
    open_ones = (text for text, each in zip(spelled, meanings, strict=True) if len(set(each.values())) > 1)
    return np.array(days, dtype="M8[us]"), day_first, next(open_ones, None) if day_first is None else None


def counted(values: Floats) -> Times | None:
    """From numbers: Excel's days, 20240314, or seconds since 1970 and their fractions."""
    lowest, highest = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    unit = next((unit for unit, (low, high) in _RANGES.items() if low <= lowest <= highest < high), None)
    if unit is None:
        return None
    if unit == "yyyymmdd":
        codes, days = pd.factorize(values, use_na_sentinel=False)
        read = [readings(f"{day:.15g}").get(True) for day in days]
        if read.count(None) > np.isnan(days).sum():
            return None
        moments = np.array(read, dtype="M8[us]")[codes]
    elif unit == "excel":  # whose days as floats are exact to well under a millisecond
        moments = np.datetime64("1899-12-30", "us") + np.round(values * 86_400_000).astype("m8[ms]")
    else:
        moments = np.datetime64(0, "us") + np.round(values * _MICROSECONDS[unit]).astype("m8[us]")
    return _times(Clock("UTC" if unit in _MICROSECONDS else None, unit=unit), moments, moments)
