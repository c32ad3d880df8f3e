"""One way in which a source's numbers could have come about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichauc.catalog.slips.base import Slip, Variant
from whichauc.compute.arrays import Floats
from whichauc.compute.value import Value
from whichauc.explain.candidates import Entry
from whichauc.model.rows import RowRule

# The value for a point whose window holds no row.
NO_ROWS = Value.exact(np.nan, frozenset({"rows"}), placeholder=True)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A definition, with at most one slip or one row rule."""

    entry: Entry
    # One for each of the source's numbers.
    values: tuple[Value, ...]
    # Its share of all hypotheses, before the numbers were seen.
    prior: float = 0.0
    slip: Slip | None = None
    variant: Variant | None = None
    rule: RowRule | None = None
    # With a rule: whether it gives each number and the counts beside it, as the search found.
    rule_fits: tuple[bool, ...] | None = None

    @property
    def is_plain(self) -> bool:
        """A definition alone, on the rows that the numbers name."""
        return self.slip is None and self.rule is None

    @property
    def is_placeholder(self) -> bool:
        return all(value.placeholder for value in self.values)

    @cached_property
    def ends(self) -> Floats:
        """For each number, the lowest and the highest value, which differ only for a band."""
        return np.array([(value.low, value.high) for value in self.values])

    @cached_property
    def middles(self) -> Floats:
        return np.array([value.value for value in self.values])

    @cached_property
    def outcome(self) -> bytes:
        """The same for hypotheses that are equal on these rows."""
        return (np.where(np.isnan(self.ends), -9.0, self.ends).round(11) + 0.0).tobytes()
