"""A file too large for memory, in two passes: collect the positives' scores, then count rows into cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from whichauc.compute.arrays import Floats, Ints, run_starts
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.model.rows import as_pairs
from whichauc.predictions.cells import Cells, Folds, NeedsRows, Plan
from whichauc.predictions.checks import Checks, refuse_units_row
from whichauc.predictions.interface import Dataset, describe_population, refuse_weightless
from whichauc.predictions.request import Request, Where
from whichauc.predictions.selection import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.tables import delimited, parquet
from whichauc.tables.files import GZIP, InputFile
from whichauc.tables.frames import labelled
from whichauc.tables.reading import is_plain_csv
from whichauc.tables.vectors import expand_vectors

LARGE_PARQUET_ROWS = 20_000_000
LARGE_CSV_BYTES = 800 << 20
LARGE_GZIP_BYTES = 250 << 20


def is_large(source: InputFile) -> bool:
    if source.is_pipe:
        return False
    if parquet.is_parquet(source):
        return parquet.ParquetParts(source).rows > LARGE_PARQUET_ROWS
    return source.parts[0].stat().st_size > (
        LARGE_GZIP_BYTES if source.start().startswith(GZIP) else LARGE_CSV_BYTES
    )


def load_stream(source: InputFile, request: Request, sha256: Callable[[], str | None]) -> Dataset:
    if source.is_pipe or not (parquet.is_parquet(source) or is_plain_csv(source)):
        raise NeedsRows("only Parquet and CSV files on disk can be read twice")
    empty = labelled(pd.DataFrame(), source.name, [])
    first = next((frame for frame, _ in _chunks(source, request, None) if len(frame)), empty)
    refuse_units_row(first, request.is_known)
    plan = Plan.of(first, request)
    # A few rows keep the names and what was inferred; the rest of the piece can go.
    plan = replace(plan, first=plan.first.take(range(min(100, len(first)))))
    del first
    wheres = [{}, *(where for where in request.selections if plan.filters(where))]
    stream = _Stream(source, plan, wheres)
    evaluations = stream.run()
    known = {frozenset(plan.filters(where).items()): index for index, where in enumerate(wheres)}
    overlapping = stream.overlapping

    def index_of(where: Where) -> int | None:
        return known.get(frozenset(plan.filters(where).items()))

    def select(where: Where) -> Evaluation:
        index = index_of(where)
        return _Stream(source, plan, [where]).run()[0] if index is None else evaluations[index]

    def overlap(one: Where, other: Where) -> bool:
        left, right = index_of(one), index_of(other)
        return not left or not right or left == right or (min(left, right), max(left, right)) in overlapping

    more = {"sha256": sha256(), "read_as": "streamed", "notes": stream.notes}
    population = describe_population(plan.first, plan.layout, request, stream.checks, evaluations[0], **more)
    return Dataset(evaluations[0], population, select, overlap)


def _chunks(
    source: InputFile, request: Request, wanted: set[str] | None
) -> Iterator[tuple[pd.DataFrame, float]]:
    if parquet.is_parquet(source):
        return parquet.ParquetParts(source).chunks(bool if wanted is None else wanted.__contains__)
    return delimited.chunks(source, request.is_known, request.options.encoding)


@dataclass
class _Survey:
    """What the first pass learns of one selection."""

    lowest: float = np.inf
    highest: float = -np.inf
    positives: list[Floats] = field(default_factory=list)


class _Counter:
    """Totals for the cells that hold rows, under the key kind * cells + cell. Most cells hold none."""

    def __init__(self, cells: Cells, weighted: bool) -> None:
        self.cells = cells
        self.keys, self.counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self.weights = np.empty(0) if weighted else None

    def add(self, scores: Floats, kinds: Ints, weights: Floats | None) -> None:
        edges, keys, sums = self.cells.edges, [], []
        for kind in np.flatnonzero(np.bincount(kinds)).tolist():
            mask = kinds == kind
            if weights is None:
                ordered = np.sort(scores[mask])
            else:
                order = np.argsort(scores[mask])
                ordered = scores[mask][order]
                sums.append(weights[mask][order])
            keys.append(np.searchsorted(edges, ordered, "right") + (kind * len(edges) - 1))
        every = np.concatenate(keys)
        starts = run_starts(every)
        found = every[starts]
        places = np.searchsorted(self.keys, found)
        new = self.keys.take(places, mode="clip") != found if len(self.keys) else np.ones(len(found), bool)
        self.keys = np.insert(self.keys, places[new], found[new])
        self.counts = np.insert(self.counts, places[new], 0)
        if self.weights is not None:
            self.weights = np.insert(self.weights, places[new], 0)
        places += np.cumsum(new) - new
        self.counts[places] += np.diff(starts, append=len(every))
        if self.weights is not None:
            self.weights[places] += np.add.reduceat(np.concatenate(sums), starts)

    def evaluation(self, folds: Folds) -> Evaluation:
        kinds, cells = np.divmod(self.keys, len(self.cells.edges))
        return self.cells.evaluation(cells, kinds, self.counts, self.weights, folds)


class _Stream:
    def __init__(self, source: InputFile, plan: Plan, wheres: Sequence[Where]) -> None:
        self.source, self.plan, self.options = source, plan, plan.request.options
        self.filters = [plan.filters(where) for where in wheres]
        weight = [plan.name(self.options.weight, "--weight")] if self.options.weight else []
        used = [*plan.keys(wheres), plan.score, *weight]
        self.vectors = {name.rpartition("[")[0] for name in used if name.endswith("]")}
        self.wanted = {*used, *self.vectors}
        self.checks, self.notes = Checks(), list[str]()
        self.orders: dict[str, set[str]] = {}
        # Pairs of selections that share a row, by index.
        self.overlapping: set[tuple[int, int]] = set()

    def _pieces(self, task: str, checks: Checks) -> Iterator[tuple[ValidRows, list[Ints | slice]]]:
        """Each piece's validated rows, and those of them in each selection."""
        request, where = self.plan.request, self.plan.filters(as_pairs(self.options.where))
        for frame, done in _chunks(self.source, request, self.wanted):
            self.notes += frame.attrs["notes"]
            frame = expand_vectors(frame, self.vectors.__contains__)
            if where:
                frame = frame[Selector(frame, self.orders).mask(where)]
            if len(frame) and len((rows := ValidRows(frame, self.plan.layout, self.options, checks)).frame):
                selector = Selector(rows.frame, self.orders)
                yield rows, [np.flatnonzero(selector.mask(f)) if f else slice(None) for f in self.filters]
            request.progress(task, done)
        pa.default_memory_pool().release_unused()

    def run(self) -> list[Evaluation]:
        plan, folds = self.plan, Folds()
        counters = [
            _Counter(
                Cells(np.concatenate(s.positives), s.lowest, s.highest, plan.request),
                bool(self.options.weight),
            )
            for s in self._survey()
        ]
        again = Checks()
        for rows, selected in self._pieces("Counting rows", again):
            piece, kinds = rows.evaluation(), folds.kinds(rows)
            for counter, chosen in zip(counters, selected, strict=True):
                if len(scores := piece.scores[chosen]):
                    counter.add(
                        scores, kinds[chosen], None if piece.weights is None else piece.weights[chosen]
                    )
        if again != self.checks:
            raise InputError(f"{self.source.name} changed while it was being read.")
        evaluations = (counter.evaluation(folds) for counter in counters)
        return [
            refuse_weightless(e, self.source.name, f) for e, f in zip(evaluations, self.filters, strict=True)
        ]

    def _survey(self) -> list[_Survey]:
        surveys = [_Survey() for _ in self.filters]
        for rows, selected in self._pieces("Collecting the positives", self.checks):
            piece = rows.evaluation()
            for survey, chosen in zip(surveys, selected, strict=True):
                if len(scores := piece.scores[chosen]):
                    survey.lowest = min(survey.lowest, float(scores.min()))
                    survey.highest = max(survey.highest, float(scores.max()))
                    survey.positives.append(np.unique(scores[piece.labels[chosen]]))
            self._note_overlaps(len(rows.frame), selected)
        first, where = self.plan.first, self.plan.filters(as_pairs(self.options.where))
        if where and not self.checks.rows + self.checks.dropped:
            raise Selector(first).nothing_selected(where)
        self.checks.conclude(first, self.plan.layout, self.options)
        for survey, wanted in zip(surveys, self.filters, strict=True):
            if not survey.positives:
                raise Selector(first).nothing_selected(wanted)
        if self.options.engine == "auto" and 10 * sum(map(len, surveys[0].positives)) > self.checks.rows:
            raise NeedsRows("with so many distinct positive scores, cells are no smaller than rows")
        return surveys

    def _note_overlaps(self, rows: int, selected: list[Ints | slice]) -> None:
        """Each row carries a code for the set of selections that have held it so far."""
        codes, sets = np.zeros(rows, dtype=np.int32), [list[int]()]
        for index, chosen in enumerate(selected):
            if not isinstance(chosen, slice):
                before, inverse = np.unique(codes[chosen], return_inverse=True)
                codes[chosen] = len(sets) + inverse
                self.overlapping |= {(other, index) for code in before for other in sets[code]}
                sets += [[*sets[code], index] for code in before]
