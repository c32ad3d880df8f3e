"""The first screen has to be true for every mix of verdicts and rules."""

import re
from functools import cache
from itertools import combinations, product

import pytest
from report_cases import QUICK, ROWS, SHOWN, audit, result, step, summary

import whichauc
from whichauc.render import pages
from whichauc.render.blocks import Answer, Finding, Status
from whichauc.review import gate

RULES = [(), (True,), (False,)]
JARGON = r"\b(flags?|ties?|tied|trapezoid|integral|bootstrap|signature|slip|tentative|declared|prevalence)\b"


def first(found, kind):
    return [
        block for _, blocks in pages.of(found).shown("first") for block in blocks if isinstance(block, kind)
    ]


def answer(found, word):
    return next(each for each in first(found, Answer) if word in each.question)


def row(found, index=0):
    return first(found, Finding)[index]


def changed(found, **changes):
    """With other facts about its first source."""
    return found.model_copy(update={"sources": (found.sources[0].model_copy(update=changes),)})


@cache
def mixes():
    """Each kind of figure, with and without an agreed calculation, alone and in pairs."""
    free = audit({f"FREE_{kind.replace('roc', 'curve')}": text for kind, text in SHOWN.items()})
    agreed = audit(
        {f"AGREED_{kind.replace('roc', 'curve')}": text for kind, text in SHOWN.items()}, expect="step"
    )
    pool = (*free.sources, *agreed.sources)
    found = []
    for sources, rules in product([mix for size in range(3) for mix in combinations(pool, size)], RULES):
        checks = tuple(gate.high_enough(0.5, 0.6 if met else 0.4, None) for met in rules)
        changes = {"sources": sources, "checks": checks, "exit_code": gate.exit_code(sources, checks)}
        found.append(result("matched").model_copy(update=changes))
    return found


def test_the_headline_blames_the_failing_sources_and_passes_only_a_pass():
    for found in mixes():
        page, code = pages.of(found), found.exit_code
        gated = bool(found.checks) or any(source.declared for source in found.sources)
        opening = "Hold the release" if page.kind == "Release review" else "Not as agreed"
        assert page.headline.startswith(opening) == (code == 1 and gated)
        assert code == 0 or (page.tone in ("bad", "unsure") and "may go" not in page.headline)
        if code == 1 and gated:
            assert set(re.findall(r"[A-Z]+_\w+", page.headline)) == {s.name for s in found.sources if s.fails}
        if page.tone == "good":
            assert not any(source.name.endswith(("curve", "slip", "nothing")) for source in found.sources)
        assert ('failures="0"' in found.render("junit")) == (code != 1)


def test_every_source_has_an_action_and_only_a_right_one_has_nothing_to_do():
    for found in mixes():
        for source, finding in zip(found.sources, first(found, Finding), strict=True):
            assert (finding.action.text == "Nothing to do.") == source.name.endswith("_step")


def test_sentences_agree_in_number_and_hold_no_jargon():
    name = r"[A-Z]+_\w+"
    for found in mixes():
        said = [pages.of(found).headline, *(each.said for each in first(found, Answer))]
        text = " ".join([*said, *(f"{each.plain} {each.action.text}" for each in first(found, Finding))])
        assert not re.search(rf"{name} and {name} (is|has|does|shows|fits|works)\b", text)
        assert not re.search(rf"(?<! and) {name} (are|have|do|show|fit|work)\b", text)
        assert not re.search(rf"None|  |\.\.|{JARGON}", text), text


def test_the_four_questions_are_answered_in_the_copied_text():
    text = summary(result("matched"))
    assert text.startswith("The figures differ: notebook is right; monitoring should switch formula.")
    for said in ("Does the gap matter? Yes.", "Why is it there? Different formulas.", "do we quote? 0.52."):
        assert said in text
    assert (
        f"Switch it to the standard formula (step average precision). It should then show {SHOWN['step']}"
        in text
    )


def test_figures_within_the_noise_agree_and_get_no_wild_guess():
    near = float(SHOWN["step"])
    found = audit(
        {"notebook": step(ROWS, 4), "mlflow": f"{near + 0.0011:.4f}", "slide": f"{near - 0.0017:.4f}"}
    )
    assert pages.of(found).headline == "The figures agree to within the margin of error."
    assert answer(found, "matter").short == "No"
    assert "mistake (" not in summary(found)


@pytest.mark.parametrize(("tolerance", "matters"), [(0.5, "No"), (0.001, "Yes")])
def test_a_tolerance_decides_whether_the_gap_matters(tolerance, matters):
    found = audit({"monitoring": SHOWN["trapezoid"]}, tolerance=tolerance)
    assert answer(found, "matter").short == matters
    assert f"tolerance of {tolerance}" in answer(found, "matter").text
    assert row(found).action.text.startswith("Within the tolerance") == (matters == "No")


@pytest.mark.parametrize("same_model", [True, False])
def test_the_model_is_cleared_only_when_that_is_established(same_model):
    found = result("matched").model_copy(update={"same_model": same_model})
    assert ("not the model" in summary(found)) == same_model


def test_a_story_that_is_not_told_appears_in_no_format():
    found = changed(result("slip"), verdict="unexplained", is_explained=False, is_told=False, chance=0.6)
    for form in ("text", "markdown", "html", "junit", "csv"):
        assert "hard predictions" in result("slip").render(form)
        assert "hard predictions" not in found.render(form, verbose=True)


def test_the_trapezoid_is_mentioned_when_it_fits_even_if_nothing_is_told():
    found = changed(result("tentative"), is_told=False, is_explained=False, verdict="unexplained")
    assert "fits the trapezoid" in row(found).cause


@pytest.mark.parametrize(
    ("wanted", "command"),
    [
        ("row_count", "slide:rows=N"),
        ("export", "whichauc diff"),
        ("code", "whichauc identify"),
        ("probe", "whichauc probe"),
        ("history", "--reported"),
    ],
)
def test_an_unexplained_number_gets_the_next_thing_to_fetch(wanted, command):
    action = row(changed(result("unexplained"), ask_for=(wanted,))).action
    assert command in action.command and "another version" in action.text


def test_other_rows_are_a_difference_to_agree_on():
    found, north = result("other rows"), (ROWS.region == "north").sum()
    line = next(line for line in str(found).splitlines() if line.startswith("dashboard  "))
    assert re.search(
        rf"\[other rows\]  step average precision on .*north.* \({north:,} of 3,000 rows\)", line
    )
    assert row(found).action.text.startswith("Agree with its owner") and "mistake" not in summary(found)
    assert found.sources[0].matches[0].rows.sql in found.render("text", verbose=True)


def test_a_row_count_that_differs_is_said_even_without_a_rule():
    found = audit({"slide": {"value": SHOWN["nothing"], "rows": "77777"}})
    assert "It counts 77,777 rows; this file has 3,000." in str(found)


def test_a_series_says_which_days_fit_what():
    assert (
        "13 of 14 days fit step average precision; nothing explains 23 March" in row(result("daily"), 1).cause
    )
    assert "step average precision until 20 March, then the trapezoid" in row(result("switched")).cause
    verdicts = [
        line.split(",")[3] for line in result("daily").render("csv").splitlines() if line[:4] == "mail"
    ]
    assert verdicts == ["fits"] * 13 + ["unexplained"]


def test_a_history_names_the_round_of_the_predictions_and_the_one_that_is_displayed():
    found = result("training")
    training = found.sources[0].training
    assert f"round {training.best} of {training.last}, the best, gives" in row(found).cause
    assert "not the model behind these predictions." in row(found).notes[0]


def test_a_review_leads_with_the_candidate_and_says_by_how_much_a_rule_is_missed():
    found = audit({}, models=["score", "candidate"], prevalence=0.01, rules={"min_value": 0.9})
    candidate = found.comparison.models[1]
    assert answer(found, "quote").short == f"{candidate.value:.2f} for candidate"
    assert f"expect about {candidate.value_at_production_prevalence:.2f}" in answer(found, "quote").text
    comment = found.render("markdown")
    parts = (
        "## Hold the release",
        f"candidate gets {candidate.value:.2f}",
        f"misses by {0.9 - candidate.value:.2f}",
    )
    assert sorted(parts, key=comment.index) == list(parts) and len(comment.splitlines()) < 25


def test_every_missed_rule_gets_its_step_and_a_worse_candidate_is_not_sent_for_more_data():
    rows = ROWS.assign(candidate=ROWS.candidate[::-1].to_numpy())
    rules = {"candidate_better": True, "min_positives": 500, "min_recall": 0.9}
    missed = first(audit({}, rows, models=["score", "candidate"], capacity=100, rules=rules), Status)
    assert (
        len({each.actions[0].text for each in missed}) == len(missed) == 4
    )  # its scores do not rank, either
    assert all(
        "clearly worse" in each.actions[0].text for each in missed if "more positives" in each.actions[0].text
    )


def test_a_pass_lets_the_release_go_but_endorses_no_candidate_that_no_rule_tested():
    assert pages.of(audit({}, rules={"min_positives": 1})).headline.startswith("The release may go")
    assert "release" not in str(result("confirmed")).lower()
    found = audit({}, models=["score", "candidate"], rules={"min_positives": 1})
    assert "none of them asks for a model better than score" in pages.of(found).headline


def test_rows_of_one_class_leave_nothing_to_quote():
    for found in (result("no positives"), audit({"slide": "1.0000"}, ROWS[ROWS.label == 1], positive=1)):
        assert "rows cannot measure the model" in pages.of(found).headline
        assert answer(found, "quote").short == "None"


@pytest.mark.parametrize(
    ("candidates", "tone", "headline"),
    [
        (["perfect"], "good", "perfect is better than score."),
        (["reversed", "constant"], "bad", "Both candidates are worse than score."),
        (["reversed", "copy"], "unsure", "Neither candidate is shown to be better than score; one is worse."),
        (
            ["reversed", "copy", "perfect"],
            "good",
            "Of three candidates, perfect is better than score; one is worse.",
        ),
    ],
)
def test_a_comparison_speaks_for_all_its_candidates(candidates, tone, headline):
    rows = ROWS.assign(perfect=ROWS.label * 0.9, reversed=-ROWS.score, constant=0.5, copy=ROWS.score)
    page = pages.of(whichauc.compare(rows, ["score", *candidates], label="label", **QUICK))
    assert (page.tone, page.headline) == (tone, headline)


def test_late_labels_are_named_and_a_point_outside_the_file_is_set_aside():
    found = row(result("late labels"))
    assert found.plain == (
        "11 of 14 days fit the standard formula; the last 3 days fit the standard formula with labels that "
        "had not arrived."
    )
    assert found.notes == ["Not judged, since the file has no rows there: 2024-03-09."]
    assert "the last 3 days as provisional" in found.action.text


def test_a_source_whose_rows_may_be_the_better_ones_is_offered_as_the_number_to_quote():
    rows = ROWS.assign(label=ROWS.label.where(ROWS.region == "north", 0))
    found = audit({"dashboard": step(rows[rows.region == "north"], 8)}, rows)
    assert "If only the rows of dashboard should count" in answer(found, "quote").text
