"""The waterfall from one file's number to the other's: each step in plain words, with who should do what."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from whichauc.model.diff import Correction, DiffResult, DiffStep, Export, Which
from whichauc.model.findings import Source
from whichauc.render import phrases
from whichauc.render.phrases import signed
from whichauc.text import counted, read_toml

_ALIKE = {
    **dict.fromkeys(("truncated", "digits", "precision", "clipped"), "rounded"),
    "shuffled": "shifted",
    "reversed": "complement",
    "irregular": "other_model",
    "slight": "other_model",
}
_KINDS = read_toml("render/pages/diff/steps.toml")
_TEXTS = "what", "short", "reason", "action"


@dataclass(frozen=True)
class StepView:
    effect: float | None
    what: str
    detail: str
    # For the first screen: in two words, and as what follows "because".
    short: str
    reason: str
    action: str
    # False where luck alone could make the effect.
    is_sure: bool = True
    # The side that a usual fault puts wrong, and a sentence with its value without that fault.
    faulty: Which | None = None
    corrected: str = ""


def view_of(step: DiffStep, result: DiffResult) -> StepView:
    view = _of_samples(step, result) if result.model_change else _of_matched_rows(step, result)
    return _with_correction(view, step, step.correction, result) if step.correction else view


def _of_samples(step: DiffStep, result: DiffResult) -> StepView:
    is_sure = result.model_change != "cannot_tell" if step.kind == "ranking" else step.is_beyond_luck
    span = (
        "too few cases for a range"
        if step.low is None
        else f"range {signed(step.low)} to {signed(step.high)}"
    )
    said = span if is_sure or step.is_beyond_luck or step.low is None else f"{span}: no change shown"
    kind = step.kind if step.kind != "ranking" else result.model_change if is_sure else "same"
    blanks = {
        "first": result.first.name,
        "second": result.second.name,
        "rows": counted(step.rows, "row"),
        "pattern": step.pattern,
        "place": place(step),
        "there": f", for cases {step.pattern}" if step.pattern else "",
        "subject": (step.pattern or "").rpartition(":")[0],
    }
    words = _KINDS["unpaired"].get(kind, {})
    what, short, reason, action = (words.get(name, "").format_map(blanks) for name in _TEXTS)
    return StepView(step.effect, what, said, short, reason, action, is_sure)


def place(step: DiffStep) -> str:
    """Where the ranking changed. If the whole shows no change, only that segment does."""
    if not step.pattern:
        return ""
    return f", mainly for cases {step.pattern}" if step.is_beyond_luck else f" for cases {step.pattern}"


def _with_correction(view: StepView, step: DiffStep, correction: Correction, result: DiffResult) -> StepView:
    blanks = {
        "faulty": getattr(result, correction.side).name,
        "share": f"{correction.amount:.{0 if correction.amount > 0.095 else 2}%}",
        "factor": f"{1 / correction.amount:.3g}",
        "days": "day" if correction.amount == 1 else f"{correction.amount:g} days",
        "value": phrases.value(correction.value, 4),
    }
    words = {name: text.format_map(blanks) for name, text in _KINDS["corrections"][correction.cause].items()}
    if correction.is_certain:
        view = replace(view, **{name: words[name] for name in _TEXTS})
    elif correction.cause == "late_labels":
        view = replace(view, what=words["as_if"], short=words["short"], reason=words["as_if"])
        view = replace(view, action=words["perhaps"])
    else:  # positives may really be rarer
        detail = f"{view.detail}. That is {words['as_if']}; if so, {words['gives']}"
        return replace(view, detail=detail, action=words["perhaps"])
    behind = view.detail if result.model_change else f"{_of_matched_rows(step, result).what}: {view.detail}"
    return replace(
        view,
        detail=f"{behind}; {words['gives']}",
        is_sure=True,
        faulty=correction.side,
        corrected=f"{view.what}; {words['gives']}",
    )


def _of_matched_rows(step: DiffStep, result: DiffResult) -> StepView:
    words, first, second = _KINDS[step.kind], result.first.name, result.second.name
    main = max(step.changes, key=lambda each: (not each.everywhere, each.rows), default=None)
    action = words.get("actions", {}).get(main and _ALIKE.get(main.how, main.how), words["action"])
    blanks = {
        "first": first,
        "second": second,
        "rows": counted(step.rows, "row"),
        "cells": counted(step.rows, step.kind.removesuffix("s")),
        "where": {0: second, step.rows: first}.get(step.rows_in_first or 0, "the two files"),
        "mostly": first if 2 * (step.rows_in_first or 0) > step.rows else second,
        "altered": first if main and main.side == "first" else second,
    }
    texts = words["what"], words["short"], words["reason"], action
    what, short, reason, action = (text.format_map(blanks) for text in texts)
    return StepView(step.effect, what, detail(step), short, reason, action)


def waterfall(result: DiffResult) -> list[StepView]:
    found = [
        view_of(step, result)
        for step in result.steps
        if step.pattern or step.kind not in ("prevalence", "mix")
    ]
    first, second = result.first.value, result.second.value
    if (
        not (result.matched_by or found)
        and first is not None
        and second is not None
        and abs(second - first) > 1e-12
    ):
        action = "Whoever exports the files: add an id for each case, and run this again with --key."
        reason = "the files differ, and without a key we cannot tell in which rows"
        found.append(
            StepView(
                second - first, "the rows differ", "no key matches them", "Not known yet", reason, action
            )
        )
    return [*_calculation(result.first), *found, *_calculation(result.second)]


def detail(step: DiffStep) -> str:
    """The pattern, and the changes that it leaves out."""
    if step.kind == "order":
        return "this calculation breaks ties by the rows' order"
    if step.kind == "labels" and step.pattern and len(step.changes) == 1:
        return step.pattern
    untold = [each for each in step.changes if not (each.patterns or each.everywhere)]
    said = [(f"{each.rows:,} " if len(step.changes) > 1 else "") + each.description for each in untold]
    return "; ".join(
        [step.pattern, *said] if step.pattern else [*said, "no pattern" + (" in which rows" if said else "")]
    )


def _calculation(side: Export) -> Iterator[StepView]:
    source, shown = side.source, f"the number shown for {side.name}"
    for step in side.walk if source else ():
        assert source
        if not (source.is_explained or (source.matches and source.is_told)):
            yield StepView(
                step.delta,
                "not explained",
                f"nothing that we can back gives {source.numbers[0].text} from {side.name}",
                "Not known yet",
                f"{shown} does not follow from that file",
                f"Whoever shows {source.numbers[0].text}: check that it came from {side.name}, "
                "and give it with more decimals, or its code.",
            )
            continue
        lead, maybe = source.matches[0], ("probably " if not source.is_explained else "")
        fix = lead.slip_fix or f"use {'all the rows of its file' if lead.rows else 'the agreed formula'}."
        short, how = (
            ("Other rows", "on other rows")
            if lead.rows
            else ("A mistake", "wrongly")
            if lead.slip
            else ("Another formula", "with another formula")
        )
        yield StepView(
            step.delta,
            f"{maybe}how {side.name}'s number is calculated",
            step.change,
            short,
            f"{shown} is {maybe}calculated {how}",
            f"Whoever shows {source.numbers[0].text}: " + fix[0].lower() + fix[1:],
        )


def story(source: Source) -> str:
    """What gives a displayed number, for engineers."""
    if source.verdict == "agrees":
        return "equals the file's value in every digit shown"
    if not (source.matches and (source.is_explained or source.is_told)):
        return "nothing that we can back gives it"
    lead = source.matches[0]
    told = ", ".join(
        filter(None, (lead.title, lead.slip, f"on {lead.rows.description}" if lead.rows else None))
    )
    doubt = "" if source.chance is None else f" (chance of another cause: {phrases.chance(source.chance)})"
    return told + doubt
