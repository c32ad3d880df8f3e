"""Totals from a warehouse, and files read in two passes."""

import re
from pathlib import Path

import duckdb
import numpy as np
import pytest
from input_samples import REFERENCE, assert_counts_match, monitoring_frame, read, refusal, save, step
from sklearn.metrics import average_precision_score

from whichauc.compute.preparation import PLAIN, Preparation
from whichauc.errors import NoRows
from whichauc.model.config import DataOptions, PointRule
from whichauc.model.rows import RowRule
from whichauc.predictions.counting import stream
from whichauc.predictions.load import load
from whichauc.predictions.request import Request
from whichauc.tables import delimited, parquet

FRAME = monitoring_frame()
NORTH, SOUTH, DAY = {"region": "north"}, {"region": "south"}, {"time": "2 March 2024"}


def test_the_documented_query(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "large-data.md").read_text(encoding="utf-8")
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.register("predictions", FRAME)
        database.sql(re.search(r"```sql\n(.*?)```", page, re.DOTALL)[1]).write_csv(
            str(tmp_path / "totals.csv")
        )
    dataset = read(tmp_path / "totals.csv")
    assert (dataset.population.read_as, dataset.evaluation.detail) == ("aggregated", "scores")
    assert_counts_match(dataset.evaluation, FRAME)
    assert_counts_match(dataset.select(RowRule(where=NORTH)), FRAME[FRAME.region == "north"])
    assert read(tmp_path / "totals.csv", fold="region").evaluation.fold_names == ("north", "south")


@pytest.mark.parametrize("count", ["1.5", "-1", "inf"])
def test_totals_must_be_counts(tmp_path, count):
    path = save(tmp_path, f"score,positives,negatives\n0.5,1,2\n0.2,{count},3\n")
    assert f"column 'positives', row 3: '{count}' is not a count" in refusal(path)


@pytest.fixture(params=["p.parquet", "p.csv", "p.csv.gz"])
def saved(request, tmp_path, monkeypatch):
    """Saves a frame so that it is read in several pieces."""
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 700)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 8000)

    def write(frame):
        (frame.to_parquet if "parquet" in request.param else frame.to_csv)(
            tmp_path / request.param, index=False
        )
        return tmp_path / request.param

    return write


@pytest.mark.parametrize("sign", [1, -1])
def test_streaming_gives_the_values_of_the_rows(saved, sign):
    options = {"weight": "weight", "fold": "fold", "lower_is_positive": sign < 0}
    path = saved(FRAME.assign(text="two\nlines"))
    dataset = read(path, selections=[NORTH, SOUTH, DAY], engine="stream", **options)
    assert dataset.evaluation.detail == "cells" and len(dataset.evaluation.labels) < len(FRAME) / 2
    assert dataset.population == read(path, **options).population.model_copy(update={"read_as": "streamed"})
    assert_counts_match(dataset.evaluation, FRAME, sign)
    assert_counts_match(dataset.select(RowRule(where=NORTH)), FRAME[FRAME.region == "north"], sign)
    assert_counts_match(dataset.select(RowRule(where=DAY)), FRAME[FRAME.time.dt.day == 2], sign)
    assert_counts_match(
        dataset.select(RowRule(where={"fold": "1"})), FRAME[FRAME.fold == 1], sign
    )  # not announced
    assert (
        dataset.share_rows(RowRule(where=DAY), RowRule(where=NORTH))
        and dataset.share_rows(RowRule(where={}), RowRule(where=DAY))
        and not dataset.share_rows(RowRule(where=NORTH), RowRule(where=SOUTH))
    )


def test_cells_respect_preparations_and_cuts(saved):
    rounded, options = Preparation(decimals=2), DataOptions(engine="stream", where=SOUTH)
    cells = load(
        saved(FRAME), Request(options, preparations=lambda _: [rounded], point=PointRule(threshold=0.0123))
    ).evaluation
    rows = FRAME[FRAME.region == "south"]
    assert cells.exact_for == {PLAIN, rounded}
    assert cells.counts[cells.scores >= 0.0123].sum() == (rows.score >= 0.0123).sum()
    ours = average_precision_score(cells.labels, np.round(cells.scores, 2), sample_weight=cells.counts)
    assert ours == pytest.approx(average_precision_score(rows.label, np.round(rows.score, 2)), abs=1e-12)


def test_a_file_sorted_by_label(saved):
    frame = FRAME.sort_values("label").assign(label=lambda f: f.label.map({0: "stay", 1: "churn"}))
    assert_counts_match(read(saved(frame), engine="stream", positive="churn").evaluation, FRAME)


@pytest.mark.parametrize(
    ("name", "value"), [("score", np.nan), ("score", np.inf), ("label", 2), ("weight", -1)]
)
def test_streaming_reports_faults_as_memory_does(saved, name, value):
    frame = FRAME.copy()
    frame.loc[[1500, 2900], name] = value
    path = saved(frame)
    assert refusal(path, weight="weight", engine="stream") == refusal(path, weight="weight", engine="memory")


def test_streaming_drops_missing_values_when_asked(saved):
    frame = FRAME.assign(score=FRAME.score.where(FRAME.index % 100 > 0))
    dataset = read(saved(frame), engine="stream", drop_missing=True)
    assert dataset.population.dropped == 30
    assert_counts_match(dataset.evaluation, frame.dropna())


def test_size_chooses_the_engine(saved, monkeypatch):
    path = saved(FRAME)
    in_memory = read(path)
    for limit in ("LARGE_PARQUET_ROWS", "LARGE_CSV_BYTES", "LARGE_GZIP_BYTES"):
        monkeypatch.setattr(stream, limit, 100)
    assert [d.population.read_as for d in (in_memory, read(path), read(path, engine="memory"))] == [
        "rows",
        "streamed",
        "rows",
    ]
    assert step(read(path).evaluation) == pytest.approx(step(in_memory.evaluation), abs=1e-12)
    with pytest.raises(NoRows, match="'north', 'south'"):
        read(path, selections=[{"region": "east"}]).select(RowRule(where="region=east"))


def test_what_needs_rows_is_read_into_memory():
    population = read(REFERENCE / "multiclass_skewed.csv", engine="stream").population
    assert population.read_as == "rows" and "read into memory" in population.notes[0]
