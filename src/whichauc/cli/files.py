"""Writes outputs whole or not at all, and never over an input."""

import hashlib
import os
import shutil
import signal
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from stat import S_ISDIR
from typing import TextIO

from whichauc.errors import InputError
from whichauc.render.phrases import printable

STDOUT = "-"
Content = str | bytes | Iterable[str | bytes]
# In an exported folder: the SHA-256 and name of each file that is ours to replace.
_MANIFEST = ".whichauc"
_SUFFIXES = {
    "html": (".html", ".htm"),
    "json": (".json",),
    "markdown": (".md", ".markdown"),
    "junit": (".xml", ".junit"),
    "csv": (".csv",),
}


def check(targets: Iterable[str], inputs: Iterable[str | Path | None]) -> None:
    paths = [path for path in inputs if path]
    read = [found for path in paths if (found := _status(path))]
    folders = [Path(path).resolve() for path in paths if (found := _status(path)) and S_ISDIR(found.st_mode)]
    seen: set[str] = set()
    for target in targets:
        where = STDOUT if target == STDOUT else os.path.realpath(target)
        if where in seen:
            raise InputError(
                f"Two outputs would both go to {'standard output' if target == STDOUT else target}."
            )
        seen.add(where)
        for folder in folders:
            if target != STDOUT and Path(where).is_relative_to(folder):
                raise InputError(
                    f"{target} would lie in a folder that this run reads. Choose a place outside it."
                )
        if target == STDOUT or not (status := _status(target)):
            continue
        if Path(target).is_dir():
            raise InputError(f"Cannot write {target}: it is a folder.")
        if Path(target).is_file() and any(os.path.samestat(status, source) for source in read):
            raise InputError(
                f"{target} is an input of this run, so it will not be replaced. Choose another name."
            )
        # Replacing a file asks only its folder's permission.
        if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {target}: it is read-only.")


def is_replaceable(target: str, form: str) -> bool:
    """For a run that does not know all its inputs: whether the file is new, or likely an earlier report."""
    path = Path(target)
    return path.suffix.lower() in _SUFFIXES[form] or not path.is_file() or not path.stat().st_size


def refuse_other_kinds(targets: Mapping[str, str]) -> None:
    for form, target in targets.items():
        if not is_replaceable(target, form):
            raise InputError(
                f"{target} exists and may be part of the code, so it will not be replaced. Choose a name "
                f"that ends in {_SUFFIXES[form][0]}."
            )


def _status(path: str | Path) -> os.stat_result | None:
    """As an input, "-" is whatever file standard input comes from."""
    with suppress(OSError, ValueError):
        return os.fstat(0) if path == STDOUT else Path(path).stat()
    return None


def in_folder(folder: Path, contents: Mapping[str, bytes]) -> dict[str, bytes]:
    """By path. We choose these names, so a file that has one may be the user's own, and is kept."""
    manifest = folder / _MANIFEST
    try:
        ours = set(manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else ())
        for name, content in contents.items():
            path, line = folder / name, _entry(name, content)
            if path.is_file() and _entry(name, path.read_bytes()) not in {line, *ours}:
                raise InputError(
                    f"{path} was not written by --export, or was edited since, so it will not be "
                    "replaced. Delete it, or choose another folder."
                )
            ours = {known for known in ours if not known.endswith(f"  {name}")} | {line}
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None
    listed = "".join(f"{line}\n" for line in sorted(ours)).encode()
    return {str(folder / name): content for name, content in {**contents, _MANIFEST: listed}.items()}


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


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
            # By default SIGTERM ends Python at once, which would leave the drafts behind.
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            cleanup.callback(signal.signal, signal.SIGTERM, before)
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
                with suppress(BrokenPipeError), draft.open("wb") as file:
                    file.writelines(_chunks(content))
            for path, draft in drafts.items():
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    if STDOUT in contents:
        with _writing(sys.stdout):
            sys.stdout.buffer.writelines(_chunks(contents[STDOUT]))


def _chunks(content: Content) -> Iterator[bytes]:
    for chunk in [content] if isinstance(content, str | bytes) else content:
        yield chunk if isinstance(chunk, bytes) else chunk.encode("utf-8", "replace")


def show(text: str) -> None:
    """In the terminal's own encoding, which may lack some of a user's letters."""
    encoding = sys.stdout.encoding or "utf-8"
    with _writing(sys.stdout):
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def remark(text: str) -> None:
    """One line on standard error."""
    with suppress(InputError), _writing(sys.stderr):
        print(printable(text), file=sys.stderr)


@contextmanager
def _writing(stream: TextIO) -> Iterator[None]:
    """A reader that stops early, as `head` does, changes no exit code."""
    try:
        yield
        stream.flush()
    except OSError as error:
        # Python flushes once more as it ends, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


def terminal_width() -> int | None:
    return min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else None
