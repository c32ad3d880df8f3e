"""Which other rows, or other labels, give a source's numbers: the way into this package."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.explain.observed import counts_of
from whichauc.explain.rows import priors, roles
from whichauc.explain.rows.candidates import Block, blocks, family_shares
from whichauc.explain.rows.measurer import Measurer, RowFit, RuleFits
from whichauc.explain.rows.periods import window_choices
from whichauc.explain.rows.series import search_series
from whichauc.explain.rows.single import search_numbers
from whichauc.explain.rows.space import SearchSpace
from whichauc.model.base import Progress, no_progress
from whichauc.model.claim import Claim
from whichauc.model.config import DataOptions
from whichauc.model.definition import Definition
from whichauc.model.rows import ALL_ROWS, RowRule, Window
from whichauc.model.selections import Stamps, default_window, selections, stamp_of
from whichauc.predictions.dataset import Dataset

__all__ = ["RowFit", "RowSearch", "search_rows"]

_NEAR = 3
_NEEDS_ROWS = "{}, which need each row (--engine memory)"
# With fewer positives, quite different rows can give the very same value.
_FEW_POSITIVES = 30


@dataclass(frozen=True)
class RowSearch:
    found: list[RowFit]
    """The likeliest first. For a series, those that fit only a part of it come last."""
    tried: int
    not_tried: list[str]
    counted: list[RowFit]
    """Rules that give the row count shown beside a number, but not its value."""
    is_untried: bool = False


def search_rows(
    dataset: Dataset,
    claim: Claim,
    definitions: Sequence[Definition],
    options: DataOptions,
    progress: Progress = no_progress,
) -> RowSearch:
    if not definitions or all(np.isnan(number.displayed.value) for number in claim.numbers):
        return RowSearch([], 0, [], [])
    if any(number.covers and number.covers.limit for number in claim.numbers):
        return RowSearch([], 0, ["other rows, since the export says which rows each number covers"], [])
    progress("Reading the other columns", 0)
    outcome, every = RuleFits(), measurers(dataset, claim, options, progress)
    if not every:
        return RowSearch([], 0, [_NEEDS_ROWS.format("row rules")], [], is_untried=True)
    for measurer in every:
        search = search_series if measurer.window else search_numbers
        outcome.add(search(measurer, blocks_for(measurer), measurer.measurements(definitions)))
    found = merged(measurer, outcome.found)
    counted = measurer.observed.shows("rows")
    near = [
        fit
        for fit in merged(measurer, outcome.counted)
        if fit.definition == definitions[0]
        and not any((other.counts, other.positives) == (fit.counts, fit.positives) for other in found)
        and np.array(fit.counts_fit)[counted].all()
    ]
    return RowSearch(found, outcome.tried, _not_tried(measurer.space, outcome), near[:_NEAR])


def measurers(
    dataset: Dataset, claim: Claim, options: DataOptions, progress: Progress = no_progress
) -> list[Measurer]:
    """One for rows in memory, and one for each grouping of a stream, whose numbers cannot have filters."""
    spaces = SearchSpace.all_of(dataset, options)
    window = _window_of(claim) if any(space.roles.times for space in spaces) else None
    own = selections(claim, RowRule(window=window), options.timezone)
    if window:
        own = tuple(rule.model_copy(update={"period": None}) for rule in own)
    usable = [space for space in spaces if not space.is_grouped or set(own) == {ALL_ROWS}]
    return [Measurer(space, claim, own, window, progress) for space in usable]


def _window_of(claim: Claim) -> Window | None:
    """What the numbers' dates suggest, whether they are stamps or filters."""
    numbers = tuple(number.model_copy(update={"at": stamp_of(number)}) for number in claim.numbers)
    try:
        return default_window(claim.model_copy(update={"numbers": numbers}))
    except InputError:  # dates such as 02/03/2026 are matched as they are written
        return None


def blocks_for(measurer: Measurer) -> list[Block]:
    """All the rules that could lie behind this claim."""
    space, choices = measurer.space, dict(measurer.space.choices)
    if measurer.window:
        stamps, times = Stamps(measurer.claim), space.roles.times
        choices["window"] = [
            window_choices(each, times[each], measurer.window, stamps, space.zone) for each in times
        ]
    elif not any(rule.period for rule in measurer.own):
        choices["period"] = space.periods
    if not measurer.window and len(measurer.own) == 1 and measurer.plain[0]:
        choices |= space.limits(measurer.own[0])
    families = priors.SERIES_FAMILIES if measurer.window else priors.FAMILIES
    return list(blocks(family_shares(families, [kind for kind in choices if choices[kind]]), choices))


def _not_tried(space: SearchSpace, outcome: RuleFits) -> list[str]:
    missed = []
    if space.is_grouped:
        missed.append(_NEEDS_ROWS.format("row rules beyond one filter on a category and whole days"))
        if space.roles.times and not space.zone:
            missed.append("other time zones (--timezone)")
    elif space.data.detail != "rows":
        missed.append("limits and one row per entity, since the file holds totals")
    elif space.data.shape != "binary" and space.roles.label_times:
        missed.append("late labels, since there are several classes")
    if space.roles.skipped:
        limit = f"{roles.MAX_FILTERED} columns to filter on, {roles.MAX_TIMES} of times"
        limit += f" and {roles.MAX_ENTITIES} of entities"
        missed.append(
            f"row rules on {', '.join(map(repr, space.roles.skipped))}, since the search takes {limit}"
        )
    if outcome.left_out:
        missed.append(f"the {outcome.left_out:,} least usual row rules, which would take too long")
    return missed


def merged(measurer: Measurer, fits: Iterable[RowFit]) -> list[RowFit]:
    """Each story under its likeliest rule, with all their shares. The best first.

    Rules are one story if they choose the same rows with the same labels, or differ only in negatives that
    rank below every positive, which no area sees. Those that are one story with no rule at all are left out.
    """
    alike: dict[object, list[RowFit]] = {}
    for fit in sorted(fits, key=lambda each: -each.share):
        if not _changes_nothing(measurer, fit):
            alike.setdefault((fit.definition, fit.positives, fit.fits, _rounded(fit.values)), []).append(fit)
    stories = [story for group in alike.values() for story in _by_rows(measurer, group)]
    told = [replace(story[0], share=sum(fit.share for fit in story)) for story in stories]
    return sorted(told, key=lambda fit: (-sum(fit.fits), -fit.share))


def _changes_nothing(measurer: Measurer, fit: RowFit) -> bool:
    counts = np.array([counts_of(each) for each in measurer.plain])
    if fit.positives != tuple(counts[:, 1]):
        return False
    counts_fit = measurer.observed.counts_fit(counts, len(measurer.space.data.classes))
    is_same = np.allclose(
        measurer.plain_values(fit.definition), fit.values, rtol=0, atol=1e-12, equal_nan=True
    )
    return is_same and bool(counts_fit[np.array(fit.fits)].all())


def _by_rows(measurer: Measurer, alike: list[RowFit]) -> Iterable[list[RowFit]]:
    if len(alike) == 1 or (sum(alike[0].positives) >= _FEW_POSITIVES and set(alike[0].values) != {1.0}):
        return [alike]
    stories: dict[object, list[RowFit]] = {}
    for fit in alike:
        stories.setdefault(
            tuple(map(_positive_scores, measurer.selected(fit.rule, range(measurer.size)))), []
        ).append(fit)
    return stories.values()


def _positive_scores(data: Evaluation | None) -> bytes:
    return np.sort(data.scores[data.labels]).tobytes() if data else b""


def _rounded(values: Iterable[float]) -> bytes:
    return bytes(np.nan_to_num(np.round(list(values), 12), nan=-1))
