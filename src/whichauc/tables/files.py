"""Paths to bytes and bytes to UTF-8, within the limits on size."""

import gzip
import hashlib
import io
import os
import re
import sys
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from whichauc.errors import InputError
from whichauc.text import quoted, without_secrets

LIMITS = {
    "columns": 20_000,
    "classes": 5_000,
    "folds": 100_000,
    "sources": 2_000,
    "reported numbers": 20_000,
    "bytes when decompressed": 2 << 30,
    "bytes of settings or reported numbers": 20 << 20,
}
GZIP = b"\x1f\x8b"
# Table formats that leave deleted and unfinished rows in their folders, by the log that gives each away.
_LOGS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "_spark_metadata": "a Spark streaming sink",
    "metadata/*.metadata.json*": "an Iceberg table",
}


def check_limit(what: str, found: int, file: str) -> None:
    if found > LIMITS[what]:
        raise InputError(f"{file} has more than {LIMITS[what]:,} {what}, which is the limit.")


@contextmanager
def reading(file: str, *faults: type[Exception]) -> Iterator[None]:
    """Turns what a damaged or unreadable file raises into a message."""
    faults += (OSError, EOFError, zlib.error, zipfile.BadZipFile, RecursionError)
    try:
        yield
    except InputError:
        raise
    except faults as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0] or "it is damaged"
        raise InputError(f"Cannot read {file}: {reason[:200].rstrip('.')}.") from None


class InputFile:
    """A file, a folder of Parquet parts, or standard input."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        text = os.fspath(location)
        if re.match(r"[A-Za-z][\w+.-]+:/", text) and not Path(text).exists():
            raise InputError(
                f"{quoted(text)} is a URL. Download the file first; or for a database, pass a query and "
                "--database URL."
            )
        self.path = None if text == "-" else Path(os.path.expanduser(text))  # noqa: PTH111 (never raises)
        self.name = Path(os.path.normpath(self.path.absolute())).name if self.path else "standard input"
        with reading(self.name, ValueError):
            if self.path and not (text and self.path.exists()):
                is_number = re.fullmatch(r"[^=]+=[\d.,]+%?", text)
                hint = (
                    " The file of labels and predictions comes first, before the numbers."
                    if is_number
                    else ""
                )
                raise InputError(f"There is no file {without_secrets(text)!r}.{hint}")
            self.parts: tuple[Path, ...] = ()
            if self.path:
                self.parts = parquet_parts(self.path) if self.path.is_dir() else (self.path,)
        # A pipe can be read only once.
        self.is_pipe = not self.parts or not self.parts[0].is_file()

    def partitions(self, part: Path) -> list[str]:
        """Spark and Hive keep a column's value in a folder's name, such as `day=2`."""
        return [name for name in part.relative_to(self.path or part).parts[:-1] if "=" in name]

    def open(self) -> IO[bytes]:
        if self.is_pipe:
            return io.BytesIO(_drain(self.path) if self.path else _piped(sys.stdin))
        return self.parts[0].open("rb")

    def start(self) -> bytes:
        with reading(self.name), self.open() as stream:
            return stream.read(16)

    def unzipped(self) -> IO[bytes]:
        if not self.start().startswith(GZIP):
            return self.open()
        stream: Any = gzip.open(self.open() if self.is_pipe else self.parts[0])  # noqa: SIM115
        return stream  # type: ignore[no-any-return]

    def read(self, limit: str | None = None) -> bytes:
        limit = limit or ("bytes when decompressed" if self.start().startswith(GZIP) else None)
        with reading(self.name), self.unzipped() as stream:
            if limit is None:
                return stream.read()
            data = io.BytesIO()
            while block := stream.read(1 << 24):
                data.write(block)
                check_limit(limit, data.tell(), self.name)
            return data.getvalue()

    def start_hashing(self) -> Callable[[], str | None]:
        """The SHA-256 of the bytes as stored and of partitions' names, worked out while they are parsed."""
        self.start()  # a pipe is drained here, not by both threads
        streams: list[Any] = [self.open] if self.is_pipe else [partial(p.open, "rb") for p in self.parts]
        result: list[str] = []

        def work() -> None:
            digest = hashlib.sha256()
            with suppress(OSError):  # the parser meets the same fault, and reports it
                for opener in streams:
                    with opener() as stream:
                        while block := stream.read(1 << 22):
                            digest.update(block)
                digest.update(os.fsencode("/".join(chain(*map(self.partitions, self.parts)))))
                result.append(digest.hexdigest())

        def wait() -> str | None:
            thread.join()
            return result[0] if result else None

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return wait


@cache
def _drain(pipe: Path) -> bytes:
    return pipe.read_bytes()


@contextmanager
def reading_pipes_once() -> Iterator[None]:
    """Within one call a named pipe gives the same whenever it is opened. The next call reads it anew."""
    try:
        yield
    finally:
        _drain.cache_clear()


@cache
def _piped(pipe: Any) -> bytes:
    if pipe is None or pipe.isatty():
        raise InputError("Nothing is piped to standard input. Name a file in place of '-'.")
    return bytes(pipe.buffer.read())


def arrow_reader(data: bytes | memoryview) -> Any:
    """A copy that Arrow owns.

    Arrow's threads let go of their input some time after a read has returned. If that input is a Python
    object and Python is exiting by then, the process aborts.
    """
    import pyarrow as pa

    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return pa.BufferReader(buffer)


def check_archive(data: bytes, file: str) -> list[str]:
    """The members of a zip archive, once its size is known to be within the limit."""
    with reading(file), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit("bytes when decompressed", sum(item.file_size for item in archive.infolist()), file)
        return archive.namelist()


def to_utf8(data: bytes, file: str, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text without a byte-order mark, and a note if its encoding was inferred."""
    notes: tuple[str, ...] = ()
    if encoding:
        try:
            data = data.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {file} with --encoding {encoding}: {error}.") from None
    elif not _is_utf8(data):
        from charset_normalizer import from_bytes

        # A few accents among numbers cannot tell code pages apart, so only the commonest is a candidate.
        candidates = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
        best = from_bytes(
            data, cp_isolation=candidates if 0 in data[:200] else ["cp1252"], threshold=1
        ).best()
        if best is None:
            raise InputError(f"Cannot tell how {file} is encoded. Save it as UTF-8, or pass --encoding.")
        data = str(best).encode()
        if best.encoding == "cp1252":
            notes = (f"{file} was read as Windows-1252; pass --encoding if names look wrong.",)
    return data.removeprefix(b"\xef\xbb\xbf"), notes


def read_text(source: InputFile) -> str:
    """A small file that a person wrote, such as settings or a query."""
    return to_utf8(source.read("bytes of settings or reported numbers"), source.name, None)[0].decode()


def _is_utf8(data: bytes) -> bool:
    try:
        return 0 not in data[:2] and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def parquet_parts(path: Path) -> tuple[Path, ...]:
    inside = list(path.rglob("*"))
    folders = [path, *(entry for entry in inside if entry.is_dir())]
    for folder in (*path.resolve().parents, *folders):
        for log, kind in _LOGS.items():
            if any(folder.glob(log)):
                raise _stale(path, kind)
    if any(map(_has_other_writes, folders)):
        raise _stale(path, "a Databricks folder with several or unfinished writes")
    parts = [
        part for part in inside if part.is_file() and not any(map(_is_hidden, part.relative_to(path).parts))
    ]
    for part in parts:
        with part.open("rb") as stream:
            if stream.read(4) != b"PAR1":
                raise InputError(f"{path} is a folder, and {quoted(part.name)} in it is not Parquet.")
    if not parts:
        raise InputError(f"{path} is a folder without Parquet files. Name a file.")
    # part-2 before part-10, so that rows keep their order
    return tuple(sorted(parts, key=lambda part: re.sub(r"\d+", lambda n: n[0].zfill(20), str(part))))


def _is_hidden(name: str) -> bool:
    """As for Spark, `_day=1` is a partition. Hadoop marks each folder on S3 with an empty file."""
    return name[0] == "." or (name[0] == "_" and "=" not in name) or name.endswith("_$folder$")


def _has_other_writes(folder: Path) -> bool:
    """Databricks names each part after its transaction, and lists those that count in `_committed_` files."""
    names = {entry.name for entry in folder.iterdir()}
    if not any(name.startswith(("_started_", "_committed_")) for name in names):
        return False
    writes = {found[1] for name in names if (found := re.match(r"part-\d+-tid-(\d+)-", name))}
    return len(writes) > 1 or any(f"_committed_{write}" not in names for write in writes)


def _stale(path: Path, kind: str) -> InputError:
    return InputError(
        f"{path} holds files of {kind}, which may keep deleted rows. "
        "Read it with its own engine, and pass the DataFrame or save it as one Parquet file."
    )
