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
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
import pytest
from input_samples import CLEAN, LABELS, REFERENCE, SCORES, assert_clean, lines, read, refusal, save

from whichauc.model.config import DataOptions
from whichauc.model.rows import RowRule
from whichauc.predictions.preview import Preview
from whichauc.tables.files import LIMITS, InputFile, arrow_reader
from whichauc.tables.reading import read_texts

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
    **{f"json {way}": FRAME.to_json(orient=way) for way in ("records", "columns", "split", "table", "index")},
    **{f"json {way} by id": FRAME.rename("id{}".format).to_json(orient=way) for way in ("columns", "index")},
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
    assert Preview("-", DataOptions()).names == ["label", "score"]
    assert_clean(dataset := read("-"))
    assert (dataset.paths, dataset.population.sha256) == ((), hashlib.sha256(data).hexdigest())


def test_parquet_parts_keep_their_order_and_their_partitions(tmp_path):
    for part, rows in (("day=2/part-2", FRAME[:3]), ("day=2/part-10", FRAME[3:5]), ("day=10/a", FRAME[5:])):
        (tmp_path / part).parent.mkdir(exist_ok=True)
        rows.to_parquet(tmp_path / f"{part}.parquet", index=False)
    save(tmp_path, "", "_SUCCESS")
    assert_clean(dataset := read(tmp_path))
    assert len(dataset.paths) == 3
    assert dataset.select(RowRule(where={"day": "10"})).scores.tolist() == SCORES[5:]
    (tmp_path / "day=10").rename(tmp_path / "day=11")
    assert read(tmp_path).population.sha256 != dataset.population.sha256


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
        "import sys; from whichauc.predictions.load import *;"
        "from whichauc.model.config import DataOptions; from whichauc.model.rows import RowRule;"
        "load(sys.argv[1], Request(DataOptions())).select(RowRule(where={'label': '1'})).others();"
        "print({'openpyxl', 'charset_normalizer', 'pyspark'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, save(tmp_path, content)], text=True) == "set()\n"
    )


def test_a_wide_parquet_file_is_read_as_far_as_needed(tmp_path, monkeypatch):
    FRAME.assign(f0=0.5, f1=range(8), part=list("xxxxyyyy"))[
        ["f0", "label", "f1", "score", "part"]
    ].to_parquet(tmp_path / "p.parquet")
    asked, original = [], pq.ParquetFile.read
    monkeypatch.setattr(
        pq.ParquetFile, "read", lambda file, names: asked.extend(names) or original(file, names)
    )
    dataset = read(tmp_path / "p.parquet", label="label", where={"part": "y"})
    assert asked == ["label", "score", "part"]
    assert list(dataset.frame) == ["f0", "label", "f1", "score", "part"]
    assert dataset.frame.f1.tolist() == [4, 5, 6, 7]


@pytest.mark.parametrize(
    ("log", "given", "expected"),
    [
        ("t/_delta_log/0.json", "t", "Delta"),
        ("t/_delta_log/0.json", "t/data", "Delta"),
        ("t/_delta_log/0.json", ".", "Delta"),
        ("t/metadata/v1.metadata.json", "t/data", "Iceberg"),
        ("t/.hoodie/hoodie.properties", "t", "Hudi"),
        ("t/data/_spark_metadata/0", "t/data", "streaming sink"),
        ("t/data/_committed_2", "t", "Databricks"),
        ("t/data/_started_1", "t/data", "Databricks"),
    ],
)
def test_folders_that_may_keep_deleted_rows_are_refused(tmp_path, log, given, expected):
    for name, content in ((log, b"{}"), ("t/data/part-0-tid-1-a.parquet", FRAME.to_parquet())):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        save(tmp_path, content, name)
    assert expected in refusal(tmp_path / given)


def test_markers_beside_parquet_parts(tmp_path):
    (tmp_path / "_day=1").mkdir()
    FRAME.to_parquet(tmp_path / "_day=1" / "part-0-tid-7-a.parquet")
    for marker in ("day=1_$folder$", "_day=1/_started_7", "_day=1/_committed_7", "_day=1/.part-0.crc"):
        save(tmp_path, "", marker)
    assert_clean(read(tmp_path, where={"_day": "1"}))


def test_bigquerys_probabilities_name_their_classes(tmp_path):
    entries = [sorted([(1, s), (0, 1 - s)], key=lambda entry: -entry[1]) for s in SCORES]
    frame = FRAME[["label"]].assign(
        predicted_label=[row[0][0] for row in entries],
        predicted_label_probs=[[{"label": label, "prob": p} for label, p in row] for row in entries],
    )
    for content in (frame.to_parquet(), frame.to_json(orient="records", lines=True)):
        assert_clean(read(save(tmp_path, content)))


def test_pickled_ids_are_left_out(tmp_path):
    np.savez(tmp_path / "p.npz", y_true=LABELS, y_score=SCORES, ids=np.array(list("abcdefgh"), dtype=object))
    assert_clean(dataset := read(tmp_path / "p.npz"))
    assert "'ids'" in dataset.population.notes[0]


@pytest.mark.parametrize("extra", ['"2024-03-14T23:00:00-05:00"', "123456789012345678901234567890", '"007"'])
@pytest.mark.parametrize("first", ["null", None])
def test_json_lines_keep_their_cells(tmp_path, extra, first):
    rows = [f'{{"label": {y}, "score": {s}, "x": {extra}}}' for y, s in zip(LABELS, SCORES, strict=True)]
    rows[0] = rows[0].replace(extra, first or extra)
    assert read(save(tmp_path, "\n".join(rows))).frame.x.iloc[-1] == extra.strip('"')


@pytest.mark.parametrize("kind", [np.float32, pd.ArrowDtype(pa.float32())])
def test_a_float32_is_the_number_that_it_shows(tmp_path, kind):
    frame = pd.DataFrame({"label": LABELS, "score": [0.7, 1e-30, *np.random.default_rng(0).random(6)]})
    frame = frame.astype({"score": np.float32})
    expected = [float(str(score)) for score in frame.score.to_numpy()]
    for source in (frame.astype({"score": kind}), save(tmp_path, frame.to_parquet())):
        assert read(source).evaluation.scores.tolist() == expected
    assert expected[0] == 0.7


def test_texts_as_polars_gives_them():
    views = pa.array(list("abababab"), pa.string_view())
    kinds = {
        "category": pa.DictionaryArray.from_arrays(pa.array([0, 1] * 4, pa.uint32()), views[:2]),
        "struct": pa.StructArray.from_arrays([views], ["text"]),
        "list": pa.LargeListArray.from_arrays(range(9), views),
    }
    dataset = read(pa.table({"label": LABELS, "score": SCORES, **kinds}), where={"category": "b"})
    assert dataset.frame.score.tolist() == SCORES[1::2]


def test_bins_and_periods_are_their_texts():
    frame = FRAME.assign(
        bin=pd.cut(FRAME.score, [0, 0.5, 1]), month=pd.PeriodIndex(["2024-01", "2024-02"] * 4, freq="M")
    )
    assert read(frame, fold="bin").evaluation.fold_names == ("(0.0, 0.5]", "(0.5, 1.0]")
    assert read(frame, fold="month").evaluation.fold_names == ("2024-01", "2024-02")


@pytest.mark.parametrize("seed", range(4))
def test_the_same_rows_in_any_format_and_order_of_columns(tmp_path, seed):
    random = np.random.default_rng(seed)
    rows = random.integers(20, 60)
    columns = {
        "id": random.integers(rows, size=rows),
        "label": np.arange(rows) % 3 == 0,
        "score": (random.random(rows) ** 9).astype(np.float32 if seed % 2 else float),
        "w": random.integers(1, 9, rows) / 4,
        "part": random.choice(["a", "b", "NA"], rows),
    }
    frame = pd.DataFrame(columns)[random.permutation(list(columns))]
    expected = [float(str(score)) for score in columns["score"]]
    records = frame.assign(score=expected).to_dict("records")
    np.savez(tmp_path / "p.npz", **columns)
    contents = (frame.to_csv(), frame.to_csv(sep=";", decimal=","), frame.to_parquet(), json.dumps(records))
    contents += ("\n".join(map(json.dumps, records)),)
    files = [save(tmp_path, content, str(number)) for number, content in enumerate(contents)]
    for source in (frame, columns, pa.table(frame), tmp_path / "p.npz", *files):
        dataset = read(source, weight="w", fold="part")
        data = dataset.evaluation
        assert (data.scores.tolist(), data.labels.tolist()) == (expected, frame.label.tolist())
        assert data.weights.tolist() == frame.w.tolist()
        assert [data.fold_names[code] for code in data.folds] == frame.part.tolist()
        assert dataset.population.repeated_ids.rows == frame.id.duplicated().sum()


@pytest.mark.parametrize("day", [1710374400000, 45365], ids=["epoch milliseconds", "excel serial"])
def test_days_saved_as_numbers(tmp_path, day):
    """Both are 14 March 2024."""
    frame = FRAME.assign(day=[day] * 3 + [day + (1 if day < 1e6 else 86_400_000)] * 5)
    for content in (frame.to_csv(), frame.to_json(orient="records", lines=True)):
        assert (
            read(save(tmp_path, content), where={"day": "2024-03-14"}).evaluation.scores.tolist()
            == SCORES[:3]
        )


def test_a_lazy_frame_is_collected():
    class LazyFrame:
        """The two methods by which Polars' is known."""

        def collect_schema(self): ...

        def collect(self):
            return pa.table(FRAME)

    assert_clean(read(LazyFrame()))


@pytest.mark.parametrize("units", ["0/1,probability", "[-],[%]", ",%", "flag,(0-1)"])
@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_a_row_of_units_is_named(tmp_path, units, engine):
    message = refusal(save(tmp_path, CLEAN.replace("score\n", f"score\n{units}\n")), engine=engine)
    assert "row 2" in message and "units" in message


@pytest.mark.parametrize(
    ("value", "style", "shown", "padded"),
    [
        (0.8, "General", "0.8", 0),
        (0.8, "0.0000", "0.8000", 3),
        (0.79996, "0.0000", "0.8000", 0),
        (0.125, "0.00", "0.13", 0),
        (0.496, "0.00%", "49.60%", 1),
        (0.5, "0%", "50%", 0),
        (0.8, '_(* #,##0.000_);_(* \\(#,##0.000\\);_(* "-"???_);_(@_)', "0.800", 2),
        (0.8, "[$€-407] #,##0.00;[Red]-0.0", "0.80", 1),
        (0.81234, "0.0##", "0.812", 0),
        (0.8, "0.00##", "0.80", 1),
        (0.8, '0.00" of 100%"', "0.80", 1),
        (0.08, "0.00E+00", "8.00E-02", 2),
        (1, ".000", "1.000", 3),
        (12480, "#,##0", "12480", 0),
    ],
)
def test_excel_cells_as_displayed(tmp_path, value, style, shown, padded):
    book = openpyxl.Workbook()
    for row in (["Report"], ["source", "value"], ["notebook", value]):
        book.active.append(row)
    book.active["B3"].number_format = style
    book.save(tmp_path / "r.xlsx")
    frame = read_texts(InputFile(tmp_path / "r.xlsx"), lambda name: name == "value")
    assert (frame.loc[3, "value"], frame.attrs["padded"].get((3, "value"), 0)) == (shown, padded)


def test_arrows_threads_are_given_no_python_object(tmp_path, monkeypatch):
    """One that they let go of while Python exits aborts the process."""
    original, calls = arrow_csv.read_csv, []

    def spy(stream, read_options, parse_options, *rest):
        calls.append((read_options.use_threads, parse_options.invalid_row_handler))
        return original(stream, read_options, parse_options, *rest)

    monkeypatch.setattr(arrow_csv, "read_csv", spy)
    assert_clean(read(save(tmp_path, CLEAN + "   \n")))
    assert calls and not any(threads and handler for threads, handler in calls)
    data = CLEAN.encode()
    assert arrow_reader(data).read_buffer().address != pa.py_buffer(data).address
