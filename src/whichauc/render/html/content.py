"""What the templates say that needs more than a look-up."""

import base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from whichauc.model.curves import ExampleResult
from whichauc.model.findings import Calculation, Match, Source, ValueEntry
from whichauc.model.record import Record
from whichauc.model.review import Comparison
from whichauc.render import contest, phrases, sources, spreadsheet, tables
from whichauc.render.charts.shapes import Chart
from whichauc.render.decision import Tone
from whichauc.render.tables import Table

KINDS = {
    "audit": "PR AUC audit",
    "compare": "Model comparison",
    "thresholds": "Choice of cut-off",
    "values": "PR AUC by definition",
}
# The page stays small however many numbers, classes or folds there are; the exports hold them all.
MOST_ROWS, MOST_NUMBERS, MOST_MATCHES, _LARGEST_DOWNLOAD = 200, 40, 6, 40_000
_BADGES: dict[str, tuple[Tone, str]] = {
    "confirmed": ("good", "As agreed"),
    "matched": ("good", "Explained"),
    "contradicted": ("bad", "Not as agreed"),
    "slip": ("bad", "Likely mistake"),
    "unexplained": ("bad", "Unexplained"),
    "tentative": ("unsure", "Not settled"),
}


def badge(source: Source) -> tuple[Tone, str]:
    """A figure can be explained and still be no PR AUC, which must not look like a pass."""
    if source.verdict in ("confirmed", "matched") and source.matches[0].placeholder:
        return "unsure", "Placeholder"
    if source.verdict == "matched" and source.matches[0].is_roc:
        return "unsure", "Another metric"
    return _BADGES[source.verdict]


def named(charts: Mapping[str, Chart], prefix: str) -> list[Chart]:
    return [chart for name, chart in charts.items() if name.startswith(prefix)]


def model_notes(comparison: Comparison) -> Iterator[str]:
    for found in comparison.differences if len(comparison.differences) <= 3 else ():
        if why := contest.why_undecided(comparison, found):
            yield f"{found.name}: {why}" if len(comparison.differences) > 1 else why
    yield from contest.comparison_notes(comparison)


def repeated_columns(comparison: Comparison) -> list[str]:
    """Columns of the models' table that only repeat another."""
    models = comparison.models
    same = {
        "step": all(model.step == model.value for model in models),
        "trapezoid": all(model.trapezoid == model.value for model in models),
        "unweighted step": all(model.unweighted_step == model.step for model in models),
    }
    return [name for name, repeated in same.items() if repeated]


def unique(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def tools(calculations: Sequence[Calculation]) -> list[str]:
    return unique(tool for calculation in calculations for tool in calculation.tools)


def groups(matches: Sequence[Match]) -> list[tuple[Match, list[str]]]:
    """One of each group of calculations that are equal on these rows, and the names of the others."""
    return [
        (first, unique(sources.label(match) for match in matches if match.group == first.group)[1:])
        for first in sources.folded(matches)
    ]


def fits(source: Source) -> tuple[list[tuple[Match, list[str]]], list[str]]:
    """The groups that fit, and apart from them the runners-up that fit only because they give a range."""
    found = groups(source.matches)
    loose = [group for group in found[1:] if any(group[0].bands)]
    return [group for group in found if group not in loose], [sources.label(match) for match, _ in loose]


def numbers(source: Source) -> Table:
    """A source's numbers, beside the best fit and a declared definition that failed."""
    columns = {"best fit": source.matches[0] if source.matches else None}
    odd = source.hints.odd_one_out if source.hints else None
    columns["fits all but one"] = odd.match if odd else None
    columns["agreed calculation"] = source.declared if source.verdict == "contradicted" else None
    shown = {name: match for name, match in columns.items() if match}
    rows: list[list[tables.Cell]] = [
        [
            phrases.rows(number.where),
            tables.Figure(number.text, number.value),
            *(tables.Figure(sources.recomputed(each, source, index), None) for each in shown.values()),
        ]
        for index, number in enumerate(source.numbers)
    ]
    return Table("numbers", ("rows", "displayed", *shown), rows)


@dataclass(frozen=True)
class Equal:
    """Definitions that agree on the user's rows and on every example."""

    entries: list[ValueEntry]
    values: tuple[str, ...]
    note: str


def definitions(entries: Sequence[ValueEntry], examples: Sequence[ExampleResult]) -> list[Equal]:
    equal: dict[tuple[str, ...], Equal] = {}
    for entry in sorted(entries, key=lambda entry: not entry.main):
        on_examples = (phrases.value(example.values.get(entry.definition), 4) for example in examples)
        values, note = (tables.value_text(entry), *on_examples), tables.value_note(entry)
        key = (*values, note, phrases.value(entry.value, 11))
        equal.setdefault(key, Equal([], values, note)).entries.append(entry)
    return list(equal.values())


def without(table: Table, hidden: Sequence[str]) -> Table:
    kept = [index for index, name in enumerate(table.header) if name not in hidden]
    rows = [[row[index] for index in kept] for row in table.rows]
    return replace(table, header=tuple(table.header[index] for index in kept), rows=rows)


def download(table: Table) -> str | None:
    """The table as a link's address. The byte-order mark makes Excel read it as UTF-8."""
    csv = spreadsheet.render(table).encode("utf-8-sig")
    return f"data:text/csv;base64,{base64.b64encode(csv).decode()}" if len(csv) <= _LARGEST_DOWNLOAD else None


def positives_are(record: Record) -> str:
    data = record.population
    if data.shape != "binary":
        return "Each class in turn counts as the positives."
    return f"Positives are the rows where “{data.label}” is {data.positive}."


def record_rows(record: Record) -> Iterator[tuple[str, str]]:
    data = record.population
    several = data.shape != "binary"
    rows = {
        "Predictions": data.file,
        "SHA-256": data.sha256,
        "Labels file": data.labels_file,
        "Its SHA-256": data.labels_sha256,
        "Filter": phrases.rows(data.filters),
        "Rows": f"{data.rows:,}" + f"; {data.dropped:,} dropped for missing values" * bool(data.dropped),
        "Positives": f"{data.positives:,}" + ", summed over the classes" * several,
        "Prevalence": phrases.percent(data.prevalence) + ", the mean over the classes" * several,
        "Classes": several and f"{phrases.listed(data.classes, 20)} ({data.shape})",
        "Label column": data.label,
        "Positive label": data.positive,
        "Score column": data.score,
        "Score direction": f"{'lower' if data.lower_is_positive else 'higher'} is positive",
        "Distinct scores": record.distinct_scores and f"{record.distinct_scores:,}",
        "Row weights": data.weight or "none",
        "Folds": data.fold,
        "Resampled groups": data.group,
        "Read as": data.read_as,
        "Signature": record.definition,
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    return ((name, str(text)) for name, text in rows.items() if text)
