"""Whether pandas finds the very rows and columns that whichauc read, and the call that reads them."""

import csv
import gzip
import io
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whichauc.recipes.text import NotPlain
from whichauc.tables.files import GZIP, InputFile
from whichauc.tables.parquet import is_parquet
from whichauc.text import tidy

_SEPARATORS = ",\t;|"
_BLOCK = 1 << 20


@dataclass(frozen=True)
class ReadCall:
    # What stands before the options, such as "pd.read_csv(", and the first of those.
    opening: str
    arguments: tuple[str, ...]
    closing: str
    # By name, the columns that are sure to be whichauc's of that name. For text, pandas infers the types.
    types: dict[str, Any]
    is_text: bool = False


def read_call(source: Any, file: InputFile | None, frame: pd.DataFrame) -> ReadCall:
    """`frame` has all the rows that whichauc read."""
    if frame.attrs["notes"]:  # such as a title above the header, or another encoding
        raise NotPlain
    if isinstance(source, pd.DataFrame):
        return ReadCall("predictions.reset_index(", ("drop=True",), ")", _types(source))
    if file is None or file.is_pipe or file.parts != (file.path,) or file.name.startswith("~"):
        raise NotPlain
    try:
        return _parquet(file) if is_parquet(file) else _delimited(file, frame)
    except (OSError, EOFError, ValueError, TypeError, csv.Error, pa.ArrowException):
        raise NotPlain from None


def _types(frame: pd.DataFrame) -> dict[str, Any]:
    # whichauc tidies names, after which a column could go by its neighbour's; and reads a mixture as text.
    names = frame.columns.tolist()
    if not all(isinstance(name, str) for name in names) or len(set(map(tidy, names))) < len(names):
        raise NotPlain
    return {
        name: column.dtype
        for name, column in zip(names, (column for _, column in frame.items()), strict=True)
        if column.dtype != object or pd.api.types.infer_dtype(column) in ("string", "date", "empty")
    }


def _parquet(file: InputFile) -> ReadCall:
    import pyarrow.parquet as pq

    schema = pq.read_schema(file.path)
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    ascends = all(isinstance(index, dict) and index["step"] > 0 for index in indexes)
    closing = ")" if ascends else ").reset_index(drop=True)"
    return ReadCall("pd.read_parquet(", (repr(file.name),), closing, _types(schema.empty_table().to_pandas()))


def _delimited(file: InputFile, frame: pd.DataFrame) -> ReadCall:
    name = Path(file.name.lower())
    # pandas goes by the name, and whichauc by the content.
    is_zipped = name.suffix == ".gz"
    if is_zipped != file.start().startswith(GZIP):
        raise NotPlain
    if (name.with_suffix("") if is_zipped else name).suffix not in (".csv", ".tsv", ".txt"):
        raise NotPlain
    with gzip.open(file.parts[0]) if is_zipped else file.parts[0].open("rb") as stream:
        header, first = (stream.readline(_BLOCK).decode("utf-8-sig") for _ in range(2))
        # With a line for each row, whichauc skipped none that pandas would keep.
        if _lines(stream) + 1 != len(frame):
            raise NotPlain
    for separator in _SEPARATORS:
        names, cells = (next(csv.reader([line], delimiter=separator), []) for line in (header, first))
        if len(names) == len(cells) == frame.shape[1] and cells == frame.iloc[0].tolist():
            options = (f"sep={separator!r}",) if separator != "," else ()
            same = (own for own, name in zip(frame.columns, names, strict=True) if own == name)
            counts = Counter(names)
            types = {name: None for name in same if counts[name] == 1}
            return ReadCall("pd.read_csv(", (repr(file.name), *options), ")", types, is_text=True)
    raise NotPlain


def _lines(stream: io.BufferedIOBase) -> int:
    """Up to the last that holds anything."""
    breaks, tail = 0, b""
    while block := stream.read(_BLOCK):
        if b"\0" in block:  # where pandas ends a cell
            raise NotPlain
        breaks += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        tail = tail[-100:] + block[-100:] if len(block) < 100 else block[-100:]
    filled = tail.rstrip(b"\r\n")
    return breaks - tail[len(filled) :].count(b"\n") + bool(filled)
