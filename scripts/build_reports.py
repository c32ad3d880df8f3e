"""Rebuilds reports/ from the worked examples, and the docs' pictures if chromium is on PATH."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import whichauc

ROOT = Path(__file__).parents[1]
FIXTURES, REPORTS = ROOT / "fixtures", ROOT / "reports"
REVIEW = FIXTURES / "release-review/audit.toml"


def samples() -> dict:
    """Each result, by the name of its report."""
    audits = {
        config.parent.name if config.stem == "audit" else config.stem: whichauc.audit(config)
        for config in sorted(FIXTURES.glob("*/*.toml"))
    }
    return audits | {
        "compare": whichauc.compare(REVIEW),
        "thresholds": whichauc.thresholds(REVIEW, models=["model_v2"]),
        "diff": whichauc.diff(FIXTURES / "diff/offline.csv", FIXTURES / "diff/production.csv", key="txn_id"),
        "two-samples": whichauc.diff(*sorted(FIXTURES.glob("two-samples/*.csv")), label="churned"),
        "identify": whichauc.identify(str(FIXTURES / "identify/monitoring.sql")),
    }


def pictured() -> dict:
    numbers = {"notebook": "0.3381", "dashboard": "0.189", "dashboard:rows": "3362"}
    return {
        "churn": whichauc.audit(FIXTURES / "churn/audit.toml"),
        "tutorial-gap": whichauc.audit(FIXTURES / "orders/predictions.csv", numbers, label="fraud"),
        "tutorial-review": whichauc.audit(FIXTURES / "orders/review.toml"),
    }


def main() -> None:
    for name, result in samples().items():
        (REPORTS / f"{name}.html").write_text(result.render("html"), encoding="utf-8")
    if chromium := shutil.which("chromium"):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=chromium, args=["--disable-background-networking"]
            )
            page = browser.new_page(viewport={"width": 1100, "height": 1150})
            for name, result in pictured().items():
                page.set_content(result.render("html"))
                page.screenshot(path=REPORTS / f"{name}.png")


if __name__ == "__main__":
    main()
