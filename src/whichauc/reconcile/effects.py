"""Splits the gap among the kinds of difference, as Shapley values: the mean over every order of them."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from whichauc.compute.arrays import Floats, Ints, run_starts
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.model.base import Progress
from whichauc.model.definition import Definition
from whichauc.model.diff import Kind
from whichauc.reconcile.pairing import Pairing

Convert = Callable[[Floats], Floats]
MATCHED, ONLY_FIRST, ONLY_SECOND, SURPLUS_FIRST, SURPLUS_SECOND = range(5)
_FIELDS: tuple[Kind, ...] = ("labels", "scores", "weights", "folds")


def _unchanged(values: Floats) -> Floats:
    return values


@dataclass(frozen=True)
class Scales:
    to_second: Convert = _unchanged
    to_first: Convert = _unchanged

    @classmethod
    def by_factor(cls, factor: float) -> "Scales":
        return cls(lambda values: values * factor, lambda values: values / factor)

    @classmethod
    def by_rank(cls, first: Floats, second: Floats, reverse: bool) -> "Scales":
        """From the scores of the matched rows: the nth lowest of one file becomes the other's nth."""
        ours, theirs = _extended(np.sort(first)), _extended(np.sort(second))
        turn = slice(None, None, -1 if reverse else 1)
        return cls(_through(ours, theirs[turn]), _through(theirs, ours[turn]))


def _extended(ordered: Floats) -> Floats:
    """With a point far beyond each end, so that outlying rows keep their order. Probabilities stay so."""
    low, high = ordered[0], ordered[-1]
    reach, is_probability = 1e3 * max(high - low, abs(high), 1e-30), low >= 0 and high <= 1
    below = -1e-9 * (low == 0) if is_probability else low - reach
    above = 1 + 1e-9 * (high == 1) if is_probability else high + reach
    return np.concatenate([[below], ordered, [above]])


def _through(source: Floats, target: Floats) -> Convert:
    starts = run_starts(source)
    middles = (starts + np.append(starts[1:], len(source)) - 1) // 2
    knots, values = source[starts], target[middles]
    return lambda scores: np.interp(scores, knots, values)


@dataclass(frozen=True, eq=False)
class Union:
    """The rows of both files, lined up twice: as the first has them or would, and as the second."""

    first: Evaluation
    second: Evaluation
    # MATCHED, ONLY_FIRST and so on, for each entry.
    parts: Ints
    # Each entry's row in each file; past its end for an entry that it lacks.
    rows: tuple[Ints, Ints] | None = None

    @classmethod
    def of(
        cls, first: Evaluation, second: Evaluation, pairing: Pairing, scores: Scales, weights: Scales
    ) -> "Union":
        alone = [np.concatenate([pairing.only[side], pairing.surplus[side]]) for side in (0, 1)]
        sizes = [len(rows) for rows in (pairing.matched[0], *pairing.only, *pairing.surplus)]
        layout = [MATCHED, ONLY_FIRST, SURPLUS_FIRST, ONLY_SECOND, SURPLUS_SECOND]
        parts = np.repeat(np.array(layout, dtype=np.int8), [sizes[part] for part in layout])
        fields: tuple[dict[str, Any], dict[str, Any]] = ({}, {})
        for name in _FIELDS:
            ours, theirs = getattr(first, name), getattr(second, name)
            if ours is None:
                continue
            scales = {"scores": scores, "weights": weights}.get(name, Scales())
            left, right = ours[alone[0]], theirs[alone[1]]
            fields[0][name] = np.concatenate([ours[pairing.matched[0]], left, scales.to_first(right)])
            fields[1][name] = np.concatenate([theirs[pairing.matched[1]], scales.to_second(left), right])
        beyond = [np.full(len(rows), len(parts)) for rows in alone]
        rows = (
            np.concatenate([pairing.matched[0], alone[0], beyond[1]]),
            np.concatenate([pairing.matched[1], beyond[0], alone[1]]),
        )
        bare: dict[str, Any] = {"repeats": None, "groups": None, "others": tuple}
        return cls(replace(first, **fields[0], **bare), replace(second, **fields[1], **bare), parts, rows)

    def after(self, applied: Collection[Kind], ordered: bool = False) -> Evaluation:
        """The first file, with these kinds of difference applied."""
        is_kept = np.ones(5, dtype=bool)
        is_kept[ONLY_FIRST], is_kept[ONLY_SECOND] = "only_first" not in applied, "only_second" in applied
        is_kept[SURPLUS_FIRST], is_kept[SURPLUS_SECOND] = "duplicates" not in applied, "duplicates" in applied
        taken = {name: getattr(self.second, name) for name in _FIELDS if name in applied}
        negated = (self.second if "scores" in applied else self.first).negated
        mixed, kept = replace(self.first, **taken, negated=negated), is_kept[self.parts]
        if ordered and self.rows:
            order = np.argsort(self.rows["order" in applied], kind="stable")
            return mixed.take(order[kept[order]])
        return mixed.take(kept)


@dataclass(frozen=True)
class Effects:
    of_kind: dict[Kind, float]
    # Whether some mixture of the files has no value, so that the midpoint of theirs stood in.
    has_holes: bool


def effects(
    definition: Definition,
    kinds: Sequence[Kind],
    after: Callable[[Collection[Kind]], Evaluation],
    ends: tuple[float, float],
    progress: Progress,
) -> Effects:
    """`ends` are the files' own values, to whose difference the effects add up."""
    values = {frozenset[Kind](): ends[0], frozenset(kinds): ends[1]}
    mixtures = [frozenset(some) for size in range(1, len(kinds)) for some in combinations(kinds, size)]
    has_holes = False
    for done, applied in enumerate(mixtures):
        progress("Weighing the differences", done / len(mixtures))
        data = after(applied)
        value = evaluate(definition, data).number if len(data.labels) else None
        has_holes |= value is None
        values[applied] = sum(ends) / 2 if value is None else value

    def effect(kind: Kind) -> float:
        return math.fsum(
            (values[before | {kind}] - value) / (len(kinds) * math.comb(len(kinds) - 1, len(before)))
            for before, value in values.items()
            if kind not in before
        )

    return Effects({kind: effect(kind) for kind in kinds}, has_holes)
