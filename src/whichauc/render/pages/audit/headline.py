"""An audit's decision in one sentence. It has to be true for every mix of verdicts and rules."""

from collections.abc import Iterator, Sequence

from whichauc.model.metrics import metric_title
from whichauc.render.blocks import Tone
from whichauc.render.pages import data, models
from whichauc.render.pages.audit import rules
from whichauc.render.pages.audit.audit_view import AuditView
from whichauc.render.pages.audit.kinds import KINDS
from whichauc.render.pages.audit.views import SourceView, names
from whichauc.render.phrases import agreeing, listed, spelt, value
from whichauc.text import counted

_TOO_FEW_POSITIVES = 10
_MOST_CLAUSES = 3


def headline(audit: AuditView) -> tuple[Tone, str]:
    result, quote = audit.result, audit.quote
    if data.cross_check_failed(result.record):
        return "bad", "This report failed its own check."
    if audit.is_gated and result.exit_code == 1:
        failing = [view for view in audit.sources if view.source.fails]
        problems = "; ".join([*rules.problems(result), *_problems(failing)])
        if not audit.is_release:
            return "bad", f"Not as agreed: {problems}."
        if cleared := models.cleared(result):
            return (
                "bad",
                f"Only {listed(cleared, 3)} {agreeing(cleared, 'meets', 'meet')} every rule: {problems}.",
            )
        return "bad", f"Hold the release: {problems}."
    if result.on_probe and result.sources:
        return _tone(audit), _on_the_probe(audit)
    if not quote.is_given:
        words = "These rows cannot measure the model." if quote.obstacle else "Check the predictions first."
        return "bad" if result.exit_code == 1 else "unsure", words
    if audit.is_gated:
        return _release(audit)
    if not result.sources:
        if result.comparison:
            return "neutral", models.headline(result.comparison)
        cut = "" if result.headline.threshold is None else f" at a threshold of {result.headline.threshold:g}"
        metric = metric_title(result.headline.metric) + cut
        return "neutral", f"This model's {metric} is {value(quote.number, quote.decimals)}."
    return _tone(audit), _figures(audit)


def _tone(audit: AuditView) -> Tone:
    if audit.result.exit_code == 1:
        # Other rows are a difference to agree on, not a fault.
        faults = [each for each in audit.sources if each.source.fails and not each.is_of("rows", "late")]
        return (
            "bad" if any(each.is_of("mistake") or each.matters is not False for each in faults) else "unsure"
        )
    if (
        audit.result.exit_code == 3
        or audit.incomparable
        or audit.of_kind("mistake")
        or len(audit.thresholds) > 1
    ):
        return "unsure"
    return "good" if _are_close(audit) and not audit.of_kind("round") else "neutral"


def _are_close(audit: AuditView) -> bool:
    return not audit.incomparable and all(
        view.matters is False and (view.distance or not view.has_other_figures) for view in audit.sources
    )


def _clauses(sources: Sequence[SourceView]) -> list[str]:
    groups = ((kind, [view for view in sources if view.kind is kind]) for kind in KINDS.values())
    return [f"{names(group)} {agreeing(group, *kind.headline)}" for kind, group in groups if group]


def _problems(failing: Sequence[SourceView]) -> list[str]:
    group = [each for each in failing if each.source.declared and each.is_of("unsure", "unknown")]
    clauses = _clauses([each for each in failing if each.name not in {other.name for other in group}])
    if group:
        clauses.append(f"{names(group)} {agreeing(group, 'does', 'do')} not show the agreed number")
    return clauses if len(clauses) < _MOST_CLAUSES else [f"{names(failing)} need attention"]


def _release(audit: AuditView) -> tuple[Tone, str]:
    if audit.result.exit_code == 3:
        unsettled = [
            view
            for view in audit.sources
            if view.source.verdict == "tentative" and not view.source.within_tolerance
        ]
        open_points = [
            *rules.open_points(audit.result),
            *([f"more is needed from {names(unsettled)}"] if unsettled else []),
        ]
        opening = "The release is undecided" if audit.is_release else "Not settled"
        return "unsure", f"{opening}: {'; '.join(open_points)}."
    if doubts := _clauses([*audit.incomparable, *audit.of_kind("mistake", "round")]):
        return "unsure", f"Every check passes, but {'; '.join(doubts)}."
    if audit.result.comparison and any(_unguarded(audit)):
        return "unsure", f"Every check passes, but {next(_unguarded(audit))}."
    if (positives := audit.result.record.population.positives) < _TOO_FEW_POSITIVES:
        return (
            "unsure",
            f"Every check passes, but {counted(positives, 'positive')} cannot show how good the model is.",
        )
    if not audit.is_release:
        return "good", "The figures are as agreed: every check passes."
    return "good", "The release may go: every check passes."


def _unguarded(audit: AuditView) -> Iterator[str]:
    """What is wrong with the candidate, although no rule asks."""
    if comparison := audit.result.comparison:
        found = models.best(comparison)
        if weak := models.weak_segments(comparison):
            yield f"{found.name} is worse than {comparison.champion} in {weak[0]}"
        if audit.has_unruled_comparison and found.verdict != "better":
            yield f"none of them asks for a model better than {comparison.champion}"


def loopholes(audit: AuditView) -> Iterator[str]:
    loose = [view for view in audit.of_kind("formula") if not view.source.declared]
    if audit.is_gated and loose:
        yield f"No formula is agreed for {names(loose)}, so no check covers which one is used."


def small_but_failing(audit: AuditView) -> Iterator[str]:
    """Why a run fails whose headline says that the gap does not matter."""
    failing = [view for view in audit.sources if view.source.fails]
    if failing and not audit.is_gated and _are_close(audit) and any(each.distance for each in failing):
        yield f"The audit still fails on {names(failing)}. To let small gaps pass, set --tolerance."


def _on_the_probe(audit: AuditView) -> str:
    first, *others = audit.sources
    if not others and first.lead and first.source.is_explained and not first.lead.slip:
        return f"On the probe, {first.name} computes {first.lead.title}."
    return f"On the probe, {'; '.join(_clauses(audit.sources))}."


def _figures(audit: AuditView) -> str:
    sources = audit.sources
    if len(audit.of_kind("right")) == len(sources) > 1:
        apart = (
            ", but at different thresholds" if any(each.source.at_other_threshold for each in sources) else ""
        )
        return f"{'Both' if len(sources) == 2 else f'All {spelt(len(sources))}'} figures are right{apart}."
    if _are_close(audit) and audit.of_kind("right") != sources:
        causes = [each for each in sources if not (each.is_right or each.kind.minor)]
        rest = "; ".join(_clauses(causes))
        within = "within the margin of error" if audit.result.tolerance is None else "within your tolerance"
        if len(sources) > 1:
            return f"The figures agree to {within}" + (f", but {rest}" if rest else "") + "."
        if rest:
            return f"{rest}, though the gap is {within}." if sources[0].distance else f"{rest}."
        doubts = {"unknown": ", but its gap is unexplained", "unsure": ", but its cause is not settled"}
        return f"{sources[0].name} is {within}{doubts.get(sources[0].kind.name, '')}."
    if len(clauses := _clauses(sources)) <= _MOST_CLAUSES:
        shown = {each.number.value for view in sources for each in view.numbers}
        differ = len(sources) > 1 and len(shown) > 1 and any(view.distance for view in sources)
        return ("The figures differ: " if differ else "") + f"{'; '.join(clauses)}."
    wrong = len(sources) - len(audit.of_kind("right"))
    return f"{spelt(wrong).capitalize()} of the {spelt(len(sources))} figures need attention."
