"""Models compared within each segment, for the pages of `compare` and `audit`."""

from collections.abc import Iterator

from whichauc.model.review import Comparison, Segment, SegmentDifference
from whichauc.render import phrases
from whichauc.render.blocks import Block, Case, Download, Entry, Grid, Numeral, PageOnly, Paragraph, Section
from whichauc.render.charts.shapes import Row, Scale
from whichauc.text import counted

_VERDICTS = {"worse": "worse", "better": "better", "cannot_tell": "no clear change"}
_OBSTACLES = {
    "no_positives": "no positives",
    "no_negatives": "no negatives",
    "few_positives": "too few positives",
    "few_negatives": "too few negatives",
    "undefined": "no value",
}
_IN_TABLE, _IN_CHART = 10, 30


def sections(comparison: Comparison) -> Iterator[Section]:
    if comparison.segments:
        yield Section("main", "By segment, worst first", _table(comparison))
        yield Section("evidence", "Where the models differ", _charts(comparison))


def cases(comparison: Comparison) -> Iterator[Case]:
    """One for each segment and candidate, for a result whose rules do not list them."""
    for segment in comparison.segments:
        for found in segment.differences:
            name, lines = f"{found.name} in {_place(segment)}", [_finding(comparison, segment, found)]
            if found.verdict == "undecided":
                yield Case("segments", name, "skipped", lines)
            else:
                yield Case("segments", name, "failure" if found.verdict == "worse" else "passed", lines)


def warnings(comparison: Comparison, hidden: bool = True) -> Iterator[str]:
    """Where the whole and its segments disagree. `hidden` adds each loss that the whole does not show."""
    champion = comparison.champion
    for found in comparison.reversals:
        within = f"within the segments of {found.column} ({phrases.signed(found.within, 3)} on average)"
        whole = f"on all rows together ({phrases.signed(found.whole, 3)})"
        yield "The whole and its segments disagree: " + (
            f"{found.name} is no worse than {champion} {within}, but behind {whole}. Its scores are less "
            "comparable between segments, which matters if one cut-off serves them all."
            if found.whole < 0
            else f"{found.name} is no better than {champion} {within}, but ahead {whole}. It gains only by "
            "telling the segments apart, which is of no use if each has its own cut-off."
        )
    for index, overall in enumerate(comparison.differences):
        worse = [_place(each) for each in comparison.segments if each.differences[index].verdict == "worse"]
        if hidden and worse and overall.verdict != "worse":
            where = phrases.listed(worse) if len(worse) < 4 else f"{len(worse):,} segments"
            yield f"The overall figure hides a loss: {overall.name} is worse than {champion} in {where}."


def _place(segment: Segment) -> str:
    return phrases.segment(segment.column, segment.name)


def _verdict(segment: Segment, found: SegmentDifference) -> str:
    if segment.obstacle:
        return f"undecided: {_OBSTACLES[segment.obstacle]}"
    by_ties = found.verdict == "worse" and found.high is not None and found.high >= 0
    return _VERDICTS[found.verdict] + (" once ties are treated alike" if by_ties else "")


def _range(found: SegmentDifference) -> str:
    return "" if found.low is None else f"{phrases.signed(found.low, 3)} to {phrases.signed(found.high, 3)}"


def _finding(comparison: Comparison, segment: Segment, found: SegmentDifference) -> str:
    own, base = (phrases.value(segment.values[name], 3) for name in (found.name, comparison.champion))
    spread = f"; the difference is plausibly {_range(found)}" if found.low is not None else ""
    return (
        f"In {_place(segment)}, {found.name} scores {own} against {base} for {comparison.champion}, on "
        f"{counted(segment.positives, 'positive')}{spread} ({_verdict(segment, found)})."
    )


def _table(comparison: Comparison) -> Iterator[Block]:
    each, names = comparison.segments, [model.name for model in comparison.models]
    one = len(names) == 2
    rows: list[list[Entry]] = []
    for segment in each:
        row: list[Entry] = [_place(segment), Numeral(f"{segment.positives:,}", segment.positives)]
        row += [Numeral(phrases.value(segment.values[name], 3), segment.values[name]) for name in names]
        if one:
            found = segment.differences[0]
            row += [Numeral(phrases.signed(found.value, 3), found.value), _verdict(segment, found)]
        else:
            told = [f"{d.name} {d.verdict}" for d in segment.differences if d.verdict in ("worse", "better")]
            row.append(", ".join(told) or _verdict(segment, segment.differences[0]))
        rows.append(row)
    worse = [at for at, segment in enumerate(each) if any(d.verdict == "worse" for d in segment.differences)]
    header = ("segment", "positives", *names, *(["difference"] if one else []), "verdict")
    shown = min(max(_IN_TABLE, len(worse)), 200)
    yield Grid(header, rows, marked=worse, most=shown)
    if undecided := [_place(segment) for segment in each if segment.obstacle]:
        listed = phrases.listed(
            undecided[:8] + ([f"{len(undecided) - 8:,} more"] if len(undecided) > 8 else [])
        )
        needs = f"A segment needs {comparison.segment_positives} positives and as many negatives."
        yield Paragraph(f"Undecided: {listed}. {needs}")
    yield Download("segments", _every_difference(comparison))


def _every_difference(comparison: Comparison) -> Grid:
    header = (
        "column",
        "segment",
        "model",
        "rows",
        "positives",
        "champion",
        "value",
        "difference",
        "low",
        "high",
    )
    rows: list[list[Entry]] = []
    for segment in comparison.segments:
        for found in segment.differences:
            values = (segment.values[comparison.champion], segment.values[found.name])
            numbers = (segment.rows, segment.positives, *values, found.value, found.low, found.high)
            exact = (Numeral("", number) for number in numbers)
            rows.append([segment.column, segment.name or "", found.name, *exact, _verdict(segment, found)])
    return Grid((*header, "verdict"), rows)


def _charts(comparison: Comparison) -> Iterator[Block]:
    pairs = [(s, found) for s in comparison.segments for found in s.differences if found.value is not None]
    several = len(comparison.differences) > 1
    rows = [
        Row(
            label=_place(segment) + (f": {found.name}" if several else ""),
            value=found.value or 0.0,
            text=phrases.signed(found.value, 3),
            note=phrases.sentence(_verdict(segment, found)),
            span=None if found.low is None or found.high is None else (found.low, found.high),
            marker="hollow" if segment.obstacle else "diamond" if found.verdict == "worse" else "dot",
        )
        for segment, found in pairs[:_IN_CHART]
    ]
    if not rows:
        return
    who = "Each candidate" if several else comparison.differences[0].name
    about = (
        f"Left of the line, {comparison.champion} is ahead. A bar shows how far luck could have moved the "
        "difference, allowing for the number of segments. A bar that crosses the line settles nothing."
    ) + (f" These are the worst {_IN_CHART}." if len(pairs) > _IN_CHART else "")
    yield PageOnly(
        [Scale("segments", f"{who} minus {comparison.champion}, by segment", about, rows, line=0.0)]
    )
