"""The parts of a Parquet folder, unless a log says which of them count."""

import re
from pathlib import Path

from whichauc.errors import InputError
from whichauc.text import quoted

# Table formats that leave deleted and unfinished rows in their folders, by the log that gives each away.
_LOGS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "_spark_metadata": "a Spark streaming sink",
    "metadata/*.metadata.json*": "an Iceberg table",
}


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
