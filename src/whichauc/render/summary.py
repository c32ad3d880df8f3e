"""The first thing a reader sees: the decision, the reason, the number to quote and the next step."""

from collections.abc import Iterator
from dataclasses import dataclass

from whichauc.model.results import AnyResult, AuditResult, CompareResult, ThresholdsResult, ValuesResult
from whichauc.render import contest, cutoff, phrases, review, sources
from whichauc.render.decision import Tone, decision, reasons
from whichauc.render.next_step import next_step
from whichauc.render.standing import Standing


@dataclass(frozen=True)
class Summary:
    tone: Tone
    decision: str
    reasons: tuple[str, ...] = ()
    quote: str | None = None
    also: tuple[str, ...] = ()
    next_step: str | None = None
    # What an engineer would type for that step.
    command: str | None = None

    @property
    def text(self) -> str:
        step = self.next_step and f"Next: {self.next_step}"
        return " ".join(filter(None, (self.decision, *self.reasons, self.quote, *self.also, step)))


def summarise(result: AnyResult) -> Summary:
    if isinstance(result, AuditResult):
        return _audit(result)
    if isinstance(result, CompareResult):
        return _compare(result)
    return _thresholds(result) if isinstance(result, ThresholdsResult) else _values(result)


def _audit(result: AuditResult) -> Summary:
    standing = Standing(result)
    tone, verdict = decision(standing)
    return Summary(
        tone,
        verdict,
        tuple(reasons(standing)),
        review.quote(result),
        tuple(_also(standing)),
        *next_step(standing),
    )


def _also(standing: Standing) -> Iterator[str]:
    result, comparison = standing.result, standing.result.comparison
    if review.is_measured(result):
        used = {match.definition for source in standing.sound for match in sources.equal_matches(source)}
        if used and result.headline.definition not in used:
            yield f"The number to quote is by {result.headline.title}."
        if result.uncertainty.rests_on_top_positive:
            yield "The number to quote leans heavily on a single case."
        if (expected := result.uncertainty.value_at_production_prevalence) is not None:
            share = phrases.percent(result.uncertainty.production_prevalence)
            yield (
                f"In production, where {share} of cases are positives, the figure would be about "
                f"{phrases.value(expected, result.uncertainty.decimals)}."
            )
    if comparison:
        yield contest.models(comparison)
        if len(comparison.differences) == 1 and comparison.differences[0].only_ties:
            yield contest.ONLY_TIES
    if point := result.operating_point:
        whose = f" for {comparison.models[-1].name}" if comparison else ""
        said = f"At the {'chosen' if point.met else 'closest'} cut-off{whose}: {cutoff.outcome(point)}."
        if comparison and (champion := comparison.models[0].operating_point):
            said += f" For {comparison.champion}: {cutoff.rival_outcome(point, champion)}."
        yield said


def _compare(result: CompareResult) -> Summary:
    best = contest.best_candidate(result)
    tones: dict[str, Tone] = {"better": "good", "worse": "bad", "cannot_tell": "unsure"}
    alone = len(result.differences) == 1
    verdict = f"{contest.ranking(result, best)}." if alone else contest.models(result)
    scores = contest.both_values(result, best, "It" if alone else f"The most promising, {best.name},")
    return Summary(
        tones[best.verdict],
        verdict,
        tuple(filter(None, (scores, contest.why_undecided(result, best)))),
        also=tuple(contest.comparison_warnings(result)),
        next_step=contest.after_comparison(result),
    )


def _thresholds(result: ThresholdsResult) -> Summary:
    point = result.selected
    if not result.met and not result.record.population.positives:
        return Summary("bad", "No threshold meets the rule.", ("These rows have no positives to catch.",))
    side = "at most" if result.record.population.lower_is_positive else "at least"
    verdict = (
        "Flag nothing." if point.threshold is None else f"Flag scores of {side} {cutoff.threshold(point)}."
    )
    why = (cutoff.in_people(result), *[f"That is the cut-off for {result.rule}."] * result.met)
    return Summary(
        "neutral" if result.met else "bad",
        verdict if result.met else "No threshold meets the rule.",
        why,
        cutoff.rates(point),
        tuple(cutoff.point_notes(result)),
    )


def _values(result: ValuesResult) -> Summary:
    real = [entry for entry in result.values if entry.main and not entry.is_roc and not entry.placeholder]
    numbers = [entry.value for entry in real if entry.value is not None]
    if not numbers:
        because = review.undefined_because(result.values[0])
        return Summary("unsure", f"PR AUC is undefined on these rows, because {because}.")
    low, high = phrases.value(min(numbers), 4), phrases.value(max(numbers), 4)
    if low == high:
        return Summary("neutral", f"The main definitions of PR AUC all give {low} on these rows.")
    return Summary(
        "neutral", f"PR AUC lies between {low} and {high} on these rows, depending on the definition."
    )
