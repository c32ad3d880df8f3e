"""Areas on many subsets of the same rows, which are sorted only once.

A subset is one bit per row: first the positives, then the negatives, each from the best score down. Two
conditions combine with one AND, and counting the bits before a position gives a point of the curve.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from whichauc.compute import counting
from whichauc.compute.arrays import Bools, Floats, Ints, ratio, run_starts
from whichauc.compute.confusion import Confusion, flagged
from whichauc.compute.evaluate import fill_undefined
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.preparation import PLAIN
from whichauc.compute.tally import Tally
from whichauc.compute.threads import cached_property
from whichauc.model.definition import Definition

Bits: TypeAlias = NDArray[np.uint64]

_COARSE_CELLS = (96, 768, 6144)
_CELLS_AT_ONCE = 30_000  # so that a tally's arrays stay in the cache


def pack(mask: Bools) -> Bits:
    """With at least one spare bit, so that the position after the last row can be counted to."""
    packed = np.zeros(8 * (len(mask) // 64 + 1), dtype=np.uint8)
    packed[: (len(mask) + 7) // 8] = np.packbits(mask, bitorder="little")
    return packed.view("<u8")


def unpack(bits: Bits, size: int) -> Bools:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=size, bitorder="little").view(np.bool_)


class Ordered:
    """A column in the order of the subsets' bits. Where it follows the scores, few words need its values."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values
        self.words = values[: len(values) // 64 * 64].reshape(-1, 64)
        # NaN is below nothing, and makes both ends NaN.
        flat, starts = self.words.ravel(), np.arange(0, self.words.size, 64)
        self.lowest, self.highest = np.minimum.reduceat(flat, starts), np.maximum.reduceat(flat, starts)

    def below(self, edge: float) -> Bits:
        is_below = self.highest < edge
        mixed = np.flatnonzero(~(is_below | (self.lowest >= edge)))
        if 4 * len(mixed) >= len(self.words):
            return pack(self.values < edge)
        bits = np.append(is_below * ~np.uint64(0), pack(self.values[self.words.size :] < edge))
        bits[mixed] = pack((self.words[mixed] < edge).ravel())[:-1]
        return bits


class _Places(NamedTuple):
    """Positions among the rows, with each one's word and the bits before it there."""

    rows: Ints
    words: Ints
    lower: Bits

    @classmethod
    def of(cls, rows: Ints) -> "_Places":
        return cls(rows, rows >> 6, (np.uint64(1) << (rows & 63).astype(np.uint64)) - np.uint64(1))


@dataclass(frozen=True)
class _Running:
    """How much of each subset lies before a position."""

    bits: Bits
    # Each row's, padded to whole words.
    mass: Floats | None
    # Otherwise weights are summed word by word. That is far quicker for few places, but rounds unevenly.
    by_row: bool = True

    @cached_property
    def _totals(self) -> Floats | Ints:
        """Before each word, or each row."""
        if self.mass is not None and self.by_row:
            each = unpack(self.bits, size := 64 * self.bits.shape[1]) * self.mass[:size]
        else:
            each = self._in_words(self.bits, slice(self.bits.shape[1]))
        totals = np.zeros((len(each), each.shape[1] + 1), dtype=np.int32 if self.mass is None else np.float64)
        totals[:, 1:] = each
        return cast(Floats, np.cumsum(totals, axis=1, out=totals))

    def _in_words(self, bits: Bits, words: Ints | slice) -> NDArray[Any]:
        if self.mass is None:
            return np.bitwise_count(bits)
        flags = unpack(bits, 64 * bits.shape[1]).reshape(*bits.shape, 64)
        return np.asarray(np.einsum("ijk,jk->ij", flags, self.mass.reshape(-1, 64)[words]))

    def before(self, places: _Places) -> Floats:
        if self.mass is not None and self.by_row:
            return np.asarray(self._totals.take(places.rows, axis=1), dtype=np.float64)
        within = self.bits.take(places.words, axis=1)
        within &= places.lower
        totals = self._totals.take(places.words, axis=1)
        totals += self._in_words(within, places.words)
        return np.asarray(totals, dtype=np.float64)


class Subsets:
    """Methods take `kept` and `hits`, a line of bits per subset: its rows, and those that count as positive.

    `hits` covers only the positives' words, since a label can be late but never made up.
    """

    def __init__(self, data: Evaluation) -> None:
        self.data, self.size = data, len(data.labels)
        is_binary = data.shape == "binary"
        self.order = data.order() if is_binary else np.arange(self.size)
        self.positives = int(np.count_nonzero(data.labels)) if is_binary else 0

    @cached_property
    def everything(self) -> Bits:
        return pack(np.ones(self.size, dtype=bool))

    @cached_property
    def labels(self) -> Bits:
        return pack(np.ones(self.positives, dtype=bool))

    def count(self, bits: Bits) -> Ints:
        """The rows that each line stands for."""
        mass = self._mass(False)
        if mass is None:
            return np.asarray(np.bitwise_count(bits).sum(axis=1, dtype=np.int32))
        return np.rint(self._total(bits, mass)).astype(np.int64)

    def count_positives(self, kept: Bits, hits: Bits) -> Ints:
        if self.data.shape == "binary":
            return self.count(hits)
        mass = self.data.mass(False)
        each = self.data.labels.sum(axis=1) * (1.0 if mass is None else mass)
        return np.rint(self._total(kept, each)).astype(np.int64)

    def prevalence_by_weight(self, kept: Bits, hits: Bits) -> Floats:
        weights = self._mass(True)
        assert weights is not None
        if self.data.shape == "binary":
            return ratio(self._total(hits, weights), self._total(kept, weights))
        return ratio(
            self._total(kept, weights[: self.size] * self.data.labels.mean(axis=1)),
            self._total(kept, weights),
        )

    def _total(self, bits: Bits, amounts: Floats) -> Floats:
        size = min(self.size, 64 * bits.shape[1])
        return np.asarray(unpack(bits, size) @ amounts[:size])

    def evaluation(self, kept: Bits, hits: Bits) -> Evaluation:
        """One subset in the file's order, for what `areas` cannot do."""
        chosen = np.zeros(self.size, dtype=bool)
        chosen[self.order] = unpack(kept, self.size)
        taken = self.data.take(np.flatnonzero(chosen))
        late = np.zeros(self.size, dtype=bool)
        late[self.order[: self.positives]] = ~unpack(hits, self.positives)
        taken.labels[late[chosen]] = False
        return taken

    def can_do(self, definition: Definition) -> bool:
        return (
            self.data.shape == "binary"
            and (definition.points, definition.folds, definition.average) == ("scores", "pooled", "binary")
            and not definition.near_ties
            and (definition.is_at_cut or counting.rule(definition).is_local)
            and counting.preparation(definition, self.data.is_probability) == PLAIN
        )

    def areas(
        self, kept: Bits, hits: Bits, definitions: Sequence[Definition], wanted: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Lower and upper bounds, with a column per definition. All definitions must treat weights alike.

        The two are equal, unless they prove that the value lies outside that subset's `wanted` interval.
        """
        mass = self._mass(definitions[0].weights)
        is_late = not np.array_equal(hits, kept[:, : len(self.labels)] & self.labels)

        def running(lines: Ints, by_row: bool = True) -> tuple[_Running, _Running | None]:
            rows = _Running(kept if len(lines) == len(kept) else kept[lines], mass, by_row)
            return rows, _Running(hits[lines], mass, by_row) if is_late else None

        low, high = np.empty((2, len(kept), len(definitions)))
        left = np.arange(len(kept))
        if definitions[0].is_at_cut:
            sides = running(left)
            low[:] = np.column_stack([self._at_cut(each, *sides) for each in definitions])
            return low, low
        are_bounded = all(map(is_bounded, definitions))
        if wanted is not None and are_bounded:
            for cuts in self._coarse:
                least, most = _bounds(*_curve(*running(left, by_row=False), *cuts)[:2])
                low[left], high[left] = least[:, None], most[:, None]
                left = left[~((most < wanted[left, 0]) | (least > wanted[left, 1]))]
                if not len(left):
                    break
        step, by_row = max(_CELLS_AT_ONCE // self.cells, 1), not are_bounded or self.cells > 2 * kept.shape[1]
        for first in range(0, len(left), step):
            some = slice(first, first + step)
            tally = self._tally(*running(left[some], by_row))
            totals = (tally.positives[:, 0], tally.negatives[:, 0])
            for column, definition in enumerate(definitions):
                areas = fill_undefined(definition, counting.rule(definition).area(tally), *totals)
                low[left[some], column] = high[left[some], column] = areas
        return low, high

    def _at_cut(self, definition: Definition, rows: _Running, true: _Running | None) -> Floats:
        flags = self.data.remember(("flagged", definition), lambda: flagged(definition, self.data))
        hits = self.data.remember(("hits", definition), lambda: np.count_nonzero(flags & self.data.labels))
        ends = [hits, self.positives], [self.positives + np.count_nonzero(flags) - hits, self.size]
        found, false, _ = _curve(rows, true, *(_Places.of(np.array(each)) for each in ends))
        return Confusion(found[:, 0], false[:, 0], found[:, 1], false[:, 1]).in_a_mean(definition)

    @property
    def cells(self) -> int:
        return len(self._cells[0].rows)

    def _mass(self, weighted: bool) -> Floats | None:
        """In the bits' order, and as many."""

        def in_order() -> Floats | None:
            mass = self.data.mass(weighted)
            return None if mass is None else np.pad(mass[self.order], (0, 64 - self.size % 64))

        return self.data.remember(("mass by rank", weighted), in_order)

    @cached_property
    def _cells(self) -> tuple[_Places, _Places, _Places | None]:
        """Where each score of a positive begins among the positives, and begins and ends among the negatives.

        The first two close with the end of their side. The last is None if no negative has such a score.
        """
        falling = -self.data.scores[self.order]
        positive, negative = falling[: self.positives], falling[self.positives :]
        starts = run_starts(positive)
        begin = np.append(np.searchsorted(negative, positive[starts]), len(negative))
        end = np.searchsorted(negative, positive[starts], "right")
        ties = _Places.of(end + self.positives) if (end != begin[:-1]).any() else None
        return _Places.of(np.append(starts, self.positives)), _Places.of(begin + self.positives), ties

    @cached_property
    def _coarse(self) -> list[tuple[_Places, _Places]]:
        """Ever finer selections of the cells' beginnings, closest at the top, where precision moves most."""
        starts, begin = (places.rows for places in self._cells[:2])
        sizes = [size for size in _COARSE_CELLS if 4 * size < len(starts)]
        picks = [
            np.unique((np.linspace(0, 1, size) ** 1.5 * (len(starts) - 1)).astype(int)) for size in sizes
        ]
        return [(_Places.of(starts[pick]), _Places.of(begin[pick])) for pick in picks]

    def _tally(self, rows: _Running, true: _Running | None) -> Tally:
        starts, begin, end = self._cells
        found, false, late = _curve(rows, true, starts, begin)
        hits = found[:, 1:] - found[:, :-1]
        tied = np.zeros_like(hits) if end is None else rows.before(end) - rows.before(begin)[:, :-1]
        if late is not None:
            tied += np.diff(late, axis=1)
        return Tally(hits, tied, found[:, :-1], false[:, :-1], found[:, -1:], false[:, -1:])


def _curve(
    rows: _Running, true: _Running | None, starts: _Places, begin: _Places
) -> tuple[Floats, Floats, Floats | None]:
    """The true and the false positives before each cell, and those of the latter whose label is late."""
    labelled, false = rows.before(starts), rows.before(begin)
    false -= labelled[:, -1:]
    found, late = labelled, None
    if true is not None:
        found = true.before(starts)
        late = labelled - found
        false += late
    if rows.mass is not None and not rows.by_row:  # the trapezoid's start turns on whether any are ahead
        false[false < 1e-14 * labelled[:, -1:]] = 0
    return found, false, late


def _bounds(found: Floats, false: Floats) -> tuple[Floats, Floats]:
    """On step and the trapezoid, whatever the order and the ties in a cell; NaN without positives."""
    hits, before, after = np.diff(found, axis=1), found[:, :-1], found[:, 1:]
    false = false + np.finfo(np.float64).tiny  # keeps 0 / 0 away from cells without hits
    best = after / (after + false[:, :-1])
    # With the negatives first, precision is concave in the hits, so it lies above its chord.
    worst = (before / (before + false[:, 1:]) + after / (after + false[:, 1:])) / 2
    low, high = (ratio(np.einsum("ij,ij->i", hits, each), found[:, -1], np.nan) for each in (worst, best))
    return low - 1e-12, high + 1e-12


def is_bounded(definition: Definition) -> bool:
    return definition.area in ("step", "trapezoid") and definition.start != "none"
