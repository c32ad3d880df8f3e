"""The search for one number, or for one rule that gives the numbers of several segments."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from whichauc.compute.arrays import Floats
from whichauc.compute.threads import in_threads
from whichauc.explain.observed import within
from whichauc.explain.rows.candidates import Block, Candidates, affordable, chosen
from whichauc.explain.rows.frames import Measurement
from whichauc.explain.rows.measurer import Measurer, RowFit, RuleFits

# Rules with at least the first share are always tried, and those under the second never in combinations.
_USUAL, _RAREST = 1e-4, 3e-9
# The same where no table of counts can rule most of them out, and where each must be applied in full.
_RAREST_UNCOUNTED, _RAREST_APPLIED = 5e-7, 5e-6
_NEAR = 8


def search_numbers(
    measurer: Measurer, blocks: Sequence[Block], measurements: Sequence[Measurement]
) -> RuleFits:
    observed, outcome = measurer.observed, RuleFits()
    is_counted = observed.shows("rows") | observed.shows("positives")
    order = np.lexsort((np.isnan(observed.value), ~is_counted, ~observed.shows("rows")))
    luck = min(_luck(measurer, measurer.plain_values(measurements[0].definitions[0])), _USUAL)
    groups = []
    for index, block in enumerate(blocks):
        measurer.progress("Counting rows", index / len(blocks))
        if block.highest >= (floor := _floor(block, luck, bool(is_counted.any()))):
            rules = block.above(floor)
            outcome.tried += len(rules)
            groups.append(_with_right_count(measurer, rules, int(order[0])))
    groups = [group for group in groups if len(group)]
    for measurement in measurements:
        tried = list(
            _paid_for(measurer, groups, int(order[0]), measurement, measurer.budget / len(measurements))
        )
        left_out = sum(map(len, groups)) - sum(map(len, tried))
        outcome.left_out = max(outcome.left_out, left_out)
        fitting = partial(_fitting, measurer, order.tolist(), measurement)
        progress = partial(measurer.progress, "Trying other rows")
        outcome.found += chain(*in_threads(fitting, tried, measurer.space.data.suits_threads, progress))
    outcome.tried -= outcome.left_out
    if observed.shows("rows").any():
        outcome.counted = _with_counts_only(measurer, groups, measurements[0])
    return outcome


def _luck(measurer: Measurer, plain: Floats) -> float:
    """Well under the likelihood of all these figures for rows that we do not have.

    A rule with a smaller share could not be told from such rows, even if it fitted. They may have moved a
    number by any amount, so the likelihood falls with its distance from the `plain` value.
    """
    observed, rows = measurer.observed, measurer.space.data.rows
    distance = np.fmin(np.abs(observed.value - plain), 0.1) + 0.3 / rows**0.5
    chances = [np.where(observed.unit > 0, 0.1 * observed.unit / distance, 1)]
    chances += [(np.diff(each)[:, 0] + 1) / rows for each in (observed.rows, observed.positives)]
    chances.append(np.diff(observed.prevalence)[:, 0] * 10)
    return float(np.prod(np.minimum(chances, 1)))


def _floor(block: Block, luck: float, is_counted: bool) -> float:
    """The least share that makes one of its rules worth trying."""
    if block.is_applied:
        return max(luck, _RAREST_APPLIED)
    if is_counted and block.is_tabled:
        return max(luck, _RAREST) if len(block.parts) > 1 else 0.0
    return max(luck, _RAREST_UNCOUNTED if len(block.parts) > 1 else _RAREST)


def _with_right_count(measurer: Measurer, rules: Candidates, number: int) -> Candidates:
    """Less those that a table of counts rules out."""
    observed, frame, data = measurer.observed, measurer.frames[measurer.frame_of[number]], measurer.space.data
    by_rows = bool(observed.shows("rows")[number])
    changes_labels = any(part.affects != "rows" for part in rules.block.parts)
    if not by_rows and (not observed.shows("positives")[number] or changes_labels):
        return rules

    def mass() -> Floats | None:
        if by_rows and frame.rows is None:
            return data.mass(False)
        each = 1 if by_rows else data.labels.reshape(len(data.labels), -1).sum(axis=1)
        return np.asarray(
            frame.mask(len(data.labels)) * each * (1 if data.counts is None else data.counts), float
        )

    counts = rules.counts(frame.data.remember(("counted", by_rows), mass))
    allowed = observed.rows if by_rows else observed.positives
    return rules if counts is None else rules.take(within(allowed[number], counts))


def _paid_for(
    measurer: Measurer, groups: Sequence[Candidates], number: int, measurement: Measurement, budget: float
) -> Iterator[Candidates]:
    # Applied rules are slow, and have a budget of their own so that the quick ones cannot crowd them out.
    for is_applied, part, least in ((False, 0.75, 60), (True, 0.25, 6)):
        own = [group for group in groups if group.block.is_applied == is_applied]
        costs = [measurer.costs(group, number, measurement) for group in own]
        kept = affordable(own, [group.shares for group in own], costs, part * budget, least)
        yield from chosen(own, kept)


def _fitting(
    measurer: Measurer, order: Sequence[int], measurement: Measurement, rules: Candidates
) -> list[RowFit]:
    for number in order:
        rules = rules.take(measurer.measure(rules, np.full(len(rules), number), measurement).fits_some())
        if not len(rules):
            return []
    return [fit for fit in measurer.fits(rules, measurement) if all(fit.fits)]


def _with_counts_only(
    measurer: Measurer, groups: Sequence[Candidates], measurement: Measurement
) -> list[RowFit]:
    """The likeliest rules that give every row count. Late labels leave any count as it is."""
    numbers, counted = np.flatnonzero(measurer.observed.shows("rows")), []
    for rules in _likeliest([each for each in groups if "labels" not in each.block.family], 10 * _NEAR):
        if not rules.block.is_applied or len(rules.block.parts) == 1:
            rows = measurer.measure_on(rules, numbers, measurement).rows
            counted.append(rules.take(np.asarray(within(measurer.observed.rows[numbers], rows).all(axis=1))))
    return [fit for rules in _likeliest(counted, _NEAR) for fit in measurer.fits(rules, measurement)]


def _likeliest(groups: Sequence[Candidates], most: int) -> list[Candidates]:
    shares = [group.shares for group in groups]
    return chosen(groups, affordable(groups, shares, shares, 0, most))
