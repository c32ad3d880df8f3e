"""A run that ends without a result still leaves the files that CI reads, saying why."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import suppress

from whichauc.cli import files
from whichauc.errors import InputError
from whichauc.render import formats


def report(message: str, arguments: Sequence[str]) -> None:
    """Reads the arguments again, since they may be the very thing that failed."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for form in (*formats.FORMATS, "export"):
        parser.add_argument(f"--{form}", nargs="?")
    known, rest = parser.parse_known_args(arguments[1:])  # after the command's name
    targets = vars(known)
    for form in ("junit", "markdown"):
        target = targets[form]
        if not target or list(targets.values()).count(target) > 1:
            continue
        with suppress(InputError, OSError):  # the first error is the one to tell
            if files.is_replaceable(target, form):
                files.check([target], [*rest, *(word.rpartition("=")[2] for word in rest), *_named_in(rest)])
                files.write({target: formats.render_error(message, form)})


def _named_in(words: Sequence[str]) -> Iterator[str | None]:
    for word in words:
        if word.lower().endswith(".toml"):
            from whichauc.commands.config_file import named_files, read_config

            with suppress(InputError):
                yield from named_files(read_config(word))
