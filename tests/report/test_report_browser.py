import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Browser, Page, expect, sync_playwright
from report_cases import page, result

from whichauc.render.html import notebook
from whichauc.render.summary import summarise

pytestmark = pytest.mark.browser

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
OPEN_ALL = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
Visit = Callable[..., Page]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    path = shutil.which("chromium")
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def visit(browser: Browser, tmp_path: Path) -> Iterator[Visit]:
    """Every test also fails on a console message, a script's error, a dialog or a request."""
    file, trouble = tmp_path / "report.html", list[object]()

    def open_page(markup: str, width: int = 1100, **options: Any) -> Page:
        file.write_text(markup, encoding="utf-8")
        tab = browser.new_page(viewport={"width": width, "height": 800}, **options)
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda what: trouble.append(what))
        tab.on("request", lambda request: request.url == file.as_uri() or trouble.append(request))
        tab.goto(file.as_uri())
        return tab

    yield open_page
    for context in browser.contexts:
        context.close()
    assert trouble == []


@pytest.mark.parametrize(
    "name",
    [
        "review",
        "twelve",
        "daily",
        "multiclass",
        "no positives",
        "hostile",
        "long",
        "sixty models",
        "thresholds",
        "values",
    ],
)
def test_nothing_overflows_a_phone_and_chart_text_stays_legible(visit: Visit, name: str) -> None:
    tab = visit(page(name), width=375)
    tab.evaluate(OPEN_ALL)
    assert tab.evaluate(OVERFLOW) == 0
    heights = tab.evaluate(
        "[...document.querySelectorAll('text')].map(t => t.getBoundingClientRect().height)"
    )
    assert min(heights) >= 12


@pytest.mark.parametrize(("name", "width"), [("review", 1100), ("roc", 375), ("thresholds", 375)])
def test_axe_finds_nothing_serious(visit: Visit, name: str, width: int) -> None:
    tab = visit(page(name), width)
    tab.evaluate(OPEN_ALL)
    found = Axe().run(tab).response["violations"]
    assert [each["id"] for each in found if each["impact"] in ("serious", "critical")] == []


def test_the_slider_follows_the_keyboard_and_the_pointer(visit: Visit) -> None:
    tab, chosen = visit(page("thresholds")), result("thresholds").selected
    slider = tab.get_by_role("slider")

    def shown(*names: str) -> list[str]:
        return [tab.inner_text(f"[data-shows='{name}']") for name in names]

    assert shown("Score", "Caught", "Wasted") == [
        repr(chosen.threshold),
        f"{chosen.tp:.0f}",
        f"{chosen.fp:.0f}",
    ]
    slider.press("ArrowRight")
    assert sum(map(int, shown("Caught", "Wasted"))) > chosen.tp + chosen.fp
    slider.press("End")
    assert shown("Recall", "Missed", "Left alone") == ["100.0%", "0", "0"]
    assert "Recall 100.0%" in slider.get_attribute("aria-valuetext")
    tab.locator(".frame").hover(position={"x": 1, "y": 1})
    assert shown("Precision", "Caught") == ["100.0%", "1"]
    assert tab.get_attribute(".cursor", "cy") == "0%"


def test_the_summary_is_copied(visit: Visit) -> None:
    tab = visit(page("review"), permissions=["clipboard-read", "clipboard-write"])
    tab.get_by_role("button", name="Copy the summary").click()
    expect(tab.locator("#copied")).to_have_text("Copied.")
    assert tab.evaluate("navigator.clipboard.readText()") == summarise(result("review")).text


def test_a_table_downloads(visit: Visit) -> None:
    tab = visit(page("review"))
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download sources.csv").click()
    assert started.value.path().read_text(encoding="utf-8-sig") == result("review").render("csv")


@pytest.mark.parametrize("name", ["long", "sixty models"])
def test_print_opens_everything_and_cuts_nothing_without_javascript(visit: Visit, name: str) -> None:
    tab = visit(page(name), width=688, java_script_enabled=False)  # A4, less the margins
    expect(tab.locator(".record")).to_be_hidden()
    expect(tab.locator("button, input").first).to_be_hidden()
    tab.emulate_media(media="print")
    folded = "[...document.querySelectorAll('section details > :not(.tools)')].map(n => n.checkVisibility())"
    assert set(tab.evaluate(folded)) == {True}
    assert tab.evaluate(OVERFLOW) == 0


def test_the_page_works_in_a_notebooks_frame(visit: Visit) -> None:
    frame = visit(f"<meta charset=utf-8>{notebook(result('matched'))}").frame_locator("iframe")
    expect(frame.locator("h1")).to_have_text(summarise(result("matched")).decision)
    expect(frame.get_by_role("slider")).to_be_visible()
