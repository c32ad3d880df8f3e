"""The predictions as a plain table, before any column has a role."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from whichauc.model.config import DataOptions
from whichauc.predictions.request import Request
from whichauc.predictions.rules.selector import Selector
from whichauc.predictions.spark_session import collect, is_spark_frame, plain_columns
from whichauc.tables import arrays, delimited
from whichauc.tables.files import InputFile
from whichauc.tables.frames import SAMPLE_ROWS, from_arrow
from whichauc.tables.parquet import ParquetParts, is_parquet
from whichauc.tables.reading import is_plain_csv, read_table

SPARK_FRAME = "the Spark DataFrame"


def whole_table(source: Any, request: Request) -> pd.DataFrame:
    if isinstance(source, InputFile):
        return read_table(source, request.is_known, request.options.encoding, request.options.sheet)
    if is_spark_frame(source):
        return from_arrow(collect(plain_columns(source, request.is_known)), SPARK_FRAME)
    return arrays.from_object(source, request.is_known)


@dataclass(frozen=True, eq=False)
class Preview:
    """What the first rows say of the predictions and of their labels file."""

    source: Any
    options: DataOptions

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for frame in self._frames for name in frame.columns))

    @cached_property
    def has_times(self) -> bool:
        return any(Selector(frame, self.options).time_columns for frame in self._frames)

    @cached_property
    def _frames(self) -> list[pd.DataFrame]:
        request, labels = Request(self.options), self.options.labels_file
        more = [read_table(InputFile(labels), request.is_known, self.options.encoding)] if labels else []
        return [self._first_rows(request), *more]

    def _first_rows(self, request: Request) -> pd.DataFrame:
        if not isinstance(self.source, str | os.PathLike):
            source = self.source.limit(SAMPLE_ROWS) if is_spark_frame(self.source) else self.source
            return whole_table(source, request)
        file = InputFile(self.source)
        if is_parquet(file):
            pieces = ParquetParts(file).chunks(most_rows=SAMPLE_ROWS)
        elif is_plain_csv(file) and not file.is_pipe:
            pieces = delimited.chunks(file, request.is_known, self.options.encoding)
        else:
            return whole_table(file, request)
        return next((frame for frame, _ in pieces), pd.DataFrame())
