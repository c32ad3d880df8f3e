"""Area rules against fractions worked on paper, published values and live scikit-learn."""

import math

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score
from support import binary, from_blocks, trapezoid, value

from whichauc.catalog.probe import EXAMPLES
from whichauc.compute.arrays import count_below, stable_order
from whichauc.compute.evaluation import Evaluation

INTERLEAVED, SEPARATED, TIED = (example.evaluation() for example in EXAMPLES)
# The points (recall, precision) are (1/2, 1/2), (1/2, 1/4) and (1, 1/3): one tie on top, one below.
TWO_TIES = from_blocks((1, 1), (0, 2), (1, 1))


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("step", INTERLEAVED, 5 / 6),
        ("trapezoid", INTERLEAVED, 19 / 24),
        ("trapezoid-open", INTERLEAVED, 7 / 24),
        ("envelope", INTERLEAVED, 5 / 6),
        ("11-point", INTERLEAVED, (6 + 5 * 2 / 3) / 11),
        ("101-point", INTERLEAVED, (51 + 50 * 2 / 3) / 101),
        ("integral", INTERLEAVED, 1 - math.log(1.5) / 2),
        ("rocr", INTERLEAVED, 11 / 12),
        ("lower", INTERLEAVED, 1 / 4),
        ("upper", INTERLEAVED, 5 / 6),
        ("roc", INTERLEAVED, 3 / 4),
        ("step", SEPARATED, 1),
        ("trapezoid", SEPARATED, 1),
        ("yolo", SEPARATED, 0.995),
        ("step", TWO_TIES, 5 / 12),
        ("trapezoid", TWO_TIES, 25 / 48),
        ("trapezoid-flat", TWO_TIES, 19 / 48),
        ("trapezoid-open", TWO_TIES, 7 / 48),
        ("step(points=rows,ties=file-order)", TWO_TIES, (1 + 2 / 5) / 2),
        ("step(points=rows,ties=negatives-first)", TWO_TIES, (1 / 2 + 2 / 6) / 2),
        ("envelope", from_blocks((0, 1), (1, 0), (1, 0)), 2 / 3),
        # Crossing the tie one positive at a time passes the precisions 1, 2/3 and 3/5.
        ("davis-goadrich", from_blocks((1, 0), (2, 2)), (1 + 5 / 6 + 19 / 30) / 3),
    ],
)
def test_worked_fractions(name, data, expected):
    assert value(name, data) == pytest.approx(expected, abs=1e-14)


def test_the_tied_example_separates_the_main_definitions():
    names = "step trapezoid trapezoid-flat trapezoid-open envelope 11-point 101-point davis-goadrich integral"
    assert len({round(value(name, TIED), 4) for name in names.split()}) == 9
    assert value("trapezoid", TIED) > value("step", TIED)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "step": 0.474988,
        "integral": 0.543401,
        "davis-goadrich": 0.543401,
        "precrec": 0.543401,
        "trapezoid-open": 0.415993,
        "trapezoid": 0.683808,
        "rocr": 0.619638,
    }.items(),
)
def test_the_first_scenario_of_chen_2024(name, expected):
    counts = np.array([78_124, 13_913, 191_537, 552_574])
    data = Evaluation(np.array([1, 0, 1, 0], bool), np.array([1.0, 1, 0, 0]), detail="scores", counts=counts)
    assert value(name, data) == pytest.approx(expected, abs=5e-7)


def random_case(seed):
    generator = np.random.default_rng(seed)
    rows = generator.integers(3, 400)
    labels = generator.random(rows) < generator.uniform(0.05, 0.9)
    labels[:2] = True, False
    scores = generator.normal(labels, 1.0).round(
        generator.choice([0, 1, 2, 12])
    ) * 10.0 ** generator.integers(-5, 6)
    weights = generator.exponential(size=rows) * (generator.random(rows) < 0.9)
    weights[:2] = 1
    return labels, scores, weights if seed % 2 else None


@pytest.mark.parametrize("seed", range(100))
def test_agreement_with_scikit_learn(seed):
    labels, scores, weights = random_case(seed)
    data, kept = binary(labels, scores, weights), slice(None) if weights is None else weights > 0
    # Rows of no weight are left out, as scikit-learn itself does from 1.8 on.
    arguments, options = (
        (labels[kept], scores[kept]),
        {"sample_weight": None if weights is None else weights[kept]},
    )
    assert value("step", data) == pytest.approx(average_precision_score(*arguments, **options), abs=1e-12)
    assert value("trapezoid", data) == pytest.approx(trapezoid(*arguments, **options), abs=1e-12)
    assert value("roc", data) == pytest.approx(roc_auc_score(*arguments, **options), abs=1e-12)
    partial = roc_auc_score(*arguments, max_fpr=0.37, **options)
    assert value("roc(max_fpr=0.37)", data) == pytest.approx(partial, abs=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_the_closed_form_of_davis_goadrich_equals_its_points(seed):
    labels, scores, weights = random_case(seed)
    weights = np.ones(len(labels)) if weights is None else weights * 30
    true = false = area = 0.0
    for score in np.unique(scores)[::-1]:
        hits, misses = (weights[(scores == score) & (labels == side)].sum() for side in (True, False))
        if hits:
            steps = np.unique(np.append(np.arange(int(hits) + 1), hits))
            at = steps if true + false else np.full(len(steps), hits)
            area += np.trapezoid((true + at) / (true + at + false + at * misses / hits), steps)
        true, false = true + hits, false + misses
    assert value("davis-goadrich", binary(labels, scores, weights)) == pytest.approx(area / true, abs=1e-12)


def test_a_grid_over_many_negatives_equals_the_same_bins_made_by_hand():
    generator = np.random.default_rng(0)
    labels = generator.random(60_000) < 0.002
    scores = generator.beta(1 + 2 * labels, 4)
    binned = np.ceil(scores.astype(np.float32) * np.float32(199))
    expected = average_precision_score(labels, binned)
    assert value("step(points=grid,bins=200)", binary(labels, scores)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("decimals", [4, 16])
@pytest.mark.parametrize("prevalence", [0.1, 0.5, 0.9])
def test_many_positives_are_counted_in_blocks_with_the_same_result(decimals, prevalence):
    generator = np.random.default_rng(0)
    labels = generator.random(120_000) < prevalence
    scores = generator.normal(labels).round(decimals)
    data = Evaluation(labels, scores)
    assert value("step", data) == pytest.approx(average_precision_score(labels, scores), abs=1e-12)
    assert value("trapezoid", data) == pytest.approx(trapezoid(labels, scores), abs=1e-12)


@pytest.mark.parametrize("name", ["precrec", "integral", "davis-goadrich"])
def test_an_area_does_not_depend_on_the_size_of_the_blocks(name, monkeypatch):
    generator = np.random.default_rng(1)
    labels = generator.random(200_000) < 0.5
    scores = generator.normal(labels).round(5)
    in_blocks = value(name, Evaluation(labels, scores))
    monkeypatch.setattr("whichauc.compute.tally._CELLS_AT_ONCE", len(labels))
    assert value(name, Evaluation(labels, scores)) == pytest.approx(in_blocks, abs=1e-12)


@pytest.mark.parametrize("most", [3, 70_000])
def test_the_order_of_groups_is_stable(most):
    codes = np.random.default_rng(2).integers(most, size=200_000)
    assert np.array_equal(stable_order(codes), np.argsort(codes, kind="stable"))


@pytest.mark.parametrize("size", [0, 50, 60_000, 400_000])
def test_many_keys_are_placed_as_numpy_places_them(size):
    generator = np.random.default_rng(3)
    ordered, keys = (np.sort(generator.normal(size=each).round(4)) for each in (size, 120_000))
    assert np.array_equal(count_below(ordered, keys), np.searchsorted(ordered, keys))
