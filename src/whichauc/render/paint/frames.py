"""A long DataFrame as CSV, with text that no spreadsheet will run."""

import io
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from whichauc.render.paint.spreadsheet import as_text as as_text
from whichauc.render.paint.spreadsheet import lines

_AT_ONCE = 100_000
# Cells that are the same once made safe: plain words and numbers.
_HARMLESS = r"^(\w[\w .:/+@-]*)?$"


def frame_lines(frame: pd.DataFrame) -> Iterator[str]:
    yield lines([[as_text(name) for name in frame.columns]])
    for begin in range(0, len(frame), _AT_ONCE):
        cells = [_safe(pa.array(column)) for _, column in frame.iloc[begin : begin + _AT_ONCE].items()]
        sink = io.BytesIO()
        csv.write_csv(
            pa.table(cells, list(map(str, range(len(cells))))), sink, csv.WriteOptions(include_header=False)
        )
        yield sink.getvalue().decode()


def _safe(cells: pa.Array) -> pa.Array:
    is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
    if not is_text or pc.all(pc.match_substring_regex(cells, _HARMLESS)).as_py():
        return cells
    return pa.array([cell and as_text(cell) for cell in cells.to_pylist()], cells.type)
