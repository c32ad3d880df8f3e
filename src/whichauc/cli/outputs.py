"""Shows a command's progress, and delivers its result in the formats that were asked for."""

import sys
import threading
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whichauc.cli import files
from whichauc.model.base import Document
from whichauc.render import formats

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


@dataclass
class Outputs:
    """Where each format goes."""

    paths: dict[str, str]
    folder: str | None
    verbose: bool
    # No output may replace one of these. Add each file that turns out to be read.
    inputs: list[str | Path | None]

    @classmethod
    def taken_from(cls, options: dict[str, Any], *inputs: str | Path | None) -> "Outputs":
        """Removes the options of the group `outputs`."""
        paths = {form: path for form in formats.FORMATS if (path := options.pop(form, None)) is not None}
        outputs = cls(paths, options.pop("export", None), bool(options.pop("verbose", None)), list(inputs))
        files.check(paths.values(), outputs.inputs)
        return outputs

    def deliver(self, result: Document, ready: Mapping[str, files.Content] | None = None) -> None:
        """`ready` holds the content of formats that the result alone cannot give."""
        with Bar("Writing") if files.STDOUT not in self.paths.values() else nullcontext():
            self._write(result, ready or {})
        if files.STDOUT not in self.paths.values():
            files.show(formats.render(result, "text", self.verbose, files.terminal_width()))
        if written := [path for path in (*self.paths.values(), self.folder) if path and path != files.STDOUT]:
            files.remark(f"Wrote {', '.join(written)}")

    def _write(self, result: Document, ready: Mapping[str, files.Content]) -> None:
        contents = [
            (path, ready.get(form) or formats.render(result, form, self.verbose))
            for form, path in self.paths.items()
        ]
        if self.folder:
            contents += files.in_folder(Path(self.folder), formats.files(result)).items()
        files.check((path for path, _ in contents), self.inputs)
        files.write(dict(contents))
