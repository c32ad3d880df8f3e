"""What the code does, whether or not it has a name. Each statement rests on runs, not on a hypothesis."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whichauc.catalog import trial_rows
from whichauc.catalog.trial_rows import Rows
from whichauc.trials.harness import SLACK, Harness, Ran
from whichauc.trials.runner import Outcome


def depends_on(harness: Harness, what: str) -> bool:
    """Whether the value moved between trials that differ in `order`, in `scale` or in `nothing`."""
    tagged = [(ran.trial, ran.outcome) for ran in harness.counted if ran.trial and ran.trial.tag]
    return any(
        harness.differ(
            outcome for trial, outcome in tagged if trial.tag == tag and trial.varies in ("", what)
        )
        for tag in {trial.tag for trial, _ in tagged}
    )


def _does(outcome: Outcome) -> str:
    return outcome.problem or ("gives no value" if outcome.value is None else f"gives {outcome.value:.6g}")


def on_ordinary_rows(ran: Ran, expected: float) -> str:
    return f"On {len(ran.rows):,} ordinary rows, whose area is {expected:.3f}, it {_does(ran.outcome)}."


def failures(harness: Harness) -> Iterator[str]:
    if failed := [ran for ran in harness.counted if ran.outcome.value is None]:
        others = f" It gives no number on {len(failed)} trials in all." if len(failed) > 1 else ""
        yield f"On a trial of {len(failed[0].rows):,} rows it {_does(failed[0].outcome)}.{others}"
    if hung := [ran for ran in failed[1:] if ran.outcome.hung]:
        yield f"On a trial of {len(hung[0].rows):,} rows it {hung[0].outcome.problem}."
    if slow := [ran for ran in harness.excused if ran.outcome.hung]:
        yield f"It is slow on large data: an extra trial of {len(slow[0].rows):,} rows was given up."
    if refused := [ran for ran in harness.excused if not ran.rows.in_range]:
        yield f"It refuses scores outside 0 to 1: it {refused[0].outcome.problem}."


def dependences(harness: Harness) -> Iterator[str]:
    if depends_on(harness, "nothing"):
        yield "It gives another value each time it is run on the same rows."
    else:
        if depends_on(harness, "order"):
            yield "The result depends on row order."
        if depends_on(harness, "scale"):
            yield "The result changes with the scores' scale, even when their ranking stays the same."
    numbers = [
        number for ran in harness.counted if (number := harness.display.number(ran.outcome)) is not None
    ]
    if max(numbers, default=0) > 1 + SLACK:
        yield f"It exceeds 1, which no area does: it gave {max(numbers):.6g}."
    if min(numbers, default=0) < -SLACK:
        yield f"It falls below 0, which no area does: it gave {min(numbers):.6g}."


def only_when_large(harness: Harness, failed: list[Ran]) -> Iterator[str]:
    least = min(len(ran.rows) for ran in failed)
    if least > 1000 and all(ran.outcome.value is not None for ran in failed):
        most = max(len(ran.rows) for ran in harness.counted if len(ran.rows) < least)
        yield f"Size matters: it passes trials of up to {most:,} rows, and fails at {least:,}."


def ignored_rows(harness: Harness, limit: int) -> Iterator[str]:
    """Said only if the rows within the limit matter, and the worst rows beyond it change nothing."""
    size = limit + min(max(2 * limit, 300), 100_000)
    distinct, within = np.linspace(0.99, 0.01, size), np.arange(size) < limit
    labels = np.random.default_rng(0).random(size) < distinct
    rows = Rows.of(labels, distinct.round(2) if size > 3000 else distinct)
    whole, inverted = harness.run(rows), harness.run(replace(rows, labels=1.0 * (labels != within)))
    spoilt = Rows.of(labels & within, np.where(within, rows.scores, 0.995))
    if harness.same(whole, harness.run(spoilt)) and not harness.same(whole, inverted):
        yield f"It ignores rows past the first {limit:,}."
        return
    whole, *others = (harness.run(each.take(slice(None, None, -1))) for each in (rows, spoilt, inverted.rows))
    if harness.same(whole, others[0]) and not harness.same(whole, others[1]):
        yield f"It ignores all but the last {limit:,} rows."
        return
    # The worst and the best that the rows further down could be ranked.
    orders = (np.append(labels[within], np.sort(labels[~within])[::step]) for step in (1, -1))
    if harness.same(*(harness.run(Rows.of(order, distinct)) for order in orders)) and not harness.same(
        whole, others[1]
    ):
        yield f"It ignores the ranking past the top {limit:,} rows by score."


def edge_cases(harness: Harness) -> Iterator[str]:
    for label, lacking in enumerate(("positives, where the area is undefined,", "negatives")):
        if not harness.gave_up:
            outcome = harness.run(trial_rows.one_class(label)).outcome
            if label == 0 or abs((harness.display.number(outcome) or 0) - 1) > SLACK:
                yield f"Without {lacking} it {_does(outcome)}."


def missing_labels(harness: Harness, ran: Ran) -> tuple[str, str | None]:
    """The treatment of rows without a label, and what there is to say about it."""
    gaps = np.isnan(ran.rows.labels)
    if ran.outcome.value is None:
        return "refused", f"With missing labels it {_does(ran.outcome)}."
    if harness.same(ran, harness.counted[0]):
        return "left out", None
    for label, name in enumerate(("negatives", "positives")):
        if harness.same(ran, harness.run(replace(ran.rows, labels=np.where(gaps, label, ran.rows.labels)))):
            return name, f"It counts rows with a missing (NULL) label as {name}."
    return "other", "Rows with a missing (NULL) label change the result."


def missing_scores(harness: Harness) -> tuple[str, str | None]:
    """The treatment of rows without a score, and what there is to say about it."""
    ran = harness.run(trial_rows.with_missing("scores"))
    if ran.outcome.value is None or harness.same(ran, harness.counted[0]):
        return "left out", None
    for score, place in ((0.999, "first"), (0.001, "last")):
        if harness.same(
            ran, harness.run(replace(ran.rows, scores=np.nan_to_num(ran.rows.scores, nan=score)))
        ):
            return place, f"It ranks rows with a missing (NULL) score {place}."
    return "other", "Rows with a missing (NULL) score change the result."


def manners(harness: Harness) -> Iterator[str]:
    display = harness.display
    if display.scale != 1:
        yield "It gives a percentage."
    if display.decimals <= 5:
        yield f"It rounds its result to {display.decimals} decimals, so smaller differences cannot be seen."
    if harness.noisy:
        yield "It prints other text too, which was ignored."
