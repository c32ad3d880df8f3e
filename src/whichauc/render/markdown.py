"""A result for a pull request."""

import re
from collections.abc import Iterator

from whichauc.model.results import AnyResult, AuditResult, CompareResult, ThresholdsResult
from whichauc.render import phrases, review, sources, tables
from whichauc.render.summary import summarise

_MARKUP = re.compile(r"[\\`*_\[\]|~$#!]|^[-+=]")
# An invisible joiner keeps hosts from turning names into mentions, references, emoji or links.
_LINKABLE = re.compile(r"@|#(?=\w)|:(?=//|\w+:)|(?<=\bwww)(?=\.)", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    plain = _LINKABLE.sub(lambda found: found[0] + "\N{WORD JOINER}", phrases.printable(text))
    return _MARKUP.sub(lambda found: "\\" + found[0], plain.translate(_ENTITIES))


def render(result: AnyResult) -> str:
    summary, record = summarise(result), result.record
    blocks = [f"## {escape(summary.decision)}", escape(summary.text.removeprefix(summary.decision).strip())]
    if isinstance(result, AuditResult):
        blocks += _audit(result)
    elif isinstance(result, CompareResult):
        blocks += [_table(tables.models(result)), _table(tables.differences(result))]
    elif isinstance(result, ThresholdsResult):
        blocks += [_table(tables.confusion(result)), _table(tables.around_the_choice(result))]
    else:
        blocks.append(_table(tables.values(result.values)))
    data = (
        f"Data: {record.population.file}.",
        review.population(record),
        f"{review.columns(record)}.",
        *record.population.notes,
    )
    blocks += [escape(" ".join(data)), f"Definition: `{record.definition}`"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _audit(result: AuditResult) -> Iterator[str]:
    rows = [
        [
            source.name,
            sources.shown(source),
            source.verdict,
            phrases.sentence(sources.finding(source)),
            sources.how_sure(source),
        ]
        for source in result.sources
    ]
    yield _table(tables.Table("sources", ("source", "displayed", "verdict", "finding", "how sure"), rows))
    yield _table(tables.checks(result.checks))
    notes = [
        f"For {source.name}: {line}"
        for source in result.sources
        for line in (*sources.details(source), *(f"Not tried: {what}" for what in source.not_tried))
    ]
    for gap in result.gaps:
        steps = "; ".join(f"{step.change} ({phrases.signed(step.delta)})" for step in gap.steps)
        notes.append(f"{sources.gap_heading(gap)}: {steps}.")
    yield "\n".join(f"- {escape(note)}" for note in (*notes, *review.uncertainty(result)))
    if result.comparison:
        yield _table(tables.differences(result.comparison))


def _table(grid: tables.Table) -> str:
    if not grid.rows:
        return ""
    rule = ["---:" if number else "---" for number in grid.numeric]
    body = ([escape(cell) if isinstance(cell, str) else cell.text for cell in row] for row in grid.rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (grid.header, rule, *body))
