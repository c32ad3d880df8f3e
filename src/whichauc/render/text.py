"""A result for the terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from whichauc.model.findings import Gap, Source, ValueEntry
from whichauc.model.results import AnyResult, AuditResult, CompareResult, ThresholdsResult, ValuesResult
from whichauc.model.review import Comparison, OperatingPoint
from whichauc.render import contest, cutoff, phrases, review, sources, tables
from whichauc.render.summary import summarise

_MOST_NUMBERS = 12


class Unbroken(str):
    """A line that means less when wrapped, such as a table's row."""


def render(result: AnyResult, width: int | None = None) -> str:
    record = result.record
    lines = [f"{review.population(record)}  {review.columns(record)}", *record.population.notes, ""]
    if isinstance(result, AuditResult):
        lines += _audit(result)
    elif isinstance(result, CompareResult):
        lines += [
            *_comparison(result),
            "",
            summarise(result).decision,
            f"Next: {summarise(result).next_step}",
        ]
    elif isinstance(result, ThresholdsResult):
        lines += _thresholds(result)
    else:
        lines += _values(result)
    lines += [
        f"scikit-learn DISAGREES on {check.name}: {check.theirs!r}, not {check.ours!r}."
        for check in record.cross_checks
        if not check.agrees
    ]
    return as_page(lines, width)


def as_page(lines: Iterable[str], width: int | None) -> str:
    page = []
    for line in lines:
        safe = phrases.printable(line)
        if width and len(safe) > width and not isinstance(line, Unbroken):
            indent = " " * (len(safe) - len(safe.lstrip()) + 2)
            safe = textwrap.fill(
                safe, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
            )
        page.append(safe.rstrip())
    return "\n".join(page).strip("\n") + "\n"


def table(grid: tables.Table, hide: Iterable[str] = (), indent: str = "") -> Iterator[str]:
    kept = [index for index, name in enumerate(grid.header) if name not in hide]
    rows = [[phrases.printable(row[index]) for index in kept] for row in (grid.header, *grid.texts)]
    widths, right = (
        [max(map(len, column)) for column in zip(*rows, strict=True)],
        [grid.numeric[index] for index in kept],
    )
    for row in rows:
        cells = (
            cell.rjust(width) if number else cell.ljust(width)
            for cell, width, number in zip(row, widths, right, strict=True)
        )
        yield Unbroken(indent + "  ".join(cells))


def _audit(result: AuditResult) -> Iterator[str]:
    summary = summarise(result)
    for source in result.sources:
        yield from _source(source)
    for gap in result.gaps:
        yield from _gap(gap)
    if result.classes:
        yield from (*table(tables.parts("class", result.classes[:30])), "")
    if result.comparison:
        yield from (*_comparison(result.comparison), "")
    if result.operating_point:
        yield from (*_point(result.operating_point), *cutoff.point_notes(result.operating_point), "")
    if result.checks:
        yield from (*table(tables.checks(result.checks)), "")
    yield f"By {result.headline.title}: {summary.quote}"
    yield from (f"  {line}" for line in review.uncertainty(result))
    yield from ("", " ".join([summary.decision, *summary.reasons[:1]]))
    yield f"Next: {summary.next_step}"
    if summary.command:
        yield Unbroken(f"  {summary.command}")


def _source(source: Source) -> Iterator[str]:
    yield f"{source.name}  {sources.shown(source)}  [{source.verdict}]  {sources.finding(source)}"
    if len(source.numbers) > 1 and source.matches:
        rows = list(table(tables.numbers([source]), hide=("source", "verdict", "best fit"), indent="    "))
        yield from rows[: _MOST_NUMBERS + 1]
        yield from [f"    and {len(source.numbers) - _MOST_NUMBERS} more"] * (
            len(source.numbers) > _MOST_NUMBERS
        )
    scope = [
        f"Covers {phrases.rows(number.where)}."
        for number in source.numbers
        if number.where and len(source.numbers) == 1
    ]
    untried = (f"Not tried: {line}" for line in source.not_tried)
    notes = (*scope, sources.how_sure(source), *sources.details(source), sources.ruled_out(source), *untried)
    yield from (f"  {note}" for note in notes if note)
    if source.matches and source.matches[0].title:
        yield Unbroken(f"  {source.matches[0].definition}")
    yield ""


def _gap(gap: Gap) -> Iterator[str]:
    yield f"{sources.gap_heading(gap)}:"
    for step in gap.steps:
        yield f"  {phrases.signed(step.delta, 6)}  {phrases.sentence(step.change)} {step.cause or ''}"
    if noise := sources.gap_against_noise(gap):
        yield f"  {noise}"
    yield ""


def _values(result: ValuesResult) -> Iterator[str]:
    """Calculations that are equal on these rows share one value."""
    groups: dict[tuple[str, ...], list[ValueEntry]] = {}
    for entry in result.values:
        exact = "" if entry.value is None else f"{entry.value:.11f}"
        groups.setdefault((tables.value_text(entry), tables.value_note(entry), exact), []).append(entry)
    width = max(len(key[0]) for key in groups) + 2
    for (text, note, _), entries in groups.items():
        yield f"{text:<{width}}{' = '.join(dict.fromkeys(entry.title for entry in entries))}"
        tools = list(dict.fromkeys(tool for entry in entries for tool in entry.tools))
        yield from (" " * width + line for line in (note, tools and f"as in {', '.join(tools)}") if line)
        yield from (Unbroken(" " * width + entry.definition) for entry in entries)
    if result.classes:
        yield from ("", *table(tables.parts("class", result.classes)))
    yield from (f"Not tried: {line}" for line in result.not_tried)
    yield from ("", summarise(result).decision)


def _comparison(comparison: Comparison) -> Iterator[str]:
    yield (
        f"Ranked by {comparison.calculation.title}; guessing would score "
        f"{phrases.value(comparison.baseline, 4)}."
    )
    yield Unbroken(f"  {comparison.calculation.definition}")
    models, hide = comparison.models, ["low", "high"]
    hide += ["value"] * all(model.value == model.step for model in models)
    hide += ["unweighted step"] * all(model.unweighted_step == model.step for model in models)
    yield from table(tables.models(comparison), hide)
    yield from ("", f"Against the champion, {comparison.champion}:", *table(tables.differences(comparison)))
    for found in comparison.differences if len(comparison.differences) <= 3 else ():
        if why := contest.why_undecided(comparison, found):
            yield f"{found.name}: {why}"
    yield from contest.comparison_notes(comparison)


def _point(point: OperatingPoint) -> Iterator[str]:
    yield f"Threshold {cutoff.threshold(point.selected)}, for {point.rule}:"
    yield from table(tables.confusion(point), indent="  ")
    yield cutoff.in_people(point)


def _thresholds(result: ThresholdsResult) -> Iterator[str]:
    summary, grid = summarise(result), tables.around_the_choice(result)
    yield from table(grid)
    if len(grid.rows) < result.thresholds:
        yield f"These are some of {result.thresholds:,} thresholds; --csv writes them all."
    yield from ("", *_point(result), summary.quote or "", *summary.also, "", summary.decision)
