"""What the tests share: small evaluations, scikit-learn's answers and the command."""

import contextlib
import io
import json
import sys
import warnings
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.metrics import auc, precision_recall_curve

from whichauc.catalog.libraries import resolve
from whichauc.cli.main import main
from whichauc.compute.evaluate import evaluate
from whichauc.compute.evaluation import Evaluation

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "fixtures" / "reference"
DATA = REFERENCE / "data"


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments):
    """The command, in this process."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    argv = mock.patch.object(sys, "argv", ["whichauc", *map(str, arguments)])
    with argv, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
    out.seek(0)
    return Ran(code, out.read(), err.getvalue())


def printed(script, folder=".", **names):
    """The numbers that a script prints."""
    out = io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(out), warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "No positive class")  # as the source's own loop was told
        exec(script, names)
    return [float(line) for line in out.getvalue().splitlines()]


def binary(labels, scores, weights=None):
    weights = None if weights is None else np.asarray(weights, dtype=float)
    return Evaluation(np.asarray(labels, dtype=bool), np.asarray(scores, dtype=float), weights)


def from_blocks(*blocks):
    """(positives, negatives) for each score, highest first."""
    labels = np.concatenate([np.arange(sum(block)) < block[0] for block in blocks])
    return binary(labels, np.repeat(-np.arange(len(blocks)), [sum(block) for block in blocks]))


def value(name, data):
    return evaluate(resolve(name, data, {}), data).value


def trapezoid(labels, scores, sample_weight=None):
    precision, recall, _ = precision_recall_curve(labels, scores, sample_weight=sample_weight)
    return auc(recall, precision)


def simulated(seed=0, rows=900, prevalence=0.2, decimals=None):
    """A fair model's predictions, with columns that an audit is not told about."""
    generator = np.random.default_rng(seed)
    labels = generator.random(rows) < prevalence
    scores = 1 / (1 + np.exp(-1.5 * generator.normal(1.5 * labels - 1.2)))
    return pd.DataFrame(
        {
            "label": labels.astype(int),
            "score": scores if decimals is None else scores.round(decimals),
            "weight": generator.uniform(0.2, 3, rows),
            "fold": generator.integers(5, size=rows),
            "region": generator.choice(["north", "south", "west"], rows),
        }
    )


def reference(name):
    return pd.read_csv(DATA / name, dtype=str).astype(float)
