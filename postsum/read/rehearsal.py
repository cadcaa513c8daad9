"""Binary files read first in a child process, where a library's crash cannot take Python with it.

The command line has its supervisor for that, and reads once. The child stays for later reads.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from postsum import supervision
from postsum.crashes import crash_error
from postsum.draws.draws import Draws, Fit
from postsum.draws.names import Names

_DONE = b"."


class _Child:
    def __init__(self) -> None:
        self._native = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-c", f"import {__name__} as rehearsal; rehearsal.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._native,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is the caller's
        )

    def run(self, work: Callable[[], object], label: str) -> None:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        said_before = os.fstat(self._native.fileno()).st_size
        with suppress(BrokenPipeError):
            pickle.dump((os.getcwd(), work), requests)
            requests.flush()
        if replies.read(1) != _DONE:
            status = self._process.wait()
            self._native.seek(said_before)
            raise crash_error(status, self._native.read().decode(errors="replace"), label)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._native, self._process:
            self._process.kill()


_lock = threading.Lock()
_children: list[_Child] = []
_owner = os.getpid()


@atexit.register
def _close_child() -> None:
    while _children and _owner == os.getpid():
        _children.pop().close()


def rehearse(work: Callable[[], object], label: str) -> None:
    """Raise an error if the work crashes. Any other fault is left for the real run to report."""
    if supervision.is_watched():
        return
    with _lock:
        _children.extend([] if _children else [_Child()])
        try:
            _children[0].run(work, label)
        except BaseException:
            _close_child()
            raise


def serve() -> None:
    supervision.is_rehearsal = True
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        folder, work = pickle.load(sys.stdin.buffer)
        with suppress(BaseException):
            os.chdir(folder)
            work()
        os.write(sys.stdout.fileno(), _DONE)


class RehearsedFit(NamedTuple):
    """`reopen` gives the same fit anew, and can be sent to the child."""

    fit: Fit
    reopen: Callable[[], Fit]
    label: str

    @property
    def names(self) -> Names:
        return self.fit.names

    def load(self, columns: Collection[int]) -> Draws:
        rehearse(partial(_load, self.reopen, list(columns)), self.label)
        return self.fit.load(columns)


def _load(reopen: Callable[[], Fit], columns: list[int]) -> Draws:
    return reopen().load(columns)
