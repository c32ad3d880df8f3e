"""Sort once, then count: the small table from which every area follows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, count_among_more, count_below, ratio, run_starts
from whichauc.compute.preparation import PLAIN, Preparation
from whichauc.compute.threads import cached_property

_CELLS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Tally:
    """One cell per score that a positive has, best first. A leading axis may hold resamples or groups."""

    hits: Floats  # positive weight in the cell
    tied: Floats  # negative weight in the cell
    before: Floats  # positive weight ranked higher
    above: Floats  # negative weight ranked higher
    # Totals: numbers, or arrays that broadcast against the cells.
    positives: Any
    negatives: Any

    @classmethod
    def of(cls, hits: Floats, tied: Floats, above: Floats, negatives: Any, missed: Any = 0.0) -> "Tally":
        """`missed` is the weight of positives that no threshold retrieves."""
        running = np.zeros((*hits.shape[:-1], hits.shape[-1] + 1))
        np.cumsum(hits, axis=-1, out=running[..., 1:])
        total = running[..., -1:] if hits.ndim > 1 else running[-1]
        return cls(hits, tied, running[..., :-1], above, total + missed, negatives)

    @classmethod
    def through(cls, true: Floats, false: Floats) -> "Tally":
        """The tally of a curve with these running totals, from (0, 0) to everything."""
        cells = np.flatnonzero(np.diff(true) > 0)
        return cls.of(true[cells + 1] - true[cells], false[cells + 1] - false[cells], false[cells], false[-1])

    @classmethod
    def by_place(cls, true: Floats, false: Floats) -> "Tally":
        """From lines of each class's weight, ascending: odd places are cells, even ones gaps."""
        higher, missed = np.cumsum(false[:, ::-1], axis=1), true[:, ::2].sum(axis=1, keepdims=True)
        return cls.of(true[:, -2::-2], false[:, -2::-2], higher[:, :-1:2], higher[:, -1:], missed)

    def part(self, cells: slice | Ints) -> "Tally":
        hits, tied, before, above = (each[cells] for each in (self.hits, self.tied, self.before, self.above))
        return Tally(hits, tied, before, above, self.positives, self.negatives)

    def without_top_hit(self) -> "Tally":
        hits, before = self.hits.copy(), self.before - 1
        hits[0], before[0] = hits[0] - 1, 0
        rest = Tally(hits, self.tied, before, self.above, self.positives - 1, self.negatives)
        return rest if hits[0] else rest.part(slice(1, None))

    def blocks(self) -> Iterator["Tally"]:
        """Stretches of its cells that are small enough to stay in the cache."""
        for begin in range(0, len(self.hits), _CELLS_AT_ONCE):
            yield self.part(slice(begin, begin + _CELLS_AT_ONCE))

    def line(self, index: int) -> "Tally":
        """One entry of the leading axis, without its empty cells."""
        kept = self.hits[index] > 0
        hits, tied, before, above = (
            each[index][kept] for each in (self.hits, self.tied, self.before, self.above)
        )
        return Tally(hits, tied, before, above, self.positives[index, 0], self.negatives[index, 0])

    @property
    def found(self) -> Floats:
        return self.before + self.hits

    @cached_property
    def precision(self) -> Floats:
        found = self.found
        return ratio(found, found + self.above + self.tied)

    @cached_property
    def ahead(self) -> Floats:
        return self.before + self.above

    def entering(self, start: Any) -> Floats:
        """Precision just before each cell; `start` where nothing is ranked higher."""
        return ratio(self.before, self.ahead, start)


@dataclass(frozen=True, eq=False)
class Side:
    """One class's scores, ascending."""

    scores: Floats
    tail: Floats | None  # the weight from each index on; None when every row weighs 1

    @classmethod
    def of(cls, scores: Floats, weights: Floats | None, rows: Bools) -> "Side":
        if weights is None:
            chosen = scores.compress(rows)  # several times as fast as indexing by a mask
            chosen.sort()
            return cls(chosen, None)
        chosen, own = scores.compress(rows), weights.compress(rows)
        order = np.argsort(chosen) if (chosen[1:] < chosen[:-1]).any() else slice(None)
        return cls.weighed(chosen[order], own[order])

    @classmethod
    def weighed(cls, ascending: Floats, weights: Floats) -> "Side":
        if not (counts := weights > 0).all():
            ascending, weights = ascending.compress(counts), weights.compress(counts)
        tail = np.zeros(len(weights) + 1)
        np.cumsum(weights[::-1], out=tail[-2::-1] if len(weights) else None)
        return cls(ascending, tail)

    @property
    def total(self) -> float:
        return float(len(self.scores) if self.tail is None else self.tail[0])

    def from_index(self, index: Ints) -> Floats:
        return float(len(self.scores)) - index if self.tail is None else self.tail[index]

    def at_least(self, thresholds: Floats) -> Floats:
        return self.from_index(np.searchsorted(self.scores, thresholds))

    def above_and_at(self, keys: Floats, prepare: Preparation) -> tuple[Floats, Floats]:
        """The weight above and at each of these ascending keys, from the last back."""
        begin, end = self.span(keys, prepare)
        above, tied = self.from_index(end[::-1]), self.from_index(begin[::-1])
        tied -= above
        return above, tied

    def is_worth_bisecting(self, keys: int) -> bool:
        return 200 * keys < len(self.scores)

    def span(self, keys: Floats, prepare: Preparation) -> tuple[Ints, Ints]:
        """Where the scores that share each of these ascending keys begin and end."""
        if prepare != PLAIN and self.is_worth_bisecting(len(keys)):
            return bisected(self.scores, keys, prepare, np.zeros(len(keys), np.int64), len(self.scores))
        own = prepare(self.scores)
        if len(keys) > 4 * len(own):
            return count_among_more(own, keys, "right"), count_among_more(own, keys, "left")
        begin = count_below(own, keys)
        end = begin.copy()
        if len(own):
            shared = np.flatnonzero(own.take(begin, mode="clip") == keys)
            end[shared] = np.searchsorted(own, keys[shared], "right")
        return begin, end


def bisected(
    scores: Floats, keys: Floats, prepare: Preparation, low: Ints, high: Ints | int
) -> tuple[Ints, Ints]:
    """Where each key's scores begin and end in its ascending stretch. Prepares only those it looks at."""
    passed = np.stack([low, low])
    for bit in reversed(range(int(np.max(high - low, initial=0)).bit_length())):
        further = np.minimum(passed + (1 << bit), high)
        first, last = prepare(scores[further - 1])
        passed = np.where([first < keys, last <= keys], further, passed)
    return passed[0], passed[1]


@dataclass(frozen=True, eq=False)
class Ranking:
    positive: Side
    negative: Side

    @classmethod
    def of(cls, labels: Bools, scores: Floats, weights: Floats | None = None) -> "Ranking":
        return cls(Side.of(scores, weights, labels), Side.of(scores, weights, ~labels))

    def keys(self, prepare: Preparation = PLAIN) -> tuple[Floats, Ints]:
        """The tally's scores, ascending, and where each begins among the positives."""
        if prepare.bins and self.positive.is_worth_bisecting(prepare.bins):
            every = np.arange(prepare.bins, dtype=np.float32)
            begin, end = self.positive.span(every, prepare)
            return every[begin < end], begin[begin < end]
        own = prepare(self.positive.scores)
        starts = run_starts(own)
        if prepare.bins:
            starts = starts[own[starts] >= 0]
        return own if len(starts) == len(own) else own[starts], starts

    def tally(self, prepare: Preparation = PLAIN) -> Tally:
        keys, starts = self.keys(prepare)
        above, tied = self.negative.above_and_at(keys, prepare)
        reached = self.positive.from_index(np.append(starts, len(self.positive.scores))[::-1])
        return Tally(np.diff(reached), tied, reached[:-1], above, self.positive.total, self.negative.total)

    def prepared(self, prepare: Preparation) -> "Ranking":
        return Ranking(*(Side(prepare(side.scores), side.tail) for side in (self.positive, self.negative)))

    def running(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """True and false positives at these descending thresholds, after none and before all."""
        ends = np.concatenate([[-np.inf], thresholds[::-1], [np.inf]])  # ascending, which is found faster
        sides = (self.positive, self.negative)
        true, false = (side.from_index(count_below(side.scores, ends))[::-1] for side in sides)
        return true, false

    @cached_property
    def levels(self) -> Floats:
        """Every distinct score, descending."""
        merged = np.concatenate([self.positive.scores, self.negative.scores])
        merged.sort(kind="stable")  # merges the two runs in one pass
        repeated = merged[1:] == merged[:-1]
        return (merged[np.append(True, ~repeated)] if repeated.any() else merged)[::-1]


def cell_codes(keys: Floats, scores: Floats) -> Ints:
    """Each score's place among ascending keys: odd on a key, even in the gap below one."""
    place = np.searchsorted(keys, scores)
    codes: Ints = 2 * place.astype(np.int32) + (np.append(keys, np.nan)[place] == scores)
    return codes


def tally_by_group(labels: Bools, codes: Ints, weights: Floats | None, groups: Ints) -> tuple[Tally, Ints]:
    """The tallies of many small groups laid end to end, and each cell's group."""
    width = int(codes.max()) + 1
    # Narrow integers sort twice as fast.
    keys: Any = groups.astype(np.int32 if (int(groups.max()) + 1) * width < 2**31 else np.int64)
    keys *= width
    keys += codes
    ranking = Ranking.of(labels, keys, weights)
    whole = ranking.tally()
    group = ranking.keys()[0][::-1] // width
    starts = run_starts(group)
    floor, repeats = group[starts] * width, np.diff(starts, append=len(group))
    sides = (ranking.positive, ranking.negative)
    true_over, false_over = (np.repeat(side.at_least(floor + width), repeats) for side in sides)
    true_from, false_from = (np.repeat(side.at_least(floor), repeats) for side in sides)
    before, above = whole.before - true_over, whole.above - false_over
    tally = Tally(whole.hits, whole.tied, before, above, true_from - true_over, false_from - false_over)
    return tally, group.astype(np.int64)
