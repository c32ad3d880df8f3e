"""Work on whole columns side by side: numpy and Arrow let other threads run meanwhile."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def in_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Two at a time, since each holds copies of its columns."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, items))
