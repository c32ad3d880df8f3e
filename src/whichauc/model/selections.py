"""From what a rule says, such as "the last 28 days" or "the day before its stamp", to two moments.

A moment without an offset is a reading of the clock in the rule's zone.
"""

from bisect import bisect_left
from calendar import monthrange
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise
from typing import get_args

from whichauc.errors import InputError
from whichauc.model.claim import Claim, Number
from whichauc.model.moments import DAY, TICK, has_time, iso, midnight, read_moment, readings, zone_of
from whichauc.model.rows import ALL_ROWS, Filter, LateLabels, Period, RowRule, Weekday, Window

# The first moment, and the first that is left out. None for an open end.
Bounds = tuple[datetime | None, datetime | None]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)

_HOUR = timedelta(hours=1)
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


def selections(claim: Claim, rule: RowRule | None = None, zone: str | None = None) -> tuple[RowRule, ...]:
    """For each of the claim's numbers, a rule without a window. `zone` is that of --timezone."""
    rule = rule or ALL_ROWS
    own = [_own_rule(number, rule) for number in claim.numbers]
    window = rule.window or default_window(claim)
    if window is None or not own:
        return tuple(own)
    window, stamps = window.model_copy(update={"zone": window.zone or zone}), Stamps(claim)
    if not any(stamps.texts):
        raise InputError(f"The rule of {claim.name!r} has a window, but its numbers have no dates.")
    for index, number in enumerate(claim.numbers):
        is_dated = stamps.texts[index] if rule.window else number.at
        if is_dated and not own[index].period and not (number.covers and number.covers.limit):
            day = None if number.at else _date_filter(number)
            start, before = stamps.bounds(window, index)
            column = window.column or (day.column if day else None)
            period = Period(column=column, zone=window.zone, start=start and iso(start), before=iso(before))
            where = tuple(each for each in own[index].where if each is not day)
            own[index] = own[index].model_copy(update={"where": where, "period": period})
    return tuple(own)


def _own_rule(number: Number, rule: RowRule) -> RowRule:
    covers = number.covers or ALL_ROWS
    parts = {name: part for name, part in covers if part and name != "where"}
    return rule.model_copy(update={**parts, "window": None}).narrowed((*number.where, *covers.where))


class Stamps:
    """Those of a claim's numbers, ready for many windows to be tried."""

    def __init__(self, claim: Claim) -> None:
        self.texts = [stamp_of(number) for number in claim.numbers]
        # When summer time ends, an hourly series shows one hour twice.
        first: dict[object, int] = {}
        self._folds = [
            int(first.setdefault((number.at, number.where), index) < index)
            for index, number in enumerate(claim.numbers)
        ]
        # Stamps whose offsets differ show when summer time began, although they do not name their zone.
        moments = (moment for text in self.texts for moment in readings(text or "").values())
        zones = dict(sorted((_clock(moment), moment.utcoffset()) for moment in moments if moment.tzinfo))
        self._offsets = zones if len(set(zones.values())) > 1 else {}
        self._clocks = list(self._offsets)

    def bounds(self, window: Window, index: int) -> tuple[datetime | None, datetime]:
        start, before = window_bounds(window, self.texts[index] or "", self._folds[index])
        if not self._offsets or window.zone or window.unit == "hour" or not before.tzinfo:
            return start, before
        return start and self._with_nearest_offset(start), self._with_nearest_offset(before)

    def _with_nearest_offset(self, moment: datetime) -> datetime:
        place = bisect_left(self._clocks, _clock(moment))
        around = self._clocks[max(place - 1, 0) : place + 1]
        nearest = min(around, key=lambda clock: abs(clock - _clock(moment)))
        return moment.replace(tzinfo=timezone(self._offsets[nearest] or timedelta()))


def stamp_of(number: Number) -> str | None:
    """Its `at`, or else the date that it is filtered on."""
    day = _date_filter(number)
    return number.at or (day.values[0] if day else None)


def _date_filter(number: Number) -> Filter | None:
    dated = [each for each in number.where if each.op == "=" and readings(each.values[0])]
    # Eight digits can also be an id.
    return min(dated, key=lambda each: each.values[0].isdigit(), default=None)


def default_window(claim: Claim) -> Window | None:
    """What the stamps' spacing suggests, with each at the start of its unit. None without stamps."""
    stamps = sorted({_clock(read_moment(number.at)) for number in claim.numbers if number.at})
    if not stamps:
        return None
    gaps = [later - earlier for earlier, later in pairwise(stamps)]
    if not gaps:
        return Window(unit="day" if stamps[0] == midnight(stamps[0]) else "hour")
    if min(gaps) < 18 * _HOUR:
        hours = max(1, Counter(gaps).most_common(1)[0][0] // _HOUR) if len(gaps) > 1 else 1
        hours = hours if 24 % hours == 0 and min(gaps) >= (hours - 1) * _HOUR and hours < 24 else 1
        return Window(unit="hour", length=hours, lag=1 - hours)
    if all(stamp.day == 1 for stamp in stamps) or all(map(_ends_a_month, stamps)):
        return Window(unit="month")
    if len({stamp.weekday() for stamp in stamps}) == 1:
        return Window(unit="week", week_starts=WEEKDAYS[stamps[0].weekday()])
    return Window()


def _ends_a_month(moment: datetime) -> bool:
    return moment.day == monthrange(moment.year, moment.month)[1]


def window_bounds(window: Window, at: str, fold: int = 0) -> tuple[datetime | None, datetime]:
    """A stamp within a day, week or month stands for its start or, with stamp="end", for its end."""
    stamp, unit = read_moment(at), window.unit
    zone = zone_of(window.zone) if window.zone else None
    if zone and stamp.tzinfo:
        stamp = stamp.astimezone(zone)
    elif zone:
        stamp = stamp.replace(tzinfo=zone, fold=fold)
    if unit == "hour":
        # Hours are counted on a clock that summer time does not move.
        first = stamp.astimezone(UTC) if zone else stamp
    else:
        stamp = _clock(stamp) if zone else stamp
        first = _floor(stamp, unit, window.week_starts)
    ends_here = window.stamp == "end" and (unit == "hour" or first == stamp)
    before = _shift(first, unit, (not ends_here) - window.lag)
    start = _shift(before, unit, -window.length)
    if zone and unit == "hour":
        start, before = start.astimezone(zone), before.astimezone(zone)
    if window.since == "start":
        return None, before
    return _floor(start, window.since, window.week_starts) if window.since else start, before


def period_bounds(period: Period, last: datetime | None = None) -> Bounds:
    """`last` is the file's last moment in the period's zone, which a relative period needs."""
    if not period.is_relative:
        start, before = (read_moment(end) if end else None for end in (period.start, period.before))
        return start, before
    if last is None:
        raise InputError("A period that counts back from the file's last day needs that day.")
    if period.last_hours:
        start = (last.astimezone(UTC) if last.tzinfo else last) - period.last_hours * _HOUR + TICK
        return start.astimezone(last.tzinfo) if last.tzinfo else start, None
    if period.calendar:
        which, unit = period.calendar.split()
        start = _shift(_floor(_clock(last), unit, period.week_starts), unit, -(which == "last"))
        return start, _shift(start, unit, 1)
    before = midnight(_clock(last)) + (1 - period.skip_days) * DAY
    return before - period.last_days * DAY if period.last_days else None, before


def label_deadline(labels: LateLabels, before: datetime | None, last: datetime | None) -> datetime | None:
    """Labels from this moment on had not arrived. `before` ends the period, and `last` the file."""
    if labels.days_after is None:
        return read_moment(labels.known_at) if labels.known_at else None
    end = before or (last and midnight(_clock(last)) + DAY)
    if end is None:
        raise InputError("Labels that count from the file's last day need that day.")
    return end + labels.days_after * DAY


def filter_bounds(wanted: Filter, day_first: bool | None = None) -> list[Bounds]:
    """The stretches that a filter on dates names. A day stands for all its moments."""
    stretches: list[Bounds] = []
    for value in wanted.values:
        start = read_moment(value, day_first)
        end = start + (TICK if has_time(value) else DAY)
        open_ended: dict[str, Bounds]
        open_ended = {"<": (None, start), "<=": (None, end), ">": (end, None), ">=": (start, None)}
        stretches.append(open_ended.get(wanted.op, (start, end)))
    return stretches


def _clock(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)


def _floor(moment: datetime, unit: str, week_starts: Weekday) -> datetime:
    day = midnight(moment)
    if unit in _MONTHS:
        return day.replace(day=1, month=day.month - (day.month - 1) % _MONTHS[unit])
    return day - (day.weekday() - WEEKDAYS.index(week_starts)) % 7 * DAY if unit == "week" else day


def _shift(moment: datetime, unit: str, count: int) -> datetime:
    if unit in _MONTHS:
        year, month = divmod(12 * moment.year + moment.month - 1 + count * _MONTHS[unit], 12)
        return moment.replace(year=year, month=month + 1)
    return moment + count * {"hour": _HOUR, "day": DAY, "week": 7 * DAY}[unit]
