"""Models compared within segments, and the rule no_worse_in."""

import numpy as np
import pandas as pd
import pytest
from junitparser import Failure, JUnitXml, Skipped
from scipy import stats
from sklearn.metrics import average_precision_score as step
from support import ROOT, run, trapezoid

import whichauc
from whichauc.review.compare import student

FIXTURE = ROOT / "fixtures/release-review"
MODELS = ["old", "new"]


def table(seed=0, **segments):
    """Each segment is (positives, the candidate's separation). The champion's is 1.5."""
    generator, frames = np.random.default_rng(seed), []
    for name, (positives, apart) in segments.items():
        labels = np.arange(5 * positives) < positives
        shared, old, new = generator.normal(size=(3, len(labels)))
        scores = {"old": 1.5 * labels + shared + old / 3, "new": apart * labels + shared + new / 3}
        frames.append(pd.DataFrame({"label": labels.astype(int), "shop": name, **scores}))
    return pd.concat(frames, ignore_index=True)


def compare(frame, by="shop", **options):
    return whichauc.compare(frame, MODELS, by=by, cross_check=False, **options)


def review(frame, expect=None, **rules):
    rules = {"no_worse_in": ["shop"], **rules}
    return whichauc.audit(frame, models=MODELS, expect=expect, rules=rules, resamples=400, cross_check=False)


def verdicts(result):
    return [(segment.name, segment.differences[0].verdict) for segment in result.segments]


def test_segments_have_scikit_learns_values_and_come_worst_first():
    frame = table(a=(80, 2.3), b=(5, 0), c=(80, 0.5), d=(80, 1.5)).assign(w=lambda rows: rows.index % 3 + 1)
    result = compare(frame, weight="w")
    assert verdicts(result) == [("c", "worse"), ("d", "cannot_tell"), ("a", "better"), ("b", "undecided")]
    for segment in result.segments:
        rows = frame[frame.shop == segment.name]
        expected = {name: step(rows.label, rows[name], sample_weight=rows.w) for name in MODELS}
        assert (segment.values, segment.rows) == (pytest.approx(expected), len(rows))


def test_the_interval_is_a_resampling_loops_widened_for_all_segments():
    frame, generator = table(**dict.fromkeys("abcdefghij", (60, 1.5))), np.random.default_rng(1)
    y, old, new = frame[frame.shop == "a"][["label", *MODELS]].to_numpy().T
    picks = (np.append(generator.integers(60, size=60), generator.integers(60, 300, 240)) for _ in range(300))
    error = np.std([step(y[rows], new[rows]) - step(y[rows], old[rows]) for rows in picks])
    (found,) = next(segment for segment in compare(frame).segments if segment.name == "a").differences
    assert (found.high - found.low) / 2 == pytest.approx(stats.t.isf(0.04 / 10, 59) * error, rel=0.13)


@pytest.mark.parametrize(("risk", "freedom"), [(0.025, 5), (0.002, 19), (4e-5, 19), (0.04, 500)])
def test_students_quantile(risk, freedom):
    assert student(risk, freedom) == pytest.approx(stats.t.isf(risk, freedom), rel=0.005)


def test_a_loss_in_one_segment_fails_a_candidate_that_wins_overall(tmp_path):
    outputs = ["--junit", tmp_path / "r.xml", "--markdown", tmp_path / "r.md", "--html", tmp_path / "r.html"]
    ran = run("audit", FIXTURE / "segments.toml", *outputs)
    (suite,) = JUnitXml.fromfile(str(tmp_path / "r.xml"))
    told = {type(outcome): case.name for case in suite for outcome in case.result}
    assert ran.code == 1 and "business" in told[Failure] and "trial" in told[Skipped]
    for text in (ran.out, (tmp_path / "r.md").read_text(), (tmp_path / "r.html").read_text()):
        assert "plan=business" in text and "plan=yearly" in text


def test_a_small_segment_is_undecided_until_it_is_accepted_by_name():
    frame = table(a=(60, 1.6), b=(19, 1.6))
    result = review(frame)
    assert [(check.segment, check.passed, check.undecided) for check in result.checks] == [
        ("a", True, False),
        ("b", False, True),
    ]
    assert result.exit_code == 3 and review(frame, accept_undecided=["shop=b"]).exit_code == 0
    assert review(table(a=(60, 0.2), b=(60, 1.5)), accept_undecided=["shop=a"]).exit_code == 1


def test_segments_of_one_class_and_empty_cells_are_listed():
    frame = table(a=(60, 1.5), b=(60, 1.5), c=(60, 1.5), d=(60, 0), e=(60, 1.5))
    frame.loc[frame.shop == "b", "label"], frame.loc[frame.shop == "c", "label"] = 1, 0
    frame = frame[(frame.shop != "e") | (frame.index % 300 < 63)]
    found = compare(frame.assign(shop=frame.shop.where(frame.shop != "d"))).segments
    assert (found[0].name, found[0].differences[0].verdict) == (None, "worse")
    assert {segment.name: segment.obstacle for segment in found if segment.obstacle} == {
        "b": "no_negatives",
        "c": "no_positives",
        "e": "few_negatives",
    }


def test_scores_that_collapse_fail_although_the_trapezoid_rewards_them():
    frame = table(a=(100, 1.5), b=(100, 1.5))
    frame.loc[frame.shop == "b", ["old", "new"]] = np.column_stack(
        [frame.old[500:] - 0.6 * frame.label[500:], np.zeros(500)]
    )
    rows = frame[500:]
    assert trapezoid(rows.label, rows.new) > trapezoid(rows.label, rows.old)
    result = review(frame, "trapezoid")
    assert (result.exit_code, result.checks[0].segment) == (1, "b") and result.checks[0].missed_by > 0.1


def test_winning_in_each_segment_and_losing_overall_is_pointed_out():
    frame = table(a=(200, 1.8), b=(200, 1.8))
    assert not compare(frame).reversals
    frame["new"] += 6 * (frame.shop == "b")
    result = compare(frame)
    assert {verdict for _, verdict in verdicts(result)} == {"better"}
    (reversal,) = result.reversals
    assert reversal.whole == pytest.approx(step(frame.label, frame.new) - step(frame.label, frame.old))
    assert reversal.whole < 0 < reversal.within and "comparable" in str(result)


def test_a_long_table_gives_what_the_wide_one_does(tmp_path):
    wide = table(a=(40, 1), b=(40, 2)).assign(day=np.arange(400) % 2, case=np.arange(400) // 2)
    long = wide.melt(["day", "case", "label", "shop"], MODELS, "version", "score")
    long.to_csv(tmp_path / "long.csv", index=False)
    options = ["--model-column", "version", "--key", "day", "--key", "case", "--by", "shop", "--json", "-"]
    found = run("compare", tmp_path / "long.csv", "--model", "old", "--model", "new", *options).json
    expected = compare(wide.drop(columns="case")).model_dump(mode="json")
    assert (found["differences"], found["segments"]) == (expected["differences"], expected["segments"])


@pytest.mark.parametrize(("by", "message"), [("shpo", "shop"), ("amount", "1,000 segments")])
def test_a_column_that_gives_no_segments_is_refused(by, message):
    with pytest.raises(whichauc.InputError, match=message):
        compare(table(a=(300, 1)).assign(amount=range(1500)), by)
