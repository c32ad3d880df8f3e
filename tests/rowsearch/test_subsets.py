"""Areas on subsets, held to scikit-learn on the same rows."""

import numpy as np
import pytest
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_auc_score
from support import binary, simulated

import whichauc
from whichauc.compute.subsets import Subsets, pack
from whichauc.model.definition import Definition


def expected(labels, scores, weights):
    precision, recall, _ = precision_recall_curve(labels, scores, sample_weight=weights)
    step = average_precision_score(labels, scores, sample_weight=weights)
    return step, auc(recall, precision), roc_auc_score(labels, scores, sample_weight=weights)


def drawn(seed, size, decimals, weighted):
    """Rows, and eight subsets of them in which some labels are late."""
    generator = np.random.default_rng(seed)
    labels = generator.random(size) < 0.4
    scores = generator.normal(labels).round(decimals)
    weights = generator.uniform(0.1, 3, size) if weighted else None
    subsets = Subsets(binary(labels, scores, weights))
    kept = generator.random((8, size)) < generator.uniform(0.3, 1, (8, 1))
    true = kept & labels & (generator.random((8, size)) < 0.8)
    rows = np.stack([pack(mask[subsets.order]) for mask in kept])
    hits = np.stack([pack(mask[subsets.order][: subsets.positives]) for mask in true])
    truth = [
        expected(own[mask], scores[mask], weights[mask] if weighted else None)
        for mask, own in zip(kept, true, strict=True)
    ]
    definitions = [Definition(area=area, weights=weighted) for area in ("step", "trapezoid", "roc")]
    return subsets, rows, hits, definitions, np.array(truth)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("size", "decimals"), [(63, 9), (64, 1), (128, 0), (700, 1), (700, 9)])
def test_areas_are_those_of_scikit_learn(size, decimals, weighted):
    subsets, rows, hits, definitions, truth = drawn(size, size, decimals, weighted)
    low, high = subsets.areas(rows, hits, definitions)
    assert low == pytest.approx(truth, abs=1e-12)
    assert (low == high).all()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [2, 3, 9])
@pytest.mark.parametrize("offset", [0, 0.002, 0.02, -0.002, -0.3])
def test_a_bound_holds_the_value_and_never_hides_a_wanted_one(decimals, weighted, offset):
    subsets, rows, hits, definitions, truth = drawn(1, 12_000, decimals, weighted)
    low, high = subsets.areas(rows, hits, definitions[:2], truth[:, :1] + offset + [-1e-9, 1e-9])
    assert (low <= truth[:, :2] + 1e-12).all() and (truth[:, :2] <= high + 1e-12).all()
    if offset == 0:
        assert (low == high).all()
    if offset == -0.3:
        assert (low < high).all()


@pytest.mark.parametrize("seed", range(4))
def test_few_weighted_positives_among_many_rows(seed):
    """Their weights are summed word by word. The subsets end early, and begin with a positive."""
    generator = np.random.default_rng(seed)
    labels, weights = generator.random(20_000) < 0.01, generator.lognormal(0, 2, 20_000)
    scores = generator.normal(3.0 * labels)
    subsets = Subsets(binary(labels, scores, weights))
    kept = (scores > generator.uniform(2, 2.8, (12, 1))) & (labels | (scores < 3))
    rows = np.stack([pack(mask[subsets.order]) for mask in kept])
    definitions = [Definition(area=area, weights=True) for area in ("step", "trapezoid")]
    found = subsets.areas(rows, rows[:, : len(subsets.labels)] & subsets.labels, definitions)[0]
    truth = [expected(labels[mask], scores[mask], weights[mask])[:2] for mask in kept]
    assert found == pytest.approx(np.array(truth), abs=1e-12)


def test_a_subset_without_positives_has_no_value():
    subsets = Subsets(binary([1, 0, 0], [3, 2, 1]))
    rows, hits = pack(np.array([False, True, True]))[None], pack(np.array([False]))[None]
    assert np.isnan(subsets.areas(rows, hits, [Definition(area="step")])[0]).all()


def test_a_threshold_is_found_on_a_large_file_with_weights():
    rows = simulated(rows=300_000, prevalence=0.02)[["label", "score", "weight", "region"]]
    rows["amount"] = np.random.default_rng(0).lognormal(3, 1, len(rows)).round(2)
    kept = rows[rows.amount >= 20]
    shown = f"{average_precision_score(kept.label, kept.score, sample_weight=kept.weight):.9f}"
    (source,) = whichauc.audit(rows, {"a": shown}, weight="weight", resamples=100, cross_check=False).sources
    assert (source.verdict, source.matches[0].rows.count) == ("other_rows", len(kept))
