"""The bytes of a file or of standard input, decompressed."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import IO, NamedTuple

from postsum import limits
from postsum.errors import PostsumError, suggestion
from postsum.workspace import Workspace, temporary_space

CHUNK_BYTES = 2**21
_HEAD_BYTES = 128
_TRUSTED_BYTES = 2**28  # an archive may expand this far at any ratio
_ARCHIVES = {
    rb"\x1f\x8b": "gzip",
    rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\x00": "lzma",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": (
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    ),
}


class _Stream:
    """A reader that shows its first bytes before they are read, and counts what it has given."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self.head = self._unread = read(_HEAD_BYTES)
        self.position = 0

    def read(self, size: int) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        data += self._read(size - len(data))
        self.position += len(data)
        return data


class Kept(NamedTuple):
    """Content that can be read again, and in any order: a path, or a temporary file."""

    place: str | IO[bytes]
    label: str

    @contextmanager
    def file(self) -> Iterator[IO[bytes]]:
        if isinstance(self.place, str):
            with _open(self.place) as file:
                yield file
        else:
            rewind(self.place)
            yield self.place

    @contextmanager
    def source(self, workspace: Workspace) -> Iterator["Source"]:
        with self.file() as file:
            yield Source(file, self.label, workspace)


class Source:
    def __init__(self, file: IO[bytes], label: str, workspace: Workspace) -> None:
        self.label = label
        self._file = file
        self._workspace = workspace
        status = os.fstat(file.fileno())
        self._size = status.st_size if stat.S_ISREG(status.st_mode) else 0
        with self._read_errors():
            self._raw = self._stream = _Stream(file.read)
            for magic, module in _ARCHIVES.items():
                if re.match(magic, self._raw.head):
                    self._stream = _Stream(import_module(module).open(self._raw, "rb").read)
        self.head = self._stream.head

    def chunks(self) -> Iterator[bytes]:
        while True:
            with self._read_errors():
                chunk = self._stream.read(CHUNK_BYTES)
            if not chunk:
                return
            if self._stream.position > _TRUSTED_BYTES:
                ratio = self._stream.position / self._raw.position
                limits.EXPANSION.enforce(ratio, f"What {self.label} expands to")
            share = self._raw.position / self._size if self._size else None
            self._workspace.progress(f"Reading {self.label}", share)
            yield chunk

    def kept(self) -> Kept:
        """The whole content on disk, for what is not read once and in order."""
        name = self._file.name
        path = os.path.realpath(name) if isinstance(name, str) else ""
        if self._size and self._stream is self._raw and os.path.isfile(path):
            return Kept(path, self.label)
        file = self._workspace.temporary_file()
        with temporary_space():
            file.writelines(self.chunks())
            file.flush()
        return Kept(file, self.label)

    @contextmanager
    def _read_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each decompressor has an exception of its own
            raise PostsumError(
                f"{self.label} is cut off or damaged: {error}.", "Copy or compress it again."
            ) from error


def rewind(file: IO[bytes]) -> None:
    """Also for polars, which reads the descriptor and not Python's buffer."""
    file.seek(0, os.SEEK_END)  # empties the buffer, so that the next seek is a real one
    file.seek(0)
    os.lseek(file.fileno(), 0, os.SEEK_SET)


@contextmanager
def open_source(path: str, workspace: Workspace) -> Iterator[Source]:
    with ExitStack() as stack:
        if path != "-":
            yield Source(stack.enter_context(_open(path)), path, workspace)
        elif sys.stdin is None:
            raise PostsumError("Standard input is closed.", "Pipe the draws in, or name a file.")
        else:
            yield Source(sys.stdin.buffer, "standard input", workspace)


def _open(path: str) -> IO[bytes]:
    try:
        return open(path, "rb")
    except FileNotFoundError:
        folder, name = os.path.split(path)
        neighbours = os.listdir(folder or ".") if os.access(folder or ".", os.R_OK) else []
        hint = suggestion(name, neighbours) or "Check the path. Files come before quantities."
        raise PostsumError(f"There is no file {path}.", hint) from None
    except OSError as error:
        raise PostsumError(f"Cannot read {path}: {error.strerror}.") from error
