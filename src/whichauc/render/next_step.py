"""The one thing to do after an audit: the most pressing comes first."""

from collections.abc import Iterator
from typing import NamedTuple

from whichauc.render import contest, phrases, review
from whichauc.render.standing import Standing, agreeing, names

_PROBE = "whichauc probe --out probe.csv"
_SCORE_THE_PROBE = "score the probe file, a small test set that tells the calculations apart"


class Step(NamedTuple):
    words: str
    # What an engineer would type for it.
    command: str | None = None


def next_step(standing: Standing) -> Step:
    if not standing.result.record.population.positives:
        return Step("evaluate on rows that include positives.")
    if standing.has_no_negatives:
        return Step("evaluate on rows that include negatives.")
    if not review.is_measured(standing.result):
        return Step("evaluate on rows that have both positives and negatives in every class and fold.")
    if review.is_backwards(standing.result):
        return Step(
            "check which label is the positive one, and which way the scores run.",
            "--positive VALUE or --lower-is-positive",
        )
    if any(check.name == "data unchanged" for check in standing.broken_rules):
        return Step("find out why the data changed, since everything else here rests on them.")
    return next(step for steps in (_failures, _rules, _doubts, _upkeep) for step in steps(standing))


def _failures(standing: Standing) -> Iterator[Step]:
    failing = [source for source in standing.result.sources if source.fails]
    if group := standing.slipped:
        yield Step(f"have an engineer confirm and fix what went wrong in {names(group)}.")
    wrong = [(source, source.declared.title) for source in failing if source.declared and source.is_explained]
    for _, agreed in wrong:
        yield Step(f"switch {names([source for source, title in wrong if title == agreed])} to {agreed}.")
    for source in failing:
        if source.hints and (odd := source.hints.odd_one_out):
            yield Step(
                f"check the rows behind {source.name} for {phrases.rows(source.numbers[odd.index].where)}."
            )
    for source in failing:
        if source.declared and source.matches and source.matches[0].common:
            yield Step(
                f"check that {source.name} used these rows. If so, switch it to {source.declared.title}."
            )
    if failing:
        yield Step(
            f"check that {names(failing)} used this model and exactly these rows. If so, have "
            f"{agreeing(failing, 'it', 'them')} {_SCORE_THE_PROBE}.",
            _PROBE,
        )


def _rules(standing: Standing) -> Iterator[Step]:
    comparison, broken = standing.result.comparison, [check.name for check in standing.broken_rules]
    if "enough positives" in broken:
        yield Step("collect more positives, then run the review again.")
    if comparison and any(map(standing.is_about_models, standing.broken_rules)):
        if len(comparison.differences) == 1 and comparison.differences[0].verdict != "better":
            yield Step(contest.after_comparison(comparison))
        yield Step("withdraw each candidate that misses a rule, then run the review again.")
    if broken:
        yield Step("choose another cut-off or improve the model, then run the review again.")


def _doubts(standing: Standing) -> Iterator[Step]:
    result = standing.result
    if group := standing.with_verdict("tentative"):
        far_fetched = [source for source in group if not source.matches[0].common]
        first = f"check that {names(far_fetched)} used this model and exactly these rows. Then " * bool(
            far_fetched
        )
        needed = [source.decimals_needed or 0 for source in group]
        if all(needed):
            own = agreeing(group, "its", "their")
            yield Step(
                f"{first}get {max(needed)} decimals from {names(group)}, "
                f"or {own} figures for a few days or segments."
            )
        yield Step(f"{first}have {names(group)} {_SCORE_THE_PROBE}.", _PROBE)
    if group := standing.placeholders:
        yield Step(f"replace the placeholder in {names(group)} with “undefined”.")
    if group := standing.roc:
        yield Step(
            f"label {names(group)} as ROC AUC, "
            f"or switch {agreeing(group, 'it', 'them')} to {result.headline.title}."
        )


def _upkeep(standing: Standing) -> Iterator[Step]:
    result = standing.result
    if result.on_probe and result.sources:
        yield Step(
            "declare this calculation when you audit your own predictions.",
            f"--expect {_typed(result.sources[0].matches[0].name)}",
        )
    if standing.with_verdict("matched"):
        if standing.ways > 1:
            yield Step(
                f"agree on one calculation for every source: {result.headline.title}.",
                f"--expect {_typed(result.headline.name)} --save-config audit.toml",
            )
        yield Step(
            "record this calculation as agreed, so that a change is noticed.", "--save-config audit.toml"
        )
    if comparison := standing.unruled_comparison:
        yield Step(contest.after_comparison(comparison))
    if not result.sources and not result.checks:
        yield Step("add the figures that your tools display.", "NAME=NUMBER")
    yield Step("nothing to fix.")


def _typed(name: str) -> str:
    return f'"{name}"' if "(" in name else name
