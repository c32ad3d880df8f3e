"""Cases that are in a file more than once: under one id, or once for each model."""

import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from input_samples import read, refusal

from whichauc.model.config import DataOptions
from whichauc.model.record import RepeatedIds
from whichauc.model.rows import RowRule
from whichauc.predictions.load import load
from whichauc.predictions.request import Request

RANDOM = np.random.default_rng(2)
WIDE = pd.DataFrame(
    {
        "id": np.arange(60) + 1,
        "region": RANDOM.choice(["north", "south"], 60),
        "label": np.arange(60) % 3 == 0,
        **{model: RANDOM.random(60) for model in "abc"},
    }
)
LONG = WIDE.melt(["id", "region", "label"], var_name="model", value_name="score")
ONE = LONG[:60].drop(columns="model")
BY_MODEL = {"model_column": "model", "key": "id"}


def saved(folder, frame):
    frame.to_csv(folder / "p.csv", index=False)
    return folder / "p.csv"


@pytest.mark.parametrize("seed", range(3))
def test_a_long_table_gives_the_wide_one_in_any_order(tmp_path, seed):
    path = saved(tmp_path, LONG.sample(frac=1, random_state=seed))
    dataset = read(path, models=["c", "A"], **BY_MODEL)
    expected = WIDE.set_index("id").loc[dataset.frame.id.astype(int)]
    assert list(dataset.models) == ["c", "a"] and sorted(expected.index) == WIDE.id.tolist()
    for name, model in dataset.models.items():
        assert (model.scores.tolist(), model.labels.tolist()) == (
            expected[name].tolist(),
            expected.label.tolist(),
        )
    assert dataset.frame.region.tolist() == expected.region.tolist()
    assert read(path, models=["a", "c"], **BY_MODEL).frame.id.tolist() == dataset.frame.id.tolist()
    assert (dataset.population.repeated_ids, dataset.population.pooled_models) == (None, None)


def test_without_names_every_model_is_compared(tmp_path):
    LONG.rename(columns={"model": "arm"}).to_parquet(tmp_path / "p.parquet")
    dataset = read(tmp_path / "p.parquet", model_column="arm", key="id", lower_is_positive=True)
    assert list(dataset.models) == ["a", "b", "c"]
    assert dataset.select(RowRule(where={"arm": "b"})).scores.tolist() == (-WIDE.b).tolist()
    assert dataset.frame.region.tolist() == WIDE.region.tolist()


def test_several_columns_name_a_case():
    frame = LONG.assign(day=LONG.id % 2, id=(LONG.id + 1) // 2)
    assert read(frame, model_column="model", key="id, day").models["b"].scores.tolist() == WIDE.b.tolist()
    assert "repeated key for the model 'a', as in 90 rows" in refusal(frame, **BY_MODEL)


def test_a_long_table_with_its_labels_apart(tmp_path):
    truth = str(saved(tmp_path, WIDE[["id", "label"]][::-1]))
    dataset = read(LONG.drop(columns="label"), labels_file=truth, **BY_MODEL)
    assert dataset.models["c"].labels.tolist() == WIDE.label.tolist()


def test_a_long_table_with_a_score_per_class():
    scores = RANDOM.dirichlet(np.ones(3), 180)
    frame = LONG[["id", "model"]].assign(label=LONG.id % 3, **{f"p{k}": scores[:, k] for k in range(3)})
    assert np.array_equal(read(frame, **BY_MODEL).models["b"].scores, scores[60:120])


@pytest.mark.parametrize(
    ("frame", "options", "expected"),
    [
        (
            LONG.drop([3, 64, 65]),
            {},
            "only some models scored 3 of 60 cases, such as '5': 'a' lacks 1, 'b' lacks 2",
        ),
        (
            LONG.assign(label=LONG.label ^ (LONG.index == 70)),
            {},
            "row 72: 'True' differs .* case '11'.* 1 case,",
        ),
        (LONG.assign(w=LONG.index + 1), {"weight": "w"}, "column 'w', row 62.* 60 cases"),
        (LONG.assign(score=LONG.score.mask(LONG.index == 130)), {}, "'score' has 1 missing value .row 132"),
        (LONG.assign(model=LONG.model.mask(LONG.index == 9)), {}, "row 11 names no model"),
        (LONG, {"models": ["a", "d"]}, "no model 'd'.* 'a', 'b', 'c'"),
        (LONG, {"key": None}, "needs --key"),
    ],
)
def test_long_tables_that_cannot_be_compared(tmp_path, frame, options, expected):
    with pytest.raises(ValueError, match=expected):
        read(saved(tmp_path, frame), **BY_MODEL | options)


def test_a_missing_score_drops_the_case_for_every_model():
    dataset = read(LONG.assign(score=LONG.score.mask(LONG.index == 130)), drop_missing=True, **BY_MODEL)
    assert dataset.population.dropped == 1
    assert dataset.models["a"].scores.tolist() == WIDE.a.drop(10).tolist()


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("name", ["model", "Model Name", "model_id"])
def test_pooled_models_are_refused(tmp_path, engine, name):
    path = saved(tmp_path, LONG.drop(columns="id").rename(columns={"model": name}))
    message = refusal(path, engine=engine)
    assert "--where" in message and "--model-column" in message
    assert read(path, engine=engine, where={name: "b"}).population.pooled_models is None
    assert read(path, engine=engine, selections=[{name: "b"}]).population.pooled_models == name


def test_pooled_models_that_lack_some_cases():
    assert "--model-column" in refusal(LONG[:100])
    assert read(LONG.drop(columns="id")[:-2]).population.pooled_models == "model"


def test_a_model_that_replaced_another_is_only_noted():
    population = read(ONE.assign(model_version=np.where(ONE.id < 15, "v1", "v2"))).population
    assert population.pooled_models is None and "pooled" in population.notes[0]


@pytest.mark.parametrize("name", ["id", "transactionId", "customer_id"])
@pytest.mark.parametrize("spell", [int, "{:03}".format, "r{}".format])
def test_repeated_ids_are_counted(tmp_path, name, spell):
    frame = (
        pd.concat([ONE, ONE[:7], ONE[:1]]).assign(id=lambda f: f.id.map(spell)).rename(columns={"id": name})
    )
    for source in (frame, saved(tmp_path, frame)):
        assert read(source).population.repeated_ids == RepeatedIds(column=name, rows=8, positives=20)
    streamed = read(tmp_path / "p.csv", engine="stream").population
    assert (streamed.repeated_ids, streamed.unchecked_ids) == (None, name)


def test_weightless_positives_are_no_cases():
    frame = pd.concat([ONE, ONE]).assign(w=lambda f: f.id > 30)
    assert read(frame, weight="w").population.repeated_ids.positives == 10


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (ONE.assign(id=["07", "7", *range(8, 66)]), {}),
        (ONE.assign(id=["", "", *range(58)]), {}),
        (ONE.assign(customer_id=ONE.id // 3).drop(columns="id"), {}),
        (ONE.assign(id=ONE.id // 3), {"group": "id"}),
        (LONG.rename(columns={"model": "seed"}), {"fold": "region", "repeat": "seed"}),
    ],
    ids=["zeros", "gaps", "customers", "groups", "repeats"],
)
def test_ids_that_are_not_repeated_cases(frame, options):
    assert read(frame, **options).population.repeated_ids is None


@pytest.mark.parametrize(
    ("spell", "kind"), [(lambda n: uuid.UUID(int=n), pa.uuid()), (lambda n: bytes([255, n]), pa.binary(16))]
)
def test_ids_that_are_not_text(tmp_path, spell, kind):
    frame = pd.concat([ONE, ONE[:2]]).assign(id=lambda f: f.id.map(spell))
    ids = pa.array([uuid.UUID(int=n).bytes for n in [*ONE.id, 1, 2]], kind)
    pq.write_table(
        pa.table({"id": ids, "label": frame.label.values, "score": frame.score.values}),
        tmp_path / "p.parquet",
    )
    for source in (frame, tmp_path / "p.parquet"):
        assert read(source).population.repeated_ids.rows == 2


def test_segments_must_agree_between_models():
    with pytest.raises(ValueError, match="'region', row 61"):
        load(LONG.assign(region=LONG.model), Request(DataOptions(**BY_MODEL), reserved=["region"]))


@pytest.mark.parametrize("changed", ["label", "a", "b", "w", "fold", "g", "region"])
def test_the_hash_of_a_frame_covers_every_column_in_use(changed):
    def digest(frame):
        options = DataOptions(weight="w", fold="fold", group="g")
        return load(frame, Request(options, models=["a", "b"], reserved=["region"])).population.sha256

    frame = WIDE.assign(w=WIDE.c, fold=WIDE.id % 4, g=WIDE.id // 7)
    assert digest(frame) == digest(frame.assign(c=0))
    assert digest(frame) != digest(frame.assign(**{changed: np.roll(frame[changed], 1)}))
