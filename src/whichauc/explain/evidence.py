"""Ranks the candidates that fit a source, and says how much the best fit proves."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from whichauc.catalog.areas import DEFAULT, RARE, USUAL
from whichauc.explain.chance import Span, Target, chance_of_all, chance_of_one
from whichauc.explain.search import Candidate
from whichauc.model.claim import Displayed

_MOST_DECIMALS = 9
# Digits beyond this one do not count against a library that works in float32.
_FINEST = 1e-6


def is_beyond_chance(lead: Candidate, chance: float) -> bool:
    """benchmarks/matching.py sets these limits. Step and the trapezoid are likelier to begin with."""
    return chance <= (0.09 if lead.tier == USUAL else 0.05)


@dataclass(frozen=True)
class Evidence:
    targets: Sequence[Target]
    rows: Sequence[int]
    # Whether two numbers, by index, share rows in a way that their nudges do not allow for.
    overlap: Callable[[int, int], bool]
    # The probe file is designed for definitions, so there they go before any slip or band.
    definitions_first: bool = False

    def level(self, candidate: Candidate) -> float:
        """The tier, and one more for each digit that a band or floating-point slack cannot resolve."""
        blur = 2 * candidate.entry.definition.slack
        vagueness = sum(
            math.log10(max((value.high - value.low + blur) / max(target.shown.unit, _FINEST), 1.0))
            for value, target in zip(candidate.values, self.targets, strict=False)
            if value.number is not None and target.shown.unit
        )
        demoted = self.definitions_first and bool(
            candidate.slip or any(value.band for value in candidate.values)
        )
        return candidate.tier + vagueness + (RARE + 1) * demoted

    def ranked(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        return sorted(candidates, key=lambda candidate: (self.level(candidate), candidate.slip is not None))

    def chance(self, lead: Candidate, candidates: Sequence[Candidate]) -> float:
        """That numbers from other rows would fit a candidate at least as plausible as the lead."""
        if lead.is_placeholder and not lead.slip:
            return 0.0  # these rows allow nothing else
        level = self.level(lead)
        rivals = [lead, *(candidate for candidate in candidates if self.level(candidate) <= level)]
        # A perfect ranking, like a placeholder, gives the same number on any subset of the rows.
        telling = [
            index
            for index, value in enumerate(lead.values)
            if lead.fits[index] and not value.placeholder and value.low < 1 - 1e-12
        ]
        if not telling:
            return 1.0
        sharpest = sorted(telling, key=lambda index: self.targets[index].at_most(0.0))
        smallest = sorted(sharpest, key=lambda index: self.rows[index])
        families = {self._disjoint(sharpest), self._disjoint(smallest)}
        return min(self._chance_of(family, rivals) for family in families)

    def _disjoint(self, indices: Sequence[int]) -> tuple[int, ...]:
        """Numbers that share rows are not independent evidence, so only one of them counts."""
        chosen: list[int] = []
        for index in indices:
            if not any(self.overlap(index, other) for other in chosen):
                chosen.append(index)
        return tuple(sorted(chosen))

    def _chance_of(self, family: Sequence[int], rivals: Sequence[Candidate]) -> float:
        targets = [self.targets[index] for index in family]
        parts = [tuple(self._span(rival, index) for index in family) for rival in rivals]
        if len(family) > 1:
            return chance_of_all(targets, parts)
        spans = [part for (part,) in parts if not isinstance(part, float)]
        return min(
            chance_of_one(targets[0], spans) + sum(part for (part,) in parts if isinstance(part, float)), 1.0
        )

    def _span(self, candidate: Candidate, index: int) -> Span | float:
        target, slack = self.targets[index], candidate.entry.definition.slack
        if index < len(candidate.values):
            return target.span(candidate.values[index], slack, candidate.truncated) or 0.0
        return target.at_most(slack)  # it was dropped before this number

    def decimals_needed(self, lead: Candidate, candidates: Sequence[Candidate]) -> int | None:
        """The fewest decimals at which the lead's own values would settle it, if more are needed."""
        if any(value.number is None for value in lead.values) or lead.is_placeholder:
            return None
        rivals = [
            rival
            for rival in candidates
            if rival.tier <= max(lead.tier, DEFAULT) and all(rival.fits) and _distinct(rival, lead)
        ]
        shown = min(round(-math.log10(target.shown.unit)) for target in self.targets)
        if not rivals and is_beyond_chance(lead, self.chance(lead, candidates)):
            return None
        for decimals in range(shown + 1, _MOST_DECIMALS + 1):
            targets = [
                replace(target, shown=Displayed(round(value.value, decimals), 10.0**-decimals))
                for target, value in zip(self.targets, lead.values, strict=True)
            ]
            alone = not any(
                all(
                    target.fits(value, rival.entry.definition.slack)
                    for target, value in zip(targets, rival.values, strict=True)
                )
                for rival in rivals
            )
            if alone and is_beyond_chance(lead, replace(self, targets=targets).chance(lead, candidates)):
                return decimals
        return None


def _distinct(rival: Candidate, lead: Candidate) -> bool:
    """Whether enough digits could tell the two apart."""
    slack = rival.entry.definition.slack + lead.entry.definition.slack + 10.0**-_MOST_DECIMALS
    pairs = zip(rival.values, lead.values, strict=True)
    return any(not theirs.low - slack <= mine.value <= theirs.high + slack for theirs, mine in pairs)
