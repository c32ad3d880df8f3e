"""The page of `whichauc audit`."""

from collections.abc import Iterator

from whichauc.model.metrics import metric_title
from whichauc.model.results import AuditResult
from whichauc.render import phrases
from whichauc.render.blocks import Action, Alarm, Block, Bullets, Case, Page, Paragraph, Section
from whichauc.render.pages import cutoff, data, models, quote
from whichauc.render.pages.audit import answers, causes, engineers, evidence, findings, rules
from whichauc.render.pages.audit.audit_view import AuditView
from whichauc.render.pages.audit.headline import headline, loopholes, small_but_failing
from whichauc.render.pages.audit.notes import notes

_MOST_SOURCES = 100


def page(result: AuditResult) -> Page:
    record, audit = result.record, AuditView(result)
    tone, words = headline(audit)
    compared = [model.name for model in result.comparison.models] if result.comparison else []
    return data.page(
        record,
        "Release review"
        if audit.is_release
        else f"{phrases.capital(metric_title(result.headline.metric))} audit",
        [*quote.alarms(audit.quote), *_alarms(audit)],
        compared,
        tone=tone,
        headline=words,
        sections=_sections(audit),
        cases=_cases(audit),
        csv="sources",
        names=[*compared, *(source.name for source in result.sources)],
    )


def _alarms(audit: AuditView) -> Iterator[Alarm]:
    if group := [each for each in audit.sources if each.lead and each.source.collapses]:
        names = phrases.listed([each.name for each in group], 3)
        yield Alarm(
            "no calculation collapses",
            f"The calculation behind {names} breaks down on these scores: it gives no more than guessing "
            "would, although the model does better.",
        )


def _sections(audit: AuditView) -> Iterator[Section]:
    result = audit.result
    yield Section("first", None, _answers(audit))
    yield Section("first", "Release rules", rules.unmet(result))
    yield Section("first", "Who changes what", _findings(audit))
    yield Section("first", None, _last_words(audit))
    yield from evidence.sections(audit)
    yield from engineers.sections(audit)


def _answers(audit: AuditView) -> Iterator[Block]:
    result, comparison = audit.result, audit.result.comparison
    if comparison:
        yield models.answer(comparison)
    yield from answers.all_three(audit)
    if not result.on_probe:
        spread = result.uncertainty
        guessing = None if audit.quote.obstacle else phrases.value(spread.baseline, spread.decimals)
        margin = bool(result.sources) and result.tolerance is None
        yield data.meaning(result.record, result.headline.metric, guessing, margin)
    yield Bullets([*loopholes(audit), *(models.warnings(comparison) if comparison else ())])


def _findings(audit: AuditView) -> Iterator[Block]:
    for view in audit.most_pressing(_MOST_SOURCES):
        yield findings.finding(view)
    if (total := len(audit.sources)) > _MOST_SOURCES:
        yield Paragraph(f"These are {_MOST_SOURCES} of {total:,} sources; --csv lists them all.")


def _last_words(audit: AuditView) -> Iterator[Block]:
    result, remedy = audit.result, quote.remedy(audit.quote)
    yield Bullets(
        [*small_but_failing(audit), *_set_aside(result), *_at_the_cut_off(result), *rules.met(result)]
    )
    # These rules' own steps are the remedy.
    said = ("value_defined", "scores_rank")
    if result.on_probe or any(check.kind in said and check.fails for check in result.checks):
        return
    if remedy:
        yield remedy
    elif result.comparison and audit.has_unruled_comparison and result.exit_code != 1:
        yield Action(models.next_step(result.comparison))
    elif not (result.sources or result.checks):
        yield Action("Add the figures that your tools display.", "whichauc audit ... NAME=NUMBER")


def _set_aside(result: AuditResult) -> Iterator[str]:
    if result.unread and not any(check.kind == "all_read" for check in result.checks):
        yield f"Not read, and so not checked: {phrases.listed(result.unread, 6, '; ').removesuffix('.')}."
    if result.set_aside:
        yield f"Set aside, as whichauc does not compute such a metric: {phrases.listed(result.set_aside, 6)}."
    if runs := [f"{run.name} ({phrases.value(run.last, 4)})" for run in result.other_runs]:
        yield f"Left aside, as the saved predictions come from another run: {phrases.listed(runs, 5)}."


def _at_the_cut_off(result: AuditResult) -> Iterator[str]:
    if not (chosen := evidence.cut_off(result)):
        return
    point, model = chosen
    said = (
        f"Used as {'planned' if point.met else 'near the plan as it gets'}, {model} {cutoff.outcome(point)}."
    )
    if result.comparison and (cut := result.comparison.models[0].operating_point):
        theirs = cutoff.confusion_at(cut, point.scale)
        said += (
            f" Used in the same way, {result.comparison.champion} picks {theirs.flagged} and catches "
            f"{theirs.caught}."
        )
    yield said


def _cases(audit: AuditView) -> Iterator[Case]:
    for view in audit.sources:
        source, action = view.source, findings.action(view)
        lines = [
            f"{causes.verdict(source)}: {causes.shown(view)} {causes.cause(view)}",
            *notes(view),
            action.said,
            causes.how_sure(view),
        ]
        if source.verdict == "tentative" and not source.within_tolerance:
            yield Case("sources", source.name, "skipped", lines)
        else:
            yield Case("sources", source.name, "failure" if source.fails else "passed", lines)
    yield from rules.cases(audit.result)
