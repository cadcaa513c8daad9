"""What the machine gives a job, and how to tell that some of it ran out."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from postsum.errors import PostsumError

BYTES_PER_DRAW = 120  # of one quantity, with every array that its diagnostics need
_LIBRARY_BYTES = 300 * 2**20
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# The libraries give these as text, in exceptions of every class.
_NO_MEMORY = re.compile(
    rf"(?i)cannot allocate|unable to allocate|allocation (of \d+ bytes )?failed|out of memory"
    rf"|failed to map segment|bad_alloc|os error {errno.ENOMEM}\b"
)
_NO_THREADS = re.compile(
    r"(?i)can't start new thread|(not|failed to|can't) spawn [\w -]*thread|ThreadPoolBuildError"
)
_NO_FILES = re.compile(r"(?i)too many open files")


def address_space_limit() -> int | None:
    """As `ulimit -v` and some cluster schedulers set it."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def _container_limits() -> Iterator[int]:
    """Of this process's control group and those above it, in either version of cgroups."""
    with suppress(OSError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers not in ("", "memory"):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):  # absent, or "max"
                    yield int((_CGROUPS / controllers / folder.relative_to("/") / name).read_text())


@cache
def memory_limit() -> float:
    """The most bytes that this process may use."""
    limits: list[float] = [*_container_limits(), address_space_limit() or float("inf")]
    if sys.platform != "win32":
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return min(limits)


def out_of_memory() -> PostsumError:
    if limit := address_space_limit():
        return PostsumError(
            f"Out of memory: this process may use {limit / 2**20:,.0f} MB of address space.",
            "Raise that limit (ulimit -v), or pass --threads 1.",
        )
    return PostsumError("Out of memory.", "Select fewer quantities, or pass --threads 1.")


def require_room_for_draws(count: int) -> None:
    if (needed := BYTES_PER_DRAW * count) > (most := memory_limit()):
        raise PostsumError(
            f"Sorting {count:,} draws takes about {needed / 1e9:.1f} GB, and this process may use "
            f"{most / 1e9:.1f} GB of memory.",
            "Thin the chains, or give the job more memory.",
        )


def require_room_for_the_libraries() -> None:
    """polars hides a failure to load its own code, and then fails in other ways."""
    if (address_space_limit() or _LIBRARY_BYTES) < _LIBRARY_BYTES:
        raise out_of_memory()


def shortage_in(text: str) -> PostsumError | None:
    """The error for a library's message, if it tells of a resource that ran out."""
    if _NO_FILES.search(text):
        return PostsumError(
            "Out of file descriptors.", "Raise the limit on open files (ulimit -n)."
        )
    if _NO_THREADS.search(text) and not address_space_limit():  # else no room for its stack
        hint = "Raise the limit on processes (ulimit -u, or a container's), or pass --threads 1."
        return PostsumError("Out of threads: the system would not start another.", hint)
    return out_of_memory() if _NO_MEMORY.search(text) or _NO_THREADS.search(text) else None


@contextmanager
def naming_shortages() -> Iterator[None]:
    """Whatever a failure was taken for, if a shortage led to it, that is the error."""
    try:
        yield
    except BaseException as error:  # a panic in polars is no Exception
        link: BaseException | None = error
        while link is not None:
            if isinstance(link, MemoryError):
                raise out_of_memory() from error
            if not isinstance(link, PostsumError) and (shortage := shortage_in(str(link))):
                raise shortage from error
            link = link.__cause__ or link.__context__
        raise
