"""A source with many numbers: which of them fit what, as a sentence, a chart and a table."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from whichauc.model.findings import Match
from whichauc.render import phrases
from whichauc.render.blocks import Block, Entry, Grid, Numeral
from whichauc.render.charts import timelines
from whichauc.render.pages.audit.views import NumberView, SourceView

_FEWEST_CHARTED, _MOST_LISTED, _MOST_STORIES = 4, 6, 3
_SPACINGS = {1: "hours", 24: "days", 7 * 24: "weeks"} | {days * 24: "months" for days in range(28, 32)}


def title(match: Match) -> str:
    """The calculation, with its slip and its rows."""
    words = ", under ".join(filter(None, (match.slip, match.title)))
    return f"{words} on {match.rows.description}" if match.rows else words


def _judged(view: SourceView) -> list[int]:
    return [index for index in view.in_order if not view.numbers[index].number.outside]


def _noun(view: SourceView) -> str:
    moments = sorted(view.moments or ())
    gaps = [round((later - earlier).total_seconds() / 3600) for earlier, later in pairwise(moments)]
    return _SPACINGS.get(min(gaps, default=0), "numbers")


def _name(view: SourceView, index: int) -> str:
    if moments := view.moments:
        return phrases.moment(moments[index])
    return view.numbers[index].label or view.numbers[index].number.text


def name_of(view: SourceView, point: NumberView) -> str:
    return _name(view, view.numbers.index(point))


def which(view: SourceView, indices: Sequence[int]) -> str:
    order = _judged(view)
    wanted, size = set(indices), len(indices)
    own = [index for index in order if index in wanted]
    if size > 1 and view.moments and own in (order[:size], order[-size:]):
        return f"the {'first' if own == order[:size] else 'last'} {size:,} {_noun(view)}"
    return phrases.listed([_name(view, index) for index in own], 3)


def stretches(view: SourceView, name: Callable[[Match], str]) -> str:
    """Such as "10 of 13 days fit step; the last 3 days fit ...", or "step until 20 March, then ..."."""
    told = [(stretch.indices, stretch.match) for stretch in view.stretches if stretch.match]
    order = _judged(view)
    (indices, match), *others = told[:_MOST_STORIES]
    if len(others) == 1 and view.moments and title(match) != title(others[0][1]):
        (early, before), (late, after) = sorted(told, key=lambda each: order[0] not in each[0])
        is_switch = set(early) == set(order[: len(early)]) and len(early) + len(late) == len(order)
        if is_switch and before.rows == after.rows:
            return f"{name(before)} until {_name(view, order[len(early) - 1])}, then {name(after)}"
    said = [
        f"{len(indices):,} of {len(order):,} {_noun(view)} {phrases.agreeing(indices, 'fits', 'fit')} "
        f"{name(match)}"
    ]
    said += [
        f"{which(view, some)} {phrases.agreeing(some, 'fits', 'fit')} {name(story)}" for some, story in others
    ]
    explained = {index for some, _ in told for index in some}
    if rest := [index for index in order if index not in explained]:
        said.append(f"nothing explains {which(view, rest)}")
    return "; ".join(said)


def is_charted(view: SourceView) -> bool:
    return (
        sum(each.number.value is not None and not each.number.outside for each in view.numbers)
        >= _FEWEST_CHARTED
    )


def blocks(view: SourceView, number: int) -> Iterator[Block]:
    order, moments = _judged(view), view.moments
    numbers = [view.numbers[index] for index in order]
    places = [(moments[index] - moments[order[0]]).total_seconds() for index in order] if moments else []
    labels = [
        _name(view, index) if not moments else phrases.moment(moments[index], short=True) for index in order
    ]
    yield timelines.series(
        f"series-{number}",
        view.name,
        places if len(set(places)) > 1 else list(range(len(order))),
        labels,
        shown=[each.number.value for each in numbers],
        recomputed=[each.recomputed for each in numbers],
        right=[each.right for each in numbers],
        right_is="This file's number" if view.is_of("rows") else "The right number",
        odd=[each.fits is False for each in numbers],
        in_percent="%" in numbers[0].number.text,
    )
    if odd := [each for each in numbers if each.fits is False]:
        yield _grid(odd, _MOST_LISTED)


def table(view: SourceView) -> Grid:
    """The odd ones first, so that none is cut off."""
    numbers = [view.numbers[index] for index in view.in_order]
    right = f"at {view.target.threshold:g}" if view.lacks_threshold else "right number"
    return _grid(sorted(numbers, key=lambda each: each.fits is not False), 40, right)


def _status(point: NumberView) -> str:
    if point.number.outside:
        return "outside the file"
    if point.fits is False:
        return f"fits {title(point.story)}" if point.story else "fits nothing"
    return "fits" if point.fits else ""


def _grid(numbers: Sequence[NumberView], most: int, right: str = "right number") -> Grid:
    def like(number: float | None, point: NumberView) -> Numeral:
        shown = point.number
        return Numeral(
            "" if number is None else phrases.like(number, shown.text, min(max(shown.decimals or 0, 3), 8)),
            number,
        )

    found = ["", *map(_status, numbers)]
    columns: dict[str, list[Entry]] = {
        "for": [each.label or "all rows" for each in numbers],
        "shown": [Numeral(each.number.text, each.number.value) for each in numbers],
        "recomputed": [like(each.recomputed, each) for each in numbers],
        right: [like(each.right, each) for each in numbers],
        "finding": [
            "the same" if text == above and len(text) > 20 else text for above, text in pairwise(found)
        ],
    }
    if columns["recomputed"] == columns[right] or all(each.recomputed is None for each in numbers):
        del columns["recomputed"]
    marked = [index for index, each in enumerate(numbers) if each.fits is False]
    return Grid(
        list(columns),
        list(zip(*columns.values(), strict=True)),
        marked if len(marked) < len(numbers) else [],
        most,
    )
