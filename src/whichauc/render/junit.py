"""A result for a CI server: one test case per check."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from whichauc.model.results import AnyResult, AuditResult, CompareResult, ThresholdsResult
from whichauc.render import contest, sources
from whichauc.render.phrases import printable
from whichauc.render.summary import summarise


class _Case(NamedTuple):
    group: str
    name: str
    outcome: str | None  # "failure", "skipped", or None for a pass
    lines: list[str]


def render(result: AnyResult) -> str:
    cases = list(_cases(result))
    outcomes = [case.outcome for case in cases]
    totals = {
        "tests": len(cases),
        "failures": outcomes.count("failure"),
        "errors": 0,
        "skipped": outcomes.count("skipped"),
    }
    attributes = {"name": "whichauc", **{key: str(total) for key, total in totals.items()}}
    root = ElementTree.Element("testsuites", attributes)
    suite = ElementTree.SubElement(root, "testsuite", attributes)
    for case in cases:
        element = ElementTree.SubElement(
            suite, "testcase", classname=f"whichauc.{case.group}", name=printable(case.name)
        )
        body = ElementTree.SubElement(element, case.outcome or "system-out")
        body.text = "\n".join(map(printable, case.lines))
        if case.outcome:
            body.set("message", printable(case.lines[0]))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _cases(result: AnyResult) -> Iterator[_Case]:
    if isinstance(result, AuditResult):
        for source in result.sources:
            outcome = "failure" if source.fails else "skipped" if source.verdict == "tentative" else None
            finding = f"{source.verdict}: {sources.shown(source)} {sources.finding(source)}"
            yield _Case(
                "sources", source.name, outcome, [finding, sources.how_sure(source), *sources.details(source)]
            )
        for check in result.checks:
            yield _Case("rules", check.name, None if check.passed else "failure", [check.detail])
    elif isinstance(result, CompareResult):
        for found in result.differences:
            outcome = {"worse": "failure", "cannot_tell": "skipped"}.get(found.verdict)
            yield _Case("models", found.name, outcome, [contest.difference(result, found)])
    elif isinstance(result, ThresholdsResult):
        yield _Case("rules", "operating point", None if result.met else "failure", [summarise(result).text])
