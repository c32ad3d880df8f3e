"""Rules as combinations of choices, held in arrays until one of them fits."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from whichauc.compute.arrays import Bools, Floats, Ints, places_in_runs
from whichauc.explain.rows import priors
from whichauc.explain.rows.choices import Choices
from whichauc.model.rows import RowRule

Family = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Block:
    """The rules that take one member from each part. A period or a window comes first."""

    family: Family
    parts: tuple[Choices, ...]
    # For each part, its members' weights.
    weights: tuple[Floats, ...]
    # A rule's share is this times its members' weights.
    scale: float

    def above(self, floor: float) -> "Candidates":
        """Its rules with at least this share."""
        members, shares = np.empty((1, 0), dtype=np.intp), np.array([self.scale])
        for index, part in enumerate(self.parts):
            falling = self.weights[index][part.by_share]
            rest = math.prod(later.max() for later in self.weights[index + 1 :])
            sizes = np.searchsorted(-falling, -floor / (shares * rest), "right")
            lines = np.repeat(np.arange(len(shares)), sizes)
            ranks = places_in_runs(sizes)
            members, shares = (
                np.column_stack([members[lines], part.by_share[ranks]]),
                shares[lines] * falling[ranks],
            )
        return Candidates(self, members, shares)

    def of(self, members: Ints) -> "Candidates":
        weights = np.prod([own[members[:, index]] for index, own in enumerate(self.weights)], axis=0)
        return Candidates(self, members, self.scale * weights)

    @property
    def is_applied(self) -> bool:
        return self.parts[-1].affects == "whole"

    @property
    def is_tabled(self) -> bool:
        """Whether a table of at most two columns gives the counts of all its rules."""
        parts = [part for part in self.parts if part.affects == "rows"]
        moves = self.parts[0].end and any(part.moving for part in parts)
        return len(parts) <= 2 and not (moves or self.is_applied)

    @cached_property
    def highest(self) -> float:
        pairs = zip(self.weights, self.parts, strict=True)
        return self.scale * math.prod(float(own[part.by_share[0]]) for own, part in pairs)


@dataclass(frozen=True, eq=False)
class Candidates:
    block: Block
    # A line per rule, and a column per part.
    members: Ints
    shares: Floats

    def __len__(self) -> int:
        return len(self.shares)

    def take(self, lines: Ints | Bools | slice) -> "Candidates":
        return replace(self, members=self.members[lines], shares=self.shares[lines])

    def rule(self, line: int) -> RowRule:
        members = self.members[line].tolist()
        return combined(part.rule(member) for part, member in zip(self.block.parts, members, strict=True))

    def edges(self, numbers: Ints) -> list[Floats]:
        """Those of each part, for these of a claim's numbers."""
        parts = self.block.parts
        stretch = (parts[0], self.members[:, 0]) if parts[0].end else None
        return [part.edges_at(self.members[:, at], numbers, stretch) for at, part in enumerate(parts)]

    def counts(self, mass: Floats | None) -> Floats | None:
        """Each rule's rows, or their sum of `mass`; None unless the block `is_tabled`."""
        parts = [(at, part) for at, part in enumerate(self.block.parts) if part.affects == "rows"]
        if not self.block.is_tabled:
            return None
        if not parts:
            return np.full(len(self), len(self.block.parts[0].values) if mass is None else mass.sum())
        if len(parts) == 1:
            return parts[0][1].totals(mass)[self.members[:, parts[0][0]]]
        (left, one), (right, other) = parts
        return one.totals_with(other, self.members[:, [left, right]], mass)


def combined(parts: Iterable[RowRule]) -> RowRule:
    rule = RowRule()
    for part in parts:
        given = {name: value for name, value in part if value}
        rule = rule.model_copy(update={**given, "where": rule.where + part.where})
    return rule


def family_shares(weights: Mapping[Family, float], kinds: Iterable[str]) -> dict[Family, float]:
    """Of the families whose parts are all of these kinds."""
    possible = {family: weight for family, weight in weights.items() if set(family) <= set(kinds)}
    total = max(sum(possible.values()), sum(weights.values()) / priors.MOST_GROWTH)
    return {family: weight / total for family, weight in possible.items()}


def blocks(shares: Mapping[Family, float], choices: Mapping[str, Sequence[Choices]]) -> Iterator[Block]:
    """Of the families whose parts are all among the choices."""
    for family, share in shares.items():
        if not all(kind in choices for kind in family):
            continue
        numbered = product(*(enumerate(choices[kind]) for kind in family))
        ways = [tuple(part for _, part in way) for way in numbered if _is_sensible(family, way)]
        weights = {part: _weights(part, kind, family) for kind in family for part in choices[kind]}
        totals = {part: float(own.sum()) for part, own in weights.items()}
        total = sum(math.prod(totals[part] for part in way) for way in ways)
        yield from (Block(family, way, tuple(weights[part] for part in way), share / total) for way in ways)


def _weights(part: Choices, kind: str, family: Family) -> Floats:
    if len(family) == 1 or kind not in priors.COMBINED_CAP or family[0] == "window":
        return part.shares
    return np.asarray(np.minimum(part.shares, priors.COMBINED_CAP[kind]) ** priors.COMBINED_POWER)


def _is_sensible(family: Family, way: Sequence[tuple[int, Choices]]) -> bool:
    filters = [each for kind, each in zip(family, way, strict=True) if kind == "filter"]
    if len(filters) == 2 and (filters[0][0] >= filters[1][0] or filters[0][1].column == filters[1][1].column):
        return False
    # Labels that count from a row's time take it from the rule's period or window.
    first, last = way[0][1], way[-1][1]
    return not (first.end and family[-1] == "labels" and last.column and last.column != first.column)


def affordable(
    groups: Sequence[Candidates],
    merits: Sequence[Floats],
    costs: Sequence[Floats],
    budget: float,
    least: int,
    most: int | None = None,
) -> list[Bools]:
    """For each group, which of its rules are among the best that the budget pays for, or the least many."""
    if not groups:
        return []
    order = np.argsort(-np.concatenate(merits), kind="stable")
    paid = int(np.searchsorted(np.cumsum(np.concatenate(costs)[order]), budget))
    kept = np.zeros(len(order), dtype=bool)
    kept[order[: max(paid, least)][:most]] = True
    return np.split(kept, np.cumsum([len(group) for group in groups])[:-1])


def chosen(groups: Sequence[Candidates], kept: Sequence[Bools]) -> list[Candidates]:
    return [group.take(lines) for group, lines in zip(groups, kept, strict=True) if lines.any()]
