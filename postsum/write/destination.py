"""Output files: checked before the slow work, and replaced only once they are whole."""

import errno
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

from postsum import supervision
from postsum.errors import PostsumError

THE_OUTPUT = "the output"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_destinations(paths: Sequence[str | None], inputs: Sequence[str]) -> None:
    files = [path for path in paths if path is not None and path != "-" and not _is_device(path)]
    if len({os.path.realpath(path) for path in files}) < len(files):
        raise PostsumError("Two outputs would go to the same file.", "Give each its own name.")
    for path in files:
        if any(_is_same_file(path, source) for source in inputs):
            raise PostsumError(
                f"{path} is an input, and postsum never writes over one.", "Choose another name."
            )
        if os.path.isdir(path) or not os.path.basename(path):
            raise PostsumError(f"Cannot write '{path}': it is a folder.", "Name a file.")
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise PostsumError(f"Cannot write {path}: it is read-only.", "Choose another name.")
        with write_errors(path):
            trial = _temporary_name(os.path.realpath(path))
            open(trial, "xb").close()
            os.remove(trial)


def _is_device(path: str) -> bool:
    is_stream = path.startswith(("/dev/std", "/dev/fd/"))
    return is_stream or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))


def _is_same_file(path: str, source: str) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(0) if source == "-" else os.stat(source))
    except OSError:
        return False


def _temporary_name(path: str) -> str:
    name = os.path.join(os.path.dirname(path), f".postsum-{os.urandom(6).hex()}.tmp")
    supervision.tell(supervision.TEMPORARY, name)
    return name


@contextmanager
def write_errors(path: str) -> Iterator[None]:
    """A reader that closes its pipe has what it wants, so that is no error."""
    try:
        yield
    except OSError as error:
        # Windows says EINVAL for a closed pipe, as it does for a file name that it forbids.
        if error.errno == errno.EPIPE or (error.errno == errno.EINVAL and path == THE_OUTPUT):
            return
        hint = "Check that its folder exists, and may be written to."
        if error.errno in _NO_ROOM:
            hint = "Free some disk space, or raise the quota or the limit on a file's size."
        raise PostsumError(f"Cannot write {path}: {error.strerror or error}.", hint) from error


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` when the block ends, and is gone if it fails."""
    with write_errors(path):
        if _is_device(path):
            with open(path, "ab") as device:
                yield device
            return
        target = os.path.realpath(path)
        temporary = _temporary_name(target)
        old = os.stat(target) if os.path.exists(target) else None
        try:
            # Private until it has the old file's owner and mode.
            opener = partial(os.open, mode=0o600 if old else 0o666)
            with open(temporary, "xb", opener=opener) as file:
                yield file
            if old:
                _take_over(temporary, old)
            os.replace(temporary, target)
        finally:
            with suppress(FileNotFoundError):
                os.remove(temporary)


def _take_over(path: str, old: os.stat_result) -> None:
    if sys.platform != "win32":
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(path, owner, group)
    os.chmod(path, stat.S_IMODE(old.st_mode))
