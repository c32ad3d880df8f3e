"""Tables that people write: `source,value`, `source,metric,value`, or a column for each metric or source.

A leaderboard, a tracker's table of runs and a JSON file of metrics are the last of these.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from whichauc.errors import InputError
from whichauc.model.claim import Claim, source_key
from whichauc.model.moments import DAY, iso, read_moment
from whichauc.model.rows import Period, RowRule
from whichauc.reported.export import Export, Origin
from whichauc.reported.figures import Figure, Scope, Where, from_figures, is_gap, looks_like_an_area
from whichauc.reported.metrics import meaning
from whichauc.reported.sheet import METRIC_KEYS, NAMES, RUN_IDS, RUN_NAMES, SOURCES, VALUE_KEYS, Sheet, key_of
from whichauc.reported.stamps import week_start
from whichauc.text import listing, quoted, words

_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "description", "error"}
_BOOKKEEPING = {"runid", "name", "user", "status", "state", "starttime", "duration", "sourcetype"}
_BOOKKEEPING |= {"sourcename"}


@dataclass
class _Layout:
    """The columns that say whose a number is and what it is."""

    value: str | None
    metric: str | None
    name: str | None
    run_id: str | None
    expect: str | None
    selecting: dict[str, str]

    @classmethod
    def of(cls, sheet: Sheet, export: Export) -> "_Layout":
        value, expect = sheet.find(*VALUE_KEYS), sheet.find("expect")
        metric = sheet.find_text(*METRIC_KEYS) if value else None
        is_wandb = sheet.find("state") and sheet.find("runtime")
        run_id = sheet.find(*RUN_IDS) or (sheet.find("id", "name") if is_wandb else None)
        selecting = sheet.selecting(sheet.cells.keys() - {value, expect, metric}, export)
        selecting = _parameters(sheet, selecting, export) if run_id else selecting
        names = (name for key in NAMES if (name := sheet.find_text(key)) and name not in selecting)
        name = (sheet.find("source") if value else None) or next(names, None)
        selecting.pop(name or "", None)
        return cls(value, metric, name, run_id, expect, selecting)

    @property
    def lists_sources(self) -> bool:
        """As opposed to runs or models, of which two can have one name."""
        return key_of(self.name or "") in SOURCES


def read(sheet: Sheet, export: Export) -> list[Claim] | None:
    if not sheet.has_header:
        if len(sheet.cells) != 2 or sheet.is_numeric(next(iter(sheet.cells))):
            return None
        sheet = replace(sheet, cells=dict(zip(("source", "value"), sheet.cells.values(), strict=True)))
    layout = _Layout.of(sheet, export)
    value, metric = layout.value, layout.metric
    rest = [
        name for name in sheet.cells if name not in (value, metric, layout.name, layout.run_id, layout.expect)
    ]
    time, stamps = sheet.times([] if layout.run_id else rest, export)
    layout.selecting.pop(time or "", None)
    rest = [name for name in rest if name != time and name not in layout.selecting]
    measured = [name for name in rest if _is_measured(sheet, name, export)]
    if not (value or measured):
        return None
    if not (value or layout.name or layout.run_id):  # each column may be a source, even an empty one
        measured += [name for name in rest if name not in measured and _is_blank(sheet, name)]
    scopes = _scopes(sheet, layout, stamps, export)
    if time and len(set(stamps) - {None}) == 1 and any(map(week_start, sheet.cells[time])):
        scopes = list(map(_of_whole_week, scopes))
    if not layout.run_id:
        _refuse_unread_dates(rest, sheet, scopes, metric)
        _leave_text(sorted(set(rest) - set(measured)), sheet, scopes, metric, export)
    tool = "h2o" if sheet.find("modelid") and sheet.find("aucpr") else None
    figures, expected = [], sheet.column(layout.expect)
    for column in filter(None, (value, *measured)):
        kinds = (
            sheet.column(metric) if column == value and (metric or layout.name) else [column] * len(scopes)
        )
        for kind, text, scope, row, expect in zip(
            kinds, sheet.cells[column], scopes, sheet.rows, expected, strict=True
        ):
            padded = sheet.padded.get((row, column), 0)
            figures.append(Figure(kind, text, scope, row, column, padded, expect or None, tool))
    return from_figures(figures, export, names_are_metrics=bool(layout.run_id or tool))


def _scopes(sheet: Sheet, layout: _Layout, stamps: list[str | None], export: Export) -> list[Scope]:
    wheres, names = sheet.where(layout.selecting, export), sheet.column(layout.name)
    if layout.lists_sources and layout.value and "" in names:
        raise InputError(f"{sheet.place(layout.name or '', names.index(''))}: the source has no name.")
    if not layout.lists_sources:
        wheres = [
            tuple((export.model(name) | dict(where)).items())
            for name, where in zip(names, wheres, strict=True)
        ]
    covered = None if layout.lists_sources or layout.metric else list(zip(wheres, stamps, strict=True))
    origins = _origins(sheet, layout.name, layout.run_id, covered)
    return [Scope(*each) for each in zip(origins, wheres, stamps, strict=True)]


def _of_whole_week(scope: Scope) -> Scope:
    """A lone stamp would be taken for a day."""
    if not scope.at:
        return scope
    before = iso(read_moment(scope.at) + 7 * DAY)
    return scope._replace(at=None, covers=RowRule(period=Period(start=scope.at, before=before)))


def _refuse_unread_dates(names: list[str], sheet: Sheet, scopes: list[Scope], metric: str | None) -> None:
    """Without their dates, the points of a series would each be judged on all rows."""
    numbers = [(s.origin.name, s.where, s.at, m) for s, m in zip(scopes, sheet.column(metric), strict=True)]
    for name in filter(sheet.seems_to_date, names):
        cells = sheet.cells[name]
        is_figure = meaning(name).kind not in ("other", "unknown") or any(map(looks_like_an_area, cells))
        if not is_figure and len(set(zip(numbers, cells, strict=True))) > len(set(numbers)):
            index = next(index for index, cell in enumerate(cells) if cell)
            raise InputError(
                f"{sheet.place(name, index)}: {quoted(cells[index])} cannot be read as a date, and the "
                "predictions have no such column to select by. Write each period's first day, as 2024-03-14."
            )


def _is_measured(sheet: Sheet, name: str, export: Export) -> bool:
    is_named = meaning(name).kind not in ("other", "unknown") or bool(export.asked_for([name]))
    return is_named or sheet.is_numeric(name) or any(map(looks_like_an_area, sheet.cells[name][:200]))


def _is_blank(sheet: Sheet, name: str) -> bool:
    return _REMARKS.isdisjoint(words(name)) and all(map(is_gap, sheet.cells[name]))


def _parameters(sheet: Sheet, selecting: dict[str, str], export: Export) -> dict[str, str]:
    """A run's parameter selects rows only if that is what tells the runs apart, or if it is the fold."""
    return {
        name: theirs
        for name, theirs in selecting.items()
        if key_of(name) not in _BOOKKEEPING
        and (len(set(sheet.cells[name]) - {""}) > 1 or theirs in ("fold", "model", export.config.data.fold))
    }


def _origins(
    sheet: Sheet, named: str | None, run_id: str | None, covered: Sequence[tuple[Where, str | None]] | None
) -> list[Origin]:
    """Rows of one name are one source, unless they cover the same rows: then they are from different runs."""
    names, ids = sheet.column(named), sheet.column(run_id)
    is_run = bool(run_id or (named and key_of(named) in RUN_NAMES))
    spelt = {source_key(name): name for name in reversed(names)}
    names = [spelt[source_key(name)] for name in names]
    if covered is None:
        return [Origin(name, id, is_run) for name, id in zip(names, ids, strict=True)]
    repeated = {name for (name, _), times in Counter(zip(names, covered, strict=True)).items() if times > 1}
    if not run_id or run_id == named:
        # Numbered by their content, so that the order of the rows changes nothing.
        content = [[sheet.cells[name][index] for name in sorted(sheet.cells)] for index in range(len(names))]
        ids, seen = [""] * len(names), Counter[str]()
        for index in sorted(range(len(names)), key=content.__getitem__):
            seen[names[index]] += 1
            ids[index] = str(seen[names[index]])
    return [
        Origin(name, id if name in repeated or (run_id and not name) else "", is_run)
        for name, id in zip(names, ids, strict=True)
    ]


def _leave_text(
    names: list[str], sheet: Sheet, scopes: list[Scope], metric: str | None, export: Export
) -> None:
    """Free text is left, but not a column that seems meant to select rows."""
    if not (names := [name for name in names if any(sheet.cells[name])]):
        return
    numbers = list(zip(scopes, sheet.column(metric), strict=True))
    for name in sorted(names) if sheet.find("source") else ():
        close = get_close_matches(name.casefold(), export.columns.keys() - {name.casefold()}, 1, 0.8)
        hint = f" Did you mean {quoted(close[0])}?" if close else ""
        is_brief = all(len(cell.split()) < 2 for cell in sheet.cells[name])
        if is_brief and (hint or len(set(zip(numbers, sheet.cells[name], strict=True))) > len(set(numbers))):
            raise InputError(
                f"The column {quoted(name)} of {sheet.file} seems to select rows, but the predictions have "
                f"no such column.{hint} Give it the name of the column that it selects by, or remove it."
            )
    export.note(
        f"Ignored {listing(sorted(names))} in {sheet.file}: text that names no column of the predictions."
    )
