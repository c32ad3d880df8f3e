"""The one rule of evidence: each hypothesis's odds against "something else", and the story that leads."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichauc.catalog import priors
from whichauc.compute.arrays import Bools, Floats
from whichauc.explain import beside
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.question import Question
from whichauc.explain.something_else import SomethingElse

# A story is named when its chance of being wrong is at most the first, and told at all up to the second.
NAMED, TOLD = 0.05, 0.2
_CERTAIN = 600.0
# Other figures are worked out for this many hypotheses, likeliest first.
_MOST_CHECKED = 60


@dataclass(frozen=True, eq=False)
class Story:
    """Hypotheses that say the same thing of these numbers. The first speaks for them."""

    members: list[Hypothesis]
    # Whether it gives each number.
    fits: Bools
    is_whole: bool
    chance: float

    @property
    def lead(self) -> Hypothesis:
        return self.members[0]


@dataclass(frozen=True, eq=False)
class Evidence:
    question: Question
    hypotheses: Sequence[Hypothesis]
    # The numbers at issue; all by default.
    among: Bools | None = None
    # When the number was picked from many, as a round from a history: its prior, and the others' odds.
    share: float = 1.0
    other_odds: float = 0.0
    # The prior of the row rules that give the counts beside the numbers, but not the numbers.
    counts_only: float = 0.0

    @cached_property
    def _likelihoods(self) -> Floats:
        return self.question.targets.likelihoods(self.hypotheses)

    @cached_property
    def _judged(self) -> Bools:
        """For each hypothesis, the numbers that it has rows for."""
        judged = np.ones(self._likelihoods.shape, dtype=bool)
        judged[:] = [data is not None for data in self.question.rows]
        for row, each in enumerate(self.hypotheses):
            if each.rule is not None:
                judged[row] = [value is not NO_ROWS for value in each.values]
        return judged if self.among is None else judged & self.among

    @cached_property
    def _fits(self) -> Bools:
        """The value, and the counts beside it."""
        fits, numbers = (self._likelihoods > 0) & self._judged, self.question.claim.numbers
        counted = {
            index: beside.counts_agree(numbers[index], data)
            for index, data in enumerate(self.question.rows)
            if data is not None and numbers[index].beside.keys() & set(beside.COUNTS)
        }
        wrong = [index for index, right in counted.items() if not right]
        for row in np.flatnonzero(fits.any(axis=1)).tolist():
            each = self.hypotheses[row]
            if each.rule_fits is not None:
                fits[row] &= each.rule_fits
            elif wrong:
                fits[row, wrong] &= [self._altered_counts_agree(each, index) for index in wrong]
        return fits

    def _altered_counts_agree(self, hypothesis: Hypothesis, index: int) -> bool:
        data, variant = self.question.rows[index], hypothesis.variant
        if data is None or not (variant and variant.rows):
            return False
        return beside.counts_agree(self.question.claim.numbers[index], variant.rows(data))

    @cached_property
    def _places(self) -> dict[Hypothesis, int]:
        return {each: row for row, each in enumerate(self.hypotheses)}

    def fits(self, hypothesis: Hypothesis) -> Bools:
        fits: Bools = self._fits[self._places[hypothesis]]
        return fits

    def fits_whole(self, hypothesis: Hypothesis) -> bool:
        row = self._places[hypothesis]
        return bool((self._fits[row] == self._judged[row]).all())

    @cached_property
    def showing_the_digits(self) -> list[Hypothesis]:
        """Those whose values fit every number, whatever the figures beside them say; likeliest first."""
        shows = ((self._likelihoods > 0) | ~self._judged).all(axis=1) & self._judged.any(axis=1)
        rows = sorted(np.flatnonzero(shows).tolist(), key=lambda row: -self._log_odds.get(row, -math.inf))
        return [self.hypotheses[row] for row in rows]

    @cached_property
    def something_else(self) -> SomethingElse:
        question = self.question
        centres = [each for each in self.hypotheses if each.is_plain]
        if question.on_probe:
            return SomethingElse.on_probe(centres[0], question.targets)
        rows = question.dataset.evaluation.rows
        return SomethingElse.near(
            centres, question.targets, question.independent[1], rows, question.is_series
        )

    @cached_property
    def _log_odds(self) -> dict[int, float]:
        """By row, for the hypotheses that give all the numbers, or a third of three or more."""
        fitted, judged = self._fits.sum(axis=1), self._judged.sum(axis=1)
        rows = np.flatnonzero((fitted > 0) & ((fitted == judged) | ((fitted > 1) & (3 * fitted >= judged))))
        rows = rows[np.argsort([-self.hypotheses[row].prior for row in rows.tolist()], kind="stable")]
        known: dict[Hashable, float] = {}
        return {row: self._weigh(row, rank < _MOST_CHECKED, known) for rank, row in enumerate(rows.tolist())}

    def _weigh(self, row: int, check_figures: bool, known: dict[Hashable, float]) -> float:
        each, question = self.hypotheses[row], self.question
        prior = math.log(max(each.prior * self.share, 1e-300) / priors.SOMETHING_ELSE)
        if each.is_plain and each.is_placeholder and self.fits_whole(each):
            return prior + _CERTAIN  # these rows allow nothing else
        counted = question.independent[0] & self._judged[row]
        # A band as wide as the noise holds nearly any number, so its fit says nothing.
        numbers = counted & self._fits[row] & ~(np.diff(each.ends)[:, 0] > question.independent[1] / 2)
        if not self.fits_whole(each):
            prior += _log_prior_of_pattern(self._fits[row][counted])
        figure = self._figure if check_figures else None
        if figure:
            data = question.rows_under(each, figure[0])
            number, weighted = question.claim.numbers[figure[0]], each.entry.definition.weights
            agree = beside.others_agree(number, data, weighted) if data else None
            prior += math.log(priors.OTHER_MEANING) * (agree is False)
            figure = figure if agree else None
        key = numbers.tobytes(), figure
        if key not in known:
            counts = self._chances_of_counts[numbers].min(initial=1.0)
            counts = min(counts + self.counts_only * priors.SAME_RULE_OTHERWISE / priors.SOMETHING_ELSE, 1.0)
            known[key] = self.something_else.log_likelihood(numbers, figure) + math.log(counts)
        if not numbers.any():
            return min(prior, 0.0)
        return min(prior + float(np.log(self._likelihoods[row, numbers]).sum()) - known[key], 1e9)

    @cached_property
    def _chances_of_counts(self) -> Floats:
        """A source's counts go wrong together, so only the most surprising one is evidence."""
        pairs = zip(self.question.claim.numbers, self.question.rows, strict=True)
        return np.array(
            [beside.chance_of_counts(each, data) if data and each.beside else 1.0 for each, data in pairs]
        )

    @cached_property
    def _figure(self) -> tuple[int, float] | None:
        """The first counted number that has other figures beside it, and the sharpest one's last digit."""
        for index in np.flatnonzero(self.question.independent[0]).tolist():
            number = self.question.claim.numbers[index]
            if number.beside.keys() - set(beside.COUNTS):
                return index, beside.sharpest_other(number) or 1.0
        return None

    @cached_property
    def stories(self) -> list[Story]:
        """The leading one, and then those of the definitions."""
        odds = self._log_odds
        groups = [self._speaker_first(rows) for rows in self._grouped()]
        totals = np.array([np.logaddexp.reduce([odds[row] for row in rows]) for rows in groups])
        fits = self._fits[[rows[0] for rows in groups]]
        stories = []
        for rank, index in enumerate(np.argsort(-totals, kind="stable").tolist()):
            if rank and not self.hypotheses[groups[index][0]].is_plain:
                continue
            # Stories about different stretches of a series do not compete.
            rivals = (fits & fits[index]).any(axis=1) & (np.arange(len(groups)) != index)
            against = np.logaddexp.reduce([math.log1p(self.other_odds), *totals[rivals]])
            chance = math.exp(against - np.logaddexp(against, totals[index]))
            members = [self.hypotheses[row] for row in groups[index]]
            stories.append(Story(members, fits[index], self.fits_whole(members[0]), chance))
        return stories

    def _speaker_first(self, rows: list[int]) -> list[int]:
        """By odds; of equal hypotheses, a library used rightly goes before a slip."""
        best: dict[bytes, float] = {}
        for row in rows:
            outcome = self.hypotheses[row].outcome
            best[outcome] = max(best.get(outcome, -math.inf), self._log_odds[row])

        def order(row: int) -> tuple[float, bool, bool, float]:
            each = self.hypotheses[row]
            outranks = each.slip is not None and each.slip.outranks_libraries
            return -best[each.outcome], not outranks, not each.is_plain, -each.prior

        return sorted(rows, key=order)

    def _grouped(self) -> list[list[int]]:
        """One story for each rule, for each kind of slip, and for the definitions that give these digits.

        A slip that changes no digit shown, or whatever equals an earlier hypothesis, joins its story.
        """
        rows = sorted(
            self._log_odds, key=lambda row: (not self.hypotheses[row].is_plain, -self._log_odds[row])
        )
        plain = {self.hypotheses[row].entry: row for row in rows if self.hypotheses[row].is_plain}
        groups: dict[Hashable, list[int]] = {}
        story_of: dict[bytes, Hashable] = {}
        for row in rows:
            each = self.hypotheses[row]
            key: Hashable = each.rule or (each.slip and each.slip.kind) or each.entry.definition.area == "roc"
            base = plain.get(each.entry) if each.slip else None
            if base is not None and (self._fits[base] >= self._fits[row]).all():
                key = story_of[self.hypotheses[base].outcome]
            groups.setdefault(story_of.setdefault(each.outcome, key), []).append(row)
        return list(groups.values())

    def story_of(self, hypothesis: Hypothesis) -> Story | None:
        return next((story for story in self.stories if hypothesis in story.members), None)


def _log_prior_of_pattern(fits: Bools) -> float:
    """That a story gives just these of the numbers."""
    total, misses = len(fits) + bool(fits.all()), max(int((~fits).sum()), 1)
    scattered = math.log(priors.SCATTERED / total) - math.log(math.comb(total, misses))
    changes_once = np.count_nonzero(fits[1:] != fits[:-1]) == 1
    return max(scattered, math.log(priors.STRETCH / (2 * total))) if changes_once else scattered
