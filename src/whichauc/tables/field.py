"""One column of a file. It is read and interpreted only when asked, and can point at its own rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.errors import InputError
from whichauc.tables.arrow import Cells, from_numpy, is_text, to_numpy, whole
from whichauc.tables.numbers import BadCell, parse_numbers
from whichauc.tables.text import WRAPPED, is_number, natural, plain, quoted, tidy

SAMPLE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct values in natural order: as first written, and in plain spelling."""

    codes: Ints
    names: tuple[str, ...]
    keys: tuple[str, ...]

    def rows_with(self, keys: Collection[str]) -> Bools:
        return np.array([key in keys for key in self.keys], dtype=bool)[self.codes]


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    file: str
    fetch: Callable[[], Cells]
    # The first row's number as a spreadsheet shows it, or every row's; None where rows have no order.
    row_numbers: int | Ints | None = 1
    # True when the name only states a position, as in an array.
    positional: bool = False

    @cached_property
    def cells(self) -> Cells:
        cells = self.fetch()
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if pa.types.is_float16(cells.type):
            return cells.cast(pa.float32())
        return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells

    @cached_property
    def texts(self) -> Cells:
        return self._as_text(self.cells)

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is missing. Any other text is an error."""
        try:
            return parse_numbers(self.cells)
        except BadCell as bad:
            raise self.fault(bad.row, bad.problem) from None
        except pa.ArrowException:
            raise InputError(f"{self.place()} holds {self.cells.type}, not numbers.") from None

    @cached_property
    def sample(self) -> "Field":
        """Rows from all over the column, to judge cheaply what it holds."""
        rows = len(self.cells)
        return self if rows <= SAMPLE_ROWS else self.take(np.linspace(0, rows - 1, SAMPLE_ROWS).astype(int))

    @cached_property
    def encoded(self) -> tuple[Ints, Cells]:
        """Each row's index into the distinct cells, and those as text."""
        cells = self.texts if pa.types.is_nested(self.cells.type) else self.cells
        encoded = whole(pc.dictionary_encode(cells, null_encoding="encode"))
        return to_numpy(encoded.indices), self._as_text(encoded.dictionary)

    @cached_property
    def levels(self) -> Levels:
        codes, distinct = self.encoded
        written = distinct.to_pylist()
        keys = [plain(text) for text in written]
        names = dict(zip(reversed(keys), reversed(written), strict=True))
        order = {key: index for index, key in enumerate(sorted(names, key=natural))}
        shown = tuple(key if is_number(key) else tidy(names[key]) for key in order)
        return Levels(np.array([order[key] for key in keys], dtype=np.int32)[codes], shown, tuple(order))

    @cached_property
    def identifiers(self) -> Cells:
        """The cells as keys. Letter case and leading zeros count here, since ids can differ by no more."""
        texts = pc.utf8_trim_whitespace(self.texts.cast(pa.large_string()))
        return whole(pc.replace_substring_regex(texts, rf"{WRAPPED}|^(-?\d+)\.0$", r"\1\2"))

    def _as_text(self, cells: Cells) -> Cells:
        try:
            texts = cells if is_text(cells) else cells.cast(pa.large_string())
        except pa.ArrowException:
            raise InputError(f"{self.place()} holds {cells.type}, not single values.") from None
        return texts.fill_null("") if texts.null_count else texts

    def take(self, rows: Ints) -> "Field":
        numbers = self.row_numbers
        if numbers is not None:
            numbers = rows + numbers if isinstance(numbers, int) else numbers[rows]
        return replace(self, fetch=lambda: _take(self.cells, rows), row_numbers=numbers)

    def row_number(self, row: int) -> int | None:
        numbers = self.row_numbers
        return None if numbers is None else row + numbers if isinstance(numbers, int) else int(numbers[row])

    def place(self, row: int | None = None) -> str:
        number = None if row is None else self.row_number(row)
        return f"{self.file}, column {quoted(self.name)}" + ("" if number is None else f", row {number}")

    def fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.place(row)}: {quoted(str(self.cells[row].as_py()))} {problem}.")


def _take(cells: Cells, rows: Ints) -> Cells:
    if not isinstance(cells, pa.ChunkedArray) or not cells.num_chunks or (np.diff(rows) < 0).any():
        large = pa.types.is_string(cells.type)  # joined chunks of text can pass 2 GB
        return (cells.cast(pa.large_string()) if large else cells).take(from_numpy(rows))
    # Chunk by chunk, since Arrow would copy the whole column even to take a few rows.
    starts = np.cumsum([0, *map(len, cells.chunks)])[:-1]
    shares = zip(cells.chunks, np.split(rows, np.searchsorted(rows, starts[1:])), starts, strict=True)
    return pa.chunked_array([chunk.take(from_numpy(own - start)) for chunk, own, start in shares], cells.type)
