"""What one job may use: threads, memory, temporary files and a progress display."""

import errno
import os
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import IO, NoReturn, TypeVar

import numpy as np
import polars as pl

from postsum import forks
from postsum.arrays import Floats
from postsum.errors import PostsumError
from postsum.resources import address_space_limit

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, float | None], None]
_Move = Callable[[IO[bytes], memoryview, int], int]

_FILE_SPAN = 2**50  # the offsets of each process's spill file start at a multiple of this
_WORKER = "postsum-worker"
_SPARE_THREADS = 2
_HEAP_BUFFERS, _LARGEST_HEAP_BUFFER = 7, 31 * 2**20  # glibc maps a larger one by itself
_BUFFER_VALUES = 512  # NumPy copies rows that are shorter than its buffer when it broadcasts
MEMORY_BYTES = 96 * 2**20  # draws beyond this go to a temporary file


@contextmanager
def numerical() -> Iterator[None]:
    """NumPy's settings for work on draws, where NaN and infinity are results like any other."""
    with np.errstate(all="ignore"):  # which restores the buffer's size too
        np.setbufsize(_BUFFER_VALUES)
        yield


@cache
def _prepare_heap() -> None:
    """Buffers that are never touched, so that they cost no memory, and later arrays fewer faults.

    NumPy asks for huge pages under them, and once they are freed glibc keeps that room for reuse.
    """
    count = 1 if address_space_limit() else _HEAP_BUFFERS
    buffers = [np.empty(_LARGEST_HEAP_BUFFER, np.uint8) for _ in range(count)]
    buffers.clear()


class Workspace:
    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        if threads is not None and threads < 1:
            raise PostsumError(f"--threads must be at least 1, not {threads}.")
        # polars counts the cores that the process may use: its affinity and its cgroup's quota.
        self.threads = threads or pl.thread_pool_size()
        self.progress: Progress = progress or (lambda stage, share: None)
        self._free_bytes = MEMORY_BYTES
        self._spill_files: list[IO[bytes]] = []
        self._start_afresh()
        _WORKSPACES.add(self)
        forks.note_polars_threads()
        _prepare_heap()

    def _start_afresh(self) -> None:
        """A forked process has none of its parent's threads, and must not write to its files."""
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(self.threads, _WORKER)
        self._waiting_pool = ThreadPoolExecutor(self.threads + _SPARE_THREADS, _WORKER)
        self._spill_end: int | None = None

    def map(
        self, work: Callable[[T], R], items: Iterable[T], at_once: int = 0, waits: bool = False
    ) -> Iterator[R]:
        """Results in order, with only a few items in hand at a time.

        Work that `waits` for polars's own threads gets some to spare, or cores would stand idle.
        """
        quiet_work = numerical()(work)
        items = iter(items)
        first = list(islice(items, 2))
        is_nested = threading.current_thread().name.startswith(_WORKER)  # would wait on itself
        is_serial = is_nested or len(first) < 2 or 1 in (self.threads, at_once)
        items = chain(iter(first), items)
        del first  # or its items would stay in memory to the end
        if is_serial:
            yield from map(quiet_work, items)
            return
        waits = waits and not address_space_limit()  # where their stacks and items could not fit
        pool = self._waiting_pool if waits else self._pool
        most = min(at_once or np.inf, 2 * self.threads + 1 + _SPARE_THREADS * waits)
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(quiet_work, item))
                if len(pending) >= most:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    def reserve(self, size: int) -> bool:
        """Whether `size` more bytes of draws may stay in memory."""
        with self._lock:
            fits = size <= self._free_bytes
            self._free_bytes -= size if fits else 0
        return fits

    def temporary_file(self) -> IO[bytes]:
        """A file with no name, so that it is gone however the process ends."""
        with temporary_space():
            file = tempfile.TemporaryFile(dir=os.environ.get("TMPDIR") or None)  # noqa: SIM115
        weakref.finalize(self, _discard, file)
        return file

    def spill(self, values: Floats) -> int:
        """Store an array on disk, and return its offset."""
        data = np.ascontiguousarray(values).reshape(-1).view(np.uint8).data
        with self._lock:
            if self._spill_end is None:
                self._spill_end = len(self._spill_files) * _FILE_SPAN
                self._spill_files.append(self.temporary_file())
            offset, self._spill_end = self._spill_end, self._spill_end + len(data)
        with temporary_space():
            self._transfer(forks.write_at, offset, data)
        return offset

    def recall(self, offset: int, out: Floats) -> None:
        self._transfer(forks.read_at, offset, out.reshape(-1).view(np.uint8).data)

    def _transfer(self, move: _Move, offset: int, data: memoryview) -> None:
        number, position = divmod(offset, _FILE_SPAN)
        while data:
            if not (count := move(self._spill_files[number], data, position)):
                raise OSError(errno.EIO, "The temporary file ended early")
            data, position = data[count:], position + count

    def __reduce__(self) -> NoReturn:
        raise PostsumError(
            "Loaded draws cannot be pickled, or sent to another process.",
            "Pass the files, and call load() in that process.",
        )


_WORKSPACES: weakref.WeakSet[Workspace] = weakref.WeakSet()


def _after_fork() -> None:
    for workspace in _WORKSPACES:
        workspace._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _discard(file: IO[bytes]) -> None:
    try:
        file.close()
    except OSError:  # a full disk has been reported already, and closing flushes again
        return


@contextmanager
def temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = os.environ.get("TMPDIR") or tempfile.gettempdir()
        raise PostsumError(
            f"Cannot write a temporary file in {folder}: {error.strerror}.",
            "Free some disk space, or set TMPDIR to a folder that has more.",
        ) from error
