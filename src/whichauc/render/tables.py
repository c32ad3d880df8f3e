"""The tables of a result, once for every format: each cell has its text and its exact value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whichauc.model.findings import Source, ValueEntry
from whichauc.model.results import AnyResult, AuditResult, CompareResult, ThresholdsResult
from whichauc.model.review import Check, Comparison, OperatingPoint, PartValue, Point
from whichauc.render import phrases, sources


class Figure(NamedTuple):
    text: str
    exact: float | None


Cell = str | Figure


@dataclass(frozen=True)
class Table:
    name: str
    header: tuple[str, ...]
    rows: Sequence[Sequence[Cell]]

    @property
    def texts(self) -> list[list[str]]:
        return [[cell if isinstance(cell, str) else cell.text for cell in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[index], Figure) for row in self.rows) for index in range(len(self.header))]


def _value(number: float | None, decimals: int = 4) -> Figure:
    return Figure(phrases.value(number, decimals), number)


def _amount(number: float) -> Figure:
    return Figure(phrases.amount(number), number)


def main_table(result: AnyResult) -> Table:
    if isinstance(result, AuditResult):
        return numbers(result.sources)
    if isinstance(result, CompareResult):
        return models(result)
    return thresholds(result.table) if isinstance(result, ThresholdsResult) else values(result.values)


def numbers(found: Sequence[Source]) -> Table:
    """Every displayed number beside the first match's value."""
    rows: list[list[Cell]] = []
    for source in found:
        lead = source.matches[0] if source.matches else None
        for index, number in enumerate(source.numbers):
            fit: list[Cell] = ["", ""]
            if lead:
                fit = [
                    sources.label(lead),
                    Figure(sources.recomputed(lead, source, index), lead.values[index]),
                ]
            rows.append([source.name, phrases.rows(number.where), number.text, source.verdict, *fit])
    return Table("sources", ("source", "rows", "displayed", "verdict", "best fit", "recomputed"), rows)


def value_note(entry: ValueEntry) -> str:
    band = f"band {phrases.value(entry.band[0])} to {phrases.value(entry.band[1])}" if entry.band else None
    prints_nan = "the libraries print NaN" * (entry.placeholder and entry.value is None)
    return "; ".join(
        filter(None, [band, entry.reason, prints_nan, "not a precision-recall area" * entry.is_roc])
    )


def value_text(entry: ValueEntry) -> str:
    if entry.placeholder and entry.value is not None:
        return f"placeholder {entry.value:g}"
    return phrases.value(entry.value)


def values(entries: Sequence[ValueEntry]) -> Table:
    rows: list[list[Cell]] = [
        [
            entry.title,
            Figure(value_text(entry), entry.value),
            value_note(entry),
            ", ".join(entry.tools),
            entry.definition,
        ]
        for entry in entries
    ]
    return Table("definitions", ("definition", "value", "note", "as in", "signature"), rows)


def parts(name: str, each: Sequence[PartValue]) -> Table:
    rows: list[list[Cell]] = [
        [part.name, _amount(part.rows), _amount(part.positives), _value(part.value)] for part in each
    ]
    return Table(name, (name, "rows", "positives", "value"), rows)


def models(comparison: Comparison) -> Table:
    header = ["rank", "model", "value", "low", "high", "step", "trapezoid", "unweighted step", "lift"]
    header += ["best threshold", "precision", "recall", "F-score"] * (comparison.models[0].best is not None)
    rows = []
    for model in sorted(comparison.models, key=lambda model: model.rank):
        areas = (model.value, model.low, model.high, model.step, model.trapezoid, model.unweighted_step)
        row: list[Cell] = [_amount(model.rank), model.name, *map(_value, areas), _value(model.lift, 2)]
        if best := model.best:
            row.append(Figure("none" if best.threshold is None else f"{best.threshold:.4g}", best.threshold))
            row += [_value(ratio, 3) for ratio in (best.precision, best.recall, best.f_beta)]
        rows.append(row)
    return Table("models", tuple(header), rows)


def differences(comparison: Comparison) -> Table:
    rows: list[list[Cell]] = [
        [
            found.name,
            *(Figure(phrases.signed(end), end) for end in (found.value, found.low, found.high)),
            found.verdict.replace("_", " ") + " (only ties)" * found.only_ties,
            Figure(f"{found.positives_needed:,}" if found.positives_needed else "", found.positives_needed),
        ]
        for found in sorted(comparison.differences, key=lambda found: -(found.value or 0))
    ]
    return Table(
        "differences", ("candidate", "difference", "low", "high", "verdict", "positives needed"), rows
    )


def thresholds(points: Sequence[Point]) -> Table:
    rows: list[list[Cell]] = [
        [
            Figure("none" if point.threshold is None else f"{point.threshold:.6g}", point.threshold),
            *map(_amount, (point.tp, point.fp, point.tn, point.fn)),
            *(
                _value(ratio, 3)
                for ratio in (point.precision, point.recall, point.f_beta, point.accuracy, point.specificity)
            ),
        ]
        for point in points
    ]
    return Table(
        "thresholds",
        ("threshold", "tp", "fp", "tn", "fn", "precision", "recall", "f_beta", "accuracy", "specificity"),
        rows,
    )


def confusion(point: OperatingPoint) -> Table:
    chosen = point.selected
    rows: list[list[Cell]] = [
        ["flagged", _amount(chosen.tp), _amount(chosen.fp)],
        ["not flagged", _amount(chosen.fn), _amount(chosen.tn)],
    ]
    return Table("confusion", ("in these rows", "positive", "negative"), rows)


def checks(each: Sequence[Check]) -> Table:
    return Table(
        "checks",
        ("check", "result", "detail"),
        [[check.name, "pass" if check.passed else "FAIL", check.detail] for check in each],
    )


def around_the_choice(result: ThresholdsResult, size: int = 12) -> Table:
    """An even selection of thresholds, with the chosen one among them."""
    # Evenly in recall: most thresholds of a rare class add only negatives.
    firsts: dict[float, Point] = {}
    for point in result.table:
        firsts.setdefault(
            int((point.recall or 0) * size) if len(result.table) > size else point.tp + point.fp, point
        )
    some = firsts.values()
    by_size = {point.tp + point.fp: point for point in (*some, *result.table[-1:], result.selected)}
    return thresholds([by_size[flagged] for flagged in sorted(by_size)])
