"""However a job ends, the cause is named and nothing is left behind."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import JUDGMENTS

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

JOB = """
import os, signal, sys, time
from postsum import supervision
from postsum.cli.supervisor import supervised
from postsum.write.destination import replacing

def job():
    {}
    return 0

supervised(job)
"""
SAVING = """with replacing("out.csv") as file:
        print(os.getpid(), flush=True)
        time.sleep(30)"""


def start(body, **options):
    environment = {name: value for name, value in os.environ.items() if name != "POSTSUM_DEBUG"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [sys.executable, "-c", JOB.format(body)], env=environment, **streams, **options
    )


def dying(words, how="os.abort()"):
    return f"os.write(2, b'{words}'); {how}"


DECODING = "supervision.tell(supervision.DECODING, 'fit.parquet'); "


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (dying("bad pointer"), ["Internal fault", "SIGABRT", "bad pointer"]),
        (DECODING + dying("bad page", "os.kill(os.getpid(), 11)"), ["fit.parquet is damaged"]),
        (DECODING + dying(f"memory allocation of {2**60} bytes failed"), ["is damaged"]),
        (DECODING + dying("memory allocation of 4096 bytes failed"), ["Out of memory"]),
        (dying("", "os.kill(os.getpid(), 9)"), ["out of memory"]),
        (dying("could not spawn threads"), ["Out of threads"]),
    ],
)
def test_a_crash_exits_2_with_its_true_cause(body, words):
    with start(body) as job:
        error = job.communicate()[1]
    assert (job.returncode, [word for word in words if word not in error]) == (2, [])


def test_what_native_code_says_is_passed_on():
    with start("os.write(2, b'a native warning')") as job:
        assert (job.communicate()[1], job.returncode) == ("a native warning", 0)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("kill", [os.kill, getattr(os, "killpg", None)], ids=["process", "group"])
def test_a_signal_leaves_the_old_file_and_nothing_else(tmp_path, name, kill):
    number = getattr(signal, name)
    (tmp_path / "out.csv").write_text("old")

    def listen():
        signal.signal(number, signal.SIG_DFL)

    with start(SAVING, cwd=tmp_path, start_new_session=True, preexec_fn=listen) as job:
        job.stdout.readline()
        assert len(list(tmp_path.iterdir())) == 2
        kill(job.pid, number)
        assert (job.communicate()[1], job.returncode) == ("", 128 + number)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a parent-death signal")
def test_the_job_does_not_outlive_a_supervisor_that_is_killed(tmp_path):
    with start(SAVING, cwd=tmp_path) as job:
        job.stdout.readline()
        job.kill()
        assert job.communicate(timeout=20) == ("", "")  # the pipes close when the job has gone


def test_ctrl_c_during_the_imports_is_quiet():
    def listen():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    hook = "lambda event, about: event == 'import' and about[0] == 'typer' and os.killpg(0, 2)"
    code = f"import sys, os, runpy; sys.addaudithook({hook})"
    arguments = [sys.executable, "-c", f"{code}; runpy.run_module('postsum', run_name='__main__')"]
    done = subprocess.run(arguments, capture_output=True, start_new_session=True, preexec_fn=listen)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_a_cap_on_the_address_space_is_named():
    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (150 * 2**20,) * 2)

    arguments = [sys.executable, "-m", "postsum", "summarize", *JUDGMENTS]
    done = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=cap, timeout=60)
    assert (done.returncode, "150 MB of address space" in done.stderr) == (2, True)
