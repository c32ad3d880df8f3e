import base64
import csv
import io
import re
import subprocess
from urllib.parse import unquote

import browsers
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from report_cases import ROWS, page, result, summary
from support import ROOT, simulated

import whichauc
from whichauc.render import formats

pytestmark = pytest.mark.browser

OPEN_ALL = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def chromium():
    with browsers.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with browsers.firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture(params=["chromium", "firefox"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def visit(tmp_path):
    opened = []

    def open_page(browser, markup, width=1200, **options):
        file = tmp_path / f"report-{len(opened)}.html"
        file.write_text(markup, encoding="utf-8")
        browser.open(file, width, **options)
        opened.append(browser)

    yield open_page
    assert not any(browser.trouble for browser in opened)


def text(browser, selector):
    return browser.value(f"document.querySelector({selector!r}).textContent")


def test_nothing_overflows_a_phone_and_chart_text_stays_legible(visit, either):
    for name in (
        "review",
        "twelve",
        "daily",
        "multiclass",
        "hostile",
        "long",
        "thresholds",
        "values",
        "diff",
    ):
        visit(either, page(name), 375)
        either.value(OPEN_ALL)
        assert either.value(OVERFLOW) == 0, name
        heights = "[...document.querySelectorAll('text')].map(each => each.getBoundingClientRect().height)"
        assert min(either.value(heights)) >= 12, name


@pytest.mark.parametrize(("name", "width"), [("review", 1200), ("daily", 375), ("thresholds", 375)])
def test_axe_finds_no_violation_in_light_or_dark(visit, either, name, width):
    visit(either, page(name), width)
    either.value(OPEN_ALL)
    either.load(Axe().axe_script)
    assert either.value("axe.run().then(all => all.violations.map(one => one.id + one.nodes[0].html))") == []


def test_the_page_follows_dark_mode_but_prints_light(visit, chromium, firefox):
    def is_dark(browser):
        return (
            int(re.search(r"\d+", browser.value("getComputedStyle(document.body).backgroundColor"))[0]) < 50
        )

    visit(firefox, page("matched"))
    visit(chromium, page("matched"))
    assert is_dark(firefox) and not is_dark(chromium)
    chromium.tab.emulate_media(color_scheme="dark")
    assert is_dark(chromium)
    chromium.tab.emulate_media(media="print")
    assert not is_dark(chromium)


def test_the_four_answers_are_on_the_first_screen(visit, chromium):
    for name in ("matched", "slip", "unexplained", "daily"):
        visit(chromium, page(name))
        assert chromium.value("document.querySelector('.findings').getBoundingClientRect().bottom") < 800


def stated(browser):
    """The cut-off and its counts: in the headline and the matrix, in the copy, and in the download."""
    cutoff = re.search(r"“candidate” is (\S+) or higher", text(browser, "h1"))[1]
    caught, wasted = (
        int(text(browser, f"[data-shows={name}]").replace(",", "")) for name in ("caught", "wasted")
    )
    copied = text(browser, "#summary-text")
    assert f"is {cutoff} or higher" in copied and f"flags {caught + wasted:,}." in copied
    kind, _, content = browser.value("document.querySelector('.chooser a').href").partition(",")
    content = base64.b64decode(content).decode() if "base64" in kind else unquote(content)
    (row,) = csv.DictReader(io.StringIO(content.removeprefix("\ufeff")))
    assert [row[key] for key in ("model", "cut-off", "caught")] == ["candidate", cutoff, str(caught)]
    flagged = ROWS[ROWS.candidate >= float(cutoff)]
    assert (flagged.label.sum(), len(flagged)) == (caught, caught + wasted)
    return len(flagged)


def test_the_page_states_copies_and_downloads_what_the_reader_chooses(visit, either):
    visit(either, page("thresholds"))
    assert stated(either) == 100
    either.press("input", "ArrowRight")
    assert stated(either) > 100
    assert "You chose" in text(either, "#summary-text")
    either.press("input", "End")
    either.point(".frame", click=False)
    assert stated(either) == len(ROWS)
    either.point(".frame", click=True)
    assert stated(either) < 200
    either.point(".controls button", click=True)
    assert stated(either) == 100
    assert text(either, "#summary-text") == summary(result("thresholds"))


def test_the_stakeholders_part_prints_on_two_pages(visit, either):
    for name in ("matched", "review", "daily", "multiclass", "segments", "thresholds", "diff"):
        visit(either, page(name))
        about = subprocess.check_output([browsers.program("pdfinfo"), "-"], input=either.pdf())
        assert int(re.search(rb"Pages: +(\d+)", about)[1]) <= 2, name


def test_without_a_script_everything_is_readable_and_what_is_open_is_printed(visit, chromium):
    visit(chromium, page("review"), 688, java_script_enabled=False)  # A4, less the margins
    tab = chromium.tab
    expect(tab.locator("button, input").first).to_be_hidden()
    tab.get_by_text("The record").click()
    tab.emulate_media(media="print")
    expect(tab.locator(".facts")).to_be_visible()
    expect(tab.get_by_text("Every definition")).to_be_hidden()
    assert chromium.value(OVERFLOW) == 0


def test_the_summary_is_copied_and_a_table_downloads(visit, chromium):
    visit(chromium, page("review"), permissions=["clipboard-read", "clipboard-write"])
    tab = chromium.tab
    tab.get_by_role("button", name="Copy the summary").click()
    expect(tab.locator("#copied")).to_have_text("Copied.")
    assert tab.evaluate("navigator.clipboard.readText()") == summary(result("review"))
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download sources.csv").click()
    assert started.value.path().read_text(encoding="utf-8-sig") == result("review").render("csv")


def test_the_page_works_in_a_notebooks_frame(visit, chromium):
    visit(chromium, f"<meta charset=utf-8>{formats.notebook(result('thresholds'))}")
    frame = chromium.tab.frame_locator("iframe")
    expect(frame.locator("h1")).to_contain_text("Flag the cases")
    expect(frame.get_by_role("slider")).to_be_visible()


def test_a_number_of_cases_can_be_typed(visit, chromium):
    visit(chromium, whichauc.thresholds(simulated(), capacity=100, cross_check=False).render("html"))
    for key in "37":
        chromium.press(".typed input", key)
    assert "that flags 37." in text(chromium, ".outcome")


def test_code_is_copied_with_its_button(visit, chromium):
    markup = whichauc.identify(ROOT / "fixtures/identify/monitoring.sql", max_rows=500).render("html")
    visit(chromium, markup, permissions=["clipboard-read", "clipboard-write"])
    chromium.press("#first figure.code button", "Enter")
    assert chromium.value("navigator.clipboard.readText()") == chromium.value(
        "document.querySelector('#first pre').textContent"
    )


def test_a_wide_table_keeps_its_verdict_on_a_phone(visit, either):
    rows = simulated().assign(a_candidate_model=lambda frame: frame.score**2 + frame.weight / 9)
    compared = whichauc.compare(rows, ["score", "a_candidate_model"], by=["region"], cross_check=False)
    visit(either, compared.render("html"), width=380)
    edge = "document.querySelector('.grid td:last-child').getBoundingClientRect().right"
    assert either.value(edge) <= either.value("innerWidth")
