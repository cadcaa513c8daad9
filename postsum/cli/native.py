"""Faults in native code. On a damaged binary file, polars may print a Rust panic or abort."""

import ctypes
import os
import signal
import sys

from postsum.cli import console
from postsum.errors import PostsumError


def _on_crash(number: int) -> None:
    hint = "A Parquet, Arrow or netCDF input is probably damaged; export the draws again."
    console.show_error(PostsumError(f"A library crashed ({signal.Signals(number).name}).", hint))
    os._exit(2)


_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int)(_on_crash)


def contain_native_faults() -> None:
    """Keep standard error for Python alone, and turn a crash into exit status 2."""
    if os.name != "posix" or sys.stderr is None or os.environ.get("POSTSUM_DEBUG"):
        return
    for number in (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS):
        ctypes.CDLL(None).signal(number, _HANDLER)  # Python's own handlers would run too late
    if not any(argument.endswith(("/dev/stderr", "/dev/fd/2")) for argument in sys.argv):
        sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
