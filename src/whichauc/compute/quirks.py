"""Area rules that belong to one R package each."""

import numpy as np

from whichauc.compute.arrays import Floats, Ints, ratio
from whichauc.compute.tally import Tally
from whichauc.errors import NotTried

MAX_EXPANDED = 20_000_000


def expand(pieces: Floats) -> tuple[Ints, Ints]:
    """For cells cut into this many pieces: each piece's cell, and its number there from 1."""
    if pieces.sum() > MAX_EXPANDED:
        raise NotTried(f"need a point for each of more than {MAX_EXPANDED:,} rows")
    counts = np.rint(pieces).astype(np.int64)
    cell = np.repeat(np.arange(len(counts)), counts)
    return cell, np.arange(1, len(cell) + 1) - (np.cumsum(counts) - counts)[cell]


def along_path(tally: Tally, cell: Ints, hits: Floats) -> Floats:
    """Precision after this many of a cell's hits, its negatives arriving evenly among them."""
    slope = tally.hits[cell] / (tally.hits[cell] + tally.tied[cell])
    return ratio(tally.before[cell] + hits, tally.ahead[cell] + hits / slope, slope)


def precrec_area(tally: Tally) -> float:
    """Trapezoids through a point per row and a point at each thousandth of recall."""
    # Finer pieces than these move the area by less than the floating-point slack.
    pieces = np.minimum(tally.hits + tally.tied, np.ceil(2e6 * tally.hits / tally.positives) + 200)
    cell, piece = expand(pieces)
    per_row = tally.before[cell] + tally.hits[cell] * (piece / pieces[cell])
    grid = np.arange(1000) / 1000 * tally.found[-1]
    place = np.searchsorted(per_row, grid)
    found, cell = np.insert(per_row, place, grid), np.insert(cell, place, cell[place])[1:]
    left, right = (along_path(tally, cell, ends - tally.before[cell]) for ends in (found[:-1], found[1:]))
    return float((np.diff(found) * (left + right)).sum() / 2 / tally.positives)


def rocr_area(tally: Tally) -> float:
    """ROCR inserts Davis-Goadrich points at stale positions, so its curve can double back."""
    true, false = np.append(0.0, tally.found), np.append(0.0, tally.above + tally.tied)
    wide = np.flatnonzero(tally.hits >= 3)
    owner, piece = expand(tally.hits[wide])
    cell = wide[owner]
    slope = (false[cell + 1] - false[cell]) / tally.hits[cell]
    order = _stale_insertions(len(true), wide, np.rint(tally.hits[wide]).astype(np.int64))
    true, false = (
        np.append(true, true[cell] + piece)[order],
        np.append(false, false[cell] + piece * slope)[order],
    )
    return float(np.trapezoid(ratio(true, true + false, 1.0), true) / tally.positives)


def _stale_insertions(size: int, positions: Ints, lengths: Ints) -> Ints:
    """The order of a list after inserting a block behind each ascending position of the growing list."""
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
    begins, ends = np.array(settled + pending[::-1]).T
    run, piece = expand(ends - begins)
    order: Ints = begins[run] + piece - 1
    return order
