"""Turn posterior draws into the numbers that a claim needs.

Each command is a function of the same name. Everything loads on first use, so that the command
line starts at once.
"""

TYPE_CHECKING = False  # even `typing` takes milliseconds
if TYPE_CHECKING:
    from postsum.api import Command
    from postsum.api import Draws as Draws
    from postsum.api import Report as Report
    from postsum.api import load as load
    from postsum.api import render as render
    from postsum.errors import PostsumError as PostsumError

__version__ = "0.1.0"


def __dir__() -> list[str]:
    from postsum.commands import COMMANDS

    return ["Draws", "PostsumError", "Report", "load", "render", *COMMANDS]


def __getattr__(name: str) -> "Command":
    from importlib import import_module

    if name == "__all__":
        return __dir__()  # type: ignore[return-value]
    if name not in __dir__():
        raise AttributeError(f"module 'postsum' has no attribute {name!r}")
    module = import_module("postsum.errors" if name == "PostsumError" else "postsum.api")
    found: Command = getattr(module, name)
    return found
