"""The same evaluation, however it was saved."""

import csv
import gzip
import hashlib
import io
import json
import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from input_samples import CLEAN, LABELS, REFERENCE, SCORES, assert_clean, lines, read, refusal, save

from whichauc.model.config import DataOptions
from whichauc.predictions.dataset import column_names
from whichauc.tables.limits import LIMITS

FRAME = pd.DataFrame({"label": LABELS, "score": SCORES})
SAVED = {
    "tabs": lines("label\tscore", "{y}\t{s}"),
    "pipes": lines("label|score", "{y}|{s}"),
    "spaces": lines("# label score", "{y} {s}").replace("# ", ""),
    "decimal commas": lines("label;score", "{y};{c}"),
    "quoted decimal commas": lines("label,score", '{y},"{c}"'),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-le"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Model scores\n\n" + CLEAN,
    "padded title": "Scores, final;\nRows;8\n;\n" + lines("label;score", "{y};{c}"),
    "sep line": "sep=;\n" + lines("label;score", "{y};{s}"),
    "empty rows": CLEAN.replace("0.4\n", "0.4\n\n,\n   \n") + ",\n\n",
    "index": FRAME.to_csv(),
    "case and spaces": lines(" LABEL , Score ", " {y} , {s} "),
    "all quoted": lines('"label","score"', '"{y}","{s}"'),
    "rows end in a separator": lines("label,score", "{y},{s},"),
    "line breaks in a cell": lines("label,score,text", '{y},{s},"a\nb, ""c"""'),
    "inch marks": lines("label,score,size", '{y},{s},5" nail'),
    "no header": lines("", "{y},{s}"),
    "numpy savetxt": lines("", "{y}.000000e+00 {s:.18e}"),
    "percentages": lines("label,score", "{y},{s:.1%}"),
    "tensors": lines("label,score", "tensor({y}),\"tensor({s}, device='cuda:0')\""),
    "numpy reprs": lines("label,score", "np.int64({y}),np.float64({s})"),
    "one number in brackets": lines("label,score", "{y},[{s}]"),
    "json lines": FRAME.to_json(orient="records", lines=True),
    **{f"json {way}": FRAME.to_json(orient=way) for way in ("records", "columns", "split", "table")},
    "json lists": json.dumps({"label": LABELS, "score": SCORES}),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_forms(tmp_path, form):
    assert_clean(read(save(tmp_path, SAVED[form])))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig"])
def test_accented_labels_and_segments_survive(tmp_path, encoding):
    text = lines("vérité;score;région", "{y};{c};Genève – Zürich €", ("fidèle", "résilié"))
    path = save(tmp_path, text.encode(encoding))
    dataset = read(path, label="vérité", positive="RÉSILIÉ", where={"région": "Genève – Zürich €"})
    assert_clean(dataset)
    assert dataset.population.positive == "résilié"


def test_a_named_encoding(tmp_path):
    path = save(tmp_path, lines("label,score", "{y},{s}", ("остался", "ушёл")).encode("cp1251"))
    assert_clean(read(path, encoding="cp1251", positive="ушёл"))
    assert "--encoding" in refusal(path, encoding="utf-8")


@pytest.mark.parametrize("decimal", ".,")
def test_floats_are_exact(tmp_path, decimal):
    text = (REFERENCE / "binary_saturated.csv").read_text()
    expected = [float(row["score"]) for row in csv.DictReader(io.StringIO(text))]
    path = save(tmp_path, text.replace(",", ";").replace(".", decimal))
    assert read(path).evaluation.scores.tolist() == expected


@pytest.mark.parametrize("path", sorted(REFERENCE.glob("*.csv")), ids=lambda path: path.stem)
def test_reference_files_need_no_options(path):
    frame, dataset = pd.read_csv(path, dtype=str).map(float), read(path, weight="weight")
    assert dataset.population.shape == path.stem.split("_")[0]
    assert np.array_equal(dataset.evaluation.scores, frame.filter(like="score").squeeze(axis=1))
    assert np.array_equal(dataset.evaluation.weights, frame.weight)
    assert dataset.population.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize("data", [CLEAN.encode(), gzip.compress(CLEAN.encode()), FRAME.to_parquet()])
def test_standard_input_can_be_looked_at_and_then_loaded(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert column_names("-", DataOptions()) == ["label", "score"]
    assert_clean(dataset := read("-"))
    assert (dataset.paths, dataset.population.sha256) == ((), hashlib.sha256(data).hexdigest())


def test_parquet_parts_keep_their_order_and_their_partitions(tmp_path):
    for part, rows in (("day=2/part-2", FRAME[:3]), ("day=2/part-10", FRAME[3:5]), ("day=10/a", FRAME[5:])):
        (tmp_path / part).parent.mkdir(exist_ok=True)
        rows.to_parquet(tmp_path / f"{part}.parquet", index=False)
    save(tmp_path, "", "_SUCCESS")
    assert_clean(dataset := read(tmp_path))
    assert len(dataset.paths) == 3
    assert dataset.select({"day": "10"}).scores.tolist() == SCORES[5:]


@pytest.mark.parametrize(
    "scores",
    [
        pa.array([[1 - s, s] for s in SCORES]),
        pa.array([{"type": 1, "size": None, "indices": [], "values": [1 - s, s]} for s in SCORES]).cast(
            pa.struct(
                {
                    "type": pa.int8(),
                    "size": pa.int32(),
                    "indices": pa.list_(pa.int32()),
                    "values": pa.list_(pa.float64()),
                }
            )
        ),
        pa.array([Decimal(str(s)) for s in SCORES]),
        pa.array(map(str, SCORES)).dictionary_encode(),
    ],
    ids=["list", "spark vector", "decimal", "dictionary"],
)
def test_parquet_types(tmp_path, scores):
    pq.write_table(pa.table({"label": [bool(y) for y in LABELS], "probability": scores}), tmp_path / "p")
    assert_clean(read(tmp_path / "p"))


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title in ("test", "train"):
        sheet = book.create_sheet(title)
        for row in [["Export"], [], ["Label", "Score"], *zip(LABELS, SCORES, strict=True)]:
            sheet.append(row)
        book.save(tmp_path / f"{title}.xlsx")
    assert_clean(read(tmp_path / "test.xlsx"))
    assert "--sheet" in refusal(tmp_path / "train.xlsx")
    assert_clean(read(tmp_path / "train.xlsx", sheet="TRAIN"))


def test_numpy_files(tmp_path):
    np.savez(tmp_path / "p.npz", probs=SCORES, labels=np.float32(LABELS), threshold=0.5, classes=[0, 1])
    np.save(tmp_path / "both.npy", np.column_stack([LABELS, SCORES]))
    np.save(tmp_path / "proba.npy", np.column_stack([1 - np.array(SCORES), SCORES]))
    np.save(tmp_path / "y.npy", LABELS)
    assert_clean(read(tmp_path / "p.npz"))
    assert_clean(read(tmp_path / "both.npy"))
    assert_clean(read(tmp_path / "proba.npy", labels_file=str(tmp_path / "y.npy")))


def test_pickles_are_never_opened(tmp_path):
    np.savez(tmp_path / "p.npz", labels=np.array([{}, {}]), scores=[0.1, 0.2])
    assert "pickle" in refusal(tmp_path / "p.npz")
    assert "pickle" in refusal(save(tmp_path, pickle.dumps(SCORES)))


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.astype({"label": "category", "score": "Float64"}),
        FRAME.set_index("label"),
        pa.table(FRAME),
        {"y_true": LABELS, "y_score": np.array(SCORES)},
        (LABELS, SCORES),
        (FRAME.label, FRAME[["score"]]),
        (np.array(LABELS, bool), [[1 - s, s] for s in SCORES]),
    ],
    ids=lambda source: type(source).__name__,
)
def test_python_objects(source):
    assert_clean(dataset := read(source))
    assert dataset.population.sha256 == read((LABELS, SCORES)).population.sha256


def test_arrays_that_do_not_line_up():
    assert "shapes" in refusal((LABELS, SCORES[1:]))
    assert "different orders" in refusal((FRAME.label, FRAME.score[::-1]))
    assert "missing" in refusal((LABELS, np.ma.masked_less(SCORES, 0.1)))
    assert read((LABELS, SCORES, range(8))).evaluation.weights.tolist() == list(range(8))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "p.csv is empty"),
        ("label,score\n", "no rows"),
        ("label,score\n1,0.5\n0,0,25\n", "row 3: '0,0,25' has 3 cells"),
        ("label,score,id\n1,0.5,a\n\n0,0.25\n", "row 4"),
        ('label,score,text\n1,0.5,"a\n0,0.2,b\n1,0.1,c\n', "not closed"),
        ("label,score,score\n1,0.5,0.1\n0,0.2,0.3\n", "several columns"),
        ("0,1\n1,0.5\n0,0.25\n", "header or data"),
        ('{"label": 1, "score": 0.5}\n{"label": 0,\n', "line 3"),
        (gzip.compress(CLEAN.encode())[:-9], "Cannot read p.csv"),
        (FRAME.to_parquet()[:-9], "Cannot read p.csv"),
    ],
)
def test_damaged_files(tmp_path, content, expected):
    assert expected in refusal(save(tmp_path, content))


def test_paths_that_are_not_files(tmp_path):
    assert "URL" in refusal("s3://bucket/p.csv")
    assert "no file" in refusal(tmp_path / "absent.csv")
    assert "without Parquet" in refusal(tmp_path)


def test_limits(tmp_path, monkeypatch):
    assert "20,000 columns" in refusal(save(tmp_path, "a," * 30_000 + "\n"))
    assert "5,000 classes" in refusal((np.arange(6000), np.arange(6000)))
    monkeypatch.setitem(LIMITS, "bytes when decompressed", 50)
    assert "decompressed" in refusal(save(tmp_path, gzip.compress(CLEAN.encode())))


@pytest.mark.parametrize("content", [CLEAN, FRAME.to_parquet()], ids=["csv", "parquet"])
def test_clean_files_load_no_slow_library(tmp_path, content):
    code = (
        "import sys; from whichauc.predictions.dataset import *;"
        "from whichauc.model.config import DataOptions;"
        "load(sys.argv[1], DataOptions()).select({'label': '1'}).others();"
        "print({'openpyxl', 'charset_normalizer', 'pyspark'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, save(tmp_path, content)], text=True) == "set()\n"
    )
