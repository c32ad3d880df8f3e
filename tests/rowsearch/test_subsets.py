"""Areas on subsets, held to scikit-learn on the same rows."""

import numpy as np
import pytest
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_auc_score
from support import binary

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


def test_a_subset_without_positives_has_no_value():
    subsets = Subsets(binary([1, 0, 0], [3, 2, 1]))
    rows, hits = pack(np.array([False, True, True]))[None], pack(np.array([False]))[None]
    assert np.isnan(subsets.areas(rows, hits, [Definition(area="step")])[0]).all()
