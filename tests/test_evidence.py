"""How much a fit proves: chance, noise, figures beside a number, and digits that nobody displayed."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from sklearn.metrics import f1_score, log_loss, precision_score, recall_score, roc_auc_score
from support import binary, run, simulated, trapezoid

import whichauc
from whichauc.catalog import priors
from whichauc.catalog.probe import probe
from whichauc.catalog.slips import slips_of
from whichauc.catalog.slips.base import MISTAKES
from whichauc.explain.noise import standard_error

FRAME = simulated(seed=1)[["label", "score", "region"]]
Y, S = FRAME.label, FRAME.score
STEP = step(Y, S)


def audit(reported, frame=FRAME, **options):
    return whichauc.audit(frame, reported, resamples=100, cross_check=False, **options)


def judged(number, frame=FRAME, **options):
    return audit({"a": number}, frame, **options).sources[0]


def test_the_priors_are_shares():
    total = priors.DEFINITIONS + priors.SLIPS + priors.ROW_RULES + priors.SOMETHING_ELSE
    assert total == pytest.approx(1)
    moves = (priors.NEARLY_THE_SAME_ROWS, priors.ROWS_CHANGED, *priors.STANDARD_ERRORS)
    assert sum(share for _, share in moves) + priors.ANYWHERE == pytest.approx(1)
    assert {kind for kind, mistake in MISTAKES.items() if mistake.weight} == {
        slip.kind for metric in ("pr_auc", "f1", "map@5") for slip in slips_of(metric)
    }


@pytest.mark.parametrize("spread", [0.0, 1.0])
def test_the_standard_error_is_that_of_fresh_samples(spread):
    def sample(seed):
        generator = np.random.default_rng(seed)
        labels = generator.random(3000) < 0.15
        return labels, generator.normal(1.5 * labels), generator.lognormal(0, spread, 3000)

    samples = [sample(seed) for seed in range(200)]
    true = np.std([step(y, s, sample_weight=w) for y, s, w in samples])
    assert np.mean([standard_error(binary(*each), True) for each in samples]) == pytest.approx(true, rel=0.12)


@pytest.mark.parametrize("cells_at_once", [4, 1000])
def test_the_standard_error_is_the_infinitesimal_jackknife(cells_at_once, monkeypatch):
    monkeypatch.setattr("whichauc.compute.tally._CELLS_AT_ONCE", cells_at_once)
    rows = simulated(rows=80, prevalence=0.3, decimals=2)
    labels, scores, weights = (rows[name].to_numpy() for name in ("label", "score", "weight"))
    moved = [step(labels, scores, sample_weight=weights * (1 + 1e-6 * row)) for row in np.eye(80)]
    slopes = (np.array(moved) - step(labels, scores, sample_weight=weights)) / 1e-6
    found = standard_error(binary(labels, scores, weights), True)
    assert found == pytest.approx(np.linalg.norm(slopes), rel=1e-5)


def test_each_further_digit_makes_luck_ten_times_less_likely():
    odds = [1 / judged(f"{STEP:.{places}f}").chance - 1 for places in (7, 8, 9)]
    assert [odds[1] / odds[0], odds[2] / odds[1]] == pytest.approx([10, 10], rel=0.3)


@pytest.mark.parametrize("places", [2, 3, 4, 6])
@pytest.mark.parametrize("rows", [200, 20_000])
def test_the_honest_number_passes_from_two_decimals_up(rows, places):
    frame = simulated(rows=rows, prevalence=0.1)
    assert audit({"a": f"{step(frame.label, frame.score):.{places}f}"}, frame).exit_code == 0


def test_agreeing_is_not_proof_of_the_same_model():
    result = audit({"a": f"{STEP:.2f}", "b": f"{trapezoid(Y, S):.6f}"})
    assert [source.verdict for source in result.sources] == ["agrees", "matched"]
    assert not result.same_model and "not the model" not in str(result)
    assert audit({"a": f"{STEP:.6f}", "b": f"{trapezoid(Y, S):.6f}"}).same_model


def test_a_cause_that_is_not_in_the_file_seldom_gets_a_story():
    wrong, stories = [], []
    for seed in range(5):
        frame, generator = simulated(seed, rows=1000).assign(txn_id=range(1000)), np.random.default_rng(seed)
        others = [pd.concat([frame, frame.sample(5, random_state=generator)]) for _ in range(6)]
        others += [frame[generator.random(1000) < 0.9] for _ in range(6)]
        values = [step(rows.label, rows.score) for rows in others]
        shown = {
            f"{i} {places}": f"{each:.{places}f}" for i, each in enumerate(values) for places in (3, 4, 6)
        }
        for source in audit(shown, frame).sources:
            lead = source.matches[0] if source.is_told else None
            stories.append(bool(lead and (lead.slip or lead.rows)))
            wrong.append(source.is_explained and (stories[-1] or lead.name != "step"))
    assert np.mean(wrong) <= 0.02 and np.mean(stories) <= 0.1


def test_ids_are_neither_weights_nor_scores():
    frame = FRAME.assign(txn_id=range(5000, 5900), ticket=np.random.default_rng(0).permutation(900))
    for column in ("txn_id", "ticket"):
        for number in (step(Y, S, sample_weight=frame[column]), step(Y, frame[column])):
            assert not judged(f"{number:.8f}", frame).matches


def test_a_source_named_after_a_library_is_likelier_to_use_it():
    frame = simulated(decimals=1)
    number = f"{whichauc.audit(frame, expect='xgboost', resamples=100).headline.value:.3f}"
    plain, named = audit({"dashboard": number, "xgb.log": number}, frame).sources
    assert named.chance < plain.chance / 2 and "XGBoost" in named.tools


def test_a_count_that_differs_is_said_and_keeps_a_number_from_passing():
    for places in (3, 8):
        source = judged({"value": f"{STEP:.{places}f}", "rows": 1234})
        (figure,) = source.numbers[0].beside
        assert (source.verdict, figure.in_file, figure.agrees) == ("tentative", 900, False)
    assert judged({"value": f"{STEP:.6f}", "rows": 1234}, expect="step").verdict == "tentative"
    assert judged({"value": f"{STEP:.6f}", "rows": 900}, expect="step").verdict == "confirmed"


def test_a_count_settles_what_three_decimals_cannot():
    rows = FRAME[FRAME.region != "west"]
    number = f"{step(rows.label, rows.score):.3f}"
    alone, counted = judged(number), judged({"value": number, "rows": len(rows)})
    assert not alone.is_explained and alone.ask_for[0] == "row_count"
    assert (counted.verdict, counted.matches[0].rows.count) == ("other_rows", len(rows))


def test_other_figures_are_worked_out_as_scikit_learn_does():
    at_half = {"precision": precision_score, "recall": recall_score, "f1": f1_score}
    right = {name: metric(Y, S >= 0.5) for name, metric in at_half.items()}
    right |= {"roc_auc": roc_auc_score(Y, S), "log_loss": log_loss(Y, S), "prevalence": Y.mean()}
    source = judged({"value": f"{STEP:.2f}", **{name: f"{each:.4f}" for name, each in right.items()}})
    assert {each.name: each.in_file for each in source.numbers[0].beside} == pytest.approx(right)
    assert all(each.agrees for each in source.numbers[0].beside) and source.verdict == "matched"


def test_a_figure_that_disagrees_stops_a_number_from_agreeing():
    for expect in (None, "step"):
        assert judged({"value": f"{STEP:.2f}", "roc_auc": "0.61"}, expect=expect).verdict == "tentative"
    elsewhere = {
        "precision": f"{precision_score(Y, S > 0.3):.2f}",
        "recall": f"{recall_score(Y, S > 0.3):.2f}",
    }
    assert judged({"value": f"{STEP:.2f}", **elsewhere}).verdict in ("agrees", "matched")


def test_resampled_negatives_are_hinted_only_when_a_count_bears_it_out():
    frame = simulated(rows=6000, prevalence=0.1)[["label", "score"]]
    thinned = frame[(frame.label == 1) | (np.random.default_rng(0).random(6000) < 0.25)]
    number = f"{step(thinned.label, thinned.score):.7f}"
    assert judged(number, frame).hints.prevalence is None
    counted = judged({"value": number, "rows": len(thinned)}, frame)
    assert counted.hints.prevalence == pytest.approx(thinned.label.mean()) and not counted.hints.within_noise


@pytest.mark.parametrize(
    "text", [f"{STEP:.1f}", "1e2", f"{STEP:.3f}000", repr(float(np.float32(round(STEP, 3))))]
)
def test_digits_that_nobody_displayed_neither_confirm_nor_rule_out(text):
    source = judged(text, expect="step")
    assert (source.verdict, source.matches[0].name, source.numbers[0].unsure_zeros) == (
        "tentative",
        "step",
        True,
    )


def test_a_short_number_confirms_when_it_is_exact_or_as_exact_as_its_neighbours():
    assert judged("0.5", ([1, 0], [0.2, 0.8]), expect="step").verdict == "confirmed"
    frame = pd.DataFrame({"label": [1, 0, 0, 1, 0, 1], "score": [2, 8, 1, 3.5, 4, 8], "part": list("aabbbb")})
    numbers = [{"value": "0.5", "where": {"part": "a"}}, {"value": "0.83", "where": {"part": "b"}}]
    assert judged(numbers, frame, expect="step").verdict == "confirmed"


def test_a_tolerance_passes_a_close_source_and_still_names_its_cause():
    number = f"{step(Y, S.round(2)):.8f}"
    gap = abs(float(number) - STEP)
    close, far = (audit({"a": number}, tolerance=gap * factor) for factor in (1.01, 0.99))
    assert (close.exit_code, far.exit_code, close.sources[0].verdict) == (0, 1, "slip")
    assert close.sources[0].distance == pytest.approx(gap)
    assert not judged(f"{STEP:.1f}", tolerance=abs(round(STEP, 1) - STEP) + 0.001).within_tolerance


def test_the_probe_can_say_none_of_these():
    y, s = probe().labels, probe().scores
    middle = round(step(y, s), 3)
    around = {str(i): f"{middle + i / 1000:.3f}" for i in range(-30, 31)}
    assert sum(source.verdict == "matched" for source in audit(around, (y, s)).sources) <= 6
    hits = y[np.random.default_rng(0).permutation(len(y))]
    source = judged(f"{hits.cumsum() @ hits / hits.sum() / len(y):.3f}", (y, s))
    assert not source.is_explained and "probe_segments" in source.ask_for


def test_the_probe_names_common_calculations_from_one_number_and_all_from_three(tmp_path):
    one, three = tmp_path / "one.csv", tmp_path / "three.csv"
    assert run("probe", "--out", one).code == run("probe", "--parts", "--out", three).code == 0
    assert list(pd.read_csv(one)) == ["label", "score"] and len(pd.read_csv(one)) <= 200
    defaults = ("step", "trapezoid", "xgboost", "keras", "catboost", "spark", "torchmetrics", "roc")
    values = {name: whichauc.audit(one, expect=name, resamples=100).headline for name in defaults}
    for source in audit(
        {f"#{i}": f"{each.value:.3f}" for i, each in enumerate(values.values())}, one
    ).sources:
        wanted = list(values.values())[int(source.name[1:])].definition
        assert source.verdict == "matched" and wanted in [
            each.definition for each in source.matches if not each.group
        ]
    parts = [whichauc.values(three, everything=True, where={"part": part}).values for part in (1, 2, 3)]
    known = [each for each in zip(*parts, strict=True) if not any(entry.band for entry in each)]
    shown = {f"#{i}": [f"{entry.value:.3f}" for entry in each] for i, each in enumerate(known)}
    for each, source in zip(known, audit(shown, three).sources, strict=True):
        assert source.verdict == "matched", each[0].name
        assert math.isclose(source.matches[0].values[0], each[0].value, abs_tol=1e-3)


def test_a_rule_that_gives_only_the_count_is_a_hint_and_no_cause():
    rows = FRAME[FRAME.region != "west"]
    source = judged({"value": f"{step(rows.label, rows.score) - 0.04:.5f}", "rows": len(rows)})
    assert (source.verdict, source.is_told) == ("unexplained", False)
    assert source.hints.same_count.values[0] == pytest.approx(step(rows.label, rows.score))


def test_a_perfect_number_is_no_evidence_of_a_slip():
    assert judged("1.000000", FRAME.assign(score=0.5 + S / 2), score="score").verdict == "unexplained"
