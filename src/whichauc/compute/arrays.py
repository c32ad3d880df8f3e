"""Array types, and the helpers that every package needs."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

_KEYS_AT_ONCE = 50_000


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: ArrayLike = 0.0) -> Floats:
    """top / bottom, and `otherwise` where bottom is zero."""
    if np.count_nonzero(zeros := np.equal(bottom, 0)) == 0:
        return np.asarray(np.divide(top, bottom))
    with np.errstate(divide="ignore", invalid="ignore"):
        result = np.asarray(np.divide(top, bottom))
    np.copyto(result, otherwise, where=zeros)
    return result


def run_starts(ordered: NDArray[Any]) -> Ints:
    """The index at which each run of equal values begins."""
    starts = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return np.flatnonzero(starts)


def places_in_runs(lengths: Ints) -> Ints:
    """For runs of these lengths laid end to end, each member's place in its own, from 0."""
    places: Ints = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return places


def run_lengths(ordered: NDArray[Any]) -> Ints:
    return np.diff(run_starts(ordered), append=len(ordered))


def count_below(ordered: NDArray[Any], keys: NDArray[Any]) -> Ints:
    """As `searchsorted`, for keys that ascend too. Many are quicker to merge, a cache's worth at a time."""
    if len(keys) < _KEYS_AT_ONCE or len(ordered) > 3 * len(keys):
        return np.searchsorted(ordered, keys)
    if len(keys) > 4 * len(ordered):
        return count_among_more(ordered, keys, "right")
    counts = np.empty(len(keys), dtype=np.intp)
    for begin in range(0, len(keys), _KEYS_AT_ONCE):
        some = keys[begin : begin + _KEYS_AT_ONCE]
        low, high = np.searchsorted(ordered, some[[0, -1]])
        merged = np.argsort(np.concatenate([some, ordered[low:high]]), kind="stable")
        counts[begin : begin + len(some)] = np.flatnonzero(merged < len(some)) - np.arange(len(some)) + low
    return counts


def count_among_more(ordered: NDArray[Any], keys: NDArray[Any], ties: Literal["right", "left"]) -> Ints:
    """The same by looking up the few values among the keys. With "left", it counts equal values too."""
    steps = np.diff(keys.searchsorted(ordered, ties), prepend=0, append=len(keys))
    return np.repeat(np.arange(len(ordered) + 1), steps)


def stable_order(codes: Ints) -> Ints:
    """As a stable `argsort` of codes from 0, which numpy does quickly only up to 16 bits."""
    narrow = np.min_scalar_type(codes.max(initial=0))
    if narrow.itemsize <= 2:
        return np.argsort(codes.astype(narrow), kind="stable")
    return np.sort(codes.astype(np.int64) << 32 | np.arange(len(codes))) & 0xFFFFFFFF
