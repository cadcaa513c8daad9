"""The entry point: one application, and one place where errors become an exit status."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from postsum import __version__
from postsum.cli import console
from postsum.cli.arguments import ExpressionCommand, Program
from postsum.cli.command import callback_for
from postsum.commands import COMMANDS
from postsum.errors import PostsumError
from postsum.resources import naming_shortages
from postsum.supervision import UNDONE

INTERRUPTED = 130
_HELP = {"help_option_names": ["-h", "--help"]}


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        console.write_output(f"postsum {__version__}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Turn posterior draws into the numbers that a claim needs.

    postsum summarize fit_*.csv
    postsum prob fit_*.csv 'p[2] < p[1]'
    postsum contrast fit_*.csv p --measure odds-ratio
    postsum check fit_*.csv

    `postsum COMMAND --help` has a command's options.
    Exit status: 0 done, 1 a gate failed, 2 the job could not be done.
    """


def _application(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(rich_markup_mode=None, add_completion=len(names) > 1, context_settings=_HELP)
    if len(names) > 1:
        app.callback(cls=Program, no_args_is_help=True)(_root)
    for name in names:
        app.command(name, cls=ExpressionCommand)(callback_for(COMMANDS[name]))
    return app


def _dispatch(arguments: Sequence[str]) -> int:
    """Only the command that is asked for is built, since each takes milliseconds."""
    asked = [name for name in COMMANDS if name in arguments[:1]]
    command = typer.main.get_command(_application(asked or list(COMMANDS)))
    program = " ".join(["postsum", *asked])
    return int(command.main(arguments[len(asked) :], program, standalone_mode=False) or 0)


def main(arguments: Sequence[str]) -> int:
    try:
        with naming_shortages():
            return _dispatch(arguments)
    except PostsumError as error:
        console.show_error(error)
    except typer.TyperException as error:
        console.show_usage_error(error)
    except SystemExit as ending:  # typer exits 1 when its help meets a closed pipe
        return 0 if isinstance(ending.__context__, BrokenPipeError) else int(ending.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BaseException as error:  # a panic in polars is no Exception
        if os.environ.get("POSTSUM_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        hint = "This is a fault in postsum. Set POSTSUM_DEBUG=1 for the details, and report them."
        console.show_error(PostsumError(f"Internal fault: {type(error).__name__}: {error}", hint))
    finally:
        console.flush()
    return UNDONE
