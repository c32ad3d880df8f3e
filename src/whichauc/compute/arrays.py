"""Array types, and the helpers that every package needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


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
