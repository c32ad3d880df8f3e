"""Scripts select the rows that the audit did, whatever the file's form and its names."""

import ast
import gzip
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from script_checks import Bench, audit, check, check_source, is_plain
from sklearn.metrics import average_precision_score as step
from support import ROOT, simulated, trapezoid

import whichauc
from whichauc.commands.settings import prepare
from whichauc.errors import NoRows

sys.path.insert(0, str(ROOT / "tests" / "inputs"))
from rule_samples import TIME_FORMS, orders, random_rules, with_times  # noqa: E402

FRAME = simulated(seed=5, rows=300, decimals=3)
STEP = step(FRAME.label, FRAME.score)


def check_query(source, path):
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as database:
        database.register("predictions", database.read_csv(str(path)))
        found = sorted(row[-1] for row in database.execute(source.right_sql).fetchall())
    assert found == pytest.approx(sorted(number.agreed for number in source.numbers), abs=1e-11)


@pytest.mark.parametrize("config", sorted(ROOT.glob("fixtures/*/*.toml")), ids=lambda path: path.parent.name)
def test_the_sample_audits(config):
    path = prepare(config, [], {}).dataset.paths[0]
    for source in audit(config).sources:
        check_source(source, path.parent)
        if source.right_sql:
            check_query(source, path)


@pytest.mark.parametrize("form", TIME_FORMS)
def test_random_rules(tmp_path, form):
    frame, plain = with_times(orders(), form), []
    gappy = frame.assign(label=frame.label.where(frame.index % 17 > 0))
    frame.to_csv(tmp_path / "whole.csv", index=False)
    gappy.to_csv(tmp_path / "gappy.csv", index=False)
    gappy.set_index(frame.index[::-1].to_numpy()).to_parquet(tmp_path / "gappy.parquet")
    for place, rule in enumerate(random_rules(12, seed=len(form))):
        name = ("whole.csv", "gappy.csv", "gappy.parquet")[place % 3]
        options = {"drop_missing": True, "where": "store!=12"} if "gappy" in name else {}
        try:
            on = Bench(tmp_path / name, rule=rule, time="at", **options)
        except NoRows:
            continue
        plain.append(is_plain(on.check_named("trapezoid" if place % 2 else "step")))
    assert len(plain) > 6
    assert all(plain) or form in ("excel", "american", "days")


def test_a_series_is_a_loop_and_a_point_outside_is_nan(tmp_path):
    orders().to_csv(tmp_path / "p.csv", index=False)
    days = [{"at": str(day.date())} for day in pd.date_range("2024-03-07", periods=32)]
    for options in ({}, {"engine": "stream"}):
        on = Bench(tmp_path / "p.csv", days, time="at", timezone="Europe/Berlin", **options)
        script = on.check_named()
        assert on.question.rows[-1] is None and is_plain(script) == (not options)
        assert script.count("print(") == 1 and len(script) < 3000


def test_a_source_that_changed_has_a_script_for_each_stretch(tmp_path):
    frame = simulated(rows=1200).assign(day=np.repeat(pd.date_range("2024-05-01", periods=12), 100))
    frame.to_csv(tmp_path / "p.csv", index=False)
    numbers = [
        {
            "at": str(day.date()),
            "value": f"{(step if day.day < 8 else trapezoid)(rows.label, rows.score):.6f}",
        }
        for day, rows in frame.groupby("day")
    ]
    (source,) = audit(tmp_path / "p.csv", sources=[{"name": "a", "numbers": numbers}]).sources
    assert len(source.stretches) == 2
    check_query(source, tmp_path / "p.csv")
    check_source(source, tmp_path)


HOSTILE = [
    "it's",
    'say "x"',
    "a\nprint(1)",
    "{0} {column} {part}",
    "# rows",
    "back\\",
    "'''",
    "\u202edf",
    "rows, 5",
]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("text", HOSTILE)
def test_names_and_values_stay_text(tmp_path, text, suffix):
    label, score, region, other = (f"{role} {text}." for role in ("y", "s", "region", "older"))
    places = [f"{text} {place}" for place in "abc"]
    frame = pd.DataFrame(
        {
            label: np.where(FRAME.label, f"{text}!", "no"),
            score: FRAME.score,
            region: np.resize(places, 300),
            other: FRAME.score**2 + FRAME.weight / 9,
        }
    )
    path = tmp_path / f"{text}.{suffix}"
    getattr(frame, f"to_{suffix}")(path, index=False)
    numbers = [{}, *({"where": {region: place}} for place in places)]
    on = Bench(path, numbers, label=label, score=score, positive=f"{text}!")
    other_scores = next(each for each in on.slips() if each.causes[0].slip.kind == "other-scores")
    scripts = [on.check(other_scores), on.check_named("keras")]
    assert is_plain(scripts[0]) or text in ("a\nprint(1)", "\u202edf")
    assert all(line.isprintable() for script in scripts for line in script.split("\n"))
    assert all(ast.parse(script) for script in scripts)


def as_text(frame=FRAME, **options):
    return frame.to_csv(index=False, **options)


def with_cell(column, cell):
    frame = FRAME.astype({column: object})
    frame.loc[frame.index[frame.label == 1][-1], column] = cell
    return as_text(frame)


# The file's name and content, the audit's options, and whether plain pandas can read it.
FILES = {
    "index": ("p.csv", FRAME.to_csv(), {}, True),
    "windows": ("p.csv", "\ufeff" + as_text(lineterminator="\r\n") + "\r\n", {}, True),
    "quoted": ("p.csv", as_text(quoting=1), {}, True),
    "tabs": ("p.tsv", as_text(sep="\t"), {}, True),
    "gzip": ("p.csv.gz", gzip.compress(as_text().encode()), {}, True),
    "booleans": ("p.csv", as_text(FRAME.astype({"label": bool})), {}, True),
    "floats": ("p.csv", as_text(FRAME.astype({"label": float})), {}, True),
    "zero is positive": ("p.csv", as_text(), {"positive": 0, "lower_is_positive": True}, True),
    "a region NA": ("p.csv", with_cell("region", "NA"), {"where": "region in NA,north"}, True),
    "a gap": ("p.csv", with_cell("score", "NULL"), {"drop_missing": True}, True),
    "an odd gap": ("p.csv", with_cell("score", "\\N"), {"drop_missing": True}, True),
    "a label NA": ("p.csv", with_cell("label", "na"), {"drop_missing": True}, True),
    "text among the rest": ("p.csv", as_text() + "1,oops,1,1,east\n", {"where": "region!=east"}, False),
    "two spellings": ("p.csv", with_cell("label", "1.0"), {}, True),
    "folds in two spellings": ("p.csv", with_cell("region", "NORTH"), {"fold": "region"}, False),
    "a percentage": ("p.csv", with_cell("score", "5%"), {}, False),
    "decimal commas": ("p.csv", as_text(sep=";", decimal=","), {}, False),
    "a title": ("p.csv", "Export\n" + as_text(), {}, False),
    "an empty row": ("p.csv", as_text() + ",,,,\n", {}, False),
    "a last separator": ("p.csv", as_text(lineterminator=",\n").replace("region,", "region"), {}, False),
    "spaces": ("p.csv", as_text().replace(",", ", "), {}, False),
    "hidden gzip": ("p.csv", gzip.compress(as_text().encode()), {}, False),
    "utf-16": ("p.csv", as_text().encode("utf-16"), {}, False),
    "json": ("p.txt", FRAME.to_json(orient="records", lines=True), {}, False),
    "float32": ("p.parquet", FRAME.astype({"score": "float32"}).to_parquet(), {}, True),
    "labels as the index": ("p.parquet", FRAME.set_index("label").to_parquet(), {}, False),
    "nullable": ("p.parquet", FRAME.convert_dtypes().to_parquet(), {}, False),
}


@pytest.mark.parametrize("case", FILES)
def test_pandas_only_where_it_reads_the_file_alike(tmp_path, case):
    name, content, options, plain = FILES[case]
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    on = Bench(tmp_path / name, **options)
    assert is_plain(on.check_named("step(folds=mean)" if "fold" in options else "step")) == plain


def test_neighbouring_floats_stay_apart(tmp_path):
    scores = 0.3 + np.arange(300) * 2.0**-54
    FRAME.assign(score=scores).to_csv(tmp_path / "p.csv", index=False)
    (source,) = audit(tmp_path / "p.csv", {"a": "0.5"}, score="score").sources
    check(source.right_script, [step(FRAME.label, scores)], tmp_path)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_file_of_labels(tmp_path, elsewhere):
    labels = tmp_path / ("truth/p.csv" if elsewhere else "labels-p.csv")
    labels.parent.mkdir(exist_ok=True)
    FRAME.score.to_csv(tmp_path / "p.csv", index_label="id")
    FRAME.label[::-1].to_csv(labels, index_label="id")
    (source,) = audit(tmp_path / "p.csv", {"a": f"{STEP:.6f}"}, labels_file=labels, key="id").sources
    assert ("another folder" in source.right_script) == elsewhere and "truth" not in source.right_script
    labels.rename(tmp_path / "labels-p.csv")
    check(source.matches[0].script, [STEP], tmp_path)


def test_models_in_rows_and_rows_that_another_model_lacks(tmp_path):
    wide = FRAME[["label"]].assign(a=FRAME.score, b=FRAME.weight.where(FRAME.index > 30), id=FRAME.index)
    wide.to_csv(tmp_path / "wide.csv", index=False)
    wide.melt(["label", "id"], var_name="model", value_name="score").to_csv(
        tmp_path / "long.csv", index=False
    )
    sources = [{"name": name, "value": "0.5", "where": {"model": name}} for name in "ab"]
    for name, options in {"wide.csv": {}, "long.csv": {"model_column": "model", "key": "id"}}.items():
        for expect in ("step", "keras"):
            for source in audit(
                tmp_path / name, sources=sources, drop_missing=True, expect=expect, **options
            ).sources:
                check_source(source, tmp_path)


@pytest.mark.parametrize("given", [FRAME.sample(frac=1, random_state=0), (FRAME.label, FRAME.score)])
def test_without_a_file_the_script_says_what_it_needs(tmp_path, given):
    (source,) = audit(given, {"a": f"{STEP:.6f}"}).sources
    assert source.right_script.startswith("# The audit was not given a file")
    check(source.matches[0].script, [STEP], tmp_path, predictions=given)


def test_as_programs(tmp_path):
    def python(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], input=as_text(), cwd=tmp_path, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "p.csv").write_text(as_text())
    python("-m", "whichauc", "audit", "-", f"a={STEP:.6f}", "--json", "piped.json")
    for result in (
        whichauc.load_result(tmp_path / "piped.json"),
        audit(tmp_path / "p.csv", {"a": f"{STEP:.6f}"}),
    ):
        assert float(python("-c", result.sources[0].matches[0].script)) == pytest.approx(STEP, abs=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"where": "region=NORTH", "weight": "weight"},
        {"positive": "no", "lower_is_positive": True, "expect": "trapezoid"},
        {"where": ["fold in 1,2", "weight>1"], "expect": "roc"},
    ],
)
def test_the_query_gives_the_right_number(tmp_path, options):
    FRAME.assign(label=np.where(FRAME.label, "Yes", "No")).to_csv(tmp_path / "p.csv", index=False)
    (source,) = audit(tmp_path / "p.csv", {"a": "0.5"}, **options).sources
    check_query(source, tmp_path / "p.csv")


def test_recompute():
    north = FRAME[FRAME.region == "north"]
    assert whichauc.recompute(FRAME) == pytest.approx(STEP)
    found = whichauc.recompute(
        FRAME, "trapezoid", slip="score direction reversed", each=[{"where": "region=north"}]
    )
    assert found == pytest.approx([trapezoid(north.label, -north.score)])
    with pytest.raises(whichauc.InputError, match="Did you mean 'score direction reversed'"):
        whichauc.recompute(FRAME, slip="score direction reverse")
    with pytest.raises(whichauc.InputError, match="size"):
        whichauc.recompute(FRAME, rule={"limit": {"kind": "first"}})


def test_rules_that_the_search_finds_in_a_series(tmp_path):
    frame = simulated(seed=8, rows=2800).assign(at=pd.date_range("2024-05-01", periods=2800, freq="432s"))
    delays = pd.to_timedelta(np.random.default_rng(0).uniform(0, 5, 2800), unit="D").round("s")
    frame = frame.assign(label_at=frame["at"] + delays, label=frame.label * (frame["at"].dt.day != 3))
    frame.to_csv(tmp_path / "p.csv", index=False)
    days = frame["at"].dt.date
    seen = {
        "late": frame.assign(label=frame.label * (frame.label_at < "2024-05-15")),
        "north": frame[frame.region == "north"],
    }
    sources = [
        {
            "name": name,
            "numbers": [
                {"at": str(day), "value": f"{step(own.label, own.score):.6f}" if own.label.any() else "NaN"}
                for day, own in rows.groupby(days)
            ],
        }
        for name, rows in seen.items()
    ]
    late, north = audit(tmp_path / "p.csv", sources=sources, time="at").sources
    assert late.matches[0].rows.rule.labels and late.stretches and north.matches[0].rows.rule.where
    for source in (late, north):
        assert is_plain(source.matches[0].script)
        check_source(source, tmp_path)


def test_a_streamed_file(tmp_path):
    frame, north = simulated(rows=900), simulated(rows=900).query("region == 'north'")
    frame.to_csv(tmp_path / "p.csv", index=False)
    numbers = (
        step(north.label, north.score),
        step(frame.label, frame.score > 0.5),
        step(frame.label, frame.score.round(5)),
    )
    shown = {str(place): f"{number:.8f}" for place, number in enumerate(numbers)}
    own = {"ours": {"area": "trapezoid", "decimals": 5}}
    sources = audit(tmp_path / "p.csv", shown, engine="stream", definitions=own, expect="ours").sources
    assert sources[0].matches[0].rows and sources[1].matches[0].slip
    for source in sources:
        check_source(source, tmp_path)
    check_query(audit(tmp_path / "p.csv", {"a": "0.5"}, engine="stream").sources[0], tmp_path / "p.csv")


def test_a_frame_that_mixes_types_or_repeats_a_name(tmp_path):
    mixed = FRAME.assign(region=FRAME.region.astype(object).where(FRAME.region != "west", 7))
    for frame, where in ((mixed, "region=7"), (FRAME.rename(columns={"fold": " region"}), None)):
        (source,) = audit(frame, {"a": "0.5"}, where=where).sources
        check_source(source, tmp_path, predictions=frame)


@pytest.mark.parametrize("kind", ["Int64", "boolean", "Sparse[int]", "category", "int64[pyarrow]"])
def test_labels_of_every_pandas_type(tmp_path, kind):
    labels = pd.DataFrame({"label_a": [1, 0, 1, 0], "label_b": [0, 1, 1, 0]}).astype(kind)
    frame = labels.assign(score_a=[0.9, 0.8, 0.7, 0.1], score_b=[0.2, 0.6, 0.4, 0.5])
    for label, score in (("label_*", "score_*"), ("label_a", "score_a")):
        (source,) = audit(frame, {"a": "0.8333"}, label=label, score=score).sources
        check(source.right_script, [5 / 6], tmp_path, predictions=frame)


def test_a_filter_on_periods(tmp_path):
    frame = pd.DataFrame({"label": [1, 0, 1, 1], "score": [0.9, 0.8, 0.7, 0.1]})
    frame["day"] = pd.period_range("2026-03-01", periods=4)
    (source,) = audit(frame, {"a": "0.8333"}, where="day<2026-03-04").sources
    check(source.right_script, [5 / 6], tmp_path, predictions=frame)
