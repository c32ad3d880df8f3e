"""The predictions as a plain table, before any column has a role."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from whichauc.model.config import DataOptions
from whichauc.predictions.model_files import ModelFiles
from whichauc.predictions.request import Request
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.spark_session import collect, is_spark_frame, plain_columns
from whichauc.tables import arrays, delimited
from whichauc.tables.database.fetching import QueryResult
from whichauc.tables.files import InputFile
from whichauc.tables.frames import SAMPLE_ROWS, from_arrow
from whichauc.tables.parquet import ParquetParts, is_parquet
from whichauc.tables.reading import is_plain_csv, read_table

SPARK_FRAME = "the Spark DataFrame"


def as_input(source: Any) -> Any:
    return InputFile(source) if isinstance(source, str | os.PathLike) else source


def whole_table(source: Any, request: Request, sheet: str | None = None) -> pd.DataFrame:
    if isinstance(source, QueryResult):
        return source.frame
    if isinstance(source, InputFile):
        return read_table(source, request.is_heading, request.options.encoding, sheet)
    if is_spark_frame(source):
        return from_arrow(collect(plain_columns(source, request.is_known)), SPARK_FRAME)
    return arrays.from_object(source, request.is_known)


@dataclass(frozen=True, eq=False)
class Preview:
    """What the first rows say of the predictions and of their labels file."""

    source: Any
    options: DataOptions
    labels: Any = None

    @cached_property
    def names(self) -> list[str]:
        models = list(self.source) if isinstance(self.source, ModelFiles) else []
        return list(dict.fromkeys([*(name for frame in self._frames for name in frame.columns), *models]))

    @cached_property
    def has_times(self) -> bool:
        return any(Selector(frame, self.options).time_columns for frame in self._frames)

    @cached_property
    def _frames(self) -> list[pd.DataFrame]:
        request = Request(self.options)
        sources = self.source.values() if isinstance(self.source, ModelFiles) else [self.source]
        more = [whole_table(as_input(self.labels), request)] if self.labels else []
        return [*(_first_rows(as_input(each), request) for each in sources), *more]


def _first_rows(source: Any, request: Request) -> pd.DataFrame:
    if isinstance(source, InputFile) and is_parquet(source):
        pieces = ParquetParts(source).chunks(most_rows=SAMPLE_ROWS)
    elif isinstance(source, InputFile) and is_plain_csv(source) and not source.is_pipe:
        pieces = delimited.chunks(source, request.is_known, request.options.encoding)
    else:
        source = source.limit(SAMPLE_ROWS) if is_spark_frame(source) else source
        return whole_table(source, request, request.options.sheet)
    return next((frame for frame, _ in pieces), pd.DataFrame())
