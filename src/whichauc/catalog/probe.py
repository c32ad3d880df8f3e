"""A small evaluation on which different definitions display different numbers."""

from functools import cache
from importlib.resources import files

import numpy as np

from whichauc.compute.evaluation import Evaluation


def probe_csv() -> str:
    """scripts/design_probe.py searches for these rows."""
    return files("whichauc.catalog").joinpath("probe.csv").read_text("utf-8")


@cache
def probe() -> Evaluation:
    rows = np.loadtxt(probe_csv().splitlines(), delimiter=",", skiprows=1)
    return Evaluation(rows[:, 0] == 1, rows[:, 1])


def is_probe(data: Evaluation) -> bool:
    known = probe()
    if data.labels.shape != known.labels.shape:
        return False
    return bool(
        (data.labels == known.labels).all() and np.allclose(data.scores, known.scores, rtol=0, atol=1e-6)
    )
