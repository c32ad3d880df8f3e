"""An audit's decision and its reasons. Each sentence has to be true for every mix of verdicts."""

from collections.abc import Iterator
from typing import Literal

from whichauc.model.findings import Source
from whichauc.model.review import Check
from whichauc.render import contest, review, sources
from whichauc.render.phrases import listed, spelt
from whichauc.render.standing import Standing, agreeing, names

Tone = Literal["good", "bad", "unsure", "neutral"]


def decision(standing: Standing) -> tuple[Tone, str]:
    result = standing.result
    if result.exit_code == 1:
        figures = agreeing(result.sources, "this figure", "these figures")
        advice = "Hold the release" if standing.gated else f"Do not rely on {figures} yet"
        return "bad", f"{advice}: {'; '.join(_problems(standing))}."
    if not review.is_measured(result) or standing.has_no_negatives:
        return "unsure", "These rows cannot measure the model."
    if group := standing.with_verdict("tentative"):
        return (
            "unsure",
            f"Not settled: the {agreeing(group, 'match', 'matches')} for {names(group)} could be luck.",
        )
    if group := standing.placeholders:
        return (
            "unsure",
            f"Do not quote {names(group)}: {agreeing(group, 'it shows', 'they show')} no measurement.",
        )
    if group := standing.roc:
        they = agreeing(group, "it matches", "they match")
        return "unsure", f"Do not read {names(group)} as PR AUC: {they} ROC AUC, a different metric."
    if standing.gated:
        return "good", f"Every check passes{next(_loopholes(standing), '')}."
    if not result.sources:
        return "neutral", "No reported figures were given to check."
    if standing.ways == 1:
        return "good", f"The {agreeing(result.sources, 'figure is', 'figures are')} explained."
    if standing.same_rows:
        return "neutral", "The figures differ because the calculations differ, not the model."
    return "neutral", "The figures are explained, but they match different calculations."


def _loopholes(standing: Standing) -> Iterator[str]:
    comparison = standing.unruled_comparison
    if comparison and contest.best_candidate(comparison).verdict != "better":
        yield f", but none of them asks for a model better than {comparison.champion}"
    if group := standing.with_verdict("matched"):
        yield f", but no calculation is agreed for {names(group)}"


def _problems(standing: Standing) -> Iterator[str]:
    if group := standing.with_verdict("contradicted"):
        yield f"{names(group)} {agreeing(group, 'does', 'do')} not match the agreed calculation"
    if group := standing.with_verdict("slip"):
        yield f"{names(group)} {agreeing(group, 'points', 'point')} to a mistake in the pipeline"
    if group := standing.with_verdict("unexplained"):
        yield f"nothing explains what {names(group)} {agreeing(group, 'shows', 'show')}"
    rules = standing.broken_rules
    if len(rules) == 1 and _is_about_the_winner(standing, rules[0]):
        yield rules[0].detail.removesuffix(".")
    elif rules:
        yield agreeing(rules, "a release rule is not met", f"{spelt(len(rules))} release rules are not met")


def _is_about_the_winner(standing: Standing, check: Check) -> bool:
    comparison = standing.result.comparison
    return comparison is not None and any(
        check.name == f"{found.name} better than {comparison.champion}" for found in comparison.differences
    )


def reasons(standing: Standing) -> Iterator[str]:
    if standing.has_no_negatives:
        yield "Every row is a positive, so there is nothing to rank them above."
    if review.is_backwards(standing.result):
        yield "As read here, these scores rank worse than guessing, so the audit may have them backwards."
    for source in standing.result.sources:
        if source.hints and (odd := source.hints.odd_one_out):
            yield f"All but one of the numbers from {source.name} fit {sources.label(odd.match)}."
            break
    if standing.sound:
        yield _what_fits(standing)
    if group := standing.slipped:
        cause = group[0].matches[0].slip_explanation
        alike = [source for source in group if source.matches[0].slip_explanation == cause]
        yield f"The likely cause for {names(alike)}: {cause}"
    if group := standing.placeholders:
        yield (
            f"What {names(group)} {agreeing(group, 'shows', 'show')} is a library's placeholder "
            "for an undefined value."
        )
    if group := standing.lucky:
        yield _could_be_luck(group)
    if group := [source for source in standing.with_verdict("confirmed") if _has_rivals(source)]:
        yield f"The digits from {names(group)} fit other common calculations too."
    group = list(standing.result.sources)
    if group and not any(source.matches or (source.hints and source.hints.odd_one_out) for source in group):
        yield (
            "On these predictions, no calculation or mistake that was tried gives "
            f"what {names(group)} {agreeing(group, 'shows', 'show')}."
        )
    yield from _broken_rules(standing)


def _could_be_luck(group: list[Source]) -> str:
    if len(group) > 1:
        return f"Something fits each of {names(group)}, but figures from other data could fit just as well."
    lead = group[0].matches[0]
    what = lead.title if lead.common else "a known mistake" if lead.slip else "an unusual calculation"
    return f"What {group[0].name} shows fits {what}, but a figure from other data could fit just as well."


def _has_rivals(source: Source) -> bool:
    """Libraries that merely approximate the same calculation are not worth the first screen."""
    area = source.matches[0].definition.partition("(")[0]
    usual = {"step", "trapezoid"} - {area}
    return not source.matches[0].placeholder and any(
        match.definition.partition("(")[0] in usual for match in sources.rivals(source)
    )


def _what_fits(standing: Standing) -> str:
    sound, total, ways = standing.sound, len(standing.result.sources), standing.ways
    if len(sound) == 1:
        source, title = sound[0], sound[0].matches[0].title
        if len(source.numbers) > 1:
            return f"On these predictions, every number from {source.name} matches {title}."
        return f"On these predictions, the {source.numbers[0].text} from {source.name} matches {title}."
    who = f"{spelt(len(sound)).capitalize()} of the {spelt(total)}"
    if len(sound) == total:
        who = "Both" if total == 2 else f"All {spelt(total)}"
    noun = "figures" if all(len(source.numbers) == 1 for source in standing.result.sources) else "sources"
    if noun == "figures" and len(sound) == total <= 3:
        noun += f" ({listed([source.numbers[0].text for source in sound])})"
    how = "the same way" if ways == 1 else f"{spelt(ways)} ways"
    return f"{who} {noun} fit {'the same' if standing.same_rows else 'these'} predictions, calculated {how}."


def _broken_rules(standing: Standing) -> Iterator[str]:
    """At most three, less what the sentence on the models already says."""
    for check in [check for check in standing.broken_rules if not _is_about_the_winner(standing, check)][:3]:
        yield (
            "The data are not the ones that were agreed on."
            if check.name == "data unchanged"
            else check.detail
        )
