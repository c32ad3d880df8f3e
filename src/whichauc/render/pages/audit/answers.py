"""The first screen's questions: does the gap matter, why is it there, and which number do we quote."""

from collections.abc import Iterator, Sequence

from whichauc.model.metrics import PR_AUC, metric_title
from whichauc.render import phrases
from whichauc.render.blocks import Answer
from whichauc.render.pages import quote
from whichauc.render.pages.audit import causes, series
from whichauc.render.pages.audit.audit_view import AuditView
from whichauc.render.pages.audit.findings import Words
from whichauc.render.pages.audit.kinds import KINDS
from whichauc.render.pages.audit.views import SourceView, names
from whichauc.render.phrases import agreeing


def all_three(audit: AuditView) -> Iterator[Answer]:
    result = audit.result
    if result.on_probe:
        return
    if audit.sources and audit.quote.is_given:
        yield _matters(audit)
        if any(not each.is_right and (each.distance or each.matters is None) for each in audit.sources):
            yield _why(audit)
        elif agreed := _differing_as_agreed(audit):
            yield _why_agreed(agreed)
    formula = "" if result.headline.metric == PR_AUC else f"It is {result.headline.title}."
    if not formula and (
        any(check.metric for check in result.checks) or any(each.target for each in result.sources)
    ):
        formula = f"It is PR AUC, by {result.headline.title}."
    if not (formula or result.headline_declared):
        formula = "It comes from the standard formula, which credits only results that the model reached."
    yield (
        _for_which_share(audit)
        or _at_which_threshold(audit)
        or quote.answer(audit.quote, _on_which_rows(audit) or formula)
    )


def _at_which_threshold(audit: AuditView) -> Answer | None:
    """Where nobody declared one, predict()'s is no better than a source's own."""
    if not audit.thresholds or not audit.quote.is_given or audit.quote.doubt:
        return None
    used = sorted(each for each in audit.thresholds if each is not None)
    if len(used) == 1:
        view = next(
            each for each in audit.sources if each.target.threshold == used[0] and not each.lacks_threshold
        )
        numbers = [
            causes.right_number(each) + (f" ({each.label})" if each.label else "") for each in view.numbers
        ]
        short = phrases.listed(numbers) if len(numbers) <= 2 else f"Those of {view.name}"
        return Answer(quote.QUESTION, f"Say beside it that the threshold is {used[0]:g}.", short)
    known = f"The sources use {phrases.listed([f'{each:g}' for each in used])}." if used else "None is known."
    said = f"{known} Agree on one, and pass it as --threshold."
    return Answer(quote.QUESTION, said, "It depends on the threshold")


def _for_which_share(audit: AuditView) -> Answer | None:
    """The file's own number does not hold for cases with another share of positives."""
    view = next((each for each in audit.sources if each.other_share and not each.lead), None)
    if not (view and view.other_share and audit.quote.is_given) or audit.quote.doubt:
        return None
    moved, point, decimals = view.other_share, view.numbers[0], audit.quote.decimals
    said = (
        f"{phrases.value(point.right, decimals)} holds only where {phrases.percent(moved.in_file)} of the "
        f"cases are positives, as in this file. Where {phrases.percent(moved.share)} are, as for "
        f"{view.name}, this file gives about {phrases.value(moved.value, decimals)}."
    )
    return Answer(quote.QUESTION, said, "It depends on the cases")


def _on_which_rows(audit: AuditView) -> str | None:
    """A source that counts other rows may have the better reason, so its number is an alternative."""
    for view in audit.of_kind("file"):
        if (
            len(view.numbers) == 1
            and (once := view.numbers[0].recomputed) is not None
            and not view.numbers[0].label
        ):
            number = phrases.value(once, audit.quote.decimals)
            return f"That counts the repeated rows. If they are an accident, quote {number}."
    open_to_choice = [view for view in audit.sources if view.rows_are_open and not view.is_of("file")]
    for view in open_to_choice:
        own = "its number" if view.uses_target else Words(view).on_its_own_rows
        if view.matters and own and len(view.numbers) == 1:
            return f"That is for all rows. If only the rows of {view.name} should count, quote {own}."
    return "That is for all rows, by the standard formula." if open_to_choice else None


def _differing_as_agreed(audit: AuditView) -> list[SourceView]:
    return [view for view in audit.sources if view.differs_as_agreed]


def _matters(audit: AuditView) -> Answer:
    question = "Does the gap matter?" if not audit.result.comparison else "Does the reporting gap matter?"
    sources = audit.sources
    if group := audit.incomparable:
        if all(each.kind.matters for each in group):
            return Answer(question, Words(group[0]).fill(group[0].kind.matters), "In places")
        meant = metric_title(group[0].target.metric)
        said = f"What {names(group)} {agreeing(group, 'shows', 'show')} is not {meant} at all."
        if len(group) == 1 and group[0].furthest:
            said += f" {_widest(group[0], 'It')}"
        return Answer(question, said, "Yes")
    worst = max(sources, key=lambda view: (view.matters is True, view.matters is None, view.distance))
    if worst.matters is False and not worst.distance:
        if _differing_as_agreed(audit):
            return Answer(question, "Each figure is right by what was agreed for it.", "No, it is agreed")
        if any(each.source.at_other_threshold for each in sources):
            return Answer(question, "Each is right at its own threshold, so they cannot be compared.", "Yes")
        said = f"{agreeing(sources, 'The', 'Every')} figure is the right number, as far as its digits go."
        if group := [each for each in sources if each.has_other_figures]:
            said += f" But these rows do not give every other figure of {names(group)}."
            return Answer(question, said, "Not for this metric")
        return Answer(question, said, "No gap")
    if worst.lacks_threshold:
        said = f"Nothing shows at which threshold {worst.name} flags a case, and its numbers depend on that."
        return Answer(question, said, "Cannot tell")
    if not worst.furthest:
        return Answer(question, f"There are no two numbers to compare for {worst.name}.", "Cannot tell")
    steady, is_within_limit = worst.steady_gap, worst.distance <= (worst.limit(worst.furthest) or 0)
    # Unless a few far larger gaps make the mean.
    if steady and (is_within_limit or worst.distance < 2 * abs(steady.mean)):
        size, side = _sized(abs(steady.mean), worst), "high" if steady.mean > 0 else "low"
        said = f"On average, the {len(worst.numbers):,} numbers of {worst.name} are {size} too {side}."
        return Answer(question, f"{said} Luck does not push so many numbers the same way.", "Yes")
    several = len(sources) > 1 or len(worst.numbers) > 1
    said = _widest(worst, ("At worst, " if several else "") + worst.name)
    if worst.matters is None:
        return Answer(question, f"{said} These rows cannot show whether that is a lot.", "Cannot tell")
    said += f" {_against_the_limit(worst)}"
    if not worst.matters and any(view.source.fails and view.source.declared for view in sources):
        return Answer(question, f"{said} Still, it is not what was agreed.", "Small, but not allowed")
    return Answer(question, said, "Yes" if worst.matters else "No")


def _widest(view: SourceView, subject: str) -> str:
    """Both numbers, in the source's own unit."""
    point = view.furthest
    assert point
    shown, right = causes.displayed(point), causes.right_number(point)
    where = f" for {series.name_of(view, point)}" if point.label else ""
    if view.rows_are_open or view.other_share:
        ours = "in this file" if where or view.other_share else "for all rows"
        return f"{subject} shows {shown}{where}, against {right} {ours}."
    return f"{subject} shows {shown}{where} instead of {right}."


def _sized(gap: float, view: SourceView, digits: int = 2) -> str:
    """In the unit of the source's numbers."""
    is_percentage = "%" in view.numbers[0].number.text
    return f"{phrases.size(100 * gap, digits)} points" if is_percentage else phrases.size(gap, digits)


def _against_the_limit(view: SourceView) -> str:
    if (tolerance := view.result.tolerance) is not None:
        return f"That gap is {'beyond' if view.matters else 'within'} your tolerance of {tolerance:g}."
    point = view.furthest
    noise = view.limit(point) or 0
    # With enough digits not to look equal to the gap.
    digits = next((n for n in range(2, 6) if phrases.size(noise, n) != phrases.size(view.distance, n)), 2)
    gap, margin = (_sized(each, view, digits) for each in (view.distance, noise))
    whose = "the margin of error there" if point and point.label else "the margin of error"
    return f"That gap, {gap}, is {'larger than' if view.matters else 'within'} {whose} (±{margin})."


def _why_agreed(group: Sequence[SourceView]) -> Answer:
    rows = any(each.source.declared and each.source.declared.rows for each in group)
    one, many = ("choice of cases", "choices of cases") if rows else ("formula", "formulas")
    said = f"{names(group)} {agreeing(group, f'has its own agreed {one}', f'have their own agreed {many}')}."
    if (comparison := group[0].result.comparison) and not any(
        n.where for each in group for n in each.source.numbers
    ):
        said += f" {agreeing(group, 'Its figure is', 'Their figures are')} about {comparison.champion}."
    return Answer("Why is it there?", said, "Different cases" if rows else "Different formulas")


def _why(audit: AuditView) -> Answer:
    found = {name: group for name, kind in KINDS.items() if kind.reason and (group := audit.of_kind(name))}
    shorts = list(dict.fromkeys(KINDS[kind].reason for kind in found))

    def who(group: Sequence[SourceView]) -> str:
        return "It" if len(audit.sources) == 1 else names(group)

    said = [f"{who(group)} {agreeing(group, *KINDS[kind].why)}." for kind, group in found.items()][:3]
    if found.keys() == {"formula"} and found["formula"][0].target.metric == PR_AUC:
        target = found["formula"][0]
        said = [
            "PR AUC is the area under a curve, and tools measure that area in different ways. Here "
            f"{names(found['formula'])} {agreeing(found['formula'], 'does', 'do')} not use "
            f"{Words(target).formula}."
        ]
    elif len(found) == 1 and (
        both := [each for each in audit.of_kind("rows", "round") if each.lead and not each.uses_target]
    ):
        said.append(f"{who(both)} also {agreeing(both, *KINDS['formula'].why)}.")
    if both := [each for each in audit.of_kind("mistake") if each.has_other_rows]:
        said.append(f"{who(both)} also {agreeing(both, *KINDS['rows'].why)}.")
    elif audit.result.same_model and found.keys() <= {"formula", "metric", "mistake"}:
        said.append("The calculations differ, not the model.")
    return Answer("Why is it there?", " ".join(said), shorts[0] if len(shorts) == 1 else "Several reasons")
