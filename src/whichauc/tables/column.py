"""What a column holds, whichever type the file gave it. Every command and engine reads cells through this."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.compute.threads import cached_property
from whichauc.errors import InputError
from whichauc.model.rows_facts import number_in
from whichauc.names import is_time
from whichauc.tables import frames, times
from whichauc.tables.encoding import encoded
from whichauc.tables.numbers import BadCell, plain_numbers, written_numbers
from whichauc.text import (
    BLANK,
    FALSE,
    MISSING,
    TRUE,
    WRAPPED,
    is_number,
    key_of,
    natural,
    plain,
    spellings_of,
    tidy,
)

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct values in natural order. The missing ones are one value, with an empty name."""

    codes: Ints
    # As first written.
    names: tuple[str, ...]
    # To compare with a label or a class's name, where 01 is 1 unless the column has both.
    keys: tuple[str, ...]

    def rows_with(self, keys: Collection[str]) -> Bools:
        return np.array([key in keys for key in self.keys], dtype=bool)[self.codes]


class Column:
    """Each reading is made when it is first needed, and kept.

    Two cells are the same value if `key_of` says so, and the same id only if their letter case agrees too.
    Numbers are times only if the column's name says so, or `is_time`.
    """

    def __init__(self, series: pd.Series, is_time: bool = False, day_first: bool | None = None) -> None:
        self.series, self.name = series, str(series.name)
        self.is_time, self.day_first = is_time, day_first

    def __len__(self) -> int:
        return len(self.series)

    @property
    def place(self) -> str:
        return frames.place(self.series)

    @cached_property
    def sample(self) -> "Column":
        """The same rows of every column, to judge cheaply what it holds."""
        return Column(frames.sample(self.series), self.is_time, self.day_first)

    # Types

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        series = self.series
        if isinstance(series.array, pd.arrays.ArrowExtensionArray):
            return frames.decoded(series.array.__arrow_array__())
        if not isinstance(series.dtype, pd.PeriodDtype | pd.IntervalDtype):
            with suppress(pa.ArrowException, TypeError, OverflowError, UnicodeError):  # a mixture of types
                cells = pa.array(series, from_pandas=True)
                return frames.decoded(
                    cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
                )
        return frames.as_texts(series)

    @property
    def type(self) -> pa.DataType:
        return self.cells.type

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.type) or pa.types.is_large_string(self.type))

    @property
    def is_fraction(self) -> bool:
        """Whether the cells are typed as numbers that need not be whole."""
        return bool(pa.types.is_floating(self.type) or pa.types.is_decimal(self.type))

    # Texts

    @cached_property
    def texts(self) -> pa.ChunkedArray:
        """Empty where a cell is null."""
        return self._as_text(self.cells)

    @cached_property
    def distinct(self) -> tuple[Ints, pa.Array]:
        """Each row's index into the distinct cells, and those as text."""
        codes, cells = self._encoded
        return codes, self._as_text(cells)

    @cached_property
    def unique(self) -> "Column":
        """The distinct cells, in their own type."""
        return Column(pd.Series(pd.arrays.ArrowExtensionArray(self._encoded[1])))

    @cached_property
    def _encoded(self) -> tuple[Ints, pa.Array]:
        return encoded(self.texts if pa.types.is_nested(self.type) else self.cells)

    def commonest(self, most: int, counts: Ints | None = None) -> dict[str, int]:
        """Its `most` commonest cells, and how often each occurs. A row may stand for `counts` rows."""
        codes, cells = self.distinct
        totals = np.bincount(codes, counts, len(cells)).astype(np.int64)
        top = np.argsort(-totals, kind="stable")[:most]
        found = Counter[str]()
        for cell, total in zip(cells.take(top).to_pylist(), totals[top].tolist(), strict=True):
            found[cell] += total  # a null is written like an empty cell
        return found

    def _as_text(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        try:
            cells = cells.cast(pa.large_string())
        except pa.ArrowException:
            raise InputError(f"{self.place} holds {cells.type}, not single values.") from None
        return cells.fill_null("") if cells.null_count else cells

    # Numbers and times

    @cached_property
    def plain_numbers(self) -> Floats | None:
        return self._read(plain_numbers)

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is missing. Any other text is an error."""
        return self._read(written_numbers) if self.plain_numbers is None else self.plain_numbers

    def _read(self, parse: Callable[[pa.ChunkedArray], T]) -> T:
        try:
            return parse(self.cells)
        except BadCell as bad:
            raise frames.fault(self.series, bad.row, bad.problem) from None
        except pa.ArrowException:
            raise InputError(f"{self.place} holds {self.type}, not numbers.") from None

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it has some numbers, and nothing else."""
        with suppress(InputError):
            if len(self.sample.numbers) and not pa.types.is_temporal(self.type):  # a sample fails sooner
                return not np.isnan(self.numbers).all()
        return False

    @property
    def finite_numbers(self) -> Floats | None:
        return self.numbers if self.is_numeric and not np.isinf(self.numbers).any() else None

    @cached_property
    def times(self) -> times.Times | None:
        if pa.types.is_timestamp(self.type) or pa.types.is_date(self.type):
            return times.typed(self.cells)
        if self.is_text:
            is_sampled = pc.any(pc.not_equal(self.sample.texts, "")).as_py()
            if times.are_mostly_dates(self.sample.texts if is_sampled else self.texts):
                return times.spelt(self.texts, self.day_first)
        return (
            times.counted(self.numbers) if (self.is_time or is_time(self.name)) and self.is_numeric else None
        )

    def seconds(self, zone: str | None = None) -> Floats | None:
        """Since 1970 on the zone's clock, or else as written. None unless every cell is a clear time."""
        found = self.times
        if found is None or found.unread is not None or found.ambiguous or np.isnat(found.utc).all():
            return None
        return np.asarray((found.local(zone) - np.datetime64(0, "us")) / np.timedelta64(1, "s"))

    # Values

    @cached_property
    def _keyed(self) -> tuple[Ints, pa.Array]:
        """For each distinct cell, its index into the distinct keys; and those."""
        cells = self.distinct[1]
        keys = pc.utf8_lower(cells)
        # Only what is not a plain word or id takes the slow way.
        unusual = pc.or_(
            pc.invert(pc.match_substring_regex(keys, r"^[a-z0-9_]+([- ][a-z0-9_]+)*$")),
            pc.or_(pc.match_substring_regex(keys, r"^\d+e-?\d+$"), pc.is_in(keys, pa.array(BLANK))),
        )
        own = [key_of(text) for text in cells.filter(unusual).to_pylist()]
        return encoded(pa.chunked_array([pc.replace_with_mask(keys, unusual, pa.array(own, keys.type))]))

    @cached_property
    def keys(self) -> dict[str, int]:
        return {key: code for code, key in enumerate(self._keyed[1].to_pylist())}

    @cached_property
    def codes(self) -> Ints:
        """Each row's entry in `keys`."""
        codes: Ints = self._keyed[0][self.distinct[0]]
        return codes

    @cached_property
    def _missing_codes(self) -> list[int]:
        # NA is a region among names, but a gap among numbers or dates.
        spelt = self._codes_of(MISSING - BLANK)
        return self._codes_of({""}) + (spelt if spelt and (self.is_numeric or self.times) else [])

    @cached_property
    def missing(self) -> Bools:
        if self.is_text:
            return np.isin(self.codes, self._missing_codes)
        return np.asarray(pc.is_null(self.cells, nan_is_null=True))

    @cached_property
    def levels(self) -> Levels:
        of_code = ["" if code in self._missing_codes else key for key, code in self.keys.items()]
        of_cell = [of_code[code] for code in self._keyed[0].tolist()]
        first = dict(zip(reversed(of_cell), reversed(self.distinct[1].to_pylist()), strict=True))
        order = {key: code for code, key in enumerate(sorted(first, key=natural))}
        names = tuple(key if is_number(key) or not key else tidy(first[key]) for key in order)
        unpadded = tuple(map(plain, order))
        codes = np.array([order[key] for key in of_cell], dtype=np.int32)[self.distinct[0]]
        return Levels(codes, names, unpadded if len(set(unpadded)) == len(order) else tuple(order))

    # Ids

    @cached_property
    def ids(self) -> pa.ChunkedArray:
        """The cells as ids, which can differ by no more than letter case or leading zeros."""
        column = self
        if pa.types.is_floating(self.type):  # whole numbers that a gap made floats: Arrow would write 1e+15
            values = self.cells.to_numpy()
            if (np.isnan(values) | ((values == np.floor(values)) & (np.abs(values) <= 2**53))).all():
                column = Column(pd.Series(values).astype("Int64"))
        elif pa.types.is_binary(self.type) or pa.types.is_fixed_size_binary(self.type):
            printable = pc.match_substring_regex(self.cells.cast(pa.large_binary()), r"^[!-~]*$")
            is_text = pc.all(printable).as_py()  # unlike a UUID's bytes
            column = self if is_text else Column(self.series.map(repr, na_action="ignore"))
        cells = pc.utf8_trim_whitespace(column.texts)
        if any(pc.any(pc.ends_with(cells, ending)).as_py() for ending in (")", ".0")):
            return pc.replace_substring_regex(cells, rf"{WRAPPED}|^(-?\d+)\.0$", r"\1\2")
        return cells

    @cached_property
    def whole_ids(self) -> Ints | None:
        """Several times faster to match than text, and the same if none is missing or has leading zeros."""
        cells = self.cells
        if self.is_text:
            if pc.any(pc.not_equal(cells.filter(pc.starts_with(cells, "0")), "0")).as_py():
                return None
        elif not pa.types.is_integer(self.type):
            return None
        try:
            return None if cells.null_count else np.asarray(frames.converted(cells, pa.int64()))
        except pa.ArrowInvalid:
            return None

    @cached_property
    def id_codes(self) -> Ints:
        """From 0, in the order in which the ids first appear. Rows without an id have -1."""
        if self.whole_ids is not None:
            return pd.factorize(self.whole_ids)[0]
        indices, ids = encoded(self.ids)
        is_id = ~are_no_ids(ids)
        codes: Ints = np.where(is_id, np.cumsum(is_id) - 1, -1)[indices]
        return codes

    # What a filter's value names

    def matching(self, value: str) -> list[int]:
        """The entries of `keys`."""
        key = key_of(value)
        if not key:
            return self._missing_codes
        is_yes_or_no = len(self.keys) <= 8 and self.keys.keys() <= TRUE | FALSE | MISSING
        if key in TRUE | FALSE and is_yes_or_no:
            return self._codes_of(spellings_of(key))
        if pa.types.is_integer(self.type) and key.isdecimal():
            key = str(int(key))
        return self._codes_of({key})

    def number(self, value: str) -> float:
        """Among fractions; NaN for nothing."""
        key = key_of(value)
        with suppress(InputError):
            return float(number_in({"true": "1", "false": "0"}.get(key, key).replace(",", ".")))
        return np.nan

    def holds(self, value: str) -> bool:
        if not key_of(value):
            return bool(self.missing.any())
        return bool((self.numbers == self.number(value)).any() if self.is_fraction else self.matching(value))

    def spellings(self, value: str) -> tuple[str, ...]:
        """The cells as they are written. An empty one stands for a gap."""
        key = key_of(value)
        if self.is_fraction and key:
            return () if np.isnan(number := self.number(value)) else (repr(number),)
        if pa.types.is_boolean(self.type) and key:
            return (str(key in TRUE).lower(),) if key in TRUE | FALSE else ()
        if self.is_fraction or pa.types.is_boolean(self.type):
            return ("",)
        cells = self.distinct[1].filter(np.isin(self._keyed[0], self.matching(value))).to_pylist()
        return tuple(dict.fromkeys(cells if key else ["", *cells])) or (value,)

    @cached_property
    def are_keys_numbers(self) -> bool:
        """Whether equal numbers are equal cells, unlike 7 and 007."""
        if not (self.is_text and self.is_numeric):
            return self.is_numeric
        plainly = pc.match_substring_regex(self.distinct[1], r"^(-?(0|[1-9]\d*)(\.\d+)?)?$")
        return bool(pc.all(plainly).as_py()) and len(self.keys) == len(pd.unique(self.numbers))

    def _codes_of(self, keys: Collection[str]) -> list[int]:
        return sorted(self.keys[key] for key in keys if key in self.keys)


def are_no_ids(texts: pa.Array) -> Bools:
    return np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(sorted(MISSING), pa.large_string())))
