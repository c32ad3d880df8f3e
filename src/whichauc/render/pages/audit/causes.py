"""What gives a source's numbers: once for engineers, and once in plain words."""

from collections.abc import Iterator

from whichauc.model.findings import FigureBeside, Match, Source, Training
from whichauc.render import phrases
from whichauc.render.blocks import Action, Finding, Tone
from whichauc.render.pages import formulas
from whichauc.render.pages.audit import series
from whichauc.render.pages.audit.situation import Account, Kind, has_late_labels
from whichauc.render.phrases import listed

_BADGES: dict[Kind, tuple[Tone, str]] = {
    "right": ("good", "Right"),
    "formula": ("neutral", "Other formula"),
    "rows": ("neutral", "Other rows"),
    "round": ("neutral", "Other round"),
    "mistake": ("bad", "Mistake"),
    "metric": ("unsure", "Another metric"),
    "placeholder": ("unsure", "Placeholder"),
    "late": ("neutral", "Late labels"),
    "changes": ("bad", "Changes method"),
    "partly": ("bad", "Partly explained"),
    "unknown": ("bad", "Unexplained"),
    "unsure": ("unsure", "Not settled"),
}
_LIKELY = 0.2
_FIGURES = {"prevalence": "share of positives", "roc_auc": "ROC AUC", "f1": "F1", "log_loss": "log loss"}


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
        _each_shown(account),
        verdict(source),
        cause(account),
        tone,
        label,
        " ".join(filter(None, (_plain(account), _in_this_file(account)))),
        action,
        list(notes(account)),
        _sure(account) if told else None,
    )


def _sure(account: Account) -> str | None:
    """Not for a fit that is mentioned only because it is a usual one."""
    chance = account.source.chance
    return phrases.sure(chance) if account.lead and chance is not None and chance <= _LIKELY else None


def _each_shown(account: Account) -> list[str]:
    if training := account.training:
        step = training.last if account.kind == "round" else training.judged
        return [f"{phrases.value(account.at_round(step), 5)} (round {step:,})"]
    if len(account.readings) > 3:
        return [f"{len(account.readings):,} numbers"]
    return [each.number.text + f" ({each.label})" * bool(each.label) for each in account.readings]


def shown(account: Account) -> str:
    return " / ".join(_each_shown(account))


def verdict(source: Source) -> str:
    return source.verdict.replace("_", " ")


def recomputed(match: Match, source: Source, index: int = 0) -> str:
    places = min(max(6, *((number.decimals or 0) + 1 for number in source.numbers)), 16)
    places = 6 if source.training else places
    ends = match.bands[index] or (match.values[index],)
    return " to ".join(phrases.value(end, places) for end in ends)


def with_value(match: Match, account: Account) -> str:
    source, title = account.source, series.title(match)
    if len(source.numbers) > 1:
        return title
    if match.rows:
        return f"{title} ({_share_of_rows(match, account)})"
    return f"{title} ({recomputed(match, source)})"


def _share_of_rows(match: Match, account: Account) -> str:
    count, total = match.rows.count if match.rows else 0, account.result.record.population.rows
    return f"{count:,} of {total:,} rows" if count <= total else f"{count:,} rows, from {total:,}"


def _round(training: Training, step: int) -> str:
    return f"round {step:,} of {training.last:,}" + ", the best," * (step == training.best)


def cause(account: Account) -> str:
    """Follows the verdict on the terminal's line: what fits, no more firmly than the evidence allows."""
    source, lead = account.source, account.lead
    story = _story(account)
    if source.declared and source.verdict == "contradicted":
        declared = with_value(source.declared, account).removeprefix("the ")
        at = f" at round {account.training.judged:,}" if account.training else ""
        if account.training and account.training.matching not in (None, account.training.judged):
            story = (
                f"the round that fits is {_round(account.training, account.training.matching or 0)}".rstrip(
                    ","
                )
            )
        return f"is not the declared {declared}{at}; {story}"
    if source.verdict == "confirmed" and lead and not lead.placeholder and not account.training:
        return f"matches the declared {with_value(lead, account).removeprefix('the ')}"
    return story


def _story(account: Account) -> str:
    source, lead = account.source, account.lead
    if account.is_split:
        return series.stretches(account, series.title)
    if source.verdict == "agrees":
        return f"equals the value to quote, by {account.target.title}, in every digit shown"
    usual = [with_value(each, account) for each in account.usual_fits if not lead or each.group != lead.group]
    if not lead:
        if usual:
            return f"fits {listed(usual)}, but so could a number from other rows"
        return "fits nothing beyond chance" if source.matches else "fits nothing that was tried"
    libraries = f", as in {listed(source.tools, 3)}" if source.tools and not lead.slip else ""
    if lead.placeholder and not lead.slip:
        return f"is a placeholder, not a measurement{libraries}"
    what = "a slip: " * bool(lead.slip) + with_value(lead, account)
    if not source.is_explained:
        if account.training and lead.step is not None:
            what = f"{_round(account.training, lead.step)} by {what}"
        doubt = _sure(account) or "or a coincidence"
        return f"may be {what}, {doubt}" + f"; also fits {listed(usual)}" * bool(usual)
    if account.training and lead.step is not None:
        number = recomputed(lead, source) if len(source.numbers) > 1 else phrases.value(lead.values[0], 5)
        return f"{_round(account.training, lead.step)} gives {number} by {series.title(lead)}{libraries}"
    return what if lead.rows else f"matches {what}{libraries}"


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
        matching = _round(account.training, account.training.matching).removesuffix(",")
        how = f" It uses {_in_plain_words(lead, account)}." if lead and not account.uses_target else ""
        return f"The saved predictions come from {matching}.{how}"
    if not lead or not source.is_explained:
        return _doubt(account)
    if kind == "mistake":
        return lead.slip_explanation or "Its formula cannot tell these scores apart."
    if kind == "placeholder":
        return "No value exists on these rows, and it prints a stand-in number."
    if kind == "metric":
        return "It is ROC AUC, a different grade on which guessing already gets 0.5."
    if lead.rows:
        share = f": {_share_of_rows(lead, account)}" * (len(source.numbers) == 1)
        also = f" It also uses a formula that {formulas.contrast(lead, account.target)}."
        return f"It grades {lead.rows.description}{share}." + also * (not account.uses_target)
    tool = f", as {source.tools[0]} does" if source.tools and source.tools[0][0].isupper() else ""
    return f"It uses {_in_plain_words(lead, account)}{tool * (kind == 'formula')}."


def _doubt(account: Account) -> str:
    guess = account.lead or next(iter(account.usual_fits), None)
    if guess:
        return f"It fits {_in_plain_words(guess, account)}, but that could be a coincidence."
    if account.source.matches:
        return "Nothing explains it better than a coincidence would."
    return "No formula, mistake or choice of rows that was tried gives it."


def right_numbers(account: Account) -> str | None:
    """What it would show, in its own unit; None where that is too long to say, or cannot be relied on."""
    readings = account.readings
    if len(readings) > 3 or not account.furthest or not account.is_measured:
        return None
    return listed(
        [
            phrases.like(each.right, each.number.text, min(each.number.decimals or 0, 6))
            + f" for {each.label}" * bool(each.label)
            for each in readings
            if each.right is not None
        ]
    )


def _in_this_file(account: Account) -> str | None:
    numbers = right_numbers(account)
    if numbers and account.kind in ("rows", "late", "unsure", "unknown"):
        return f"This file gives {numbers}."
    return None


def how_sure(account: Account) -> str:
    source, lead = account.source, account.lead
    if source.verdict == "confirmed":
        return "The declared calculation gives every digit shown."
    if not source.matches or source.chance is None:
        return f"None of the {source.tried:,} explanations that were tried gives all its numbers."
    if lead and lead.placeholder and not lead.slip:
        return "These rows allow no real value."
    return f"The chance that the best fit is not the cause is {phrases.chance(source.chance)}."


def notes(account: Account) -> Iterator[str]:
    """What the reader must not miss, in every format."""
    source = account.source
    yield from dict.fromkeys(number.note for number in source.numbers if number.note)
    if account.training and account.shows_another_round:
        last = phrases.value(account.at_round(account.training.last), 5)
        yield (
            f"The last round, which trackers display, gives {last}. It is another model than these "
            "predictions."
        )
    yield from _beside(account)
    if any(number.unsure_zeros for number in source.numbers):
        yield "The fit rests on last zeros that the display may have added or dropped."
    if outside := [each.label for each in account.readings if each.number.outside]:
        yield f"Not judged, since the file has no rows there: {listed(outside, 3)}."
    if source.hints and source.hints.as_percentage:
        yield f"Read as a percentage, it fits {with_value(source.hints.as_percentage, account)}."


def _beside(account: Account) -> Iterator[str]:
    """Figures that differ from the file's, unless the story accounts for them."""
    differing: dict[str, list[tuple[FigureBeside, str]]] = {}
    for reading in account.readings:
        for figure in reading.number.beside:
            if figure.agrees is False and not (figure.fits and account.source.is_explained):
                differing.setdefault(figure.name, []).append((figure, reading.label))
    for name, ((figure, label), *others) in differing.items():
        where = f"For {label}, it" if label else "It"
        more = f" So it goes for {phrases.count(len(others), 'other number')}." * bool(others)
        if name in ("rows", "positives"):
            yield (
                f"{where} counts {_grouped(figure.text)} {name}; this file has "
                f"{phrases.amount(figure.in_file or 0)}.{more}"
            )
        else:
            ours = phrases.like(figure.in_file, figure.text, 4)
            yield f"{where} shows {_FIGURES.get(name, name)} {figure.text}; this file gives {ours}.{more}"


def _grouped(count: str) -> str:
    return f"{int(count):,}" if count.isdecimal() else count
