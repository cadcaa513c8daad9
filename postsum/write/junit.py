"""JUnit XML, with a test case for each check and each requirement."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from postsum.report import Report
from postsum.text import printable

_TAGS = {"fail": "failure", "skipped": "skipped", "warn": "system-out"}


def render_junit(report: Report) -> str:
    cases = [(check.title, check.status, check.message) for check in report.checks]
    cases += [(r.rule, "pass" if r.passed else "fail", r.verdict) for r in report.requirements]
    if not cases:  # CI servers take a file with no test for a fault
        notices = " ".join(notice.message for notice in report.notices)
        cases = [("report", "warn" if notices else "pass", notices)]
    statuses = [status for _, status, _ in cases]
    totals = {"tests": str(len(cases)), "failures": str(statuses.count("fail")), "errors": "0"}
    root = Element("testsuites", totals)  # Jenkins's schema allows `skipped` only on a suite
    skipped = str(statuses.count("skipped"))
    suite = SubElement(root, "testsuite", totals, skipped=skipped, name=f"postsum {report.command}")
    for name, status, message in cases:
        case = SubElement(
            suite, "testcase", classname=f"postsum.{report.command}", name=printable(name)
        )
        if status in _TAGS:
            attributes = {} if status == "warn" else {"message": printable(message)}
            SubElement(case, _TAGS[status], attributes).text = printable(message)
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, "unicode") + "\n"
