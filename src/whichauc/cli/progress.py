"""A progress bar on the terminal, for work that takes long enough to need one."""

import sys
import time
from types import TracebackType

_PATIENCE, _WIDTH = 1.0, 30


class Bar:
    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE if sys.stderr.isatty() else float("inf")
        self._drawn = 0

    def __call__(self, stage: str, done: float) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + 0.1
            self._draw(f"{stage} [{'#' * round(done * _WIDTH):<{_WIDTH}}] {done:.0%}")

    def _draw(self, line: str) -> None:
        print(f"\r{line:<{self._drawn}}\r", end="", file=sys.stderr, flush=True)
        self._drawn = len(line)

    def __enter__(self) -> "Bar":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._drawn:
            self._draw("")
