"""Two sets that share no case. Expected values are scikit-learn's, with weights worked out in pandas."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from diff_samples import average_precision, orders, where
from sklearn.metrics import average_precision_score

import whichauc

SHOPS = ["north", "south", "east", "west"]


def customers(seed, rows=12_000, shops=(0.25,) * 4, start="2026-05-01"):
    """The model knows less in the west."""
    random = np.random.default_rng(seed)
    shop = random.choice(4, rows, p=shops)
    risk = random.normal(-2.4, np.array([2.0, 1.8, 1.6, 0.8])[shop])
    return pd.DataFrame(
        {
            "day": pd.Timestamp(start) + pd.to_timedelta(random.integers(0, 60, rows), "D"),
            "shop": np.array(SHOPS)[shop],
            "amount": random.lognormal(4, 1, rows).round(2),
            "label": (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
            "score": 1 / (1 + np.exp(-risk)),
        }
    )


def fewer_negatives(frame, kept):
    return frame[(frame["label"] == 1) | (np.random.default_rng(5).random(len(frame)) < kept)]


def shuffled(frame, rows):
    scores = frame["score"].copy()
    scores[rows] = np.random.default_rng(6).permutation(scores[rows])
    return frame.assign(score=scores)


def split(first, second, **options):
    result = whichauc.diff(first, second, **options)
    assert result.matched_by is None
    assert sum(step.effect for step in result.steps) == pytest.approx(
        result.second.value - result.first.value, abs=1e-12
    )
    return result, {step.kind: step for step in result.steps}


def like(first, second, columns):
    """The first's value, with the second's share of each combination of these columns."""
    factors = second.value_counts(columns, normalize=True) / first.value_counts(columns, normalize=True)
    return average_precision(first.join(factors.rename("weight"), on=columns))


OFFLINE, PRODUCTION = customers(1), customers(2, start="2026-08-01")
WESTERN = customers(3, shops=(0.1, 0.15, 0.15, 0.6), start="2026-08-01")


def test_a_healthy_model_at_another_prevalence():
    first = fewer_negatives(OFFLINE, 0.35)
    result, steps = split(first, PRODUCTION, first_name="offline", second_name="production")
    assert result.like_for_like == pytest.approx(like(first, PRODUCTION, ["label"]), abs=1e-9)
    assert (result.model_change, result.steps[0].kind, steps["mix"].effect) == (
        "cannot_tell",
        "prevalence",
        0,
    )
    assert steps["ranking"].low < 0 < steps["ranking"].high and steps["prevalence"].high < 0
    correction = steps["prevalence"].correction
    assert (correction.side, correction.amount) == ("first", pytest.approx(0.35, abs=0.03))
    text = " ".join(str(result).split())
    assert "The model ranks as well as it did. PR AUC fell because positives are rarer in production." in text
    assert "as if offline had kept 3" in text


def test_another_mix_is_told_from_prevalence():
    first = fewer_negatives(OFFLINE, 0.6)
    result, steps = split(first, WESTERN, by="shop")
    assert result.like_for_like == pytest.approx(like(first, WESTERN, ["label", "shop"]), abs=1e-4)
    assert result.model_change == "cannot_tell" and steps["mix"].high < -0.03
    assert steps["mix"].pattern.startswith('more rows with shop "west"')
    assert result.columns == ("shop",)


@pytest.mark.parametrize("extra", ["nothing", "predicted", "band", "outcome"])
def test_a_broken_segment_is_named_whatever_else_the_files_hold(extra):
    frames = fewer_negatives(OFFLINE, 0.5), shuffled(WESTERN, WESTERN["shop"] == "south")
    made = {
        "nothing": lambda f: 0,
        "predicted": lambda f: f["score"] > 0.3,
        "band": lambda f: pd.cut(f["score"], [0, 0.05, 0.2, 0.5, 1], labels=list("abcd")).astype(str),
        "outcome": lambda f: np.where(f["label"], "refunded", "kept"),
    }[extra]
    result, steps = split(*(each.assign(extra=made) for each in frames), label="label")
    assert (result.model_change, steps["ranking"].pattern) == ("worse", 'with shop "south"')
    assert result.columns == ("shop", "amount")
    worst = result.segments[0]
    assert worst.values == pytest.approx([average_precision(f[f["shop"] == "south"]) for f in frames])


def test_swapping_the_files_turns_worse_into_better():
    result, steps = split(shuffled(PRODUCTION, PRODUCTION["shop"] == "north"), OFFLINE)
    assert (result.model_change, steps["ranking"].pattern) == ("better", 'with shop "north"')


def test_a_change_from_a_date_on():
    result, steps = split(OFFLINE, shuffled(PRODUCTION, PRODUCTION["day"] >= "2026-09-10"))
    assert result.model_change == "worse"
    assert abs(pd.Timestamp(steps["ranking"].rule.period.start) - pd.Timestamp("2026-09-10")).days <= 2


def test_a_change_everywhere_names_no_place():
    noise = np.random.default_rng(0).normal(0, 0.15, len(PRODUCTION))
    result, steps = split(OFFLINE, PRODUCTION.assign(score=PRODUCTION["score"] + noise))
    assert (result.model_change, steps["ranking"].rule) == ("worse", None)


def test_a_broken_segment_that_the_whole_hides():
    first, second = (customers(seed, 60_000, (0.3, 0.3, 0.3, 0.1)) for seed in (1, 2))
    second = shuffled(second, second["shop"] == "west")
    result, steps = split(first, second)
    assert not steps["ranking"].is_beyond_luck
    assert (result.model_change, steps["ranking"].pattern) == ("worse", 'with shop "west"')


def test_few_positives_cannot_tell_and_that_many_can():
    small = PRODUCTION[:400]
    result, _ = split(OFFLINE, small)
    assert result.model_change == "cannot_tell" and result.positives_needed > small["label"].sum()
    assert f"takes about {result.positives_needed:,} positives" in " ".join(str(result).split())
    rows = round(result.positives_needed / small["label"].mean())
    assert "ranks as well as it did" in str(split(customers(7, rows), customers(8, rows))[0])
    assert "too few" in str(split(OFFLINE, PRODUCTION[:25])[0])


def test_samples_of_one_population_seldom_differ():
    results = [split(customers(seed, 6000), customers(100 + seed, 400))[0] for seed in range(40)]
    assert sum(each.model_change != "cannot_tell" for each in results) <= 3
    assert sum(abs(each.second.value - each.first.value) > each.noise for each in results) <= 5


def test_late_labels_are_no_change_of_the_model():
    is_late = PRODUCTION["day"] > PRODUCTION["day"].max() - pd.Timedelta(days=10)
    second = where(PRODUCTION, is_late & (PRODUCTION.index % 5 > 0), label=0)
    result, steps = split(OFFLINE, second)
    correction = steps["labels"].correction
    assert (result.model_change, correction.side, correction.amount) == ("cannot_tell", "second", 10)
    assert correction.value == pytest.approx(average_precision(second[~is_late]))
    assert f"without those days it gives {correction.value:.4f}" in " ".join(str(result).split())


def test_a_real_fall_in_positives_is_not_late_labels():
    is_late = PRODUCTION["day"] > PRODUCTION["day"].max() - pd.Timedelta(days=10)
    second = PRODUCTION[~(is_late & (PRODUCTION["label"] == 1) & (PRODUCTION.index % 5 > 0))]
    assert "labels" not in split(OFFLINE, second)[1]


def test_labels_missing_throughout_are_not_put_down_to_the_model():
    result, _ = split(OFFLINE, where(PRODUCTION, PRODUCTION.index % 2 > 0, label=0))
    assert (result.model_change, result.doubt) == ("cannot_tell", "missing_labels")


@pytest.mark.parametrize("fault", ["unit", "missing", "zero", "release"])
def test_a_broken_input_among_the_columns_hides_no_change(fault):
    noise = np.random.default_rng(0).normal(0, 1.5, 12_000)
    first, second = (
        f.assign(risk=np.log(f["score"] / (1 - f["score"])), release="r1") for f in (OFFLINE, PRODUCTION)
    )
    rows = second.index % 5 < (5 if fault == "zero" else 2)
    broken = {"unit": second["risk"] / 60, "missing": np.nan, "zero": 0.0, "release": second["risk"]}[fault]
    second = where(second, rows, risk=broken, score=0.1, release="r2" if fault == "release" else "r1")
    first, second = (f.assign(score=f["score"] * np.exp(noise / 3)) for f in (first, second))
    assert split(first, second)[0].model_change == "worse"


def test_a_customers_rows_are_resampled_together():
    def repeated(seed):
        frame = customers(seed, 300).assign(customer_id=lambda f: 1000 * seed + f.index)
        return frame.loc[frame.index.repeat(20)].assign(score=lambda f: f["score"] + np.arange(6000) * 1e-7)

    assert sum(split(repeated(n), repeated(n + 50))[0].model_change != "cannot_tell" for n in range(12)) <= 2


def test_negatives_sampled_in_one_segment_get_no_weight_for_all():
    north = OFFLINE["shop"] == "north"
    result, steps = split(pd.concat([fewer_negatives(OFFLINE[north], 0.1), OFFLINE[~north]]), PRODUCTION)
    assert (result.model_change, steps["prevalence"].correction) == ("cannot_tell", None)


def test_a_group_that_one_side_lacks_is_a_step_of_its_own():
    new = shuffled(customers(9, 3000).assign(shop="online"), slice(None))
    result, steps = split(OFFLINE, pd.concat([PRODUCTION, new]))
    assert (result.model_change, steps["only_second"].rows) == ("cannot_tell", 3000)
    assert steps["only_second"].effect == pytest.approx(result.second.value - average_precision(PRODUCTION))
    assert 'The model does worse on the 3,000 rows with shop "online"' in str(result)


@pytest.mark.parametrize("decimals", [12, 2])
@pytest.mark.parametrize("ids", ["apart", "counters", "text", "by luck"])
def test_ids_that_share_no_case_need_no_option(ids, decimals):
    random = np.random.default_rng(0)
    numbers = np.arange(12_000)
    first, second = {
        "apart": (numbers, numbers + 10**6),
        "counters": (numbers, numbers),
        "text": ([f"a{n}" for n in numbers], [f"b{n}" for n in numbers]),
        "by luck": (random.permutation(30_000)[:12_000], random.permutation(30_000)[:12_000]),
    }[ids]
    frames = (
        f.assign(order_id=own).round({"score": decimals}) for f, own in ((OFFLINE, first), (WESTERN, second))
    )
    result, _ = split(*frames)
    assert (result.model_change, result.columns) == ("cannot_tell", ("shop", "amount"))


def test_a_key_that_matches_nothing_is_an_error():
    first, second = OFFLINE.assign(id=OFFLINE.index), PRODUCTION.assign(id=PRODUCTION.index + 10**6)
    with pytest.raises(whichauc.InputError, match="share only 0 of"):
        whichauc.diff(first, second, key="id")


@pytest.mark.parametrize(
    ("options", "message"), [({"by": "region"}, "both files need"), ({"by": "day"}, "Dates are not")]
)
def test_a_column_that_cannot_be_used_is_an_error(options, message):
    with pytest.raises(whichauc.InputError, match=message):
        whichauc.diff(OFFLINE, PRODUCTION, **options)


def test_weights_that_undo_the_sampling_leave_no_gap_in_prevalence():
    first = fewer_negatives(OFFLINE, 0.25).assign(weight=lambda f: np.where(f["label"], 1, 4.0))
    result, steps = split(first, PRODUCTION.assign(weight=1.0), weight="weight")
    assert result.first.value == pytest.approx(average_precision(first))
    assert not any(step.is_beyond_luck for step in steps.values())


def test_totals_give_what_their_rows_give():
    frames = [
        f[["shop", "label", "score"]].round({"score": 2}) for f in (fewer_negatives(OFFLINE, 0.5), WESTERN)
    ]
    totals = [
        f.groupby(["shop", "score"])["label"]
        .agg(positives="sum", negatives=lambda y: (1 - y).sum())
        .reset_index()
        for f in frames
    ]
    for found, expected in zip(split(*totals)[0].steps, split(*frames)[0].steps, strict=True):
        assert (found.kind, found.effect) == (expected.kind, pytest.approx(expected.effect, abs=1e-9))
        assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=0.3)


def test_several_classes_by_their_shares():
    def tickets(seed, shares):
        random = np.random.default_rng(seed)
        label = random.choice(3, 6000, p=shares)
        scores = np.exp(random.normal(1.5 * np.eye(3)[label]))
        frame = pd.DataFrame(scores / scores.sum(axis=1, keepdims=True), columns=["p_a", "p_b", "p_c"])
        return frame.assign(label=np.array(list("abc"))[label])

    first, second = tickets(0, [1 / 3] * 3), tickets(1, [0.85, 0.1, 0.05])
    result, steps = split(first, second)
    factors = second["label"].value_counts() / first["label"].value_counts()
    expected = average_precision_score(
        pd.get_dummies(first["label"]), first.iloc[:, :3], sample_weight=first["label"].map(factors)
    )
    assert (result.like_for_like, result.model_change) == (pytest.approx(expected), "cannot_tell")
    assert steps["prevalence"].pattern.startswith("class 'a' is more common")


def test_people_are_no_segments():
    names = [f"person{n}@example.com" for n in range(8)]
    first, second = (f.assign(email=np.resize(names, len(f))) for f in (OFFLINE, WESTERN))
    result, _ = split(first, second)
    assert not any("@example" in result.render(kind) for kind in ("html", "json", "markdown"))


@pytest.mark.spark
def test_spark_gives_the_effects_of_the_rows(session):
    frames = [f[["shop", "label", "score"]] for f in (OFFLINE, shuffled(WESTERN, WESTERN["shop"] == "north"))]
    result, steps = split(*map(session.createDataFrame, frames))
    for kind, expected in split(*frames)[1].items():
        assert (steps[kind].effect, steps[kind].pattern) == (pytest.approx(expected.effect), expected.pattern)
    assert result.model_change == "worse"


def test_the_command_names_sides_and_writes_every_output(tmp_path):
    OFFLINE.to_csv(tmp_path / "a.csv", index=False)
    shuffled(WESTERN, WESTERN["shop"] == "north").to_parquet(tmp_path / "b.parquet")
    outputs = ["--json", "r.json", "--html", "r.html", "--csv", "r.csv", "--junit", "r.xml"]
    commands = (
        [
            "diff",
            "a.csv",
            "b.parquet",
            "--by",
            "shop",
            "--first-name",
            "<b>test",
            "--second-name",
            "live",
            *outputs,
        ],
        ["render", "r.json"],
    )
    first, again = (
        subprocess.run(
            [sys.executable, "-m", "whichauc", *each], cwd=tmp_path, capture_output=True, text=True
        )
        for each in commands
    )
    assert (first.returncode, again.stdout) == (1, first.stdout)
    assert "The model ranks worse in live than in <b>test" in first.stdout
    page = (tmp_path / "r.html").read_text()
    assert "The change in each segment" in page and "<b>test" not in page


def test_with_a_key_sampled_negatives_are_named_and_corrected():
    whole = orders(8000)
    first = fewer_negatives(whole, 0.35)
    result = whichauc.diff(first, whole, first_name="offline", second_name="production")
    kept = (1 - first["label"]).sum() / (1 - whole["label"]).sum()
    right = average_precision(first.assign(weight=np.where(first["label"], 1, 1 / kept)))
    text = " ".join(str(result).split())
    assert f"offline kept {kept:.0%} of the negatives; at the true share it gives {right:.4f}" in text
    assert f"Which number do we quote? {average_precision(whole):.4f}." in text


def test_with_a_key_late_labels_are_named_and_corrected():
    whole = orders(8000)
    is_late = whole["day"] >= "2026-05-21"
    second = where(whole, is_late & (whole.index % 3 > 0), label=0)
    text = " ".join(str(whichauc.diff(whole, second, second_name="live")).split())
    right = average_precision(second[~is_late])
    assert f"the last 10 days have not all arrived in live; without those days it gives {right:.4f}" in text


@pytest.mark.parametrize("figures", ["prevalence", "counts"])
@pytest.mark.parametrize("is_broken", [False, True])
def test_audit_gives_the_files_value_at_the_sources_share(figures, is_broken):
    first = fewer_negatives(OFFLINE, 0.3)[["label", "score"]]
    second = shuffled(PRODUCTION, PRODUCTION["shop"] == "north") if is_broken else PRODUCTION
    beside = {
        "prevalence": {"prevalence": f"{second['label'].mean():.6f}"},
        "counts": {"rows": len(second), "positives": int(second["label"].sum())},
    }[figures]
    result = whichauc.audit(first, {"live": {"value": f"{average_precision(second):.3f}", **beside}})
    moved = result.sources[0].hints.at_its_prevalence
    assert moved.value == pytest.approx(like(first, second, ["label"]), abs=1e-5)
    text = " ".join(str(result).split())
    assert moved.covers_gap != is_broken and ("does not cover the gap" in text) == is_broken
    assert "Which number do we quote? It depends on the cases." in text
