"""Finds each row of one table in another, by the columns of --key."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whichauc.compute.arrays import Bools, Ints
from whichauc.errors import InputError, KeysDiffer
from whichauc.tables.column import Column
from whichauc.tables.frames import fault, file_of, get_column, noting, place
from whichauc.tables.keys import NO_KEY, shared_keys
from whichauc.text import counted


class KeyMatch:
    def __init__(self, frame: pd.DataFrame, other: pd.DataFrame, keys: Sequence[str]) -> None:
        self.frames, self.texts = (frame, other), [case_keys(each, keys) for each in (frame, other)]
        columns = [[get_column(each, key, "--key") for key in keys] for each in self.frames]
        shared = shared_keys(*columns)
        codes = shared.codes
        if (is_odd := codes == NO_KEY).any():  # such as NA, which may be a country: it matches only itself
            codes[is_odd] = codes.max() + 1 + pd.factorize(pd.concat(self.texts)[is_odd])[0]
        self.codes = np.split(codes, [len(frame)])
        self.without_keys = noting(other.drop(columns=[each.name for each in columns[1]]), *shared.notes)

    @cached_property
    def rows(self) -> Ints:
        """For each row of the first, the position of the other's first row with its key, or -1."""
        found = np.full(max(int(own.max()) for own in self.codes) + 1, -1)
        found[self.codes[1][::-1]] = np.arange(len(self.codes[1]))[::-1]
        return found[self.codes[0]]

    @cached_property
    def unused(self) -> Bools:
        """The other's rows whose key the first lacks."""
        return np.isin(self.codes[1], self.codes[0], invert=True)

    def refuse_repeats(self, side: int, advice: str = "", among: Bools | None = None) -> None:
        repeated = pd.Index(self.codes[side]).duplicated() & (True if among is None else among)
        if repeated.any():
            problem = (
                f"is a repeated key, as in {counted(repeated.sum(), 'row')} in all; each must appear once"
            )
            raise fault(self.texts[side], repeated.argmax(), problem + advice, KeysDiffer)

    def refuse_unmatched(self, advice: str) -> None:
        lacking, unused = self.rows < 0, self.unused
        if lacking.any() or unused.any():
            side, row = (0, lacking.argmax()) if lacking.any() else (1, unused.argmax())
            ours, theirs = (
                f"{own.sum():,} of {len(own):,} in {file_of(frame)}"
                for own, frame in zip((lacking, unused), self.frames, strict=True)
            )
            problem = f"has no match. Unmatched keys: {ours}, and {theirs}{advice}"
            raise fault(self.texts[side], row, problem, KeysDiffer)


def case_keys(frame: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """One text for each row, from all the columns of --key."""
    columns = [get_column(frame, key, "--key") for key in keys]
    parts = [Column(column).ids for column in columns]
    for column, part in zip(columns, parts, strict=True):
        if (empty := np.asarray(pc.binary_length(part)) == 0).any():
            raise InputError(
                f"{place(column, empty.argmax())}: the key is empty, in {counted(empty.sum(), 'row')}."
            )
    joined = (
        pc.binary_join_element_wise(*parts, pa.scalar(" | ", pa.large_string())) if parts[1:] else parts[0]
    )
    found = pd.Series(pd.arrays.ArrowExtensionArray(joined), frame.index, name=", ".join(keys))
    found.attrs = frame.attrs
    return found
