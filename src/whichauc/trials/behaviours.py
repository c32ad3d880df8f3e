"""What the code does, whether or not it has a name. Each statement rests on runs, not on a hypothesis."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whichauc.catalog import trial_rows
from whichauc.catalog.trial_rows import Rows
from whichauc.trials.bench import SLACK, Bench, Ran
from whichauc.trials.runner import Outcome


def depends_on(bench: Bench, what: str) -> bool:
    """Whether the value moved between trials that differ in `order`, in `scale` or in `nothing`."""
    tagged = [(ran.trial, ran.outcome) for ran in bench.counted if ran.trial and ran.trial.tag]
    return any(
        bench.differ(outcome for trial, outcome in tagged if trial.tag == tag and trial.varies in ("", what))
        for tag in {trial.tag for trial, _ in tagged}
    )


def _does(outcome: Outcome) -> str:
    return outcome.problem or ("gives no value" if outcome.value is None else f"gives {outcome.value:.6g}")


def on_ordinary_rows(ran: Ran, expected: float) -> str:
    return f"On {len(ran.rows):,} ordinary rows, whose area is {expected:.3f}, it {_does(ran.outcome)}."


def failures(bench: Bench) -> Iterator[str]:
    if failed := [ran for ran in bench.counted if ran.outcome.value is None]:
        others = f" It gives no number on {len(failed)} trials in all." * (len(failed) > 1)
        yield f"On a trial of {len(failed[0].rows):,} rows it {_does(failed[0].outcome)}.{others}"
    if hung := [ran for ran in failed[1:] if ran.outcome.hung]:
        yield f"On a trial of {len(hung[0].rows):,} rows it {hung[0].outcome.problem}."
    if slow := [ran for ran in bench.excused if ran.outcome.hung]:
        yield f"It is slow on large data: an extra trial of {len(slow[0].rows):,} rows was given up."
    if refused := [ran for ran in bench.excused if not ran.rows.in_range]:
        yield f"It refuses scores outside 0 to 1: it {refused[0].outcome.problem}."


def dependences(bench: Bench) -> Iterator[str]:
    if depends_on(bench, "nothing"):
        yield "It gives another value each time it is run on the same rows."
    else:
        if depends_on(bench, "order"):
            yield "The result depends on row order."
        if depends_on(bench, "scale"):
            yield "The result changes with the scores' scale, even when their ranking stays the same."
    numbers = [number for ran in bench.counted if (number := bench.reading.number(ran.outcome)) is not None]
    if max(numbers, default=0) > 1 + SLACK:
        yield f"It exceeds 1, which no area does: it gave {max(numbers):.6g}."
    if min(numbers, default=0) < -SLACK:
        yield f"It falls below 0, which no area does: it gave {min(numbers):.6g}."


def only_when_large(bench: Bench, failed: list[Ran]) -> Iterator[str]:
    least = min(len(ran.rows) for ran in failed)
    if least > 1000 and all(ran.outcome.value is not None for ran in failed):
        most = max(len(ran.rows) for ran in bench.counted if len(ran.rows) < least)
        yield f"Size matters: it passes trials of up to {most:,} rows, and fails at {least:,}."


def ignored_rows(bench: Bench, limit: int) -> Iterator[str]:
    """Said only if the rows within the limit matter, and the worst rows beyond it change nothing."""
    size = limit + min(max(2 * limit, 300), 100_000)
    distinct, within = np.linspace(0.99, 0.01, size), np.arange(size) < limit
    labels = np.random.default_rng(0).random(size) < distinct
    rows = Rows.of(labels, distinct.round(2) if size > 3000 else distinct)
    whole, inverted = bench.run(rows), bench.run(replace(rows, labels=1.0 * (labels != within)))
    spoilt = Rows.of(labels & within, np.where(within, rows.scores, 0.995))
    if bench.same(whole, bench.run(spoilt)) and not bench.same(whole, inverted):
        yield f"It ignores rows past the first {limit:,}."
        return
    whole, *others = (bench.run(each.take(slice(None, None, -1))) for each in (rows, spoilt, inverted.rows))
    if bench.same(whole, others[0]) and not bench.same(whole, others[1]):
        yield f"It ignores all but the last {limit:,} rows."
        return
    # The worst and the best that the rows further down could be ranked.
    orders = (np.append(labels[within], np.sort(labels[~within])[::step]) for step in (1, -1))
    if bench.same(*(bench.run(Rows.of(order, distinct)) for order in orders)) and not bench.same(
        whole, others[1]
    ):
        yield f"It ignores the ranking past the top {limit:,} rows by score."


def edge_cases(bench: Bench) -> Iterator[str]:
    for label, lacking in enumerate(("positives, where the area is undefined,", "negatives")):
        if not bench.gave_up:
            outcome = bench.run(trial_rows.one_class(label)).outcome
            if label == 0 or abs((bench.reading.number(outcome) or 0) - 1) > SLACK:
                yield f"Without {lacking} it {_does(outcome)}."


def missing_labels(bench: Bench, ran: Ran) -> tuple[str, str | None]:
    """The treatment of rows without a label, and what there is to say about it."""
    gaps = np.isnan(ran.rows.labels)
    if ran.outcome.value is None:
        return "refused", f"With missing labels it {_does(ran.outcome)}."
    if bench.same(ran, bench.counted[0]):
        return "left out", None
    for label, name in enumerate(("negatives", "positives")):
        if bench.same(ran, bench.run(replace(ran.rows, labels=np.where(gaps, label, ran.rows.labels)))):
            return name, f"It counts rows with a missing (NULL) label as {name}."
    return "other", "Rows with a missing (NULL) label change the result."


def missing_scores(bench: Bench) -> tuple[str, str | None]:
    """The treatment of rows without a score, and what there is to say about it."""
    ran = bench.run(trial_rows.with_missing("scores"))
    if ran.outcome.value is None or bench.same(ran, bench.counted[0]):
        return "left out", None
    for score, place in ((0.999, "first"), (0.001, "last")):
        if bench.same(ran, bench.run(replace(ran.rows, scores=np.nan_to_num(ran.rows.scores, nan=score)))):
            return place, f"It ranks rows with a missing (NULL) score {place}."
    return "other", "Rows with a missing (NULL) score change the result."


def manners(bench: Bench) -> Iterator[str]:
    reading = bench.reading
    if reading.scale != 1:
        yield "It gives a percentage."
    if reading.decimals <= 5:
        yield f"It rounds its result to {reading.decimals} decimals, so smaller differences cannot be seen."
    if bench.noisy:
        yield "It prints other text too, which was ignored."
