"""JUnit XML, with a test case for each check and each requirement."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from postsum.report import Report
from postsum.text import printable

_TAGS = {"fail": "failure", "skipped": "skipped", "warn": "system-out"}


def _xml_text(text: str) -> str:
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", printable(text))


def render_junit(report: Report) -> str:
    cases = [(check.check, check.status, check.message) for check in report.checks]
    cases += [(r.rule, "pass" if r.passed else "fail", r.verdict) for r in report.requirements]
    statuses = [status for _, status, _ in cases]
    counts = {
        "tests": len(cases),
        "failures": statuses.count("fail"),
        "errors": 0,
        "skipped": statuses.count("skipped"),
    }
    root = Element("testsuites", {key: str(count) for key, count in counts.items()})
    suite = SubElement(root, "testsuite", root.attrib, name=f"postsum {report.command}")
    for name, status, message in cases:
        case = SubElement(
            suite, "testcase", classname=f"postsum.{report.command}", name=_xml_text(name)
        )
        if status in _TAGS:
            attributes = {} if status == "warn" else {"message": _xml_text(message)}
            SubElement(case, _TAGS[status], attributes).text = _xml_text(message)
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, "unicode") + "\n"
