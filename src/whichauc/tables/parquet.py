"""A Parquet file, or a folder of parts."""

from collections.abc import Callable, Iterator
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from whichauc.errors import InputError
from whichauc.tables.files import InputFile, arrow_reader, check_limit, reading
from whichauc.tables.frames import distinct_names, from_arrow
from whichauc.text import quoted

CHUNK_ROWS = 1 << 20

IsWanted = Callable[[str], bool]


def is_parquet(source: InputFile) -> bool:
    return source.start().startswith(b"PAR1")


class _Part:
    def __init__(self, source: InputFile, index: int) -> None:
        self.source, self.index = source, index
        folders = source.partitions(source.parts[index]) if source.parts else []
        pairs = (unquote(folder).partition("=") for folder in folders)
        self.partition = {name: value.replace("__HIVE_DEFAULT_PARTITION__", "") for name, _, value in pairs}
        with reading(source.name, pa.ArrowException), self.open() as file:
            self.stored, self.rows = file.schema_arrow.names, file.metadata.num_rows
        self.names = self.stored + [name for name in self.partition if name not in self.stored]

    def open(self) -> "pa.parquet.ParquetFile":
        import pyarrow.parquet as pq

        source = self.source
        where = arrow_reader(source.read()) if source.is_pipe else pa.OSFile(str(source.parts[self.index]))
        return pq.ParquetFile(where, buffer_size=1 << 20, pre_buffer=False)

    def read(self, names: list[str]) -> pa.Table:
        with self.open() as file:
            return self.completed(file.read(names), names)

    def completed(self, stored: pa.Table, names: list[str]) -> pa.Table:
        """These columns in this order, with those that the folders' names hold."""
        found = dict(zip(stored.column_names, stored.columns, strict=True))
        rows = stored.num_rows
        return pa.table({n: found[n] if n in found else pa.repeat(self.partition[n], rows) for n in names})


class ParquetParts:
    def __init__(self, source: InputFile) -> None:
        self.file = source.name
        pa.array(pd.PeriodIndex([], freq="D").array)  # only this makes pandas tell Arrow of its periods
        self.parts = [_Part(source, index) for index in range(len(source.parts) or 1)]
        self.rows, stored = sum(part.rows for part in self.parts), self.parts[0].names
        check_limit("columns", len(stored), self.file)
        for part in self.parts:
            if odd := set(part.names) ^ set(stored):
                raise InputError(f"Only some parts of {self.file} have the column {quoted(min(odd))}.")
        # From each column's name in the file to its name in the frame.
        self.names = dict(zip(stored, distinct_names(stored), strict=True))
        if len(self.names) < len(stored):
            repeated = quoted(max(stored, key=stored.count))
            raise InputError(f"{self.file} has several columns named {repeated}. Rename all but one.")

    def read(self, is_wanted: IsWanted = bool) -> pd.DataFrame:
        wanted = self._wanted(is_wanted)
        with reading(self.file, pa.ArrowException, KeyError):
            table = pa.concat_tables([part.read(wanted) for part in self.parts], promote_options="permissive")
        return from_arrow(table, self.file, [self.names[name] for name in wanted])

    def chunks(
        self, is_wanted: IsWanted = bool, most_rows: int | None = None
    ) -> Iterator[tuple[pd.DataFrame, float]]:
        """The table in pieces, each with the share read so far."""
        wanted, done = self._wanted(is_wanted), 0
        size = min(most_rows or CHUNK_ROWS, 4 * CHUNK_ROWS // max(len(wanted), 1) + 1)
        for part in self.parts:
            with reading(self.file, pa.ArrowException, KeyError), part.open() as file:
                for batch in file.iter_batches(size, columns=wanted, use_threads=False):
                    names = [self.names[name] for name in wanted]
                    frame = from_arrow(part.completed(batch, wanted), self.file, names, done + 1)
                    done += len(batch)
                    yield frame, done / self.rows

    def _wanted(self, is_wanted: IsWanted) -> list[str]:
        return [stored for stored, name in self.names.items() if is_wanted(name)]
