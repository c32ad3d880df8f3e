"""Turns the engine's working objects into the plain data of results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from whichauc.catalog.areas import BY_NAME, family, of_metric, title
from whichauc.catalog.libraries import Call, calls
from whichauc.compute.evaluate import Value
from whichauc.compute.evaluation import Evaluation
from whichauc.explain.entries import Entry
from whichauc.explain.families.rows import OtherRows
from whichauc.explain.families.slips import Slipped
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.question import Question
from whichauc.model.definition import Definition, split_signature
from whichauc.model.findings import Calculation, Match, ValueEntry


def short_name(definition: Definition, data: Evaluation) -> str:
    """The family's name, and only the settings that it would not imply on these data."""
    named = family(definition)
    if "@" in definition.metric or named.name not in BY_NAME:
        named = replace(named, name=definition.metric, definition=of_metric(definition.metric, data))
    implied = named.definition.but(
        weights=data.weights is not None and definition.takes_weights,
        average="macro"
        if data.shape != "binary" and named.definition.average == "binary"
        else named.definition.average,
    )
    wanted, known = (split_signature(each.signature)[1] for each in (definition, implied))
    if known.keys() - wanted.keys():  # which only a whole signature can switch off
        return definition.signature
    settings = ",".join(f"{key}={value}" for key, value in wanted.items() if known.get(key) != value)
    return f"{named.name}({settings})" if settings else named.name


def _titles(each: Iterable[Call]) -> tuple[str, ...]:
    titles = dict.fromkeys(call.title for call in each)
    # "scikit-learn 0.19 to 1.0" adds nothing beside "scikit-learn".
    return tuple(name for name in titles if " " not in name or name.partition(" ")[0] not in titles)


def tools(hypotheses: Sequence[Hypothesis]) -> tuple[str, ...]:
    """In the catalogue's order, which has the best known first."""
    used: set[int] = set()
    for each in hypotheses:
        if not ((slipped := each.cause(Slipped)) and slipped.slip.replaces_area):
            used.update(map(id, each.entry.calls))
    return _titles(call for call in calls() if id(call) in used)


def _unweighted(definition: Definition, data: Evaluation) -> str:
    return ", without row weights" if data.weights is not None and not definition.weights else ""


def _title(entry: Entry, data: Evaluation, metrics: Sequence[str] = ()) -> str:
    remark = f", {entry.remark}" if entry.remark else ""
    return title(entry.definition, metrics) + _unweighted(entry.definition, data) + remark


def _fields(entry: Entry, data: Evaluation) -> dict[str, Any]:
    return data.remember(("described", entry), lambda: _described(entry, data))


def _described(entry: Entry, data: Evaluation) -> dict[str, Any]:
    definition = entry.definition
    call = entry.calls[0] if entry.calls else None
    words = _title(entry, data)
    return {
        "definition": definition.signature,
        "name": entry.name or short_name(definition, data),
        "title": f"{entry.name}: {words}" if entry.name else words,
        "plain": family(definition).plain,
        "is_roc": definition.is_roc,
        "metric": definition.metric,
        "threshold": definition.threshold,
        "libraries": tuple(dict.fromkeys(call.label for call in entry.calls)),
        "tools": _titles(entry.calls),
        "code": call.code(definition.weights, by_fold=definition.folds != "pooled") if call else None,
        "language": call.language if call else None,
    }


def calculation(entry: Entry, data: Evaluation) -> Calculation:
    return Calculation(**_fields(entry, data))


def reason(definition: Definition, value: Value) -> str | None:
    """Why a value is undefined or a placeholder, or what happened to an empty part of a mean."""
    relevant = {"positives", *(["negatives"] if definition.no_negatives == "undefined" else [])}
    lacking = " or no ".join(sorted(value.lacks & relevant, reverse=True))
    if not lacking:
        return "no two classes have rows" if value.number is None else None
    lacking += " that carry weight" if definition.weights else ""
    part = "fold" if definition.folds != "pooled" else "row" if definition.average == "samples" else "class"
    if value.placeholder:
        cause = f"a {part} has no {lacking}" if definition.is_mean else f"there are no {lacking}"
        return cause if value.number is None else f"{cause}, so this number is only a placeholder"
    if definition.empty == "skip" or definition.no_positives is None or definition.average == "support":
        return f"a {part} with no {lacking} is left out of the mean"
    return f"a {part} with no {lacking} counts as the placeholder {definition.no_positives:g}"


def value_entry(entry: Entry, value: Value, data: Evaluation) -> ValueEntry:
    return ValueEntry(
        **_fields(entry, data),
        value=value.number,
        band=value.band or ((value.low, value.high) if value.unordered and not value.placeholder else None),
        placeholder=value.placeholder and (value.number is not None or bool(entry.calls)),
        reason=reason(entry.definition, value),
        main=entry.main,
    )


def match(hypothesis: Hypothesis, question: Question, group: int = 0) -> Match:
    entry, values = hypothesis.entry, hypothesis.values
    reasons = (reason(entry.definition, value) for value in values if value is not NO_ROWS)
    fields = {**_fields(entry, question.dataset.evaluation), "reason": next(filter(None, reasons), None)}
    if entry.definition.is_at_cut and question.claim.numbers[0].metric and not entry.name:
        fields["title"] = _title(entry, question.dataset.evaluation, question.metrics)
    if (declared := question.claim.rule) and not hypothesis.has("other_rows"):
        fields["rows"] = OtherRows(declared).chosen(hypothesis, question)
    for cause in hypothesis.causes:
        fields |= cause.facts(hypothesis, question)
    return Match(
        **fields,
        values=tuple(value.number for value in values),
        bands=tuple(value.band for value in values),
        placeholder=hypothesis.is_placeholder,
        common=entry.common and hypothesis.is_plain,
        group=group,
    )


def matches(hypotheses: Sequence[Hypothesis], question: Question) -> tuple[Match, ...]:
    """In the same order; those with equal values share a group."""
    groups: dict[bytes, int] = {}
    return tuple(match(each, question, groups.setdefault(each.outcome, len(groups))) for each in hypotheses)
