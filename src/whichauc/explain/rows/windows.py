"""The windows that may lie behind the points of a series."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np

from whichauc.compute.arrays import Floats, Ints
from whichauc.explain.rows import priors
from whichauc.explain.rows.choices import Choices, Chosen, End, normalised
from whichauc.explain.rows.roles import TimeColumn
from whichauc.model.moments import midnight, read_moment, zone_of
from whichauc.model.rows import RowRule, Unit, Window
from whichauc.model.selections import Bounds, Stamps

# Some fields of a `Window`, and how many of its units lie between two points.
Form = tuple[dict[str, Any], int]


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
