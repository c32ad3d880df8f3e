"""What a source shows and what gives it, in an engineer's terms."""

import re

from whichauc.model.findings import Match, Shown, Source, Training
from whichauc.render import phrases
from whichauc.render.pages.audit import series
from whichauc.render.pages.audit.views import NumberView, SourceView
from whichauc.render.phrases import listed, step_name

# Up to this chance of error, the engine offers a story as a possibility.
_LIKELY = 0.2
_MOST_DECIMALS = 8
_WELL_KNOWN = ("scikit-learn", "XGBoost", "LightGBM", "CatBoost", "Keras", "Spark", "MLflow", "TorchMetrics")


def sure(view: SourceView) -> str | None:
    """Not for a fit that is mentioned only because it is a usual one."""
    chance = view.source.chance
    return phrases.sure(chance) if view.lead and chance is not None and chance <= _LIKELY else None


def _needs_every_digit(number: Shown, other: float | None) -> bool:
    """Whether the two would look equal once shortened, although they are not."""
    return number.value is not None and other is not None and 1e-12 < abs(number.value - other) < 1e-6


def displayed(point: NumberView) -> str:
    """As it was given, without the tail of a number that was printed in full."""
    if _needs_every_digit(point.number, point.right):
        return point.number.text
    return re.sub(rf"(\.\d{{{_MOST_DECIMALS}}})\d{{3,}}", r"\1…", point.number.text)


def right_number(point: NumberView) -> str:
    """In the unit of the displayed one."""
    number = point.number
    most = 16 if _needs_every_digit(number, point.right) else 6
    return phrases.like(point.right, number.text, min(number.decimals or 0, most))


def each_shown(view: SourceView) -> list[str]:
    if training := view.training:
        step = training.shown if view.is_of("round") else training.judged
        return [f"{phrases.value(training.value_at(step), 5)} ({step_name(training, step)})"]
    if len(view.numbers) > 3:
        return [f"{len(view.numbers):,} numbers"]
    return [displayed(each) + (f" ({each.label})" if each.label else "") for each in view.numbers]


def shown(view: SourceView) -> str:
    return " / ".join(each_shown(view))


def verdict(source: Source) -> str:
    return source.verdict.replace("_", " ")


def recomputed(match: Match, source: Source, index: int = 0) -> str:
    most = 16 if _needs_every_digit(source.numbers[index], match.values[index]) else _MOST_DECIMALS + 1
    places = min(max(6, *((number.decimals or 0) + 1 for number in source.numbers)), most)
    places = 6 if source.training else places
    ends = match.bands[index] or (match.values[index],)
    return " to ".join(phrases.value(end, places) for end in ends)


def with_value(match: Match, view: SourceView) -> str:
    source, title = view.source, series.title(match)
    if len(source.numbers) > 1:
        return title
    if match.rows:
        return f"{title} ({share_of_rows(match, view)})"
    return f"{title} ({recomputed(match, source)})"


def share_of_rows(match: Match, view: SourceView) -> str:
    count, total = match.rows.count if match.rows else 0, view.result.record.population.rows
    return f"{count:,} of {total:,} rows" if count <= total else f"{count:,} rows, from {total:,}"


def round_name(training: Training, step: int) -> str:
    if training.overwritten and step == training.matching:
        return f"an earlier value at {step_name(training, step)}"
    return f"{step_name(training, step)} of {training.last:,}" + (
        ", the best," if step == training.best else ""
    )


def cause(view: SourceView) -> str:
    """Follows the verdict on the terminal's line: what fits, no more firmly than the evidence allows."""
    source, lead = view.source, view.lead
    story = _story(view)
    if source.declared and source.verdict == "contradicted":
        declared = with_value(source.declared, view).removeprefix("the ")
        training, at = view.training, ""
        if training:
            at = f" at {step_name(training, training.judged)}"
            if training.matching is not None and training.matching != training.judged:
                story = f"{round_name(training, training.matching)} is the one that fits"
        return f"is not the declared {declared}{at}; {story}"
    if source.verdict == "confirmed" and lead and not lead.placeholder and not view.training:
        return f"matches the declared {with_value(lead, view).removeprefix('the ')}"
    return story


def best_known(source: Source) -> list[str]:
    """The first of its tools, and a second only if most people know it. The details name the rest."""
    return [*source.tools[:1], *[name for name in source.tools[1:] if name in _WELL_KNOWN][:1]]


def _story(view: SourceView) -> str:
    source, lead = view.source, view.lead
    if view.is_split:
        return series.stretches(view, series.title)
    if source.verdict == "agrees":
        return f"equals the value to quote, by {view.target.title}, in every digit shown"
    if lead and source.verdict == "tentative" and "other_days" in source.ask_for:
        judged = sum(not number.outside for number in source.numbers)
        return f"fits {series.title(lead)}, but only {judged:,} of its numbers are for this file's days"
    usual = [with_value(each, view) for each in view.usual_fits if not lead or each.group != lead.group]
    if view.is_of("prevalence"):
        return "is not this file's number, but is near it at its own share of positives"
    if not lead:
        if usual:
            return f"fits {listed(usual)}, but so could a number from other rows"
        return "fits nothing beyond chance" if source.matches else "fits nothing that was tried"
    libraries = f", as in {listed(best_known(source))}" if source.tools and not lead.slip else ""
    if lead.placeholder and not lead.slip:
        return f"is a placeholder, not a measurement{libraries}"
    what = ("a slip: " if lead.slip else "") + with_value(lead, view)
    if not source.is_explained:
        if view.training and lead.step is not None:
            what = f"{round_name(view.training, lead.step)} by {what}"
        doubt = sure(view) or "or a coincidence"
        return f"may be {what}, {doubt}" + (f"; also fits {listed(usual)}" if usual else "")
    if view.training and lead.step is not None:
        number = phrases.value(lead.values[0], 5)
        return f"{round_name(view.training, lead.step)} gives {number} by {series.title(lead)}{libraries}"
    return what if lead.rows else f"matches {what}{libraries}"


def how_sure(view: SourceView) -> str:
    source, lead = view.source, view.lead
    if source.verdict == "confirmed":
        return "The declared calculation gives every digit shown."
    if not source.matches or source.chance is None:
        return f"None of the {source.tried:,} explanations that were tried gives all its numbers."
    if lead and lead.placeholder and not lead.slip:
        return "These rows allow no real value."
    return f"The chance that the best fit is not the cause is {phrases.chance(source.chance)}."
