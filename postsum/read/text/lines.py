"""Text as blocks of whole lines, in UTF-8 with Unix line ends."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import webencodings

from postsum import limits
from postsum.arrays import Ints
from postsum.errors import PostsumError


def decoded(chunks: Iterable[bytes], encoding: str, label: str) -> Iterator[str]:
    """Text in the given encoding, unless a byte-order mark says otherwise."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        hint = "Usual ones are utf-8, utf-16, cp1252 and latin1."
        raise PostsumError(f"--encoding cannot be '{encoding}'.", hint) from None
    fallback = webencodings.Encoding(encoding, codecs.lookup(encoding))
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        for text in webencodings.iter_decode(chunks, fallback, errors="strict")[0]:
            yield newlines.decode(text)
    except UnicodeError as error:
        raise PostsumError(
            f"{label} is not {encoding} text.",
            "Name its encoding with --encoding, such as `--encoding cp1252` for a file from "
            "Windows. If it is not text at all, export the draws as CSV or Parquet.",
        ) from error
    yield newlines.decode("", final=True)


class Piece(NamedTuple):
    """Consecutive lines, from line number `line`. Only a file's last may lack its line end."""

    line: int
    data: bytes
    ends: Ints
    is_comment: bool = False


def line_ends(data: bytes) -> Ints:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))


class Lines:
    def __init__(self, chunks: Iterable[bytes], encoding: str, label: str) -> None:
        self.label = label
        self.line = 1
        self._blocks = self._whole_lines(decoded(chunks, encoding, label))
        self._block = b""
        self._at = 0

    def _whole_lines(self, texts: Iterable[str]) -> Iterator[bytes]:
        unfinished: list[bytes | memoryview] = []
        for text in texts:
            data = text.replace("\ufeff", "").encode(errors="replace")  # `cat` leaves marks inside
            if b"\0" in data:
                raise PostsumError(
                    f"{self.label} holds NUL bytes, so it is binary or damaged.",
                    "Export the draws as CSV or Parquet. If it is UTF-16 text with no "
                    "byte-order mark, pass `--encoding utf-16-le`.",
                )
            if end := data.rfind(b"\n") + 1:
                yield b"".join([*unfinished, memoryview(data)[:end]])
                unfinished = []
            unfinished.append(data[end:])
            limits.LINE_BYTES.enforce(sum(map(len, unfinished)), f"A line of {self.label}")
        yield b"".join(unfinished)

    def at_end(self) -> bool:
        if self._at == len(self._block):
            self._block, self._at = next(self._blocks, b""), 0
        return not self._block

    def peek(self, lines: int, size: int) -> bytes:
        """At least so many lines and bytes, where the text has them, without moving on."""
        end = self._at
        while lines > 0 or end - self._at < size:
            if end == len(self._block):
                if not (more := next(self._blocks, b"")):
                    break
                self._block += more
            start = max(end, min(self._at + size, len(self._block) - 1)) if lines <= 0 else end
            end = self._block.find(b"\n", start) + 1 or len(self._block)
            lines -= 1
        return self._block[self._at : end]

    def readline(self) -> bytes:
        if self.at_end():
            return b""
        return self._advance(self._end_of_line()).data

    def _end_of_line(self) -> int:
        return self._block.find(b"\n", self._at) + 1 or len(self._block)

    def pieces(self, comment: re.Pattern[bytes], stop: bytes = b"") -> Iterator[Piece]:
        """Blocks of rows, and the comment lines between them.

        Ends before `stop`, even where that follows a row that was cut off.
        """
        comments = 0
        while not self.at_end():
            if stop and self._block.startswith(stop, self._at):
                return
            if comment.match(self._block, self._at):
                limits.COMMENT_LINES.enforce(comments := comments + 1, self.label)
                yield self._advance(self._end_of_line())._replace(is_comment=True)
            else:
                yield self._advance(self._end_of_rows(comment, stop))

    def _end_of_rows(self, comment: re.Pattern[bytes], stop: bytes) -> int:
        block, mark = self._block, self._at
        while (mark := block.find(b"#", mark + 1)) >= 0:
            start = block.rfind(b"\n", max(mark - 3, 0), mark) + 1
            if start > self._at and comment.match(block, start):
                return start
            if stop and block.startswith(stop, mark):
                start = block.rfind(b"\n", 0, mark) + 1
                return start if start > self._at else mark
        return block.rfind(b"\n", self._at) + 1 or len(block)

    def _advance(self, end: int) -> Piece:
        data, self._at = self._block[self._at : end], end
        piece = Piece(self.line, data, line_ends(data))
        self.line += len(piece.ends)
        return piece
