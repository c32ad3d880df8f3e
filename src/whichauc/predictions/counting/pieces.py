"""A file that is read piece by piece, as often as needed."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.model.moments import readings
from whichauc.model.rows import RowRule
from whichauc.model.rows_facts import FileFacts
from whichauc.predictions.checks import Checks, refuse_units_row
from whichauc.predictions.counting.plan import Plan
from whichauc.predictions.request import Request
from whichauc.predictions.rules.choosing import time_facts
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.validation import ValidRows
from whichauc.tables import delimited, parquet
from whichauc.tables.column import Column
from whichauc.tables.files import InputFile
from whichauc.tables.frames import labelled
from whichauc.tables.vectors import expand_vectors

# Of a column's distinct cells, so many are kept to show how its values are spelt.
_MAX_SPELLINGS = 5000


class Pieces:
    def __init__(self, source: InputFile, request: Request) -> None:
        self.source, self.request, self.options = source, request, request.options
        empty = labelled(pd.DataFrame(), source.name, [])
        first = next((frame for frame, _ in self._chunks(None) if len(frame)), empty)
        refuse_units_row(first, request.is_known)
        self.plan = Plan.of(first, request)
        del first
        self.notes: list[str] = []
        self._spellings: dict[str, pa.Array] = {}
        # A few rows that tell the whole file's times: before --where, and after it by `takes_unlabelled`.
        self._unfiltered: Selector | None = None
        self._wholes: dict[bool, Selector] = {}
        self._timed: set[str] = set()
        if self._needs_whole(self.plan.where):
            names = self._read_as_times([self.plan.where])
            frames = self._frames(names, "Reading the times")
            self._unfiltered = self._joined([self._witnesses(frame, names) for frame in frames])

    def _chunks(self, wanted: set[str] | None) -> Iterator[tuple[pd.DataFrame, float]]:
        if parquet.is_parquet(self.source):
            return parquet.ParquetParts(self.source).chunks(bool if wanted is None else wanted.__contains__)
        return delimited.chunks(self.source, self.request.is_known, self.options.encoding)

    def _frames(self, names: Collection[str], task: str) -> Iterator[pd.DataFrame]:
        vectors = {name.rpartition("[")[0] for name in names if name.endswith("]")}
        for frame, done in self._chunks({*names, *vectors}):
            self.notes += [note for note in frame.attrs["notes"] if note not in self.notes]
            yield expand_vectors(frame, vectors.__contains__)
            self.request.progress(task, done)
        pa.default_memory_pool().release_unused()

    def read(
        self, names: Collection[str], task: str, checks: Checks | None = None, spelt: Collection[str] = ()
    ) -> Iterator[ValidRows]:
        """With these columns and those that have a role. A piece can be left without a complete row."""
        plan, checks = self.plan, checks or Checks()
        for frame in self._frames({*plan.roles, *plan.columns([]), *names}, task):
            for name in spelt:
                self._note_spellings(name, Column(frame[name]).cells)
            if plan.where.where:
                frame = frame.iloc[Selector(frame, self.options, self._unfiltered).rows(plan.where)]
            if len(frame):
                yield ValidRows(frame, plan.layout, self.options, checks)

    def selector(self, rows: ValidRows, unlabelled: bool = False) -> Selector:
        return Selector(rows.frame, self.options, self._wholes.get(unlabelled))

    def learn_times(self, rules: Sequence[RowRule]) -> None:
        """A piece cannot tell which day is the file's last, nor always how its dates are written."""
        names = self._timed | self._read_as_times(rules)
        bases = {False, *self._wholes, *(rule.takes_unlabelled for rule in rules)}
        is_known = names == self._timed and bases == set(self._wholes)
        if not names or is_known or not (self._wholes or any(map(self._needs_whole, rules))):
            return
        found: dict[bool, list[pd.DataFrame]] = {base: [] for base in bases}
        for rows in self.read(names, "Reading the times"):
            for base, parts in found.items():
                parts.append(self._witnesses((rows.with_unlabelled if base else rows).frame, names))
        self._timed = names
        self._wholes = {base: self._joined(parts) for base, parts in found.items() if parts}

    def time_facts(self, rule: RowRule) -> FileFacts:
        self.learn_times([rule])
        first, whole = self.plan.selector, self._wholes.get(rule.takes_unlabelled)
        return time_facts(rule, whole or first, self.plan.where, self._unfiltered or first)

    def values(self, name: str) -> Column:
        if name not in self._spellings:
            return self.plan.selector.values(name)
        return Column(pd.Series(pd.arrays.ArrowExtensionArray(self._spellings[name]), name=name))

    def _note_spellings(self, name: str, cells: pa.ChunkedArray) -> None:
        known = self._spellings.get(name, pa.array([], cells.type))
        if len(known) < _MAX_SPELLINGS and known.type == cells.type:
            self._spellings[name] = pc.unique(pa.chunked_array([known, *cells.chunks]))[:_MAX_SPELLINGS]

    def _read_as_times(self, rules: Sequence[RowRule]) -> set[str]:
        names = {each.column for rule in rules for each in rule.where if any(map(readings, each.values))}
        names |= {name for rule in rules for name in (rule.time, rule.labels and rule.labels.column) if name}
        return set(map(self.plan.name, names))

    def _needs_whole(self, rule: RowRule) -> bool:
        """All but the usual case: days as they are written, in a column that begins with the year."""
        moments = [m for each in rule.where for value in each.values for m in readings(value).values()]
        if rule.period or rule.labels or any(self.options.timezone or moment.tzinfo for moment in moments):
            return True
        columns = (self.plan.selector.values(name).times for name in self._read_as_times([rule]))
        return any(not times or times.ambiguous or times.clock.day_first is not None for times in columns)

    def _witnesses(self, frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
        selector, rows = Selector(frame, self.options), set[int]()
        for values in map(selector.values, names if len(frame) else ()):
            times = selector.any_times(values)
            rows.update(times.witnesses().tolist() if times else [int(values.missing.argmin())])
        return frame[sorted(names)].iloc[sorted(rows)]

    def _joined(self, parts: Sequence[pd.DataFrame]) -> Selector:
        frame = pd.concat(parts)
        frame.attrs = self.plan.first.attrs
        return Selector(frame, self.options)
