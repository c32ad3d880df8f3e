"""Writes outputs whole or not at all, and never over an input."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from whichauc.errors import InputError

STDOUT = "-"
Content = str | bytes | Iterable[str]


def check(targets: Iterable[str], inputs: Iterable[str | Path | None]) -> None:
    read = [Path(path) for path in inputs if path and path != STDOUT and Path(path).exists()]
    seen: set[str] = set()
    for target in targets:
        path = Path(target)
        where = STDOUT if target == STDOUT else os.path.realpath(target)
        if where in seen:
            raise InputError(
                f"Two outputs would both go to {'standard output' if target == STDOUT else target}."
            )
        seen.add(where)
        if target == STDOUT:
            continue
        if path.is_dir():
            raise InputError(f"Cannot write {target}: it is a folder.")
        if path.exists() and any(path.samefile(source) for source in read):
            raise InputError(
                f"{target} is an input of this run, so it will not be replaced. Choose another name."
            )


def refuse_to_replace(target: str, content: str) -> None:
    """For files that people edit or keep, unlike a report, which is simply made again."""
    if (
        target != STDOUT
        and Path(target).is_file()
        and Path(target).read_bytes() not in (b"", content.encode())
    ):
        raise InputError(f"{target} already exists with other content. Delete it, or choose another name.")


def write(contents: Mapping[str, Content]) -> None:
    """No file changes until all have been written beside their targets."""
    target = ""
    try:
        with ExitStack() as cleanup:
            drafts = {}
            for target, content in contents.items():
                if target == STDOUT:
                    continue
                path = draft = Path(target)
                if path.is_file() or not path.exists():  # a device or a pipe cannot be replaced
                    path = path.resolve()
                    path.parent.mkdir(parents=True, exist_ok=True)
                    draft = drafts[path] = path.with_name(f".{path.name[:100]}.{os.getpid()}.tmp")
                    cleanup.callback(draft.unlink, missing_ok=True)
                with draft.open("wb") as file:
                    file.writelines(_chunks(content))
            for path, draft in drafts.items():
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    if STDOUT in contents:
        sys.stdout.buffer.writelines(_chunks(contents[STDOUT]))
        sys.stdout.buffer.flush()


def _chunks(content: Content) -> Iterable[bytes]:
    if isinstance(content, bytes):
        return [content]
    return (
        chunk.encode("utf-8", "replace") for chunk in ([content] if isinstance(content, str) else content)
    )


def show(text: str) -> None:
    """In the terminal's own encoding, which may lack some of a user's letters."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def terminal_width() -> int | None:
    return min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else None
