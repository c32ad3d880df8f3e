"""The page of `whichauc values`."""

from collections.abc import Iterator

from whichauc.model.definition import Definition
from whichauc.model.metrics import metric_title
from whichauc.model.results import ValuesResult
from whichauc.render import phrases
from whichauc.render.blocks import Block, Bullets, Page, PageOnly, Section, Tone
from whichauc.render.charts import curves, scales
from whichauc.render.pages import data, definitions


def page(result: ValuesResult) -> Page:
    record = result.record
    tone, headline = _headline(result)
    return data.page(
        record,
        f"{_name(result)} by definition",
        data.direction(record),
        tone=tone,
        headline=headline,
        sections=[
            Section("first", None, [data.meaning(record, _metric(result))]),
            Section("evidence", "How much the definition matters", _charts(result)),
            Section("main", "The definitions and their values", _values(result)),
            *definitions.classes(result.classes, result.curves[1:], "main"),
            *data.sections(record),
        ],
        csv="definitions",
    )


def _metric(result: ValuesResult) -> str:
    return Definition.parse(result.record.definition).metric


def _name(result: ValuesResult) -> str:
    return phrases.capital(metric_title(_metric(result)))


def _headline(result: ValuesResult) -> tuple[Tone, str]:
    real = [
        entry
        for entry in result.values
        if entry.main and entry.metric == _metric(result) and not entry.placeholder
    ]
    numbers = [entry.value for entry in real if entry.value is not None]
    if not numbers:
        return (
            "unsure",
            f"{_name(result)} is undefined on these rows: {definitions.undefined_because(result.values[0])}.",
        )
    low, high = phrases.value(min(numbers), 4), phrases.value(max(numbers), 4)
    if low == high:
        return (
            "neutral",
            f"The main definitions of {metric_title(_metric(result))} all give {low} on these rows.",
        )
    return (
        "neutral",
        f"{_name(result)} lies between {low} and {high} on these rows, depending on the definition.",
    )


def _charts(result: ValuesResult) -> Iterator[Block]:
    if result.curves[0].positives:
        yield PageOnly(
            [
                scales.definitions(result.values, _metric(result)),
                *curves.areas(result.curves[0], result.outlines),
            ]
        )


def _values(result: ValuesResult) -> Iterator[Block]:
    yield definitions.listing(result.values)
    yield Bullets([f"Not tried: {line}" for line in result.not_tried])
    yield definitions.download(result.values)
