"""What to do about each source."""

import json
import shlex
from collections.abc import Iterator

from whichauc.model.findings import Request
from whichauc.render import phrases
from whichauc.render.blocks import Action
from whichauc.render.pages.audit import causes, findings, series
from whichauc.render.pages.audit.situation import Account, has_late_labels

_AGAIN = "whichauc audit ..."
# The rounding of a log that prints four decimals.
_LOGGED = 5e-5


def action(account: Account) -> Action:
    source, lead = account.source, account.lead
    if account.result.on_probe and lead and account.kind in ("right", "formula"):
        return Action(
            "Declare this formula when you audit your own predictions.", f"--expect {shlex.quote(lead.name)}"
        )
    step = _remedy(account)
    if account.kind == "right":
        return step
    if not account.is_measured and account.kind != "placeholder" and not account.quote.obstacle:
        return Action("Nothing yet: the predictions have to be checked first.")
    if source.within_tolerance:
        return Action(f"Within the tolerance, so this can wait. {step.text}", step.command)
    is_small = account.matters is False and account.distance
    if is_small and account.kind in ("formula", "unsure", "unknown") and not source.declared:
        return Action(f"Not urgent, as its gap is within the margin of error. {step.text}", step.command)
    return step


def _remedy(account: Account) -> Action:
    source, lead = account.source, account.lead
    switch = f"it to {findings.formula_name(account)} ({account.target.title})."
    then = f" It should then show {numbers}." if (numbers := findings.right_numbers(account)) else ""
    also = f" Also switch {switch}" * bool(lead and source.is_explained and not account.uses_target)
    if account.is_split:
        return Action(
            " ".join(dict.fromkeys(_for_stretches(account, switch))) or "Ask its owner what changed."
        )
    match account.kind:
        case "right":
            return Action("Nothing to do.")
        case "mistake" if lead and lead.slip_fix:
            return Action(f"Have its owner fix it.{then} For the engineer: {lead.slip_fix}")
        case "formula" | "mistake":
            return Action(f"Switch {switch}{then}")
        case "model":
            return Action(
                f"If it is meant to be about {account.other_model}, say so in audit.toml.",
                f"where = {{ model = {json.dumps(account.other_model, ensure_ascii=False)} }}",
            )
        case "file":
            return Action("Find out why this file repeats rows. Change this source only if they belong.")
        case "metric":
            return Action(f"Label it as ROC AUC, or switch {switch}")
        case "placeholder":
            return Action("Have it show “undefined” in place of that number.")
        case "late":
            return Action(
                f"Treat it as provisional, and work it out again once the labels have arrived.{also}"
            )
        case "rows" if source.declared:
            return Action(f"Have it count the agreed rows, or change the agreement.{also}")
        case "rows":
            return Action(
                f"Agree with its owner which rows should count. If it keeps these, name them beside "
                f"its number.{also}",
                f"{_AGAIN} --save-config audit.toml",
            )
        case "round" if account.training and account.training.overwritten:
            return Action("Several values share one step. Log each under a name or a step of its own.")
        case "round" if account.training:
            step, right = account.training.matching or 0, account.readings[0].right
            off = abs((account.at_round(step) or 0) - (right or 0)) > _LOGGED
            also = f" Also switch {switch}" * bool(off and (source.declared or account.matters))
            also = also or " Switching its formula can wait." * bool(off and lead and not account.uses_target)
            which = causes.step_name(account.training, step)
            return Action(f"Report {which}, not the last one.{also}", f"{_AGAIN} --step {step}")
    return _find_out(account)


def _for_stretches(account: Account, switch: str) -> Iterator[str]:
    for stretch in account.stretches[:3]:
        story, which = stretch.match, series.which(account, stretch.indices)
        if story and story.slip:
            yield f"Have its owner fix it. For the engineer: {story.slip_fix}"
        elif story and has_late_labels(story):
            yield f"Treat {which} as provisional until the labels have arrived."
        elif story and story.rows:
            yield "Agree with its owner which rows should count."
        if story and not story.slip and story.definition != account.target.definition:
            yield f"Switch {switch}"
    if rest := [at for at, each in enumerate(account.readings) if each.fits is False and not each.story]:
        yield f"Ask its owner what was different for {series.which(account, rest)}."


def _find_out(account: Account) -> Action:
    source = account.source
    if source.hints and source.hints.as_percentage:
        return Action("If it is a percentage, add the % sign and run the audit again.")
    if not account.is_measured:
        return Action("Nothing yet: the predictions have to be checked first.")
    ask = request(requests(account)[0], account)
    if account.kind == "unsure" or account.result.on_probe:
        return ask
    return Action(
        f"Check that it is about this very model, not another version or checkpoint. {ask.text}", ask.command
    )


def requests(account: Account) -> tuple[Request, ...]:
    """Results of the first release name none. Where the count fits and the value not, the rows differ."""
    source = account.source
    wanted = source.ask_for or (("digits",) if source.decimals_needed else ("export", "code"))
    if source.hints and source.hints.same_count:
        return "export", *(each for each in wanted if each != "export")
    return wanted


def request(wanted: Request, account: Account) -> Action:
    file, decimals = account.result.record.population.file, account.source.decimals_needed
    digits = phrases.count(decimals, "decimal") if decimals else "more decimals"
    text, command = {
        "row_count": (
            "Ask its owner how many rows it covers.",
            f"{_AGAIN} {shlex.quote(account.name + ':rows=N')}",
        ),
        "digits": (f"Ask its owner for the number with {digits}.", None),
        "series": ("Ask its owner for its numbers day by day.", f"{_AGAIN} --reported SERIES.csv"),
        "export": (
            "Ask its owner for the rows that it covers.",
            f"whichauc diff {shlex.quote(file) if '.' in file else 'OURS.csv'} THEIRS.csv",
        ),
        "code": ("Ask its owner for the code or query behind it.", "whichauc identify FILE.py:FUNCTION"),
        "probe": (
            "Run it on the probe, a small test file that tells the formulas apart.",
            "whichauc probe --out probe.csv",
        ),
        "probe_segments": (
            "Run it on each of the three parts of a longer probe.",
            "whichauc probe --parts --out probe.csv",
        ),
        "other_days": (
            "Add the predictions of the days that were not judged, or export only this file's days.",
            None,
        ),
        "every_round": (
            "Ask its owner for a log of every round: the saved model's may be one that this log skips.",
            f"{_AGAIN} --reported LOG",
        ),
        "history": ("Ask its owner for the training log.", f"{_AGAIN} --reported LOG"),
    }[wanted]
    return Action(text, command)
