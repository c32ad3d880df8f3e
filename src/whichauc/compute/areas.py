"""The rules that turn a tally into an area. docs/definitions.md gives each one's formula and source."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, places_in_runs, ratio, run_starts
from whichauc.compute.tally import Tally, tally_by_group
from whichauc.errors import NotTried

MAX_EXPANDED = 20_000_000


@dataclass(frozen=True)
class Rule:
    name: str
    start: str | None = None
    max_fpr: float | None = None
    top_k: int | None = None
    divisor: str | None = None

    @property
    def is_local(self) -> bool:
        """Whether a cell's share needs no other cell, so that many groups can be done at once."""
        return self.name in _LOCAL and not self.top_k

    def heights(self, tally: Tally) -> Floats:
        """The curve's mean height over each cell's stretch of recall."""
        return envelope(tally) if self.name == "envelope" else _LOCAL[self.name](tally, self)

    def area(self, tally: Tally) -> Floats:
        """One value for each resample or group. Undefined cases are the caller's to handle."""
        if not tally.hits.shape[-1]:
            return np.zeros(tally.hits.shape[:-1])
        if self.name in _ONE_AT_A_TIME and tally.hits.ndim > 1:
            return np.array([self.area(tally.line(index)) for index in range(len(tally.hits))])
        if self.name in _ONE_AT_A_TIME:
            return np.asarray(_ONE_AT_A_TIME[self.name](tally))
        if self.name in _SAMPLED:
            return _sampled(tally, self.name)
        if self.is_local and tally.hits.ndim == 1 and tally.hits.size > 50_000:
            summed = math.fsum((part.hits * self.heights(part)).sum() for part in tally.blocks())
            return ratio(summed, tally.positives)
        if self.top_k and tally.hits.ndim == 1:
            tally = tally.part(slice(tally.before.searchsorted(self.top_k)))
        shares, total = tally.hits * self.heights(tally), tally.positives
        if self.top_k:
            # A tie that the k-th row cuts through counts in proportion.
            inside = np.clip(ratio(self.top_k - tally.ahead, tally.hits + tally.tied), 0, 1)
            shares, total = shares * inside, self._divisor(tally, self.top_k, inside)
        return ratio(shares.sum(axis=-1, keepdims=True), total)[..., 0]

    def _divisor(self, tally: Tally, k: int, inside: Floats) -> Any:
        return {
            "lesser": np.minimum(tally.positives, k),
            "positives": tally.positives,
            "k": k,
            "hits": (tally.hits * inside).sum(axis=-1, keepdims=True),
            "rows": np.minimum(tally.positives + tally.negatives, k),
        }[self.divisor or {"step": "lesser", "precision": "k", "recall": "positives"}[self.name]]

    def area_by_group(self, tally: Tally, group: Ints, size: int) -> Floats:
        """Each group's area; NaN for one without positives."""
        starts, areas = run_starts(group), np.full(size, np.nan)
        sums = np.add.reduceat(tally.hits * self.heights(tally), starts)
        areas[group[starts]] = sums / tally.positives[starts]
        return areas

    def area_by_row(self, labels: Bools, codes: Ints) -> Floats:
        rows = np.repeat(np.arange(len(labels)), labels.shape[1])
        return self.area_by_group(*tally_by_group(labels.ravel(), codes.ravel(), None, rows), len(labels))


def envelope(tally: Tally) -> Floats:
    return np.maximum.accumulate(tally.precision[..., ::-1], axis=-1)[..., ::-1]


def _trapezoid(tally: Tally, rule: Rule) -> Floats:
    # With no start point, a mirrored first precision cancels the first cell's area.
    start = 1.0 if rule.start == "one" else tally.precision if rule.start == "flat" else -tally.precision
    return (tally.precision + tally.entering(start)) / 2


def _integral(tally: Tally, _: Rule) -> Floats:
    # At x hits into the cell, precision is slope * (1 + (before - offset) / (x + offset)).
    slope = ratio(tally.hits, tally.hits + tally.tied)
    offset = tally.ahead * slope
    return slope * (1 + ratio((tally.before - offset) * np.log1p(ratio(tally.hits, offset)), tally.hits))


def _davis_goadrich(tally: Tally, rule: Rule) -> Floats:
    """Trapezoids one hit wide along the same path, summed in closed form; the last may be narrower."""
    heights = (tally.precision + tally.entering(tally.precision)) / 2
    wide = (tally.hits > 1) & (tally.ahead > 0)
    hits, before, ahead, last = tally.hits[wide], tally.before[wide], tally.ahead[wide], tally.precision[wide]
    slope, whole = hits / (hits + tally.tied[wide]), np.floor(hits)
    offset = ahead * slope
    at_whole = slope * (before + whole) / (offset + whole)
    summed = slope * (whole + (before - offset) * _harmonic(offset, whole))
    heights[wide] = (summed + (before / ahead - at_whole) / 2 + (hits - whole) * (at_whole + last) / 2) / hits
    return heights


def _harmonic(offset: Floats, count: Floats) -> Floats:
    """The sum of 1 / (offset + x) for x = 1..count: twenty terms, then the Euler-Maclaurin series."""
    head = sum((count >= x) / (offset + x) for x in range(1, 21))
    low, high = offset + 20, offset + np.maximum(count, 20)

    def correction(x: Floats) -> Floats:
        square = 1 / (x * x)
        return 1 / (2 * x) - square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))

    total: Floats = head + np.log1p((high - low) / low) + correction(high) - correction(low)
    return total


def _roc(tally: Tally, rule: Rule) -> Floats:
    """The share of the allowed false positives that a positive in the cell outranks."""
    limit = rule.max_fpr or 1.0
    room = np.maximum(limit * tally.negatives - tally.above, 0)
    outranked = np.where(tally.tied <= room, room - tally.tied / 2, ratio(room**2, 2 * tally.tied))
    area, guessing = ratio(outranked, tally.negatives), limit**2 / 2
    return (1 + (area - guessing) / (limit - guessing)) / 2 if rule.max_fpr else area


def _sampled(tally: Tally, name: str) -> Floats:
    steps = 100 if name == "101-point" else 10
    # The libraries use these float products, in which 3 * 0.1 exceeds 0.3.
    recalls = np.arange(steps + 1) * (1 / steps)
    if name == "trec-11-point":
        reached, wanted = tally.found, [np.floor(tally.positives * (at / 10) + 0.9) for at in range(11)]
    else:
        reached, wanted = ratio(tally.found, tally.positives), recalls.tolist()
    if reached.ndim == 1:
        first = np.searchsorted(reached, wanted)
    else:
        first = np.stack([np.count_nonzero(reached < each, axis=-1) for each in wanted], axis=-1)
    last = reached.shape[-1] - 1
    heights = np.take_along_axis(envelope(tally), np.minimum(first, last), axis=-1)
    return np.asarray(np.where(first > last, 0.0, heights).mean(axis=-1))


def _yolo(tally: Tally) -> float:
    recalls, ends = np.linspace(0, 1, 101), tally.found / tally.positives
    cell = np.minimum(np.searchsorted(ends, recalls, "right"), len(ends) - 1)
    right = envelope(tally)[cell]
    left = np.maximum(tally.part(cell).entering(1.0), right)
    begin = tally.before[cell] / tally.positives
    heights = left + (right - left) * ratio(recalls - begin, ends[cell] - begin)
    heights[recalls >= ends[-1]] = 0
    return float(np.trapezoid(heights, recalls))


def piece_counts(pieces: Floats) -> Ints:
    if pieces.sum() > MAX_EXPANDED:
        raise NotTried(f"need a point for each of more than {MAX_EXPANDED:,} rows")
    return np.rint(pieces).astype(np.int64)


def expand(pieces: Floats) -> tuple[Ints, Ints]:
    """For cells cut into this many pieces: each piece's cell, and its number there from 1."""
    counts = piece_counts(pieces)
    return np.repeat(np.arange(len(counts)), counts), places_in_runs(counts) + 1


def along_path(tally: Tally, cell: Ints, hits: Floats) -> Floats:
    """Precision after this many of a cell's hits, its negatives arriving evenly among them."""
    slope = tally.hits[cell] / (tally.hits[cell] + tally.tied[cell])
    return ratio(tally.before[cell] + hits, tally.ahead[cell] + hits / slope, slope)


def precrec_area(tally: Tally) -> float:
    """Trapezoids through a point per row and a point at each thousandth of recall."""
    grid = np.arange(1000) / 1000 * (tally.before[-1] + tally.hits[-1])
    return float(math.fsum(_precrec_trapezoids(part, grid) for part in tally.blocks()) / tally.positives)


def _precrec_trapezoids(tally: Tally, grid: Floats) -> float:
    # Finer pieces than these move the area by less than the floating-point slack.
    pieces = np.minimum(tally.hits + tally.tied, np.ceil(2e6 * tally.hits / tally.positives) + 200)
    cell, piece = expand(pieces)
    per_row = tally.before[cell] + tally.hits[cell] * (piece / pieces[cell])
    marks = np.append(tally.before[0], grid[(tally.before[0] < grid) & (grid < per_row[-1])])
    place = np.searchsorted(per_row, marks)
    found, cell = np.insert(per_row, place, marks), np.insert(cell, place, cell[place])[1:]
    left, right = (along_path(tally, cell, ends - tally.before[cell]) for ends in (found[:-1], found[1:]))
    return float((np.diff(found) * (left + right)).sum() / 2)


def rocr_area(tally: Tally) -> float:
    """ROCR inserts Davis-Goadrich points at stale positions, so its curve can double back."""
    wide = np.flatnonzero(tally.hits >= 3)
    owner, piece = expand(tally.hits[wide])
    cell = wide[owner]
    earlier = np.where(cell > 0, tally.above[cell - 1] + tally.tied[cell - 1], 0.0)
    slope = (tally.above[cell] + tally.tied[cell] - earlier) / tally.hits[cell]
    inserted = tally.before[cell] + piece
    true = np.concatenate([[0.0], tally.found, inserted])
    precision = np.concatenate([[1.0], tally.precision, inserted / (inserted + earlier + piece * slope)])
    runs = _stale_insertions(len(tally.hits) + 1, wide, np.rint(tally.hits[wide]).astype(np.int64))
    true, precision = (np.concatenate([each[begin:end] for begin, end in runs]) for each in (true, precision))
    return float(np.trapezoid(precision, true) / tally.positives)


def _stale_insertions(size: int, positions: Ints, lengths: Ints) -> list[tuple[int, int]]:
    """The stretches of a list after inserting a block behind each ascending position of the growing list."""
    settled: list[tuple[int, int]] = []
    pending, passed, unused = [(0, size)], 0, size
    for position, length in zip(positions.tolist(), lengths.tolist(), strict=True):
        while passed <= position:
            begin, end = pending.pop()
            cut = min(end, begin + position + 1 - passed)
            settled.append((begin, cut))
            passed += cut - begin
            if cut < end:
                pending.append((cut, end))
        pending.append((unused, unused + length))
        unused += length
    return settled + pending[::-1]


_LOCAL: dict[str, Callable[[Tally, Rule], Floats]] = {
    "step": lambda tally, _: tally.precision,
    "trapezoid": _trapezoid,
    "integral": _integral,
    "davis-goadrich": _davis_goadrich,
    "lower": lambda tally, _: np.minimum(tally.precision, tally.entering(0.0)),
    "upper": lambda tally, _: np.maximum(tally.precision, tally.entering(0.0)),
    "roc": _roc,
    "gini": lambda tally, rule: 2 * _roc(tally, rule) - 1,
    # Among the top k. At a threshold, they come from `confusion`.
    **dict.fromkeys(("precision", "recall"), lambda tally, _: np.ones_like(tally.hits)),
}
_SAMPLED = ("11-point", "101-point", "trec-11-point")
_ONE_AT_A_TIME: dict[str, Callable[[Tally], float]] = {
    "yolo": _yolo,
    "precrec": precrec_area,
    "rocr": rocr_area,
}
