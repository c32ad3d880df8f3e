"""Causes from public bug reports, reproduced on synthetic rows. The numbers are the original code's."""

import pytest
from support import ROOT, run

import whichauc

CAUSES = ROOT / "tests" / "causes"


def audit(name, number, **options):
    return whichauc.audit(CAUSES / name, {"dashboard": number}, resamples=100, cross_check=False, **options)


@pytest.mark.parametrize(
    ("name", "number", "kind", "options"),
    [
        ("rank-mean.csv", 0.6291416326308895, "rank-mean", {}),
        ("rank-sum.csv", 2.31189202293391, "rank-sum", {}),
        ("progress-bar-mean.csv", 0.5991256792090567, "running-mean", {}),
        ("doubled-positives.csv", 0.9283191899255294, "doubled-positives", {}),
        ("per-group-scaling.csv", 0.6296076611851169, "scaled-by-group", {}),
        ("top-k.csv", 0.7285930413832199, "top-of-each-group", {"fold": "query"}),
        ("top-k.csv", 0.7285930413832199, "top-of-each-group", {}),
        ("one-logit-column.csv", 0.509068531591274, "one-logit", {}),
        ("saturated-sigmoid.csv", 0.14057826520438685, "saturated-sigmoid", {}),
    ],
)
def test_a_slip_is_named(name, number, kind, options):
    (source,) = audit(name, f"{number:.6f}", **options).sources
    assert (source.verdict, source.matches[0].slip_kind) == ("slip", kind)
    assert source.matches[0].values[0] == pytest.approx(number, abs=1e-9)
    assert source.numbers[0].value == pytest.approx(number, abs=1e-6)
    assert source.collapses == (kind == "saturated-sigmoid")


@pytest.mark.parametrize(
    ("name", "number", "count"),
    [
        ("drop-last.csv", 0.6722392626989412, 992),
        ("sampler-padding.csv", 0.5786255910778021, 1008),
        ("one-shard.csv", 0.5822960236447088, 600),
    ],
)
def test_the_rows_are_named(name, number, count):
    (source,) = audit(name, f"{number:.6f}").sources
    assert (source.verdict, source.matches[0].rows.count) == ("other_rows", count)
    assert source.matches[0].values[0] == pytest.approx(number, abs=1e-9)


def test_masked_labels_are_rows_and_no_mean():
    (source,) = audit("masked-labels.csv", "0.636527").sources
    assert source.verdict == "other_rows" and "w" in source.matches[0].rows.sql
    assert not any(match.slip for match in source.matches)


def test_shuffled_rows_are_no_model_to_quote():
    ran = run("audit", CAUSES / "shuffled-rows.csv", "dashboard=0.603121")
    assert (
        ran.code == 1
        and "guessing" in ran.out
        and "aligned" in ran.out
        and "Which number do we quote? None yet." in ran.out
    )


def test_another_training_round_gets_no_story():
    result = audit("best-vs-last.csv", "0.482978")
    (source,) = result.sources
    assert (source.verdict, source.is_told, result.same_model) == ("unexplained", False, False)
    assert "history" in source.ask_for and "checkpoint" in str(result)
