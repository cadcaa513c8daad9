"""What a job tells the process that watches over it, in case it dies without another word."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

UNDONE = 2  # the exit status of a job that could not be done
FRAME = b"\0"
TEMPORARY, DECODING = b"T", b"D"

pipe: int | None = None  # set by the supervisor, in the job's process
is_rehearsal = False


def is_watched() -> bool:
    """Whether another process will explain a crash of this one."""
    return pipe is not None or is_rehearsal


def tell(kind: bytes, text: str) -> None:
    if pipe is not None:
        os.write(pipe, FRAME + kind + os.fsencode(text) + FRAME)


@contextmanager
def decoding(label: str) -> Iterator[None]:
    """While a native library decodes this file, a crash is most likely the file's doing."""
    tell(DECODING, label)
    try:
        yield
    finally:
        tell(DECODING, "")
