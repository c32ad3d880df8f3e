"""What every page says about the rows that it read."""

from collections.abc import Iterator, Sequence
from typing import Any

from whichauc.model.definition import Definition
from whichauc.model.metrics import PR_AUC, metric_title
from whichauc.model.record import Record
from whichauc.render import phrases
from whichauc.render.blocks import Alarm, Block, Facts, Page, PageOnly, Paragraph, Section
from whichauc.render.phrases import percent
from whichauc.text import counted


def _subject(record: Record) -> str:
    data = record.population
    return data.file + (f", where {phrases.rows(data.filters)}" if data.filters else "")


def version(record: Record) -> str:
    return record.versions.get("whichauc", "")


def context(record: Record, scores: Sequence[str] = ()) -> list[str]:
    """`scores` are the models' columns, when there are several."""
    data = record.population
    size = f"{counted(data.rows, 'row')}, {counted(len(data.classes), 'class', 'classes')} ({data.shape})"
    if data.shape == "binary":
        size = (
            f"{counted(data.rows, 'row')}, {counted(data.positives, 'positive')} ({percent(data.prevalence)})"
        )
        if record.distinct_scores and not scores:
            size += f", {counted(record.distinct_scores, 'distinct score')}"
    roles = data.model_dump(include={"label", "score", "weight", "fold", "group", "positive"})
    roles["score"] = phrases.listed(scores) or data.score
    used = [f"{role}={name}" for role, name in roles.items() if name is not None]
    used += ["lower is positive"] if data.lower_is_positive else []
    used += [f"where {phrases.rows(data.filters)}"] if data.filters else []
    unchecked = (
        [f"Whether the ids in “{data.unchecked_ids}” repeat was not checked."] if data.unchecked_ids else []
    )
    return ["  ".join([f"{size}.", *used]), *data.notes, *unchecked]


def direction(record: Record, option: str = "--") -> list[Alarm]:
    """For pages that quote no number, and so do not withhold one."""
    text = (
        "These scores do worse than guessing: are they read the wrong way round? "
        f"If so, change {option}positive or {option}lower-is-positive."
    )
    return [Alarm("scores beat guessing", text)] if record.backwards else []


def alarms(record: Record) -> list[Alarm]:
    data = record.population
    found = [
        Alarm(
            f"scikit-learn agrees on {check.name}",
            f"Do not use this report: scikit-learn disagrees with its arithmetic. For {check.name} it gives "
            f"{check.theirs!r}, not {check.ours!r}.",
            fails=True,
        )
        for check in record.cross_checks
        if not check.agrees
    ]
    if data.pooled_models:
        text = f"The column “{data.pooled_models}” names several models, and their rows are mixed here."
        found.append(Alarm("one model", f"{text} Choose one with --where {data.pooled_models}=NAME."))
    if repeated := data.repeated_ids:
        text = (
            f"{counted(repeated.rows, 'row repeats', 'rows repeat')} an id in the column "
            f"“{repeated.column}”, so some cases may be counted more than once."
        )
        cause = " A join does that when it finds several rows for a case." if data.database else ""
        found.append(Alarm("each case once", text + cause))
    return found


def cross_check_failed(record: Record) -> bool:
    return not all(check.agrees for check in record.cross_checks)


def positives_are(record: Record) -> str:
    data = record.population
    if data.shape != "binary":
        return "the cases of each class in turn"
    return f"the rows where “{data.label}” is {data.positive}"


_RANKS = "grades how well a model puts the cases you want to find at the top of its list"
_MEANINGS = {
    **dict.fromkeys((PR_AUC, "roc_auc", "gini"), _RANKS),
    "precision": "is the share of the flagged cases that are ones you want to find",
    "recall": "is the share that the model flags of the cases you want to find",
    "f1": "is high when the model flags most of the cases you want to find, and few others",
    "accuracy": "is the share that the model gets right of all cases: those you want to find, and the rest",
    "lift": "says how many times as common the cases you want to find are among the flagged as among all",
    "precision@": "is the share of each list's top {k} that are cases you want to find",
    "recall@": "is the share in each list's top {k} of the cases you want to find",
    "map@": "grades how near the start of each list's top {k} come the cases you want to find",
}


def meaning(
    record: Record, metric: str = PR_AUC, guessing: str | None = None, margin: bool = False
) -> PageOnly:
    """The terms that the first screen cannot do without."""
    which = f"Those cases, the positives, are {positives_are(record)}."
    if record.population.shape != "binary":
        which = "Here each class takes its turn as the one to find, and the results are combined."
    name, _, k = metric.partition("@")
    what = _MEANINGS[name + "@" * bool(k)].format(k=k)
    ends = [
        *([] if name == "lift" else ["a perfect model gets 1"]),
        *([f"guessing gets {guessing}"] if guessing else []),
    ]
    text = f"{phrases.capital(metric_title(metric))} {what}. {which}"
    text += f" {phrases.sentence(', and '.join(ends))}" if ends else ""
    text += (
        " The margin of error is how far luck in the choice of test cases can move the number."
        if margin
        else ""
    )
    return PageOnly([Paragraph(text, quiet=True)])


def sections(record: Record, more: Sequence[tuple[str, str]] = ()) -> Iterator[Section]:
    yield Section("details", "The record: what it takes to reproduce this", _record(record, more))


def _record(record: Record, more: Sequence[tuple[str, str]]) -> Iterator[Block]:
    yield Facts([*facts(record).pairs, *more])
    if Definition.parse(record.definition).metric != PR_AUC:
        return
    yield Paragraph(
        "PR AUC summarises a ranking: it says nothing about calibration, that is, whether a score of 0.8 "
        "means an 80% chance.",
        quiet=True,
    )


def facts(record: Record) -> Facts:
    data, theirs = record.population, f"scikit-learn {record.versions.get('scikit-learn', '')}".strip()
    several = data.shape != "binary"
    rows = {
        "Predictions": data.file,
        "Database": data.database,
        "Models' files": ", ".join(f"{model}: {file}" for model, file in data.model_files.items()),
        "SHA-256": data.sha256,
        "Labels file": data.labels_file,
        "Its SHA-256": data.labels_sha256,
        "Filter": phrases.rows(data.filters),
        "Rows": f"{data.rows:,}" + (f"; {data.dropped:,} dropped for missing values" if data.dropped else ""),
        "Positives": f"{data.positives:,}" + (", summed over the classes" if several else ""),
        "Prevalence": percent(data.prevalence) + (", the mean over the classes" if several else ""),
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
        "Versions": ", ".join(f"{name} {number}" for name, number in record.versions.items()),
        "Cross-check": not record.cross_checks and "was not run against scikit-learn for this result",
    }
    for check in record.cross_checks:
        outcome = "agrees" if check.agrees else "DISAGREES"
        rows[f"Cross-check: {check.name}"] = (
            f"{check.ours:.12f} here; {theirs} recomputed {check.theirs:.12f}, and {outcome}"
        )
    return Facts([(name, str(text)) for name, text in rows.items() if text])


def page(
    record: Record, kind: str, warnings: Sequence[Alarm], models: Sequence[str] = (), **parts: Any
) -> Page:
    """About one file. `warnings` follow those of the file itself; `models` name several columns of scores."""
    return Page(
        kind,
        _subject(record),
        alarms=[*alarms(record), *warnings],
        context=context(record, models),
        version=version(record),
        **parts,
    )
