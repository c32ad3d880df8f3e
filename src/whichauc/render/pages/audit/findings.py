"""A source's row on the first screen, in words for a reader without statistics."""

from whichauc.model.findings import Match
from whichauc.render import phrases
from whichauc.render.blocks import Action, Finding, Tone
from whichauc.render.pages import formulas
from whichauc.render.pages.audit import causes, series
from whichauc.render.pages.audit.notes import notes
from whichauc.render.pages.audit.situation import Account, Kind, has_late_labels
from whichauc.render.phrases import listed

_BADGES: dict[Kind, tuple[Tone, str]] = {
    "right": ("good", "Right"),
    "formula": ("neutral", "Other formula"),
    "rows": ("neutral", "Other cases"),
    "round": ("neutral", "Other round"),
    "mistake": ("bad", "Mistake"),
    "file": ("unsure", "Check the file"),
    "model": ("unsure", "Other model"),
    "metric": ("unsure", "Another metric"),
    "placeholder": ("unsure", "Placeholder"),
    "late": ("neutral", "Late labels"),
    "changes": ("bad", "Changes method"),
    "partly": ("bad", "Partly explained"),
    "unknown": ("bad", "Unexplained"),
    "unsure": ("unsure", "Not settled"),
}


def finding(account: Account, action: Action) -> Finding:
    source = account.source
    tone, label = _BADGES[account.kind]
    if source.verdict == "contradicted" and account.kind in ("formula", "rows", "late", "round", "unsure"):
        tone, label = "bad", "Not as agreed"
    elif account.kind == "right":
        label = {"confirmed": "As agreed", "agrees": "Agrees"}.get(source.verdict, label)
    if tone == "bad" and account.kind != "mistake" and not source.fails:
        tone = "unsure"
    told = account.kind not in ("right", "placeholder") and not account.is_split
    return Finding(
        account.name,
        causes.each_shown(account),
        "changed"
        if account.kind == "changes" and source.verdict == "unexplained"
        else causes.verdict(source),
        causes.cause(account),
        tone,
        label,
        " ".join(filter(None, (_plain(account), _in_this_file(account)))),
        action,
        list(notes(account)),
        causes.sure(account) if told else None,
    )


def formula_name(account: Account) -> str:
    agreed = account.source.declared or account.result.headline_declared
    return "the agreed formula" if agreed else "the standard formula"


def _in_plain_words(match: Match, account: Account) -> str:
    """A story as a noun."""
    if match.slip:
        return f"a mistake ({match.slip})"
    formula = formula_name(account)
    if match.definition != account.target.definition and not (match is account.lead and account.uses_target):
        formula = f"a formula that {formulas.contrast(match, account.target)}"
    if has_late_labels(match) and account.is_split:
        return f"{formula} with labels that had not arrived"
    return f"{formula} on {match.rows.description}" if match.rows else formula


def _plain(account: Account) -> str:
    source, lead, kind = account.source, account.lead, account.kind
    if account.is_split:
        return phrases.sentence(series.stretches(account, lambda match: _in_plain_words(match, account)))
    if source.verdict == "agrees":
        return "It equals the right number in every digit that it shows."
    if kind == "round" and account.training and account.training.matching is not None:
        matching = causes.round_name(account.training, account.training.matching).removesuffix(",")
        how = (
            f" The log also uses {_in_plain_words(lead, account)}."
            if lead and not account.uses_target
            else ""
        )
        return f"The saved predictions come from {matching}.{how}"
    if not lead or not source.is_explained:
        return _doubt(account)
    if kind == "mistake":
        return lead.slip_explanation or "Its formula cannot tell these scores apart."
    if kind == "model":
        return f"It is the right number for {account.other_model}, but was not given as that model's."
    if kind == "file":
        if account.quote.signal == "backwards":
            return "It reads the labels or the scores the other way round, and may well be right."
        return "It counts identical rows once. If this file repeats cases by accident, that is right."
    if account.differs_as_agreed:
        if lead.rows:
            return f"It covers {lead.rows.description}, as agreed for it."
        return f"It uses its own agreed formula, which {formulas.contrast(lead, account.result.headline)}."
    if kind == "placeholder":
        return "No value exists on these rows, and it prints a stand-in number."
    if kind == "metric":
        return "It is ROC AUC, a different grade on which guessing already gets 0.5."
    if lead.rows:
        share = f": {causes.share_of_rows(lead, account)}" * (len(source.numbers) == 1)
        also = f" It also uses a formula that {formulas.contrast(lead, account.target)}."
        return f"It covers {lead.rows.description}{share}." + also * (not account.uses_target)
    if kind == "right" and not any(
        each.definition == account.target.definition for each in source.matches if each.group == lead.group
    ):
        return f"It shows what {formula_name(account)} gives, as far as its digits go."
    tool = f", as {source.tools[0]} does" if source.tools and source.tools[0][0].isupper() else ""
    return f"It uses {_in_plain_words(lead, account)}{tool * (kind == 'formula')}."


def _doubt(account: Account) -> str:
    guess = account.lead or next(iter(account.usual_fits), None)
    if guess:
        return f"It fits {_in_plain_words(guess, account)}, but that could be a coincidence."
    if account.source.matches:
        return "Nothing explains it better than a coincidence would."
    return "No known formula, mistake or choice of rows was found to give it."


def right_numbers(account: Account) -> str | None:
    """What it would show, in its own unit; None where that is too long to say, or cannot be relied on."""
    readings = account.readings
    if len(readings) > 3 or not account.furthest or not account.is_measured:
        return None
    return listed(
        [
            causes.right_number(each) + f" for {each.label}" * bool(each.label)
            for each in readings
            if each.right is not None
        ]
    )


def _in_this_file(account: Account) -> str | None:
    numbers = right_numbers(account)
    if numbers and account.rows_are_open and not any(each.label for each in account.readings):
        return f"The number for all rows is {numbers}."
    if numbers and account.kind in ("rows", "late", "unsure", "unknown"):
        return f"The saved predictions give {numbers}."
    return None
