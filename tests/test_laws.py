"""Laws that every registered definition obeys, unless one of its fields gives a reason not to."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score
from support import binary, simulated, value

from whichauc.catalog.areas import NAMED
from whichauc.catalog.libraries import calls
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation
from whichauc.compute.subsets import Ordered, pack
from whichauc.explain.entries import entries
from whichauc.model.definition import Definition


def sample(shape):
    generator, rows = np.random.default_rng(1), 150
    labels = {
        "binary": generator.random(rows) < 0.3,
        "multiclass": generator.integers(3, size=rows)[:, None] == range(3),
        "multilabel": generator.random((rows, 3)) < 0.4,
    }[shape]
    scores = generator.beta(1 + labels, 2).round(1) * 0.9 + 0.03
    weights, folds = generator.integers(1, 4, rows).astype(float), generator.integers(3, size=rows)
    classes = () if shape == "binary" else ("a", "b", "c")
    return Evaluation(labels, scores, weights, shape, classes, folds=folds, fold_names=("0", "1", "2"))


SAMPLES = {shape: sample(shape) for shape in ("binary", "multiclass", "multilabel")}
REGISTERED = [(shape, entry.definition) for shape, data in SAMPLES.items() for entry in entries([data], {})]


def depends_on_row_order(definition):
    return definition.ties in ("file-order", "reverse-order", "any") and "ties keep the order of the rows"


def differs_from_repeated_rows(definition):
    return (not definition.weights and "it ignores weights") or (
        definition.folds == "by-size" and "folds count by rows"
    )


def depends_on_the_scale(definition):
    return definition.points.endswith("grid") and "its thresholds are fixed"


def shuffled(data):
    return data.take(np.random.default_rng(2).permutation(len(data.labels)))


def repeated(data):
    rows = np.repeat(np.arange(len(data.labels)), data.weights.astype(int))
    return replace(data.take(rows), weights=np.ones(len(rows)))


def squeezed(data):
    return replace(data, scores=data.scores**6)


@pytest.mark.parametrize(
    ("change", "exempt"),
    [
        (shuffled, depends_on_row_order),
        (repeated, differs_from_repeated_rows),
        (squeezed, depends_on_the_scale),
    ],
)
def test_law(change, exempt):
    changed = {shape: change(data) for shape, data in SAMPLES.items()}
    broken, obeyed = set(), 0
    for shape, definition in REGISTERED:
        holds = evaluate(definition, SAMPLES[shape]).same_as(evaluate(definition, changed[shape]))
        assert holds or exempt(definition), definition.signature
        obeyed += holds
        broken |= set() if holds else {exempt(definition)}
    assert obeyed > 100
    assert broken == {exempt(definition) for _, definition in REGISTERED} - {False}, (
        "an exemption is not needed"
    )


def test_a_band_for_any_order_of_ties_holds_every_order():
    data = SAMPLES["binary"]
    for definition in (each for shape, each in REGISTERED if shape == "binary" and each.ties == "any"):
        band = evaluate(definition, data)
        assert band.low < evaluate(definition, shuffled(data)).value < band.high


def test_every_catalogue_entry_is_enrolled():
    enrolled = {call for data in SAMPLES.values() for entry in entries([data], {}) for call in entry.calls}
    assert {call.label for call in calls()} == {call.label for call in enrolled}
    assert {named.definition.area for named in NAMED} == {definition.area for _, definition in REGISTERED}


def test_signatures_parse_back():
    for definition in [*(each for _, each in REGISTERED), *(call.definition for call in calls())]:
        assert Definition.parse(definition.signature) == definition


@pytest.mark.parametrize("decimals", [None, 7])
def test_a_tally_of_many_cells_gives_scikit_learns_areas(decimals):
    """Which are summed block by block, and whose few negatives are looked up among the positives."""
    frame = simulated(rows=300_000, prevalence=0.9, decimals=decimals)
    labels, scores = frame["label"], frame["score"]
    data = binary(labels, scores)
    assert value("step", data) == pytest.approx(average_precision_score(labels, scores), abs=1e-12)
    assert value("roc", data) == pytest.approx(roc_auc_score(labels, scores), abs=1e-12)


@pytest.mark.parametrize("size", [0, 63, 64, 1000, 4096])
def test_the_bits_below_an_edge_are_those_of_a_plain_comparison(size):
    generator = np.random.default_rng(size)
    ascending = np.sort(generator.normal(size=size))
    with_gaps = np.where(generator.random(size) < 0.002, np.nan, ascending)
    for values in (ascending, with_gaps, generator.permutation(ascending), (ascending * 9).astype(np.int8)):
        for edge in (-9, -1, 0, 1, 9):
            assert Ordered(values).below(edge).tolist() == pack(values < edge).tolist()
