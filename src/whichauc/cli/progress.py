"""A progress bar on the terminal, for work that takes long enough to need one."""

import sys
import threading
import time

_PATIENCE, _WIDTH = 0.8, 30


class Bar:
    """A thread of its own draws it, so that its clock also runs during one long call."""

    def __init__(self, stage: str = "Working") -> None:
        self._latest, self._terminal = (stage, 0.0), sys.stderr
        self._finished, self._drawing = threading.Event(), threading.Thread(target=self._draw, daemon=True)

    def __call__(self, stage: str, done: float) -> None:
        self._latest = (stage, done) if done < 1 else ("Working", 0.0)

    def _draw(self) -> None:
        start, width = time.monotonic(), 0
        while not self._finished.wait(0.1 if width else _PATIENCE):
            stage, done = self._latest
            bar = f" [{'#' * round(done * _WIDTH):<{_WIDTH}}] {done:.0%}" if done else "..."
            line = f"{stage}{bar} {time.monotonic() - start:.0f} s"
            print(f"\r{line:<{width}}\r", end="", file=self._terminal, flush=True)
            width = len(line)
        if width:
            print(f"\r{'':<{width}}\r", end="", file=self._terminal, flush=True)

    def __enter__(self) -> "Bar":
        if self._terminal.isatty():
            self._drawing.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._drawing.is_alive():
            self._drawing.join()
