"""Two sets of cases, and the segments into which their shared columns cut them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import SupportsInt

import numpy as np

from whichauc import names
from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.evaluation import MAX_LEVELS, Covariate, Evaluation
from whichauc.compute.parts import rows_of_each
from whichauc.compute.threads import in_threads
from whichauc.model.config import DataOptions
from whichauc.model.rows import Filter, RowRule
from whichauc.reconcile.unpaired.objections import why_an_outcome, why_no_mix
from whichauc.tables.times import Times
from whichauc.text import natural, plain, spellings_of

_FEW_VALUES, _FEWEST_BINS, _MOST_BINS, _POSITIVES_PER_BIN = 12, 4, 20, 250
MOST_COLUMNS = 20
# Where this many rows were to be expected, luck gives none once in a thousand times.
_SURELY_SOME = 7


@dataclass(frozen=True, eq=False)
class CaseSet:
    data: Evaluation
    # By the name of a segmentation, each entry's segment.
    codes: Mapping[str, Ints]
    # Since 1970, and NaN where an entry has none.
    days: Floats | None = None
    time: str | None = None

    @cached_property
    def counts(self) -> Floats:
        """The rows that each entry stands for."""
        return np.ones(len(self.data.labels)) if self.data.counts is None else self.data.counts * 1.0

    @cached_property
    def positives(self) -> Floats:
        return np.asarray(self.data.labels.reshape(len(self.counts), -1).any(axis=1) * self.counts)

    def rows_of(self, name: str, segment: int) -> Ints:
        codes = self.codes[name]
        rows = self.data.remember(
            ("segments", name), lambda: {codes[own[0]]: own for own in rows_of_each(codes)}
        )
        return rows.get(segment, np.arange(0))

    def totals(self, name: str, size: int) -> Floats:
        """The rows, and then the positives, of each segment."""
        return self.data.remember(
            ("totals", name),
            lambda: np.array(
                [np.bincount(self.codes[name], own, size) for own in (self.counts, self.positives)]
            ),
        )

    def ranked(self) -> "CaseSet":
        """By label and score, which makes each of the many later sorts quick."""
        if self.data.shape != "binary":
            return self
        order = np.argsort(self.data.scores)
        labels = self.data.labels[order]
        return self.take(np.concatenate([order[~labels], order[labels]]))

    def take(self, rows: Ints) -> "CaseSet":
        codes = {name: own[rows] for name, own in self.codes.items()}
        return CaseSet(self.data.take(rows), codes, None if self.days is None else self.days[rows], self.time)


Sets = tuple[CaseSet, CaseSet]


@dataclass(frozen=True, eq=False)
class Segmentation:
    name: str
    # For each segment.
    filters: Sequence[tuple[Filter, ...]]
    # Why it is no mix of cases; completes "because it ...".
    objection: str | None = None
    # False if it follows from the scores or the labels, so that no change can be placed by it either.
    is_place: bool = True

    def rule(self, *segments: int) -> RowRule:
        """Several segments must be values, not ranges."""
        if len(segments) == 1:
            return RowRule(where=self.filters[segments[0]])
        values = tuple("".join(self.filters[segment][0].values) for segment in segments)
        return RowRule(where=(Filter(column=self.name, op="in", values=values),))

    def table(self, sets: Sets) -> Floats:
        """Rows and positives, for each set, for each segment."""
        return np.stack([each.totals(self.name, len(self.filters)) for each in sets], axis=1)


def segmented(
    data: Sequence[Evaluation],
    columns: Sequence[Sequence[Covariate]],
    options: Sequence[DataOptions],
    by: Sequence[str],
) -> tuple[Sets, list[Segmentation]]:
    """By the columns that are named, or else by all that both sets have and that name nobody."""
    ours, theirs = ({plain(each.name): each for each in own if each.times is None} for own in columns)
    bins = int(np.clip(min(each.positives for each in data) / _POSITIVES_PER_BIN, _FEWEST_BINS, _MOST_BINS))
    shared = [
        (ours[key], theirs[key]) for key in (map(plain, by) if by else ours) if key in ours and key in theirs
    ]
    pairs = [pair for pair in shared if by or not any(map(_singles_out, pair))]

    def cut(pair: Sequence[Covariate]) -> tuple[Segmentation, list[Ints]] | None:
        found = _by_value(pair) or _by_range(pair, bins)
        if not found:
            return None
        outcome = why_an_outcome(pair, found[1], data)
        objection = outcome or why_no_mix(pair, found[1], data, any(f.is_range for f in found[0][0]))
        return Segmentation(pair[0].name, found[0], objection, not outcome), found[1]

    cuts = [each for each in in_threads(cut, pairs) if each][:MOST_COLUMNS]
    codes = [{column.name: own[side] for column, own in cuts} for side in (0, 1)]
    first, second = (CaseSet(data[at], codes[at], *_days(columns[at], options[at])) for at in (0, 1))
    return (first, second), [column for column, _ in cuts]


def one_sided(rows: Floats, side: int) -> Ints:
    """The segments that only this side has, beyond luck. `rows` has a line for each side."""
    expected = rows[side] * rows[1 - side].sum() / rows[side].sum()
    return np.flatnonzero((rows[1 - side] == 0) & (expected >= _SURELY_SOME))


def _singles_out(column: Covariate) -> bool:
    values = len(column.names) or len(column.codes if column.numbers is None else column.numbers)  # type: ignore[arg-type]
    is_id = names.is_like_an_id(column.name) and values > MAX_LEVELS
    return (
        is_id or names.are_personal(column.name, column.names) or names.names_individuals(column.name, values)
    )


_Coded = tuple[list[tuple[Filter, ...]], list[Ints]]


def _by_value(pair: Sequence[Covariate]) -> _Coded | None:
    name, are_numbers = pair[0].name, all(each.numbers is not None for each in pair)
    # One file's True is the other's 1.
    keys = [[min(spellings_of(value)) if value else "" for value in each.names] for each in pair]
    shown = {key: value for at in (1, 0) for key, value in zip(keys[at], pair[at].names, strict=True)}
    are_amounts = are_numbers and len(shown) > _FEW_VALUES and not names.is_like_an_id(name)
    if not all(keys) or len(shown) < 2 or are_amounts:
        return None
    order = {key: code for code, key in enumerate(sorted(shown, key=natural))}
    filters: list[tuple[Filter, ...]] = [
        (Filter(column=name, values=(shown[key],)) if key else Filter(column=name, op="missing"),)
        for key in order
    ]
    return filters, [
        np.array([order[key] for key in own], np.int16)[each.codes]
        for own, each in zip(keys, pair, strict=True)
    ]


def _by_range(pair: Sequence[Covariate], bins: int) -> _Coded | None:
    """Cut at round numbers near the quantiles, and where one set's values end."""
    name, numbers = pair[0].name, [each.numbers for each in pair if each.numbers is not None]
    known = [own[~np.isnan(own)] for own in numbers]
    if len(known) < 2 or not any(map(len, known)):
        return None
    both = np.concatenate(
        [np.quantile(own[:: len(own) // 20_000 + 1], np.linspace(0, 1, 200)) for own in known if len(own)]
    )
    low, *cuts, high = np.quantile(both, np.linspace(0, 1, bins + 1))
    marks = {
        _rounded(cut, min(cut - below, above - cut) / 2)
        for below, cut, above in zip([low, *cuts], cuts, [*cuts[1:], high], strict=False)
    }
    for own, other in (known, known[::-1]) if all(map(len, known)) else ():
        for end, beyond in (
            (other.min(), own < other.min()),
            (np.nextafter(other.max(), np.inf), own > other.max()),
        ):
            if beyond.mean() > max(0.02, 3 * _SURELY_SOME / len(other)):
                marks.add(
                    float(f"{end:.12g}") if end <= other.min() else _above(other.max(), own[beyond].min())
                )
    edges = sorted(mark for mark in marks if low < mark <= high)
    if not edges and list(map(len, known)) == list(map(len, numbers)):
        return None
    texts = [np.format_float_positional(edge, trim="-") for edge in edges]
    starts = [(), *((Filter(column=name, op=">=", values=(text,)),) for text in texts)]
    ends = [*((Filter(column=name, op="<", values=(text,)),) for text in texts), ()]
    filters = [
        start + end or (Filter(column=name, op="present"),) for start, end in zip(starts, ends, strict=True)
    ]
    return [*filters, (Filter(column=name, op="missing"),)], [_binned(own, edges) for own in numbers]


def _binned(numbers: Floats, edges: Sequence[float]) -> Ints:
    """The missing come after the last bin. With few edges, comparing is faster than searching."""
    codes = np.isnan(numbers) * np.int8(len(edges) + 1)
    for edge in edges:
        codes += numbers >= edge
    return codes


def _rounded(number: float, leeway: float) -> float:
    return next(
        near for digits in range(1, 18) if abs((near := float(f"{number:.{digits}g}")) - number) <= leeway
    )


def _above(last: float, following: float) -> float:
    """A round number after the one, up to the other."""
    return _rounded((last + following) / 2, (following - last) / 2.001)


def _days(columns: Sequence[Covariate], options: DataOptions) -> tuple[Floats | None, str | None]:
    """From the column that --time names, or else the first that is not named for something else."""
    for column in columns:
        is_named = (
            plain(column.name) == plain(options.time)
            if options.time
            else not names.dates_something_else(column.name)
        )
        if is_named and column.times is not None and column.written is not None and column.clock:
            days = Times(column.clock, column.written, column.times).local(options.timezone).astype("M8[D]")
            if not np.isnat(days).all():
                return np.where(np.isnat(days), np.nan, days.astype(np.int64)), column.name
    return None, None


def day_name(number: SupportsInt) -> str:
    return str(np.datetime64(int(number), "D"))
