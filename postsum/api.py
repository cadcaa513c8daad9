"""The commands as Python functions, made from the same declarations as the command line."""

from collections.abc import Sequence
from inspect import Parameter, cleandoc, signature
from typing import Any, Protocol

from postsum import runner
from postsum.commands import COMMANDS, Request
from postsum.draws.draws import Draws as Draws
from postsum.inputs import Data, open_data
from postsum.notebook import Report as Report
from postsum.options import Load, Output, Style
from postsum.resources import naming_shortages
from postsum.workspace import Workspace
from postsum.write import formats

Texts = str | Sequence[str]


class Command(Protocol):
    def __call__(self, draws: Data, /, *quantities: Texts, **options: Any) -> Report: ...


def _function(name: str, request: type[Request]) -> Command:
    keywords = [found for found in request.declared.values() if found.is_keyword]
    for_the_shell = {found.name for found in request.declared.values() if not found.is_keyword}

    def function(draws: Data, /, *quantities: Texts, **options: Any) -> Report:
        for option in for_the_shell.intersection(options):
            raise TypeError(f"{name} has no option {option}.")
        lists = ([given] if isinstance(given, str) else given for given in quantities)
        texts = [text for given in lists for text in given]
        asked = request(quantities=texts, **options)
        return Report.of(runner.run(asked, draws), Style(asked.digits, decimals=asked.decimals))

    *arguments, _ = signature(function).parameters.values()
    arguments += [Parameter(o.name, Parameter.KEYWORD_ONLY, default=o.default) for o in keywords]
    function.__signature__ = signature(function).replace(parameters=arguments)  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = name
    summary = cleandoc(request.__doc__ or "").partition("\n")[0]
    function.__doc__ = "\n".join([summary, "", *(f"{o.name}: {o.help}" for o in keywords)])
    return function


@naming_shortages()
def load(data: Data, **options: Any) -> Draws:
    """Read every variable once, for use in several analyses. It takes the options for reading."""
    request = Load(**options)
    fit = open_data(data, request, Workspace(request.threads))
    return fit.load(range(len(fit.names.all)))


def render(
    report: Report,
    format: str = "table",
    digits: int | None = None,
    width: int = 80,
    decimals: int | None = None,
) -> str:
    """A report in any format of `--format`."""
    rounding = Output(digits=digits, decimals=decimals)
    if digits is None and decimals is None:
        return formats.render(report, format, report.style._replace(width=width))
    return formats.render(
        report, format, Style(rounding.digits, width=width, decimals=rounding.decimals)
    )


globals().update({name: _function(name, request) for name, request in COMMANDS.items()})
