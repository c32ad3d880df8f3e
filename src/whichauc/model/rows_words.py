"""A row rule as words that follow "on": on the last 28 days, without surface "partner"."""

import json
import re
from datetime import datetime
from typing import NamedTuple

from whichauc.model.moments import DAY, midnight, read_moment, readings
from whichauc.model.rows import Filter, LateLabels, Limit, OnePerEntity, Period, RowRule, Window
from whichauc.text import counted

_RANGES = {"<": "below {}", "<=": "at most {}", ">": "above {}", ">=": "at least {}"}
_DATE_RANGES = {"<": "before {}", "<=": "up to {}", ">": "after {}", ">=": "from {} on"}


class _Phrase(NamedTuple):
    noun: str
    # Where those rows are, if "in" before the noun does not say it.
    place: str | None = None


def _rows(place: str) -> _Phrase:
    return _Phrase(f"the rows {place}", place)


def describe(rule: RowRule, as_place: bool = False) -> str:
    """With `as_place`, as what follows "they are all": in the last 28 days, or with surface "web"."""
    filters = " and ".join(map(_filter, rule.where))
    stretch = _period(rule.period) if rule.period else _Phrase(_window(rule.window)) if rule.window else None
    labels = _labels(rule.labels, bool(stretch)) if rule.labels else ""
    later = [
        words
        for words in (rule.one_per and _one_per(rule.one_per), rule.limit and _limit(rule.limit))
        if words
    ]
    # What stands first must name rows.
    if stretch:
        first, rest = stretch, [filters, labels, *later]
    elif filters:
        first, rest = _rows(filters), [labels, *later]
    else:
        first, rest = _Phrase(later[0] if later else "all rows"), [*later[1:], labels]
    opening = (first.place or f"in {first.noun}") if as_place else first.noun
    return ", ".join(filter(None, (opening, *rest)))


def _filter(wanted: Filter) -> str:
    column, values = wanted.column, [_value(value) for value in wanted.values]
    if not values:
        return f"where {column} is {wanted.op}"
    if wanted.is_range:
        forms = _DATE_RANGES if readings(wanted.values[0]) else _RANGES
        return f"with {column} {forms[wanted.op].format(values[0])}"
    listed = " or ".join(filter(None, (", ".join(values[:-1]), values[-1])))
    if values == list(wanted.values):
        # Bare numbers would run into the column's name.
        return f"where {column} is {'not ' if wanted.excludes else ''}{listed}"
    return f"{'without' if wanted.excludes else 'with'} {column} {listed}"


def _value(text: str) -> str:
    is_bare = re.fullmatch(r"-?\d[-\d.:/ ]*", text) and not re.fullmatch(r"0\d+", text)  # 007 is a name
    return text if is_bare else json.dumps(text, ensure_ascii=False)


def _some(count: int, unit: str) -> str:
    """As in "the last day" and "the last 2 days"."""
    return unit if count == 1 else counted(count, unit)


def _moment(moment: datetime) -> str:
    day = f"{moment.day} {moment:%B} {moment.year}"
    if moment == midnight(moment) and not moment.tzinfo:
        return day
    return f"{day} {moment.timetz().isoformat('auto' if moment.second else 'minutes')}"


def _remarks(stretch: Period | Window, has_weeks: bool) -> str:
    remarks = (
        stretch.column and f"by {stretch.column}",
        stretch.zone and f"in {stretch.zone} time",
        has_weeks and f"weeks begin on {stretch.week_starts.title()}",
    )
    return f" ({', '.join(remark for remark in remarks if remark)})" if any(remarks) else ""


def _period(period: Period) -> _Phrase:
    last, skipped = _some(period.last_days or 0, "day"), f"the last {_some(period.skip_days, 'day')}"
    if period.calendar:
        which, unit = period.calendar.split()
        noun = f"the last full calendar {unit}" if which == "last" else f"the latest calendar {unit} so far"
        phrase = _Phrase(noun)
    elif period.last_hours:
        phrase = _Phrase(f"the last {_some(period.last_hours, 'hour')}")
    elif period.last_days:
        phrase = _Phrase(f"the {last} before {skipped}" if period.skip_days else f"the last {last}")
    elif period.skip_days:
        phrase = _Phrase(f"all but {skipped}", f"outside {skipped}")
    else:
        phrase = _between(*(read_moment(end) if end else None for end in (period.start, period.before)))
    remarks = _remarks(period, "week" in (period.calendar or ""))
    return _Phrase(phrase.noun + remarks, phrase.place and phrase.place + remarks)


def _between(start: datetime | None, before: datetime | None) -> _Phrase:
    if not (start and before):
        ends = [start and f"from {_moment(start)} on", before and f"before {_moment(before)}"]
        return _rows(f"{ends[0] or ends[1]}")
    if any(end.tzinfo or end != midnight(end) for end in (start, before)):
        return _rows(f"from {_moment(start)} until {_moment(before)}")
    if before - start == DAY:
        return _Phrase(_moment(start), f"on {_moment(start)}")
    return _Phrase(f"the days from {_moment(start)} to {_moment(before - DAY)}")


def _window(window: Window) -> str:
    unit = window.unit
    # How many units before the one that starts at the stamp the window's last one lies.
    back = window.lag + (window.stamp == "end")
    side = "before" if back > 0 else "after"
    if back == 0:
        last = f"each point's own {unit}"
    elif back == 1:
        last = f"the {unit} before each point"
    else:
        last = f"the {unit} that begins {counted(abs(back), unit)} {side} each point"
    if window.since:
        first = "all rows" if window.since == "start" else f"the {window.since} so far,"
        text = f"{first} up to and including {last}"
    elif window.length == 1:
        text = last
    elif back in (1, 1 - window.length):
        text = f"the {counted(window.length, unit)} {'before' if back == 1 else 'from'} each point"
    else:
        text = f"the {counted(window.length, unit)} ending with {last}"
    return text + _remarks(window, "week" in (unit, window.since))


def _labels(labels: LateLabels, has_period: bool) -> str:
    if labels.known_at:
        when = f"before {_moment(read_moment(labels.known_at))}"
    elif labels.within_days is not None:
        when = f"within {counted(labels.within_days, 'day')} of their row"
    elif labels.days_after is not None:
        end = f"the end of {'that period' if has_period else 'the last day'}"
        when = f"by {counted(labels.days_after, 'day')} after {end}" if labels.days_after else f"by {end}"
    else:
        return f"with missing labels {'counted as negative' if labels.unknown == 'negative' else 'left out'}"
    rest = "count as negative" if labels.unknown == "negative" else "are left out"
    return f"with the labels that had arrived {when} (by {labels.column}; the other rows {rest})"


def _one_per(one: OnePerEntity) -> str:
    if one.keep == "highest":
        return f"one row per {one.column}, with its highest score and label"
    return f"the {one.keep} row of each {one.column}" + (f" (by {one.by})" if one.by else "")


def _limit(limit: Limit) -> str:
    size, order = f"{limit.size:,}", "in order of time" if limit.order == "time" else "of the file"
    return {
        "first": f"the first {_some(limit.size, 'row')}",
        "last": f"the last {_some(limit.size, 'row')}",
        "top": f"the {size} top-scored row{'s' if limit.size > 1 else ''}",
        "range": f"rows {limit.skip + 1:,} to {limit.skip + limit.size:,} {order}",
        "share": f"the share of worker {limit.worker} of {size}, with rows dealt {limit.dealt}",
        "whole batches": f"whole batches of {size} rows, without the incomplete last one",
        "padded": f"the rows padded to fill {size} workers evenly, by repeating the first ones",
    }[limit.kind]
