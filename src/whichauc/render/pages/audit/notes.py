"""What a reader must not miss about a source, and what to ask for when it is not settled."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from whichauc.model.findings import AtPrevalence, Evidence, FigureBeside
from whichauc.model.metrics import metric_title
from whichauc.render import phrases
from whichauc.render.blocks import Action
from whichauc.render.pages.audit import causes
from whichauc.render.pages.audit.kinds import metric_behind
from whichauc.render.pages.audit.views import SourceView
from whichauc.render.phrases import listed
from whichauc.text import counted, read_toml

# Luck puts this many numbers on one side less than once in a hundred times.
_LONG_RUN = 8
_FIGURES = {"prevalence": "share of positives", "roc_auc": "ROC AUC", "f1": "F1", "log_loss": "log loss"}
_REQUESTS = read_toml("render/pages/audit/requests.toml")


def notes(view: SourceView) -> Iterator[str]:
    source = view.source
    yield from dict.fromkeys(number.note for number in source.numbers if number.note)
    if view.training and view.shows_another_round and not view.training.was_named:
        last = phrases.value(view.training.value_at(view.training.last), 5)
        yield f"Dashboards display the last round, {last}, which is not the model behind these predictions."
    if view.training and view.training.by_position:
        yield "The file gives no rounds, so its entries are counted from 0. It may not list every round."
    gaps = [each.gap for each in view.numbers if each.gap is not None]
    is_one_sided = len(gaps) >= _LONG_RUN and (min(gaps) > 0 or max(gaps) < 0)
    if is_one_sided and view.is_of("unknown", "unsure"):
        side, size = "high" if gaps[0] > 0 else "low", phrases.size(abs(sum(gaps)) / len(gaps))
        yield f"Every one of its numbers is too {side}, by {size} on average."
    yield from _beside(view)
    if other := source.at_other_threshold:
        values = [
            causes.right_number(replace(point, right=own))
            for point, own in zip(view.numbers, other.values, strict=True)
        ]
        yield f"At the threshold of {other.source}, {other.threshold:g}, it is {listed(values, 3)}."
    if source.hints and source.hints.impossible:
        names = listed([metric_title(name) for name in source.hints.impossible], 7)
        yield f"No rows at all give its {names} together, at one threshold and with every case counted once."
    if not source.is_explained and source.verdict != "agrees" and (fit := view.other_metric):
        metric = metric_behind(fit, view.target)
        yield f"It would fit {causes.with_value(fit, view)}. If that metric is meant, pass --metric {metric}."
    if view.other_share:
        yield _at_its_share(view, view.other_share)
    if any(number.unsure_zeros for number in source.numbers):
        yield "Displays may drop or add zeros at the end, so it is unclear how exact this number is."
    if outside := [each.label for each in view.numbers if each.number.outside]:
        yield f"Not judged, since the file has no rows there: {listed(outside, 3)}."
    if source.hints and (same := source.hints.same_count) and same.rows:
        there = f"they give {causes.recomputed(same, source)}" if len(source.numbers) == 1 else "they differ"
        yield f"That count fits {same.rows.description}, but in this file {there}."
    if source.hints and source.hints.as_percentage:
        yield f"Read as a percentage, it fits {causes.with_value(source.hints.as_percentage, view)}."


def _at_its_share(view: SourceView, moved: AtPrevalence) -> str:
    point = view.numbers[0]
    where, there = (
        f" for {point.label}" if point.label else "",
        causes.right_number(replace(point, right=moved.value)),
    )
    shares = f"{phrases.percent(moved.share)} against {phrases.percent(moved.in_file)} in this file"
    left = phrases.size(abs((point.number.value or 0) - moved.value))
    verdict = (
        "That covers the gap, within the margin of error."
        if moved.covers_gap
        else f"That does not cover the gap: {left} is left, which is more than luck."
    )
    return f"Its share of positives{where} is {shares}. At its share, this file gives {there}. {verdict}"


def _beside(view: SourceView) -> Iterator[str]:
    """Figures that differ from the file's, unless the story accounts for them."""
    differing: dict[str, list[tuple[FigureBeside, str]]] = {}
    for point in view.numbers:
        for figure in point.number.beside:
            if figure.agrees is False and not (figure.fits and view.source.is_explained):
                differing.setdefault(figure.name, []).append((figure, point.label))
    if view.other_share and len(view.numbers) == 1:
        differing.pop("prevalence", None)
    for name, ((figure, label), *others) in differing.items():
        where = f"For {label}, it" if label else "It"
        more = f" That differs for {counted(len(others), 'other number')} too." if others else ""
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


def cheapest_first(view: SourceView) -> list[Action]:
    """Results of the first release name none. Where the count fits and the value not, the rows differ."""
    source = view.source
    wanted = source.ask_for or (("digits",) if source.decimals_needed else ("export", "code"))
    if view.other_share or (source.hints and source.hints.same_count):
        wanted = "export", *(each for each in wanted if each != "export")
    return [request(each, view) for each in wanted]


def request(wanted: Evidence, view: SourceView) -> Action:
    file, decimals = view.result.record.population.file, view.source.decimals_needed
    blanks = {
        "count": shlex.quote(f"{view.name}:rows=N"),
        "digits": counted(decimals, "decimal") if decimals else "more decimals",
        "file": shlex.quote(file) if "." in file else "OURS.csv",
        "database": " --database DATABASE" if view.result.record.population.database else "",
    }
    name = "row_counts" if wanted == "row_count" and len(view.source.numbers) > 1 else wanted
    return Action(*(text.format_map(blanks) for text in _REQUESTS[name]))
