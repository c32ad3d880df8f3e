"""The first screen's questions: does the gap matter, why is it there, and which number do we quote."""

from collections.abc import Iterator, Sequence

from whichauc.render import phrases
from whichauc.render.blocks import Answer
from whichauc.render.pages import quote
from whichauc.render.pages.audit import causes, findings, series
from whichauc.render.pages.audit.situation import Account, Kind, Situation, names
from whichauc.render.phrases import agreeing

# Each kind of cause in a few words, and then for one source and for several.
_REASONS: dict[Kind, tuple[str, str, str]] = {
    "mistake": ("A mistake", "has a mistake in its calculation", "have mistakes in their calculations"),
    "file": (
        "Perhaps this file",
        "makes up for what the warning above describes",
        "make up for what the warning above describes",
    ),
    "model": ("Another model", "shows the number of another model", "show the numbers of other models"),
    "metric": ("Another metric", "shows ROC AUC, a different grade", "show ROC AUC, a different grade"),
    "placeholder": ("No real value", "shows a stand-in for “undefined”", "show a stand-in for “undefined”"),
    "rows": (
        "Different cases",
        "does not cover the same cases as the saved predictions",
        "do not cover the same cases as the saved predictions",
    ),
    "round": (
        "Another training round",
        "shows the last round of training, but the saved model is from an earlier one",
        "show the last round of training, but the saved model is from an earlier one",
    ),
    "formula": ("Different formulas", "uses a different formula", "use different formulas"),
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
    "unsure": (
        "Not known yet",
        "has a possible explanation, but no proof",
        "have possible explanations, but no proof",
    ),
}


def all_three(situation: Situation) -> Iterator[Answer]:
    result = situation.result
    if result.on_probe:
        return
    if situation.accounts and situation.quote.is_given:
        yield _matters(situation)
        if any(
            each.kind != "right" and (each.distance or each.matters is None) for each in situation.accounts
        ):
            yield _why(situation)
        elif agreed := _differing_as_agreed(situation):
            yield _why_agreed(agreed)
    formula = "It is ROC AUC, as agreed." if result.headline.is_roc else ""
    if not result.headline_declared:
        formula = "It comes from the standard formula, which credits only results that the model reached."
    yield quote.answer(situation.quote, _on_which_rows(situation) or formula)


def _on_which_rows(situation: Situation) -> str | None:
    """A source that counts other rows may have the better reason, so its number is an alternative."""
    open_to_choice = [account for account in situation.of_kind("rows") if not account.source.declared]
    for account in open_to_choice:
        if account.matters and account.uses_target and len(account.readings) == 1:
            return (
                f"That is for all rows. If the rows of {account.name} are the ones meant, quote its number."
            )
    return "That is for all rows, by the standard formula." if open_to_choice else None


def _differing_as_agreed(situation: Situation) -> list[Account]:
    return [account for account in situation.accounts if account.differs_as_agreed]


def _matters(situation: Situation) -> Answer:
    question = "Does the gap matter?" if not situation.result.comparison else "Does the reporting gap matter?"
    accounts = situation.accounts
    if group := situation.of_kind("metric", "placeholder"):
        said = f"What {names(group)} {agreeing(group, 'shows', 'show')} is not PR AUC at all."
        if len(group) == 1 and group[0].furthest:
            said += f" {_widest(group[0], 'It')}"
        return Answer(question, said, "Yes")
    worst = max(
        accounts, key=lambda account: (account.matters is True, account.matters is None, account.distance)
    )
    if worst.matters is False and not worst.distance:
        if _differing_as_agreed(situation):
            return Answer(question, "Each figure is right by what was agreed for it.", "No, it is agreed")
        said = f"{agreeing(accounts, 'The', 'Every')} figure is the right number, as far as its digits go."
        return Answer(question, said, "No gap")
    if not worst.furthest:
        return Answer(question, f"There are no two numbers to compare for {worst.name}.", "Cannot tell")
    several = len(accounts) > 1 or len(worst.readings) > 1
    said = _widest(worst, "At worst, " * several + worst.name)
    if worst.matters is None:
        return Answer(question, f"{said} These rows cannot show whether that is a lot.", "Cannot tell")
    said += f" That gap is {_against_the_limit(worst)}."
    if not worst.matters and any(account.source.fails and account.source.declared for account in accounts):
        return Answer(question, f"{said} Still, it is not what was agreed.", "Small, but not allowed")
    return Answer(question, said, "Yes" if worst.matters else "No")


def _widest(account: Account, subject: str) -> str:
    """Both numbers, in the source's own unit."""
    reading = account.furthest
    assert reading
    shown, right = causes.displayed(reading), causes.right_number(reading)
    where = f" for {series.name_of(account, reading)}" if reading.label else ""
    if account.rows_are_open:
        return (
            f"{subject} shows {shown}{where}, against {right} {'in this file' if where else 'for all rows'}."
        )
    return f"{subject} shows {shown}{where} instead of {right}."


def _against_the_limit(account: Account) -> str:
    if (tolerance := account.result.tolerance) is not None:
        return f"{'beyond' if account.matters else 'within'} your tolerance of {tolerance:g}"
    reading = account.furthest
    noise = account.limit(reading) or 0
    # With enough digits not to look equal to the gap.
    digits = next((n for n in range(2, 6) if phrases.size(noise, n) != phrases.size(account.distance, n)), 2)
    size = phrases.size(noise, digits)
    if reading and "%" in reading.number.text:
        size = f"{phrases.size(100 * noise, digits)} points"
    there = " there" * bool(reading and reading.label)
    return f"{'larger than' if account.matters else 'within'} the margin of error{there}, {size}"


def _why_agreed(group: Sequence[Account]) -> Answer:
    rows = any(each.source.declared and each.source.declared.rows for each in group)
    own = "calculation" if rows else "formula"
    said = f"{names(group)} {agreeing(group, f'has its own agreed {own}', f'have their own agreed {own}s')}."
    return Answer("Why is it there?", said, f"Different {own}s")


def _why(situation: Situation) -> Answer:
    found = {kind: group for kind in _REASONS if (group := situation.of_kind(kind))}
    shorts = list(dict.fromkeys(_REASONS[kind][0] for kind in found))

    def who(group: Sequence[Account]) -> str:
        return "It" if len(situation.accounts) == 1 else names(group)

    said = [f"{who(group)} {agreeing(group, *_REASONS[kind][1:])}." for kind, group in found.items()][:3]
    if found.keys() == {"formula"}:
        target = found["formula"][0]
        said = [
            "PR AUC is the area under a curve, and tools measure that area in different ways. Here "
            f"{names(found['formula'])} {agreeing(found['formula'], 'does', 'do')} not use "
            f"{findings.formula_name(target)}."
        ]
    elif len(found) == 1 and (
        both := [each for each in situation.of_kind("rows", "round") if each.lead and not each.uses_target]
    ):
        said.append(f"{who(both)} also {agreeing(both, *_REASONS['formula'][1:])}.")
    if situation.result.same_model and found.keys() <= {"formula", "metric", "mistake"}:
        said.append("The calculations differ, not the model.")
    return Answer("Why is it there?", " ".join(said), shorts[0] if len(shorts) == 1 else "Several reasons")
