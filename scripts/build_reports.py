"""Rebuilds reports/ from the worked examples, and the README's picture if chromium is on PATH."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import whichauc

ROOT = Path(__file__).parents[1]
REPORTS, REVIEW = ROOT / "reports", ROOT / "fixtures/release-review/audit.toml"


def main() -> None:
    results = {
        config.parent.name: whichauc.audit(config) for config in sorted(ROOT.glob("fixtures/*/audit.toml"))
    }
    results |= {"compare": whichauc.compare(REVIEW), "thresholds": whichauc.thresholds(REVIEW)}
    for name, result in results.items():
        (REPORTS / f"{name}.html").write_text(result.render("html"), encoding="utf-8")
    if chromium := shutil.which("chromium"):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=chromium, args=["--disable-background-networking"]
            )
            page = browser.new_page(viewport={"width": 1000, "height": 1150})
            page.goto((REPORTS / "churn.html").as_uri())
            page.screenshot(path=REPORTS / "churn.png")


if __name__ == "__main__":
    main()
