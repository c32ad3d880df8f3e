"""From the figures that a table or a dashboard displays to claims."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from whichauc.errors import InputError
from whichauc.model.claim import Beside, Claim, Displayed, source_key
from whichauc.model.metrics import PR_AUC
from whichauc.model.rows import RowRule
from whichauc.reported.claims import COUNTS, figure_text, merged, number
from whichauc.reported.export import Export, Origin
from whichauc.reported.metrics import known_metric, meaning, stating, tool_of
from whichauc.tables.files import check_limit
from whichauc.text import counted, is_number, listing, natural, quoted

Where = tuple[tuple[str, str], ...]
_GAPS = frozenset({"", "-", "null", "undefined", "none"})
_LIKE_AN_AREA = re.compile(r"\W{0,2}(\d{0,2}[.,]\d+(?![.,\d])|\d{1,3} ?%)")


class Scope(NamedTuple):
    """Whose figure it is, and which rows it covers."""

    origin: Origin = Origin()
    where: Where = ()
    at: str | None = None
    covers: RowRule | None = None


@dataclass(slots=True)
class Figure:
    metric: str
    """Empty where the layout itself says that it is the area."""
    text: str
    scope: Scope
    row: int
    column: str
    padded: int = 0
    expect: str | None = None
    tool: str | None = None


def beside(area: str, shown: Mapping[str, str], is_alone: bool = False) -> dict[str, tuple[str, str]]:
    """Of the metrics shown with an area, those that are figures on its rows: each with its kind and text."""
    about, found = meaning(area).about, dict[str, list[tuple[str, str]]]()
    for name, text in shown.items():
        says = meaning(name)
        # Beside a PR AUC, a plain AUC is the other one.
        kind = "roc_auc" if says.kind == "auc" and meaning(area).kind == "area" else says.kind
        belongs = says.about == about or (is_alone and not says.about and not meaning(area).splits)
        clean = figure_text(kind, text) if name != area and kind in Beside.model_fields and belongs else None
        # A run's parameter `precision` can be 32.
        if clean and (kind in (*COUNTS, "log_loss") or natural(clean)[0] <= (100 if "%" in clean else 1)):
            found.setdefault(kind, []).append((name, clean))
    return {each[0][0]: (kind, each[0][1]) for kind, each in found.items() if len(each) == 1}


def from_figures(figures: Sequence[Figure], export: Export, names_are_metrics: bool = False) -> list[Claim]:
    """Unless `names_are_metrics`, a name that is not a known metric's may be a source's."""
    titles = export.runs(figure.scope.origin for figure in figures)
    figures = [figure for figure in figures if figure.scope.origin in titles]
    areas = _areas(figures, names_are_metrics, export)
    check_limit("sources", len(areas), export.file)
    sources: dict[Origin, dict[str, list[Figure]]] = {origin: {} for origin in titles}
    shown: dict[tuple[Scope, int | str], list[Figure]] = {}
    gaps = Counter[str]()
    for figure in figures:
        if figure.metric not in areas:
            if meaning(figure.metric).is_figure and not is_gap(figure.text):
                for place in (figure.row, figure.column):
                    shown.setdefault((figure.scope, place), []).append(figure)
        elif is_gap(figure.text) and (figure.metric or figure.scope.at):
            gaps[figure.column] += 1
        else:
            sources[figure.scope.origin].setdefault(figure.metric, []).append(figure)
    for column, count in gaps.items():
        export.note(f"Skipped {counted(count, 'row')} of {export.file} without {quoted(column)}.")
    claims, read, used = list[Claim](), set[str](), set[str]()
    for origin, metrics in sources.items():
        wanted, title = _of_one_source(origin, list(metrics), export), titles[origin]
        read.update(wanted)
        for metric in wanted:
            is_one = len(wanted) == 1 or all(known_metric(each) not in (None, PR_AUC) for each in wanted)
            name = title if title and is_one else f"{title} {metric}".strip()
            # A column called `value` names nothing, unless audit.toml speaks of it so.
            if source_key(name) == "value" and all(
                source_key(each.name) != "value" for each in export.config.sources
            ):
                name = PurePath(export.file).stem
            for figure in _points(metrics[metric], name, export):
                around = beside(metric, _around(figure, shown), len(wanted) == 1)
                used.update(around)
                claims.append(_claim(figure, name, title, dict(around.values()), export))
    check_limit("reported numbers", len(claims), export.file)
    found = merged(claims)
    check_limit("sources", len(found), export.file)
    training = {name for name in areas if meaning(name).is_training}
    export.account(read, training, used, (figure.metric for figure in figures))
    if not names_are_metrics and export.config.metric is None:
        export.unread += _doubtful(
            [f for f in figures if f.metric not in areas and f.metric not in used], areas, claims
        )
    export.unread += _without_numbers(figures, areas, export.config.metric is None)
    export.without_area(
        {run: title for run, title in titles.items() if not sources[run] and source_key(title) not in found}
    )
    return list(found.values())


def _areas(figures: Sequence[Figure], names_are_metrics: bool, export: Export) -> set[str]:
    names = list(dict.fromkeys(figure.metric for figure in figures))
    if values := {figure.column for figure in figures if not figure.metric}:
        listed = {figure.metric for figure in figures if figure.column in values}
        return {name for name in listed if not name or meaning(name).kind == "area"}
    if found := export.areas(names):
        return set(found)
    # With no metric in sight, the names are the sources'. `prod:f1` is then a figure of `prod`.
    # In a row that names its source, only a name that says nothing, such as `score`, can be the area.
    sources = {
        figure.metric
        for figure in figures
        if (says := meaning(figure.metric)).kind == "unknown"
        and not (says.about and figure.scope.origin.name)
        and _is_displayed(figure.text)
    }
    about = {meaning(name).about for name in sources}
    metrics = [says for says in map(meaning, names) if says.names_another_metric and says.kind not in COUNTS]
    if (
        names_are_metrics
        or not sources
        or any(not says.is_figure or says.about not in about for says in metrics)
    ):
        raise export.no_area(names)
    return sources


def _is_displayed(text: str) -> bool:
    with suppress(InputError):
        return bool(Displayed.parse(text))
    return False


def _doubtful(left: Sequence[Figure], areas: set[str], claims: Sequence[Claim]) -> list[str]:
    """The names of the figures that could be numbers to audit."""
    about = {meaning(name).about for name in areas}
    are_sources = all(name and meaning(name).kind == "unknown" for name in areas)
    spellings = {meaning(name).spelling for name in areas}
    in_percent = any(claim.numbers[0].displayed.taken_as_percentage for claim in claims)
    found = set()
    for figure in left:
        says = meaning(figure.metric)
        if says.kind in ("area", "auc"):  # beside a PR AUC, its mean and the ROC AUC are no further numbers
            is_own = says.kind == "auc" or (says.is_summary and says.spelling in spellings)
            could_be = not says.is_training and (says.about not in about or not is_own)
        else:
            could_be = says.kind == "unknown" or (are_sources and says.kind == "other")
        if could_be and (
            looks_like_an_area(figure.text)
            or (in_percent and is_number(figure.text) and _is_displayed(figure.text))
        ):
            found.add(figure.metric)
    return sorted(found)


def _without_numbers(figures: Sequence[Figure], areas: set[str], takes_all: bool) -> list[str]:
    """The sources that only a column or a key names, and whose every value is empty or null."""
    are_sources = takes_all and all(name and meaning(name).kind == "unknown" for name in areas)
    filled = {figure.metric for figure in figures if not is_gap(figure.text)}
    empty = {figure.metric for figure in figures if not figure.scope.origin.is_run} - filled - {""}
    return sorted(
        name
        for name in empty
        if (name in areas or (are_sources and meaning(name).kind == "unknown"))
        and not meaning(name).is_training
    )


def _of_one_source(origin: Origin, metrics: list[str], export: Export) -> list[str]:
    if export.asked_for(metrics) or all(meaning(name).kind == "unknown" for name in metrics):
        return metrics
    # `train_ap` beside `test_ap` is on training data, while `training_job_ap` may be a source like any other.
    stems = {name: set(meaning(name).about) - meaning(name).splits for name in metrics}
    evaluated = [stems[name] for name in metrics if not meaning(name).is_training]
    wanted = [name for name in metrics if not (meaning(name).is_training and stems[name] in evaluated)]
    are_areas = any(known_metric(name) in (None, PR_AUC) for name in wanted)
    if (
        len({meaning(name).about if origin.name and are_areas else meaning(name).splits for name in wanted})
        > 1
    ):
        raise InputError(
            f"{export.file} has several metrics that could be meant: {listing(sorted(wanted))}. "
            "Pass --metric."
        )
    return wanted


def _around(figure: Figure, shown: Mapping[tuple[Scope, int | str], list[Figure]]) -> dict[str, str]:
    """The other figures of its row, or else those that its column gives once for its source and rows."""
    others = shown.get((figure.scope, figure.row)) or shown.get((figure.scope, figure.column), [])
    texts = {other.metric: other.text for other in others}
    return texts if len(texts) == len(others) else {}


def _points(figures: list[Figure], name: str, export: Export) -> list[Figure]:
    """Dated points in their order, without the repeats of a gauge."""
    points, series = list[Figure](), dict[object, list[Figure]]()
    for figure in figures:
        (series.setdefault(figure.scope.where, []) if figure.scope.at else points).append(figure)
    stamps = {figure.scope.at for dated in series.values() for figure in dated}
    for dated in series.values():
        dated.sort(key=_moment)
        is_scraped = len(dated) > 1 and timedelta() < _moment(dated[1]) - _moment(dated[0]) < timedelta(
            days=1
        )
        if is_scraped and (start := next((at for at, each in enumerate(dated) if is_number(each.text)), 0)):
            export.note(
                f"{quoted(name)} begins without a value, as a new gauge does. Those points were left."
            )
            del dated[:start]
        changes = [next(same) for _, same in groupby(dated, lambda figure: figure.text)]
        # Days can share two or three decimals by chance.
        is_stuck = len({figure.scope.at for figure in dated}) > 2 and len(dated[0].text.rstrip("0")) > 5
        if len(changes) == 1 and (is_scraped or is_stuck) and is_number(dated[0].text):
            export.note(f"{quoted(name)} repeats one value, as a gauge does, so it was read as one number.")
            points.append(_undated(dated[0]))
        elif len(stamps) == 1 and not (
            export.config.data.time or export.time or export.predictions.has_times
        ):
            export.note(f"The time in {export.file} was left, since the predictions have no column of times.")
            points += map(_undated, dated)
        elif is_scraped and 3 * len(changes) <= len(dated):
            export.note(
                f"{quoted(name)} repeats its values, as a gauge does, so each was read where it begins."
            )
            points += changes
        else:
            points += dated
    return points


def _moment(figure: Figure) -> datetime:
    moment = datetime.fromisoformat(figure.scope.at or "")
    return moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta())


def _undated(figure: Figure) -> Figure:
    return replace(figure, scope=figure.scope._replace(at=None))


def _claim(figure: Figure, name: str, title: str, figures: dict[str, str], export: Export) -> Claim:
    origin, where, at, covers = figure.scope
    place = f"{export.file}, column {quoted(figure.column)}, row {figure.row}"
    if not name:
        raise InputError(f"{place}: the source has no name.")
    shown = number(
        figure.text,
        place,
        where=dict(where),
        at=at,
        covers=covers,
        padded=figure.padded,
        **figures,
        **({} if figure.expect else stating(figure.metric or name)),
    )
    return Claim(
        name=name,
        numbers=(shown,),
        expect=figure.expect,
        tool=figure.tool or tool_of(figure.metric),
        run=title if origin.is_run else None,
    )


def looks_like_an_area(text: str) -> bool:
    return bool(_LIKE_AN_AREA.match(text))


def is_gap(text: str) -> bool:
    return text.lower() in _GAPS
