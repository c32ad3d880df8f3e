"""A file's columns under distinct names."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow.compute as pc

from whichauc.compute.arrays import Ints
from whichauc.errors import InputError
from whichauc.tables.arrow import Cells, to_numpy, whole
from whichauc.tables.field import Field
from whichauc.tables.limits import check_limit
from whichauc.tables.text import listing, plain, quoted, suggestion, tidy


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    fields: tuple[Field, ...]
    rows: int
    notes: tuple[str, ...] = ()
    # True when the file has more rows than these.
    is_piece: bool = False

    @classmethod
    def lazy(
        cls,
        file: str,
        names: Sequence[str] | int,
        fetch: Callable[[int], Cells],
        rows: int,
        row_numbers: int | Ints | None = 1,
    ) -> "Table":
        """`names` is just the number of columns when they have no names."""
        check_limit("columns", names if isinstance(names, int) else len(names), file)
        if isinstance(names, int):
            titles = [f"column {index + 1}" for index in range(names)]
        else:
            titles = [tidy(name) or f"unnamed {index + 1}" for index, name in enumerate(names)]
        fields = (
            Field(title, file, partial(fetch, index), row_numbers, isinstance(names, int))
            for index, title in enumerate(titles)
        )
        return cls(file, tuple(fields), rows)

    @classmethod
    def of(cls, file: str, arrow: Cells, row_numbers: int | None = 1) -> "Table":
        return cls.lazy(file, arrow.schema.names, arrow.column, arrow.num_rows, row_numbers)

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=self.notes + notes)

    def take(self, rows: Ints) -> "Table":
        return replace(self, fields=tuple(field.take(rows) for field in self.fields), rows=len(rows))

    def head(self, rows: int) -> "Table":
        """A copy of the first rows that does not keep the rest in memory."""
        taken = self.take(np.arange(min(rows, self.rows)))
        fields = (replace(field, fetch=partial(whole, field.cells)) for field in taken.fields)
        return replace(taken, fields=tuple(fields))

    def without_empty_rows(self) -> "Table":
        empty = np.ones(self.rows, dtype=bool)
        for field in self.fields:
            empty &= ~to_numpy(pc.binary_length(pc.ascii_trim_whitespace(field.texts))).astype(bool)
            if not empty.any():
                return self
        if len(self.fields) == 1:  # here a gap is a missing value, and closing it would shift the rest
            empty = np.logical_and.accumulate(empty[::-1])[::-1]
        return self.take(np.flatnonzero(~empty))

    @cached_property
    def _by_spelling(self) -> dict[str, list[Field]]:
        found: dict[str, list[Field]] = {}
        for field in self.fields:
            found.setdefault(plain(field.name), []).append(field)
        return found

    def find(self, name: str) -> Field | None:
        alike = self._by_spelling.get(plain(name), [])
        found = [field for field in alike if field.name == tidy(name)] or alike
        self.refuse_repeats(found, len(found) > 1)
        return found[0] if found else None

    def get(self, name: str, option: str) -> Field:
        if found := self.find(name):
            return found
        raise InputError(
            f"{self.file} has no column {quoted(name)} ({option}).{suggestion(name, self.names)} "
            f"Its columns are {listing(self.names)}."
        )

    def matching(self, pattern: str, option: str) -> list[Field]:
        """The column of that name, the parts of a vector of that name, or all that fit a pattern with *."""
        if found := self.find(pattern):
            return [found]
        shape = ".*".join(map(re.escape, plain(pattern).split("*"))) + r"(\[\d+\])?"
        fields = [field for field in self.fields if re.fullmatch(shape, plain(field.name))]
        self.refuse_repeats(fields)
        return fields or [self.get(pattern, option)]

    def refuse_repeats(self, fields: Iterable[Field], alike: bool = False) -> None:
        for name, count in Counter(field.name for field in fields).items():
            if count > 1 or alike:
                raise InputError(f"{self.file} has several columns named {quoted(name)}. Rename all but one.")
