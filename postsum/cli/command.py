"""A declared command as a typer command: its options in, its notices and exit status out."""

import os
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from postsum.cli import console
from postsum.commands import Plot, Reporting, Request
from postsum.declare import Option
from postsum.resources import require_room_for_the_libraries

if TYPE_CHECKING:
    from postsum.report import Report

GATE_FAILED = 1


def callback_for(declaration: type[Request]) -> Callable[..., int]:
    def call(quantities: list[str], **typed: Any) -> int:
        return _run(declaration(**{name: v for name, v in typed.items() if v != ()}), quantities)

    parameters = [
        _parameter(name, found)
        for name, found in declaration.declared.items()
        if found.role != "python"
    ]
    call.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__doc__ = declaration.__doc__
    return call


def _parameter(name: str, option: Option) -> Parameter:
    """Values stay text, for the option's own `parse`."""
    if option.role == "argument":
        return Parameter(
            name, Parameter.KEYWORD_ONLY, annotation=Annotated[list[str], typer.Argument()]
        )
    kind: Any = bool if not option.metavar else list[str] if option.repeats else str
    has_opposite = not option.metavar and option.default is None
    flags = [option.flag + f"/--no-{option.flag[2:]}" * has_opposite, *filter(None, [option.short])]
    details = typer.Option(
        *flags, metavar=option.metavar or None, help=option.help, rich_help_panel=option.group
    )
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, details]
    )


def _run(request: Request, arguments: list[str]) -> int:
    """NumPy and polars are imported only now, so that `--help` needs neither."""
    if request.threads:
        os.environ["POLARS_MAX_THREADS"] = str(request.threads)
    require_room_for_the_libraries()
    from postsum.read.named import named_file, split_named
    from postsum.read.paths import split_arguments
    from postsum.runner import run

    is_named = named_file(arguments[0])
    files, quantities = split_named(arguments) if is_named else split_arguments(arguments, request)
    terminal = console.Terminal(shows_progress=not request.quiet)
    try:
        report = run(request.replace(quantities=quantities), files, terminal).report
    finally:
        terminal.end_progress()
    _tell(report, request)
    return 0 if report.passed else GATE_FAILED


def _tell(report: "Report", request: Request) -> None:
    """The notices, unless a table of checks has just given them, and each rule's verdict."""
    is_table = isinstance(request, Reporting) and request.format in (None, "table")
    is_said = report.checks and is_table and request.output is None and not report.requirements
    if isinstance(request, Plot) and request.no_caption and not request.quiet:
        console.say("note", report.details["caption"])
    for notice in () if request.quiet or is_said else report.notices:
        console.say(notice.code, notice.message)
    for rule in report.requirements:
        if not (rule.passed and request.quiet):
            console.say("pass" if rule.passed else "fail", rule.verdict)
