"""The first screen's questions: does the gap matter, why is it there, and which number do we quote."""

from collections.abc import Iterator

from whichauc.render import phrases
from whichauc.render.blocks import Answer
from whichauc.render.pages import quote
from whichauc.render.pages.audit.situation import Account, Kind, Situation, names
from whichauc.render.phrases import agreeing

# Each kind of cause in a few words, and then for one source and for several.
_REASONS: dict[Kind, tuple[str, str, str]] = {
    "mistake": (
        "A mistake",
        "goes wrong in how it works out its number",
        "go wrong in how they work out their numbers",
    ),
    "metric": ("Another metric", "shows ROC AUC, not PR AUC", "show ROC AUC, not PR AUC"),
    "placeholder": ("No real value", "shows a stand-in for “undefined”", "show a stand-in for “undefined”"),
    "rows": (
        "Different rows",
        "does not grade the same cases as this file",
        "do not grade the same cases as this file",
    ),
    "round": (
        "Another training round",
        "ends on a later round of training than the saved model",
        "end on a later round of training than the saved model",
    ),
    "formula": (
        "Different formulas",
        "does not use the formula that we quote",
        "do not use the formula that we quote",
    ),
    "late": (
        "Late labels",
        "does not wait for each case's true outcome, its label",
        "do not wait for each case's true outcome, its label",
    ),
    "changes": (
        "A change of method",
        "works out some numbers differently",
        "work out some numbers differently",
    ),
    "partly": (
        "Partly known",
        "has some numbers that nothing explains",
        "have some numbers that nothing explains",
    ),
    "unknown": ("Not known yet", "has no explanation so far", "have no explanation so far"),
    "unsure": ("Not known yet", "shows too little to be sure", "show too little to be sure"),
}


def all_three(situation: Situation) -> Iterator[Answer]:
    result = situation.result
    if result.on_probe:
        return
    if situation.accounts and situation.quote.is_given:
        yield _matters(situation)
        if len(situation.of_kind("right")) < len(situation.accounts):
            yield _why(situation)
    formula = "It is ROC AUC, as agreed." if result.headline.is_roc else ""
    if not result.headline_declared:
        formula = "It uses the standard formula, which counts only what the model really achieves."
    yield quote.answer(situation.quote, _on_which_rows(situation) or formula)


def _on_which_rows(situation: Situation) -> str | None:
    """A source that counts other rows may have the better reason, so its number is an alternative."""
    open_to_choice = [account for account in situation.of_kind("rows") if not account.source.declared]
    for account in open_to_choice:
        if account.matters and account.uses_target and len(account.readings) == 1:
            return (
                f"That is for all rows in this file. If the rows of {account.name} are the ones meant, "
                "quote its number."
            )
    return "That is for all rows in this file, by the standard formula." if open_to_choice else None


def _matters(situation: Situation) -> Answer:
    question = "Does the gap matter?" if not situation.result.comparison else "Does the reporting gap matter?"
    accounts, tolerance, noise = situation.accounts, situation.result.tolerance, situation.quote.noise
    if group := situation.of_kind("metric", "placeholder"):
        return Answer(
            question, f"What {names(group)} {agreeing(group, 'shows', 'show')} is not PR AUC at all.", "Yes"
        )
    worst = max(
        accounts, key=lambda account: (account.matters is True, account.matters is None, account.distance)
    )
    if worst.matters is False and not worst.distance:
        return Answer(
            question,
            f"{agreeing(accounts, 'The', 'Every')} figure is the right number, as far as its digits go.",
            "No gap",
        )
    if worst.matters is None and not worst.distance:
        return Answer(question, f"There are no two numbers to compare for {worst.name}.", "Cannot tell")
    said = _widest(worst, len(accounts) > 1)
    if worst.matters is None:
        return Answer(question, f"{said} These rows cannot show whether that is a lot.", "Cannot tell")
    if tolerance is not None:
        said += f" That is {'beyond' if worst.matters else 'within'} your tolerance of {tolerance:g}."
    elif noise:
        luck = _apart(noise, worst.distance)
        size = "more" if worst.matters else "less"
        said += f" That is {size} than the {luck} that luck in picking the test cases can add or take away."
    if not worst.matters and any(account.source.fails and account.source.declared for account in accounts):
        return Answer(question, f"{said} Still, it is not what was agreed.", "Small, but not allowed")
    return Answer(question, said, "Yes" if worst.matters else "No")


def _apart(number: float, other: float) -> str:
    """With enough digits not to look equal to the other."""
    digits = next(
        (count for count in range(2, 6) if phrases.size(number, count) != phrases.size(other, count)), 2
    )
    return phrases.size(number, digits)


def _widest(account: Account, of_several: bool) -> str:
    reading = account.furthest
    gap = (reading.gap or 0) if reading else 0
    size = _apart(abs(gap), account.result.tolerance or account.noise or 0)
    where = f" for {reading.label}" if reading and reading.label else ""
    lead = "At worst, " if of_several or len(account.readings) > 1 else ""
    right = "this file's number" if account.kind == "rows" else "the right number"
    return f"{lead}{account.name} is {size} {'above' if gap > 0 else 'below'} {right}{where}."


def _why(situation: Situation) -> Answer:
    found = {kind: group for kind in _REASONS if (group := situation.of_kind(kind))}
    shorts = list(dict.fromkeys(_REASONS[kind][0] for kind in found))
    said = [f"{names(group)} {agreeing(group, *_REASONS[kind][1:])}." for kind, group in found.items()][:3]
    if situation.result.same_model and found.keys() <= {"formula", "metric", "mistake"}:
        said.append("The calculations differ, not the model.")
    if found.keys() == {"formula"}:
        said.insert(0, "PR AUC is the area under a curve, and tools measure it in different ways.")
    return Answer(
        "Why is it there?", " ".join(said).strip(), shorts[0] if len(shorts) == 1 else "Several reasons"
    )
