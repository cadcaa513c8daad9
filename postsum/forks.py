"""What a forked process may do. It has none of its parent's threads, but shares its files."""

import os
import sys
import threading
from typing import IO

from postsum.errors import PostsumError

_polars_process: int | None = None


def note_polars_threads() -> None:
    """They start with the first job of a process."""
    global _polars_process
    _polars_process = _polars_process or os.getpid()


def refuse_in_fork(work: str) -> None:
    """For work that polars would hand to threads that are not there, and wait on for ever."""
    if _polars_process not in (None, os.getpid()):
        raise PostsumError(
            f"A process that was forked after postsum had run cannot {work}.",
            'Start the workers with spawn, as in multiprocessing.get_context("spawn").',
        )


if sys.platform == "win32":  # with no positioned reads, but with no fork to share a position either
    _SEEKING = threading.Lock()

    def read_at(file: IO[bytes], data: memoryview, position: int) -> int:
        with _SEEKING:
            file.seek(position)
            return file.readinto(data)

    def write_at(file: IO[bytes], data: memoryview, position: int) -> int:
        with _SEEKING:
            file.seek(position)
            return file.write(data)

else:

    def read_at(file: IO[bytes], data: memoryview, position: int) -> int:
        return os.preadv(file.fileno(), [data], position)

    def write_at(file: IO[bytes], data: memoryview, position: int) -> int:
        return os.pwrite(file.fileno(), data, position)
