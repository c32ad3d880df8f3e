"""Verdicts, chance, hints and the walk between two numbers."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score as step
from sklearn.metrics import roc_auc_score
from support import DATA, run, simulated, trapezoid

import whichauc
from whichauc.model.claim import Displayed

TIED = simulated(decimals=1)
Y, S = TIED.label, TIED.score
STEP, TRAPEZOID, HARD = step(Y, S), trapezoid(Y, S), step(Y, S > 0.5)


def audit(reported, frame=TIED, **options):
    return whichauc.audit(frame, reported, resamples=100, cross_check=False, **options)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("0.80", 0.8, 0.01),
        ("79.2%", 0.792, 0.001),
        ("0,792", 0.792, 0.001),
        ("79,2\N{NO-BREAK SPACE}%", 0.792, 0.001),
        ("79.2", 0.792, 0.001),
        ("0.8%", 0.008, 0.001),
        (".8", 0.8, 0.1),
        ("7.92e-1", 0.792, 0.001),
        ("1", 1, 0.01),
        ("1.0000001", 1.0000001, 1e-7),
        ("\N{MINUS SIGN}1", -1, 0.01),
    ],
)
def test_digits_set_the_tolerance(text, value, unit):
    assert (Displayed.parse(text).value, Displayed.parse(text).unit) == pytest.approx((value, unit))


@pytest.mark.parametrize("text", ["", "high", "0.8.1", "1,234.5", "inf", "792", "0.8 +/- 0.1"])
def test_other_text_is_refused(text):
    with pytest.raises(whichauc.InputError):
        Displayed.parse(text)


@pytest.mark.parametrize(
    ("number", "expect", "verdict", "code"),
    [
        (f"{STEP:.4f}", None, "matched", 0),
        (f"{TRAPEZOID:.2%}", None, "matched", 0),
        (f"{STEP:.2f}", None, "agrees", 0),
        (f"{STEP:.1f}", None, "tentative", 3),
        (f"{STEP:.2f}", "step", "confirmed", 0),
        (f"{TRAPEZOID:.4f}", "step", "contradicted", 1),
        (f"{HARD:.6f}", "step", "contradicted", 1),
        (f"{HARD:.6f}", None, "slip", 1),
        ("0.123456", None, "unexplained", 1),
        ("nan", "step", "contradicted", 1),
    ],
)
def test_verdicts_and_exit_codes(number, expect, verdict, code):
    result = audit({"a": number}, expect=expect)
    assert (result.sources[0].verdict, result.exit_code) == (verdict, code)
    assert bool(result.sources[0].matches) == (verdict != "unexplained" and number != "nan")


def test_a_failure_outranks_a_tentative_fit():
    assert audit({"a": f"{STEP:.1f}", "b": "0.123456"}).exit_code == 1


def test_the_last_digit_counts():
    assert audit({"a": f"{STEP:.6f}"}, expect="step").exit_code == 0
    assert audit({"a": f"{round(STEP, 6) + 1e-6:.6f}"}, expect="step").exit_code == 1


def test_a_short_name_follows_the_weight_option_but_the_search_tries_both():
    weighted = f"{step(Y, S, sample_weight=TIED.weight):.6f}"
    assert audit({"a": weighted}, weight="weight", expect="step").exit_code == 0
    (source,) = audit({"a": f"{STEP:.6f}"}, weight="weight", expect="step").sources
    assert (source.verdict, source.matches[0].name) == ("contradicted", "step(weights=no)")


def test_means_over_folds():
    folds = [part for _, part in TIED.groupby("fold")]
    values = [step(part.label, part.score) for part in folds]
    shown = {
        "plain": f"{np.mean(values):.6f}",
        "sized": f"{np.average(values, weights=list(map(len, folds))):.6f}",
    }
    names = [source.matches[0].name for source in audit(shown, fold="fold").sources]
    assert names == ["step(folds=mean)", "step(folds=by-size)"]


def test_roc_auc_is_called_what_it_is():
    result = audit({"a": f"{roc_auc_score(Y, S):.4f}"})
    assert result.sources[0].matches[0].is_roc
    assert "another metric" in str(result)


def test_confirmed_names_the_rivals_that_the_digits_allow():
    result = whichauc.audit(DATA / "binary_two_decimals.csv", {"a": "0.44"}, expect="step")
    assert result.sources[0].verdict == "confirmed"
    assert "cannot exclude the trapezoid" in result.render(verbose=True)


def test_a_perfect_score_proves_nothing():
    assert whichauc.audit(DATA / "binary_separated.csv", {"a": "1.000000"}).sources[0].verdict == "agrees"


def test_a_wide_band_is_weak_evidence():
    (source,) = whichauc.audit(DATA / "binary_six_levels.csv", {"voc": "0.440189"}).sources
    assert (source.verdict, source.is_told) == ("unexplained", False)
    assert any("mean-average-precision" in " ".join(match.libraries) for match in source.matches)


def test_the_decimals_asked_for_do_settle_it():
    needed = audit({"a": f"{STEP:.1f}"}).sources[0].decimals_needed
    assert audit({"a": f"{STEP:.{needed}f}"}).sources[0].verdict == "matched"


def by_segment(decimals, column="region"):
    parts = TIED.groupby(column)
    return [
        {"value": f"{step(rows.label, rows.score):.{decimals}f}", "where": {column: name}}
        for name, rows in parts
    ]


def test_separate_rows_add_evidence_and_shared_rows_do_not():
    shown = {"once": f"{STEP:.3f}", "thrice": [f"{STEP:.3f}"] * 3, "apart": by_segment(3)}
    once, thrice, apart = audit(shown).sources
    assert (thrice.verdict, apart.verdict) == ("agrees", "matched") and thrice.chance >= once.chance * 0.99


def test_the_odd_one_out_is_named():
    numbers = by_segment(3, "fold")
    numbers[3]["value"] = "0.123"
    result = audit({"a": numbers})
    assert result.sources[0].verdict == "unexplained"
    assert (result.sources[0].hints.odd_one_out.index, result.sources[0].hints.odd_one_out.match.name) == (
        3,
        "step",
    )
    assert "fold=3" in str(result)


def test_the_walk_adds_up_and_passes_through_real_values():
    weighted = trapezoid(Y, S, sample_weight=TIED.weight)
    result = audit({"a": f"{STEP:.6f}", "b": f"{weighted:.6f}", "c": f"{HARD:.6f}"}, weight="weight")
    assert len(result.gaps) == 2
    for gap in result.gaps:
        assert sum(each.delta for each in gap.steps) == pytest.approx(gap.end - gap.start, abs=1e-12)
        assert all(each.cause for each in gap.steps)
    (walk,) = [gap for gap in result.gaps if gap.target == "b"]
    assert (walk.start, walk.end) == pytest.approx((STEP, weighted))
    assert walk.steps[0].value == pytest.approx(step(Y, S, sample_weight=TIED.weight))


@pytest.mark.parametrize(
    ("name", "other", "cause"),
    [
        ("binary_tie_on_top.csv", "trapezoid", "tie at the top"),
        ("binary_tiny_probabilities.csv", "keras", "below the first threshold"),
        ("binary_negative_on_top.csv", "trapezoid", "positives, each one"),
        ("binary_six_levels.csv", "trapezoid", "Tied scores"),
    ],
)
def test_the_gap_is_traced_to_the_data(name, other, cause):
    values = [
        whichauc.audit(DATA / name, expect=each, resamples=100).headline.value for each in ("step", other)
    ]
    assert cause in run("audit", DATA / name, f"a={values[0]:.6f}", f"b={values[1]:.6f}", "--verbose").out


def test_different_models_add_evidence_and_copies_of_one_do_not():
    generator = np.random.default_rng(0)
    frame = simulated().assign(
        **{f"m{i}": lambda rows: rows.score + generator.random(len(rows)) for i in range(5)}
    )
    frame = frame.assign(**{f"copy{i}": frame.m0 * (i + 2) for i in range(5)})
    shown = {
        kind: [
            {"value": f"{step(frame.label, frame[f'{kind}{i}']):.3f}", "where": {"model": f"{kind}{i}"}}
            for i in range(5)
        ]
        for kind in ("m", "copy")
    }
    assert [source.verdict for source in audit(shown, frame, score="score").sources] == [
        "matched",
        "agrees",
    ]


def test_a_value_that_a_logger_stored_as_float32_is_confirmed():
    logged = {"full": repr(float(np.float32(STEP))), "shortest": str(np.float32(STEP))}
    assert audit(logged, expect="step").exit_code == 0


def test_a_small_percentage_without_its_sign_gets_a_hint_and_no_slip():
    frame = simulated(rows=20_000, prevalence=0.004).assign(score=lambda rows: rows.weight)
    (source,) = audit({"a": f"{100 * step(frame.label, frame.score):.3f}"}, frame).sources
    assert (source.verdict, source.hints.as_percentage.name) == ("unexplained", "step")


def test_scores_that_run_backwards_are_pointed_out():
    assert "--lower-is-positive" in str(audit({"a": f"{STEP:.6f}"}, TIED.assign(score=1 - S)))
    assert "--lower-is-positive" not in str(audit({"a": f"{STEP:.6f}"}))
