"""The search for one number, or for one rule that gives the numbers of several segments."""

from collections.abc import Iterator, Sequence

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.explain.rows.candidates import Block, Candidates, affordable, chosen
from whichauc.explain.rows.frames import RuleQuestion
from whichauc.explain.rows.targets import within
from whichauc.explain.rows.trial import Outcome, RowFit, Trial

# Rules with at least the first share are always tried, and those under the second never in combinations.
_USUAL, _RAREST = 1e-4, 3e-9
# The same where no table of counts can rule most of them out, and where each must be applied in full.
_RAREST_UNCOUNTED, _RAREST_APPLIED = 5e-7, 5e-6
_NEAR = 8


def search_numbers(trial: Trial, blocks: Sequence[Block], questions: Sequence[RuleQuestion]) -> Outcome:
    targets, outcome = trial.targets, Outcome()
    is_counted = targets.shows("rows") | targets.shows("positives")
    order = np.lexsort((np.isnan(targets.values), ~is_counted, ~targets.shows("rows")))
    luck = min(targets.luck(trial.plain_values(questions[0].definitions[0]), trial.scene.data.rows), _USUAL)
    groups = []
    for index, block in enumerate(blocks):
        trial.progress("Counting rows", index / len(blocks))
        if block.highest >= (floor := _floor(block, luck, bool(is_counted.any()))):
            rules = block.above(floor)
            outcome.tried += len(rules)
            groups.append(_with_right_count(trial, rules, int(order[0])))
    groups = [group for group in groups if len(group)]
    for question in questions:
        tried = list(_paid_for(trial, groups, int(order[0]), question, trial.budget / len(questions)))
        left_out = sum(map(len, groups)) - sum(map(len, tried))
        outcome.left_out = max(outcome.left_out, left_out)
        for index, rules in enumerate(tried):
            trial.progress("Trying other rows", index / len(tried))
            outcome.found += _fitting(trial, rules, order.tolist(), question)
    outcome.tried -= outcome.left_out
    if targets.shows("rows").any():
        outcome.near = _with_counts_only(trial, groups, questions[0])
    return outcome


def _floor(block: Block, luck: float, is_counted: bool) -> float:
    """The least share that makes one of its rules worth trying."""
    if block.is_applied:
        return max(luck, _RAREST_APPLIED)
    if is_counted and block.is_tabled:
        return max(luck, _RAREST) if len(block.parts) > 1 else 0.0
    return max(luck, _RAREST_UNCOUNTED if len(block.parts) > 1 else _RAREST)


def _with_right_count(trial: Trial, rules: Candidates, number: int) -> Candidates:
    """Less those that a table of counts rules out."""
    targets, frame, data = trial.targets, trial.frames[trial.frame_of[number]], trial.scene.data
    by_rows = bool(targets.shows("rows")[number])
    changes_labels = any(part.affects != "rows" for part in rules.block.parts)
    if not by_rows and (not targets.shows("positives")[number] or changes_labels):
        return rules

    def mass() -> Floats | None:
        if by_rows and frame.rows is None:
            return data.mass(False)
        each = 1 if by_rows else data.labels.reshape(len(data.labels), -1).sum(axis=1)
        return np.asarray(
            frame.mask(len(data.labels)) * each * (1 if data.counts is None else data.counts), float
        )

    counts = rules.counts(frame.data.remember(("counted", by_rows), mass))
    allowed = targets.rows if by_rows else targets.positives
    return rules if counts is None else rules.take(within(allowed[number], counts))


def _paid_for(
    trial: Trial, groups: Sequence[Candidates], number: int, question: RuleQuestion, budget: float
) -> Iterator[Candidates]:
    # Applied rules are slow, and have a budget of their own so that the quick ones cannot crowd them out.
    for is_applied, part, least in ((False, 0.75, 60), (True, 0.25, 6)):
        own = [group for group in groups if group.block.is_applied == is_applied]
        costs = [trial.costs(group, number, question) for group in own]
        kept = affordable(own, [group.shares for group in own], costs, part * budget, least)
        yield from chosen(own, kept)


def _fitting(trial: Trial, rules: Candidates, order: Sequence[int], question: RuleQuestion) -> list[RowFit]:
    for number in order:
        rules = rules.take(trial.measure(rules, np.full(len(rules), number), question).fits_some())
        if not len(rules):
            return []
    return [fit for fit in trial.fits(rules, question) if all(fit.fits)]


def _with_counts_only(trial: Trial, groups: Sequence[Candidates], question: RuleQuestion) -> list[RowFit]:
    """The likeliest rules that give every row count. Late labels leave any count as it is."""
    numbers, counted = np.flatnonzero(trial.targets.shows("rows")), []
    for rules in _likeliest([each for each in groups if "labels" not in each.block.family], 10 * _NEAR):
        if not rules.block.is_applied or len(rules.block.parts) == 1:
            rows = trial.measure_on(rules, numbers, question).rows
            counted.append(rules.take(np.asarray(within(trial.targets.rows[numbers], rows).all(axis=1))))
    return [fit for rules in _likeliest(counted, _NEAR) for fit in trial.fits(rules, question)]


def _likeliest(groups: Sequence[Candidates], most: int) -> list[Candidates]:
    shares = [group.shares for group in groups]
    return chosen(groups, affordable(groups, shares, shares, 0, most))
