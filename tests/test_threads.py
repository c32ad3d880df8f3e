"""Large files are searched on two threads, which changes nothing in the result."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import whichauc


@pytest.mark.parametrize("options", [{}, {"fold": "shop", "weight": "amount"}])
def test_two_threads_give_the_result_of_one(monkeypatch, options):
    generator = np.random.default_rng(0)
    labels = generator.random(2000) < 0.2
    rows = pd.DataFrame(
        {
            "label": labels,
            "score": generator.beta(1 + labels, 3).round(3),
            "shop": generator.integers(30, size=2000),
            "amount": generator.lognormal(size=2000).round(2),
        }
    )
    shown = {"hard": f"{average_precision_score(labels, rows['score'] > 0.5):.6f}", "other": "0.31"}
    alone = whichauc.audit(rows, shown, cross_check=False, **options)
    monkeypatch.setattr("whichauc.compute.evaluation._FEWEST_CELLS", 0)
    together = whichauc.audit(rows, shown, cross_check=False, **options)
    assert together.sources[0].verdict == "slip"
    assert together.model_dump_json() == alone.model_dump_json()
