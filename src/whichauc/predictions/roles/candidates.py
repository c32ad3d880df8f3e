"""What a sample of a column says about the roles that it could play."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whichauc.compute.arrays import Bools, Floats
from whichauc.errors import InputError
from whichauc.predictions.labels import is_yes_or_no, present
from whichauc.tables.column import Column, Levels
from whichauc.tables.frames import file_of
from whichauc.text import MISSING, is_number, natural, plain


class NeedsAllColumns(Exception):
    """The roles depend on a column that has not been read."""


@dataclass(eq=False)
class Candidate:
    frame: pd.DataFrame
    name: str

    @property
    def file(self) -> str:
        return file_of(self.frame)

    @cached_property
    def column(self) -> Column:
        if self.name not in self.frame.columns:
            raise NeedsAllColumns
        return Column(self.frame[self.name])

    @property
    def sample(self) -> Column:
        return self.column.sample

    @cached_property
    def levels(self) -> Levels | None:
        try:
            return self.sample.levels
        except InputError:
            return None

    @cached_property
    def keys(self) -> list[str]:
        return list(present(self.levels)) if self.levels else []

    @cached_property
    def numbers(self) -> Floats | None:
        try:
            return self.sample.numbers
        except InputError:
            return None

    @cached_property
    def _known(self) -> Floats:
        """Without stray text, if most cells are numbers. That is reported if the column is used."""
        if self.numbers is not None:
            return self.numbers[np.isfinite(self.numbers)]
        try:
            cells = [text for text in self.sample.texts[-200:].to_pylist() if plain(text) not in MISSING]
        except InputError:
            cells = []
        found = [natural(text)[0] for text in cells if is_number(text)]
        return np.array(found if 2 * len(found) >= len(cells) else [])

    @property
    def is_numeric(self) -> bool:
        return bool(len(self._known))

    @property
    def is_empty(self) -> bool:
        return self.numbers is not None and bool(np.isnan(self.numbers).all())

    @cached_property
    def is_fractional(self) -> bool:
        return bool((self._known % 1).any())

    @property
    def is_probability(self) -> bool:
        return self.is_fractional and bool(self._known.min() >= 0 and self._known.max() <= 1)

    @property
    def is_two_valued(self) -> bool:
        """A rare value may have escaped the sample."""
        if self.is_fractional or len(self.keys) not in (1, 2):
            return False
        return len(self.keys) == 2 or len(present(self.column.levels)) == 2

    def holds_labels(self, keys: Sequence[str]) -> bool:
        """Whether it holds nothing but these labels, as hard predictions do."""
        if self.is_fractional or not self.keys:
            return False
        return set(self.keys) <= set(keys) or (len(keys) <= 2 and is_yes_or_no(self.keys))

    def equals(self, other: "Candidate") -> bool:
        return bool(self.column.series.equals(other.column.series))


def sums_to_one(candidates: Sequence[Candidate]) -> bool:
    """Whether the columns are probabilities of classes that exclude each other; one-hot flags are not."""
    found = [each.numbers for each in candidates if each.numbers is not None]
    if len(found) < len(candidates):
        return False
    values = np.column_stack(found)
    totals = values[np.isfinite(values).all(axis=1)].sum(axis=1)
    near = np.allclose(totals, 1, atol=0.03) or np.allclose(totals, 100, atol=3)
    return bool(near and len(totals) and not np.isin(values, (0, 1)).all())


def is_cut(flags: Levels, scores: Floats, leeway: float = 0.02) -> bool:
    """Whether a threshold on the scores tells the values apart, but for this share of the rarer one."""
    sides = [np.sort(scores[flags.rows_with([key]) & np.isfinite(scores)]) for key in present(flags)]
    if len(sides) != 2 or not all(map(len, sides)):
        return False
    low, high = sorted(sides, key=np.mean)
    exceptions = np.arange(len(high)) + len(low) - np.searchsorted(low, high, "right")
    varies = low[0] < low[-1] or high[0] < high[-1]
    return bool(varies and exceptions.min() <= leeway * min(len(low), len(high)))


def rise(scores: Floats | None, labels: Bools) -> float:
    """The correlation of score and label, in standard errors; 0 if there is none to measure."""
    if scores is None:
        return 0.0
    scores, labels = scores[np.isfinite(scores)], labels[np.isfinite(scores)]
    if labels.all() or not labels.any() or scores.min() == scores.max():
        return 0.0
    return float(np.corrcoef(labels, scores / np.abs(scores).max())[0, 1] * np.sqrt(len(scores)))


def outclasses(one: float, other: float) -> bool:
    """Of two rises, whether only the first is beyond chance, and by far."""
    return abs(one) > 4 and abs(other) < 3 and abs(one) > 2 * abs(other)
