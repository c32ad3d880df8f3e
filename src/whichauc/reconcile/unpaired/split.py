"""From two sets that share no case to the result's steps and segments."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product
from statistics import NormalDist
from typing import Any

import numpy as np

from whichauc.compute import counting
from whichauc.compute.arrays import Ints
from whichauc.compute.evaluation import MAX_LEVELS, Covariate, Evaluation
from whichauc.compute.preparation import PLAIN
from whichauc.compute.threads import in_threads
from whichauc.errors import InputError
from whichauc.model.definition import Definition
from whichauc.model.diff import DiffStep, Kind, Shift
from whichauc.model.rows import Period, RowRule
from whichauc.model.rows_words import describe
from whichauc.names import is_like_an_id
from whichauc.predictions.covariates import MAX_NAMES
from whichauc.predictions.dataset import Dataset
from whichauc.predictions.repeats import id_codes
from whichauc.reconcile.unpaired.comparison import FEWEST, RISK, Comparison, Estimate, Exclusion
from whichauc.reconcile.unpaired.imbalances import imbalances
from whichauc.reconcile.unpaired.late_labels import lacks_positives, late_days
from whichauc.reconcile.unpaired.segments import changed_by_itself, segment_changes
from whichauc.reconcile.unpaired.sets import (
    MOST_COLUMNS,
    CaseSet,
    Segmentation,
    Sets,
    day_name,
    one_sided,
    segmented,
)
from whichauc.reconcile.unpaired.steps import about_exclusion, about_mix, about_prevalence
from whichauc.tables.frames import find_column
from whichauc.text import plain, quoted

# A change of this share of the value is one that a test should be able to show.
_WORTH_TELLING = 0.1


def split(
    datasets: Sequence[Dataset],
    data: Sequence[Evaluation],
    definition: Definition,
    ends: tuple[float, float] | None,
    by: Sequence[str],
) -> tuple[dict[str, Any], list[tuple[str, str] | None]]:
    """The result's fields, and each set's first and last day. Nothing is split if a value is undefined."""
    options, cases = [each.options for each in datasets], [_repeating_id(each) for each in datasets]
    data = [replace(own, groups=case[1]) if case else own for own, case in zip(data, cases, strict=True)]
    found: list[tuple[dict[str, Any], Sets, list[Segmentation]]] = []
    for own, columns in _readings(datasets, data, definition, by):
        sets, segmentations = segmented(own, columns, options, by)
        if not definition.ties:  # else the order of the rows counts
            first, second = in_threads(CaseSet.ranked, sets)
            sets = first, second
        fields = _compared(sets, segmentations, definition, ends, by) if ends else {}
        found.append((fields | {"imbalances": imbalances(sets, segmentations)}, sets, segmentations))
    used = {plain(each.name) for _, _, segmentations in found for each in segmentations}
    if absent := [name for name in by if plain(name) not in used]:
        raise InputError(
            f"--by {quoted(absent[0])}: both files need that column, with numbers or with 2 to {MAX_NAMES} "
            "values. Dates are not compared as segments."
        )
    fields, sets, _ = max(found, key=lambda each: _explains(each[0].get("steps", ())))
    if name := next((case[0] for case in cases if case), None):
        fields["notes"] = (
            *fields.get("notes", ()),
            f"Rows with the same {quoted(name)} were resampled together.",
        )
    days = [
        None if each.days is None else (day_name(np.nanmin(each.days)), day_name(np.nanmax(each.days)))
        for each in sets
    ]
    return fields, days


def _repeating_id(dataset: Dataset) -> tuple[str, Ints] | None:
    """A customer's rows go together, and taken one by one they would make any difference look sure."""
    for name in dataset.layout.ids if dataset.rows and dataset.evaluation.groups is None else ():
        column = dataset.column(name, "--group")
        some = column.series.iloc[:100_000]
        if MAX_LEVELS < some.nunique() < 0.9 * len(some) and (codes := id_codes(column)) is not None:
            return name, codes
    return None


def _readings(
    datasets: Sequence[Dataset], data: Sequence[Evaluation], definition: Definition, by: Sequence[str]
) -> Iterator[tuple[Sequence[Evaluation], Sequence[Sequence[Covariate]]]]:
    """The rows with their columns. Spark's counts are by one column at a time, and each is tried."""
    if all(each.rows for each in datasets):
        yield (
            data,
            in_threads(
                lambda each: each.rows.described(_worth_reading(each, by)) if each.rows else (), datasets
            ),
        )
        return
    yield data, [(), ()]
    if counting.preparation_for(definition, data[0]) == PLAIN and definition.points == "scores":
        ours, theirs = (
            {tuple(plain(c.name) for c in own.others() if c.times is None): own for own in each.grouped()}
            for each in datasets
        )
        for key in (key for key in ours if key in theirs and (not by or set(key) & set(map(plain, by)))):
            yield (ours[key], theirs[key]), (ours[key].others(), theirs[key].others())


def _worth_reading(dataset: Dataset, by: Sequence[str]) -> Iterator[str]:
    """Not ids and free text, which are slow to read and make no segments."""
    selector, layout, options = dataset.sample(), dataset.layout, dataset.options
    roles = filter(None, (options.weight, options.fold, options.repeat, options.group, *options.ignore))
    taken = {
        *layout.labels,
        *chain(*layout.scores.values()),
        *(find_column(selector.frame, name) for name in roles),
    }
    named = filter(None, (find_column(selector.frame, name) for name in by))
    for name in dict.fromkeys([*selector.frame.columns.tolist()[: 10 * MOST_COLUMNS], *named]):
        with suppress(InputError):
            some = selector.values(name).sample
            is_id = (
                len(some.distinct[1]) > MAX_NAMES
                and not some.times
                and (is_like_an_id(name) or not some.is_numeric)
            )
            if plain(name) in map(plain, by) or not (name in taken or is_id):
                yield name


def _explains(steps: Sequence[DiffStep]) -> tuple[float, bool, int]:
    """By the part of the gap that its columns surely account for, and then by placing a change."""
    of_columns = (each for each in steps if each.kind not in ("prevalence", "ranking"))
    sure = sum(abs(each.effect or 0) for each in of_columns if each.is_beyond_luck)
    return sure, any(each.rule for each in steps), len(steps)


def _compared(
    sets: Sets,
    segmentations: Sequence[Segmentation],
    definition: Definition,
    ends: tuple[float, float],
    by: Sequence[str],
) -> dict[str, Any]:
    columns = [each for each in segmentations if by or not each.objection]
    excluded = [*_late(sets), *_unshared(sets, columns)]
    comparison = Comparison(sets, definition, columns, excluded)
    (*others, prevalence, mix, ranking), like_for_like, error = comparison.effects(ends)
    if math.isnan(like_for_like + ranking.value + mix.value):
        return {"notes": ("The files have too few like cases with both labels to be compared.",)}

    def step(kind: Kind | Shift, estimate: Estimate, **facts: Any) -> DiffStep:
        facts = {"rows": sets[1].data.rows, **estimate.ends(comparison.reach(estimate)), **facts}
        return DiffStep(kind=kind, effect=estimate.value, **facts)

    segments = segment_changes(comparison, columns)
    reach = comparison.reach(ranking)
    if reach is not None and abs(ranking.value) > reach:
        shown, place = (
            ranking.value,
            comparison.locate(ranking, [each for each in segmentations if by or each.is_place]),
        )
    elif alone := changed_by_itself(segments):
        shown, place = alone.change or 0.0, alone.rule
    else:
        shown, place = 0.0, None
    doubt = None
    if shown < 0 and lacks_positives(sets, ranking.value):
        shown, place, doubt = 0.0, None, "missing_labels"
    change = "worse" if shown < 0 else "better" if shown else "cannot_tell"
    steps = [
        step("prevalence", prevalence, **about_prevalence(comparison, definition, prevalence)),
        step("mix", mix, pattern=about_mix(comparison, columns)),
        step("ranking", ranking, rule=place, pattern=place and describe(place, as_place=True)),
        *(
            step(each.kind, own, **about_exclusion(each, sets, definition))
            for each, own in zip(excluded, others, strict=True)
        ),
    ]
    warning = (
        "{} {}, so matching the files on it can hide a change."
        if by
        else "{} was left out of the mix, since it {}."
    )
    return {
        "steps": tuple(sorted(steps, key=lambda each: -abs(each.effect or 0))),
        "model_change": change,
        "doubt": doubt,
        "like_for_like": like_for_like,
        "positives_needed": _positives_needed(comparison, ranking, like_for_like)
        if change == "cannot_tell" and not doubt
        else None,
        "columns": tuple(each.name for each in columns) if sets[0].data.shape == "binary" else (),
        "segments": segments,
        "noise": comparison.reach(Estimate(0.0, error), risk=0.025),
        "notes": tuple(
            warning.format(quoted(each.name), each.objection) for each in segmentations if each.objection
        ),
    }


def _late(sets: Sets) -> Iterator[Exclusion]:
    for side, each in enumerate(sets):
        if each.days is not None and (days := late_days(each)):
            rule = RowRule(period=Period(column=each.time, last_days=days))
            yield Exclusion("labels", side, rule, each.days > np.nanmax(each.days) - days)


def _unshared(sets: Sets, columns: Sequence[Segmentation]) -> Iterator[Exclusion]:
    """Unless another column's account for them already, or too few positives would be left to compare."""
    kept = [np.ones(len(each.counts), dtype=bool) for each in sets]
    for column, side in product(columns, (0, 1)):
        codes, size = [each.codes[column.name] for each in sets], len(column.filters)
        alone = one_sided(
            np.array([np.bincount(codes[at], sets[at].counts * kept[at], size) for at in (0, 1)]), side
        ).tolist()
        are_values = all(column.filters[segment][0].op == "=" for segment in alone)
        for segments in [alone] if alone and are_values else [[segment] for segment in alone]:
            entries = np.isin(codes[side], segments) & kept[side]
            if sets[side].positives @ (kept[side] & ~entries) >= FEWEST:
                kept[side] &= ~entries
                yield Exclusion(
                    "only_second" if side else "only_first", side, column.rule(*segments), entries
                )


def _positives_needed(comparison: Comparison, ranking: Estimate, value: float) -> int | None:
    """To show the change that is seen, or a tenth of the value if that is more, four times in five."""
    sizes = [cases.positives @ kept for cases, kept in zip(comparison.sets, comparison.kept, strict=True)]
    if not ranking.error > 0 or not value or not all(sizes):
        return None
    change = max(abs(ranking.value), _WORTH_TELLING * value)
    errors = NormalDist().inv_cdf(1 - RISK) + NormalDist().inv_cdf(0.8)
    each = 2 / sum(1 / size for size in sizes)
    needed = max(each * (errors * ranking.error / change) ** 2, 2 * FEWEST)
    return math.ceil(float(f"{needed:.2g}")) if needed > comparison.positives else None
