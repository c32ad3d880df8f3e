"""From the series that a training run left behind to claims with a history."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whichauc.errors import InputError
from whichauc.model.claim import Claim, History, as_written
from whichauc.reported.claims import number
from whichauc.reported.export import Export, Origin
from whichauc.reported.figures import beside
from whichauc.reported.metrics import meaning, stating, tool_of
from whichauc.tables.files import check_limit
from whichauc.text import listing, plain, quoted

# A number with more decimals than this was not rounded by anybody.
_ROUNDED = 12
# MLflow's databases store an infinity as the largest float.
_INFINITE = 1e308


@dataclass
class Series:
    """One metric of one run. Values at the same step are in the order in which they were logged."""

    metric: str
    origin: Origin = field(default_factory=Origin)
    steps: Sequence[int] | NDArray[np.int64] = ()
    # Floats, or else the texts as they were printed. A metric that is not wanted needs neither.
    values: ArrayLike = ()
    texts: Sequence[str] | None = None
    # The digits of a printer that drops zeros, as %g does.
    significant: int | None = None
    float32: bool = False
    tool: str | None = None
    expect: str | None = None
    on_training_data: bool = False
    where: dict[str, str] = field(default_factory=dict)
    # Whether the steps only count a list's entries, of which the training may have skipped some.
    by_position: bool = False
    # Which of its run's several models it is about.
    model: str = ""
    # The source's name, from {run} and {metric}.
    naming: str = "{run} {metric}"


def from_series(found: Sequence[Series], export: Export, named_by_file: bool = False) -> list[Claim]:
    """`named_by_file` is for a file of one series, whose name may or may not be the metric's."""
    titles = export.runs(series.origin for series in found)
    runs: dict[Origin, list[Series]] = {}
    for series in found:
        if series.origin in titles:
            runs.setdefault(series.origin, []).append(series)
    names = sorted({series.metric for run in runs.values() for series in run})
    spelt_out = set(export.asked_for(names))
    if named_by_file and (export.config.metric or not meaning(names[0]).names_another_metric):
        spelt_out = set(names)
    areas = spelt_out or set(export.areas(names))
    if not areas:
        raise export.no_area(names)
    claims, read, used, without = list[Claim](), set[str](), set[str](), dict[Origin, str]()
    for done, (origin, run) in enumerate(runs.items()):
        export.advance(0.5 + done / len(runs) / 2)
        wanted = [s for s in run if s.metric in spelt_out or (s.metric in areas and not _is_training(s, run))]
        check_limit("reported numbers", len(claims) + len(wanted), export.file)
        if not wanted:
            without[origin] = titles[origin]
        for series in wanted:
            figures = _figures(series, run)
            claims += _claim(series, wanted, titles[origin], dict(figures.values()), export)
            read.add(series.metric)
            used.update(figures)
    if not read:
        raise InputError(
            f"{export.file} has a PR AUC only on training data: {listing(sorted(areas))}. "
            "If the predictions are for those rows, name it with --metric."
        )
    export.account(read - {export.file}, areas - read, used, set(names) - read)
    export.without_area(without)
    return sorted(claims, key=lambda claim: claim.name)


def _is_training(series: Series, run: Sequence[Series]) -> bool:
    """Keras puts `val_` before a metric's name on validation data, and nothing on training data."""
    has_twin = len(series.steps) > 1 and any(other.metric == f"val_{series.metric}" for other in run)
    return series.on_training_data or has_twin or meaning(series.metric).is_training


def _figures(series: Series, run: Sequence[Series]) -> dict[str, tuple[str, str]]:
    """Only for a single evaluation: in a history, which step they should be taken from is not yet known."""
    single = [s for s in run if len(s.steps) == 1 == len(series.steps) and s.where == series.where]
    shown = {s.metric: s.texts[0] if s.texts else repr(float(np.ravel(s.values)[0])) for s in single}
    return beside(series.metric, shown)


def _claim(
    series: Series, wanted: Sequence[Series], title: str, figures: dict[str, str], export: Export
) -> list[Claim]:
    origin, split = series.origin, meaning(series.metric).evaluation_set
    naming = "{run} {metric}" if series.naming == "{run}" and (wanted[1:] or not title) else series.naming
    name = " ".join(
        [
            naming.format(run=title, metric=series.metric),
            *filter(None, [series.model]),
            *map("=".join, series.where.items()),
        ]
    ).strip()
    if (parsed := _history(series)) is None:
        export.unread.append(name)
        export.note(f"Left {quoted(name)} in {export.file}: its values are not areas.")
        return []
    history, last = parsed
    run = title if origin.is_run else None
    if (origin.is_run or not title) and any(
        meaning(other.metric).evaluation_set != split for other in wanted
    ):
        # The predictions are from at most one of its evaluation sets, as from at most one run.
        run = f"{title} {' '.join(split) or series.metric}".strip()
    run = f"{run} {series.model}" if series.model else run
    where = (export.model(series.model or origin.name) if origin.is_run else {}) | series.where
    shown = number(
        last,
        f"{export.file}, {quoted(name)}",
        where=where,
        **figures,
        **({} if series.expect else stating(series.metric)),
    )
    tool = series.tool or tool_of(series.metric)
    return [Claim(name=name, numbers=(shown,), history=history, run=run, tool=tool, expect=series.expect)]


def _history(series: Series) -> tuple[History, str] | None:
    """With its last value that is a number, as displayed. None if the values cannot be areas."""
    order = np.argsort(series.steps, kind="stable")
    printed = None if series.texts is None else [_printed(text, series.significant) for text in series.texts]
    values = np.asarray(series.values if printed is None else [float(each) for each in printed], dtype=float)[
        order
    ]
    finite = np.abs(values) < _INFINITE
    known = values[finite]
    if (largest := np.abs(known).max(initial=0)) > 100:
        return None
    float32 = series.float32 or _are_float32(known)
    if printed is None:
        rounded = _rounded_to(known, float32)
        decimals = None if rounded is None else np.full(len(values), rounded)
    else:
        decimals = np.array([-int(each.as_tuple().exponent) if each.is_finite() else 0 for each in printed])[
            order
        ]
        decimals = None if decimals.max() > _ROUNDED and not series.significant else decimals
    last = "nan"
    if len(known):
        last = repr(float(known[-1])) if decimals is None else f"{known[-1]:.{max(decimals[finite][-1], 0)}f}"
    if largest > 1.000001:
        last += "%" if abs(known[-1]) <= 1.000001 else ""
        values, decimals = values / 100, None if decimals is None else decimals + 2
    steps = np.asarray(series.steps)[order]
    is_unstepped = bool(steps[0] == steps[-1]) and len(np.unique(known)) > 2
    history = History.model_construct(  # validating a million values would take longer than reading them
        steps=tuple(range(len(steps)) if is_unstepped else steps.tolist()),
        by_position=series.by_position or is_unstepped,
        values=tuple((values if finite.all() else np.where(finite, values, np.array(None))).tolist()),
        decimals=None if decimals is None else tuple(decimals.tolist()),
        float32=float32,
    )
    return history, last


def _printed(text: str, significant: int | None) -> Decimal:
    try:
        value, is_percentage = as_written(text if text.isascii() and "(" not in text else plain(text))
    except InputError:
        return Decimal("nan")
    if significant and value:
        return Decimal(f"{value:.{significant - 1}e}")
    return value.scaleb(-2) if is_percentage else value


def _are_float32(values: NDArray[np.float64]) -> bool:
    long = values[values.round(_ROUNDED) != values]
    return bool(len(long)) and bool((long.astype(np.float32) == long).all())


def _rounded_to(values: NDArray[np.float64], float32: bool) -> int | None:
    """The decimals that the values were rounded to before they were logged, if they were."""
    width, most = (np.float32, 5) if float32 else (np.float64, _ROUNDED)

    def fits(decimals: int) -> bool:
        return bool((values.round(decimals).astype(width) == values.astype(width)).all())

    return next(filter(fits, range(1, most + 1))) if len(values) and fits(most) else None
