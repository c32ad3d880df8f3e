"""What streaming and Spark share: when rows can be counted into cells, and what the counts become."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN, cell_edges
from whichauc.errors import InputError
from whichauc.model.rows import as_pairs
from whichauc.predictions.checks import Checks
from whichauc.predictions.confidence import looks_like_confidence, predicted_positive
from whichauc.predictions.layout import Layout, find_layout, split_model
from whichauc.predictions.request import Request, Where
from whichauc.predictions.selection import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.tables.frames import file_of, get_column
from whichauc.tables.text import natural, plain
from whichauc.tables.vectors import expand_vectors


class NeedsRows(Exception):
    """Counts cannot serve this request. The message completes "because ..."."""


@dataclass(frozen=True)
class Plan:
    """The roles of the columns, as judged from a file's first rows."""

    first: pd.DataFrame
    layout: Layout
    request: Request

    @classmethod
    def of(cls, first: pd.DataFrame, request: Request) -> "Plan":
        options = request.options
        if request.models or options.model_column or options.group or options.labels_file:
            raise NeedsRows("comparing models, groups and a file of labels need every row")
        if first.empty:
            raise InputError(f"{file_of(first)} has no rows.")
        first = expand_vectors(first, request.is_known)
        chosen = np.flatnonzero(Selector(first).mask(split_model(first, as_pairs(options.where))[1]))
        sample = first.iloc[chosen] if 0 < len(chosen) < len(first) else first
        layout = find_layout(sample, request, is_piece=True)
        if layout.is_totals:
            raise NeedsRows("it already holds totals")
        if layout.shape != "binary" or len(layout.scores) > 1:
            raise NeedsRows("several classes or score columns need every row")
        if layout.margins:
            raise NeedsRows("the score is the difference of two columns")
        if _may_be_confidence(ValidRows(sample, layout, options, Checks())):
            raise NeedsRows("the scores may be the confidence in the predicted class")
        return cls(first, replace(layout, hard=[]), request)

    @property
    def score(self) -> str:
        return next(iter(self.layout.scores.values()))[0]

    @property
    def file(self) -> str:
        return file_of(self.first)

    def name(self, name: str, option: str) -> str:
        """As the file spells it."""
        return str(get_column(self.first, name, option).name)

    def filters(self, where: Where) -> dict[str, str]:
        model, rest = split_model(self.first, where)
        if model and self.name(model, "model") != self.score:
            raise InputError(f"{self.file} was counted for one score column. Pass --engine memory.")
        return rest

    def keys(self, selections: Sequence[Where]) -> list[str]:
        """The columns that sort rows into kinds: the label, the fold and those that select."""
        options = self.request.options
        selecting = [name for where in (as_pairs(options.where), *selections) for name in self.filters(where)]
        names = filter(
            None, (*self.layout.labels, options.fold, options.repeat, *self.layout.model_names, *selecting)
        )
        return list(dict.fromkeys(self.name(name, "in a selection") for name in names))


def _may_be_confidence(rows: ValidRows) -> bool:
    if not rows.layout.hard:
        return not rows.options.score and looks_like_confidence(rows.evaluation().scores, rows.labels)
    scores = rows.evaluation().scores
    predicted = [predicted_positive(rows.levels(name), rows.options.positive) for name in rows.layout.hard]
    return bool(rows.notes) or (
        scores.max(initial=0) <= 100 and not all((scores[~p] < 0.5).any() for p in predicted)
    )


class Folds:
    """Gives each fold one code across the pieces of a file."""

    def __init__(self) -> None:
        self.codes: dict[str, int] = {}
        self.names: list[str] = []
        self.repeats: list[str] = []

    def kinds(self, rows: ValidRows) -> Ints:
        """For each row, twice its fold's code plus its label."""
        piece = rows.evaluation()
        if piece.folds is None:
            return piece.labels.view(np.int8)
        for code, name in enumerate(piece.fold_names):
            if self.codes.setdefault(plain(name), len(self.names)) == len(self.names):
                self.names.append(name)
                if rows.options.repeat:
                    levels = rows.levels(rows.options.repeat)
                    self.repeats.append(levels.keys[levels.codes[np.argmax(piece.folds == code)]])
        codes = np.array([self.codes[plain(name)] for name in piece.fold_names], dtype=np.int32)
        kinds: Ints = 2 * codes[piece.folds] + piece.labels
        return kinds


class Cells:
    """The cells of one selection. Scores are oriented: higher means positive."""

    def __init__(self, positives: Floats, lowest: float, highest: float, request: Request) -> None:
        self.negated = request.options.lower_is_positive
        ends = Evaluation(np.zeros(2, dtype=bool), np.array([lowest, highest]), negated=self.negated)
        self.exact_for = frozenset({PLAIN, *request.preparations(ends.is_probability)})
        self.edges = cell_edges(positives, lowest, highest, self.exact_for)
        cuts = np.unique([cut for cut in request.cuts if lowest < cut < highest])
        places = np.searchsorted(self.edges, cuts)
        new = self.edges[places] != cuts
        self.edges = np.insert(self.edges, places[new], cuts[new]) if new.any() else self.edges

    def evaluation(
        self, cells: Ints, kinds: Ints, counts: Ints, weights: Floats | None, folds: Folds
    ) -> Evaluation:
        counted = Evaluation(
            labels=(kinds & 1).astype(bool),
            scores=self.edges[cells],
            weights=weights,
            negated=self.negated,
            detail="cells",
            counts=counts,
            exact_for=self.exact_for,
        )
        if not folds.names:
            return counted
        order = sorted(range(len(folds.names)), key=lambda code: natural(folds.names[code]))
        repeats = np.unique(folds.repeats, return_inverse=True)[1][kinds >> 1] if folds.repeats else None
        names = tuple(folds.names[code] for code in order)
        return replace(counted, folds=np.argsort(order)[kinds >> 1], fold_names=names, repeats=repeats)
