"""The one rule of evidence: each hypothesis's odds against "something else", and the story that leads."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichauc.catalog import priors
from whichauc.compute.arrays import Bools, Floats
from whichauc.explain import beside
from whichauc.explain.families.base import Family
from whichauc.explain.families.rows import OtherRows
from whichauc.explain.families.slips import Slipped
from whichauc.explain.hypothesis import NO_ROWS, Hypothesis
from whichauc.explain.observed import Observed
from whichauc.explain.question import Question
from whichauc.explain.something_else import SomethingElse
from whichauc.model.definition import Definition

# A story is named when its chance of being wrong is at most the first, and told at all up to the second.
NAMED, TOLD = 0.05, 0.2
_CERTAIN = 600.0
# A number's index, and the last digit of a figure beside it.
Figure = tuple[int, float]


def log_odds(prior: Floats | float, log_likelihood: Floats | float, log_otherwise: Floats | float) -> Floats:
    """Against something else, under which the same evidence has the last likelihood."""
    return np.asarray(
        np.log(np.maximum(prior, 1e-300) / priors.SOMETHING_ELSE) + log_likelihood - log_otherwise
    )


def chance(odds: float, rival_odds: float) -> float:
    """That a story is wrong. Something else has the odds 1."""
    return (1 + rival_odds) / (1 + rival_odds + odds)


@dataclass(frozen=True)
class Pick:
    """For a number that was picked from many, as a round from a history: its prior, and the others' odds."""

    prior: float = 1.0
    rival_odds: float = 0.0


NO_PICK = Pick()


@dataclass(frozen=True, eq=False)
class Story:
    """Hypotheses that say the same of these numbers, with the one to report first."""

    members: list[Hypothesis]
    # Whether it gives each number.
    fits: Bools
    is_whole: bool
    odds: float
    rival_odds: float
    # The part of `rival_odds` that is only expected, of families that were not searched.
    untried_odds: float

    @property
    def lead(self) -> Hypothesis:
        return self.members[0]

    @property
    def chance(self) -> float:
        return chance(self.odds, self.rival_odds)


@dataclass(frozen=True, eq=False)
class Posterior:
    question: Question
    hypotheses: Sequence[Hypothesis]
    pick: Pick = NO_PICK
    untried: Sequence[Family] = ()
    # The numbers at issue; all by default.
    among: Bools | None = None

    def fits(self, hypothesis: Hypothesis) -> Bools:
        fits: Bools = self._fits[self._places[hypothesis]]
        return fits

    def fits_whole(self, hypothesis: Hypothesis) -> bool:
        place = self._places[hypothesis]
        return bool((self._fits[place] == self._judged[place]).all())

    def story_of(self, hypothesis: Hypothesis) -> Story | None:
        return next((story for story in self.stories if hypothesis in story.members), None)

    def odds_per_prior(self, hypothesis: Hypothesis) -> float:
        """The most that any hypothesis could have which fits the same numbers and figures."""
        place = self._places[hypothesis]
        likelihood = self._likelihoods[place, self._evidence(place)].prod()
        return float(
            math.exp(min(self._log_odds[place], _CERTAIN)) / max(hypothesis.prior * likelihood, 1e-300)
        )

    @cached_property
    def showing_the_digits(self) -> list[Hypothesis]:
        """Those whose values fit every number, whatever the figures beside them say; likeliest first."""
        shows = ((self._likelihoods > 0) | ~self._judged).all(axis=1) & self._judged.any(axis=1)
        places = sorted(
            np.flatnonzero(shows).tolist(), key=lambda place: -self._log_odds.get(place, -math.inf)
        )
        return [self.hypotheses[place] for place in places]

    @cached_property
    def giving_only_counts(self) -> list[Hypothesis]:
        """For each row rule that gives the rows beside the numbers and little else, its first hypothesis."""
        if not self.question.observed.shows("rows").any():
            return []
        complete, found = set(), dict[Hashable, Hypothesis]()
        for each in self.hypotheses:
            if each.counts_fit and len(each.causes) == 1:
                if self.fits_whole(each) and each.entry.usual:
                    complete.add(each.causes[0].id)
                elif (each.counts_fit | ~self._judged[self._places[each]]).all():
                    found.setdefault(each.causes[0].id, each)
        return [each for rule, each in found.items() if rule not in complete]

    @cached_property
    def stories(self) -> list[Story]:
        """The leading one, and then those of the definitions."""
        groups = [self._in_order(places) for places in self._grouped()]
        logs = np.array([self._log_odds_of_story(places) for places in groups])
        fits, stories = self._fits[[places[0] for places in groups]], []
        for rank, index in enumerate(np.argsort(-logs, kind="stable").tolist()):
            members = [self.hypotheses[place] for place in groups[index]]
            if rank == 0 or members[0].is_plain:
                # Stories about different stretches of a series do not compete.
                rivals = (fits & fits[index]).any(axis=1) & (np.arange(len(groups)) != index)
                # Odds that no float holds keep their ratios.
                excess = max(logs[rivals].max(initial=logs[index]) - _CERTAIN, 0.0)
                untried = self._untried_odds(groups[index][0])
                against = self.pick.rival_odds + untried + np.exp(logs[rivals] - excess).sum()
                odds, is_whole = math.exp(logs[index] - excess), self.fits_whole(members[0])
                stories.append(Story(members, fits[index], is_whole, odds, against, untried))
        return stories

    def _log_odds_of_story(self, places: list[int]) -> float:
        """A slip that changes no digit shown counts neither for a definition nor against it."""
        if self.hypotheses[places[0]].is_plain:
            places = [place for place in places if self.hypotheses[place].is_plain]
        return float(np.logaddexp.reduce([self._log_odds[place] for place in places]))

    def _untried_odds(self, place: int) -> float:
        """What is not tried is not impossible: it fits as often as something else does."""
        joins = self.hypotheses[place].is_plain and any(each.joins_its_definition for each in self.untried)
        luck = self._luck_from_other_definitions(place) if joins else 1.0
        expected = sum(each.share * (luck if each.joins_its_definition else 1.0) for each in self.untried)
        return self.pick.prior * expected / priors.SOMETHING_ELSE

    def _luck_from_other_definitions(self, place: int) -> float:
        """The share of something else's likelihood that starts from definitions which do not fit."""
        others = [each for each in self.hypotheses if each.is_plain and not self.fits_whole(each)]
        numbers = self._evidence(place)
        if (
            not others
            or not numbers.any()
            or self.question.on_probe
            or not self.fits_whole(self.hypotheses[place])
        ):
            return 1.0
        own = SomethingElse.of(self.question, others).log_likelihood(numbers)
        ratio = math.exp(min(own - self._something_else.log_likelihood(numbers), 0.0))
        return ratio * sum(each.prior for each in others) / priors.DEFINITIONS

    @cached_property
    def _places(self) -> dict[Hypothesis, int]:
        return {each: place for place, each in enumerate(self.hypotheses)}

    @cached_property
    def _likelihoods(self) -> Floats:
        return likelihoods(self.question.observed, self.hypotheses)

    @cached_property
    def _judged(self) -> Bools:
        """For each hypothesis, the numbers that it has rows for."""
        judged = np.tile(self.question.has_rows, (len(self.hypotheses), 1))
        for place, each in enumerate(self.hypotheses):
            if each.has("other_rows"):
                judged[place] = [value is not NO_ROWS for value in each.values]
        return judged if self.among is None else judged & self.among

    @cached_property
    def _fits(self) -> Bools:
        """The value, and the counts beside it. A source may count its rows before a slip or after it."""
        question, fits = self.question, (self._likelihoods > 0) & self._judged
        observed = question.observed
        if not observed.shows_counts.any():
            return fits
        for place in np.flatnonzero(fits.any(axis=1)).tolist():
            each = self.hypotheses[place]
            if each.counts_fit is not None:
                fits[place] &= each.counts_fit
                continue
            for index in np.flatnonzero(
                fits[place] & (each.has("other_rows") | ~question.counts_fit)
            ).tolist():
                _, *altered = each.computations(question, index)
                fits[place, index] = any(
                    computation.rows and observed.are_counts_of(index, computation.rows)
                    for computation in altered
                )
        return fits

    @cached_property
    def _log_odds(self) -> dict[int, float]:
        """By place, for the hypotheses that give all the numbers, or a third of three or more."""
        fitted, judged = self._fits.sum(axis=1), self._judged.sum(axis=1)
        is_weighed = (fitted > 0) & ((fitted == judged) | ((fitted > 1) & (3 * fitted >= judged)))
        places = sorted(np.flatnonzero(is_weighed).tolist(), key=lambda place: -self.hypotheses[place].prior)
        return {place: self._weigh(place) for place in places}

    def _evidence(self, place: int) -> Bools:
        """The numbers whose fit counts. A band as wide as the noise holds nearly any number."""
        counted, errors = self.question.independent
        is_vague = np.diff(self.hypotheses[place].ends)[:, 0] > errors / 2
        return np.asarray(counted & self._fits[place] & ~is_vague)

    def _weigh(self, place: int) -> float:
        each, question = self.hypotheses[place], self.question
        prior, is_whole = each.prior * self.pick.prior, self.fits_whole(each)
        if each.is_plain and each.is_placeholder and is_whole:
            return float(log_odds(prior, _CERTAIN, 0.0))  # these rows allow nothing else
        counted, evidence = question.independent[0] & self._judged[place], self._evidence(place)
        missed = counted & ~self._fits[place]
        if not is_whole:
            prior *= _prior_of_pattern(self._fits[place][counted])
        if figure := self._figure:
            data, number = each.selection(question, figure[0]), question.claim.numbers[figure[0]]
            agree = beside.others_agree(number, data, each.entry.definition.weights) if data else None
            prior *= priors.OTHER_MEANING if agree is False else 1.0
            figure = figure if agree else None
        if not evidence.any():
            return min(float(log_odds(prior, 0.0, 0.0)), 0.0)
        # The numbers that it misses are something else's, and something else has to give them too.
        own = np.log(self._likelihoods[place, evidence]).sum() + self._otherwise(missed, None)
        if each.is_plain and is_whole and each.entry.definition.is_at_cut and question.counts_fit.all():
            # The same threshold on nearly the same rows is no other cause.
            return float(log_odds(prior, own, self._elsewhere.log_likelihood(evidence, figure)))
        return float(log_odds(prior, own, self._otherwise(evidence | missed, figure)))

    def _otherwise(self, numbers: Bools, figure: Figure | None) -> float:
        """The log likelihood of these numbers, and of what is beside them, under something else."""
        if not numbers.any():
            return 0.0
        if (key := (numbers.tobytes(), figure)) not in self._known:
            # A source's counts go wrong together, so only the most surprising one is evidence.
            counts = math.log(self._likelihoods_of_counts[numbers].min())
            logs = [counts + self._something_else.log_likelihood(numbers, figure)]
            logs += [share + near.log_likelihood(numbers, figure) for share, near in self._on_counted_rows]
            self._known[key] = float(np.logaddexp.reduce(logs))
        return self._known[key]

    @cached_property
    def _known(self) -> dict[Hashable, float]:
        return {}

    @cached_property
    def _something_else(self) -> SomethingElse:
        return SomethingElse.of(self.question, [each for each in self.hypotheses if each.is_plain])

    @cached_property
    def _elsewhere(self) -> SomethingElse:
        return SomethingElse.of(
            self.question, [each for each in self.hypotheses if each.is_plain], is_far=True
        )

    @cached_property
    def _on_counted_rows(self) -> list[tuple[float, SomethingElse]]:
        """A rule that gives the counts may be right, with scores or a calculation that we do not have."""
        found = []
        for each in self.giving_only_counts:
            rows = each.cause(OtherRows)
            assert rows is not None
            share = float(log_odds(each.prior * priors.SAME_RULE_OTHERWISE, 0.0, 0.0))
            found.append((share, SomethingElse.of(self.question.under(rows.rule), [each])))
        return found

    @cached_property
    def _likelihoods_of_counts(self) -> Floats:
        question = self.question
        return np.array(
            [
                beside.likelihood_of_counts(number, data, are_ours) if data and number.beside else 1.0
                for number, data, are_ours in zip(
                    question.claim.numbers, question.rows, question.counts_fit, strict=True
                )
            ]
        )

    @cached_property
    def _figure(self) -> Figure | None:
        """The first counted number that has other figures beside it, and the sharpest one's last digit."""
        for index in np.flatnonzero(self.question.independent[0]).tolist():
            number = self.question.claim.numbers[index]
            if number.beside.keys() - set(beside.COUNTS):
                return index, beside.sharpest_other(number) or 1.0
        return None

    def _in_order(self, places: list[int]) -> list[int]:
        """By odds; of equal hypotheses, a library used rightly goes before a slip."""
        best: dict[bytes, float] = {}
        for place in places:
            outcome = self.hypotheses[place].outcome
            best[outcome] = max(best.get(outcome, -math.inf), self._log_odds[place])

        def order(place: int) -> tuple[float, bool, int, float]:
            each = self.hypotheses[place]
            slipped = each.cause(Slipped)
            outranks = slipped is not None and slipped.slip.outranks_libraries
            return -best[each.outcome], not outranks, len(each.causes), -each.prior

        return sorted(places, key=order)

    def _grouped(self) -> list[list[int]]:
        """One story for each rule, for each kind of slip, and for the definitions that give these digits.

        A slip that changes no digit shown, or whatever equals an earlier hypothesis, joins its story.
        """
        hypotheses = self.hypotheses
        places = sorted(self._log_odds, key=lambda at: (len(hypotheses[at].causes), -self._log_odds[at]))
        by_id = {hypotheses[place].id: place for place in places}
        groups: dict[Hashable, list[int]] = {}
        story_of: dict[bytes, Hashable] = {}
        for place in places:
            each = hypotheses[place]
            story = tuple(cause.story for cause in each.causes) or _story_of(each.entry.definition)
            base = by_id.get(each.id[:-1]) if each.has("slip") else None
            if base is not None and (self._fits[base] >= self._fits[place]).all():
                story = story_of[hypotheses[base].outcome]
            groups.setdefault(story_of.setdefault(each.outcome, story), []).append(place)
        return list(groups.values())


def _story_of(definition: Definition) -> Hashable:
    """Formulas for one area do not compete, but thresholds and metrics do."""
    if definition.is_at_cut:
        return definition.area, definition.average, definition.threshold
    return definition.metric


def likelihoods(observed: Observed, hypotheses: Sequence[Hypothesis]) -> Floats:
    """A line for each hypothesis, and a column for each number."""
    ends = np.array([each.ends for each in hypotheses])
    slack = np.array([[each.entry.definition.slack] for each in hypotheses])
    truncated = np.array([[each.truncated] for each in hypotheses])
    return observed.likelihood(ends[..., 0], ends[..., 1], slack, truncated)


def _prior_of_pattern(fits: Bools) -> float:
    """That a story gives just these of the numbers."""
    total, misses = len(fits) + bool(fits.all()), max(int((~fits).sum()), 1)
    scattered = priors.SCATTERED / total / math.comb(total, misses)
    changes_once = np.count_nonzero(fits[1:] != fits[:-1]) == 1
    return max(scattered, priors.STRETCH / (2 * total)) if changes_once else scattered
