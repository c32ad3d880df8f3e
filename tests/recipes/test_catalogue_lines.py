"""The catalogue's lines of code. Only scikit-learn is at hand to run; the others must at least be Python."""

import ast

import numpy as np
import pytest
from sklearn import metrics

from whichauc.catalog.libraries import calls
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation


def test_each_line_is_in_its_language():
    for call in calls():
        line = call.code(weighted=True, by_fold=True)
        assert line.startswith("SELECT") == (call.language == "SQL")
        if call.language == "Python":
            assert ast.parse(line).body and "..." not in line


def test_the_lines_of_scikit_learn_give_their_values():
    generator = np.random.default_rng(0)
    y, w = generator.integers(3, size=90), generator.uniform(0.5, 2, 90)
    onehot = y[:, None] == range(3)
    scores = generator.gamma(1 + onehot)
    scores /= scores.sum(axis=1, keepdims=True)
    current = [call for call in calls() if call.versions == calls()[0].versions]
    assert len(current) > 15
    for call in current:
        names = {**vars(metrics), "np": np, "y": y, "w": w, "Y": onehot, "S": scores, "classes": [0, 1, 2]}
        data = Evaluation(onehot, scores, w, shape=call.shapes[0], classes=("0", "1", "2"))
        if call.shapes[0] == "binary":
            names, data = (
                {**names, "y": onehot[:, 0], "s": scores[:, 0]},
                Evaluation(onehot[:, 0], scores[:, 0], w),
            )
        *first, last = call.code(weighted=True).split("; ")
        exec("\n".join(first), names)
        expected = evaluate(call.definition.but(weights=call.weights is not None), data).value
        assert eval(last, names) == pytest.approx(expected, abs=1e-12), call.label
