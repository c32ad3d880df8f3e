"""Labels as they stood before all had arrived."""

from functools import cache
from typing import Any, Literal

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.explain.rows import priors
from whichauc.explain.rows.choices import Choices, Chosen, End, normalised
from whichauc.explain.rows.roles import DAY_LENGTH, Roles, TimeColumn
from whichauc.model.moments import DAY, iso, midnight
from whichauc.model.rows import LateLabels, RowRule
from whichauc.model.selections import label_deadline

# Some fields of a `LateLabels`, and their share.
Forms = list[tuple[dict[str, Any], float]]

# Deadlines are tried this many days to either side of the file's last day.
_REACH = 200


def label_choices(roles: Roles, labels: Bools, zone: str | None) -> list[Choices]:
    """The shares of all their members add up to one at most. `zone` is that of --timezone."""
    if not roles.times or labels.ndim > 1:
        return []
    own = next(iter(roles.times))
    zone = next(iter(own.zones(zone, 0)))
    file_end = End(None, own.moment(own.span[1], zone), zone)
    return [
        choices
        for arrived, share in roles.label_times.items()
        for choices in _late(arrived, own, labels, file_end, normalised(priors.LABEL_FORMS, share))
    ]


def _late(
    arrived: TimeColumn, own: TimeColumn, labels: Bools, file_end: End, shares: dict[str, float]
) -> list[Choices]:
    needs_no_time = np.isnan(arrived.values) & ~labels
    moments, delays = (np.where(needs_no_time, -np.inf, arrived.values - start) for start in (0, own.values))
    longest = np.fmax.reduce(delays)
    usual = dict.fromkeys(range(61), priors.OTHER_DAYS) | priors.WAITED_DAYS
    waited = {days: weight for days, weight in usual.items() if days * DAY_LENGTH < longest}
    after = normalised(waited, shares["days_after"])
    within = normalised({days: waited[days] for days in waited if days}, shares["within_days"])
    deadlines: Forms = [({"days_after": days, "time": own.name}, after[days]) for days in after]
    deadlines += _dates(arrived, file_end, shares["known_at"])
    spans: Forms = [({"within_days": days, "time": own.name}, within[days]) for days in within]

    @cache
    def deadline(member: int, end: End) -> tuple[float, float]:
        moment = label_deadline(LateLabels.model_construct(**deadlines[member][0]), end.before, end.last)
        assert moment
        return -np.inf, arrived.place(moment, end.zone)

    fixed = np.array([deadline(member, file_end) for member in range(len(deadlines))])

    def moving(members: Ints, numbers: Ints, stretch: Chosen | None) -> Floats:
        """A deadline is read in the zone of the rule's period or window, and may count from its end."""
        if not stretch or not stretch[0].end:
            return fixed[members]
        ends = map(stretch[0].end, stretch[1].tolist(), numbers.tolist())
        return np.array(list(map(deadline, members.tolist(), ends)))

    def choices(
        forms: Forms, values: Floats, edges: Floats, unknown: str, share: float, **more: Any
    ) -> Choices:
        def rule(member: int) -> RowRule:
            fields = {"column": arrived.name, "unknown": unknown, **forms[member][0]}
            return RowRule(labels=LateLabels.model_validate(fields))

        affects: Literal["rows", "labels"] = "labels" if unknown == "negative" else "rows"
        return Choices(
            own.name, values, edges, share * np.array([s for _, s in forms]), rule, affects, **more
        )

    made, limits = [], np.array([(-np.inf, days * DAY_LENGTH + 1) for days in within])
    for unknown, share in normalised(priors.UNKNOWN_LABELS).items():
        made += [
            choices(deadlines, moments, fixed, unknown, share, moving=moving),
            choices(spans, delays, limits, unknown, share),
        ]
    return [each for each in made if len(each.shares)]


def _dates(arrived: TimeColumn, end: End, share: float) -> Forms:
    """The days by which only some labels had arrived. Those near the file's end are the likeliest."""
    tomorrow = midnight(end.last.replace(tzinfo=None)) + DAY
    weights = {
        day: 10 if after == 0 else (4 if day.day == 1 else 1) / (1 + abs(after) / 14)
        for after in range(-_REACH, _REACH)
        if arrived.span[0] < arrived.place(day := tomorrow + after * DAY, end.zone) <= arrived.span[1]
    }
    return [({"known_at": iso(day)}, own) for day, own in normalised(weights, share).items()]
