"""The first thing a reader sees: the decision, the reason, the number to quote and the next step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from whichauc.model.findings import Source
from whichauc.model.results import AnyResult, AuditResult, CompareResult, ThresholdsResult, ValuesResult
from whichauc.render import phrases, review, sources
from whichauc.render.phrases import listed

Tone = Literal["good", "bad", "unsure", "neutral"]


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
        parts = (
            self.decision,
            *self.reasons,
            self.quote,
            *self.also,
            self.next_step and f"Next: {self.next_step}",
        )
        return " ".join(filter(None, parts))


def summarise(result: AnyResult) -> Summary:
    if isinstance(result, AuditResult):
        return _audit(result)
    if isinstance(result, CompareResult):
        return _compare(result)
    return _thresholds(result) if isinstance(result, ThresholdsResult) else _values(result)


def _names(group: Sequence[Source]) -> str:
    return listed([source.name for source in group], 3)


def _with(result: AuditResult, verdict: str) -> list[Source]:
    return [source for source in result.sources if source.verdict == verdict]


def _ways(group: Sequence[Source]) -> int:
    """How many calculations it takes to explain these sources."""
    shared: list[set[tuple[str, str | None]]] = []
    for source in group:
        own = {(match.definition, match.slip) for match in sources.equal_matches(source)}
        if not any(own & known for known in shared):
            shared.append(own)
    return len(shared)


def _is_roc(source: Source) -> bool:
    return source.verdict == "matched" and source.matches[0].is_roc


def _audit(result: AuditResult) -> Summary:
    tone, decision = _decision(result)
    also = [review.models(result.comparison)] if result.comparison else []
    if point := result.operating_point:
        candidate = f" with {result.comparison.models[-1].name}" if result.comparison else ""
        also.append(f"At the chosen cut-off{candidate}: {review.in_people(point)}")
        if result.comparison and (champion := result.comparison.models[0].operating_point):
            also.append(
                f"{result.comparison.champion} would catch {phrases.amount(champion.tp * point.scale)}."
            )
    quote = review.quote(result)
    next_step, command = _next_step(result)
    return Summary(tone, decision, tuple(_reasons(result)), quote, tuple(also), next_step, command)


def _decision(result: AuditResult) -> tuple[Tone, str]:
    gated = bool(result.checks) or any(source.declared for source in result.sources)
    if result.exit_code == 1:
        return (
            "bad",
            f"{'Hold the release' if gated else 'Do not rely on these figures yet'}: "
            f"{'; '.join(_problems(result))}.",
        )
    if result.exit_code == 3:
        return "unsure", f"Not settled: the fit for {_names(_with(result, 'tentative'))} could be luck."
    if result.headline.value is None or result.headline.placeholder:
        return "unsure", "These rows cannot measure the model."
    if not result.sources:
        return (
            ("good", "Every release check passes.")
            if gated
            else ("neutral", "No reported figures were given to check.")
        )
    if roc := [source for source in result.sources if _is_roc(source)]:
        return (
            "unsure",
            f"Do not read the figure from {_names(roc)} as PR AUC: it matches ROC AUC, a different metric.",
        )
    if gated:
        unchecked = _with(result, "matched")
        return (
            "good",
            f"Every check passes, but no calculation is agreed for {_names(unchecked)}."
            if unchecked
            else "Every check passes.",
        )
    if _ways(result.sources) > 1:
        return (
            "neutral",
            "The figures differ because they are calculated differently, not because the model does.",
        )
    return "good", "The figure is explained." if len(result.sources) == 1 else "The figures are explained."


def _problems(result: AuditResult) -> Iterator[str]:
    if group := _with(result, "contradicted"):
        yield f"{_names(group)} {'does' if len(group) == 1 else 'do'} not match the agreed calculation"
    if group := _with(result, "slip"):
        yield f"{_names(group)} {'points' if len(group) == 1 else 'point'} to a mistake in the pipeline"
    if group := _with(result, "unexplained"):
        yield f"nothing explains {_names(group)}"
    if failed := [check.name for check in result.checks if not check.passed]:
        yield (
            f"the check '{failed[0]}' fails"
            if len(failed) == 1
            else f"{phrases.spelt(len(failed))} release checks fail"
        )


def _reasons(result: AuditResult) -> Iterator[str]:
    explained = [source for source in result.sources if source.is_explained]
    total, ways = len(result.sources), _ways(explained)
    if explained and all(source.matches[0].placeholder for source in explained):
        yield f"What {_names(explained)} shows is a library's placeholder, not a measurement."
    elif total == 1 and explained:
        yield f"It fits these predictions, calculated as {sources.label(explained[0].matches[0])}."
    elif len(explained) == 1:
        yield f"Only {explained[0].name} clearly fits these predictions."
    elif explained:
        everyone = "Both" if total == 2 else f"All {phrases.spelt(total)}"
        who = (
            everyone
            if len(explained) == total
            else f"{phrases.spelt(len(explained)).capitalize()} of the {phrases.spelt(total)}"
        )
        how = "the same way" if ways == 1 else f"{phrases.spelt(ways)} ways"
        yield f"{who} sources fit the same predictions, calculated {how}."
    if slips := [source for source in explained if source.matches[0].slip]:
        yield f"For {slips[0].name}: {slips[0].matches[0].slip_explanation}"
    if unsure := [source for source in result.sources if source.matches and not source.is_explained]:
        yield f"Something fits {_names(unsure)}, but a number from other rows could fit as well."
    yield from [check.detail for check in result.checks if not check.passed][:3]


def _next_step(result: AuditResult) -> tuple[str, str | None]:
    probe = "whichauc probe --out probe.csv"
    failing = [source for source in result.sources if source.fails]
    if result.record.population.positives == 0:
        return "evaluate on rows that include positives.", None
    if slips := [source for source in failing if source.is_explained and source.matches[0].slip]:
        return f"fix {slips[0].name}. {slips[0].matches[0].slip_fix}", None
    if wrong := [source for source in failing if source.is_explained and source.declared]:
        agreed = wrong[0].declared.title if wrong[0].declared else ""
        return (
            "switch "
            f"{_names([each for each in wrong if each.declared and each.declared.title == agreed])} "
            f"to {agreed}.",
            None,
        )
    for source in failing:
        if source.hints and (odd := source.hints.odd_one_out):
            return (
                f"check the rows behind {source.name} for {phrases.rows(source.numbers[odd.index].where)}.",
                None,
            )
    if failing:
        return (
            f"check that {_names(failing)} used this model and exactly these rows; if so, run the "
            "probe file through it.",
            probe,
        )
    if failed := [check for check in result.checks if not check.passed]:
        return f"resolve the check '{failed[0].name}', then run the review again.", None
    if unsure := _with(result, "tentative"):
        needed = [source.decimals_needed for source in unsure]
        if all(needed):
            return (
                f"get {max(filter(None, needed))} decimals from {_names(unsure)}, or its figures for "
                "a few days or segments.",
                None,
            )
        return (
            f"run the probe file through {_names(unsure)}: these rows cannot tell the calculations apart.",
            probe,
        )
    if roc := [source for source in result.sources if _is_roc(source)]:
        return f"label {_names(roc)} as ROC AUC, or switch it to {result.headline.title}.", None
    if not result.sources:
        return (
            ("nothing to change.", None)
            if result.checks
            else ("add the figures that your tools display.", "NAME=NUMBER")
        )
    if _ways(result.sources) > 1 and not result.headline_declared:
        return (
            f"agree on {result.headline.title} and pin it.",
            f"--expect {quoted(result.headline.name)} --save-config audit.toml",
        )
    if _with(result, "matched"):
        return "pin the calculation, so that a change is noticed.", "--save-config audit.toml"
    return "nothing to change.", None


def quoted(name: str) -> str:
    return f'"{name}"' if "(" in name else name


def _compare(result: CompareResult) -> Summary:
    best = max(result.differences, key=lambda found: (found.verdict == "better", found.value or 0))
    reasons = [review.difference(result, best)] * (len(result.differences) > 1) + [
        review.why_undecided(result, best)
    ]
    steps = {
        "better": f"check {best.name} at the threshold you will use.",
        "worse": f"keep {result.champion}.",
        "cannot_tell": f"keep {result.champion}, or collect more positives."
        if best.positives_needed
        else f"keep {result.champion}.",
    }
    tones: dict[str, Tone] = {"better": "good", "worse": "bad", "cannot_tell": "unsure"}
    also = tuple(review.comparison_notes(result))
    return Summary(
        tones[best.verdict],
        review.models(result),
        tuple(filter(None, reasons)),
        None,
        also,
        steps[best.verdict],
    )


def _thresholds(result: ThresholdsResult) -> Summary:
    point = result.selected
    side = "at most" if result.record.population.lower_is_positive else "at least"
    decision = (
        "Flag nothing." if point.threshold is None else f"Flag scores of {side} {review.threshold(point)}."
    )
    reasons = (review.in_people(result), *[f"That is the point for {result.rule}."] * result.met)
    quote = f"Precision {phrases.percent(point.precision)}, recall {phrases.percent(point.recall)}."
    if not result.met:
        decision = "No threshold meets the rule."
    return Summary(
        "neutral" if result.met else "bad", decision, reasons, quote, tuple(review.point_notes(result))
    )


def _values(result: ValuesResult) -> Summary:
    real = [entry for entry in result.values if entry.main and not entry.is_roc and not entry.placeholder]
    numbers = [entry.value for entry in real if entry.value is not None]
    if not numbers:
        return Summary("unsure", f"PR AUC is undefined on these rows, because {result.values[0].reason}.")
    low, high = phrases.value(min(numbers), 4), phrases.value(max(numbers), 4)
    if low == high:
        return Summary("neutral", f"The main definitions of PR AUC all give {low} on these rows.")
    return Summary(
        "neutral", f"PR AUC lies between {low} and {high} on these rows, depending on the definition."
    )
