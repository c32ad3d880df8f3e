"""Many ways to choose rows by one column, held as ranges of its values so that all are counted at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from whichauc.compute.arrays import Bools, Floats, Ints
from whichauc.model.rows import RowRule

T = TypeVar("T")
Values = NDArray[Any]

_NEIGHBOURS = 150


class End(NamedTuple):
    """The first moment after a stretch of time, if it has one; the file's last; and their zone."""

    before: datetime | None
    last: datetime
    zone: str | None


@dataclass(frozen=True, eq=False)
class Choices:
    """Member i chooses the rows whose value lies in [edges[i, 0], edges[i, 1]), or in a later pair."""

    column: str
    values: Values
    """One for each row. NaN lies in no range."""
    edges: Floats
    shares: Floats
    """Each member's prior among the choices of its kind, over all columns."""
    rule: Callable[[int], RowRule]
    # "labels": the other rows stay, but as negatives. "whole": no ranges can say it, and the rule is applied.
    affects: Literal["rows", "labels", "whole"] = "rows"
    # For a period or a window: given a member and the index of a number, where it ends.
    end: "Callable[[int, int], End] | None" = None
    # For edges that move: given members, numbers and the rule's stretch of time, their edges.
    moving: "Callable[[Ints, Ints, Chosen | None], Floats] | None" = None
    # The members that resemble one, if that is more than being usual.
    similar: Callable[[int], Ints] | None = None
    # For "whole": how many rows a member makes of the given ones.
    size_on: Callable[[int, Bools], int] | None = None

    def edges_at(self, members: Ints, numbers: Ints, stretch: "Chosen | None") -> Floats:
        """For these of a claim's numbers, within the rule's period or window if it has one."""
        return self.moving(members, numbers, stretch) if self.moving else self.edges[members]

    def neighbours(self, member: int | None) -> Ints:
        """The members to try in place of one that nearly fits, or of none."""
        usual = self.by_share[:_NEIGHBOURS]
        return usual if member is None or not self.similar else np.union1d(usual, self.similar(member))

    @cached_property
    def by_share(self) -> Ints:
        """The members, from the likeliest down."""
        return np.argsort(-self.shares, kind="stable")

    def mask(self, edges: Floats) -> Bools:
        """The rows of the member with these edges."""
        chosen = np.zeros(len(self.values), dtype=bool)
        for edge in edges:
            chosen ^= self.values < edge
        return chosen

    def totals(self, mass: Floats | None = None) -> Floats:
        """For each member, its rows' count, or their sum of `mass`."""
        return _within(self._running(None, mass), self._coded[1])

    def totals_with(self, other: "Choices", members: Ints, mass: Floats | None = None) -> Floats:
        """The same for the rows that two choices share, given a line of two members for each."""
        _, other_places, other_size = other._coded
        used, which = np.unique(members[:, 0], return_inverse=True)
        lines = _within(self._running(other, mass), self._coded[1][used])
        return _within(lines.ravel(), other_places[members[:, 1]] + other_size * which[:, None])

    def _running(self, other: "Choices | None", mass: Floats | None) -> Values:
        """The total below each edge, or below each pair of edges. It is kept for the next source."""
        if other not in self._tables or self._tables[other][0] is not mass:
            codes, _, size = self._coded
            if other is None:
                table = np.bincount(codes, mass, size).cumsum()
            else:
                other_codes, _, other_size = other._coded
                joint = np.multiply(codes, other_size, dtype=np.intp)
                joint += other_codes
                table = np.bincount(joint, mass, size * other_size).reshape(size, -1).cumsum(0).cumsum(1)
            self._tables[other] = (mass, table.astype(np.int32) if mass is None else table)
        return self._tables[other][1]

    @cached_property
    def _tables(self) -> dict["Choices | None", tuple[Floats | None, Values]]:
        return {}

    @cached_property
    def _coded(self) -> tuple[Ints, Ints, int]:
        """For each row, how many edges it has reached; each edge's place; and the number of such codes."""
        edges, places = np.unique(self.edges, return_inverse=True)
        if self.values.dtype.kind == "f":
            codes = np.searchsorted(edges, self.values, "right")
        else:
            codes = np.searchsorted(edges, np.arange(self.values.max() + 1), "right")[self.values]
        size = len(edges) + 1
        return codes.astype(np.min_scalar_type(size)), places.reshape(self.edges.shape), size


Chosen = tuple[Choices, Ints]


def _within(running: Values, places: Ints) -> Floats:
    total: Floats = (running[places[:, 1::2]] - running[places[:, ::2]]).sum(axis=1)
    return total


# A member: its edges, its weight, and whatever its rule is made from.
Member = tuple[Sequence[float], float, T]


def gather(
    column: str,
    values: Values,
    members: Iterable[Member[T]],
    rule: Callable[[T], RowRule],
    **more: Any,
) -> list[Choices]:
    """Members with the same edges become one, under the likeliest's wording. Empty if there are none."""
    merged: dict[tuple[float, ...], tuple[float, T]] = {}
    for edges, share, recipe in sorted(members, key=lambda member: -member[1]):
        before, recipe = merged.get(tuple(edges), (0.0, recipe))
        merged[tuple(edges)] = (before + share, recipe)
    if not merged:
        return []
    width = max(map(len, merged))
    padded = np.array([each + each[-1:] * (width - len(each)) for each in merged], dtype=np.float64)
    shares, recipes = zip(*merged.values(), strict=True)
    return [Choices(column, values, padded, np.array(shares), lambda member: rule(recipes[member]), **more)]


def applied(
    shares: Mapping[RowRule, float], size_on: Callable[[RowRule, Bools], int] | None = None
) -> list[Choices]:
    """Rules that cannot be ranges, because what they do with a row depends on the others."""
    rules, nothing = list(shares), np.empty((len(shares), 0))
    made = Choices("", nothing, nothing, np.array([*shares.values()]), rules.__getitem__, "whole")
    if size_on:
        made = replace(made, size_on=lambda member, rows: size_on(rules[member], rows))
    return [made] if rules else []


def normalised(weights: Mapping[T, float], total: float = 1.0) -> dict[T, float]:
    scale = total / (sum(weights.values()) or 1.0)
    return {key: weight * scale for key, weight in weights.items()}


def shared_out(
    forms: Mapping[str, list[Member[T]]], weights: Mapping[str, float], total: float
) -> list[Member[T]]:
    """Splits a share among the forms that have members, and each form's among its members."""
    members = []
    for form, share in normalised({form: weights[form] for form in forms if forms[form]}, total).items():
        scale = share / sum(weight for _, weight, _ in forms[form])
        members += [(edges, weight * scale, recipe) for edges, weight, recipe in forms[form]]
    return members
