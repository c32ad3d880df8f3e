"""A run that ends without a result still leaves the files that CI reads, saying why."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from whichauc.cli import files
from whichauc.errors import InputError
from whichauc.render import formats

_SUFFIXES = {"junit": (".xml", ".junit"), "markdown": (".md", ".markdown")}


def report(message: str, arguments: Sequence[str]) -> None:
    """Reads the arguments again, since they may be the very thing that failed."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for form in (*_SUFFIXES, "json", "html", "csv", "export"):
        parser.add_argument(f"--{form}", nargs="?")
    known, rest = parser.parse_known_args(arguments[1:])  # after the command's name
    targets = vars(known)
    for form, suffixes in _SUFFIXES.items():
        target = targets[form]
        if not target or list(targets.values()).count(target) > 1:
            continue
        with suppress(InputError, OSError):  # the first error is the one to tell
            # The run may have stopped before it knew its inputs, so only a likely report is replaced.
            path = Path(target)
            if path.suffix.lower() in suffixes or not path.is_file() or not path.stat().st_size:
                files.check([target], [*rest, *(word.rpartition("=")[2] for word in rest)])
                files.write({target: formats.render_error(message, form)})
