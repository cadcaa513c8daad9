"""Stated limits, each well above real use, past which input is refused quickly."""

from typing import NamedTuple

from postsum.errors import PostsumError


class Limit(NamedTuple):
    most: int
    unit: str
    hint: str

    def enforce(self, count: float, subject: str) -> None:
        if count > self.most:
            raise PostsumError(
                f"{subject} is past the limit of {self.most:,} {self.unit}.", self.hint
            )


LINE_BYTES = Limit(128 * 2**20, "bytes in a line", "Check that this is a file of draws.")
COMMENT_LINES = Limit(100_000, "lines of comments or titles", "Check that this is a file of draws.")
COLUMNS = Limit(5_000_000, "columns", "Split the fit by variable.")
DRAWS = Limit(1_000_000_000, "draws", "Thin the chains.")
REPEATED_DRAWS = Limit(100_000_000, "draws", "If these are weights, give the role `weight`.")
CLASSES = Limit(5_000_000, "distinct text values", "Leave out the columns of free text.")
# Draws of rare events shrink a few thousand times.
EXPANSION = Limit(10_000, "times its compressed size", "If it is genuine, decompress it first.")
DEPTH = Limit(150, "levels of nesting", "Save a part of it with `transform --save`.")
GRID = Limit(1_000_000, "grid points", "Use fewer values or a larger step in --at.")
PAIRS = Limit(2_000_000, "pairs", "Use --reference, --across or --rank, or select fewer.")
ELEMENTS = Limit(20_000_000, "elements", "Use a smaller array or grid.")
