"""What every format owes its reader."""

import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from report_cases import CASES, HOSTILE, ROWS, SHOWN, audit, result, summary

from whichauc.model.record import CrossCheck, RepeatedIds
from whichauc.render import formats, phrases

# What Jenkins' junit-10.xsd allows on each element that we write, and what it requires.
ALLOWED = {
    "testsuites": {"name", "time", "tests", "failures", "errors"},
    "testsuite": {"name", "time", "tests", "failures", "errors", "skipped"},
    "testcase": {"name", "time", "classname"},
    "system-out": set(),
} | {name: {"message", "type"} for name in ("failure", "error", "skipped")}
REQUIRED = {"testsuite": {"name", "tests", "failures", "errors"}, "testcase": {"name"}}


def with_record(found, **changes):
    return found.model_copy(update={"record": found.record.model_copy(update=changes)})


def with_rows(found, **changes):
    return with_record(found, population=found.record.population.model_copy(update=changes))


def assert_valid_junit(text):
    root = ElementTree.fromstring(text)
    for element in root.iter():
        assert REQUIRED.get(element.tag, set()) <= set(element.attrib) <= ALLOWED[element.tag]
    assert int(root.get("tests")) == len(root.findall("testsuite/testcase")) > 0
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        assert int(root[0].get(total)) == len(root.findall(f".//{tag}"))


@pytest.mark.parametrize("name", CASES)
def test_every_result_is_valid_junit_and_safe_text(name):
    assert_valid_junit(result(name).render("junit"))
    for form in ("text", "markdown", "csv"):
        text = result(name).render(form, verbose=True)
        assert text.replace("\n", "").isprintable() and not re.search(r"\bNone\b(?! of|\.)", text)


def test_a_run_that_failed_is_reported_to_ci():
    assert_valid_junit(junit := formats.render_error("No column <nope>.", "junit"))
    assert ElementTree.fromstring(junit).find(".//error").get("message") == "No column <nope>."
    assert "could not run" in formats.render_error("No column.", "markdown")


def opens_with(found, words):
    assert words in str(found).splitlines()[0]
    assert words in found.render("markdown").splitlines()[0]
    assert words in summary(found).splitlines()[0]
    assert words in ElementTree.fromstring(found.render("junit")).find(".//testcase/*").text
    assert words in found.render("csv").splitlines()[1]


@pytest.mark.parametrize("name", ["matched", "values", "compare", "thresholds"])
def test_doubts_about_the_rows_or_the_arithmetic_come_first_in_every_format(name):
    found = result(name)
    wrong = with_record(found, cross_checks=(CrossCheck(name="step", ours=0.5, theirs=0.6, agrees=False),))
    opens_with(wrong, "Do not use this report")
    assert "<failure" in wrong.render("junit")
    opens_with(
        with_rows(found, repeated_ids=RepeatedIds(column="id", rows=12, positives=3)), "12 rows repeat"
    )
    opens_with(with_rows(found, pooled_models="model"), "names several models")


def test_scores_no_better_than_guessing_come_first_and_leave_no_number_to_quote():
    found = audit(
        {"slide": SHOWN["step"]}, ROWS.assign(score=ROWS.score.sample(frac=1, random_state=1).to_numpy())
    )
    opens_with(found, "These scores do no better than guessing: are the rows aligned?")
    assert "no number to quote" in str(found) and "saved predictions give" not in summary(found)


def test_a_calculation_that_collapses_comes_first():
    found = result("matched")
    collapsed = found.sources[1].model_copy(update={"collapses": True})
    opens_with(found.model_copy(update={"sources": (collapsed,)}), "behind monitoring breaks down")


@pytest.mark.parametrize("name", ["matched", "slip", "daily", "review", "training", "compare", "thresholds"])
def test_the_terminal_fits_on_a_screen(name):
    brief = formats.render(result(name), "text", width=100)
    assert len(brief.splitlines()) <= 36 and "points=scores" not in brief
    assert "points=scores" in formats.render(result(name), "text", verbose=True)


def test_a_sources_line_has_its_name_its_verdict_and_the_calculation():
    line = f"monitoring  {SHOWN['trapezoid']}  [matched]  matches the trapezoid from (0, 1)"
    assert any(each.startswith(line) for each in str(result("matched")).splitlines())


def test_names_stay_text_in_markdown():
    markup = (
        MarkdownIt("commonmark").enable("table").render(result("hostile").render("markdown", verbose=True))
    )
    assert not re.search("<(img|script|svg|a )", markup)
    assert phrases.printable(HOSTILE)[:5].replace("<", "&lt;") in markup


def test_the_page_offers_both_scripts_and_the_sql_each_under_its_language():
    found = result("slip")
    lead = found.sources[0].matches[0].model_copy(update={"script": "print(1 < 2)\nprint('theirs')\n"})
    changes = {"matches": (lead,), "right_script": "print('right')\n", "right_sql": "SELECT 1"}
    markup = found.model_copy(update={"sources": (found.sources[0].model_copy(update=changes),)}).render(
        "html"
    )
    shown = re.findall(r"<small>(\w+) <button.*?</figcaption><pre><code>(.*?)</code>", markup, re.DOTALL)
    assert shown == [
        ("Python", "print(1 &lt; 2)\nprint(&#39;theirs&#39;)"),
        ("Python", "print(&#39;right&#39;)"),
        ("SQL", "SELECT 1"),
    ]
    assert markup.count("<pre>") == 3
