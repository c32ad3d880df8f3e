"""Charts along one axis: the number line, the walk between two figures, models and classes."""

from collections.abc import Iterator, Mapping, Sequence

from whichauc.model.definition import Definition
from whichauc.model.findings import Gap, Match, ValueEntry
from whichauc.model.metrics import metric_title
from whichauc.model.results import AuditResult
from whichauc.model.review import Comparison, PartValue
from whichauc.render import phrases
from whichauc.render.charts.shapes import Row, Scale, decimals_apart
from whichauc.text import counted

MOST_ROWS = 12
_LANDMARKS = ("step", "trapezoid", "integral", "envelope")


def _is_landmark(entry: ValueEntry, headline: Definition) -> bool:
    """A well-known area rule, with the headline's weights and averaging."""
    own = Definition.parse(entry.definition)
    same = (own.weights, own.folds, own.average) == (headline.weights, headline.folds, headline.average)
    return entry.main and same and own.area in _LANDMARKS and own.start != "none"


def _recomputed(entries: Sequence[ValueEntry], quoted: ValueEntry | None = None) -> list[Row]:
    """Definitions that are equal on these rows share a row, named after the first."""
    equal: dict[float, list[ValueEntry]] = {}
    for entry in entries:
        if entry.value is not None and not entry.placeholder:
            equal.setdefault(round(entry.value, 9), []).append(entry)
    places, rows = decimals_apart(equal), []
    for number, group in sorted(equal.items(), reverse=True):
        title, *twins = dict.fromkeys(entry.title for entry in group)
        notes = ["The number to quote."] if group[0] is quoted else []
        notes += (
            [f"Here equal to {phrases.listed(twins, 3, '; ' if len(twins) > 2 else ', ')}."] if twins else []
        )
        rows.append(
            Row(
                title,
                number,
                phrases.value(number, places),
                " ".join(notes),
                span=group[0].band,
                marker="dot" if group[0] is quoted or not quoted else "hollow",
                heading="Recomputed from the predictions" if quoted else None,
            )
        )
    return rows


def _reported(result: AuditResult) -> Iterator[Row]:
    """A number for some of the rows does not belong on the axis of all of them."""
    for source in result.sources:
        same = (number for number in source.numbers if number.metric == result.headline.metric)
        whole = next((number for number in same if not number.where and not number.at), None)
        if whole and whole.value is not None:
            text = whole.text if len(whole.text) <= 10 else phrases.value(whole.value)
            training = source.training
            if not training or len(training.steps) == 1:
                yield Row(source.name, whole.value, text, marker="diamond", heading="Reported")
                continue
            for step in dict.fromkeys([training.shown, training.judged]):
                if (logged := training.value_at(step)) is not None:
                    name = f"{source.name}, {phrases.step_name(training, step)}"
                    yield Row(name, logged, phrases.value(logged, 5), marker="diamond", heading="Reported")


def number_line(result: AuditResult, leads: Sequence[Match]) -> Scale:
    headline, span = result.headline, result.uncertainty.interval
    used = {match.definition for match in leads if not match.slip}
    parsed = Definition.parse(headline.definition)
    entries = [entry for entry in result.values if entry.definition in used or _is_landmark(entry, parsed)]
    reported = sorted(_reported(result), key=lambda row: -row.value)
    about = "The dashed line is the number to quote."
    if span and span.high - span.low > 1e-9:
        low, high = (phrases.value(end, result.uncertainty.decimals) for end in (span.low, span.high))
        about += (
            f" The band, {low} to {high}, is how far it could plausibly move with another sample of cases."
        )
    if any(number.where or number.at for source in result.sources for number in source.numbers):
        about += " Figures that cover only some of the rows are left out."
    if len(reported) > MOST_ROWS:
        about += f" Shown: the highest and the lowest of {len(reported):,} reported figures."
        reported = [*reported[: MOST_ROWS // 2], *reported[-MOST_ROWS // 2 :]]
    return Scale(
        "number-line",
        "Reported and recomputed figures" if reported else "The figure by each calculation",
        about,
        [*reported, *_recomputed([headline, *entries], headline)],
        (span.low, span.high) if span else None,
        headline.value,
    )


def definitions(entries: Sequence[ValueEntry], metric: str) -> Scale:
    rows = _recomputed([entry for entry in entries if entry.main and entry.metric == metric])
    return Scale(
        "number-line",
        f"{phrases.capital(metric_title(metric))} by each main definition",
        "All come from the same predictions.",
        rows,
    )


def walk(gap: Gap, number: int, about: str, notes: Mapping[str, str]) -> Scale:
    """`notes` are by the sources' names."""
    places = decimals_apart([gap.start, *(step.value for step in gap.steps)])
    rows = [
        Row(gap.source, gap.start, phrases.value(gap.start, places), notes.get(gap.source), marker="diamond")
    ]
    for step in gap.steps:
        delta = round(step.value, places) - round(rows[-1].value, places)  # so that the column adds up
        label = phrases.sentence(step.change).removesuffix(".")
        rows.append(Row(label, step.value, phrases.signed(delta, places), step.cause, start=rows[-1].value))
    rows.append(
        Row(gap.target, gap.end, phrases.value(gap.end, places), notes.get(gap.target), marker="diamond")
    )
    title = f"From {gap.source} to {gap.target}" + (
        ", if the unsettled fit is right" if gap.tentative else ""
    )
    return Scale(f"walk-{number}", title, about, rows)


def differences(comparison: Comparison) -> Scale:
    ranked = sorted(
        comparison.differences, key=lambda found: (found.verdict != "better", -(found.value or 0))
    )
    rows = []
    for found in ranked[:MOST_ROWS]:
        if found.value is None:
            continue
        note = phrases.sentence(
            found.verdict.replace("_", " ") + (": only ties differ" if found.only_ties else "")
        )
        span = None
        if found.low is not None and found.high is not None and not comparison.reason:
            span = (found.low, found.high)
            note += f" Plausibly {phrases.signed(found.low, 3)} to {phrases.signed(found.high, 3)}."
        decided = found.verdict != "cannot_tell"
        text = phrases.signed(found.value, 3)
        rows.append(Row(found.name, found.value, text, note, span, marker="dot" if decided else "hollow"))
    about = "Right of the dashed line is better. A bar that crosses the line could be luck."
    if len(ranked) > MOST_ROWS:
        about += f" Shown: the leading {MOST_ROWS} of {len(ranked)} candidates."
    return Scale("differences", f"Difference from {comparison.champion}", about, rows, line=0.0)


def classes(parts: Sequence[PartValue]) -> Scale:
    rows = [
        Row(
            f"Class {part.name}",
            part.value,
            phrases.value(part.value, 3),
            counted(part.positives, "positive"),
        )
        for part in parts
        if part.value is not None
    ]
    about = "Each class against all the others, weakest first."
    if len(rows) > MOST_ROWS:
        about += f" Shown: {MOST_ROWS} of {len(rows):,}."
    if empty := [part.name for part in parts if part.value is None]:
        about += f" It is undefined for {'class' if len(empty) == 1 else 'classes'} {phrases.listed(empty)}."
    return Scale(
        "classes", "The figure for each class", about, sorted(rows, key=lambda row: row.value)[:MOST_ROWS]
    )
