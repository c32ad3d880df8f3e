"""Labels as they stood before all had arrived."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.explain.rows import priors
from whichauc.explain.rows.choices import Choices, Chosen, End, Member, gather, normalised
from whichauc.explain.rows.roles import DAY_LENGTH, Roles, Times
from whichauc.model.moments import DAY, iso, midnight
from whichauc.model.rows import LateLabels, RowRule
from whichauc.model.selections import label_deadline

# Deadlines are tried this many days to either side of the file's last day.
_REACH = 200


def label_choices(roles: Roles, labels: Bools, zone: str | None) -> list[Choices]:
    """The shares of all their members add up to one at most. `zone` is that of --timezone."""
    if not roles.times or labels.ndim > 1:
        return []
    own = next(iter(roles.times))
    zone = next(iter(own.zones(zone, 0)))
    choices = []
    for arrived, share in roles.label_times.items():
        for unknown, part in normalised(priors.UNKNOWN_LABELS, share).items():
            affects: Literal["rows", "labels"] = "labels" if unknown == "negative" else "rows"
            shares = normalised(priors.LABEL_FORMS, part)
            for each in _deadlines(arrived, own, labels, zone, shares, unknown):
                choices.append(replace(each, affects=affects))
    return choices


def _deadlines(
    arrived: Times, own: Times, labels: Bools, zone: str | None, shares: dict[str, float], unknown: str
) -> Iterator[Choices]:
    def rule(fields: dict[str, Any]) -> RowRule:
        return RowRule(
            labels=LateLabels.model_validate({"column": arrived.name, "unknown": unknown, **fields})
        )

    def of_rows(times: Floats) -> Floats:
        """A negative label needs no time."""
        return np.where(np.isnan(arrived.values) & ~labels, -np.inf, times)

    last = own.moment(own.span[1], zone)
    waited = dict.fromkeys(range(61), priors.OTHER_DAYS) | priors.WAITED_DAYS
    values, time = of_rows(arrived.values), {} if arrived is own else {"time": own.name}

    days = {
        midnight(last.replace(tzinfo=None)) + (1 + after) * DAY: after for after in range(-_REACH, _REACH)
    }
    places = {day: arrived.place(day, zone) for day in days}
    weights = {
        day: 10 if after == 0 else (4 if day.day == 1 else 1) / (1 + abs(after) / 14)
        for day, after in days.items()
        if arrived.span[0] < places[day] <= arrived.span[1]
    }
    known: list[Member[dict[str, Any]]] = [
        ((-np.inf, places[day]), share, {"known_at": iso(day)})
        for day, share in normalised(weights, shares["known_at"]).items()
    ]
    yield from gather("", values, known, rule)
    if arrived is own:
        return

    delays = of_rows(arrived.values - own.values)
    longest = np.fmax.reduce(delays)
    shorter = {days: weight for days, weight in waited.items() if 0 < days * DAY_LENGTH < longest}
    within: list[Member[dict[str, Any]]] = [
        ((-np.inf, days * DAY_LENGTH + 1), share, {"within_days": days, **time})
        for days, share in normalised(shorter, shares["within_days"]).items()
    ]
    yield from gather(own.name, delays, within, rule)

    after = normalised({d: w for d, w in waited.items() if d * DAY_LENGTH < longest}, shares["days_after"])
    rules = [rule({"days_after": days, **time}) for days in after]

    def edges(member: int, end: End) -> tuple[float, float]:
        deadline = label_deadline(rules[member].labels or LateLabels(), end.before, end.last)
        assert deadline
        return -np.inf, arrived.place(deadline, end.zone)

    fixed = np.array([edges(member, End(None, last, zone)) for member in range(len(rules))])

    def moving(members: Ints, numbers: Ints, stretch: Chosen | None) -> Floats:
        if not stretch or not stretch[0].end:
            return fixed[members]
        ends = map(stretch[0].end, stretch[1].tolist(), numbers.tolist())
        return np.array(list(map(edges, members.tolist(), ends)))

    if rules:
        yield Choices(
            own.name, values, fixed, np.array(list(after.values())), rules.__getitem__, moving=moving
        )
