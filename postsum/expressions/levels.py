"""The levels of text that is the same in every draw: a column of data, or a predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from postsum.errors import PostsumError, suggestion
from postsum.text import listed


@dataclass(eq=False)
class Levels:
    """A value is a position in `labels`. `met` collects those that an expression has asked for.

    `fault` says why a column that is mostly numbers was read as text. The words of a column that
    `is_boolean` are the numbers 0 and 1 too.
    """

    owner: str
    labels: Sequence[str]
    fault: str = ""
    is_boolean: bool = False
    met: set[str] = field(default_factory=set)

    def code(self, label: str) -> int:
        """A label that never occurs is likelier a typo than a true 0."""
        if label not in self.labels:
            raise unknown_level(label, self.labels, f" in {self.owner}")
        self.met.add(label)
        return self.labels.index(label)

    def not_numbers(self) -> PostsumError:
        example = f'{self.owner} == "{self.labels[0]}"'
        return PostsumError(
            f"{self.owner} holds text, not numbers.",
            self.fault or f"Compare it, as in {example}, or use it as an index or in by=.",
        )


def unknown_level(label: str, known: Sequence[str], where: str = "") -> PostsumError:
    hint = suggestion(label, known) or f"The labels are {listed(known, 8)}."
    return PostsumError(f'The label "{label}" occurs nowhere{where}.', hint)
