"""Which columns play which role."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from whichauc import names
from whichauc.compute.evaluation import Shape
from whichauc.errors import InputError
from whichauc.model.config import DataOptions
from whichauc.model.rows import RowRule
from whichauc.predictions.labels import is_yes_or_no, name_positive, positive_keys, present
from whichauc.predictions.request import Request
from whichauc.predictions.roles import guess
from whichauc.predictions.roles.candidates import Candidate, sums_to_one
from whichauc.predictions.roles.classes import as_pattern, own_names, pair, refuse_other_order
from whichauc.predictions.roles.confidence import hard_predictions
from whichauc.tables.files import check_limit
from whichauc.tables.frames import (
    are_positions,
    fault,
    file_of,
    find_column,
    get_column,
    matching_columns,
)
from whichauc.text import BLANK, MISSING, TRUE, listing, plain, quoted

# Keys of a selection that name a score column, unless the file has a column of that name.
MODEL_KEYS = ("model", "score")
# A column `model` with more values than this holds those of cars or phones.
MOST_MODELS = 200


@dataclass
class Layout:
    """Columns by name, so that one layout serves every piece of a file."""

    shape: Shape = "binary"
    # For multilabel data one per class; for totals, the counts of positives and of negatives.
    labels: list[str] = field(default_factory=list)
    is_totals: bool = False
    # True when the scores were made from a column of predicted classes.
    only_classes: bool = False
    # Plain spellings and shown names, in the order of each model's columns.
    classes: dict[str, str] = field(default_factory=dict)
    # Labels such as NA that are no gaps, since they have a column of scores or --positive names them.
    named_gaps: set[str] = field(default_factory=set)
    # Each model's columns. The first is the main score; the first `compared` are the models to compare.
    scores: dict[str, list[str]] = field(default_factory=dict)
    compared: int = 0
    hard: list[str] = field(default_factory=list)
    # From the positive class's logit to the other class's, which is subtracted from it.
    margins: dict[str, str] = field(default_factory=dict)
    # Columns that may show a case to be there several times: its id, and the model that scored it.
    ids: list[str] = field(default_factory=list)
    model_names: list[str] = field(default_factory=list)
    rival_labels: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def split_model(frame: pd.DataFrame, rule: RowRule) -> tuple[str | None, RowRule]:
    """The score column that a rule names, if any, and the rest of it."""
    for wanted in rule.where:
        key = plain(wanted.column)
        if wanted.op == "=" and key in MODEL_KEYS and (model := find_column(frame, wanted.values[0])):
            name = find_column(frame, key)
            if name is None or (key == "score" and Candidate(frame, name).is_numeric):
                return model, rule.without([wanted])
    return None, rule


def find_layout(
    frame: pd.DataFrame,
    request: Request,
    truth: Sequence[str] = (),
    unread: Sequence[str] = (),
    is_piece: bool = False,
) -> Layout:
    """`truth` names the columns that came from a file of labels, and `unread` those left in the file."""
    options, models = request.options, request.models
    splits = [split_model(frame, rule) for rule in request.rules]
    selected = list(dict.fromkeys(model for model, _ in splits if model))
    asked = list(models) or [name for name in (options.score or splits[0][0],) if name]
    with_role = {get_column(frame, name, option).name for option, name in request.roles.items()}
    with_role |= {find_column(frame, name) for name in (*request.reserved, *request.keys, *options.ignore)}
    # A column that is cut at a number can still be the score.
    keys = {each.column for _, rule in splits for each in rule.where if each.op in ("=", "in")}
    taken = with_role | {find_column(frame, key) for key in (*keys, options.time) if key}
    finder = _RoleFinder(frame, options, unread, is_piece)
    layout, columns = finder.layout, finder.columns
    scored = {find_column(frame, name) for name in asked + selected}
    finder.find_labels([columns[n] for n in truth or columns if n not in taken and n not in scored], truth)
    taken |= {*layout.labels, *truth}
    free = [column for name, column in columns.items() if name not in taken]
    for name in asked:
        finder.add_scores(name, "--model" if models else "--score", compared=bool(models))
    layout.compared = len(layout.scores) if models else 0
    if not asked:
        decided = hard_predictions(free, finder.keys, []) if request.takes_classes else []
        if decided and not any(each.is_fractional and names.score_rank(each.name) for each in free):
            free = [each for each in free if not each.is_fractional]
        try:
            finder.guess_scores(free)
        except InputError:
            if not selected:
                raise
    for name in selected:
        finder.add_scores(name, "a selection's model", compared=False)
    used = [name for own in layout.scores.values() for name in own]
    if options.weight and (weight := find_column(frame, options.weight)) in used + layout.labels:
        raise InputError(
            f"{file_of(frame)}: {quoted(str(weight))} cannot be the weights (--weight) and "
            "the labels or scores."
        )
    if layout.shape == "binary" and not layout.is_totals:
        if not (options.label or truth) and not layout.margins:
            try:
                guess.refuse_doubtful_label(
                    finder.labels[0], [columns[n] for n in used], free, options.positive
                )
            except guess.DoubtfulLabel as doubt:
                if not request.tries_labels:
                    raise
                layout.rival_labels = doubt.rivals
        hard = [column.name for column in hard_predictions(free, finder.keys, used)]
        if len(finder.keys) <= 2:
            layout.hard = hard
        elif hard and options.positive and names.is_confidence(used[0]):
            raise InputError(
                f"{file_of(frame)}: {quoted(used[0])} is the confidence in the class in {quoted(hard[0])}. "
                "With more than two classes it does not give any one class's score. Save a score per class."
            )
    free_names = [name for name in columns if name not in with_role and name != layout.labels[0]]
    named = [columns[name] for name in free_names if names.is_model(name) and name not in layout.scores]
    layout.model_names = [c.name for c in named if not c.is_probability and len(c.keys) <= MOST_MODELS]
    ids = [name for name in free_names if names.is_id(name) and not names.is_model(name)]
    layout.ids = [] if request.keys else list(filter(names.is_case_id, ids)) or ids[:1]
    return layout


def _refuse_total_row(first: pd.Series) -> None:
    last = plain(str(first.iloc[-1]))
    if last in ("total", "totals", "grand total", "sum") and (first == first.iloc[-1]).sum() == 1:
        raise fault(first, len(first) - 1, "starts a row of totals, which is no prediction. Remove that row")


class _RoleFinder:
    def __init__(
        self, frame: pd.DataFrame, options: DataOptions, unread: Sequence[str], is_piece: bool
    ) -> None:
        self.frame, self.file, self.options, self.is_piece = frame, file_of(frame), options, is_piece
        self.columns = {name: Candidate(frame, name) for name in (*frame.columns.tolist(), *unread)}
        self.layout, self.labels = Layout(), list[Candidate]()
        # The classes, from their plain spelling to the file's.
        self.values = {"0": "0", "1": "1"}

    @property
    def keys(self) -> list[str]:
        return list(self.values)

    def _matching(self, frame: pd.DataFrame, pattern: str, option: str) -> list[Candidate]:
        return [self.columns[name] for name in matching_columns(frame, pattern, option)]

    def find_labels(self, pool: list[Candidate], truth: Sequence[str]) -> None:
        options, layout = self.options, self.layout
        if not self.is_piece:
            _refuse_total_row(self.frame.iloc[:, 0])
        counts = [
            [column for column in pool if names.count_of(column.name) is side] for side in (True, False)
        ]
        if options.label:
            found = self._matching(self.frame[list(truth)] if truth else self.frame, options.label, "--label")
        elif all(len(side) == 1 for side in counts) and not any(names.label_rank(c.name) > 1 for c in pool):
            found, layout.is_totals = [counts[0][0], counts[1][0]], True
            layout.notes.append(f"Each row was read as totals: {listing(column.name for column in found)}.")
        elif not pool:
            raise InputError(f"{self.file} has no column left for the labels. Pass --label or --labels-file.")
        else:
            found, notes = guess.guess_labels(pool, options.positive, bool(truth), self.is_piece)
            layout.notes += notes
        if len(found) > 1 and not layout.is_totals:
            # 'y*' fits y_score_0 too
            scores = set(self._matching(self.frame, options.score, "--score") if options.score else [])
            found = [column for column in found if column not in scores] or found
            layout.shape = "multilabel"
        self.labels, layout.labels = found, [column.name for column in found]
        if layout.shape == "multilabel":
            self.values = {plain(name): name for name in own_names(layout.labels)}
        elif not layout.is_totals:
            column = found[0].column
            check_limit(
                "classes", len(column.distinct[1]), f"{column.place}, taken for the labels (--label),"
            )
            layout.named_gaps |= {plain(options.positive or "")} & (MISSING - BLANK)
            self.values = present(column.levels, layout.named_gaps)
            if not self.values:
                raise InputError(f"{column.place} holds no labels: every cell is missing.")

    def guess_scores(self, free: list[Candidate]) -> None:
        if not free:
            raise InputError(f"{self.file} has no column left for the scores. Pass --score.")
        family = [] if self.layout.is_totals else guess.guess_class_scores(free, self.keys)
        if self.layout.shape == "multilabel":
            family = family or [column for column in free if names.score_rank(column.name)]
            if len(family) < 2:
                raise InputError(
                    f"{self.file} has several columns of labels ({listing(self.layout.labels)}). "
                    "Pass --label to choose one, or --score with a pattern such as 'score_*'."
                )
        elif len(family) > 2 >= len(self.keys) and not sums_to_one(family):
            family = []  # several models, more likely than classes without rows
        elif not family and self.options.positive is None:
            family = guess.nearly_class_scores(free, self.keys)
        if family:
            columns = self._by_class(family)
            if len(columns) > 1:
                return self._record(as_pattern([column.name for column in columns]), columns)
        rest, label = [column for column in free if column not in family], self.labels[0]
        truth = np.zeros(len(label.sample), dtype=bool)
        if label.levels and not self.layout.is_totals:
            truth = label.levels.rows_with(positive_keys(self.options.positive))
        score, notes = guess.guess_score(
            rest, self.keys, truth, columns[0] if family else None, self.is_piece
        )
        if not family:
            guess.refuse_other_class(score, self.keys, self.options.positive)
        self.layout.notes += notes
        return self._record(score.name, [score])

    def add_scores(self, name: str, option: str, compared: bool) -> None:
        found, labels = self._matching(self.frame, name, option), set(self.labels)
        columns = [column for column in found if column not in labels]
        if not columns:
            raise InputError(f"{found[0].column.place} cannot be both the labels and the scores ({option}).")
        if "*" in name:
            columns = [column for column in columns if column.is_numeric] or columns
        one_score = self.layout.shape == "binary" and (
            len(self.keys) <= 2 or self.options.positive is not None
        )
        if len(columns) == 1 or (compared and one_score and "*" in name):
            for column in columns:
                self._record(column.name, [column])
        else:
            columns = self._by_class(columns)
            self._record(name if len(columns) > 1 or compared else columns[0].name, columns)

    def _by_class(self, columns: list[Candidate]) -> list[Candidate]:
        """The columns in the order of the classes; for binary data, only the positive class's."""
        layout = self.layout
        check_limit("classes", len(columns), self.file)
        family, notes = pair(columns, self.values, self.labels)
        layout.notes += notes
        if layout.shape == "multilabel":
            if extra := [column.name for key, column in family.items() if key not in self.values]:
                raise InputError(f"{self.file} has no labels for the scores in {listing(extra)}.")
        else:
            levels = self.labels[0].column.levels
            layout.named_gaps |= family.keys() & MISSING
            self.values |= present(levels, layout.named_gaps)
            if are_positions([column.name for column in columns]) and not is_yes_or_no(self.keys):
                refuse_other_order(family, self.labels[0])
            if len(family) == 2 or self.options.positive is not None:
                return [self._of_positive_class(family)]
            if not layout.scores:
                layout.shape = "multiclass"
        layout.classes = layout.classes or {key: self.values.get(key, key) for key in family}
        if set(family) != set(layout.classes):
            raise InputError(f"The models in {self.file} do not have scores for the same classes.")
        if layout.shape == "multilabel":
            by_key = dict(zip(self.keys, self.labels, strict=True))
            layout.labels = [by_key[key].name for key in layout.classes]
        return [family[key] for key in layout.classes]

    def _of_positive_class(self, family: dict[str, Candidate]) -> Candidate:
        positive, notes, columns = self.options.positive, self.layout.notes, list(family.values())
        values = {key: self.values.get(key, key) for key in family} if positive else self.values
        name_positive(self.labels[0].column.series, values, positive)
        wanted, shown = positive_keys(positive), listing(column.name for column in columns)
        chosen = [column for key, column in family.items() if key in wanted or (key, wanted) == ("pos", TRUE)]
        if len(chosen) != 1:
            raise InputError(f"Pass --score to say which of {shown} is the positive's.")
        notes.append(f"{quoted(chosen[0].name)} was taken for the score of the positive class.")
        if len(family) == 2 and all("logit" in plain(column.name) for column in columns):
            (other,) = (column.name for column in columns if column is not chosen[0])
            self.layout.margins[chosen[0].name] = other
            notes.append(f"{quoted(other)} was subtracted from it, which ranks as their softmax does.")
        elif len(family) == 2 and columns[0].is_fractional and not sums_to_one(columns):
            notes.append(f"{shown} do not add up to 1; only one was used.")
        return chosen[0]

    def _record(self, name: str, columns: list[Candidate]) -> None:
        if (len(columns) > 1) != (self.layout.shape != "binary"):
            raise InputError(
                f"{self.file}: {quoted(name)} does not fit {self.layout.shape} labels. With several "
                "classes, name one column per class with a pattern such as 'score_*'."
            )
        self.layout.scores.setdefault(name, [column.name for column in columns])
