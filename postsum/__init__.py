"""Turn posterior draws into the numbers that a claim needs.

Each command is a function of the same name. They load on first use, so that `import postsum` and
`postsum --help` stay cheap.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from postsum.commands import COMMANDS
from postsum.errors import PostsumError

if TYPE_CHECKING:
    from postsum.api import Command, Draws, Report, load, render

__version__ = "0.1.0"
__all__ = ["Draws", "PostsumError", "Report", "load", "render"]
__all__.extend(COMMANDS)


def __getattr__(name: str) -> "Command":
    if name not in __all__:
        raise AttributeError(f"module 'postsum' has no attribute {name!r}")
    found: Command = getattr(import_module("postsum.api"), name)
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
