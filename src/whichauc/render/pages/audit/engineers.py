"""The details behind each verdict: the code, what else fits, and what was ruled out or not tried."""

import shlex
from collections.abc import Iterator, Sequence

from whichauc.model.findings import ChosenRows, Match, Source
from whichauc.model.results import AuditResult
from whichauc.render import phrases
from whichauc.render.blocks import (
    Action,
    Block,
    Bullets,
    Code,
    Download,
    Entry,
    Grid,
    Heading,
    Listing,
    Numeral,
    Paragraph,
    Section,
)
from whichauc.render.pages import data, definitions, models
from whichauc.render.pages.audit import causes, rules, series
from whichauc.render.pages.audit.audit_view import AuditView
from whichauc.render.pages.audit.notes import cheapest_first
from whichauc.render.pages.audit.views import SourceView
from whichauc.render.phrases import listed

# The page stays small however many there are; the JSON result holds them all.
_MOST_SOURCES, _MOST_FITS, _MOST_UNREAD = 12, 6, 200
_LONGEST_CODE = 6000


def sections(audit: AuditView) -> Iterator[Section]:
    result = audit.result
    for view in audit.most_pressing(_MOST_SOURCES):
        yield Section("details", f"{view.name}: {causes.verdict(view.source)}", _source(view))
    if result.unread:
        yield Section("details", "Not read, and so not checked", [Bullets(result.unread[:_MOST_UNREAD])])
    yield Section("details", "Every release rule", rules.every_rule(result))
    yield Section(
        "details", "Every definition, on your data and on the built-in examples", _definitions(result)
    )
    if folds := result.uncertainty.folds:
        yield Section("details", "The folds, one by one", definitions.parts("folds", "fold", folds.folds))
        yield Section(
            "details", "The repeats, one by one", definitions.parts("repeats", "repeat", folds.repeats)
        )
    resampled = result.uncertainty.interval or result.comparison
    bootstrap = [models.resampling(resampled)] if resampled else []
    fingerprint = [("SHA-256 to pin", result.fingerprint)] if result.fingerprint else []
    yield from data.sections(result.record, [*fingerprint, *bootstrap])
    yield Section("details", None, _last(audit))


def _source(view: SourceView) -> Iterator[Block]:
    source = view.source
    yield Paragraph(f"{causes.shown(view)}: {causes.cause(view)}. {causes.how_sure(view)}")
    yield Bullets([*(_about_the_fit(view, view.lead) if view.lead else ()), *_hints(view)])
    code = list(_code(view))
    yield from (each for each in code if len(each.text) <= _LONGEST_CODE)
    if any(len(each.text) > _LONGEST_CODE for each in code):
        yield Paragraph("Some of its code is too long to show here; the JSON result has it.", quiet=True)
    if len(source.numbers) > 1:
        yield series.table(view)
    if view.is_of("unsure", "unknown"):
        yield Heading("What would settle it, cheapest first")
        yield from cheapest_first(view)
    fits = _groups(source.matches if view.lead else view.usual_fits)
    loose = [group for group in fits[1:] if any(group[0].bands)]
    if fits := [group for group in fits if group not in loose]:
        yield Heading("What fits, most plausible first")
        yield Listing([_item(group, view, True) for group in fits[:_MOST_FITS]])
        if weaker := listed([series.title(group[0]) for group in loose], 6, "; "):
            yield Paragraph(f"Weaker fits, which give only a range: {weaker}.", quiet=True)
        more = f"The JSON result lists {len(fits) - _MOST_FITS:,} more. " if len(fits) > _MOST_FITS else ""
        yield Paragraph(f"{more}A match shows what gives the number, not what the source ran.", quiet=True)
    if source.ruled_out and not view.is_of("placeholder") and not view.is_split:
        yield Heading("Ruled out" + (", without that choice of rows" if view.lead and view.lead.rows else ""))
        yield Listing([_item(group, view, False) for group in _groups(source.ruled_out)])
    unsearched = [] if source.slips_searched else ["Slips in the pipeline that could not change the verdict."]
    if untried := [*source.not_tried, *unsearched]:
        yield from (Heading("Not tried, so not ruled out"), Bullets(untried))


def _code(view: SourceView) -> Iterator[Code]:
    source, lead = view.source, view.lead
    numbers = phrases.agreeing(source.numbers, "number", "numbers")
    theirs = source.script or (lead.script if lead else None)
    if theirs and view.is_of("partly"):
        yield Code(f"Prints what explains most of the numbers of {view.name}", theirs, "Python")
    elif theirs:
        yield Code(f"Prints the {numbers} of {view.name}", theirs, "Python")
    rows = lead.rows if lead else None
    if rows:
        which = f"the last number of {view.name}" if len(source.numbers) > 1 else view.name
        query = (
            rows.sql
            if rows.sql.startswith(("SELECT", "WITH"))
            else f"SELECT * FROM predictions WHERE {rows.sql}"
        )
        table = ", with your query's result as predictions" if view.result.record.population.database else ""
        yield Code(f"Selects the rows of {which}{table}", query, "SQL")
    if view.is_right or view.lacks_threshold:
        return
    scopes: dict[str, Source | ChosenRows] = {"": source}
    if rows and view.rows_are_open:
        scopes = {", on its own rows": rows, ", without that choice of rows": source}
    for scope, right in scopes.items():
        if right.right_script and right.right_script != theirs:
            yield Code(f"Prints the right {numbers}{scope}", right.right_script, "Python")
        if right.right_sql:
            yield Code(f"Gives the right {numbers}{scope}", right.right_sql, "SQL")


def _groups(matches: Sequence[Match]) -> list[list[Match]]:
    """Calculations that are equal on these rows, together."""
    groups: dict[int, list[Match]] = {}
    for match in matches:
        groups.setdefault(match.group, []).append(match)
    return list(groups.values())


def _item(group: Sequence[Match], view: SourceView, in_full: bool) -> Listing.Item:
    first, (title, *twins) = group[0], dict.fromkeys(map(series.title, group))
    notes = [f"Equal on these rows: {listed(twins, 6, '; ')}."] if twins else []
    if in_full:
        notes += [f"Fix: {first.slip_fix}"] if first.slip else []
        notes += [f"As in {listed(first.libraries, 3, '; ')}."] if first.libraries and not first.slip else []
        as_is = not (first.slip or first.rows or view.result.record.population.lower_is_positive)
        if as_is and first.code and first.tools and not (view.lead and view.lead.script):
            language = f" ({first.language})" if first.language else ""
            notes.append(f"The call in {first.tools[0]}{language}, on labels y and scores s: {first.code}")
        notes += [first.definition] if first.title else []
    single = len(view.source.numbers) == 1
    return Listing.Item(causes.recomputed(first, view.source) if single else "", title, notes)


def _about_the_fit(view: SourceView, lead: Match) -> Iterator[str]:
    source = view.source
    equal = [match for match in source.matches if match.group == lead.group]
    yield lead.slip_explanation or f"About this formula: {lead.plain}"
    if lead.reason:
        yield phrases.sentence(lead.reason)
    if any(lead.bands):
        yield (
            "That calculation depends on row order or partitions, so it gives a range, which is "
            "weaker evidence."
        )
    if lead.slip and (innocent := [series.title(match) for match in equal if not match.slip]):
        yield f"With no mistake, these rows give the same value by {listed(innocent, 3, '; ')}."
    for slip in equal if not lead.slip else ():
        if slip.slip_kind in ("missing-sigmoid", "doubled-sigmoid"):
            yield (
                f"On these scores that call amounts to {slip.slip}. {slip.slip_explanation} Fix: "
                f"{slip.slip_fix}"
            )
            break
    rivals = [
        series.title(group[0])
        for group in _groups(source.matches)[1:]
        if any(match.common for match in group) or (source.slips_searched and not any(group[0].bands))
    ]
    if rivals and not lead.placeholder:
        yield f"These digits cannot exclude {listed(rivals, 4, '; ')}."
    if source.decimals_needed and source.is_explained:
        yield f"Showing {source.decimals_needed} decimals would narrow it down."


def _hints(view: SourceView) -> Iterator[str]:
    hints = view.source.hints
    if not hints or not view.is_of("unsure", "unknown"):
        return
    if hints.nearest and view.is_of("unknown"):
        yield (
            f"Nearest, but not matches: {'; '.join(causes.with_value(each, view) for each in hints.nearest)}."
        )
    if hints.within_noise is not None and not view.lacks_threshold:
        yield f"It lies {'within' if hints.within_noise else 'beyond'} the sampling noise of the value here."
    if hints.prevalence and not hints.at_its_prevalence:
        yield f"It would fit if {phrases.percent(hints.prevalence)} of the rows were positives."
    if view.is_of("unknown"):
        yield "Never tried: two slips at once, and rows or columns that are not in this file."


def _definitions(result: AuditResult) -> Iterator[Block]:
    yield definitions.listing(result.values, result.examples)
    for each in result.examples:
        labels, scores = (", ".join(map(str, column)) for column in (each.labels, each.scores))
        yield Paragraph(
            f"The example “{each.name}”: labels {labels}; scores {scores}. {each.about}", quiet=True
        )
    yield definitions.download(result.values, result.examples)


def _last(audit: AuditView) -> Iterator[Block]:
    result = audit.result
    if len(result.sources) > _MOST_SOURCES:
        yield Paragraph(
            f"Details are given for {_MOST_SOURCES} sources; the JSON result has all.", quiet=True
        )
    if result.sources and not audit.is_gated and not result.on_probe:
        what, option = "formula", f"--expect {shlex.quote(result.headline.name)}"
        if audit.thresholds:
            only = next(iter(audit.thresholds)) if len(audit.thresholds) == 1 else None
            what, option = "threshold", f"--threshold {'SCORE' if only is None else only}"
        yield Action(
            f"Record the {what} as agreed, so that the next audit notices a change.",
            f"whichauc audit ... {option} --save-config agreed.toml",
        )
    header = ("source", "rows", "displayed", "verdict", "best fit", "recomputed", "right value", "fits")
    yield Download("sources", Grid(header, [row for view in audit.sources for row in _rows(view)]))


def _rows(view: SourceView) -> Iterator[list[Entry]]:
    """Each number has a verdict of its own, so that one odd day does not taint the others."""
    for index, point in enumerate(view.numbers):
        number, story, verdict = point.number, point.story, str(view.source.verdict)
        if number.outside:
            verdict = "outside"
        elif view.is_split:
            verdict = "fits" if story else "unexplained"
        yield [
            view.name,
            ", ".join(filter(None, (number.at, phrases.rows(number.where) if number.where else None)))
            or "all rows",
            number.text,
            verdict,
            series.title(story) if story else "",
            Numeral("", story.values[index] if story else None),
            Numeral("", point.right),
            {True: "yes", False: "no", None: ""}[point.fits],
        ]
