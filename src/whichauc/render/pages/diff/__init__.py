"""The page of `diff`: the first screen, and the evidence behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from whichauc.model.diff import SIDES, DiffResult, Export
from whichauc.render import phrases
from whichauc.render.blocks import (
    Alarm,
    Block,
    Case,
    Download,
    Grid,
    Numeral,
    Page,
    Paragraph,
    Part,
    Section,
)
from whichauc.render.pages import data
from whichauc.render.pages.diff.answers import GapView, blocks
from whichauc.render.pages.diff.steps import StepView, detail, story, view_of
from whichauc.render.pages.diff.unpaired import UnpairedView, effects, segments
from whichauc.render.phrases import signed, value
from whichauc.text import counted

_KEY_ADDS = (
    "No key matches the rows, so the files were taken for two samples. If they hold the same cases, add "
    "an id and --key: diff then finds the rows that are missing, repeated, relabelled or rescored."
)


def page(result: DiffResult) -> Page:
    view = UnpairedView(result) if result.model_change else GapView(result)
    sides = result.first, result.second
    return Page(
        kind="Two exports",
        subject=f"{result.first.name} against {result.second.name}",
        tone=view.tone,
        headline=view.headline,
        sections=[
            Section("first", None, blocks(view)),
            Section("main", "Each segment, worst first" if result.segments else None, segments(result)),
            Section(_part_for_counts(result), "What differs", _unmatched(result)),
            Section("main", None, [] if result.matched_by else [Paragraph(_KEY_ADDS, quiet=True)]),
            Section("main", "The displayed numbers", _displayed(result)),
            Section("evidence", "The differences in detail", _evidence(result)),
            *(Section("details", f"The record of {side.name}", [data.facts(side.record)]) for side in sides),
        ],
        alarms=[*_alarms(result)],
        context=[line for side in sides for line in _context(side)] + list(result.notes),
        cases=_cases(view),
        csv="differences",
        names=[side.name for side in sides],
        version=data.version(result.first.record),
    )


def _alarms(result: DiffResult) -> Iterator[Alarm]:
    """Where the rows were matched, repeats are a step like any other."""
    for which, side in zip(SIDES, (result.first, result.second), strict=True):
        told = {"repeated_ids": None} if result.matched_by else {}
        population = side.record.population.model_copy(update=told)
        record = side.record.model_copy(update={"population": population})
        for alarm in (*data.alarms(record), *data.direction(record, f"--{which}-")):
            yield replace(alarm, text=f"{side.name}: {alarm.text}")


def _context(side: Export) -> list[str]:
    return [f"{side.name}: {line}" for line in data.context(side.record)]


def _whole(number: int | None) -> Numeral:
    return Numeral("" if number is None else f"{number:,}", number)


def _part_for_counts(result: DiffResult) -> Part:
    """Files of the same days may well hold the same cases, and then what one of them lacks is news."""
    first, second = result.first.days, result.second.days
    overlap = first and second and first[0] <= second[1] and second[0] <= first[1]
    return "main" if overlap or not result.model_change else "evidence"


def _unmatched(result: DiffResult) -> Iterator[Block]:
    if result.matched_by:
        return
    sides = result.first, result.second
    totals = [[getattr(side.record.population, name) for side in sides] for name in ("rows", "positives")]
    lines: list[tuple[str, Sequence[int], Sequence[int]]] = [("all rows", totals[0], totals[1])]
    lines += [(each.description, each.rows, each.positives) for each in result.imbalances]
    grid = Grid(
        ["Rows", "Rows in first", "Rows in second", "Positives in first", "Positives in second"],
        [[name, *map(_whole, (*rows, *positives))] for name, rows, positives in lines],
    )
    yield grid
    yield Download("differences", grid)
    if days := [f"{side.name} runs from {side.days[0]} to {side.days[1]}." for side in sides if side.days]:
        yield Paragraph(" ".join(days))
    if not result.imbalances:
        yield Paragraph("No day or segment that both files have stands out.")


def _displayed(result: DiffResult) -> Iterator[Block]:
    for side in (result.first, result.second):
        if source := side.source:
            yield Paragraph(
                f"{side.name} shows {source.numbers[0].text} [{source.verdict.replace('_', ' ')}]: "
                f"{story(source)}. Its rows give {value(side.value)}."
            )


def _evidence(result: DiffResult) -> Iterator[Block]:
    if result.model_change:
        yield from effects(result)
    if not result.matched_by:
        return
    key = phrases.listed(result.first.key) or result.matched_by
    yield Paragraph(
        f"{counted(result.matched, 'row is', 'rows are')} in both files, matched by {key}. Both values and "
        f"every effect use one calculation: {result.calculation.title}. An effect is averaged over all "
        "the orders in which the differences could be applied, so none is favoured for coming first."
    )
    grid = Grid(
        ["Difference", "Rows", "Positives among them", "Effect", "What they have in common"],
        [
            [
                view_of(step, result).what,
                _whole(step.rows),
                _whole(step.positives),
                Numeral(signed(step.effect, 6), step.effect),
                detail(step),
            ]
            for step in result.steps
        ],
    )
    yield grid
    yield Download("differences", grid)
    patterns = [
        (step.kind, pattern)
        for step in result.steps
        for pattern in (*step.patterns, *(each for change in step.changes for each in change.patterns))
    ]
    if patterns:
        yield Paragraph(
            "A pattern is told only if rows picked at random would hardly ever show one as strong."
        )
        yield Grid(
            [
                "Kind",
                "Pattern",
                "Differing rows in it",
                "Share of the differing rows",
                "Rows in it that could differ",
                "Chance of luck",
            ],
            [
                [
                    kind.replace("_", " "),
                    each.description,
                    _whole(each.rows),
                    Numeral(phrases.percent(each.coverage), each.coverage),
                    _whole(each.among),
                    Numeral(phrases.chance(each.chance), each.chance),
                ]
                for kind, each in patterns
            ],
        )
    if result.steps and result.first.record.population.read_as != "spark":
        yield Paragraph("This report holds no keys. --csv lists the differing rows with theirs.", quiet=True)


def _line(step: StepView) -> str:
    return f"{signed(step.effect)}  {step.what}: {step.detail}"


def _cases(view: GapView) -> Iterator[Case]:
    """One case, which fails as the exit code does."""
    name = "the values are equal" if view.result.tolerance is None else "the values are within the tolerance"
    yield Case(
        "diff",
        name,
        "failure" if view.result.exit_code else "passed",
        [view.headline, *map(_line, view.steps)],
    )
