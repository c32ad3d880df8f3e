"""Many classes or folds in one computation give what they give one by one, and what scikit-learn gives."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score as step

from whichauc.catalog.areas import NAMED
from whichauc.catalog.libraries import calls
from whichauc.compute import parts
from whichauc.compute.evaluate import by_group, by_part, evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NotTried
from whichauc.model.config import Resampling
from whichauc.model.definition import Definition
from whichauc.review.bootstrap import resample

KNOWN = {each.definition.but(average="binary") for each in (*NAMED, *calls())} | {
    Definition(area="step", points="rows", ties=ties) for ties in ("any", "reverse-order", "negatives-first")
}


def in_folds(seed, scale, folds=30):
    """Folds from one row to hundreds, with ties, weightless rows, and folds of one class."""
    generator = np.random.default_rng(seed)
    codes = generator.permutation(np.repeat(np.arange(folds), np.geomspace(1, 450, folds).astype(int)))
    labels = generator.random(len(codes)) < 0.4
    scores = np.where(codes % 2, 1, 0.1) * np.round(generator.random(len(codes)) * 9 + labels, 1 + seed) / 10
    weights = generator.choice([0, 0.5, 1, 3.7], len(codes))
    names = tuple(map(str, range(folds)))
    return Evaluation(labels, scale * scores, weights, negated=scale < 0, folds=codes, fold_names=names)


@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (3, 1), (1, 8), (1, -1), (2, -8)])
def test_every_definition_gives_each_fold_its_own_value(seed, scale):
    data = in_folds(seed, scale)
    for known in KNOWN:
        definition = known.but(weights=seed % 2 == 1)
        assert parts.together(definition.but(folds="mean"), data)
        together = by_part(definition.but(folds="mean"), data)
        alone = [evaluate(definition, part.data) for part in parts.folds(data)]
        assert_alike(together, alone, definition)


def many_classes(classes, rows):
    generator = np.random.default_rng(0)
    labels = (generator.permutation(rows) ** 2 * classes // rows**2)[:, None] == np.arange(classes)
    scores, weights = generator.normal(2.0 * labels).round(1), generator.uniform(0.2, 3, rows)
    return Evaluation(labels, scores, weights, "multiclass", tuple(map(str, range(classes))))


@pytest.mark.parametrize(("ours", "theirs"), [("macro", "macro"), ("support", "weighted")])
def test_many_classes_agree_with_scikit_learn(ours, theirs):
    data = many_classes(60, 500)
    expected = step(data.labels, data.scores, sample_weight=data.weights, average=theirs)
    assert evaluate(Definition(area="step", weights=True, average=ours), data).value == pytest.approx(
        expected
    )
    with pytest.raises(NotTried, match="at most 50 classes"):
        evaluate(Definition(area="integral", points="histogram", bins=400, average=ours), data)


def assert_alike(together, alone, definition):
    assert [value[3:5] for value in together] == [value[3:5] for value in alone]
    numbers = [np.array([value[:3] for value in values]) for values in (together, alone)]
    np.testing.assert_allclose(*numbers, rtol=0, atol=1e-12, err_msg=definition.signature)


def test_every_definition_gives_each_rare_class_its_own_value():
    data = many_classes(60, 150)  # so few positives that their ties are found by bisection
    data = replace(data, scores=1 / (1 + np.exp(4 - data.scores)))
    for known in (each for each in KNOWN if each.points != "histogram"):
        alone = [evaluate(known, part.data) for part in parts.classes(data)]
        assert_alike(by_part(known.but(average="macro"), data), alone, known)


@pytest.mark.parametrize("average", ["macro", "support", "micro"])
@pytest.mark.parametrize(
    "settings", [{"area": "step"}, {"area": "trapezoid", "empty": "count", "no_positives": 0}]
)
def test_many_folds_of_a_few_classes_give_each_its_own_value(average, settings):
    data = replace(many_classes(4, 150), folds=np.arange(150) % 30, fold_names=tuple(map(str, range(30))))
    definition = Definition(average=average, weights=True, **settings)
    alone = [evaluate(definition, part.data) for part in parts.folds(data)]
    assert_alike(by_part(definition.but(folds="mean"), data), alone, definition)


@pytest.mark.parametrize("size", [3, 40])
def test_segments_agree_with_scikit_learn(size):
    data = in_folds(1, 1)
    codes = np.arange(data.rows) % size
    expected = [step(data.labels[codes == code], data.scores[codes == code]) for code in range(size)]
    assert [each.value for each in by_group(Definition(area="step"), data, codes)] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (in_folds(0, 1), {"folds": "by-weight"}),
        (many_classes(30, 300), {"average": "support"}),
        (many_classes(30, 300), {"average": "macro", "area": "11-point"}),
    ],
)
def test_resamples_are_those_of_the_parts_one_by_one(monkeypatch, data, settings):
    def drawn():
        definition = Definition(**{"area": "trapezoid", "weights": True, **settings})
        return resample([(definition, replace(data))], Resampling(resamples=100), lambda *_: None).values

    together = drawn()
    monkeypatch.setattr(parts, "_MANY_PARTS", 1000)
    monkeypatch.setattr("whichauc.review.bootstrap._FEWEST_BLOCKS", 1024)
    assert together == pytest.approx(drawn())


def test_the_interval_of_a_mean_over_many_folds_has_the_spread_of_fresh_data():
    def sample(seed):
        labels, folds = np.arange(3000) % 3 == 0, np.arange(3000) // 30
        scores = np.random.default_rng(seed).normal(1.0 * labels)
        return Evaluation(labels, scores, folds=folds, fold_names=tuple(map(str, range(100))))

    definition = Definition(area="step", folds="mean")
    drawn = resample([(definition, sample(0))], Resampling(), lambda *_: None)
    fresh = [evaluate(definition, sample(seed)).value for seed in range(200)]
    assert drawn.approximate and drawn.values.mean() == pytest.approx(fresh[0], abs=0.002)
    assert drawn.values.std() == pytest.approx(np.std(fresh), rel=0.35)
