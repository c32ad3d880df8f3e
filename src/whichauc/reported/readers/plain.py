"""Tables that people write: `source,value`, `source,metric,value`, or a column for each metric or source.

A leaderboard, a tracker's table of runs and a JSON file of metrics are the last of these.
"""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from whichauc.errors import InputError
from whichauc.model.claim import Claim, source_key
from whichauc.reported.export import Export, Origin
from whichauc.reported.figures import Figure, Scope, from_figures, is_gap, looks_like_an_area
from whichauc.reported.metrics import meaning
from whichauc.reported.sheet import METRIC_KEYS, NAMES, RUN_IDS, RUN_NAMES, VALUE_KEYS, Sheet, key_of
from whichauc.tables.text import counted, listing, quoted

Where = tuple[tuple[str, str], ...]


def read(sheet: Sheet, export: Export) -> list[Claim] | None:
    if not sheet.has_header:
        if len(sheet.cells) != 2 or sheet.is_numeric(next(iter(sheet.cells))):
            return None
        sheet = Sheet(
            sheet.file, dict(zip(("source", "value"), sheet.cells.values(), strict=True)), sheet.rows
        )
    value, expect = sheet.find(*VALUE_KEYS), sheet.find("expect")
    metric = sheet.find_text(*METRIC_KEYS) if value else None
    run_id = sheet.find(*RUN_IDS) or (
        sheet.find("id", "name") if sheet.find("state") and sheet.find("runtime") else None
    )
    rest = [name for name in sheet.cells if name not in (value, expect, metric)]
    selecting = sheet.selecting(rest, export)
    if run_id:
        selecting = _parameters(sheet, selecting, export)
    named = sheet.find("source") if value else None
    named = named or next(
        (name for key in NAMES if (name := sheet.find_text(key)) and name not in selecting), None
    )
    selecting.pop(named or "", None)
    rest = [name for name in rest if name not in (named, run_id)]
    time, stamps = sheet.times([] if run_id else rest, export)
    selecting.pop(time or "", None)
    rest = [name for name in rest if name != time and name not in selecting]
    wheres = sheet.where(selecting, export)
    is_source = bool(value and named and key_of(named) in ("source", "series"))
    origins = _origins(
        sheet, named, run_id, None if is_source or metric else list(zip(wheres, stamps, strict=True))
    )
    if named and key_of(named) not in ("source", "series", "tool", "dashboard"):
        wheres = [
            tuple((export.model(run.name) | dict(where)).items())
            for run, where in zip(origins, wheres, strict=True)
        ]
    scopes = [Scope(*each) for each in zip(origins, wheres, stamps, strict=True)]
    measured = [name for name in rest if _is_measured(sheet, name, export)]
    if not (value or measured):
        return None
    if not run_id:
        _leave_text([name for name in rest if name not in measured], sheet, scopes, metric, export)
    figures, expected = [], sheet.column(expect)
    tool = "h2o" if sheet.find("modelid") and sheet.find("aucpr") else None
    for column in filter(None, (value, *measured)):
        kinds = sheet.column(metric) if column == value and (metric or named) else [column] * len(scopes)
        gaps = 0
        for index, (text, row) in enumerate(zip(sheet.cells[column], sheet.rows, strict=True)):
            if is_source and not origins[index].name:
                raise InputError(f"{sheet.place(named or '', index)}: the source has no name.")
            if is_gap(text) and not (is_source and column == value and not stamps[index]):
                gaps += 1
            else:
                padded = sheet.padded.get((row, column), 0)
                figures.append(
                    Figure(
                        kinds[index], text, scopes[index], row, column, padded, expected[index] or None, tool
                    )
                )
        if gaps and (column == value or meaning(column).kind == "area"):
            export.note(f"Skipped {counted(gaps, 'row')} of {sheet.file} without {quoted(column)}.")
    return from_figures(figures, export, names_are_metrics=bool(run_id or tool))


def _is_measured(sheet: Sheet, name: str, export: Export) -> bool:
    is_named = meaning(name).kind not in ("other", "unknown") or bool(export.asked_for([name]))
    return is_named or sheet.is_numeric(name) or any(map(looks_like_an_area, sheet.cells[name][:200]))


def _parameters(sheet: Sheet, selecting: dict[str, str], export: Export) -> dict[str, str]:
    """A run's parameter selects rows only if that is what tells the runs apart, or if it is the fold."""
    details = {
        "runid",
        "name",
        "user",
        "status",
        "state",
        "starttime",
        "duration",
        "sourcetype",
        "sourcename",
    }
    return {
        name: theirs
        for name, theirs in selecting.items()
        if key_of(name) not in details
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
