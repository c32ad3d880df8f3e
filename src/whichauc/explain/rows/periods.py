"""The periods that a dashboard may cover, and the windows that may lie behind the points of a series."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from itertools import combinations
from typing import Any, get_args

import numpy as np

from whichauc.compute.arrays import Floats, Ints
from whichauc.explain.rows import priors
from whichauc.explain.rows.choices import Choices, Chosen, End, Member, gather, normalised, shared_out
from whichauc.explain.rows.roles import Roles, TimeColumn
from whichauc.model.moments import DAY, iso, midnight, read_moment, zone_of
from whichauc.model.rows import Calendar, Period, RowRule, Unit, Window
from whichauc.model.selections import WEEKDAYS, Bounds, Stamps, period_bounds

# Every range of whole days is tried among this many last days of a file.
MAX_RANGE_DAYS = 400
# The fields of a `Period`.
Recipe = dict[str, Any]

_FORMS_OF_DAYS = ("day", "since a day", "before a day", "range of days")
# Some fields of a `Window`, and how many of its units lie between two points.
Form = tuple[dict[str, Any], int]


def period_choices(roles: Roles, zone: str | None = None) -> list[Choices]:
    """The shares of all their members add up to one at most. `zone` is that of --timezone."""
    forms = normalised(priors.PERIOD_FORMS)
    choices = []
    for times, share in roles.times.items():
        zones = times.zones(zone, 0 if zone or times.clock.whole_days else priors.OTHER_ZONE["period"])
        usual = share * sum(forms[form] for form in forms if form not in _FORMS_OF_DAYS)
        members = [
            member
            for index, (name, part) in enumerate(zones.items())
            for member in shared_out(_usual(times, name, every_form=not index), forms, usual * part)
        ]
        own = gather(times.name, times.values, members, _rule)
        own += _ranges(times, next(iter(zones)), {form: share * forms[form] for form in _FORMS_OF_DAYS})
        choices += [replace(each, end=cache(partial(_end, times, each))) for each in own]
    return choices


def _end(times: TimeColumn, choices: Choices, member: int, number: int) -> End:
    period = choices.rule(member).period
    assert period
    last = times.moment(times.span[1], period.zone)
    return End(period_bounds(period, last)[1], last, period.zone)


def _rule(recipe: Recipe) -> RowRule:
    return RowRule(period=Period(**recipe))


def _usual(times: TimeColumn, zone: str | None, every_form: bool) -> dict[str, list[Member[Recipe]]]:
    first, last = (times.moment(end, zone) for end in times.span)
    forms: dict[str, list[Member[Recipe]]] = {}
    blank = Period.model_construct()  # whose copies are far quicker to make than periods
    for form, weight, fields in (*_relative(times, every_form), *_absolute(first, last, every_form)):
        recipe = {"column": times.name, "zone": zone, **fields}
        start, before = period_bounds(blank.model_copy(update=recipe), last)
        low = times.place(start, zone) if start else -np.inf
        high = times.place(before, zone) if before else np.inf
        if low > times.span[1] or high <= times.span[0] or (low <= times.span[0] and high > times.span[1]):
            continue
        forms.setdefault(form, []).append(((max(low, times.span[0]), high), weight, recipe))
    return forms


def _relative(times: TimeColumn, every_form: bool) -> Iterator[tuple[str, float, Recipe]]:
    lengths = dict.fromkeys(range(1, 121) if every_form else (), priors.OTHER_DAYS) | priors.DAYS
    for days, weight in lengths.items():
        yield "last days", weight, {"last_days": days}
        if days in priors.DAYS and every_form:
            yield "all but the last days", weight, {"skip_days": days}
            if not times.clock.whole_days:
                yield "last hours", weight, {"last_hours": 24 * days}
        for skipped, other in priors.SKIPPED_DAYS.items():
            if days in priors.DAYS and (every_form or skipped == 1):
                yield "last days, ending earlier", weight * other, {"last_days": days, "skip_days": skipped}
    for hours, weight in priors.HOURS.items() if every_form and not times.clock.whole_days else ():
        yield "last hours", weight, {"last_hours": hours}
    for calendar in get_args(Calendar):
        weight = priors.CALENDAR[calendar]
        if "week" not in calendar:
            yield "calendar", weight, {"calendar": calendar}
            continue
        for day, share in normalised(priors.WEEK_STARTS, weight).items():
            yield "calendar", share, {"calendar": calendar, "week_starts": day}


def _absolute(first: datetime, last: datetime, every_form: bool) -> Iterator[tuple[str, float, Recipe]]:
    """Calendar weeks and months by their dates."""
    numbers = range(12 * first.year + first.month - 1, 12 * last.year + last.month + 1)[-61:]
    months = [datetime(number // 12, number % 12 + 1, 1) for number in numbers]
    for (early, start), (late, before) in combinations(enumerate(months), 2):
        length = late - early
        is_calendar = length in (3, 6, 12) and (start.month - 1) % length == 0
        if length == 1 or (every_form and (length <= 12 or early == 0 or late == len(months) - 1)):
            form = "month" if length == 1 else "months"
            yield form, 10 if is_calendar else 1, {"start": iso(start), "before": iso(before)}
    for day in _days(first - 6 * DAY, last) if every_form else ():
        if (weight := priors.WEEK_STARTS[WEEKDAYS[day.weekday()]]) > 1:
            yield "week", weight, {"start": iso(day), "before": iso(day + 7 * DAY)}


def _days(first: datetime, last: datetime) -> list[datetime]:
    first, last = (midnight(end.replace(tzinfo=None)) for end in (first, last))
    return [last - back * DAY for back in reversed(range(min((last - first).days + 1, MAX_RANGE_DAYS)))]


def _ranges(times: TimeColumn, zone: str | None, forms: dict[str, float]) -> list[Choices]:
    """Any range of whole days. People tend to cut at the first of a month, or on a Monday."""
    days = _days(*(times.moment(end, zone) for end in times.span))
    days.append(days[-1] + DAY)
    edges = np.array([times.place(day, zone) for day in days])
    if edges[0] > times.span[0]:
        days, edges = [days[0], *days], np.append(-np.inf, edges)
    weight = np.array(
        [12 if day.day == 1 else 2.5 if day.day == 15 or not day.weekday() else 1 for day in days]
    )
    start, before = np.triu_indices(len(days), 1)
    is_open = np.column_stack([start == 0, before == len(days) - 1])
    kinds = {
        "day": before == start + 1,
        "since a day": is_open[:, 1],
        "before a day": is_open[:, 0],
        "range of days": ~is_open.any(axis=1),
    }
    weights, shares = weight[start] * weight[before] * ~is_open.all(axis=1), np.zeros(len(start))
    for form, members in kinds.items():
        own = members * (~is_open.all(axis=1) if form == "day" else weights)
        shares += forms[form] * own / (own.sum() or 1)
    start, before, shares = start[shares > 0], before[shares > 0], shares[shares > 0]

    def rule(member: int) -> RowRule:
        ends = {"start": int(start[member]), "before": int(before[member])}
        is_day = ends["before"] == ends["start"] + 1 and np.isfinite(edges[ends["start"]])
        written = {end: iso(days[at]) for end, at in ends.items() if is_day or 0 < at < len(days) - 1}
        return _rule({"column": times.name, "zone": zone, **written})

    ranges = np.column_stack([edges[start], edges[before]])
    return [Choices(times.name, times.values, ranges, shares, rule)] if len(shares) else []


def window_choices(
    times: TimeColumn, share: float, default: Window, stamps: Stamps, zone: str | None
) -> Choices:
    """Every zone, form and shift. `zone` is that of --timezone."""
    moment = read_moment(next(filter(None, stamps.texts)))
    zones = _zones(times, default.unit, moment, zone)
    forms, form_shares = zip(
        *_forms(default, moment == midnight(moment), times.clock.whole_days), strict=True
    )
    shifts = normalised(priors.SHIFTS)
    names, backs = list(zones), list(shifts)
    shares = share * np.einsum("i,j,k->ijk", list(zones.values()), form_shares, list(shifts.values()))

    @cache
    def window(member: int) -> Window:
        name, form, back = (int(at) for at in np.unravel_index(member, shares.shape))
        fields, step = forms[form]
        lag = backs[back] * step - (step - 1)
        is_stamped_at_end = backs[back] == 1 and (fields["unit"] == "hour" or moment == midnight(moment))
        if is_stamped_at_end and fields["unit"] in ("hour", "day"):
            return Window(column=times.name, zone=names[name], stamp="end", **fields)
        return Window(column=times.name, zone=names[name], lag=lag, **fields)

    def bounds(member: int, number: int) -> Bounds:
        return stamps.bounds(window(member), number) if stamps.texts[number] else (None, None)

    @cache
    def edges(member: int, number: int) -> tuple[float, float]:
        start, before = bounds(member, number)
        zone = window(member).zone
        return times.place(start, zone) if start else -np.inf, times.place(before, zone) if before else np.inf

    def moving(members: Ints, numbers: Ints, stretch: Chosen | None) -> Floats:
        return np.array(list(map(edges, members.tolist(), numbers.tolist()))).reshape(-1, 2)

    @cache
    def end(member: int, number: int) -> End:
        zone = window(member).zone
        return End(bounds(member, number)[1], times.moment(times.span[1], zone), zone)

    def similar(member: int) -> Ints:
        """Those that differ in only one of zone, form and shift."""
        own = np.array(np.unravel_index(member, shares.shape))
        return np.flatnonzero((np.indices(shares.shape).reshape(3, -1) != own[:, None]).sum(axis=0) <= 1)

    def rule(member: int) -> RowRule:
        return RowRule(window=window(member))

    return Choices(
        times.name, times.values, np.empty((0, 2)), shares.ravel(), rule, "rows", end, moving, similar
    )


def _zones(times: TimeColumn, unit: Unit, stamp: datetime, given: str | None) -> dict[str | None, float]:
    others = priors.OTHER_ZONE["window, with --timezone" if given else "window"]
    if not stamp.tzinfo:
        return times.zones(given, 0 if times.clock.whole_days else others)
    zones = times.zones(given, 0 if unit == "hour" else others)
    # Stamps at 23:00 UTC are most likely the midnights of a zone that is an hour ahead.
    local = {name: stamp.astimezone(zone_of(name)) if name else stamp for name in zones}
    factors = {name: priors.STAMPED_AT_MIDNIGHT if at == midnight(at) else 1 for name, at in local.items()}
    return normalised({name: share * factors[name] for name, share in zones.items()})


def _forms(default: Window, at_midnight: bool, whole_days: bool) -> list[tuple[Form, float]]:
    unit, step = default.unit, default.length
    own = {"unit": unit, "length": step, "week_starts": default.week_starts}
    weeks = normalised(priors.WEEK_STARTS)
    kinds: dict[str, list[tuple[Form, float]]] = {
        "own": [((own, step), 1.0)],
        "trailing": [(({**own, "length": n}, step), weight) for n, weight in _lengths(unit) if n > step],
        "start": [(({**own, "length": 1, "since": "start"}, step), 1.0)],
    }
    if unit in ("hour", "day"):
        kinds["month"] = [(({"unit": unit, "since": "month"}, step), 1.0)]
        kinds["week"] = [
            (({"unit": unit, "since": "week", "week_starts": d}, step), w) for d, w in weeks.items()
        ]
    if unit == "week":
        # pandas stamps a week with its last day.
        kinds["own"] += [
            (({**own, "week_starts": day}, 1), w) for day, w in weeks.items() if day != own["week_starts"]
        ]
    if unit in ("week", "month"):
        kinds["trailing"] += [
            (({"unit": "day", "length": n}, 1), w / 3) for n, w in _lengths("day") if w > 0.5
        ]
    if unit == "day" and not whole_days:
        # A job that runs at some time of day, and looks back from then.
        weight = 0.02 if at_midnight else 1.0
        kinds["own"].append((({"unit": "hour", "length": 24}, 24), weight))
        lengths: Sequence[tuple[int, float]] = [(n, w) for n, w in _lengths("day") if w > 0.5]
        kinds["trailing"] += [(({"unit": "hour", "length": 24 * n}, 24), w * weight) for n, w in lengths]
        kinds["trailing"] += [(({"unit": "hour", "length": n}, 24), weight) for n in (6, 12, 36)]
    shares = normalised({kind: priors.WINDOW_FORMS[kind] for kind in kinds})
    return [
        (form, shares[kind] * weight / sum(each for _, each in members))
        for kind, members in kinds.items()
        for form, weight in members
    ]


def _lengths(unit: Unit) -> Iterator[tuple[int, float]]:
    others = range(2, {"hour": 25, "day": 32, "week": 14, "month": 13}[unit])
    yield from (dict.fromkeys(others, priors.OTHER_TRAILING) | priors.TRAILING[unit]).items()
