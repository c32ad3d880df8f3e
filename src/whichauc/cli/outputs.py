"""Delivers a command's result in the formats that were asked for."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whichauc.cli import files
from whichauc.cli.progress import Bar
from whichauc.model.base import Document
from whichauc.render import export, formats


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
            contents += files.in_folder(Path(self.folder), export.files(result)).items()
        files.check((path for path, _ in contents), self.inputs)
        files.write(dict(contents))
