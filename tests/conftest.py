import json
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from jsonschema import Draft202012Validator

import postsum
from postsum.cli.main import main

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

SCHEMA = json.loads((Path(postsum.__file__).parent / "report.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def report(self):
        """Every JSON report that a test looks at is held to the schema."""
        report = json.loads(self.out, parse_constant=pytest.fail)
        VALIDATOR.validate(report)
        assert len({tuple(row) for row in report["results"]}) == 1
        return report

    @property
    def rows(self):
        return {row["name"]: row for row in self.report["results"]}

    @property
    def codes(self):
        return {notice["code"] for notice in self.report["notices"]}

    def refused(self, *words):
        assert (self.status, self.out) == (2, "")
        assert "Internal fault" not in self.err
        return all(word in self.err for word in words)


@pytest.fixture
def run(capfd, monkeypatch, tmp_path):
    """The command line, in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("locale.getencoding", lambda: "UTF-8")

    def run(*arguments):
        flat = [
            str(a) for given in arguments for a in (given if isinstance(given, list) else [given])
        ]
        return Outcome(main(flat), *capfd.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    def write(content, name="draws.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write
