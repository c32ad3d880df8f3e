"""What each column could be to a dashboard: a time, a label's time, a category, an amount or an entity."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal

import numpy as np

from whichauc.compute.arrays import Floats, run_starts
from whichauc.compute.evaluation import Covariate
from whichauc.explain.rows import priors
from whichauc.explain.rows.choices import T, normalised
from whichauc.model.moments import zone_of
from whichauc.model.rows_facts import Clock
from whichauc.names import (
    ENTITY,
    are_personal,
    dates_label,
    dates_something_else,
    is_like_an_id,
    is_prediction,
)
from whichauc.text import words

# The limits for wide files.
MAX_FILTERED, MAX_TIMES, MAX_ENTITIES = 30, 3, 3

_FEW_VALUES = 20
DAY_LENGTH = 86_400e6
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Filterable:
    """A way to filter on a column."""

    column: Covariate
    kind: Literal["category", "amount", "missing"]
    weight: float


@dataclass(frozen=True, eq=False)
class TimeColumn:
    """A column of times as microseconds since 1970, which floats hold exactly."""

    column: Covariate

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def clock(self) -> Clock:
        return self.column.clock or Clock()

    @cached_property
    def values(self) -> Floats:
        assert self.column.times is not None
        times = self.column.times.astype("datetime64[us]", copy=False)
        return np.where(np.isnat(times), np.nan, times.view(np.int64))

    @cached_property
    def span(self) -> tuple[float, float]:
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))

    def zones(self, given: str | None, other_share: float) -> dict[str | None, float]:
        """Where days may begin, the default first."""
        default = given or ("UTC" if self.clock.mixed else None)
        if not other_share:
            return {default: 1.0}
        others = {zone: weight for zone, weight in priors.ZONES.items() if zone != default}
        return {default: 1 - other_share} | normalised(others, other_share)

    def place(self, moment: datetime, zone: str | None) -> float:
        """A moment of that zone among `values`."""
        located = self.clock.locate(moment, zone)
        return (located - _EPOCH.replace(tzinfo=located.tzinfo and UTC)) / timedelta(microseconds=1)

    def moment(self, value: float, zone: str | None) -> datetime:
        """The opposite of `place`."""
        moment, zone = _EPOCH + timedelta(microseconds=value), zone or self.clock.zone
        if self.clock.whole_days or not zone:
            return moment
        return moment.replace(tzinfo=UTC).astimezone(zone_of(zone))


@dataclass(frozen=True)
class Roles:
    filtered: tuple[Filterable, ...]
    # Each with its share, the likeliest first.
    times: dict[TimeColumn, float]
    label_times: dict[TimeColumn, float]
    entities: dict[Covariate, float]
    # The columns beyond the limits for wide files.
    skipped: tuple[str, ...]


def find_roles(
    columns: Sequence[Covariate],
    score: Covariate | None = None,
    time: str | None = None,
    is_sure: bool = False,
    group: str | None = None,
) -> Roles:
    """`time` names the column that dates the rows, surely or by its name, and `group` one that ties them."""
    dated = [
        TimeColumn(each) for each in columns if each.times is not None and not np.isnat(each.times).all()
    ]
    # A date such as 9999-12-31 stands for "never", and no day follows it.
    dated = [each for each in dated if max(map(abs, each.span)) < 500 * 365 * DAY_LENGTH]
    uses = [Filterable(score, "amount", priors.COLUMNS["score"])] if score else []
    entities: dict[Covariate, float] = {}
    for column in columns:
        if column.missing is not None and 0 < column.missing.sum() < len(column.missing):
            uses.append(Filterable(column, "missing", priors.COLUMNS["missing"]))
        if column.times is None:
            weight, own = _uses(column)
            uses += own
            if weight or column.name == group:
                entities[column] = 4.0 if column.name == group else weight
    ranked = list(dict.fromkeys(use.column.name for use in sorted(uses, key=lambda use: -use.weight)))
    times, label_times = _time_roles(dated, time, is_sure)
    skipped = [
        *ranked[MAX_FILTERED:],
        *(each.name for each in _likeliest(times)[MAX_TIMES:] + _likeliest(label_times)[MAX_TIMES:]),
        *(each.name for each in _likeliest(entities)[MAX_ENTITIES:]),
    ]
    return Roles(
        tuple(use for use in uses if use.column.name in ranked[:MAX_FILTERED]),
        normalised({each: times[each] for each in _likeliest(times)[:MAX_TIMES]}),
        normalised({each: label_times[each] for each in _likeliest(label_times)[:MAX_TIMES]}),
        normalised({each: entities[each] for each in _likeliest(entities)[:MAX_ENTITIES]}),
        tuple(dict.fromkeys(skipped)),
    )


def _likeliest(weights: dict[T, float]) -> list[T]:
    return sorted(weights, key=lambda key: -weights[key])


def _uses(column: Covariate) -> tuple[float, list[Filterable]]:
    """The column's weight as an entity, and the filters on its values."""
    numbers = column.numbers
    parts = [word for word in words(column.name) if not word.isdigit()]
    names_entity = bool(parts) and parts[-1] in ENTITY
    names_id = not parts or is_like_an_id(column.name)
    if column.codes is not None:
        rows, distinct = len(column.codes), int(np.count_nonzero(np.bincount(column.codes)))
        is_whole = numbers is None or _is_whole(numbers)
    elif numbers is not None:
        rows, is_whole = len(numbers), _is_whole(numbers)
        distinct = len(run_starts(np.sort(numbers))) if is_whole else rows
    else:
        return 0.0, []
    if distinct < 2:
        return 0.0, []
    counts_rows = is_whole and distinct == rows and numbers is not None and _is_monotonic(numbers)
    is_id = is_whole and (names_id or names_entity or counts_rows)
    # A store is a category even if its column is called an id, but a customer is not.
    is_barred = is_id and (distinct > _FEW_VALUES or (names_id and bool(ENTITY.intersection(parts))))
    is_barred = is_barred or are_personal(column.name, column.names)
    is_few, uses = distinct <= _FEW_VALUES, []
    if column.names and 4 * distinct <= rows and not is_barred:
        kind = "category" if numbers is None or distinct == 2 else "few numbers" if is_few else "one number"
        kind = "prediction" if column.as_labels is not None and is_prediction(column.name) else kind
        uses.append(
            Filterable(column, "category", priors.COLUMNS[kind] * min(1, _FEW_VALUES / distinct) ** 0.5)
        )
    if numbers is not None and not is_id and distinct > 2:
        uses.append(
            Filterable(column, "amount", priors.COLUMNS["threshold on few numbers" if is_few else "amount"])
        )
    if distinct == rows or distinct < _FEW_VALUES or not (is_id or numbers is None):
        return 0.0, uses
    return (3.0 if ENTITY.intersection(parts) else 1.0 if is_id else 0.2 if uses else 0.7), uses


def _is_whole(numbers: Floats) -> bool:
    return not any((np.abs(part - np.rint(part)) > 0).any() for part in (numbers[:100], numbers))


def _is_monotonic(numbers: Floats) -> bool:
    return bool((numbers[1:] > numbers[:-1]).all())


def _time_roles(
    dated: Sequence[TimeColumn], named: str | None, is_sure: bool
) -> tuple[dict[TimeColumn, float], dict[TimeColumn, float]]:
    """The weight of each column as the one that dates a row, and as the one that dates its label."""
    times = {}
    for each in dated:
        weight = 0.05 if dates_label(each.name) else 0.2 if dates_something_else(each.name) else 1.0
        is_gappy = np.isnan(each.values).mean() > 0.2
        times[each] = weight * (0.2 if is_gappy else 1) * (0.8 if each.clock.whole_days else 1)
    if chosen := [each for each in dated if each.name == named]:
        times = ({} if is_sure else times) | {chosen[0]: 2.0}
    if not times:
        return {}, {}
    main = _likeliest(times)[0]
    label_times = {}
    for each in dated:
        says_so = dates_label(each.name)
        if (says_so and len(dated) == 1 and not is_sure) or (each is not main and _follows(each, main)):
            label_times[each] = 4.0 if says_so else 1.0
            if each in times:
                times[each] *= 0.3
    return times, label_times


def _follows(later: TimeColumn, earlier: TimeColumn) -> bool:
    """Whether it is nearly always the later one, and more than the same moment in another spelling."""
    delay = later.values - earlier.values
    delay = delay[~np.isnan(delay)]
    coarse = DAY_LENGTH if later.clock.whole_days else 0
    if not len(delay) or (delay < -coarse).mean() > 0.05:
        return False
    return bool(np.ptp(delay) > (DAY_LENGTH if later.clock.whole_days or earlier.clock.whole_days else 0))
