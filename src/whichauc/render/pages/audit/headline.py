"""An audit's decision in one sentence. It has to be true for every mix of verdicts and rules."""

from collections.abc import Iterator, Sequence

from whichauc.render.blocks import Tone
from whichauc.render.pages import data, models
from whichauc.render.pages.audit import rules
from whichauc.render.pages.audit.situation import Account, Kind, Situation, names
from whichauc.render.phrases import agreeing, count, spelt, value

_TOO_FEW_POSITIVES = 10
# What to say of one source of each kind, and of several.
_CLAUSES: dict[Kind, tuple[str, str]] = {
    "right": ("is right", "are right"),
    "mistake": ("has a mistake to fix", "have mistakes to fix"),
    "file": ("may be right where this file is wrong", "may be right where this file is wrong"),
    "model": ("does not say which model it is about", "do not say which model they are about"),
    "metric": ("shows another metric", "show another metric"),
    "placeholder": ("shows no real measurement", "show no real measurement"),
    "rows": ("covers different cases", "cover different cases"),
    "round": ("reports the wrong round of training", "report the wrong round of training"),
    "formula": ("should switch formula", "should switch formula"),
    "late": ("counts cases before their outcome is known", "count cases before their outcome is known"),
    "changes": ("changes its method along the way", "change their methods along the way"),
    "partly": ("is only partly explained", "are only partly explained"),
    "unknown": ("is unexplained", "are unexplained"),
    "unsure": ("is not settled", "are not settled"),
}
_MOST_CLAUSES = 3


def headline(situation: Situation) -> tuple[Tone, str]:
    result, quote = situation.result, situation.quote
    if data.cross_check_failed(result.record):
        return "bad", "This report failed its own check."
    if situation.is_gated and result.exit_code == 1:
        failing = [account for account in situation.accounts if account.source.fails]
        return "bad", f"Hold the release: {'; '.join([*rules.problems(result), *_problems(failing)])}."
    if result.on_probe and result.sources:
        return _tone(situation), _on_the_probe(situation)
    if not quote.is_given:
        words = "These rows cannot measure the model." if quote.obstacle else "Check the predictions first."
        return "bad" if result.exit_code == 1 else "unsure", words
    if situation.is_gated:
        return _release(situation)
    if not result.sources:
        if result.comparison:
            return "neutral", models.headline(result.comparison)
        metric = "ROC AUC" if result.headline.is_roc else "PR AUC"
        return "neutral", f"This model's {metric} is {value(quote.number, quote.decimals)}."
    return _tone(situation), _figures(situation)


def _tone(situation: Situation) -> Tone:
    if situation.result.exit_code == 1:
        # Other rows are a difference to agree on, not a fault.
        faults = [
            each for each in situation.accounts if each.source.fails and each.kind not in ("rows", "late")
        ]
        return (
            "bad" if any(each.kind == "mistake" or each.matters is not False for each in faults) else "unsure"
        )
    if situation.result.exit_code == 3 or situation.of_kind("metric", "placeholder", "mistake"):
        return "unsure"
    return "good" if _are_close(situation) and not situation.of_kind("round") else "neutral"


def _are_close(situation: Situation) -> bool:
    return not situation.of_kind("metric", "placeholder") and all(
        account.matters is False for account in situation.accounts
    )


def _clauses(accounts: Sequence[Account]) -> list[str]:
    groups = {kind: [account for account in accounts if account.kind == kind] for kind in _CLAUSES}
    return [f"{names(group)} {agreeing(group, *_CLAUSES[kind])}" for kind, group in groups.items() if group]


def _problems(failing: Sequence[Account]) -> list[str]:
    group = [each for each in failing if each.source.declared and each.kind in ("unsure", "unknown")]
    clauses = _clauses([each for each in failing if each.name not in {other.name for other in group}])
    if group:
        clauses.append(f"{names(group)} {agreeing(group, 'does', 'do')} not show the agreed number")
    return clauses if len(clauses) < _MOST_CLAUSES else [f"{names(failing)} need attention"]


def _release(situation: Situation) -> tuple[Tone, str]:
    if situation.result.exit_code == 3:
        unsettled = [
            account
            for account in situation.accounts
            if account.source.verdict == "tentative" and not account.source.within_tolerance
        ]
        open_points = [
            *rules.open_points(situation.result),
            *[f"more is needed from {names(unsettled)}"] * bool(unsettled),
        ]
        return "unsure", f"The release is undecided: {'; '.join(open_points)}."
    if doubts := _clauses(situation.of_kind("metric", "placeholder", "mistake", "round")):
        return "unsure", f"Every check passes, but {'; '.join(doubts)}."
    if situation.result.comparison and any(_unguarded(situation)):
        return "unsure", f"Every check passes, but {next(_unguarded(situation))}."
    if (positives := situation.result.record.population.positives) < _TOO_FEW_POSITIVES:
        return (
            "unsure",
            f"Every check passes, but {count(positives, 'positive')} cannot show how good the model is.",
        )
    return "good", "The release may go: every check passes."


def _unguarded(situation: Situation) -> Iterator[str]:
    """What is wrong with the candidate, although no rule asks."""
    if comparison := situation.result.comparison:
        found = models.best(comparison)
        if weak := models.weak_segments(comparison):
            yield f"{found.name} is worse than {comparison.champion} in {weak[0]}"
        if situation.has_unruled_comparison and found.verdict != "better":
            yield f"none of them asks for a model better than {comparison.champion}"


def loopholes(situation: Situation) -> Iterator[str]:
    loose = [account for account in situation.of_kind("formula") if not account.source.declared]
    if situation.is_gated and loose:
        yield f"No formula is agreed for {names(loose)}, so no check covers which one is used."


def small_but_failing(situation: Situation) -> Iterator[str]:
    """Why a run fails whose headline says that the gap does not matter."""
    failing = [account for account in situation.accounts if account.source.fails]
    if (
        failing
        and not situation.is_gated
        and _are_close(situation)
        and any(each.distance for each in failing)
    ):
        yield f"The audit still fails on {names(failing)}. To let small gaps pass, set --tolerance."


def _on_the_probe(situation: Situation) -> str:
    first, *others = situation.accounts
    if not others and first.lead and first.source.is_explained and not first.lead.slip:
        return f"On the probe, {first.name} computes {first.lead.title}."
    return f"On the probe, {'; '.join(_clauses(situation.accounts))}."


def _figures(situation: Situation) -> str:
    accounts = situation.accounts
    if len(situation.of_kind("right")) == len(accounts) > 1:
        return f"{'Both' if len(accounts) == 2 else f'All {spelt(len(accounts))}'} figures are right."
    if _are_close(situation) and situation.of_kind("right") != accounts:
        causes = situation.of_kind("mistake", "file", "model", "rows", "late", "round", "changes", "partly")
        rest = "; ".join(_clauses(causes))
        if len(accounts) > 1:
            return "The figures agree closely enough for any decision" + f", but {rest}" * bool(rest) + "."
        if rest and not accounts[0].distance:
            return f"{rest}."
        if rest:
            return f"{rest}, though the gap is too small to matter."
        doubts = {"unknown": ", though the small gap is unexplained", "unsure": ", though it is not settled"}
        return f"{accounts[0].name} is close enough for any decision{doubts.get(accounts[0].kind, '')}."
    if len(clauses := _clauses(accounts)) <= _MOST_CLAUSES:
        differ = len(accounts) > 1 and any(account.distance for account in accounts)
        return "The figures differ: " * differ + f"{'; '.join(clauses)}."
    wrong = len(accounts) - len(situation.of_kind("right"))
    return f"{spelt(wrong).capitalize()} of the {spelt(len(accounts))} figures need attention."
