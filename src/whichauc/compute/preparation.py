"""What a library does to scores before ranking them. Every step keeps their order, but may tie them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from whichauc.compute.arrays import Floats, Ints


@dataclass(frozen=True)
class Preparation:
    shift: float = 0.0
    decimals: int | None = None
    dtype: str = "float64"
    sigmoids: int = 0
    bins: int | None = None
    inclusive: bool = False

    def __call__(self, scores: Floats) -> Floats:
        """Keys that are equal where the library sees a tie. On a grid, -1 is "never retrieved"."""
        if self is PLAIN:
            return scores
        with np.errstate(over="ignore"):
            if self.shift:
                scores = scores + self.shift
            if self.decimals is not None:
                scores = np.round(scores, self.decimals)
            scores = _stored_as(scores, self.dtype)
            for _ in range(self.sigmoids):
                scores = _stored_as(_sigmoid(scores), self.dtype)
            if self.bins is None:
                return scores
            single = scores.astype(np.float32, copy=False)
        if self.inclusive:
            return np.searchsorted(_float32_linspace(self.bins), single, "right") - 1.0
        scaled: Floats = np.ceil(np.clip(single, 0, 1) * np.float32(self.bins - 1))
        return np.maximum(scaled - 1, 0)


PLAIN = Preparation()


def _stored_as(scores: Floats, dtype: str) -> Floats:
    if dtype == "float64":
        return scores
    single = scores.astype(np.float32, copy=False)
    if dtype == "float16":
        return single.astype(np.float16).astype(np.float32)
    if dtype == "bfloat16":  # the top 16 bits of a float32, rounded to even
        bits = single.view(np.uint32)
        return ((bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000).view(np.float32)
    return single


def _sigmoid(scores: Floats) -> Floats:
    # numpy's float32 exp is not monotonic to the last bit; its float64 one, rounded, is.
    result: Floats = 1 / (1 + np.exp(-scores.astype(np.float64)).astype(scores.dtype))
    return result


@cache
def _float32_linspace(size: int) -> Floats:
    """PyTorch's thresholds: it counts the lower half up from 0 and the upper half down from 1."""
    step, index = float(np.float32(1 / (size - 1))), np.arange(size)
    return np.where(index < size // 2, step * index, 1 - step * (size - 1 - index)).astype(np.float32)


def cell_edges(positives: Floats, lowest: float, highest: float, wanted: Iterable[Preparation]) -> Floats:
    """Ascending lower edges of cells within which negatives are interchangeable.

    Moving every negative down to the edge of its cell changes no area under the wanted preparations,
    and no count at a cut of 0.5.
    """
    distinct = np.unique(positives)
    marks = np.concatenate([distinct, [-0.5, 0.0, 0.5]])
    edges = [marks, np.nextafter(marks, np.inf), np.array([lowest, highest])]
    for prepare in set(wanted) - {PLAIN}:
        keys = np.unique(prepare(distinct))
        keys = np.append(keys, np.nextafter(keys, keys.dtype.type(np.inf)))  # where each begins and ends
        for block in np.array_split(keys, len(keys) // 50_000 + 1):  # small enough to stay in the cache
            edges.append(_lowest_reaching(prepare, block, lowest, highest))
    merged = np.unique(np.concatenate(edges))
    return merged[(merged >= lowest) & (merged <= highest)]


def _lowest_reaching(prepare: Preparation, keys: Floats, lowest: float, highest: float) -> Floats:
    """For each key, the lowest float whose own key reaches it, by bisection over all floats."""
    ends = _mirror(np.array([lowest, highest]).view(np.int64))
    found, left = np.full(len(keys), ends[0]), int(ends[1]) - int(ends[0]) + 1
    while left > 1:
        half = left // 2
        found += half * (prepare(_mirror(found + (half - 1)).view(np.float64)) < keys)
        left -= half
    return _mirror(found).view(np.float64)


def _mirror(bits: Ints) -> Ints:
    """Turns float bit patterns into integers of the same order, and back."""
    mirrored: Ints = bits ^ ((bits >> 63) & np.int64(0x7FFFFFFFFFFFFFFF))
    return mirrored
