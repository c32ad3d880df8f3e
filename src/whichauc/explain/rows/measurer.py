"""One claim, and how a rule is measured against its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from whichauc.compute.arrays import Floats, Ints
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import InputError
from whichauc.explain.observed import Observed, counts_of, within
from whichauc.explain.rows.candidates import Candidates
from whichauc.explain.rows.frames import Frame, Measured, Measurement, slow_values
from whichauc.explain.rows.space import SearchSpace
from whichauc.model.base import Progress
from whichauc.model.claim import Claim
from whichauc.model.definition import Definition
from whichauc.model.rows import RowRule, Window
from whichauc.model.selections import selections

# The time that a search may take, in nanoseconds as `cost` guesses them. Counting in guesses and not by the
# clock gives the same result on every machine.
_BUDGET, _BUDGET_PER_ROW = 4e8, 600
# A window is measured among at least this many rows, since every frame has a cost of its own.
_SMALLEST_FRAME, _COST_OF_A_CALL = 2000, 6e5


@dataclass(frozen=True)
class RowFit:
    rule: RowRule
    """As it would be pinned: relative where the cause is, and with its columns named."""
    definition: Definition
    share: float
    """The rule's prior among all the rules for this claim."""
    values: tuple[float, ...]
    """One for each number; NaN where it is undefined, or no row is chosen."""
    counts: tuple[int, ...]
    fits: tuple[bool, ...]
    """Whether the value fits, and with it the rows, positives and prevalence that are shown beside it."""
    positives: tuple[int, ...]
    counts_fit: tuple[bool, ...]


@dataclass
class RuleFits:
    found: list[RowFit] = field(default_factory=list)
    counted: list[RowFit] = field(default_factory=list)
    tried: int = 0
    # The rules that could have been named, but that the budget did not reach.
    left_out: int = 0

    def add(self, other: "RuleFits") -> None:
        self.found += other.found
        self.counted += other.counted
        self.tried += other.tried
        self.left_out += other.left_out


class Measurer:
    def __init__(
        self,
        space: SearchSpace,
        claim: Claim,
        own: Sequence[RowRule],
        window: Window | None,
        progress: Progress,
    ) -> None:
        """`own` are the rows that each number names, before the `window` that a series' dates suggest."""
        self.space, self.claim, self.progress = space, claim, progress
        self.observed, self.size = (
            Observed.of([each.displayed for each in claim.numbers], claim.numbers),
            len(claim.numbers),
        )
        places = {rule: place for place, rule in enumerate(dict.fromkeys(own))}
        self.own, self.window = list(places), window
        self.frames = [space.frame(rule) for rule in places]
        self.frame_of = np.array([places[rule] for rule in own])
        self.budget = max(_BUDGET * space.share, _BUDGET_PER_ROW * len(space.data.labels))

    @cached_property
    def plain(self) -> list[Evaluation | None]:
        """Each number's rows under no rule."""
        return self.selected(None, range(self.size))

    def plain_values(self, definition: Definition) -> Floats:
        return np.array([slow_values(each, [definition])[0] if each else np.nan for each in self.plain])

    def measurements(self, definitions: Sequence[Definition]) -> list[Measurement]:
        """The definitions in groups that are measured together."""
        groups: dict[object, list[Definition]] = {}
        for each in definitions:
            is_quick = self.frames[0].subsets.can_do(each)
            groups.setdefault((is_quick, is_quick and each.weights), []).append(each)
        return [Measurement(self.observed, tuple(group)) for group in groups.values()]

    def costs(self, rules: Candidates, number: int, measurement: Measurement) -> Floats:
        """Roughly the nanoseconds that each rule takes on that number."""
        frame, first = self.frames[int(self.frame_of[number])], rules.block.parts[0]
        if rules.block.is_applied:
            is_counted = rules.block.parts[-1].size_on and self.observed.shows("rows")[number]
            per_row = 15 if is_counted else 100 * max(len(frame.data.classes), 1)
            return np.full(len(rules), per_row * (10_000 + len(self.space.data.labels)) + 5e4 * self.size)
        shares: Floats = np.ones(len(rules))
        if rules.block.family[0] == "window":
            windows, which = np.unique(rules.members[:, 0], return_inverse=True)
            shares = self._tiles(
                frame, first.values, first.edges_at(windows, np.full(len(windows), number), None)
            )[1][which]
        return frame.cost(measurement, shares)

    def measure(self, rules: Candidates, numbers: Ints, measurement: Measurement) -> Measured:
        """Line i is rule i on the number numbers[i]."""
        if rules.block.is_applied:
            return self._by_applying(rules, numbers, measurement)
        measured = Measured.blank(len(rules), len(measurement.definitions))
        for place in np.unique(self.frame_of[numbers]):
            lines, frame = np.flatnonzero(self.frame_of[numbers] == place), self.frames[place]
            if rules.block.family[0] != "window":
                measured.fill(lines, frame.measure(rules.take(lines), numbers[lines], measurement))
                continue
            window = rules.block.parts[0]
            ranges = self._tiles(
                frame, window.values, window.edges_at(rules.members[lines, 0], numbers[lines], None)
            )[0]
            tiles, tile_of = np.unique(ranges[:, 0] + 1j * ranges[:, 1], return_inverse=True)
            if len(lines) * frame.cost(measurement, np.ones(1))[0] < len(tiles) * _COST_OF_A_CALL:
                tiles, tile_of = np.array([complex(-np.inf, np.inf)]), np.zeros_like(tile_of)
            for index, tile in enumerate(tiles.tolist()):
                some, narrow = lines[tile_of == index], frame.narrowed(window.values, tile.real, tile.imag)
                measured.fill(some, narrow.measure(rules.take(some), numbers[some], measurement))
        return measured

    def measure_on(self, rules: Candidates, numbers: Ints, measurement: Measurement) -> Measured:
        """Every rule on every one of these numbers, which make a second axis."""
        every = rules.take(np.repeat(np.arange(len(rules)), len(numbers)))
        return self.measure(every, np.tile(numbers, len(rules)), measurement).by_rule(len(rules))

    def fits(self, rules: Candidates, measurement: Measurement) -> list[RowFit]:
        """Each rule with each definition, on all the numbers."""
        every = np.arange(self.size)
        counts, values, fits = self.measure_on(rules, every, replace(measurement, is_exact=True))
        values[np.isinf(values)] = np.nan
        found = []
        for line in range(len(rules)):
            rule, share = rules.rule(line), float(rules.shares[line]) * self.space.share
            rows, positives = map(tuple, counts[line, :, :2].T.astype(int).tolist())
            counts_fit = tuple(measurement.counts_fit(every, counts[line], self.space.data).tolist())
            for at, definition in enumerate(measurement.definitions):
                own, fitting = (tuple(each[line, :, at].tolist()) for each in (values, fits))
                found.append(RowFit(rule, definition, share, own, rows, fitting, positives, counts_fit))
        return found

    def selected(self, rule: RowRule | None, numbers: Sequence[int]) -> list[Evaluation | None]:
        """The rows of these numbers under a rule; None where it leaves none."""
        own = selections(self.claim, rule, self.space.zone)
        chosen: list[Evaluation | None] = []
        for number in numbers:
            try:
                chosen.append(self.space.dataset.select(own[number]))
            except InputError:
                chosen.append(None)
        return chosen

    def _tiles(self, frame: Frame, times: Floats, edges: Floats) -> tuple[Floats, Floats]:
        """For each window, which of a few overlapping stretches holds it, and its share of the file."""
        first, last = next(each.span for each in self.space.roles.times if each.values is times)
        whole = last - first + 1
        low, high = np.clip((edges - first) / whole, 0, 1).T
        least = _SMALLEST_FRAME / max(frame.subsets.size, 1) / 2
        step = 2.0 ** np.ceil(np.log2(np.maximum(high - low, least)))
        start = np.where(step < 0.125, np.floor(low / step) * step, 0)
        share = np.where(step < 0.125, 2 * step, 1)
        return first + whole * np.column_stack([start, start + share]) + [-1, 1], share

    def _by_applying(self, rules: Candidates, numbers: Ints, measurement: Measurement) -> Measured:
        counts, values, _ = Measured.blank(len(rules), len(measurement.definitions))
        *others, last = rules.block.parts
        is_needed = np.ones(len(rules), dtype=bool)
        if last.size_on and not measurement.is_exact:
            edges = rules.edges(numbers)
            for line in np.flatnonzero(self.observed.shows("rows")[numbers]):
                masks = [part.mask(own[line]) for part, own in zip(others, edges, strict=False)]
                masks.append(self.frames[self.frame_of[numbers[line]]].mask(len(self.space.data.labels)))
                counts[line, 0] = last.size_on(rules.members[line, -1], np.logical_and.reduce(masks))
                is_needed[line] = within(self.observed.rows[numbers[line]], counts[line, 0])
        needed = np.flatnonzero(is_needed)
        for members in np.unique(rules.members[needed], axis=0):
            lines = needed[(rules.members[needed] == members).all(axis=1)]
            for line, data in zip(
                lines, self.selected(rules.rule(lines[0]), numbers[lines].tolist()), strict=True
            ):
                counts[line] = counts_of(data)
                values[line] = _values_only(data, measurement.definitions) if data else np.nan
        return measurement.judge(numbers, counts, values, self.space.data)


def _values_only(data: Evaluation, definitions: tuple[Definition, ...]) -> list[float]:
    """The dataset may keep the selection, so what is sorted on the way must not be kept with it."""
    return data.remember(("values", definitions), lambda: slow_values(replace(data), definitions))
