"""GetDist's layout, which CosmoMC, MultiNest, PolyChord and MontePython write.

A row is a weight, minus the log posterior, and the parameters that a `.paramnames` file lists.
"""

import os
import re

from postsum.errors import PostsumError
from postsum.options import ReadOptions
from postsum.read.text.sample import is_text

_CHAIN_FILE = re.compile(r"(.*?)([._]\d+|_equal_weights)?\.txt(\.\w+)?", re.S)
_LEADING = [".weight", "minuslogpost"]


def names_beside(path: str, first_row: str, options: ReadOptions) -> tuple[str, list[str]]:
    """The file of names for a chain that has no header, and the names of its columns."""
    parts = _CHAIN_FILE.fullmatch(path)
    if not parts or options.header is not None or any(map(is_text, cells := first_row.split())):
        return "", []
    files = (f"{root}.paramnames" for root in (parts[1] + (parts[2] or ""), parts[1]))
    if (file := next(filter(os.path.isfile, files), None)) is None:
        return "", []
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as lines:
            # A star marks a derived parameter, and the rest of a line is LaTeX.
            names = [words[0].removesuffix("*") for line in lines if (words := line.split())]
    except OSError as error:
        raise PostsumError(f"Cannot read {file}: {error.strerror}.") from error
    if len(cells) != len(_LEADING) + len(names):
        raise PostsumError(
            f"{path} has {len(cells):,} columns, which do not fit a weight, a log posterior and "
            f"the {len(names):,} names in {file}.",
            "Check that both are from one run, or pass --no-header to number the columns.",
        )
    return file, [*_LEADING, *names]
