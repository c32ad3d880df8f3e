"""A streamed file gives every value that its rows give, or says that it could not try."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score as step
from support import DATA, simulated

import whichauc


@pytest.mark.parametrize("lower_is_positive", [False, True])
@pytest.mark.parametrize("name", ["saturated", "logits", "two_decimals", "tiny_probabilities"])
def test_every_value_is_unchanged(name, lower_is_positive):
    options = {"everything": True, "weight": "weight", "fold": "fold", "lower_is_positive": lower_is_positive}
    rows, cells = (
        whichauc.values(DATA / f"binary_{name}.csv", engine=engine, **options)
        for engine in ("memory", "stream")
    )
    expected = {entry.definition: entry for entry in rows.values}
    assert cells.record.population.read_as == "streamed" and len(cells.values) > len(expected) / 2
    assert "CatBoost" in " ".join(cells.not_tried)
    for entry in cells.values:
        own = expected[entry.definition]
        assert (entry.band or entry.value) == pytest.approx(own.band or own.value, abs=1e-11), (
            entry.definition
        )


def test_slips_are_found_or_listed_as_not_tried(tmp_path):
    frame = simulated()
    frame.to_csv(tmp_path / "p.csv", index=False)
    y, s = frame.label, frame.score
    planted = {
        "hard-predictions": step(y, s > 0.5),
        "reversed-scores": step(y, -s),
        "rounded-scores": step(y, s.round(2)),
        "half-precision": step(y, s.astype(np.float16).astype(float)),
        "other-class": step(1 - y, s),
    }
    result = whichauc.audit(
        tmp_path / "p.csv", {kind: f"{value:.8f}" for kind, value in planted.items()}, engine="stream"
    )
    *found, needs_every_score = result.sources
    assert [source.matches[0].slip_kind for source in found] == [source.name for source in found]
    assert needs_every_score.verdict == "unexplained"
    assert "the other-class slip" in " ".join(needs_every_score.not_tried)
