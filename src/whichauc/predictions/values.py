"""One column as a rule sees it. Each reading is made when first needed, and kept."""

import re
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.errors import InputError
from whichauc.model.rows_facts import number_in
from whichauc.predictions.labels import positive_keys
from whichauc.predictions.times import Times, read_times
from whichauc.tables.columns import arrow, distinct, identifiers, is_text, numbers, texts
from whichauc.tables.frames import sample
from whichauc.tables.text import BLANK, FALSE, MISSING, TRUE, plain


def key_of(text: str) -> str:
    """Texts with one key are one value. 1.0 is 1, but 007 is not 7, and 1.10 is not 1.1."""
    if re.fullmatch(r"0\d+", text.strip()):
        return text.strip()
    return "" if (key := plain(text)) in BLANK else key


class Values:
    def __init__(self, column: pd.Series, is_time: bool = False, day_first: bool | None = None) -> None:
        self.column, self.name = column, str(column.name)
        self.is_time, self.day_first = is_time, day_first

    @cached_property
    def type(self) -> pa.DataType:
        return arrow(self.column).type

    @cached_property
    def is_text(self) -> bool:
        return is_text(pa.chunked_array([], self.type))

    @cached_property
    def is_fraction(self) -> bool:
        """Whether the cells are typed as numbers that need not be whole."""
        return bool(pa.types.is_floating(self.type) or pa.types.is_decimal(self.type))

    @cached_property
    def numbers(self) -> Floats:
        return numbers(self.column)

    @cached_property
    def is_numeric(self) -> bool:
        with suppress(InputError):
            numbers(sample(self.column))  # which fails sooner
            return not pa.types.is_temporal(self.type) and not np.isnan(self.numbers).all()
        return False

    @cached_property
    def times(self) -> Times | None:
        return read_times(self.column, self.is_time, self.day_first)

    @cached_property
    def distinct(self) -> tuple[Ints, pa.Array]:
        return distinct(self.column)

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
        encoded = pc.dictionary_encode(pc.replace_with_mask(keys, unusual, pa.array(own, keys.type)))
        return np.asarray(encoded.indices), encoded.dictionary

    @cached_property
    def keys(self) -> dict[str, int]:
        return {key: code for code, key in enumerate(self._keyed[1].to_pylist())}

    @cached_property
    def codes(self) -> Ints:
        """Each row's entry in `keys`."""
        codes: Ints = self._keyed[0][self.distinct[0]]
        return codes

    @cached_property
    def entities(self) -> Ints:
        """A code for each row, where letter case counts too."""
        cells = pd.Series(pd.arrays.ArrowExtensionArray(self.distinct[1]))
        codes: Ints = np.asarray(pc.dictionary_encode(identifiers(cells)).combine_chunks().indices)
        return codes[self.distinct[0]]

    @cached_property
    def ranks(self) -> Ints:
        """A code for each row, in the order of the texts."""
        seldom_repeats = 1.01 * len(distinct(some := sample(self.column))[1]) > len(some)
        codes, cells = (slice(None), texts(self.column)) if seldom_repeats else self.distinct
        ranks: Ints = (np.asarray(pc.rank(cells, tiebreaker="dense")).astype(np.int64) - 1)[codes]
        return ranks

    @cached_property
    def _blank_codes(self) -> list[int]:
        # NA is a region among names, but a gap among numbers or dates.
        spelled = self._codes_of(MISSING - BLANK)
        return self._codes_of({""}) + (spelled if spelled and (self.is_numeric or self.times) else [])

    @cached_property
    def missing(self) -> Bools:
        if self.is_text:
            return np.isin(self.codes, self._blank_codes)
        return np.asarray(pc.is_null(arrow(self.column), nan_is_null=True))

    @cached_property
    def _is_yes_or_no(self) -> bool:
        return len(self.keys) <= 8 and self.keys.keys() <= TRUE | FALSE | MISSING

    def _codes_of(self, keys: set[str] | frozenset[str]) -> list[int]:
        return sorted(self.keys[key] for key in keys if key in self.keys)

    def matching(self, value: str) -> list[int]:
        """The entries of `keys` that a filter's value names."""
        key = key_of(value)
        if not key:
            return self._blank_codes
        if key in TRUE | FALSE and self._is_yes_or_no:
            return self._codes_of(positive_keys(key))
        if pa.types.is_integer(self.type) and key.isdecimal():
            key = str(int(key))
        return self._codes_of({key})

    def holds(self, value: str) -> bool:
        """Whether any cell is what a filter's value names."""
        if not key_of(value):
            return bool(self.missing.any())
        return bool((self.numbers == self.number(value)).any() if self.is_fraction else self.matching(value))

    def number(self, value: str) -> float:
        """What a filter's value names among fractions; NaN for nothing."""
        key = key_of(value)
        with suppress(InputError):
            return float(number_in({"true": "1", "false": "0"}.get(key, key).replace(",", ".")))
        return np.nan

    def spellings(self, value: str) -> tuple[str, ...]:
        """The cells that a filter's value names, as they are written. An empty one stands for a gap."""
        gap = ("",) * (not key_of(value))
        if self.is_fraction:
            return gap or (repr(self.number(value)),) * (not np.isnan(self.number(value)))
        if pa.types.is_boolean(self.type):
            return gap or (str(key_of(value) in TRUE).lower(),) * (key_of(value) in TRUE | FALSE)
        cells = self.distinct[1].filter(np.isin(self._keyed[0], self.matching(value))).to_pylist()
        return tuple(dict.fromkeys([*gap, *cells])) or (value,)

    @cached_property
    def are_keys_numbers(self) -> bool:
        """Whether equal numbers are equal cells, unlike 7 and 007."""
        if not (self.is_text and self.is_numeric):
            return self.is_numeric
        plainly = pc.match_substring_regex(self.distinct[1], r"^(-?(0|[1-9]\d*)(\.\d+)?)?$")
        return bool(pc.all(plainly).as_py()) and len(self.keys) == len(pd.unique(self.numbers))
