"""JUnit XML, with a test case for each check and each requirement."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from postsum.report import Report
from postsum.text import printable
from postsum.write.notes import verdicts

_TAGS = {"fail": "failure", "skipped": "skipped", "warn": "system-out"}


def _xml_text(text: str) -> str:
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", printable(text))


def render_junit(report: Report) -> str:
    cases = []
    if report.command == "check":
        cases = list(
            zip(*(report.columns[f].tolist() for f in ("name", "status", "message")), strict=True)
        )
    for rule, verdict in zip(report.requirements, verdicts(report), strict=True):
        cases.append((rule.rule, "pass" if rule.passed else "fail", verdict))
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
