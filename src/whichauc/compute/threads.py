"""Work on whole columns side by side: numpy and Arrow let other threads run meanwhile."""

import functools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def in_threads(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    is_worth_it: bool = True,
    done: Callable[[float], None] = lambda share: None,
) -> list[Outcome]:
    """Two at a time, since each holds copies of its columns. `done` hears of progress, on this thread."""
    items, outcomes = list(items), []
    done(0)
    with ThreadPoolExecutor(2) as pool:
        for outcome in pool.map(work, items) if is_worth_it else map(work, items):
            outcomes.append(outcome)
            done(len(outcomes) / len(items))
    return outcomes


class cached_property(functools.cached_property[Outcome]):
    """Python 3.11 locks one for all instances at once, so that threads would wait for each other."""

    def __init__(self, compute: Callable[[Any], Outcome]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
