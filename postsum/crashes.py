"""Why a process died, from its status and the last words of its native code."""

import re
import signal

from postsum.errors import PostsumError
from postsum.resources import memory_limit, shortage_in
from postsum.text import shortened

_ALLOCATION = re.compile(r"allocation of (\d+) bytes failed")
_KILLED = 9


def crash_error(status: int, native: str, decoding: str) -> PostsumError:
    """`decoding` is the binary file that a library had in hand, if any."""
    asked = max(map(int, _ALLOCATION.findall(native)), default=0)
    is_absurd = bool(decoding) and asked > memory_limit()  # a length that damage has garbled
    if not is_absurd and (shortage := shortage_in(native)):
        return shortage
    if status == -_KILLED:
        return PostsumError(
            "The job was killed, as the system does when it is out of memory.",
            "Give it more memory, select fewer quantities, or pass --threads 1.",
        )
    lines = [line for line in native.splitlines() if line.strip()]
    last_words = tuple(shortened(line, 200) for line in lines[:2])
    cause = signal.Signals(-status).name if status < 0 else f"status {status}"
    if decoding:
        message = f"{decoding} is damaged: reading it crashed the library ({cause})."
        return PostsumError(message, "Export the draws again.", last_words)
    hint = "This is a fault in postsum or a library. Set POSTSUM_DEBUG=1 for the details."
    return PostsumError(f"Internal fault: the job crashed ({cause}).", hint, last_words)
