"""Every definition's value, and each class's: for `values`, and for an audit's engineers."""

from collections.abc import Iterator, Sequence

from whichauc.model.findings import ValueEntry
from whichauc.model.results import Curve, ExampleResult
from whichauc.model.review import PartValue
from whichauc.render import phrases
from whichauc.render.blocks import (
    Block,
    Download,
    Entry,
    Fold,
    Grid,
    Listing,
    Numeral,
    PageOnly,
    Paragraph,
    Part,
    Section,
)
from whichauc.render.charts import curves, scales
from whichauc.render.phrases import amount_numeral, value_numeral


def undefined_because(entry: ValueEntry) -> str:
    return entry.reason or "these rows allow no value"


def _note(entry: ValueEntry) -> str:
    band = f"band {phrases.value(entry.band[0])} to {phrases.value(entry.band[1])}" if entry.band else None
    prints_nan = "the libraries print NaN" if entry.placeholder and entry.value is None else ""
    return "; ".join(
        filter(
            None, [band, entry.reason, prints_nan, ("not a precision-recall area" if entry.is_roc else "")]
        )
    )


def _text(entry: ValueEntry) -> str:
    if entry.placeholder and entry.value is not None:
        return f"placeholder {entry.value:g}"
    return phrases.value(entry.value)


def listing(entries: Sequence[ValueEntry], examples: Sequence[ExampleResult] = ()) -> Listing:
    """Definitions that are equal on these rows, and on every example, share a line."""
    equal: dict[tuple[str, ...], list[ValueEntry]] = {}
    for entry in sorted(entries, key=lambda entry: not entry.main):
        worked = (f"{each.name} {phrases.value(each.values.get(entry.definition), 4)}" for each in examples)
        key = (_text(entry), _note(entry), ", ".join(worked), phrases.value(entry.value, 11))
        equal.setdefault(key, []).append(entry)
    items = []
    for (text, note, on_examples, _), group in equal.items():
        tools = ", ".join(dict.fromkeys(tool for entry in group for tool in entry.tools))
        notes = [note, tools and f"as in {tools}", on_examples and f"on the examples: {on_examples}"]
        notes += [entry.definition for entry in group]
        titles = " = ".join(dict.fromkeys(entry.title for entry in group))
        items.append(Listing.Item(text, titles, [*filter(None, notes)]))
    return Listing(items)


def download(entries: Sequence[ValueEntry], examples: Sequence[ExampleResult] = ()) -> Download:
    header = ["definition", "value", "note", "as in", "signature"]
    rows: list[list[Entry]] = [
        [
            entry.title,
            Numeral(_text(entry), entry.value),
            _note(entry),
            ", ".join(entry.tools),
            entry.definition,
            *(value_numeral(example.values.get(entry.definition)) for example in examples),
        ]
        for entry in entries
    ]
    return Download("definitions", Grid([*header, *(f"{each.name} example" for each in examples)], rows))


def parts(name: str, noun: str, each: Sequence[PartValue]) -> Iterator[Block]:
    """Classes, folds or repeats, one by one."""
    rows: list[list[Entry]] = [
        [part.name, amount_numeral(part.rows), amount_numeral(part.positives), value_numeral(part.value)]
        for part in each
    ]
    grid = Grid((noun, "rows", "positives", "value"), rows)
    yield from (grid, Download(name, grid)) if rows else ()


def classes(values: Sequence[PartValue], own_curves: Sequence[Curve], part: Part) -> Iterator[Section]:
    if values:
        yield Section(part, "Class by class", _classes(values, own_curves))


def _classes(values: Sequence[PartValue], own_curves: Sequence[Curve]) -> Iterator[Block]:
    yield PageOnly([scales.classes(values)])
    drawn: list[Block] = [*curves.classes([curve for curve in own_curves if curve.positives])]
    note = "Dots are cut-offs, and the dotted line is guessing."
    note += f" Shown: the {len(drawn)} classes with the most positives." if len(drawn) < len(values) else ""
    drawn += [Paragraph(note, quiet=True)] if drawn else []
    yield Fold("Every class", [*parts("classes", "class", values), PageOnly(drawn)])
