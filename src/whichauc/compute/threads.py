"""Work on whole columns side by side: numpy and Arrow let other threads run meanwhile."""

import functools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def in_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Two at a time, since each holds copies of its columns."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, items))


class cached_property(functools.cached_property[Outcome]):
    """Python 3.11 locks one for all instances at once, so that threads would wait for each other."""

    def __init__(self, compute: Callable[[Any], Outcome]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
