"""The docs stay true. `pytest --snapshot-update` rewrites the output that they show.

Each page runs from top to bottom in a copy of the sample data.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"^```(console|sh|yaml|pycon)\n(.*?)^```|`(postsum \w+ \$FIT[^`]*)`", re.S | re.M
)
COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
INSTALLS = re.compile(r"^(make|pip|git|cd) ", re.M)


def shell(script):
    paths = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    settings = {"PATH": paths, "COLUMNS": "80", "LC_ALL": "C.UTF-8", "FIT": "judgments_*.csv"}
    if "jq " in script and not shutil.which("jq"):
        return None
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", script], env=os.environ | settings, **options
    )


def session(found):
    done = shell(found[1])
    assert done is None or done.returncode == 0, done.stdout
    return found[0] if done is None else f"$ {found[1]}\n{done.stdout}"


def rerun(found):
    """The example, with the output that it gives today."""
    kind, body, inline = found.groups()
    if kind == "console":
        return f"```console\n{COMMAND.sub(session, body)}```"
    if kind == "pycon":
        example = doctest.DocTestParser().get_doctest(body, {}, "docs", None, 0)
        assert not doctest.DocTestRunner().run(example).failed
        return found[0]
    script = "\n".join(re.findall(r"postsum \w+ .*", body)) if kind == "yaml" else body or inline
    if not INSTALLS.search(script) and (done := shell(f"set -e\n{script}")):
        assert done.returncode == 0, f"{script}\n{done.stdout}"
    return found[0]


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are for bash")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_give_what_they_show(page, tmp_path, monkeypatch, request):
    for folder in (tmp_path, tmp_path / "sample_data"):
        shutil.copytree(ROOT / "sample_data", folder, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    today = EXAMPLE.sub(rerun, page.read_text("utf-8"))
    if request.config.getoption("update_snapshots"):
        page.write_text(today, "utf-8")
    assert page.read_text("utf-8") == today


def test_the_reference_names_every_option_and_function(run):
    from postsum.commands import COMMANDS
    from postsum.expressions.functions import NAMES

    manual = "".join(page.read_text("utf-8") for page in PAGES)
    options = {o for c in COMMANDS for o in re.findall(r"--[a-z-]+", run(c, "--help").out)}
    assert {name for name in (*options, *NAMES) if name not in manual} == set()
