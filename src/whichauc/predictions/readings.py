"""Other reasonable readings of a file. A release review passes only if it passes under each of them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from whichauc import names
from whichauc.compute.arrays import Floats, Ints
from whichauc.model.config import AuditConfig
from whichauc.model.rows import Filter, RowRule
from whichauc.names import are_personal
from whichauc.predictions.dataset import Dataset
from whichauc.predictions.labels import positive_keys
from whichauc.predictions.repeats import has_copies, id_codes
from whichauc.predictions.roles.candidates import Candidate, is_cut, rise
from whichauc.tables.frames import find_column
from whichauc.text import FALSE, MISSING, TRUE, counted, key_of, listing, quoted, words

Kind = Literal["label", "weight", "training", "models", "group", "copies", "unscored", "unmatched"]

_MOST_VALUES, _MOST_SETTINGS = 50, 10
# An id with fewer values is that of a region or a plan, unless its name says otherwise.
_FEWEST_GROUPS = 20
_MODEL_NAME = re.compile(
    r"xgb|lgb|lightgbm|catboost|forest|logistic|logreg|champion|challenger|^(lr|rf|gbm|mlp|v\d+)$"
)
_IN_MEMORY = 'That takes every row in memory (engine = "memory").'


@dataclass(frozen=True)
class Reading:
    kind: Kind
    column: str | None
    # Completes "if ...".
    premise: str
    # The data options that adopt it, and those that dismiss it. Filters add to those that there are.
    adoption: Mapping[str, Any]
    dismissal: Mapping[str, Any]
    # Why it cannot be evaluated.
    obstacle: str | None = None


def other_readings(dataset: Dataset, config: AuditConfig) -> list[Reading]:
    file = _File(dataset, config)
    kinds = (_labels, _weights, _training, _models, _groups, _copies, _unscored, _unmatched)
    return [reading for find in kinds for reading in find(file)]


class _File:
    """The predictions, and the columns that no option accounts for."""

    def __init__(self, dataset: Dataset, config: AuditConfig) -> None:
        self.dataset, self.config, self.options = dataset, config, config.data
        self.models = list(dataset.models.values()) or [dataset.evaluation]
        self.frame, options = dataset.sample().frame, config.data
        self.scores = [name for columns in dataset.layout.scores.values() for name in columns]
        named = (options.weight, options.fold, options.repeat, options.group, options.time, *options.ignore)
        used = {*self.scores, *dataset.layout.labels, *(find_column(self.frame, n) for n in named if n)}
        self.columns = [Candidate(self.frame, name) for name in self.frame.columns if name not in used]
        self.discrete = [each for each in self.columns if not each.is_fractional and each.levels]

    @cached_property
    def positives(self) -> dict[str, Counter[str]]:
        """By the value of each column of categories or ids."""
        few = [
            c.name for c in self.discrete if len(c.keys) <= _MOST_VALUES or c.name in self.dataset.layout.ids
        ]
        # A setting, such as a learning rate.
        few += [
            each.name for each in self.columns if each.is_fractional and 0 < len(each.keys) <= _MOST_SETTINGS
        ]
        counted = {name: Counter[str]() for name in few}
        for name, cells in self.dataset.positives_by(few, _MOST_VALUES + 1).items() if few else ():
            for cell, count in cells.items():
                counted[name][cell.strip() if name in self.dataset.layout.ids else key_of(cell)] += count
        return counted

    def about(
        self, kind: Kind, name: str, premise: str, obstacle: str | None = None, **adoption: Any
    ) -> Reading:
        return Reading(kind, name, premise, adoption, {"ignore": (*self.options.ignore, name)}, obstacle)


def _labels(file: _File) -> Iterator[Reading]:
    layout, options = file.dataset.layout, file.options
    if options.label or options.labels_file or layout.shape != "binary" or layout.is_totals:
        return
    label = Candidate(file.frame, layout.labels[0])
    rivals = list(layout.rival_labels)
    scores = [own for name in file.scores if (own := Candidate(file.frame, name).numbers) is not None]
    # A label that a threshold gives, but for a few overrides, may be the model's own decision.
    is_decision = label.levels is not None and any(is_cut(label.levels, own, 0.05) for own in scores)
    for column in file.discrete if names.label_rank(label.name) < 3 else ():
        if not (column.levels and column.holds_labels(label.keys)):
            continue
        flags = column.levels.rows_with(positive_keys(options.positive))
        is_foretold = is_decision and any(rise(own, flags) > 4 for own in scores)
        if (names.could_be_truth(column.name) or is_foretold) and not any(
            is_cut(column.levels, own) for own in scores
        ):
            rivals.append(column.name)
    for name in dict.fromkeys(rivals):
        premise = f"{quoted(name)} is the truth, and not {quoted(label.name)}"
        yield Reading("label", name, premise, {"label": name}, {"label": label.name})


def _weights(file: _File) -> Iterator[Reading]:
    layout = file.dataset.layout
    if file.options.weight or layout.is_totals:
        return
    label = Candidate(file.frame, layout.labels[0]).levels
    positive = label.rows_with(positive_keys(file.options.positive)) if label else None
    for column in file.columns:
        name, values = column.name, column.numbers
        if values is None or column.is_empty or np.nanmin(values) < 0:
            continue
        sides = (values, values) if positive is None else (values[positive], values[~positive])
        positives, negatives = (side[~np.isnan(side)] for side in sides)
        if not len(negatives):
            continue
        is_named = names.weight_rank(name) > 0 or names.is_about_sampling(name)
        # Where negatives were sampled, every positive counts once. Its cell may be left empty.
        only_negatives = (positives == 1).all() if len(positives) else is_named
        is_heavier = negatives.mean() > 1.5 * (positives.mean() if len(positives) else 1) > 0
        are_rates = 0 < negatives.min() < 1 and np.nanmax(values) <= 1
        rates_differ = np.nanmin(values) < np.nanmax(values) or "neg" in name.lower()
        if names.weight_rank(name) + is_heavier >= 2 or (only_negatives and negatives.min() > 1):
            obstacle = None if len(positives) else "Fill its empty cells with 1, and name it as `weight`."
            adoption = {} if obstacle else {"weight": name}
            yield file.about("weight", name, f"the rows are weighted by {quoted(name)}", obstacle, **adoption)
        elif are_rates and (
            (names.is_about_sampling(name) and rates_differ) or (only_negatives and negatives.max() < 1)
        ):
            obstacle = "The weights would be 1 over that rate: add such a column, and name it as `weight`."
            yield file.about(
                "weight", name, f"the rows were sampled at the rates in {quoted(name)}", obstacle
            )


def _training(file: _File) -> Iterator[Reading]:
    selected = {find_column(file.frame, each.column) for each in file.options.where}
    for name, positives in file.positives.items():
        values = [value for value in positives if value not in MISSING]
        training, tests = _training_and_tests(name, values)
        if names.is_split(name) and 1 < len(values) <= 3 and not (training or tests):
            for value in values:
                premise = f"only the rows where {quoted(name)} is {quoted(value)} were held out"
                yield file.about("training", name, premise, where=(Filter(column=name, values=(value,)),))
        rest = [value for value in positives if value not in training]
        if not training or (not rest and name in selected):
            continue
        premise = f"the rows where {quoted(name)} is {listing(training)} were used in training"
        if not rest:
            yield file.about("training", name, premise, "No other row is a positive: score held-out rows.")
        elif rest != tests:
            yield file.about(
                "training", name, premise, where=(Filter(column=name, op="not in", values=tuple(training)),)
            )
            premise = f"only the rows where {quoted(name)} is {listing(tests)} were held out"
        if tests:
            kept = Filter(column=name, op="in" if tests[1:] else "=", values=tuple(tests))
            yield file.about("training", name, premise, where=(kept,))


def _training_and_tests(name: str, values: list[str]) -> tuple[list[str], list[str]]:
    yes = TRUE | {"y", "t"}
    if set(values) <= yes | FALSE | {"n", "f"} and (yes_trains := names.marks_training(name)) is not None:
        training = [value for value in values if (value in yes) == yes_trains]
        return training, [value for value in values if value not in training]
    said = {value: {*words(value), "".join(words(value))} for value in values}
    # Beside an out-of-time sample, the development sample is what the model was fitted on.
    fitted = names.TRAINING | ({"dev", "development"} if "oot" in values else set())
    training = [
        value for value in values if fitted & said[value] or (value == "-1" and "fold" in words(name))
    ]
    tests = [value for value in values if names.TEST & said[value] and value not in training]
    # One can also travel by train.
    is_held_out = tests or any(names.VALIDATION & each for each in said.values())
    return (training, tests) if is_held_out or names.is_partition(name) else ([], [])


def _models(file: _File) -> Iterator[Reading]:
    """Models that are stacked have the same cases each, and so the same numbers of rows and positives."""
    declared = {find_column(file.frame, name) for name in file.config.segment_columns}
    for name, positives in file.positives.items():
        if not 1 < len(positives) <= _MOST_VALUES or name in declared or names.is_partition(name):
            continue
        if len(Candidate(file.frame, name).keys) > len(positives):  # some value has no positives
            continue
        if are_personal(name, list(positives)):  # each user may well have one hit among as many items
            continue
        are_models = names.is_model(name) and any(map(_MODEL_NAME.search, positives))
        likeness = 0.0 if are_models else 0.9 if names.is_variant(name) else 1.0
        if min(positives.values()) < likeness * max(positives.values()):
            continue
        if not are_models and (
            _ids_differ(file) or (not names.is_variant(name) and _cases_differ(file, name))
        ):
            continue
        filters = [Filter(column=name, values=(value,)) for value in positives]
        rules = [RowRule(where=(each,)) for each in filters]
        file.dataset.prefetch(rules)
        sizes = np.array([(part.rows, *part.support(False)) for part in map(file.dataset.select, rules)])
        if (sizes.min(axis=0) >= likeness * sizes.max(axis=0)).all():
            for each in filters:
                premise = (
                    f"{quoted(name)} names several models, and the review is of {quoted(each.values[0])}"
                )
                yield file.about("models", name, premise, where=(each,))


def _ids_differ(file: _File) -> bool:
    """Whether an id shows that no positive is there twice."""
    ids = [
        name for name in file.dataset.layout.ids if name in file.positives and not names.is_row_number(name)
    ]
    return any(max(file.positives[name].values(), default=0) == 1 for name in ids)


def _cases_differ(file: _File, name: str) -> bool:
    """Whether the other categories show that the values of this column do not share their cases."""
    times = len(file.positives[name])
    others = [
        own
        for other, own in file.positives.items()
        if other != name and 1 < len(own) <= _MOST_VALUES
        if not (names.is_id(other) or names.score_rank(other) or names.is_bookkeeping(other))
    ]
    return bool(others) and all(any(count % times for count in own.values()) for own in others)


def _groups(file: _File) -> Iterator[Reading]:
    """One customer's rows are not separate evidence. That bears only on comparisons, which hold every row."""
    if not file.config.rules.compares or file.options.group:
        return
    data, repeated = file.dataset.evaluation, file.dataset.population.repeated_ids
    labels = data.labels.reshape(len(data.labels), -1)[:, 0].astype(np.float64)
    scores = [each.scores.reshape(len(labels), -1)[:, 0] for each in file.models]
    for column in file.discrete if data.detail == "rows" else ():
        name, is_entity = (
            column.name,
            names.is_entity(column.name) and names.names_individuals(column.name, len(column.keys)),
        )
        if (len(column.keys) < _FEWEST_GROUPS and not is_entity) or (repeated and repeated.column == name):
            continue
        if (codes := id_codes(column.column)) is None:
            continue
        # Under any name, groups that each have one label are what was predicted about.
        is_unit = 2 * codes.max() < len(codes) and _within_groups(labels, codes) < 0.1
        evidence = [labels, *scores, *(each - scores[0] for each in scores[1:])]
        if (
            is_entity
            or is_unit
            or (names.is_id(name) and any(_is_clustered(each, codes) for each in evidence))
        ):
            yield file.about("group", name, f"the rows of one {quoted(name)} count as one case", group=name)


def _within_groups(values: Floats, codes: Ints) -> float:
    """The variance within the groups, as a share of the whole."""
    sizes = np.bincount(codes)
    means = np.bincount(codes, values) / np.maximum(sizes, 1)
    within = np.square(values - means[codes]).sum() / (len(codes) - np.count_nonzero(sizes))
    return float(within / values.var(ddof=1)) if np.ptp(values) else 1.0


def _is_clustered(values: Floats, codes: Ints) -> bool:
    """Whether the groups differ by more than three standard errors in an analysis of variance."""
    between = int(codes.max())
    within = len(codes) - 1 - between
    unexplained = _within_groups(values, codes) * within / (len(codes) - 1)
    limit = 1 + 3 * math.sqrt(2 / between + 2 / within)
    return (1 - unexplained) / between > limit * unexplained / within


def _copies(file: _File) -> Iterator[Reading]:
    data, population = file.dataset.evaluation, file.dataset.population
    if file.options.copies or data.groups is not None or data.repeats is not None:
        return
    column = population.repeated_ids.column if population.repeated_ids else None
    if (unchecked := population.unchecked_ids) and names.is_case_id(unchecked):
        repeats = [count for cell, count in file.positives.get(unchecked, {}).items() if key_of(cell)]
        column = unchecked if max(repeats, default=0) > 1 else None
    if column or has_copies(file.models):
        premise = f"rows with the same {quoted(column)} are copies" if column else "identical rows are copies"
        obstacle = None if file.dataset.rows else _IN_MEMORY
        yield Reading("copies", column, premise, {"copies": "drop"}, {"copies": "keep"}, obstacle)


def _unscored(file: _File) -> Iterator[Reading]:
    """A model must not gain by skipping its hardest cases. Their scores could lie at either end."""
    gaps = [name for name in file.dataset.incomplete if name in file.scores]
    if not gaps or file.options.unscored is not None:
        return
    last = math.floor(min(data.scores.min() for data in file.models))
    first = math.ceil(max(data.scores.max() for data in file.models))
    for place, score in (("last", last), ("first", first)):
        fallback = float(-score if file.options.lower_is_positive else score)
        premise = f"the rows that lack a score in {listing(gaps, 3)} count too, ranked {place}"
        yield Reading("unscored", gaps[0], premise, {"unscored": fallback}, {"unscored": "drop"})


def _unmatched(file: _File) -> Iterator[Reading]:
    """Nor by never seeing some of the positives."""
    population = file.dataset.population
    if population.unmatched_labels and not file.options.unmatched:
        rows = counted(population.unmatched_labels, "row")
        premise = f"the model should have scored the {rows} of {population.labels_file} without a prediction"
        yield Reading("unmatched", None, premise, {}, {"unmatched": "ignore"}, "Then add their predictions.")
