"""Every slip, and every definition, has a script that prints its value."""

import re

import numpy as np
import pandas as pd
import pytest
from script_checks import Bench, audit, check_source, is_plain
from support import DATA, ROOT, simulated
from test_slips import FRAME, PLANTED

from whichauc.catalog.slips import SLIPS


def binary():
    frame, generator = simulated(seed=1, rows=301), np.random.default_rng(2)
    frame = frame.assign(
        older=generator.random(301),
        y_pred=(frame.score > 0.3).astype(int),
        at=pd.Timestamp("2024-01-25") + pd.to_timedelta(generator.integers(24 * 40, size=301), unit="h"),
    )
    return pd.concat([frame, frame.head(20), frame.tail(9).assign(older=0.5)])


def margins():
    frame = simulated(seed=2, rows=200)
    other = np.random.default_rng(3).normal(size=200)
    return frame[["label"]].assign(score=frame.score * 60 + 15, logit_a=other, logit_b=other + frame.score)


def classes(shape):
    generator, names = np.random.default_rng(0), np.array(["low", "mid", "high"])
    truth = generator.integers(3, size=150)
    onehot = truth[:, None] == range(3) if shape == "multiclass" else generator.random((150, 3)) < 0.4
    scores = generator.gamma(1 + 2 * onehot)
    frame = pd.DataFrame(scores / scores.sum(axis=1, keepdims=True), columns=[f"score_{n}" for n in names])
    labels = {f"label_{name}": own.astype(int) for name, own in zip(names, onehot.T, strict=True)}
    frame = frame.assign(weight=generator.uniform(0.5, 2, 150), fold=np.arange(150) % 3)
    return frame.assign(**({"label": names[truth]} if shape == "multiclass" else labels))


NAMED = {"label": "label", "score": "score"}
CASES = {
    "binary": (binary, NAMED),
    "weighted": (binary, {**NAMED, "weight": "weight", "fold": "fold"}),
    "reversed": (lambda: binary().eval("score = 1 - score"), {**NAMED, "lower_is_positive": True}),
    "margins": (margins, NAMED),
    "multiclass": (lambda: classes("multiclass"), {}),
    "multilabel": (lambda: classes("multilabel"), {"weight": "weight"}),
}


def bench(case, folder):
    CASES[case][0]().to_csv(folder / "p.csv", index=False)
    return Bench(folder / "p.csv", **CASES[case][1])


def test_every_slip_has_a_script_that_was_run(tmp_path):
    ran, plain = set(), set()
    for number, case in enumerate(CASES):
        on = bench(case, tmp_path)
        alike = {}
        for each in on.slips(lambda entry: entry.usual or entry.definition.bins == 200):
            # One of the variants that differ only in a number or a column, and another in the next case.
            alike.setdefault(re.sub(r"[\d,]+|'.*'", "", each.causes[0].variant.phrase), []).append(each)
        for group in alike.values():
            group = [each for each in group if each.entry.usual] or group
            hypothesis = group[(7 * number + len(group) // 2) % len(group)]
            ran.add(hypothesis.causes[0].slip.kind)
            if is_plain(on.check(hypothesis)):
                plain.add(hypothesis.causes[0].slip.kind)
    assert ran == {slip.kind for slip in SLIPS}
    on_grids = {"missing-sigmoid", "doubled-sigmoid", "other-grid", "running-mean"}
    assert ran - plain == on_grids | {"top-of-each-group"}


def test_the_planted_slips(tmp_path):
    FRAME.to_csv(tmp_path / "p.csv", index=False)
    with pytest.warns(UserWarning, match="No positive class"):
        shown = {str(index): f"{compute():.7f}" for index, (_, compute) in enumerate(PLANTED)}
    for source in audit(tmp_path / "p.csv", shown, **NAMED).sources:
        assert source.verdict == "slip"
        check_source(source, tmp_path)


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("progress-bar-mean.csv", "0.599126"),
        ("top-k.csv", "0.728593"),
        ("one-logit-column.csv", "0.509069"),
        ("saturated-sigmoid.csv", "0.140578"),
        ("drop-last.csv", "0.672239"),
        ("sampler-padding.csv", "0.578626"),
        ("one-shard.csv", "0.582296"),
        ("masked-labels.csv", "0.636527"),
    ],
)
def test_causes_from_bug_reports(name, number):
    (source,) = audit(ROOT / "tests/causes" / name, {"dashboard": number}).sources
    assert source.verdict in ("slip", "other_rows")
    check_source(source, ROOT / "tests/causes")


@pytest.mark.parametrize("case", ["weighted", "multiclass", "multilabel"])
def test_definitions_with_weights_folds_and_classes(tmp_path, case):
    on = bench(case, tmp_path)
    for place, each in enumerate(on.definitions(on.entries)):
        if each.entry.usual:
            assert is_plain(on.check(each))
        elif place % 6 == 0:
            on.check(each)


@pytest.mark.parametrize("name", ["binary_no_negatives", "multiclass_absent_class", "multilabel_empty_tag"])
def test_undefined_values_and_placeholders(name):
    on = Bench(DATA / f"{name}.csv")
    main = [entry for entry in on.entries if entry.common and entry.definition.points == "scores"]
    assert any([is_plain(on.check(each)) for each in on.definitions(main)])  # noqa: C419


@pytest.mark.parametrize("options", [{}, {"weight": "weight"}, {"fold": "fold"}])
def test_segments_and_folds_of_one_class(tmp_path, options):
    frame = simulated(rows=200)
    frame["label"] = np.where(
        frame.region == "west", 1, frame.label * (frame.region != "south") * (frame.fold > 0)
    )
    frame.to_csv(tmp_path / "p.csv", index=False)
    numbers = [{"where": {"region": name}} for name in ("north", "south", "west")]
    on = Bench(tmp_path / "p.csv", numbers[:1] if "fold" in options else numbers, **options)
    folds = ",folds=by-size" * ("fold" in options)
    for area in ("step", "trapezoid", "roc"):
        for settings in ("empty=skip", "empty=count,no_positives=0.5"):
            assert is_plain(on.check_named(f"{area}({settings}{folds})"))


def test_a_placeholder_is_not_the_right_number():
    (source,) = audit(DATA / "binary_no_positives.csv", {"a": "0.000"}, expect="sklearn").sources
    assert (source.matches[0].values, source.numbers[0].agreed) == ((0,), None)
    check_source(source, DATA)
