"""The search's quick counts and values, held to the rows that each rule really selects."""

import numpy as np
import pandas as pd
import pytest
from search_support import STEP, TRAPEZOID, loaded, orders, step, trapezoid

from whichauc.explain.rows.search import blocks_for, measurers
from whichauc.model.claim import Claim

ROWS = orders(900)
TIMES = ["created_at", "labelled_at"]
FILES = {
    "as written": (ROWS, {}),
    "with --timezone": (ROWS, {"timezone": "America/New_York"}),
    "in a zone": (
        ROWS.assign(**{c: ROWS[c].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin") for c in TIMES}),
        {},
    ),
    "whole days": (ROWS.assign(**{name: ROWS[name].dt.date for name in TIMES}), {"lower_is_positive": True}),
}
CLAIMS = {
    "one number": [{}],
    "one segment": [{"where": "surface!=web"}],
    "daily": [{"at": f"2026-03-{day:02}"} for day in (7, 8, 29)],
    "weekly, with offsets": [{"at": f"2026-03-{day}T00:00+0{1 + (day > 29)}:00"} for day in (16, 23, 30)],
}


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize("file", FILES)
def test_random_rules_of_every_family(file, claim):
    dataset, options = loaded(FILES[file][0], **FILES[file][1])
    numbers = [{"value": "0.5", **number} for number in CLAIMS[claim]]
    (trial,) = measurers(dataset, Claim(name="dashboard", numbers=numbers), options)
    (question,) = trial.measurements([STEP, TRAPEZOID])
    blocks, generator = blocks_for(trial), np.random.default_rng(len(file + claim))
    assert (
        0.9 < sum(block.scale * np.prod([own.sum() for own in block.weights]) for block in blocks) < 1 + 1e-9
    )
    for family in dict.fromkeys(block.family for block in blocks):
        own = [block for block in blocks if block.family == family]
        for block in generator.choice(own, 2):
            members = [
                generator.choice(len(part.shares), p=part.shares / part.shares.sum()) for part in block.parts
            ]
            rules = block.of(np.array([members]))
            by_step, by_trapezoid = trial.fits(rules, question)
            for index, data in enumerate(trial.selected(by_step.rule, range(trial.size))):
                rows = pd.DataFrame({"label": data.labels, "score": data.scores} if data else {"label": []})
                assert (by_step.counts[index], by_step.positives[index]) == (len(rows), rows.label.sum()), (
                    by_step.rule
                )
                truth = (step(rows), trapezoid(rows)) if rows.label.any() else (np.nan, np.nan)
                assert (by_step.values[index], by_trapezoid.values[index]) == pytest.approx(
                    truth, abs=1e-12, nan_ok=True
                )
            if claim == "one number" and (counts := rules.counts(None)) is not None:
                assert tuple(counts) == by_step.counts
