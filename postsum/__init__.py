"""Turn posterior draws into the numbers that a claim needs.

The analyses load on first use, so that `import postsum` and `postsum --help` stay cheap.
"""

from typing import TYPE_CHECKING

from postsum.errors import PostsumError

if TYPE_CHECKING:
    from postsum.api import (
        Draws,
        Report,
        check,
        contrast,
        interval,
        load,
        plot,
        prob,
        render,
        summarize,
        transform,
        update,
    )

__version__ = "0.1.0"
__all__ = [
    "Draws",
    "PostsumError",
    "Report",
    "check",
    "contrast",
    "interval",
    "load",
    "plot",
    "prob",
    "render",
    "summarize",
    "transform",
    "update",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'postsum' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("postsum.api"), name)
