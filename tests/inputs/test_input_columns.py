"""Finding labels and scores, and refusing to guess."""

import numpy as np
import pandas as pd
import pytest
from input_samples import CLEAN, LABELS, SCORES, assert_clean, lines, read, refusal, save
from sklearn.metrics import average_precision_score

import whichauc


@pytest.mark.parametrize(
    "labels", [("0.0", "1.0"), ("-1", "1"), ("False", "TRUE"), (" no", "Yes "), ("0e+00", "1E+00")]
)
def test_usual_labels_need_no_option(tmp_path, labels):
    assert_clean(read(save(tmp_path, lines("label,score", "{y},{s}", labels))))


@pytest.mark.parametrize(
    "labels", [("stay", "churn"), ("1", "2"), ("1", "0"), ("none", "fraud"), ("1", "-1")]
)
def test_positive_names_the_label(tmp_path, labels):
    assert_clean(read(save(tmp_path, lines("label,score", "{y},{s}", labels)), positive=labels[1].upper()))


CONVENTIONS = {
    "h2o": (lines("predict,p0,p1,churned", "{h},{q},{s},{y}"), {}),
    "h2o with yes and no": (lines("predict,p0,p1,y", "{h},{q},{s},{y}", ("no", "yes")), {}),
    "spark": (
        lines("label,rawPrediction,probability,prediction", '{y},"[-{i}.5,{i}.5]","[{q},{s}]",{h}'),
        {},
    ),
    "spark by name": (lines("label,probability", '{y},"[{q},{s}]"'), {"score": "probability"}),
    "numpy pairs": (lines("label,proba", "{y},[{q} {s} ]"), {}),
    "tidymodels": (lines(".pred_class,.pred_yes,.pred_no,truth", "{h},{s},{q},{y}", ("no", "yes")), {}),
    "named after classes": (
        lines("truth,Class1,Class2,predicted", "{y},{s},{q},{h}", ("Class2", "Class1")),
        {"positive": "Class1"},
    ),
    "class first": (lines("y,cat_prob,dog_prob", "{y},{q},{s}", ("cat", "dog")), {"positive": "dog"}),
    "two class columns": (lines("label,score_1,score_0", "{y},{s},{q}"), {"score": "score_*"}),
    "positive is zero": (lines("label,p0,p1", "{y},{s},{q}", ("1", "0")), {"positive": "0"}),
    "hard beside soft": (lines("Actual,Predicted_Class,Predicted_Probabilities", "{y},{h},{s}"), {}),
    "predicted label": (lines("true_label,predicted_label,anomaly_score", "{y},{h},{s}"), {}),
    "own names": (lines("customer_id,churned,p_churn,weight", "{i},{y},{s},{q}"), {}),
    "features named by number": (lines("x0,x1,label,score", "{i}.5,{s},{y},{s}"), {}),
    "weight as the score": (lines("status,weight", "{y},{s}"), {"score": "weight"}),
}


@pytest.mark.parametrize("name", CONVENTIONS)
def test_conventions(tmp_path, name):
    text, options = CONVENTIONS[name]
    assert_clean(dataset := read(save(tmp_path, text), **options))
    assert dataset.evaluation.weights is None


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (lines("label,score", "{y},{s}", ("stay", "churn")), {}, "'churn', 'stay'. Pass --positive"),
        (lines("label,score", "{y},{s}", ("a", "b")), {"positive": "c"}, "but not 'c'"),
        (CLEAN + "-1,0.5\n", {}, "more than two labels"),
        (lines("label,score_a,score_b", "{y},{s},{q}"), {}, "'score_a', 'score_b'. Pass --score"),
        (lines("label,target,score", "{y},{h},{s}"), {}, "'label', 'target'. Pass --label"),
        (lines("churned,member,score", "{y},{h},{s}"), {}, "Pass --label"),
        (lines("y_pred,y_proba", "{h},{s}"), {}, "--labels-file"),
        (lines("Purchase,Label,Score", "{y},{h},{s}"), {}, "PyCaret"),
        (lines("label,weight", "{y},{s}"), {}, "Pass --score"),
        (lines("label,p0", "{y},{q}"), {}, "not the positive one"),
        (lines("label,prediction,amount", "{y},{h},{i}.5"), {}, "Pass --score"),
        (CLEAN, {"score": "label", "label": "label"}, "both the labels and the scores"),
        (CLEAN, {"score": "scor"}, "Did you mean 'score'"),
        (CLEAN, {"weight": "score", "score": "score"}, "--weight"),
        ("1,NA\n0,0.5\n1,0.7\n", {}, "1 missing value (row 1)"),
        (CLEAN + "Total,3.85\n", {"positive": "1"}, "row 10: 'Total' starts a row of totals"),
        (CLEAN + "Mean,0.48\n", {}, "'0', '1', 'Mean'"),
        ("y,p_a,p_b,p_c\na,.8,.1,.1\nb,.1,.8,.1\nx,.8,.1,.1\nc,.1,.1,.8\n", {}, "named after them: 'x'"),
        (lines("label,member,score", "{q},{h},{s}"), {}, "fractions"),
        (lines("label,credit_score,output", "{y},70{i},{s}"), {}, "'credit_score', 'output'"),
        (lines("label,prob_negative", "{y},{q}"), {}, "not the positive one"),
        ("y,pred,confidence\na,a,0.9\nb,c,0.6\nc,c,0.7\n", {"positive": "a"}, "a score per class"),
        (CLEAN + "1,inf\n", {}, "column 'score', row 10: 'inf'"),
        (CLEAN + "1,about 0.5\n", {"drop_missing": True}, "row 10: 'about 0.5' is not a number"),
        (CLEAN + "1,\x1b[31m\n", {}, r"'\x1b[31m'"),
        (CLEAN + '1,"0,5"\n', {}, "decimal"),
        ('label,score\n1,"1,234"\n0,12\n', {}, "thousands"),
        ("label,score\n1,80%\n0,12\n", {}, "no % sign"),
        ("label,score\n1,9007199254740993\n0,9007199254740992\n", {}, "too many digits"),
        (lines("label,score,w", "{y},{s},-{i}"), {"weight": "w"}, "column 'w', row 3"),
        (lines("label,score,w", "{y},{s},0"), {"weight": "w"}, "every weight is zero"),
        (lines("label,probability", '{y},"[{q},{s}]"') + '1,"[1]"\n', {}, "2 numbers"),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, options, expected):
    assert expected in refusal(save(tmp_path, text), **options)


def test_thousands_separators(tmp_path):
    for text in ('label,score\n1,"1,234.5"\n0,2\n', *(f"y;p\n1;1{gap}234,5\n0;2\n" for gap in ".\xa0")):
        assert read(save(tmp_path, text)).evaluation.scores.tolist() == [1234.5, 2]


def test_missing_values_stop_the_run_or_are_recorded(tmp_path):
    path = save(tmp_path, CLEAN.replace("0.4\n", "0.4\n1,\n\n0,NaN\nNA,0.5\n"))
    assert "column 'label' has 1 missing value (row 8). Pass --drop-missing to leave out 3" in refusal(path)
    assert_clean(dataset := read(path, drop_missing=True))
    assert dataset.population.dropped == 3


def test_hard_scores_are_noted(tmp_path):
    dataset = read(save(tmp_path, lines("label,prediction", "{y},{h}")))
    assert dataset.evaluation.scores.tolist() == [s > 0.5 for s in SCORES]
    assert "only 0 and 1" in " ".join(dataset.population.notes)


def test_lower_is_positive_leaves_other_columns_alone(tmp_path):
    path = save(tmp_path, lines("id,label,score,rival,y_pred", "r{i},{y},{s},{q},{h}", ("no", "yes")))
    evaluation = read(path, lower_is_positive=True).evaluation
    identity, rival, hard = evaluation.others()
    assert evaluation.negated and evaluation.scores.tolist() == [-s for s in SCORES]
    assert [identity.levels[code] for code in identity.codes] == [f"r{i}" for i in range(8)]
    assert rival.numbers == pytest.approx([1 - s for s in SCORES])
    assert hard.as_labels.tolist() == [s > 0.5 for s in SCORES]


def calibrated(low=0.0):
    rng = np.random.default_rng(1)
    p = rng.uniform(0.01, 0.99, 400)
    return rng.random(400) < p, low + (1 - low) * p


@pytest.mark.parametrize("threshold", [0.5, 0.3, 0.7, 1.0])
@pytest.mark.parametrize("name", ["prediction_score", "prob"])
def test_confidence_in_the_predicted_class_is_converted(name, threshold):
    y, p = calibrated()
    p = p / 2 if threshold == 1 else p
    frame = {"y": y, "prediction_label": p > threshold, name: np.where(p > threshold, p, 1 - p)}
    dataset = read(frame, score=name)
    assert dataset.evaluation.scores == pytest.approx(p)
    assert "confidence" in dataset.population.notes[0]


@pytest.mark.parametrize(
    ("low", "threshold"), [(0, 0.5), (0, 0.2), (0.5, 0.8), (0.5, 0.5), (0.5, None), (0.5, 1)]
)
def test_honest_scores_are_left_alone(low, threshold):
    y, p = calibrated(low)
    hard = np.arange(len(p)) % 2 == 0 if threshold is None else p > threshold
    assert read({"y": y, "y_pred": hard, "prob": p}).evaluation.scores.tolist() == p.tolist()


ANIMALS = "obs,pred,dog,cat,emu\ncat,cat,0.2,0.7,0.1\ndog,emu,0.3,0.1,0.6\nEmu,emu,0.1,0.1,0.8\n"


def test_classes_pair_by_name_in_the_order_of_the_file(tmp_path):
    evaluation = read(save(tmp_path, ANIMALS)).evaluation
    assert evaluation.classes == ("dog", "cat", "Emu")
    assert evaluation.scores[evaluation.labels].tolist() == [0.7, 0.3, 0.8]
    assert read(tmp_path / "p.csv", positive="cat").evaluation.scores.tolist() == [0.7, 0.1, 0.1]


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("classes", [("007", "012", "103"), ("007", "7", "103"), ("EU", "NA", "APAC")])
def test_a_class_may_look_like_another_number_or_a_gap(tmp_path, classes, engine):
    generator = np.random.default_rng(0)
    truth = np.eye(3, dtype=bool)[generator.integers(3, size=90)]
    scores, path = generator.dirichlet([2, 2, 2], 90) * 0.8 + truth * 0.2, tmp_path / "p.csv"
    frame = pd.DataFrame(scores, columns=[f"p_{name}" for name in classes])
    frame.assign(label=np.array(classes)[truth.argmax(axis=1)]).to_csv(path, index=False)
    result = whichauc.audit(path, engine=engine, resamples=100, cross_check=False)
    assert tuple(each.name for each in result.classes) == classes
    assert result.headline.value == pytest.approx(average_precision_score(truth, scores))
    last = whichauc.recompute(path, positive=classes[2], engine=engine)
    assert last == pytest.approx(average_precision_score(truth[:, 2], scores[:, 2]))


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("labels", [("EU", "NA"), ("EU", "US", "NA"), ("APAC", "N/A")])
def test_the_positive_label_may_look_like_a_gap(tmp_path, labels, engine):
    generator = np.random.default_rng(0)
    truth = generator.choice(labels, 90)
    scores, path = generator.random(90) / 2 + (truth == labels[-1]) / 4, tmp_path / "p.csv"
    pd.DataFrame({"label": truth, "score": scores}).to_csv(path, index=False)
    expected = average_precision_score(truth == labels[-1], scores)
    result = whichauc.audit(path, {"a": f"{expected:.9f}"}, positive=labels[-1], engine=engine, resamples=100)
    assert (result.headline.value, result.exit_code) == (pytest.approx(expected), 0)
    assert "missing values" in refusal(path, positive=labels[0])


def test_named_columns_are_never_paired_by_position(tmp_path):
    path = save(tmp_path, ANIMALS.replace("dog,cat,emu", "s_0,s_1,s_2"))
    assert "no score column named after them" in refusal(path, score="s_*")
    dataset = read((["b", "a", "c"], np.eye(3) * 0.7 + 0.1))
    assert dataset.evaluation.labels.argmax(axis=1).tolist() == [1, 0, 2]
    assert "by position" in dataset.population.notes[0]


def test_multilabel_columns_pair_by_name(tmp_path):
    path = save(tmp_path, lines("label_a,label_b,score_b,score_a", "{y},{h},{q},{s}"))
    for options in ({}, {"label": "label_*", "score": "score_*"}):
        evaluation = read(path, **options).evaluation
        assert evaluation.classes == ("b", "a")
        assert (evaluation.labels[:, 1].tolist(), evaluation.scores[:, 1].tolist()) == (LABELS, SCORES)


def test_an_unnamed_matrix_takes_its_classes_from_the_labels_file(tmp_path):
    np.save(tmp_path / "p.npy", np.column_stack([SCORES, SCORES[::-1]]))
    truth = save(tmp_path, lines("RBBB,AF", "{y},{h}"))
    evaluation = read(tmp_path / "p.npy", labels_file=str(truth)).evaluation
    assert evaluation.classes == ("RBBB", "AF")
    assert (evaluation.labels[:, 0].tolist(), evaluation.scores[:, 0].tolist()) == (LABELS, SCORES)


def test_models_expand_in_file_order_and_share_their_rows(tmp_path):
    path = save(tmp_path, lines("m_1,m_2,m_3,m_label", "{q},{s},{i},{y}") + "0.5,0.5,,1\n")
    dataset = read(path, models=["m_2", "m_*"], label="m_label", drop_missing=True)
    assert_clean(dataset)
    assert list(dataset.models) == ["m_2", "m_1", "m_3"]
    assert dataset.models["m_3"].scores.tolist() == list(range(8))


def test_multiclass_models_are_aligned_by_class():
    a, b = np.random.default_rng(0).random((2, 3, 3))
    frame = pd.DataFrame(np.hstack([a, b[:, ::-1]]), columns=["a_0", "a_1", "a_2", "b_2", "b_1", "b_0"])
    models = read(frame.assign(label=[0, 1, 2]), models=["a_*", "b_*"]).models
    assert np.array_equal(models["a_*"].scores, a) and np.array_equal(models["b_*"].scores, b)


def test_folds_repeats_and_groups():
    frame = {
        "label": LABELS,
        "score": SCORES,
        "f": [10, 2] * 4,
        "r": [0] * 4 + [1] * 4,
        "g": list("aAbbaccc"),
    }
    assert read(frame, fold="f").evaluation.fold_names == ("2", "10")
    evaluation = read(frame, fold="f", repeat="r", group="g").evaluation
    assert evaluation.folds.tolist() == [1, 0, 1, 0, 3, 2, 3, 2]
    assert evaluation.groups.tolist() == [0, 1, 2, 2, 0, 3, 3, 3]


def test_labels_file_by_key(tmp_path):
    header, *rows = lines("id,target", "{i}.0,{y}").splitlines()
    truth = str(save(tmp_path, "\n".join([header, *rows[::-1]]), "truth.csv"))
    path = save(tmp_path, lines("id,target", "tensor({i}),{s}"))
    assert_clean(dataset := read(path, labels_file=truth, key="id"))
    assert_clean(read(path, labels_file=truth, key="id", label="target", score="target"))
    assert [path.name for path in dataset.paths] == ["p.csv", "truth.csv"]
    assert "Pass --key" in refusal(path, labels_file=truth)


def test_labels_file_by_position(tmp_path):
    truth = str(save(tmp_path, lines("y_test", "{y}") + "\n", "truth.csv"))
    assert_clean(dataset := read(save(tmp_path, lines("y_pred,y_proba", "{h},{s}")), labels_file=truth))
    assert "by position" in dataset.population.notes[0]


@pytest.mark.parametrize(
    ("extra", "key", "expected"),
    [
        ("9,1\n", "id", "0 of 8 in p.csv, and 1 of 9"),
        ("3,1\n", "id", "repeated key"),
        ("9,1\n", None, "8 rows"),
    ],
)
def test_labels_that_do_not_join(tmp_path, extra, key, expected):
    truth = str(save(tmp_path, lines("id,label", "{i},{y}") + extra, "truth.csv"))
    assert expected in refusal(save(tmp_path, lines("id,score", "{i},{s}")), labels_file=truth, key=key)
