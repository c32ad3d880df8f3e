"""A page's cases for a CI server, valid by Jenkins' junit-10.xsd."""

from xml.etree import ElementTree

from whichauc.render.blocks import Case, Page
from whichauc.render.phrases import printable


def paint(page: Page) -> str:
    warnings = [
        Case("warnings", alarm.name, "failure" if alarm.fails else "skipped", [alarm.text])
        for alarm in page.alarms
    ]
    whole = Case("result", page.kind, "failure" if page.tone == "bad" else "passed", [page.headline])
    cases = [*warnings, *(list(page.cases) or [whole])]
    outcomes = [case.outcome for case in cases]
    totals = {
        "name": "whichauc",
        "tests": str(len(cases)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
        "time": "0",  # a result holds no clock, so that it renders the same every time
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped=str(outcomes.count("skipped")))
    for case in cases:
        element = ElementTree.SubElement(
            suite, "testcase", classname=f"whichauc.{case.group}", name=printable(case.name), time="0"
        )
        passed = case.outcome == "passed"
        body = ElementTree.SubElement(element, "system-out" if passed else case.outcome)
        body.text = "\n".join(map(printable, case.lines))
        if not passed:
            body.set("message", printable(case.lines[0]))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
