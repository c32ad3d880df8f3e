"""A whole audit of the same rows ends alike by every way of reading."""

import numpy as np
import pytest
from rule_samples import as_totals, loaded, orders, random_rules, saved, summary

from whichauc.commands.audit import audit
from whichauc.commands.run import Run
from whichauc.model.config import AuditConfig
from whichauc.model.rows import RowRule
from whichauc.tables import delimited, parquet


def review_of(frame, seed):
    """Sources that follow their rules, one that does not, and checks that lie close to their limits."""
    held, sources = loaded(frame), []
    for rule in random_rules(4, seed, by_position=False):
        if (found := summary(held, rule)) and 0 < found[1] < found[0]:
            sources.append({"name": f"source {len(sources)}", "value": f"{found[2]:.6f}", "rule": rule})
    days = (
        frame.groupby(frame["at"].dt.date).filter(lambda day: day.label.nunique() > 1)["at"].dt.date.unique()
    )
    points = [
        {"at": str(day), "value": f"{summary(held, RowRule(where={'at': day}))[2]:.4f}"} for day in days[:4]
    ]
    points.append({"at": "2031-01-01", "value": "0.5"})
    wrong = {"name": "wrong", "value": "0.987654", "rule": {"period": {"last_days": 30}}}
    return {
        "expect": "step",
        "sources": [*sources, {"name": "monitor", "numbers": points, "rule": {"window": {}}}, wrong],
        "operating_point": {"capacity": 40 + 7 * seed},
        "rules": {"min_precision": 0.7, "min_positives": int(frame.label.sum()) + seed % 2},
        "uncertainty": {"resamples": 100},
    }


def outcome(source, review, engine):
    result = audit(Run(source, AuditConfig(**review, data={"engine": engine, "time": "at"})))
    point = result.operating_point.selected
    return (
        result.exit_code,
        [(own.name, own.verdict, [(n.fits, n.outside) for n in own.numbers]) for own in result.sources],
        [np.round(np.array(own.declared.values, float), 11).astype(str).tolist() for own in result.sources],
        [(check.name, check.passed) for check in result.checks],
        (point.threshold, point.tp, point.fp),
    )


def test_verdicts_and_checks(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 300)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 6000)
    frame = orders(600, 1).drop(columns="customer")
    review = review_of(frame, 1)
    expected = outcome(frame, review, "auto")
    assert [verdict for _, verdict, _ in expected[1]] == ["confirmed"] * (len(review["sources"]) - 1) + [
        "contradicted"
    ]
    ways = [(path, engine) for path in saved(frame, tmp_path) for engine in ("memory", "stream")]
    for source, engine in [*ways, (as_totals(frame), "auto")]:
        assert outcome(source, review, engine) == expected, (source, engine)


@pytest.mark.spark
def test_verdicts_and_checks_in_spark(session, tmp_path):
    frame = orders(600, 2).drop(columns="customer")
    frame.to_parquet(tmp_path / "p.parquet", coerce_timestamps="us")
    review = review_of(frame, 2)
    review["sources"].pop()  # its search would only cost time here
    assert outcome(tmp_path / "p.parquet", review, "spark") == outcome(frame, review, "auto")
