"""Which columns play which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from whichauc.compute.evaluation import Shape
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.rows import as_pairs
from whichauc.predictions import names
from whichauc.predictions.classes import is_numeric, own_names, pair, sums_to_one
from whichauc.predictions.confidence import hard_predictions
from whichauc.predictions.guess import guess_class_scores, guess_labels, guess_score, refuse_predicted_label
from whichauc.predictions.labels import FALSE, TRUE, name_positive, positive_keys, present
from whichauc.tables.field import Field
from whichauc.tables.limits import check_limit
from whichauc.tables.table import Table
from whichauc.tables.text import listing, plain, quoted

# Keys of a selection that name a score column, unless the file has a column of that name.
MODEL_KEYS = ("model", "score")


@dataclass
class Layout:
    """Columns by name, so that one layout serves every piece of a file."""

    shape: Shape = "binary"
    # For multilabel data one per class; for totals, the counts of positives and of negatives.
    labels: list[str] = field(default_factory=list)
    is_totals: bool = False
    # Plain spellings and shown names, in the order of each model's columns.
    classes: dict[str, str] = field(default_factory=dict)
    # Each model's columns. The first is the main score; the first `compared` are the models to compare.
    scores: dict[str, list[str]] = field(default_factory=dict)
    compared: int = 0
    hard: list[str] = field(default_factory=list)
    # From the positive class's logit to the other class's, which is subtracted from it.
    margins: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def split_model(table: Table, where: Mapping[str, str]) -> tuple[str | None, dict[str, str]]:
    """The score column that a selection names, if any, and the rest of it."""
    for key, value in where.items():
        if plain(key) in MODEL_KEYS and table.find(value):
            column = table.find(key)
            if column is None or (plain(key) == "score" and is_numeric(column)):
                return value, {other: where[other] for other in where if other != key}
    return None, dict(where)


def find_layout(
    table: Table,
    options: DataOptions,
    models: Sequence[str],
    selections: Sequence[Mapping[str, str]],
    truth: Table | None = None,
) -> Layout:
    """`truth` is the part of the table that came from a file of labels."""
    splits = [split_model(table, where) for where in (as_pairs(options.where), *selections)]
    selected = list(dict.fromkeys(model for model, _ in splits if model))
    asked = list(models) or [name for name in (options.score or splits[0][0],) if name]
    roles = {
        "--weight": options.weight,
        "--fold": options.fold,
        "--repeat": options.repeat,
        "--group": options.group,
    }
    taken = {table.get(name, option) for option, name in roles.items() if name}
    taken |= {table.find(key) for _, where in splits for key in where} | {table.find(options.key or "")}  # type: ignore[arg-type]
    scored = {table.find(name) for name in asked + selected}
    layout = Layout()
    pool = [column for column in (truth or table).fields if column not in taken | scored]
    labels = _labels(table, truth, pool, options, layout)
    free = [
        c for c in table.fields if c not in taken and c not in labels and not (truth and c in truth.fields)
    ]
    finder = _ScoreFinder(table, labels, options, layout)
    for name in asked:
        finder.add(name, "--model" if models else "--score", compared=bool(models))
    layout.compared = len(layout.scores) if models else 0
    if not asked:
        try:
            finder.guess(free)
        except InputError:
            if not selected:
                raise
    for name in selected:
        finder.add(name, "a selection's model", compared=False)
    used = [name for columns in layout.scores.values() for name in columns]
    if options.weight and (name := table.get(options.weight, "--weight").name) in used + layout.labels:
        raise InputError(
            f"{table.file}: {quoted(name)} cannot be the weights (--weight) and the labels or scores."
        )
    if layout.shape == "binary" and not layout.is_totals:
        if not (options.label or truth) and not layout.margins:
            refuse_predicted_label(labels[0], table.get(used[0], "--score"), free)
        hard = [column.name for column in hard_predictions(free, finder.keys) if column.name not in used]
        if len(finder.keys) <= 2:
            layout.hard = hard
        elif hard and options.positive and names.is_confidence(used[0]):
            raise InputError(
                f"{table.file}: {quoted(used[0])} is the confidence in the class in {quoted(hard[0])}. With "
                "more than two classes it does not give any one class's score. Save a score per class."
            )
    if (pooled := table.find("model")) in free and pooled and len(pooled.encoded[1]) > 1:
        layout.notes.append(f"Rows of every {quoted(pooled.name)} were pooled; --where model=NAME takes one.")
    return layout


def _labels(
    table: Table, truth: Table | None, pool: list[Field], options: DataOptions, layout: Layout
) -> list[Field]:
    counts = [[column for column in pool if names.count_of(column.name) is side] for side in (True, False)]
    if options.label:
        found = (truth or table).matching(options.label, "--label")
    elif all(len(side) == 1 for side in counts) and not any(names.label_rank(c.name) > 1 for c in pool):
        found, layout.is_totals = [counts[0][0], counts[1][0]], True
        layout.notes.append(f"Each row was read as totals: {listing(column.name for column in found)}.")
    elif not pool:
        raise InputError(f"{table.file} has no column left for the labels. Pass --label or --labels-file.")
    else:
        found, notes = guess_labels(pool, options.positive, truth is not None, table.is_piece)
        layout.notes += notes
    if len(found) > 1 and not layout.is_totals:
        # 'y*' fits y_score_0 too
        scores = table.matching(options.score, "--score") if options.score else []
        found = [column for column in found if column not in scores] or found
        layout.shape = "multilabel"
    layout.labels = [column.name for column in found]
    return found


class _ScoreFinder:
    def __init__(self, table: Table, labels: list[Field], options: DataOptions, layout: Layout) -> None:
        self.table, self.labels, self.positive, self.layout = table, labels, options.positive, layout
        if layout.is_totals:
            self.values = {"0": "0", "1": "1"}
        elif layout.shape == "multilabel":
            self.values = {plain(name): name for name in own_names(labels)}
        else:
            distinct = len(labels[0].encoded[1])
            check_limit("classes", distinct, f"{labels[0].place()}, taken for the labels (--label),")
            self.values = present(labels[0].levels)
            if not self.values:
                raise InputError(f"{labels[0].place()} holds no labels: every cell is missing.")
        self.keys = list(self.values)

    def guess(self, free: list[Field]) -> None:
        if not free:
            raise InputError(f"{self.table.file} has no column left for the scores. Pass --score.")
        family = [] if self.layout.is_totals else guess_class_scores(free, self.keys)
        if self.layout.shape == "multilabel":
            family = family or [column for column in free if names.score_rank(column.name)]
            if len(family) < 2:
                raise InputError(
                    f"{self.table.file} has several columns of labels ({listing(self.layout.labels)}). "
                    "Pass --label to choose one, or --score with a pattern such as 'score_*'."
                )
        elif len(family) > 2 >= len(self.keys) and not sums_to_one(family):
            family = []  # several models, more likely than classes without rows
        if family:
            columns = self._by_class(family)
            if len(columns) > 1:
                return self._record(describe([column.name for column in columns]), columns)
        rest = [column for column in free if column not in family]
        score, notes = guess_score(rest, self.keys, columns[0] if family else None)
        if not family:
            self._refuse_other_class(score)
        self.layout.notes += notes
        return self._record(score.name, [score])

    def add(self, name: str, option: str, compared: bool) -> None:
        found = self.table.matching(name, option)
        fields = [column for column in found if column not in self.labels]
        if not fields:
            raise InputError(f"{found[0].place()} cannot be both the labels and the scores ({option}).")
        if "*" in name:
            fields = [column for column in fields if is_numeric(column)] or fields
        one_score = self.layout.shape == "binary" and (len(self.keys) <= 2 or self.positive is not None)
        if len(fields) == 1 or (compared and one_score and "*" in name):
            for column in fields:
                self._record(column.name, [column])
        else:
            columns = self._by_class(fields)
            self._record(name if len(columns) > 1 or compared else columns[0].name, columns)

    def _by_class(self, fields: list[Field]) -> list[Field]:
        """The columns in the order of the classes; for binary data, only the positive class's."""
        layout, label = self.layout, self.labels[0]
        check_limit("classes", len(fields), self.table.file)
        family, notes = pair(fields, self.keys, label)
        layout.notes += notes
        if layout.shape == "multilabel":
            if extra := [column.name for key, column in family.items() if key not in self.values]:
                raise InputError(f"{self.table.file} has no labels for the scores in {listing(extra)}.")
        elif len(family) == 2 or self.positive is not None:
            values = {key: self.values.get(key, key) for key in family} if self.positive else self.values
            name_positive(label, values, self.positive)
            wanted = positive_keys(self.positive)
            chosen = [
                column for key, column in family.items() if key in wanted or (key, wanted) == ("pos", TRUE)
            ]
            if len(chosen) != 1:
                raise InputError(
                    f"Pass --score to say which of {listing(c.name for c in fields)} is the positive's."
                )
            layout.notes.append(f"{quoted(chosen[0].name)} was taken for the score of the positive class.")
            if len(family) == 2 and all("logit" in plain(column.name) for column in fields):
                (other,) = (column.name for column in fields if column is not chosen[0])
                layout.margins[chosen[0].name] = other
                layout.notes.append(
                    f"{quoted(other)} was subtracted from it, which ranks as their softmax does."
                )
            elif len(family) == 2 and not sums_to_one(fields):
                layout.notes.append(
                    f"{listing(c.name for c in fields)} do not add up to 1; only one was used."
                )
            return chosen
        elif not layout.scores:
            layout.shape = "multiclass"
        layout.classes = layout.classes or {key: self.values.get(key, key) for key in family}
        if set(family) != set(layout.classes):
            raise InputError(f"The models in {self.table.file} do not have scores for the same classes.")
        if layout.shape == "multilabel":
            by_key = dict(zip(self.keys, self.labels, strict=True))
            layout.labels = [by_key[key].name for key in layout.classes]
        return [family[key] for key in layout.classes]

    def _record(self, name: str, columns: list[Field]) -> None:
        if (len(columns) > 1) != (self.layout.shape != "binary"):
            raise InputError(
                f"{self.table.file}: {quoted(name)} does not fit {self.layout.shape} labels. With several "
                "classes, name one column per class with a pattern such as 'score_*'."
            )
        self.layout.scores.setdefault(name, [column.name for column in columns])

    def _refuse_other_class(self, score: Field) -> None:
        """A lone `p0` or `.pred_no` would rank the rows backwards."""
        ending = re.fullmatch(r"(?:probability|proba?|\.?pred|p)[ _.]?([^ _.].*)", plain(score.name))
        wanted = positive_keys(self.positive)
        classes = set(self.keys) | (
            {"0", "1", "neg", "negative"} if set(self.keys) <= TRUE | FALSE else set()
        )
        is_settled = wanted & set(self.keys) if self.positive else set(self.keys) <= TRUE | FALSE
        if ending and ending[1] in classes - wanted and is_settled:
            raise InputError(
                f"{score.place()} is named after a class that is not the positive one. Pass it as "
                "--score to use it, with --lower-is-positive if a low score means positive."
            )


def describe(columns: Sequence[str]) -> str:
    """Several columns as the pattern that names them, or else as a list."""
    if len(columns) == 1:
        return columns[0]
    before = re.sub(r"(?<=[\W_])[^\W_]+$", "", _shared(columns))
    after = re.sub(r"^[^\W_]+", "", _shared([name[len(before) :][::-1] for name in columns])[::-1])
    return f"{before}*{after}" if before or after else ", ".join(columns)


def _shared(texts: Sequence[str]) -> str:
    same = [len(set(letters)) == 1 for letters in zip(*texts, strict=False)]
    return texts[0][: int(np.argmin([*same, False]))]
