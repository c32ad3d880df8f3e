"""A source with many numbers: which of them fit what, as a sentence, a chart and a table."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from whichauc.model.findings import Match
from whichauc.render import phrases
from whichauc.render.blocks import Block, Entry, Grid, Numeral
from whichauc.render.charts import timelines
from whichauc.render.pages.audit.situation import Account, Reading

_FEWEST_CHARTED, _MOST_LISTED, _MOST_STORIES = 4, 6, 3
_SPACINGS = {1: "hours", 24: "days", 7 * 24: "weeks"} | {days * 24: "months" for days in range(28, 32)}


def title(match: Match) -> str:
    """The calculation, with its slip and its rows."""
    words = ", under ".join(filter(None, (match.slip, match.title)))
    return f"{words} on {match.rows.description}" if match.rows else words


def _judged(account: Account) -> list[int]:
    return [index for index in account.in_order if not account.readings[index].number.outside]


def _noun(account: Account) -> str:
    moments = sorted(account.moments or ())
    gaps = [round((later - earlier).total_seconds() / 3600) for earlier, later in pairwise(moments)]
    return _SPACINGS.get(min(gaps, default=0), "numbers")


def _name(account: Account, index: int) -> str:
    if moments := account.moments:
        return phrases.moment(moments[index])
    return account.readings[index].label or account.readings[index].number.text


def name_of(account: Account, reading: Reading) -> str:
    return _name(account, account.readings.index(reading))


def which(account: Account, indices: Sequence[int]) -> str:
    order = _judged(account)
    wanted, size = set(indices), len(indices)
    own = [index for index in order if index in wanted]
    if size > 1 and account.moments and own in (order[:size], order[-size:]):
        return f"the {'first' if own == order[:size] else 'last'} {size:,} {_noun(account)}"
    return phrases.listed([_name(account, index) for index in own], 3)


def stretches(account: Account, name: Callable[[Match], str]) -> str:
    """Such as "10 of 13 days fit step; the last 3 days fit ...", or "step until 20 March, then ..."."""
    told = [(stretch.indices, stretch.match) for stretch in account.stretches if stretch.match]
    order = _judged(account)
    (indices, match), *others = told[:_MOST_STORIES]
    if len(others) == 1 and account.moments and title(match) != title(others[0][1]):
        (early, before), (late, after) = sorted(told, key=lambda each: order[0] not in each[0])
        is_switch = set(early) == set(order[: len(early)]) and len(early) + len(late) == len(order)
        if is_switch and before.rows == after.rows:
            return f"{name(before)} until {_name(account, order[len(early) - 1])}, then {name(after)}"
    said = [
        f"{len(indices):,} of {len(order):,} {_noun(account)} {phrases.agreeing(indices, 'fits', 'fit')} "
        f"{name(match)}"
    ]
    said += [
        f"{which(account, some)} {phrases.agreeing(some, 'fits', 'fit')} {name(story)}"
        for some, story in others
    ]
    explained = {index for some, _ in told for index in some}
    if rest := [index for index in order if index not in explained]:
        said.append(f"nothing explains {which(account, rest)}")
    return "; ".join(said)


def is_charted(account: Account) -> bool:
    return (
        sum(each.number.value is not None and not each.number.outside for each in account.readings)
        >= _FEWEST_CHARTED
    )


def blocks(account: Account, number: int) -> Iterator[Block]:
    order, moments = _judged(account), account.moments
    readings = [account.readings[index] for index in order]
    places = [(moments[index] - moments[order[0]]).total_seconds() for index in order] if moments else []
    labels = [
        _name(account, index) if not moments else phrases.moment(moments[index], short=True)
        for index in order
    ]
    yield timelines.series(
        f"series-{number}",
        account.name,
        places if len(set(places)) > 1 else list(range(len(order))),
        labels,
        shown=[each.number.value for each in readings],
        recomputed=[each.recomputed for each in readings],
        right=[each.right for each in readings],
        right_is="This file's number" if account.kind == "rows" else "The right number",
        odd=[each.fits is False for each in readings],
        in_percent="%" in readings[0].number.text,
    )
    if odd := [each for each in readings if each.fits is False]:
        yield _grid(odd, _MOST_LISTED)


def table(account: Account) -> Grid:
    """The odd ones first, so that none is cut off."""
    readings = [account.readings[index] for index in account.in_order]
    return _grid(sorted(readings, key=lambda each: each.fits is not False), 40)


def _status(reading: Reading) -> str:
    if reading.number.outside:
        return "outside the file"
    if reading.fits is False:
        return f"fits {title(reading.story)}" if reading.story else "fits nothing"
    return "fits" if reading.fits else ""


def _grid(readings: Sequence[Reading], most: int) -> Grid:
    def like(number: float | None, reading: Reading) -> Numeral:
        shown = reading.number
        return Numeral(
            "" if number is None else phrases.like(number, shown.text, min(max(shown.decimals or 0, 3), 8)),
            number,
        )

    found = ["", *map(_status, readings)]
    columns: dict[str, list[Entry]] = {
        "for": [each.label or "all rows" for each in readings],
        "shown": [Numeral(each.number.text, each.number.value) for each in readings],
        "recomputed": [like(each.recomputed, each) for each in readings],
        "right number": [like(each.right, each) for each in readings],
        "finding": [
            "the same" if text == above and len(text) > 20 else text for above, text in pairwise(found)
        ],
    }
    if columns["recomputed"] == columns["right number"] or all(each.recomputed is None for each in readings):
        del columns["recomputed"]
    marked = [index for index, each in enumerate(readings) if each.fits is False]
    return Grid(
        list(columns), list(zip(*columns.values(), strict=True)), marked * (len(marked) < len(readings)), most
    )
