"""What real libraries printed, and numbers from public bug reports."""

import csv
import json
import math
from collections import defaultdict

import numpy as np
import pytest
from support import DATA, REFERENCE, run

import whichauc

RECORDED = defaultdict(list)
with (REFERENCE / "recorded.csv").open(newline="") as file:
    for recording in csv.DictReader(file):
        RECORDED[recording["file"]].append(recording)


def reproduces(entry, row):
    printed, tolerance = float(row["value"]), float(row["tolerance"])
    if entry["value"] is None or math.isnan(printed):
        return entry["value"] is None and math.isnan(printed)
    low, high = entry["band"] if row["kind"] == "band" else [entry["value"]] * 2
    return low - tolerance <= printed <= high + tolerance


@pytest.mark.parametrize("name", RECORDED)
def test_values_reproduces_every_recording_under_its_own_call(name):
    entries = run("values", DATA / name, "--all", "--weight", "weight", "--json", "-").json["values"]
    for row in (row for row in RECORDED[name] if row["kind"] != "slip"):
        weights = "weights=yes" if row["weighted"] == "true" else "weights=no"
        call = f"{row['library']} {row['call']} ("
        own = [
            entry
            for entry in entries
            if weights in entry["definition"]
            and any(each.startswith(call) and row["version"] in each for each in entry["libraries"])
        ]
        assert len(own) == 1, row
        assert reproduces(own[0], row), (row, own[0])


def planted_slip(call):
    kinds = {
        "float16": "half-precision",
        "0/1 predictions": "hard-predictions",
        "weightedArea": "both-classes",
    }
    return next((kind for word, kind in kinds.items() if word in call), "other-class")


@pytest.mark.parametrize("name", [name for name in RECORDED if name.startswith("binary")])
def test_every_recorded_slip_is_among_the_matches(name):
    rows = [row for row in RECORDED[name] if row["kind"] == "slip"]
    # float32 results carry about six good digits.
    shown = {
        str(i): f"{float(row['value']):.{6 if row['tolerance'] == '1e-6' else 9}f}"
        for i, row in enumerate(rows)
    }
    result = whichauc.audit(DATA / name, shown, weight="weight", resamples=100, cross_check=False)
    for row, source in zip(rows, result.sources, strict=True):
        found = any(match.slip_kind == planted_slip(row["call"]) for match in source.matches)
        # A slip that changes nothing is not listed: the library used rightly then gives the number too.
        harmless = any(
            not match.slip
            and any(row["library"] in each for each in match.libraries)
            and not any(match.bands)
            for match in source.matches
        )
        assert found or harmless, (row, source.matches)


CAUSES = {
    "step": lambda match: match.name == "step" and not match.slip,
    "trapezoid_from_0_1": lambda match: match.name == "trapezoid" and not match.slip,
    "step_ties_in_row_order": lambda match: match.name == "step(points=rows,ties=file-order)",
    "trapezoid_after_stable_sort_by_recall": lambda match: match.slip_kind == "resorted-points",
    "no_positives_gives_nan": lambda match: match.placeholder and match.values == (None,),
    "continuous_davis_goadrich": lambda match: match.name == "integral" and not match.slip,
}


@pytest.mark.parametrize(
    "case", json.loads((REFERENCE / "field-cases.json").read_text()), ids=lambda case: case["tool"]
)
def test_every_field_case_has_its_cause_among_the_matches(case):
    labels, scores, repeats = np.array(case["rows"]).T
    rows = tuple(np.repeat(column, repeats.astype(int)) for column in (labels, scores))
    for number in case["numbers"]:
        (source,) = whichauc.audit(rows, {"reported": number["shown"]}, cross_check=False).sources
        causes = list(filter(CAUSES[number["cause"]], source.matches))
        assert causes, number
        assert causes[0].values[0] == pytest.approx(number["value"], abs=1e-12)


def test_placeholders_are_marked_and_explained():
    entries = whichauc.values(DATA / "binary_no_positives.csv", everything=True).values
    assert {entry.value for entry in entries} == {None, -1, 0, 0.5, 1}
    assert all(entry.placeholder for entry in entries if entry.value is not None)
    assert all("no positives" in entry.reason for entry in entries)
    assert {entry.value for entry in whichauc.values(DATA / "binary_no_positives.csv").values} == {None}
    ran = run("audit", DATA / "binary_no_positives.csv", "coco=-1")
    assert "placeholder" in ran.out and "COCO" in ran.out and "undefined" in ran.out


@pytest.mark.parametrize(
    ("name", "expect", "library", "call"),
    [
        ("binary_tiny_probabilities.csv", "keras", "keras", "AUC(curve=PR)"),
        ("binary_saturated.csv", "XGBoost", "xgboost", "aucpr"),
        ("binary_logits.csv", "spark", "spark", "BinaryClassificationEvaluator(areaUnderPR), 4 partitions"),
        ("binary_six_levels.csv", "sklearn-0.18", "scikit-learn", "auc(recall, precision)"),
        ("multiclass_skewed.csv", "keras", "keras", "AUC(curve=PR)"),
        ("multiclass_absent_class.csv", "sklearn", "scikit-learn", "average_precision_score(average=macro)"),
        (
            "multilabel_tags.csv",
            "step(average=micro)",
            "scikit-learn",
            "average_precision_score(average=micro)",
        ),
    ],
)
def test_a_library_can_be_declared_by_name(name, expect, library, call):
    rows = [
        row
        for row in RECORDED[name]
        if (row["library"], row["call"], row["weighted"]) == (library, call, "false")
    ]
    printed = float(next(row for row in rows if row["version"] not in ("0.18.2", "1.0.2"))["value"])
    assert run("audit", DATA / name, f"a={printed:.5f}", "--expect", expect).code == 0
    assert run("audit", DATA / name, f"a={printed + 0.002:.5f}", "--expect", expect).code == 1


def test_a_library_printed_in_full_is_not_mistaken_for_an_equal_slip():
    row = next(row for row in RECORDED["binary_saturated.csv"] if row["call"] == "AUC(curve=PR)")
    (source,) = whichauc.audit(DATA / row["file"], {"a": row["value"]}, weight="weight").sources
    assert source.verdict == "matched" and "Keras" in source.tools


@pytest.mark.parametrize("name", RECORDED)
def test_no_correctly_used_library_leads_as_a_slip(name):
    printed = {float(row["value"]) for row in RECORDED[name] if row["kind"] != "slip"}
    texts = sorted({text for value in printed for text in (repr(value), f"{value:.6f}")})
    shown = {f"#{index}": text for index, text in enumerate(texts)}
    result = whichauc.audit(DATA / name, shown, weight="weight", resamples=100, cross_check=False)
    leads = [(each.numbers[0].text, each.matches[0].slip) for each in result.sources if each.is_told]
    assert [lead for lead in leads if lead[1]] == []


def test_a_library_that_is_far_within_its_slack_is_named():
    """Keras printed 0.9157497882843018. Judged by its worst slack alone, that would be tentative."""
    result = whichauc.audit(DATA / "binary_churn.csv", {"a": "0.9157498"}, weight="weight", cross_check=False)
    assert (result.sources[0].verdict, result.sources[0].tools[0]) == ("matched", "Keras")
