"""What differing rows have in common, and how scores changed."""

import numpy as np
import pandas as pd
import pytest
from diff_samples import four_differences, orders, steps, where
from scipy.special import expit, logit
from scipy.stats import hypergeom

from whichauc.model.config import DataOptions
from whichauc.predictions.load import load
from whichauc.predictions.request import Request
from whichauc.reconcile.chance import Draws

FIRST = orders().assign(coupon=lambda f: f["amount"].where(f.index % 9 > 0))
SCORES, EAST = FIRST["score"], FIRST["shop"] == "east"
RANDOM = np.random.default_rng(5)


def test_four_patterns_at_once():
    found = steps(FIRST, four_differences(FIRST))
    assert {kind: step.pattern for kind, step in found.items()} == {
        "only_first": "all with score above 0.6",
        "labels": "positives became negatives, all in the last 6 days (by day)",
        "scores": 'all with shop "east": multiplied by 0.3',
        "duplicates": None,
    }


@pytest.mark.parametrize(
    ("rows", "pattern"),
    [
        (FIRST["shop"].isin(["east", "west"]), 'all with shop "east" or "west"'),
        (FIRST["shop"] != "east", 'all without shop "east"'),
        (FIRST["coupon"].isna(), "all where coupon is missing"),
        (FIRST["label"] == 0, "all where label is 0"),
        (FIRST["day"] == "2026-05-09", "all on 9 May 2026 (by day)"),
        (
            FIRST["day"].between("2026-05-09", "2026-05-12"),
            "all in the days from 9 May 2026 to 12 May 2026 (by day)",
        ),
        (EAST & (FIRST["amount"] < 40), 'all with shop "east" and with amount below 40'),
    ],
)
def test_half_of_a_rules_rows_are_enough_to_name_it(rows, pattern):
    missing = rows & (FIRST.index % 2 == 0)
    step = steps(FIRST, FIRST[~missing])["only_first"]
    assert step.pattern == pattern
    assert (step.patterns[0].rows, step.patterns[0].among) == (missing.sum(), rows.sum())
    assert load(FIRST, Request(DataOptions())).select(step.patterns[0].rule).rows == rows.sum()


def test_days_begin_in_the_zone_that_is_named():
    first = FIRST.assign(day=FIRST["day"].dt.tz_localize("UTC") + pd.to_timedelta(FIRST.index % 24, "h"))
    second = first[first["day"].dt.tz_convert("Asia/Tokyo").dt.day != 9]
    assert steps(first, second, timezone="Asia/Tokyo")["only_first"].pattern == "all on 9 May 2026 (by day)"


def test_two_causes_of_one_kind_each_get_their_share():
    late = FIRST["day"] >= "2026-05-27"
    first, second = steps(FIRST, FIRST[~(EAST | late)])["only_first"].patterns
    assert (first.description, first.coverage) == (
        'the rows with shop "east"',
        EAST.sum() / (EAST | late).sum(),
    )
    assert (second.description, second.rows) == ("the last 4 days (by day)", (late & ~EAST).sum())


def test_a_column_that_only_the_second_file_has():
    canary = FIRST.index % 11 == 0
    second = where(FIRST, canary, score=SCORES / 2).assign(score_source=np.where(canary, "canary", "main"))
    (pattern,) = steps(FIRST, second)["scores"].changes[0].patterns
    assert (pattern.side, pattern.description) == ("second", 'the rows with score_source "canary"')


def test_a_file_that_was_cut_short():
    assert steps(FIRST, FIRST[:2500])["only_first"].pattern == "all in the last 500 rows"


@pytest.mark.parametrize("seed", range(8))
def test_random_rows_have_no_pattern_even_beside_one(seed):
    """Positives score high, and the missing shops make every other row seem to favour the rest."""
    draw = np.random.default_rng(seed).random(len(FIRST))
    is_new = draw < 0.1
    second = FIRST[is_new | FIRST["shop"].isin(["east", "west"])]
    flipped = pd.Series(draw)[second.index] > np.where(second["label"], 0.7, 1 - 0.03 * (seed % 2))
    second = where(second, flipped, label=1 - second["label"])
    found = steps(FIRST[~is_new], pd.concat([second, second.sample(100, random_state=seed)]))
    assert [kind for kind, step in found.items() if step.pattern] == ["only_first"]


@pytest.mark.parametrize(
    ("rows", "hits", "selected"), [(40, 20, 20), (60, 25, 30), (1000, 8, 100), (300, 250, 270)]
)
def test_the_bound_is_never_below_the_exact_chance(rows, hits, selected):
    draws = Draws.of(np.arange(rows) < hits, np.zeros(rows, dtype=int), None, np.ones(rows), 1.0)
    held = np.arange(max(0, hits + selected - rows), min(hits, selected) + 1)
    bound = np.exp(-draws.evidence(np.array([held / hits, np.full(len(held), selected / rows)])))
    assert (bound >= hypergeom.sf(held - 1, rows, hits, selected)).all()
    assert bound[-1] < 1e-6


@pytest.mark.parametrize(
    ("scores", "pattern"),
    [
        (SCORES.round(3), "all rows: rounded to 3 decimals"),
        (np.floor(SCORES * 100) / 100, "all rows: truncated to 2 decimals"),
        (SCORES.map("{:.3g}".format), "all rows: rounded to 3 significant digits"),
        (SCORES.astype("float32"), "all rows: stored at lower precision (float32)"),
        (SCORES.astype("float32").astype(str), "all rows: stored at lower precision (float32)"),
        (SCORES.astype("float16").astype(float), "all rows: stored at lower precision (float16)"),
        (logit(SCORES), "all rows: turned from probabilities into logits, a monotone transform"),
        ((100 * SCORES).round(2), "all rows: multiplied by 100"),
        (expit(2 * logit(SCORES) + 1), "all rows: a monotone transform, which keeps their order"),
        (1 - SCORES, "all rows: reversed"),
        (SCORES.mask(EAST, 0.5), 'all with shop "east": set to 0.5, like a filled-in default'),
        (SCORES.mask(EAST, 0.0), 'all with shop "east": set to 0, like a filled-in default'),
        (SCORES.clip(upper=0.4), "all with score above 0.4: clipped at 0.4"),
        (SCORES.mask(EAST, SCORES + 0.05), 'all with shop "east": raised by 0.05'),
        (np.roll(SCORES, 1), "all rows: shifted by 1 row against their keys"),
        (np.roll(SCORES, -256), "all rows: shifted by 256 rows against their keys"),
        (RANDOM.permutation(SCORES), "all rows: shuffled"),
        (expit(logit(SCORES) + RANDOM.normal(0, 0.5, len(FIRST))), "all rows: no formula links them"),
        (SCORES * RANDOM.normal(1, 1e-7, len(FIRST)), "all rows: moved slightly"),
    ],
)
def test_how_the_scores_changed(scores, pattern):
    second = FIRST.assign(score=scores).sample(frac=0.97, random_state=0)
    assert steps(FIRST, second)["scores"].pattern.startswith(pattern)


def test_a_change_beneath_rounding_is_found_as_well():
    step = steps(FIRST, FIRST.assign(score=SCORES.mask(EAST, 0.3 * SCORES).round(5)))["scores"]
    assert (
        step.pattern
        == f'all rows: rounded to 5 decimals; {EAST.sum()} rows, all with shop "east": multiplied by 0.3'
    )


def test_the_first_file_may_be_the_altered_one():
    (change,) = steps(FIRST.round({"score": 2}), FIRST)["scores"].changes
    assert (change.how, change.side) == ("rounded", "first")


@pytest.mark.parametrize(
    "coarsen", [lambda s: s.round(2), lambda s: np.select([s > 0.3, s > 0.1], [0.5, 0.2], 0.03)]
)
def test_coarse_scores_of_another_model_get_no_formula(coarsen):
    other = expit(logit(SCORES) + RANDOM.normal(0, 1, len(FIRST)))
    step = steps(FIRST.assign(score=coarsen(SCORES)), FIRST.assign(score=coarsen(other)))["scores"]
    assert {change.how for change in step.changes} <= {"other_model", "irregular"}


def test_scores_where_lower_is_positive_are_described_as_the_files_have_them():
    first = FIRST.assign(score=1 - SCORES)
    step = steps(first, where(first, EAST, score=0.5), lower_is_positive=True)["scores"]
    assert step.pattern.startswith('all with shop "east": set to 0.5')
