"""A run that could not be finished, for the files that a CI job expects whatever happens."""

from whichauc.render.blocks import Case, Page, Paragraph, Section


def page(message: str) -> Page:
    lines = message.splitlines() or [""]
    return Page(
        kind="Error",
        subject="whichauc",
        tone="bad",
        headline="whichauc could not run, so nothing was checked.",
        sections=[Section("first", None, [Paragraph(line) for line in lines if line])],
        cases=[Case("run", "whichauc ran", "error", lines)],
    )
