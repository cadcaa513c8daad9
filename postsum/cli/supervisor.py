"""The job runs in a child process, so that its end is always explained and cleaned up after.

Native code can abort, and the kernel can kill, where no Python handler may run. This module is
loaded before any library, so that a signal is met quietly from the start.
"""

import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from postsum import supervision
from postsum.supervision import DECODING, FRAME, TEMPORARY, UNDONE

_SIGNALLED = 128  # plus the signal's number, as a shell gives it
_STOPPING = ("SIGINT", "SIGTERM", "SIGHUP")
_PR_SET_PDEATHSIG = 1
# Each block reuses the memory of the last, whichever thread had it, and faults no pages in anew.
_MALLOC_OPTIONS = {
    -8: 1,  # M_ARENA_MAX; a further arena would also take 64 MB of a cap on address space
    -3: 2**25,  # M_MMAP_THRESHOLD, at its greatest
    -1: 2**28,  # M_TRIM_THRESHOLD
}


def supervised(job: Callable[[], int]) -> NoReturn:
    stopping = {getattr(signal, name) for name in _STOPPING}
    stopping = {number for number in stopping if signal.getsignal(number) != signal.SIG_IGN}
    signal.pthread_sigmask(signal.SIG_BLOCK, stopping)
    try:
        reader, writer = _high_pipe()
        child = os.fork()
    except OSError as error:
        _relay(f"error: Out of processes, memory or descriptors: {error.strerror}.\n".encode())
        os._exit(UNDONE)
    if not child:
        os.close(reader)
        _become_job(writer, stopping)
        os._exit(job())  # tearing down polars and the arrays would add a tenth to a small job
    os.close(writer)
    os._exit(_watch(child, reader, stopping))


def _high_pipe() -> list[int]:
    """Clear of the standard streams, which may be closed."""
    from fcntl import F_DUPFD_CLOEXEC, fcntl

    ends = os.pipe()
    high = [fcntl(end, F_DUPFD_CLOEXEC, 3) for end in ends]
    for end in ends:
        os.close(end)
    return high


def _become_job(writer: int, stopping: set[signal.Signals]) -> None:
    """Native code writes to the supervisor, and Python to the real standard error."""
    supervision.pipe = writer
    if sys.stderr is not None:
        sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
    os.dup2(writer, 2)
    for number in stopping:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stopping)
    if sys.platform == "linux":
        import ctypes

        libc = ctypes.CDLL(None)
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # do not outlive a supervisor that is killed
        if hasattr(libc, "mallopt"):  # glibc's
            for option, value in _MALLOC_OPTIONS.items():
                libc.mallopt(option, value)


def _watch(child: int, reader: int, stopping: set[signal.Signals]) -> int:
    stopped_by: list[int] = []

    def stop(number: int, frame: object) -> None:
        stopped_by.append(number)
        os.kill(child, signal.SIGKILL)

    for number in stopping:
        signal.signal(number, stop)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stopping)
    with open(reader, "rb") as pipe:
        parts = pipe.read().split(FRAME)
    signal.pthread_sigmask(signal.SIG_BLOCK, stopping)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    native, notes = b"".join(parts[::2]), parts[1::2]
    for path in (note[1:] for note in notes if note.startswith(TEMPORARY)):
        if os.path.lexists(path):
            os.remove(path)
    if stopped_by or -status in stopping:
        _relay(b"\r\x1b[K" * os.isatty(2))  # the progress bar
        return _SIGNALLED + (stopped_by[0] if stopped_by else -status)
    # A panic that became an error has been explained, and a crash is about to be.
    if 0 <= status < UNDONE or os.environ.get("POSTSUM_DEBUG"):
        _relay(native)
    if status in (0, 1, UNDONE) or status > _SIGNALLED:
        return status
    from postsum.cli.console import show_error
    from postsum.crashes import crash_error

    files = [b""]
    for label in (note[1:] for note in notes if note.startswith(DECODING)):
        files = [*files, label] if label else files[:-1]
    show_error(crash_error(status, native.decode(errors="replace"), os.fsdecode(files[-1])))
    return UNDONE


def _relay(data: bytes) -> None:
    if data and sys.stderr is not None:
        try:
            sys.stderr.buffer.write(data)
            sys.stderr.buffer.flush()
        except OSError:  # nobody is listening
            return
