"""Every command and engine reads an awkward column the same way."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score as step
from support import simulated

import whichauc
from whichauc.tables.column import Column

ROWS = simulated(rows=3000)[["label", "score"]].assign(id=np.arange(1, 3001))
TIMES = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 864_000, 3000), "s")
# Three values each, with the ways in which a file spells them. The first spelling of the first is typed.
AWKWARD = {
    "leading zeros": (["007"], ["012"], ["033"]),
    "with and without zeros": (["01"], ["1", "1.0"], ["2"]),
    "case and spaces": (["North", " north", "NORTH "], ["south"], ["west", "West"]),
    "whole floats": (["1", "1.0"], ["2.0", "2"], ["3"]),
    "NA is a region": (["NA"], ["EU"], ["APAC"]),
    "versions": (["1.10"], ["1.1"], ["2.0"]),
    "accents": (["Zürich", "Zu\u0308rich"], ["Zurich"], ["Genève"]),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, frame):
    frame.to_csv(name, index=False)
    return name


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", AWKWARD)
def test_a_column_has_the_same_values_everywhere(kind, seed):
    generator, spellings = np.random.default_rng(seed), AWKWARD[kind]
    which = generator.integers(3, size=len(ROWS))
    rows = ROWS.assign(store=[generator.choice(spellings[each]) for each in which])
    path, typed = saved("a.csv", rows), spellings[0][0]
    parts = [step(rows.label[which == each], rows.score[which == each]) for each in range(3)]
    for engine in ("memory", "stream"):
        assert whichauc.recompute(path, where={"store": typed}, engine=engine) == pytest.approx(parts[0])
        mean = whichauc.recompute(path, "step(folds=mean)", fold="store", engine=engine)
        assert mean == pytest.approx(np.mean(parts))
        (source,) = whichauc.audit(path, {"a": f"{parts[0]:.9f}"}, engine=engine, cross_check=False).sources
        assert (source.verdict, source.matches[0].rows.count) == ("other_rows", (which == 0).sum())
    both = saved("both.csv", rows.assign(other=rows.score**2))
    segments = whichauc.compare(
        both, ["score", "other"], by=["store"], resamples=100, cross_check=False
    ).segments
    assert sorted(each.values["score"] for each in segments) == pytest.approx(sorted(parts))
    for each in segments:
        assert whichauc.recompute(path, where={"store": each.name}) == pytest.approx(each.values["score"])
    (pattern,) = whichauc.diff(path, saved("b.csv", rows[which != 0]), key="id").steps[0].patterns
    assert pattern.rows == pattern.among == (which == 0).sum()
    assert whichauc.recompute(path, rule=pattern.rule.model_dump()) == pytest.approx(parts[0])


@pytest.mark.parametrize("spell", ["{:06}".format, "{}.0".format, " {} ".format, "tensor({})".format])
def test_keys_that_diff_matches_also_join_a_file_of_labels(spell):
    other = ROWS.assign(id=ROWS.id.map(spell)).sample(frac=1, random_state=0)
    assert whichauc.diff(saved("a.csv", ROWS), saved("b.csv", other), key="id").matched == len(ROWS)
    labels = saved("labels.csv", other[["id", "label"]])
    value = whichauc.recompute(ROWS[["id", "score"]], labels_file=labels, key="id")
    assert value == pytest.approx(step(ROWS.label, ROWS.score))


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["created_at", "created", "eventTime", "scored_on", "wann"])
def test_a_column_of_times_dates_an_export_under_any_name(name, form):
    rows, day = ROWS.assign(**{name: TIMES}), ROWS[TIMES.normalize() == "2024-03-05"]
    getattr(rows, f"to_{form}")(path := f"a.{form}", index=False)
    export = pd.DataFrame(
        {"source": ["dash"], "value": f"{step(day.label, day.score):.6f}", "date": "2024-03-05"}
    )
    assert whichauc.audit(path, saved("dated.csv", export), cross_check=False).sources[0].verdict == "matched"


def test_the_time_of_the_prediction_is_told_from_that_of_the_account():
    rows = ROWS.assign(signal_time=TIMES, account_start=TIMES - pd.to_timedelta(ROWS.id % 900 + 1, "D"))
    recent = ROWS[TIMES >= "2024-03-08"]
    value = whichauc.recompute(saved("a.csv", rows), rule={"period": {"last_days": 3}})
    assert value == pytest.approx(step(recent.label, recent.score))


@pytest.mark.parametrize(
    ("name", "values", "typed"),
    [
        ("sign in type", ["a", "b", "c"], "sign in type in a,b"),
        ("sign in type", ["a", "b", "c"], "sign in type not in c"),
        ("status", ["logged in user", "guest", "c"], "status in logged in user,guest"),
    ],
)
def test_the_word_in_may_be_part_of_a_name_or_of_a_value(name, values, typed):
    rows, kept = ROWS.assign(**{name: np.array(values)[ROWS.id % 3]}), ROWS[ROWS.id % 3 < 2]
    assert whichauc.recompute(rows, where=[typed]) == pytest.approx(step(kept.label, kept.score))


def test_a_prevalence_by_weight_fits_other_rows_too():
    rows = simulated(rows=3000).assign(weight=lambda frame: np.where(frame.label, 1, 2 + frame.weight))
    part = rows[rows.region != "west"]
    number = {"value": f"{step(part.label, part.score, sample_weight=part.weight):.8f}"}
    shares = {
        np.average(part.label, weights=part.weight): "other_rows",
        part.label.mean(): "other_rows",
        0.5: "unexplained",
    }
    for share, verdict in shares.items():
        result = whichauc.audit(
            rows, {"a": number | {"prevalence": f"{share:.4f}"}}, weight="weight", cross_check=False
        )
        assert result.sources[0].verdict == verdict


def test_a_period_in_a_parquet_file_is_named_as_pandas_prints_it():
    months = TIMES.to_period("M")
    ROWS.assign(month=months).to_parquet("a.parquet")
    own = ROWS[months == months[0]]
    for engine in ("memory", "stream"):
        value = whichauc.recompute("a.parquet", where={"month": str(months[0])}, engine=engine)
        assert value == pytest.approx(step(own.label, own.score))


@pytest.mark.parametrize("spell", ["u{}", "{:016x}", "{}@example.org", "é{}ü", " {}"])
@pytest.mark.parametrize("copies", [0, 1, 5000])
def test_many_text_ids_are_told_apart_as_pandas_does(spell, copies):
    numbers = np.random.default_rng(0).permutation(110_000)
    numbers[len(numbers) - copies :] = numbers[20_000 : 20_000 + copies]
    ids = pd.Series([spell.format(number) for number in numbers.tolist()], dtype="large_string[pyarrow]")
    codes, cells = Column(ids).distinct
    assert np.array_equal(codes, pd.factorize(ids)[0]) and cells.to_pylist() == ids.unique().tolist()


@pytest.mark.parametrize("last", ["0", "", "10", "é", " "])
def test_many_cells_of_one_letter_are_told_apart_as_pandas_does(last):
    letters = [*np.random.default_rng(0).choice(list("10y"), 110_000).tolist(), last]
    cells = pd.Series(letters, dtype="large_string[pyarrow]")[5:]
    codes, distinct = Column(cells).distinct
    assert np.array_equal(codes, pd.factorize(cells)[0]) and distinct.to_pylist() == cells.unique().tolist()
