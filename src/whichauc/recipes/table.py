"""The predictions as a script finds them: the call that reads them, if that gives the very same cells."""

import csv
import gzip
import io
import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whichauc.errors import InputError
from whichauc.predictions.dataset import Dataset
from whichauc.predictions.validation import ValidRows
from whichauc.recipes.text import NotPlain
from whichauc.tables.column import Column
from whichauc.tables.database.fetching import QueryResult, is_query_text
from whichauc.tables.delimited import SEPARATORS
from whichauc.tables.files import GZIP, InputFile
from whichauc.tables.parquet import is_parquet
from whichauc.text import tidy

_BLOCK = 1 << 20

# Left to itself, pandas would read the store 007 as 7 and the region NA as a gap, and drop a score's digits.
_AS_TEXT = "dtype=str, keep_default_na=False, na_values=['']"


@dataclass(frozen=True)
class ReadCall:
    code: str
    # By name, the columns that are sure to be whichauc's of that name. Those of a text file have no type.
    types: dict[str, Any]


def _read_call(source: Any, file: InputFile | None, frame: pd.DataFrame) -> ReadCall:
    """`frame` has all the rows that whichauc read."""
    if frame.attrs["notes"]:  # such as a title above the header, or another encoding
        raise NotPlain
    if isinstance(source, pd.DataFrame):
        return ReadCall("predictions.reset_index(drop=True)", _types(source))
    if file is None or file.is_pipe or file.parts != (file.path,) or file.name.startswith("~"):
        raise NotPlain
    try:
        return _parquet(file) if is_parquet(file) else _delimited(file, frame)
    except (OSError, EOFError, ValueError, TypeError, csv.Error, pa.ArrowException):
        raise NotPlain from None


def _types(frame: pd.DataFrame) -> dict[str, Any]:
    # whichauc tidies names, after which a column could go by its neighbour's.
    names = frame.columns.tolist()
    if not all(isinstance(name, str) for name in names) or len(set(map(tidy, names))) < len(names):
        raise NotPlain
    return {str(name): column.dtype for name, column in frame.items() if _is_read_as_typed(column)}


def _is_read_as_typed(column: pd.Series) -> bool:
    """whichauc reads a mixture of types, periods and sparse numbers as text."""
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in ("string", "date", "empty")
    usual = np.dtype | pd.StringDtype | pd.CategoricalDtype | pd.DatetimeTZDtype
    return isinstance(column.dtype, usual) or hasattr(column.dtype, "numpy_dtype")  # nullable, or Arrow's


def _parquet(file: InputFile) -> ReadCall:
    import pyarrow.parquet as pq

    schema = pq.read_schema(file.path)
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    ascends = all(isinstance(index, dict) and index["step"] > 0 for index in indexes)
    code = f"pd.read_parquet({file.name!r})" + ("" if ascends else ".reset_index(drop=True)")
    return ReadCall(code, _types(schema.empty_table().to_pandas()))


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
    for separator in SEPARATORS:
        names, cells = (next(csv.reader([line], delimiter=separator), []) for line in (header, first))
        if len(names) == len(cells) == frame.shape[1] and cells == frame.iloc[0].tolist():
            options = f", sep={separator!r}" if separator != "," else ""
            same = (own for own, name in zip(frame.columns, names, strict=True) if own == name)
            counts = Counter(names)
            types = {name: None for name in same if counts[name] == 1}
            return ReadCall(f"pd.read_csv({file.name!r}{options}, {_AS_TEXT})", types)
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


@dataclass
class SavedFile:
    """What the audit was given, and what it made of that."""

    dataset: Dataset
    source: Any
    file: InputFile | None
    labels: Any = None

    @cached_property
    def as_named(self) -> str | dict[str, str] | None:
        """For a script in the folder that holds them. None unless all are files or queries."""
        given = self.dataset.options.predictions
        if self.file:
            return "-" if self.file.is_pipe else self.file.name
        if isinstance(self.source, QueryResult):
            return self.source.given
        if not isinstance(given, dict) or not all(given.values()):
            return None
        paths = {model: Path(each).absolute() for model, each in given.items() if not is_query_text(each)}
        folder = os.path.commonpath([path.parent for path in paths.values()] or [Path()])
        return given | {model: path.relative_to(folder).as_posix() for model, path in paths.items()}

    @property
    def rows(self) -> ValidRows:
        rows = self.dataset.rows
        if rows is None or not self.has_own_columns:
            raise NotPlain
        return rows

    @property
    def has_own_columns(self) -> bool:
        """Whether the labels and scores are known to be columns of the file, as they stand."""
        layout, rows, options = self.dataset.layout, self.dataset.rows, self.dataset.options
        if options.key or options.labels_file or options.fallback_score is not None:
            return False
        return not (layout.is_totals or layout.only_classes or layout.margins or (rows and rows.notes))

    @cached_property
    def table(self) -> ReadCall | None:
        try:
            self.rows.as_in_file(self.rows.layout.labels[0])  # which sets `unfiltered` if rows were dropped
            frame = self.rows.unfiltered.frame if self.rows.unfiltered else self.rows.frame
            return None if self.dataset.options.encoding else _read_call(self.source, self.file, frame)
        except (NotPlain, InputError):
            return None

    def column(self, name: str) -> Column:
        """With the rows that were left out too, since a script starts from the whole file."""
        with suppress(InputError):  # its name is there twice
            if (found := self.rows.as_in_file(name)) is not None:
                return found
        raise NotPlain
