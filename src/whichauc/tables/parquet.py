"""A Parquet file, or a folder of parts. A column is read only when it is needed."""

from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from whichauc.errors import InputError
from whichauc.tables.arrow import Cells
from whichauc.tables.files import Source, reading
from whichauc.tables.table import Table
from whichauc.tables.text import quoted, tidy

MAGIC = b"PAR1"
CHUNK_ROWS = 1 << 20


class _Part:
    def __init__(self, source: Source, index: int) -> None:
        self.source, self.index = source, index
        folders = source.parts[index].relative_to(source.path).parts[:-1] if source.path else ()
        # Spark and Hive keep a partition's value in its folder's name.
        pairs = (unquote(folder).partition("=") for folder in folders if "=" in folder)
        self.partition = {name: value.replace("__HIVE_DEFAULT_PARTITION__", "") for name, _, value in pairs}
        with reading(source.name, pa.ArrowException), self.open() as file:
            self.stored, self.rows = file.schema_arrow.names, file.metadata.num_rows
        self.names = self.stored + [name for name in self.partition if name not in self.stored]

    def open(self) -> Any:
        import pyarrow.parquet as pq

        source = self.source
        where = source.open() if source.is_pipe else pa.OSFile(str(source.parts[self.index]))
        return pq.ParquetFile(where, buffer_size=1 << 20, pre_buffer=False)

    def column(self, name: str, stored: Cells, rows: int) -> Cells:
        return stored.column(name) if name in self.stored else pa.repeat(self.partition[name], rows)

    def read(self, name: str) -> Cells:
        with self.open() as file:
            return pa.table({name: self.column(name, file.read([name]), self.rows)})


def _parts(source: Source) -> list[_Part]:
    parts = [_Part(source, index) for index in range(len(source.parts) or 1)]
    for part in parts:
        if odd := set(part.names) ^ set(parts[0].names):
            raise InputError(f"Only some parts of {source.name} have the column {quoted(min(odd))}.")
    return parts


def read(source: Source) -> Table:
    parts = _parts(source)
    names = parts[0].names

    def fetch(index: int) -> Cells:
        with reading(source.name, pa.ArrowException, KeyError):
            pieces = [part.read(names[index]) for part in parts]
            return pa.concat_tables(pieces, promote_options="permissive").column(0)

    return Table.lazy(source.name, names, fetch, sum(part.rows for part in parts))


def chunks(source: Source, wanted: set[str] | None) -> Iterator[tuple[Table, float]]:
    """The table in pieces, each with the share read so far. Only the wanted columns can be fetched."""
    parts = _parts(source)
    names, total, done = parts[0].names, sum(part.rows for part in parts), 0

    def fetch(part: _Part, batch: Cells, index: int) -> Cells:
        return part.column(names[index], batch, batch.num_rows)

    columns = None if wanted is None else [name for name in parts[0].stored if tidy(name) in wanted]
    size = CHUNK_ROWS if columns else min(CHUNK_ROWS, 4 * CHUNK_ROWS // len(names) + 1)
    for part in parts:
        with reading(source.name, pa.ArrowException), part.open() as file:
            for batch in file.iter_batches(size, columns=columns, use_threads=False):
                table = Table.lazy(source.name, names, partial(fetch, part, batch), len(batch), done + 1)
                done += len(batch)
                yield table, done / total
